"""The boundary: users' lists, arrays and frames become a checked `Table`."""

import warnings
from collections.abc import Hashable, Iterable, Mapping, Set
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from skgaifman._graph._annotations import parse_confidence
from skgaifman._graph._dates import Dates, parse_dates
from skgaifman._graph._schema import Schema
from skgaifman._graph._table import PADDING, Table
from skgaifman._graph._vocabulary import Vocabulary, label_array
from skgaifman._utils.arrays import first_of_each
from skgaifman._utils.titles import (
    ARGUMENT,
    CONFIDENCE,
    DIRECTION,
    END,
    HEAD,
    NEGATED,
    RELATION,
    SAMPLE_ROWS,
    START,
    TAIL,
    TIME,
    TRUTH,
    as_boolean,
    columns_of,
    doubt_of,
    is_titled,
    rival_ends,
    titled_roles,
)
from skgaifman._utils.types import Facts, Flags, Floats, Ints, Label, Labels

#: A fact of arity n makes n(n - 1) links, and a wider row is more likely the wrong table.
MAX_ARITY = 32

_EXAMPLE = "such as [('ada', 'lives_in', 'london')]"


def parse_rows(X: Facts, query: Label = None, name: str = "X", *, blanks: bool = False) -> Table:
    """Check and code rows. ``name`` is what messages call them; ``blanks`` allows ``...``.

    With a ``query`` the rows are plain entity tuples of that relation.
    """
    confidence = dates = None
    if isinstance(X, pd.DataFrame):
        X, confidence, dates = _by_titles(X, query, name)
    cells = _as_cells(X, query, name)
    if not len(cells):
        raise ValueError(f"{name} is empty. Give at least one row, {_EXAMPLE}.")
    if query is not None and cells.shape[1]:
        cells = np.insert(cells, 1, label_array([query]), axis=1)
    if cells.shape[1] < 2:
        raise ValueError(
            f"The rows of {name} have {cells.shape[1]} value(s), but a fact needs an entity and "
            f"a relation, {_EXAMPLE}."
        )
    filled = np.delete(_check_gaps(cells, name), 1, axis=1)
    labels = np.delete(cells, 1, axis=1)[filled]
    try:
        entities, names = Vocabulary.of(labels), Vocabulary.of(cells[:, 1])
    except TypeError as error:
        raise TypeError(
            f"{name} holds a value that cannot be a label ({error}). Each argument must be a "
            "string, a number or another hashable value."
        ) from None
    if ... in names or (... in entities and not blanks):
        where = "in place of the relation" if ... in names else "outside a pattern"
        raise ValueError(f"{name} holds `...` {where}. Put a label there.")
    relations = names.encode(cells[:, 1])
    arities = _check_arities(cells, relations, filled.sum(axis=1), name)
    arguments = np.full(filled.shape, PADDING, dtype=np.int32)
    arguments[filled] = entities.encode(labels)
    arguments = np.ascontiguousarray(arguments[:, : arities.max()])
    return Table(entities, Schema(names, arities), relations, arguments, confidence, dates=dates)


def parse_candidates(candidates: Iterable[Label]) -> Labels:
    """Check a list of entities."""
    if isinstance(candidates, str | bytes) or not isinstance(candidates, Iterable):
        raise TypeError(f"candidates must be a list of entities, such as [{candidates!r}].")
    labels = label_array(list(candidates))
    for at in np.flatnonzero(pd.isna(labels)):
        raise ValueError(f"Candidate {at} is a missing value, {labels[at]!r}. Drop it.")
    return labels


def fact_order(frame: pd.DataFrame, query: Label, name: str = "X") -> list[int]:
    """Return the positions of a frame's columns in the order of a fact."""
    return _roles(frame, query, name)[0]


def _roles(frame: pd.DataFrame, query: Label, name: str) -> tuple[list[int], dict[int, str]]:
    titles, in_place, has_relation = list(frame.columns), range(frame.shape[1]), query is not None
    if not len(frame) or not is_titled(titles, has_relation):
        return list(in_place), {}
    first = frame.iloc[:SAMPLE_ROWS].astype(object)
    columns = columns_of(titles, first.where(first.notna(), "").to_numpy().tolist())
    roles = titled_roles(columns, has_relation)
    order = [at for role in (HEAD, TAIL, ARGUMENT) for at in sorted(roles) if roles[at] == role]
    is_sure = not rival_ends(columns, roles) and not doubt_of(columns, roles)
    if order and (RELATION in roles.values()) != has_relation and is_sure:
        order[1:1] = [at for at, role in roles.items() if role == RELATION]
        return order, roles
    if has_relation or (len(columns) <= 3 and columns[1].rank):
        return list(in_place), {}
    raise ValueError(
        f"The columns {titles!r:.200} of {name} do not give one head, one relation and one tail. "
        "Title them so, and further ones argument; or give `columns` to read_facts."
    )


