"""Whether a SQLite file's own schema and cells rule a fact out. The package plays no part."""

import sqlite3
from contextlib import closing
from pathlib import Path


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def impossible(path: Path, facts: list[tuple]) -> list[bool]:
    """Tell which facts have the wrong table at a place, or give a filled cell a second value.

    Each table that is not a join table must have a primary key of one column.
    """
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        return [_is_impossible(database, fact) for fact in facts]


def _is_impossible(database: sqlite3.Connection, fact: tuple) -> bool:
    tables = {
        name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    }
    table, _, column = fact[1].partition(".")
    columns = database.execute("SELECT name, pk FROM pragma_table_info(?)", [table]).fetchall()
    keys = dict(database.execute('SELECT "from", "table" FROM pragma_foreign_key_list(?)', [table]))
    prefixes = [str(label).partition("/")[0] for label in (fact[0], *fact[2:])]
    found = [prefix if prefix in tables else None for prefix in prefixes]
    if not column:  # a join table
        return found != [keys[name] for name, _ in columns if name in keys]
    if found != [table, keys.get(column)]:
        return True
    (key,) = (name for name, is_key in columns if is_key)
    query = f"SELECT {_quoted(column)} FROM {_quoted(table)} WHERE {_quoted(key)} = ?"
    return database.execute(query, [fact[0].partition("/")[2]]).fetchone()[0] not in (None, "")
