"""Grouping and ordering of integer arrays."""

from collections.abc import Iterable, Iterator

import numpy as np

from skgaifman._utils.kernels import kernel
from skgaifman._utils.types import Flags, Int, Ints

#: One pass of `stable_order` writes to as many places as still fit the processor's cache.
DIGIT_BITS = 8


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
    """Return what a stable ``np.argsort`` does, by a radix sort: in linear time."""
    digits = np.subtract(keys, keys.min(initial=0), dtype=np.int64)
    order = np.arange(len(keys), dtype=np.promote_types(np.uint32, np.min_scalar_type(len(keys))))
    now, then = (digits, order), (np.empty_like(digits), np.empty_like(order))
    for shift in range(0, int(digits.max(initial=0)).bit_length(), DIGIT_BITS):
        _deal(now, shift, np.zeros(2**DIGIT_BITS, dtype=np.int64), then)
        now, then = then, now
    order = now[1]
    del digits, now, then
    return order.astype(np.int64)


@kernel
def _deal(given: tuple[Ints, Ints], shift: Int, places: Ints, dealt: tuple[Ints, Ints]) -> None:
    """Copy keys and their rows in the order of one digit. ``places`` starts as zeros."""
    (keys, rows), mask, end = given, len(places) - 1, len(given[0])
    for key in keys:
        places[np.uint64(key >> shift & mask)] += 1
    for digit in range(mask, -1, -1):
        places[digit] = end = end - places[digit]
    for at in range(len(keys)):
        own = np.uint64(keys[at] >> shift & mask)
        place = np.uint64(places[own])
        dealt[0][place], dealt[1][place] = keys[at], rows[at]
        places[own] += 1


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
        bits = bits + (column.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        bits = bits ^ (bits >> np.uint64(31))
    return bits
