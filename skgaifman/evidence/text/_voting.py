"""What the two groups of text evidence share: choosing voters, and candidates to propose."""

from typing import NamedTuple

import numpy as np

from skgaifman._graph import Adjacency, group_of, place_in
from skgaifman._utils.kernels import inline, subkernel
from skgaifman._utils.types import Flags, Floats, Int, Ints
from skgaifman.evidence.structure._buffers import Totals, add
from skgaifman.evidence.structure._kernels import VACANT

#: The entities with the nearest texts that vote for their own answers, and those of each at most.
N_VOTERS, MAX_VOTES = 20, 8
#: Known answers that a candidate's text is compared with.
MAX_KNOWN = 8
#: Added to the sum of the voters' weights, so that one poor likeness is no majority.
VOTE_SMOOTHING = 0.1


class Best(NamedTuple):
    """The keys with the greatest values so far, in falling order. A value of 0 is a free place."""

    keys: Ints
    values: Floats


class TextQuery(NamedTuple):
    """The graph and the role that some queries ask, and their work space."""

    graph: Adjacency
    role: int
    is_given: Flags  # by entity: its text is no label, and so is there without any link
    alike: Totals
    voters: Best
    offered: Best


@inline
def clear(best: Best) -> None:
    """Free all places."""
    for at in range(len(best.keys)):
        best.keys[at], best.values[at] = VACANT, 0


@inline
def insert(best: Best, key: Int, value: float) -> None:
    """Replace the least value by a greater one."""
    at = len(best.keys) - 1
    while at > 0 and best.values[at - 1] < value:
        best.keys[at], best.values[at] = best.keys[at - 1], best.values[at - 1]
        at -= 1
    best.keys[at], best.values[at] = key, value


@inline
def answers_of(q: TextQuery, entity: Int) -> tuple[Int, Int]:
    """Return where an entity's answers start among the links, and how many they are."""
    group = group_of(q.graph, entity, q.role)
    return np.int64(q.graph.starts[group]), np.int64(q.graph.sizes[group])


@inline
def is_answer(q: TextQuery, source: Int, entity: Int) -> bool:
    """Tell whether a fact is known."""
    return place_in(q.graph, group_of(q.graph, source, q.role), entity) >= 0


@inline
def has_text(q: TextQuery, entity: Int, n_hidden: Int) -> bool:
    """Tell whether an entity's text would be there without the hidden fact."""
    return bool(q.is_given[entity] or q.graph.degrees[entity] > n_hidden)


@subkernel
def elect(q: TextQuery, source: Int) -> None:
    """Fill ``voters`` with those of ``alike`` that have an answer and are most like the source."""
    clear(q.voters)
    for slot in range(q.alike.slots.size[0]):
        entity, likeness = np.int64(q.alike.slots.keys[slot]), q.alike.values[slot]
        if likeness > q.voters.values[-1] and entity != source and answers_of(q, entity)[1]:
            insert(q.voters, entity, likeness)


@subkernel
def votes_for(q: TextQuery, candidate: Int) -> tuple[float, float]:
    """Return a candidate's share of the votes, and the likeness of its best voter."""
    own, total, best = 0.0, VOTE_SMOOTHING, 0.0
    sources = group_of(q.graph, candidate, np.int64(q.graph.reverse[q.role]))
    for at in range(len(q.voters.keys) if q.graph.sizes[sources] else 0):
        likeness = np.float64(q.voters.values[at])
        if likeness > 0:
            total += likeness**2
            if place_in(q.graph, sources, np.int64(q.voters.keys[at])) >= 0:
                own, best = own + likeness**2, max(best, likeness)
    return own / total, best


@subkernel
def count_votes(q: TextQuery) -> None:
    """Fill ``alike`` with the voters' answers."""
    q.alike.slots.size[0] = 0
    for at in range(len(q.voters.keys)):
        if q.voters.values[at]:
            start, size = answers_of(q, np.int64(q.voters.keys[at]))
            for link in range(start, start + min(size, MAX_VOTES)):
                add(q.alike, np.int64(q.graph.targets[link]), q.voters.values[at] ** 2)


@subkernel
def offer(q: TextQuery, source: Int, out: Ints, row: Int, column: Int) -> None:
    """Write the best new answers among ``alike`` to ``out[row, :, column]``."""
    clear(q.offered)
    for slot in range(q.alike.slots.size[0]):
        entity, value = np.int64(q.alike.slots.keys[slot]), q.alike.values[slot]
        is_better = value > q.offered.values[-1] and entity != source
        if is_better and has_text(q, entity, 0) and not is_answer(q, source, entity):
            insert(q.offered, entity, value)
    for at in range(len(q.offered.keys)):
        out[row, at, column] = q.offered.keys[at]
