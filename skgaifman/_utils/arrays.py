"""Grouping and ordering of integer arrays."""

import inspect
from collections.abc import Iterable, Iterator

import numpy as np

from skgaifman._utils.kernels import mix
from skgaifman._utils.types import Flags, Ints


def sort_keys(columns: Iterable[Ints | Flags]) -> Ints:
    """Return one integer per row that orders and equates rows as their columns do."""
    keys: Ints = np.zeros(1, dtype=np.int64)
    for column in columns:
        low = int(column.min(initial=0))
        span = int(column.max(initial=0)) - low + 1
        if (int(keys.max(initial=0)) + 1) * span >= 2**63:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = np.broadcast_to(keys, column.shape) * span
        keys += column
        keys -= low
    return keys


def stable_order(keys: Ints) -> Ints:
    """Return what a stable ``np.argsort`` does, in a sixth to two thirds of its time.

    numpy sorts values far faster than indices, so each row number rides in its key's low bits.
    Keys that leave no room for it take more passes, least significant bits first.
    """
    low, row_bits = int(keys.min(initial=0)), len(keys).bit_length()
    order = np.arange(len(keys))
    for shift in range(0, (int(keys.max(initial=0)) - low).bit_length(), 64 - row_bits):
        packed = np.subtract(keys[order], low, dtype=np.int64) >> shift << row_bits
        packed |= np.arange(len(keys))
        packed.view(np.uint64).sort()
        packed &= 2**row_bits - 1
        order = order[packed]
    return order


def first_of_each(keys: Ints) -> Ints:
    """Return where each distinct key first stands, in the order of the keys."""
    order = stable_order(keys)
    return order[run_starts(keys[order])]


def offsets_of(codes: Ints, n_codes: int) -> Ints:
    """Return where each code starts once ``codes`` is sorted, and where the last one ends."""
    offsets = np.zeros(n_codes + 1, dtype=np.uint32)
    np.cumsum(np.bincount(codes, minlength=n_codes), out=offsets[1:])
    return offsets


def run_starts(values: Ints) -> Ints:
    """Return where each run of equal values starts."""
    return np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]])[: len(values)])


def distinct(values: Ints) -> Ints:
    """Return what ``np.unique`` does. That hashes, which takes ten times as long for millions."""
    values = np.sort(values)
    return values[run_starts(values)]


def groups(codes: Ints) -> Iterator[tuple[int, Ints]]:
    """Yield each distinct code, in rising order, with the rows that hold it."""
    order = stable_order(codes)
    for rows in np.split(order, run_starts(codes[order]))[1:]:
        yield int(codes[rows[0]]), rows


def ranges(starts: Ints, stops: Ints) -> Ints:
    """Return ``range(start, stop)`` for each pair, one after another."""
    sizes = stops.astype(np.int64) - starts
    return np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())


def places_in_groups(codes: Ints) -> Ints:
    """Return, for each row, how many earlier rows have its code."""
    order = stable_order(codes)
    places = np.empty(len(codes), dtype=np.int64)
    places[order] = np.arange(len(codes)) - codes[order].searchsorted(codes[order])
    return places


def hash_rows(key: int | Ints, columns: Iterable[Ints]) -> Ints:
    """Hash each row of some columns into a key, as the kernels' ``mix`` does."""
    bits = np.atleast_1d(key).astype(np.uint64)
    for column in columns:
        bits = inspect.unwrap(mix)(bits, column)  # its Python source works on whole arrays
    return bits
