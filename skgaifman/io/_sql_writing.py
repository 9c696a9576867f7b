"""Writing verdicts back to a database: as SQL, or as a patched copy."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from skgaifman.io._cells import Cells
from skgaifman.io._changes import FALSE, Changes, claims_by_line, fact_call
from skgaifman.io._collector import CodedColumns
from skgaifman.io._database_editing import DatabaseEditor
from skgaifman.io._duckdb_editing import DuckDb
from skgaifman.io._files import File, plain_name, unpacked
from skgaifman.io._layout import ReadOptions
from skgaifman.io._problems import NotKeptError
from skgaifman.io._reading import read_table
from skgaifman.io._relational import database_graph
from skgaifman.io._row_edits import RefusedError, RowEdit, edit_of, freeing
from skgaifman.io._sql import PlainSql, Sqlite, Step, script
from skgaifman.io._values import as_text
from skgaifman.io._wording import Wording
from skgaifman.io._writing import write_files

#: The endings of each kind of database's patched copy.
_COPIES = {Sqlite: (".sqlite", ".sqlite3", ".db3", ".db"), DuckDb: (".duckdb", ".ddb", ".db")}
DATABASE_ENDINGS = (".sql", *_COPIES[Sqlite], *_COPIES[DuckDb])
_CHUNK = 2**20


def write_patch(
    source: Path, output: Path, options: ReadOptions, changes: Changes, may_drop: bool
) -> list[str]:
    """Write the script for some changes, or a patched copy. Return the names that merges drop."""
    with unpacked(source) as file, TemporaryDirectory(prefix="skgaifman-") as folder:
        store = _store(file, draft := Path(folder, "patched.db"), options.encoding)
        ending, endings = plain_name(output).suffix.lower(), (".sql", *_COPIES.get(type(store), ()))
        if ending not in endings:
            own = " or ".join(endings[:2])
            raise ValueError(f"{file} cannot be written as {ending}. End the name in {own}.")
        edits, other_names = _edits(file, options, store, changes, may_drop)
        steps = _patched(store, edits)
        if ending == ".sql":
            write_files({output: [script(steps)]})
        else:
            with draft.open("rb") as stream:
                write_files({output: iter(partial(stream.read, _CHUNK), b"")})
    return other_names


def _store(file: File, draft: Path, encoding: str) -> PlainSql:
    if file.path.is_dir():
        return PlainSql()
    with file.path.open("rb") as stream:
        is_duckdb = stream.read(12)[8:] == b"DUCK"
    return DuckDb(file.path, draft) if is_duckdb else Sqlite(file.path, draft, encoding)


def _edits(
    file: File, options: ReadOptions, store: PlainSql, changes: Changes, may_drop: bool
) -> tuple[list[RowEdit], list[str]]:
    if isinstance(chosen := options.tables, str):
        options = options._replace(tables=[name.strip() for name in chosen.split(",")])
    graph = database_graph(file, options)
    if len(graph.tables) == 1 and (columns := read_table(file.path, options).columns):
        (rows,) = graph.tables.values()
        edits = _list_edits(rows, columns, changes)
        return sorted(edits, key=lambda edit: bool(edit.cells)), []  # deletions make room
    changes.refuse_marks("A database")
    # A table that was not chosen may point to a merged row all the same.
    whole = database_graph(file, options._replace(tables=None)) if chosen else graph
    editor = DatabaseEditor(graph, whole, store.rules, changes, may_drop)
    return list(editor.edits()), editor.other_names


def _patched(store: PlainSql, edits: list[RowEdit]) -> list[Step]:
    try:
        return store.patch(edits)
    except RefusedError:
        if first := freeing(edits):  # as when two rows swap the values of a unique column
            with suppress(RefusedError):
                return store.patch([*first, *edits])
        raise


def _list_edits(rows: Cells, columns: CodedColumns, changes: Changes) -> Iterator[RowEdit]:
    """Yield the edits of a table in which each row is a fact."""
    titles, wanted = list(rows.columns), changes.wanted
    texts = [list(map(as_text, row)) for row in zip(*rows.columns.values(), strict=True)]
    stated = {line - 1: claims for line, claims in claims_by_line(columns).items()}
    wording = Wording(columns.layout, [(texts[at], own) for at, own in stated.items()], changes)
    for role in wording.lacking_roles():
        raise ValueError(f"Nothing was written, since {rows.name} has no column for the {role}.")
    stored = [dict(zip(map(as_text, cells), cells, strict=True)) for cells in rows.columns.values()]
    is_whole = [all(isinstance(cell, int | None) for cell in own.values()) for own in stored]
    counter = {titles.index(c) for c in rows.key if len(rows.key) == 1} - set(wording.places)

    def typed(cells: dict[int, str]) -> dict[str, Any]:
        return {
            titles[n]: stored[n].get(text, int(text) if is_whole[n] and text.isdecimal() else text)
            for n, text in cells.items()
            if text
        }

    def content(at: int, new: dict[int, str]) -> tuple[str, ...]:
        return tuple(new.get(n, cell) for n, cell in enumerate(texts[at]) if n not in counter)

    seen = {content(at, {}) for at in stated} if changes.merges else set()
    for at, old in stated.items():
        claim, *more = changes.now(old)
        state = wanted.get(claim)
        if any(wanted.get(other) != state for other in more):
            raise NotKeptError(f"the row of {claim.fact!r:.160} is undirected")
        why = f"{'reject' if state in (None, FALSE) else 'accept'} {fact_call(claim.fact)}"
        cells = {} if state in (None, changes.stated[claim]) else wording.marks(claim)
        if state is not None and claim != old[0]:
            why = f"make {fact_call(claim.fact)} of {fact_call(old[0].fact)}"
            cells |= wording.renamed(old[0], claim)
            # A merge may make one row of two. If they differ in any cell, both stay.
            state = None if content(at, cells) in seen else state
            seen.add(content(at, cells))
        if cells or state is None:
            yield edit_of(why, rows, at, {} if state is None else typed(cells))
    for claims in wording.new_rows():
        cells = wording.stated(claims) | wording.times(claims[0]) | wording.marks(claims[0])
        yield RowEdit(f"add {fact_call(claims[0].fact)}", rows, {}, typed(cells))
