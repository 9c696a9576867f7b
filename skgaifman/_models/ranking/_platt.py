"""Platt scaling: of a candidate's score, and of facts against the user's false rows."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from skgaifman._models.ranking._reranker import Reranker
from skgaifman._models.ranking._rounds import LabelledRows
from skgaifman._utils.types import Floats


class PlattScaler(NamedTuple):
    """Platt's map from the base model's log-odds to a probability."""

    slope: float
    intercept: float

    def __call__(self, log_odds: Floats) -> Floats:
        return expit(self.slope * log_odds + self.intercept)


def scale_candidates(scores: Floats, targets: Floats) -> PlattScaler:
    """Fit the chance that a listed candidate is a held-out answer to a query that has one."""
    return _fit(scores[targets != 0], targets[targets != 0])


def scale_facts(
    reranker: Reranker,
    labelled: list[LabelledRows],
    columns: tuple[str, ...],
    n_true: int,
    n_false: int,
) -> PlattScaler | None:
    """Tell held-out facts from the user's false rows, weighted as the user gave the two."""
    if {part.is_true for part in labelled} != {True, False}:
        return None
    log_odds = [
        np.mean(
            [reranker.log_odds(X, columns, role) for role, X in zip(*part[:2], strict=True)],
            axis=0,
        )
        for part in labelled
    ]
    is_true = np.repeat([part.is_true for part in labelled], [len(part) for part in log_odds])
    weights = np.where(is_true, n_true / is_true.sum(), -n_false / (~is_true).sum())
    return _fit(np.concatenate(log_odds), weights / abs(weights).mean())


def _fit(log_odds: Floats, targets: Floats) -> PlattScaler:
    """Fit to signed weights, which are positive for true rows."""
    from sklearn.linear_model import LogisticRegression

    center, scale = log_odds.mean(), log_odds.std() or 1.0
    X = (log_odds[:, None] - center) / scale
    model = LogisticRegression(C=10).fit(X, targets > 0, sample_weight=abs(targets))
    # A slope of zero or less, which only noise can give, would undo the ranking.
    slope = max(model.coef_[0, 0], 1e-3) / scale
    return PlattScaler(float(slope), float(model.intercept_[0] - slope * center))
