"""Facts from rows below a header: of delimited text, and of whatever else gives rows."""

import re
import warnings
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from skgaifman._graph import Table
from skgaifman._utils.titles import SAMPLE_ROWS
from skgaifman.io._collector import collect
from skgaifman.io._columns import ColumnError, is_above_numbers
from skgaifman.io._delimited import FIRST_LINES
from skgaifman.io._dialects import DIALECTS, Start
from skgaifman.io._layout import Shape
from skgaifman.io._nodes import Nodes, averaged, with_nodes
from skgaifman.io._rows import Block, Line, Rows, cell_at


class Found(NamedTuple):
    """The rows of a source, repeats included, and a few words on how they were read."""

    table: Table
    how: str
    format: str = ""


def read_rows(source: str, lines: Iterable[Line], shape: Shape, unit: str = "line") -> Found:
    """Read rows of text, which may stand below a header, and that below a title."""
    first = (rest := Rows.of(lines)).take(SAMPLE_ROWS)
    rows = [cells for _, cells in first]
    if (at := shape.find_header(rows)) is None:
        wide = (
            n for n, r in enumerate(rows[:3]) if any(r[1:]) or re.search(r"([,;|\t]).*\1", r[0])
        )
        for line, (title, *_) in first[: (at := next(wide, 0))]:
            warnings.warn(f"{source}: left aside {unit} {line}, {title!r:.80}.", stacklevel=3)
        rest.put_back(first[at:])
        found = read_titled(source, None, rest, shape, unit)
        if not shape.relation_first and _starts_alone(found.table, rows[at:]):
            _ask_about_header(f"{source}, {unit} {first[at][0]}", rows[at], shape)
        return found
    header, kept = rows[at], []
    known = {pair for row in rows[at + 1 :] for pair in enumerate(row) if pair[1]} if at else set()
    for line, cells in first[:at]:
        if len(cells) == len(header) and not known.isdisjoint(enumerate(cells)) and cells[1]:
            kept.append((line, cells))  # from a file without a header that was joined to this one
        elif sum(map(bool, cells)) > 2 or any(cell.count(";") > 1 for cell in cells):
            warnings.warn(
                f"{source}: left aside {unit} {line}, above the header: {cells!r:.120}.",
                stacklevel=3,
            )
    rest.put_back(kept + first[at + 1 :])
    return read_titled(source, header, Rows(_without_header(rest, header)), shape, unit)


def _without_header(lines: Rows, header: list[str]) -> Iterator[Block]:
    """Skip the headers of files that were joined, and follow their order of columns."""
    titles = [title.casefold() for title in header]
    known, order = {*titles, ""}, None
    for numbers, rows in lines.blocks:
        starts = "\0".join(["", *map(itemgetter(0), rows), ""]).casefold()
        if not order and not any(f"\0{title}\0" in starts for title in known):
            yield numbers, rows
            continue
        kept = []
        for line, cells in zip(numbers, rows, strict=True):
            if {*(own := [cell.casefold() for cell in cells]), ""} == known:
                order = [own.index(title) if title in own else len(own) for title in titles]
                order = None if own[: len(titles)] == titles[: len(own)] else order
            else:
                moved = [cell_at(cells, at) for at in order or ()]
                kept.append((line, moved + cells[len(moved) :]))
        yield from Rows.of(kept).blocks


def read_titled(
    source: str, header: list[Any] | None, lines: Iterable[Line], shape: Shape, unit: str
) -> Found:
    """Read rows whose header, if they have one, is known."""
    rows, nodes = Rows.of(lines), Nodes([], {}, [])
    start = Start(source, list(header or ()), rows.peek(SAMPLE_ROWS), shape.sep, shape.ending)
    if name := next((name for name, own in DIALECTS.items() if own.matches(start)), ""):
        rows = Rows.of(DIALECTS[name].rows(start, rows, nodes))
        header = start.header or None
    layout = shape.layout(source, header, rows.peek(SAMPLE_ROWS))
    try:
        table = collect(source, rows, layout, shape.relation_of(layout), unit)
    except TypeError as error:
        raise ValueError(
            f"{source} holds a value that cannot be a label ({error}). Give one label a cell."
        ) from None
    if nodes.entities():
        table = with_nodes(table, nodes._replace(numbers=averaged(source, nodes.numbers)))
    return Found(table, layout.describe(header) + f", with {name}" * bool(name))


def _starts_alone(table: Table, rows: list[list[str]]) -> bool:
    """Tell whether no label of the first row comes again, in a table where that is a surprise."""
    if len(table) < 4 or any(np.isin(table.arguments[1:, 0], table.arguments[0])):
        return False
    # An id is no title if those below it differ only after a namespace, or in their digits.
    stems = [[re.sub(r"(?<=[/:#])[^/:#]*$|\d+", "0", c) for c in row] for row in rows[:FIRST_LINES]]
    if any("0" in a and a == b for row in stems[1:] for a, b in zip(stems[0], row, strict=False)):
        return False
    is_once = np.append(np.bincount(table.arguments[table.arguments >= 0]) == 1, True)
    is_alone: Any = is_once[table.arguments].all(axis=1)
    if len(counts := np.bincount(table.relations)) > 1:
        is_alone &= counts[table.relations] == 1
    elif table.schema.relations.labels[0] in rows[0]:
        return False
    names = [str(name)[:1].isupper() for name in table.schema.relations.labels]
    is_odd = len(names) > 1 and names[table.relations[0]] and sum(names) == 1
    is_rare = len(table) > 4 and 10 * is_alone[1:].sum() <= len(table) and not is_once.all()
    return is_alone[0] and (is_rare or is_odd or is_above_numbers(rows[0], rows[1:]))


def _ask_about_header(where: str, cells: list[str], shape: Shape) -> None:
    plain = ["head", *["relation"] * (shape.relation is None), "tail"]
    message = f"{where}: {cells!r:.120} may be a header, since none of its labels comes again"
    fix = "give its titles as `columns`, in the order of a fact"
    if shape.columns is None:
        raise ColumnError(f"{message}. If it is, {fix}; if not, give `columns` {','.join(plain)}.")
    if shape.columns != plain:
        warnings.warn(f"{message}. `columns` made it a fact; otherwise, {fix}.", stacklevel=4)
