"""Facts from rows below a header: of delimited text, and of whatever else gives rows."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from skgaifman._graph import Annotations, Table
from skgaifman._utils.titles import SAMPLE_ROWS
from skgaifman._utils.types import Label
from skgaifman.io._collector import CodedColumns
from skgaifman.io._dialects import DIALECTS, Start
from skgaifman.io._extracted import EdgeNotes
from skgaifman.io._headers import check_first_row, find_header, without_header
from skgaifman.io._layout import ReadOptions, layout_of
from skgaifman.io._nodes import Nodes, averaged, with_nodes
from skgaifman.io._problems import warn
from skgaifman.io._rows import Line, Rows

#: A row of another separator's, which is no title.
_UNCUT = re.compile(r"([,;|\t]).*\1")


class Found(NamedTuple):
    """The rows of a source, repeats included, and a few words on how they were read."""

    table: Table
    how: str
    format: str = ""
    header: list[Any] | None = None  # of a table, as are its columns
    columns: CodedColumns | None = None
    #: Of a property graph, with their properties as they stand.
    nodes: Mapping[Label, Mapping[Any, Any]] = {}


def read_rows(
    source: str, lines: Iterable[Line], options: ReadOptions, unit: str = "line"
) -> Found:
    """Read rows of text, which may stand below a header, and that below a title."""
    first = (rest := Rows.of(lines)).take(SAMPLE_ROWS)
    rows = [cells for _, cells in first]
    if (at := find_header(rows, options)) is None:
        at = next((n for n, row in enumerate(rows[:3]) if any(row[1:]) or _UNCUT.search(row[0])), 0)
        for line, (title, *_) in first[:at]:
            warn(source, f"left aside {unit} {line}, {title!r:.80}")
        rest.put_back(first[at:])
        found = read_titled(source, None, rest, options, unit)
        check_first_row(f"{source}, {unit} {first[at][0]}", found.table, rows[at:], options)
        return found
    header, kept = rows[at], []
    known = {pair for row in rows[at + 1 :] for pair in enumerate(row) if pair[1]} if at else set()
    for line, cells in first[:at]:
        if len(cells) == len(header) and not known.isdisjoint(enumerate(cells)) and cells[1]:
            kept.append((line, cells))  # from a file without a header that was joined to this one
        elif sum(map(bool, cells)) > 2 or any(cell.count(";") > 1 for cell in cells):
            warn(source, f"left aside {unit} {line}, above the header: {cells!r:.120}")
    rest.put_back(kept + first[at + 1 :])
    return read_titled(source, header, Rows(without_header(rest, header)), options, unit)


def read_titled(
    source: str, header: list[Any] | None, lines: Iterable[Line], options: ReadOptions, unit: str
) -> Found:
    """Read rows whose header, if they have one, is known."""
    rows = Rows.of(lines)
    start = Start(source, list(header or ()), rows.peek(SAMPLE_ROWS), options, Nodes([], {}, []))
    if name := next((name for name, own in DIALECTS.items() if own.matches(start)), ""):
        rows = Rows.of(DIALECTS[name].rows(start, rows))
    titles = start.header if name and start.header else header
    notes = EdgeNotes(titles, options)
    rows, titles = Rows.of(notes.rows(rows)), notes.titles
    layout = layout_of(source, titles, rows.peek(SAMPLE_ROWS), notes.options)
    try:
        columns = CodedColumns(source, rows, layout, unit)
        table = columns.table()
    except TypeError as error:
        raise ValueError(
            f"{source} holds a value that cannot be a label ({error}). Give one label a cell."
        ) from None
    table = with_nodes(table, start.nodes._replace(numbers=averaged(source, start.nodes.numbers)))
    how = layout.describe(titles) + f", with {name}" * bool(name)
    if notes and (said := notes.provenance(columns.facts_by_line(), layout.wanted(), source)):
        table = table.annotated(Annotations(provenance=said))
    return Found(table, how, header=header, columns=columns)
