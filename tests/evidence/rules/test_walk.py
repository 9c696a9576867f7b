from itertools import product

import numpy as np
import pytest
from hypothesis import given

from skgaifman.evidence.rules._confidence import (
    BUCKET_PRIOR,
    LEARNING_RATE,
    SMOOTHING,
    Search,
    adjusted_confidence,
    estimate_rules,
)
from skgaifman.evidence.rules._walk import N_BUCKETS, allocate_walks, walk
from tests.evidence.rules import plain

TRIE = plain.trie_of([*product(plain.ROLES, repeat=3), (0, 1, 0, 1), (2, 2, 1, 3, 0)])

SEARCH = Search(np.ones(9, int), 0.1)


def walked(graph, trie, source, width=100, key=0):
    walks = allocate_walks(graph, trie, width)
    walk(graph, trie, source, 0, width, np.uint64(key), -1, walks)
    return [
        {
            int(walks.entities[a]): (walks.counts[a], walks.chances[a], walks.returns[a])
            for a in range(start, stop)
        }
        for start, stop in zip(walks.starts, walks.starts[1:], strict=False)
    ]


@given(plain.graphs())
def test_the_walk_matches_the_reference(facts):
    for node, found in enumerate(walked(plain.adjacency(facts), TRIE, 0)):
        expected = plain.arrivals(facts, 0, TRIE.path(node))
        assert found.keys() == expected.keys()
        assert all(found[entity] == pytest.approx(expected[entity]) for entity in found)


def test_sampling_at_hubs_is_bounded_and_unbiased():
    facts = [(0, 0, i) for i in range(1, 61)] + [
        (i, 1, 61 + i % 5 + j) for i in range(1, 61) for j in (0, 1)
    ]
    graph, trie = plain.adjacency(facts), plain.trie_of([(0, 2)])
    runs = [walked(graph, trie, 0, width=7, key=key) for key in range(1500)]
    assert {len(run[1]) for run in runs} == {7}
    for entity, expected in plain.arrivals(facts, 0, (0, 2)).items():
        mean = np.mean([run[2].get(entity, (0, 0, 0)) for run in runs], axis=0)
        assert mean == pytest.approx(expected, rel=0.08)


def plain_estimate(facts, trie, role, sources):
    n_nodes = len(trie.roles)
    predicted, right = np.zeros((2, n_nodes, 2, N_BUCKETS))
    back_predicted, back_right = np.zeros((2, n_nodes, N_BUCKETS))
    weights, squares = np.zeros((2, n_nodes, 2, N_BUCKETS + 1))
    for at, source in enumerate(sources):
        answers = plain.links(facts)[source, role]
        asked, features = answers[at % 2 :: 2] if len(answers) > 1 else answers, {}
        for node in range(1, n_nodes):
            recursive = trie.path(node)[0] == role
            reached = plain.arrivals(facts, source, trie.path(node), asked if recursive else ())
            for entity, (_, chance, back) in reached.items():
                bucket, weight = plain.bucket(chance), 1
                linked = plain.is_linked(facts, source, role, entity)
                if recursive and entity in answers:
                    weight = (entity in asked) * len(answers) / len(asked)
                predicted[node, linked, bucket] += weight
                right[node, linked, bucket] += weight * (entity in answers)
                back_predicted[node, plain.bucket(back)] += weight
                back_right[node, plain.bucket(back)] += weight * (entity in answers)
                features.setdefault(entity, np.zeros(weights.shape))[node, linked, [bucket, -1]] = 1
        odds = {entity: np.exp((x * weights).sum()) for entity, x in features.items()}
        wrong, found = set(odds) - set(answers), set(odds) & set(asked)
        gradient = np.zeros(weights.shape)
        for answer in found:
            total = 1 + sum(odds[entity] for entity in [answer, *wrong])
            expected = sum(odds[entity] * features[entity] for entity in [answer, *wrong]) / total
            gradient += (expected - features[answer]) / len(found) ** 0.5
        squares += gradient**2
        weights -= LEARNING_RATE * gradient / (squares + 0.1) ** 0.5
    confidence = right.sum(axis=(1, 2)) / (predicted.sum(axis=(1, 2)) + SMOOTHING)
    split = right.sum(axis=2) / (predicted.sum(axis=2) + SMOOTHING)
    prior = BUCKET_PRIOR * confidence[:, None]
    return (
        confidence,
        (right.sum(axis=1) + prior) / (predicted.sum(axis=1) + BUCKET_PRIOR),
        (back_right + prior) / (back_predicted + BUCKET_PRIOR),
        (right + BUCKET_PRIOR * split[..., None]) / (predicted + BUCKET_PRIOR),
        weights[..., :-1] + weights[..., -1:],
    )


@given(plain.graphs())
def test_confidences_and_weights_match_the_reference(facts):
    trie = plain.trie_of([(0, 1, 0), (0, 2), (2, 3, 0), (1,), (3, 0)])
    sources = sorted({h for h, r, _ in facts if r == 0}) * 2
    rules = estimate_rules(plain.adjacency(facts), trie, 0, np.array(sources), SEARCH, 100, seed=0)
    for found, expected in zip(rules[1:6], plain_estimate(facts, trie, 0, sources), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_path_gets_no_credit_for_passing_through_the_answer():
    # Each answer lies on a triangle, so 0, 2, 2, 2 reaches it only by starting with it.
    facts = []
    for s, a, b, c in np.arange(80).reshape(20, 4).tolist():
        facts += [(s, 0, a), (a, 1, b), (b, 1, c), (c, 1, a)]
    trie = plain.trie_of([(0, 2, 2, 2)])
    rules = estimate_rules(
        plain.adjacency(facts), trie, 0, np.arange(0, 80, 4), SEARCH, 100, seed=0
    )
    assert not rules.confidence.any()


@pytest.mark.parametrize(
    ("support", "cases", "n_met", "base_rate", "least", "most"),
    [
        (29, 29, 5000, 0.03, 0.96, 0.97),  # too many cases for chance, whatever the search
        (3, 3, 1, 0.01, 0.79, 0.8),  # three cases of the only rule give 4 / 5 at most
        (3, 3, 5000, 0.1, 0.1, 0.11),  # and of one among thousands, hardly more than a guess
        (0, 9, 1, 0.5, 0, 0),
    ],
)
def test_a_confidence_allows_for_its_cases_and_the_search(
    support, cases, n_met, base_rate, least, most
):
    assert (
        least <= adjusted_confidence(np.array(support), np.array(cases), n_met, base_rate) <= most
    )


def test_costly_poor_paths_are_dropped_and_the_others_keep_their_counts():
    facts = [(s, r, 100 + s) for s in range(40) for r in (0, 1)]
    facts += [(s, 2, t) for s in range(40) for t in range(100, 140)]
    graph, trie = plain.adjacency(facts), plain.trie_of([(2,), (4,)])
    whole, cut = (
        estimate_rules(graph, trie, 0, np.arange(40), SEARCH, 100, 0, max_steps)
        for max_steps in (np.inf, 10)
    )
    assert (whole.trie.roles[1:].tolist(), cut.trie.roles[1:].tolist()) == ([2, 4], [2])
    assert whole.cases.tolist() == [0, 40, 1600]
    assert cut.support[1] == whole.support[1] == 40
