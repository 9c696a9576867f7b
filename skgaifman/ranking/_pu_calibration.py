"""From the base model's score to the probability that an unrecorded fact is true.

Of the true facts, a share ``m`` is missing, and a share ``h`` of the others is held out. So a true
fact that a round does not see is a held-out one with the chance
``c = (1 - m) h / (m + (1 - m) h)``, and a false one never is (Elkan and Noto 2008). So:

1. ``c`` is where even the surest candidates level off, which tells ``m``.
2. A small net learns the chance of being held out. That of being true is a multiple of it.
3. The multiple is set so that the whole graph's probabilities add up to what ``m`` says it lacks.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from skgaifman._utils.types import Floats, Ints
from skgaifman.ranking._plain_net import affine

N_HIDDEN = 16
#: Penalties on the squared weights of the hidden layer, and on each role's own intercept and slope.
PENALTY, ROLE_PENALTY = 1.0, 1.0
MAX_STEPS = 150
#: An estimated ``m`` stays within these. One rule without exceptions, such as a stored inverse,
#: would otherwise say that nothing at all is missing.
MISSING_BOUNDS = 0.05, 0.9
#: The surest candidates are those that hold at least this share of the held-out facts, and have
#: the best hit rate after so many standard errors are taken off.
TOP_SHARE, N_ERRORS = 0.33, 3
#: The net's ceiling is that of an ``m`` so much smaller. At ``c`` itself the surest candidates
#: would all saturate, and lose their order.
SLACK = 0.75
#: How sharply a multiple that passes 1 is bent back under it.
SHARPNESS = 6
#: The whole graph has more evidence than a round's. That may raise the multiple by so many ``h``.
MAX_RISE = 6
#: A cue so many standard deviations out is unlike those that the net learned from.
MAX_DEVIATIONS = 10


class PUCalibrator(NamedTuple):
    """A small net over the base model's log-odds and the cues that a query lacks an answer."""

    columns: tuple[str, ...]  # of the cues after the log-odds
    center: Floats
    scale: Floats
    hidden: Floats  # by input, then the bias; by unit
    output: Floats  # by unit
    linear: Floats  # by input, then the bias
    by_role: Floats  # an intercept, and a slope on the base model's log-odds
    log_gain: float = 0.0  # of the multiple

    @classmethod
    def untrained(cls, columns: tuple[str, ...], n_roles: int) -> "PUCalibrator":
        """Make one that follows the base model's log-odds."""
        n = len(columns) + 1
        zeros = np.zeros((n + 1, N_HIDDEN)), np.zeros(N_HIDDEN)
        return cls(
            columns, np.zeros(n), np.ones(n), *zeros, np.eye(n + 1)[0], np.zeros((n_roles, 2))
        )

    def __call__(self, cues: Floats, role: int) -> Floats:
        """Return the log-odds of each row, whose first column is the base model's."""
        return _bent_log_odds(self.log_chance(cues, role) + self.log_gain)

    def log_chance(self, cues: Floats, role: int | Ints) -> Floats:
        """Return the log of the chance of being held out, as a share of the net's ceiling."""
        X = ((cues - self.center) / self.scale).astype(np.float32)
        inputs = np.column_stack([np.tanh(affine(X, self.hidden[:-1], self.hidden[-1])), X])
        weights = np.append(self.output, self.linear[:-1])[:, None]
        shared = affine(inputs, weights, self.linear[-1:])[:, 0].astype(np.float64)
        log_odds = shared + self.by_role[role, 0] + self.by_role[role, 1] * X[:, 0]
        # Out there the net only extrapolates, so it may not overrule the base model's doubt.
        is_doubted = (abs(X).max(axis=1) > MAX_DEVIATIONS) & (X[:, 0] < 0)
        return log_expit(np.where(is_doubted, np.minimum(log_odds, cues[:, 0]), log_odds))


def _bent_log_odds(log_x: Floats) -> Floats:
    """Return the log-odds of ``x / (1 + x^k)^(1/k)``, which is nearly ``min(x, 1)``."""
    log_p = log_expit(SHARPNESS * log_x) / SHARPNESS
    return log_p - np.log(-np.expm1(log_p))


class Sample(NamedTuple):
    """Candidates that stand for those of all queries."""

    cues: Floats
    roles: Ints
    targets: Floats  # a weight: positive if held out, else negative

    def weights(self) -> Floats:
        """Return weights that count in held-out facts, however many each one stands for."""
        return abs(self.targets) / self.targets[self.targets > 0].mean()


def estimate_missing_share(sample: Sample, held_share: float) -> float:
    """Estimate ``m`` from how many of the surest candidates are held-out facts.

    The fit of ``c`` together with the net is flat in ``c``, and drifts. So a linear model, which
    cannot single facts out, puts the candidates in order, and the top of that order is counted.
    """
    from sklearn.linear_model import LogisticRegression

    X, is_held, weights = _standardized(sample.cues)[0], sample.targets > 0, sample.weights()
    model = LogisticRegression(C=0.01, max_iter=200).fit(X, is_held, sample_weight=weights)
    order = np.argsort(-model.decision_function(X), kind="stable")
    held, weights = np.cumsum((weights * is_held)[order]), weights[order]
    shares, n_effective = held / weights.cumsum(), weights.cumsum() ** 2 / np.cumsum(weights**2)
    cautious = shares - N_ERRORS * np.sqrt(shares * (1 - shares) / n_effective)
    ceiling = shares[np.argmax(np.where(held >= TOP_SHARE * held[-1], cautious, -np.inf))]
    odds = held_share * (1 - ceiling) / ceiling
    return float(np.clip(odds / (1 + odds), *MISSING_BOUNDS))


