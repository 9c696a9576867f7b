import pickle
from itertools import product

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score

from skgaifman import KnowledgeBase, Program, ProgramLearner, load, save
from skgaifman.reasoning.induction import _learning
from training.worlds.recursive_tasks import TASKS, make_task

NUMBERS = [(n, "next", n + 1) for n in range(30)] + [(0, "zero")]
X, EVEN = [(n,) for n in range(30)], [n % 2 == 0 for n in range(30)]


@pytest.fixture(autouse=True)
def narrow_beams(monkeypatch):
    """Without an exact program, wider beams would be tried for seconds."""
    monkeypatch.setattr(_learning, "WIDTHS", _learning.WIDTHS[:2])


@pytest.mark.parametrize(("name", "n_wrong"), [*product(TASKS, [0]), ("ancestor", 20)])
def test_recursive_programs_are_exact_on_a_new_larger_graph(name, n_wrong):
    facts, X, y = make_task(name, 60, seed=7)
    y[np.random.default_rng(0).permutation(len(y))[:n_wrong]] ^= True
    model = ProgramLearner(name, background=facts, random_state=0).fit(X, y)
    facts, X, y = make_task(name, 100, seed=8)
    assert model.with_facts(facts).score(X, y) == 1
    assert len(model.program_) <= 4


@pytest.mark.parametrize(
    "rules",
    [
        "t(X, Y) :- parent(P, X), parent(P, Y), X \\= Y.",
        "t(X, Y) :- parent(X, Y), \\+ parent(Y, _).",
        "t(X, Y) :- parent(X, Z), parent(Z, Y), colour(X, red).",
        "t(X, Y) :- parent(P, X), parent(P, Y). t(X, Y) :- parent(A, X), t(A, B), parent(B, Y).",
    ],
    ids=["inequality", "negation", "constant", "same generation"],
)
def test_other_kinds_of_rule(rules):
    def world(n, seed):
        rng = np.random.default_rng(seed)
        facts = [(int(rng.integers(c // 3, c // 2 + 1)), "parent", c) for c in range(2, n)]
        facts += [(c, "colour", str(rng.choice(["red", "blue", "green"]))) for c in range(n)]
        true = {(f[0], f[2]) for f in Program(rules).closure(facts) if f[1] == "t"}
        pairs = list(product(range(n), repeat=2))
        return facts, pairs, [pair in true for pair in pairs]

    facts, X, y = world(40, 0)
    model = ProgramLearner("t", background=facts, random_state=0).fit(X, y)
    facts, X, y = world(50, 1)
    assert model.with_facts(facts).score(X, y) == 1


def test_random_labels_give_no_rule():
    facts, X, y = make_task("ancestor", 40, seed=0)
    y = np.random.default_rng(0).permutation(y)
    model = ProgramLearner("t", background=facts, random_state=0).fit(X, y)
    assert not len(model.program_)
    assert not model.predict(X).any()


def test_the_target_s_own_facts_and_types_are_not_used():
    stated = KnowledgeBase(NUMBERS + [(n, "even") for n in (0, 1, 2, 4)], types={3: "even"})
    model = ProgramLearner("even", background=stated).fit(X, EVEN)
    assert model.predict([(1,), (3,), (30,), ("stranger",)]).tolist() == [0, 0, 1, 0]


def test_the_budget_ends_the_search():
    model = ProgramLearner("even", background=NUMBERS, max_time=1e-9).fit(X, EVEN)
    assert model.timed_out_
    assert not len(model.program_)


def test_it_cross_validates_pickles_and_saves(tmp_path):
    model = ProgramLearner("is even", background=NUMBERS, random_state=0)
    assert cross_val_score(model, X, EVEN, cv=3).tolist() == [1, 1, 1]
    save(model.fit(X, EVEN), tmp_path / "model.gaifman")
    for same in (load(tmp_path / "model.gaifman"), pickle.loads(pickle.dumps(model))):
        assert same.program_ == model.program_ == Program(str(model.program_))
        assert same.predict(X).tolist() == EVEN


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({}, None, "No row is false"),
        ({"max_time": 0}, EVEN, "max_time"),
        ({"max_body": 0}, EVEN, "max_body"),
        ({"query": "zero(s1)"}, EVEN, "name of a relation"),
    ],
)
def test_bad_input(options, y, message):
    with pytest.raises(ValueError, match=message):
        ProgramLearner("even", background=NUMBERS).set_params(**options).fit(X, y)
