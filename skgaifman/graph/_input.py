"""The boundary: users' lists, arrays and frames become a checked `Table`."""

from collections.abc import Hashable, Iterable, Mapping, Set
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from skgaifman._utils.arrays import first_of_each
from skgaifman._utils.types import Facts, Flags, Ints, Label, Labels
from skgaifman.graph._schema import Schema
from skgaifman.graph._table import PADDING, Table
from skgaifman.graph._vocabulary import Vocabulary, label_array

#: A fact of arity n makes n(n - 1) links, and a wider row is more likely the wrong table.
MAX_ARITY = 32

_EXAMPLE = "such as [('ada', 'lives_in', 'london')]"


def parse_rows(X: Facts, query: Label = None, name: str = "X", *, blanks: bool = False) -> Table:
    """Check and code rows. ``name`` is what messages call them; ``blanks`` allows ``...``.

    With a ``query`` the rows are plain entity tuples of that relation.
    """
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
    return Table(entities, Schema(names, arities), relations, arguments)


def parse_candidates(candidates: Iterable[Label]) -> Labels:
    """Check a list of entities."""
    if isinstance(candidates, str | bytes) or not isinstance(candidates, Iterable):
        raise TypeError(f"candidates must be a list of entities, such as [{candidates!r}].")
    labels = label_array(list(candidates))
    for at in np.flatnonzero(pd.isna(labels)):
        raise ValueError(f"Candidate {at} is a missing value, {labels[at]!r}. Drop it.")
    return labels


def _as_cells(X: Facts, query: Label, name: str) -> Labels:
    """Return a two-dimensional array of the untouched labels, padded with None."""
    if not isinstance(query, Hashable):
        raise TypeError(f"query must be None, one relation's name or a formula; got {query!r}.")
    if isinstance(X, pd.DataFrame):
        if query is None:
            _check_column_order(X, name)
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


def _check_column_order(frame: pd.DataFrame, name: str) -> None:
    titles = [str(title).strip().casefold() for title in frame.columns]
    found = [at for at, title in enumerate(titles) if title in ("relation", "predicate")]
    if found and 1 not in found:
        raise ValueError(
            f"Column {frame.columns[found[0]]!r} of {name} must come second, as columns are read "
            f"by position. Reorder {list(frame.columns)} as head, relation, tail."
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
