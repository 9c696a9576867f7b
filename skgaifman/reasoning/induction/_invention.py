"""Recursive predicates that a clause may call: each step repeated, from anywhere or from a set.

A step is a binary relation either way round, one such with a test of where it ends, two in a row,
or either of two. Their fixed points are computed with sparse matrices, since there are hundreds.
"""

import time
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from skgaifman._utils.arrays import hash_rows
from skgaifman.logic import Atom, Statement, Variable
from skgaifman.reasoning.induction._predicates import Predicate

#: What an invented predicate is called until a program uses it.
INVENTED = ""
#: An invented predicate with more facts is dropped.
MAX_FACTS = 500_000

_A, _B, _C, _D = map(Variable, "ABCD")


class _Step(NamedTuple):
    matrix: Any
    # Its alternatives. Each is a body from the variable 0 to 1, by way of 2.
    bodies: tuple[tuple[tuple[Predicate, tuple[int, ...]], ...], ...]

    def atoms(self, *variables: Variable) -> list[tuple[Atom, ...]]:
        return [
            tuple(p.atom([variables[v] for v in places]) for p, places in body)
            for body in self.bodies
        ]


def invent(predicates: Sequence[Predicate], deadline: float) -> Iterator[Predicate]:
    """Yield recursive predicates of distinct extents, the shortest definitions first."""
    n, seen = predicates[0].n_entities, set()
    sets = [p for p in predicates if p.rows.shape[1] == 1]
    roles = [
        _Step(_matrix(p.rows[:, places], n), (((p, places),),))
        for p in predicates
        if p.rows.shape[1] == 2
        for places in ((0, 1), (1, 0))
    ]
    for step in _steps(roles, sets, n):
        if time.monotonic() > deadline:
            return
        for rows, definition in _recursions(step, sets, roles, deadline):
            key = min(int(hash_rows(0, way).sum()) for way in (rows.T, rows.T[::-1]))
            if key not in seen:  # nor its inverse
                seen.add(key)
                yield Predicate(INVENTED, rows, n, definition=tuple(definition))


def _steps(roles: list[_Step], sets: list[Predicate], n: int) -> Iterator[_Step]:
    yield from roles
    chained = [role for role in roles if _leads_to(role.matrix, role.matrix)]
    for a, b in combinations(roles, 2):
        if _leads_to(a.matrix, b.matrix) and _leads_to(b.matrix, a.matrix):
            yield _Step(a.matrix + b.matrix, a.bodies + b.bodies)
    for a, b in product(roles, repeat=2):
        if _leads_to(b.matrix, a.matrix) and (both := _product(a.matrix, b.matrix)) is not None:
            (((first, one),),), (((second, two),),) = a.bodies, b.bodies
            body = (first, tuple(2 * v for v in one)), (second, tuple(2 - v for v in two))
            yield _Step(both, (body,))
    for role, members, end in product(chained, sets, (1, 0)):
        only = _matrix(members.rows[:, [0, 0]], n)
        matrix = role.matrix @ only if end else only @ role.matrix
        yield _Step(matrix, ((*role.bodies[0], (members, (end,))),))


def _recursions(
    step: _Step, sets: list[Predicate], roles: list[_Step], deadline: float
) -> Iterator[tuple[Any, list[Statement]]]:
    def rule(head: tuple[Variable, ...], *body: Atom) -> Statement:
        return Statement(Atom(INVENTED, head), body)

    def call(*variables: Variable) -> Atom:
        return Atom(INVENTED, variables)

    if step.matrix.nnz > MAX_FACTS or not _leads_to(step.matrix, step.matrix):
        return
    if (pairs := _fixed_point(step.matrix, step.matrix, None, deadline)) is not None:
        bases, again = step.atoms(_A, _B, _C), step.atoms(_A, _C, _D)
        start = again[0] if len(again) == 1 else (call(_A, _C),)
        yield pairs, [rule((_A, _B), *body) for body in (*bases, (*start, call(_C, _B)))]
    for members in sets:
        starts = members.rows[:, 0]
        distances = dijkstra(step.matrix, indices=starts, min_only=True, unweighted=True)
        # A step or two, as from a part to its whole and back, need no recursion.
        if distances[is_reached := np.isfinite(distances)].max() > len(step.bodies):
            further = (rule((_A,), *body, call(_B)) for body in step.atoms(_B, _A, _C))
            yield np.argwhere(is_reached), [rule((_A,), members.atom([_A])), *further]
    if any(step is role for role in roles):  # as with cousins: the same number of steps each
        meeting = _product(step.matrix, step.matrix.T.tocsr())
        if meeting is not None:
            pairs = _fixed_point(meeting, step.matrix, step.matrix.T.tocsr(), deadline)
            ((left,), (right,), (other,)) = (
                step.atoms(*ends)[0] for ends in ((_A, _C), (_B, _C), (_B, _D))
            )
            if pairs is not None:
                yield (
                    pairs,
                    [rule((_A, _B), left, right), rule((_A, _B), left, call(_C, _D), other)],
                )


def _fixed_point(base: Any, left: Any, right: Any, deadline: float) -> Any:
    """Return the pairs of the least P that holds ``base`` and ``left @ P @ right``.

    None says that they are too many, or no more than ``base``.
    """
    found = new = base
    while new.nnz:
        new = _product(left, new)
        new = new if right is None or new is None else _product(new, right)
        if new is None or found.nnz > MAX_FACTS or time.monotonic() > deadline:
            return None
        new = new > found
        found = found + new
    found.sort_indices()
    return np.column_stack(found.nonzero()) if found.nnz > base.nnz else None


def _matrix(pairs: Any, n: int) -> Any:
    return sparse.csr_matrix((np.ones(len(pairs), dtype=bool), tuple(pairs.T)), shape=(n, n))


def _n_paths(a: Any, b: Any) -> int:
    return int(np.diff(b.indptr)[a.indices].sum())


def _leads_to(a: Any, b: Any) -> bool:
    return _n_paths(a, b) > 0


def _product(a: Any, b: Any) -> Any:
    return a @ b if _n_paths(a, b) <= 20 * MAX_FACTS else None
