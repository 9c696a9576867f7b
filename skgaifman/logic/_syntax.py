"""The syntax tree. ``str`` of a node is text that parses back to it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from skgaifman._utils.types import Label

_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
#: The parser also takes other scripts, and a database's ``Track.AlbumId`` or ``Seat.flight+row``.
_BARE_NAME = re.compile(r"[^\W\d]\w*(?:[.+]\w+)*")
_POSITION = re.compile(r"s([1-9][0-9]{0,5})")
_KEYWORDS = ("exists", "forall")


def variable(position: int) -> str:
    """Name the tuple's entity at a position counted from 0."""
    return f"s{position + 1}"


def position_of(name: str) -> int | None:
    """Undo `variable`, or return None for any other name."""
    match = _POSITION.fullmatch(name)
    return int(match[1]) - 1 if match else None


def relation_name(relation: Label, for_reading: bool = False) -> str:
    """Write a relation. An odd name goes in backticks, with its own backticks doubled.

    A formula's text names its target in a model file, so only text ``for_reading`` drops all the
    backticks that the parser can do without.
    """
    name = str(relation)
    if (_BARE_NAME if for_reading else _PLAIN_NAME).fullmatch(name) and name not in _KEYWORDS:
        return name
    return "`" + name.replace("`", "``") + "`"


def atom(relation: Label, terms: Sequence[str]) -> str:
    """Write ``relation(terms)``."""
    return f"{relation_name(relation)}({', '.join(terms)})"


@dataclass(frozen=True)
class Variable:
    """A variable. ``s1..sn`` stand for the tuple."""

    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Constant:
    """The entity whose label reads as ``name``."""

    name: str

    def __str__(self) -> str:
        return "'" + self.name.replace("'", "''") + "'"


Term: TypeAlias = Variable | Constant


class Formula:
    """The base of all formulas."""

    @property
    def children(self) -> tuple["Formula", ...]:
        """The formulas directly inside this one."""
        values = [value if isinstance(value, tuple) else [value] for value in vars(self).values()]
        return tuple(part for some in values for part in some if isinstance(part, Formula))

    @property
    def free_variables(self) -> frozenset[str]:
        """The names of the entity variables that no quantifier binds."""
        return frozenset().union(*(child.free_variables for child in self.children))

    def walk(self) -> Iterator["Formula"]:
        """Yield this formula and all that are inside it."""
        yield self
        for child in self.children:
            yield from child.walk()


class Atomic(Formula):
    """A formula that holds terms, and no other formula."""

    terms: tuple[Term, ...]

    @property
    def free_variables(self) -> frozenset[str]:
        return frozenset(term.name for term in self.terms if isinstance(term, Variable))


@dataclass(frozen=True)
class Atom(Atomic):
    """``relation(terms)``. The name may also be a type's, or one that a quantifier binds."""

    relation: str
    terms: tuple[Term, ...]

    def __str__(self) -> str:
        return atom(self.relation, [str(term) for term in self.terms])


@dataclass(frozen=True)
class Equals(Atomic):
    """``a = b``, for two terms."""

    terms: tuple[Term, Term]

    def __str__(self) -> str:
        return f"{self.terms[0]} = {self.terms[1]}"


@dataclass(frozen=True)
class Not(Formula):
    """``~body``."""

    body: Formula

    def __str__(self) -> str:
        if isinstance(self.body, Equals):
            return f"{self.body.terms[0]} != {self.body.terms[1]}"
        return "~" + _operand(self.body, Not)


@dataclass(frozen=True)
class _Junction(Formula):
    parts: tuple[Formula, ...]


class And(_Junction):
    """``a & b & ...``."""

    def __str__(self) -> str:
        return " & ".join(_operand(part, Not) for part in self.parts)


class Or(_Junction):
    """``a | b | ...``."""

    def __str__(self) -> str:
        return " | ".join(_operand(part, Not, And) for part in self.parts)


@dataclass(frozen=True)
class Implies(Formula):
    """``premise -> conclusion``."""

    premise: Formula
    conclusion: Formula

    def __str__(self) -> str:
        return f"{_operand(self.premise, Not, And, Or)} -> {self.conclusion}"


@dataclass(frozen=True)
class Quantified(Formula):
    """A quantifier. A variable that stands where a relation does ranges over relations."""

    variables: tuple[str, ...]
    body: Formula

    @property
    def free_variables(self) -> frozenset[str]:
        return self.body.free_variables.difference(self.variables)

    def __str__(self) -> str:
        return f"{type(self).__name__.lower()} {', '.join(self.variables)}: {self.body}"


class Exists(Quantified):
    """``exists x, y: body``."""


class Forall(Quantified):
    """``forall x, y: body``."""


def _operand(formula: Formula, *tighter: type) -> str:
    return str(formula) if isinstance(formula, (Atomic, *tighter)) else f"({formula})"


def substituted(literal: Any, terms: Mapping[Any, Term], relations: Any = None) -> Any:
    """Put other terms, and another relation, in an atom, an equality or the negation of one."""
    if isinstance(literal, Not):
        return Not(substituted(literal.body, terms, relations))
    new: Any = tuple(terms.get(term, term) for term in literal.terms)
    if isinstance(literal, Equals):
        return Equals(new)
    return Atom((relations or {}).get(literal.relation, literal.relation), new)


def constants_of(formula: Formula) -> list[str]:
    """Return the names of a formula's constants, sorted."""
    terms = [term for part in formula.walk() if isinstance(part, Atomic) for term in part.terms]
    return sorted({term.name for term in terms if isinstance(term, Constant)})
