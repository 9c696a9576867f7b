"""Verdicts on ``same_as`` rows, and the merged graph."""

from itertools import permutations

import pytest

from skgaifman import KnowledgeBase
from skgaifman._graph import merged, merges_of, renamed

FACTS = KnowledgeBase([("a", "r", "x"), ("b", "r", "x"), ("b", "r", "y"), ("c", "r", "z")])


def accepted(*pairs):
    return {(head, "same_as", tail): True for head, tail in pairs}


@pytest.mark.parametrize(
    ("pairs", "expected"),
    [
        ([], {}),
        (["aa"], {}),
        (["ab"], {"b": "a"}),
        (["cb", "ba"], {"a": "c", "b": "c"}),
        (["ac", "bc"], {"a": "b", "c": "b"}),
        (["ab", "ba", "xy"], {"a": "b", "y": "x"}),
        (["?a"], {"?": "a"}),
    ],
)
def test_the_head_stays_or_else_the_one_with_most_facts(pairs, expected):
    for order in permutations(pairs):
        assert merges_of(accepted(*order) | {("a", "r", "c"): True}, FACTS) == expected


def test_a_rejected_pair_within_a_cluster_is_an_error():
    with pytest.raises(ValueError, match="'c' and 'a' differ"):
        merges_of(accepted("ab", "bc") | {("c", "same_as", "a"): False}, FACTS)


def test_a_relation_is_not_renamed():
    assert renamed(("r", "r", "x", "r"), {"r": "s"}) == ("s", "r", "x", "s")


def test_a_merge_loses_no_fact_attribute_or_description():
    facts = KnowledgeBase(
        [("a", "r", "x"), ("b", "r", "x"), ("y", "r", "b"), ("a", "r", "b"), ("c", "t", "x", "b")],
        confidence=[0.5, 0.9, 1, 1, 1],
        types={"a": "person", "b": "cook", "x": "town"},
        attributes={"a": {"age": 37}, "b": {"age": 36, "height": 2}, "d": {"age": 37}},
        texts={"a": "Ada, a cook", "b": "Miss Ada, born in May", "d": ("", "Has no fact")},
        false=[("a", "r", "z"), ("y", "r", "a")],
    )
    found = merged(facts, {"a": "b", "d": "b"})
    assert list(found) == [("b", "r", "x"), ("y", "r", "b"), ("b", "r", "b"), ("c", "t", "x", "b")]
    assert found.confidence.tolist() == [0.9, 1, 1, 1]
    assert found.types == {"b": ["cook", "person"], "x": ["town"]}
    assert found.attributes.to_dict("index") == {"b": {"age": 36, "age (2)": 37, "height": 2}}
    assert found.texts == {"b": "Miss Ada, born in May\nAda, a cook\nHas no fact"}
    assert found.names == {"b": "Miss Ada"}
    assert list(found.false) == [("b", "r", "z")]


def test_a_name_that_is_only_the_old_label_does_not_name_the_entity_that_stays():
    facts = KnowledgeBase(FACTS, texts={"the a": "the a", "q7": "Bob"})
    found = merged(facts, {"the a": "a", "q7": "b"})
    assert (found.texts, found.names) == ({"a": "the a", "b": "Bob"}, {"b": "Bob"})
