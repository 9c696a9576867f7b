"""Kernels that sample the neighbourhoods of tuples.

Each position of a tuple has a *ball*, the entities within ``depth`` steps of its entity, and a
*pool*, which is the ball without the tuple's own entities.
"""

from typing import Any, NamedTuple

import numpy as np

from skgaifman._graph import PADDING, Hidden, Index, is_hidden
from skgaifman._utils.kernels import below, inline, kernel, locate, mix, subkernel
from skgaifman._utils.types import Int, Ints


class SamplingConfig(NamedTuple):
    """What to sample."""

    k: int
    depth: int
    n_draws: int
    seed: int
    doubts: bool = False  # whether a fact is dropped more often the lower its confidence


class Pools(NamedTuple):
    """Work space for the pools of one tuple. Most arrays have a row per position."""

    entities: Ints  # all balls; unless they are searched for, this is the index's own `neighbors`
    grown: Ints  # otherwise the same array, for writing: the index may be read-only
    start: Ints
    stop: Ints
    where: Ints  # if they are searched for: an entity's place in `entities`, if the two agree
    center: Ints  # whose ball this is, if the next tuple may use it again
    gaps: Ints  # the rising places in the ball of the tuple's own entities
    size: Ints


class Samples(NamedTuple):
    """Where samples go."""

    counts: Ints  # by tuple: n_draws, or 1 if the whole neighbourhood fits
    offsets: Ints  # by sample
    members: Ints  # each sample starts with its tuple's distinct entities
    taken: Ints  # by entity: the tick at which it was last taken


def allocate_pools(index: Index, width: int, search: bool) -> Pools:
    """Make work space. The system provides only those pages of it that a kernel touches.

    Balls need no ``search`` at depth 1 if hidden facts join only the tuple's own entities.
    """
    room = index.n_entities + 1 if search else 0
    grown = np.zeros(width * room, dtype=np.uint32)
    return Pools(
        entities=grown if search else index.neighbors,
        grown=grown,
        start=np.zeros(width, dtype=np.int64),
        stop=np.zeros(width, dtype=np.int64),
        where=np.zeros((width, room), dtype=np.int64),
        center=np.full(width, -1, dtype=np.int64),
        gaps=np.zeros((width, width), dtype=np.int64),
        size=np.zeros(width, dtype=np.int64),
    )


@inline
def _place(pools: Pools, position: Int, entity: Int) -> Int:
    """Return the place of an entity in a position's ball, or -1."""
    start, stop = pools.start[position], pools.stop[position]
    if pools.where.shape[1] == 0:
        return locate(pools.entities, start, stop, entity)
    at = pools.where[position, min(entity, pools.where.shape[1] - 1)]
    return at if start <= at < stop and pools.entities[at] == entity else -1


@subkernel
def _grow_ball(
    index: Index, pools: Pools, position: Int, center: Int, depth: Int, hidden: Hidden, row: Int
) -> None:
    """Search breadth first, but not along edges that only hidden facts support."""
    start = position * (index.n_entities + 1)
    pools.start[position], pools.stop[position] = start, start + 1
    pools.grown[start] = center
    pools.where[position, center] = start
    for _ in range(min(depth, index.n_entities)):
        stop = pools.stop[position]
        for entity in pools.entities[start:stop]:
            for edge in range(index.edge_offsets[entity], index.edge_offsets[entity + 1]):
                neighbor = index.neighbors[edge]
                if _place(pools, position, neighbor) >= 0:
                    continue
                for link in range(index.link_offsets[edge], index.link_offsets[edge + 1]):
                    if not is_hidden(hidden, row, index.link_facts[link]):
                        pools.grown[pools.stop[position]] = neighbor
                        pools.where[position, neighbor] = pools.stop[position]
                        pools.stop[position] += 1
                        break
        start = stop


@inline
def _find_ball(
    index: Index, pools: Pools, position: Int, entity: Int, depth: Int, hidden: Hidden, row: Int
) -> None:
    """Find one position's ball, or keep that of the tuple before."""
    center = min(entity, index.n_entities)
    hides = hidden.offsets[row + 1] > hidden.offsets[row]
    if pools.where.shape[1] == 0:
        pools.start[position] = index.edge_offsets[center]
        pools.stop[position] = index.edge_offsets[center + 1]
    elif center == index.n_entities:
        pools.stop[position], pools.center[position] = pools.start[position], -1
    elif hides or pools.center[position] != center:
        _grow_ball(index, pools, position, center, depth, hidden, row)
        pools.center[position] = -1 if hides else center


@inline
def _find_gaps(pools: Pools, position: Int, own: Ints) -> None:
    """Turn a ball into a pool. ``own`` holds the tuple's distinct entities."""
    n_gaps = 0
    for i in range(len(own)):
        gap = _place(pools, position, own[i])
        if gap >= 0:
            at = n_gaps
            while at and pools.gaps[position, at - 1] > gap:
                pools.gaps[position, at] = pools.gaps[position, at - 1]
                at -= 1
            pools.gaps[position, at] = gap
            n_gaps += 1
    pools.size[position] = pools.stop[position] - pools.start[position] - n_gaps


@inline
def _nth(pools: Pools, position: Int, n: Int) -> Int:
    """Return the n-th entity of a pool."""
    at = pools.start[position] + n
    for gap in range(pools.stop[position] - pools.start[position] - pools.size[position]):
        at += pools.gaps[position, gap] <= at
    return pools.entities[np.uint64(at)]


