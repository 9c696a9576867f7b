"""The chance that a recorded fact is right, given the graph's other errors."""

from typing import Any

import numpy as np
from scipy.special import expit, logit

from skgaifman._graph import Rows, find_clashes
from skgaifman._tasks._outliers import ERROR_SHARE
from skgaifman._tasks._scorer import Scorer
from skgaifman._utils.logistic import finite_logit
from skgaifman._utils.types import Floats

#: The share of facts that look like errors and are right, such as the one track of a playlist.
ODD_SHARE = 0.001
#: Facts that show how many errors a graph has. ``ERROR_SHARE`` counts as so many more.
N_SAMPLED, PRIOR_FACTS = 2000, 50
N_STEPS = 50


class RecordedChances:
    """Judges the facts of one graph. What that takes of the whole graph is found on first use."""

    _share: float | None = None

    def __call__(self, scorer: Scorer, relations: list[int], rows: Rows) -> Floats:
        """Return the chance of each of some rows of the learned ``relations``."""
        if self._share is None:
            facts, clashes = scorer.graph.facts, find_clashes(scorer.graph)
            is_judged = np.isin(facts.relations, relations) & ~scorer.follows(facts)
            self._clashes: list[Any] = [part[is_judged[clashes[1]]] for part in clashes]
            sample = np.flatnonzero(is_judged)[:: is_judged.sum() // N_SAMPLED + 1]
            self._share = _error_share(self._log_odds(scorer, facts.take(sample)))
        wrong = _wrong(self._log_odds(scorer, rows), self._share)
        return 1 - wrong * self._share / (self._share + ODD_SHARE)

    def _log_odds(self, scorer: Scorer, rows: Rows) -> Floats:
        """Of two facts that clash, each loses their lift as far as the other is right."""
        facts, n = scorer.graph.find(rows), len(scorer.graph.facts.relations)
        one, other, lifts = (part[np.isin(self._clashes[0], facts)] for part in self._clashes)
        losses = np.log1p(scorer.score_recorded(scorer.graph.facts.take(other)) * (lifts - 1))
        own = finite_logit(scorer.score_recorded(rows))
        return own + np.bincount(one, losses, n + 1)[facts]


def _error_share(log_odds: Floats) -> float:
    """Return the share of errors that some facts' log-odds imply (Saerens et al. 2002).

    It can only fall: in a sparse graph many right facts have no support, and so look like errors.
    """
    share = ERROR_SHARE
    for _ in range(N_STEPS):
        n_wrong = _wrong(log_odds, share).sum() + ERROR_SHARE * PRIOR_FACTS
        share = min(n_wrong / (len(log_odds) + PRIOR_FACTS), ERROR_SHARE)
    return share


def _wrong(log_odds: Floats, share: float) -> Floats:
    return expit(logit(share) - logit(ERROR_SHARE) - log_odds)
