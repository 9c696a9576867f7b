"""A set of integers that numbers its members, and is emptied in constant time."""

from typing import Any, NamedTuple

import numpy as np

from skgaifman._utils.kernels import inline
from skgaifman._utils.types import Int, Ints


class SparseSet(NamedTuple):
    """A key is a member if ``where`` and ``keys`` point at each other (Briggs and Torczon)."""

    where: Ints  # by key
    keys: Ints  # by slot; the last slot takes all keys for which there is no room
    size: Ints  # one number: set it to 0 to empty the set


def allocate_set(n_keys: int, capacity: int) -> SparseSet:
    """Make an empty set. The system provides only those pages of it that get touched."""
    keys = np.zeros(min(n_keys, capacity) + 1, dtype=np.uint32)
    return SparseSet(np.zeros(n_keys, dtype=np.uint32), keys, np.zeros(1, dtype=np.uint32))


@inline
def slot_of(slots: SparseSet, key: Int) -> Any:
    """Return a key's slot, or -1."""
    slot = slots.where[key]
    return np.int64(slot) if (slot < slots.size[0]) & (slots.keys[slot] == key) else -1


@inline
def claim(slots: SparseSet, key: Int) -> tuple[Any, bool]:
    """Return a key's slot, and whether it was given only now."""
    slot, size = slots.where[key], slots.size[0]
    if (slot < size) & (slots.keys[slot] == key):
        return slot, False
    slots.where[key], slots.keys[size] = size, key
    slots.size[0] = size + (size < len(slots.keys) - 1)
    return size, True
