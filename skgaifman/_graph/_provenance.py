"""What the source says of single facts, so that a claim can be traced. No model learns from it."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeAlias

import pandas as pd

from skgaifman._utils.types import Fact


class Mention(NamedTuple):
    """One edge or row that states a fact."""

    description: str  # a line for each passage
    weight: float | None
    sources: tuple[str, ...]


Provenance: TypeAlias = Mapping[Fact, tuple[Mention, ...]]
NO_PROVENANCE: Provenance = {}


def gather_mentions(*parts: Iterable[tuple[Fact, Iterable[Mention]]]) -> Provenance:
    """Give each fact all of its distinct mentions, in their order."""
    found: dict[Fact, dict[Mention, None]] = {}
    for fact, mentions in (item for part in parts for item in part):
        found.setdefault(fact, {}).update(dict.fromkeys(mentions))
    return {fact: tuple(mentions) for fact, mentions in found.items()}


def joined_provenance(some: Provenance, others: Provenance) -> Provenance:
    """Return both."""
    if some is others or not (some and others):
        return some or others
    return gather_mentions(some.items(), others.items())


def provenance_rows(known: Provenance) -> list[tuple[Fact, str, float | None, tuple[str, ...]]]:
    """List each mention after its fact, in plain values."""
    return [(fact, *mention) for fact, mentions in known.items() for mention in mentions]


def parse_provenance(rows: Iterable[tuple[Fact, str, float | None, tuple[str, ...]]]) -> Provenance:
    """Undo `provenance_rows`."""
    return gather_mentions(
        (fact, [Mention(str(text), weight and float(weight), tuple(map(str, sources)))])
        for fact, text, weight, sources in rows
    )


def provenance_frame(known: Provenance, facts: Iterable[Fact]) -> pd.DataFrame:
    """Lay out the mentions of some facts."""
    rows = provenance_rows({fact: known[fact] for fact in facts if fact in known})
    return pd.DataFrame(rows, columns=["fact", *Mention._fields]).astype({"weight": float})
