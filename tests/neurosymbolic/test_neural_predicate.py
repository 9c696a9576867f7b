from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from skorch import NeuralNetClassifier
from torch import nn

from skgaifman import KnowledgeBase, Program
from skgaifman.neurosymbolic import NeuralPredicate, _diagrams

COLORS = ["Red", "is(X)"]
RULES = Program(r"""
same(X, Y) :- color(X, C), color(Y, C).
path(X, Y) :- edge(X, Y), same(X, Y).
path(X, Z) :- path(X, Y), path(Y, Z).
unique(X) :- \+ twin(X), color(X, _).
twin(X) :- X \= Y, same(X, Y).
like_a(X) :- same(X, a), \+ color(X, 'Red').
""")
EDGES = [("a", "edge", "b"), ("b", "edge", "a")]
INPUTS = pd.DataFrame(np.random.default_rng(0).normal(size=(4, 2)), list("abcd"))


def test_digits_from_their_sums(example):
    assert example("neural_predicates")["main"](n_digits=4, n_steps=30)["accuracy"] > 0.9


def test_probabilities_are_sums_over_possible_worlds():
    background = KnowledgeBase(EDGES, attributes=INPUTS)
    model = NeuralPredicate("color", COLORS, rules=RULES, background=background, n_steps=1)
    model.set_params(random_state=0).fit([("a", "same", "b")])
    rows = [(x, r, y) for r in ("same", "path") for x, y in product("abcd", repeat=2)]
    rows += [(x, r) for r in ("unique", "like_a") for x in "abcde"] + [
        ("c", "color", "is(X)"),
        ("a", "r"),
    ]
    chances = model.net_(torch.tensor(INPUTS.to_numpy("f"))).softmax(dim=1).numpy()
    expected = np.zeros(len(rows))
    for world in product(range(2), repeat=4):
        colors = [(x, "color", COLORS[c]) for x, c in zip("abcd", world, strict=True)]
        true = set(RULES.closure(EDGES + colors))
        expected += chances[range(4), world].prod() * np.array([row in true for row in rows])
    assert ((expected > 0.01) & (expected < 0.99)).sum() > 20
    np.testing.assert_allclose(model.predict_proba(rows)[:, 1], expected, atol=1e-5)


@pytest.mark.parametrize("kind", ["torch", "skorch"])
def test_a_net_of_one_s_own_is_trained_through_a_rule(kind):
    torch.manual_seed(0)
    points = np.random.default_rng(0).normal(size=(60, 2)).astype("f")
    pairs, is_right = np.arange(60).reshape(-1, 2), points[:, 0] > 0
    background = KnowledgeBase([("yes", "counts")], attributes=pd.DataFrame(points))
    if kind == "torch":
        net, values, rule = nn.Linear(2, 1), None, "right(x) & right(y) -> both(x, y)"
    else:
        net = NeuralNetClassifier(nn.Sequential(nn.Linear(2, 2), nn.Softmax(dim=1)))
        values, rule = ["no", "yes"], "right(x, v) & right(y, v) & counts(v) -> both(x, y)"
    model = NeuralPredicate("right", values, rules=rule, background=background, net=net, lr=0.2)
    X, y = [(a, "both", b) for a, b in pairs.tolist()], is_right[pairs].all(axis=1)
    fitted = clone(model).set_params(n_steps=50, random_state=0).fit(X, y)
    rows = [(n, "right", "yes")[: 2 + bool(values)] for n in range(60)]
    assert fitted.score(rows, is_right) > 0.85
    if kind == "skorch":
        np.testing.assert_array_equal(fitted.net_.predict(points), fitted.predict(rows))


def test_what_cannot_be_learned_is_refused(monkeypatch):
    model = NeuralPredicate("color", COLORS, rules=RULES, background=EDGES)
    with pytest.raises(ValueError, match="No entity has all attributes"):
        model.fit([("a", "same", "b")])
    model.set_params(background=KnowledgeBase(EDGES, attributes=INPUTS))
    with pytest.raises(ValueError, match=r"makes \('a', 'same', 'z'\) false whatever"):
        model.fit([("a", "same", "z")])
    with pytest.raises(ValueError, match="must have 2 output"):
        model.set_params(net=nn.Linear(2, 3)).fit([("a", "same", "b")])
    monkeypatch.setattr(_diagrams, "MAX_NODES", 10)
    with pytest.raises(ValueError, match="more than 10 nodes"):
        model.fit([("a", "unique")])
