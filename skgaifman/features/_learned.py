"""The ranker's evidence, as columns for any model."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator

from skgaifman._graph import KnowledgeBase, table_of
from skgaifman._utils.checks import MAX_COUNT, check_count
from skgaifman._utils.types import Floats
from skgaifman.features._paper import check_scale

#: Evidence that is a share, and so is 0 for most false rows. Counts and degrees tell random false
#: rows from true ones too well: a model that reads them misorders the likely candidates.
PAIR_SHARES = (
    *("path_best", "adjusted_best", "constant_best", "mirror_best"),
    *("vote_best", "mirror_vote_best"),
)
UNARY_SHARES = "trait_best", "trait_mean", "neighbor_best", "neighbor_mean", "fit_best"
#: What the evidence adds to a share before it takes the logarithm.
FLOOR = 1e-3
#: The reranker's log-odds of a random row are about this, and spread by about that.
SCORE_CENTER, SCORE_SCALE = -8.0, 4.0
MAX_FOLDS = 100


class LearnedFeatures(BaseEstimator):
    """What the ranker's mined rules say about a row. ``features="auto"`` includes this family.

    ``ranker_score`` is the log-odds of the shipped reranker, scaled so that a random row has about
    0 and an even chance 2. The other columns are evidence between 0 and ``scale``, such as
    ``path_best``, the confidence of the best path rule.

    These columns describe a row, not a sample, so they follow those of all other families. Training
    rows are cross-fitted: each gets its columns from rules that were mined without its fold.

    Parameters
    ----------
    n_folds : int, default=3
    seed : int, default=0
        Seeds the folds and the mining. It is apart from the estimator's ``random_state`` so that
        the fits of a search can share their rules.
    scale : float, default=1.0
        Multiplies all columns but the score.
    """

    def __init__(self, n_folds: int = 3, seed: int = 0, scale: float = 1.0) -> None:
        self.n_folds = n_folds
        self.seed = seed
        self.scale = scale

    def fit(self, graph: KnowledgeBase, arity: int) -> Self:
        """Choose the columns. The estimator that lists this family mines its rules."""
        check_count("n_folds", self.n_folds, least=2, most=MAX_FOLDS)
        check_count("seed", self.seed, least=0, most=MAX_COUNT)
        check_scale(self.scale)
        has_unary = arity == 1 or 1 in table_of(graph).schema.arities
        self._shares = [*PAIR_SHARES * (arity > 1), *UNARY_SHARES * has_unary]
        return self

    def get_feature_names_out(self) -> list[str]:
        """Return the name of each column."""
        return ["ranker_score", *self._shares]

    def _select(self, log_odds: Floats, inputs: Floats, columns: Sequence[str]) -> Floats:
        """Return the log-odds and the shares of some rows, from the evidence of one place."""
        values = np.zeros((len(inputs), 1 + len(self._shares)), dtype=np.float32)
        values[:, 0] = log_odds
        for at, share in enumerate(self._shares, start=1):
            for name in {f"log({share})", f"mean log({share})"}.intersection(columns):
                values[:, at] = np.exp(inputs[:, columns.index(name)]) - np.float32(FLOOR)
        # Rounding leaves a trace where a share was 0, which would fill the sparse rows.
        values[:, 1:] *= values[:, 1:] > FLOOR**2
        return values

    def _scaled(self, values: Floats) -> Floats:
        """Turn a mean of `_select` over places into this family's columns."""
        score = (values[:, :1] - SCORE_CENTER) / SCORE_SCALE
        return np.hstack([score, self.scale * values[:, 1:]], dtype=np.float32)

    @staticmethod
    def _chances(columns: Floats) -> Floats:
        """Return the reranker's own probability of rows with these columns."""
        return expit(columns[:, 0].astype(np.float64) * SCORE_SCALE + SCORE_CENTER)
