"""What a graph and its constraints say against a fact, whatever the model."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from skgaifman._graph import (
    KNOWN_FALSE,
    NO_FACT,
    ConstraintChecker,
    Graph,
    Rows,
    count_overlaps,
    count_values,
)
from skgaifman._tasks._reason import Kind, Reason
from skgaifman._utils.types import Ints, Label
from skgaifman.evidence import head_atom
from skgaifman.logic import Atom, Variable, conjunction, variable

#: Two relations seldom meet if they share at most this part of the pairs that chance would give.
SELDOM = 0.3
#: Added to both counts, so that two small relations do not exclude each other by chance.
HALF_CASE = 0.5
#: With more values than this, an entity is an exception to "one value", and none of them is wrong.
MAX_RIVALS = 4


class Objections:
    """Finds the evidence against rows. It keeps the counts that rows of one relation share."""

    def __init__(self, graph: Graph, checker: ConstraintChecker) -> None:
        self._graph, self._checker = graph, checker
        self.values = cache(partial(count_values, graph))
        self._overlaps = cache(partial(count_overlaps, graph))

    def against(self, row: Rows) -> list[Reason]:
        """Return the objections to one row, the strongest first. What is declared weighs 1."""
        relation = int(row.relations[0])
        own = row.arguments[0, : self._graph.schema.arities[relation]]
        found = [*self._declared(row, relation, own), *self._rivals(relation, own)]
        found += self._other_relations(relation, own)
        return sorted(found, key=lambda reason: -reason.weight)

    def is_single(self, relation: int, place: int) -> bool:
        """Tell whether a place has one value: as declared, or as a rule."""
        if self._is_functional(relation, place):
            return True
        return (
            self._graph.schema.arities[relation] > 1 and self.values(relation, place).is_usually_one
        )

    def rivals(self, relation: int, own: Ints, place: int) -> Ints:
        """Return a few known facts that differ from a row in one place only."""
        graph, anchor = self._graph, int(place == 0)
        role = graph.schema.role(relation, anchor, place)
        if own[anchor] >= len(graph.entities):
            return np.empty(0, dtype=np.int32)
        values = graph.adjacency.targets[graph.adjacency.links(own[anchor], role)]
        rows = Rows(np.full(len(values), relation, np.int32), np.tile(own, (len(values), 1)))
        rows.arguments[:, place] = values
        facts = graph.find(rows)
        facts = facts[(facts != NO_FACT) & (values != own[place])]
        is_hub = len(facts) > MAX_RIVALS and not self._is_functional(relation, place)
        return facts[: 0 if is_hub else MAX_RIVALS]

    def _is_functional(self, relation: int, place: int) -> bool:
        is_last = place == self._graph.schema.arities[relation] - 1
        return is_last and relation in self._checker.functional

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
        elif violation >= 0:
            entity = self._graph.labels_of(own, row.unseen)[violation]
            terms = (Variable(variable(violation)),)
            if kinds := self._checker.disjoint_types(relation, violation, entity):
                note = "{} cannot be both of type {} and of type {}, which are disjoint"
                yield self._reason(Atom(str(kinds[0]), terms), 1.0, none, note, entity, *kinds)
            else:
                kind, note = self._checker.types[relation, violation], "{} is not of type {}"
                yield self._reason(f"~{Atom(str(kind), terms)}", 1.0, none, note, entity, kind)

    def _rivals(self, relation: int, own: Ints) -> Iterator[Reason]:
        head, name = head_atom(self._graph.schema, relation), self._name(relation)
        for place in range(len(own) - 1, -1, -1):
            if self.is_single(relation, place) and len(rivals := self.rivals(relation, own, place)):
                terms = (*head.terms[:place], Variable("x"), *head.terms[place + 1 :])
                formula = f"{conjunction([Atom(head.relation, terms)])} & x != {variable(place)}"
                n_cases, n_single, _ = self.values(relation, place)
                weight = (n_single + 1) / (n_cases + 2)
                has = "{} has one value" if place or len(own) > 2 else "a tail of {} has one head"
                note = f"{has} in {n_single:,} of {n_cases:,} cases"
                if self._is_functional(relation, place):
                    weight, note = 1.0, "{} is functional"
                yield self._reason(formula, weight, rivals[:1], note, name)

    def clashes(self, relation: int, own: Ints) -> Iterator[tuple[int, float]]:
        """Yield the known facts of the same arguments whose relations this one seldom goes with.

        Each comes with how often it does, as a share of what chance gives; 0 if that is declared.
        """
        graph, declared = self._graph, self._checker.exclusive.get(relation, set())
        others = np.flatnonzero(graph.schema.arities == len(own)).astype(np.int32)
        facts = graph.find(Rows(others, np.tile(own, (len(others), 1))))
        is_known = (facts[others == relation] != NO_FACT).any()  # and so among the shared pairs
        for at in np.flatnonzero((facts != NO_FACT) & (others != relation)):
            if others[at] in declared:
                yield facts[at], 0.0
            elif len(own) == 2:
                _, shared, expected = (part[others[at]] for part in self._overlaps(relation))
                if (share := (shared - is_known + HALF_CASE) / (expected + HALF_CASE)) <= SELDOM:
                    yield facts[at], share

    def _other_relations(self, relation: int, own: Ints) -> Iterator[Reason]:
        for fact, share in self.clashes(relation, own):
            other, note = self._graph.facts.relations[fact], "{} excludes {}"
            if share:
                n, shared, _ = (part[other] for part in self._overlaps(relation))
                note = f"{{}} goes with {{}} in {shared:,} of {n:,} cases"
            formula, names = (
                head_atom(self._graph.schema, other),
                map(self._name, (other, relation)),
            )
            yield self._reason(formula, 1 - share, np.array([fact]), note, *names)

    def _name(self, relation: int) -> Label:
        return self._graph.schema.relations.labels[relation]
