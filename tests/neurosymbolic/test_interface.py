"""What holds for all methods."""

import pickle
import sys

import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression

from skgaifman import GaifmanRanker, KnowledgeBase, Program, baselines, neurosymbolic
from skgaifman.logic import parse
from skgaifman.neurosymbolic import (
    AdversarialSets,
    DifferentiableILP,
    LogicTensorNetwork,
    NeuralTheoremProver,
    RecursiveReasoningNetwork,
    RuleAutoencoder,
    RuleExtractor,
)
from skgaifman.neurosymbolic._rules import as_clauses, as_formulas
from tests.models.test_classifier import FAMILY

INVERSE = "parent_of(x, y) -> child_of(y, x)"
REASONERS = [
    kind(rules=INVERSE, n_steps=3, random_state=0)
    for kind in (NeuralTheoremProver, RecursiveReasoningNetwork, LogicTensorNetwork)
]
PREDICTORS = [*REASONERS, AdversarialSets(rules=INVERSE, max_epochs=2, random_state=0)]
PATTERNS = [("c1", "child_of", ...), (..., "child_of", "p1")]


def name(model):
    return type(model).__name__


@pytest.mark.parametrize("model", PREDICTORS, ids=name)
def test_scores_depend_on_the_seed_and_the_graph_alone(model):
    state = torch.get_rng_state()
    fitted = clone(model).fit(FAMILY)
    scores = fitted.score_candidates(PATTERNS)
    assert torch.equal(state, torch.get_rng_state())
    for other in (clone(model).fit(list(FAMILY)[::-1]), pickle.loads(pickle.dumps(fitted))):
        np.testing.assert_array_equal(other.score_candidates(PATTERNS), scores)
    np.testing.assert_allclose(fitted.score_candidates(PATTERNS[1:]), scores[1:], atol=1e-6)
    reseeded = clone(model).set_params(random_state=1).fit(FAMILY)
    assert not np.array_equal(reseeded.score_candidates(PATTERNS), scores)
    assert not fitted.score_candidates([("new", "child_of", ...), ("c1", "new", ...)]).any()
    assert getattr(baselines, name(model)) is getattr(neurosymbolic, name(model))


@pytest.mark.parametrize("model", REASONERS, ids=name)
def test_a_row_s_truth_is_its_score(model):
    with pytest.raises(NotFittedError):
        clone(model).predict(FAMILY)
    fitted = clone(model).fit(FAMILY)
    rows = [("c1", "child_of", entity) for entity in [*fitted.entities_, "new"]]
    expected = np.append(fitted.score_candidates(PATTERNS[:1]), 0)
    np.testing.assert_allclose(fitted.predict_proba(rows)[:, 1], expected, atol=1e-6)
    np.testing.assert_array_equal(fitted.predict(rows), expected > 0.5)


@pytest.mark.parametrize("model", PREDICTORS, ids=name)
@pytest.mark.parametrize(
    "facts",
    [[("a", "r", "b")], [("a", "r", "a")], [(1, "it's", ("x", 2)), ("Ü b", 7, 1), (1, 7, 1)]],
    ids=["one", "loop", "odd"],
)
def test_tiny_and_odd_graphs(model, facts):
    fitted = clone(model).set_params(rules=None).fit(facts)
    assert np.isfinite(fitted.score_candidates([(*facts[0][:2], ...)])).all()


@pytest.mark.parametrize("model", [*REASONERS, RuleAutoencoder(n_steps=1)], ids=name)
@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"n_steps": 0}, "n_steps must be"),
        ({"lr": -1}, "lr must be"),
        ({"device": "abacus"}, "cannot use device='abacus'"),
        ({"rules": "parnt_of(x, y) -> child_of(y, x)"}, "Did you mean 'parent_of'"),
    ],
)
def test_bad_parameters(model, params, message):
    with pytest.raises((ValueError, UserWarning), match=message):
        clone(model).set_params(**params).fit(FAMILY)


