"""Edits of rows as SQL statements. Those for a database file are tried on a copy of it."""

import math
import re
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NoReturn

from skgaifman.io._cells import Cells
from skgaifman.io._databases import quoted
from skgaifman.io._row_edits import RefusedError, Row, RowEdit, TableRules

#: Characters that a shell or an editor might change, and those that would end a line.
_CONTROL = re.compile("([\x00-\x1f\x7f-\x9f\u2028\u2029])")

#: A statement, and the edit that it makes if it makes one.
Step = tuple[str, RowEdit | None]


class PlainSql:
    """Standard SQL, for a folder of tables that stands for a database elsewhere."""

    _IS = "IS NOT DISTINCT FROM"

    def __init__(self) -> None:
        self.rules: dict[str, TableRules] = defaultdict(TableRules)

    def patch(self, edits: Sequence[RowEdit]) -> list[Step]:
        """Return the statements of one transaction, or raise for one that the database refuses."""
        return [(self.statement(edit), edit) for edit in edits]

    def statement(self, edit: RowEdit, table: str = "") -> str:
        """Write an edit of its own table, or of another ``table``."""
        table = table or self.table(edit.rows.name)
        if not edit.where:
            return self._insert(table, edit.rows, edit.cells)
        where = self._tests(edit.where)
        if edit.at is not None and tuple(edit.where) != edit.rows.key:  # any one of its equals
            where = f"rowid = (SELECT max(rowid) FROM {table} WHERE {where})"
        if edit.if_copied is not None:
            same = (f" AND {c} {self._IS} own.{c}" for c in map(quoted, edit.if_copied))
            copies = f"SELECT 1 FROM {table} WHERE {self._tests(edit.cells)}{''.join(same)}"
            return f"DELETE FROM {table} AS own WHERE {where} AND EXISTS ({copies})"
        cells = ", ".join(f"{quoted(c)} = {self.literal(cell)}" for c, cell in edit.cells.items())
        verb = f"UPDATE {table} SET {cells}" if cells else f"DELETE FROM {table}"
        return f"{verb} WHERE {where}"

    def _insert(self, table: str, rows: Cells, cells: Row) -> str:
        values = {quoted(column): self.literal(cell) for column, cell in cells.items()}
        # A key that only counts the rows gets the next number.
        for key in {*rows.key} - {*cells, *self.rules[rows.name].defaulted}:
            if all(isinstance(cell, int) for cell in rows.columns[key]):
                values[quoted(key)] = f"(SELECT coalesce(max({quoted(key)}), 0) + 1 FROM {table})"
        return f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join(values.values())})"

    def _tests(self, cells: Row) -> str:
        return " AND ".join(
            f"{quoted(column)} {'IS' if cell is None else '='} {self.literal(cell)}"
            for column, cell in cells.items()
        )

    def table(self, name: str) -> str:
        """Write a table's name."""
        return quoted(name)

    def literal(self, cell: Any) -> str:
        """Write a cell."""
        if isinstance(cell, bytes):
            return f"X'{cell.hex()}'"
        if isinstance(cell, str) or (isinstance(cell, float) and not math.isfinite(cell)):
            return text_literal(str(cell))
        return "NULL" if cell is None else str(cell)


class Sqlite(PlainSql):
    """A SQLite file, which is copied to a ``draft`` and patched there."""

    _IS = "IS"

    def __init__(self, source: Path, draft: Path, encoding: str) -> None:
        super().__init__()
        self._draft, self._codec = draft, encoding.removesuffix("-sig")
        with (
            closing(sqlite3.connect(f"{source.resolve().as_uri()}?mode=ro", uri=True)) as original,
            closing(sqlite3.connect(draft)) as copy,
        ):
            original.backup(copy)  # with what its write-ahead log holds
            query = """SELECT name, "notnull", hidden, dflt_value IS NOT NULL
                OR pk AND upper(type) = 'INTEGER' FROM pragma_table_xinfo(?)"""
            tables = copy.execute(
                "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage"
            )
            for (name,) in tables.fetchall():
                info = copy.execute(query, [name]).fetchall()
                self.rules[name] = TableRules(*({c[0] for c in info if c[n]} for n in (1, 2, 3)))

    def literal(self, cell: Any) -> str:
        if not isinstance(cell, str):
            return super().literal(cell)
        if (stored := cell.encode(self._codec)) != cell.encode():
            return f"CAST(X'{stored.hex()}' AS TEXT)"
        return on_one_line(cell, "char")

    def patch(self, edits: Sequence[RowEdit]) -> list[Step]:
        steps = super().patch(edits)
        # A key and the rows that point to it cannot change in one statement.
        if any(edit.where and edit.cells.keys() & edit.rows.key for edit in edits):
            steps.insert(0, ("PRAGMA defer_foreign_keys = ON", None))
        with closing(sqlite3.connect(self._draft, isolation_level=None)) as copy:
            with suppress(sqlite3.OperationalError):  # SQLite cannot check keys that it accepts
                copy.execute("PRAGMA foreign_key_check").fetchall()
                copy.execute("PRAGMA foreign_keys = ON")
            for text, edit in [("BEGIN", None), *steps, ("COMMIT", None)]:
                try:
                    check_count(edit, copy.execute(text).rowcount)
                except sqlite3.Error as error:
                    refuse(edit, error)
        return steps


def text_literal(text: str) -> str:
    """Quote a text."""
    return "'" + text.replace("'", "''") + "'"


def on_one_line(text: str, function: str) -> str:
    """Quote a text whose control characters are made by a ``function`` of their numbers."""
    parts = _CONTROL.split(text)
    parts[::2] = map(text_literal, parts[::2])
    parts[1::2] = (f"{function}({ord(character)})" for character in parts[1::2])
    return " || ".join(parts)


def check_count(edit: RowEdit | None, n_rows: int) -> None:
    """Raise unless the edit of one row touched just that."""
    if edit and edit.at is not None and n_rows != 1:
        edit.refuse(f"its statement touches {n_rows:,} rows, and not one")


def refuse(edit: RowEdit | None, error: Exception) -> NoReturn:
    """Raise for what a database said of a statement."""
    problem = f"the database refuses that: {str(error).splitlines()[0].rstrip('.'):.300}"
    if edit:
        edit.refuse(problem)
    raise RefusedError(f"Nothing was written. The changes were tried on a copy, and {problem}.")


def script(steps: Sequence[Step]) -> bytes:
    """Write one transaction, with a comment wherever the reason for its statements changes."""
    lines, why = ["BEGIN;"], ""
    for text, edit in steps:
        if edit:
            comments, why = [edit.why * (edit.why != why), edit.note], edit.why
            lines += (f"-- {_CONTROL.sub(' ', comment)}" for comment in comments if comment)
        lines.append(f"{text};")
    return "\n".join([*lines, "COMMIT;", ""]).encode()
