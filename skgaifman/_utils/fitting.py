"""What every ``fit`` needs of scikit-learn: a seed, a checked ``y`` and seeded clones."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from skgaifman._utils.checks import MAX_COUNT
from skgaifman._utils.types import Flags, RandomState


def draw_seed(random_state: RandomState) -> int:
    """Reduce any kind of ``random_state`` to the one integer that keys all later draws."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(MAX_COUNT))
    return int(check_random_state(random_state).randint(MAX_COUNT))


def check_truth(y: Any, n_rows: int) -> tuple[Flags, np.ndarray]:
    """Return which rows ``y`` calls true, and the two classes as (false, true)."""
    if y is None:
        return np.ones(n_rows, dtype=bool), np.array([0, 1])
    y = column_or_1d(y, warn=True)
    if len(y) != n_rows:
        raise ValueError(
            f"y has {len(y)} values but X has {n_rows} rows. Give one value for each row, or "
            "y=None if every row is true."
        )
    for row in np.flatnonzero(~np.isfinite(y) if y.dtype.kind == "f" else pd.isna(y)):
        raise ValueError(f"y holds {y[row]} in row {row}. Use 1 for true rows and 0 for false.")
    if y.dtype.kind == "f" and (y % 1).any():
        raise ValueError(
            f"Unknown label type: continuous. y holds {y[y % 1 != 0][0]}, but a fact is true or "
            "false. To predict numbers for entities, pass entities=, as to GaifmanRegressor."
        )
    check_classification_targets(y)
    classes = np.unique(y)
    seen = set(classes.tolist())
    if seen <= {0, 1}:
        classes = np.array([0, 1], dtype=y.dtype)
    elif len(seen) != 2:
        raise ValueError(
            f"Only binary classification is supported, but y has {len(seen)} class(es): "
            f"{classes[:5].tolist()}. Use 1 for true rows and 0 for false. To predict classes for "
            "entities, pass entities=."
        )
    elif seen != {-1, 1}:
        false, true = classes.tolist()
        warnings.warn(
            f"y holds {false!r} and {true!r}; the greater, {true!r}, is read as true. Use 1 for "
            "true rows and 0 for false to be explicit.",
            stacklevel=4,
        )
    return y == classes[1], classes


def seeded_clone(estimator: Any, seed: int) -> Any:
    """Clone an estimator, and give ``seed`` to every ``random_state`` in it that is not fixed."""
    model = clone(estimator)
    for name, value in model.get_params().items():
        if name.split("__")[-1] == "random_state" and value is None:
            model.set_params(**{name: seed})
    return model
