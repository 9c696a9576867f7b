"""What a graph and its constraints say against a fact, whatever the model."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from skgaifman._graph import (
    BACKWARDS,
    KNOWN_FALSE,
    NO_FACT,
    ConstraintChecker,
    Graph,
    Overlaps,
    Rows,
    commonest_type,
    count_overlaps,
    count_reversible,
    count_values,
    is_usual,
)
from skgaifman._tasks._reason import Kind, Reason
from skgaifman._utils.types import Ints, Label
from skgaifman.evidence import head_atom
from skgaifman.logic import Atom, Variable, conjunction, variable

T = TypeVar("T")

#: With more values than this, an entity is an exception to "one value", and none of them is wrong.
MAX_RIVALS = 4


class Clash(NamedTuple):
    """That two relations seldom or never hold of the same entities."""

    weight: float
    note: str  # with {} for the relation that is known, and then for the other
    is_declared: bool = False


class Objections:
    """Finds the evidence against rows. It keeps the counts that rows of one relation share."""

    def __init__(self, graph: Graph, checker: ConstraintChecker) -> None:
        self._graph, self._checker = graph, checker
        self._counts: dict[tuple[Any, ...], Any] = {}

    def against(self, row: Rows) -> list[Reason]:
        """Return the objections to one row, the strongest first. What is declared weighs 1."""
        relation, own = self._parts(row)
        found = list(self._declared(row, relation, own)) or list(self._types(row, relation, own))
        found += [*self._second_values(relation, own), *self._other_relations(relation, own)]
        return sorted(found, key=lambda reason: -reason.weight)

    def rivals(self, row: Rows) -> Iterator[tuple[int, int | None]]:
        """Yield the known facts that speak against one row, each with the place that differs."""
        relation, own = self._parts(row)
        for place in range(len(own)):
            yield from ((fact, place) for fact in self._other_values(relation, own, place).tolist())
        yield from ((fact, None) for fact, _, _ in self._clashes(relation, own))

    def is_functional(self, relation: int, place: int) -> bool:
        """Tell whether a place is declared to have one value."""
        is_last = place == self._graph.schema.arities[relation] - 1
        return bool(is_last and relation in self._checker.functional)

    def is_single(self, relation: int, place: int) -> bool:
        """Tell whether a place has one value: as declared, or as a rule."""
        if self.is_functional(relation, place) or self._graph.schema.arities[relation] == 1:
            return self.is_functional(relation, place)
        return self._counted(count_values, relation, place).is_usually_one

    def clash(
        self, relation: int, other: int, is_reversed: bool, is_known: bool = False
    ) -> Clash | None:
        """Tell whether a fact of another relation speaks against one with the same entities.

        If that one ``is_known``, it is not counted as an exception.
        """
        arities = self._graph.schema.arities
        if not is_reversed and other in self._checker.exclusive.get(relation, ()):
            return Clash(1.0, "{} excludes {}", True)
        if arities[relation] != 2 or arities[other] != 2:
            return None
        if other == relation and relation in self._checker.asymmetric:
            return Clash(1.0, "{} is asymmetric", True)
        role, theirs = self._graph.schema.roles.first[[relation, other]] + [0, is_reversed]
        (met,), (share,) = self._overlaps.meetings(np.array([role]), np.array([theirs]), is_known)
        n, shared = self._overlaps.sizes[theirs], int(met)
        if other == relation:
            note = f"{{}} runs one way in {n - shared:,} of {n:,} cases"
            n_following, n = n - shared + is_known, n - is_known
            # In a sparse graph few facts of a mutual relation have their reverse. It shows among
            # those whose tail has any fact of it.
            n_reversible = self._counted(count_reversible, relation)
            is_mutual = shared > 2 * is_known and not is_usual(n_reversible - shared, n_reversible)
            is_one_way = is_usual(n_following, n) and not is_mutual
            return Clash((n_following + 1) / (n + 2), note) if is_one_way else None
        note = f"{{}} goes with {'the reverse of ' * is_reversed}{{}} in {shared:,} of {n:,} cases"
        return Clash(1 - share, note) if share < 1 else None

    def _counted(self, count: Callable[..., T], *where: int) -> T:
        if (count, *where) not in self._counts:
            self._counts[count, *where] = count(self._graph, *where)
        return cast(T, self._counts[count, *where])

    @cached_property
    def _overlaps(self) -> Overlaps:
        return count_overlaps(self._graph.adjacency)

    def _parts(self, row: Rows) -> tuple[int, Ints]:
        relation = int(row.relations[0])
        return relation, row.arguments[0, : self._graph.schema.arities[relation]]

    def _other_values(self, relation: int, own: Ints, place: int) -> Ints:
        """Return a few known facts that differ from a row only in a place that has one value."""
        graph, anchor = self._graph, int(place == 0)
        if not self.is_single(relation, place) or own[anchor] >= len(graph.entities):
            return np.empty(0, dtype=np.int32)
        role = graph.schema.role(relation, anchor, place)
        values = graph.adjacency.targets[graph.adjacency.links(own[anchor], role)]
        rows = Rows(np.full(len(values), relation, np.int32), np.tile(own, (len(values), 1)))
        rows.arguments[:, place] = values
        facts = graph.find(rows)
        facts = self._concurrent(relation, own, facts[(facts != NO_FACT) & (values != own[place])])
        is_hub = len(facts) > MAX_RIVALS and not self.is_functional(relation, place)
        return facts[: 0 if is_hub else MAX_RIVALS]

    def _find(self, relation: int, own: Ints) -> int:
        return int(self._graph.find(Rows(np.array([relation]), np.array([own])))[0])

    def _concurrent(self, relation: int, own: Ints, facts: Ints) -> Ints:
        """Keep the facts that hold when a row does."""
        fact = self._find(relation, own)
        return facts[self._graph.are_concurrent(np.full(len(facts), fact), facts)]

    def _reason(
        self, formula: object, weight: float, facts: Ints, note: str, *mentions: Label
    ) -> Reason:
        witnesses = self._graph.decode(facts)
        return Reason(str(formula), weight, witnesses, None, Kind.AGAINST, note, mentions)

    def _declared(self, row: Rows, relation: int, own: Ints) -> Iterator[Reason]:
        (violation,), none = self._checker.violations(row), np.empty(0, dtype=np.int32)
        if violation == KNOWN_FALSE:
            negation = f"~{head_atom(self._graph.schema, relation)}"
            yield self._reason(negation, 1.0, none, "it is known to be false")
        elif violation == BACKWARDS:
            atom = head_atom(self._graph.schema, relation)
            yield self._reason(atom, 1.0, none, "it ends before it starts")
        elif violation >= 0:
            entity = self._graph.labels_of(own, row.unseen)[violation]
            terms = (Variable(variable(violation)),)
            if kinds := self._checker.disjoint_types(relation, violation, entity):
                note = "{} cannot be both of type {} and of type {}, which are disjoint"
                yield self._reason(Atom(str(kinds[0]), terms), 1.0, none, note, entity, *kinds)
            else:
                kind, note = self._checker.types[relation, violation], "{} is not of type {}"
                yield self._reason(f"~{Atom(str(kind), terms)}", 1.0, none, note, entity, kind)

    def _types(self, row: Rows, relation: int, own: Ints) -> Iterator[Reason]:
        """Yield the places whose entity lacks the type that the others there have."""
        graph, types = self._graph, self._graph.annotations.types
        for place, entity in enumerate(graph.labels_of(own, row.unseen) if types else ()):
            kind, n_following, n = self._counted(commonest_type, relation, place)
            is_odd = types.knows([entity])[0] and not types.flags([entity], [kind]).nnz
            if is_odd and is_usual(n_following, n):
                note = f"{{}} is not of type {{}}, as {n_following:,} of {n:,} in its place are"
                negation = f"~{Atom(str(kind), (Variable(variable(place)),))}"
                weight = (n_following + 1) / (n + 2)
                yield self._reason(negation, weight, own[:0], note, entity, kind)

    def _second_values(self, relation: int, own: Ints) -> Iterator[Reason]:
        head, name = head_atom(self._graph.schema, relation), self._name(relation)
        for place in range(len(own) - 1, -1, -1):
            if len(rivals := self._other_values(relation, own, place)):
                terms = (*head.terms[:place], Variable("x"), *head.terms[place + 1 :])
                formula = f"{conjunction([Atom(head.relation, terms)])} & x != {variable(place)}"
                n_cases, n_single, _ = self._counted(count_values, relation, place)
                weight = (n_single + 1) / (n_cases + 2)
                has = "{} has one value" if place or len(own) > 2 else "a tail of {} has one head"
                note = f"{has} in {n_single:,} of {n_cases:,} cases"
                if self.is_functional(relation, place):
                    weight, note = 1.0, "{} is functional"
                yield self._reason(formula, weight, rivals[:1], note, name)

    def _clashes(self, relation: int, own: Ints) -> Iterator[tuple[int, bool, Clash]]:
        """Yield the known facts of the same entities that clash, and whether they are reversed."""
        graph = self._graph
        others = np.flatnonzero(graph.schema.arities == len(own)).astype(np.int32)
        is_known = self._find(relation, own) != NO_FACT
        for is_reversed in (False, True)[: 1 + (len(own) == 2 and own[0] != own[1])]:
            pairs = np.tile(own[::-1] if is_reversed else own, (len(others), 1))
            facts = graph.find(Rows(others, pairs))
            facts = facts[(facts != NO_FACT) & ((others != relation) | is_reversed)]
            for fact in self._concurrent(relation, own, facts).tolist():
                other = int(graph.facts.relations[fact])
                if clash := self.clash(relation, other, is_reversed, is_known):
                    yield fact, is_reversed, clash

    def _other_relations(self, relation: int, own: Ints) -> Iterator[Reason]:
        for fact, is_reversed, clash in self._clashes(relation, own):
            other = self._graph.facts.relations[fact]
            head, names = head_atom(self._graph.schema, other), map(self._name, (other, relation))
            atom = Atom(head.relation, head.terms[:: -1 if is_reversed else 1])
            yield self._reason(atom, clash.weight, np.array([fact]), clash.note, *names)

    def _name(self, relation: int) -> Label:
        return self._graph.schema.relations.labels[relation]
