"""Changes to the rows of a database, each of which becomes one statement."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

from skgaifman.io._cells import Cells

#: Some cells of a row, by their columns.
Row = Mapping[str, Any]


class RefusedError(ValueError):
    """A database cannot take a change."""


class TableRules(NamedTuple):
    """What a table declares of its columns."""

    required: Collection[str] = ()  # NOT NULL
    computed: Collection[str] = ()
    defaulted: Collection[str] = ()


class RowEdit(NamedTuple):
    """The rows that have the cells ``where`` get other ``cells``.

    Without the first it inserts a row, and without the second it deletes.
    """

    why: str
    rows: Cells
    where: Row
    cells: Row
    at: int | None = None  # the position of its row, if it is to touch just one
    #: It deletes only the rows of which a copy exists: with ``cells``, and equal in these columns.
    if_copied: Sequence[str] | None = None
    note: str = ""

    def refuse(self, problem: str) -> NoReturn:
        """Raise for a change that cannot be made."""
        if self.at is not None:
            need = f"{self.rows.labels[self.at]:.120} would have to change"
        elif self.where:
            need = f"{self.rows.name} would have to change where {row_text(self.where):.120}"
        else:
            need = f"{self.rows.name} would need a new row"
        raise RefusedError(f"Nothing was written. To {self.why:.200}, {need}, but {problem}.")


def row_at(rows: Cells, at: int, columns: Collection[str] | None = None) -> dict[str, Any]:
    """Return a row, or some of its cells."""
    return {c: rows.columns[c][at] for c in (rows.columns if columns is None else columns)}


def edit_of(why: str, rows: Cells, at: int, cells: Row) -> RowEdit:
    """Change one row, or delete it. It is found by its key, or else by all of its cells."""
    key = row_at(rows, at, rows.key)
    return RowEdit(
        why, rows, key if key and None not in key.values() else row_at(rows, at), cells, at
    )


def row_text(cells: Row) -> str:
    """Write cells for a message or a comment."""
    return ", ".join(f"{column} = {cell!r}" for column, cell in cells.items())


def freeing(edits: Sequence[RowEdit]) -> list[RowEdit]:
    """Return edits that empty the cells whose values other rows get, as a UNIQUE column needs."""
    taken = {(edit.rows, *pair) for edit in edits for pair in edit.cells.items()}
    found = []
    for edit in edits:
        old = {} if edit.at is None else row_at(edit.rows, edit.at, edit.cells)
        if given := [c for c, cell in old.items() if (edit.rows, c, cell) in taken]:
            found.append(edit._replace(cells=dict.fromkeys(given)))
    return found
