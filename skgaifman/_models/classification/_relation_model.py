"""Learning and scoring one relation: the tasks that the classifier hands to joblib."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from skgaifman._graph import ConstraintChecker, Constraints, Patterns, Rows, label_key
from skgaifman._models.classification._base_model import fit_base_model, true_probability
from skgaifman._models.classification._cross_fitting import SHORTLIST, Folds
from skgaifman._models.classification._featurizer import Featurizer
from skgaifman._models.ranking._rounds import Checks
from skgaifman._utils.arrays import first_of_each, groups, hash_rows
from skgaifman._utils.fitting import draw_seed
from skgaifman._utils.logistic import EDGE, finite_logit
from skgaifman._utils.types import Floats, Ints
from skgaifman.evidence import QueryFeaturizer
from skgaifman.features import mean_by_row
from skgaifman.model_selection import HARD_SHARE, corrupt


class TrainingConfig(NamedTuple):
    """How to train."""

    estimator: Any
    n_negatives: int | None  # None if the false rows are given
    max_facts: int | None
    constraints: Constraints | None
    folds: Folds | None  # if there are learned columns
    checks: Checks | None  # if rows are to be left for calibration


class RelationModel(NamedTuple):
    """A fitted base model, and the feature columns that it reads."""

    estimator: Any  # None if there was nothing to tell apart
    columns: Ints
    prior: float  # the share of true training rows, which then is the score
    usual: Floats | None = None  # the mean true row, over all columns, for `contributions`


def fit_relation(
    featurizer: Featurizer, config: TrainingConfig, relation: int, true: Rows, false: Rows
) -> RelationModel:
    """Fit on one relation's sorted rows. The result depends on no other relation's fit."""
    name = featurizer.graph.schema.relations.labels[relation]
    rng = np.random.default_rng([featurizer.sampling.seed, label_key(name)])
    withheld = None if featurizer.graph.holds(true).all() else true
    if config.checks and not (is_check := config.checks.holds(true)).all():
        true = true.take(~is_check)
    if config.max_facts is not None and len(true.relations) > config.max_facts:
        share = config.max_facts / len(true.relations)
        true, false = (_thin(rows, share, rng) for rows in (true, false))
    if config.n_negatives is not None:
        graph, hard = featurizer.graph, HARD_SHARE if config.folds else 0
        checker = ConstraintChecker(config.constraints, graph, strict=False)
        false = corrupt(graph, true, config.n_negatives, rng, checker, withheld, hard)
    if not len(true.relations) or not len(false.relations):
        return RelationModel(None, np.empty(0, np.int32), float(len(true.relations) > 0))
    X, y = _training_set(featurizer, config, true, false)
    columns = np.flatnonzero(np.bincount(X.indices)).astype(np.int32)
    if not len(columns):
        return RelationModel(None, columns, float(y.mean()))
    order = rng.permutation(len(y))  # not every estimator shuffles
    usual, X = (y / y.sum()) @ X if config.checks else None, X[order][:, columns]
    try:
        fitted = fit_base_model(config.estimator, X, y[order], draw_seed(rng))
    except Exception as error:
        error.add_note(f"While fitting relation {name!r} on {len(y):,} rows.")
        raise
    return RelationModel(fitted, columns, float(y.mean()), usual)


def _training_set(
    featurizer: Featurizer, config: TrainingConfig, true: Rows, false: Rows
) -> tuple[sparse.csr_matrix, Ints]:
    """Return feature rows and their ``y``. A generated false row gets one sample."""
    w, is_generated = featurizer.sampling.n_draws, config.n_negatives is not None
    # A ranking describes candidates from the query's place alone, and so does its training.
    n_places = featurizer.graph.schema.arities[true.relations[0]]
    n_copies = n_places if config.folds and is_generated else 1
    true = true.take(np.repeat(np.arange(len(true.relations)), n_copies))
    relations, arguments = map(np.concatenate, zip(true[:2], false[:2], strict=True))
    rows = Rows(relations, arguments, true.unseen)
    is_true = np.arange(len(rows.relations)) < len(true.relations)
    folds, places = 0 * rows.relations, None
    if config.folds:
        folds, found = config.folds.assign(rows, is_true)
        places = (
            np.where(is_true, np.arange(len(found)) % n_places, found) if is_generated else None
        )
    blocks, y = [], []
    for fold, at in groups(folds):
        own, learned = featurizer, None
        if config.folds:
            own = featurizer.using(rules := config.folds.learned[fold])
            learned = rules.columns(rows.take(at), None if places is None else places[at])
        for label, n_draws in ((True, w), (False, 1 if is_generated else w)):
            some = is_true[at] == label
            given = None if learned is None else learned[some]
            for X, counts, _ in own.drawing(n_draws).batches(rows.take(at[some]), given):
                # Each row gives n_draws feature rows, so that small neighbourhoods weigh the same.
                copies = np.repeat(n_draws // counts, counts)
                blocks.append(X[np.repeat(np.arange(len(copies)), copies)])
                y.append(np.full(copies.sum(), int(label)))
    return sparse.vstack(blocks, format="csr"), np.concatenate(y)


def _thin(rows: Rows, share: float, rng: np.random.Generator) -> Rows:
    n = len(rows.relations)
    return rows.take(np.sort(rng.permutation(n)[: max(round(share * n), 1)]))


def score_rows(
    featurizer: Featurizer, model: RelationModel, rows: Rows, learned: Floats | None = None
) -> Floats:
    """Return each row's probability: the mean over its sampled neighbourhoods."""
    if model.estimator is None:
        return np.full(len(rows.relations), model.prior)
    means: list[Floats] = [np.empty(0)]
    for X, counts, _ in featurizer.batches(rows, learned):
        X, which = distinct_rows(X, model.columns)
        means.append(mean_by_row(true_probability(model.estimator, X)[which], counts))
    return np.concatenate(means)


