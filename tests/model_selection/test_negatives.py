from collections import Counter

import numpy as np
import pytest

from skgaifman import add_negatives


def test_each_negative_changes_one_place_in_turn_and_is_unknown():
    facts = [(f"a{i}", "t", f"b{i}", f"c{i}") for i in range(20)]
    X, y = add_negatives(facts * 2, n_negatives=6, random_state=0)
    assert list(map(tuple, X[y == 1])) == facts
    changed = X[y == 0] != np.repeat(np.array(sorted(facts), dtype=object), 6, axis=0)
    assert changed.tolist() == [[1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]] * 40
    assert not set(map(tuple, X[y == 0])) & set(facts)


def test_replacements_are_uniform_over_the_graph_and_avoid_the_background():
    background = [(1, "u"), (2, "r", 3, 4)]
    X, y = add_negatives([(0,)], n_negatives=3000, query="u", background=background, random_state=0)
    counts = Counter(X[y == 0, 0])
    assert (X.shape[1], set(counts)) == (1, {2, 3, 4})
    assert min(counts.values()) > 900


def test_is_seeded_whatever_the_order(facts):
    first, second = (add_negatives(f, random_state=1)[0] for f in (facts, list(facts)[::-1]))
    np.testing.assert_array_equal(first[len(facts) :], second[len(facts) :])


def test_a_full_graph_warns():
    with pytest.warns(UserWarning, match="Made only 0 of 5 negatives"):
        assert add_negatives([("a", "r", "a")])[1].tolist() == [1]


@pytest.mark.parametrize("share", [0, 0.6])
def test_hard_copies_take_an_entity_of_the_same_place(share):
    facts = [(f"p{i}", "lives_in", f"city{i % 20}") for i in range(380)]
    X, y = add_negatives(facts, n_negatives=4, hard_share=share, random_state=0)
    tails = X[y == 0, 2][1::2]
    assert np.mean([tail.startswith("city") for tail in tails]) == pytest.approx(
        share + (1 - share) * 19 / 399, abs=0.05
    )
