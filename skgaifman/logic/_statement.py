"""Datalog's facts and rules as data, and their text."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from skgaifman.logic._syntax import (
    Atom,
    Constant,
    Equals,
    Formula,
    Not,
    Term,
    Variable,
    substituted,
)

_UNQUOTED = re.compile(r"[a-z][A-Za-z0-9_]*|-?[0-9]+(\.[0-9]+)?")


class ProgramError(ValueError):
    """A program cannot be read, does not fit the graph, or is past a limit."""


class Statement(NamedTuple):
    """A fact, a rule, or a directive, which has no head."""

    head: Atom | None
    body: tuple[Formula, ...] = ()  # atoms, equalities and their negations
    line: int = 0
    probability: str | None = None
    unsupported: str | None = None  # the text of a clause that is no Datalog
    truth: bool | None = None  # of an example, which Popper writes as pos(fact) or neg(fact)

    def atoms(self) -> Iterator[Atom]:
        """Yield the head, and the atoms of the body, negated or not."""
        for literal in (self.head, *self.body):
            if isinstance(atom := _unnegated(literal), Atom):
                yield atom

    def substituted(self, terms: Mapping[Any, Term], relations: Any = None) -> "Statement":
        """Put other terms, and other relations, in place of some."""
        body = tuple(substituted(literal, terms, relations) for literal in self.body)
        head = self.head and substituted(self.head, terms, relations)
        return self._replace(head=head, body=body)

    def renamed(self, names: Mapping[Any, str]) -> "Statement":
        """Put other names in place of some relations and constants."""
        own = {t for part in (self.head, *self.body) if part for t in _unnegated(part).terms}
        terms = {t: Constant(names.get(t.name, t.name)) for t in own if isinstance(t, Constant)}
        return self.substituted(terms, names)

    def without_equalities(self) -> "Statement":
        """Substitute for each ``X = term``. Only equalities of two constants are left."""
        rule = self
        for at in reversed(range(len(self.body))):
            if isinstance(literal := rule.body[at], Equals) and literal.free_variables:
                old, new = sorted(literal.terms, key=lambda term: not isinstance(term, Variable))
                rule = rule._replace(body=rule.body[:at] + rule.body[at + 1 :])
                rule = rule.substituted({old: new})
        return rule

    def refusal(self, problem: str) -> ProgramError:
        """Make the error for this clause."""
        return ProgramError(f"line {self.line}: {self.unsupported or str(self):.200} {problem}")

    def __str__(self) -> str:
        body = ", ".join(map(_literal_text, self.body))
        head = _literal_text(self.head) if self.head else ""
        return f"{head} :- {body}.".lstrip() if body else f"{head}."


def _unnegated(literal: Formula | None) -> Any:
    return literal.body if isinstance(literal, Not) else literal


def _name_text(name: str) -> str:
    """Write a constant or a relation, in quotes if it needs them."""
    if _UNQUOTED.fullmatch(name) and name != "not":
        return name
    escaped = name.replace("\\", "\\\\").replace("'", "''")
    return "'" + "".join(c if c.isprintable() else f"\\x{ord(c):x}\\" for c in escaped) + "'"


def _literal_text(literal: Formula) -> str:
    """Write an atom, an equality or the negation of one."""
    inner = _unnegated(literal)
    terms = [
        _name_text(t.name) if isinstance(t, Constant) else t.name.partition("#")[0]
        for t in inner.terms
    ]
    if isinstance(inner, Equals):
        return (" = " if inner is literal else " \\= ").join(terms)
    return "\\+ " * (inner is not literal) + f"{_name_text(inner.relation)}({', '.join(terms)})"
