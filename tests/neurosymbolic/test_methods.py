"""Each method on a smaller case than that of its example."""

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

from skgaifman import KBCompletionScorer, KnowledgeBase, Program
from skgaifman._models import RECIPES
from skgaifman.baselines import RulesOnly
from skgaifman.neurosymbolic import (
    AdversarialSets,
    DifferentiableILP,
    LogicTensorNetwork,
    RecursiveReasoningNetwork,
    RuleAutoencoder,
    RuleExtractor,
)
from tests.models.test_classifier import FAMILY
from training.worlds.family_trees import KINSHIP, entailment_scores, make_families


def test_ilp_learns_even_numbers(example):
    program, is_exact = example("differentiable_ilp")["learn"]("even", n_steps=30)
    assert is_exact
    assert "even(A) :- zero(A)." in str(program)


@pytest.mark.parametrize("seed", range(5))
def test_ilp_learns_a_recursion_through_two_invented_predicates(example, seed):
    learn = example("differentiable_ilp")["learn"]
    assert learn("multiple_of_three", seed, n_restarts=8, n_steps=30)[1]


def test_ilp_refuses_too_many_ground_clauses():
    """The atoms are within their limit, but nearly all pairs of them hold."""
    facts = [(a, r, b) for r in "pqr" for a in range(12) for b in range(12)]
    with pytest.raises(ValueError, match=r"at most 50,000,000 ground clauses .*ProgramLearner"):
        DifferentiableILP("s", background=facts).fit([(0, 1), (1, 1)], [1, 0])


def test_ilp_uses_known_rules_and_types():
    facts = KnowledgeBase([(n, "next", n + 1) for n in range(7)], types={2: "red", 5: "red"})
    X, y = [(n,) for n in range(8)], [n in (0, 3) for n in range(8)]
    model = DifferentiableILP("far", background=facts, invented=[], depth=1, random_state=0)
    model.set_params(rules="next(x, y) & next(y, z) -> skip(x, z)", n_steps=40).fit(X, y)
    assert model.score(X, y) == 1
    assert "far(A) :- skip(A, B), red(B)." in str(model.program_).replace(
        "red(B), skip(A, B)", "skip(A, B), red(B)"
    )
    with pytest.raises(ValueError, match="invented must list arities"):
        model.set_params(invented=[3]).fit(X, y)


def test_the_autoencoder_recovers_a_taxonomy(example):
    found = example("rule_autoencoder")["main"](n_restarts=3, n_steps=120)
    assert found["lossless"]
    assert found["is the taxonomy"]
    assert found["restored"] == 0


@pytest.mark.parametrize("n_steps", [1, 30])
def test_the_autoencoder_loses_and_invents_nothing(n_steps):
    facts = KnowledgeBase(np.random.default_rng(0).integers([8, 2, 8], size=(30, 3)))
    model = RuleAutoencoder(n_restarts=1, n_steps=n_steps, random_state=0).fit(facts)
    assert model.program_.closure(model.core_) == facts


def test_the_core_keeps_one_of_two_facts_that_give_each_other():
    rule = Program("knows(A, B) :- knows(B, A).")
    facts = rule.closure([(n, "knows", n + 1) for n in range(20)])
    model = RuleAutoencoder([], rules=rule, n_restarts=1, n_steps=1, random_state=0).fit(facts)
    assert (len(model.core_), rule.closure(model.core_)) == (20, facts)


def test_the_autoencoder_compresses_by_a_known_rule():
    rule = Program("child_of(A, B) :- parent_of(B, A).")
    facts = rule.closure([(n, "parent_of", n + 1) for n in range(6)])
    model = RuleAutoencoder([], rules=rule, n_restarts=1, n_steps=60, random_state=0).fit(facts)
    assert (model.program_, model.core_) == (rule, facts[:6])


def test_adversarial_sets_obey_their_rules(example):
    found = example("adversarial_sets")["main"](n_people=60, dimension=16, max_epochs=60)
    assert found["violations with"] < found["violations without"] / 2
    assert found["MRR with"] > found["MRR without"]


@pytest.mark.parametrize("name", sorted(RECIPES.keys() - {"ConvE", "ComplEx"}))
def test_adversarial_sets_change_each_model(name):
    model = AdversarialSets(name, dimension=4, max_epochs=2, random_state=0)
    plain = model.fit(FAMILY).score_candidates([("c1", "child_of", ...)])
    model.set_params(rules="parent_of(x, y) -> child_of(y, x)").fit(FAMILY)
    assert 0 < np.abs(model.score_candidates([("c1", "child_of", ...)]) - plain).max() < np.inf


