"""The default model: linear, extra trees, boosting or their mean, whichever validates best."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from skgaifman._utils.parallel import run_tasks, serial_blas, slices
from skgaifman._utils.types import Floats, Ints
from skgaifman.features import EntityRows, PathColumns, Target

#: A validation fold is a fifth of the rows. More are used until they hold so many rows.
N_SPLITS, VALIDATION_ROWS = 5, 600
#: The most rows that a model is fitted on while models are compared, and that one tree is.
MAX_ROWS = 20_000
#: Inverse penalties of the linear model, and the one for too few rows or too many classes to try.
STRENGTHS, USUAL_STRENGTH = (0.01, 0.1, 1.0, 10.0), 1.0
#: Boosting grows a tree for each class, and each penalty costs a fit.
BOOSTED_CLASSES, MANY_CLASSES = 8, 50
#: With so many columns for each row, boosting is slow and only overfits.
WIDE = 10
N_TREES, MAX_LEAF_VALUES = 100, 2**22
DENSE_CELLS = 2**23


class Member(NamedTuple):
    """A scikit-learn model, and the columns that it reads, or None for all as they are."""

    model: Any
    columns: Ints | None

    def taken(self, X: sparse.csr_matrix) -> Any:
        """Return the model's input."""
        return X if self.columns is None else X[:, self.columns].toarray()

    def predict(self, X: sparse.csr_matrix, n_classes: int) -> Floats:
        """Return numbers, or a probability for each class."""
        parts = [self.taken(X[at]) for at in slices(X.shape[0], DENSE_CELLS // X.shape[1])]
        if not n_classes:
            return np.concatenate([self.model.predict(part) for part in parts], dtype=np.float64)
        found = np.zeros((X.shape[0], n_classes))
        found[:, self.model.classes_] = np.vstack([self.model.predict_proba(own) for own in parts])
        return found


class Blend(NamedTuple):
    """The mean of some models. For classes, it is then tempered to fit the validation rows."""

    members: Sequence[Member]
    prior: Floats  # the share of each class; empty for numbers
    sharpness: float  # 1 leaves the probabilities as they are, and 0 gives the prior
    n_rows: int
    bounds: tuple[float, float] = (-np.inf, np.inf)  # of a predicted number

    def predict(self, X: sparse.csr_matrix) -> Floats:
        """Return numbers, or a probability for each class."""
        return self.tempered(np.mean([own.predict(X, len(self.prior)) for own in self.members], 0))

    def tempered(self, mean: Floats) -> Floats:
        """Calibrate the members' mean. No class is ever surer than the number of rows allows."""
        if not len(self.prior):
            return mean.clip(*self.bounds)
        doubt = 2 / (self.n_rows + 2)
        lift = np.log((1 - doubt) * mean / self.prior + doubt)
        return (1 - doubt) * softmax(
            self.sharpness * lift + np.log(self.prior), 1
        ) + doubt * self.prior


class Split(NamedTuple):
    """The features of training rows and of held-out ones, and then their targets."""

    X: sparse.csr_matrix
    held: sparse.csr_matrix
    y: Target
    truth: np.ndarray


def validation_splits(rows: EntityRows, n_wanted: int) -> Iterator[tuple[Ints, Ints]]:
    """Yield training and validation rows: the latest ones if dated, and else by their entities."""
    if rows.times is None:
        groups = rows.folds() % N_SPLITS
    else:
        times = np.sort(rows.times)
        groups = N_SPLITS - 1 - times.searchsorted(rows.times) * N_SPLITS // len(times)
    for group in range(N_SPLITS if rows.times is None else N_SPLITS - 2):
        is_trained = groups != group if rows.times is None else groups > group
        if n_wanted > 0 and is_trained.any() and (is_held := groups == group).any():
            n_wanted -= is_held.sum()
            yield np.flatnonzero(is_trained), np.flatnonzero(is_held)


def fit_default(
    X: sparse.csr_matrix,
    y: Target,
    rows: EntityRows,
    columns: PathColumns,
    seed: int,
    n_jobs: int | None,
) -> Blend:
    """Compare the models on held-out rows, and fit the best on all. ``X`` has their columns."""
    prior = np.bincount(y.values) / len(y.values) if y.n_classes else np.empty(0)
    y, blend = y.fenced(), Blend([], prior, 1.0, len(y.values))
    if not y.n_classes:  # a trend may go on, but what was never negative is unlikely to become so
        blend = blend._replace(bounds=(0.0 if y.values.min() >= 0 else -np.inf, np.inf))
    chosen, splits = np.flatnonzero(columns.plan.importances), []
    for train, held in validation_splits(rows, VALIDATION_ROWS):
        train = train[np.linspace(0, len(train) - 1, min(len(train), MAX_ROWS)).astype(np.int64)]
        if np.ptp(y.values[train]):
            # No training row may have a held-out label among its features.
            blind = columns.without_labels(rows.take(held))
            own, others = (
                X[at] if blind is columns else blind.transform(rows.take(at), n_jobs)
                for at in (train, held)
            )
            splits.append(Split(own, others, y.take(train), y.values[held]))
    names: Sequence[Any] = [USUAL_STRENGTH]
    if splits:
        is_wide = X.shape[1] > WIDE * X.shape[0] or not len(chosen)
        chosen = np.arange(X.shape[1]) if is_wide else chosen
        names = [*(STRENGTHS if y.n_classes <= MANY_CLASSES else names), "trees"]
        if not is_wide and y.n_classes <= BOOSTED_CLASSES:
            names += ["boosting", *["median boosting"] * (not y.n_classes)]
        tasks = [(name, splits, chosen, seed) for name in names]
        with _quiet_and_serial():
            predicted = dict(zip(names, run_tasks(_held_out, tasks, n_jobs), strict=True))
        truth = np.concatenate([split.truth for split in splits])
        names, blend = _best(blend, predicted, truth)
    with _quiet_and_serial():
        members = run_tasks(_fit, [(name, X, y, chosen, seed) for name in names], n_jobs)
    return blend._replace(members=members)


@contextmanager
def _quiet_and_serial() -> Iterator[None]:
    """Validation judges a fit that stopped early, so that needs no warning."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), serial_blas():
        yield


def _best(blend: Blend, predicted: dict[Any, Floats], truth: Any) -> tuple[Sequence[Any], Blend]:
    def judged(names: Sequence[Any]) -> tuple[float, float]:
        mean = np.mean([predicted[name] for name in names], axis=0)
        if not len(blend.prior):
            # The product of both usual errors, since either may be what the user looks at.
            errors = np.abs(blend.tempered(mean) - truth)
            return float(errors.mean() * np.sqrt((errors**2).mean())), 1.0

        def loss(sharpness: float) -> float:
            chances = blend._replace(sharpness=sharpness).tempered(mean)[
                np.arange(len(truth)), truth
            ]
            return float((sharpness - 1) ** 2 - np.log(chances).sum())

        found = minimize_scalar(loss, bounds=(0, 4), options={"xatol": 0.01})
        return float(found.fun), float(found.x)

    linear = min(
        (name for name in predicted if not isinstance(name, str)), key=lambda n: judged([n])
    )
    kinds = [linear, *(name for name in predicted if isinstance(name, str))]
    subsets = [own for size in range(len(kinds)) for own in combinations(kinds, size + 1)]
    best = min(subsets, key=judged)
    return best, blend._replace(sharpness=judged(best)[1])


def _held_out(name: Any, splits: list[Split], chosen: Ints, seed: int) -> Floats:
    return np.concatenate(
        [_fit(name, X, y, chosen, seed).predict(held, y.n_classes) for X, held, y, _ in splits]
    )


def _fit(name: Any, X: sparse.csr_matrix, y: Target, chosen: Ints, seed: int) -> Member:
    """Fit "trees", "boosting", "median boosting", or the linear model of some strength."""
    from sklearn import ensemble, linear_model

    n, kind = X.shape[0], "Classifier" if y.n_classes else "Regressor"
    if name == "trees":
        model = getattr(ensemble, f"ExtraTrees{kind}")(
            N_TREES,
            min_samples_leaf=max(1, min(n, MAX_ROWS) // 1500),
            max_features=max(int(np.sqrt(len(chosen))), min(len(chosen) // 3, 32)),
            max_leaf_nodes=MAX_LEAF_VALUES // (N_TREES * y.n_classes) if y.n_classes > 2 else None,
            bootstrap=n > MAX_ROWS,
            max_samples=MAX_ROWS if n > MAX_ROWS else None,
            random_state=seed,
        )
    elif isinstance(name, str):
        model = getattr(ensemble, f"HistGradientBoosting{kind}")(
            learning_rate=0.06 if n <= MAX_ROWS else 0.1,
            max_iter=120 if y.n_classes <= 2 else 60,
            max_leaf_nodes=15 if n <= MAX_ROWS else 31,
            min_samples_leaf=int(np.clip(n // 40, 2, 30)),
            max_features=0.3,
            max_bins=63,
            early_stopping=False,
            random_state=seed,
            **{"loss": "absolute_error"} if name == "median boosting" else {},
        )
    elif y.n_classes:
        model = linear_model.LogisticRegression(C=name, tol=1e-3)
    else:
        model = linear_model.Ridge(1 / name)
    member = Member(model, chosen if isinstance(name, str) else None)
    model.fit(member.taken(X), y.values)
    return member
