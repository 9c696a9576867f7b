"""Kernel decorators, parallelism, checks and array helpers. Any part may import these modules."""
