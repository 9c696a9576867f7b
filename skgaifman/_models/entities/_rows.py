"""Reading ``X`` and ``y`` where rows are tuples of entities."""

import warnings
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import type_of_target

from skgaifman._graph import UNKNOWN, KnowledgeBase, label_array
from skgaifman._models._base import other_spelling
from skgaifman._utils.times import TimeError, parse_times
from skgaifman._utils.types import Floats, Label, Labels
from skgaifman.features import EntityRows, Nodes, Target
from skgaifman.io import row_label

MAX_PLACES = 4


class Layout(NamedTuple):
    """Which columns of ``X`` hold the entities, and then perhaps the time."""

    positions: Sequence[int]
    titles: Sequence[Label]
    tables: Sequence[str | None]  # for each entity: the table whose raw keys its column holds
    n_columns: int

    @property
    def is_dated(self) -> bool:
        """Whether rows have a time."""
        return len(self.positions) > len(self.tables)

    @property
    def names(self) -> list[str]:
        """What the names of features call each entity."""
        own = enumerate(self.titles[: len(self.tables)], 1)
        return [title if isinstance(title, str) else f"s{number}" for number, title in own]


def as_frame(X: Any) -> pd.DataFrame:
    """Take any kind of rows. A flat list or a Series is one column."""
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, pd.Series | pd.Index):
        X = X.to_frame()
    if not isinstance(X, pd.DataFrame):
        if isinstance(X, str | bytes | Mapping | KnowledgeBase) or not np.iterable(X):
            raise TypeError(
                "With entities=, X is a DataFrame, a list of entities or a list of rows; got "
                f"{X!r:.80}. The graph goes in background."
            )
        X = pd.DataFrame(X if isinstance(X, np.ndarray) else list(X), dtype=object)
    if not len(X):
        raise ValueError("X has no rows. Give at least one.")
    return X


def find_layout(frame: pd.DataFrame, entities: Any, time: Any, nodes: Nodes) -> Layout:
    """Check the arguments ``entities`` and ``time``."""
    if not isinstance(entities, Mapping):
        is_list = np.iterable(entities) and not isinstance(entities, str)
        entities = dict.fromkeys(entities if is_list else [entities])
    if not 1 <= len(entities) <= MAX_PLACES:
        raise ValueError(
            f"entities lists {len(entities)} columns. Give 1 to {MAX_PLACES}, like ['customer'], "
            "or {'customer_id': 'customers'} for the keys of a table."
        )
    if time is not None and nodes.is_calendar is None:
        raise ValueError(
            f"time={time!r}, but nothing in the graph has a date, so every row would see the "
            "future. Date its facts, or its tables with `dated_by`; or drop time."
        )
    positions = [_position(frame, own) for own in (*entities, *[time] * (time is not None))]
    if len(set(positions)) < len(positions):
        raise ValueError("entities and time name one column of X twice. Name each once.")
    known = nodes.table.annotations.types.names
    tables = [own and known.labels[known.require(own, "table")] for own in entities.values()]
    return Layout(positions, frame.columns[positions].tolist(), tables, frame.shape[1])


def _position(frame: pd.DataFrame, column: Any) -> int:
    titles = frame.columns.tolist()
    if column in titles:
        return titles.index(column)
    if isinstance(column, Integral) and -len(titles) <= int(column) < len(titles):
        return int(column) % len(titles)
    if titles == [0] and isinstance(column, str):  # a flat list
        return 0
    raise ValueError(f"X has no column {column!r}. Its columns are {titles!r:.300}.")


def read_rows(frame: pd.DataFrame, layout: Layout, nodes: Nodes, is_calendar: Any) -> EntityRows:
    """Return each row's labels and time, by the titles of the fit or else by its positions."""
    titles, positions = frame.columns.tolist(), layout.positions
    if all(isinstance(title, str) for title in (*titles, *layout.titles)):
        positions = [_position(frame, title) for title in layout.titles]
    elif len(titles) == len(positions) != layout.n_columns:
        positions = range(len(positions))
    elif len(titles) != layout.n_columns:
        raise ValueError(
            f"X has {len(titles)} columns, but the model was fitted on {layout.n_columns}. Give "
            "the same columns."
        )
    columns = [frame.iloc[:, at] for at in positions]
    entities = np.column_stack([*map(_labels, columns, layout.tables)])
    _check_known(entities, columns, layout, nodes)
    return EntityRows(entities, _times(columns[-1], is_calendar) if layout.is_dated else None)


def _labels(column: pd.Series, table: str | None) -> Labels:
    codes, cells = pd.factorize(column.astype(object))
    own = [cell.item() if isinstance(cell, np.generic) else cell for cell in cells]
    if table:
        keys = (cell if isinstance(cell, tuple) else [cell] for cell in own)
        own = [
            cell if str(cell).startswith(f"{table}/") else row_label(table, key)
            for cell, key in zip(own, keys, strict=True)
        ]
    return label_array([*own, None])[codes]


