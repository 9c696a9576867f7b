"""Rules and formulas over a whole graph, compiled to SQL."""
