"""Forward chaining: semi-naive evaluation in DuckDB. Only integer codes reach the SQL."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from skgaifman._utils.types import Ints
from skgaifman.logic import ProgramError
from skgaifman.reasoning._database import CodedRule, Database, Literal

#: DuckDB may use this much for each fact within the limit, on top of what the given ones need.
BYTES_PER_FACT, LEAST_BYTES = 200, 300_000_000


def derive(database: Database, max_size: int) -> dict[int, Ints]:
    """Return the rows that follow and are not given, for each named relation that has any."""
    import duckdb

    memory = LEAST_BYTES + BYTES_PER_FACT * (max_size + sum(map(len, database.given)))
    config: Any = {"memory_limit": f"{memory}B", "temp_directory": ""}
    strata = defaultdict(list)
    for relation in database.rules:
        strata[database.levels[relation]].append(relation)
    with duckdb.connect(config=config) as connection:
        connection.execute("SET enable_progress_bar = false")
        evaluation = _Evaluation(database, connection, max_size)
        try:
            for level in sorted(strata):
                evaluation.saturate(strata[level])
            return evaluation.derived()
        except duckdb.OutOfMemoryException:
            raise evaluation.too_large() from None


class _Evaluation:
    """Relation n has the table ``rn``. Each row holds the round that derived it, 0 if given."""

    def __init__(self, database: Database, connection: Any, max_size: int) -> None:
        self.database, self.connection, self.max_size = database, connection, max_size
        self.sizes = [len(rows) for rows in database.given]
        self.tables: set[int] = set()
        self.room, self.round, self.current = max_size, 0, 0

    def saturate(self, relations: list[int]) -> None:
        """Derive all facts of one stratum."""
        rules = [rule for relation in relations for rule in self.database.rules[relation]]
        recursive = [
            (rule, at)
            for rule in rules
            for at, literal in enumerate(rule.positive)
            if literal.relation in relations
        ]
        grown = self._apply([(rule, None) for rule in rules])
        if grown and len(relations) == len(recursive) == 1:
            self._recurse(*recursive[0])
            return
        while grown:
            grown = self._apply([(r, at) for r, at in recursive if r.positive[at][0] in grown])

    def derived(self) -> dict[int, Ints]:
        found = {}
        for relation, given in enumerate(self.database.given[: self.database.n_named]):
            if self.sizes[relation] > len(given):
                query = f"SELECT {self._columns(relation)} FROM r{relation} WHERE round > 0"
                columns = self.connection.execute(query).fetchnumpy().values()
                found[relation] = np.column_stack(list(columns))
        return found

    def too_large(self) -> ProgramError:
        return ProgramError(
            f"Deriving {self.database.names[self.current]!r} goes past the limit of "
            f"{self.max_size:,} facts, or the memory for them. Restrict its rules, or raise "
            "`max_size`."
        )

    def _apply(self, rules: list[tuple[CodedRule, int | None]]) -> set[int]:
        """Run one round, in which each rule's literal ``at`` reads only the last round's rows."""
        selects = defaultdict(list)
        for rule, at in rules:
            if all(self.sizes[literal.relation] for literal in rule.positive):
                sources = [self._table(literal.relation) for literal in rule.positive]
                if at is not None:
                    sources[at] = f"(FROM {sources[at]} WHERE round = {self.round})"
                selects[rule.head.relation].append(self._select(rule, sources))
        self.round += 1
        return {r for r, some in selects.items() if self._insert(r, _union(some))}

    def _recurse(self, rule: CodedRule, at: int) -> None:
        """Leave the rounds of one linear rule to DuckDB, which spares a query for each."""
        relation = rule.head.relation
        sources = [self._table(literal.relation) for literal in rule.positive]
        sources[at] = "found"
        start = f"SELECT {self._columns(relation)} FROM r{relation} WHERE round > 0"
        # The limit stops the recursion early. Past it, too many rows must be new.
        self._insert(
            relation,
            f"WITH RECURSIVE found AS ({start} UNION {self._select(rule, sources)}) "
            f"FROM found LIMIT {self.room + self.sizes[relation] + 1}",
        )

    def _insert(self, relation: int, query: str) -> int:
        self.current, table = relation, self._table(relation)
        (n_new,) = self.connection.execute(
            f"INSERT INTO {table} SELECT *, {self.round} FROM ({query}) "
            f"ANTI JOIN {table} USING ({self._columns(relation)}) LIMIT {self.max_size + 1}"
        ).fetchone()
        self.sizes[relation] += n_new
        self.room -= n_new * (relation < self.database.n_named)
        if self.room < 0 or n_new > self.max_size:
            raise self.too_large()
        return n_new

    def _select(self, rule: CodedRule, sources: list[str]) -> str:
        values: dict[int, str] = {}

        def value(term: int) -> str:
            return str(term) if term >= 0 else values[term]

        def matches(literal: Literal, alias: str) -> list[str]:
            columns = [(term, f"{alias}.a{place}") for place, term in enumerate(literal.terms)]
            for term, column in columns:
                values.setdefault(term, column)
            return [
                f"{column} = {value(term)}" for term, column in columns if column != value(term)
            ]

        tests = [t for at, literal in enumerate(rule.positive) for t in matches(literal, f"t{at}")]
        tests += [f"{value(a)} <> {value(b)}" for a, b in rule.unequal]
        for literal in rule.negative:
            inner = " AND ".join(["true", *matches(literal, "denied")])
            tests.append(f"NOT EXISTS (FROM {self._table(literal.relation)} denied WHERE {inner})")
        columns = ", ".join(f"{value(t)} AS a{place}" for place, t in enumerate(rule.head.terms))
        named = (f"{_projected(rule, at, source)} t{at}" for at, source in enumerate(sources))
        tables = ", ".join(named) or "(SELECT 0)"
        return f"SELECT {columns} FROM {tables} WHERE {' AND '.join(['true', *tests])}"

    def _columns(self, relation: int) -> str:
        return ", ".join(f"a{place}" for place in range(self.database.given[relation].shape[1]))

    def _table(self, relation: int) -> str:
        """Name a relation's table, which is made on first use: most classes have no instance."""
        if relation not in self.tables:
            self.tables.add(relation)
            frame = pd.DataFrame(self.database.given[relation]).add_prefix("a")
            self.connection.from_df(frame.assign(round=0).astype(np.int32)).create(f"r{relation}")
        return f"r{relation}"


def _projected(rule: CodedRule, at: int, source: str) -> str:
    """Drop the places whose variable stands nowhere else, so that they multiply no join."""
    uses = [t for literal in (rule.head, *rule.positive, *rule.negative) for t in literal.terms]
    uses += [term for pair in rule.unequal for term in pair]
    terms = rule.positive[at].terms
    kept = [f"a{place}" for place, term in enumerate(terms) if term >= 0 or uses.count(term) > 1]
    if len(kept) == len(terms):
        return source
    return f"(SELECT DISTINCT {', '.join(kept) or 'true'} FROM {source})"


def _union(selects: list[str]) -> str:
    """Nest by halves, since SQL limits the depth of an expression."""
    if len(selects) == 1:
        return f"SELECT DISTINCT * FROM ({selects[0]})"
    half = len(selects) // 2
    return f"({_union(selects[:half])}) UNION ({_union(selects[half:])})"
