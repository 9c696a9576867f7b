"""The rows that break a graph's constraints."""

import copy
from collections.abc import Collection
from itertools import chain, permutations

import numpy as np

from skgaifman._graph._constraints import Constraints, check_constraints
from skgaifman._graph._disjointness import Disjointness
from skgaifman._graph._fact_set import FactSet
from skgaifman._graph._graph import Graph, Rows
from skgaifman._graph._index import NO_FACT
from skgaifman._graph._schema import Schema
from skgaifman._graph._table import Table
from skgaifman._graph._vocabulary import label_array
from skgaifman._utils.arrays import groups
from skgaifman._utils.types import Flags, Ints, Label, Labels

#: In `ConstraintChecker.violations`, beside the number of a place whose type is wrong.
VALID, SECOND_VALUE, KNOWN_FALSE, EXCLUDED, BACKWARDS = -1, -2, -3, -4, -5


class ConstraintChecker:
    """Constraints applied to one graph, with the facts that it knows to be false."""

    def __init__(self, constraints: Constraints | None, graph: Graph, *, strict: bool) -> None:
        """The graph's own constraints apply too. With ``strict``, an unknown type is an error."""
        self._graph, schema, given = graph, graph.schema, check_constraints(constraints)
        constraints = graph.annotations.constraints.among(schema.relations) | given
        self.functional = {schema.relations.require(r, "relation") for r in constraints.functional}
        for code in self.functional:
            if schema.arities[code] == 1:
                name = schema.relations.labels[code]
                raise ValueError(f"{name!r} is unary, so it cannot be functional.")
        self.asymmetric = _binary(constraints.asymmetric, schema, "asymmetric")
        self.symmetric = _binary(constraints.symmetric, schema, "symmetric")
        self.exclusive = _exclusions(constraints.exclusive, schema)
        self.types: dict[tuple[int, int], Label] = {}
        for relation, names in constraints.types.items():
            code = schema.relations.require(relation, "relation")
            if isinstance(names, str) or len(names) != schema.arities[code]:
                raise ValueError(
                    f"Relation {relation!r} has arity {schema.arities[code]}, but its declared "
                    f"types are {names!r}. Give a type, or None, for each place."
                )
            self.types |= {(code, p): name for p, name in enumerate(names) if name is not None}
        for name in {*chain(*given.types.values())} - {None} if strict else ():
            graph.annotations.types.names.require(name, "type")
        self._disjoint = Disjointness(constraints.disjoint)
        self._implied = {
            (schema.relations.encode([relation])[0], place): names
            for relation, places in constraints.implied_types.items()
            for place, names in enumerate(places)
        }
        # What was false on one day may be true on another.
        self._false = FactSet(undated(graph.annotations.false), graph)

    def __bool__(self) -> bool:
        declared = self.functional, self.exclusive, self.asymmetric, self.types, self._disjoint
        return any(declared) or bool(self._false) or self._has_backwards

    @property
    def _has_backwards(self) -> bool:
        return self._graph.is_dated and bool(self._graph.is_backwards.any())

    def on(self, graph: Graph) -> "ConstraintChecker":
        """Apply the same constraints to some of the graph's facts, under the same codes."""
        checker = copy.copy(self)
        checker._graph = graph
        return checker

    def allows(self, relation: int, place: int, entities: Labels) -> Flags:
        """Tell which entities may stand at a place."""
        types, allowed = self._graph.annotations.types, np.ones(len(entities), dtype=bool)
        if (relation, place) in self.types:
            has_it = types.flags(entities, [self.types[relation, place]]).getnnz(axis=1) > 0
            allowed = has_it | ~types.knows(entities)
        if self._disjoint:
            implied = self._implied.get((relation, place), ())
            allowed &= self._disjoint.clashes(types, entities, implied) < 0
        return allowed

    def disjoint_types(self, relation: int, place: int, entity: Label) -> list[Label]:
        """Return two disjoint types that an entity would have at a place, or none."""
        types, implied = self._graph.annotations.types, self._implied.get((relation, place), ())
        (group,) = self._disjoint.clashes(types, label_array([entity]), implied)
        names = self._disjoint.members(group)
        own = [names[at] for at in sorted(types.flags([entity], names).indices)]
        return list(dict.fromkeys([*own, *(name for name in names if name in implied)]))[:2]

    def violations(self, rows: Rows) -> Ints:
        """Say what each row breaks. Facts are rivals only while both hold."""
        found = np.full(len(rows.relations), VALID)
        for relation, at in groups(rows.relations) if self else ():
            if relation in self.functional:
                found[at[self._graph.has_other_value(relation, rows.take(at))]] = SECOND_VALUE
            for other in self.exclusive.get(relation, ()):
                own = rows.take(at)
                found[at[self._meet(own, with_relation(own, other))]] = EXCLUDED
            if relation in self.asymmetric:
                reverse = Rows(rows.relations[at], rows.arguments[at, 1::-1].copy())
                is_loop = reverse.arguments[:, 0] == reverse.arguments[:, 1]
                found[at[is_loop | self._meet(rows.take(at), reverse)]] = EXCLUDED
            places = range(self._graph.schema.arities[relation])
            for place in [p for p in places if self._disjoint or (relation, p) in self.types]:
                codes, which = np.unique(rows.arguments[at, place], return_inverse=True)
                labels = self._graph.labels_of(codes, rows.unseen)
                found[at[~self.allows(relation, place, labels)[which]]] = place
        if self._has_backwards:
            found[np.append(self._graph.is_backwards, False)[self._graph.find(rows)]] = BACKWARDS
        found[self._false.holds(rows)] = KNOWN_FALSE
        return found

    def _meet(self, rows: Rows, rivals: Rows) -> Flags:
        """Tell which rows' rivals are facts that hold at the same time."""
        theirs = self._graph.find(rivals)
        found = theirs != NO_FACT
        found[found] = self._graph.are_concurrent(self._graph.find(rows.take(found)), theirs[found])
        return found


def undated(table: Table | None) -> Table | None:
    """Return the rows that have no date, or None."""
    return (table.take(table.dates.is_timeless) if table and table.dates else table) or None


def with_relation(rows: Rows, relation: int) -> Rows:
    """Return the same arguments under another relation."""
    return rows._replace(relations=np.full(len(rows.relations), relation, dtype=np.int32))


def _binary(names: Collection[Label], schema: Schema, what: str) -> set[int]:
    codes = {schema.relations.require(name, "relation") for name in names}
    for code in (code for code in codes if schema.arities[code] != 2):
        raise ValueError(
            f"{schema.relations.labels[code]!r} is not binary, so it cannot be {what}."
        )
    return codes


def _exclusions(given: Collection[Collection[Label]], schema: Schema) -> dict[int, set[int]]:
    """Return the relations that each relation excludes."""
    found: dict[int, set[int]] = {}
    for names in given:
        codes = {schema.relations.require(name, "relation") for name in names}
        if len(set(schema.arities[list(codes)])) > 1:
            raise ValueError(f"{names!r} differ in arity, so they cannot exclude each other.")
        for code, other in permutations(codes, 2):
            found.setdefault(code, set()).add(other)
    return found
