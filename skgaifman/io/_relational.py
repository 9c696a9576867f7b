"""A database as a graph: rows are entities, and keys and categories are relations."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

from skgaifman._graph import MAX_ARITY, Annotations, Constraints
from skgaifman._utils.titles import count_titled, words_of
from skgaifman._utils.types import Fact, Label
from skgaifman.io._collector import CodedColumns
from skgaifman.io._databases import DatabaseTable, ForeignKey, database_tables
from skgaifman.io._files import File
from skgaifman.io._layout import Layout, ReadOptions
from skgaifman.io._nodes import Nodes, node_role, with_nodes
from skgaifman.io._problems import warn
from skgaifman.io._tables import Found, read_titled
from skgaifman.io._values import ERRORS, as_text, is_missing, read_number

#: A column has few values if each comes twice on average and there are at most so many, or if
#: each comes `MANY_REPEATS` times.
FEW_VALUES, MANY_REPEATS = 50, 10
#: A column that is named after a table points to it if this share of its values are keys there.
KEYS_FOUND = 0.9
_USUAL_ENDS = ["head tail", "subject object", "s o", "source target", "src dst"]
_GARBLED = re.compile(r"\\x[89a-f][0-9a-f]")  # a byte that was not decoded
_BLANK = {"", *ERRORS}
_PARTS_OF_NAMES = ["first", "given", "middle", "last", "family"]


def read_database(file: File, options: ReadOptions) -> Found:
    """Read all tables, or the chosen ones and the keys between those."""
    chosen = options.tables
    with database_tables(file, options.encoding) as declared:
        known = {table.name.casefold(): table for table in declared}
        for name in chosen or ():
            if name.casefold() not in known:
                names = [table.name for table in declared]
                raise ValueError(f"{file} has no table {name!r}. Its tables are {names!r:.400}.")
        keys = dict.fromkeys(name.casefold() for name in chosen or known)
        listing = [known[key] for key in keys if _lists_facts(known[key], options)]
        if len(keys) == 1 and listing:
            rows = enumerate((list(map(as_text, row)) for row in listing[0].fetch()), 1)
            name = f"table {listing[0].name!r}"
            found = read_titled(f"{file}, {name}", listing[0].columns, rows, options, "row")
            return Found(found.table, f"{name}, {found.how}")
        if options.columns is not None:
            raise ValueError(f"`columns` is for one table of {file}. Choose it in `tables`.")
        for other in (t for t in listing if not chosen and len(t.foreign_keys) < 2):
            raise ValueError(
                f"{file}: the titles of {other.name!r} are those of facts. To read them so, choose "
                "it alone in `tables`. To make an entity of each row, list it there with others."
            )
        graph = _Graph({key: _Cells(known[key]) for key in keys})
    facts = graph.facts()
    if (first := next(facts, None)) is None:
        raise ValueError(
            f"{file} holds no facts: its tables have no foreign keys, and no column of few values. "
            "If a table lists facts, choose it alone in `tables`, and give its `columns`."
        )
    lines = enumerate(map(list, chain([first], facts)), 1)
    layout = Layout(1, [0, *range(2, MAX_ARITY + 1)], MAX_ARITY + 1, varies=True)
    table = with_nodes(CodedColumns(str(file), lines, layout, "fact").table(), graph.nodes)
    table = table.annotated(Annotations(constraints=graph.schema().among(table.schema.relations)))
    for note in graph.notes():
        warn(file, note)
    joins = [rows.name for rows in graph.tables.values() if graph.is_join(rows)]
    how = f"{len(graph.tables) - len(joins):,} table(s) as entities"
    return Found(table, how + f", and {', '.join(joins):.200} as relation(s)" * bool(joins))


def _lists_facts(table: DatabaseTable, options: ReadOptions) -> bool:
    """Tell whether a table is a list of edges."""
    titled = {" ".join(words_of(column)) for column in table.columns}
    is_usual = any(titled.issuperset(ends.split()) for ends in _USUAL_ENDS)
    return options.columns is not None or (is_usual and count_titled(table.columns) > 2)


class _Cells:
    """A table's cells by column. Names of columns are matched in any case, as SQL does."""

    def __init__(self, table: DatabaseTable) -> None:
        rows = table.fetch()
        self.name, self.key, self.foreign_keys = table.name, table.key, table.foreign_keys
        self.match = table.match
        self.n_rows, self._titles = len(rows), {c.casefold(): c for c in table.columns}
        self.columns = {c: [row[at] for row in rows] for at, c in enumerate(table.columns)}
        if not self.key:
            own = (c for c in self.columns if _stem(c) in ("", *_stems(self.name)))
            self.key = next(((c,) for c in own if self._is_unique(c)), ())

    def _is_unique(self, column: str) -> bool:
        return len(set(self.values([column])) - {None}) == self.n_rows

    def titles(self, columns: Sequence[str]) -> tuple[str, ...]:
        """Spell columns as the table does, without those that it lacks."""
        return tuple(self._titles[c.casefold()] for c in columns if c.casefold() in self._titles)

    def values(self, columns: Sequence[str]) -> list[tuple[str, ...] | None]:
        """Return some columns of each row as text, since SQLite lets 1 point to '1'."""
        rows = zip(*(self.columns[column] for column in columns), strict=True)
        return [None if None in row or "" in row else _key_text(row) for row in rows]

    @cached_property
    def labels(self) -> list[str]:
        """``Table/key`` for each row, or ``Table/#number`` for one without a key."""
        keys = self.values(self.key) if self.key else [None] * self.n_rows
        name = _escaped(self.name).replace("/", "%2F")
        return [
            f"{name}/{','.join(map(_escaped, key)) if key else f'#{number}'}"
            for number, key in enumerate(keys, 1)
        ]