def test_compare_and_extra_models_take_them():
    facts = KnowledgeBase(FAMILY)
    for key, kind in baselines._comparison.REASONERS.items():
        assert name(baselines.METHODS[key]()) == kind
    table = baselines.compare(facts[2:], facts[:2], {name(m): m for m in PREDICTORS})
    assert table["mrr"].between(0.01, 1).all()
    ranker = GaifmanRanker(LogisticRegression(), extra_models=REASONERS, random_state=0).fit(facts)
    assert "model_2_score" in ranker.evidence_names_
    assert len(ranker.with_facts(facts | [("new", "child_of", "p1")]).rank(PATTERNS[0])) > 0


CHAIN = [(n, "next", n + 1) for n in range(6000)]


@pytest.mark.parametrize(
    ("model", "X", "instead"),
    [
        (NeuralTheoremProver(), CHAIN, "GaifmanRanker"),
        (RecursiveReasoningNetwork(dimension=1000), CHAIN, "GaifmanRanker"),
        (LogicTensorNetwork(), CHAIN, "GaifmanRanker"),
        (LogicTensorNetwork("next(x, y) & next(y, z) -> ~next(x, z)"), CHAIN[:200], "Adversarial"),
        (RuleAutoencoder(), CHAIN[:300], "GaifmanRanker"),
        (DifferentiableILP("even", background=CHAIN), [(0,), (1,)], "ProgramLearner"),
        (RuleExtractor(object()), [(n, "next", n + 1) for n in range(11_000)], "GaifmanRanker"),
    ],
    ids=lambda value: name(value),
)
def test_large_inputs_are_refused(model, X, instead):
    with pytest.raises(ValueError, match=f"takes at most [0-9,]+ .*{instead}"):
        model.fit(X, [1, 0] if len(X) == 2 else None)


@pytest.mark.parametrize(
    "rules",
    [
        Program("p(A, B) :- q(A, C), 'r s'(C, B)."),
        "p(A, B) :- q(A, C), 'r s'(C, B).",
        "q(x, z) & `r s`(z, y) -> p(x, y)",
        [parse("forall x, y: (exists z: q(x, z) & `r s`(z, y)) -> p(x, y)")],
    ],
)
def test_rules_come_in_any_form(rules):
    assert list(map(str, as_clauses(rules))) == ["p(A, B) :- q(A, C), 'r s'(C, B)."]
    (axiom,) = as_formulas(rules)
    facts = KnowledgeBase([(1, "q", 2), (2, "r s", 3), (1, "p", 1)])
    assert (facts.select(axiom), (facts | [(1, "p", 3)]).select(axiom)) == ([], [()])


def test_a_blank_in_a_negated_atom_means_no_entity():
    (axiom,) = as_formulas(r"last(X) :- next(_, X), \+ next(X, _).")
    model = LogicTensorNetwork(axiom, closed=["next", "last"], n_steps=1)
    assert model.fit([*CHAIN[:2], (2, "last")]).satisfaction_[str(axiom)] > 0.99
    assert model.fit([*CHAIN[:2], (1, "last")]).satisfaction_[str(axiom)] < 0.5


def test_what_is_no_rule_is_refused():
    with pytest.raises(ValueError, match="is no rule"):
        as_clauses("p(x, y) | q(x, y)")
    with pytest.raises(TypeError, match="Rules are a Program"):
        as_clauses(3)
    with pytest.raises(ValueError, match="Each atom must be positive"):
        AdversarialSets(rules="child_of(x, y) & ~child_of(y, x) -> parent_of(y, x)").fit(FAMILY)
    with pytest.raises(ValueError, match="unsafe"):
        RuleAutoencoder("q(x, y) -> p(x, z)").fit(FAMILY)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ltn", None)
    with pytest.raises(ImportError, match="pip install LTNtorch"):
        LogicTensorNetwork().fit(FAMILY)
