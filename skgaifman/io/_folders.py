"""A folder of CSV or Parquet files, or a dict of DataFrames, as the tables of a database."""

import glob
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skgaifman._graph import label_array
from skgaifman._utils.files import TABLE_ENDINGS
from skgaifman._utils.titles import is_titled
from skgaifman.io._coder import Coder
from skgaifman.io._databases import OFFLINE, DatabaseTable
from skgaifman.io._delimited import read_lines, separator_of
from skgaifman.io._files import File, is_visible, plain_name, unpacked
from skgaifman.io._formats import format_of, parts_of
from skgaifman.io._frames import parquet_frame
from skgaifman.io._problems import row_error, warn
from skgaifman.io._rows import Rows
from skgaifman.io._values import ERRORS, TOTAL, as_text, decimal_mark, is_missing, read_number

#: How exports spell NULL. "NA" and "None" may be words, so they are missing only among numbers.
NULLS = frozenset(["", "\\N", "NULL", "null", "NaN", "NaT", *ERRORS])
#: A column of text holds numbers if this share of its cells are. The rest are taken for slips.
MOSTLY = 0.9
#: Digits that would not be written back the same are a code, as a postcode or a phone number is.
_CODE = re.compile(r"0\d+|\+\d{7,}|\d{3,4}[-/.]\d+[-/.].*")


def table_paths(folder: Path) -> dict[Path, str]:
    """Return the name of each table in a folder: a file, or a folder of Parquet parts."""
    inside = [path for path in sorted(folder.iterdir()) if is_visible(path.name)]
    if len(inside) == 1 and inside[0].is_dir() and not inside[0].is_symlink():
        return table_paths(inside[0])  # an archive may wrap its files in one more folder
    return {
        path: plain_name(path).stem
        for path in inside
        if (path.is_file() and plain_name(path).suffix.lower() in TABLE_ENDINGS)
        or ((path.is_file() or path.is_dir()) and format_of(path) == "parquet")
    }


def holds_tables(path: Path) -> bool:
    """Tell a folder of tables from OpenKE's, and from the Parquet parts of one list of facts."""
    if not path.is_dir() or (format := format_of(path)) == "openke":
        return False
    paths = table_paths(path)
    if format != "parquet" or any(format_of(own) != "parquet" for own in paths):
        return bool(paths)
    if any("=" in own.name for own in paths):
        return False
    titles = {tuple(_parquet_titles(parts_of(File(own, ""))[0])) for own in paths}
    return len(titles) > 1 and not all(is_titled(list(some), True) for some in titles)


def _parquet_titles(path: Path) -> list[str]:
    import duckdb

    try:
        with duckdb.connect(config=OFFLINE) as database:
            query = "DESCRIBE FROM read_parquet(?, hive_partitioning=false)"
            return [row[0] for row in database.execute(query, [glob.escape(str(path))]).fetchall()]
    except duckdb.Error:
        return []  # the reader says what is wrong with it


def folder_tables(
    folder: File, sep: str | None, encoding: str, chosen: Sequence[str] | None = None
) -> list[DatabaseTable]:
    """Read each table of a folder. Those that are not ``chosen`` are only named."""
    paths, wanted = table_paths(folder.path), {name.casefold() for name in chosen or ()}
    for name, n_files in Counter(map(str.casefold, paths.values())).items():
        if n_files > 1:
            raise ValueError(f"{folder} has {n_files} files of the table {name!r}. Keep one.")
    return [
        table_of_columns(name, read_columns(folder.child(path), sep, encoding))
        if not wanted or name.casefold() in wanted
        else table_of_columns(name, {})
        for path, name in paths.items()
    ]


def frame_tables(frames: Mapping[Any, Any]) -> list[DatabaseTable]:
    """Take each DataFrame for a table. An index with a name is a column too."""
    for name, frame in frames.items():
        if not isinstance(frame, pd.DataFrame):
            raise TypeError(
                f"A dict gives the tables of a database, as DataFrames; {name!r:.80} is a "
                f"{type(frame).__name__}."
            )
    return [
        table_of_columns(str(name), _frame_columns(f"Table {name!r}", f))
        for name, f in frames.items()
    ]


def table_of_columns(name: str, columns: dict[str, list[Any]]) -> DatabaseTable:
    """Return a table that declares no keys."""
    return DatabaseTable(name, list(columns), (), [], partial(_rows, list(columns.values())))


def _rows(columns: list[list[Any]]) -> list[tuple[Any, ...]]:
    return list(zip(*columns, strict=True))


