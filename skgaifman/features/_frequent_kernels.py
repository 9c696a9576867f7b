"""Counting the walks from ``s1`` to ``s2`` along each path of a trie, inside a sample."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from skgaifman._kernels import inline, kernel, locate
from skgaifman._slots import Slots, allocate_slots, claim, slot_of
from skgaifman._types import Floats, Int, Ints
from skgaifman.features._paper_kernels import EDGES_PER_SEARCH
from skgaifman.kb._index import Index
from skgaifman.kb._neighborhoods import Batch
from skgaifman.kb._table import PADDING
from skgaifman.paths._trie import Trie

#: A first guess at the room needed; it doubles whenever it proves too small.
ROOM = 2**14

_NO_ROOM = -1


class PathColumns(NamedTuple):
    """A trie, some of whose paths are columns."""

    trie: Trie
    children: Ints  # by node: its children are children[node]:children[node + 1]
    columns: Ints  # by node, or -1; rising
    width: int


class _Local(NamedTuple):
    """The links among one sample's members, which are numbered by their slots."""

    members: Slots
    starts: Ints  # by member: its first link
    roles: Ints
    targets: Ints


class _Steps(NamedTuple):
    """Walks in progress: so many have followed a node's path to a member."""

    nodes: Ints
    members: Ints
    counts: Floats
    earlier: Ints  # the step before it that has the same node, or -1
    last: Ints  # by node: its last step, if that step says so


class _Out(NamedTuple):
    indptr: Ints
    indices: Ints
    values: Floats


def evaluate(index: Index, batch: Batch, paths: PathColumns) -> sparse.csr_matrix:
    """Return the number of groundings of each path in each sample."""
    owners = np.repeat(np.arange(len(batch.tuples)), batch.counts)
    largest = int(np.diff(batch.offsets).max(initial=0))
    members = allocate_slots(index.n_entities, largest)
    blocks, done, room = [sparse.csr_matrix((0, paths.width), dtype=np.float32)], 0, ROOM
    while done < len(owners):
        local = _Local(members, np.zeros(largest + 1, np.int64), *np.empty((2, room), np.int64))
        nodes, reached, earlier = np.empty((3, room), dtype=np.int64)
        steps = _Steps(
            nodes, reached, np.empty(room), earlier, np.zeros(len(paths.columns), np.int64)
        )
        indptr = np.zeros(len(owners) - done + 1, dtype=np.int32)
        out = _Out(indptr, np.empty(room, np.int32), np.empty(room, np.float32))
        n = _fill(index, batch, owners, done, paths, local, steps, out)
        parts = out.values[: indptr[n]], out.indices[: indptr[n]], indptr[: n + 1]
        blocks.append(sparse.csr_matrix(parts, (n, paths.width)))
        done, room = done + n, 2 * room
    return sparse.vstack(blocks, format="csr").sorted_indices()


@inline
def _is_inside(index: Index, fact: Int, members: Slots) -> bool:
    inside = True
    for place in range(index.arguments.shape[1] if index.arguments.shape[1] > 2 else 0):
        entity = index.arguments[fact, place]
        inside &= entity == PADDING or slot_of(members, entity) >= 0
    return inside


@kernel
def _induce(index: Index, members: Ints, hidden: Int, local: _Local) -> bool:
    """List the links of the facts among the members; return whether there was room."""
    slots, end = local.members, 0
    slots.size[0] = 0
    for i in range(len(members)):
        if members[i] < index.n_entities:
            claim(slots, members[i])
    n = np.int64(slots.size[0])
    for member in range(n):
        start = np.int64(index.edge_offsets[slots.keys[member]])
        stop = np.int64(index.edge_offsets[slots.keys[member] + 1])
        scan = stop - start <= EDGES_PER_SEARCH * n
        for i in range(stop - start if scan else n):
            edge = start + i if scan else locate(index.neighbors, start, stop, slots.keys[i])
            target = slot_of(slots, index.neighbors[edge]) if edge >= 0 else -1
            if target < 0:
                continue
            for link in range(index.link_offsets[edge], index.link_offsets[edge + 1]):
                fact = index.link_facts[link]
                if fact != hidden and _is_inside(index, fact, slots):
                    if end == len(local.roles):
                        return False
                    local.roles[end], local.targets[end] = index.link_roles[link], target
                    end += 1
        local.starts[member + 1] = end
    return True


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


@kernel
def _follow(paths: PathColumns, local: _Local, start: Int, goal: Int, steps: _Steps) -> Int:
    """Walk breadth first from ``start``; return the number of steps, or ``_NO_ROOM``."""
    steps.nodes[0], steps.members[0], steps.counts[0] = 0, start, 1
    step, end = 0, 1
    while step < end:
        first, stop = paths.children[steps.nodes[step]], paths.children[steps.nodes[step] + 1]
        member = steps.members[step]
        for link in range(local.starts[member], local.starts[member + (stop > first)]):
            node, target = (
                locate(paths.trie.roles, first, stop, local.roles[link]),
                local.targets[link],
            )
            if node >= 0 and (target == goal or paths.children[node + 1] > paths.children[node]):
                if end == len(steps.nodes):
                    return _NO_ROOM
                end = _arrive(steps, end, node, target, steps.counts[step])
        step += 1
    return end


@kernel
def _fill(
    index: Index,
    batch: Batch,
    owners: Ints,
    first: Int,
    paths: PathColumns,
    local: _Local,
    steps: _Steps,
    out: _Out,
) -> Int:
    """Write CSR rows from sample ``first`` on, until room runs out; return how many.

    A row costs the links among its members, once for each path that is under way.
    """
    for n in range(len(owners) - first):
        own, end = batch.tuples[owners[first + n]], out.indptr[n]
        if len(own) > 1 and own[1] != PADDING and max(own[0], own[1]) < index.n_entities:
            members = batch.members[batch.offsets[first + n] : batch.offsets[first + n + 1]]
            if not _induce(index, members, batch.hidden[owners[first + n]], local):
                return n
            goal = slot_of(local.members, own[1])
            n_steps = _follow(paths, local, slot_of(local.members, own[0]), goal, steps)
            if n_steps == _NO_ROOM or end + n_steps > len(out.indices):
                return n
            for step in range(n_steps):
                if steps.members[step] == goal and paths.columns[steps.nodes[step]] >= 0:
                    out.indices[end] = paths.columns[steps.nodes[step]]
                    out.values[end] = steps.counts[step]
                    end += 1
        out.indptr[n + 1] = end
    return len(owners) - first
