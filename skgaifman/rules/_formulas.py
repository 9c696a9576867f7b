"""Paths as formulas."""

from collections.abc import Iterator, Sequence
from itertools import chain, count

from skgaifman.graph import Schema
from skgaifman.logic import atom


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
