"""First-order formulas."""
