"""Kernels that read a source's past. Their cost is bounded, however long the history is."""

from typing import Any, NamedTuple

import numpy as np

from skgaifman._utils.kernels import inline, kernel, subkernel
from skgaifman._utils.sparse_set import SparseSet, allocate_set, claim, slot_of
from skgaifman._utils.types import Floats, Int, Ints
from skgaifman.evidence.structure._buffers import MAX_TOUCHED
from skgaifman.evidence.time._history import (
    N_SCALES,
    History,
    Now,
    age_of,
    capped,
    count_past,
    past,
)

#: Faded counts of what joins the source to a candidate: the asked role; its reverse; any role; any
#: role, by how often the asked one comes after it, and in the very next step; and paths of two
#: links: of any roles, that end in the asked role, and that start with it.
JOINS = "same", "reverse", "pair", "sequel", "next_step", "path", "path_into", "path_from"
SAME, REVERSE, PAIR, SEQUEL, NEXT_STEP, PATH, PATH_INTO, PATH_FROM = range(N_JOINS := len(JOINS))
#: Faded counts of what the candidate did: as an answer to this role; as its source; anything.
USES = "as_answer", "as_source", "activity"
AS_ANSWER, AS_SOURCE, ACTIVITY = range(len(USES))
#: In steps, of the asked fact: since it last held, between its last two rows, its last unbroken
#: run, and since it first held. Then whether it still holds, how often it held at this point of a
#: week or a year, and the steps since the two were last joined in any role.
SPANS = (
    "since_last",
    "last_gap",
    "last_run",
    "since_first",
    "still_holds",
    "in_season",
    "since_pair",
)
SINCE_LAST, LAST_GAP, LAST_RUN, SINCE_FIRST, HOLDS, IN_SEASON, SINCE_PAIR = range(
    N_SPANS := len(SPANS)
)

#: The latest links that are read: of the source, of each neighbour on a path, and of the role.
SOURCE_LINKS, NEIGHBOR_LINKS, ROLE_LINKS = 2048, 64, 192
#: Paths lead through so many neighbours, the latest.
N_NEIGHBORS = 32
#: The scale of `IN_SEASON`, and those that the blend reads.
SLOW, FAST = N_SCALES - 2, 1
_ONE = np.float32(1)


class Asked(NamedTuple):
    """All that the queries of one role read."""

    history: History
    now: Now
    role: int
    sequels: Floats  # by `SEQUEL` or `NEXT_STEP`, and by role
    season: int  # in steps, or 0


class Tally(NamedTuple):
    """Work space: the evidence for each entity that one query has touched."""

    slots: SparseSet
    joins: Floats  # by slot, join and scale
    spans: Floats  # by slot and span
    totals: Floats  # by join and scale
    use: Floats  # by scale


class Described(NamedTuple):
    """The evidence for some rows."""

    joins: Floats
    totals: Floats  # of all candidates of each row's query
    uses: Floats  # by row, use and scale
    spans: Floats


def allocate_tally(n_entities: int) -> Tally:
    """Make empty work space."""
    slots = allocate_set(n_entities, MAX_TOUCHED)
    n, joins = len(slots.keys), (N_JOINS, N_SCALES)
    shapes = (n, *joins), (n, N_SPANS), joins, N_SCALES
    return Tally(slots, *(np.zeros(shape, np.float32) for shape in shapes))


@inline
def _slot(t: Tally, entity: Int) -> Any:
    slot, fresh = claim(t.slots, np.uint32(entity))
    if fresh:
        for join in range(N_JOINS):
            for scale in range(N_SCALES):
                t.joins[slot, join, scale] = 0
        for span in range(N_SPANS):
            t.spans[slot, span] = 0
    return slot


@inline
def _add(t: Tally, slot: Int, join: Int, left: Floats, weight: Any) -> None:
    for scale in range(N_SCALES):
        t.joins[slot, join, scale] += weight * left[scale]


@subkernel
def _same_role(q: Asked, source: Int, t: Tally) -> None:
    """Go back through the source's latest answers, and all those of the last step."""
    h, (first, stop) = q.history, past(q.history, q.now, source, q.role)
    for link in range(stop - 1, first - 1, -1):
        if stop - link > SOURCE_LINKS and h.steps[h.starts[link]] < q.now.step - 1:
            break
        slot, age = _slot(t, h.targets[link]), age_of(h, q.now, link)
        spans, last = t.spans[slot], max(age, 1)
        began = max(min(q.now.step - h.steps[h.starts[link]], len(h.decays)), last)
        _add(t, slot, SAME, h.decays[capped(h, age)], _ONE)
        if not spans[SINCE_LAST]:
            spans[SINCE_LAST], spans[HOLDS] = last, age == 0
        elif not spans[LAST_GAP]:
            spans[LAST_GAP] = max(last - spans[SINCE_FIRST], 0)
        if last <= spans[SINCE_LAST] + spans[LAST_RUN]:
            spans[LAST_RUN] = began - spans[SINCE_LAST] + 1
        if q.season and last % q.season == 0:
            spans[IN_SEASON] += h.decays[capped(h, age), SLOW]
        spans[SINCE_FIRST] = began


