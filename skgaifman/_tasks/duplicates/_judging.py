"""The probability that a pair is one entity, by two small shipped nets.

The first judges each pair by itself. The second also sees what the first made of the pair's rivals,
and of the graph's other pairs that differ in the same way. That is how a graph teaches which of its
words carry no identity.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from skgaifman._tasks.duplicates._pairs import dots
from skgaifman._utils.types import Floats, Ints

WEIGHTS = Path(__file__).with_name("weights.npz")
#: Names and links alone never prove that two are one.
LIMIT = 0.99
#: The features whose means over a pair's fellows tell what their difference is worth.
_TELLING = ["alone", "linked", "other_type", "kinds", "conflicts", "other_numbers", "nearness"]
_TELLING += ["descriptions", "unlinked", "fills", "odd_runs"]


def judge(pairs: Ints, features: pd.DataFrame) -> Floats:
    """Return the probability of each pair."""
    with np.load(WEIGHTS) as weights:
        alone = log_odds(features, weights, "alone")
        return LIMIT * expit(log_odds(in_context(pairs, features, alone), weights, "together"))


def log_odds(features: pd.DataFrame, weights: Mapping[str, np.ndarray], net: str) -> Floats:
    """Run one of the two nets."""
    columns, least, most, hidden, hidden_bias, output, bias = (
        weights[f"{net}_{part}"]
        for part in ("columns", "least", "most", "hidden", "hidden_bias", "output", "bias")
    )
    X = features[columns].to_numpy(float).clip(least, most)
    return np.maximum(X @ hidden + hidden_bias, 0) @ output + bias


def in_context(pairs: Ints, features: pd.DataFrame, alone: Floats) -> pd.DataFrame:
    """Add to each pair's features its own log-odds, and what is known of other pairs."""
    own, n = expit(alone), pairs.max(initial=0) + 1
    told = features.assign(alone=own)
    columns = {"log_odds": alone.clip(-8, 8)}
    for name, weights in (("", own), ("named_", features.fits.to_numpy())):
        chances = sparse.csr_matrix((weights, pairs.T), (n, n))
        chances += chances.T
        # A third entity that is one with both supports a pair. One that fits only one is a rival.
        support = dots(pairs, chances)
        rivals = np.maximum(chances.sum(axis=1).A1[pairs] - (weights + support)[:, None], 0)
        columns[f"{name}support"] = np.log1p(support)
        columns[f"{name}least_rivals"], columns[f"{name}most_rivals"] = np.log1p(np.sort(rivals).T)
    best = np.zeros(n)
    np.maximum.at(best, pairs.ravel(), own.repeat(2))
    columns["behind"] = best[pairs].max(axis=1, initial=0) - own
    for name, keys in (("edit", ["way", "edit"]), ("way", ["way"]), ("kind", ["way", "kind"])):
        fellows = told.groupby(keys)[_TELLING]
        n_fellows = fellows.transform("size").to_numpy()
        means = (fellows.transform("sum") - told[_TELLING]).div(n_fellows, axis=0)
        columns |= {f"{name}_{title}": means[title].to_numpy() for title in _TELLING}
        n_likely = means.alone.to_numpy() * n_fellows + 0.5
        columns[f"{name}_fellows"] = np.log(n_fellows)
        columns[f"{name}_share"] = np.log(n_likely / n_fellows)
        columns[f"{name}_rate"] = np.log(n_likely) - features.entities.to_numpy()
    return pd.concat([features, pd.DataFrame(columns)], axis=1)
