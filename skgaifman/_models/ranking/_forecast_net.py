"""The base model of forecasts: where it starts, and how far it is trained."""

import warnings
from itertools import pairwise
from typing import Any

import numpy as np

from skgaifman._models.ranking._lists import RankingLists, stack
from skgaifman._models.ranking._plain_net import PlainNet
from skgaifman._models.ranking._quality import listwise_losses
from skgaifman._models.ranking._reranker import (
    Reranker,
    fit_reranker,
    standardization,
)
from skgaifman._models.ranking._rounds import FitConfig
from skgaifman._models.ranking._shipped import load_shipped
from skgaifman._models.ranking._tuning import NEW_COLUMN_RATE, tune_reranker
from skgaifman._utils.types import Floats
from skgaifman.evidence import (
    PRIOR,
    EvidenceModel,
)

#: The weight of the shipped score beside `PRIOR`, and the sum of that which means even odds.
SHIPPED_WEIGHT, EVEN_PRIOR = 0.3, 4.0
#: With fewer lists than this, training would only learn noise.
MIN_LISTS = 30
#: Few lists are soon overfitted, so these shares of the way to the trained weights are tried.
SHARES = 0.25, 0.5, 0.75, 1.0


def untrained(evidence: EvidenceModel, arity: int) -> Reranker:
    """Return the shipped net, in which the least used unit of each layer carries `PRIOR`."""
    columns = evidence.columns(arity)
    start = load_shipped().nets_for(evidence, arity).shipped.reading(columns)
    weights = {name: array.copy() for name, array in start.models[0].weights.items()}
    *_, last = layers = start.models[0].layer_names
    weights[f"{last}.weight"] *= SHIPPED_WEIGHT
    weights[f"{last}.bias"] = SHIPPED_WEIGHT * weights[f"{last}.bias"] - EVEN_PRIOR
    into = np.array([PRIOR.get(name, 0) for name in columns])  # never negative, so ReLU keeps it
    for layer, following in pairwise(layers):
        unit = np.abs(weights[f"{following}.weight"]).sum(axis=1).argmin()
        weights[f"{layer}.weight"][:, unit], weights[f"{layer}.bias"][unit] = into, 0
        weights[f"{following}.weight"][unit] = 0
        into = np.arange(len(weights[f"{layer}.bias"])) == unit
    weights[f"{last}.weight"][into] = 1
    return start._replace(models=[PlainNet(weights)])


def trained(
    start: Reranker,
    taught: list[RankingLists],
    checks: list[RankingLists],
    n_roles: int,
    estimator: Any,
    config: FitConfig,
) -> Reranker:
    """Fit the user's base model, or else train on from ``start`` as far as ``checks`` gain."""
    n_lists = sum(len(part.roles) for part in taught)
    if n_lists < MIN_LISTS and estimator is not None:
        warnings.warn(
            f"Only {n_lists} of the latest facts can be found again among their queries' "
            "candidates, too few to train the base model. The shipped weights forecast instead.",
            stacklevel=6,
        )
    if n_lists < MIN_LISTS or not (checks or estimator is not None):
        return start
    lists, columns, seed = stack(taught), start.columns, config.seed
    if estimator is not None:
        progress = config.progress("Fitting the base model")
        return fit_reranker(estimator, lists, columns, n_roles, seed, config.n_jobs, progress)
    own = _restandardized(start, *standardization(lists))
    first = own.models[0].with_roles(n_roles)
    last = tune_reranker(own, lists, columns, n_roles, seed, NEW_COLUMN_RATE).models[0].weights
    nets = [PlainNet({k: w + share * (last[k] - w) for k, w in first.items()}) for share in SHARES]
    tried = [start, *(own._replace(models=[net]) for net in nets)]
    judged = stack(list(checks))
    losses = [listwise_losses(judged, one.score_lists(judged, columns)).sum() for one in tried]
    return tried[np.argmin(losses)]


def _restandardized(net: Reranker, center: Floats, scale: Floats) -> Reranker:
    """Return the same function of the raw columns, under another standardisation."""
    weights = net.models[0].weights
    first = weights["first.weight"] / net.scale[:, None]
    bias = weights["first.bias"] + ((center - net.center)[:, None] * first).sum(axis=0)
    moved = PlainNet(weights | {"first.weight": first * scale[:, None], "first.bias": bias})
    return Reranker(net.columns, [moved], center, scale)
