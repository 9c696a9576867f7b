"""Kernels that answer queries: gather all evidence, shortlist, and describe candidates."""

from typing import Any, NamedTuple

import numpy as np

from skgaifman._kernels import inline, kernel, mix, picked, spread, subkernel
from skgaifman._slots import Slots, claim, slot_of
from skgaifman._types import Flags, Floats, Int, Ints
from skgaifman.evidence._constants import add_constants, add_mirrors, finish_mirrors
from skgaifman.evidence._ends import Profile, describe_candidate, describe_source, fit_of
from skgaifman.evidence._nearness import add_nearness
from skgaifman.evidence._paths import add_paths
from skgaifman.evidence._sheet import Budget, Query, Sheet, Totals, row_of
from skgaifman.evidence._votes import add_mirror_votes, add_votes
from skgaifman.kb._adjacency import Adjacency, group_of, place_in, relink, unlink
from skgaifman.paths._confidence import Rules
from skgaifman.paths._walk import Trail, walk

#: In a shortlist's entities: there were too few candidates to fill this place.
VACANT = -1


class Context(NamedTuple):
    """All that the queries of one role read."""

    graph: Adjacency
    keys: Ints  # by entity, for random draws
    role: int
    rules: Rules
    profile: Profile
    popular: Ints  # entities that are candidates even if no evidence reaches them
    budget: Budget
    seed: int
    lists_linked: bool  # whether an entity that shares a fact with the source may be shortlisted


class Standings(NamedTuple):
    """The `_standing` of the entities that a batch of queries has touched, mostly the same ones."""

    slots: Slots
    priors: Floats
    suits: Floats


class Work(NamedTuple):
    """Work space for one query at a time."""

    trail: Trail
    sheet: Sheet
    traits: Ints
    first: Totals  # by entity
    second: Totals  # by entity
    answers: Totals  # by trait: the profile of the known answers
    standings: Standings
    blends: Floats  # by slot of the sheet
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


@subkernel
def _gather(c: Context, source: Int, wanted: Int, work: Work) -> Query:
    """Fill the sheet for a query. ``wanted`` gets the first row, so that it is sure of one."""
    graph, sheet, query = c.graph, work.sheet, _query(c, source)
    sheet.slots.size[0] = 0
    row_of(sheet, np.uint32(wanted))
    row_of(sheet, np.uint32(source))
    for at in range(len(c.popular)):
        row_of(sheet, c.popular[at])
    walk(graph, c.rules.trie, source, c.role, c.budget.step, query.key, np.int64(-1), work.trail)
    add_paths(c.rules, work.trail, sheet)
    add_constants(graph, query, c.budget.constants, work.traits, work.first, sheet)
    add_mirrors(graph, query, c.budget.constants, work.traits, work.answers, sheet)
    add_votes(graph, query, c.budget.likeness, work.traits, work.first, sheet)
    add_mirror_votes(graph, query, c.budget.likeness, work.traits, work.first, sheet)
    add_nearness(graph, query, c.budget, work.first, work.second, sheet)
    return query


@inline
def _standing(c: Context, entity: Int) -> tuple[float, float]:
    """Return how popular an answer an entity is, and how well it suits, whatever the source."""
    inverse = np.int64(c.graph.reverse[c.role])
    count, fit, _ = fit_of(c.graph, entity, inverse, c.profile.answer_fit)
    prior = count / (c.profile.size + 1) + 1e-7 * (1 + np.sqrt(c.graph.degrees[entity]))
    return prior, 1.0 if count and c.profile.sources_per_answer > 1.2 else 0.05 + fit


@inline
def _recall_standing(c: Context, entity: Int, known: Standings) -> tuple[float, float]:
    slot, fresh = claim(known.slots, entity)
    if fresh:
        known.priors[slot], known.suits[slot] = _standing(c, entity)
    return known.priors[slot], known.suits[slot]


@inline
def _blend(c: Context, standing: tuple[float, float], is_self: bool, row: Any) -> float:
    """Mix an entity's evidence into one cheap, positive score."""
    prior, suits = standing
    paths = row.apart_best + row.path_best + row.path_second + 0.05 * row.path_sum + row.path_flow
    constants = 0.3 * (row.constant_best + row.mirror_best) + row.constant_active_mean
    votes = 0.5 * (row.vote_squared + row.mirror_vote_best)
    nearness = row.near_two + row.near_three + row.near_more
    return float(
        (paths + constants + votes + nearness + prior) * suits + is_self * c.profile.self_loop_rate
    )


