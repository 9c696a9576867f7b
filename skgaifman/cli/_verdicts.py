"""Reading the file of ``--decisions``: which entities to merge, and which facts are true."""

from pathlib import Path
from typing import NamedTuple

from skgaifman._graph import KnowledgeBase, is_pair, merges_of, renamed
from skgaifman._utils.types import Fact, Label
from skgaifman.cli._messages import console
from skgaifman.cli._naming import Naming, folded
from skgaifman.io import Decision, read_decisions


class Decided(NamedTuple):
    """What a file of verdicts says."""

    merges: dict[Label, Label]  # for each entity that goes, the one that stays
    verdicts: dict[Fact, Decision]  # the last on each other fact, under the labels that stay


def read_verdicts(path: Path, encoding: str, naming: Naming, facts: KnowledgeBase) -> Decided:
    """Read a file. Of the rows on one fact or one pair, in whatever spelling, the last counts."""
    rows = read_decisions(path, encoding)
    listed = list(zip(naming.resolved([row.cells for row in rows], path), rows, strict=True))
    by_pair = {frozenset(fact[::2]): (fact, row) for fact, row in listed if is_pair(fact)}
    pairs = {fact: row for fact, row in by_pair.values() if row.verdict is not None}
    merges = merges_of({fact: bool(row.verdict) for fact, row in pairs.items()}, facts)
    last = {renamed(fact, merges): row for fact, row in listed if not is_pair(fact)}
    last = {fact: row for fact, row in last.items() if row.verdict is not None}
    entities = {e for fact in [*last, *pairs] for e in (fact[0], *fact[2:])}
    for known, own in (
        ([*facts.relations, *facts.false.relations], {fact[1] for fact in last}),
        ([*naming.entities.labels, *facts.false.entities], entities),
    ):
        _check_spelling(path, own, known, merges)
    n_true = sum(bool(row.verdict) for row in [*last.values(), *pairs.values()])
    n_false, n_merged = len(last) + len(pairs) - n_true, f", {len(merges):,} merged away"
    console.note(
        f"Read {path}: {n_true:,} accepted, {n_false:,} rejected{n_merged * bool(merges)}."
    )
    apart = {renamed(fact, merges): row for fact, row in pairs.items() if not row.verdict}
    return Decided(merges, last | apart)


def _check_spelling(
    path: Path, own: set[Label], known: list[Label], merges: dict[Label, Label]
) -> None:
    """A mistyped verdict would leave its fact in the graph, or add a second spelling."""
    new = {folded(str(label)): label for label in own.difference(known)}
    for meant in known if new else ():
        typed = new.get(folded(str(meant)), meant)
        # A source that the merge was applied to has lost the other spelling.
        if merges.get(typed, typed) != merges.get(meant, meant):
            raise ValueError(
                f"{path} has {typed!r:.80}, where the graph has {meant!r:.80}. Spell it so, or "
                "bring in a label that is new with --add."
            )
