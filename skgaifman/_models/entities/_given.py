"""Fitting and asking the user's own model, for any number of classes or for numbers."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from skgaifman._models.classification._base_model import (
    DENSE_CELLS,
    as_accepted,
    check_base_model,
    fit_base_model,
    nets_in,
)
from skgaifman._utils.fitting import seeded_clone
from skgaifman._utils.parallel import slices
from skgaifman._utils.types import Floats
from skgaifman.features import Target


def check_given(estimator: Any, has_classes: bool) -> None:
    """Raise unless ``estimator`` is None, or a model of the right kind."""
    if estimator is not None and has_classes:
        check_base_model(estimator)
    elif estimator is not None and (
        isinstance(estimator, type) or not hasattr(estimator, "predict")
    ):
        raise TypeError(
            f"estimator must be a regressor object, such as Ridge(); got {estimator!r}."
        )


def fit_given(estimator: Any, X: sparse.csr_matrix, y: Target, seed: int) -> Any:
    """Fit a seeded clone."""
    if y.n_classes:
        return fit_base_model(estimator, X, y.values, seed)
    model, values = seeded_clone(estimator, seed), y.values
    seeding: AbstractContextManager[None] = nullcontext()
    if nets_in(model):
        from skgaifman.nn import global_seed

        values, seeding = values.astype(np.float32)[:, None], global_seed(seed)
    with seeding:
        return model.fit(as_accepted(model, X), values)


def predict_given(model: Any, X: sparse.csr_matrix, n_classes: int) -> Floats:
    """Return numbers, or a probability for each class; for margins, their softmax."""
    parts = (as_accepted(model, X[at]) for at in slices(X.shape[0], DENSE_CELLS // X.shape[1]))
    if not n_classes:
        return np.concatenate([np.ravel(model.predict(part)) for part in parts], dtype=np.float64)
    if hasattr(model, "predict_proba"):
        return np.vstack([model.predict_proba(part) for part in parts], dtype=np.float64)
    margins = np.concatenate([model.decision_function(part) for part in parts], dtype=np.float64)
    return softmax(np.column_stack([0 * margins, margins]) if margins.ndim == 1 else margins, 1)
