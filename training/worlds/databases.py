"""Relational databases, in the shape that `read_facts` gives a SQLite file."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from skgaifman import Constraints, KnowledgeBase
from skgaifman._utils.types import Fact, Ints
from training.worlds.names import common_names, words
from training.worlds.sampling import fellows, log_uniform, skewed

NULL = -1
#: The share of databases that were exported to triples, and so declare nothing.
EXPORTED = 0.25
#: How often a column that follows from another does so.
_CHANCES = 1, 1, 1, 0.97, 0.9, 0.7, 0.4


@dataclass
class _Values:
    """What a column may hold: the rows of a table, or else the values of a category."""

    labels: list[str]
    table: str | None = None
    columns: list["_Column"] = field(default_factory=list)


class _Column(NamedTuple):
    values: _Values
    cells: Ints  # for each row, its place in the values, or NULL


def make_database(n_facts: int, rng: np.random.Generator) -> KnowledgeBase:
    """Generate a database of 3 to 10 tables that lacks nothing: each NULL is the truth."""
    n_tables = int(rng.integers(3, min(4 + n_facts // 30, 11)))
    seed, scale = rng.integers(2**32), max(n_facts / 6, 2)
    for _ in range(3):  # the same schema each time, filled nearer to the wanted size
        database = _Database(n_tables, scale, np.random.default_rng(seed), rng)
        scale = max(scale * n_facts / len(database.facts), 2)
    is_exported = rng.random() < EXPORTED
    has_types, has_numbers, has_names = rng.random(3) < (0.4 if is_exported else 1)
    types = [(label, table.table) for table in database.tables for label in table.labels]
    declared = Constraints(database.places, functional=database.functional)
    return KnowledgeBase(
        database.facts,
        types=types if has_types else None,
        attributes=(database.numbers() or None) if has_numbers else None,
        texts=(database.names() or None) if has_names else None,
        constraints=None if is_exported else declared.among({fact[1] for fact in database.facts}),
    )


class _Database:
    """Tables that grow up to ``scale`` rows, each with keys to earlier ones.

    ``plan`` draws the schema, with the same draws at any scale, and ``rng`` draws the cells.
    """

    def __init__(
        self, n_tables: int, scale: float, plan: np.random.Generator, rng: np.random.Generator
    ) -> None:
        self.plan, self.rng = plan, rng
        self.tables: list[_Values] = []
        self.categories: list[_Values] = []
        self.facts: list[Fact] = []
        self.places: dict[str, tuple[str | None, ...]] = {}
        self.functional: list[str] = []
        exponents = np.sort(plan.uniform(0.25, 1.05, n_tables))
        for number, (word, exponent) in enumerate(
            zip(words(n_tables, plan), exponents, strict=True)
        ):
            name, n = f"{word.title()}{'x' * number}", max(int(scale**exponent), 2)
            luck = plan.random()
            if number >= 2 and luck < 0.2:
                self._add_join(name, 3 * n)
            elif number >= 2 and luck < 0.35:
                self._add_line_items(name, 2 * n)
            else:
                n_keys = plan.choice([0, 1, 1, 1, 2, 2, 3]) if number < n_tables - 1 else 2
                self._add_table(name, n, min(n_keys, number))

    def _earlier(self) -> _Values:
        """Choose a table, more often a late and so a large one."""
        return self.tables[int(len(self.tables) * self.plan.random() ** 0.6)]

    def _new(self, name: str, n: int) -> _Values:
        return _Values([f"{name}/{row}" for row in range(1, n + 1)], name)

    def _add_table(self, name: str, n: int, n_keys: int) -> None:
        plan, table = self.plan, self._new(name, n)
        for _ in range(n_keys):
            self._add_column(table, self._earlier())
        for key in table.columns[:n_keys]:  # copies, such as an invoice's of its customer's country
            for column in key.values.columns:
                if plan.random() < 0.15:
                    copied = np.where(key.cells == NULL, NULL, column.cells[key.cells])
                    self._store(table, column.values, self._noisy(copied, column.values))
        if plan.random() < 0.18:  # a key to its own table, which is NULL at the roots
            breadth, roots = log_uniform(plan, 1.2, 10), plan.choice([0, 0.1, 0.6])
            above = (np.arange(n) / breadth * self.rng.uniform(0.3, 1, n)).astype(int)
            is_root = (self.rng.random(n) < roots) | (np.arange(n) == 0)
            self._store(table, table, np.where(is_root, NULL, above))
        for _ in range(plan.choice([0, 0, 0, 1, 1, 2, 3])):
            self._add_column(table, self._category(n))
        self.tables.append(table)

    def _category(self, n_rows: int) -> _Values:
        if self.categories and self.plan.random() < 0.35:
            return self.categories[self.plan.integers(len(self.categories))]
        n = max(min(int(log_uniform(self.plan, 2, 50)), n_rows // 2), 2)
        self.categories.append(_Values([word.title() for word in words(n, self.rng)]))
        return self.categories[-1]

    def _draw(self, values: _Values, n: int) -> Ints:
        skew = self.plan.choice([0, 0, 0.5, 1, 1, 1.5, 2.5])
        return skewed(self.rng, self.rng.permutation(len(values.labels)), n, skew)

    def _noisy(self, cells: Ints, values: _Values) -> Ints:
        follows = self.rng.random(len(cells)) < self.plan.choice(_CHANCES)
        return np.where(follows, cells, self._draw(values, len(cells)))

    def _add_column(self, table: _Values, values: _Values) -> None:
        """Add a column whose cells are random, come in runs, or follow from an earlier column."""
        plan, rng, n = self.plan, self.rng, len(table.labels)
        cells, luck = self._draw(values, n), plan.random()
        source = table.columns[plan.integers(len(table.columns))] if table.columns else None
        if source and luck < 0.45:
            usual = self._draw(values, len(source.values.labels) + 1)  # the last is for NULL
            cells = self._noisy(usual[source.cells], values)
        elif luck < 0.6:
            cells = np.sort(cells)
        elif luck < 0.7:
            cells = cells[np.cumsum(rng.random(n) < plan.uniform(0.05, 0.5)) - 1]
        elif luck < 0.8:  # each value about as often as the next, or once
            cells = rng.permutation(max(n, len(values.labels)))[:n] % len(values.labels)
        if plan.random() < 0.2:  # NULL at random, or for some values of another column
            units = source.cells if source and plan.random() < 0.5 else np.arange(n)
            is_null = rng.random(units.max() + 2)[units] < plan.uniform(0.03, 0.8)
            cells = np.where(is_null & (np.arange(n) > 0), NULL, cells)
        self._store(table, values, cells)

    def _store(self, table: _Values, values: _Values, cells: Ints) -> None:
        relation = f"{table.table}.{values.table or 'Kind'}{len(table.columns)}"
        table.columns.append(_Column(values, cells))
        self.places[relation] = table.table, values.table
        self.functional.append(relation)
        self.facts += [
            (label, relation, values.labels[cell])
            for label, cell in zip(table.labels, cells.tolist(), strict=True)
            if cell != NULL
        ]

    def _pairs(self, owners: _Values, items: _Values, n: int) -> tuple[Ints, Ints]:
        """Give owners items: at random, mostly alike in a column, or in runs of successive rows."""
        plan, rng, n_items = self.plan, self.rng, len(items.labels)
        heads, tails, luck = np.sort(self._draw(owners, n)), self._draw(items, n), plan.random()
        if luck < 0.45:
            groups = rng.integers(max(int(n_items / log_uniform(plan, 3, 40)), 2), size=n_items)
            if items.columns and plan.random() < 0.7:
                groups = items.columns[plan.integers(len(items.columns))].cells
            liked = rng.choice(groups, (len(owners.labels), plan.integers(1, 4)))
            alike = fellows(rng, groups, liked[heads, rng.integers(liked.shape[1], size=n)])
            tails = self._noisy(alike, items)
        elif luck < 0.6:
            tails = (rng.integers(n_items) + plan.integers(1, 7) * np.arange(n)) % n_items
        return heads, tails

    def _add_join(self, name: str, n: int) -> None:
        sides = [self._earlier() for _ in range(3 if self.plan.random() < 0.08 else 2)]
        cells = [*self._pairs(*sides[:2], n), *(self._draw(side, n) for side in sides[2:])]
        rows = np.column_stack(cells)
        if self.plan.random() < 0.15:  # one owner has nearly all the items of another
            copied = rows[(rows[:, 0] == rows[n // 2, 0]) & (self.rng.random(n) < 0.97)]
            copied[:, 0] = self.rng.integers(len(sides[0].labels))
            rows = np.vstack([rows, copied])
        if self.plan.random() < 0.5:
            sides, rows = sides[::-1], rows[:, ::-1]
        self.places[name] = tuple(side.table for side in sides)
        for row in np.unique(rows, axis=0).tolist():
            head, *rest = (side.labels[cell] for side, cell in zip(sides, row, strict=True))
            self.facts.append((head, name, *rest))

    def _add_line_items(self, name: str, n: int) -> None:
        table, sides = self._new(name, n), (self._earlier(), self._earlier())
        for side, cells in zip(sides, self._pairs(*sides, n), strict=True):
            self._store(table, side, cells)
        if self.plan.random() < 0.25:
            self._add_column(table, self._category(n))
        self.tables.append(table)

    def numbers(self) -> list[tuple[str, str, float]]:
        """Give rows numbers, such as prices and dates: random, rising, or by another column."""
        rng, found = self.rng, []
        for table in self.tables:
            n = len(table.labels)
            for number in range(rng.choice([0, 0, 1, 2, 3])):
                values = rng.lognormal(size=n) if rng.random() < 0.7 else np.arange(float(n))
                if table.columns and rng.random() < 0.4:
                    cells = table.columns[rng.integers(len(table.columns))].cells
                    values = rng.normal(size=cells.max() + 2)[cells]
                    values += rng.normal(0, rng.choice([0, 0.3, 1]), n)
                name = f"{table.table}.Number{number}"
                found += [(e, name, x) for e, x in zip(table.labels, values.tolist(), strict=True)]
        return found

    def names(self) -> dict[str, str]:
        """Name the rows of most tables, from one stock of words. A few take a parent's name."""
        rng, found = self.rng, {}
        stock = iter(common_names(sum(len(table.labels) for table in self.tables), rng))
        for table in self.tables:
            if (luck := rng.random()) < 0.3:
                continue
            for row, label in enumerate(table.labels):
                found[label] = f"{table.table.lower()} {row}" if luck < 0.42 else next(stock)
            if luck > 0.8 and table.columns:
                (values, cells), share = table.columns[0], log_uniform(rng, 0.02, 0.5)
                for row in np.flatnonzero((rng.random(len(cells)) < share) & (cells != NULL)):
                    if name := found.get(values.labels[cells[row]]):
                        found[table.labels[row]] = name
        return found
