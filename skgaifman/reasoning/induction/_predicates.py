"""What a learned clause may use, and how it is written."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from skgaifman._utils.arrays import ranges
from skgaifman._utils.types import Flags, Ints
from skgaifman.logic import Atom, Constant, Equals, Formula, Not, Statement, Term, Variable
from skgaifman.reasoning._relations import Relations

#: A place with at most so many values, each in a few facts, is a category, such as a colour.
MAX_CATEGORIES, FACTS_PER_CATEGORY = 12, 3
#: Keys below this are looked up in a table of flags, and not by binary search.
DENSE_KEYS = 1 << 20
#: In place of a variable: a new one, or in a negated literal, any entity.
NEW = -1


@dataclass(eq=False)
class Predicate:
    """A relation of the graph, one with a constant at a place, or an invented one."""

    name: str
    rows: Ints
    n_entities: int
    constant: tuple[int, str] | None = None  # a place that `rows` leaves out, and its entity
    definition: tuple[Statement, ...] = ()
    _indexes: dict[tuple[int, ...], tuple[Ints, Ints]] = field(default_factory=dict)
    _flags: dict[tuple[int, ...], Flags] = field(default_factory=dict)

    @cached_property
    def size(self) -> int:
        """What a use adds to a program's size."""
        return 1 + (self.constant is not None) + sum(1 + len(r.body) for r in self.definition)

    def holds(self, places: tuple[int, ...], values: Sequence[Ints]) -> Flags:
        """Tell which tuples of values some fact has at the places."""
        keys, wanted = self._index(places)[0], self._keys(values)
        if (n_keys := self.n_entities ** len(places)) > DENSE_KEYS:
            return keys.take(keys.searchsorted(wanted), mode="clip") == wanted
        if places not in self._flags:
            self._flags[places] = np.bincount(keys, minlength=n_keys) > 0
        return self._flags[places][wanted]

    def join(
        self, places: tuple[int, ...], values: Sequence[Ints], limit: int
    ) -> tuple[Ints, Ints] | None:
        """Pair the number of each tuple with the facts that match it, unless they are too many."""
        (keys, order), wanted = self._index(places), self._keys(values)
        starts, stops = keys.searchsorted(wanted), keys.searchsorted(wanted, "right")
        if (stops - starts).sum() > limit:
            return None
        tuples = np.repeat(np.arange(len(wanted)), stops - starts)
        return tuples, self.rows[order[ranges(starts, stops)]]

    def atom(self, terms: Sequence[Term]) -> Atom:
        """Apply it to some terms."""
        terms = list(terms)
        if self.constant:
            terms.insert(self.constant[0], Constant(self.constant[1]))
        return Atom(self.name, tuple(terms))

    def _index(self, places: tuple[int, ...]) -> tuple[Ints, Ints]:
        if places not in self._indexes:
            keys = self._keys([self.rows[:, place] for place in places])
            self._indexes[places] = keys[order := np.argsort(keys, kind="stable")], order
        return self._indexes[places]

    def _keys(self, values: Sequence[Ints]) -> Ints:
        keys = values[0].astype(np.int64)
        for column in values[1:]:  # many places may overflow, which makes the key a hash
            keys = keys * self.n_entities + column
        return keys


class BodyLiteral(NamedTuple):
    """Variables are numbered, the head's first. Without a predicate it says that two differ."""

    predicate: Predicate | None
    variables: tuple[int, ...]
    negated: bool = False

    @property
    def size(self) -> int:
        """A negation counts as a literal more, so that the positive of two ways is chosen."""
        return (self.predicate.size if self.predicate else 0) + self.negated


Body = tuple[BodyLiteral, ...]


def predicates_of(graph: Relations, n_entities: int) -> list[Predicate]:
    """List a graph's relations and types, and each relation with each of its categories."""
    found = [Predicate(name, rows, n_entities) for name, rows in graph.rows.items()]
    for name, rows in graph.rows.items():
        for place in range(rows.shape[1]) if rows.shape[1] > 1 else ():
            values = np.unique(rows[:, place])
            if 1 < len(values) <= min(MAX_CATEGORIES, len(rows) // FACTS_PER_CATEGORY):
                for value in values:
                    members = np.delete(rows[rows[:, place] == value], place, axis=1)
                    constant = place, str(graph.entities.labels[value])
                    found.append(Predicate(name, members, n_entities, constant))
    return found


def written(head: str, arity: int, body: Body) -> Statement:
    """Write a clause, with ``_`` for a variable that stands once."""
    uses = [*range(arity), *(v for literal in body for v in literal.variables)]
    shared = [v for v in dict.fromkeys(uses) if v != NEW and uses.count(v) > 1]
    names = {v: chr(ord("A") + n % 26) + str(n // 26 or "") for n, v in enumerate(shared)}
    literals: list[Formula] = []
    for predicate, variables, negated in body:
        terms = [Variable(names.get(v, "_")) for v in variables]
        atom = predicate.atom(terms) if predicate else Equals((terms[0], terms[1]))
        literals.append(Not(atom) if negated else atom)
    return Statement(Atom(head, tuple(Variable(names[v]) for v in range(arity))), tuple(literals))
