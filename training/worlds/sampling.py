"""Random draws that several kinds of world share."""

import numpy as np

from skgaifman._utils.types import Fact, Ints

#: The range of the chance that a rule holds, in worlds with no sure rule.
UNSURE = 0.2, 0.7


def skewed(rng: np.random.Generator, pool: Ints, size: int, skew: float) -> Ints:
    """Draw from a pool, its n-th member in proportion to ``n ** -skew``."""
    weights = np.arange(1.0, len(pool) + 1) ** -skew
    return rng.choice(pool, size, p=weights / weights.sum())


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """Draw a number, with each order of magnitude as likely as any other."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def fellows(rng: np.random.Generator, groups: Ints, wanted: Ints) -> Ints:
    """Draw a member of each wanted group, given everyone's group. None may be empty."""
    order = np.argsort(groups, kind="stable")
    starts, stops = (groups[order].searchsorted(wanted, side) for side in ("left", "right"))
    return order[rng.integers(starts, stops)]


def categories(rng: np.random.Generator, groups: Ints) -> list[Fact]:
    """Give entities 0, 1, ... up to two values each, which may follow from their groups."""
    n, facts = len(groups), []
    for number in range(rng.choice([0, 0, 1, 2])):
        pool = (number + 1) * n + np.arange(max(int(n ** rng.uniform(0.2, 0.7)), 2))
        usual = rng.choice(pool, groups.max() + 1)[groups]
        follows = rng.random(n) < rng.choice([0, 0.5, 0.9, 1])
        values = np.where(follows, usual, skewed(rng, pool, n, 0.7))
        facts += [(entity, f"c{number}", value) for entity, value in enumerate(values.tolist())]
    return facts


def as_facts(relation: str, pairs: Ints) -> list[Fact]:
    """List the pairs of two different entities as facts."""
    return [(head, relation, tail) for head, tail in pairs.tolist() if head != tail]
