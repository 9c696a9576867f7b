"""Finding the role sequences that most often lead from a fact's head to its tail."""

from typing import Any, NamedTuple

import numpy as np

from skgaifman._graph import Adjacency, count_groups
from skgaifman._utils.kernels import inline, kernel, mix, picked, spread, subkernel
from skgaifman._utils.sparse_set import SparseSet, allocate_set, claim, slot_of
from skgaifman._utils.types import Int, Ints

MAX_LENGTH = 8
#: Steps at each level of the tree that grows from each end of a fact.
TREE_WIDTH = 1024
#: Paths of each length that are listed for one fact.
MAX_MEETINGS = 2048
#: Distinct sequences counted for one relation. Those first seen later than that are rare ones.
MAX_SEQUENCES = 2**17
MIN_SUPPORT = 2
#: A path one step longer needs this many times the worth to be preferred.
LENGTH_PENALTY = 1.5

END = -1


class _Tree(NamedTuple):
    """Simple paths from one entity, level by level. Node 0 is that entity."""

    entities: Ints
    parents: Ints
    roles: Ints
    levels: Ints  # by depth: the first node


class _Ends(NamedTuple):
    """The nodes of one level of a tree, chained by their entity."""

    slots: SparseSet
    first: Ints  # by slot
    next: Ints  # by node


class _Counts(NamedTuple):
    """A hash table of role sequences."""

    table: Ints  # a row number plus one
    digests: Ints
    sequences: Ints  # padded with END; the row after the last is the one being looked up
    support: Ints  # the number of facts
    last_fact: Ints
    size: Ints


def mine_paths(
    graph: Adjacency, role: int, pairs: Ints, max_length: int, n_paths: int, seed: int
) -> tuple[Ints, Ints]:
    """Return the best sequences for the facts ``pairs`` of a role, and how many it met by length.

    Sequences are rows padded with ``END``. No path uses the fact that it explains.
    """
    n_levels = (max_length + 1) // 2
    n_nodes = 1 + 2 * TREE_WIDTH * n_levels
    forward, backward = _allocate_tree(n_nodes, n_levels), _allocate_tree(n_nodes, n_levels)
    ends = _Ends(allocate_set(len(graph.degrees), n_nodes), *np.zeros((2, n_nodes + 1), np.int64))
    room = min(MAX_SEQUENCES, len(pairs) * max_length * MAX_MEETINGS) + 1
    counts = _Counts(
        table=np.zeros(1 << room.bit_length() + 1, dtype=np.int32),
        digests=np.zeros(room, dtype=np.uint64),
        sequences=np.zeros((room, max_length), dtype=np.int32),
        support=np.zeros(room, dtype=np.int32),
        last_fact=np.zeros(room, dtype=np.int32),
        size=np.zeros(1, dtype=np.int64),
    )
    _count_sequences(graph, role, pairs.astype(np.int64), seed, forward, backward, ends, counts)
    lengths = (counts.sequences[: counts.size[0]] != END).sum(axis=1)
    frequent = np.flatnonzero(counts.support[: counts.size[0]] >= MIN_SUPPORT)
    worth = counts.support[frequent] / LENGTH_PENALTY ** lengths[frequent]
    best = frequent[np.argsort(-worth, kind="stable")[:n_paths]]
    return counts.sequences[best], np.bincount(lengths, minlength=max_length + 1)


def _allocate_tree(n_nodes: int, n_levels: int) -> _Tree:
    entities, parents, roles = np.zeros((3, n_nodes), dtype=np.int64)
    return _Tree(entities, parents, roles, np.zeros(n_levels + 2, dtype=np.int64))


def reversed_paths(sequences: Ints, reverse: Ints) -> Ints:
    """Return the sequences that lead the other way."""
    places = (sequences != END).sum(axis=1, keepdims=True) - 1 - np.arange(sequences.shape[1])
    mirrored = reverse.astype(np.int32)[np.take_along_axis(sequences, places, axis=1)]
    return np.where(places >= 0, mirrored, END)


@inline
def _is_on_path(tree: _Tree, node: Int, entity: Int) -> bool:
    while node and tree.entities[node] != entity:
        node = tree.parents[node]
    return bool(tree.entities[node] == entity)


