"""Taking true facts out of a world."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from skgaifman import KnowledgeBase
from skgaifman._utils.types import Fact, Label

#: The share of graphs that lack nothing, and the most that a relation lacks.
COMPLETE_GRAPHS, MOST_MISSING = 0.2, 0.6
#: Two relations mirror each other if this share of both does. A world's noise spoils the rest.
MIRRORED = 0.9


class Split(NamedTuple):
    """A world's true facts in two parts, each with all of its side information."""

    observed: KnowledgeBase
    hidden: KnowledgeBase
    shares: dict[Label, float]  # by relation: the chance that a fact was hidden


def draw_shares(facts: KnowledgeBase, rng: np.random.Generator) -> dict[Label, float]:
    """Draw the share that each relation lacks. Many relations, and some graphs, lack nothing."""
    n = len(facts.relations)
    # Either one level for the graph or one for each relation, and more often low than high.
    shares = MOST_MISSING * rng.random(rng.choice([1, n])) ** 1.5 * np.ones(n)
    is_complete = rng.random(n) < rng.choice([0, 0, 0.3, 0.7])
    is_complete[rng.integers(n)] = False
    shares[is_complete | (rng.random() < COMPLETE_GRAPHS)] = 0
    return dict(zip(facts.relations, shares.tolist(), strict=True))


def mirrors(facts: list[Fact]) -> dict[Label, list[Label]]:
    """Return the relations that store each one's facts reversed: itself, or its inverses."""
    between, sizes = defaultdict(list), Counter(fact[1] for fact in facts)
    for head, relation, tail in (fact for fact in facts if len(fact) == 3):
        between[head, tail].append(relation)
    counts = Counter(
        (one, other)
        for (head, tail), relations in between.items()
        for one in relations
        for other in between.get((tail, head), ())
    )
    found: dict[Label, list[Label]] = {}
    for (one, other), count in counts.items():
        if count >= MIRRORED * max(sizes[one], sizes[other]):
            found.setdefault(one, []).append(other)
    return found


def hide(
    facts: KnowledgeBase,
    rng: np.random.Generator,
    shares: float | tuple[float, float] | Mapping[Label, float] = (0.05, 0.4),
    *,
    twins_together: bool = False,
) -> Split:
    """Hide facts at random, but leave two at least.

    ``shares`` is one chance for all, a range to draw each relation's from, or each relation's.
    With ``twins_together``, a fact and its mirror image share their fate, and so their chance.
    """
    rows, relations = list(facts), facts.relations
    if not isinstance(shares, Mapping):
        drawn = rng.uniform(*shares, len(relations)) if isinstance(shares, tuple) else shares
        shares = dict(zip(relations, np.broadcast_to(drawn, len(relations)).tolist(), strict=True))
    chances, luck = {r: shares[r] for r in relations}, rng.random(len(rows))
    if twins_together:
        backs, place = mirrors(rows), {fact: at for at, fact in enumerate(rows)}
        for relation, others in backs.items():
            chances |= dict.fromkeys(others, chances[relation])
        for at, fact in enumerate(rows):
            for other in backs.get(fact[1], ()):
                luck[place.get((fact[2], other, fact[0]), at)] = luck[at]
    is_hidden = luck < [chances[fact[1]] for fact in rows]
    if (~is_hidden).sum() < 2:
        is_hidden[:] = False
    return Split(facts[~is_hidden], facts[is_hidden], chances)
