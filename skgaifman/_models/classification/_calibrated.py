"""The ranker's probabilities for a classifier, corrected by what its sampled formulas add."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from skgaifman._graph import Constraints, Graph, Patterns, Rows
from skgaifman._models.classification._cross_fitting import SHORTLIST, CrossFitting
from skgaifman._models.classification._featurizer import Featurizer
from skgaifman._models.classification._relation_model import RelationModel, contributions
from skgaifman._models.classification._scorer import ClassifierScorer
from skgaifman._models.ranking._calibration import (
    CHANGE,
    MAX_CHANGE,
    Calibration,
    Nets,
    fit_calibration,
)
from skgaifman._models.ranking._scorer import RankerScorer
from skgaifman._models.ranking._shipped import load_shipped
from skgaifman._tasks import Reason
from skgaifman._utils.arrays import distinct, groups
from skgaifman._utils.types import Floats, Ints
from skgaifman.evidence import kind_of


class Probabilities(NamedTuple):
    """The shipped nets of each kind of relation, and this graph's correction."""

    nets: dict[str, Nets]
    calibration: Calibration


@dataclass(frozen=True, eq=False)
class CalibratedScorer(RankerScorer):
    """The base models order a query's shortlist, and take the place of a tuned reranker."""

    classifier: ClassifierScorer

    @classmethod
    def of(cls, classifier: ClassifierScorer, fitted: Probabilities) -> "CalibratedScorer":
        """Wrap a classifier that has learned columns."""
        learned = classifier.featurizer.learned
        assert learned
        shared = learned.evidence, *fitted, SHORTLIST, classifier.graph.annotations.false
        return cls(*shared, classifier.n_jobs, classifier.verbose, classifier)

    def score_patterns(self, patterns: Patterns, candidates: Ints) -> Floats:
        return self.classifier.score_patterns(patterns, candidates)

    def shortlist(self, pattern: Patterns) -> tuple[Ints, Floats]:
        return self.classifier.shortlist(pattern)

    def reasons(self, rows: Rows, top: int | None) -> list[list[Reason]]:
        return self.classifier.reasons(rows, top)

    def on(self, graph: Graph) -> "CalibratedScorer":
        return self.of(self.classifier.on(graph), Probabilities(self.nets, self.calibration))

    def _terms(self, rows: Rows) -> Iterator[tuple[int, Ints, Floats]]:
        featurizer, models = self.classifier.featurizer, self.classifier.models
        for relation, at, terms in super()._terms(rows):
            changes = contributions(models[relation], *featurizer.sampled(rows.take(at)))
            terms[:, CHANGE] = np.clip(changes, -MAX_CHANGE, MAX_CHANGE)
            yield relation, at, terms


def calibrate(
    fitting: CrossFitting,
    featurizer: Featurizer,
    models: dict[int, RelationModel],
    constraints: Constraints | None,
) -> Probabilities:
    """Calibrate on each fold's likely rows among the checks, which no model was trained on."""
    graph, evidence = fitting.graph, fitting.learned().evidence
    arities, relations = graph.schema.arities, graph.facts.relations[fitting.facts]
    nets = {kind_of(n): load_shipped().nets_for(evidence, n) for n in distinct(arities[relations])}
    cases = fitting.cases(nets, constraints)
    terms, is_held, own = cases.terms.copy(), cases.is_held, cases.rows.relations
    if len(own):
        # One call for each fold, and one for each relation: on small graphs, calls are the cost.
        parts = [
            featurizer.using(fitting.learned(fold)).sampled(cases.rows.take(at))
            for fold, at in groups(cases.folds)
        ]
        X = sparse.vstack([X for X, _ in parts], format="csr")
        counts = np.concatenate([counts for _, counts in parts])
        owners = np.repeat(own, counts)
        for relation, at in groups(own):
            changes = contributions(models[relation], X[owners == relation], counts[at])
            terms[at, CHANGE] = np.clip(changes, -MAX_CHANGE, MAX_CHANGE)
    n, sizes = fitting.family.n_folds, np.bincount(relations, minlength=len(arities))
    calibration = fit_calibration(terms, own, is_held, 1 / n, n, sizes * np.nan, sizes)
    return Probabilities(nets, calibration)
