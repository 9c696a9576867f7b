"""scikit-learn's generic checks, whose matrices of numbers are turned into facts first."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.utils import ClassifierTags
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import check_is_fitted, validate_data

from skgaifman import GaifmanClassifier, GaifmanRanker, GaifmanTransformer


class OnNumbers:
    def as_facts(self, X, reset=False):
        if not reset:
            check_is_fitted(self)
        X = validate_data(self, X, reset=reset)
        return [(f"{row[0]:.0f}", "r", f"{row[-1]:.0f}") for row in X.astype(float)]

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = False
        tags.classifier_tags = ClassifierTags(multi_class=False, poor_score=True)
        return tags

    def fit(self, X, y=None):
        facts = self.as_facts(X, reset=True)
        seen = {name: value for name, value in vars(self).items() if name.endswith("_in_")}
        if len(marks := np.asarray(y).ravel()) == len(facts):
            # Rounding makes some rows equal, and one fact cannot be both true and false.
            first = {}
            facts = [
                fact if first.setdefault(fact, mark) == mark else (*fact[:2], f"{fact[2]}'")
                for fact, mark in zip(facts, marks, strict=True)
            ]
        super().fit(facts, y)
        vars(self).update(seen)
        return self

    def _encode(self, X):
        return super()._encode(self.as_facts(X))


class Transformer(OnNumbers, GaifmanTransformer):
    pass


class Accuracy:
    def score(self, X, y=None):
        return np.mean(self.predict(X) == y)


class Classifier(Accuracy, OnNumbers, GaifmanClassifier):
    pass


class Ranker(Accuracy, OnNumbers, GaifmanRanker):
    pass


def expected_failures(estimator):
    reason = "Fitted on true facts alone, the ranker may call a row without evidence false."
    return {"check_classifiers_one_label": reason} if isinstance(estimator, Ranker) else {}


@pytest.mark.filterwarnings("ignore::UserWarning")  # random numbers make odd graphs
@parametrize_with_checks(
    [
        Transformer(),
        Classifier(LogisticRegression(), w=1, n_negatives=2),
        Ranker(LogisticRegression()),
    ],
    expected_failed_checks=expected_failures,
)
def test_estimator_checks(estimator, check):
    check(estimator)
