"""Models of any target on tuples of entities."""