@subkernel
def _any_role(q: Asked, source: Int, t: Tally) -> None:
    """Go back through all links of the source. Its neighbours get their slots, the latest first."""
    h, (first, stop) = q.history, past(q.history, q.now, source, q.history.any_role)
    for link in range(stop - 1, max(first, stop - SOURCE_LINKS) - 1, -1):
        slot, age, role = _slot(t, h.targets[link]), age_of(h, q.now, link), h.roles[link]
        left = h.decays[capped(h, age)]
        _add(t, slot, PAIR, left, _ONE)
        _add(t, slot, SEQUEL, left, q.sequels[0, role])
        _add(t, slot, NEXT_STEP, left, q.sequels[1, role])
        if role == h.reverse[q.role]:
            _add(t, slot, REVERSE, left, _ONE)
        if not t.spans[slot, SINCE_PAIR]:
            t.spans[slot, SINCE_PAIR] = max(age, 1)


@subkernel
def _paths(q: Asked, via: Int, role: Int, start: Int, join: Int, t: Tally) -> None:
    """Pass on a neighbour's count of ``start`` along its latest links of a role, as ``join``."""
    h, (first, stop) = q.history, past(q.history, q.now, t.slots.keys[via], role)
    count_past(h, q.now, first, stop, t.use)
    for scale in range(N_SCALES):  # a busy neighbour says less of each of its own
        t.use[scale] = t.joins[via, start, scale] / (1 + t.use[scale])
    for link in range(stop - 1, max(first, stop - NEIGHBOR_LINKS) - 1, -1):
        slot, left = _slot(t, h.targets[link]), h.decays[capped(h, age_of(h, q.now, link))]
        for scale in range(N_SCALES):
            t.joins[slot, join, scale] += t.use[scale] * left[scale]


@subkernel
def _gather(q: Asked, source: Int, t: Tally) -> None:
    """Fill the work space for a source."""
    t.slots.size[0] = 0
    _any_role(q, source, t)
    n_neighbors = min(t.slots.size[0], N_NEIGHBORS)
    _same_role(q, source, t)
    for via in range(n_neighbors):
        for join in (PATH, PATH_INTO, PATH_FROM):
            start = SAME if join == PATH_FROM else PAIR
            if t.joins[via, start, N_SCALES - 1]:
                _paths(q, via, q.role if join == PATH_INTO else q.history.any_role, start, join, t)
    for join in range(N_JOINS):
        for scale in range(N_SCALES):
            t.totals[join, scale] = 0
    for slot in range(t.slots.size[0]):
        for join in range(N_JOINS):
            for scale in range(N_SCALES):
                t.totals[join, scale] += t.joins[slot, join, scale]


@kernel
def describe(q: Asked, pairs: Ints, t: Tally, out: Described) -> None:
    """Describe the second of each pair as an answer for the first, in rows of zeros."""
    h = q.history
    for row in range(len(pairs)):
        if row == 0 or pairs[row, 0] != pairs[row - 1, 0]:
            _gather(q, pairs[row, 0], t)
        slot = slot_of(t.slots, pairs[row, 1])
        for join in range(N_JOINS):
            for scale in range(N_SCALES):
                out.totals[row, join, scale] = t.totals[join, scale]
                out.joins[row, join, scale] = t.joins[slot, join, scale] if slot >= 0 else 0
        for span in range(N_SPANS if slot >= 0 else 0):
            out.spans[row, span] = t.spans[slot, span]
        for use, role in enumerate((np.int64(h.reverse[q.role]), q.role, h.any_role)):
            first, stop = past(h, q.now, pairs[row, 1], role)
            count_past(h, q.now, first, stop, out.uses[row, use])


@kernel
def blend(q: Asked, source: Int, weights: Floats, t: Tally, blends: Floats) -> None:
    """Gather, and score each touched entity cheaply. The role's latest answers count as paths.

    ``weights`` are by join, for its share of the query's total.
    """
    _gather(q, source, t)
    h, (first, stop) = q.history, past(q.history, q.now, q.history.anyone, q.role)
    for link in range(stop - 1, max(first, stop - ROLE_LINKS) - 1, -1):
        t.joins[_slot(t, h.targets[link]), PATH, SLOW] += (t.totals[PATH, SLOW] + 1e-3) / ROLE_LINKS
    for slot in range(t.slots.size[0]):
        blends[slot] = 0
        for join in range(N_JOINS):
            for scale in (FAST, SLOW, N_SCALES - 1):
                blends[slot] += (
                    weights[join] * t.joins[slot, join, scale] / (t.totals[join, scale] + 1e-3)
                )
