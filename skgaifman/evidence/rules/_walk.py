"""Following all of a trie's paths from one entity."""

from typing import Any, NamedTuple

import numpy as np

from skgaifman._graph import Adjacency, group_of, weight_of
from skgaifman._utils.kernels import inline, kernel, mix, picked, prefetch, spread
from skgaifman._utils.sparse_set import SparseSet, allocate_set, claim, slot_of
from skgaifman._utils.types import Floats, Int, Ints
from skgaifman.evidence.rules._trie import Trie

#: Arrivals are told apart by the chance of the walk: about 1, about 1/2, and so on.
N_BUCKETS = 14
#: Buckets meet between the powers of two, where rounding cannot tip a common chance over.
ROOT_TWO = 2**0.5
#: Neighbours of the source that are known as such.
MAX_LINKED = 4096
#: In `WalkBuffer.origins`: the entity was reached from more than one.
SEVERAL = 2**32 - 1


class WalkBuffer(NamedTuple):
    """Where each path of a trie arrives. The other arrays are by arrival."""

    starts: Ints  # by node: its arrivals are starts[node]:starts[node + 1]
    entities: Ints
    origins: Ints  # the entity one step before
    counts: Floats  # how many walks arrive; each counts as the product of its confidences
    chances: Floats  # that a walk which chooses uniformly at each step arrives
    returns: Floats  # that such a walk back along the path arrives at the source
    linked: SparseSet  # the entities that share a fact with the source, but for its answers
    latest: Ints  # by entity: its last arrival
    groups: Ints  # work space for one step: the groups that it leaves by
    leaving: Ints  # and the arrivals that they belong to


def allocate_walks(graph: Adjacency, trie: Trie, width: int) -> WalkBuffer:
    """Make room for walks in which a step follows about ``width`` links at most."""
    per_node = min(2 * width, len(graph.degrees))
    room = len(trie.roles) * per_node + 1
    return WalkBuffer(
        starts=np.zeros(len(trie.roles) + 1, dtype=np.uint32),
        entities=np.zeros(room, dtype=np.uint32),
        origins=np.empty(room, dtype=np.uint32),
        counts=np.empty(room, dtype=np.float32),
        chances=np.empty(room, dtype=np.float32),
        returns=np.empty(room, dtype=np.float32),
        linked=allocate_set(len(graph.degrees), MAX_LINKED),
        latest=np.zeros(len(graph.degrees), dtype=np.uint32),
        groups=np.empty(per_node + 1, dtype=np.uint32),
        leaving=np.empty(per_node + 1, dtype=np.uint32),
    )


@inline
def bucket_of(chance: Any) -> Int:
    """Return about how often 1 must be halved to give a chance."""
    bits: Int = np.float32(chance * ROOT_TWO).view(np.uint32)
    exponent: Int = np.int64(bits >> 23) - 127
    return np.uint64(min(max(-exponent, 0), N_BUCKETS - 1))


@inline
def is_linked(walks: WalkBuffer, arrival: Int) -> Int:
    """Return 1 if an arrival's entity shares a fact with the source, and else 0."""
    return np.uint64(slot_of(walks.linked, walks.entities[arrival]) >= 0)


@inline
def _find_linked(graph: Adjacency, source: Int, role: Int, linked: SparseSet) -> None:
    linked.size[0] = 0
    for group in range(graph.offsets[source], graph.offsets[source + 1]):
        if graph.roles[group] != role:
            for i in range(min(graph.sizes[group], MAX_LINKED - np.int64(linked.size[0]))):
                claim(linked, graph.targets[graph.starts[group] + i])


@inline
def _find_exits(
    graph: Adjacency, walks: WalkBuffer, parent: Int, role: Int
) -> tuple[Int, Int, float]:
    """List the parent's arrivals that have the role; return their number, links and chance."""
    n, n_links, chance = 0, 0, 0.0
    for arrival in range(walks.starts[parent], walks.starts[parent + 1]):
        group = group_of(graph, walks.entities[arrival], role)
        walks.groups[n], walks.leaving[n] = group, arrival
        exists = graph.sizes[group] > 0
        n, n_links = n + exists, n_links + graph.sizes[group]
        chance += exists * walks.chances[arrival]
    return n, n_links, chance


