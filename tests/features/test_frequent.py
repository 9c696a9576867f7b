import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from skgaifman import GaifmanClassifier, GaifmanTransformer, KBCompletionScorer
from skgaifman.datasets import PLANTED_RULES
from skgaifman.features import FrequentPaths
from skgaifman.features.sampling import _subgraph
from tests import reference, strategies
from tests.features.test_paper import Plain

DENSE = st.lists(strategies.rows(entities=strategies.ENTITIES[:5]), min_size=12, max_size=20)


class PlainCounts(Plain):
    def transform(self, neighborhoods):
        return [
            [len(reference.groundings(name, one.arguments, one.facts)) for name in self.names]
            for one in neighborhoods
        ]


def values(family, facts, rows, k):
    transformer = GaifmanTransformer(features=[family], k=k, sparse_output=False, random_state=0)
    return transformer.fit(facts).transform(rows)


@given(DENSE, st.none() | st.integers(3, 5), st.booleans(), st.data())
def test_each_column_is_the_formula_that_names_it(facts, k, counts, data):
    family, rows = FrequentPaths(n_paths=5, counts=counts), data.draw(strategies.asked(facts))
    twin = (PlainCounts if counts else Plain)(family)
    np.testing.assert_array_equal(values(family, facts, rows, k), values(twin, facts, rows, k))


def test_too_little_room_changes_nothing(facts, monkeypatch):
    expected = values(FrequentPaths(counts=True), facts, facts[:40], 20)
    monkeypatch.setattr(_subgraph, "ROOM", 1)
    np.testing.assert_array_equal(
        values(FrequentPaths(counts=True), facts, facts[:40], 20), expected
    )
    assert expected.max() > 1


def test_planted_rules_are_found(facts):
    names = FrequentPaths().fit(facts, 2).get_feature_names_out()
    assert {body for body, _ in PLANTED_RULES.values()} <= set(names)


def test_mixed_paths_help_the_classifier(facts, train, held_out):
    def mrr(features):
        model = GaifmanClassifier(LogisticRegression(), features=features, random_state=0)
        return KBCompletionScorer(facts)(model.fit(train), held_out)

    assert mrr(["paper", FrequentPaths()]) > mrr("paper") + 0.01


def test_bad_parameters_are_named(facts):
    with pytest.raises(ValueError, match="max_length must be at most 8; got 9"):
        FrequentPaths(9).fit(facts, 2)
