"""What verdicts change in a source, whatever its format."""

import math
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from skgaifman._graph import KnowledgeBase, merged, renamed, table_of
from skgaifman._utils.types import Fact, Label
from skgaifman.io._collector import CodedColumns

#: The state of a false fact. That of a true one is its confidence.
FALSE = -1.0
#: The start of a fact that has no date.
ALWAYS = -math.inf


class Claim(NamedTuple):
    """What a row or an edge states or denies: a fact, with its labels as text, from some time."""

    fact: Fact
    start: float = ALWAYS

    @property
    def mirror(self) -> "Claim":
        """The other way of an undirected edge."""
        return Claim(self.fact[::-1], self.start)


class Changes:
    """A source's facts ``before`` and ``after``. ``merges`` has what stays for each that goes."""

    def __init__(
        self, before: KnowledgeBase, after: KnowledgeBase, merges: Mapping[Label, Label]
    ) -> None:
        self.before, self.after, self.merges = before, after, merges

    def renamed(self, fact: Fact) -> Fact:
        """Return what a fact of the source is after the merges."""
        return renamed(fact, self.merges) if self.merges else fact

    def now(self, claims: list[Claim]) -> list[Claim]:
        """Return what the claims of a row are after the merges."""
        if not self.merges:
            return claims
        return list(dict.fromkeys(Claim(self.renamed(fact), start) for fact, start in claims))

    @cached_property
    def only_merged(self) -> KnowledgeBase:
        """The source with the merges, and no other change."""
        return merged(self.before, self.merges)

    @cached_property
    def added(self) -> list[Fact]:
        """The facts that the source has at no time, under the labels that stay."""
        return lacking(self.after, self.only_merged)

    @cached_property
    def removed(self) -> list[Fact]:
        """The facts that go, under the labels that stay."""
        return lacking(self.only_merged, self.after)

    @cached_property
    def moved(self) -> list[Fact]:
        """The source's facts, true and false, that name an entity which goes."""
        facts = [*self.before, *self.before.false] if self.merges else []
        return [fact for fact in dict.fromkeys(facts) if self.renamed(fact) != fact]

    @cached_property
    def stated(self) -> dict[Claim, float]:
        """The `states_of` the source after the merges."""
        return states_of(self.only_merged)

    @cached_property
    def wanted(self) -> dict[Claim, float]:
        """The `states_of` the result. To reject a dated fact is to deny each of its rows."""
        states, dated = states_of(self.after), defaultdict(list)
        for claim in self.stated if FALSE in states.values() else ():
            dated[claim.fact].append(claim)
        return {
            own: state
            for claim, state in states.items()
            for own in (state == FALSE and claim not in self.stated and dated[claim.fact])
            or [claim]
        }

    @cached_property
    def new(self) -> list[list[Claim]]:
        """The wanted claims that have no row yet. One whose mirror is as true stands with it."""
        left = dict.fromkeys(claim for claim in self.wanted if claim not in self.stated)
        found = []
        for claim in filter(left.__contains__, [*left]):
            del left[claim]
            found.append([claim])
            if claim.mirror in left and self.wanted[claim.mirror] == self.wanted[claim]:
                del left[claim.mirror]
                found[-1].append(claim.mirror)
        return found

    @cached_property
    def ends(self) -> dict[Claim, float]:
        """When each dated claim of the result ends."""
        return {
            claim: end
            for part in (self.after.false, self.after)
            if (dates := table_of(part).dates)
            for claim, end in zip(_claims(part), dates.ends.tolist(), strict=True)
        }

    def refuse_marks(self, store: str, holds_false: bool = False) -> None:
        """Raise for a new confidence, date or denial, for which a store has no place."""
        for own in () if holds_false else lacking(self.after.false, self.only_merged.false):
            raise ValueError(
                f"{store} has no place for the false {own!r:.160}. Drop --keep-rejected."
            )
        for claim in (claim for claims in self.new for claim in claims):
            state, fact = self.wanted[claim], f"{claim.fact!r:.160}"
            if 0 <= state < 1:
                raise ValueError(
                    f"{store} has no confidences, so {fact} would become sure. Judge such facts "
                    "in --decisions, or write a table."
                )
            if claim.start != ALWAYS:
                raise ValueError(
                    f"{store} has no place for the date of {fact}. Write a table or GraphML."
                )


def fact_call(fact: Fact) -> str:
    """Write a fact for a comment or a message."""
    return f"{fact[1]}({', '.join(map(str, (fact[0], *fact[2:])))})"


def lacking(facts: KnowledgeBase, other: KnowledgeBase) -> list[Fact]:
    """Return the distinct facts that another graph has at no time."""
    return list(dict.fromkeys(facts[~table_of(facts).find_in(table_of(other))]))


def states_of(facts: KnowledgeBase) -> dict[Claim, float]:
    """Return the confidence of each row, or FALSE."""
    sure = [1.0] * len(facts) if facts.confidence is None else facts.confidence.tolist()
    return dict(zip(_claims(facts), sure, strict=True)) | dict.fromkeys(_claims(facts.false), FALSE)


def _claims(facts: KnowledgeBase) -> list[Claim]:
    starts = dates.starts.tolist() if (dates := table_of(facts).dates) else [ALWAYS] * len(facts)
    return [Claim(tuple(map(str, f)), start) for f, start in zip(facts, starts, strict=True)]


def claims_by_line(columns: CodedColumns) -> dict[int, list[Claim]]:
    """Return what each row of a table states or denies."""
    spans = columns.dates_by_line()
    return {
        line: [Claim(fact, spans[line][0] if spans else ALWAYS) for fact in facts]
        for line, facts in columns.facts_by_line().items()
    }