def contributions(model: RelationModel, sampled: sparse.csr_matrix, counts: Ints) -> Floats:
    """Return what the sampled columns add to each row's log-odds, against a usual true row's.

    The rows have ``counts`` samples each. Their learned columns are taken to be the usual ones.
    """
    if model.usual is None:
        return np.zeros(len(counts))
    usual, n_sampled = sparse.csr_matrix(model.usual, dtype=np.float32), sampled.shape[1]
    learned = usual[:, n_sampled:][np.zeros(sampled.shape[0], dtype=int)]
    X = sparse.vstack([sparse.hstack([sampled, learned], format="csr"), usual], format="csr")
    chances = true_probability(model.estimator, X[:, model.columns])
    return finite_logit(mean_by_row(chances[:-1], counts)) - finite_logit(chances[-1:])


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
    rows, learned = patterns.fill(candidates), None
    if featurizer.learned:
        learned = featurizer.learned.columns(rows, np.repeat(patterns.blanks, len(candidates)))
    return score_rows(featurizer, model, rows, learned).reshape(-1, len(candidates))


def score_shortlists(
    featurizer: Featurizer, model: RelationModel, patterns: Patterns, candidates: Ints
) -> Floats:
    """Score rising ``candidates`` as the ranker does: 1 if known, 0 to 1 if listed, else below 0.

    The patterns have one relation and one blank.
    """
    assert featurizer.learned
    (rows, blanks), learned = patterns, featurizer.learned
    queries = QueryFeaturizer(learned.evidence, int(rows.relations[0]), int(blanks[0]))
    lists, scores = queries.score_all(rows, SHORTLIST, candidates)
    columns = np.minimum(candidates.searchsorted(lists.entities), len(candidates) - 1)
    at = np.nonzero(candidates[columns] == lists.entities)
    own = learned.listed_columns(queries, queries.listed_inputs(rows, lists, at))
    chances = learned.family._chances(own)
    if model.estimator is not None:
        chances = score_rows(featurizer, model, queries.filled(rows, lists.entities, at), own)
    scores[at[0], columns[at]] = np.minimum(chances, 1 - EDGE)
    return scores
