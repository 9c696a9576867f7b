"""Facts from rows below a header: of delimited text, and of whatever else gives rows."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from skgaifman._graph import SAMPLE_ROWS, Table
from skgaifman.io import _bulk
from skgaifman.io._collector import assemble, collect
from skgaifman.io._delimited import read_lines, separator_of
from skgaifman.io._dialects import finished
from skgaifman.io._files import File, Line, encoding_of
from skgaifman.io._layout import Layout, Shape
from skgaifman.io._nodes import read_node_rows, with_nodes

#: In a shorter file, a first row that shares no label with the others is no surprise.
MIN_ROWS_TO_SUSPECT = 5
_APOC_NODE = {"id": "id", "labels": "labels"}
_APOC_EDGE = {"start": "head", "type": "relation", "end": "tail"}


class Found(NamedTuple):
    """The rows of a source, repeats included, and a few words on how they were read."""

    table: Table
    how: str
    format: str = ""


def read_delimited(file: File, sep: str | None, encoding: str, shape: Shape) -> Found:
    """Read delimited text."""
    sep = separator_of(file, sep, encoding)
    lines = read_lines(file, sep, encoding)
    is_large = file.path.stat().st_size >= _bulk.MIN_BYTES
    is_plain = sep != " " and encoding_of(file, encoding).startswith("utf-8")
    if file.path.suffix.lower() == ".sif" and shape.columns is None:
        lines, is_plain = _one_target_each(lines), False
    return read_rows(str(file), lines, shape, bulk=(file, sep) if is_large and is_plain else None)


def _one_target_each(lines: Iterable[Line]) -> Iterator[Line]:
    """Spell out Cytoscape's rows, of a node, a relation and any number of targets."""
    for line, cells in lines:
        if len(cells) == 2:
            yield line, cells
        yield from ((line, [*cells[:2], target]) for target in cells[2:] if target)


def read_rows(
    source: str,
    lines: Iterable[Line],
    shape: Shape,
    unit: str = "line",
    bulk: tuple[File, str] | None = None,
) -> Found:
    """Read rows of text, which may stand below a header, and that below a title."""
    lines = iter(lines)
    first = list(islice(lines, SAMPLE_ROWS))
    at = shape.find_header([cells for _, cells in first])
    if at is None:
        first = _without_title(source, first, unit)
        found = read_titled(source, None, chain(first, lines), shape, unit, bulk)
        if shape.columns is None and _starts_alone(found.table):
            warnings.warn(
                f"{source}: {unit} {first[0][0]}, {first[0][1]!r:.120}, was read as a fact, but "
                "shares no label with any other. If it is a header, give its titles in `columns`.",
                stacklevel=3,
            )
        return found
    for line, cells in first[:at]:
        if sum(map(bool, cells)) > 2 or any(cell.count(";") > 1 for cell in cells):
            warnings.warn(
                f"{source}: left aside {unit} {line}, above the header: {cells!r:.120}.",
                stacklevel=3,
            )
    header = first[at][1]
    rest = _without_header(source, chain(first[at + 1 :], lines), header, unit)
    return read_titled(source, header, rest, shape, unit, bulk)


def _without_title(source: str, lines: list[Line], unit: str) -> list[Line]:
    """Drop a lone cell or two from the top of rows that have no header."""
    for at, (_, cells) in enumerate(lines[:3]):
        if any(cells[1:]) or re.search(r"([,;|\t]).*\1", cells[0]):
            for line, (title, *_) in lines[:at]:
                warnings.warn(f"{source}: left aside {unit} {line}, {title!r:.80}.", stacklevel=4)
            return lines[at:]
    return lines


def _without_header(
    source: str, lines: Iterable[Line], header: list[str], unit: str
) -> Iterator[Line]:
    """Skip the headers of files that were joined, and follow their order of columns."""
    titles = [title.casefold() for title in header]
    known, order = set(titles) - {""}, None
    for line, cells in lines:
        if cells[0].casefold() in titles and {c.casefold() for c in cells} - {""} == known:
            own = [cell.casefold() for cell in cells]
            is_same = own[: len(titles)] == titles[: len(own)]
            order = None if is_same else [own.index(t) if t in own else len(own) for t in titles]
        elif order:
            yield line, [cells[at] if at < len(cells) else "" for at in order] + cells[len(order) :]
        else:
            yield line, cells