def test_the_recursive_network_reasons_on_unseen_trees():
    train, test = make_families(30, 0, size=10), make_families(6, 1, size=10)
    model = RecursiveReasoningNetwork(rules=KINSHIP, n_passes=3, n_steps=100, random_state=0)
    assert entailment_scores(model.fit(train), test)["balanced_accuracy"] > 0.85
    assert (
        entailment_scores(model.set_params(n_steps=1).fit(train), test)["balanced_accuracy"] < 0.6
    )


def test_the_recursive_network_restores_facts_and_infers_types():
    pairs = [(n, "likes", n + 200) for n in range(200)]
    facts = KnowledgeBase(pairs + [(b, "liked_by", a) for a, _, b in pairs])
    model = RecursiveReasoningNetwork(n_passes=1, n_steps=60, random_state=0).fit(facts[10:])
    assert KBCompletionScorer(facts)(model, facts[:10]) > 0.5  # chance is .02
    model.set_params(rules="likes(x, y) -> fan(x)", n_steps=30).fit(pairs)
    assert model.with_facts([("a", "likes", "b")]).predict(
        [("a", "fan"), ("b", "fan")]
    ).tolist() == [1, 0]


def test_axioms_improve_accuracy(example):
    found = example("logic_tensor_network")["main"](n=80, n_labelled=10, n_steps=120)
    assert found["and axioms"] > max(found["labels alone"], found["and friends as facts"]) + 0.05


@pytest.mark.parametrize(
    "axiom",
    [
        "forall x: exists y: r(x, y)",
        "forall y: exists x: r(x, y)",
        "forall x: exists y: r(x, y) & ~p(y) | x = 'c'",
        "exists x: p(x) & (forall x: ~r(x, 'a'))",
        "exists x: p(x) & (forall y: ~r(x, y))",
        "forall x, y: r(x, y) -> x != y",
        "forall x, y: r(x, y) -> p(x)",
    ],
)
def test_axioms_over_closed_relations_mean_what_formulas_do(axiom):
    facts = KnowledgeBase([("a", "r", "b"), ("b", "r", "c"), ("c", "r", "b")], types={"a": "p"})
    model = LogicTensorNetwork(axiom, closed=["r", "p"], n_steps=1).fit(facts)
    assert model.satisfaction_.popitem()[1] == pytest.approx(len(facts.select(axiom)), abs=1e-3)


@pytest.mark.parametrize(("quantifier", "side"), [("exists", 1), ("forall", 0)])
def test_a_quantifier_over_a_learned_relation_is_a_generalised_mean(quantifier, side):
    model = LogicTensorNetwork(f"{quantifier} x: p(x)", alpha=0.01, n_steps=5, random_state=0)
    model.fit([("a", "p"), ("b", "r", "c")])
    mean = np.mean(model.predict_proba([(x, "p") for x in "abc"])[:, side] ** 6) ** (1 / 6)
    assert model.satisfaction_.popitem()[1] == pytest.approx(mean if side else 1 - mean, abs=1e-3)


def test_the_tensor_network_fits_true_and_false_rows():
    X = [("a", "r", "b"), ("b", "r", "c"), ("a", "p"), ("b", "r", "a"), ("b", "p")]
    y = [1, 1, 1, 0, 0]
    assert LogicTensorNetwork(n_steps=40, random_state=0).fit(X, y).predict(X).tolist() == y


def test_planted_rules_come_out_of_an_embedding(example):
    found = example("explain_embeddings")["main"](n_people=120, dimension=32, max_epochs=40)
    assert found["planted rules found"] >= 4
    assert found["random fidelity"] < 0.05 < 0.5 < found["fidelity"]


def test_new_fidelity_tells_a_reasoner_from_a_memory(train):
    class Memory:
        def score_candidates(self, patterns, candidates):
            return np.array([[(h, r, t) in known for t in candidates] for h, r, _ in patterns])

    known, found = set(train), []
    for model in (Memory(), RulesOnly(max_length=2, random_state=0).fit(train)):
        rules = RuleExtractor(model, random_state=0).fit(train).rules_.set_index("rule")
        found.append(rules.loc["parent_of(A, B) :- child_of(B, A).", "new_fidelity"])
    assert found[0] < 0.1 < 0.4 < found[1]


def test_a_constant_scorer_has_no_rules():
    constant = DummyClassifier().fit([[0] * 3] * 2, [0, 1])
    facts = [(n, "in", "hub") for n in range(60)] + [(n, "near", "hub") for n in range(60)]
    found = RuleExtractor(constant, random_state=0).fit(facts)
    assert (len(found.rules_), len(found.program_), found.fidelity_) == (0, 0, 0)
