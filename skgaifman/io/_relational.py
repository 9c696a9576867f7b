"""A database as a graph: rows are entities, and keys and categories are relations."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate, chain
from typing import Any

import numpy as np

from skgaifman._graph import (
    MAX_ARITY,
    WHOLE_ROW,
    Annotations,
    Constraints,
    Properties,
    RowDates,
    Texts,
    label_array,
)
from skgaifman._utils.titles import count_titled, words_of
from skgaifman._utils.types import Fact, Floats, Ints, Label
from skgaifman.io._cells import Cells, count_cells, key_text, relation_name, stem, stems
from skgaifman.io._collector import CodedColumns
from skgaifman.io._databases import DatabaseTable, ForeignKey, database_tables
from skgaifman.io._dating import (
    as_years,
    counted_times,
    date_columns,
    dating_column,
    given_columns,
    row_times,
)
from skgaifman.io._files import File
from skgaifman.io._folders import folder_tables, frame_tables
from skgaifman.io._keys import Keys
from skgaifman.io._layout import Layout, ReadOptions
from skgaifman.io._nodes import node_role
from skgaifman.io._problems import warn
from skgaifman.io._tables import Found, read_titled
from skgaifman.io._values import ERRORS, as_text, is_missing, read_number

#: A column has few values if each comes twice on average and there are at most so many, or if
#: each comes `MANY_REPEATS` times.
FEW_VALUES, MANY_REPEATS = 50, 10
#: The row that an empty key points to.
NO_ROW = -1
_USUAL_ENDS = ["head tail", "subject object", "s o", "source target", "src dst"]
_GARBLED = re.compile(r"\\x[89a-f][0-9a-f]")  # a byte that was not decoded
_BLANK = {"", *ERRORS}
_PARTS_OF_NAMES = ["first", "given", "fore", "middle", "last", "family", "sur"]

Source = File | Mapping[Any, Any]


def read_database(source: Source, options: ReadOptions) -> Found:
    """Read all tables, or the chosen ones and the keys between those."""
    file = source if isinstance(source, File) else "The dict of tables"
    with _chosen_tables(source, options) as chosen:
        listing = [table for table in chosen if _lists_facts(table, options)]
        if len(chosen) == 1 and listing:
            rows = enumerate((list(map(as_text, row)) for row in listing[0].fetch()), 1)
            name = f"table {listing[0].name!r}"
            found = read_titled(f"{file}, {name}", listing[0].columns, rows, options, "row")
            return found._replace(how=f"{name}, {found.how}")
        if options.columns is not None:
            raise ValueError(f"`columns` is for one table of {file}. Choose it in `tables`.")
        graph = DatabaseGraph(chosen, options)
    is_keyed = graph.pointed_to or (len(chosen) == 1 and graph.keys.own)
    is_folder = isinstance(source, File) and source.path.is_dir()
    if is_folder and not is_keyed and not options.tables:
        raise ValueError(
            f"{file} is a folder, or an archive, of tables in which no key was found. If they are "
            "a database, give its `keys`. Otherwise give one file of facts."
        )
    for other in (t for t in listing if not options.tables and len(graph.links[t.name]) < 2):
        raise ValueError(
            f"{file}{' is a folder' * is_folder}: the titles of {other.name!r} are those of facts. "
            "To read them so, choose it alone in `tables`. To make an entity of each row, list it "
            "there with others."
        )
    facts = graph.facts()
    if (first := next(facts, None)) is None:
        raise ValueError(
            f"{file} holds no facts: its tables have no foreign keys, and no column of few values. "
            "If a table lists facts, choose it alone in `tables`, and give its `columns`."
        )
    lines = enumerate(map(list, chain([first], facts)), 1)
    layout = Layout(1, [0, *range(2, MAX_ARITY + 1)], MAX_ARITY + 1, varies=True)
    table = CodedColumns(str(file), lines, layout, "fact").table()
    declared = graph.schema().among(table.schema.relations)
    table = table.annotated(graph.annotations()._replace(constraints=declared))
    for note in graph.notes():
        warn(file, note)
    joins = [rows.name for rows in graph.tables.values() if graph.is_join(rows)]
    how = f"{len(graph.tables) - len(joins):,} table(s) as entities"
    how += f", and {', '.join(joins):.200} as relation(s)" * bool(joins)
    return Found(table, how + f", dated by {graph.dating_text()}" * bool(graph.dated_by))


def database_graph(source: Source, options: ReadOptions) -> "DatabaseGraph":
    """Return the tables of a database, with the keys and dates that `read_database` takes."""
    with _chosen_tables(source, options) as chosen:
        return DatabaseGraph(chosen, options)


@contextmanager
def _chosen_tables(source: Source, options: ReadOptions) -> Iterator[list[DatabaseTable]]:
    def chosen(declared: list[DatabaseTable]) -> list[DatabaseTable]:
        known = {table.name.casefold(): table for table in declared}
        for name in (name for name in options.tables or () if name.casefold() not in known):
            names, file = [t.name for t in declared], source if isinstance(source, File) else "It"
            raise ValueError(f"{file} has no table {name!r}. Its tables are {names!r:.400}.")
        return [known[key] for key in dict.fromkeys(map(str.casefold, options.tables or known))]

    if not isinstance(source, File):
        yield chosen(frame_tables(source))
    elif source.path.is_dir():
        yield chosen(folder_tables(source, options.sep, options.encoding, options.tables))
    else:
        with database_tables(source, options.encoding) as declared:
            yield chosen(declared)


def _lists_facts(table: DatabaseTable, options: ReadOptions) -> bool:
    """Tell whether a table is a list of edges."""
    titled = {" ".join(words_of(column)) for column in table.columns}
    is_usual = any(titled.issuperset(ends.split()) for ends in _USUAL_ENDS)
    return options.columns is not None or (is_usual and count_titled(table.columns) > 2)


class DatabaseGraph:
    """The facts and the side information of some tables."""

    def __init__(self, tables: list[DatabaseTable], options: ReadOptions) -> None:
        self.tables = {table.name.casefold(): Cells(table) for table in tables}
        self.aside: list[str] = []
        self.garbled: list[str] = []
        self.unplaced: list[str] = []
        self.categories: dict[Label, tuple[Label, Label]] = {}
        self.dangling: Counter[str] = Counter()
        self.keys = Keys(self.tables, options.keys)
        self.links = self.keys.links
        self.pointed_to = {key.table for some in self.links.values() for key in some}
        every = self.tables.values()
        self._targets = {r.name: {k: self._rows(r, k) for k in self.links[r.name]} for r in every}
        self._dates = {rows.name: date_columns(rows, self._unlinked(rows)) for rows in every}
        given = given_columns(self.tables, options.dated_by)
        found = {
            rows.name: dating_column(rows, self._dates[rows.name], name in self.pointed_to)
            for name, rows in self.tables.items()
        }
        self.dated_by = {name: column for name, column in (found | given).items() if column}
        self._is_guessed = bool(self.keys.inferred) and self.dated_by.keys() > given.keys()
        # All rows are numbered in one series, table after table.
        self._starts = dict(
            zip(self.links, accumulate([0, *(r.n_rows for r in every)]), strict=False)
        )
        self._numbers: dict[Label, tuple[Ints, Floats]] = {}
        self._texts: dict[Label, tuple[str, str]] = {}
        self._n_undated = 0

    def _unlinked(self, rows: Cells) -> list[str]:
        keys = chain(self.links[rows.name], rows.foreign_keys)
        taken = {column for key in keys for column in rows.titles(key.columns)}
        return [column for column in rows.columns if column not in taken]

    def _others(self, rows: Cells) -> list[str]:
        """Return the columns that are in no foreign key, nor the table's one key."""
        return [column for column in self._unlinked(rows) if (column,) != rows.key]

    def is_join(self, rows: Cells) -> bool:
        """Tell whether a table only joins others: its rows are nothing but their foreign keys."""
        links, others = self.links[rows.name], self._others(rows)
        if not 2 <= len(links) <= MAX_ARITY or rows.name.casefold() in self.pointed_to:
            return False
        if any(set(key.columns) == set(rows.key) for key in links):
            return False  # it says more of the rows of one other table
        if rows.name in self.dated_by:
            return False  # a relation would lose the date, and so show the future
        if len(rows.key) > 1:
            return set(rows.key) == {column for key in links for column in key.columns}
        is_whole = not others and all(None not in rows.values(key.columns) for key in links)
        return is_whole and len(links) >= len(rows.foreign_keys)

    def _rows(self, rows: Cells, key: ForeignKey) -> Ints:
        """Return the row that each cell of a foreign key points to."""
        target = self.tables[key.table]
        places = {value: at for at, value in enumerate(target.values(key.targets)) if value}
        values = rows.values(key.columns)
        if not places.keys() >= set(values) - {None}:
            n, pairs = len(key.columns), rows.match(key._replace(table=target.name))
            places = {key_text(p[:n]): places.get(key_text(p[n:]), NO_ROW) for p in pairs} | places
        found = np.array([places.get(value or (), NO_ROW) for value in values], dtype=np.int32)
        if n_lost := int((found == NO_ROW).sum()) - values.count(None):
            self.dangling[relation_name(rows, key.columns)] += n_lost
        return found

    def targets(self, rows: Cells) -> dict[ForeignKey, list[str | None]]:
        """Return, for each foreign key of a table, the entity that each row points to."""
        return {
            key: label_array([*self.tables[key.table].labels, None])[found].tolist()
            for key, found in self._targets[rows.name].items()
        }

    def facts(self) -> Iterator[Fact]:
        """Yield the facts of all tables, and gather their side information meanwhile."""
        for rows in self.tables.values():
            targets = self.targets(rows)
            for column, cells in rows.columns.items():
                if _GARBLED.search("".join(cell for cell in cells if isinstance(cell, str))):
                    self.garbled.append(relation_name(rows, [column]))
            if self.is_join(rows):
                self.aside += [relation_name(rows, [column]) for column in self._others(rows)]
                for first, *rest in zip(*targets.values(), strict=True):
                    if first and all(rest):
                        yield first, rows.name, *rest
                continue
            for key, tails in targets.items():
                yield from _pairs(rows, key.columns, tails)
            yield from self._values(rows)

    def _values(self, rows: Cells) -> Iterator[Fact]:
        """Sort the other columns into names, numbers, categories and descriptions."""
        others, dates = self._others(rows), self._dates[rows.name]
        named = name_columns(rows, others)
        described = []
        for column in (column for column in others if column not in named):
            (codes, cells), name = rows.coded(column), relation_name(rows, [column])
            is_filled = [cell not in _BLANK for cell in cells]
            is_said = [own and not is_missing(c) for c, own in zip(cells, is_filled, strict=True)]
            n_filled, n_said = count_cells(codes, is_filled), count_cells(codes, is_said)
            # Digits in a text column are a code, as a postcode is.
            n_numbers = count_cells(codes, [not isinstance(cell, str) for cell in cells])
            is_foreign = stem(column) not in (None, "", *stems(rows.name))
            self.unplaced += [name] * bool(is_foreign and n_filled and column not in rows.key)
            if any(isinstance(cell, bytes) for cell in cells):
                self.aside.append(name)
            elif column in dates or (stem(column) is None and 2 * n_numbers > n_said):
                if column in dates:
                    numbers = as_years(dates[column])
                else:
                    numbers = np.array([*map(read_number, cells), np.nan])[codes]
                self._numbers[name] = known = self._known(rows, numbers)
                self.aside += [f"some cells of {name}"] * (len(known[0]) < n_said)
            elif sum(is_filled) <= max(min(FEW_VALUES, n_filled / 2), n_filled / MANY_REPEATS):
                self.categories[name] = rows.name, None
                values = label_array([*(_category(column, cell) for cell in cells), None])
                yield from _pairs(rows, [column], values[codes].tolist())
            else:
                described.append(column)
        parts = [[rows.mapped(column, as_text) for column in some] for some in (named, described)]
        for row, label in enumerate(rows.labels if named or described else ()):
            name, description = (
                joint.join(filter(None, (column[row] for column in some)))
                for joint, some in zip((" ", ", "), parts, strict=True)
            )
            self._texts[label] = name, description

    def _known(self, rows: Cells, values: Floats) -> tuple[Ints, Floats]:
        """Return the numbers of the rows that have a value, and those values."""
        at = np.flatnonzero(values > -np.inf)
        return (self._starts[rows.name] + at).astype(np.int32), values[at]

    def annotations(self) -> Annotations:
        """Return the types, numbers, texts and dates of the rows. Call `facts` first."""
        labels = label_array([label for rows in self.tables.values() for label in rows.labels])
        own = [rows for rows in self.tables.values() if not self.is_join(rows)]
        types: dict[Label, Any] = {
            rows.name: self._known(rows, np.ones(rows.n_rows)) for rows in own
        }
        is_calendar = not self.dated_by or any(
            c in self._dates[t] for t, c in self.dated_by.items()
        )
        times: dict[Label, tuple[Ints, Floats]] = {
            relation_name(rows, [column]): self._known(rows, cells)
            for rows in (own if is_calendar else ())
            for column, cells in self._dates[rows.name].items()
        }
        made = self._row_times(own, len(labels), is_calendar)
        times[WHOLE_ROW] = np.flatnonzero(made > -np.inf), made[made > -np.inf]
        return Annotations(
            Properties.of_columns(labels, types),
            Properties.of_columns(labels, self._numbers),
            texts=Texts.of(self._texts),
            row_dates=RowDates(Properties.of_columns(labels, times), is_calendar),
        )

    def _row_times(self, tables: list[Cells], n_rows: int, is_calendar: bool) -> Floats:
        times, links = np.full(n_rows, -np.inf), []
        for rows in tables:
            start = self._starts[rows.name]
            if column := self.dated_by.get(rows.name):
                cells = self._dates[rows.name].get(column)
                cells = counted_times(rows, column, is_calendar) if cells is None else cells
                times[start : start + rows.n_rows] = cells
            for key, found in self._targets[rows.name].items():
                at = np.flatnonzero(found != NO_ROW)
                links.append((start + at, self._starts[self.tables[key.table].name] + found[at]))
        times = row_times(times, links)
        self._n_undated = int((times == np.inf).sum())
        return times

    def schema(self) -> Constraints:
        """Declare the table of each place, and that a cell holds one value. Call `facts` first."""
        types: dict[Label, Sequence[Label]] = dict(self.categories)
        functional = list(types)
        for rows in self.tables.values():
            links = self.links[rows.name]
            parents = [self.tables[key.table].name for key in links]
            if self.is_join(rows):
                types[rows.name] = tuple(parents)
                continue
            names = [relation_name(rows, key.columns) for key in links]
            for name, parent in zip(names, parents, strict=True):
                is_alone = names.count(name) == 1  # a column may point into several tables
                types[name] = rows.name, parent if is_alone else None
                functional += [name] * is_alone
        return Constraints(types, functional)

    def dating_text(self) -> str:
        """List the column that dates each table that has one."""
        return ", ".join(f"{table}.{column}" for table, column in self.dated_by.items())

    def notes(self) -> Iterator[str]:
        """Say what was assumed, and what was left aside."""
        aside, dangling, unplaced = map(", ".join, (self.aside, self.dangling, self.unplaced))
        if self.keys.inferred:
            links = ", ".join(f"{name} (to {table})" for name, table in self.keys.inferred.items())
            own = f", and {', '.join(self.keys.own):.1000} for own keys" * bool(self.keys.own)
            yield (
                f"took {links:.3000} for foreign keys{own}, by their names and values. `keys` "
                "overrides that"
                + f". Rows are dated by {self.dating_text()}, and no earlier than the rows that "
                "they point to. `dated_by` overrides that" * self._is_guessed
            )
        if unplaced and self.keys.inferred:
            yield f"found no table for {unplaced:.300} to point to. If there is one, see `keys`"
        if aside:
            yield f"left aside {aside:.300}: binary data, details of a join, or text among numbers"
        if self.garbled:
            yield f"{', '.join(self.garbled):.300} holds text in another `encoding`, such as cp1252"
        if n_lost := self.dangling.total():
            yield f"left aside {n_lost:,} key(s) that point to no row, in {dangling:.300}"
        if self._n_undated:
            yield f"{self._n_undated:,} row(s) lack their date, so no dated prediction sees them"


def _pairs(rows: Cells, columns: Sequence[str], tails: Sequence[str | None]) -> Iterator[Fact]:
    name = relation_name(rows, columns)
    return ((head, name, tail) for head, tail in zip(rows.labels, tails, strict=True) if tail)


def _category(column: str, cell: Any) -> str | None:
    """A bare number would be one entity with the same number of any other column."""
    if isinstance(cell, str):
        return None if cell in _BLANK else as_text(cell)
    return f"{column}={as_text(cell)}"


def name_columns(rows: Cells, columns: list[str]) -> list[str]:
    """Return the columns that together are a row's name."""
    words = {column: "".join(words_of(column)) for column in columns}
    parts = [c for part in _PARTS_OF_NAMES for c in columns if words[c] == f"{part}name"]
    own = {start + word for start in stems(rows.name) for word in ("", "name", "title")}
    whole = [c for c in columns if node_role(c) == "name" or words[c] in own | {"username"}]
    whole.sort(key=lambda column: "name" not in words[column])
    return whole[:1] if whole and (not parts or "name" in words[whole[0]] != "username") else parts
