"""Answering a formula over a whole graph, as rules."""

import numpy as np

from skgaifman._graph._graph import Graph, Rows
from skgaifman._graph.sql._database import Database
from skgaifman._graph.sql._engine import MAX_ROWS, PastLimit, derive
from skgaifman._graph.sql._signature import Signature
from skgaifman._utils.arrays import first_of_each, sort_keys
from skgaifman._utils.types import Ints
from skgaifman.logic import (
    ENTITY,
    And,
    Atom,
    Constant,
    Formula,
    FormulaError,
    Translation,
    clauses,
    constants_of,
    position_of,
    variable,
)

#: Each is a query or two, of some milliseconds.
MAX_RULES = 4000
#: As Python tuples, `MAX_ROWS` answers of this many places take 1 GB. Wider ones must be fewer.
USUAL_WIDTH = 3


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


def select(graph: Graph, formula: Formula, max_rows: int = MAX_ROWS) -> Ints:
    """Return the sorted tuples of which a formula is true."""
    places = list(map(variable, range(arity_of(formula))))
    for name in constants_of(formula):
        graph.entities.read(name, "entity")
    signature = Signature(graph.schema, graph.annotations.types.names.labels)
    (rows,) = _answers(graph, signature, [(signature.normalize(formula), places)], max_rows)
    return rows[first_of_each(sort_keys(rows.T))] if rows.size else rows


def supports(graph: Graph, formula: Formula) -> list[tuple[Ints, Ints]]:
    """For each clause, list the ways in which it holds: the tuples, and the facts of its atoms."""
    places, found = list(map(variable, range(arity_of(formula)))), list[tuple[Ints, Ints]]()
    signature = Signature(graph.schema, graph.annotations.types.names.labels)
    cases = clauses(signature.normalize(formula))
    queries = [
        (And(atoms + conditions), [*places, *sorted(And(atoms).free_variables - set(places))])
        for atoms, conditions in cases
    ]
    answers = _answers(graph, signature, list(queries), MAX_ROWS)
    for (atoms, _), (_, names), rows in zip(cases, queries, answers, strict=True):
        facts = np.empty((len(rows), 0), np.int32)
        for atom in (atom for atom in atoms if atom.relation in signature.relations):
            arguments = np.empty((len(rows), len(atom.terms)), np.int32)
            for place, term in enumerate(atom.terms):
                is_named = isinstance(term, Constant)
                arguments[:, place] = (
                    graph.entities.read(term.name) if is_named else rows[:, names.index(term.name)]
                )
            relations = np.full(len(rows), signature.relations[atom.relation], np.int32)
            facts = np.column_stack([facts, graph.find(Rows(relations, arguments))])
        found.append((rows[:, : len(places)], facts))
    return found


def _answers(
    graph: Graph, signature: Signature, queries: list[tuple[Formula, list[str]]], max_rows: int
) -> list[Ints]:
    """Return the values of some variables for which each normalised formula holds."""
    translation = Translation()
    heads: list[Atom] = [translation.define(*query) for query in queries]
    if len(translation.rules) > MAX_RULES:
        raise FormulaError(
            f"The formula has {len(translation.rules):,} cases once it is spelled out; the limit "
            f"is {MAX_RULES:,}. Ask it in parts."
        )
    given: dict[str, Ints] = {ENTITY: np.arange(len(graph.entities))[:, None]}
    for name in {atom.relation for rule in translation.rules for atom in rule.atoms()}:
        if name in signature.relations:
            facts = graph.facts_of(signature.relations[name])
            given[name] = graph.facts.arguments[facts, : signature.arities[name]]
        elif name in signature.types:
            flags = graph.annotations.types.flags(graph.entities.labels, [signature.types[name]])
            given[name] = flags.nonzero()[0][:, None]
    width = max([USUAL_WIDTH, *(len(head.terms) for head in heads)])
    database = Database(translation.rules, graph.entities, given)
    wanted = [head.relation for head in heads]
    try:
        found = derive(database, wanted, min(max_rows, MAX_ROWS * USUAL_WIDTH // width))
    except PastLimit as error:
        raise FormulaError(
            f"The query goes past the limit of {error.args[1].replace('facts', 'answers')}. "
            "Restrict it: put each variable in a positive atom, and let the atoms share variables."
        ) from None
    return [
        found[h.relation].rows if h.relation in found else np.empty((0, len(h.terms)), np.int32)
        for h in heads
    ]
