"""The tables of a SQLite or DuckDB file, with their keys. Nothing is written or fetched."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

from skgaifman.io._files import File

#: DuckDB neither fetches nor loads an extension, and writes no temporary file.
OFFLINE: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
}
#: DuckDB's types whose values are fetched as they are. Others are fetched as text.
_PLAIN_TYPE = re.compile(r"\w*INT(EGER)?|FLOAT|DOUBLE|BLOB|DECIMAL\(\d+,\d+\)")
_CONSTRAINT = "constraint_type, constraint_column_names, referenced_table, referenced_column_names"
#: The tables in which one of SQLite's virtual tables, such as a search index, keeps its data.
_SHADOW = "_(data|idx|content|docsize|config|segments|segdir|stat|node|parent|rowid)"


class ForeignKey(NamedTuple):
    """Columns that point to a row of another table, or of their own."""

    columns: tuple[str, ...]
    table: str
    targets: tuple[str, ...]  # none for that table's primary key


class DatabaseTable(NamedTuple):
    """A table's declaration, and a way to fetch its rows."""

    name: str
    columns: list[str]
    key: tuple[str, ...]
    foreign_keys: list[ForeignKey]
    fetch: Callable[[], list[tuple[Any, ...]]]
    #: The cells of a foreign key, each followed by those that the database takes them to mean.
    match: Callable[[ForeignKey], list[tuple[Any, ...]]] = lambda key: []


def quoted(name: str) -> str:
    """Quote a name for SQL."""
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def database_tables(file: File, encoding: str) -> Iterator[list[DatabaseTable]]:
    """Open a database for reading. Views are left out, since they only repeat the tables."""
    with file.path.open("rb") as stream:
        start = stream.read(16)
    errors: Any = sqlite3.Error
    try:
        if start[8:12] == b"DUCK":  # either kind may end in .db
            import duckdb

            errors, config = duckdb.Error, OFFLINE
            with duckdb.connect(str(file.path.resolve()), read_only=True, config=config) as duck:
                yield list(_duckdb_tables(duck))
        else:
            address = f"{file.path.resolve().as_uri()}?mode=ro"
            with closing(sqlite3.connect(address, uri=True)) as lite:
                codec = encoding.removesuffix("-sig")  # SQLite stores any bytes as text
                lite.text_factory = lambda text: text.decode(codec, "backslashreplace")
                yield list(_sqlite_tables(lite))
    except errors as error:
        raise ValueError(
            f"{file} cannot be read as a SQLite or DuckDB database: {error!s:.200}. Close any "
            "connection to it, in this program or another, or copy it again."
        ) from None


def _fetcher(database: Any, cells: list[str], table: str) -> Callable[[], list[tuple[Any, ...]]]:
    return lambda: database.execute(f"SELECT {', '.join(cells)} FROM {table}").fetchall()


def _sqlite_tables(database: sqlite3.Connection) -> Iterator[DatabaseTable]:
    query = "SELECT name, rootpage FROM sqlite_master WHERE type = 'table'"
    listed = database.execute(query).fetchall()
    virtual = [f"{re.escape(name)}({_SHADOW})?" for name, page in listed if not page]
    for name, _ in listed:
        if re.fullmatch("|".join(["sqlite_.*", *virtual]), name):
            continue
        info = database.execute("SELECT name, pk FROM pragma_table_xinfo(?)", [name]).fetchall()
        columns = [column for column, _ in info]
        key = tuple(column for column, place in sorted(info, key=lambda row: row[1]) if place)
        parts = defaultdict(list)
        query = 'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id, seq'
        for number, target, column, to in database.execute(query, [name]):
            parts[number, target].append((column, to))
        foreign = [
            ForeignKey(tuple(c for c, _ in pairs), target, tuple(to for _, to in pairs if to))
            for (_, target), pairs in parts.items()
        ]
        fetch = _fetcher(database, list(map(quoted, columns)), quoted(name))
        yield DatabaseTable(name, columns, key, foreign, fetch, partial(_match, database, name))


def _match(database: sqlite3.Connection, table: str, key: ForeignKey) -> list[tuple[Any, ...]]:
    """Join as SQLite checks a key: by the parent column's collation and affinity."""
    own, other = [f"c.{quoted(c)}" for c in key.columns], [f"p.{quoted(c)}" for c in key.targets]
    on = " AND ".join(f"{parent} = +{child}" for child, parent in zip(own, other, strict=True))
    tables = f"{quoted(table)} c JOIN {quoted(key.table)} p ON {on}"
    with suppress(sqlite3.OperationalError):  # a collation of another program's
        return _fetcher(database, own + other, tables)()
    return []


def _duckdb_tables(database: Any) -> Iterator[DatabaseTable]:
    def listed(cells: str, kind: str, rest: str) -> list[Any]:
        query = f"SELECT {cells} FROM duckdb_{kind}() WHERE database_name = current_database()"
        return database.execute(f"{query} {rest}").fetchall()

    tables = listed("database_name, schema_name, table_name, table_oid", "tables", "ORDER BY 2, 3")
    for catalog, schema, name, number in tables:
        prefix, here = "" if schema == "main" else f"{schema}.", f"AND table_oid = {number}"
        info = listed("column_name, data_type", "columns", f"{here} ORDER BY column_index")
        rules = listed(_CONSTRAINT, "constraints", here)
        key = next((tuple(own) for kind, own, *_ in rules if kind == "PRIMARY KEY"), ())
        foreign = [
            ForeignKey(tuple(own), prefix + target, tuple(targets))
            for kind, own, target, targets in rules
            if kind == "FOREIGN KEY"
        ]
        cells = [quoted(c) + "::VARCHAR" * (not _PLAIN_TYPE.fullmatch(kind)) for c, kind in info]
        fetch = _fetcher(database, cells, ".".join(map(quoted, (catalog, schema, name))))
        yield DatabaseTable(prefix + name, [column for column, _ in info], key, foreign, fetch)