def fit_calibrator(
    sample: Sample,
    columns: tuple[str, ...],
    n_roles: int,
    held_share: float,
    missing: float,
    seed: int,
) -> PUCalibrator:
    """Fit a calibrator for a graph that lacks the share ``missing`` of the true facts."""
    from scipy.optimize import minimize

    X, center, scale = _standardized(sample.cues)
    ceiling = _ceiling(SLACK * missing, held_share)
    loss = _Loss(_with_ones(X), sample, n_roles, ceiling)
    start = np.zeros(loss.cuts[-1])
    hidden, output, linear, _ = loss.unpack(start)
    rng = np.random.default_rng(seed)
    hidden[:], output[:] = rng.normal(0, 0.1, hidden.shape), rng.normal(0, 0.1, N_HIDDEN)
    linear[0], linear[-1] = 2, -3
    options = {"maxiter": MAX_STEPS, "maxcor": 20}
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
    log_gain = float(np.log(ceiling / _ceiling(missing, held_share)))
    return PUCalibrator(columns, center, scale, *loss.unpack(best), log_gain)


def level(
    calibrator: PUCalibrator, unknown: Sample, n_found: float, held_share: float, missing: float
) -> PUCalibrator:
    """Make the probabilities of the whole graph's ``unknown`` candidates add up.

    ``n_found`` is how many held-out answers a round's shortlists hold.
    """
    expected = n_found / held_share * missing / (1 - missing)
    # At the least, the gain only forgets the held-out facts, which are known again.
    least = np.log1p(-_ceiling(missing, held_share))
    gains = calibrator.log_gain + np.linspace(least, np.log1p(MAX_RISE * held_share), 25)
    log_chances = calibrator.log_chance(unknown.cues, unknown.roles)
    sums = [abs(unknown.targets) @ expit(_bent_log_odds(log_chances + gain)) for gain in gains]
    return calibrator._replace(log_gain=float(np.interp(expected, sums, gains)))


def _ceiling(missing: float, held_share: float) -> float:
    return (1 - missing) * held_share / (missing + (1 - missing) * held_share)


def _standardized(cues: Floats) -> tuple[Floats, Floats, Floats]:
    center, scale = cues.mean(axis=0), np.maximum(cues.std(axis=0), 0.1)
    return (cues - center) / scale, center, scale


def _with_ones(X: Floats) -> Floats:
    return np.column_stack([X, np.ones(len(X))])


class _Loss:
    """The penalised loss and its gradient."""

    def __init__(self, X: Floats, sample: Sample, n_roles: int, ceiling: float) -> None:
        self.X, self.roles, self.n_roles = X.astype(np.float32), sample.roles, n_roles
        self.is_held, self.weights, self.ceiling = sample.targets > 0, sample.weights(), ceiling
        self.cuts = np.cumsum([X.shape[1] * N_HIDDEN, N_HIDDEN, X.shape[1], 2 * n_roles])

    def unpack(self, parameters: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        hidden, output, linear, by_role = np.split(parameters, self.cuts[:-1])
        return hidden.reshape(-1, N_HIDDEN), output, linear, by_role.reshape(-1, 2)

    def __call__(self, parameters: Floats) -> tuple[Any, Floats]:
        hidden, output, linear, by_role = self.unpack(parameters.astype(np.float32))
        X, ceiling = self.X, self.ceiling
        units = np.tanh(X @ hidden)
        f = units @ output + X @ linear + by_role[self.roles, 0] + by_role[self.roles, 1] * X[:, 0]
        true = expit(f.astype(np.float64))
        held = np.maximum(ceiling * true, 1e-300)
        loss = -np.sum(self.weights * np.log(np.where(self.is_held, held, 1 - held)))
        pull = self.weights * np.where(self.is_held, -1, held / (1 - held))  # by log(held)
        slopes = (pull * (1 - true)).astype(np.float32)  # by f
        by_role_slopes = [
            np.bincount(self.roles, s, self.n_roles) for s in (slopes, slopes * X[:, 0])
        ]
        gradient = [
            (X.T @ (slopes[:, None] * output * (1 - units * units))).ravel(),
            slopes @ units,
            slopes @ X,
            np.column_stack(by_role_slopes).ravel(),
        ]
        sizes = np.diff(self.cuts, prepend=0)
        penalties = np.repeat([PENALTY, PENALTY, 0.01, ROLE_PENALTY], sizes)
        loss += (penalties * parameters**2).sum() / 2
        return loss, np.concatenate(gradient) + penalties * parameters
