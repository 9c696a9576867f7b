"""What the evidence kernels are given, and the buffers that they fill."""

from typing import Any, NamedTuple

import numpy as np

from skgaifman._utils.kernels import inline
from skgaifman._utils.sparse_set import SparseSet, allocate_set, claim
from skgaifman._utils.types import Floats, Int
from skgaifman.evidence.structure._columns import NAMES, as_records

#: Entities that one query keeps evidence or counts for. Later ones are ignored.
MAX_TOUCHED = 2**16


class Budget(NamedTuple):
    """About how many links a query may follow, which bounds its cost at hubs."""

    step: int  # in one step of one path
    constants: int  # for rules with a constant, and again for their mirror image
    likeness: int  # to find the entities that are like one other
    nearness: int  # in one step of the walk along all relations
    n_near_steps: int


class Query(NamedTuple):
    """The question ``role(source, ?)``."""

    source: Int
    role: Int
    answers: Int  # the group of the known ones
    key: Any  # of its random draws


class FeatureBuffer(NamedTuple):
    """A row of evidence for each entity that a query has touched."""

    slots: SparseSet
    cells: Floats
    rows: Any  # the same memory, as records


class Totals(NamedTuple):
    """A sum for each of some keys."""

    slots: SparseSet
    values: Floats


def allocate_features(n_entities: int) -> FeatureBuffer:
    """Make an empty buffer."""
    slots = allocate_set(n_entities, MAX_TOUCHED)
    cells = np.empty((len(slots.keys), len(NAMES)), dtype=np.float32)
    return FeatureBuffer(slots, cells, as_records(cells))


def allocate_totals(n_keys: int) -> Totals:
    """Make empty totals."""
    slots = allocate_set(n_keys, MAX_TOUCHED)
    return Totals(slots, np.empty(len(slots.keys), dtype=np.float32))


@inline
def row_of(buffer: FeatureBuffer, entity: Int) -> Any:
    """Return an entity's record, which starts as zeros."""
    slot, fresh = claim(buffer.slots, entity)
    if fresh:
        for column in range(buffer.cells.shape[1]):
            buffer.cells[slot, column] = 0
    return buffer.rows[slot]


@inline
def add(totals: Totals, key: Int, value: float) -> None:
    """Add to a key's sum."""
    slot, fresh = claim(totals.slots, key)
    totals.values[slot] = np.float32(value) + (np.float32(0) if fresh else totals.values[slot])
