"""The classifier as a `Scorer`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from skgaifman._graph import VALID, ConstraintChecker, Graph, Patterns, Rows
from skgaifman._models.classification._candidates import local_candidates
from skgaifman._models.classification._occlusion import weigh_formulas
from skgaifman._models.classification._relation_model import (
    Featurizer,
    RelationModel,
    score_patterns,
    score_rows,
)
from skgaifman._tasks import Reason, ScoredRows, Scorer
from skgaifman._utils.arrays import groups
from skgaifman._utils.parallel import run_tasks, slices
from skgaifman._utils.types import Floats, Ints
from skgaifman.features import sample

#: Tuples in one scoring task: some tens of milliseconds of work.
TASK_ROWS = 2**16
#: The one reason that is shown for a fact is chosen among so many.
N_REASONS = 12


@dataclass(frozen=True, eq=False)
class ClassifierScorer(Scorer):
    """Sampled features, and a base model for each relation."""

    featurizer: Featurizer
    models: dict[int, RelationModel]
    query: Any
    n_jobs: int | None
    verbose: bool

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
        return scores

    def propose(
        self, relations: list[int], max_queries: int, keep: int | None, checker: ConstraintChecker
    ) -> list[ScoredRows]:
        graph, seed, parts = self.graph, self.featurizer.sampling.seed, []
        for rows in local_candidates(graph, self.query, relations, max_queries, seed, self.n_jobs):
            rows = rows.take(~graph.holds(rows) & (checker.violations(rows) == VALID))
            parts.append(ScoredRows(rows, self.score_facts(rows)).best(keep, None))
        return parts

    def reasons(self, rows: Rows, top: int | None) -> list[list[Reason]]:
        top = N_REASONS if top == 0 else top
        return [
            weigh_formulas(self.featurizer, self.models[relation], rows.take(np.array([row])), top)
            for row, relation in enumerate(rows.relations)
        ]

    def signatures(self, rows: Rows) -> sparse.csr_matrix:
        """Describe rows by the formulas that hold in their first neighbourhood."""
        graph, space, sampling = self.featurizer
        parts = sample(graph, rows, sampling._replace(n_draws=1))
        X = sparse.vstack([space.transform(part) for part, _ in parts], format="csr")
        X = sparse.csr_matrix(X[:, self.models[rows.relations[0]].columns] != 0, dtype=float)
        return normalize(X) if X.shape[1] else X

    def without(self, facts: Ints) -> "ClassifierScorer":
        return replace(self, featurizer=self.featurizer._replace(graph=self.graph.without(facts)))

    def _by_model(self, relations: Ints, size: int) -> Iterator[tuple[RelationModel, Ints]]:
        """Yield each learned relation's model with its rows, ``size`` of them at a time."""
        for relation, rows in groups(relations):
            if relation in self.models:
                for part in slices(len(rows), size):
                    yield self.models[relation], rows[part]
