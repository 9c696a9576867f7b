"""Node tables: a row for each entity, with its types, its texts and its numbers."""

import math
import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from skgaifman._graph import (
    UNKNOWN,
    Annotations,
    ColumnError,
    Table,
    Texts,
    Vocabulary,
    is_row_number,
    node_role,
    parse_attributes,
    parse_types,
    words_of,
)
from skgaifman._utils.types import Label
from skgaifman.io._dialects import id_space
from skgaifman.io._files import Line
from skgaifman.io._values import decimal_mark, is_missing, read_number, split_types

#: Where a drawing put each node. It was worked out from the edges, so it would give them away.
_DRAWING = {"x", "y", "z", "r", "g", "b", "size", "color"}
_NEO4J_TYPE = re.compile(r":(int|long|short|float|double|date|(local)?datetime)$", re.IGNORECASE)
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

    def names_any(self, known: Vocabulary) -> bool:
        """Tell whether it says something of any known entity."""
        return any(label_in(known, entity, self.space) in known for entity in self.entities())


def with_nodes(table: Table, nodes: Nodes) -> Table:
    """Add side information, under the label that the facts have for each entity."""
    own = {entity: label_in(table.entities, entity, nodes.space) for entity in nodes.entities()}
    annotations = Annotations(
        parse_types([(own[entity], name) for entity, name in nodes.types]),
        parse_attributes([(own[entity], *rest) for entity, *rest in nodes.numbers]),
        texts=Texts.of({own[entity]: parts for entity, parts in nodes.texts.items()}),
    )
    return table.annotated(annotations)


def label_in(known: Vocabulary, entity: Label, space: str = "") -> Label:
    """Return the known label that is spelled as an entity is, or else the entity itself."""
    if space and f"{space}/{entity}" in known:
        return f"{space}/{entity}"
    if entity in known or (code := known.read(str(entity))) == UNKNOWN:
        return entity
    return known.labels[code]


def _cell(cells: Sequence[Any], at: int) -> Any:
    return cells[at] if at < len(cells) else ""


def entity_column(
    source: str, header: Sequence[Any], lines: list[Line], known: Vocabulary | None
) -> int:
    """Return the column of the entities: by its title, and by the labels that the facts use."""
    order = {"id": 0, "index": 1, None: 2, "name": 3, "type": 4, "description": 5}

    def rank(at: int) -> int:
        # A column of unknown title is the entity only in the first place.
        role, is_count = node_role(header[at]), is_row_number(header[at]) and len(header) > 2
        return len(order) if is_count or (at and not role) else order[role]

    ranked = sorted(range(len(header)), key=rank)
    if known is not None:
        counts = {}
        for at in ranked:
            cells = {str(_cell(cells, at)) for _, cells in lines}
            space = id_space(header[at])
            counts[at] = sum(known.read(str(label_in(known, c, space))) != UNKNOWN for c in cells)
        if not (most := max(counts.values())):
            raise ColumnError(
                f"{source} names no entity of the facts. Give a column titled id, with the labels "
                "that the facts use."
            )
        return next(at for at in ranked if 2 * counts[at] > most)
    return ranked[0]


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
    for line, cells in lines:
        if _cell(cells, own) == "" or any(cell != "" for cell in cells[len(header) :]):
            problem = "a field is missing" if _cell(cells, own) == "" else "a field is one too many"
            raise ValueError(f"{source}, {unit} {line}: {problem} in {cells!r:.160}. Mend the row.")
    roles = [None if at == own else node_role(title) for at, title in enumerate(header)]
    words = [" ".join(words_of(title)) for title in header]
    found, used = Nodes([], {}, [], id_space(header[own])), {own}

    def filled(at: int) -> list[tuple[int, Label, Any]]:
        return [(n, c[own], c[at]) for n, c in lines if at < len(c) and c[at] != ""]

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
        found.texts.update(
            {
                e: (names.get(e, ""), ", ".join(dict.fromkeys(described[e])))
                for e in [*names, *described]
            }
        )
    drawn = _DRAWING if {"x", "y"} <= set(words) and len(wanted) > 1 else set()
    for at, title in enumerate(header):
        if at in used or roles[at] in ("id", "index") or is_row_number(title) or words[at] in drawn:
            used.add(at)
        elif "number" in wanted and not roles[at]:
            cells = [row for row in filled(at) if not is_missing(row[2])]
            numbers = read_numbers(
                source, cells, unit, is_sure=False, wanted_alone=len(wanted) == 1
            )
            if numbers is not None:
                used.add(at)
                name = _NEO4J_TYPE.sub("", title) if isinstance(title, str) else title
                found.numbers.extend(
                    (e, name, x) for (_, e, _), x in zip(cells, numbers, strict=True)
                )
    if aside := [title for at, title in enumerate(header) if at not in used and filled(at)]:
        warnings.warn(
            f"{source}: left aside the columns {aside!r:.160} of the nodes.", stacklevel=3
        )
    return found._replace(numbers=averaged(source, found.numbers))


def _text(cell: Any) -> str:
    return ", ".join(map(str, cell)) if isinstance(cell, list) else str(cell)


def read_numbers(
    source: str,
    cells: list[tuple[int, Label, Any]],
    unit: str,
    is_sure: bool,
    wanted_alone: bool = False,
) -> list[float] | None:
    """Read the cells of one attribute. Unless that is sure, return None for a column of text.

    A stray text among numbers is an error if numbers are wanted alone, and else costs its column.
    """
    mark = decimal_mark([cell for *_, cell in cells], source)
    numbers = [read_number(cell, mark) for *_, cell in cells]
    wrong = [row for row, number in zip(cells, numbers, strict=True) if math.isnan(number)]
    if wrong and not is_sure and 2 * len(wrong) > len(cells):
        return None
    for line, _, cell in wrong:
        message = (
            f"{source}, {unit} {line}: {cell!r:.80} is not a number. Write it like 1234.5, with "
            "no unit, and a date like 2024-05-31."
        )
        if is_sure or wanted_alone:
            raise ValueError(message)
        warnings.warn(f"{message} Its column is left aside.", stacklevel=4)
        return None
    return numbers


def averaged(source: str, rows: list[tuple[Any, Any, float]]) -> list[tuple[Any, Any, float]]:
    """Give an attribute that has several values their mean."""
    found = defaultdict(set)
    for entity, name, value in rows:
        found[entity, name].add(value)
    if several := [key for key, values in found.items() if len(values) > 1]:
        warnings.warn(
            f"{source}: took the mean where an attribute has several values, as {several[0]} has.",
            stacklevel=4,
        )
    return [(*key, fmean(values)) for key, values in found.items()]
