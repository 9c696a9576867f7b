"""Kernel decorators, parallelism, checks and other helpers. Any part may import these modules."""
