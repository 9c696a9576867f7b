"""Penalised logistic regression with an offset, which scikit-learn's lacks."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, minimize
from scipy.special import expit, log_expit, logit

from skgaifman._utils.parallel import serial_blas
from skgaifman._utils.types import Flags, Floats

#: Probabilities of exactly 0 and 1, as trees give them, are kept this far from the ends.
EDGE = 1e-12


def finite_logit(probabilities: Floats) -> Floats:
    """Return log-odds that are never infinite."""
    return logit(np.clip(probabilities, EDGE, 1 - EDGE))


class Linear(NamedTuple):
    """The log-odds ``offset + X @ weights``. A column's scale is its prior's deviation."""

    offset: Floats | float
    X: Any  # dense or sparse


def by_group(n: int, shared_sd: float, own_sd: float) -> sparse.csr_matrix:
    """Return a row for each of ``n`` groups: a weight that all share, and then each one's own."""
    return sparse.hstack([np.full((n, 1), shared_sd), own_sd * sparse.eye(n)], format="csr")


def fit_logistic(
    factors: Sequence[Linear], y: Flags, trials: Floats | float = 1.0, most: Floats | float = np.inf
) -> Floats:
    """Return the likeliest weights, under a standard normal prior and up to ``most``.

    The chance of ``y`` is the product of the factors' chances, which share the weights. One factor
    gives the usual regression. A second is the chance that a true row is labelled so, as in
    learning from positive and unlabelled rows (Elkan and Noto 2008).
    """

    def loss(weights: Floats) -> tuple[float, Floats]:
        log_odds = [offset + X @ weights for offset, X in factors]
        log_yes = np.minimum(sum(map(log_expit, log_odds)), -1e-12)
        no = -np.expm1(log_yes)
        misfit = -np.sum(trials * np.where(y, log_yes, np.log(no)))
        residuals = trials * np.where(y, -1, 1 / no - 1)
        slopes = (
            X.T @ (residuals * expit(-z)) for (_, X), z in zip(factors, log_odds, strict=True)
        )
        return misfit + weights @ weights / 2, sum(slopes) + weights

    start = np.zeros(factors[0].X.shape[1])
    with serial_blas():
        return minimize(loss, start, jac=True, bounds=Bounds(start - np.inf, most)).x
