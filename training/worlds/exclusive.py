"""Relations that exclude each other: at most one holds of a pair."""

import numpy as np

from skgaifman import Constraints, KnowledgeBase
from training.worlds.sampling import as_facts, categories, log_uniform, skewed

#: The share of these graphs whose source declares the exclusion.
DECLARED = 0.2


def make_terms(n_facts: int, rng: np.random.Generator) -> KnowledgeBase:
    """Generate what people call each other: one term for a pair, by clan, sex and age."""
    density = rng.choice([1, 1, 1, 0.6, 0.2])
    n = max(round((n_facts / density) ** 0.5), 5)
    n_clans, n_ages = rng.integers(1, min(n // 3, 8) + 1), rng.integers(1, 5)
    clan, sex, age = (rng.integers(k, size=n) for k in (n_clans, 2, n_ages))
    gap = np.clip(age[:, None] - age, -2, 2) + 2
    n_terms = int(np.clip(log_uniform(rng, 3, 40), 3, max(n_facts // 8, 3)))
    shape = n_clans, 5, 2, 2
    table = skewed(rng, np.arange(n_terms), np.prod(shape), rng.choice([0, 0.7])).reshape(shape)
    for axis in (2, 3):  # many terms do not tell the sex of the speaker, or of the other
        table = np.where(rng.random((n_clans, 5, 1, 1)) < 0.6, table.take([0], axis), table)
    cells = (clan[:, None] - clan) % n_clans, gap, sex[:, None], sex
    # Speakers differ: where one departs from the usual term, it is mostly for one rival term.
    rival = rng.integers(n_terms, size=shape)[cells]
    rival = np.where(rng.random((n, n)) < 0.7, rival, rng.integers(n_terms, size=(n, n)))
    departs = rng.random(shape)[cells] * rng.choice([0, 0.05, 0.2, 0.5])
    terms = np.where(rng.random((n, n)) < departs, rival, table[cells])
    terms[rng.random((n, n)) >= density] = -1
    facts = [f for term in range(n_terms) for f in as_facts(f"r{term}", np.argwhere(terms == term))]
    return _declared(facts, sorted({fact[1] for fact in facts}), rng)


def make_exceptions(n_facts: int, rng: np.random.Generator) -> KnowledgeBase:
    """Generate a relation that follows from a path, unless a rival relation holds of the pair."""
    n_links, n_targets = rng.integers(1, 3), rng.integers(1, 4)
    n = max(int(n_facts / (n_links * (1 + n_targets) + 1)), 4)
    n_middle = max(int(n / log_uniform(rng, 1.5, 15)), 2)
    n_ends = max(int(n_middle * log_uniform(rng, 0.5, 3)), 3)
    middle = skewed(rng, np.arange(n_middle), n * n_links, rng.choice([0, 0.7])).reshape(n, -1)
    ends = 3 * n + n_middle + rng.integers(n_ends, size=(n_middle, n_targets))
    first = np.column_stack([np.repeat(np.arange(n), n_links), 3 * n + middle.ravel()])
    second = np.column_stack([3 * n + np.repeat(np.arange(n_middle), n_targets), ends.ravel()])
    heads = np.repeat(np.arange(n), n_links * n_targets)
    joined = np.unique(np.column_stack([heads, ends[middle].ravel()]), axis=0)
    is_exception = rng.random(len(joined)) < rng.uniform(0.05, 0.5)
    usual = as_facts("usual", joined[~is_exception])
    further = np.column_stack([rng.integers(n, size=n), rng.choice(ends.ravel(), n)])
    rivals = as_facts("rival", np.vstack([joined[is_exception], further[: rng.integers(n)]]))
    taken = {(head, "rival", tail) for head, _, tail in usual}
    facts = as_facts("first", first) + as_facts("second", second) + usual
    facts += [fact for fact in rivals if fact not in taken] + categories(rng, middle[:, 0])
    return _declared(facts, sorted({"usual", "rival"} & {fact[1] for fact in facts}), rng)


def _declared(facts: list, exclusive: list[str], rng: np.random.Generator) -> KnowledgeBase:
    is_declared = len(exclusive) > 1 and rng.random() < DECLARED
    declared = Constraints(exclusive=[tuple(exclusive)]) if is_declared else None
    return KnowledgeBase(facts, constraints=declared)
