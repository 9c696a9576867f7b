"""Paths and relations as atoms and formulas."""

from collections.abc import Sequence
from itertools import chain, count

from skgaifman._graph import Schema
from skgaifman.logic import Atom, Term, Variable, conjunction, variable


def head_atom(schema: Schema, relation: int) -> Atom:
    """Return ``relation(s1, ..., sn)``."""
    terms = tuple(Variable(variable(place)) for place in range(schema.arities[relation]))
    return Atom(str(schema.relations.labels[relation]), terms)


def path_atoms(
    schema: Schema, path: Sequence[int], start: str, end: str | Term | None = None
) -> tuple[Atom, ...]:
    """Say that the roles of ``path`` lead from the variable ``start`` to ``end``, or anywhere."""
    fresh = map(Variable, chain("xyz", (f"x{n}" for n in count(4))))
    here: Term = Variable(start)
    roles, goal, atoms = schema.roles, Variable(end) if isinstance(end, str) else end, []
    for step, role in enumerate(path, start=1):
        relation, source, target = roles.relation[role], roles.source[role], roles.target[role]
        known = {source: here}
        if target != source and (step < len(path) or goal):
            here = known[target] = goal if step == len(path) and goal else next(fresh)
        terms = tuple(known.get(place) or next(fresh) for place in range(schema.arities[relation]))
        atoms.append(Atom(str(schema.relations.labels[relation]), terms))
    return tuple(atoms)


def path_formula(
    schema: Schema, path: Sequence[int], start: str, end: str | None = None, *, closed: bool = True
) -> str:
    """Write `path_atoms` as a formula. Unless ``closed``, the variables on the way stay free."""
    return str(conjunction(path_atoms(schema, path, start, end), closed=closed))