def _by_titles(
    frame: pd.DataFrame, query: Label, name: str
) -> tuple[pd.DataFrame, Floats | None, Dates | None]:
    """Return the columns of the facts, in their order, the confidences and the dates."""
    order, roles = _roles(frame, query, name)
    confidence = None
    for at, role in roles.items():
        title, cells = frame.columns[at], frame.iloc[:, at]
        if role == CONFIDENCE:
            confidence = parse_confidence(cells.fillna(1), len(frame))
        elif role in (TRUTH, NEGATED) and (role == NEGATED) in map(as_boolean, cells.unique()):
            raise ValueError(
                f"Column {title!r} of {name} marks some rows as untrue. Drop it and pass 1 or 0 "
                "for each row as y, or read the frame with read_facts."
            )
        elif "ID(" in str(title) or (role == DIRECTION and set(cells.str.lower()) != {"directed"}):
            raise ValueError(f"Column {title!r} of {name} needs a reader. Use read_facts(frame).")
    others = [c for c in columns_of(list(frame.columns)) if roles and c.at not in roles]
    # A model's own lists come back as X, with their reasons and scores.
    if titles := [c.title for c in others if name == "facts" or not c.is_about_rows]:
        warnings.warn(
            f"Left aside the column(s) {titles!r:.200} of {name}. Title a further argument like "
            "argument_3. For types and names, use read_facts.",
            stacklevel=5,
        )
    own, dates = {role: frame.iloc[:, at] for at, role in roles.items()}, None
    if own.keys() & {TIME, START, END}:
        ends = own.get(END, [None] * len(frame) if START in own else None)
        dates = parse_dates(own.get(START, own.get(TIME)), ends, len(frame))
    return frame.iloc[:, order], confidence, dates


def _as_cells(X: Facts, query: Label, name: str) -> Labels:
    """Return a two-dimensional array of the untouched labels, padded with None."""
    if not isinstance(query, Hashable):
        raise TypeError(f"query must be None, one relation's name or a formula; got {query!r}.")
    if (
        isinstance(X, pd.Series)
        and query is not None
        and not X.map(pd.api.types.is_list_like).any()
    ):
        X = X.to_frame()  # a column of entities
    if isinstance(X, pd.DataFrame):
        cells = X.to_numpy(dtype=object, copy=True)
        cells[pd.isna(cells)] = None  # pandas turns None, the padding, into NaN
    elif sparse.issparse(X):
        raise TypeError(f"{name} is a sparse matrix, but must be rows of labels, {_EXAMPLE}.")
    elif hasattr(X, "__array__") and np.asarray(X).ndim == 2:
        cells = np.asarray(X).astype(object)
    elif isinstance(X, Iterable) and not isinstance(X, str | bytes | PathLike | Mapping):
        return _pad(list(X), name)
    else:
        raise TypeError(f"{name} must be rows of labels, {_EXAMPLE}; got {X!r:.80}.")
    _check_width(cells.shape[1], name)
    return cells


def _pad(rows: list[Any], name: str) -> Labels:
    for kind in set(map(type, rows)):
        if issubclass(kind, str | bytes | Mapping | Set) or not hasattr(kind, "__len__"):
            at = next(at for at, row in enumerate(rows) if type(row) is kind)
            raise ValueError(
                f"Row {at} of {name} is {rows[at]!r:.80}, not a tuple of labels. Reshape your "
                f"data to a list of rows, even for one row, {_EXAMPLE}."
            )
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    _check_width(lengths.max(initial=0), name)
    cells = np.empty((len(rows), lengths.max(initial=0)), dtype=object)
    cells[np.arange(cells.shape[1]) < lengths[:, None]] = label_array(
        [label for row in rows for label in row]
    )
    return cells


def _check_width(width: int, name: str) -> None:
    if width > MAX_ARITY + 1:
        raise ValueError(
            f"{name} has a row of {width} values, but a fact has at most {MAX_ARITY} arguments. "
            f"Give one fact per row, {_EXAMPLE}."
        )


def _check_gaps(cells: Labels, name: str) -> Flags:
    """Return which cells are filled. The others must be None, and end their row."""
    filled = ~pd.isna(cells)
    wrong = np.zeros_like(filled)
    wrong[~filled] = [cell is not None for cell in cells[~filled]]
    wrong[:, :2] |= ~filled[:, :2]
    wrong[:, :-1] |= ~filled[:, :-1] & filled[:, 1:]
    for row in np.flatnonzero(wrong.any(axis=1)):
        raise ValueError(
            f"Row {row} of {name} has a missing value (NaN or None): {tuple(cells[row])!r}. "
            "Fill it in or drop the row. Only None may pad a short fact, at its end."
        )
    return filled


def _check_arities(cells: Labels, relations: Ints, lengths: Ints, name: str) -> Ints:
    """Return each relation's arity, which all its rows must share."""
    first = first_of_each(relations)
    arities = lengths[first].astype(np.int32)
    for row in np.flatnonzero(lengths != arities[relations]):
        other = first[relations[row]]
        raise ValueError(
            f"Relation {cells[row, 1]!r} has two arities in {name}: {lengths[other]} in row "
            f"{other}, {tuple(cells[other])!r}, and {lengths[row]} in row {row}, "
            f"{tuple(cells[row])!r}. Fill in the missing value, or give each arity a relation "
            "of its own."
        )
    return arities
