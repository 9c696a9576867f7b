"""Facts from a workbook: Excel's, old or new, or OpenDocument's."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import dropwhile
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum

from skgaifman.io._delimited import FIRST_LINES
from skgaifman.io._files import File, check_size
from skgaifman.io._headers import find_header
from skgaifman.io._layout import ReadOptions
from skgaifman.io._nodes import node_role, read_node_rows, with_nodes
from skgaifman.io._problems import warn
from skgaifman.io._rows import Line
from skgaifman.io._tables import Found, read_rows
from skgaifman.io._values import as_text

_NODES = ("nodes", "entities", "vertices")


def read_excel(file: File, options: ReadOptions) -> Found:
    """Read the chosen sheet, or the one that holds facts. A sheet of nodes is read beside it."""
    sheets, sheet = _sheets(file), options.sheet
    name = _choose(file, sheets, options) if sheet is None else _find(file, sheets, sheet)
    table, how, *_ = read_rows(
        f"{file}, sheet {name!r}", _lines(file, sheets[name]), options, "row"
    )
    others = [other for other in sheets if other != name and sheets[other].height]
    for other in [other for other in others if other.casefold() in _NODES]:
        lines = list(dropwhile(lambda line: not any(line[1][1:]), _lines(file, sheets[other])))
        is_known = any(cell in table.entities for _, cells in lines[1:] for cell in cells)
        if is_known and any(map(node_role, header := lines[0][1])):
            where = f"{file}, sheet {other!r}"
            nodes = read_node_rows(where, header, lines[1:], table.entities, unit="row")
            table = with_nodes(table, nodes)
            others.remove(other)
    if others and sheet is None:
        warn(file, f"left aside the sheets {others!r:.160}. See `sheet`")
    return Found(table, f"sheet {name!r}, {how}")


def excel_lines(file: File) -> list[Line]:
    """Return the rows of a workbook that has one filled sheet."""
    filled = {name: sheet for name, sheet in _sheets(file).items() if sheet.height}
    if len(filled) > 1:
        raise ValueError(f"{file} has the sheets {list(filled)!r:.160}. Save one of them apart.")
    return [line for sheet in filled.values() for line in _lines(file, sheet)]


def _sheets(file: File) -> dict[str, Any]:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(file.path) as archive:  # an .xls is none
        check_size(file, file.path.stat().st_size, sum(m.file_size for m in archive.infolist()))
    with file.path.open("rb") as stream, _reported(file):
        book = CalamineWorkbook.from_filelike(stream)  # by its content, whatever its ending
        names = [own.name for own in book.sheets_metadata if own.typ == SheetTypeEnum.WorkSheet]
        try:
            return {name: book.get_sheet_by_name(name, load_merged_cells=True) for name in names}
        except MergedCellsNotSupported:  # in OpenDocument
            return {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}


@contextmanager
def _reported(file: File) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # damage can surface as any kind
        raise ValueError(
            f"{file} is not a whole Excel workbook ({error!s:.120}). Save it again as .xlsx, "
            "without a password."
        ) from None


def _lines(file: File, sheet: Any) -> list[Line]:
    """Return the rows that have any value. A merged cell holds for each of its rows."""
    rows = [list(map(as_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    with _reported(file):
        valueless = list(_valueless_cells(file, sheet.name))
    for place, error in valueless:
        if not error:
            raise ValueError(
                f"{file}, sheet {sheet.name!r}: the formula in {place} has no stored value. Open "
                "the workbook in a spreadsheet, calculate it, and save it."
            )
        letters = place.rstrip("0123456789")
        at = sum((ord(letter) - ord("@")) * 26**n for n, letter in enumerate(letters[::-1])) - 1
        rows[int(place.removeprefix(letters)) - 1][at] = error
    with suppress(MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            for row in rows[top + 1 : bottom + 1]:
                if any(row) and left < len(row):
                    row[left] = rows[top][left]
    filled = [(n, row) for n, row in enumerate(rows, 1) if any(row)]
    starts = [(n, row, [*map(bool, row)].index(True)) for n, row in filled]
    # A table may start in any column, and its title further left.
    margin = min((at for _, row, at in starts if any(row[at + 1 :])), default=0)
    return [(number, row[min(margin, at) :]) for number, row, at in starts]


def _valueless_cells(file: File, name: str) -> Iterator[tuple[str, str]]:
    """Yield the cells of an .xlsx sheet that would pass for empty: errors, and bare formulas."""
    if not zipfile.is_zipfile(file.path):
        return
    with zipfile.ZipFile(file.path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        own = next(sheet for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == name)
        key = next(value for title, value in own.items() if title.endswith("}id"))
        target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
        # XlsxWriter stores 0 for every formula, and asks for them to be calculated on loading.
        is_stale = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
        for _, cell in ElementTree.iterparse(archive.open(str(PurePosixPath("/xl", target))[1:])):
            if cell.tag.endswith("}c"):
                value, kind = cell.findtext("{*}v") or "", cell.get("t", "n")
                is_bare = kind == "n" and (not value or (is_stale and value == "0"))
                is_lost = kind == "e" or (is_bare and cell.find("{*}f") is not None)
                if is_lost and "r" in cell.attrib:
                    yield cell.attrib["r"], value * (kind == "e")
                cell.clear()


def _find(file: File, sheets: dict[str, Any], sheet: str | int) -> str:
    """Return the sheet that has a name, or else a number, counted from 1."""
    by_word = {str(n): name for n, name in enumerate(sheets, 1)}
    by_word |= {name.casefold(): name for name in sheets}
    if str(sheet).casefold() not in by_word:
        raise ValueError(f"{file} has no sheet {sheet!r}. Its sheets are {list(sheets)!r:.200}.")
    return by_word[str(sheet).casefold()]


def _choose(file: File, sheets: dict[str, Any], options: ReadOptions) -> str:
    starts = {
        name: [list(map(as_text, row)) for row in sheet.to_python(nrows=FIRST_LINES)]
        for name, sheet in sheets.items()
    }
    wide = [name for name, rows in starts.items() if any(sum(map(bool, r)) > 1 for r in rows)]
    titled = [name for name in wide if find_header(starts[name], options) is not None]
    whole = [name for name in titled if find_header(starts[name], options, least=2) is not None]
    if len(found := whole or titled or wide or list(starts)[:1]) != 1:
        raise ValueError(
            f"{file} has several sheets that may hold the facts: {found!r:.200}. Choose one with "
            "`sheet`."
        )
    return found[0]
