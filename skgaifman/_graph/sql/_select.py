"""Answering a formula over a whole graph, by compiling it to SQL for DuckDB.

Only integer codes reach the SQL, never labels.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count, product
from math import prod
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skgaifman._graph._graph import Graph
from skgaifman._graph.sql._signature import Signature
from skgaifman._utils.types import Ints
from skgaifman.logic import (
    And,
    Atom,
    Clause,
    Constant,
    Equals,
    Exists,
    Formula,
    FormulaError,
    Not,
    Or,
    Term,
    Variable,
    clauses,
    constants_of,
    position_of,
    variable,
)

#: As Python tuples, this many answers take about 1 GB.
MAX_ANSWERS = 10_000_000
#: Ways to bind a formula's variables that a query may have to try.
MAX_BINDINGS = 200_000_000
MEMORY_LIMIT = "2GB"
#: Of a conjunction, so many cases are spelled out. Past that each `|` is answered on its own.
MAX_CASES = 4
#: In one join. The time that DuckDB takes to plan a join grows steeply with its size.
MAX_VARIABLES = 24


def arity_of(formula: Formula) -> int:
    """Return n, if the free variables are ``s1..sn``."""
    free = formula.free_variables
    for name in sorted(free - {variable(position) for position in range(len(free))}):
        fix = "bind it with `exists`" if position_of(name) is None else "leave no number out"
        raise FormulaError(
            f"The free variables of a query are s1..sn, but {str(formula)!r:.200} has {name!r}: "
            f"{fix}. A constant stands in single quotes."
        )
    return len(free)


def select(graph: Graph, formula: Formula) -> Ints:
    """Return the sorted tuples of which a formula is true."""
    arity = arity_of(formula)
    with _compiled(graph, formula, strict=True, cases=_factored) as (database, blocks):
        queries = [block.sql("DISTINCT " + (block.tuple(arity) or "0")) for block in blocks]
        if not queries:
            return np.empty((0, arity), dtype=np.int32)
        return np.unique(_fetch(database, " UNION ".join(queries)), axis=0)[:, :arity]


def supports(graph: Graph, formula: Formula) -> list[tuple[Ints, Ints]]:
    """For each clause, list the ways in which it holds: the tuples, and the facts of its atoms."""
    arity, found = arity_of(formula), []
    with _compiled(graph, formula, strict=False, cases=clauses) as (database, blocks):
        for block in blocks:
            columns = ", ".join([block.tuple(arity), *block.facts])
            rows = _fetch(database, block.sql("DISTINCT " + columns))
            found.append((rows[:, :arity], rows[:, arity:]))
    return found


def _factored(formula: Formula) -> list[Clause]:
    """Return `clauses` whose number grows with the formula's length: a condition may be an `Or`."""
    match formula:
        case Exists(_, body):
            return _factored(body)
        case Or(parts):
            return [clause for part in parts for clause in _factored(part)]
        case And(parts):
            choices = list(map(_factored, parts))
            if prod(map(len, choices)) > MAX_CASES:
                choices = [
                    some if len(some) == 1 else [Clause(conditions=(Or((part,)),))]
                    for part, some in zip(parts, choices, strict=True)
                ]
            return [
                Clause(sum((c.atoms for c in some), ()), sum((c.conditions for c in some), ()))
                for some in product(*choices)
            ]
    return clauses(formula)


def _binds(clause: Clause) -> set[str]:
    """Return the variables whose values a clause's own facts give."""
    bound = set().union(*(atom.free_variables for atom in clause.atoms))
    return bound.union(*(c.free_variables for c in clause.conditions if _is_table(c)))


def _is_table(condition: Formula) -> bool:
    """Tell whether a condition is an `Or` whose every case gives values to all its variables."""
    free = condition.free_variables
    is_or = isinstance(condition, Or) and bool(free)
    return is_or and all(free <= _binds(clause) for clause in _factored(condition))


class _Block(NamedTuple):
    """One clause as a join."""

    tables: list[str]
    joins: list[str]
    filters: list[str]
    values: dict[Term, str]
    facts: list[str]

    def tuple(self, arity: int) -> str:
        return ", ".join(f"{self.values[Variable(variable(p))]} AS s{p}" for p in range(arity))

    def sql(self, columns: str) -> str:
        source = " FROM " + ", ".join(self.tables) if self.tables else ""
        return (
            f"SELECT {columns}{source} WHERE {' AND '.join(['true', *self.joins, *self.filters])}"
        )


