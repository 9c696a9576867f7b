"""Compiling formulas to programs over bit sets.

A *register* is a set of a sample's members: the values left for one variable. Code for a formula
removes those values of which it is false. So the innermost variable is done 64 values at a time,
and an outer one loops only over what its atoms leave.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skgaifman._graph import Schema, Signature
from skgaifman._utils.types import Label
from skgaifman.features._machine import ANY, VECTOR, Op, Program
from skgaifman.logic import (
    And,
    Atom,
    Atomic,
    Constant,
    Equals,
    Exists,
    Formula,
    FormulaError,
    Not,
    Or,
    Term,
    Variable,
    constants_of,
    position_of,
    variable,
)

#: Nested loops over all members of a sample. At k=20, one more would take milliseconds a sample.
MAX_BLIND_LOOPS = 3
MAX_VARIABLES = 24


class Compiled(NamedTuple):
    """A program, and the names that must be looked up in the graph that it runs on."""

    program: Program
    constants: list[str]
    types: list[Label]


def compile_formulas(
    formulas: Sequence[Formula], schema: Schema, signature: Signature, width: int
) -> Compiled:
    """Compile formulas for tuples of up to ``width`` entities. Other free variables are counted."""
    own = [constants_of(formula) for formula in formulas]
    names = sorted({name for some in own for name in some})
    fixed: dict[Term, int] = {Variable(variable(p)): p for p in range(width)}
    fixed |= {Constant(name): width + i for i, name in enumerate(names)}
    writer, starts, arities = _Writer(schema, signature), [0], []
    for formula in formulas:
        positions = {name: position_of(name) for name in formula.free_variables}
        arities.append(max((p + 1 for p in positions.values() if p is not None), default=0))
        if arities[-1] > width:
            raise FormulaError(
                f"{str(formula)!r:.200} uses s{arities[-1]}, but the tuples have {width} entities."
            )
        writer.write(formula, [name for name, p in sorted(positions.items()) if p is None], fixed)
        starts.append(len(writer.code))
    program = Program(
        np.array(writer.code, dtype=np.int64).reshape(-1, 4),
        np.array(starts),
        np.array(writer.terms, dtype=np.int64),
        np.array(arities, dtype=np.int64),
        np.cumsum([0, *map(len, own)]),
        np.array([fixed[Constant(name)] for some in own for name in some], dtype=np.int64),
        width,
        max(writer.size, len(fixed) + MAX_VARIABLES + 2),
    )
    return Compiled(program, names, [signature.types[name] for name in writer.types])


class _Scope(NamedTuple):
    """Where code stands: the bound terms, and the variable that register ``register`` is for."""

    bound: dict[Term, int]
    vector: Variable | None
    register: int
    n_blind: int = 0  # enclosing loops that no bound term narrows
    is_blind: bool = False  # whether a loop over `vector` would be one

    def term(self, term: Term) -> int:
        return VECTOR if term == self.vector else self.bound.get(term, ANY)

    def spare(self) -> "_Scope":
        return self._replace(register=self.register + 1)


class _Writer:
    def __init__(self, schema: Schema, signature: Signature) -> None:
        self.schema, self.signature = schema, signature
        self.code: list[list[int]] = []
        self.terms: list[int] = []
        self.types: dict[str, int] = {}
        self.size = 1

    def write(self, formula: Formula, counted: list[str], fixed: dict[Term, int]) -> None:
        self.text, self.n_fixed = f"{str(formula)!r:.200}", len(fixed)
        self._emit(Op.ONE, 0)
        self._count(counted, _parts(self.signature.normalize(formula)), _Scope(fixed, None, 0))

    def _emit(self, operation: Op, register: int, a: int = 0, b: int = 0) -> list[int]:
        self.size = max(self.size, register + 1)
        self.code.append([operation, register, a, b])
        return self.code[-1]

    def _count(self, names: list[str], parts: list[Formula], scope: _Scope) -> None:
        """Add the ways in which the register's values and ``names`` make all parts true."""
        parts, skips = self._narrow(names, parts, scope)
        if names:
            loop, scope = self._open(scope)
            self._count(*self._choose(names, parts, scope))
            self._close(loop)
        else:
            self._emit(Op.COUNT, scope.register)
        self._land(skips)

    def _exists(self, names: list[str], parts: list[Formula], scope: _Scope) -> None:
        """Keep the register's values for which some values of ``names`` make all parts true."""
        parts, skips = self._narrow(names, parts, scope)
        # A variable that stands once, in an atom, has been settled by that atom alone.
        uses = [t for part in parts for f in part.walk() if isinstance(f, Atomic) for t in f.terms]
        open_ = {Variable(name) for name in names if uses.count(Variable(name)) > 1}
        parts = [p for p in parts if not isinstance(p, Atom) or open_.intersection(p.terms)]
        free = frozenset().union(*(part.free_variables for part in parts))
        if parts:
            depends = scope.vector is not None and scope.vector.name in free
            loop, inner = self._open(scope if depends else scope._replace(vector=None))
            self._exists(*self._choose([name for name in names if name in free], parts, inner))
            number = inner.bound[scope.vector] if depends and scope.vector else 0
            self._emit(Op.DROP if depends else Op.NEED, scope.register, scope.register + 1, number)
            self._close(loop)
        self._land(skips)

    def _narrow(
        self, names: list[str], parts: list[Formula], scope: _Scope
    ) -> tuple[list[Formula], list[list[int]]]:
        """Apply the parts that need none of ``names``, and all atoms; return those that do."""
        later = [part for part in parts if part.free_variables.intersection(names)]
        now = [part for part in parts if isinstance(part, Atom) or part not in later]
        skips = []
        for part in sorted(now, key=lambda part: not isinstance(part, Atomic)):
            self._filter(part, scope)
            skips.append(self._emit(Op.SKIP, scope.register))
        return later, skips

    def _choose(
        self, names: list[str], parts: list[Formula], scope: _Scope
    ) -> tuple[list[str], list[Formula], _Scope]:
        """Give a full register to the variable that bound terms narrow most."""
        tied = [p for p in parts if isinstance(p, Atomic) and scope.bound.keys() & set(p.terms)]
        ties = {name: sum(name in part.free_variables for part in tied) for name in names}
        name = max(names, key=ties.__getitem__)
        scope = scope.spare()._replace(vector=Variable(name), is_blind=not ties[name])
        self._emit(Op.FILL, scope.register)
        return [other for other in names if other != name], parts, scope

    def _open(self, scope: _Scope) -> tuple[int | None, _Scope]:
        """Start a loop over the register's values, if it has a variable."""
        if scope.vector is None:
            return None, scope
        number, n_blind = len(scope.bound), scope.n_blind + scope.is_blind
        if n_blind > MAX_BLIND_LOOPS or number - self.n_fixed >= MAX_VARIABLES:
            raise FormulaError(
                f"{self.text} costs too much: the limit is {MAX_VARIABLES} variables at once, of "
                f"which {MAX_BLIND_LOOPS + 1} may range over the whole sample. Tie them to the "
                "tuple, or to each other, by atoms."
            )
        self._emit(Op.START, scope.register, number)
        self._emit(Op.NEXT, scope.register, number)
        bound = scope.bound | {scope.vector: number}
        return len(self.code) - 1, _Scope(bound, None, scope.register, n_blind)

    def _close(self, loop: int | None) -> None:
        if loop is not None:
            self._emit(Op.JUMP, 0, 0, loop)
            self._land([self.code[loop]])

    def _land(self, jumps: list[list[int]]) -> None:
        for jump in jumps:
            jump[3] = len(self.code)

    def _filter(self, formula: Formula, scope: _Scope) -> None:
        """Keep the register's values of which a normalised formula is true."""
        match formula:
            case Atom():
                self._atom(formula, scope)
            case Equals((a, b)):
                self._emit(Op.EQUAL, scope.register, scope.term(a), scope.term(b))
            case Exists(names, body):
                self._exists(list(names), _parts(body), scope)
            case And(parts):
                self._exists([], list(parts), scope)
            case Not(body):
                self._emit(Op.COPY, scope.register + 1, scope.register)
                self._filter(body, scope.spare())
                self._emit(Op.REMOVE, scope.register, scope.register + 1)
            case Or(parts):
                self._filter(Not(And(tuple(map(Not, parts)))), scope)

    def _atom(self, atom: Atom, scope: _Scope) -> None:
        terms = [scope.term(term) for term in atom.terms]
        if atom.relation not in self.signature.relations:
            number = self.types.setdefault(atom.relation, len(self.types))
            self._emit(Op.TYPE, scope.register, number, terms[0])
            return
        relation, place = self.signature.relations[atom.relation], terms.index(max(terms))
        role = self.schema.role(relation, place, (place + 1) % len(terms))
        self._emit(Op.FACT, scope.register, role, len(self.terms))
        self.terms += [len(terms), terms[place], *terms]


def _parts(formula: Formula) -> list[Formula]:
    return list(formula.parts) if isinstance(formula, And) else [formula]
