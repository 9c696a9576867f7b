"""Kernels that answer queries: gather all evidence, shortlist, and describe candidates."""

from typing import Any, NamedTuple

import numpy as np

from skgaifman._graph import Adjacency, group_of, place_in, relink, unlink
from skgaifman._utils.kernels import inline, kernel, mix, picked, spread, subkernel
from skgaifman._utils.sparse_set import SparseSet, claim, slot_of
from skgaifman._utils.types import Flags, Floats, Int, Ints
from skgaifman.evidence.rules._confidence import PathRules
from skgaifman.evidence.rules._walk import WalkBuffer, walk
from skgaifman.evidence.structure._buffers import Budget, FeatureBuffer, Query, Totals, row_of
from skgaifman.evidence.structure._constants import add_constants, add_mirrors, finish_mirrors
from skgaifman.evidence.structure._ends import Profile, describe_candidate, describe_source, fit_of
from skgaifman.evidence.structure._nearness import add_nearness
from skgaifman.evidence.structure._paths import add_paths
from skgaifman.evidence.structure._votes import add_mirror_votes, add_votes

#: In a shortlist's entities: there were too few candidates to fill this place.
VACANT = -1


#: Sums of evidence are kept in fixed point, so that they do not depend on the order of the terms.
_UNIT = 2.0**30


class Blend(NamedTuple):
    """The weighted sum of evidence that makes the shortlist."""

    columns: Ints
    weights: Floats
    popularity: float  # the weight of a candidate's share of the answers


class Context(NamedTuple):
    """All that the queries of one role read."""

    graph: Adjacency
    keys: Ints  # by entity, for random draws
    role: int
    rules: PathRules
    profile: Profile
    popular: Ints  # entities that are candidates even if no evidence reaches them
    blend: Blend
    budget: Budget
    seed: int
    lists_linked: bool  # whether an entity that shares a fact with the source may be shortlisted
    lists_known: bool = False  # whether a known answer that is proposed is, as in a forecast


class PriorCache(NamedTuple):
    """The `_prior` of the entities that a batch of queries has touched, mostly the same ones."""

    slots: SparseSet
    priors: Floats
    suits: Floats


class Workspace(NamedTuple):
    """Work space for one query at a time."""

    walks: WalkBuffer
    buffer: FeatureBuffer
    traits: Ints
    first: Totals  # by entity
    second: Totals  # by entity
    answers: Totals  # by trait: the profile of the known answers
    priors: PriorCache
    blends: Floats  # by slot of the buffer
    rivals: Floats  # of the new answers: the greatest `_support`, the second, and the sum of all
    heap: Ints


class Lists(NamedTuple):
    """Where the candidates of some queries go, in a row for each query."""

    entities: Ints
    cells: Floats  # their evidence, flattened to one row for each candidate
    rows: Any  # the same memory, as records


@inline
def _query(c: Context, source: Int) -> Query:
    key = mix(c.seed, c.keys[source] if c.graph.degrees[source] else np.uint32(0))
    return Query(source, c.role, np.int64(group_of(c.graph, source, c.role)), key)


@inline
def _prior(c: Context, entity: Int) -> tuple[float, float]:
    """Return how popular an answer an entity is, and how well it suits, whatever the source."""
    inverse = np.int64(c.graph.reverse[c.role])
    count, fit, _, _ = fit_of(c.graph, entity, inverse, c.profile.answer_fit)
    prior = c.blend.popularity * count / (c.profile.rates.size + 1) + 1e-7 * (
        1 + np.sqrt(c.graph.degrees[entity])
    )
    return prior, 1.0 if count and c.profile.rates.sources_per_answer > 1.2 else 0.05 + fit


@inline
def _cached_prior(c: Context, entity: Int, known: PriorCache) -> tuple[float, float]:
    slot, fresh = claim(known.slots, entity)
    if fresh:
        known.priors[slot], known.suits[slot] = _prior(c, entity)
    return known.priors[slot], known.suits[slot]


@inline
def _support(c: Context, cells: Floats, row: Int) -> float:
    """Return the weighted sum of one row's evidence, which is 0 if none reached it."""
    total = np.float32(0)
    for term in range(len(c.blend.columns)):
        total += c.blend.weights[term] * cells[row, c.blend.columns[term]]
    return float(total)


@inline
def _blend(c: Context, prior_and_fit: tuple[float, float], is_self: Any, support: float) -> float:
    """Return the cheap, positive score that shortlists go by."""
    prior, suits = prior_and_fit
    return float((support + prior) * suits + is_self * c.profile.rates.self_loop_rate)


@inline
def _is_new_answer(c: Context, query: Query, entity: Int, work: Workspace) -> bool:
    """Tell whether an entity may be shortlisted: a known answer or an unseen entity may not."""
    if not c.graph.degrees[entity] or place_in(c.graph, query.answers, entity) >= 0:
        return False
    return bool(c.lists_linked or entity == query.source or slot_of(work.walks.linked, entity) < 0)


