from itertools import product

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import HashingVectorizer

from skgaifman import KBCompletionScorer, KnowledgeBase
from skgaifman.neurosymbolic import NeuralTheoremProver
from skgaifman.neurosymbolic._links import build_links
from skgaifman.neurosymbolic._proof_search import MAX_COST, Chains, Costs, Goals, search
from skgaifman.neurosymbolic._sentences import read_sentences


def plain_search(triples, steps, costs, source, hidden, beam):
    """Return the cost of each answer of one rule."""

    def cheapest(options):
        return {entity: cost for cost, entity in sorted(options, reverse=True) if cost < MAX_COST}

    def unify(bound):
        near = [
            zip(costs.neighbors[e], costs.entities[e] + c, strict=True) for e, c in bound.items()
        ]
        return cheapest((cost, other) for some in near for other, cost in some)

    bound = {source: 0.0}
    for symbol, direction in steps:
        kept = sorted(unify(bound).items(), key=lambda item: item[::-1])[:beam]
        facts = [row[:: 1 - 2 * direction] for n, row in enumerate(triples) if n != hidden]
        bound = cheapest(
            (cost + costs.symbols[symbol, known], tail)
            for (entity, cost), (head, known, tail) in product(kept, facts)
            if head == entity
        )
    return unify(bound)


@pytest.mark.parametrize("seed", range(30))
def test_the_search_agrees_with_a_plain_one(seed):
    rng, n = np.random.default_rng(seed), 8
    triples, beam = rng.integers([n, 3, n], size=(25, 3)), int(rng.integers(1, 6))
    chains = Chains(
        rng.integers(1, 4, 2), rng.integers(5, size=(2, 3)), rng.integers(2, size=(2, 3))
    )
    neighbors = np.column_stack([np.arange(n), rng.integers(n, size=(n, 2))])
    costs = Costs(
        4 * rng.random((5, 3), "f"), neighbors, rng.random((n, 3), "f") * np.float32([0, 3, 3])
    )
    goals = Goals(np.array([0]), np.array([3]), np.array([[0, 1]]), np.zeros((1, 2), "f"))
    links = build_links(triples, n)
    found = search(links, chains, costs, goals, beam)
    steps = [list(zip(s[:k], d[:k], strict=True)) for k, s, d in zip(*chains, strict=True)]
    plain = [plain_search(triples, some, costs, 0, 3, beam) for some in steps]
    expected = [min(answers.get(e, MAX_COST) for answers in plain) for e in range(n)]
    np.testing.assert_allclose(found.costs[0], expected, rtol=1e-5)
    for entity in np.flatnonzero(found.costs[0] < MAX_COST):  # a proof adds up to its cost
        used = zip(steps[found.chains[0, entity]], found.links[0, entity], strict=False)
        total = sum(costs.symbols[symbol, links.symbols[link]] for (symbol, _), link in used)
        total += costs.entities.ravel()[found.pairs[0, entity]].sum()
        assert total == pytest.approx(expected[entity], rel=1e-5)


def test_it_finds_a_transitive_rule_and_proves_by_it():
    steps = [(f"town {n}", "in", f"shire {n % 12}") for n in range(48)]
    steps += [(f"shire {n}", "in", f"land {n % 4}") for n in range(12)]
    leaps = [(f"town {n}", "in", f"land {n % 4}") for n in range(48)]
    model = NeuralTheoremProver(n_steps=80, random_state=0).fit(steps + leaps[8:])
    assert "in(A, B) :- in(A, C), in(C, B)." in model.rules_["rule"][:2].tolist()
    assert KBCompletionScorer(steps + leaps)(model, leaps[:8]) > 0.9
    assert model.prove(leaps[0]).witnesses == [steps[0], steps[48]]
    assert leaps[9] not in model.prove(leaps[9]).witnesses
    new = model.with_facts([("a", "in", "b"), ("b", "in", "c"), ("a", "likes", "d")])
    assert new.prove(("a", "in", "c")).witnesses == [("a", "in", "b"), ("b", "in", "c")]
    assert new.prove(("a", "in", "d")) is None


def test_a_known_rule_holds_from_either_end():
    facts = [("a", "q", "b"), ("c", "r", "b"), ("x", "p", "y")]
    model = NeuralTheoremProver([], rules="r(y, z) & q(x, z) -> p(x, y)", n_neighbors=0, n_steps=1)
    model.set_params(random_state=0).fit(facts)
    scores = model.score_candidates([("a", "p", ...), (..., "p", "c")], ["a", "c"])
    np.testing.assert_allclose(scores, [[0, 1], [1, 0]], atol=0.02)
    assert model.prove(("a", "p", "c")).witnesses == [facts[1], facts[0]]
    with pytest.raises(ValueError, match="must be a chain"):
        NeuralTheoremProver("p(A, B) :- q(A, B), r(A, B).").fit(facts)


def test_proving_over_text(example, capsys):
    found = example("text_proving")["main"](n_steps=40, n_rules=1)
    assert found["accuracy"] > 0.9
    assert found["wordings shuffled"] < 0.65
    assert found["people shuffled"] < 0.25
    assert ", city_in(C, B).]\n  _ " in capsys.readouterr().out


class Lengths(BaseEstimator):
    """It has the interface of a SentenceEncoder."""

    def encode(self, texts):
        return np.float32([[0.1, 1 / len(text)] for text in texts])


def test_mentions():
    facts = [("new_york", "in", "Q30"), ("york", "in", "uk"), ("US", "is", "Q30")]
    facts = KnowledgeBase(facts, texts={"Q30": "United States"})
    sentences = ["New York, in the United States!", "York is old.", "The UK has York."]
    with pytest.warns(UserWarning, match="1 of 3 sentences .* 'York is old.'"):
        found = read_sentences(sentences, facts)
    assert found == [("new_york", "_ in the _", "Q30"), ("uk", "the _ has _", "york")]
    with pytest.raises(TypeError, match="list of strings"):
        read_sentences("York is in the UK.", facts)
    model = NeuralTheoremProver(encoder=HashingVectorizer(n_features=8), n_neighbors=0, n_steps=1)
    proof = model.set_params(sentences=sentences[:1], random_state=0).fit(facts).prove(facts[0])
    assert proof.witnesses == found[:1]
    assert model.set_params(encoder=Lengths()).fit(facts).prove(facts[0]).witnesses == found[:1]