@subkernel
def _describe(
    c: Context, query: Query, entity: Int, is_self: bool, work: Work, out: Lists, at: Int
) -> None:
    """Write all evidence for an entity on the sheet to row ``at``."""
    slot = slot_of(work.sheet.slots, entity)
    for column in range(out.cells.shape[1]):
        out.cells[at, column] = work.sheet.cells[slot, column]
    row = out.rows[at]
    row.blend = _blend(c, _standing(c, entity), is_self, row)
    finish_mirrors(c.graph, query, entity, work.traits, work.answers, row)
    describe_source(c.graph, query, c.profile, row)
    describe_candidate(c.graph, query, entity, c.profile, row)
    row.self_loop = is_self * (1 + 10 * c.profile.self_loop_rate)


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
def _choose(c: Context, query: Query, work: Work) -> None:
    """Blend each entity on the sheet, and put the best in ``work.heap``, in falling order.

    Known answers and unseen entities get no place; a vacant one holds a slot whose blend is 0.
    """
    sheet, heap, spare = work.sheet, work.heap, len(work.blends) - 1
    work.blends[spare] = 0
    for at in range(len(heap)):
        heap[at] = spare
    for slot in range(sheet.slots.size[0]):
        entity = sheet.slots.keys[slot]
        standing = _recall_standing(c, entity, work.standings)
        work.blends[slot] = _blend(c, standing, entity == query.source, sheet.rows[slot])
        is_better = work.blends[slot] > work.blends[heap[0]] and c.graph.degrees[entity]
        if is_better and place_in(c.graph, query.answers, entity) < 0:
            is_linked = entity != query.source and slot_of(work.trail.linked, entity) >= 0
            if c.lists_linked or not is_linked:
                _sift(heap, len(heap), work.blends, slot)
    for size in range(len(heap) - 1, 0, -1):
        least = heap[0]
        _sift(heap, size, work.blends, heap[size])
        heap[size] = least


@inline
def _unlisted(blend: Any) -> Any:
    """Turn a blend into a score below that of any shortlisted candidate."""
    return -1 / (1 + np.float64(blend))


@kernel
def shortlist(
    c: Context, sources: Ints, work: Work, out: Lists, columns: Ints, scores: Floats
) -> None:
    """Shortlist and describe the candidates of each source.

    If ``scores`` has a row for each, it gets the `_unlisted` score of every touched entity, or 1
    for a known answer, in the column ``columns[entity] - 1``, where that is not negative.
    """
    work.standings.slots.size[0] = 0
    for i in range(len(sources)):
        query = _gather(c, sources[i], sources[i], work)
        _choose(c, query, work)
        for place in range(len(work.heap)):
            slot = work.heap[place]
            entity = np.int64(work.sheet.slots.keys[slot])
            out.entities[i, place] = entity if work.blends[slot] else VACANT
            if work.blends[slot]:
                _describe(
                    c, query, entity, entity == query.source, work, out, i * len(work.heap) + place
                )
        if len(scores):
            for slot in range(work.sheet.slots.size[0]):
                column = columns[work.sheet.slots.keys[slot]]
                if column:
                    scores[i, column - 1] = _unlisted(work.blends[slot])
            start = c.graph.starts[query.answers]
            for link in range(start, start + c.graph.sizes[query.answers]):
                column = columns[c.graph.targets[link]]
                if column:
                    scores[i, column - 1] = 1


@kernel
def score_untouched(c: Context, entities: Ints, nothing: Any, scores: Floats) -> None:
    """Score entities that no evidence reached. ``nothing`` holds one record of zeros."""
    for at in range(len(entities)):
        standing = _standing(c, np.uint32(entities[at]))
        scores[at] = _unlisted(np.float32(_blend(c, standing, False, nothing[0])))


@kernel
def describe_pairs(c: Context, pairs: Ints, is_self: Flags, work: Work, out: Lists) -> None:
    """Describe the second of each pair as an answer for the first, with that fact hidden.

    The graph must be editable if it holds any of these facts.
    """
    slots, last = work.sheet.slots, -1
    for i in range(len(pairs)):
        source, entity = pairs[i, 0], pairs[i, 1]
        is_known = place_in(c.graph, group_of(c.graph, source, c.role), entity) >= 0
        if is_known:
            unlink(c.graph, source, c.role, entity)
        # The sheet of the pair before serves again, unless it lacked the room for someone.
        if is_known or source != last or slots.size[0] + 1 >= len(slots.keys) < len(slots.where):
            _gather(c, source, entity, work)
        row_of(work.sheet, np.uint32(entity))
        _describe(c, _query(c, source), entity, is_self[i], work, out, i)
        last = -1 if is_known else source
        if is_known:
            relink(c.graph, source, c.role, entity)


@kernel
def gather_blends(c: Context, source: Int, wanted: Int, work: Work) -> None:
    """Fill the sheet for one argument of a wide pattern, and blend each entity on it.

    An entity that some fact pairs with the source already is a candidate here, and a good one.
    """
    query = _gather(c, source, wanted, work)
    paired = spread(c.graph.sizes[query.answers], c.budget.constants, query.key)
    for i in range(paired[0]):
        row_of(work.sheet, c.graph.targets[picked(paired, c.graph.starts[query.answers], i)])
    for slot in range(work.sheet.slots.size[0]):
        entity = work.sheet.slots.keys[slot]
        work.blends[slot] = _blend(c, _standing(c, entity), entity == source, work.sheet.rows[slot])
        work.blends[slot] += place_in(c.graph, query.answers, entity) >= 0


@kernel
def describe_entities(
    c: Context, source: Int, entities: Ints, is_self: Flags, work: Work, out: Lists, paired: Flags
) -> None:
    """Describe some entities from the sheet that `gather_blends` filled."""
    query = _query(c, source)
    for i in range(len(entities)):
        row_of(work.sheet, np.uint32(entities[i]))
        _describe(c, query, entities[i], is_self[i], work, out, i)
        paired[i] = place_in(c.graph, query.answers, entities[i]) >= 0
