"""scikit-learn's generic checks, on the estimators as they are shipped.

Random matrices are no facts, so the helpers through which the checks shape their data are replaced.
"""

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.utils import estimator_checks, get_tags

import skgaifman
from skgaifman import KnowledgeBase, baselines, neurosymbolic, nn
from skgaifman._models._base import GraphEstimator

NUMBERS = KnowledgeBase([(0, "next", 1)], attributes=pd.DataFrame({"size": range(300)}))
ONE_STEP = {"n_steps": 1, "random_state": 0}
POPULARITY = baselines.Popularity().fit([(0, 0, 1)])
POPULARITY.complete(1)  # this builds its indexes, which a check would take for a change
ESTIMATORS = [
    skgaifman.GaifmanTransformer(),
    skgaifman.GaifmanTransformer(features="paper"),
    skgaifman.GaifmanClassifier(LogisticRegression(), w=1, n_negatives=2),
    skgaifman.GaifmanRanker(LogisticRegression()),
    skgaifman.ProgramLearner("q", background=NUMBERS, max_body=1),
    baselines.Popularity(),
    baselines.Similarity(),
    baselines.RulesOnly(),
    baselines.EmbeddingModel(dimension=2, max_epochs=1),
    neurosymbolic.AdversarialSets(dimension=2, max_epochs=1),
    neurosymbolic.DifferentiableILP(
        "q", background=NUMBERS, invented=[], depth=1, n_restarts=1, **ONE_STEP
    ),
    neurosymbolic.LogicTensorNetwork(dimension=2, **ONE_STEP),
    neurosymbolic.NeuralPredicate(0, rules=[], background=NUMBERS, **ONE_STEP),
    neurosymbolic.NeuralTheoremProver([], dimension=2, **ONE_STEP),
    neurosymbolic.RecursiveReasoningNetwork(dimension=2, n_passes=1, **ONE_STEP),
    neurosymbolic.RuleAutoencoder([], depth=1, n_restarts=1, **ONE_STEP),
    neurosymbolic.RuleExtractor(FrozenEstimator(POPULARITY)),
    nn.GaifmanNet(lr=0.3, max_epochs=1, module__hidden_units=(8,), random_state=0),
]


def as_rows(estimator, X, X_test=None, **options):
    """Make each row an entity of its own: alone, in a unary fact, or linked to one of a few."""
    if X_test is not None:
        return as_rows(estimator, X), as_rows(estimator, X_test)
    own = np.arange(len(X))
    if isinstance(estimator, skgaifman.ProgramLearner):
        return own[:, None]
    if isinstance(estimator, neurosymbolic.NeuralPredicate):
        return np.column_stack([own, 0 * own])
    return np.column_stack([own, 0 * own, np.nan_to_num(X[:, 0]).astype(int) % 3])


def as_truths(estimator, y):
    """Make the first class true and the others false. What is not finite stays."""
    return np.where(np.isfinite(y), y == y.flat[0], y) if y.size else y


def on_random_facts(estimator):
    """Give an estimator's tags, but ask for no accuracy: nothing in these facts tells y."""
    tags = get_tags(estimator)
    if tags.classifier_tags:
        tags.classifier_tags.poor_score = True
    return tags


def expected_failures(estimator):
    if isinstance(estimator, nn.GaifmanNet):
        return {
            "check_no_attributes_set_in_init": "skorch's __init__ sets history_.",
            "check_set_params": "skorch lists its own bookkeeping among the parameters.",
            "check_classifiers_classes": "Its classes are 0 and 1.",
        }
    reasons = {
        "check_n_features_in_after_fitting": "Facts have any arity, so rows have no fixed width.",
        "check_complex_data": "Any hashable value is a label.",
        "check_estimators_nan_inf": "Infinity is a label.",
        "check_estimators_empty_data_messages": "The message speaks of facts, not of features.",
    }
    if not isinstance(estimator, GraphEstimator):
        reasons["check_n_features_in"] = reasons["check_n_features_in_after_fitting"]
    if isinstance(estimator, skgaifman.GaifmanRanker):
        reasons["check_classifiers_train"] = "predict uses threshold_, and so is no argmax."
    if isinstance(estimator, skgaifman.GaifmanRanker | skgaifman.GaifmanClassifier):
        reasons["check_classifiers_one_label"] = "A new row without evidence is unlikely."
    if isinstance(estimator, skgaifman.GaifmanTransformer) and estimator.features == "auto":
        for name in ("check_transformer_general", "check_transformer_data_not_an_array"):
            reasons[name] = "fit_transform is cross-fitted, and so differs from transform."
    if isinstance(estimator, neurosymbolic.NeuralPredicate):
        reasons["check_positive_only_tag_during_fit"] = "It refuses entities without attributes."
        reasons["check_estimators_dtypes"] = "A program names entities by text: 1.0 is not 1."
    return reasons


@pytest.mark.filterwarnings("ignore::UserWarning")  # random numbers make odd graphs
@estimator_checks.parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setattr(estimator_checks, "_enforce_estimator_tags_y", as_truths)
    if not isinstance(estimator, nn.GaifmanNet):
        monkeypatch.setattr(estimator_checks, "_enforce_estimator_tags_X", as_rows)
        monkeypatch.setattr(estimator_checks, "get_tags", on_random_facts)
    check(estimator)
