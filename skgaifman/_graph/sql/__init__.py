"""Formulas over a whole graph."""
