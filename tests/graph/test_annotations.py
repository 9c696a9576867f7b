import pickle

import numpy as np
import pandas as pd
import pytest

from skgaifman import KnowledgeBase, add_negatives, disjoint_union
from skgaifman.model_selection import RelationKFold, train_valid_test_split

FACTS = [(i, "next", (i + step) % 20) for i in range(20) for step in (1, 2)]
SURE = dict(zip(FACTS, np.linspace(0, 1, len(FACTS)), strict=True))
KB = KnowledgeBase(
    FACTS, confidence=list(SURE.values()), types={0: ["a", "b"]}, attributes={1: {"age": 3}}
)


def test_side_information_survives_splits_unions_and_pickling():
    parts = [*train_valid_test_split(KB, random_state=0), KB[next(RelationKFold().split(KB))[1]]]
    for part in [*parts, parts[0] | parts[2], pickle.loads(pickle.dumps(KB))]:
        assert part.confidence.tolist() == [SURE[fact] for fact in part]
        assert part.types == {0: ["a", "b"]}
        assert part.attributes.to_dict() == {"age": {1: 3}}


def test_a_repeated_fact_keeps_its_highest_confidence():
    assert KnowledgeBase(FACTS[:1] * 3, confidence=[0.2, 0.7, 0.4]).confidence.tolist() == [0.7]


@pytest.mark.parametrize(
    "attributes",
    [
        {1: {"age": 3, "size": np.nan}},
        [(1, "age", 3)],
        pd.DataFrame({"age": [3, np.nan]}, index=[1, 2]),
    ],
)
def test_each_form_of_attributes(attributes):
    assert KnowledgeBase(FACTS, attributes=attributes).attributes.to_dict() == {"age": {1: 3}}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"confidence": [1.5] * 40}, "1.5"),
        ({"confidence": [np.nan] * 40}, "nan"),
        ({"confidence": [1]}, "40"),
        ({"attributes": {1: {"age": "old"}}}, "old"),
        ({"attributes": {1: {"age": np.inf}}}, "inf"),
        ({"types": "person"}, "types"),
    ],
)
def test_bad_side_information_is_named(given, message):
    with pytest.raises((ValueError, TypeError), match=message):
        KnowledgeBase(FACTS, **given)


def test_a_disjoint_union_keeps_entities_and_negatives_apart():
    union = disjoint_union({"a": KB, "b": FACTS})
    assert (len(union), len(union.entities), union.types) == (80, 40, {("a", 0): ["a", "b"]})
    X, y = add_negatives(union, random_state=0)
    assert (y == 0).sum() > 100
    assert all(head[0] == tail[0] for head, _, tail in X)
