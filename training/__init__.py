"""Rebuilding the weights that ship with the package: ``python -m training``."""
