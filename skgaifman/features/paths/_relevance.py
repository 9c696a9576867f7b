"""How much some columns say about the target."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import rankdata

from skgaifman._utils.arrays import distinct, groups
from skgaifman._utils.types import Flags, Floats, Ints

#: Rows on which kernels are compared, and the most classes that are told apart.
KERNEL_ROWS, MAX_CLASSES = 300, 32
#: The penalty beside a kernel of variance 1.
RIDGE = 0.5
#: The weights of kernels are updated once for so many rows.
ROWS_PER_ROUND = 60
#: From this share of filled cells, a dense product is faster than a sparse one.
DENSE_SHARE = 0.05
#: Dated rows are cut into so many periods, each of at least so many rows.
N_PERIODS, PERIOD_ROWS = 10, 100
#: Without this share at each end, numbers span a range. The fences are so many ranges beyond it.
OUTLIERS, FENCE = 0.025, 2
#: Trees that rank the candidate columns.
N_TREES = 100


class Target(NamedTuple):
    """The codes of classes, or numbers."""

    values: np.ndarray
    n_classes: int  # 0 for numbers

    def take(self, rows: Ints | Flags) -> "Target":
        """Keep some rows."""
        return Target(self.values[rows], self.n_classes)

    def fenced(self) -> "Target":
        """Draw in numbers that lie far outside the rest, such as one in the wrong unit."""
        others = self.values[self.values != np.median(self.values)]  # most may be 0
        if self.n_classes or not len(others):
            return self
        low, high = np.quantile(others, [OUTLIERS, 1 - OUTLIERS])
        low, high = min(low, np.median(self.values)), max(high, np.median(self.values))
        return Target(self.values.clip(low - FENCE * (high - low), high + FENCE * (high - low)), 0)

    def columns(self, times: Floats | None = None) -> Floats:
        """Return a centred column for each common class, or one of ranks, with variance 1 in all.

        Each period is centred apart. Otherwise all that drifts with the times would seem relevant.
        """
        if self.n_classes:
            common = np.argsort(-np.bincount(self.values), kind="stable")[:MAX_CLASSES]
            columns = (self.values[:, None] == common).astype(np.float64)
        else:
            columns = rankdata(self.values)[:, None]
        periods = np.zeros(len(columns), np.int64)
        if times is not None:
            n_periods = int(np.clip(len(times) // PERIOD_ROWS, 1, N_PERIODS))
            periods = np.sort(times).searchsorted(times) * n_periods // len(times)
        for _, rows in groups(periods):
            columns[rows] -= columns[rows].mean(axis=0)
        return columns / max(np.sqrt(columns.var(axis=0).sum()), 1e-12)


def moments(X: Any) -> tuple[Floats, Floats]:
    """Return the mean and the variance of each column."""
    means = np.asarray(X.mean(axis=0, dtype=np.float64)).ravel()
    squares = np.asarray(_squared(X).mean(axis=0, dtype=np.float64)).ravel()
    return means, np.maximum(squares - means**2, 0)


def _squared(X: Any) -> Any:
    return X.power(2) if sparse.issparse(X) else X**2


def explained(X: Any, Y: Floats) -> Floats:
    """Return the share of the variance of ``Y`` that each column explains alone."""
    return (((X.T @ Y) / len(Y)) ** 2).sum(axis=1) / np.maximum(moments(X)[1], 1e-12)


def kernel_of(X: Any) -> Floats:
    """Return the centred linear kernel of the first rows, scaled to a mean of 1 on its diagonal."""
    X = X[:KERNEL_ROWS]
    if sparse.issparse(X):
        X = X[:, distinct(X.indices)]
        X = X.toarray() if X.nnz > DENSE_SHARE * X.shape[0] * X.shape[1] else X
    gram = X @ X.T
    gram = np.array(gram.toarray() if sparse.issparse(gram) else gram, dtype=np.float64)
    gram += gram.mean() - gram.mean(axis=0) - gram.mean(axis=1)[:, None]
    return gram / max(gram.diagonal().mean(), 1e-12)


def left_out_error(kernel: Floats, Y: Floats) -> float:
    """Return the leave-one-out squared error of ridge regression with a kernel."""
    inverse = np.linalg.inv(kernel + 1 + RIDGE * np.eye(len(kernel)))  # the 1 is an intercept
    return float(
        ((inverse @ Y[: len(kernel)] / inverse.diagonal()[:, None]) ** 2).sum(axis=1).mean()
    )


def kernel_weights(kernels: Sequence[Floats], priors: Floats, Y: Floats) -> Floats:
    """Move the weights of kernels from their priors towards those under which ``Y`` is likeliest.

    These are MacKay's updates for a Gaussian process. Kernels that repeat each other share one
    weight. A few rounds, and not all, keep a small sample from deciding too much.
    """
    stack, Y = np.array(kernels), Y[: len(kernels[0])]
    weights, noise = priors / priors.sum() / 2 / Y.shape[1], RIDGE / Y.shape[1]
    for _ in range(len(Y) // ROWS_PER_ROUND):
        inverse = np.linalg.inv(np.tensordot(weights, stack, 1) + 1 + noise * np.eye(len(Y)))
        spread = (duals := inverse @ Y) @ duals.T / Y.shape[1]
        weights *= np.tensordot(stack, spread) / np.maximum(np.tensordot(stack, inverse), 1e-12)
        noise = max(noise * spread.trace() / inverse.trace(), 0.01 / Y.shape[1])
    return np.maximum(weights, 1e-12)


def importances(X: Floats, Y: Floats, seed: int) -> Floats:
    """Return how much extra trees gain from each column. That counts interactions too."""
    from sklearn.ensemble import ExtraTreesRegressor

    Y = Y[:, :1] if Y.shape[1] == 2 else Y
    leaf, n_tried = max(2, len(Y) // 200), min(X.shape[1], 2 * int(np.sqrt(X.shape[1])))
    trees = ExtraTreesRegressor(
        N_TREES, min_samples_leaf=leaf, max_features=n_tried, random_state=seed
    )
    return trees.fit(np.asfortranarray(X), Y[:, 0] if Y.shape[1] == 1 else Y).feature_importances_
