"""What is amiss in a graph, by counting alone."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from skgaifman._graph import (
    NO_FACT,
    ConstraintChecker,
    Constraints,
    Graph,
    KnowledgeBase,
    Rows,
    commonest_type,
    graph_of,
)
from skgaifman._tasks import fact_text
from skgaifman._utils.arrays import groups, sort_keys
from skgaifman._utils.types import Facts, Flags, Ints, Label, Names
from skgaifman.inspection._statistics import MAX_EXCEPTIONS, MIN_CASES, suggest_constraints

#: The cases that a row shows.
N_EXAMPLES = 3


class _Problem(NamedTuple):
    problem: str
    of: Label  # a type, a relation or None
    out_of: int
    cases: list[list[Any]]  # each is entities, or facts, that are wrong together


def find_problems(
    facts: Facts, constraints: Constraints | None = None, *, names: Names = None
) -> pd.DataFrame:
    """List isolated entities, repeated names, and facts that break a constraint.

    Parameters
    ----------
    facts : facts
    constraints : Constraints or None, default=None
        Beside those that the graph declares. One that is not declared counts as nearly sure if
        it has at least 10 cases, of which at most 5% break it.
    names : dict or None, default=None
        Readable names for labels, in ``of`` and ``examples``.

    Returns
    -------
    problems : DataFrame
        The ``problem``, the type or relation that it is ``of``, its ``count`` of cases, how many
        that is ``out_of``, some ``examples``, and all ``cases``: lists of entities or of facts.

    Examples
    --------
    >>> facts = [(f"p{i}", "born_in", "rome") for i in range(30)] + [("p7", "born_in", "oslo")]
    >>> find_problems(facts)[["problem", "count", "out_of", "examples"]].to_numpy().tolist()
    [['several values', 1, 30, 'born_in(p7, oslo) and born_in(p7, rome)']]
    """
    facts, names = KnowledgeBase(facts), names or {}
    graph, own_names = graph_of(facts), facts.names

    def name(label: Label) -> str:
        return str(names.get(label, label))

    def entity(label: Label) -> str:
        is_unnamed = label in names or own_names.get(label, label) == label
        return name(label) if is_unnamed else f"{own_names[label]} ({label})"

    def rows(found: Iterator[_Problem], text: Any) -> Iterator[tuple[Any, ...]]:
        for problem, of, out_of, cases in (own for own in found if own.cases):
            examples = (
                " and ".join(map(text, case[:2])) + f" and {len(case) - 2:,} more" * (len(case) > 2)
                for case in cases[:N_EXAMPLES]
            )
            shown = "" if of is None else name(of)
            yield problem, shown, len(cases), out_of, "; ".join(examples), cases

    checker = ConstraintChecker(constraints, graph, strict=False)
    broken = rows(_broken(facts, graph, checker, name), lambda fact: fact_text(fact, names))
    # What is declared comes first, and then the constraints with the rarest exceptions.
    broken = iter(sorted(broken, key=lambda row: ("(declared)" not in row[0], row[2] / row[3])))
    titles = ["problem", "of", "count", "out_of", "examples", "cases"]
    return pd.DataFrame([*rows(_of_entities(facts), entity), *broken], columns=titles)


def _of_entities(facts: KnowledgeBase) -> Iterator[_Problem]:
    """Compare entities within their first type: a song may be named after its album."""
    types, names, linked = facts.types, facts.names, set(facts.entities)
    by_type = defaultdict(list)
    for entity in dict.fromkeys([*facts.entities, *types, *facts.texts, *facts.attributes.index]):
        by_type[types.get(entity, [None])[0]].append(entity)
    for kind, some in by_type.items():
        yield _Problem("isolated entity", kind, len(some), [[e] for e in some if e not in linked])
    for kind, some in by_type.items():
        bearers = defaultdict(list)
        for entity in some:
            words = normalize("NFKC", str(names.get(entity, entity))).casefold().split()
            bearers[" ".join(words).strip("\"'")].append(entity)
        repeated = sorted((own for own in bearers.values() if len(own) > 1), key=len, reverse=True)
        yield _Problem("repeated name", kind, len(bearers), repeated)


def _broken(
    facts: KnowledgeBase, graph: Graph, checker: ConstraintChecker, name: Any
) -> Iterator[_Problem]:
    relations, suggested = graph.schema.relations, suggest_constraints(facts)
    exclusive = defaultdict(set, {r: set(others) for r, others in checker.exclusive.items()})
    for row in suggested[(suggested.constraint == "exclusive") & (suggested.exceptions > 0)].values:
        first, second = sorted(relations.encode(list(row[1:3])).tolist())
        exclusive[first].add(second)
    for relation, at in groups(graph.facts.relations):
        for problem, is_declared, n, cases in _tests(graph, checker, relation, at, exclusive, name):
            if is_declared or (n >= MIN_CASES and len(cases) <= MAX_EXCEPTIONS * n):
                problem += " (declared)" * bool(is_declared)
                found = [graph.decode(np.asarray(case)) for case in cases]
                yield _Problem(problem, relations.labels[relation], n, found)


def _tests(
    graph: Graph, checker: ConstraintChecker, relation: int, at: Ints, exclusive: Any, name: Any
) -> Iterator[tuple[str, bool, int, Any]]:
    """Yield for each constraint: the problem, whether it is declared, its cases, its exceptions."""
    arity, types = graph.schema.arities[relation], graph.annotations.types
    own = graph.facts.arguments[at, :arity]

    def partners(other: int, arguments: Ints) -> Ints:
        return graph.find(Rows(np.full(len(at), other, np.int32), np.ascontiguousarray(arguments)))

    def pairs(others: Ints, is_case: Flags) -> Ints:
        found = np.column_stack([at, others])[is_case]
        return found[graph.are_concurrent(*found.T)]

    if arity > 1:
        yield "several values", relation in checker.functional, *_shared(graph, at, own[:, :-1])
    if arity == 2:
        reverse, is_asymmetric = partners(relation, own[:, ::-1]), relation in checker.asymmetric
        if (reverse == NO_FACT).any():  # or else this repeats the last
            yield "several heads", False, *_shared(graph, at, own[:, 1:])
        # A sparse graph has few facts of a mutual relation twice. It only shows a direction
        # where the tail has facts of its own, none of which leads back.
        n_told = int(np.isin(own[:, 1], own[:, 0]).sum())
        n_cases = len(at) if is_asymmetric else n_told
        yield "both directions", is_asymmetric, n_cases, pairs(reverse, reverse > at)
        yield "links to itself", is_asymmetric, len(at), at[reverse == at, None]
    for other in sorted(other for other in exclusive[relation] if other > relation):
        found, is_declared = partners(other, own), other in checker.exclusive.get(relation, ())
        problem = f"also {name(graph.schema.relations.labels[other])}"
        yield problem, is_declared, len(at), pairs(found, found != NO_FACT)
    for place in range(arity):
        codes, first = np.unique(own[:, place], return_index=True)
        entities, end = graph.entities.labels[codes], ("head", "tail", "argument")[min(place, 2)]
        if not (is_allowed := checker.allows(relation, place, entities)).all():
            yield f"{end} of a wrong type", True, len(codes), at[first[~is_allowed], None]
        elif (is_typed := types.knows(entities)).any():
            kind = commonest_type(graph, relation, place)[0]
            is_odd = is_typed & (types.flags(entities, [kind]).getnnz(axis=1) == 0)
            problem = f"{end} is no {name(kind)}"
            yield problem, False, int(is_typed.sum()), at[first[is_odd], None]


def _shared(graph: Graph, facts: Ints, columns: Ints) -> tuple[int, list[Ints]]:
    """Count the distinct keys, and group the facts of each that hold at one time."""
    repeated = np.flatnonzero(graph.meet(facts, keys := sort_keys(columns.T)))
    return len(np.unique(keys)), [facts[repeated[at]] for _, at in groups(keys[repeated])]