class _Compiler:
    def __init__(self, signature: Signature, n_entities: int, constants: dict[Term, str]) -> None:
        self.signature, self.n_entities, self.aliases = signature, n_entities, count()
        self.constants = constants
        self.types: dict[str, int] = {}
        self.unions: dict[str, tuple[list[str], list[_Block]]] = {}  # tables to make, in order

    def block(self, clause: Clause, outer: dict[Term, str], free: set[str], n_loose: int) -> _Block:
        """Join the atoms, let the variables that they miss range over all, and filter."""
        block = _Block([], [], [], dict(outer), [])
        for atom in clause.atoms:
            self._join(atom, block)
        conditions = []
        for condition in clause.conditions:
            if _is_table(condition):
                self._join_union(condition, block)
            else:
                conditions.append(condition)
        equal = [c.terms for c in clause.conditions if isinstance(c, Equals)]
        for name in sorted(free.union(*(c.free_variables for c in clause.conditions))):
            if (term := Variable(name)) not in block.values:
                n_loose += not any(term in pair and set(pair) & set(block.values) for pair in equal)
                block.values[term] = self._table("entities", block) + ".code"
        if (n := sum(isinstance(term, Variable) for term in block.values)) > MAX_VARIABLES:
            raise FormulaError(
                f"The query joins {n} variables; the limit is {MAX_VARIABLES}. Ask it in parts."
            )
        if self.n_entities**n_loose > MAX_BINDINGS:
            raise FormulaError(
                f"{n_loose} variables of the query stand in no positive atom, so each ranges over "
                f"all {self.n_entities:,} entities: more than the limit of {MAX_BINDINGS:,} "
                "combinations. Restrict them with an atom."
            )
        for condition in conditions:
            if isinstance(condition, Equals):
                block.joins.append(" = ".join(block.values[term] for term in condition.terms))
                continue
            cases = _factored(condition.body if isinstance(condition, Not) else condition)
            tests = [
                f"EXISTS ({self.block(c, block.values, set(), n_loose).sql('1')})" for c in cases
            ]
            if isinstance(condition, Not):
                block.filters.extend(f"NOT {test}" for test in tests)
            else:
                block.filters.append(f"({' OR '.join(tests) or 'false'})")
        return block

    def _join_union(self, condition: Formula, block: _Block) -> None:
        """Answer an `Or` once, and join its answers as if they were facts."""
        terms = [Variable(name) for name in sorted(condition.free_variables)]
        cases = [self.block(c, self.constants, set(), 0) for c in _factored(condition)]
        queries = [
            case.sql(
                "DISTINCT " + ", ".join(f"{case.values[t]} AS a{p}" for p, t in enumerate(terms))
            )
            for case in cases
        ]
        nothing = f"SELECT {', '.join(f'0 AS a{p}' for p in range(len(terms)))} WHERE false"
        self.unions[name := f"union{len(self.unions)}"] = queries or [nothing], cases
        self._bind(terms, self._table(name, block), block)

    def _table(self, name: str, block: _Block) -> str:
        alias = f"t{next(self.aliases)}"
        block.tables.append(f"{name} {alias}")
        return alias

    def _join(self, atom: Atom, block: _Block) -> None:
        if atom.relation in self.signature.relations:
            alias, code = self._table("facts", block), self.signature.relations[atom.relation]
            block.facts.append(f"{alias}.id AS {alias}_id")
        else:
            alias = self._table("typed", block)
            code = self.types.setdefault(atom.relation, len(self.types))
        block.joins.append(f"{alias}.relation = {code}")
        self._bind(atom.terms, alias, block)

    def _bind(self, terms: Sequence[Term], alias: str, block: _Block) -> None:
        for place, term in enumerate(terms):
            column = f"{alias}.a{place}"
            if block.values.setdefault(term, column) != column:
                block.joins.append(f"{column} = {block.values[term]}")


@contextmanager
def _compiled(
    graph: Graph, formula: Formula, strict: bool, cases: Callable[[Formula], list[Clause]]
) -> Iterator[tuple[Any, list[_Block]]]:
    import duckdb

    signature = Signature(graph.schema, graph.annotations.types.names.labels)
    constants: dict[Term, str] = {
        Constant(name): f"({graph.entities.read(name, 'entity' if strict else None)})"
        for name in constants_of(formula)
    }
    compiler = _Compiler(signature, len(graph.entities), constants)
    free = set(formula.free_variables)
    blocks = [compiler.block(c, constants, free, 0) for c in cases(signature.normalize(formula))]
    types = [signature.types[name] for name in compiler.types]
    typed = graph.annotations.types.flags(graph.entities.labels, types).tocoo()
    relations, arguments, _ = graph.facts
    columns = {f"a{place}": column for place, column in enumerate(arguments.T)}
    tables = {
        "facts": {"id": np.arange(len(relations)), "relation": relations, **columns},
        "typed": {"relation": typed.col, "a0": typed.row},
        "entities": {"code": np.arange(len(graph.entities), dtype=np.int32)},
    }
    config: Any = {"memory_limit": MEMORY_LIMIT, "temp_directory": ""}
    with duckdb.connect(config=config) as database:
        database.execute("SET enable_progress_bar = false")
        try:
            for name, table in tables.items():  # a real table has the statistics to plan by
                database.from_df(pd.DataFrame(table)).create(name)
            for name, (queries, parts) in compiler.unions.items():
                for block in parts:
                    _check_size(database, block)
                database.execute(f"CREATE TABLE {name} AS {' UNION '.join(queries)}")
            for block in blocks:
                _check_size(database, block)
            yield database, blocks
        except duckdb.OutOfMemoryException:
            raise FormulaError(
                f"Answering the query takes more than {MEMORY_LIMIT} of memory. Restrict it."
            ) from None
        except duckdb.Error as error:
            raise FormulaError(
                "The query has too many variables or atoms to be answered at once "
                f"({str(error).splitlines()[0]:.100}). Ask it in parts."
            ) from None


def _check_size(database: Any, block: _Block) -> None:
    """Count a join's rows without keeping them, which is quick, and stop at the limit."""
    stream = f"{block._replace(filters=[]).sql('1')} LIMIT {MAX_BINDINGS + 1}"
    if database.execute(f"SELECT count(*) FROM ({stream})").fetchone()[0] > MAX_BINDINGS:
        raise FormulaError(
            f"The query's atoms can be matched in more than {MAX_BINDINGS:,} ways, which is the "
            "limit. Restrict it, or make its atoms share variables."
        )


def _fetch(database: Any, query: str) -> Ints:
    columns = database.execute(f"SELECT * FROM ({query}) LIMIT {MAX_ANSWERS + 1}").fetchnumpy()
    rows = np.column_stack(list(columns.values())).astype(np.int32)
    if len(rows) > MAX_ANSWERS:
        raise FormulaError(
            f"The query has more than {MAX_ANSWERS:,} answers, too many to hold. Restrict it."
        )
    return rows
