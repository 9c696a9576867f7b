"""What some programs mean by their tables, beyond a fact in each row."""

import re
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from skgaifman._graph import (
    Annotations,
    Table,
    Texts,
    Vocabulary,
    label_array,
    parse_attributes,
    recode,
)
from skgaifman._utils.types import Label, Labels
from skgaifman.io._layout import Layout
from skgaifman.io._values import read_number

#: Before a cell it keeps a spreadsheet from running it. Before our header, it says that it did.
ESCAPE = "'"
_ID_SPACE = re.compile(r":(?:START_|END_)?ID\((.+)\)")
_KGTK_STRING = re.compile(r"'(.*)'@([\w-]+)", re.DOTALL)


def finished(table: Table, header: list[Any] | None, layout: Layout) -> Table:
    """Apply what a header says of the program that wrote it."""
    if header is None or layout.arguments[-1] >= len(header):
        return table
    if header[0] == f"{ESCAPE}head":
        return _unescaped(table)
    ends = [str(header[at]) for at in layout.arguments]
    if ends == ["node1", "node2"]:
        return _without_kgtk_literals(table)
    spaces = list(map(id_space, ends))
    if len(ends) == 2 and all(spaces) and spaces[0] != spaces[1]:
        return _in_id_spaces(table, spaces)
    return table


def id_space(title: Any) -> str:
    """Return the ID space in a title of Neo4j's, such as ``:START_ID(Person)``, or ``""``."""
    return match[1] if (match := _ID_SPACE.search(str(title))) else ""


def _relabelled(table: Table, labels: Labels, arguments: Any) -> Table:
    entities = Vocabulary.of(labels)
    table = replace(table, entities=entities, arguments=recode(arguments, entities.encode(labels)))
    return table.take(slice(None))


def _unescaped(table: Table) -> Table:
    def plain(known: Vocabulary) -> Vocabulary:
        return Vocabulary(label_array([label.removeprefix(ESCAPE) for label in known.labels]))

    false = table.annotations.false
    annotations = _unescaped(false).as_false() if false else Annotations()
    schema = replace(table.schema, relations=plain(table.schema.relations))
    table = replace(table, entities=plain(table.entities), schema=schema, annotations=annotations)
    return table.take(slice(0)).concatenate(table)  # which sorts the new labels


def _in_id_spaces(table: Table, spaces: list[str]) -> Table:
    """Keep person 1 apart from film 1, if an id is in both spaces."""
    if not len(np.intersect1d(*table.arguments.T)):
        return table

    def apart(rows: Table) -> Table:
        labels = [f"{space}/{label}" for space in spaces for label in rows.entities.labels]
        return _relabelled(
            rows, label_array(labels), rows.arguments + np.array([0, len(rows.entities)])
        )

    false = table.annotations.false
    return replace(apart(table), annotations=apart(false).as_false() if false else Annotations())


def _without_kgtk_literals(table: Table) -> Table:
    """Make texts of KGTK's labels and descriptions, and attributes of its numbers and dates."""
    labels, names = table.entities.labels, table.schema.relations.labels
    if table.width != 2 or not all(isinstance(label, str) for label in labels):
        return table
    numbers = np.array([read_number(label.removeprefix("^").partition("/")[0]) for label in labels])
    heads, tails = table.arguments.T
    is_number = ~np.isnan(numbers[tails]) & np.isnan(numbers[heads]).all()
    is_text = np.isin(names, ["label", "description", "alias"])[table.relations]
    if (is_number | is_text).all():
        return table
    values: dict[tuple[Label, Label], list[float]] = {}
    for head, relation, tail in zip(
        heads[is_number], table.relations[is_number], tails[is_number], strict=True
    ):
        values.setdefault((labels[head], names[relation]), []).append(numbers[tail])
    texts: dict[Label, dict[Label, str]] = {}
    for entity, kind, cell in table.to_facts(np.flatnonzero(is_text)):
        match, own = _KGTK_STRING.fullmatch(str(cell)), texts.setdefault(entity, {})
        if kind not in own or (match and match[2].split("-")[0] == "en"):
            own[kind] = re.sub(r"\\(.)", r"\1", match[1]) if match else str(cell)
    parts = {e: (own.get("label", ""), own.get("description", "")) for e, own in texts.items()}
    attributes = parse_attributes([(*key, fmean(some)) for key, some in values.items()])
    annotations = Annotations(attributes=attributes, texts=Texts.of(parts))
    return table.take(~(is_number | is_text)).annotated(annotations)
