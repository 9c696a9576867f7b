"""Facts from delimited text, data frames and Parquet."""

import glob
import warnings
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skgaifman._utils.types import Label
from skgaifman.graph import Table
from skgaifman.io._collector import collect, relation_first_layout
from skgaifman.io._files import FIRST_LINES, Line, read_lines
from skgaifman.io._layout import Layout, choose_layout, count_roles, has_titles, named_titles

#: In a shorter file, a first row that shares no label with the others is no surprise.
MIN_ROWS_TO_SUSPECT = 10


class Shape(NamedTuple):
    """What the user says of a table."""

    columns: Any
    relation_first: bool
    relation: Label

    def layout(self, source: str, header: list[Any] | None) -> Layout:
        """Decide what each column is."""
        if self.relation_first and (header is None or not count_roles(header)):
            return relation_first_layout()
        return choose_layout(source, header, self.columns, self.relation is not None)

    def is_header(self, cells: list[Any], least: int) -> bool:
        """Tell whether a row names at least so many roles, or the columns that the user named."""
        return count_roles(cells) >= least or has_titles(cells, named_titles(self.columns))


def read_delimited(path: Path, sep: str | None, encoding: str, shape: Shape) -> Table:
    """Read rows, which may stand below a header, and that below a title."""
    lines = read_lines(path, sep, encoding)
    first = list(islice(lines, FIRST_LINES))
    at = _find_header(first, shape)
    header = None if at is None else first[at][1]
    rest = chain(first[0 if at is None else at + 1 :], lines)
    # Files that were joined repeat their header.
    rows = rest if header is None else (line for line in rest if line[1] != header)
    table = collect(str(path), rows, shape.layout(str(path), header), shape.relation)
    for line, cells in first[: at or 0]:
        if sum(map(bool, cells)) > 2:
            warnings.warn(
                f"{path}: left aside line {line}, above the header: {cells!r:.120}.", stacklevel=3
            )
    if header is None and len(table) >= MIN_ROWS_TO_SUSPECT and _stands_alone(table):
        warnings.warn(
            f"{path}: line {first[0][0]}, {first[0][1]!r:.120}, was read as a fact, but shares no "
            "label with any other. If it is a header, give its titles in `columns`.",
            stacklevel=3,
        )
    return table


def _find_header(lines: list[Line], shape: Shape) -> int | None:
    for at, (_, cells) in enumerate(lines):
        if shape.is_header(cells, 3):
            return at
    # Two usual titles may be the labels of a fact, so they count only in the first row.
    for at, (_, cells) in enumerate(lines if shape.columns is None else []):
        if sum(map(bool, cells)) > 1:
            return at if shape.is_header(cells, 2) else None
    return None


def _stands_alone(table: Table) -> bool:
    own = table.arguments[0][table.arguments[0] >= 0]
    return (
        table.relations[0] not in table.relations[1:]
        and not np.isin(table.arguments[1:], own).any()
    )


def read_frame(frame: pd.DataFrame, source: str, shape: Shape) -> Table:
    """Read a frame by its titles, or by position if it has no usual ones."""
    titles = list(frame.columns)
    is_indexed = any(str(title).startswith("Unnamed: ") or title == "index" for title in titles)
    is_named = shape.columns is not None or is_indexed or count_roles(titles) > 1
    layout = shape.layout(source, titles if is_named else None)
    cells = frame.to_numpy(dtype=object, copy=True)
    cells[pd.isna(cells)] = ""
    lines = ((row, own) for row, own in enumerate(map(list, cells), 1) if any(c != "" for c in own))
    try:
        return collect(source, lines, layout, shape.relation, "row")
    except TypeError as error:
        raise ValueError(
            f"{source} holds a value that cannot be a label ({error}). Give one label a cell."
        ) from None


def read_parquet(path: Path, shape: Shape) -> Table:
    """Read a Parquet file as a frame."""
    import duckdb

    path.stat()  # a missing file is reported as any other is
    try:
        with duckdb.connect() as database:
            frame = database.read_parquet(
                glob.escape(str(path.resolve())), hive_partitioning=False
            ).df()
    except duckdb.Error as error:
        raise ValueError(
            f"{path} is not a whole Parquet file: {str(error).splitlines()[0]}. Export it again."
        ) from None
    return read_frame(frame, str(path), shape)
