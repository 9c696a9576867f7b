"""The generator of worlds that tests, training and benchmarks share."""

import sqlite3
from collections import Counter
from contextlib import closing
from functools import partial

import numpy as np
import pytest

from benchmarks.schema import impossible
from skgaifman import Constraints, KnowledgeBase
from skgaifman.datasets import make_knowledge_base
from training import corpus, worlds
from training.worlds import ERROR_KINDS, draw_shares, hide, plant_errors

MAKERS = {
    "database": worlds.make_database,
    "order": worlds.make_order,
    "undirected": worlds.make_undirected,
    "terms": worlds.make_terms,
    "exceptions": worlds.make_exceptions,
    "habits": worlds.make_habits,
    "unsure": partial(worlds.make_world, kind="unsure"),
}
rng = np.random.default_rng


def broken(facts):
    """List the facts that break what their graph declares."""
    declared, known, types = facts.constraints, set(facts), facts.types
    n_values = Counter(fact[:-1] for fact in known)
    return [
        fact
        for fact in known
        for wanted in [declared.types.get(fact[1], ())]
        for rivals in [[r for group in declared.exclusive if fact[1] in group for r in group]]
        if (fact[1] in declared.functional and n_values[fact[:-1]] > 1)
        or (fact[1] in declared.asymmetric and fact[::-1] in known)
        or (fact[1] in declared.symmetric and fact[::-1] not in known)
        or sum((fact[0], rival, *fact[2:]) in known for rival in rivals) > 1
        or any(t and types[e] != [t] for e, t in zip((fact[0], *fact[2:]), wanted, strict=False))
    ]


@pytest.mark.parametrize("name", MAKERS)
def test_a_world_is_seeded_has_about_its_size_and_obeys_what_it_declares(name):
    made = [MAKERS[name](200, rng(seed)) for seed in range(30)]
    assert list(MAKERS[name](200, rng(0))) == list(made[0]) != list(made[1])
    assert 130 < np.median([len(facts) for facts in made]) < 300
    assert [broken(facts) for facts in made] == [[]] * 30
    declaring = sum(bool(facts.constraints) for facts in made)
    assert 0 < declaring < 30 or name in ("habits", "unsure")


def test_many_relations_and_some_graphs_lack_nothing():
    facts, random = make_knowledge_base(10, random_state=0), rng(0)
    shares = np.array([list(draw_shares(facts, random).values()) for _ in range(400)])
    assert 0.55 < shares.max() <= 0.6
    assert 0.15 < (shares == 0).all(axis=1).mean() < 0.25 < (shares == 0).mean() < 0.5


@pytest.mark.parametrize("together", [True, False])
def test_twins_are_hidden_together_or_apart(together):
    pairs = [(a, a + 1) for a in range(100)]
    rows = [
        f for a, b in pairs for f in [(a, "up", b), (b, "down", a), (a, "by", -b), (-b, "by", a)]
    ]
    facts = KnowledgeBase(rows, constraints=Constraints(symmetric=["by"]))
    observed, hidden, _ = hide(facts, rng(0), twins_together=together)
    assert observed | hidden == facts
    assert 0 < len(hidden) == len(facts) - len(observed)
    assert observed.constraints == facts.constraints
    back, gone = {"up": "down", "down": "up", "by": "by"}, set(hidden)
    assert all((t, back[r], h) in gone for h, r, t in gone) == together


@pytest.mark.parametrize("kind", ERROR_KINDS)
def test_planted_errors_are_false_and_replace_their_originals(kind):
    truth = KnowledgeBase(make_knowledge_base(60, noise=0, random_state=0), types={"x": "thing"})
    known = hide(truth, rng(0)).observed
    facts, originals = plant_errors(known, 0.1, 0, kinds=[kind], truth=truth)
    assert originals == plant_errors(known, 0.1, 0, kinds=[kind], truth=truth).originals
    assert len(originals) == round(0.1 * len(known))
    assert set(facts) - set(truth) == set(originals)
    assert set(known) - set(facts) == set(originals.values())
    assert facts.types == truth.types
    places = {fact[:2] for fact in known}, {fact[1:] for fact in known}
    is_typed = all(fact[:2] in places[0] and fact[1:] in places[1] for fact in originals)
    assert is_typed == (kind in ("typed", "common"))


def test_a_wrong_edge_can_be_stored_both_ways_and_beside_its_original():
    edges = [(a, "by", a + 1) for a in range(50)]
    clean = KnowledgeBase(edges + [edge[::-1] for edge in edges])
    facts, originals = plant_errors(clean, 0.1, 0, with_twins=True, keep_originals=True)
    assert set(facts) == set(clean) | set(originals) == {fact[::-1] for fact in facts}
    assert len(originals) >= 10
    with pytest.raises(ValueError, match="kinds must list"):
        plant_errors(clean, 0.1, 0, kinds="any")


def test_the_corpus_knows_the_truth_of_generated_graphs_alone(monkeypatch):
    truth = make_knowledge_base(30, random_state=0)
    family = corpus.Family(lambda *_: truth, 1, (20, 30), 10)
    monkeypatch.setattr(
        corpus, "FAMILIES", {"made": family, "public": family._replace(missing=0.2)}
    )
    made, public = (corpus.make(name, rng(1)) for name in ("made", "public"))
    assert made.observed | made.hidden == truth == public.observed
    assert len(made.hidden) > 0
    assert public.hidden is None


def test_no_graph_that_is_kept_for_testing_is_trained_on():
    kept = [
        "nell23k",
        "wd-singer",
        "ilpc",
        "nations",
        "nl27k",
        "chinook",
        "music",
        "icews14",
        "cora",
        "_ind",
    ]
    assert [name for name in corpus.FAMILIES if any(part in name for part in kept)] == []


def test_a_database_rules_out_wrong_tables_and_second_values(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "a.sqlite")) as database:
        database.executescript("""
            CREATE TABLE a(id INTEGER PRIMARY KEY);
            CREATE TABLE b(id INTEGER PRIMARY KEY, a_id REFERENCES a, kind TEXT);
            CREATE TABLE ab(a_id REFERENCES a, b_id REFERENCES b);
            INSERT INTO b VALUES (1, 1, 'x'), (2, NULL, NULL);""")
    possible = [("b/2", "b.a_id", "a/1"), ("b/2", "b.kind", "x/y"), ("a/1", "ab", "b/1")]
    wrong = [("b/1", "b.a_id", "a/2"), ("b/1", "b.kind", "y"), ("a/2", "b.a_id", "a/1")]
    wrong += [("b/2", "b.a_id", "b/1"), ("b/2", "b.kind", "a/1"), ("b/1", "ab", "a/1")]
    assert impossible(path, possible + wrong) == [False] * 3 + [True] * 6
