"""The ranker on a dated graph: what is likely in the step that starts at some time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from skgaifman._graph import (
    NO_FACT,
    VALID,
    ConstraintChecker,
    Graph,
    Patterns,
    Rows,
    recode,
    undated,
)
from skgaifman._models.ranking._cases import (
    SHORT_LIST,
    TASK_QUERIES,
    PlaceEvidence,
    describe_answers,
    describe_facts,
    rough_evidence,
)
from skgaifman._models.ranking._query_selection import Queries, asked_places, select_queries
from skgaifman._models.ranking._reranker import Reranker
from skgaifman._models.ranking._scorer import RankerScorer
from skgaifman._models.ranking._time_reasons import with_history
from skgaifman._tasks import Reason, ScoredRows, Scorer
from skgaifman._utils.arrays import groups
from skgaifman._utils.parallel import run_tasks, slices
from skgaifman._utils.types import Floats, Ints, Labels
from skgaifman.evidence import EvidenceModel, TimeEvidence, TrainingGraph, kind_of

#: The calibration's first input.
SCORE = "score"
#: `propose` asks so many queries for each row that it may keep, and so many at least.
QUERIES_PER_ROW, MIN_QUERIES = 6, 4000
TASK_FACTS = 256


class ForecastNets(NamedTuple):
    """The models of one kind of relation."""

    reranker: Reranker  # orders the candidates of a query
    calibration: Reranker  # linear in that score and the columns of time
    ceiling: float  # no probability is surer than the cases that were seen

    def probabilities(self, places: list[PlaceEvidence]) -> Floats:
        """Return the chance that some rows hold in the step, from a mean over their places."""
        each = [self.calibration.log_odds(*terms(self.reranker, p), p.role) for p in places]
        mean = np.average(each, 0, [place.weight for place in places])
        return self.ceiling * expit(mean)


def terms(reranker: Reranker, place: PlaceEvidence) -> tuple[Floats, tuple[str, ...]]:
    """Return what the calibration reads of some rows, and the names of those columns."""
    scores = reranker.log_odds(place.inputs, place.columns, place.role).astype(np.float32)
    first, names = place.columns.index(TimeEvidence.columns[0]), TimeEvidence.columns
    return np.column_stack([scores, place.inputs[:, first : first + len(names)]]), (SCORE, *names)


class Forecaster(NamedTuple):
    """What a fit learns of the dated relations."""

    time: TimeEvidence
    nets: dict[str, ForecastNets]  # by kind of relation
    until: float  # the last time that it has learned from
    is_trained: bool


def for_forecasts(evidence: EvidenceModel, time: TimeEvidence) -> EvidenceModel:
    """Return a whole graph's evidence as forecasts read it. `as_of` must follow."""
    return replace(rough_evidence(evidence), time=time)  # time says more than long walks do


def as_of(evidence: EvidenceModel, graph: Graph, time: float) -> EvidenceModel:
    """Return the evidence of a graph's past. The history is shared; links are indexed again."""
    assert evidence.time is not None
    if graph is not evidence.graph or time <= evidence.time.last_time:
        past = TrainingGraph(graph.before(time), {}, evidence.structure.seed)
        evidence = evidence.with_facts(past)
    return replace(evidence, time=evidence.time and evidence.time.at(time))


def standing(past: Graph) -> Graph:
    """Return what is known of any time: the undated facts, true and false."""
    graph = past.with_spans(past.spans.dates.is_timeless)
    graph.annotations = past.annotations._replace(false=undated(past.annotations.false))
    graph.is_present = past.is_present
    return graph


