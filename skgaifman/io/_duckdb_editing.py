"""Patching a DuckDB file, which checks foreign keys too eagerly for plain statements."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from skgaifman.io._databases import OFFLINE, quoted
from skgaifman.io._row_edits import RefusedError, RowEdit, TableRules
from skgaifman.io._sql import PlainSql, Step, check_count, on_one_line, refuse, text_literal

Listed = dict[str, list[dict[str, Any]]]


class DuckDb(PlainSql):
    """A DuckDB file, which is copied to a ``draft`` and patched there.

    DuckDB changes no indexed cell of a row that others point to, and deletes no row that others
    pointed to when the transaction began. Then the tables concerned are dropped and made again.
    """

    def __init__(self, source: Path, draft: Path) -> None:
        super().__init__()
        self._draft = draft
        shutil.copyfile(source, draft)
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{source}.wal", f"{draft}.wal")
        with self._connect() as copy:
            self._tables = {name: own for name, (own,) in _listed(copy, "tables").items()}
            self._columns, self._indexes = _listed(copy, "columns"), _listed(copy, "indexes")
            self._keys = _listed(copy, "constraints", "AND constraint_type = 'FOREIGN KEY'")
            self._triggers = _listed(copy, "triggers")
        for name, columns in self._columns.items():
            self.rules[name] = TableRules(
                [own["column_name"] for own in columns if not own["is_nullable"]],
                [own["column_name"] for own in columns if own.get("is_generated")],
                [own["column_name"] for own in columns if own["column_default"] is not None],
            )

    def _connect(self) -> Any:
        import duckdb

        copy = duckdb.connect(str(self._draft), config=OFFLINE)
        return copy.execute("SET enable_external_access = false")

    def table(self, name: str) -> str:
        schema, own = self._tables[name]["schema_name"], self._tables[name]["table_name"]
        return f"{quoted(schema)}." * (schema != "main") + quoted(own)

    def literal(self, cell: Any) -> str:
        if isinstance(cell, bytes):
            return f"unhex('{cell.hex()}')"
        return on_one_line(cell, "chr") if isinstance(cell, str) else super().literal(cell)

    def patch(self, edits: Sequence[RowEdit]) -> list[Step]:
        import duckdb

        for is_plain in (True, False):
            with self._connect() as copy:
                done, _ = list[Step](), copy.begin()
                try:
                    for text, edit in super().patch(edits) if is_plain else self._anew(copy, edits):
                        done.append((text, edit))
                        counts = copy.execute(text).fetchall()
                        check_count(edit, counts[0][0] if counts else 0)
                    copy.commit().execute("CHECKPOINT")
                    break
                except duckdb.Error as error:
                    if not (is_plain and "Violates foreign key" in str(error)):
                        refuse(done[-1][1], error)
        return done

    def _anew(self, database: Any, edits: Sequence[RowEdit]) -> Iterator[Step]:
        """Edit copies of the tables that others point to, and of those others. Put them back."""
        parents = {name: {*map(self._target, self._keys[name])} for name in self._tables}
        edited = {edit.rows.name for edit in edits if edit.where} & set().union(*parents.values())
        copies: dict[str, str] = {}
        order = TopologicalSorter({name: sorted(own - {name}) for name, own in parents.items()})
        for name in order.static_order():
            if name in edited or parents[name] & copies.keys():
                if self._triggers[name]:
                    edits[0].refuse(f"DuckDB must make {name} again, which has a trigger")
                copies[name] = quoted(f"{name} (copy)")
                yield f"CREATE TEMP TABLE {copies[name]} AS FROM {self.table(name)}", None
        yield from ((f"DROP TABLE {self.table(name)}", None) for name in reversed(copies))
        yield from ((self.statement(e, copies.get(e.rows.name, "")), e) for e in edits if e.where)
        for name, copy in copies.items():
            yield self._tables[name]["sql"].removesuffix(";"), None
            for text in self._refilling(database, name, copy):
                yield text, None
            yield from ((text, None) for text in [f"DROP TABLE {copy}", *self._rest_of(name)])
        yield from ((self.statement(edit), edit) for edit in edits if not edit.where)

    def _target(self, key: dict[str, Any]) -> str:
        """Return the table that a key points to, whose name it may spell in another case."""
        own = _full_name(key["schema_name"], key["referenced_table"]).casefold()
        return next(name for name in self._tables if name.casefold() == own)

    def _refilling(self, database: Any, name: str, copy: str) -> Iterator[str]:
        """Fill a table. If it points to itself, a row must be there before one points to it."""
        table, names = self.table(name), (own["column_name"] for own in self._columns[name])
        stored = ", ".join(quoted(c) for c in names if c not in self.rules[name].computed)
        insert, tests = f"INSERT INTO {table} ({stored}) SELECT {stored} FROM {copy} AS own", []
        for key in (key for key in self._keys[name] if self._target(key) == name):
            own = [f"own.{quoted(column)}" for column in key["constraint_column_names"]]
            pairs = zip(map(quoted, key["referenced_column_names"]), own, strict=True)
            same = " AND ".join(map(" = ".join, pairs))
            empty = "".join(f"{column} IS NULL OR " for column in own)
            tests.append(f"({empty}EXISTS (FROM {table} WHERE {same}))")
        if tests:
            insert += f" WHERE {' AND '.join(tests)} EXCEPT ALL SELECT {stored} FROM {table}"
        query, last = f"SELECT (SELECT count(*) FROM {copy}) - count(*) FROM {table}", None
        while n_left := database.execute(query).fetchone()[0]:
            if n_left == last:
                raise RefusedError(
                    f"Nothing was written, since rows of {table} would point to each other in a "
                    "circle, which DuckDB cannot store. Reject one of those facts."
                )
            last = n_left
            yield insert

    def _rest_of(self, name: str) -> Iterator[str]:
        """Yield the statements that make a table's indexes and comments."""
        table, indexes = self.table(name), self._indexes[name]
        yield from (index["sql"].removesuffix(";") for index in indexes)
        things = {f"TABLE {table}": self._tables[name]}
        things |= {f"COLUMN {table}.{quoted(c['column_name'])}": c for c in self._columns[name]}
        things |= {
            f"INDEX {quoted(i['schema_name'])}.{quoted(i['index_name'])}": i for i in indexes
        }
        for thing, own in things.items():
            if own["comment"] is not None:
                yield f"COMMENT ON {thing} IS {text_literal(own['comment'])}"


def _listed(database: Any, kind: str, condition: str = "") -> Listed:
    """Return what the catalog has of one kind, by table."""
    import duckdb

    found: Listed = defaultdict(list)
    with suppress(duckdb.CatalogException):  # older versions have no triggers
        query = f"FROM duckdb_{kind}() WHERE database_name = current_database() {condition}"
        rows = database.sql(query)
        for own in (dict(zip(rows.columns, row, strict=True)) for row in rows.fetchall()):
            found[_full_name(own["schema_name"], own["table_name"])].append(own)
    return found


def _full_name(schema: str, table: str) -> str:
    return table if schema == "main" else f"{schema}.{table}"