def _key_text(cells: Sequence[Any]) -> tuple[str, ...]:
    return tuple(cell if isinstance(cell, str) else as_text(cell) for cell in cells)


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace(",", "%2C").replace("#", "%23")


def _stem(column: str) -> str | None:
    """Return ``customer`` for ``customer_id``, ``""`` for ``id``, and None for other titles."""
    *rest, last = words_of(column) or [""]
    return "".join(rest) if last == "id" else None


def _stems(table: str) -> set[str]:
    name = "".join(words_of(table.rpartition(".")[2]))
    singular = name.removesuffix("ies") + "y" if name.endswith("ies") else name.removesuffix("es")
    return {name, name.removesuffix("s"), singular}


class _Graph:
    """The facts and the side information of some tables."""

    def __init__(self, tables: dict[str, _Cells]) -> None:
        self.tables, self.nodes = tables, Nodes([], {}, [])
        self.inferred: list[str] = []
        self.aside: list[str] = []
        self.garbled: list[str] = []
        self.categories: dict[Label, tuple[Label, Label]] = {}
        self.dangling: Counter[str] = Counter()
        self.links = {rows.name: self._links(rows) for rows in tables.values()}
        self.pointed_to = {key.table for some in self.links.values() for key in some}
        self.targets = {
            rows.name: {key: self._targets(rows, key) for key in self.links[rows.name]}
            for rows in tables.values()
        }

    def _links(self, rows: _Cells) -> list[ForeignKey]:
        """Return the keys to the chosen tables: those declared, and those that names show."""
        found = []
        for key in rows.foreign_keys:
            if target := self.tables.get(key.table.casefold()):
                own, other = rows.titles(key.columns), target.titles(key.targets or target.key)
                if len(own) == len(other):
                    found.append(ForeignKey(own, key.table.casefold(), other))
        declared = {c for key in rows.foreign_keys for c in rows.titles(key.columns)}
        for column in (c for c in rows.columns if c not in declared and _stem(c)):
            values = set(rows.values([column])) - {None}
            for name, target in self.tables.items():
                is_named = target is not rows and _stem(column) in _stems(target.name)
                if not is_named or len(target.key) != 1:
                    continue
                if (
                    len(values.intersection(target.values(target.key)))
                    >= KEYS_FOUND * len(values)
                    > 0
                ):
                    found.append(ForeignKey((column,), name, target.key))
                    self.inferred.append(f"{rows.name}.{column}")
                    break
        order = list(rows.columns)
        return sorted(set(found), key=lambda key: ([order.index(c) for c in key.columns], key))

    def _others(self, rows: _Cells) -> list[str]:
        """Return the columns that are in no foreign key, nor the table's one key."""
        keys = chain(self.links[rows.name], rows.foreign_keys)
        taken = {column for key in keys for column in rows.titles(key.columns)}
        taken.update(rows.key if len(rows.key) == 1 else ())
        return [column for column in rows.columns if column not in taken]

    def is_join(self, rows: _Cells) -> bool:
        """Tell whether a table only joins others: its rows are nothing but their foreign keys."""
        links, others = self.links[rows.name], self._others(rows)
        if not 2 <= len(links) <= MAX_ARITY or rows.name.casefold() in self.pointed_to:
            return False
        if any(set(key.columns) == set(rows.key) for key in links):
            return False  # it says more of the rows of one other table
        if len(rows.key) > 1:
            return set(rows.key) == {column for key in links for column in key.columns}
        is_whole = all(None not in rows.values(key.columns) for key in links)
        return is_whole and not others and len(links) >= len(rows.foreign_keys)

    def _targets(self, rows: _Cells, key: ForeignKey) -> list[str | None]:
        target = self.tables[key.table]
        labels = dict(zip(target.values(key.targets), target.labels, strict=True))
        labels.pop(None, None)
        values = rows.values(key.columns)
        if not labels.keys() >= set(values) - {None}:
            n, pairs = len(key.columns), rows.match(key._replace(table=target.name))
            labels = {_key_text(p[:n]): labels.get(_key_text(p[n:]), "") for p in pairs} | labels
        found = [labels.get(value) for value in values]
        if n_lost := found.count(None) - values.count(None):
            self.dangling[_relation(rows, key.columns)] += n_lost
        return found

    def facts(self) -> Iterator[Fact]:
        """Yield the facts of all tables, and gather `nodes` meanwhile."""
        for rows in self.tables.values():
            targets = self.targets[rows.name]
            for column, cells in rows.columns.items():
                if _GARBLED.search("".join(cell for cell in cells if isinstance(cell, str))):
                    self.garbled.append(_relation(rows, [column]))
            if self.is_join(rows):
                self.aside += [_relation(rows, [column]) for column in self._others(rows)]
                for first, *rest in zip(*targets.values(), strict=True):
                    if first and all(rest):
                        yield first, rows.name, *rest
                continue
            self.nodes.types.extend((label, rows.name) for label in rows.labels)
            for key, tails in targets.items():
                yield from _pairs(rows, key.columns, tails)
            yield from self._values(rows)

    def _values(self, rows: _Cells) -> Iterator[Fact]:
        """Sort the other columns into names, numbers, categories and descriptions."""
        others = self._others(rows)
        named = _name_columns(rows, others)
        described = []
        for column in (column for column in others if column not in named):
            cells = [None if cell in _BLANK else cell for cell in rows.columns[column]]
            filled = [cell for cell in cells if cell is not None]
            n_values, name = len(set(filled)), _relation(rows, [column])
            is_few = n_values <= max(min(FEW_VALUES, len(filled) / 2), len(filled) / MANY_REPEATS)
            said = [cell for cell in filled if not is_missing(cell)]
            if any(isinstance(cell, bytes) for cell in filled):
                self.aside.append(name)
            elif _stem(column) is None and 2 * sum(map(_is_quantity, said)) > len(said):
                numbers = zip(rows.labels, map(read_number, cells), strict=True)
                known = [(label, name, x) for label, x in numbers if not math.isnan(x)]
                self.nodes.numbers.extend(known)
                self.aside += [f"some cells of {name}"] * (len(known) < len(said))
            elif is_few:
                # A bare number would be one entity with the same number of any other column.
                values = (
                    as_text(c) if c is None or isinstance(c, str) else f"{column}={as_text(c)}"
                    for c in cells
                )
                self.categories[name] = rows.name, None
                yield from _pairs(rows, [column], list(values))
            else:
                described.append(column)
        for row, label in enumerate(rows.labels):
            name, description = (
                joint.join(filter(None, (as_text(rows.columns[column][row]) for column in some)))
                for joint, some in ((" ", named), (", ", described))
            )
            self.nodes.texts[label] = name, description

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
            names = [_relation(rows, key.columns) for key in links]
            for name, parent in zip(names, parents, strict=True):
                is_alone = names.count(name) == 1  # a column may point into several tables
                types[name] = rows.name, parent if is_alone else None
                functional += [name] * is_alone
        return Constraints(types, functional)

    def notes(self) -> Iterator[str]:
        """Say what was assumed, and what was left aside."""
        inferred, aside, dangling = map(", ".join, (self.inferred, self.aside, self.dangling))
        if inferred:
            yield f"took {inferred:.300} for foreign keys, by their names and values"
        if aside:
            yield f"left aside {aside:.300}: binary data, details of a join, or text among numbers"
        if self.garbled:
            yield f"{', '.join(self.garbled):.300} holds text in another `encoding`, such as cp1252"
        if n_lost := self.dangling.total():
            yield f"left aside {n_lost:,} key(s) that point to no row, in {dangling:.300}"


