"""The classifier as a `Scorer`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from skgaifman._graph import VALID, ConstraintChecker, Graph, Patterns, Rows
from skgaifman._models.classification._candidates import local_candidates
from skgaifman._models.classification._featurizer import Featurizer
from skgaifman._models.classification._occlusion import weigh_formulas
from skgaifman._models.classification._relation_model import (
    RelationModel,
    score_patterns,
    score_rows,
    score_shortlists,
)
from skgaifman._models.ranking._cases import TASK_QUERIES
from skgaifman._models.ranking._reasons import find_reasons
from skgaifman._tasks import Reason, ScoredRows, Scorer
from skgaifman._utils.arrays import groups, sort_keys
from skgaifman._utils.parallel import run_tasks, slices
from skgaifman._utils.types import Floats, Ints

#: Tuples in one scoring task: some tens of milliseconds of work.
TASK_ROWS = 2**16
#: The one reason that is shown for a fact is chosen among so many formulas, and rules of each kind.
N_REASONS, N_RULES = 12, 2


@dataclass(frozen=True, eq=False)
class ClassifierScorer(Scorer):
    """Sampled features, and a base model for each relation."""

    featurizer: Featurizer
    models: dict[int, RelationModel]
    query: Any
    n_jobs: int | None
    verbose: bool
    #: Whether the base models order only the ranker's shortlists, or else all candidates.
    shortlists: bool = False

    @property
    def graph(self) -> Graph:
        return self.featurizer.graph

    def score_facts(self, rows: Rows) -> Floats:
        featurizer, parts = self.featurizer, list(self._by_model(rows.relations, TASK_ROWS))
        tasks = [(featurizer, model, rows.take(at)) for model, at in parts]
        results = run_tasks(score_rows, tasks, self.n_jobs, "Scoring" if self.verbose else None)
        probabilities = np.zeros(len(rows.relations))
        for (_, at), result in zip(parts, results, strict=True):
            probabilities[at] = result
        return probabilities

    def score_patterns(self, patterns: Patterns, candidates: Ints) -> Floats:
        if self.shortlists and len(candidates):
            rising, which = np.unique(candidates, return_inverse=True)
            return self._score_shortlists(patterns, rising)[:, which]
        featurizer, n = self.featurizer, len(candidates)
        parts = [
            (model, at, columns)
            for model, at in self._by_model(patterns.rows.relations, TASK_ROWS // max(n, 1))
            for columns in slices(n, TASK_ROWS)
        ]
        tasks = [
            (featurizer, model, patterns.take(at), candidates[cut]) for model, at, cut in parts
        ]
        results = run_tasks(score_patterns, tasks, self.n_jobs, "Scoring" if self.verbose else None)
        scores = np.zeros((len(patterns.blanks), n))
        for (_, at, columns), result in zip(parts, results, strict=True):
            scores[at, columns] = result
        return scores

    def score_answers(self, pattern: Patterns, answers: Ints, scores: Floats) -> Floats:
        return self.score_facts(pattern.fill(answers)) if self.featurizer.learned else scores

    def propose(
        self, relations: list[int], max_queries: int, keep: int | None, checker: ConstraintChecker
    ) -> list[ScoredRows]:
        graph, seed, parts = self.graph, self.featurizer.sampling.seed, []
        learned = self.featurizer.learned
        given = learned.evidence if learned and self.shortlists else None
        asked = graph, self.query, relations, max_queries
        for rows in local_candidates(*asked, seed, self.n_jobs, given):
            rows = rows.take(~graph.holds(rows) & (checker.violations(rows) == VALID))
            parts.append(ScoredRows(rows, self.score_facts(rows)).best(keep, None))
        return parts

    def reasons(self, rows: Rows, top: int | None) -> list[list[Reason]]:
        """Weigh the sampled formulas. The mined rules stand for the learned columns."""
        featurizer, found = self.featurizer, list[list[Reason]]([] for _ in rows.relations)
        if featurizer.learned:
            structure, false = featurizer.learned.evidence.structure, self.graph.annotations.false
            found = find_reasons(structure, rows, N_RULES if top == 0 else top, false)
        for at, relation in enumerate(rows.relations):
            row, n = rows.take(np.array([at])), N_REASONS if top == 0 else top
            some = found[at] + weigh_formulas(featurizer, self.models[relation], row, n)
            found[at] = sorted(some, key=lambda reason: -abs(reason.weight))
        return found

    def signatures(self, rows: Rows) -> sparse.csr_matrix:
        """Describe rows by the formulas that hold in their first neighbourhood."""
        parts = self.featurizer.drawing(1).batches(rows)
        X = sparse.vstack([X for X, _, _ in parts], format="csr")
        X = sparse.csr_matrix(X[:, self.models[rows.relations[0]].columns] != 0, dtype=float)
        return normalize(X) if X.shape[1] else X

    def without(self, facts: Ints) -> "ClassifierScorer":
        return self.on(self.graph.without(facts))

    def on(self, graph: Graph) -> "ClassifierScorer":
        """Return the scorer of another graph with the same codes."""
        return replace(self, featurizer=self.featurizer.on(graph))

    def _score_shortlists(self, patterns: Patterns, candidates: Ints) -> Floats:
        relations, scores = patterns.rows.relations, np.zeros((len(patterns[1]), len(candidates)))
        parts = [
            (self.models[relations[at[0]]], at[part])
            for _, at in groups(sort_keys([relations, patterns.blanks]))
            if relations[at[0]] in self.models
            for part in slices(len(at), 4 * TASK_QUERIES)
        ]
        tasks = [(self.featurizer, model, patterns.take(at), candidates) for model, at in parts]
        progress = "Scoring" if self.verbose else None
        results = run_tasks(score_shortlists, tasks, self.n_jobs, progress)
        for (_, at), result in zip(parts, results, strict=True):
            scores[at] = result
        return scores

    def _by_model(self, relations: Ints, size: int) -> Iterator[tuple[RelationModel, Ints]]:
        """Yield each learned relation's model with its rows, ``size`` of them at a time."""
        for relation, rows in groups(relations):
            if relation in self.models:
                for part in slices(len(rows), size):
                    yield self.models[relation], rows[part]
