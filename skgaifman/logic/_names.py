"""Formulas as text, which is how every column is named."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, count

from skgaifman._types import Label
from skgaifman.kb._schema import Schema

_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_KEYWORDS = ("exists", "forall")


def variable(position: int) -> str:
    """Name the tuple's entity at a position counted from 0."""
    return f"s{position + 1}"


def relation_name(relation: Label) -> str:
    """Write a relation. An odd name goes in backticks, with its own backticks doubled."""
    name = str(relation)
    if _PLAIN_NAME.fullmatch(name) and name not in _KEYWORDS:
        return name
    return "`" + name.replace("`", "``") + "`"


def atom(relation: Label, terms: Sequence[str]) -> str:
    """Write ``relation(terms)``."""
    return f"{relation_name(relation)}({', '.join(terms)})"


def path_formula(
    schema: Schema, path: Sequence[int], start: str, end: str | None = None, *, closed: bool = True
) -> str:
    """Write that the roles of ``path`` lead from ``start`` to ``end``, or to anything.

    Unless ``closed``, the variables on the way stay free.
    """
    roles, fresh, bound = schema.roles, _fresh_variables(), []

    def bind() -> str:
        bound.append(next(fresh))
        return bound[-1]

    atoms = []
    for step, role in enumerate(path, start=1):
        relation, source, target = roles.relation[role], roles.source[role], roles.target[role]
        terms = {source: start}
        if target != source and (step < len(path) or end is not None):
            start = terms[target] = end if step == len(path) and end is not None else bind()
        places = range(schema.arities[relation])
        atoms.append(
            atom(schema.relations.labels[relation], [terms.get(p) or bind() for p in places])
        )
    body = " & ".join(atoms)
    return f"exists {', '.join(bound)}: {body}" if bound and closed else body


def _fresh_variables() -> Iterator[str]:
    return chain("xyz", (f"x{n}" for n in count(4)))
