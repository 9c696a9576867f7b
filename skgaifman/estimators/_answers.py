"""Scoring with a dossier and an assessor: the tasks that the ranker hands to joblib."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from skgaifman._types import Floats, Ints
from skgaifman.estimators._appraiser import Appraiser
from skgaifman.estimators._judge import Judge
from skgaifman.evidence._dossier import KINDS, Dossier, Inquiry
from skgaifman.evidence._queries import VACANT
from skgaifman.evidence._witness import Shortlists
from skgaifman.kb._graph import Rows


class Calibration(NamedTuple):
    """Platt's map from the base model's log-odds to a probability."""

    slope: float
    intercept: float

    def __call__(self, log_odds: Floats) -> Floats:
        return expit(self.slope * log_odds + self.intercept)


class Assessor(NamedTuple):
    """All that turns the evidence of one kind of relation into numbers."""

    judge: Judge
    calibration: Calibration  # of a candidate within a query that has a new answer
    appraiser: Appraiser
    given: Calibration | None  # of facts against the user's false rows, in place of the appraiser

    def fact_log_odds(self, inquiry: Inquiry, inputs: Floats) -> Floats:
        """Return what one place says of each fact. `probabilities` takes the mean over places."""
        X = self.judge.standardize(inputs)
        log_odds = self.judge.standard_log_odds(X, inquiry.role)
        if self.given is not None:
            return log_odds
        return self.appraiser(cues_of(inquiry.kind, X, log_odds), inquiry.role)

    def probabilities(self, log_odds: Floats) -> Floats:
        """Turn `fact_log_odds` into probabilities."""
        return expit(log_odds) if self.given is None else self.given(log_odds)


def cues_of(kind: str, X: Floats, log_odds: Floats) -> Floats:
    """Return what the appraiser reads of standardised inputs."""
    return np.column_stack([log_odds, X[:, KINDS[kind].cues]])


class Answerer(NamedTuple):
    """Scores the queries for one place of one relation."""

    assessor: Assessor
    relation: int
    blank: int
    size: int  # of the shortlist

    def _scores(
        self, inquiry: Inquiry, patterns: Rows, lists: Shortlists, at: tuple[Ints, ...]
    ) -> Floats:
        inputs = inquiry.listed_inputs(patterns, lists, at)
        return self.assessor.calibration(self.assessor.judge.log_odds(inputs, inquiry.role))

    def log_odds(self, dossier: Dossier, rows: Rows) -> Floats:
        """Judge each row from this place, shortlisted or not, with its fact hidden."""
        inquiry = Inquiry(dossier, self.relation, self.blank)
        return self.assessor.fact_log_odds(inquiry, inquiry.inputs(rows))

    def best(self, dossier: Dossier, pattern: Rows) -> tuple[Ints, Floats]:
        """Return one pattern's shortlist in the order of its codes, and the scores."""
        inquiry = Inquiry(dossier, self.relation, self.blank)
        lists = inquiry.shortlist(pattern, self.size)
        at = np.nonzero(lists.entities != VACANT)
        order = np.argsort(lists.entities[at])
        return lists.entities[at][order], self._scores(inquiry, pattern, lists, at)[order]

    def scores(self, dossier: Dossier, patterns: Rows, candidates: Ints) -> Floats:
        """Score rising ``candidates``: 1 if known, 0 to 1 if shortlisted, else -1 to 0."""
        inquiry = Inquiry(dossier, self.relation, self.blank)
        lists, scores = inquiry.score_all(patterns, self.size, candidates)
        columns = np.minimum(candidates.searchsorted(lists.entities), len(candidates) - 1)
        at = np.nonzero(candidates[columns] == lists.entities)
        scores[at[0], columns[at]] = self._scores(inquiry, patterns, lists, at)
        return scores

    def propose(self, dossier: Dossier, patterns: Rows) -> tuple[Rows, Floats]:
        """Return all shortlisted facts of some patterns, and their probability from this place."""
        inquiry = Inquiry(dossier, self.relation, self.blank)
        lists = inquiry.shortlist(patterns, self.size)
        at = np.nonzero(lists.entities != VACANT)
        log_odds = self.assessor.fact_log_odds(inquiry, inquiry.listed_inputs(patterns, lists, at))
        return inquiry.filled(patterns, lists, at), self.assessor.probabilities(log_odds)