def read_columns(source: File | Path, sep: str | None, encoding: str) -> dict[str, list[Any]]:
    """Return the titled columns of a table, with numbers as such and None for an empty cell."""
    with unpacked(source) as file:
        if format_of(file.path) == "parquet":
            return _frame_columns(str(file), parquet_frame(file, parts_of(file)))
        lines = read_lines(file, sep or _separator(file, encoding), encoding)
        header = _header(file, lines)
        coders = [Coder() for _ in header]
        blocks: list[list[Any]] = [[np.empty(0, np.intc)] for _ in header]
        for numbers, rows in lines.blocks:
            if max(map(len, rows)) > len(header):
                for line in zip(numbers, rows, strict=True):
                    if any(line[1][len(header) :]):
                        fix = "Put quotes around a cell that holds the separator"
                        raise row_error(f"{file}, line", line, "a field is one too many", fix)
            rows = [row for row in rows if row != header]  # of files that were joined
            columns = zip_longest(header, *rows, fillvalue="")
            for coder, own, (_, *cells) in zip(coders, blocks, columns, strict=False):
                own.append(coder.encode(cells))
        coded = [(c.labels, np.concatenate(own)) for c, own in zip(coders, blocks, strict=True)]
        kept = _data_rows(file, coded)
        return {
            title: _typed(f"{file}, column {title!r}", texts, codes[kept])
            for title, (texts, codes) in zip(header, coded, strict=True)
            if title  # pandas and R write their row numbers under no title
        }


def _data_rows(file: File, coded: list[tuple[np.ndarray, np.ndarray]]) -> slice:
    """Leave aside a first row of units, and a last one of totals."""
    if not coded or len(coded[0][1]) < 3:
        return slice(None)
    first, second, last = ([t[c[at]] if c[at] >= 0 else "" for t, c in coded] for at in (0, 1, -1))
    filled = [(own, below) for own, below in zip(first, second, strict=True) if own not in NULLS]
    is_units = bool(filled) and all(
        not any(map(str.isdigit, own)) and not is_missing(own) and below[:1].isdigit()
        for own, below in filled
    )
    is_total = "" in last and bool(TOTAL.fullmatch(next(filter(None, last), "")))
    for row, word in [(first, "units")] * is_units + [(last, "totals")] * is_total:
        warn(file, f"left aside a row of {word}, {[*filter(None, row)]!r:.100}")
    return slice(int(is_units), -1 if is_total else None)


def _separator(file: File, encoding: str) -> str:
    """A table may have one column, whose cells no space cuts."""
    usual = "\t" if file.path.suffix.lower() in (".tsv", ".tab") else ","
    try:
        return separator_of(file, None, encoding).strip(" ") or usual
    except ValueError:
        return usual


def _header(file: File, lines: Rows) -> list[str]:
    """Take the titles from the first row that is no caption."""
    first = lines.peek(3)
    at = next((n for n, row in enumerate(first) if any(row[1:]) and row[0] != "sep="), 0)
    header = lines.take(at + 1)[at][1] if first else []
    _check_titles(str(file), header)
    return header


def _check_titles(source: str, titles: list[str]) -> None:
    for title, n_columns in Counter(map(str.casefold, filter(None, titles))).items():
        if n_columns > 1:
            raise ValueError(
                f"{source} has {n_columns} columns titled {title!r:.80}. Start it with a row that "
                "gives each column a title of its own."
            )


def _typed(where: str, texts: np.ndarray, codes: np.ndarray) -> list[Any]:
    """Decode a column of texts, as numbers if nearly all are. Each distinct cell is read once."""
    cells = [None if text in NULLS else text for text in texts]
    counts = np.bincount(codes[codes >= 0], minlength=len(cells))
    n_said = counts[[not is_missing(cell) for cell in cells]].sum()
    digits = [cell for cell in cells if cell and cell.lstrip("-+.\u2212")[:1].isdigit()]
    if digits and not any(map(_CODE.fullmatch, digits)):
        mark = decimal_mark(digits, where)
        numbers = [_number(cell, mark) for cell in cells]
        if counts[[number is not None for number in numbers]].sum() >= MOSTLY * n_said:
            cells = [
                None if is_missing(cell) else cell if number is None else number
                for cell, number in zip(cells, numbers, strict=True)
            ]
    return label_array([*cells, None])[codes].tolist()


def _number(cell: str | None, mark: str) -> int | float | None:
    if cell is not None and cell.isascii() and cell.isdecimal():
        return int(cell)  # a long key would not survive as a float
    return None if cell is None or math.isnan(number := read_number(cell, mark)) else number


def _frame_columns(source: str, frame: pd.DataFrame) -> dict[str, list[Any]]:
    frame = frame.reset_index() if all(frame.index.names) else frame
    _check_titles(source, list(map(str, frame.columns)))
    return {
        str(title): [
            None if is_null else cell if type(cell) in (int, float, bytes) else _plain(cell)
            for cell, is_null in zip(column.tolist(), column.isna().tolist(), strict=True)
        ]
        for title, column in frame.items()
    }


def _plain(cell: Any) -> Any:
    """Return a cell as a database gives it: a number, or else text."""
    cell = cell.item() if isinstance(cell, np.number) else cell
    if type(cell) in (int, float, Decimal):
        return cell
    return None if (text := as_text(cell)) in ("", "\\N") else text
