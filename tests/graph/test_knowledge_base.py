import copy
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import train_test_split

from skgaifman import KnowledgeBase
from skgaifman.datasets import load_paper_example
from tests import reference, strategies

MIXED = [("a", "r", "b"), ("a", "u"), ("b", "t", "c", "a")]


@given(strategies.graphs(), strategies.graphs(), st.lists(strategies.rows()))
def test_behaves_as_an_ordered_set(facts, more, others):
    kb = KnowledgeBase(facts)
    assert list(kb) == list(dict.fromkeys(facts))
    assert list(kb | more) == list(facts | KnowledgeBase(more)) == list(dict.fromkeys(facts + more))
    assert [row in kb for row in facts + others] == [row in facts for row in facts + others]
    assert kb.entities.tolist() == sorted({x for f in facts for x in reference.arguments(f)})
    assert kb == KnowledgeBase(facts[::-1]) == KnowledgeBase(np.asarray(kb))
    assert (kb == kb | more) == set(more).issubset(facts)


@given(strategies.graphs(), st.integers(0, 4), st.data())
def test_neighborhood_matches_the_reference(facts, depth, data):
    kb = KnowledgeBase(facts)
    start = data.draw(st.lists(st.sampled_from(kb.entities.tolist()), max_size=3))
    assert kb.neighborhood(start, depth) == sorted(reference.neighborhood(facts, start, depth))


def test_neighborhoods_of_the_papers_example():
    kb = load_paper_example()
    assert kb.neighborhood("d4", depth=0) == ["d4"]
    assert kb.neighborhood("d4") == ["d1", "d2", "d4", "d5"]
    assert kb.neighborhood(["d3"], depth=10**9) == kb.entities.tolist()
    with pytest.raises(ValueError, match=r"Unknown entity 'D4'\. Did you mean 'd4'"):
        kb.neighborhood("D4")
    with pytest.raises(ValueError, match="depth must be a whole number of at least 0; got -1"):
        kb.neighborhood("d4", depth=-1)


def test_every_container_gives_the_same_facts():
    padded = [("a", "r", "b", None), ("a", "u", None, None), ("b", "t", "c", "a")]
    for X in (padded, iter(MIXED), np.array(padded), pd.DataFrame(padded), KnowledgeBase(MIXED)):
        assert list(KnowledgeBase(X)) == MIXED
    assert KnowledgeBase(MIXED).shape == (3, 4)
    assert KnowledgeBase(MIXED).arities == {"r": 2, "t": 3, "u": 1}


def test_labels_come_back_as_they_went_in():
    labels = ["007", "7", 7, 2.5, "nan", "None", "", "a\0b", "a\0c", ("x", 1), "\ud800", "é" * 999]
    facts = [(a, b, a) for a in labels for b in labels]
    assert [tuple(map(repr, f)) for f in KnowledgeBase(facts)] == [
        tuple(map(repr, f)) for f in facts
    ]
    assert KnowledgeBase(facts).neighborhood(("x", 1)) == [("x", 1)]
    assert list(KnowledgeBase(np.array([[1, 2, 3]]))) == [(1, 2, 3)]


def test_rows_can_be_cut():
    kb = KnowledgeBase(MIXED)
    assert kb[-1] == MIXED[-1]
    assert list(kb[[2, 0]]) == [MIXED[2], MIXED[0]]
    assert list(kb[np.array([False, True, False])]) == list(kb[1:2]) == [MIXED[1]]
    assert (kb[:1].entities.tolist(), kb[:1].shape) == (["a", "b"], (1, 3))
    first, second = train_test_split(kb, test_size=1, random_state=0)
    assert first | second == kb


def test_an_empty_cut_is_an_empty_set():
    kb = KnowledgeBase(MIXED)
    assert list(kb[:0]) == []
    assert MIXED[0] not in kb[:0]
    assert kb[:0] | kb == kb | kb[:0] == kb | [] == kb


def test_what_is_no_fact_is_not_in_it():
    assert not any(x in KnowledgeBase(MIXED) for x in ["a", 3, None, ("a", "r"), ("a", "r", [])])


def test_is_immutable():
    rows = np.array([["a", "r", "b"]], dtype=object)
    kb = KnowledgeBase(rows)
    rows[0, 0] = np.asarray(kb)[0, 2] = "changed"
    assert list(kb) == [("a", "r", "b")]
    for same in (kb, pickle.loads(pickle.dumps(kb))):
        with pytest.raises(ValueError, match="read-only"):
            same.entities[0] = "changed"
    with pytest.raises(AttributeError):
        kb.entities = []


def test_clones_are_free_and_pickles_hold_no_index(facts):
    kb = KnowledgeBase(list(facts))
    size = len(pickle.dumps(kb))
    assert facts[0] in kb
    assert len(pickle.dumps(kb)) == size
    assert list(pickle.loads(pickle.dumps(kb))) == list(copy.deepcopy(kb)) == list(kb)
    assert clone(kb) is kb
    assert sys.getsizeof(kb) > 12 * len(kb)


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ([], "facts is empty"),
        (np.empty((0, 3)), "facts is empty"),
        (pd.DataFrame(), "facts is empty"),
        ([("a",)], r"have 1 value\(s\)"),
        ([("a", "r", "b"), ()], "Row 1 of facts has a missing value"),
        ([("a", "r", "b"), (None, "r", "b")], r"Row 1 .* missing value.*\(None, 'r', 'b'\)"),
        ([("a", None, "b")], "Row 0 of facts has a missing value"),
        ([("a", "r", np.nan)], "Row 0 of facts has a missing value"),
        ([("a", "r", pd.NA)], "Row 0 of facts has a missing value"),
        ([("a", "r", None, "c")], "Row 0 of facts has a missing value"),
        ([("a", "r", "b"), ("a", "r", "b", "c")], "'r' has two arities .* 2 in row 0.* 3 in row 1"),
        (pd.DataFrame([("a", "r", "b"), ("c", "r", None)]), "Fill in the missing value"),
        (("a", "r", "b"), "Row 0 of facts is 'a', not a tuple"),
        ([{"head": "a", "relation": "r"}], "not a tuple"),
        ([("a", "r", ...)], "outside a pattern"),
        ([tuple(range(40))], "at most 32 arguments"),
    ],
)
def test_bad_facts_are_named(facts, message):
    with pytest.raises(ValueError, match=message):
        KnowledgeBase(facts)


@pytest.mark.parametrize("facts", ["facts.csv", None, 3, sparse.eye(3), [("a", "r", ["b"])]])
def test_what_is_not_rows_of_labels_is_refused(facts):
    with pytest.raises(TypeError, match="label"):
        KnowledgeBase(facts)


def test_a_union_checks_arities():
    with pytest.raises(ValueError, match="'r' has arity 2 in the graph but 1 here"):
        KnowledgeBase(MIXED) | [("a", "r")]
