"""The learned columns, in the transformer and the classifier."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

from skgaifman import (
    GaifmanClassifier,
    GaifmanTransformer,
    KBCompletionScorer,
    KnowledgeBase,
    add_negatives,
    load,
    save,
)
from skgaifman._models.classification import _cross_fitting
from skgaifman.evidence import QueryFeaturizer
from skgaifman.features import LearnedFeatures
from tests.models.test_classifier import FAMILY


@pytest.fixture(scope="module")
def model(train):
    return GaifmanClassifier(LogisticRegression(), random_state=0).fit(train)


@pytest.fixture(scope="module")
def pipe(train):
    steps = make_pipeline(GaifmanTransformer(random_state=0), LogisticRegression())
    return steps.fit(*add_negatives(train, random_state=0))


def count_calls(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or original(*given))
    return calls


def test_both_rank_about_as_well_as_the_ranker(model, pipe, ranker, facts, held_out):
    scorer = KBCompletionScorer(facts)
    assert min(scorer(model, held_out), scorer(pipe, held_out)) > 0.95 * scorer(ranker, held_out)


def test_probabilities_are_on_the_ranker_s_scale(model, ranker):
    found = model.complete(300, per_relation=0)
    by_ranker = ranker.predict_proba(list(found.fact))[:, 1]
    assert np.abs(found.probability - by_ranker).mean() < 0.1
    assert np.ptp(by_ranker) > 0.5
    assert model.predict_proba(list(found.fact))[:, 1] == pytest.approx(found.probability)
    assert model.rank((*found.fact[0][:2], ...), None).probability.is_monotonic_decreasing
    assert model.audit(None).probability.median() > 0.9


def test_the_learned_columns_follow_the_sampled_ones_and_only_those_depend_on_k(train, held_out):
    small, large = (GaifmanTransformer(k=k, random_state=0).fit(train) for k in (2, 20))
    names = list(small.get_feature_names_out())
    differ = (small.transform(held_out) != large.transform(held_out)).nonzero()[1]
    assert len(differ) > 0
    assert differ.max() < names.index("ranker_score")
    paper = GaifmanTransformer(features="paper").fit(train).get_feature_names_out()
    assert set(names) - set(paper) > {"ranker_score", "path_best"}
    assert abs(small.transform(held_out)).max() < 5


def test_training_rows_of_a_random_graph_do_not_give_themselves_away():
    facts = KnowledgeBase(np.random.default_rng(0).integers([60, 3, 60], size=(600, 3)))
    X, y = add_negatives(facts, n_negatives=2, random_state=0)
    step = GaifmanTransformer(features=[LearnedFeatures()], sparse_output=False)
    for column in step.fit_transform(X, y).T:
        assert roc_auc_score(y, column) == pytest.approx(0.5, abs=0.06)


def test_a_search_mines_once(monkeypatch):
    mined = count_calls(monkeypatch, _cross_fitting, "fit_evidence")
    for k, w in [(5, 1), (10, 2)]:
        GaifmanClassifier(LogisticRegression(), k=k, w=w).fit([*FAMILY, ("a", "new", "graph")])
    assert len(mined) == LearnedFeatures().n_folds + 1


def test_rules_from_the_cache_equal_fresh_ones(model, train, held_out):
    _cross_fitting._recall.cache_clear()
    fresh = GaifmanClassifier(LogisticRegression(), n_jobs=2, random_state=0).fit(list(train)[::-1])
    assert np.array_equal(fresh.predict_proba(held_out), model.predict_proba(held_out))


def test_rows_of_one_entity_and_relation_stand_together_for_one_walk(pipe, train, monkeypatch):
    batches = count_calls(monkeypatch, QueryFeaturizer, "inputs")
    heads = [head for head, relation, _ in train if relation == "lives_in"][:5]
    pipe.predict_proba([(head, "lives_in", tail) for tail in train.entities for head in heads])
    for featurizer, rows in batches:
        known = rows.arguments[:, 1 - featurizer.blank]
        assert np.count_nonzero(np.diff(known)) + 1 == len(set(known))
    assert 0 < len(batches) <= 2


def test_a_dated_row_sees_only_earlier_facts():
    years = 2000 + np.arange(len(FAMILY)) % 4
    graph = KnowledgeBase(FAMILY, times=years)
    step = GaifmanTransformer(random_state=0, sparse_output=False)
    trained = step.fit_transform(graph)
    assert np.array_equal(trained, step.transform(graph))
    rows = graph[years == 2002]
    undated = step.with_facts(graph.before(2002)).transform(list(rows))
    assert np.array_equal(trained[years == 2002], undated)
    assert not np.array_equal(undated, step.transform(list(rows)))
    with pytest.raises(ValueError, match="are dates, and those of others are numbers"):
        step.transform(KnowledgeBase(FAMILY[:1], times=["2002-01-01"]))


def test_they_are_saved(model, pipe, held_out, tmp_path):
    for own in (pipe, model):
        save(own, tmp_path / "model")
        again = load(tmp_path / "model")
        assert np.array_equal(again.predict_proba(held_out), own.predict_proba(held_out))
    assert again.complete(5).equals(model.complete(5))


def test_a_target_outside_the_graph_is_saved(tmp_path):
    options = {"background": FAMILY[:30], "hide_target": "relation", "random_state": 0}
    save(GaifmanClassifier(LogisticRegression(), **options).fit(FAMILY[30:]), tmp_path / "model")
    assert load(tmp_path / "model").rank(("c0", "child_of", ...)).entity[0] == "p0"


def test_the_family_is_listed_once():
    with pytest.raises(ValueError, match="LearnedFeatures twice"):
        GaifmanTransformer(features=["auto", LearnedFeatures()]).fit(FAMILY)
