"""Reading a command's facts and side files, and saying how they were read."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from skgaifman._graph import UNKNOWN, KnowledgeBase, Table, from_table, table_of
from skgaifman.cli._messages import console
from skgaifman.cli._naming import Naming, folded
from skgaifman.cli._options import Reading
from skgaifman.io import (
    STDIN,
    ReadOptions,
    SideFile,
    free_text_relations,
    read_table,
    with_nodes,
)

#: Of the entities, so many are looked through for near twins. Larger graphs are not typed by hand.
MAX_COMPARED = 100_000


class SourceFacts(NamedTuple):
    """What a file of facts gave."""

    facts: KnowledgeBase
    n_repeats: int
    format: str


def options_of(r: Reading) -> ReadOptions:
    """Return the options that the readers take."""
    return ReadOptions(
        r.sep, r.columns, r.relation_first, r.as_relation, r.encoding, r.sheet, r.tables
    )._replace(keys=_assigned("--key", r.key), dated_by=_assigned("--dated-by", r.dated_by))


def _assigned(flag: str, texts: list[str] | None) -> dict[str, str | None]:
    for text in (text for text in texts or () if "=" not in text):
        raise ValueError(f"{flag} is {text!r}. Write it like table=column, or table= for none.")
    return {name: value or None for name, value in (text.split("=", 1) for text in texts or ())}


def read_source(path: Path, reading: Reading) -> SourceFacts:
    """Read the facts that a command is about, with their side files."""
    table, how, format = read_table(path, options_of(reading))[:3]
    facts, name = from_table(table), "stdin" if str(path) == STDIN else path
    if not len(facts):
        raise ValueError(f"{name} marks all of its rows as untrue. Give it to --false.")
    n_repeats = len(table) - len(facts)
    aside = f" Left aside {n_repeats:,} repeated row(s)." if n_repeats else ""
    console.note(
        f"Read {len(facts):,} facts from {name}: {len(facts.entities):,} entities, "
        f"{len(facts.relations):,} relations.{aside}"
    )
    if format == "rdf" and not reading.keep_text:
        facts = _without_text(facts, name)
    facts = with_side_files(facts, reading, how)
    _note_lookalikes(facts)
    return SourceFacts(facts, n_repeats, format)


def read_beside(path: Path, reading: Reading, source: KnowledgeBase) -> SourceFacts:
    """Read more facts as a source was read, without the text that that left aside."""
    table, _, format = read_table(path, options_of(reading))[:3]
    facts = from_table(table)
    if not len(facts):
        raise ValueError(f"{path} marks all of its rows as untrue. Give a file of true facts.")
    n_repeats = len(table) - len(facts)
    if format == "rdf" and not reading.keep_text:
        facts = _without(facts, set(free_text_relations(facts, 0)) - set(source.relations))
    return SourceFacts(facts, n_repeats, format)


def with_side_files(facts: KnowledgeBase, r: Reading, how: str = "") -> KnowledgeBase:
    """Add what the side files say. Tell ``how`` the facts were read, and what is known now."""
    table = table_of(facts)
    readers: list[tuple[Path | None, Any]] = [
        *((path, SideFile.nodes) for path in r.nodes or ()),
        (r.types, lambda file: file.types(("type", "text"))),
        (r.attributes, SideFile.numbers),
        (r.texts, SideFile.texts),
    ]
    for path, read in readers:
        if path:
            nodes = read(SideFile(path, None, r.encoding, table.entities))
            if not nodes.names_any(table.entities):
                raise ValueError(f"{path} names no entity of the facts. Start each row with one.")
            table = with_nodes(table, nodes)
    if table is not table_of(facts):
        facts = from_table(table)
    known = table.annotations
    if how:
        texts, (head, relation, *rest) = known.texts, facts[0]
        codes = texts.entities.encode(own := [head, *rest])
        head, *rest = (
            f"{label!s:.80}" + (f" [{texts.names[c]}]" if c != UNKNOWN and texts.names[c] else "")
            for label, c in zip(own, codes, strict=True)
        )
        console.note(f"Read as: {how}. One fact: {head} --{relation}--> {', '.join(rest)}")
    parts = [
        f"{len(some.names):,} {word}(s) of {len(some.entities):,} entities"
        for word, some in (("type", known.types), ("numeric attribute", known.attributes))
        if some
    ]
    parts += [f"the texts of {len(known.texts):,} entities"] if known.texts else []
    parts += [f"{len(known.false):,} fact(s) marked as untrue"] if known.false else []
    if parts:
        console.note(f"Read {', '.join(parts)}.")
    return facts


def read_listed(path: Path, reading: Reading) -> Table:
    """Read a list that is typed or cut from our output, so seldom has the source's columns."""
    options = options_of(replace(reading, sep=None, columns=None, sheet=None, tables=None))
    try:
        return read_table(path, options._replace(relation=None)).table
    except ValueError:
        return read_table(path, options_of(reading)).table


def with_false(facts: KnowledgeBase, reading: Reading, naming: Naming) -> KnowledgeBase:
    """Add the facts of ``--false``, in which entities may go by their names."""
    assert reading.false is not None
    table = read_listed(reading.false, reading)
    rows = (table.annotations.false or table).to_facts()
    if not any(map(naming.knows, rows)):
        raise ValueError(
            f"No row of {reading.false} is made of the graph's entities and relations; the first "
            f"is {rows[0]!r:.160}. Give rows of head, relation and tail."
        )
    console.note(f"Read {len(rows):,} false fact(s) from {reading.false}.")
    return KnowledgeBase(facts, false=naming.resolved(rows, reading.false))


def _note_lookalikes(facts: KnowledgeBase) -> None:
    """Point out labels that were probably meant as one, since labels are taken as they are."""
    for labels in (facts.relations, facts.entities[:MAX_COMPARED]):
        first: dict[str, str] = {}
        texts = (label for label in labels if isinstance(label, str) and label[:1] != '"')
        twins = [
            (other, text)
            for text in texts
            if (other := first.setdefault(folded(text), text)) != text
        ]
        if twins:
            console.note(
                f"{len(twins):,} label(s) differ from another only in case or in the form of a "
                f"character, such as {twins[0][0]!a:.60} and {twins[0][1]!a:.60}. They are not "
                "taken for one."
            )


def _without_text(facts: KnowledgeBase, name: object) -> KnowledgeBase:
    if not len(kept := _without(facts, relations := free_text_relations(facts))):
        raise ValueError(f"{name} holds only text, and no links between entities. See --keep-text.")
    if relations:
        names = ", ".join(map(Naming(facts, None, "").name, relations))
        console.note(
            f"Left aside {len(facts) - len(kept):,} facts of free text ({names:.200}). "
            "See --keep-text."
        )
    return kept


def _without(facts: KnowledgeBase, relations: Any) -> KnowledgeBase:
    codes = table_of(facts).schema.relations.encode(relations)
    return facts[~np.isin(table_of(facts).relations, codes)] if len(codes) else facts
