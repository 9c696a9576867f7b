"""Facts from an Excel workbook."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import dropwhile, islice
from typing import Any

from skgaifman._graph import node_role
from skgaifman.io._delimited import FIRST_LINES
from skgaifman.io._files import File, Line, check_unpacked_size
from skgaifman.io._layout import Shape
from skgaifman.io._nodes import read_node_rows, with_nodes
from skgaifman.io._tables import Found, read_rows
from skgaifman.io._values import as_text

_NODES = ("nodes", "entities", "vertices")


def read_excel(file: File, sheet: str | int | None, shape: Shape) -> Found:
    """Read the chosen sheet, or the one that holds facts. A sheet of nodes is read beside it."""
    with _sheets(file) as sheets:
        starts = {
            name: [c for _, c in islice(_lines(file, s), FIRST_LINES)] for name, s in sheets.items()
        }
        name = _choose(file, starts, shape) if sheet is None else _find(file, sheets, sheet)
        found = read_rows(f"{file}, sheet {name!r}", _lines(file, sheets[name]), shape, "row")
        table, others = found.table, [other for other in sheets if other != name and starts[other]]
        for other in [
            o for o in others if o.casefold() in _NODES and any(any(r[1:]) for r in starts[o])
        ]:
            (_, header), *lines = dropwhile(
                lambda line: not any(line[1][1:]), _lines(file, sheets[other])
            )
            is_known = any(cell in table.entities for _, cells in lines for cell in cells)
            if is_known and any(map(node_role, header)):
                where = f"{file}, sheet {other!r}"
                table = with_nodes(
                    table, read_node_rows(where, header, lines, table.entities, unit="row")
                )
                others.remove(other)
    if others and sheet is None:
        warnings.warn(
            f"{file}: left aside the sheet(s) {others!r:.160}. See `sheet`.", stacklevel=3
        )
    return Found(table, f"sheet {name!r}, {found.how}")


def excel_lines(file: File) -> list[Line]:
    """Return the rows of a workbook that has one filled sheet."""
    with _sheets(file) as sheets:
        filled = {name: lines for name, s in sheets.items() if (lines := list(_lines(file, s)))}
    if len(filled) > 1:
        raise ValueError(f"{file} has the sheets {list(filled)!r:.160}. Save one of them apart.")
    return next(iter(filled.values()), [])


@contextmanager
def _sheets(file: File) -> Iterator[dict[str, Any]]:
    try:
        from openpyxl import load_workbook
    except ImportError:
        raise ImportError(
            'Excel files need openpyxl. Run pip install openpyxl, or install the extra ".[excel]".'
        ) from None
    with file.path.open("rb") as stream:
        with _reported(file):
            archive = zipfile.ZipFile(stream)
        check_unpacked_size(file, archive)
        with _reported(file), warnings.catch_warnings(action="ignore"):  # of styles and the like
            book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            yield {sheet.title: sheet for sheet in book.worksheets}


@contextmanager
def _reported(file: File) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # damage can surface as any kind
        raise ValueError(
            f"{file} is not a whole Excel workbook ({error!s:.120}). Save it again as .xlsx, "
            "without a password."
        ) from None


def _lines(file: File, sheet: Any) -> Iterator[Line]:
    sheet.reset_dimensions()  # some programs declare wrong ones
    margin = None
    with _reported(file):
        for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
            if any(cells := list(map(as_text, row))):
                # A table may start in any column.
                empty = next(at for at, cell in enumerate(cells) if cell)
                margin = _margin(sheet) if margin is None else margin
                yield number, cells[min(margin, empty) :]


def _margin(sheet: Any) -> int:
    """Count the empty columns on the left of the first rows that are no title."""
    rows = [
        list(map(as_text, row))
        for row in islice(sheet.iter_rows(values_only=True), 10 * FIRST_LINES)
    ]
    wide = [row for row in rows if sum(map(bool, row)) > 1]
    return min((next(at for at, cell in enumerate(row) if cell) for row in wide), default=0)


def _find(file: File, sheets: dict[str, Any], sheet: str | int) -> str:
    """Return the sheet that has a name, or else a number, counted from 1."""
    by_word = {str(n): name for n, name in enumerate(sheets, 1)}
    by_word |= {name.casefold(): name for name in sheets}
    if str(sheet).casefold() not in by_word:
        raise ValueError(f"{file} has no sheet {sheet!r}. Its sheets are {list(sheets)!r:.200}.")
    return by_word[str(sheet).casefold()]


def _choose(file: File, starts: dict[str, list[list[str]]], shape: Shape) -> str:
    wide = [name for name, rows in starts.items() if any(sum(map(bool, r)) > 1 for r in rows)]
    titled = [name for name in wide if shape.find_header(starts[name]) is not None]
    whole = [name for name in titled if shape.find_header(starts[name], least=2) is not None]
    if len(found := whole or titled or wide or list(starts)[:1]) != 1:
        raise ValueError(
            f"{file} has several sheets that may hold the facts: {found!r:.200}. Choose one with "
            "`sheet`."
        )
    return found[0]
