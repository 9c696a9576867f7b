"""Counting the walks from ``s1`` to ``s2`` along each path of a trie, inside a sample."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from skgaifman._graph import PADDING, Index
from skgaifman._utils.kernels import inline, kernel, locate, subkernel
from skgaifman._utils.sparse_set import slot_of
from skgaifman._utils.types import Floats, Int, Ints
from skgaifman.evidence import Trie
from skgaifman.features.sampling._subgraph import (
    Batch,
    InducedSubgraph,
    SparseRows,
    allocate_members,
    allocate_subgraph,
    enter,
    fill_rows,
    induce,
)

_NO_ROOM = -1


class PathColumns(NamedTuple):
    """A trie, some of whose paths are columns."""

    trie: Trie
    children: Ints  # by node: its children are children[node]:children[node + 1]
    columns: Ints  # by node, or -1; rising
    width: int
    chances: bool  # whether a walk counts as its probability, rather than as 1


class _Steps(NamedTuple):
    """Walks in progress: so many have followed a node's path to a member."""

    nodes: Ints
    members: Ints
    counts: Floats
    earlier: Ints  # the step before it that has the same node, or -1
    last: Ints  # by node: its last step, if that step says so


def evaluate(index: Index, batch: Batch, paths: PathColumns) -> sparse.csr_matrix:
    """Return the number of groundings of each path in each sample."""
    members, last = allocate_members(index, batch), np.zeros(len(paths.columns), np.int64)

    def fill(first: int, room: int, out: SparseRows) -> int:
        nodes, reached, earlier = np.empty((3, room), dtype=np.int64)
        steps = _Steps(nodes, reached, np.empty(room), earlier, last)
        return _fill(index, batch, first, paths, allocate_subgraph(members, room), steps, out)

    return fill_rows(batch, paths.width, fill).sorted_indices()


@inline
def _arrive(steps: _Steps, end: Int, node: Int, member: Int, count: float) -> Int:
    """Add walks to the step for a node and a member; return the new number of steps."""
    last: Int = steps.last[node]
    last = step = last if last < end and steps.nodes[last] == node else -1
    while step >= 0 and steps.members[step] != member:
        step = steps.earlier[step]
    if step >= 0:
        steps.counts[step] += count
        return end
    steps.nodes[end], steps.members[end], steps.counts[end] = node, member, count
    steps.earlier[end], steps.last[node] = last, end
    return end + 1


@inline
def _count_ways(subgraph: InducedSubgraph, member: Int, role: Int) -> Int:
    n = 0
    for link in range(subgraph.starts[member], subgraph.starts[member + 1]):
        n += subgraph.roles[link] == role
    return n


@subkernel
def _follow(
    paths: PathColumns, subgraph: InducedSubgraph, start: Int, goal: Int, steps: _Steps
) -> Int:
    """Walk breadth first from ``start``; return the number of steps, or ``_NO_ROOM``."""
    steps.nodes[0], steps.members[0], steps.counts[0] = 0, start, 1
    step, end = 0, 1
    while step < end:
        first, stop = paths.children[steps.nodes[step]], paths.children[steps.nodes[step] + 1]
        member = steps.members[step]
        for link in range(subgraph.starts[member], subgraph.starts[member + (stop > first)]):
            node = locate(paths.trie.roles, first, stop, subgraph.roles[link])
            target = subgraph.targets[link]
            if node >= 0 and (target == goal or paths.children[node + 1] > paths.children[node]):
                if end == len(steps.nodes):
                    return _NO_ROOM
                n_ways = _count_ways(subgraph, member, subgraph.roles[link]) if paths.chances else 1
                end = _arrive(steps, end, node, target, steps.counts[step] / n_ways)
        step += 1
    return end


@kernel
def _fill(
    index: Index,
    batch: Batch,
    first: Int,
    paths: PathColumns,
    subgraph: InducedSubgraph,
    steps: _Steps,
    out: SparseRows,
) -> Int:
    """Write CSR rows from sample ``first`` on, until room runs out; return how many.

    A row costs the links among its members, once for each path that is under way.
    """
    owners = batch.owners
    for n in range(len(owners) - first):
        own, end = batch.tuples[owners[first + n]], out.indptr[n]
        if len(own) > 1 and own[1] != PADDING and max(own[0], own[1]) < index.n_entities:
            enter(batch, first + n, subgraph.members)
            if not induce(index, batch, first + n, subgraph):
                return n
            goal = slot_of(subgraph.members, own[1])
            n_steps = _follow(paths, subgraph, slot_of(subgraph.members, own[0]), goal, steps)
            if n_steps == _NO_ROOM or end + n_steps > len(out.indices):
                return n
            for step in range(n_steps):
                if steps.members[step] == goal and paths.columns[steps.nodes[step]] >= 0:
                    out.indices[end] = paths.columns[steps.nodes[step]]
                    out.values[end] = steps.counts[step]
                    end += 1
        out.indptr[n + 1] = end
    return len(owners) - first
