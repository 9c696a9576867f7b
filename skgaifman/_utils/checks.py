"""Checks of parameters, whose messages name the value and the fix."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

#: Kernels count in 32 bits.
MAX_COUNT = 2**31 - 1


def check_count(name: str, value: Any, *, least: int = 1, most: int = MAX_COUNT) -> int:
    """Return ``value`` as an int, if it is a whole number within the bounds."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}; got {value!r}.")
    if int(value) > most:
        raise ValueError(f"{name} must be at most {most:,}; got {value!r}.")
    return int(value)


def check_share(name: str, value: Any) -> float:
    """Return ``value`` as a float, if it lies in [0, 1)."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < 1:
        raise ValueError(f"{name} must be a share, at least 0 and below 1; got {value!r}.")
    return float(value)


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Raise unless ``value`` is one of ``choices``."""
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def check_limit(name: str, value: Any, *, least: int = 1) -> int | None:
    """Return a count, or None for no limit."""
    return None if value is None else check_count(name, value, least=least)