@inline
def _blend_all(c: Context, query: Query, wanted: Int, work: Workspace) -> None:
    """Fill ``work.blends`` and ``work.rivals`` from the buffer."""
    best = second = total = 0.0
    for slot in range(work.buffer.slots.size[0]):
        entity, support = work.buffer.slots.keys[slot], _support(c, work.buffer.cells, slot)
        # The links of these two may be hidden just now.
        is_end = entity == query.source or entity == wanted
        prior = _prior(c, entity) if is_end else _cached_prior(c, entity, work.priors)
        work.blends[slot] = _blend(c, prior, entity == query.source, support)
        if support and _is_new_answer(c, query, entity, work):
            own = np.floor(support * prior[1] * _UNIT)
            best, second, total = max(best, own), max(second, min(best, own)), total + own
    work.rivals[0], work.rivals[1], work.rivals[2] = best, second, total


@subkernel
def _gather(c: Context, source: Int, wanted: Int, work: Workspace) -> Query:
    """Fill the buffer for a query. ``wanted`` gets the first row, so that it is sure of one."""
    graph, buffer, query = c.graph, work.buffer, _query(c, source)
    buffer.slots.size[0] = 0
    row_of(buffer, np.uint32(wanted))
    row_of(buffer, np.uint32(source))
    for at in range(len(c.popular)):
        row_of(buffer, c.popular[at])
    walk(graph, c.rules.trie, source, c.role, c.budget.step, query.key, np.int64(-1), work.walks)
    add_paths(c.rules, work.walks, buffer)
    add_constants(graph, query, c.budget.constants, work.traits, work.first, buffer)
    add_mirrors(graph, query, c.budget.constants, work.traits, work.answers, buffer)
    add_votes(graph, query, c.budget.likeness, work.traits, work.first, buffer)
    add_mirror_votes(graph, query, c.budget.likeness, work.traits, work.first, buffer)
    add_nearness(graph, query, c.budget, work.first, work.second, buffer)
    _blend_all(c, query, wanted, work)
    return query


@subkernel
def _describe(
    c: Context, query: Query, entity: Int, is_self: bool, work: Workspace, out: Lists, at: Int
) -> None:
    """Write all evidence for an entity in the buffer to row ``at``."""
    slot = slot_of(work.buffer.slots, entity)
    for column in range(out.cells.shape[1]):
        out.cells[at, column] = work.buffer.cells[slot, column]
    row = out.rows[at]
    prior, support = _prior(c, entity), _support(c, out.cells, at)
    row.blend = _blend(c, prior, is_self, support)
    own = np.floor(support * prior[1] * _UNIT) * _is_new_answer(c, query, entity, work)
    row.rival_best = work.rivals[int(own == work.rivals[0])] / _UNIT
    row.rival_sum = max(work.rivals[2] - own, 0) / _UNIT
    finish_mirrors(c.graph, query, entity, work.traits, work.answers, row)
    describe_source(c.graph, query, c.profile, row)
    describe_candidate(c.graph, query, entity, c.profile, row)
    row.self_loop = is_self * (1 + 10 * c.profile.rates.self_loop_rate)


@inline
def _sift(heap: Ints, size: Int, values: Floats, slot: Int) -> None:
    """Replace the least of a heap by ``slot``."""
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size and values[heap[child + 1]] < values[heap[child]]:
            child += 1
        if values[heap[child]] >= values[slot]:
            break
        heap[at], at = heap[child], child
    heap[at] = slot


@subkernel
def _choose(c: Context, query: Query, work: Workspace) -> None:
    """Put the slots of the best new answers in ``work.heap``, in falling order of their blends.

    A vacant place holds a slot whose blend is 0.
    """
    buffer, heap, spare = work.buffer, work.heap, len(work.blends) - 1
    work.blends[spare] = 0
    for at in range(len(heap)):
        heap[at] = spare
    for slot in range(buffer.slots.size[0]):
        is_better = work.blends[slot] > work.blends[heap[0]]
        if is_better and _is_new_answer(c, query, buffer.slots.keys[slot], work):
            _sift(heap, len(heap), work.blends, slot)
    for size in range(len(heap) - 1, 0, -1):
        least = heap[0]
        _sift(heap, size, work.blends, heap[size])
        heap[size] = least


@inline
def _unlisted(blend: Any) -> Any:
    """Turn a blend into a score below that of any shortlisted candidate."""
    return -1 / (1 + np.float64(blend))


@inline
def _takes_offer(
    c: Context, query: Query, entity: Int, work: Workspace, out: Lists, i: Int
) -> bool:
    """Tell whether a proposed entity is a new answer that is not listed, and give it a row."""
    if entity == VACANT or (place_in(c.graph, query.answers, entity) >= 0 and not c.lists_known):
        return False
    row_of(work.buffer, np.uint32(entity))
    slot = slot_of(work.buffer.slots, entity)
    is_barred = slot < 0 or not (c.lists_linked or slot_of(work.walks.linked, entity) < 0)
    for at in range(len(work.heap)):
        is_barred |= work.heap[at] == slot
    for at in range(out.entities.shape[1]):
        is_barred |= out.entities[i, at] == entity
    return not is_barred


