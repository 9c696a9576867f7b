"""What the link predictors that are trained here share."""

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skgaifman._graph import UNKNOWN, as_table
from skgaifman._models import CELLS, LinkPredictor
from skgaifman._utils.arrays import groups
from skgaifman._utils.parallel import slices
from skgaifman._utils.types import Facts, Floats
from skgaifman.neurosymbolic._training import Trainable


class Reasoner(Trainable, LinkPredictor):
    """A link predictor whose scores are degrees of truth, from 0 to 1."""

    classes_ = np.array([0, 1])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "graph_")

    def predict_proba(self, X: Facts) -> Floats:
        """Return how far each row is false and true. These degrees are not calibrated.

        A row with an unseen entity or relation is false.
        """
        check_is_fitted(self)
        relations, arguments, _ = self._graph.encode(as_table(X))
        n, truths = len(self.entities_), np.zeros(len(relations))
        usable = np.flatnonzero((relations != UNKNOWN) & (arguments.max(axis=1) < n))
        for relation, at in groups(relations[usable]):
            last, rows = int(self._graph.schema.arities[relation]) - 1, usable[at]
            known, pattern_of = np.unique(arguments[rows, :last], axis=0, return_inverse=True)
            for part in slices(len(known), CELLS // n):
                scores = self._scores(relation, last, known[part])
                inside = (pattern_of >= part.start) & (pattern_of < part.stop)
                some = rows[inside]
                truths[some] = scores[pattern_of[inside] - part.start, arguments[some, last]]
        return np.column_stack([1 - truths, truths])

    def predict(self, X: Facts) -> np.ndarray:
        """Return 1 for each row that is more than half true, and 0 for the others."""
        return self.classes_[(self.predict_proba(X)[:, 1] > 0.5).astype(int)]
