"""Planting wrong facts in a graph."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from skgaifman import KnowledgeBase
from skgaifman._utils.types import Fact, Label
from training.worlds.hiding import mirrors

#: An argument becomes any entity; or one seen at that place, each as likely as the next ("typed")
#: or as likely as it is there ("common"). Or the relation becomes another, or the ends swap.
#: A "misspelt" argument is an entity that no other fact has.
ERROR_KINDS = "any", "typed", "common", "relation", "reversed", "misspelt"
#: A fact is left alone if so many corruptions of it were all true.
MAX_TRIES = 1000


class Planted(NamedTuple):
    """A graph with errors."""

    facts: KnowledgeBase  # with the side information of the clean graph
    originals: dict[Fact, Fact]  # for each wrong fact, the true one that it was made from


def plant_errors(
    facts: KnowledgeBase,
    share: float,
    seed: int | np.random.Generator,
    *,
    kinds: Sequence[str] = ("any",),
    truth: Collection[Fact] | None = None,
    relations: Collection[Label] | None = None,
    tails_only: bool = False,
    keep_originals: bool = False,
    with_twins: bool = False,
) -> Planted:
    """Corrupt a share of the facts, or of those of some ``relations``.

    Each error is of one of ``kinds``, drawn evenly. None is in ``facts``, or in ``truth``: further
    true facts, such as hidden ones. ``tails_only`` changes last arguments alone, as a wrong cell
    of a table does. ``keep_originals`` adds the errors beside the true facts instead of in their
    place. ``with_twins`` repeats an error in the mirror image of a fact that is stored both ways.
    """
    if not kinds or not set(kinds) <= set(ERROR_KINDS):
        raise ValueError(f"kinds must list some of {ERROR_KINDS}; got {kinds!r}.")
    if not 0 <= share <= 1:
        raise ValueError(f"share must be from 0 to 1; got {share!r}.")
    rng, rows = np.random.default_rng(seed), list(facts)
    corrupter = _Corrupter(facts, rows, rng)
    taken = {*rows, *(() if truth is None else truth), *facts.false}
    backs, place = mirrors(rows) if with_twins else {}, {fact: at for at, fact in enumerate(rows)}
    eligible = [fact for fact in rows if relations is None or fact[1] in relations]
    wanted, changed = round(share * len(eligible)), {}
    for fact in (eligible[at] for at in rng.permutation(len(eligible))):
        if len(changed) >= wanted:
            break
        places = [0, *range(2, len(fact))]
        kind = kinds[rng.integers(len(kinds))] if len(kinds) > 1 else kinds[0]
        at = places[-1] if tails_only else int(rng.choice(places))
        n_tries = 1 if kind == "reversed" else MAX_TRIES
        tries = (corrupter.corrupt(fact, kind, at) for _ in range(n_tries))
        if fact in changed or (wrong := next((w for w in tries if w not in taken), None)) is None:
            continue
        made = {fact: wrong}
        for own, other in zip(backs.get(fact[1], ()), backs.get(wrong[1], ()), strict=False):
            twin, image = (fact[2], own, fact[0]), (wrong[2], other, wrong[0])
            if twin in place and twin not in changed and image not in taken and image != wrong:
                made.setdefault(twin, image)
        changed |= made
        taken.update(made.values())
    confidence = facts.confidence
    if keep_originals:
        sources = [*range(len(rows)), *(place[fact] for fact in changed)]
        rows += changed.values()
        confidence = None if confidence is None else confidence[sources]
    else:
        rows = [changed.get(fact, fact) for fact in rows]
    # A knowledge base with no rows still has its side information.
    planted = KnowledgeBase(rows, confidence=confidence) | facts[:0]
    return Planted(planted, {wrong: fact for fact, wrong in changed.items()})


class _Corrupter:
    """What a graph offers to put in a fact."""

    def __init__(self, facts: KnowledgeBase, rows: list[Fact], rng: np.random.Generator) -> None:
        self.rng, self.entities = rng, facts.entities
        self.seen: dict[tuple[Label, int], list[Label]] = defaultdict(list)
        for fact in rows:
            for at in (0, *range(2, len(fact))):
                self.seen[fact[1], at].append(fact[at])
        self.distinct = {key: list(dict.fromkeys(seen)) for key, seen in self.seen.items()}
        self.relations: dict[int, list[Label]] = defaultdict(list)
        for relation, arity in facts.arities.items():
            self.relations[arity].append(relation)

    def corrupt(self, fact: Fact, kind: str, at: int) -> Fact:
        """Draw a corruption, which may happen to be true."""
        if kind == "reversed":
            head, *rest = (fact[0], *fact[2:])[::-1]
            return head, fact[1], *rest
        if kind == "misspelt":
            return *fact[:at], f"{fact[at]}{self.rng.integers(100)}x", *fact[at + 1 :]
        pool = {
            "any": self.entities,
            "typed": self.distinct[fact[1], at],
            "common": self.seen[fact[1], at],
            "relation": self.relations[len(fact) - 1],
        }[kind]
        at = 1 if kind == "relation" else at
        return *fact[:at], pool[self.rng.integers(len(pool))], *fact[at + 1 :]
