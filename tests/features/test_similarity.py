import networkx as nx
import numpy as np
import pytest

from skgaifman import GaifmanTransformer
from skgaifman.baselines import Similarity
from skgaifman.features import SimilarityFeatures
from skgaifman.features._similarity import INDICES

GRAPH = nx.Graph(nx.karate_club_graph().edges)
FACTS = [(a, "rs"[b % 2], b) for a, b in GRAPH.edges] + [(1, "r", 0), (5, "r", 5)]


def expected(graph, index, source):
    nodes = sorted(graph)
    A, at = nx.to_numpy_array(graph, nodes), nodes.index(source)
    degrees, pairs = A.sum(axis=1), [(source, node) for node in nodes]
    B = 0.5 * A / np.linalg.eigvalsh(A)[-1]
    katz = np.linalg.inv(np.eye(len(A)) - B) - np.eye(len(A))

    def three_steps(M):
        return (M + M @ M + M @ M @ M)[at]

    return {
        "common_neighbors": lambda: [len(set(graph[a]) & set(graph[b])) for a, b in pairs],
        "adamic_adar": lambda: [
            a != b and next(nx.adamic_adar_index(graph, [(a, b)]))[2] for a, b in pairs
        ],
        "preferential_attachment": lambda: [
            v for *_, v in nx.preferential_attachment(graph, pairs)
        ],
        "katz": lambda: katz[at],
        "local_katz": lambda: three_steps(B),
        "leicht_holme_newman": lambda: katz[at] / degrees / degrees[at],
        "pagerank": lambda: [
            v for _, v in sorted(nx.pagerank(graph, personalization={source: 1}).items())
        ],
        "local_random_walk": lambda: (
            2 * degrees[at] / degrees.sum() * three_steps(A / degrees[:, None])
        ),
    }[index]()


@pytest.mark.parametrize("index", INDICES)
def test_baselines_match_networkx_or_their_closed_forms(index):
    scores = Similarity(index).fit(FACTS).score_candidates([(0, "r", ...), (..., "s", 0)])
    np.testing.assert_allclose(
        scores[:, 1:], [expected(GRAPH, index, 0)[1:]] * 2, rtol=2e-3, atol=1e-4
    )


def test_features_are_the_indices_of_each_sample_without_the_own_fact():
    rows = [(0, "r", 2), (4, "r", 33), (30, "s", 33)]
    model = GaifmanTransformer(k=None, features=[SimilarityFeatures()], sparse_output=False).fit(
        FACTS
    )
    for (a, _, b), found in zip(rows, model.transform(rows), strict=True):
        graph = nx.restricted_view(GRAPH, [], [(a, b)])
        graph = graph.subgraph({a, b, *graph[a], *graph[b]})
        wanted = [expected(graph, index, a)[sorted(graph).index(b)] for index in INDICES]
        np.testing.assert_allclose(found[: len(INDICES)], wanted, rtol=5e-3, atol=1e-4)
