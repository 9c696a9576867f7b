"""Node tables: a row for each entity, with its types, its texts and its numbers."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from skgaifman._graph import (
    UNKNOWN,
    Annotations,
    Table,
    Texts,
    Vocabulary,
    parse_attributes,
    parse_types,
)
from skgaifman._utils.titles import KINDS, Column, columns_of, words_of
from skgaifman._utils.types import Label
from skgaifman.io._extracted import is_extracted, plain_nodes
from skgaifman.io._problems import ColumnError, row_error, warn
from skgaifman.io._rows import Line, cell_at
from skgaifman.io._values import decimal_mark, is_missing, read_number, split_types, with_iso_dates

#: Where a drawing put each node. It was worked out from the edges, so it would give them away.
_DRAWING = {"x", "y", "z", "r", "g", "b", "size", "color"}
_NEO4J_TYPE = re.compile(r":(int|long|short|float|double|date|(local)?datetime)$", re.IGNORECASE)
_ID_SPACE = re.compile(r":(?:START_|END_)?ID\((.+)\)")
ALL = ("type", "text", "number")


class Nodes(NamedTuple):
    """What a node table says."""

    types: list[tuple[Label, Label]]
    texts: dict[Label, tuple[str, str]]  # a name and a description
    numbers: list[tuple[Label, Label, float]]
    space: str = ""  # Neo4j's ID space

    def entities(self) -> set[Label]:
        """Return all that it says something of."""
        return {*self.texts, *(row[0] for row in [*self.types, *self.numbers])}

    def update(self, other: "Nodes") -> None:
        """Add what another table says."""
        self.types.extend(other.types)
        self.texts.update(other.texts)
        self.numbers.extend(other.numbers)

    def names_any(self, known: Vocabulary) -> bool:
        """Tell whether it says something of any known entity, or has an ID space of its own."""
        return bool(self.space) or any(label_in(known, e) in known for e in self.entities())


def with_nodes(table: Table, nodes: Nodes) -> Table:
    """Add side information, under the label that the facts have for each entity."""
    own = {entity: label_in(table.entities, entity, nodes.space) for entity in nodes.entities()}
    annotations = Annotations(
        parse_types([(own[entity], name) for entity, name in nodes.types]),
        parse_attributes([(own[entity], *rest) for entity, *rest in nodes.numbers]),
        texts=Texts.of({own[entity]: parts for entity, parts in nodes.texts.items()}),
    )
    return table.annotated(annotations)


def paired(names: Mapping[Any, Any], descriptions: Mapping[Any, Any]) -> dict[Any, tuple[str, str]]:
    """Give each entity that has either its name and its description."""
    entities = [*names, *descriptions]
    return {e: (str(names.get(e, "")), str(descriptions.get(e, ""))) for e in entities}


def label_in(known: Vocabulary, entity: Label, space: str = "") -> Label:
    """Return the known label that is spelled as an entity is, or else the entity itself."""
    if space and (f"{space}/{entity}" in known or known.read(str(entity)) == UNKNOWN):
        return f"{space}/{entity}"
    if entity in known or (code := known.read(str(entity))) == UNKNOWN:
        return entity
    return known.labels[code]


def id_space(title: Any) -> str:
    """Return the ID space in a title of Neo4j's, such as ``:START_ID(Person)``, or ``""``."""
    return match[1] if (match := _ID_SPACE.search(str(title))) else ""


def node_role(title: Any) -> str | None:
    """Return what a column of a node table is: id, index, type, name, description, or None."""
    words = words_of(title)
    rest = [w for w in words if w not in ("node", "entity", "vertex", "display", "pref", "full")]
    if not rest or rest in (["head"], ["subject"], ["relation"]):
        return "id" if rest or KINDS["bare"].intersection(words) else None
    is_one = len(rest) == 1 or (len(rest) == 2 and rest[0] in KINDS["type"] and rest[1].isdigit())
    return next(
        (k for k, some in KINDS.items() if is_one and rest[0] in some and k != "bare"), None
    )


def entity_column(
    source: str, header: Sequence[Any], lines: list[Line], known: Vocabulary | None
) -> int:
    """Return the column of the entities: by its title, and by the labels that the facts use."""
    order = ["id", "index", None, "name", "type", "description"]

    def rank(column: Column) -> int:
        # A column of unknown title is the entity only in the first place.
        role, is_count = node_role(column.title), column.is_row_number and len(header) > 2
        is_unfit = is_count or (column.at and not role)
        return -1 if column.words == [":id"] else len(order) if is_unfit else order.index(role)

    ranked = sorted(columns_of(header, [cells for _, cells in lines]), key=rank)
    if known is None or id_space(ranked[0].title):
        return ranked[0].at
    counts = [sum(known.read(cell) != UNKNOWN for cell in column.values) for column in ranked]
    if not max(counts):
        raise ColumnError(
            f"{source} names no entity of the facts. Give a column titled id, with the labels "
            "that the facts use."
        )
    return next(column.at for column, n in zip(ranked, counts, strict=True) if 2 * n > max(counts))


