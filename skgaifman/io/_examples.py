"""A table of examples to learn from: entities, perhaps a date, and a target."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skgaifman._graph import Table
from skgaifman._utils.titles import words_of
from skgaifman.io._cells import Cells, key_text, row_label, stem, stems
from skgaifman.io._dating import date_columns
from skgaifman.io._folders import read_columns, table_of_columns
from skgaifman.io._keys import column_of
from skgaifman.io._values import is_missing

#: A column holds entities if the graph knows this share of its values. The rest may be new.
KNOWN = 0.5
_TIME_WORDS = {"date", "time", "timestamp", "year", "day", "step", "week", "month", "cutoff"}


class Examples(NamedTuple):
    """The rows, and the arguments that an estimator needs for them."""

    X: pd.DataFrame
    y: pd.Series  # None where it is to be predicted
    entities: dict[str, str | None]
    time: str | None
    unread: list[str]


def read_examples(
    path: Path,
    target: str,
    graph: Table,
    entities: Mapping[str, str | None] | None = None,
    time: str | None = None,
    encoding: str = "utf-8-sig",
) -> Examples:
    """Read a CSV or Parquet table. Without ``entities`` or ``time``, those columns are found."""
    rows = Cells(table_of_columns(path.name, read_columns(path, None, encoding)))
    target = column_of(rows, target)
    others = [column for column in rows.columns if column != target]
    if time is None:
        time = _time_column(rows, others, graph)
    time = column_of(rows, time) if time else None
    known = {*graph.entities.labels, *graph.annotations.types.entities.labels}
    tables = [name for name in graph.annotations.types.names.labels if isinstance(name, str)]
    if entities:
        chosen = {column_of(rows, column): table for column, table in entities.items()}
        found = {c: t or _table_of(rows, c, tables, known) or None for c, t in chosen.items()}
    else:
        guessed = {c: _table_of(rows, c, tables, known) for c in others if c != time}
        # A category, such as a country, is an entity too, but not what a row is about.
        subjects = set(graph.entities.labels[graph.arguments[:, 0]])
        found = {c: table or None for c, table in guessed.items() if table is not None}
        found = {
            c: table
            for c, table in found.items()
            if table or not subjects.isdisjoint(_texts(rows, c))
        } or found
    if not found:
        first = {column: rows.columns[column][0] for column in others[:5] if rows.n_rows}
        raise ValueError(
            f"No column of {path} holds the graph's entities. Its first row has {first!r:.200}, "
            f"and the graph has such as {graph.entities.labels[0]!r}. Name the column, and its "
            "table, in `entities`."
        )
    X: dict[str, Any] = {
        column: rows.mapped(column, lambda cell: key_text([cell])[0]) for column in found
    }
    if time:
        dates = date_columns(rows, [time])
        X[time] = pd.to_datetime(dates[time], unit="s") if dates else rows.columns[time]
    y = [None if is_missing(cell) and cell not in _WORDS else cell for cell in rows.columns[target]]
    unread = [column for column in others if column not in X]
    return Examples(pd.DataFrame(X), pd.Series(y, dtype=object, name=target), found, time, unread)


#: These may be a class, and not a gap.
_WORDS = "none", "None"


def _texts(rows: Cells, column: str) -> list[str]:
    return [key_text([cell])[0] for cell in rows.coded(column)[1]]


def _table_of(rows: Cells, column: str, tables: list[str], known: Collection[object]) -> str | None:
    """Return the table whose keys a column holds, ``""`` for whole labels, or None for neither."""
    if not (texts := _texts(rows, column)):
        return None
    title = stem(column) or "".join(words_of(column))
    # Small numbers are keys of every table, so for those only the title tells.
    is_text = not all(text.isdecimal() for text in texts)
    for table in sorted(tables, key=lambda table: title not in stems(table)):
        is_suited = is_text or title in stems(table)
        if (
            is_suited
            and np.mean([row_label(table, [text]) in known for text in texts[:1000]]) >= KNOWN
        ):
            return table
    is_enough = is_text or len(texts) > 2  # 0 and 1 are flags
    return "" if is_enough and sum(text in known for text in texts) >= KNOWN * len(texts) else None


def _time_column(rows: Cells, columns: list[str], graph: Table) -> str | None:
    if not (graph.dates or graph.annotations.row_dates):
        return None
    found = list(date_columns(rows, columns))
    found = found or [column for column in columns if _TIME_WORDS.intersection(words_of(column))]
    if len(found) > 1:
        raise ValueError(
            f"{rows.name} has several columns of dates: {found}. Give the one at which each row is "
            "predicted in `time`."
        )
    return found[0] if found else None
