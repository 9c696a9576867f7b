"""Generated tasks whose exact programs are recursive. Each graph has irrelevant relations too."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, shortest_path

from skgaifman import KnowledgeBase

#: The facts that matter, and the truth of every entity or pair.
World = tuple[list[tuple[Any, ...]], np.ndarray]


def _facts(relation: str, pairs: Any) -> list[tuple[Any, ...]]:
    return [(int(a), relation, int(b)) for a, b in pairs]


def _matrix(pairs: Any, n: int) -> Any:
    return sparse.csr_matrix((np.ones(len(pairs)), tuple(np.transpose(pairs))), shape=(n, n))


def _reaches(pairs: Any, n: int) -> np.ndarray:
    edges = _matrix(pairs, n)
    return edges @ np.isfinite(shortest_path(edges, unweighted=True)) > 0


def ancestor(n: int, rng: np.random.Generator) -> World:
    pairs = [(rng.integers(max(0, child - n // 5), child), child) for child in range(3, n)]
    return _facts("parent", pairs), _reaches(pairs, n)


def connected(n: int, rng: np.random.Generator) -> World:
    """Edges are stored one way, and paths may take them either way."""
    part = np.arange(n) % 4
    pairs = [rng.permutation([a, rng.choice(np.arange(a % 4, a, 4)[-3:])]) for a in range(4, n)]
    return _facts("edge", pairs), part[:, None] == part


def even(n: int, rng: np.random.Generator) -> World:
    return [(0, "zero"), *_facts("succ", [(a, a + 1) for a in range(n - 1)])], np.arange(n) % 2 == 0


def on_cycle(n: int, rng: np.random.Generator) -> World:
    """Rings of 2 to 9 nodes, with other nodes before, between and after them."""
    pairs, start = [], 0
    while start < n:
        nodes = np.arange(start, min(n, start + rng.integers(2, 10)))
        is_ring = len(nodes) > 1 and rng.random() < 0.5
        pairs += list(zip(nodes, np.roll(nodes, -1), strict=True))[: None if is_ring else -1]
        pairs += [(rng.integers(start), start)] if start else []
        start = nodes[-1] + 1
    part = connected_components(_matrix(pairs, n), connection="strong")[1]
    return _facts("edge", pairs), np.bincount(part)[part] > 1


TASKS: dict[str, Callable[[int, np.random.Generator], World]] = {
    task.__name__: task for task in (ancestor, connected, even, on_cycle)
}


def make_task(
    name: str, n: int, seed: int, per_class: int | None = 100
) -> tuple[KnowledgeBase, np.ndarray, np.ndarray]:
    """Return a graph of ``n`` entities, and a sample of the true and of the false tuples."""
    rng = np.random.default_rng(seed)
    facts, truth = TASKS[name](n, rng)
    for relation in ("likes", "knows", "owes"):
        facts += _facts(relation, rng.integers(n, size=(n, 2)))
    facts += [(int(a), kind) for kind in ("tall", "red") for a in rng.integers(n, size=n // 3)]
    X = np.vstack([rng.permutation(np.argwhere(truth == c))[:per_class] for c in (True, False)])
    return KnowledgeBase(facts), X, truth[tuple(X.T)]