def _check_known(entities: Labels, columns: list[pd.Series], layout: Layout, nodes: Nodes) -> None:
    """An entity may be new. But not all may be, nor one that the graph spells otherwise."""
    is_known = np.column_stack([nodes.encode(own) != UNKNOWN for own in entities.T])
    for place in np.flatnonzero(~is_known.all(axis=0)).tolist():
        new = [
            own for own in dict.fromkeys(entities[~is_known[:, place], place]) if own is not None
        ]
        table, title = layout.tables[place], layout.titles[place]
        # Any table may have the key that another lacks, and any word may be a new entity's name.
        bare = [own for own in new if "/" not in str(own)] if not table else []
        if is_known[:, place].any():
            bare = [own for own in bare if not isinstance(own, str) or own.isdecimal()]
        if bare and (pair := other_spelling(bare, nodes.labels[len(nodes.types) :])):
            prefix, slash, _ = str(pair[1]).partition("/")
            fix = f", or pass entities={{{title!r}: {prefix!r}}}" * (
                bool(slash) and prefix in nodes.types
            )
            raise ValueError(
                f"X has {pair[0]!r}, where the graph has {pair[1]!r}. Spell the entities as the "
                f"graph does{fix}."
            )
    if not is_known.any():
        table, labels = layout.tables[0], nodes.labels[len(nodes.types) :]
        usual = next((own for own in labels if str(own).startswith(f"{table}/")), labels[0])
        read = f", read as {entities[0, 0]!r}" * bool(table)
        raise ValueError(
            f"No entity of X is in the graph: X has {columns[0].tolist()[0]!r}{read}, and the "
            f"graph has such as {usual!r}. Spell the entities as the graph does."
        )


def _times(column: pd.Series, is_calendar: bool | None) -> Floats:
    try:
        times = parse_times(column, "time", is_calendar).values
    except TimeError as error:
        raise ValueError(f"Row {error.row} of X: {error}") from None
    for row in np.flatnonzero(np.isnan(times)):
        raise ValueError(f"Row {row} of X has no time, so it would see the future. Give it one.")
    return times


def check_places(rows: EntityRows, layout: Layout, nodes: Nodes) -> None:
    """Check that the training rows see something of each of their entities."""
    for name, entities in zip(layout.names, rows.entities.T, strict=True):
        if not (is_known := (codes := nodes.encode(entities)) != UNKNOWN).any():
            raise ValueError(
                f"No entity of the column {name!r} is in the graph: it has {entities[0]!r}, and "
                f"the graph has such as {nodes.labels[-1]!r}. Spell them as the graph does."
            )
        if rows.times is not None and (nodes.born[codes] >= rows.times)[is_known].mean() > 0.5:
            warnings.warn(
                f"In most rows, the entity of {name!r} is dated no earlier than the row. A row "
                "sees only what is strictly earlier, so those see nothing of it. Add a second to "
                "their times.",
                stacklevel=5,
            )


def read_target(y: Any, n_rows: int, has_classes: bool | None) -> tuple[Target, np.ndarray | None]:
    """Code ``y``, and return its classes. With None, many distinct numbers are no classes."""
    y = column_or_1d(y, warn=True)
    if len(y) != n_rows:
        raise ValueError(f"y has {len(y)} values but X has {n_rows} rows. Give one for each row.")
    for row in np.flatnonzero(~np.isfinite(y) if y.dtype.kind == "f" else pd.isna(y)):
        raise ValueError(f"y holds {y[row]} in row {row}. Drop the rows whose y is unknown.")
    if y.dtype == object and not isinstance(y[0], str):
        y = pd.Series(y).infer_objects().to_numpy()
    if has_classes is None:
        has_classes = are_classes(y)
    if not has_classes:
        if y.dtype.kind not in "biuf":
            raise ValueError(f"y holds {y[0]!r}, which is no number. Use GaifmanClassifier.")
        return Target(y.astype(np.float64), 0), None
    if y.dtype.kind == "f" and type_of_target(y) == "continuous":
        raise ValueError(f"y is continuous: {y[y % 1 != 0][0]} is no class. Use GaifmanRegressor.")
    classes, codes = np.unique(y, return_inverse=True)
    return Target(codes, len(classes)), classes


#: So few distinct whole numbers are taken for classes, where nothing says what they are.
FEW_NUMBERS = 10


def are_classes(y: np.ndarray) -> bool:
    """Tell whether some values are texts, or a few whole numbers."""
    if y.dtype.kind not in "iuf":
        return True
    return len(np.unique(y)) <= FEW_NUMBERS and not (y % 1).any()
