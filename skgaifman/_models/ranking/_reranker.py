"""The ranker's base model: evidence in, a log-odds out."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from skgaifman._models.classification._base_model import (
    fit_base_model,
    true_probability,
    weight_params,
)
from skgaifman._models.ranking._lists import RankingLists
from skgaifman._models.ranking._plain_net import PlainNet
from skgaifman._utils.arrays import groups
from skgaifman._utils.fitting import seeded_clone
from skgaifman._utils.logistic import finite_logit
from skgaifman._utils.parallel import run_tasks, slices
from skgaifman._utils.types import Floats, Ints

#: Listwise nets that are trained from different seeds, at once, and averaged.
N_NETS = 2
#: A column that hardly varies in training is not blown up, in case it varies on another graph.
MIN_SCALE = 0.1
LISTS_AT_ONCE = 256


class Reranker(NamedTuple):
    """Fitted base models, and the standardisation of their input."""

    columns: tuple[str, ...]  # that they read, in order
    models: list[Any]
    center: Floats
    scale: Floats

    def reading(self, columns: tuple[str, ...]) -> "Reranker":
        """Adapt plain nets to other columns. A missing one is at its center; a new one weighs 0."""
        at = [self.columns.index(name) if name in self.columns else -1 for name in columns]
        center, scale = np.append(self.center, np.float32(0)), np.append(self.scale, np.float32(1))
        return Reranker(columns, [net.reading(at) for net in self.models], center[at], scale[at])

    def standardize(self, inputs: Floats, columns: tuple[str, ...]) -> Floats:
        """Return inputs as the models read them. They go by name, so there may be others too."""
        if columns != self.columns:
            inputs = inputs.take(_places(self.columns, columns), axis=-1)
        return (inputs - self.center) / self.scale

    def log_odds(self, inputs: Floats, columns: tuple[str, ...], role: int) -> Floats:
        """Score rows of inputs for one role."""
        return self.standard_log_odds(self.standardize(inputs, columns), role)

    def standard_log_odds(self, X: Floats, role: int) -> Floats:
        """Score rows that are standardised already."""
        if not len(X):
            return np.empty(0)
        if hasattr(self.models[0], "score_rows"):
            return np.mean([model.score_rows(X, role) for model in self.models], axis=0)
        if hasattr(self.models[0], "coef_"):  # in float32, its sums would vary with the batch
            X = X.astype(np.float64)
        return finite_logit(true_probability(self.models[0], X))

    def score_lists(self, lists: RankingLists, columns: tuple[str, ...]) -> Floats:
        """Score each place of some lists."""
        scores = np.zeros(lists.targets.shape)
        for role, own in groups(lists.roles):
            for part in slices(len(own), LISTS_AT_ONCE):
                rows, places = np.nonzero(lists.targets[own[part]])
                at = own[part][rows]
                scores[at, places] = self.log_odds(lists.inputs[at, places], columns, role)
        return scores


@lru_cache(maxsize=64)
def _places(wanted: tuple[str, ...], columns: tuple[str, ...]) -> Ints:
    return np.array([columns.index(name) for name in wanted])


def standardization(lists: RankingLists) -> tuple[Floats, Floats]:
    """Return the mean and the scale of each column."""
    some = lists.take(slice(None, None, len(lists.roles) // 2000 + 1))  # enough, and no large copy
    sample = some.inputs[some.targets != 0]
    return sample.mean(axis=0), np.maximum(sample.std(axis=0), MIN_SCALE)


def fit_reranker(
    estimator: Any,
    lists: RankingLists,
    columns: tuple[str, ...],
    n_roles: int,
    seed: int,
    n_jobs: int | None,
    progress: str | None,
) -> Reranker:
    """Standardise the lists in place, and fit the base model on them."""
    X, roles, targets, _ = lists
    center, scale = standardization(lists)
    X -= center
    X /= scale
    if hasattr(estimator, "fit_lists"):  # it learns from whole lists, as `ListwiseNet` does
        nets = [seeded_clone(estimator, seed + i) for i in range(N_NETS)]
        tasks = [(net, X, roles, targets, n_roles) for net in nets]
        nets = run_tasks(type(estimator).fit_lists, tasks, n_jobs, progress)
        if getattr(nets[0], "_is_shipped", False):
            nets = [PlainNet(net._get_weights()) for net in nets]
        return Reranker(columns, nets, center, scale)
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(targets))
    X, weights = X.reshape(-1, X.shape[2])[rows], targets.ravel()[rows]
    params = weight_params(estimator, abs(weights))
    return Reranker(
        columns, [fit_base_model(estimator, X, weights > 0, seed, **params)], center, scale
    )
