"""The calibration that rankers of format 1 were saved with. It is applied, and never fitted."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_expit

from skgaifman._models.ranking._plain_net import affine
from skgaifman._models.ranking._reranker import Reranker
from skgaifman._utils.types import Floats
from skgaifman.evidence import QueryFeaturizer

#: How sharply a probability that would pass 1 is bent back under it.
SHARPNESS = 6
#: An input so many standard deviations out is unlike those that the net learned from.
MAX_DEVIATIONS = 10


class PUCalibrator(NamedTuple):
    """A small net that gives the chance of being held out. That of being true is a multiple."""

    columns: tuple[str, ...]  # that it reads after the reranker's log-odds
    center: Floats
    scale: Floats
    hidden: Floats  # by input, then the bias; by unit
    output: Floats  # by unit
    linear: Floats  # by input, then the bias
    by_role: Floats  # an intercept, and a slope on the reranker's log-odds
    log_gain: float  # of the multiple

    def log_odds(self, reranker: Reranker, featurizer: QueryFeaturizer, inputs: Floats) -> Floats:
        """Return what one place says of each fact."""
        standard, role = reranker.standardize(inputs, featurizer.columns), featurizer.role
        scores = reranker.standard_log_odds(standard, role)
        X = np.column_stack(
            [scores, standard[:, [reranker.columns.index(c) for c in self.columns]]]
        )
        X = ((X - self.center) / self.scale).astype(np.float32)
        units = np.column_stack([np.tanh(affine(X, self.hidden[:-1], self.hidden[-1])), X])
        weights = np.append(self.output, self.linear[:-1])[:, None]
        intercept, slope = self.by_role[role] if role < len(self.by_role) else np.zeros(2)
        held = affine(units, weights, self.linear[-1:])[:, 0].astype(np.float64)
        held = held + intercept + slope * X[:, 0]
        # Out there the net only extrapolates, so it may not overrule the reranker's doubt.
        is_doubted = (abs(X).max(axis=1) > MAX_DEVIATIONS) & (X[:, 0] < 0)
        log_x = log_expit(np.where(is_doubted, np.minimum(held, scores), held)) + self.log_gain
        log_p = log_expit(SHARPNESS * log_x) / SHARPNESS  # nearly log(min(x, 1))
        return log_p - np.log(-np.expm1(log_p))
