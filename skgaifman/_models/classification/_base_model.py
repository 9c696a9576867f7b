"""Fitting and asking any scikit-learn or skorch classifier in one way."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn import config_context
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from skgaifman._utils.fitting import seeded_clone
from skgaifman._utils.parallel import slices
from skgaifman._utils.types import Floats

#: Cells of a dense matrix made at once for prediction.
DENSE_CELLS = 2**23
#: skorch's default validation split takes a fifth of each class.
SKORCH_FOLDS = 5


def check_base_model(estimator: Any) -> None:
    """Raise unless ``estimator`` is a classifier that gives scores."""
    gives_scores = hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")
    if isinstance(estimator, type) or not hasattr(estimator, "fit") or not gives_scores:
        raise TypeError(
            "estimator must be a classifier object with predict_proba or decision_function, such "
            f"as LogisticRegression(); got {estimator!r}."
        )


def weight_params(estimator: Any, weights: Floats) -> dict[str, Floats]:
    """Return the arguments of ``fit`` that take weights to a model or a Pipeline's last step."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    takes_them = has_fit_parameter(estimator, "sample_weight")
    return {f"{prefix}sample_weight": weights} if takes_them else {}


def fit_base_model(estimator: Any, X: Any, y: np.ndarray, seed: int, **fit_params: Any) -> Any:
    """Fit a seeded clone on float32 rows and the codes of classes."""
    model = seeded_clone(estimator, seed)
    X, y = as_accepted(model, X), y.astype(np.int64)
    is_small = np.bincount(y).min() < SKORCH_FOLDS
    seeding: AbstractContextManager[None] = nullcontext()
    for net in nets_in(model):
        from skgaifman.nn import global_seed, train_and_validate_on_all

        if is_small and net.train_split:
            net.train_split = train_and_validate_on_all
        if isinstance(net, sys.modules["skorch"].NeuralNetBinaryClassifier):
            y = y.astype(np.float32)
        if not hasattr(net, "random_state"):  # it draws from torch's global generator
            seeding = global_seed(seed)
    # A step's name addresses an argument only while metadata routing is off.
    is_addressed = any("__" in name for name in fit_params)
    with seeding, config_context(enable_metadata_routing=False if is_addressed else None):
        return model.fit(X, y, **fit_params)


def true_probability(model: Any, X: Any) -> Floats:
    """Return the probability of class 1 in float64; for a margin, its logistic function."""
    step = X.shape[0] if _accepts_sparse(model) else DENSE_CELLS // X.shape[1]
    parts = []
    for rows in slices(X.shape[0], step):
        block = as_accepted(model, X if step >= X.shape[0] else X[rows])
        if hasattr(model, "predict_proba"):
            parts.append(np.asarray(model.predict_proba(block), dtype=np.float64)[:, -1])
        else:
            parts.append(expit(np.asarray(model.decision_function(block), dtype=np.float64)))
    probabilities = np.concatenate(parts)
    if np.isnan(probabilities).any():
        raise ValueError(
            f"The base model, {type(model).__name__}, gave NaN scores. Check that its training "
            "did not diverge, as it may with too high a learning rate."
        )
    return probabilities


def _accepts_sparse(model: Any) -> bool:
    return hasattr(model, "__sklearn_tags__") and get_tags(model).input_tags.sparse


def as_accepted(model: Any, X: Any) -> Any:
    """Densify rows for a model that refuses sparse ones."""
    return X.toarray() if sparse.issparse(X) and not _accepts_sparse(model) else X


def nets_in(model: Any) -> list[Any]:
    """Return the skorch nets in a model, such as a Pipeline's last step."""
    if "skorch" not in sys.modules:  # then there is none, and torch stays unloaded
        return []
    parts = [model, *model.get_params().values()]
    return [part for part in parts if isinstance(part, sys.modules["skorch"].NeuralNet)]
