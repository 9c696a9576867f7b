"""Fitting the maps from the ranker's log-odds to scores and probabilities."""

from typing import NamedTuple

import numpy as np

from skgaifman._utils.arrays import groups
from skgaifman._utils.types import Floats
from skgaifman.evidence import GROUPS, INPUTS, KINDS, NAMES
from skgaifman.ranking._lists import RankingLists
from skgaifman.ranking._pu_calibration import Sample
from skgaifman.ranking._reranker import Reranker
from skgaifman.ranking._scoring import PlattScaler

#: Lists, or rows of each class, that Platt's maps look at.
CALIBRATION_SIZE = 2000
#: Lists with a held-out answer that the calibrator learns from.
PU_LISTS = 8000
#: Wrong candidates that it gets for each right one.
WRONG_PER_RIGHT = 4

_ENDS = [INPUTS[NAMES.index(name)] for name in (*GROUPS["ends"], *GROUPS["relation"])]
#: The columns that tell whether a query lacks an answer. A unary relation has only one query.
CUES = {
    "binary": (*_ENDS, *(f"log({n})" for n in ("path_best", "path_of_one", "links", "blend"))),
    "wide": (*(f"mean {name}" for name in _ENDS), *KINDS["wide"][-5:]),
    "unary": (),
}


class FeaturizedRows(NamedTuple):
    """The inputs for some true or false rows of one relation, from each of its places."""

    roles: list[int]
    inputs: list[Floats]
    is_true: bool


def _score_lists(
    reranker: Reranker, examples: RankingLists, most: int
) -> tuple[RankingLists, Floats]:
    """Score about ``most`` of the standardised lists, and weight them to stand for all."""
    step = len(examples.roles) // most + 1
    X, roles, targets = examples.take(slice(None, None, step))
    log_odds = np.empty(targets.shape)
    for role, at in groups(roles):
        rows = X[at].reshape(-1, X.shape[2])
        log_odds[at] = reranker.standard_log_odds(rows, role).reshape(len(at), -1)
    return RankingLists(X, roles, step * targets), log_odds


def calibrate_candidates(reranker: Reranker, examples: RankingLists) -> PlattScaler:
    """Fit the chance that a candidate is a held-out answer to a query that has one."""
    (_, _, targets), log_odds = _score_lists(reranker, examples, CALIBRATION_SIZE)
    step = len(examples.roles) // CALIBRATION_SIZE + 1
    return _platt(log_odds[targets != 0], targets[targets != 0] / step)


def as_sample(
    kind: str, reranker: Reranker, lists: RankingLists, most: int | None = None
) -> Sample:
    """Return the cues of the candidates of standardised lists, or of about ``most`` lists."""
    (X, roles, targets), log_odds = _score_lists(reranker, lists, most or len(lists.roles) + 1)
    at = np.nonzero(targets)
    cues = np.column_stack(
        [log_odds[at], X[at][:, [reranker.columns.index(name) for name in CUES[kind]]]]
    )
    return Sample(cues, roles[at[0]], targets[at])


def sample_for_calibration(
    kind: str,
    reranker: Reranker,
    examples: RankingLists,
    unanswered: Sample,
    n_rounds: int,
    seed: int,
) -> Sample:
    """Draw from lists with an answer and from ``unanswered`` ones, mostly where scores are high."""
    cues, roles, targets = as_sample(kind, reranker, examples, PU_LISTS)
    if kind == "unary":  # its lists repeat one query's wrong candidates
        copies = np.maximum(np.bincount(examples.roles)[roles] / n_rounds, 1)
        targets = np.where(targets < 0, targets / copies, targets)
    cues, roles = np.concatenate([cues, unanswered.cues]), np.concatenate([roles, unanswered.roles])
    targets = np.concatenate([targets, unanswered.targets])
    is_right = targets > 0
    # A wrong candidate matters as far as right ones score no better.
    rivalry = np.sort(cues[is_right, 0]).searchsorted(cues[:, 0]) / is_right.sum() + 1e-3
    worth = abs(targets) * rivalry
    chances = np.minimum(WRONG_PER_RIGHT * is_right.sum() * worth / worth[~is_right].sum(), 1)
    chances[is_right] = 1
    kept = np.random.default_rng(seed).random(len(chances)) < chances
    return Sample(cues[kept], roles[kept], targets[kept] / chances[kept])


def calibrate_facts(
    reranker: Reranker, described: list[FeaturizedRows], n_true: int, n_false: int
) -> PlattScaler | None:
    """Tell held-out facts from the user's false rows, weighted as the user gave the two."""
    if {part.is_true for part in described} != {True, False}:
        return None
    log_odds = [
        np.mean(
            [
                reranker.log_odds(X, reranker.columns, role)
                for role, X in zip(*part[:2], strict=True)
            ],
            axis=0,
        )
        for part in described
    ]
    is_true = np.repeat([part.is_true for part in described], [len(part) for part in log_odds])
    weights = np.where(is_true, n_true / is_true.sum(), -n_false / (~is_true).sum())
    return _platt(np.concatenate(log_odds), weights / abs(weights).mean())


def _platt(log_odds: Floats, targets: Floats) -> PlattScaler:
    """Fit to signed weights, which are positive for true rows."""
    from sklearn.linear_model import LogisticRegression

    center, scale = log_odds.mean(), log_odds.std() or 1.0
    X = (log_odds[:, None] - center) / scale
    model = LogisticRegression(C=10).fit(X, targets > 0, sample_weight=abs(targets))
    # A slope of zero or less, which only noise can give, would undo the ranking.
    slope = max(model.coef_[0, 0], 1e-3) / scale
    return PlattScaler(float(slope), float(model.intercept_[0] - slope * center))
