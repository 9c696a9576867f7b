"""Proof trees."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from skgaifman._utils.types import Fact, Label, Names
from skgaifman.logic import parse_prolog

#: Deeper steps are indented no further, or a long chain would print a square of spaces.
MAX_INDENT = 30


@dataclass(frozen=True, eq=False, repr=False)
class Proof:
    """Why a fact holds. ``str`` gives the tree, and `ProofDisplay` draws it.

    Attributes
    ----------
    fact : tuple
        With its relation second. In a negated fact, ``...`` stands for any entity.
    rule : str or None
        The rule that concludes it; None if it is given, or negated.
    premises : tuple of Proof
        One for each atom of the rule's body, the negated ones last.
    negated : bool
        The fact does not follow, which is what the rule above asks.
    """

    fact: Fact
    rule: str | None = None
    premises: tuple["Proof", ...] = ()
    negated: bool = False

    @property
    def witnesses(self) -> list[Fact]:
        """The given facts that the proof rests on."""
        leaves = (step for step, _, _ in self.walk() if not step.rule and not step.negated)
        return list(dict.fromkeys(step.fact for step in leaves))

    def walk(self) -> Iterator[tuple["Proof", int, bool]]:
        """Yield each step, its depth, and whether it came before; if so, not its premises again."""
        stack, seen = [(self, 0)], set()
        while stack:
            step, depth = stack.pop()
            yield step, depth, step in seen
            if step.premises and step not in seen:
                seen.add(step)
                stack.extend((premise, depth + 1) for premise in reversed(step.premises))

    def claim(self, names: Names = None) -> str:
        """Write the fact as ``relation(arguments)``, with readable ``names`` for labels."""

        def name(label: Label) -> str:
            return "_" if label is ... else str((names or {}).get(label, label))

        head, relation, *rest = map(name, self.fact)
        return "not " * self.negated + f"{relation}({', '.join([head, *rest])})"

    def reason(self, names: Names = None) -> str:
        """Say why this step holds."""
        if self.rule is None:
            return "does not follow" if self.negated else "given"
        return f"by {next(parse_prolog(self.rule)).renamed(names) if names else self.rule}"

    def lines(self, names: Names = None) -> Iterator[tuple["Proof", int, str, str]]:
        """Yield each step, its depth, its indented claim and its reason."""
        for step, depth, is_repeat in self.walk():
            claim = "  " * min(depth, MAX_INDENT) + step.claim(names)
            yield step, depth, claim, "as above" if is_repeat else step.reason(names)

    def text(self, names: Names = None) -> str:
        """Write the tree, with each premise indented under its conclusion."""
        return "\n".join(
            claim if step.negated else f"{claim}  [{why}]"
            for step, _, claim, why in self.lines(names)
        )

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Proof of {self.claim()}>"


class Witness(NamedTuple):
    """A fact that an answer rests on. One that is not ``known`` is predicted."""

    fact: Fact
    probability: float
    known: bool