def busiest_queries(evidence: EvidenceModel, relations: list[int], n: int) -> list[Queries]:
    """Choose the ``n`` binary patterns that are expected to have most answers."""
    assert evidence.time is not None
    schema = evidence.graph.schema
    binary = [r for r in relations if schema.arities[r] == 2]
    asked = [(r, asked_places(evidence.structure, r)[0]) for r in binary]
    roles = np.array([schema.role(r, 1 - blank, blank) for r, blank in asked], dtype=np.int64)
    expected = evidence.time.expected_answers(evidence.graph)[roles].sorted_indices().tocoo()
    best = np.argsort(-expected.data, kind="stable")[:n]
    sources = np.column_stack([expected.col[best]] * 2).astype(np.int32)
    return [
        Queries(*asked[which], sources[at], expected.data[best[at]])
        for which, at in groups(expected.row[best])
    ]


def merged_queries(parts: list[Queries]) -> Iterator[Queries]:
    """Join the patterns of each relation and blank. A repeated one keeps its first value."""
    by_place: dict[tuple[int, int], list[Queries]] = {}
    for part in (part for part in parts if len(part.values)):
        by_place.setdefault((part.relation, part.blank), []).append(part)
    for place, own in by_place.items():
        arguments, values = (np.concatenate([part[field] for part in own]) for field in (2, 3))
        arguments, first = np.unique(arguments, axis=0, return_index=True)
        yield Queries(*place, arguments, values[first])


