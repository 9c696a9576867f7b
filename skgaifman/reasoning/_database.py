"""A program and a graph in integer codes, which is all that the two kinds of chaining see."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from skgaifman._graph import UNKNOWN, KnowledgeBase, Vocabulary, recode, table_of
from skgaifman._utils.arrays import groups
from skgaifman._utils.types import Ints, Label
from skgaifman.logic import Atom, Constant, Equals, Not, Statement, Term
from skgaifman.reasoning._checking import atoms_of, refusal, strata, without_equalities

#: A place of a goal that any entity may fill.
FREE = -1

Row: TypeAlias = tuple[int, ...]


class Literal(NamedTuple):
    """A term is an entity's code, or ``~n`` for the rule's n-th variable."""

    relation: int
    terms: tuple[int, ...]


class CodedRule(NamedTuple):
    """A rule without equalities."""

    head: Literal
    positive: tuple[Literal, ...]
    negative: tuple[Literal, ...] = ()
    unequal: tuple[tuple[int, ...], ...] = ()
    source: Statement | None = None  # None if it only copies one relation to another


class RowIndex:
    """Finds the rows of one relation that match a goal, with an index for each kind of goal."""

    def __init__(self, rows: Ints) -> None:
        self._rows = rows
        self._indexes: dict[Row, dict[Row, list[Row]]] = {}

    def find(self, goal: Row) -> list[Row]:
        """Return the rows that agree with a goal wherever it is not ``FREE``."""
        places = tuple(place for place, term in enumerate(goal) if term != FREE)
        if places not in self._indexes:
            index = self._indexes[places] = defaultdict(list)
            for key, row in zip(self._rows[:, places].tolist(), self._rows.tolist(), strict=True):
                index[tuple(key)].append(tuple(row))
        return self._indexes[places].get(tuple(goal[place] for place in places), [])


class Relations:
    """A graph's relations and types as arrays of entity codes, by their labels as text."""

    def __init__(self, facts: KnowledgeBase) -> None:
        table, types = table_of(facts), table_of(facts).annotations.types
        self.entities = Vocabulary.of([*table.entities.labels, *types.entities.labels])
        self.labels: dict[str, Label] = {}
        self.rows: dict[str, Ints] = {}
        arguments = recode(table.arguments, self.entities.encode(table.entities.labels))
        for code, at in groups(table.relations):
            self.labels[name := str(facts.relations[code])] = facts.relations[code]
            self.rows[name] = arguments[at, : table.schema.arities[code]]
        self.stated = set(self.rows)  # the other names are types
        typed = self.entities.encode(types.entities.labels)[types.pairs[:, :1]]
        for code, at in groups(types.pairs[:, 1]):
            self.labels.setdefault(name := str(types.names.labels[code]), types.names.labels[code])
            if (known := self.rows.get(name, typed[:0])).shape[1] == 1:
                self.rows[name] = np.union1d(known, typed[at])[:, None]


class Database:
    """Rules, and the given facts of each relation that they name.

    Relations from ``n_named`` on are auxiliary: see `_linearize`.
    """

    def __init__(self, rules: Sequence[Statement], graph: Relations) -> None:
        self.graph, self.entities = graph, graph.entities.labels.tolist()
        self._constants: dict[str, int] = {}
        self.codes: dict[str, int] = {}
        self.given: list[Ints] = []
        for rule in rules:
            for atom in atoms_of(rule):
                self._add_relation(atom, rule)
        self.names, self.n_named = list(self.codes), len(self.codes)
        self.rules: dict[int, list[CodedRule]] = defaultdict(list)
        for rule in rules:
            if coded := self._coded(rule):
                self.rules[coded.head.relation].append(coded)
        for relation in list(self.rules):
            self._linearize(relation)
        every = [rule for some in self.rules.values() for rule in some]
        uses = [(r.head.relation, used.relation) for r in every for used in r.positive + r.negative]
        self.levels = strata(len(self.given), uses)

    def label(self, relation: int) -> Label:
        """Return a relation's label in the graph, or else its name in the program."""
        return self.graph.labels.get(self.names[relation], self.names[relation])

    def entity(self, label: Label) -> int:
        """Return the code of an entity of the graph or the program, or ``UNKNOWN``."""
        code = int(self.graph.entities.encode([label])[0])
        return self._constants.get(str(label), UNKNOWN) if code == UNKNOWN else code

    def _add_relation(self, atom: Atom, rule: Statement) -> None:
        if atom.relation not in self.codes:
            rows = self.graph.rows.get(atom.relation, np.empty((0, len(atom.terms)), np.int32))
            if rows.shape[1] != len(atom.terms):
                raise refusal(
                    rule,
                    f"gives {atom.relation!r} {len(atom.terms)} argument(s), but the facts give "
                    f"it {rows.shape[1]}. Mend the rule, or rename its relation.",
                )
            self.codes[atom.relation] = len(self.given)
            self.given.append(rows)

    def _constant(self, name: str) -> int:
        if name not in self._constants:
            if (code := self.graph.entities.read(name)) == UNKNOWN:
                code = len(self.entities)
                self.entities.append(name)
            self._constants[name] = code
        return self._constants[name]

    def _coded(self, source: Statement) -> CodedRule | None:
        """Return None for a rule that equates two different constants."""
        variables: dict[str, int] = {}

        def code(terms: Iterable[Term]) -> tuple[int, ...]:
            return tuple(
                self._constant(term.name)
                if isinstance(term, Constant)
                else variables.setdefault(term.name, ~len(variables))
                for term in terms
            )

        def literals(parts: Iterable[object]) -> tuple[Literal, ...]:
            atoms = (part for part in parts if isinstance(part, Atom))
            return tuple(Literal(self.codes[atom.relation], code(atom.terms)) for atom in atoms)

        head, body, *_ = without_equalities(source)
        if any(isinstance(part, Equals) and len(set(part.terms)) > 1 for part in body):
            return None
        denied = [part.body for part in body if isinstance(part, Not)]
        unequal = tuple(code(part.terms) for part in denied if isinstance(part, Equals))
        return CodedRule(literals([head])[0], literals(body), literals(denied), unequal, source)

    def _linearize(self, relation: int) -> None:
        """Rewrite ``p(X, Z) :- p(X, Y), p(Y, Z)`` to extend a path by one step at a time.

        An auxiliary relation holds the steps: all that is given or follows by other rules. On a
        chain of n steps, the rule then matches in n² ways and not n³.
        """
        rules = self.rules[relation]
        if not (transitive := list(filter(_is_transitive, rules))):
            return
        steps, (x, y, z) = len(self.given), (~0, ~1, ~2)
        self.names.append(self.names[relation])
        self.given.append(self.given[relation])
        self.rules[steps] = [
            rule._replace(head=Literal(steps, rule.head.terms))
            for rule in rules
            if rule not in transitive
        ]
        path = Literal(relation, (x, y)), Literal(steps, (y, z))
        self.rules[relation] = [
            CodedRule(Literal(relation, (x, y)), (Literal(steps, (x, y)),)),
            CodedRule(Literal(relation, (x, z)), path, source=transitive[0].source),
        ]


def _is_transitive(rule: CodedRule) -> bool:
    relation, ends = rule.head
    between = {term for literal in rule.positive for term in literal.terms} - set(ends)
    if len(set(ends)) != 2 or len(ends) != 2 or len(between) != 1 or rule.negative or rule.unequal:
        return False
    (x, z), (y,) = ends, between
    return max(x, y, z) < 0 and set(rule.positive) == {(relation, (x, y)), (relation, (y, z))}