@inline
def _leave(
    graph: Adjacency,
    walks: WalkBuffer,
    way: Int,
    links: Any,
    skip: Int,
    first: Int,
    end: Int,
    scale: float,
) -> Int:
    """Follow some links of one exit, adding to the arrivals ``first:end``; return the new end.

    A walk does not return to its source, nor to the only entity that it came from. Links whose
    place in the group has the parity ``skip`` are left out.
    """
    group, arrival = walks.groups[way], walks.leaving[way]
    here, source, origin = walks.entities[arrival], walks.entities[0], walks.origins[arrival]
    start, share = graph.starts[group], scale / links[0]
    count = np.float32(walks.counts[arrival] * graph.sizes[group] * share)
    chance = np.float32(walks.chances[arrival] * share)
    returning = np.float32(walks.returns[arrival] * graph.sizes[group] * share)
    for i in range(links[0]):
        link = picked(links, start, i)
        target = graph.targets[link]
        if (target == source) | (target == origin) | (np.int64(link - start) & 1 == skip):
            continue
        at, weight = walks.latest[target], weight_of(graph, link)
        back = weight * returning / np.float32(graph.sizes[graph.back[link]])
        if (at >= first) & (at < end) & (walks.entities[at] == target):
            walks.origins[at] = SEVERAL
            walks.counts[at] += weight * count
            walks.chances[at] += weight * chance
            walks.returns[at] += back
        else:
            new = np.uint64(end)
            walks.latest[target], walks.entities[new], walks.origins[new] = new, target, here
            walks.counts[new], walks.chances[new] = weight * count, weight * chance
            walks.returns[new] = back
            end += 1
    return end


@kernel
def walk(
    graph: Adjacency,
    trie: Trie,
    source: Int,
    target: Int,
    width: Int,
    key: Any,
    blocked: Int,
    walks: WalkBuffer,
) -> None:
    """Fill ``walks`` with the arrivals of every path from ``source``.

    A step that has more than ``width`` links follows a sample of them, larger where the walk is
    likelier to be, and scales counts and chances up. So a node costs ``2 * width`` at most.
    ``target`` is the role asked for. A first step along it leaves out the links whose place has
    the parity ``blocked``; -1 blocks none.
    """
    _find_linked(graph, source, target, walks.linked)
    walks.entities[0], walks.origins[0] = source, SEVERAL
    walks.counts[0] = walks.chances[0] = walks.returns[0] = 1
    walks.starts[1] = end = np.int64(1)  # a literal would compile `_leave` anew
    for node in range(1, len(trie.roles)):
        first, parent, role = end, trie.parents[node], trie.roles[node]
        walks.starts[node + 1] = end
        if walks.starts[parent] == walks.starts[parent + 1]:  # as most are, in a sparse graph
            continue
        n_exits, n_links, chance = _find_exits(graph, walks, parent, role)
        if not n_exits:
            continue
        skip = blocked if parent == 0 and role == target else -1
        ways = spread(n_exits, width, mix(key, node))
        for i in range(ways[0]):  # most groups are short, and their first link is a cache miss
            start = graph.starts[walks.groups[picked(ways, 0, i)]]
            prefetch(graph.targets, start)
            prefetch(graph.back, start)
        for i in range(ways[0]):
            way = picked(ways, 0, i)
            quota = width
            if n_links > width:
                share = walks.chances[walks.leaving[way]] / chance if chance > 0 else 0.0
                quota = min(1 + int(width * share), width)
            links = spread(graph.sizes[walks.groups[way]], quota, mix(key, end))
            end = _leave(graph, walks, way, links, skip, first, end, n_exits / ways[0])
        walks.starts[node + 1] = end