@subkernel
def _list(c: Context, query: Query, offers: Ints, work: Workspace, out: Lists, i: Int) -> None:
    """Write and describe row ``i``: the chosen candidates, and after every two a proposed one."""
    width, n, n_chosen, n_offered = out.entities.shape[1], 0, 0, 0
    for at in range(width):
        out.entities[i, at] = VACANT
    while n < width:
        has_chosen = n_chosen < len(work.heap) and work.blends[work.heap[n_chosen]] > 0
        if n_offered < offers.shape[1] and (n % 3 == 2 or not has_chosen):
            entity, n_offered = np.int64(offers[i, n_offered]), n_offered + 1
            if not _takes_offer(c, query, entity, work, out, i):
                continue
        elif has_chosen:
            entity, n_chosen = np.int64(work.buffer.slots.keys[work.heap[n_chosen]]), n_chosen + 1
        else:
            break
        out.entities[i, n] = entity
        _describe(c, query, entity, entity == query.source, work, out, i * width + n)
        n += 1


@kernel
def shortlist(
    c: Context,
    sources: Ints,
    offers: Ints,
    work: Workspace,
    out: Lists,
    columns: Ints,
    scores: Floats,
) -> None:
    """Shortlist and describe the candidates of each source, and its row of ``offers``.

    If ``scores`` has a row for each, it gets the `_unlisted` score of every touched entity, or 1
    for a known answer, in the column ``columns[entity] - 1``, where that is not negative.
    """
    work.priors.slots.size[0] = 0
    for i in range(len(sources)):
        query = _gather(c, sources[i], sources[i], work)
        _choose(c, query, work)
        if len(scores):
            for slot in range(work.buffer.slots.size[0]):
                column = columns[work.buffer.slots.keys[slot]]
                if column:
                    scores[i, column - 1] = _unlisted(work.blends[slot])
            start = c.graph.starts[query.answers]
            for link in range(start, start + c.graph.sizes[query.answers]):
                column = columns[c.graph.targets[link]]
                if column:
                    scores[i, column - 1] = 1
        _list(c, query, offers, work, out, np.int64(i))


@kernel
def score_untouched(c: Context, entities: Ints, scores: Floats) -> None:
    """Score entities that no evidence reached."""
    for at in range(len(entities)):
        blend = _blend(c, _prior(c, np.uint32(entities[at])), np.bool_(False), np.float64(0))
        scores[at] = _unlisted(np.float32(blend))


@kernel
def describe_pairs(
    c: Context, pairs: Ints, is_self: Flags, roles: Ints, hidden: Ints, work: Workspace, out: Lists
) -> None:
    """Describe the second of each pair as an answer for the first, with that fact hidden.

    ``roles`` has the asked one, and then a known fact's twins, which are hidden with it. ``hidden``
    is work space of that length. The graph must be editable if it holds any of these facts.
    """
    slots, last = work.buffer.slots, -1
    work.priors.slots.size[0] = 0
    for i in range(len(pairs)):
        source, entity, n_hidden = pairs[i, 0], pairs[i, 1], 0
        for role in roles:
            if place_in(c.graph, group_of(c.graph, source, role), entity) >= 0:
                unlink(c.graph, source, role, entity)
                hidden[n_hidden], n_hidden = role, n_hidden + 1
            elif not n_hidden:
                break
        # The buffer of the pair before serves again, unless it lacked the room for someone.
        if n_hidden or source != last or slots.size[0] + 1 >= len(slots.keys) < len(slots.where):
            _gather(c, source, entity, work)
        row_of(work.buffer, np.uint32(entity))
        _describe(c, _query(c, source), entity, is_self[i], work, out, i)
        last = -1 if n_hidden else source
        for at in range(n_hidden - 1, -1, -1):
            relink(c.graph, source, hidden[at], entity)


@kernel
def gather_blends(c: Context, source: Int, wanted: Int, work: Workspace) -> None:
    """Fill the buffer for one argument of a wide pattern, and blend each entity on it.

    An entity that some fact pairs with the source already is a candidate here, and a good one.
    """
    work.priors.slots.size[0] = 0
    query = _gather(c, source, wanted, work)
    n_blended = work.buffer.slots.size[0]
    paired = spread(c.graph.sizes[query.answers], c.budget.constants, query.key)
    for i in range(paired[0]):
        row_of(work.buffer, c.graph.targets[picked(paired, c.graph.starts[query.answers], i)])
    for slot in range(work.buffer.slots.size[0]):
        entity = work.buffer.slots.keys[slot]
        if slot >= n_blended:
            work.blends[slot] = _blend(c, _prior(c, entity), entity == source, np.float64(0))
        work.blends[slot] += place_in(c.graph, query.answers, entity) >= 0


@kernel
def describe_entities(
    c: Context,
    source: Int,
    entities: Ints,
    is_self: Flags,
    work: Workspace,
    out: Lists,
    paired: Flags,
) -> None:
    """Describe some entities from the buffer that `gather_blends` filled."""
    query = _query(c, source)
    for i in range(len(entities)):
        row_of(work.buffer, np.uint32(entities[i]))
        _describe(c, query, entities[i], is_self[i], work, out, i)
        paired[i] = place_in(c.graph, query.answers, entities[i]) >= 0
