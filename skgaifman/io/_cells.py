"""The cells of one table of a database, by column."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from skgaifman._graph import label_array
from skgaifman._utils.titles import words_of
from skgaifman._utils.types import Ints, Labels
from skgaifman.io._databases import DatabaseTable
from skgaifman.io._values import as_text


class Cells:
    """A table's cells by column. Names of columns are matched in any case, as SQL does."""

    def __init__(self, table: DatabaseTable) -> None:
        rows = table.fetch()
        self.name, self.key, self.foreign_keys = table.name, table.key, table.foreign_keys
        self.match = table.match
        self.n_rows, self._titles = len(rows), {c.casefold(): c for c in table.columns}
        self.columns = {c: [row[at] for row in rows] for at, c in enumerate(table.columns)}

    def titles(self, columns: Sequence[str]) -> tuple[str, ...]:
        """Spell columns as the table does, without those that it lacks."""
        return tuple(self._titles[c.casefold()] for c in columns if c.casefold() in self._titles)

    def coded(self, column: str) -> tuple[Ints, Labels]:
        """Return the code of each cell, which is -1 for NULL, and the distinct cells."""
        return pd.factorize(label_array(self.columns[column]))

    def mapped(self, column: str, function: Callable[[Any], Any]) -> Labels:
        """Return a function of each cell, or None for NULL. Equal cells share one call."""
        codes, cells = self.coded(column)
        return label_array([*map(function, cells), None])[codes]

    def values(self, columns: Sequence[str]) -> list[tuple[str, ...] | None]:
        """Return some columns of each row as text, since SQLite lets 1 point to '1'."""
        if len(columns) == 1:
            return self.mapped(columns[0], lambda c: None if c == "" else key_text([c])).tolist()
        rows = zip(*(self.columns[column] for column in columns), strict=True)
        return [None if None in row or "" in row else key_text(row) for row in rows]

    def is_unique(self, columns: Sequence[str]) -> bool:
        """Tell whether some columns are filled, and differ, in all rows."""
        return len(set(self.values(columns)) - {None}) == self.n_rows

    @cached_property
    def labels(self) -> list[str]:
        """``Table/key`` for each row, or ``Table/#number`` for one without a key."""
        keys = self.values(self.key) if self.key else [None] * self.n_rows
        return [
            row_label(self.name, key) if key else f"{row_label(self.name, ())}#{number}"
            for number, key in enumerate(keys, 1)
        ]


def row_label(table: str, key: Sequence[Any]) -> str:
    """Return the entity of the row that has a key."""
    return f"{_escaped(table).replace('/', '%2F')}/{','.join(map(_escaped, key_text(key)))}"


def key_text(cells: Sequence[Any]) -> tuple[str, ...]:
    """Write the cells of a key."""
    return tuple([cell if isinstance(cell, str) else as_text(cell) for cell in cells])


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace(",", "%2C").replace("#", "%23")


def relation_name(rows: Cells, columns: Sequence[str]) -> str:
    """Return the relation, or the attribute, that some columns become."""
    return f"{rows.name}.{'+'.join(columns)}"


def stem(column: str) -> str | None:
    """Return ``customer`` for ``customer_id``, ``""`` for ``id``, and None for other titles."""
    *rest, last = words_of(column) or [""]
    return "".join(rest) if last == "id" else None


def stems(table: str) -> set[str]:
    """Return a table's name as one word, and what its singular may be."""
    name = "".join(words_of(table.rpartition(".")[2]))
    singular = name.removesuffix("ies") + "y" if name.endswith("ies") else name.removesuffix("es")
    return {name, name.removesuffix("s"), singular}


def count_cells(codes: Ints, is_chosen: Sequence[bool]) -> int:
    """Count the cells of a `Cells.coded` column whose distinct cell is chosen."""
    return int(np.append(np.array(is_chosen, dtype=bool), False)[codes].sum())
