"""Entity resolution: pairs of entities that are likely one."""
