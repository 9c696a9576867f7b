"""Moving the shipped calibration by a graph's own held-out facts, as far as they warrant.

Of a relation's true facts a share ``m`` is missing, and a share ``h`` of the others is held out. So
a true fact that a round does not see is a held-out one with the chance
``c = (1 - m) h / (m + (1 - m) h)``, and a false one never is (Elkan and Noto 2008). The hit rate of
sure candidates therefore tells ``m``, and that of the others tells how far the shipped net is off.
Every parameter has a normal prior, and the fit is the mode of their posterior.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit, log_expit, logit

from skgaifman._models.ranking._calibration import KNOTS, TYPICAL_MISSING, Adjustment, Terms
from skgaifman._models.ranking._lists import RankingLists
from skgaifman._utils.parallel import serial_blas
from skgaifman._utils.types import Floats, Ints

#: Standard deviations of the priors: of the slope and the trust, and, for the graph and for each
#: relation about that, of the log-odds of the missing share.
SLOPE_SD, TRUST_SD, MISSING_SDS = 0.15, 0.3, (0.7, 0.9)
PRIOR_TRUST = 0.5
#: Those of each step's height, and of the intercepts. Steps can explain a low hit rate as well as
#: a missing share can, so they are free only where a reranker of the graph's own needs them.
SHIPPED_SDS, TUNED_SDS = (0.4, (0.8, 0.15)), (1.5, (1.0, 1.5))
#: An unsure candidate tells nothing of the missing share, since exceptions to its rules look like
#: missing facts. Between these shares of its best rule's cases, or these log-odds, it becomes sure.
SURE_SHARES, SURE_LOG_ODDS = (0.65, 0.85), (0.0, 1.3)
#: A lower step could reverse the order.
LEAST_STEP = -1.0
#: No model fits exactly, so however many facts are held out, they count as so many hits at most.
MAX_HITS = 10_000
#: Candidates of lower log-odds are left out, so that the fit suits those that are shown.
MIN_LOG_ODDS = -3.5
#: Wrong candidates that are drawn for each right one, and right ones at most.
WRONG_PER_RIGHT, MAX_RIGHT = 4, 20_000


class Sample(NamedTuple):
    """Candidates that stand for those of all queries."""

    inputs: Floats
    scores: Floats
    roles: Ints
    targets: Floats  # a weight: positive if held out, else negative


def draw_candidates(
    parts: list[tuple[RankingLists, Floats]], copies: Floats | None, rng: np.random.Generator
) -> Sample:
    """Draw from scored lists, of which the first have answers; mostly where scores are high.

    ``copies`` says, by role, how many of those lists repeat one query's wrong candidates.
    """
    weights = [lists.targets.astype(np.float64) for lists, _ in parts]
    if copies is not None:
        weights[0] /= np.where(weights[0] < 0, copies[parts[0][0].roles, None], 1)
    right = np.sort(parts[0][1][weights[0] > 0])
    # A wrong candidate matters as far as right ones score no better.
    worth = [
        np.maximum(-own, 0) * (right.searchsorted(scores) + 1) / (len(right) + 1)
        for own, (_, scores) in zip(weights, parts, strict=True)
    ]
    n_right = min(len(right), MAX_RIGHT)
    rate = WRONG_PER_RIGHT * max(n_right, 50) / max(sum(map(np.sum, worth)), 1e-9)
    drawn = []
    for own, some, (lists, scores) in zip(weights, worth, parts, strict=True):
        chances = np.where(own > 0, n_right / max(len(right), 1), np.minimum(rate * some, 1))
        at = np.nonzero(rng.random(own.shape) < chances)
        drawn.append((lists.inputs[at], scores[at], lists.roles[at[0]], own[at] / chances[at]))
    return Sample(*map(np.concatenate, zip(*drawn, strict=True)))


def sureness(terms: Terms, inputs: Floats, columns: tuple[str, ...]) -> Floats:
    """Tell how sure each candidate is, from 0 to 1."""
    if "log(adjusted_support)" not in columns:  # unary and wide relations have no such counts
        return np.ones(len(inputs))
    at = [columns.index(f"log(adjusted_{name})") for name in ("support", "misses")]
    right, wrong = np.expm1(inputs[:, at]).T
    by_rule = np.interp(right / np.maximum(right + wrong, 1), SURE_SHARES, (0, 1))
    # In a dense graph many weak rules together are sure, which only its own reranker can tell.
    by_net = np.interp(terms.typical + terms.change / 2, SURE_LOG_ODDS, (0, 1))
    return np.maximum(by_rule, by_net * terms.is_tuned)


def fit_adjustment(
    terms: Terms, relations: Ints, targets: Floats, sure: Floats, held_share: float, given: Floats
) -> Adjustment:
    """Fit the missing shares to the sure candidates of the rounds, and then the rest to all.

    ``given`` has each relation's missing share, or NaN.
    """
    missing = _mode(terms, relations, sure * targets, held_share, given).missing
    return _mode(terms, relations, targets, held_share, missing[:-1])._replace(missing=missing)


def _mode(
    terms: Terms, relations: Ints, targets: Floats, held_share: float, given: Floats
) -> Adjustment:
    kept = (terms.typical + np.maximum(terms.change, 0) > MIN_LOG_ODDS) & (targets != 0)
    terms = Terms(*(part[kept] for part in terms))
    posterior = _Posterior(terms, relations[kept], targets[kept], held_share, given)
    start = np.zeros(4 + len(KNOTS) + 2 * len(given))
    least = np.full(len(start), -np.inf)
    least[2 : 2 + len(KNOTS)] = LEAST_STEP / posterior.step_sd
    with serial_blas():
        mode = minimize(posterior, start, jac=True, bounds=Bounds(least), options={"ftol": 1e-7}).x
    return posterior.adjustment(mode)


class _Posterior:
    """The negative log posterior, over parameters in units of their priors' deviations.

    The gradient is written out because the untuned fit must not import torch.
    """

    def __init__(
        self, terms: Terms, relations: Ints, targets: Floats, held_share: float, given: Floats
    ) -> None:
        self.terms, self.relations, self.held_share = terms, relations, held_share
        self.step_sd, self.intercept_sds = TUNED_SDS if terms.is_tuned else SHIPPED_SDS
        self.is_held, self.given, weights = targets > 0, given, abs(targets)
        # A few candidates that each stand for many tell less than the many would (Kish).
        hits = weights * expit(terms.typical) * held_share / (TYPICAL_MISSING + held_share)
        design_effect = float(1 + hits @ hits / max(hits.sum(), 1))
        n_hits = float(weights @ self.is_held)
        self.weights = weights * min(1 / design_effect, MAX_HITS / max(n_hits, 1))

    def adjustment(self, parameters: Floats) -> Adjustment:
        intercepts, missing = (
            sds[0] * part[0] + sds[1] * np.append(part[1:], 0)
            for sds, part in zip(
                (self.intercept_sds, MISSING_SDS),
                np.split(parameters[2 + len(KNOTS) :], 2),
                strict=True,
            )
        )
        given, ones = np.append(self.given, np.nan), np.ones(len(missing))
        missing = np.where(np.isnan(given), expit(logit(TYPICAL_MISSING) + missing), given)
        slope, trust = 1 + SLOPE_SD * parameters[0], PRIOR_TRUST + TRUST_SD * parameters[1]
        heights = self.step_sd * parameters[2 : 2 + len(KNOTS)]
        return Adjustment(
            max(float(slope), 0.1), float(trust), heights, intercepts, missing, ones, ones
        )

    def __call__(self, parameters: Floats) -> tuple[float, Floats]:
        adjustment, terms, h = self.adjustment(parameters), self.terms, self.held_share
        m = adjustment.missing[self.relations]
        unseen = m + (1 - m) * h  # the missing share of a round's graph
        log_odds = adjustment.log_odds(terms, self.relations, unseen)
        log_held = np.log((1 - m) * h / unseen) + log_expit(log_odds)
        not_held = np.maximum(-np.expm1(log_held), 1e-12)
        loss = -self.weights @ np.where(self.is_held, log_held, np.log(not_held))
        pull = self.weights * np.where(self.is_held, -1, 1 / not_held - 1)  # by `log_held`
        by_odds = pull * expit(-log_odds)
        by_missing = (by_odds * terms.response - pull) * m / unseen  # by the log-odds of `m`
        by_missing *= np.isnan(self.given)[self.relations]
        gradient: list[Any]
        gradient = [[SLOPE_SD * by_odds @ terms.typical, TRUST_SD * by_odds @ terms.change]]
        gradient.append(self.step_sd * by_odds @ terms.steps())
        for sds, each in ((self.intercept_sds, by_odds), (MISSING_SDS, by_missing)):
            by_relation = np.bincount(self.relations, each, len(self.given))
            gradient += [[sds[0] * each.sum()], sds[1] * by_relation]
        return loss + parameters @ parameters / 2, np.concatenate(gradient) + parameters
