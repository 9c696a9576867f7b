"""Scoring with a witness and a judge: the tasks that the ranker hands to joblib."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from skgaifman._types import Floats, Ints
from skgaifman.estimators._judge import Judge
from skgaifman.evidence._columns import as_inputs
from skgaifman.evidence._queries import VACANT
from skgaifman.evidence._witness import Shortlists, Witness


class Calibration(NamedTuple):
    """Platt's map from the base model's log-odds to a probability."""

    slope: float
    intercept: float

    def __call__(self, log_odds: Floats) -> Floats:
        return expit(self.slope * log_odds + self.intercept)


class Answerer(NamedTuple):
    """Scores the queries of one role."""

    witness: Witness
    judge: Judge
    calibration: Calibration
    size: int  # of the shortlist

    def log_odds(self, sources: Ints, candidates: Ints, any_known: bool) -> Floats:
        """Judge each source's one candidate, shortlisted or not, with that fact hidden."""
        evidence = self.witness.describe(sources, candidates, any_known)
        return self.judge.log_odds(as_inputs(evidence), self.witness.context.role)

    def best(self, source: int) -> tuple[Ints, Floats]:
        """Return one source's shortlist in the order of its codes, and the scores."""
        lists = self.witness.shortlist(np.array([source]), self.size)
        filled = lists.entities != VACANT
        order = np.argsort(lists.entities[filled])
        return lists.entities[filled][order], self._judge(lists, filled)[order]

    def scores(self, sources: Ints, candidates: Ints) -> Floats:
        """Score rising ``candidates``: 1 if known, 0 to 1 if shortlisted, else -1 to 0."""
        lists, scores = self.witness.score_all(sources, self.size, candidates)
        columns = np.minimum(candidates.searchsorted(lists.entities), len(candidates) - 1)
        asked = candidates[columns] == lists.entities
        scores[asked.nonzero()[0], columns[asked]] = self._judge(lists, asked)
        return scores

    def _judge(self, lists: Shortlists, which: np.ndarray) -> Floats:
        evidence = as_inputs(lists.evidence[which])
        return self.calibration(self.judge.log_odds(evidence, self.witness.context.role))
