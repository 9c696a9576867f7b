"""Titled frames, Pipelines and joblib's backends, as scikit-learn's users bring them."""

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from skgaifman import (
    GaifmanClassifier,
    GaifmanRanker,
    KBCompletionScorer,
    KnowledgeBase,
    add_negatives,
)
from skgaifman._utils.parallel import run_tasks
from tests.models.test_classifier import FAMILY


def frame(rows):
    return pd.DataFrame(list(rows), columns=["src", "type", "dst"])[["dst", "src", "type"]]


def test_a_titled_frame_in_another_order():
    model = GaifmanClassifier(LogisticRegression(), random_state=0)
    expected = model.fit(FAMILY[2:]).predict_proba(FAMILY)
    assert np.array_equal(model.fit(frame(FAMILY[2:])).predict_proba(frame(FAMILY)), expected)
    scorer, (X, y) = KBCompletionScorer(frame(FAMILY)), add_negatives(FAMILY, random_state=0)
    assert scorer(model, frame(FAMILY[:2])) == scorer(model, FAMILY[:2])
    plain = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression())
    assert scorer(plain.fit(frame(X), y), frame(FAMILY)) == pytest.approx(
        scorer(plain.fit(X, y), FAMILY), abs=0.01
    )


@pytest.mark.parametrize("is_routed", [False, True])
def test_confidences_reach_a_pipeline_s_last_step(is_routed):
    class Spy(LogisticRegression):
        def fit(self, X, y, sample_weight=None):
            seen.append(sample_weight)
            return super().fit(X, y, sample_weight)

    seen, facts = [], KnowledgeBase(FAMILY, confidence=np.linspace(0.3, 1, len(FAMILY)))
    with config_context(enable_metadata_routing=is_routed):
        GaifmanRanker(make_pipeline(FunctionTransformer(), Spy()), random_state=0).fit(facts)
    assert len(set(seen[0])) > 2


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_multiprocessing_backend():
    with parallel_config(backend="multiprocessing"):
        assert run_tasks(pow, [(2, 3), (2, 4)], 2) == [8, 16]
