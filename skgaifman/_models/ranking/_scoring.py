"""Scoring queries and facts: the tasks that the ranker hands to joblib."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from skgaifman._graph import Rows
from skgaifman._models.ranking._calibration import Calibrator
from skgaifman._models.ranking._format1_calibration import PUCalibrator
from skgaifman._models.ranking._platt import PlattScaler
from skgaifman._models.ranking._reranker import Reranker
from skgaifman._utils.types import Floats, Ints
from skgaifman.evidence import VACANT, EvidenceModel, QueryFeaturizer, Shortlists


class CalibratedReranker(NamedTuple):
    """All that turns the evidence of one kind of relation into numbers."""

    reranker: Reranker
    scaler: PlattScaler  # of a candidate within a query that has a new answer
    calibrator: Calibrator | PUCalibrator
    given: PlattScaler | None  # of facts against the user's false rows, in place of the calibrator

    def fact_log_odds(self, featurizer: QueryFeaturizer, inputs: Floats) -> Floats:
        """Return what one place says of each fact. `probabilities` takes a mean over places."""
        if self.given is not None:
            return self.reranker.log_odds(inputs, featurizer.columns, featurizer.role)
        return self.calibrator.log_odds(self.reranker, featurizer, inputs)

    def probabilities(self, log_odds: Floats) -> Floats:
        """Turn `fact_log_odds` into probabilities."""
        return expit(log_odds) if self.given is None else self.given(log_odds)


class QueryScorer(NamedTuple):
    """Scores the queries for one place of one relation."""

    calibrated: CalibratedReranker
    relation: int
    blank: int
    size: int  # of the shortlist

    def _scores(
        self, featurizer: QueryFeaturizer, patterns: Rows, lists: Shortlists, at: tuple[Ints, ...]
    ) -> Floats:
        inputs = featurizer.listed_inputs(patterns, lists, at)
        return self.calibrated.scaler(
            self.calibrated.reranker.log_odds(inputs, featurizer.columns, featurizer.role)
        )

    def log_odds(self, evidence: EvidenceModel, rows: Rows) -> Floats:
        """Return this place's part of each row's log-odds, shortlisted or not, its fact hidden."""
        featurizer = QueryFeaturizer(evidence, self.relation, self.blank)
        # The other two calibrations were fitted for the plain mean.
        is_weighted = (
            self.calibrated.given is None and type(self.calibrated.calibrator) is Calibrator
        )
        weight = featurizer.weight if is_weighted else 1 / featurizer.arity
        return weight * self.calibrated.fact_log_odds(featurizer, featurizer.inputs(rows))

    def best(self, evidence: EvidenceModel, pattern: Rows) -> tuple[Ints, Floats]:
        """Return one pattern's shortlist in the order of its codes, and the scores."""
        featurizer = QueryFeaturizer(evidence, self.relation, self.blank)
        lists = featurizer.shortlist(pattern, self.size)
        at = np.nonzero(lists.entities != VACANT)
        order = np.argsort(lists.entities[at])
        return lists.entities[at][order], self._scores(featurizer, pattern, lists, at)[order]

    def scores(self, evidence: EvidenceModel, patterns: Rows, candidates: Ints) -> Floats:
        """Score rising ``candidates``: 1 if known, 0 to 1 if shortlisted, else -1 to 0."""
        featurizer = QueryFeaturizer(evidence, self.relation, self.blank)
        lists, scores = featurizer.score_all(patterns, self.size, candidates)
        columns = np.minimum(candidates.searchsorted(lists.entities), len(candidates) - 1)
        at = np.nonzero(candidates[columns] == lists.entities)
        scores[at[0], columns[at]] = self._scores(featurizer, patterns, lists, at)
        return scores

    def propose(self, evidence: EvidenceModel, patterns: Rows) -> tuple[Rows, Floats]:
        """Return all shortlisted facts of some patterns, and their probability from this place."""
        featurizer = QueryFeaturizer(evidence, self.relation, self.blank)
        lists = featurizer.shortlist(patterns, self.size)
        at = np.nonzero(lists.entities != VACANT)
        log_odds = self.calibrated.fact_log_odds(
            featurizer, featurizer.listed_inputs(patterns, lists, at)
        )
        return featurizer.filled(patterns, lists.entities, at), self.calibrated.probabilities(
            log_odds
        )
