"""Path features: aggregates along typed paths from the entities of a row."""
