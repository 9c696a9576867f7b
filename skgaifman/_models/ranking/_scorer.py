"""The ranker as a `Scorer`."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse
from scipy.special import expit

from skgaifman._graph import VALID, ConstraintChecker, Graph, Patterns, Rows, Table
from skgaifman._models.ranking._calibration import Calibration, Nets
from skgaifman._models.ranking._cases import (
    ROUGH_LIST,
    SHORT_LIST,
    TASK_QUERIES,
    describe_answers,
    describe_facts,
    rough_evidence,
)
from skgaifman._models.ranking._paths import path_signatures
from skgaifman._models.ranking._query_selection import select_queries
from skgaifman._models.ranking._reasons import find_reasons
from skgaifman._models.ranking._reranker import Reranker
from skgaifman._models.ranking._text_reasons import text_reasons
from skgaifman._tasks import Reason, ScoredRows, Scorer
from skgaifman._utils.arrays import groups, sort_keys
from skgaifman._utils.parallel import run_tasks, slices
from skgaifman._utils.types import Floats, Ints
from skgaifman.evidence import (
    VACANT,
    EvidenceModel,
    QueryFeaturizer,
    Shortlists,
    TextGroup,
    TrainingGraph,
    kind_of,
)

#: ``propose`` scores so many times each query's share of the rows, beside a short list.
SPREAD = 8
#: With so many queries for each row to keep, it asks them roughly.
ROUGH_FROM = 2
#: A task of short lists, or of rough evidence, takes about so many rows.
TASK_ROWS = 1024
#: A task judges so many facts, or one for so many links: hiding facts takes a copy of those.
TASK_FACTS, LINKS_PER_FACT = 128, 20_000
#: Log-odds are cut here, so that no candidate gets the score of a known answer.
MAX_LOG_ODDS = 30
#: The one reason that is shown for a fact is chosen among so many of each kind.
N_REASONS = 2


@dataclass(frozen=True, eq=False)
class RankerScorer(Scorer):
    """Evidence, and the nets that weigh it."""

    evidence: EvidenceModel
    nets: dict[str, Nets]  # by kind of relation
    calibration: Calibration
    size: int  # of a shortlist
    false: Table | None  # which count against the rules that predict them
    n_jobs: int | None
    verbose: bool
    is_rough: bool = field(default=False, kw_only=True)

    @property
    def graph(self) -> Graph:
        return self.evidence.graph

    def score_facts(self, rows: Rows) -> Floats:
        found = np.zeros(len(rows.relations))
        for relation, at, terms in self._terms(rows):
            found[at] = self.calibration.unrecorded(terms, relation)
        return found

    def score_recorded(self, rows: Rows) -> Floats:
        found = np.zeros(len(rows.relations))
        for relation, at, terms in self._terms(rows):
            found[at] = self.calibration.recorded(terms, relation)
        return found

    def rough(self) -> "RankerScorer":
        return replace(self, evidence=rough_evidence(self.evidence), is_rough=True)

    def score_patterns(self, patterns: Patterns, candidates: Ints) -> Floats:
        rising, columns = np.unique(candidates, return_inverse=True)
        scores = np.zeros((len(patterns.blanks), len(rising)))
        parts = list(self._parts(patterns.rows, patterns.blanks, TASK_QUERIES)) * bool(len(rising))
        tasks = [
            (self.evidence, nets.reranker, patterns.take(at), self.size, rising)
            for nets, at in parts
        ]
        results = run_tasks(_score_patterns, tasks, self.n_jobs, self._progress("Scoring"))
        for (_, at), result in zip(parts, results, strict=True):
            scores[at] = result
        return scores if np.array_equal(rising, candidates) else scores[:, columns]

    def shortlist(self, pattern: Patterns) -> tuple[Ints, Floats]:
        relation = int(pattern.rows.relations[0])
        featurizer = QueryFeaturizer(self.evidence, relation, int(pattern.blanks[0]))
        lists = featurizer.shortlist(pattern.rows, self.size)
        at = np.nonzero(lists.entities != VACANT)
        scores = _rerank(self._nets(relation).reranker, featurizer, pattern.rows, lists, at)
        order = np.argsort(lists.entities[at])
        return lists.entities[at][order], scores[order]

    def propose(
        self, relations: list[int], max_queries: int, keep: int | None, checker: ConstraintChecker
    ) -> list[ScoredRows]:
        structure, progress = self.evidence.structure, self._progress("Choosing queries")
        found = select_queries(
            structure, relations, max_queries, self.n_jobs, progress, checker.functional
        )
        n_queries = max(sum(len(queries.values) for queries in found), 1)
        is_rough = keep is not None and n_queries > ROUGH_FROM * keep
        shared = (self.rough() if is_rough else self).evidence, checker, self.calibration, keep
        tasks = []
        for queries in found:
            least = ROUGH_LIST if is_rough and queries.arguments.shape[1] == 2 else SHORT_LIST
            size = min(self.size, least + SPREAD * keep // n_queries) if keep else self.size
            nets = self._nets(queries.relation)
            for part in slices(len(queries.values), max(TASK_QUERIES, TASK_ROWS // size)):
                tasks.append((*shared, size, nets, queries.take(part).rows(), queries.blank))
        return run_tasks(_propose, tasks, self.n_jobs, self._progress("Completing"))

    def reasons(self, rows: Rows, top: int | None) -> list[list[Reason]]:
        found = find_reasons(
            self.evidence.structure, rows, N_REASONS if top == 0 else top, self.false
        )
        if (textless := self.evidence.without_text()) is not None:
            chances = self.score_facts(rows), replace(self, evidence=textless).score_facts(rows)
            for row, reason in text_reasons(self.evidence, rows, *chances):
                found[row] = sorted([*found[row], reason], key=lambda one: -one.weight)
        return found

    def signatures(self, rows: Rows) -> sparse.csr_matrix:
        return path_signatures(self.evidence.structure, rows)

    def without(self, facts: Ints) -> "RankerScorer":
        return self.on(self.graph.without(facts))

    def on(self, graph: Graph) -> "RankerScorer":
        """Return the scorer of another graph with the same codes."""
        structure, others = self.evidence.structure, self.evidence.others
        given = TrainingGraph(graph, {}, structure.seed)
        # Other models keep the whole graph: refitting them would cost more than an audit.
        others = [g.with_facts(given) if isinstance(g, TextGroup) else g for g in others]
        moved = replace(self.evidence, structure=structure.with_facts(given), others=others)
        return replace(self, evidence=moved)

    def _terms(self, rows: Rows) -> Iterator[tuple[int, Ints, Floats]]:
        """Yield a relation, the positions of some of its rows, and their `Nets.terms`."""
        size = max(TASK_FACTS, len(self.graph.adjacency.targets) // LINKS_PER_FACT)
        size = max(size, TASK_ROWS * self.is_rough)
        parts = list(self._parts(rows, 0 * rows.relations, size))
        tasks = [(self.evidence, nets, rows.take(at), self.is_rough) for nets, at in parts]
        results = run_tasks(_terms, tasks, self.n_jobs, self._progress("Judging facts"))
        for (_, at), terms in zip(parts, results, strict=True):
            yield int(rows.relations[at[0]]), at, terms

    def _parts(self, rows: Rows, blanks: Ints, size: int) -> Iterator[tuple[Nets, Ints]]:
        """Yield the nets of each learned relation and blank, with ``size`` rows at a time."""
        for _, at in groups(sort_keys([rows.relations, blanks])):
            if self.evidence.structure.has_learned(relation := rows.relations[at[0]]):
                yield from ((self._nets(relation), at[part]) for part in slices(len(at), size))

    def _nets(self, relation: int) -> Nets:
        return self.nets[kind_of(self.graph.schema.arities[relation])]

    def _progress(self, title: str) -> str | None:
        return title if self.verbose else None


# The tasks for joblib. The evidence is an argument of its own, so that Dask sends it once.


def _terms(evidence: EvidenceModel, nets: Nets, rows: Rows, is_rough: bool) -> Floats:
    return nets.terms(describe_facts(evidence, rows, is_rough))


def _score_patterns(
    evidence: EvidenceModel, reranker: Reranker, patterns: Patterns, size: int, candidates: Ints
) -> Floats:
    """Score rising ``candidates``: 1 if known, 0 to 1 if shortlisted, else -1 to 0."""
    rows, blanks = patterns
    featurizer = QueryFeaturizer(evidence, int(rows.relations[0]), int(blanks[0]))
    lists, scores = featurizer.score_all(rows, size, candidates)
    columns = np.minimum(candidates.searchsorted(lists.entities), len(candidates) - 1)
    at = np.nonzero(candidates[columns] == lists.entities)
    scores[at[0], columns[at]] = _rerank(reranker, featurizer, rows, lists, at)
    return scores


def _rerank(
    reranker: Reranker,
    featurizer: QueryFeaturizer,
    patterns: Rows,
    lists: Shortlists,
    at: tuple[Ints, ...],
) -> Floats:
    inputs = featurizer.listed_inputs(patterns, lists, at)
    log_odds = reranker.log_odds(inputs, featurizer.columns, featurizer.role)
    return expit(np.minimum(log_odds, MAX_LOG_ODDS))


def _propose(
    evidence: EvidenceModel,
    checker: ConstraintChecker,
    calibration: Calibration,
    keep: int | None,
    size: int,
    nets: Nets,
    patterns: Rows,
    blank: int,
) -> ScoredRows:
    rows, place = describe_answers(evidence, patterns, blank, size)
    found = ScoredRows(rows, calibration.unrecorded(nets.terms([place]), patterns.relations[0]))
    return found.take(checker.violations(rows) == VALID).best(keep, None)
