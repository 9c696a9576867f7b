"""What the link predictors that are trained here share."""

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skgaifman._graph import as_table
from skgaifman._models import LinkPredictor
from skgaifman._utils.types import Facts, Floats
from skgaifman.neurosymbolic._training import Trainable


class Reasoner(Trainable, LinkPredictor):
    """A link predictor whose scores are degrees of truth, from 0 to 1."""

    classes_ = np.array([0, 1])

    def _degrees(self, scores: Floats) -> Floats:
        return scores

    def predict_proba(self, X: Facts) -> Floats:
        """Return how far each row is false and true. These degrees are not calibrated.

        A row with an unseen entity or relation is false.
        """
        check_is_fitted(self)
        truths = self._scorer().score_facts(self._graph.encode(as_table(X)))
        return np.column_stack([1 - truths, truths])

    def predict(self, X: Facts) -> np.ndarray:
        """Return 1 for each row that is more than half true, and 0 for the others."""
        return self.classes_[(self.predict_proba(X)[:, 1] > 0.5).astype(int)]
