"""The compiler to SQL: semi-naive evaluation of rules in DuckDB, within limits.

Only integer codes reach the SQL, never labels.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from math import prod
from threading import Event, Thread
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skgaifman._graph.sql._database import CodedRule, Database, Literal
from skgaifman._utils.types import Floats, Ints
from skgaifman.logic import AUXILIARY

#: Derived rows. The other limits follow from this one, so that a caller has one number to raise.
MAX_ROWS = 10_000_000
#: Ways to match one rule's atoms, for each row of the limit.
BINDINGS_PER_ROW = 20
#: Memory and time: what any run gets, and more for each row that is given or within the limit.
LEAST_BYTES, BYTES_PER_ROW = 300_000_000, 100
LEAST_SECONDS, SECONDS_PER_ROW, SECONDS_PER_RULE = 10, 1e-6, 0.01
#: Atoms in one join. The time to plan a join grows steeply with its size, and cannot be cut short.
MAX_JOIN = 10


class PastLimit(Exception):
    """Its arguments are the relation that was being derived, and the limit in words."""


class Derived(NamedTuple):
    """Rows that follow and are not given, in any order."""

    rows: Ints
    confidence: Floats  # the best proof's weakest premise


def derive(database: Database, wanted: Collection[str], max_rows: int) -> dict[str, Derived]:
    """Return what follows of each wanted relation that gains any. They share ``max_rows``."""
    import duckdb

    n_rows = max_rows + sum(map(len, database.given.values()))
    rules = [rule for some in database.rules.values() for rule in some]
    memory = LEAST_BYTES + BYTES_PER_ROW * n_rows
    seconds = LEAST_SECONDS + SECONDS_PER_ROW * n_rows + SECONDS_PER_RULE * len(rules)
    for rule in [part for whole in rules for part in _shortened(whole, database)]:
        database.rules[rule.head.relation].append(rule)
    levels, strata = database.levels(), defaultdict[int, list[CodedRule]](list)
    for relation, some in database.rules.items():
        strata[levels[relation]] += filter(_is_short, some)
    config: Any = {"memory_limit": f"{memory}B", "temp_directory": ""}
    with duckdb.connect(config=config) as connection:
        connection.execute("SET enable_progress_bar = false")
        evaluation = _Evaluation(database, connection, set(wanted), max_rows, seconds)
        (watcher := Thread(target=evaluation.watch, daemon=True)).start()
        try:
            for level in sorted(strata):
                evaluation.saturate(strata[level])
            return evaluation.derived()
        except duckdb.OutOfMemoryException:
            raise evaluation.past(f"{memory / 1e9:.1f} GB of memory") from None
        except (duckdb.InterruptException, TimeoutError):
            raise evaluation.past(f"{seconds:.0f} seconds") from None
        finally:
            evaluation.is_done.set()
            watcher.join()


def _is_short(rule: CodedRule) -> bool:
    return len(rule.positive) + len(rule.negative) <= MAX_JOIN


def _shortened(rule: CodedRule, database: Database) -> Iterator[CodedRule]:
    """Yield the rules that stand in for a long one: each joins a few atoms to the last one's."""
    while not _is_short(rule):
        first: list[Literal] = []
        left, bound = list(rule.positive), set[int]()
        while left and len(first) < MAX_JOIN:  # tests first, and cross products last
            new = [{term for term in x.terms if term < 0} - bound for x in left]
            keys = [(len(n) == len(set(x.terms)), len(n)) for n, x in zip(new, left, strict=True)]
            first.append(left.pop(at := keys.index(min(keys))))
            bound |= new[at]
        n_negative = MAX_JOIN - len(first)
        rest = rule._replace(positive=tuple(left), negative=rule.negative[n_negative:])
        kept = tuple(sorted(bound.intersection(rest.terms())))
        name = database.auxiliary(rule.head.relation, np.empty((0, len(kept)), np.int32))
        yield CodedRule(Literal(name, kept), tuple(first), rule.negative[:n_negative])
        if _is_short(rule := rest._replace(positive=(Literal(name, kept), *left))):
            yield rule


