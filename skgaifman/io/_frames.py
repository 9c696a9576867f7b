"""Facts from DataFrames and Parquet, whose values keep their types."""

import glob
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skgaifman._graph import count_titled, is_row_number, names_roles
from skgaifman.io._bulk import OFFLINE
from skgaifman.io._files import File, Line
from skgaifman.io._layout import Shape
from skgaifman.io._tables import Found, read_titled


def frame_lines(frame: pd.DataFrame) -> Iterator[Line]:
    """Yield the rows that have any value, with ``""`` for a missing one."""
    cells = frame.to_numpy(dtype=object, copy=True)
    cells[pd.isna(cells)] = ""
    for row, own in enumerate(cells.tolist(), 1):
        own = [cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in own]
        if any(cell != "" for cell in own):
            yield row, own


def read_frame(frame: pd.DataFrame, source: str, shape: Shape) -> Found:
    """Read a frame by its titles, or by position if it has no usual ones."""
    titles = list(frame.columns)
    is_indexed = any(is_row_number(title) for title in titles if isinstance(title, str))
    is_named = (
        shape.columns is not None
        or is_indexed
        or (count_titled(titles) > 1 and names_roles(titles))
    )
    says_relation = count_titled(titles) == 1 and len(titles) == 3 and not count_titled(titles[1:2])
    header = titles if is_named or (says_relation and not shape.relation_first) else None
    return read_records(source, header, frame_lines(frame), shape, "row")


def read_records(source: str, header: Any, lines: Any, shape: Shape, unit: str) -> Found:
    """Read rows whose cells may be lists."""
    try:
        return read_titled(source, header, lines, shape, unit)
    except TypeError as error:
        raise ValueError(
            f"{source} holds a value that cannot be a label ({error}). Give one label a cell."
        ) from None


def parquet_frame(file: File, parts: list[Path]) -> pd.DataFrame:
    """Read a Parquet file, or the parts in a folder, whose names may hold columns too."""
    import duckdb

    paths = [glob.escape(str(path.resolve())) for path in parts]
    keys = {
        p.split("=")[0]
        for path in parts
        for p in path.parent.parts[len(file.path.parts) :]
        if "=" in p
    }
    outer = {p.split("=")[0] for p in file.path.resolve().parts if "=" in p} - keys
    try:
        with duckdb.connect(config=OFFLINE) as database:
            rows = database.read_parquet(
                paths, binary_as_string=True, union_by_name=True, hive_partitioning=bool(keys)
            )
            exact = (
                _exact(name, str(kind))
                for name, kind in zip(rows.columns, rows.types, strict=True)
                if not (keys and name in outer)
            )
            return pd.DataFrame(rows.select(", ".join(exact)).fetchall(), dtype=object).set_axis(
                [name for name in rows.columns if not (keys and name in outer)], axis=1
            )
    except duckdb.Error as error:
        raise ValueError(
            f"{file} is not a whole Parquet file: {str(error).splitlines()[0]}. Export it again."
        ) from None
    except ValueError:
        raise ValueError(f"{file} holds no rows. Export it again.") from None


def quoted(name: str) -> str:
    """Quote a name for SQL."""
    return '"' + name.replace('"', '""') + '"'


def _exact(name: str, kind: str) -> str:
    """Select a column so that its values are plain and exact Python values."""
    if kind.startswith("DECIMAL") and kind.endswith(",0)"):
        return f"{quoted(name)}::HUGEINT"
    if kind == "TIMESTAMP WITH TIME ZONE":
        return f"make_timestamp(epoch_us({quoted(name)}))"
    return quoted(name)
