"""Kernels that compare the entities' sentence vectors."""

from typing import Any, NamedTuple

import numpy as np

from skgaifman._graph import group_of
from skgaifman._utils.kernels import inline, kernel, subkernel
from skgaifman._utils.types import Int, Ints
from skgaifman.evidence.structure._buffers import add
from skgaifman.evidence.text._vectors import UNIT
from skgaifman.evidence.text._voting import (
    MAX_KNOWN,
    MAX_VOTES,
    TextQuery,
    answers_of,
    count_votes,
    elect,
    has_text,
    is_answer,
    offer,
    votes_for,
)

#: Rows of a query's guesses at its answer's vector: the mean of the voters' answers, and the
#: source moved as the voters are moved to their answers.
VOTED, ANALOGY = range(2)
#: The weight of a voter as like as can be. Weights are whole numbers, so that sums are exact.
FULL_WEIGHT = 1024
#: Neighbours of each of the voters' answers that may be proposed.
N_AROUND = 8
FIT_SMOOTHING = 2

RECORD = np.dtype(
    [
        (name, np.float32)
        for name in (
            *("cosine", "gap", "nearness", "expected", "voted", "analogy", "votes", "best_vote"),
            *("like_answers", "source_fit", "candidate_fit", "source_has", "candidate_has"),
        )
    ]
)


class VectorGraph(NamedTuple):
    """The vectors of a graph's entities. The last entity, which has none, fills short lists."""

    vectors: Ints
    neighbors: Ints
    has_vector: Any
    sums: Ints  # by role: of the vectors of the entities that it leaves
    counts: Ints  # by role: of those


@inline
def _dot(a: Ints, i: Int, b: Ints, j: Int) -> float:
    total = np.int64(0)
    for at in range(a.shape[1]):
        total += np.int64(a[i, at]) * np.int64(b[j, at])
    return float(total / UNIT**2)


@subkernel
def _cosine(v: VectorGraph, a: Int, b: Int) -> float:
    return _dot(v.vectors, a, v.vectors, b)


@subkernel
def _toward(v: VectorGraph, entity: Int, rows: Ints, row: Int) -> float:
    return _dot(v.vectors, entity, rows, row)


@subkernel
def _fit(v: VectorGraph, q: TextQuery, entity: Int, role: Int) -> float:
    """Return an entity's mean cosine with the others that a role leaves."""
    own = q.graph.sizes[group_of(q.graph, entity, role)] > 0
    total = _toward(v, entity, v.sums, role) - (_cosine(v, entity, entity) if own else 0.0)
    return total / (v.counts[role] - own + FIT_SMOOTHING)


@subkernel
def _survey(v: VectorGraph, q: TextQuery, source: Int, guesses: Ints) -> tuple[float, float]:
    """Elect the voters and fill ``guesses``.

    Returns the best cosine with any other entity, and the mean one of a voter with its answers.
    """
    q.alike.slots.size[0], best, expected, total = 0, 0.0, 0.0, 0
    for at in range(v.neighbors.shape[1]):
        other = np.int64(v.neighbors[source, at])
        if other != source:
            cosine = _cosine(v, source, other)
            add(q.alike, other, cosine)
            best = max(best, cosine)
    elect(q, source)
    for d in range(guesses.shape[1]):
        guesses[VOTED, d] = guesses[ANALOGY, d] = 0
    for at in range(len(q.voters.keys)):
        voter = np.int64(q.voters.keys[at])
        start, size = answers_of(q, voter) if q.voters.values[at] else (0, 0)
        for link in range(start, start + min(size, MAX_VOTES)):
            answer = np.int64(q.graph.targets[link])
            weight = int(FULL_WEIGHT * q.voters.values[at] ** 2 / min(size, MAX_VOTES))
            expected, total = expected + weight * _cosine(v, voter, answer), total + weight
            for d in range(guesses.shape[1]):
                moved = v.vectors[answer, d] - v.vectors[voter, d] + v.vectors[source, d]
                guesses[VOTED, d] += weight * v.vectors[answer, d]
                guesses[ANALOGY, d] += weight * moved
    for row in range(len(guesses)):
        norm = np.sqrt(_dot(guesses, row, guesses, row)) + 1e-9
        for d in range(guesses.shape[1]):
            guesses[row, d] = round(guesses[row, d] / norm)
    return best, expected / max(total, 1)


@kernel
def describe(v: VectorGraph, q: TextQuery, pairs: Ints, guesses: Ints, out: Any) -> None:
    """Describe the second of each pair as an answer for the first, as if that were not known."""
    last = -1
    for i in range(len(pairs)):
        source, entity, row = pairs[i, 0], pairs[i, 1], out[i]
        n_hidden = is_answer(q, source, entity) * (1 + (source == entity))
        if source != last:
            best, expected = _survey(v, q, source, guesses)
            fit, last = _fit(v, q, source, q.role), source
        if v.has_vector[source] and has_text(q, source, n_hidden):
            row.source_has, row.source_fit, row.expected = 1, fit, expected
            row.votes, row.best_vote = votes_for(q, entity)
        if v.has_vector[entity] and has_text(q, entity, n_hidden):
            row.candidate_has = 1
            row.candidate_fit = _fit(v, q, entity, np.int64(q.graph.reverse[q.role]))
            (start, size), n_known = answers_of(q, source), 0
            for link in range(start, start + min(size, MAX_KNOWN + 1)):
                known = np.int64(q.graph.targets[link])
                if known != entity and n_known < MAX_KNOWN:
                    row.like_answers = max(row.like_answers, _cosine(v, known, entity))
                    n_known += 1
        if row.source_has and row.candidate_has and source != entity:
            row.cosine = _cosine(v, source, entity)
            row.gap = min(row.cosine - best, 0)
            row.voted = _toward(v, entity, guesses, np.int64(VOTED))
            row.analogy = _toward(v, entity, guesses, np.int64(ANALOGY))
            for at in range(v.neighbors.shape[1]):
                if v.neighbors[source, at] == entity:
                    row.nearness = 1 / np.sqrt(max(at, 1))


@kernel
def propose(v: VectorGraph, q: TextQuery, sources: Ints, guesses: Ints, out: Ints) -> None:
    """Write each source's best new answers: by their cosine, by the votes, and by analogy."""
    for i in range(len(sources)):
        source = sources[i]
        if not (v.has_vector[source] and has_text(q, source, 0)):
            continue
        _survey(v, q, source, guesses)
        offer(q, source, out, i, np.int64(0))
        count_votes(q)
        offer(q, source, out, i, np.int64(1))
        for slot in range(q.alike.slots.size[0]):
            for at in range(N_AROUND):
                add(q.alike, np.int64(v.neighbors[q.alike.slots.keys[slot], at]), 0.0)
        for slot in range(q.alike.slots.size[0]):
            entity = np.int64(q.alike.slots.keys[slot])
            q.alike.values[slot] = _toward(v, entity, guesses, np.int64(ANALOGY))
        offer(q, source, out, i, np.int64(2))
