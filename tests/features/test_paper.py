import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skgaifman import GaifmanTransformer, KnowledgeBase
from skgaifman.datasets import load_paper_example
from skgaifman.features import PaperFeatures, _paper_kernels
from tests import reference, strategies


class Plain:
    """Any family's twin: it evaluates the family's names, as text, on the listed facts."""

    def __init__(self, family):
        self.family = family

    def fit(self, graph, arity):
        self.names = self.family.fit(graph, arity).get_feature_names_out()
        return self

    def get_feature_names_out(self):
        return self.names

    def transform(self, neighborhoods):
        return [
            [reference.holds(name, one.arguments, one.facts) for name in self.names]
            for one in neighborhoods
        ]


def assert_twins(facts, rows, graph=None, **params):
    fast, slow = (
        GaifmanTransformer(features=[family], sparse_output=False, random_state=0, **params)
        .fit(facts)
        .with_facts(graph or facts)
        .transform(rows)
        for family in (PaperFeatures(), Plain(PaperFeatures()))
    )
    np.testing.assert_array_equal(fast, slow)
    return fast


@given(strategies.graphs(), st.none() | st.integers(3, 8), st.integers(0, 2), st.data())
def test_each_column_is_the_formula_that_names_it(facts, k, depth, data):
    assert_twins(facts, data.draw(strategies.asked(facts)), k=k, depth=depth, w=2)


@given(strategies.graphs(), strategies.graphs(), st.data())
def test_columns_keep_their_meaning_on_a_graph_with_other_relations(facts, other, data):
    assert_twins(facts, data.draw(strategies.asked(facts)), graph=other)


def test_hubs_that_stay_and_hubs_that_change(monkeypatch):
    monkeypatch.setattr(_paper_kernels, "ONES_PER_ROW", 0)  # so that the output must grow too
    rng = np.random.default_rng(0)
    facts = [(hub, "rs"[rng.integers(2)], i) for hub in "ab" for i in rng.permutation(200)[:150]]
    facts += [(i, "rs"[i % 2], i + 1) for i in range(200)]
    rows = [("a", "r", i) for i in range(30)] + [("ab"[i % 2], "s", i) for i in range(30)]
    assert assert_twins(facts, [*rows, ("a", "r", "b")], k=6).any(axis=0).sum() > 10


def test_more_columns_than_one_summary_word_covers():
    facts = [("a", f"r{i}", "b") for i in range(600)]
    row = GaifmanTransformer(features="paper").fit(facts).transform([("a", "r0", "b")])
    assert row.indices.tolist() == [8 * r + c for r in range(1, 600) for c in (0, 2, 5)] + [4800]


def test_the_papers_example():
    transformer = GaifmanTransformer(features="paper").fit(load_paper_example())
    row = transformer.transform([("d4", "studentOf", "d2")])
    assert set(transformer.get_feature_names_out()[row.indices]) == {
        "exists x: introducedBy(x, s1, s2)",
        "exists x, y: introducedBy(x, s1, y)",
        "exists x, y: introducedBy(x, y, s2)",
        "exists x: livesIn(s1, x)",
        "exists x: livesIn(s2, x)",
        "exists x: studentOf(x, s2)",
        "exists x: worksAt(s2, x)",
        "[studentOf]",
    }


@pytest.mark.parametrize(
    ("relation", "written"),
    [("/film/genre", "`/film/genre`"), ("a`b", "`a``b`"), ("exists", "`exists`"), (3, "`3`")],
)
def test_odd_relation_names_are_quoted(relation, written):
    family = PaperFeatures().fit(KnowledgeBase([("a", relation, "b")]), 2)
    assert family.get_feature_names_out()[0] == f"{written}(s1, s2)"
