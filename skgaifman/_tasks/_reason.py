"""One thing that speaks for a fact or against it, and how it is put in words."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from skgaifman._utils.types import Fact, Label, Names
from skgaifman.logic import Rule
from skgaifman.reasoning import Proof

#: A rule pays this factor for each fact of its body: short ones read better, and mislead less.
BREVITY = 0.85
#: A lighter reason would be shown as 0.00.
LEAST_WEIGHT = 0.005
#: A reason of a worse kind is shown too if it weighs so many times as much.
MUCH = 2


class Kind(StrEnum):
    """How a reason bears on a fact. The one that is shown is of the earliest kind."""

    PROOF = "proof"
    JOINS = "joins"
    TEXT = "text"
    ONE_END = "one end"
    POPULARITY = "popularity"
    AGAINST = "against"


class Reason(NamedTuple):
    """A formula that is true of a fact's arguments, and the facts that make it so.

    What is no mined rule has no ``rule``, and says in its ``note`` what it rests on.
    """

    formula: str
    weight: float
    witnesses: list[Fact]
    rule: Rule | None = None  # whose premise it is; a classifier's formula may have any form
    kind: Kind = Kind.JOINS
    note: str = ""  # such as "held in 41 of 44 cases", with {} for each of `mentions`
    mentions: tuple[Label, ...] = ()

    def detail(self, names: Names) -> str:
        """Write the note, or else the weight."""
        shown = (name_of(label, names) for label in self.mentions)
        return self.note.format(*shown) or f"{self.weight:.2f}"

    def text(self, names: Names) -> str:
        """Write the witnesses as a chain, and then the note."""
        if self.kind == Kind.POPULARITY or (
            self.kind in (Kind.AGAINST, Kind.TEXT) and not self.witnesses
        ):
            return self.detail(names)
        chain = " & ".join(fact_text(fact, names) for fact in dict.fromkeys(self.witnesses))
        return f"{chain or self.formula} [{self.detail(names)}]"


def proof_reason(proof: Proof, confidence: float) -> Reason:
    """Give a proof's last rule, and the stated facts that the whole rests on."""
    note = f"follows by {literal(str(proof.rule))}"
    return Reason(str(proof.rule), float(confidence), proof.witnesses, None, Kind.PROOF, note)


def literal(text: str) -> str:
    """Escape a user's text for a `Reason.note`."""
    return text.replace("{", "{{").replace("}", "}}")


def name_of(label: Label, names: Names) -> str:
    """Return how a label is shown."""
    return str((names or {}).get(label, label))


def fact_text(fact: Fact, names: Names = None) -> str:
    """Write a fact as ``relation(arguments)``, for reading."""
    head, relation, *rest = (name_of(label, names) for label in fact)
    return f"{relation}({', '.join([head, *rest])})"


def kind_by_witnesses(fact: Fact, witnesses: list[Fact]) -> Kind:
    """Tell whether some facts connect two of a fact's arguments, or hold of its only one."""
    own, parts = {fact[0], *fact[2:]}, list[set[Label]]()
    for part in ({witness[0], *witness[2:]} for witness in witnesses):
        parts = [p for p in parts if not p & part] + [part.union(*(p for p in parts if p & part))]
    is_joined = any(len(part & own) >= min(len(own), 2) for part in parts)
    return Kind.JOINS if is_joined else Kind.ONE_END


def summary(reasons: Sequence[Reason], names: Names) -> str:
    """Say what speaks most for a fact, preferring what joins its ends, and what speaks against."""
    best = {}
    for reason in sorted(reasons, key=_merit):
        if reason.weight >= LEAST_WEIGHT:
            best[reason.kind] = reason
    joining = best.pop(Kind.PROOF, None) or best.pop(Kind.JOINS, None)
    against, text = best.pop(Kind.AGAINST, None), best.pop(Kind.TEXT, None)
    other = max(best.values(), key=lambda reason: reason.weight, default=None)
    parts = [joining.text(names)] if joining else []
    if text:
        parts.append(f"By text: {text.text(names)}")
    elif other and not joining:
        parts.append(f"Only {other.kind} speaks for it: {other.text(names)}")
    elif other and joining and other.weight > MUCH * joining.weight:
        parts.append(f"{other.kind.capitalize()} says more: {other.text(names)}")
    parts = parts or ["No rule speaks for it"]
    return ". ".join(parts + ([f"Against: {against.text(names)}"] if against else []))


def _merit(reason: Reason) -> tuple[bool, float]:
    if reason.kind == Kind.AGAINST:
        return True, reason.weight
    return bool(reason.witnesses), reason.weight * BREVITY ** len(reason.witnesses)
