"""Grouping and ordering of integer arrays."""

from collections.abc import Iterable, Iterator

import numpy as np

from skgaifman._types import Flags, Ints


def sort_keys(columns: Iterable[Ints | Flags]) -> Ints:
    """Return one integer per row that orders and equates rows as their columns do."""
    keys: Ints = np.zeros(1, dtype=np.int64)
    for column in columns:
        low = int(column.min(initial=0))
        span = int(column.max(initial=0)) - low + 1
        if (int(keys.max(initial=0)) + 1) * span >= 2**63:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * span + (column.astype(np.int64) - low)
    return keys


def offsets_of(codes: Ints, n_codes: int) -> Ints:
    """Return where each code starts once ``codes`` is sorted, and where the last one ends."""
    offsets = np.zeros(n_codes + 1, dtype=np.uint32)
    np.cumsum(np.bincount(codes, minlength=n_codes), out=offsets[1:])
    return offsets


def run_starts(values: Ints) -> Ints:
    """Return where each run of equal values starts."""
    return np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]])[: len(values)])


def groups(codes: Ints) -> Iterator[tuple[int, Ints]]:
    """Yield each distinct code, in rising order, with the rows that hold it."""
    order = np.argsort(codes, kind="stable")
    for rows in np.split(order, run_starts(codes[order]))[1:]:
        yield int(codes[rows[0]]), rows
