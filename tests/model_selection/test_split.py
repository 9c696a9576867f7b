from collections import Counter

import numpy as np
import pytest
from hypothesis import given

from skgaifman import KnowledgeBase, add_negatives
from skgaifman._graph import table_of
from skgaifman.model_selection import RelationKFold, train_valid_test_split
from skgaifman.model_selection._split import spare_rows
from tests import reference, strategies


def test_folds_share_out_each_relation_and_class(facts):
    X, y = add_negatives(facts, n_negatives=2, random_state=0)
    X, y = np.vstack([X, X[:50]]), np.append(y, y[:50])
    folds = list(RelationKFold(3).split(X, y))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(y)))
    counts = []
    for train, test in folds:
        assert not set(map(tuple, X[train])) & set(map(tuple, X[test]))
        counts.append(Counter((row[1], row in facts) for row in set(map(tuple, X[test]))))
    for group in sum(counts, Counter()):
        assert np.ptp([count[group] for count in counts]) <= 1


def test_bad_numbers_of_folds():
    with pytest.raises(ValueError, match="n_splits must be a whole number of at least 2; got 1"):
        RelationKFold(1)
    with pytest.raises(ValueError, match="n_splits=3 is more than the 1 distinct true row"):
        list(RelationKFold(3, query="r").split([("a", "b")] * 4))


@given(strategies.graphs())
def test_spare_rows_matches_its_plain_twin(facts):
    def labels(rows):
        return {x for row in rows for x in reference.arguments(row)}, {row[1] for row in rows}

    kb = KnowledgeBase(facts)
    left, expected = set(kb), []
    for fact in kb:
        expected.append(labels(left - {fact}) == labels(facts))
        left -= {fact} if expected[-1] else set()
    assert spare_rows(table_of(kb), np.arange(len(kb))).tolist() == expected


@pytest.mark.filterwarnings("ignore:.*no test fact")
def test_split_is_a_partition_that_keeps_every_entity_in_train(facts):
    parts = train_valid_test_split(facts, valid_size=0.3, test_size=200, random_state=0)
    train, valid, test = parts
    assert (len(valid), len(test)) == (round(0.3 * len(facts)), 200)
    assert sorted([*train, *valid, *test]) == sorted(facts)
    assert train.entities.tolist() == facts.entities.tolist()
    again = train_valid_test_split(list(facts)[::-1], valid_size=0.3, test_size=200, random_state=0)
    assert again == parts


def test_chosen_relations(facts):
    _, valid, test = train_valid_test_split(facts, relations=["speaks"], random_state=0)
    assert (valid | test).relations.tolist() == ["speaks"]
    with pytest.raises(ValueError, match="Did you mean 'speaks'"):
        train_valid_test_split(facts, relations=["speak"])
    with pytest.warns(UserWarning, match=r"10 relation\(s\) get no test fact"):
        train_valid_test_split(facts, test_size=1, random_state=0)


def test_a_split_that_cannot_keep_every_entity_offers_one_that_does_not():
    facts = [(i, "r", -i) for i in range(1, 20)] + [(1, "r", 2)]
    with pytest.raises(ValueError, match=r"Only 1 facts can .* not 4.*keep_entities=False"):
        train_valid_test_split(facts)
    assert list(map(len, train_valid_test_split(facts, keep_entities=False))) == [16, 2, 2]
    with pytest.raises(ValueError, match="leaves none to train on"):
        train_valid_test_split(facts, valid_size=0.5, test_size=0.5)
    with pytest.raises(ValueError, match=r"test_size must be a share.*got 1.5"):
        train_valid_test_split(facts, test_size=1.5)


def test_each_relation_gives_its_exact_share():
    facts = [(i, r, i + 1) for r, n in {"r": 200, "s": 100, "t": 50}.items() for i in range(n)]
    _, *held = train_valid_test_split(facts, keep_entities=False, random_state=0)
    for part in held:
        assert [sum(fact[1] == r for fact in part) for r in "rst"] == [20, 10, 5]


def both_ways(n=200):
    pairs = np.random.default_rng(0).integers(60, size=(n, 2)).tolist()
    facts = [(a, "near", b) for a, b in pairs if a != b] + [(a, "owns", b) for a, b in pairs[:50]]
    return KnowledgeBase(facts + [(b, {"owns": "of"}.get(r, r), a) for a, r, b in facts if a != b])


def twin_of(fact):
    return fact[2], {"owns": "of", "of": "owns"}.get(fact[1], fact[1]), fact[0]


@pytest.mark.parametrize("keep", [True, False])
def test_twins_stay_in_one_part(keep, caplog):
    facts = both_ways() | [(i, "other", i + 1) for i in range(40)]
    parts = train_valid_test_split(facts, test_size=51, keep_twins=keep, random_state=0)
    assert (len(parts[2]), sum(map(len, parts))) == (51, len(facts))
    parts += tuple(facts[test] for _, test in RelationKFold(3, keep_twins=keep).split(facts))
    for part in parts:
        assert all(twin_of(f) in part for f in part if twin_of(f) in facts) == keep
        assert {"near", "owns", "of", "other"} == set(part.relations)
    assert set(parts[0].entities) == set(facts.entities)
    assert ("stored in both directions" in caplog.text) == keep


def test_a_relation_with_many_lone_facts_has_no_twins():
    facts = both_ways()
    facts = facts[np.random.default_rng(0).random(len(facts)) < 0.9]
    together, apart = (
        train_valid_test_split(facts, keep_twins=keep, random_state=0) for keep in (True, False)
    )
    assert together == apart