def read_node_rows(
    source: str,
    header: Sequence[Any],
    lines: list[Line],
    known: Vocabulary | None = None,
    wanted: Collection[str] = ALL,
    unit: str = "line",
    entity: int | None = None,
) -> Nodes:
    """Read a titled table. Columns that give nothing of what is ``wanted`` are left aside."""
    own = entity_column(source, header, lines, known) if entity is None else entity
    for line in lines:
        if cell_at(line[1], own) == "":
            raise row_error(f"{source}, {unit}", line, "a field is missing")
        if any(cell != "" for cell in line[1][len(header) :]):
            raise row_error(f"{source}, {unit}", line, "a field is one too many")
    if is_extracted(header):
        header, lines = plain_nodes(header, lines, own)
    roles = [None if at == own else node_role(title) for at, title in enumerate(header)]
    words = [" ".join(words_of(title)) for title in header]
    found, used = Nodes([], {}, [], id_space(header[own])), {own}

    def filled(at: int) -> list[tuple[int, Label, Any]]:
        return [(n, c[own], c[at]) for n, c in lines if cell_at(c, at) != ""]

    if "type" in wanted:
        used.update(columns := [at for at, role in enumerate(roles) if role == "type"])
        for at in columns:
            found.types.extend((e, name) for _, e, cell in filled(at) for name in split_types(cell))
    if "text" in wanted:
        # A node's "name" is its own. Its "label" may be its kind, and its "title" its rank.
        titled = [at for at, role in enumerate(roles) if role == "name"]
        titled.sort(key=lambda at: ("name" not in words[at], "label" not in words[at]))
        names = {e: _text(cell) for at in reversed(titled) for _, e, cell in filled(at)}
        described = defaultdict(list)
        for at in [*titled[1:], *(at for at, role in enumerate(roles) if role == "description")]:
            used.add(at)
            for _, e, cell in filled(at):
                if _text(cell) != names.get(e):
                    described[e].append(_text(cell))
        used.update(titled)
        joined = {e: ", ".join(dict.fromkeys(some)) for e, some in described.items()}
        found.texts.update(paired(names, joined))
    drawn = _DRAWING if {"x", "y"} <= set(words) and len(wanted) > 1 else set()
    for at, (title, column) in enumerate(zip(header, columns_of(header), strict=True)):
        if at in used or roles[at] in ("id", "index") or column.is_row_number or words[at] in drawn:
            used.add(at)
        elif "number" in wanted and not roles[at]:
            cells = [row for row in filled(at) if not is_missing(row[2])]
            numbers = read_numbers(source, cells, unit, False, len(wanted) == 1)
            used.update([at] if numbers or not cells else ())
            name = _NEO4J_TYPE.sub("", title) if isinstance(title, str) else title
            found.numbers.extend((entity, name, x) for entity, x in numbers)
    if aside := [title for at, title in enumerate(header) if at not in used and filled(at)]:
        warn(source, f"left aside the columns {aside!r:.160} of the nodes")
    return found._replace(numbers=averaged(source, found.numbers))


def _text(cell: Any) -> str:
    return ", ".join(map(str, cell)) if isinstance(cell, list) else str(cell)


def read_numbers(
    source: str, cells: list[tuple[int, Label, Any]], unit: str, is_sure: bool, is_strict: bool
) -> list[tuple[Label, float]]:
    """Read the cells of one attribute. Unless that is sure, a column of text gives nothing.

    A stray text among numbers is an error if ``is_strict``, and else is left aside.
    """
    mark = decimal_mark(values := with_iso_dates([cell for *_, cell in cells]), source)
    numbers = [(row[1], read_number(x, mark)) for row, x in zip(cells, values, strict=True)]
    wrong = [row for row, (_, x) in zip(cells, numbers, strict=True) if math.isnan(x)]
    if not is_sure and 2 * len(wrong) > len(cells):
        return []
    if wrong:
        where = f"{source}, {unit} {wrong[0][0]}"
        problem = f"{wrong[0][2]!r:.80} is not a number. Write it like 1234.5, with no unit, and a "
        problem += "date like 2024-05-31"
        if is_strict:
            raise ValueError(f"{where}: {problem}.")
        warn(where, f"{problem}. Left aside {len(wrong):,} such cell(s)")
    return [(entity, x) for entity, x in numbers if not math.isnan(x)]


def averaged(source: str, rows: list[tuple[Any, Any, float]]) -> list[tuple[Any, Any, float]]:
    """Give an attribute that has several values their mean."""
    found = defaultdict(set)
    for entity, name, value in rows:
        found[entity, name].add(value)
    if several := [key for key, values in found.items() if len(values) > 1]:
        warn(source, f"took the mean where an attribute has several values, as {several[0]} has")
    return [(*key, fmean(values)) for key, values in found.items()]
