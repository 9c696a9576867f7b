"""Changing some rows of a delimited file, and keeping its other columns."""

import csv
import io
import warnings
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

from skgaifman._graph import NEGATED, SAMPLE_ROWS, TRUTH, KnowledgeBase, from_table
from skgaifman._utils.types import Fact
from skgaifman.io._delimited import read_lines, separator_of
from skgaifman.io._files import unpacked
from skgaifman.io._reading import ReadOptions, read_table, shape_of
from skgaifman.io._writing import as_spreadsheet_text


def edited_table(
    source: Path,
    options: ReadOptions,
    sep: str,
    added: list[Fact],
    dropped: Collection[Fact],
    wanted: KnowledgeBase,
) -> bytes | None:
    """Return a file's rows but the ``dropped``, and then some more, in the file's own columns.

    A row need not be one fact as it stands: it may go both ways, or name a node. So the result is
    read back, and None says that it did not give the ``wanted`` facts.
    """
    with warnings.catch_warnings(action="ignore"), TemporaryDirectory() as folder:
        try:
            content = _edited(source, options, sep, added, dropped)
            (draft := Path(folder, "draft.txt")).write_bytes(content)
            table = read_table(draft, options._replace(sep=sep, encoding="utf-8")).table
            found = from_table(table)
        except (ValueError, IndexError):
            return None
    return content if (found, found.false) == (wanted, wanted.false) else None


def _edited(
    source: Path, options: ReadOptions, sep: str, added: list[Fact], dropped: Collection[Fact]
) -> bytes:
    with unpacked(source) as file:
        own_sep = separator_of(file, options.sep, options.encoding)
        rows = [cells for _, cells in read_lines(file, own_sep, options.encoding)]
    shape = shape_of(options)
    start = 0 if (at := shape.find_header(rows[:SAMPLE_ROWS])) is None else at + 1
    layout = shape.layout(
        str(source), rows[start - 1] if start else None, rows[start:][:SAMPLE_ROWS]
    )
    places = [layout.arguments[0], layout.relation, *layout.arguments[1:]]

    def fact_of(row: list[str]) -> Fact:
        cells = (options.relation if at is None else "".join(row[at : at + 1]) for at in places)
        return tuple(filter(None, cells))

    def row_of(fact: Fact) -> list[str]:
        cells = {at: str(label) for at, label in zip(places, fact, strict=False)}
        cells |= {
            layout.details[r]: str(r == TRUTH) for r in (TRUTH, NEGATED) if r in layout.details
        }
        width = len(fact) if layout.varies and not start else len(rows[0 if at is None else at])
        return [cells.get(at, "") for at in range(width)]

    kept = rows[:start] + [row for row in rows[start:] if fact_of(row) not in dropped]
    text = io.StringIO()
    csv.writer(text, delimiter=sep, lineterminator="\n").writerows(
        map(as_spreadsheet_text, row) for row in kept + list(map(row_of, added))
    )
    return text.getvalue().encode()
