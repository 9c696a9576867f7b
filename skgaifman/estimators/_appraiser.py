"""From the base model's score to the probability that an unrecorded fact is true.

Of the true facts, a share ``m`` is missing, and a share ``h`` of the others is held out. So a true
fact that a round does not see is a held-out one with the chance
``c = (1 - m) h / (m + (1 - m) h)``, and a false one never is. The appraiser fits
``P(held out) = c * sigmoid(f)``, which makes ``f`` the log-odds of being true (Elkan and Noto
2008). ``c`` is where even the surest candidates level off, and so tells ``m``.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from skgaifman._types import Floats, Ints
from skgaifman.estimators._plain_net import affine

N_HIDDEN = 16
#: Penalties on the squared weights of the hidden layer, and on each role's own intercept and slope.
PENALTY, ROLE_PENALTY = 1.0, 1.0
MAX_STEPS = 150
#: An estimated ``m`` stays within these. One rule without exceptions, such as a stored inverse,
#: would otherwise say that nothing at all is missing.
MISSING_BOUNDS = 0.05, 0.9


class Appraiser(NamedTuple):
    """A small net over the base model's log-odds and the cues that a query lacks an answer."""

    center: Floats
    scale: Floats
    hidden: Floats  # by input, then the bias; by unit
    output: Floats  # by unit
    linear: Floats  # by input, then the bias
    by_role: Floats  # an intercept, and a slope on the base model's log-odds

    @classmethod
    def untrained(cls, n_cues: int, n_roles: int) -> "Appraiser":
        """Make one that passes the base model's log-odds on."""
        n = n_cues + 1
        zeros = np.zeros((n + 1, N_HIDDEN)), np.zeros(N_HIDDEN)
        return cls(np.zeros(n), np.ones(n), *zeros, np.eye(n + 1)[0], np.zeros((n_roles, 2)))

    def __call__(self, cues: Floats, role: int) -> Floats:
        """Return the log-odds of each row, whose first column is the base model's."""
        X = ((cues - self.center) / self.scale).astype(np.float32)
        inputs = np.column_stack([np.tanh(affine(X, self.hidden[:-1], self.hidden[-1])), X])
        weights = np.append(self.output, self.linear[:-1])[:, None]
        shared = affine(inputs, weights, self.linear[-1:])[:, 0].astype(np.float64)
        return shared + self.by_role[role, 0] + self.by_role[role, 1] * X[:, 0]


class Sample(NamedTuple):
    """Candidates that stand for those of all queries."""

    cues: Floats
    roles: Ints
    targets: Floats  # a weight: positive if held out, else negative


def fit_appraiser(
    sample: Sample, n_roles: int, held_share: float, missing: float | None, seed: int
) -> tuple[Appraiser, float]:
    """Return an appraiser, and the missing share ``m`` that it was given or has estimated."""
    from scipy.optimize import minimize

    center, scale = sample.cues.mean(axis=0), np.maximum(sample.cues.std(axis=0), 0.1)
    loss = _Loss(_with_ones((sample.cues - center) / scale), sample, n_roles)
    start = np.zeros(loss.cuts[-1] + 1)
    hidden, output, linear, _ = loss.unpack(start)
    rng = np.random.default_rng(seed)
    hidden[:], output[:] = rng.normal(0, 0.1, hidden.shape), rng.normal(0, 0.1, N_HIDDEN)
    linear[0], linear[-1] = 2, -3
    least, most = MISSING_BOUNDS if missing is None else (missing, missing)
    limits = [logit(_ceiling(m, held_share)) for m in (most, least)]
    start[-1] = np.mean(limits)
    bounds = [(None, None)] * (len(start) - 1) + [tuple(limits)]
    options = {"maxiter": MAX_STEPS, "maxcor": 20}
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    m = float(held_share / (held_share + np.exp(best[-1]))) if missing is None else missing
    hidden, output, linear, by_role = loss.unpack(best)
    # Outside the rounds nothing is held out, so fewer of the unseen facts are true.
    linear[-1] += np.log(m / (m + (1 - m) * held_share))
    return Appraiser(center, scale, hidden, output, linear, by_role), m


def _ceiling(missing: float, held_share: float) -> float:
    return (1 - missing) * held_share / (missing + (1 - missing) * held_share)


def _with_ones(X: Floats) -> Floats:
    return np.column_stack([X, np.ones(len(X))])


class _Loss:
    """The penalised loss and its gradient. The last parameter is the log-odds of ``c``."""

    def __init__(self, X: Floats, sample: Sample, n_roles: int) -> None:
        self.X, self.roles, self.n_roles = X.astype(np.float32), sample.roles, n_roles
        self.is_held = sample.targets > 0
        # The penalties count in held-out facts, however many each one stands for.
        self.weights = abs(sample.targets) / sample.targets[self.is_held].mean()
        self.cuts = np.cumsum([X.shape[1] * N_HIDDEN, N_HIDDEN, X.shape[1], 2 * n_roles])

    def unpack(self, parameters: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        hidden, output, linear, by_role, _ = np.split(parameters, self.cuts)
        return hidden.reshape(-1, N_HIDDEN), output, linear, by_role.reshape(-1, 2)

    def __call__(self, parameters: Floats) -> tuple[Any, Floats]:
        hidden, output, linear, by_role = self.unpack(parameters.astype(np.float32))
        X, ceiling = self.X, expit(parameters[-1])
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
            [pull.sum() * (1 - ceiling)],
        ]
        sizes = np.diff(self.cuts, prepend=0, append=len(parameters))
        penalties = np.repeat([PENALTY, PENALTY, 0.01, ROLE_PENALTY, 0], sizes)
        loss += (penalties * parameters**2).sum() / 2
        return loss, np.concatenate(gradient) + penalties * parameters