class _Evaluation:
    """A relation's table has its places a0.., a confidence c, and the round of each row, or 0."""

    def __init__(
        self, database: Database, connection: Any, wanted: set[str], max_rows: int, seconds: float
    ) -> None:
        self.database, self.connection, self.wanted = database, connection, wanted
        self.max_rows, self.seconds, self.is_done = max_rows, seconds, Event()
        self.start = time.monotonic(), time.process_time()
        self.tables: dict[str, str] = {}
        self.n_derived: Counter[str] = Counter()
        self.room, self.round, self.current = max_rows, 0, ""

    def is_late(self) -> bool:
        """Both clocks count, so that neither a busy machine nor many cores cut a run short."""
        wall, cpu = self.start
        return min(time.monotonic() - wall, time.process_time() - cpu) > self.seconds

    def watch(self) -> None:
        while not self.is_done.wait(0.1):
            if self.is_late():
                self.connection.interrupt()

    def past(self, limit: str) -> PastLimit:
        return PastLimit(self.current.partition(AUXILIARY)[0], limit)

    def saturate(self, rules: list[CodedRule]) -> None:
        """Derive all facts of one stratum."""
        heads = {rule.head.relation for rule in rules}
        recursive = [(r, at) for r in rules for at, x in enumerate(r.positive) if x[0] in heads]
        grown = self._apply([(rule, None) for rule in rules], Counter())
        if grown and len(heads) == len(recursive) == 1 and not self.database.confidence:
            self._recurse(*recursive[0])
            return
        while grown:
            grown = self._apply(list(recursive), grown)

    def derived(self) -> dict[str, Derived]:
        found = {}
        for relation in sorted(self.wanted.intersection(+self.n_derived)):
            table = self._table(relation)
            query = f"SELECT new.* FROM {table} new WHERE round > 0"
            if self.database.confidence:  # a given row keeps its own
                query += f" AND NOT EXISTS (FROM {table} old WHERE old.round = 0"
                query += f" AND {self._same(relation)})"
            *places, confidence, _ = self._run(query).fetchnumpy().values()
            rows = np.array(places, np.int32).reshape(len(places), len(confidence)).T
            found[relation] = Derived(rows, confidence)
        return found

    def _apply(self, rules: list[tuple[CodedRule, int | None]], last: Counter[str]) -> Counter[str]:
        """Run one round, in which each rule's atom ``at`` reads only the last round's rows."""
        grown: Counter[str] = Counter()
        self.round += 1
        for rule, at in rules:
            self.current, names = rule.head.relation, [x.relation for x in rule.positive]
            sizes = [last[name] if n == at else self._size(name) for n, name in enumerate(names)]
            if all(sizes):
                sources = list(map(self._table, names))
                if at is not None:
                    sources[at] = f"(FROM {sources[at]} WHERE round = {self.round - 1})"
                self._check_bindings(rule, sources, prod(sizes))
                grown[self.current] += self._insert(self._select(rule, sources))
        return +grown

    def _recurse(self, rule: CodedRule, at: int) -> None:
        """Leave the rounds of one linear rule to DuckDB, which spares a query for each."""
        sources = [self._table(literal.relation) for literal in rule.positive]
        start, sources[at] = f"SELECT * EXCLUDE (round) FROM {sources[at]} WHERE round > 0", "found"
        # The limit stops the recursion early. Past it, too many rows must be new.
        self._insert(
            f"WITH RECURSIVE found AS ({start} UNION {self._select(rule, sources)}) "
            f"FROM found LIMIT {self.max_rows + self._size(self.current) + 1}"
        )

    def _check_bindings(self, rule: CodedRule, sources: list[str], at_most: int) -> None:
        """Count a join's rows without keeping them, which is quick, and stop at the limit."""
        if at_most > (limit := BINDINGS_PER_ROW * max(self.max_rows, MAX_ROWS)):
            stream = f"SELECT 1 {self._join(rule, sources)[0]} LIMIT {limit + 1}"
            if self._count(f"SELECT count(*) FROM ({stream})") > limit:
                raise self.past(f"{limit:,} ways to match its atoms")

    def _insert(self, query: str) -> int:
        """Add the rows of the current relation that are new, or surer than before."""
        table, same = self._table(self.current), self._same(self.current)
        surer = " AND old.c >= new.c" * bool(self.database.confidence)
        n_rows = self._count(
            f"INSERT INTO {table} SELECT new.*, {self.round} FROM ({query}) new "
            f"ANTI JOIN {table} old ON {same}{surer} LIMIT {self.max_rows + 1}"
        )
        n_new = n_rows
        if surer and n_rows:
            outdone = f"{same} AND old.round > 0 AND old.c < new.c AND new.round = {self.round}"
            query = f"DELETE FROM {table} old USING {table} new WHERE {outdone}"
            n_new -= self._count(query)
        self.n_derived[self.current] += n_new
        self.room -= n_new * (self.current in self.wanted)
        if self.room < 0 or max(n_rows, self.n_derived[self.current]) > self.max_rows:
            raise self.past(f"{self.max_rows:,} facts")
        return n_rows

    def _select(self, rule: CodedRule, sources: list[str]) -> str:
        join, values = self._join(rule, sources)
        tests = [join, *(f"{values[a]} <> {values[b]}" for a, b in rule.unequal)]
        for literal in rule.negative:
            inner = " AND ".join(["true", *_matches(literal, "denied", dict(values))])
            tests.append(f"NOT EXISTS (FROM {self._table(literal.relation)} denied WHERE {inner})")
        columns = [f"{values[term]} AS a{place}" for place, term in enumerate(rule.head.terms)]
        premises = [f"t{at}.c" for at in range(len(sources)) if self.database.confidence]
        return self._distinct(columns, f"least({', '.join(['1', *premises])})", " AND ".join(tests))

    def _join(self, rule: CodedRule, sources: list[str]) -> tuple[str, dict[int, str]]:
        """Return FROM and WHERE for a rule's positive atoms, and the SQL for each term."""
        uses, tables, tests = Counter(rule.terms()), [], ["true"]
        values = {term: str(term) for term in uses if term >= 0}
        for at, (literal, source) in enumerate(zip(rule.positive, sources, strict=True)):
            # A variable that stands nowhere else is dropped, so that it multiplies no join.
            kept = [f"a{p}" for p, term in enumerate(literal.terms) if term >= 0 or uses[term] > 1]
            if len(kept) < len(literal.terms):
                source = f"({self._distinct(kept, 'c', f'FROM {source}')})"
            tables.append(f"{source} t{at}")
            tests += _matches(literal, f"t{at}", values)
        return f"FROM {', '.join(tables) or '(SELECT 0)'} WHERE {' AND '.join(tests)}", values

    def _distinct(self, columns: list[str], confidence: str, source: str) -> str:
        """Select each row once, with its highest confidence."""
        if not self.database.confidence:
            return f"SELECT DISTINCT {', '.join([*columns, '1::TINYINT AS c'])} {source}"
        listed = ", ".join([*columns, f"max({confidence}) AS c"])
        return f"SELECT {listed} {source} GROUP BY ALL HAVING count(*) > 0"

    def _same(self, relation: str) -> str:
        places = range(self.database.given[relation].shape[1])
        return " AND ".join(["true", *(f"old.a{place} = new.a{place}" for place in places)])

    def _size(self, relation: str) -> int:
        return len(self.database.given[relation]) + self.n_derived[relation]

    def _table(self, relation: str) -> str:
        """Name a relation's table, which is made on first use: most classes have no instance."""
        if relation not in self.tables:
            self.tables[relation], known = f"r{len(self.tables)}", self.database.confidence
            rows = self.database.given[relation].astype(np.int32, copy=False)
            columns: Any = {f"a{place}": column for place, column in enumerate(rows.T)}
            columns["c"] = known.get(relation, np.ones(len(rows), float if known else np.int8))
            frame = pd.DataFrame(columns | {"round": np.zeros(len(rows), np.int32)})
            self.connection.from_df(frame).create(self.tables[relation])
        return self.tables[relation]

    def _count(self, query: str) -> int:
        return self._run(query).fetchall()[0][0]

    def _run(self, query: str) -> Any:
        if self.is_late():  # `watch` would miss short queries
            raise TimeoutError
        return self.connection.execute(query)


def _matches(literal: Literal, alias: str, values: dict[int, str]) -> list[str]:
    """Give an atom's new variables its columns as their values, and test its other places."""
    columns = {f"{alias}.a{place}": term for place, term in enumerate(literal.terms)}
    return [f"{c} = {values[t]}" for c, t in columns.items() if values.setdefault(t, c) != c]