@inline
def _take_all(pools: Pools, arity: Int, out: Samples, start: Int, end: Int, tick: Int) -> Int:
    """Add all balls to the sample ``members[start:end]``, and return its new end."""
    for at in range(np.uint64(start), np.uint64(end)):
        out.taken[min(out.members[at], np.uint32(len(out.taken) - 1))] = tick
    for position in range(arity):
        for at in range(np.uint64(pools.start[position]), np.uint64(pools.stop[position])):
            entity = pools.entities[at]
            out.members[np.uint64(end)] = entity
            end += out.taken[entity] != tick
            out.taken[entity] = tick
    return end


@inline
def _take_shares(
    pools: Pools, arity: Int, share: Int, key: Any, out: Samples, end: Int, tick: Int
) -> Int:
    """Append up to ``share`` entities of each pool, by Floyd's method; return the new end.

    Position i marks its picks with ``tick + i``, as the pools are drawn from independently.
    """
    for position in range(arity):
        size = pools.size[position]
        for last in range(max(size - share, 0), size):
            n = last if size <= share else below(mix(key, last * arity + position), last + 1)
            entity = _nth(pools, position, n)
            if out.taken[entity] == tick + position:
                entity = _nth(pools, position, last)
            out.members[np.uint64(end)] = entity
            end += out.taken[entity] < tick
            out.taken[entity] = tick + position
    return end


@inline
def _top_up(
    pools: Pools, total: Int, key: Any, out: Samples, end: Int, stop: Int, tick: Int
) -> None:
    """Fill ``members[end:stop]`` uniformly from the rest of the union, which must suffice.

    ``total`` is the sum of the pools' sizes. An entity counts only in the first pool that holds
    it, so rejection gives a uniform draw without listing the union.
    """
    attempt = 0
    while end < stop:
        n, position = below(mix(key, attempt), total), 0
        attempt += 1
        while n >= pools.size[position]:
            n -= pools.size[position]
            position += 1
        entity = _nth(pools, position, n)
        fresh = out.taken[entity] < tick
        for earlier in range(position):
            fresh = fresh and _place(pools, earlier, entity) < 0
        if fresh:
            out.members[end] = entity
            out.taken[entity] = tick
            end += 1


@inline
def _take_own(tuples: Ints, row: Int, members: Ints, start: Int) -> tuple[Int, Int]:
    """Write a tuple's distinct entities at ``start``; return its arity and their number."""
    arity = n_own = 0
    while arity < tuples.shape[1] and tuples[row, arity] != PADDING:
        fresh = True
        for earlier in range(arity):
            fresh &= tuples[row, earlier] != tuples[row, arity]
        members[start + n_own] = tuples[row, arity]
        n_own += fresh
        arity += 1
    return arity, n_own


@kernel
def room_for_a_tuple(n_entities: Int, width: Int, config: SamplingConfig) -> Int:
    """Return how many members the sampling of one tuple writes at most."""
    everything = n_entities + width + 1  # one more, as writes come before the test for repeats
    return everything if config.k >= everything else (max(config.n_draws, width) + 1) * config.k


@inline
def _draw(
    keys: Ints,
    entities: Ints,
    n_own: Int,
    config: SamplingConfig,
    pools: Pools,
    out: Samples,
    start: Int,
    tick: Int,
) -> None:
    """Write ``n_draws`` samples of ``k`` entities at ``start``, where the tuple's own stand."""
    arity, own = len(entities), out.members[start : start + n_own]
    key, total = np.uint64(config.seed), 0
    for position in range(arity):
        _find_gaps(pools, position, own)
        total += pools.size[position]
        if pools.size[position]:  # an entity whose only fact is hidden equals an unseen one
            key = mix(key, keys[entities[position]])
    for draw in range(config.n_draws):
        for i in range(n_own):
            out.members[start + i] = own[i]
        share = config.k // arity - 1
        end = _take_shares(pools, arity, share, mix(key, 2 * draw), out, start + n_own, tick)
        start += config.k
        _top_up(pools, total, mix(key, 2 * draw + 1), out, end, start, tick)
        tick += arity


@kernel
def draw_samples(
    index: Index,
    keys: Ints,
    tuples: Ints,
    hidden: Hidden,
    config: SamplingConfig,
    pools: Pools,
    out: Samples,
) -> tuple[Int, Int]:
    """Sample tuples until ``out`` is full; return how many tuples and samples were done.

    At depth 1 a sample costs about ``k`` steps and a few binary searches, whatever the degrees.
    At greater depths a tuple also costs the edges of its balls.
    """
    n_samples, tick = 0, 1
    reserve = room_for_a_tuple(index.n_entities, tuples.shape[1], config)
    for row in range(len(tuples)):
        start = out.offsets[n_samples]
        if start + reserve > len(out.members):
            return row, n_samples
        arity, n_own = _take_own(tuples, row, out.members, start)
        largest = 0
        for position in range(arity):
            _find_ball(index, pools, position, tuples[row, position], config.depth, hidden, row)
            largest = max(largest, pools.stop[position] - pools.start[position])
        size, count = largest, 1
        if largest <= config.k:
            size = _take_all(pools, arity, out, start, start + n_own, tick) - start
        if size > config.k:
            _draw(keys, tuples[row, :arity], n_own, config, pools, out, start, tick + 1)
            size, count = config.k, config.n_draws
        tick += 1 + count * arity
        out.counts[row] = count
        for _ in range(count):
            out.offsets[n_samples + 1] = out.offsets[n_samples] + size
            n_samples += 1
    return len(tuples), n_samples