def read_titled(
    source: str,
    header: list[Any] | None,
    lines: Iterable[Line],
    shape: Shape,
    unit: str,
    bulk: tuple[File, str] | None = None,
) -> Found:
    """Read rows whose header, if they have one, is known."""
    if header is not None and {*_APOC_NODE, *_APOC_EDGE} <= set(map(_apoc_key, header)):
        return _read_apoc(source, header, lines, shape, unit)
    lines = iter(lines)
    first = list(islice(lines, SAMPLE_ROWS))
    layout = shape.layout(source, header, [cells for _, cells in first])
    relation = shape.relation_of(layout)
    table = _read_bulk(*bulk, header, first, layout, relation) if bulk and first else None
    if table is None:
        table = collect(source, chain(first, lines), layout, relation, unit)
    return Found(finished(table, header, layout), layout.describe(header))


def _read_bulk(
    file: File, sep: str, header: Any, first: list[Line], layout: Layout, relation: Any
) -> Table | None:
    """Read a large file that is regular. Return None for any other, to be read row by row."""
    n_cells, wanted = len(first[0][1]), layout.wanted()
    if wanted[-1] >= n_cells:
        return None
    surplus = list(range(layout.width, n_cells))  # as a separator at each line's end makes
    columns = _bulk.code_columns(file, sep, first[0][0] - 1, n_cells, wanted + surplus)
    if columns is None or any(columns.pop(at).used().any() for at in surplus):
        return None
    start = [[cells[at] if at < len(cells) else "" for _, cells in first] for at in wanted]
    if start != [columns[at].cells(slice(len(first))).tolist() for at in wanted]:
        return None
    if header is not None:  # the header of a joined file would be among the fewest values
        column = columns[wanted[0] if layout.relation is None else layout.relation]
        titles = {title.casefold() for title in header}
        used, is_title = column.used(), np.zeros(len(column.labels) + 1, dtype=bool)
        is_title[:-1][used] = [
            label.casefold().lstrip("\ufeff") in titles for label in column.labels[used]
        ]
        for row in np.flatnonzero(is_title[column.codes]):
            if any(
                columns[at].labels[columns[at].codes[row]].casefold() in titles
                for at in layout.arguments[1:]
            ):
                return None
    with suppress(ValueError):
        return assemble(f"{file}, row", columns, layout, relation, range(2**62))
    return None


def _read_apoc(
    source: str, header: list[Any], lines: Iterable[Line], shape: Shape, unit: str
) -> Found:
    """Read Neo4j's export of a whole graph, in which a row is either a node or an edge."""
    # A property may be called "type" or "id" too, so the keys are those with an underscore.
    by_key = sorted(enumerate(header), key=lambda column: str(column[1]).startswith("_"))
    keys = {_apoc_key(title): at for at, title in by_key}
    padded = [(line, cells + [""] * (len(header) - len(cells))) for line, cells in lines]

    def half(names: dict[str, str], is_edge: bool) -> tuple[list[Any], list[Line]]:
        rows = [row for row in padded if (row[1][keys["start"]] != "") == is_edge]
        own = [keys[key] for key in names]
        used = [at for at in range(len(header)) if any(cells[at] != "" for _, cells in rows)]
        kept = own + [at for at in used if at not in own]
        titles = [*names.values(), *(header[at] for at in kept[len(own) :])]
        return titles, [(n, [cells[at] for at in kept] + cells[len(header) :]) for n, cells in rows]

    table = read_titled(source, *half(_APOC_EDGE, True), shape, unit).table
    titles, nodes = half(_APOC_NODE, False)
    table = with_nodes(table, read_node_rows(source, titles, nodes, unit=unit, entity=0))
    return Found(table, f"Neo4j's export of {len(nodes):,} nodes and their relationships")


def _apoc_key(title: Any) -> str:
    return str(title).casefold().strip("_ ")


def _starts_alone(table: Table) -> bool:
    """Tell whether the first row shares no label with the others, which do share theirs."""
    if len(table) < MIN_ROWS_TO_SUSPECT or table.relations[0] in table.relations[1:]:
        return False
    own = table.arguments[0][table.arguments[0] >= 0]
    is_usual = len(table) < 2 * MIN_ROWS_TO_SUSPECT and len(table.entities) > 1.5 * len(table)
    return not is_usual and not np.isin(table.arguments[1:], own).any()
