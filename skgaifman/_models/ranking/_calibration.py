"""From evidence to the probability that an unrecorded fact is true.

A shipped net, which learned from graphs whose truth is complete, gives the log-odds for any missing
share. `Adjustment` moves them by what this graph's own held-out facts showed.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from skgaifman._models.ranking._reranker import Reranker
from skgaifman._models.ranking._shipped import ShippedNets
from skgaifman._utils.types import Floats
from skgaifman.evidence import QueryFeaturizer

#: The net takes the missing share as its log-odds less those of this one.
TYPICAL_MISSING = 0.2
#: A reranker's log-odds are divided by this, to be on the scale of the net's other inputs.
SCORE_SCALE = 4
#: Tuning may move a candidate's log-odds by so much at most.
MAX_CHANGE = 10
#: The highest probability of a relation that came after the fit, and so had no fact held out.
UNTESTED_LIMIT = 0.95
SHARPNESS = 4
#: A graph may bend the log-odds by a smooth step at each of these.
KNOTS = np.array([-1.5, 0.0, 1.5, 3.0])
#: The columns that hold the adjusted confidence of the surest path, where there is one.
_SUREST = "log(adjusted_best)", "most log(adjusted_best)"


class Terms(NamedTuple):
    """What the log-odds of some candidates are made of."""

    typical: Floats  # the shipped net's, at the typical missing share
    response: Floats  # their rise with the log-odds of the missing share
    change: Floats  # this graph's reranker's score, less the shipped one's

    @property
    def is_tuned(self) -> bool:
        """Whether the two rerankers differ by more than rounding."""
        return bool(abs(self.change).max(initial=0) > 0.01)

    def steps(self) -> Floats:
        """Return how far each candidate is past each of the ``KNOTS``, from 0 to 1."""
        return expit(2 * ((self.typical + self.change / 2)[:, None] - KNOTS))


def shipped_terms(nets: ShippedNets, inputs: Floats, columns: tuple[str, ...]) -> Terms:
    """Apply the shipped nets. ``change`` is minus their score, until another is added to it."""
    X = nets.reranker.standardize(inputs, columns)
    scores = nets.reranker.standard_log_odds(X, 0)
    outputs = nets.calibration(np.column_stack([X, (scores / SCORE_SCALE).astype(np.float32)]), 0)
    return Terms(scores + outputs[:, 0], expit(outputs[:, 1]), -scores)


class Adjustment(NamedTuple):
    """What one graph adds. The last four go by relation, with a last entry for later ones."""

    slope: float  # on the shipped log-odds
    trust: float  # the weight of `Terms.change`
    heights: Floats  # of `Terms.steps`
    intercepts: Floats
    missing: Floats  # the share of the true facts that the graph lacks
    limits: Floats  # of any probability, from the number of facts
    guesses: Floats  # of one that no rule accounts for, where popularity was not beaten; or 1

    def log_odds(self, terms: Terms, relation: Any, missing: Any) -> Floats:
        """Combine the terms, for the given missing shares."""
        shift = terms.response * (logit(missing) - logit(TYPICAL_MISSING))
        linear = self.slope * terms.typical + self.trust * terms.change
        return (
            linear + (terms.steps() * self.heights).sum(axis=1) + shift + self.intercepts[relation]
        )


UNADJUSTED = Adjustment(
    1.0, 0.0, 0 * KNOTS, *np.array([[0], [TYPICAL_MISSING], [UNTESTED_LIMIT], [1]])
)


class Calibrator(NamedTuple):
    """The shipped calibration of one kind of relation, as one graph adjusted it."""

    nets: ShippedNets
    adjustment: Adjustment

    def log_odds(self, reranker: Reranker, featurizer: QueryFeaturizer, inputs: Floats) -> Floats:
        """Return what one place says of each fact."""
        columns, own = featurizer.columns, self.adjustment
        terms = shipped_terms(self.nets, inputs, columns)
        scores = -terms.change
        if reranker is not self.nets.reranker:
            scores = reranker.log_odds(inputs, columns, featurizer.role)
        r = min(featurizer.relation, len(own.missing) - 1)
        log_odds = own.log_odds(with_scores(terms, scores), r, own.missing[r])
        # Where a graph shows no pattern, one of its many relations has a lucky rule. So a rule's
        # confidence is squared, which costs a well-founded one little.
        ruled = [np.exp(2 * inputs[:, columns.index(name)]) for name in _SUREST if name in columns]
        most = np.minimum(np.maximum(own.guesses[r], ruled[0] if ruled else 0), own.limits[r])
        # A smooth minimum, so that candidates at the limit keep their order.
        return -np.logaddexp(-SHARPNESS * log_odds, -SHARPNESS * logit(most)) / SHARPNESS


def with_scores(terms: Terms, scores: Floats) -> Terms:
    """Complete `shipped_terms` with the scores of this graph's reranker."""
    return terms._replace(change=np.clip(terms.change + scores, -MAX_CHANGE, MAX_CHANGE))
