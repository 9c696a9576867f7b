"""complete, explain, audit and rules."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from skgaifman import Constraints, GaifmanRanker, KnowledgeBase
from skgaifman._models.ranking import _scorer
from skgaifman.datasets import make_knowledge_base
from skgaifman.inspection import calibration_error
from skgaifman.logic import parse
from skgaifman.model_selection import train_valid_test_split
from tests import reference
from tests.logic import plain

COLUMNS = ["head", "relation", "tail", "probability", "reason", "fact"]


def test_complete_finds_held_out_facts(predictor, train, held_out):
    found = predictor.complete(40)
    assert list(found) == COLUMNS
    assert found.fact.is_unique
    assert not any(fact in train for fact in found.fact)
    assert np.mean([fact in held_out for fact in found.fact]) > 0.5
    assert found.probability.is_monotonic_decreasing
    np.testing.assert_allclose(found.probability, predictor.predict_proba(list(found.fact))[:, 1])
    assert found.reason.str.contains(r"\w\(.*\) \[").all()


def test_complete_keeps_to_relations_and_caps(predictor):
    found = predictor.complete(9, ["speaks", "lives_in"], per_relation=3)
    assert found.relation.value_counts().to_dict() == {"speaks": 3, "lives_in": 3}
    with pytest.raises(ValueError, match="Did you mean 'speaks'"):
        predictor.complete(relations="speak")


def test_complete_never_asks_for_all_pairs(ranker, monkeypatch):
    asked, describe = [], _scorer.describe_answers

    def counting(evidence, patterns, *others):
        asked.append(len(patterns.relations))
        return describe(evidence, patterns, *others)

    monkeypatch.setattr(_scorer, "describe_answers", counting)
    assert len(ranker.complete(10, max_queries=30)) == 10
    assert sum(asked) == 30


def test_rough_queries_find_the_facts_that_exact_ones_do(ranker, monkeypatch):
    lists = []
    for least in (0, np.inf):
        monkeypatch.setattr(_scorer, "ROUGH_FROM", least)
        lists.append(ranker.complete(25))
    pd.testing.assert_frame_equal(*lists)


def test_no_query_is_spent_on_a_filled_key():
    facts = [(f"p{i}", "works_at", f"firm{i % 4}") for i in range(40)]
    facts += [(f"p{i}", "lives_in", f"city{i % 4}") for i in range(2, 40)]
    model = GaifmanRanker(constraints=Constraints(functional=["lives_in"]), random_state=0)
    found = model.fit(facts).complete(2, ["lives_in"], max_queries=2)
    assert set(found.fact) == {("p0", "lives_in", "city0"), ("p1", "lives_in", "city1")}


def test_a_query_that_has_its_answer_gets_no_likely_second_one(ranker, train, held_out):
    def best(facts):
        heads = [head for head, relation, _ in facts if relation == "lives_in"][:15]
        return np.median([ranker.rank((head, "lives_in", ...), 1).probability[0] for head in heads])

    assert best(train) < 0.05 < 0.6 < best(held_out)


def test_probabilities_are_calibrated(ranker, facts):
    # One small graph's error varies by .03, so three are pooled.
    fitted = [(ranker, facts)]
    for seed in (1, 2):
        truth = make_knowledge_base(120, random_state=seed)
        known, *_ = train_valid_test_split(truth, valid_size=0, test_size=0.2, random_state=seed)
        fitted.append((GaifmanRanker(random_state=seed).fit(known), truth))
    lists = [(model.complete(300), set(truth)) for model, truth in fitted]
    found = pd.concat([own.assign(true=own.fact.isin(truth)) for own, truth in lists])
    assert calibration_error(found.true, found.probability) < 0.12
    assert 0.1 < ranker.missing_share_ < 0.35


def test_a_greater_missing_share_raises_probabilities(train, held_out):
    low, high = (
        GaifmanRanker(
            LogisticRegression(), max_length=2, shortlist=20, missing_share=share, random_state=0
        ).fit(train)
        for share in (0.02, 0.3)
    )
    assert (
        1.5 * low.predict_proba(held_out)[:, 1].mean() < high.predict_proba(held_out)[:, 1].mean()
    )
    pattern = [(*held_out[0][:2], ...)]
    np.testing.assert_array_equal(low.score_candidates(pattern), high.score_candidates(pattern))


def test_witnesses_are_real_and_never_the_fact_itself(predictor, train, held_out):
    n_witnesses = 0
    for fact in [*train[::40], *held_out[::20]]:
        reasons = predictor.explain(fact, top=4, details=False)
        assert list(reasons) == ["formula", "weight", "witnesses"]
        for formula, _, witnesses in reasons.itertuples(index=False):
            assert set(witnesses) <= set(train) - {fact}
            entities = {x for row in (fact, *witnesses) for x in reference.arguments(row)}
            assert plain.value(parse(formula), reference.arguments(fact), entities, set(witnesses))
            n_witnesses += len(witnesses)
    assert n_witnesses > 100


def test_the_best_reason_is_the_planted_rule(predictor, train):
    a, _, b = next(f for f in train if f[1] == "married_to" and f[::-1] in train)
    model = predictor.with_facts(train[[fact != (a, "married_to", b) for fact in train]])
    assert [(b, "married_to", a)] in model.explain((a, "married_to", b), 3).witnesses.tolist()
    with pytest.raises(ValueError, match=f"Did you mean '{a}'"):
        predictor.explain((a + "q", "married_to", b))


def test_a_linear_model_s_weights_add_up_to_its_score(classifier, train):
    model, fact = classifier.with_facts(train).set_params(n_samples=1), train[0]
    total = (
        model.explain(fact, None, details=False).weight.sum()
        + model.estimators_[fact[1]].intercept_[0]
    )
    assert total == pytest.approx(logit(model.predict_proba([fact])[0, 1]), abs=1e-3)


def test_audit_finds_planted_facts(predictor):
    facts, wrong = make_knowledge_base(200, noise=0.02, random_state=3, return_noise=True)
    model = predictor.with_facts(facts)
    found = model.audit(len(wrong))
    assert list(found) == [*COLUMNS, "status", "instead"]
    assert np.mean([fact in wrong for fact in found.fact]) > 0.3  # chance is .02
    assert found.probability.is_monotonic_increasing


def test_rules_have_the_measures_that_select_gives(ranker, train):
    rules = ranker.rules().set_index(["relation", "body"])
    body = "exists x: works_at(s1, x) & based_in(x, s2)"
    predicted, known = set(train.select(body)), set(train.select("lives_in(s1, s2)"))
    judged = {pair for pair in predicted if pair[0] in dict(known)}
    n = len(predicted & known)
    assert rules.loc["lives_in", body].tolist() == pytest.approx(
        ["lives_in(s1, s2)", n, n / len(known), n / len(predicted), n / len(judged)]
    )
    assert ("lives_in", "lives_in(s1, s2)") not in rules.index


def test_held_out_facts_are_ranked_unseen():
    pairs = np.random.default_rng(0).integers(150, size=(900, 2))
    noise = KnowledgeBase([(a, "r", b) for a, b in pairs if a != b])
    quality = GaifmanRanker(LogisticRegression(), random_state=0).fit(noise).relation_quality_
    assert quality.held_out[0] > 500
    assert quality["hits@1"][0] < quality.mrr[0] < 0.1
