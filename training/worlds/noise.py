"""Graphs that follow no rule, or hardly any."""

import numpy as np

from skgaifman import KnowledgeBase
from training.worlds.sampling import skewed


def random_graph(n_facts: int, n_relations: int, skew: float, seed: int) -> KnowledgeBase:
    """Draw both ends of each fact independently, the n-th entity in proportion to n ** -skew."""
    rng = np.random.default_rng(seed)
    weights = np.arange(1.0, max(n_facts * 3 // 10, 20) + 1) ** -skew
    heads, tails = rng.choice(len(weights), (2, n_facts), p=weights / weights.sum())
    return KnowledgeBase(np.column_stack([heads, rng.integers(n_relations, size=n_facts), tails]))


def make_noise(n_facts: int, rng: np.random.Generator, kind: str = "binary") -> KnowledgeBase:
    """Generate facts that follow no rule, with even or skewed degrees."""
    entities = np.arange(max(int(n_facts * np.exp(rng.uniform(-3, 0.5))), int(2.5 * n_facts**0.5)))
    skew, n_relations = max(rng.uniform(-0.4, 1.2), 0), int(40 ** rng.random() ** 1.5)
    rows = skewed(rng, entities, 3 * n_facts, skew).reshape(-1, 3).tolist()
    relations = skewed(rng, np.arange(n_relations), n_facts, rng.choice([0, 1])).tolist()
    arity = {"unary": 1, "wide": 3}.get(kind, 2)
    facts = [
        (row[0], f"r{r}", *row[1:arity])
        if at % 2
        else (row[0], f"s{r}" if arity != 2 else f"r{r}", row[1])
        for at, (row, r) in enumerate(zip(rows, relations, strict=True))
    ]
    return KnowledgeBase(facts)


def make_cast(n_facts: int, rng: np.random.Generator) -> KnowledgeBase:
    """Generate what is extracted from a text: many rare relations among a few much-named entities.

    Pairs recur under unrelated relations, and a few relations are symmetric or have an inverse.
    """
    entities = np.arange(max(int(n_facts * rng.uniform(0.2, 0.8)), 8))
    pairs = skewed(rng, entities, 2 * n_facts, rng.uniform(0.5, 1.1)).reshape(-1, 2)
    pairs = pairs[rng.integers(int(n_facts * rng.uniform(0.6, 1)), size=n_facts)]
    n_relations = max(int(n_facts**0.75 * rng.uniform(0.5, 1.5)), 3)
    relations = skewed(rng, np.arange(n_relations), n_facts, 0.8).tolist()
    backs, facts = rng.choice(["", "r", "inverse "], n_relations, p=[0.76, 0.12, 0.12]), []
    for (head, tail), r in zip(pairs.tolist(), relations, strict=True):
        facts += [(head, f"r{r}", tail), (tail, f"{backs[r]}{r}", head)][
            : (head != tail) * (1 + bool(backs[r]))
        ]
    return KnowledgeBase(facts)
