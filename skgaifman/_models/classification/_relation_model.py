"""Learning and scoring one relation: the tasks that the classifier hands to joblib."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from skgaifman._graph import ConstraintChecker, Constraints, Graph, Patterns, Rows, label_key
from skgaifman._models.classification._base_model import fit_base_model, true_probability
from skgaifman._utils.arrays import first_of_each, hash_rows
from skgaifman._utils.fitting import draw_seed
from skgaifman._utils.types import Floats, Ints
from skgaifman.features import FeatureSpace, SamplingConfig, mean_by_row, sample
from skgaifman.model_selection import corrupt


class Featurizer(NamedTuple):
    """All that turns rows into features."""

    graph: Graph
    space: FeatureSpace
    sampling: SamplingConfig


class TrainingConfig(NamedTuple):
    """How to train."""

    estimator: Any
    n_negatives: int | None  # None if the false rows are given
    max_facts: int | None
    constraints: Constraints | None


class RelationModel(NamedTuple):
    """A fitted base model, and the feature columns that it reads."""

    estimator: Any  # None if there was nothing to tell apart
    columns: Ints
    prior: float  # the share of true training rows, which then is the score


def fit_relation(
    featurizer: Featurizer, config: TrainingConfig, relation: int, true: Rows, false: Rows
) -> RelationModel:
    """Fit on one relation's sorted rows. The result depends on no other relation's fit."""
    name = featurizer.graph.schema.relations.labels[relation]
    rng = np.random.default_rng([featurizer.sampling.seed, label_key(name)])
    withheld = None if featurizer.graph.holds(true).all() else true
    if config.max_facts is not None and len(true.relations) > config.max_facts:
        share = config.max_facts / len(true.relations)
        true, false = (_thin(rows, share, rng) for rows in (true, false))
    false_featurizer = featurizer
    if config.n_negatives is not None:
        checker = ConstraintChecker(config.constraints, featurizer.graph, strict=False)
        false = corrupt(featurizer.graph, true, config.n_negatives, rng, checker, withheld)
        false_featurizer = featurizer._replace(sampling=featurizer.sampling._replace(n_draws=1))
    if not len(true.relations) or not len(false.relations):
        return RelationModel(None, np.empty(0, np.int32), float(len(true.relations) > 0))
    positives, negatives = _training_rows(featurizer, true), _training_rows(false_featurizer, false)
    X = sparse.vstack([positives, negatives], format="csr")
    y = np.repeat([1, 0], [positives.shape[0], negatives.shape[0]])
    del positives, negatives
    columns = np.flatnonzero(np.bincount(X.indices)).astype(np.int32)
    if not len(columns):
        return RelationModel(None, columns, float(y.mean()))
    order = rng.permutation(len(y))  # not every estimator shuffles
    X = X[order][:, columns]
    try:
        model = fit_base_model(config.estimator, X, y[order], draw_seed(rng))
    except Exception as error:
        error.add_note(f"While fitting relation {name!r} on {len(y):,} rows.")
        raise
    return RelationModel(model, columns, float(y.mean()))


def _thin(rows: Rows, share: float, rng: np.random.Generator) -> Rows:
    n = len(rows.relations)
    return rows.take(np.sort(rng.permutation(n)[: max(round(share * n), 1)]))


def _training_rows(featurizer: Featurizer, rows: Rows) -> sparse.csr_matrix:
    """Return ``n_draws`` feature rows for each row, so that small neighbourhoods weigh the same."""
    blocks = []
    for neighborhoods, counts in sample(featurizer.graph, rows, featurizer.sampling):
        copies = np.repeat(featurizer.sampling.n_draws // counts, counts)
        X = featurizer.space.transform(neighborhoods)
        blocks.append(X[np.repeat(np.arange(len(copies)), copies)])
    return sparse.vstack(blocks, format="csr")


def score_rows(featurizer: Featurizer, model: RelationModel, rows: Rows) -> Floats:
    """Return each row's probability: the mean over its sampled neighbourhoods."""
    if model.estimator is None:
        return np.full(len(rows.relations), model.prior)
    means = []
    for neighborhoods, counts in sample(featurizer.graph, rows, featurizer.sampling):
        X, which = distinct_rows(featurizer.space.transform(neighborhoods), model.columns)
        means.append(mean_by_row(true_probability(model.estimator, X)[which], counts))
    return np.concatenate(means)


def distinct_rows(X: sparse.csr_matrix, columns: Ints) -> tuple[sparse.csr_matrix, Ints]:
    """Return the distinct rows of the float32 ``X[:, columns]``, and which of them each row is.

    Rows are compared by a 64-bit hash: the sum of their scrambled values, weighted at random.
    """
    weights = np.zeros(X.shape[1], dtype=np.uint64)
    weights[columns] = hash_rows(0, [columns])
    values = X.data.view(np.uint32) * np.uint64(0x9E3779B97F4A7C15)
    values ^= values >> np.uint64(32)
    hashes = sparse.csr_matrix((values, X.indices, X.indptr), X.shape) @ weights
    which, _ = pd.factorize(hashes)
    return X[first_of_each(which)][:, columns], which


def score_patterns(
    featurizer: Featurizer, model: RelationModel, patterns: Patterns, candidates: Ints
) -> Floats:
    """Return the probability of each candidate in each pattern."""
    return score_rows(featurizer, model, patterns.fill(candidates)).reshape(-1, len(candidates))
