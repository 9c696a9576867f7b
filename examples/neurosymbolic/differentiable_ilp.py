"""Learn three recursive programs by gradient descent, and run them on larger inputs."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from skgaifman.neurosymbolic import DifferentiableILP

#: Rings of three and of four, with nodes before, between and after them.
EDGES = [(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (5, 6), (6, 3)]
EDGES += [(7, 0), (1, 8), (8, 3), (5, 9), (9, 10), (5, 10)]


def multiples(k, n):
    return [(0, "zero"), *((a, "succ", a + 1) for a in range(n - 1))], np.arange(n) % k == 0


def cycles(edges):
    nodes, ends = np.unique(edges, return_inverse=True)
    graph = sparse.coo_matrix((np.ones(len(ends)), tuple(ends.T)), shape=(len(nodes),) * 2)
    parts = connected_components(graph, connection="strong")[1]
    return [(a, "edge", b) for a, b in ends.tolist()], np.bincount(parts)[parts] > 1


def random_edges(n):
    """Short edges, most of them forward, make many cycles and many paths between those."""
    rng = np.random.default_rng(0)
    starts = rng.integers(4, n, 2 * n)
    return np.column_stack([starts, starts + rng.choice([-4, -2, 1, 1, 1, 2, 3, 4], 2 * n)])


#: The training input, a larger one, and the program's template.
TASKS = {
    "even": (multiples(2, 19), multiples(2, 200), {"invented": [1], "depth": 10}),
    "on_cycle": (cycles(EDGES), cycles(random_edges(100)), {"invented": [2], "depth": 4}),
    "multiple_of_three": (multiples(3, 19), multiples(3, 200), {"invented": [1, 1], "depth": 7}),
}


def learn(name, seed=0, noise=0.0, **options):
    """Return the program, and whether it is exact on the larger input."""
    (facts, y), (larger, truth), template = TASKS[name]
    is_wrong = np.random.default_rng(seed).permutation(len(y)) < round(noise * len(y))
    model = DifferentiableILP(name, background=facts, random_state=seed, **template | options)
    model.fit(np.arange(len(y))[:, None], y ^ is_wrong)
    accuracy = model.with_facts(larger).score(np.arange(len(truth))[:, None], truth)
    return model.program_, accuracy == 1


if __name__ == "__main__":
    for name in TASKS:
        programs, are_exact = zip(*(learn(name, seed) for seed in range(5)), strict=True)
        print(f"{name} is exact for {sum(are_exact)} seeds of 5. The first gives:\n{programs[0]}")
        assert all(are_exact), name
