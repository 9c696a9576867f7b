from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from skgaifman import KnowledgeBase
from skgaifman._graph import graph_of
from skgaifman._graph._input import parse_rows
from skgaifman.features.sampling import _neighborhoods
from skgaifman.features.sampling._neighborhoods import sample, sampling_config
from tests import reference, strategies


def samples_of(facts, rows, k, depth=1, n_draws=1, seed=0):
    """Return a list of neighbourhoods for each row."""
    graph, table = graph_of(KnowledgeBase(facts)), parse_rows(rows)
    plan, result = sampling_config(k, depth, n_draws, seed, table.width), []
    for batch, counts in sample(graph, graph.encode(table), plan):
        stream = iter(batch)
        result += [[next(stream) for _ in range(count)] for count in counts]
    return result


@given(strategies.graphs(), st.none() | st.integers(3, 8), st.integers(0, 3), st.data())
def test_samples_are_among_those_the_reference_can_draw(facts, k, depth, data):
    rows = data.draw(strategies.asked(facts))
    for row, samples in zip(rows, samples_of(facts, rows, k, depth, n_draws=3), strict=True):
        rest, own = set(facts) - {row}, reference.arguments(row)
        whole = reference.neighborhood(rest, own, depth)
        possible = reference.sample_distribution(rest, own, k or 99, depth)
        assert len(samples) == (1 if k is None or len(whole) <= k else 3)
        for one in samples:
            assert one.arguments == own
            assert one.entities in possible
            assert one.facts == reference.induced(rest, one.entities)


def star(center, leaves):
    return [(center, "r", leaf) for leaf in leaves]


@pytest.mark.parametrize(
    ("facts", "row", "k", "depth"),
    [
        (star("a", "cdefb") + star("b", "efgh"), ("a", "r", "b"), 6, 1),  # overlap
        (star("a", "cdefghi") + star("b", "c"), ("a", "r", "b"), 7, 1),  # a long top-up
        (star("a", "acdefg"), ("a", "r", "a"), 4, 1),
        (star("a", "def") + star("b", "fg") + star("c", "ah"), ("a", "t", "b", "c"), 7, 1),
        (star("a", "bcd") + star("c", "ef") + star("b", "eg"), ("a", "r", "b"), 5, 2),
    ],
)
def test_distribution_is_the_papers(facts, row, k, depth):
    chances = reference.sample_distribution(set(facts) - {row}, reference.arguments(row), k, depth)
    counts = Counter(one.entities for one in samples_of(facts, [row], k, depth, n_draws=4000)[0])
    assert set(counts) == set(chances)
    assert (
        chisquare([counts[s] for s in chances], [4000 * float(p) for p in chances.values()])[1]
        > 1e-3
    )


def test_seed_and_tuple_both_key_the_draw():
    facts = star("hub", range(100)) + star("a", "x") + star("b", "x")
    draws = [
        samples_of(facts, [("hub", "r", other)], 10, seed=seed)[0][0].entities - {other}
        for seed in (0, 1)
        for other in "ab"
    ]
    assert len(set(draws)) == 4


@pytest.mark.parametrize("k", [6, None])
@pytest.mark.parametrize("depth", [1, 2])
def test_full_buffers_change_nothing(facts, monkeypatch, k, depth):
    rows = list(facts)[:12]
    expected = samples_of(facts, rows, k, depth, n_draws=2)
    monkeypatch.setattr(_neighborhoods, "BATCH_MEMBERS", 10)
    assert samples_of(facts, rows, k, depth, n_draws=2) == expected
