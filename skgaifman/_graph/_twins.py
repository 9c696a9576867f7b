"""Twins: facts that are stored twice, in both directions or under two names."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from skgaifman._graph._table import Table
from skgaifman._utils.arrays import ranges, sort_keys
from skgaifman._utils.types import Flags, Ints, Label

#: Two relations are twins if at least this share of each one's facts is repeated in the other.
#: Below it, lone facts are common enough that finding their twins is a real task.
TWIN_SHARE = 0.95
#: Fewer facts than this can repeat each other by chance.
MIN_TWINS = 4


class Twins(NamedTuple):
    """Pairs of relations that state the same facts, in the order of the first."""

    relations: Ints = np.empty(0, np.int32)
    others: Ints = np.empty(0, np.int32)
    is_reversed: Flags = np.empty(0, bool)

    def of(self, relations: Ints, arguments: Ints) -> tuple[Ints, Ints, Ints]:
        """Return the twins of some rows: the position of each one's row, and what it states."""
        starts, stops = (self.relations.searchsorted(relations, side) for side in ("left", "right"))
        owners, at = np.repeat(np.arange(len(relations)), stops - starts), ranges(starts, stops)
        arguments = arguments[owners]
        arguments[self.is_reversed[at], :2] = arguments[self.is_reversed[at], 1::-1]
        return owners, self.others[at], arguments

    def recoded(self, codes: Ints) -> "Twins":
        """Give each relation another code."""
        order = np.argsort(codes[self.relations], kind="stable")
        return Twins(
            codes[self.relations[order]], codes[self.others[order]], self.is_reversed[order]
        )


def find_twins(
    table: Table, symmetric: Collection[Label] = (), *, mine: bool = True, share: float = TWIN_SHARE
) -> Twins:
    """Find the relations that are declared symmetric and, with ``mine``, those that look twins."""
    names, arities = table.schema.relations, table.schema.arities
    declared = [r for r in (*table.annotations.constraints.symmetric, *symmetric) if r in names]
    found = {(r, r, 1) for r in names.encode(declared).tolist() if arities[r] == 2}
    found |= _repeated(table, share) if mine else set()
    relations, others, is_reversed = np.array(sorted(found), np.int32).reshape(-1, 3).T
    return Twins(relations, others, is_reversed.astype(bool))


def _repeated(table: Table, share: float) -> set[tuple[int, int, int]]:
    is_binary = table.schema.arities[table.relations] == 2
    # A self-loop is its own reverse, which shows nothing.
    is_used = ~(is_binary & (table.arguments[:, :1] == table.arguments[:, :2]).all(axis=1))
    sizes = np.bincount(table.relations[is_used], minlength=len(table.schema.arities))
    is_used &= sizes[table.relations] >= MIN_TWINS
    relations, own, is_binary = (a[is_used] for a in (table.relations, table.arguments, is_binary))
    reverse = own[is_binary]
    reverse[:, :2] = reverse[:, 1::-1]
    tuples = np.unique(sort_keys(np.vstack([own, reverse]).T), return_inverse=True)[1]

    def by_tuple(relations: Ints, tuples_: Ints) -> sparse.csr_matrix:
        cells = np.ones(len(relations), np.int32), (relations, tuples_)
        return sparse.csr_matrix(cells, (len(sizes), len(tuples)))

    stated, found = by_tuple(relations, tuples[: len(own)]), set[tuple[int, int, int]]()
    for way, other in enumerate([stated, by_tuple(relations[is_binary], tuples[len(own) :])]):
        both = (stated @ other.T).tocoo()
        is_twin = both.data >= share * np.maximum(sizes[both.row], sizes[both.col])
        is_twin &= (both.data >= MIN_TWINS) & ((both.row != both.col) | bool(way))
        found |= {(r, s, way) for r, s in zip(both.row[is_twin], both.col[is_twin], strict=True)}
    return found


def twin_groups(relations: Ints, arguments: Ints, twins: Twins) -> Ints:
    """Return a number for each of some distinct rows, which twins share and no others do.

    A fact that is missing from a graph lacks its twin too, so twins are held out together.
    """
    n = len(relations)
    if not len(twins.relations):
        return np.arange(n)
    owners, others, theirs = twins.of(relations, arguments)
    keys = sort_keys([np.append(relations, others), *np.vstack([arguments, theirs]).T])
    order = np.argsort(keys[:n])
    at = order[np.minimum(keys[order].searchsorted(keys[n:]), n - 1)]
    is_there = keys[at] == keys[n:]
    links = np.ones(is_there.sum(), np.int8), (owners[is_there], at[is_there])
    return connected_components(sparse.coo_matrix(links, (n, n)), directed=False)[1]