@subkernel
def _grow(graph: Adjacency, tree: _Tree, depth: Int, goal: Int, key: Any) -> None:
    """Add level ``depth``. Each node gets its share of ``TREE_WIDTH``, and none passes ``goal``."""
    first, end = tree.levels[depth - 1], tree.levels[depth]
    nodes = spread(end - first, TREE_WIDTH // 4, key)
    limit = end + 2 * TREE_WIDTH
    for n in range(nodes[0]):
        node = np.int64(picked(nodes, first, n))
        entity = tree.entities[node]
        if node and entity == goal:
            continue
        quota = max(TREE_WIDTH // (nodes[0] * max(count_groups(graph, entity), 1)), 1)
        for group in range(graph.offsets[entity], graph.offsets[entity + 1]):
            links = spread(graph.sizes[group], quota, mix(key, end))
            for i in range(min(links[0], limit - end)):
                target = graph.targets[picked(links, graph.starts[group], i)]
                if not _is_on_path(tree, node, target):
                    tree.entities[end], tree.parents[end] = target, node
                    tree.roles[end] = graph.roles[group]
                    end += 1
    tree.levels[depth + 1] = end


@inline
def _chain_level(tree: _Tree, depth: Int, ends: _Ends) -> None:
    ends.slots.size[0] = 0
    for node in range(tree.levels[depth], tree.levels[depth + 1]):
        slot, fresh = claim(ends.slots, tree.entities[node])
        ends.next[node] = -1 if fresh else ends.first[slot]
        ends.first[slot] = node


@inline
def _count(counts: _Counts, fact: Int) -> None:
    """Add a fact to the support of the sequence that stands after the last row."""
    row, digest = counts.size[0], np.uint64(0)
    for step in range(counts.sequences.shape[1]):
        digest = mix(digest, counts.sequences[row, step] + 1)
    at = np.int64(digest >> np.uint64(1)) & (len(counts.table) - 1)
    while counts.table[at] and counts.digests[counts.table[at] - 1] != digest:
        at = (at + 1) & (len(counts.table) - 1)
    if counts.table[at]:
        row = counts.table[at] - 1
    elif row + 1 < len(counts.digests):
        counts.table[at], counts.digests[row] = row + 1, digest
        counts.size[0] += 1
    counts.support[row] += counts.last_fact[row] != fact + 1
    counts.last_fact[row] = fact + 1


@inline
def _join(forward: _Tree, a: Int, backward: _Tree, b: Int, reverse: Ints, out: Ints) -> bool:
    """Write the roles from the root to ``a``, then from ``b`` to its root, if that is simple."""
    step = 0
    node = a
    while node:
        node, step = forward.parents[node], step + 1
    node = a
    for earlier in range(step - 1, -1, -1):
        out[earlier], node = forward.roles[node], forward.parents[node]
    while b:
        out[step], b, step = reverse[backward.roles[b]], backward.parents[b], step + 1
        if _is_on_path(forward, a, backward.entities[b]):
            return False
    for rest in range(step, len(out)):
        out[rest] = END
    return True


@kernel
def _count_sequences(
    graph: Adjacency,
    role: Int,
    pairs: Ints,
    seed: Int,
    forward: _Tree,
    backward: _Tree,
    ends: _Ends,
    counts: _Counts,
) -> None:
    """Grow a tree from each end of each fact, and count the paths in which the two meet.

    A fact costs a few times ``TREE_WIDTH`` for each step of length, whatever the degrees.
    """
    max_length = counts.sequences.shape[1]
    forward.levels[1] = backward.levels[1] = 1
    for fact in range(len(pairs)):
        head, tail = pairs[fact, 0], pairs[fact, 1]
        forward.entities[0], backward.entities[0] = head, tail
        for length in range(1, max_length + 1):
            out, back, key = (length + 1) // 2, length // 2, mix(seed, fact * MAX_LENGTH + length)
            if out > back:
                _grow(graph, forward, out, tail, key)
            else:
                _grow(graph, backward, back, head, key)
            _chain_level(backward, back, ends)
            meetings = 0
            for a in range(forward.levels[out], forward.levels[out + 1]):
                slot = slot_of(ends.slots, forward.entities[a])
                b = ends.first[slot] if slot >= 0 else -1
                while b >= 0 and meetings < MAX_MEETINGS:
                    sequence = counts.sequences[counts.size[0]]
                    is_itself = length == 1 and forward.roles[a] == role
                    if not is_itself and _join(forward, a, backward, b, graph.reverse, sequence):
                        _count(counts, fact)
                    b, meetings = ends.next[b], meetings + 1
