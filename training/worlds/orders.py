"""Orders and hierarchies: relations that run one way."""

import numpy as np

from skgaifman import Constraints, KnowledgeBase
from skgaifman._utils.types import Ints
from training.worlds.sampling import as_facts, categories, log_uniform

#: The share of these graphs whose source declares that a relation runs one way.
DECLARED = 0.25


def make_order(n_facts: int, rng: np.random.Generator) -> KnowledgeBase:
    """Generate rankings, trees or acyclic graphs, with their closures and inverses or without."""
    make = (_ranking, _ranking, _tree, _tree, _acyclic)[rng.integers(5)]
    has_inverse = rng.random() < 0.6
    relations, groups = make(max(n_facts // (1 + has_inverse), 8), rng)
    named = {f"r{number}": pairs for number, pairs in enumerate(relations)}
    if has_inverse:
        named |= {f"inverse {r}": p[:, ::-1] for r, p in named.items() if rng.random() < 0.85}
    facts = [fact for name, pairs in named.items() for fact in as_facts(name, pairs)]
    declared = Constraints(asymmetric=list(named)) if rng.random() < DECLARED else None
    return KnowledgeBase(facts + categories(rng, groups), constraints=declared)


def _ranking(n_facts: int, rng: np.random.Generator) -> tuple[list[Ints], Ints]:
    """Order the members of each group. All pairs are compared, or some, and some may tie."""
    density, has_next = rng.choice([1, 1, 1, 0.5, 0.2]), rng.random() < 0.3
    usual = log_uniform(rng, 4, max(min((2 * n_facts / density) ** 0.5, 150), 5))
    upsets, n_criteria = rng.choice([0, 0, 0, 0.15]), rng.choice([1, 1, 1, 2])
    above, following, groups = [], [], []
    while sum(map(len, above)) < 0.8 * n_facts:
        start, n = len(groups), max(int(usual * rng.uniform(0.7, 1.2)), 3)
        scores = np.sort(rng.random(n))[:, None] * np.ones(n_criteria)
        scores[:, 1:] = rng.random((n, n_criteria - 1))  # a partial order: ahead by both criteria
        if rng.random() < 0.25:
            scores = np.round(scores * rng.integers(2, 7))
        luck = np.triu(rng.normal(0, upsets, (n, n)))
        is_ahead = (scores[:, None] - scores + (luck - luck.T)[..., None] > 0).all(axis=2)
        above.append(start + np.argwhere(is_ahead & (rng.random((n, n)) < density)))
        following.append(start + np.column_stack([np.arange(1, n), np.arange(n - 1)]))
        groups += [len(above)] * n
    return [np.vstack(above), np.vstack(following)][: 1 + has_next], np.array(groups)


def _tree(n_facts: int, rng: np.random.Generator) -> tuple[list[Ints], Ints]:
    """Grow a forest: parents, all ancestors, both in one relation, or the two apart."""
    stored = rng.choice(["parents", "ancestors", "both", "grandparents"])
    new_root, breadth = rng.choice([0, 0.02, 0.15]), log_uniform(rng, 1.5, 12)
    lines: list[list[int]] = [[], [0], [1, 0]]  # each node's ancestors, nearest first
    depth, size = {"parents": 1, "grandparents": 2}.get(stored), 0
    while size < n_facts:
        parent = int(len(lines) / breadth * rng.uniform(0.3, 1))
        lines.append([] if rng.random() < new_root else [parent, *lines[parent]])
        size += len(lines[-1][:depth]) + (stored == "both")
    parts = {
        "parents": [slice(1)],
        "ancestors": [slice(None)],
        "both": [slice(1), slice(None)],
        "grandparents": [slice(1), slice(1, 2)],
    }[stored]
    pairs = [[(node, up) for node, line in enumerate(lines) for up in line[p]] for p in parts]
    branches = [[node, *line][-2:][0] for node, line in enumerate(lines)]
    return [np.array(some) for some in pairs], np.array(branches)


def _acyclic(n_facts: int, rng: np.random.Generator) -> tuple[list[Ints], Ints]:
    """Let each node point to earlier ones, and now and then to what those point to."""
    degree, copying = log_uniform(rng, 1, 6), rng.choice([0, 0.2, 0.5])
    reach, n_groups = rng.choice([10, 100, n_facts]), rng.integers(1, 8)
    targets: list[set[int]] = [set() for _ in range(n_groups)]
    size = 0
    while size < n_facts:
        node = len(targets)
        back = rng.integers(1, min(node // n_groups, reach) + 1, 1 + rng.poisson(degree - 1))
        own = set((node - n_groups * back).tolist())
        further = sorted({far for near in own for far in targets[near]})[-10:]
        targets.append(own | {far for far in further if rng.random() < copying})
        size += len(targets[-1])
    pairs = [(node, other) for node, some in enumerate(targets) for other in sorted(some)]
    return [np.array(pairs)], np.arange(len(targets)) % n_groups
