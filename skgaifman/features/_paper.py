"""The formulas of the paper's experiment."""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations
from numbers import Real

import numpy as np
from scipy import sparse

from skgaifman._graph import KnowledgeBase, Schema
from skgaifman.evidence import path_formula
from skgaifman.features._family import BuiltIn
from skgaifman.features._paper_kernels import Columns, evaluate
from skgaifman.features.sampling._neighborhoods import Neighborhoods
from skgaifman.logic import variable

_KINDS = "direct", "touch", "chain"


class PaperFeatures(BuiltIn):
    """The closed formulas of Niepert (2016); ``features="paper"`` stands for this family.

    For pairs, a binary relation ``r`` gives eight columns: ``r(s1, s2)`` and ``r(s2, s1)``;
    whether ``s1`` has an ``r`` fact as head, and as tail; the same for ``s2``; and a chain of two
    ``r`` facts from ``s1`` to ``s2``, and back. Longer tuples get these for each position and
    pair of positions, and wider relations for each place and pair of places. A unary relation
    gives ``r(si)``.

    Parameters
    ----------
    scale : float, default=1.0
        The value of a formula that holds.

    Examples
    --------
    >>> from skgaifman import KnowledgeBase
    >>> kb = KnowledgeBase([("ada", "knows", "bob")])
    >>> print(*PaperFeatures().fit(kb, 2).get_feature_names_out(), sep="\\n")
    knows(s1, s2)
    knows(s2, s1)
    exists x: knows(s1, x)
    exists x: knows(x, s1)
    exists x: knows(s2, x)
    exists x: knows(x, s2)
    exists x: knows(s1, x) & knows(x, s2)
    exists x: knows(s2, x) & knows(x, s1)
    """

    _kinds: tuple[str, ...] = _KINDS

    def __init__(self, scale: float = 1.0) -> None:
        self.scale = scale

    def _learn(self, graph: KnowledgeBase) -> None:
        check_scale(self.scale)

    @cached_property
    def _layout(self) -> tuple[Columns, list[str]]:
        schema, arity = self._schema, self._arity
        n_roles = len(schema.roles.relation)
        tables = np.full((len(_KINDS), arity, arity, n_roles + 1), -1, dtype=np.int32)
        codes: dict[tuple[int, str], int] = {}
        for kind, i, j, role, name in _formulas(schema, arity):
            if kind not in self._kinds:
                continue
            # The roles that leave one place of a wide relation share their `touch` formula.
            key = schema.roles.relation[role], name
            tables[_KINDS.index(kind), i, j, role] = codes.setdefault(key, len(codes))
        direct, touch, chain = np.where(tables < 0, len(codes), tables).astype(np.uint32)
        reverse = np.append(schema.roles.reverse, n_roles).astype(np.uint32)
        return Columns(direct, touch, chain, reverse, len(codes)), [name for _, name in codes]

    def get_feature_names_out(self) -> list[str]:
        """Return the formula of each column."""
        return list(self._layout[1])

    def transform(self, neighborhoods: Neighborhoods) -> sparse.csr_matrix:
        """Evaluate each formula inside each neighbourhood, to 0 or ``scale``."""
        X = evaluate(neighborhoods._graph.index, neighborhoods._batch, self._layout[0])
        X.data *= np.float32(self.scale)
        return X


class DirectRelations(PaperFeatures):
    """Those of `PaperFeatures` that join two positions by one fact, such as ``r(s2, s1)``."""

    _kinds = ("direct",)


def _formulas(schema: Schema, arity: int) -> Iterator[tuple[str, int, int, int, str]]:
    """Yield each formula's kind, its two positions, its role and its text."""
    roles = schema.roles
    for relation, width in enumerate(schema.arities):
        own = range(roles.first[relation], roles.first[relation + 1])
        pairs = list(combinations(range(arity), 2)) if width > 1 else []
        for i, j in pairs:
            for role in own:
                yield "direct", i, j, role, path_formula(schema, [role], variable(i), variable(j))
        for i in range(arity):
            for role in own:
                yield "touch", i, i, role, path_formula(schema, [role], variable(i))
        for i, j in pairs:
            for role in own:
                along, start, end = role, variable(i), variable(j)
                if roles.source[role] > roles.target[role]:  # reads better from the other end
                    along, start, end = roles.reverse[role], end, start
                yield "chain", i, j, role, path_formula(schema, [along, along], start, end)


def check_scale(scale: float) -> None:
    """Raise unless a number can multiply float32 columns."""
    if not (isinstance(scale, Real) and 0 < scale < 2**64):
        raise ValueError(f"scale must be a positive number; got {scale!r}.")
