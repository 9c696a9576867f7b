from itertools import product
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skgaifman import KnowledgeBase
from skgaifman._graph.sql import _engine, _select
from skgaifman.logic import And, Equals, Exists, Or, Variable
from tests import strategies
from tests.logic import plain


@settings(max_examples=150)
@given(strategies.dense_graphs(), strategies.formulas())
def test_select_equals_brute_force(facts, formula):
    kb, free = KnowledgeBase(facts), formula.free_variables
    if loose := tuple(sorted(free - {"s1", "s2"})):
        formula = Exists(loose, formula)
    if "s2" in free:
        formula = And((formula, Equals((Variable("s1"), Variable("s1")))))
    tuples = product(kb.entities, repeat=len(formula.free_variables))
    assert kb.select(formula) == [
        t for t in tuples if plain.value(formula, t, kb.entities, set(facts))
    ]


def test_types_numbers_and_relation_variables():
    kb = KnowledgeBase([(1, "r", 2), (2, "r", 1), (2, "s", 3)], types={2: "even"})
    assert kb.select("even(s1) & r(s1, '1')") == [(2,)]
    assert kb.select("exists R: R(s1, s2) & ~R(s2, s1)") == [(2, 3)]
    assert (kb.select("exists x: s(x, '3')"), kb.select("s('1', '3')")) == ([()], [])


def test_labels_never_reach_the_sql():
    odd = "'); DROP TABLE facts; --"
    kb = KnowledgeBase([(odd, odd, "b")])
    assert kb.select(f"`{odd}`('{odd.replace(chr(39), 2 * chr(39))}', s1)") == [("b",)]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("knos(s1, s2)", "Unknown relation 'knos'.*Did you mean 'knows'"),
        ("knows(s1)", "has arity 2"),
        ("knows(s1, x)", "bind it with `exists`"),
        ("knows(s1, s3)", "leave no number out"),
        ("knows(s1, 'nobody')", "Unknown entity 'nobody'"),
        ("~knows(s1, s2) & ~knows(s2, s3)", "limit of 100,000 ways to match"),
        ("exists x: knows(x, s1) & knows(x, s2)", "limit of 5,000 answers"),
        ("exists x: knows(x, s1) & knows(x, s2) & knows(x, s3)", "limit of 100,000 ways to match"),
        ("exists R, S: R(s1, s2) & S(s2, s1)", "4 cases.* limit is 3"),
    ],
)
def test_bad_queries_are_refused(monkeypatch, formula, message):
    monkeypatch.setattr(_select, "MAX_ROWS", 5000)
    monkeypatch.setattr(_engine, "MAX_ROWS", 5000)
    monkeypatch.setattr(_select, "MAX_RULES", 3)
    facts = [("hub", "knows", str(i)) for i in range(100)] + [("hub", "is", "hub")]
    with pytest.raises(ValueError, match=message):
        KnowledgeBase(facts).select(formula)


@settings(max_examples=25, deadline=None)
@given(strategies.dense_graphs(), st.lists(strategies.formulas(), min_size=3, max_size=3))
def test_a_conjunction_of_choices_joined_in_pairs_equals_brute_force(facts, parts):
    kb, both = KnowledgeBase(facts), Equals((Variable("s1"), Variable("s2")))
    formula = And((Or(tuple(parts[:2])), Or((*parts[1:], both))))
    if loose := tuple(sorted(formula.free_variables - {"s1", "s2"})):
        formula = Exists(loose, formula)
    with mock.patch.object(_engine, "MAX_JOIN", 2):
        found = kb.select(formula)
    tuples = product(kb.entities, repeat=2)
    assert found == [t for t in tuples if plain.value(formula, t, kb.entities, set(facts))]


def test_long_formulas():
    kb = KnowledgeBase([(n, "ab"[n % 2], n + 1) for n in range(30)])

    def chain(n):
        steps = (f"(a(s{i}, s{i + 1}) | b(s{i}, s{i + 1}))" for i in range(1, n))
        return " & ".join(steps)

    assert kb.select(chain(25)) == [tuple(range(n, n + 25)) for n in range(7)]
    steps = (f"{'ab'[i % 2]}(s{i}, s{i + 1}) & ~a(s{i + 1}, s{i})" for i in range(1, 25))
    assert kb.select(" & ".join(steps)) == [tuple(range(n, n + 25)) for n in (1, 3, 5)]


@pytest.mark.parametrize(
    "part", ["(exists x: a(s1, x) | exists y: b(s1, y))", "(exists x: a(s1, x))"]
)
def test_two_hundred_conditions(part):
    kb = KnowledgeBase([(n, r, m) for n in range(5) for m in range(10) for r in "ab"])
    assert kb.select(" & ".join([part] * 200)) == [(n,) for n in range(5)]
