"""Facts from DataFrames and Parquet, whose values keep their types."""

import glob
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from skgaifman._utils.titles import columns_of, is_titled
from skgaifman.io._databases import OFFLINE, quoted
from skgaifman.io._files import File
from skgaifman.io._layout import ReadOptions
from skgaifman.io._rows import Line
from skgaifman.io._tables import Found, read_titled


def frame_lines(frame: pd.DataFrame) -> Iterator[Line]:
    """Yield the rows that have any value, with ``""`` for a missing one."""
    cells = frame.to_numpy(dtype=object, copy=True)
    cells[pd.isna(cells)] = ""
    for row, own in enumerate(cells.tolist(), 1):
        own = [cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in own]
        if any(cell != "" for cell in own):
            yield row, own


def read_frame(frame: pd.DataFrame, source: str, options: ReadOptions) -> Found:
    """Read a frame by its titles, or by position if it has no usual ones."""
    titles = list(frame.columns)
    is_named = options.columns is not None or any(c.is_row_number for c in columns_of(titles))
    header = titles if is_named or is_titled(titles, options.relation is not None) else None
    return read_titled(source, header, frame_lines(frame), options, "row")


def parquet_frame(file: File, parts: list[Path]) -> pd.DataFrame:
    """Read a Parquet file, or the parts in a folder, whose names may hold columns too."""
    import duckdb

    paths = [glob.escape(str(path.resolve())) for path in parts]
    folders = {name for path in parts for name in path.parent.parts[len(file.path.parts) :]}
    keys = {name.split("=")[0] for name in folders if "=" in name}
    query = (
        "FROM read_parquet($1, union_by_name=true, hive_partitioning=$2, hive_types_autocast=$3)"
    )
    try:
        with duckdb.connect(config=OFFLINE) as database:
            stored = database.execute(f"DESCRIBE {query}", [paths, False, False]).fetchall()
            kinds = {name: kind for name, kind, *_ in stored}
            # A folder's name has no type. It is a number only if the ends in the files are.
            ends = [c.title for c in columns_of(list(kinds)) if c.is_end] or list(kinds)[:1]
            given = [paths, bool(keys), all("INT" in kinds[end] for end in ends)]
            listed = database.execute(f"DESCRIBE {query}", given).fetchall()
            names = [name for name, *_ in listed if name in kinds or name in keys]
            cells = ", ".join(_exact(name, kinds.get(name, "")) for name in names)
            rows = database.execute(f"SELECT {cells} {query}", given).fetchall()
    except duckdb.Error as error:
        raise ValueError(
            f"{file} is not a whole Parquet file: {str(error).splitlines()[0]}. Export it again."
        ) from None
    frame = pd.DataFrame(rows, columns=names, dtype=object)
    for name in (name for name in names if kinds.get(name) == "BLOB"):
        with suppress(UnicodeError):  # older programs store text so
            frame[name] = [cell and cell.decode() for cell in frame[name]]
    return frame


def _exact(name: str, kind: str) -> str:
    """Select a column so that its values are plain and exact Python values."""
    if kind.startswith("DECIMAL") and kind.endswith(",0)"):
        return f"{quoted(name)}::HUGEINT"
    if kind == "TIMESTAMP WITH TIME ZONE":
        return f"make_timestamp(epoch_us({quoted(name)}))"
    return quoted(name)
