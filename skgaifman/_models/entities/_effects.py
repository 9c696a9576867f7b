"""Which features moved a prediction, found by setting them to their usual values."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from skgaifman._utils.arrays import groups
from skgaifman._utils.parallel import slices
from skgaifman._utils.types import Floats, Ints
from skgaifman.features import Plan, Target

#: Cells of the changed copies of rows that are scored at once.
CELLS = 2**23
#: A value is rare if about this share of the rows have it, or fewer.
RARE = 0.3


class Profile(NamedTuple):
    """What the columns were like in the training rows."""

    means: Floats
    variances: Floats
    covariances: Floats  # by column, and by class or with the one number

    @classmethod
    def of(cls, X: sparse.csr_matrix, y: Target) -> "Profile":
        """Sum up some rows."""
        n = X.shape[0]
        values, columns = (np.ones(n), y.values) if y.n_classes else (y.values, np.zeros(n, int))
        Y = sparse.csr_matrix((values, (np.arange(n), columns)), dtype=np.float32)
        means = np.bincount(X.indices, X.data, X.shape[1]) / n
        variances = np.maximum(np.bincount(X.indices, X.data**2, X.shape[1]) / n - means**2, 0)
        covariances = (Y.T @ X).T.toarray() / n - np.outer(means, np.asarray(Y.mean(axis=0)))
        return cls(means, variances, covariances.astype(np.float32))


class Effects(NamedTuple):
    """By row, then by group of features."""

    changes: Floats  # what the group adds to the predicted number, or to its class's probability
    columns: Ints  # the column that shows best why
    pulls: Floats  # how far that column leans the way of the change, or else of the prediction


def find_effects(
    predict: Callable[[sparse.csr_matrix], Floats],
    X: sparse.csr_matrix,
    plan: Plan,
    profile: Profile,
    n_groups: int | None = None,
) -> Effects:
    """Set each group of features to its means in turn; with ``n_groups``, only the main ones.

    One column alone would change little, since its other windows and statistics stand in for it.
    """
    sizes = plan.importances / max(plan.importances.sum(), 1e-12)
    sizes = sizes + profile.variances / max(profile.variances.sum(), 1e-12)
    members = sorted((at for _, at in groups(plan.groups())), key=lambda at: -sizes[at].sum())
    members = members[:n_groups]
    found = Effects(
        *(np.empty((X.shape[0], len(members)), kind) for kind in (float, np.int64, float))
    )
    for rows in slices(X.shape[0], CELLS // ((len(members) + 1) * X.shape[1])):
        own = X[rows].toarray()
        copies = np.repeat(own[None], len(members) + 1, axis=0)
        for copy, at in zip(copies[1:], members, strict=True):
            copy[:, at] = profile.means[at]
        scores = predict(sparse.csr_matrix(copies.reshape(-1, X.shape[1])))
        scores = scores.reshape(len(copies), len(own), -1)
        classes = scores[0].argmax(axis=1)
        scores = scores[:, np.arange(len(own)), classes]
        found.changes[rows] = (scores[0] - scores[1:]).T
        for group, at in enumerate(members):
            variances = profile.variances[at] + profile.variances[at].mean() + 1e-12
            pulls = (own[:, at] - profile.means[at]) * profile.covariances[at][:, classes].T
            pulls *= np.where(found.changes[rows, group, None] < 0, -1, 1) / variances
            # That a row lacks what most rows lack says little, however the sums fall.
            is_rare = profile.means[at] ** 2 < RARE * (
                profile.variances[at] + profile.means[at] ** 2
            )
            pulls[(own[:, at] == 0) & is_rare & (len(at) > 1)] = 0
            found.columns[rows, group] = at[pulls.argmax(axis=1)]
            found.pulls[rows, group] = pulls.max(axis=1)
    return found
