"""Rules and their given facts in integer codes, which is all that an evaluator sees."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from skgaifman._graph._vocabulary import UNKNOWN, Vocabulary, label_array
from skgaifman._utils.types import Floats, Ints, Labels
from skgaifman.logic import AUXILIARY, Atom, Constant, Equals, Not, Statement, Term


class Literal(NamedTuple):
    """A term is an entity's code, or ``~n`` for the rule's n-th variable."""

    relation: str
    terms: tuple[int, ...]


class CodedRule(NamedTuple):
    """A rule without equalities. A variable that is only in a negated atom means "any"."""

    head: Literal
    positive: tuple[Literal, ...]
    negative: tuple[Literal, ...] = ()
    unequal: tuple[tuple[int, ...], ...] = ()
    source: Statement | None = None  # None if it only copies one relation to another

    def terms(self) -> list[int]:
        """List every use of a term."""
        atoms = (literal.terms for literal in (self.head, *self.positive, *self.negative))
        return [term for terms in (*atoms, *self.unequal) for term in terms]


class Database:
    """Rules by their head's relation, and the given rows of each relation that they name."""

    def __init__(
        self,
        rules: Sequence[Statement],
        entities: Vocabulary,
        rows: Mapping[str, Ints],
        confidence: Mapping[str, Floats] | None = None,
    ) -> None:
        """``confidence`` has a number for each row of the relations that are not certain."""
        self._entities = entities
        self.constants: dict[str, int] = {}  # those that are no entity, with codes of their own
        self.given: dict[str, Ints] = {}
        self.rules: dict[str, list[CodedRule]] = defaultdict(list)
        for rule in rules:
            for atom in rule.atoms():
                name, arity = atom.relation, len(atom.terms)
                self.given[name] = rows.get(name, np.empty((0, arity), np.int32))
                if (own := self.given[name].shape[1]) != arity:
                    raise rule.refusal(
                        f"gives {name!r} {arity} argument(s), but the facts give it {own}. Mend "
                        "the rule, or rename its relation."
                    )
            if coded := self._coded(rule):
                self.rules[coded.head.relation].append(coded)
        self.confidence = {name: c for name, c in (confidence or {}).items() if name in self.given}
        for relation in list(self.rules):
            self._linearize(relation)

    def labels(self) -> Labels:
        """Return the label of each entity's code."""
        return np.concatenate([self._entities.labels, label_array(self.constants)])

    def levels(self) -> dict[str, int]:
        """Return each relation's stratum."""
        every = [rule for some in self.rules.values() for rule in some]
        uses = [(r.head.relation, used.relation) for r in every for used in r.positive + r.negative]
        return strata(list(self.given), uses)

    def auxiliary(self, relation: str, given: Ints) -> str:
        """Add a relation that serves another."""
        self.given[name := f"{relation}{AUXILIARY}{len(self.given)}"] = given
        return name

    def _coded(self, source: Statement) -> CodedRule | None:
        """Return None for a rule that equates two different constants."""
        variables: dict[str, int] = {}

        def code(term: Term) -> int:
            if not isinstance(term, Constant):
                return variables.setdefault(term.name, ~len(variables))
            if (known := self._entities.read(term.name)) != UNKNOWN:
                return known
            return self.constants.setdefault(term.name, len(self._entities) + len(self.constants))

        def literals(parts: Iterable[Any]) -> tuple[Literal, ...]:
            atoms = (part for part in parts if isinstance(part, Atom))
            return tuple(Literal(atom.relation, tuple(map(code, atom.terms))) for atom in atoms)

        head, body, *_ = source.without_equalities()
        if any(isinstance(part, Equals) and len(set(part.terms)) > 1 for part in body):
            return None
        denied = [part.body for part in body if isinstance(part, Not)]
        unequal = tuple(tuple(map(code, p.terms)) for p in denied if isinstance(p, Equals))
        return CodedRule(literals([head])[0], literals(body), literals(denied), unequal, source)

    def _linearize(self, relation: str) -> None:
        """Rewrite ``p(X, Z) :- p(X, Y), p(Y, Z)`` to extend a path by one step at a time.

        An auxiliary relation holds the steps: all that is given or follows by other rules. On a
        chain of n steps, the rule then matches in n² ways and not n³.
        """
        rules = self.rules[relation]
        if not (transitive := list(filter(_is_transitive, rules))):
            return
        steps, (x, y, z) = self.auxiliary(relation, self.given[relation]), (~0, ~1, ~2)
        if relation in self.confidence:
            self.confidence[steps] = self.confidence[relation]
        others = (rule for rule in rules if rule not in transitive)
        self.rules[steps] = [rule._replace(head=Literal(steps, rule.head.terms)) for rule in others]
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


def strata(names: Sequence[str], uses: Sequence[tuple[str, str]]) -> dict[str, int]:
    """Number the relations so that each comes after those it uses, or with them if on a cycle."""
    code = {name: at for at, name in enumerate(names)}
    pairs = np.array([[code[name] for name in pair] for pair in uses], dtype=int).reshape(-1, 2)
    edges = sparse.csr_matrix((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(code), len(code)))
    component = connected_components(edges, connection="strong")[1]
    order: TopologicalSorter[int] = TopologicalSorter(dict.fromkeys(component.tolist(), ()))
    for user, used in component[pairs].tolist():
        order.add(user, *{used} - {user})
    level = {c: at for at, c in enumerate(order.static_order())}
    return {name: level[c] for name, c in zip(names, component.tolist(), strict=True)}
