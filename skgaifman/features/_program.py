"""Compiling formulas to a backtracking search.

Code is written from the end: each method is told where to go if its formula holds and if it does
not, and returns the address at which its own code starts.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skgaifman._graph import Signature
from skgaifman._utils.types import Label
from skgaifman.features._machine import END, Op, Program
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

#: Nested loops over all members of a sample. At k=20, one more would take many milliseconds.
MAX_BLIND_LOOPS = 4
MAX_VARIABLES = 24


class _Scope(NamedTuple):
    """Where code stands."""

    bound: dict[Term, int]  # each term that has a value, and the number of loops around its own
    n_loops: int = 0
    n_blind: int = 0  # those that no bound term narrows

    def unbound(self, formula: Formula) -> set[Term]:
        return {term for term in map(Variable, formula.free_variables) if term not in self.bound}

    def n_ties(self, formula: Formula) -> int:
        return sum(t in self.bound for t in formula.terms) if isinstance(formula, Atomic) else 0


class Compiled:
    """A program for tuples of up to ``width`` entities, and what its numbers stand for.

    Other free variables are counted, or without ``counts`` read as existential.
    """

    def __init__(
        self, formulas: Sequence[Formula], signature: Signature, width: int, counts: bool = True
    ) -> None:
        self.constants = sorted({name for formula in formulas for name in constants_of(formula)})
        self.numbers: dict[Term, int] = {Variable(variable(p)): p for p in range(width)}
        self.numbers |= {Constant(name): width + n for n, name in enumerate(self.constants)}
        self.types: dict[Label, int] = {}
        self._signature, self._terms = signature, list[int]()
        self._code = [[0] * 5]  # takes the address END, and is never run
        scope, starts, arities = _Scope(dict.fromkeys(self.numbers, 0)), [], []
        for formula in formulas:
            self._text = f"{str(formula)!r:.200}"
            positions = [p for p in map(position_of, formula.free_variables) if p is not None]
            arities.append(n := max(positions, default=-1) + 1)
            if n > width:
                raise FormulaError(f"{self._text} uses s{n}, but the tuples have {width} entities.")
            starts.append(self._whole(formula, scope, counts))
        arrays = (np.array(some, np.int64) for some in (self._code, starts, self._terms, arities))
        self.program = Program(width, len(self.numbers), *arrays)

    def _whole(self, formula: Formula, scope: _Scope, counts: bool) -> int:
        parts = _parts(self._signature.normalize(formula))
        if counts and (counted := sorted(scope.unbound(formula), key=str)):
            # As a variable stands in two parts, each of its values is tried.
            start = self._search([*parts, *(Equals((v, v)) for v in counted)], scope, None, END)
        else:
            start = self._search(parts, scope, self._emit(Op.COUNT, 0, 0, END, END), END)
        for name in constants_of(formula):
            start = self._emit(Op.ADMIT, self.numbers[Constant(name)], 0, start, start)
        return start

    def _search(self, parts: list[Formula], scope: _Scope, yes: int | None, no: int) -> int:
        """Find values that make all parts true. Without a ``yes``, count all such values."""
        uses = Counter(term for part in parts for term in scope.unbound(part))
        now, later = list[Formula](), list[Formula]()
        for part in parts:
            # The first fact that fits will do for variables that stand nowhere else.
            is_test = all(uses[term] == 1 and self._is_fact(part) for term in scope.unbound(part))
            (now if is_test else later).append(part)
        if later:
            yes = self._loop(later, scope, yes, no)
        elif yes is None:
            yes = self._emit(Op.COUNT, 0, 0, no, no)
        now.sort(key=lambda part: not isinstance(part, Atomic))  # the cheapest first
        for part in reversed(now):
            yes = self._test(part, scope, yes, no)
        return yes

    def _loop(self, parts: list[Formula], scope: _Scope, yes: int | None, no: int) -> int:
        """Try each fact of the atom that bound terms narrow most, or else each member."""
        part = max(parts, key=lambda part: (scope.n_ties(part), self._is_fact(part)))
        n_loops, n_blind = scope.n_loops + 1, scope.n_blind + (not scope.n_ties(part))
        if n_blind > MAX_BLIND_LOOPS or scope.n_loops > MAX_VARIABLES:
            raise FormulaError(
                f"{self._text} costs too much: the limit is {MAX_VARIABLES} variables at once, of "
                f"which {MAX_BLIND_LOOPS} may range over the whole sample. Tie them to the "
                "tuple, or to each other, by atoms."
            )
        new = sorted(scope.unbound(part), key=str)
        if self._is_fact(part):
            loop, parts = self._test(part, scope, END, no), [p for p in parts if p is not part]
        else:
            loop, new = self._emit(Op.EACH, self._number(new[0]), 0, END, no), new[:1]
        inner = _Scope(scope.bound | dict.fromkeys(new, n_loops), n_loops, n_blind)
        self._code[loop][3] = self._search(parts, inner, yes, ~loop)
        return loop

    def _test(self, formula: Formula, scope: _Scope, yes: int, no: int) -> int:
        """Tell whether a normalised formula holds."""
        match formula:
            case Atom(name, terms) if self._is_fact(formula):
                place = max(range(len(terms)), key=lambda at: scope.bound.get(terms[at], -1))
                relation, at = self._signature.relations[name], len(self._terms)
                role = self._signature.schema.role(relation, place, (place + 1) % len(terms))
                coded = list(map(self._number, terms))
                for new in scope.unbound(formula):
                    coded[terms.index(new)] = ~self.numbers[new]
                self._terms += [len(terms), coded[place], *coded]
                return self._emit(Op.FACT, role, at, yes, no)
            case Atom(name, (term,)):
                kind = self.types.setdefault(self._signature.types[name], len(self.types))
                return self._emit(Op.TYPE, kind, self.numbers[term], yes, no)
            case Equals((a, b)) if a != b:
                return self._emit(Op.EQUAL, self.numbers[a], self.numbers[b], yes, no)
            case Equals():
                return yes
            case Not(body):
                return self._test(body, scope, no, yes)
            case Or(parts):
                for part in reversed(parts):
                    no = self._test(part, scope, yes, no)
                return no
            case Exists(_, body):  # each bound variable has a name of its own
                return self._search(_parts(body), scope, yes, no)
        return self._search(_parts(formula), scope, yes, no)

    def _is_fact(self, formula: Formula) -> bool:
        return isinstance(formula, Atom) and formula.relation in self._signature.relations

    def _number(self, term: Term) -> int:
        return self.numbers.setdefault(term, len(self.numbers))

    def _emit(self, operation: Op, a: int, b: int, yes: int, no: int) -> int:
        self._code.append([operation, a, b, yes, no])
        return len(self._code) - 1


def _parts(formula: Formula) -> list[Formula]:
    return list(formula.parts) if isinstance(formula, And) else [formula]