@dataclass(frozen=True, eq=False)
class ForecastScorer(Scorer):
    """Forecasts the dated relations, and completes the others, from what is dated before a time.

    Its `graph` has only the undated facts: one that has held before may hold again, or may not.
    """

    whole: RankerScorer
    evidence: EvidenceModel  # of the past
    nets: dict[str, ForecastNets]
    known: Graph

    @property
    def graph(self) -> Graph:
        return self.known

    @cached_property
    def _undated(self) -> RankerScorer:
        past = self.evidence.graph
        if past is self.whole.graph:
            return self.whole
        given = TrainingGraph(past, {}, self.evidence.structure.seed)
        return replace(self.whole, evidence=self.whole.evidence.with_facts(given))

    @cached_property
    def _dated(self) -> RankerScorer:
        """Ranks as any graph's scorer does, but its probabilities are not to be used."""
        own = {k: self.whole.nets[k]._replace(reranker=n.reranker) for k, n in self.nets.items()}
        return replace(self.whole, evidence=self.evidence, nets=own)

    @property
    def relations(self) -> list[int]:
        """The relations that are forecast."""
        assert self.evidence.time is not None
        arities = self.graph.schema.arities
        return [r for r in self.evidence.time.relations_ if kind_of(arities[r]) in self.nets]

    def _as_unseen(self, codes: Ints, unseen: Labels) -> tuple[Ints, Labels]:
        """Recode the entities that are yet to come, just as if the graph lacked them."""
        n = len(self.graph.entities)
        if not len(absent := np.flatnonzero(~self.graph.is_present)):
            return codes, unseen
        recoded = np.arange(n + len(unseen))
        recoded[absent] = len(recoded) + np.arange(len(absent))
        return recode(codes, recoded), np.append(unseen, self.graph.entities.labels[absent])

    def score_facts(self, rows: Rows) -> Floats:
        rows = Rows(rows.relations, *self._as_unseen(rows.arguments, rows.unseen))
        found, is_dated = np.zeros(len(rows.relations)), np.isin(rows.relations, self.relations)
        if not is_dated.all():
            found[~is_dated] = self._undated.score_facts(rows.take(~is_dated))
        dated = np.flatnonzero(is_dated)
        parts = [
            dated[at[part]]
            for _, at in groups(rows.relations[dated])
            for part in slices(len(at), TASK_FACTS)
        ]
        tasks = [(self.evidence, self._nets(rows.relations[at[0]]), rows.take(at)) for at in parts]
        for at, chances in zip(parts, run_tasks(_judge, tasks, self.whole.n_jobs), strict=True):
            found[at] = chances
        return found

    def score_recorded(self, rows: Rows) -> Floats:
        return self._undated.score_recorded(rows)

    def score_patterns(self, patterns: Patterns, candidates: Ints) -> Floats:
        rows, blanks = patterns
        candidates, _ = self._as_unseen(candidates, rows.unseen)
        patterns = Patterns(Rows(rows.relations, *self._as_unseen(*rows[1:])), blanks)
        if (is_dated := np.isin(patterns.rows.relations, self.relations)).all():
            return self._dated.score_patterns(patterns, candidates)
        scores = np.empty((len(is_dated), len(candidates)))
        for scorer, at in ((self._dated, is_dated), (self._undated, ~is_dated)):
            scores[at] = scorer.score_patterns(patterns.take(at), candidates)
        return scores

    def shortlist(self, pattern: Patterns) -> tuple[Ints, Floats]:
        is_dated = pattern.rows.relations[0] in self.relations
        return (self._dated if is_dated else self._undated).shortlist(pattern)

    def propose(
        self, relations: list[int], max_queries: int, keep: int | None, checker: ConstraintChecker
    ) -> list[ScoredRows]:
        dated = sorted(set(relations) & set(self.relations))
        others = sorted(set(relations) - set(dated))
        found = self._undated.propose(others, max_queries, keep, checker) if others else []
        if not dated:
            return found
        n = min(max_queries, max(QUERIES_PER_ROW * keep, MIN_QUERIES)) if keep else max_queries
        asked = busiest_queries(self.evidence, dated, n - n // 2)
        asked += select_queries(self.evidence.structure, dated, n // 2, self.whole.n_jobs, None)
        size = SHORT_LIST if keep else self.whole.size
        tasks = [
            (self.evidence, checker, size, keep, self._nets(own.relation), own.take(part))
            for own in merged_queries(asked)
            for part in slices(len(own.values), TASK_QUERIES)
        ]
        progress = "Forecasting" if self.whole.verbose else None
        return found + run_tasks(_propose, tasks, self.whole.n_jobs, progress)

    def reasons(self, rows: Rows, top: int | None) -> list[list[Reason]]:
        found = list[list[Reason]]([] for _ in rows.relations)
        is_dated = np.isin(rows.relations, self.relations)
        if len(at := np.flatnonzero(is_dated)):
            own = rows.take(at)
            rules = replace(self._dated, evidence=replace(self.evidence, time=None, others=[]))
            parts = rules.reasons(own, top), self.score_facts(own)
            for row, some in zip(at, with_history(self.evidence, own, *parts, top), strict=True):
                found[row] = some
        if len(at := np.flatnonzero(~is_dated)):
            for row, some in zip(at, self._undated.reasons(rows.take(at), top), strict=True):
                found[row] = some
        return found

    def signatures(self, rows: Rows) -> sparse.csr_matrix:
        return self._undated.signatures(rows)

    def without(self, facts: Ints) -> "ForecastScorer":
        raise NotImplementedError("An audit judges the whole graph, and no forecast.")

    def _nets(self, relation: int) -> ForecastNets:
        return self.nets[kind_of(self.graph.schema.arities[relation])]


# The tasks for joblib.


def _judge(evidence: EvidenceModel, nets: ForecastNets, rows: Rows) -> Floats:
    return nets.probabilities(describe_facts(evidence, rows))


def _propose(
    evidence: EvidenceModel,
    checker: ConstraintChecker,
    size: int,
    keep: int | None,
    nets: ForecastNets,
    queries: Queries,
) -> ScoredRows:
    """A fact that is recorded as still holding is no news, and is left out."""
    rows, place = describe_answers(evidence, queries.rows(), queries.blank, size)
    facts = evidence.graph.find(rows)
    is_news = facts == NO_FACT
    is_news[~is_news] = ~evidence.graph.still_holds[facts[~is_news]]
    found = ScoredRows(rows, nets.probabilities([place]))
    return found.take(is_news & (checker.violations(rows) == VALID)).best(keep, None)
