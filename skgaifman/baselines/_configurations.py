"""Known methods that are Gaifman models with particular formulas."""

from typing import Any

import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler

from skgaifman._models import GaifmanClassifier
from skgaifman._utils.checks import check_choice
from skgaifman.features import DirectRelations, FrequentPaths

_L1_RATIOS = {"l1": 1.0, "l2": 0.0}


def path_ranking(
    *,
    binary: bool = False,
    max_length: int = 3,
    n_paths: int = 20,
    penalty: str = "l2",
    C: float = 1.0,
    **options: Any,
) -> GaifmanClassifier:
    """Return the Path Ranking Algorithm (Lao and Cohen 2010), unfitted.

    It is a logistic regression for each relation over the random-walk probabilities of mined
    paths. Walks stay within the sampled neighbourhood.

    Parameters
    ----------
    binary : bool, default=False
        Ask only whether each path exists, as SFE does (Gardner and Mitchell 2015).
    max_length, n_paths : int
        See `skgaifman.features.FrequentPaths`.
    penalty : {"l1", "l2"}, default="l2"
    C : float, default=1.0
        The inverse of the penalty's strength.
    **options
        Other parameters of `GaifmanClassifier`.
    """
    check_choice("penalty", penalty, _L1_RATIOS)
    # From 1.8 on, scikit-learn wants l1_ratio in place of penalty.
    is_new = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 8)
    kind = {"l1_ratio": _L1_RATIOS[penalty]} if is_new else {"penalty": penalty}
    linear = LogisticRegression(C=C, solver="liblinear", **kind)
    paths = FrequentPaths(max_length, n_paths=n_paths, probabilities=not binary)
    model = linear if binary else make_pipeline(MaxAbsScaler(), linear)
    sampling = {"k": 30, "depth": max(max_length // 2, 1), "w": 2, "n_samples": 2}
    defaults: dict[str, Any] = {"features": [paths], "n_negatives": 10, **sampling}
    return GaifmanClassifier(model, **defaults | options)


def universal_schema(**options: Any) -> GaifmanClassifier:
    """Return the neighbourhood model of universal schema (Riedel et al. 2013), unfitted.

    It sees only the relations that join a pair directly. ``options`` are other parameters of
    `GaifmanClassifier`.
    """
    model: dict[str, Any] = {"estimator": LogisticRegression(), "features": [DirectRelations()]}
    sampling: dict[str, Any] = {"k": 2, "depth": 0, "w": 1, "n_samples": 1}
    return GaifmanClassifier(**model | sampling | options)
