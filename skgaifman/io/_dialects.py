"""What some programs mean by their tables. Each one's rules apply only on its own signature."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from skgaifman.io._layout import ReadOptions
from skgaifman.io._nodes import Nodes, id_space, read_node_rows
from skgaifman.io._rows import Line, cell_at
from skgaifman.io._values import read_number

#: Before a cell it keeps a spreadsheet from running it. Before our header, it says that it did.
ESCAPE = "'"
_APOC = {"id": "id", "labels": ":LABEL", "start": ":START_ID", "type": ":TYPE", "end": ":END_ID"}
_SPLINK = ("unique_id_l", "unique_id_r", "source_dataset_l", "source_dataset_r")
_KGTK_STRING = re.compile(r"'(.*)'@([\w-]+)", re.DOTALL)


class Start(NamedTuple):
    """The start of a table."""

    source: str
    header: list[Any]  # empty if it has none
    rows: list[list[Any]]
    options: ReadOptions
    nodes: Nodes  # takes what the rows say beside their facts

    def column(self, title: str) -> int:
        """Return the position of a title, or -1."""
        titles = [str(own).casefold().strip("_ ") for own in self.header]
        found = [at for at, own in enumerate(titles) if own == title]
        # A property of Neo4j's may be called "type" or "id" too, but has no underscore.
        return max(found, key=lambda at: str(self.header[at]).startswith("_"), default=-1)


def _unescaped(start: Start, lines: Iterable[Line]) -> Iterator[Line]:
    return ((line, [str(cell).removeprefix(ESCAPE) for cell in cells]) for line, cells in lines)


def _in_id_spaces(start: Start, lines: Iterable[Line]) -> Iterator[Line]:
    """Keep person 1 apart from film 1, in this file and in any other."""
    spaces = {at: space for at, title in enumerate(start.header) if (space := id_space(title))}
    for line, row in lines:
        spaced = [f"{spaces[n]}/{c}" if n in spaces and c != "" else c for n, c in enumerate(row)]
        yield line, spaced


def _in_datasets(start: Start, lines: Iterable[Line]) -> Iterator[Line]:
    """Keep apart the records of two linked tables, each of which has its own ids."""
    sets = {start.column(f"unique_id_{s}"): start.column(f"source_dataset_{s}") for s in "lr"}
    for line, row in lines:
        named = {at: f"{row[n]}/{row[at]}" for at, n in sets.items() if max(at, n) < len(row)}
        yield line, [named.get(at, cell) for at, cell in enumerate(row)]


def _without_nodes(start: Start, lines: Iterable[Line]) -> Iterator[Line]:
    """Take out the rows that are nodes, and give the keys the titles that Neo4j reserves."""
    places = {start.column(key): title for key, title in _APOC.items()}
    own, edge = start.column("id"), start.column("start")
    rows = [(line, cells + [""] * (len(start.header) - len(cells))) for line, cells in lines]
    start.header[:] = [places.get(at, title) for at, title in enumerate(start.header)]
    listed = [row for row in rows if row[1][edge] == ""]
    start.nodes.update(read_node_rows(start.source, start.header, listed, entity=own))
    return (row for row in rows if row[1][edge] != "")


def _without_literals(start: Start, lines: Iterable[Line]) -> Iterator[Line]:
    """Make texts of labels, descriptions and aliases, and attributes of numbers and dates."""
    places, texts = [start.column(t) for t in ("node1", "label", "node2")], dict[str, Any]()
    for line, cells in lines:
        head, name, cell = (cell_at(cells, at) for at in places)
        number = read_number(re.sub(r"^\^(.*)/\d+$|^\^", r"\1", cell))
        if name in ("label", "description", "alias"):
            match, own = _KGTK_STRING.fullmatch(cell), texts.setdefault(head, {})
            key = cell if name == "alias" else name
            if key not in own or (match and match[2].split("-")[0] == "en"):
                own[key] = re.sub(r"\\(.)", r"\1", match[1]) if match else cell
        elif math.isnan(number) or not (head and name):
            yield line, cells
        else:
            start.nodes.numbers.append((head, name, number))
    for entity, own in texts.items():
        start.nodes.texts[entity] = own.pop("label", ""), ", ".join(own.values())


def _is_kgtk(start: Start) -> bool:
    places = [start.column(title) for title in ("node1", "label", "node2")]
    has_titles = start.options.sep == "\t" and -1 not in places
    heads = (cell_at(row, places[0]) for row in start.rows)  # no symbol is a number
    return has_titles and all(math.isnan(read_number(head)) for head in heads)


def _without_dots(start: Start, lines: Iterable[Line]) -> Iterator[Line]:
    for line, cells in lines:
        *cells, last = cells if cells[-1] else cells[:3]
        yield line, [*cells, *filter(None, [last.removesuffix(".").rstrip()])]


def _ends_in_dots(start: Start) -> bool:
    """Tell a statement's closing dot from that of "Acme Inc."."""
    if start.header or not start.options.sep or not start.rows:
        return False
    heads, tails = ({row[at] for row in start.rows} for at in (0, -1))
    is_marked = all(head.startswith(("<", "_:")) for head in heads)
    is_dotted = all(tail.endswith(".") for tail in tails)
    return is_marked or (is_dotted and any(t[-2:-1] in " " or t[:-1] in heads for t in tails))


def _is_sif(start: Start) -> bool:
    return start.options.ending == ".sif" and not start.header


def _one_target_each(start: Start, lines: Iterable[Line]) -> Iterator[Line]:
    """Spell out rows of a node, a relation and any number of targets."""
    for line, cells in lines:
        if len(cells) == 2:
            yield line, cells
        yield from ((line, [*cells[:2], target]) for target in cells[2:] if target)


class Dialect(NamedTuple):
    """How to know a program's table, and how to make plain rows and side information of it."""

    matches: Callable[[Start], bool]
    rows: Callable[[Start, Iterable[Line]], Iterator[Line]]


DIALECTS = {
    "our escaped cells": Dialect(lambda s: s.header[:1] == [f"{ESCAPE}head"], _unescaped),
    "Neo4j's ID spaces": Dialect(lambda s: any(map(id_space, s.header)), _in_id_spaces),
    "APOC's export": Dialect(lambda s: -1 not in map(s.column, _APOC), _without_nodes),
    "Splink's tables": Dialect(lambda s: -1 not in map(s.column, _SPLINK), _in_datasets),
    "KGTK's literals": Dialect(_is_kgtk, _without_literals),
    "Cytoscape's SIF": Dialect(_is_sif, _one_target_each),
    "AMIE's closing dots": Dialect(_ends_in_dots, _without_dots),
}
