"""Undirected graphs, with each edge stored in both directions."""

import numpy as np
from scipy.spatial import KDTree

from skgaifman import Constraints, KnowledgeBase
from skgaifman._utils.types import Ints
from training.worlds.sampling import as_facts, categories, fellows, log_uniform

#: The share of these graphs whose source declares them undirected.
DECLARED = 0.5


def make_undirected(n_facts: int, rng: np.random.Generator) -> KnowledgeBase:
    """Generate up to three kinds of edge: random, clustered, preferential or between near nodes."""
    n_relations = rng.choice([1, 1, 1, 2, 3])
    n_edges = max(n_facts // 2 // n_relations, 5)
    n = max(int(2 * n_edges / log_uniform(rng, 1.5, 16)), int(2.5 * n_edges**0.5) + 1)
    groups = rng.integers(max(int(n / log_uniform(rng, 3, 40)), 2), size=n)
    names, facts = [f"r{number}" for number in range(n_relations)], []
    for name in names:
        make = (_random, _clustered, _preferential, _near)[rng.integers(4)]
        edges = np.vstack([make(groups, n_edges, rng), [0, 1]])
        facts += as_facts(name, np.vstack([edges, edges[:, ::-1]]))
    declared = Constraints(symmetric=names) if rng.random() < DECLARED else None
    return KnowledgeBase(facts + categories(rng, groups), constraints=declared)


def _random(groups: Ints, n_edges: int, rng: np.random.Generator) -> Ints:
    return rng.integers(len(groups), size=(n_edges, 2))


def _clustered(groups: Ints, n_edges: int, rng: np.random.Generator) -> Ints:
    edges = _random(groups, n_edges, rng)
    inside = rng.random(n_edges) < rng.uniform(0.5, 1)
    edges[inside, 1] = fellows(rng, groups, groups[edges[inside, 0]])
    return edges


def _preferential(groups: Ints, n_edges: int, rng: np.random.Generator) -> Ints:
    """Let nodes join in turn, and link to an end of an earlier edge. Some close a triangle."""
    edges, closing = [(1, 0)], rng.choice([0, 0, 0.5])
    neighbours: dict[int, list[int]] = {0: [1], 1: [0]}
    for node in np.sort(rng.integers(2, len(groups), n_edges)).tolist():
        other = edges[rng.integers(len(edges))][rng.integers(2)]
        if edges[-1][0] == node and rng.random() < closing:
            near = neighbours[edges[-1][1]]
            other = near[rng.integers(len(near))]
        edges.append((node, other))
        neighbours.setdefault(node, []).append(other)
        neighbours[other].append(node)
    return np.array(edges)


def _near(groups: Ints, n_edges: int, rng: np.random.Generator) -> Ints:
    n = len(groups)
    points = rng.random((groups.max() + 1, 2))[groups] + rng.normal(0, 0.1, (n, 2))
    nearest = KDTree(points).query(points, min(3 * n_edges // n + 2, n))[1][:, 1:]
    pairs = np.column_stack([np.repeat(np.arange(n), nearest.shape[1]), nearest.ravel()])
    return rng.permutation(pairs)[:n_edges]