def _relation(rows: _Cells, columns: Sequence[str]) -> str:
    return f"{rows.name}.{'+'.join(columns)}"


def _pairs(rows: _Cells, columns: Sequence[str], tails: Sequence[str | None]) -> Iterator[Fact]:
    name = _relation(rows, columns)
    return ((head, name, tail) for head, tail in zip(rows.labels, tails, strict=True) if tail)


def _is_quantity(cell: Any) -> bool:
    """Tell numbers and dates from text. Digits in a text column are a code, as a postcode is."""
    return not isinstance(cell, str) or (
        cell[4:5] == cell[7:8] == "-" and not math.isnan(read_number(cell))
    )


def _name_columns(rows: _Cells, columns: list[str]) -> list[str]:
    """Return the columns that together are a row's name."""
    words = {column: "".join(words_of(column)) for column in columns}
    parts = [c for part in _PARTS_OF_NAMES for c in columns if words[c] == f"{part}name"]
    own = {stem + word for stem in _stems(rows.name) for word in ("", "name", "title")}
    whole = [c for c in columns if node_role(c) == "name" or words[c] in own | {"username"}]
    whole.sort(key=lambda column: "name" not in words[column])
    return whole[:1] if whole and (not parts or "name" in words[whole[0]] != "username") else parts
