"""Formulas checked against a graph's relations, and reduced to what evaluators must know."""

import difflib
from collections.abc import Collection, Mapping
from itertools import count, product
from math import prod
from typing import NamedTuple

from skgaifman.logic._parser import FormulaError
from skgaifman.logic._syntax import (
    And,
    Atom,
    Atomic,
    Exists,
    Forall,
    Formula,
    Implies,
    Not,
    Or,
    Quantified,
    Term,
    Variable,
    substituted,
)

#: Atoms in a formula once its quantifiers over relations are spelled out.
MAX_ATOMS = 50_000
MAX_CLAUSES = 2000


def normalize(formula: Formula, arities: Mapping[str, int], types: Collection[str]) -> Formula:
    """Return an equivalent formula of `And`, `Or`, `Exists`, and `Not` of atoms or of `Exists`.

    Each bound variable gets a name of its own, and a quantifier over relations becomes an `Or`
    over those of ``arities``. An atom may also name one of ``types``.
    """
    return _Normalizer(arities, types).visit(formula, True, {}, {})


class _Normalizer:
    def __init__(self, arities: Mapping[str, int], types: Collection[str]) -> None:
        self.arities, self.types, self.fresh, self.n_atoms = arities, types, count(), 0

    def visit(
        self, formula: Formula, true: bool, renamed: dict[Term, Term], chosen: dict[str, str]
    ) -> Formula:
        """Normalise a formula, or its negation. ``chosen`` has each relation variable's value."""
        match formula:
            case Not(body):
                return self.visit(body, not true, renamed, chosen)
            case Implies(premise, conclusion):
                return self.visit(Or((Not(premise), conclusion)), true, renamed, chosen)
            case Forall(variables, body):
                return self.visit(Exists(variables, Not(body)), not true, renamed, chosen)
            case And(parts) | Or(parts):
                kind = And if isinstance(formula, And) == true else Or
                return _joined(kind, [self.visit(part, true, renamed, chosen) for part in parts])
            case Exists():
                return self._exists(formula, true, renamed, chosen)
        assert isinstance(formula, Atomic)
        self.n_atoms += 1
        if self.n_atoms > MAX_ATOMS:
            raise FormulaError(
                f"The formula has more than {MAX_ATOMS:,} atoms once its quantifiers over "
                "relations are spelled out. Quantify over fewer."
            )
        literal = substituted(formula, renamed, chosen)
        if isinstance(formula, Atom):
            self._check(literal.relation, formula)
        return literal if true else Not(literal)

    def _exists(
        self, formula: Exists, true: bool, renamed: dict[Term, Term], chosen: dict[str, str]
    ) -> Formula:
        free = formula.body.free_variables
        ranges = {}
        for name in formula.variables:
            if arities := _arities_as_relation(name, formula.body):
                if len(arities) > 1 or name in free:
                    raise FormulaError(
                        f"{name!r} stands for a relation in {str(formula)!r:.200}, so it must have "
                        "one arity, and cannot be an argument. Rename one of its uses."
                    )
                ranges[name] = [r for r, arity in self.arities.items() if arity in arities]
        cases: list[Formula] = []
        for values in product(*ranges.values()):
            names = {v: f"{v}#{next(self.fresh)}" for v in formula.variables if v in free}
            terms: dict[Term, Term] = {Variable(old): Variable(new) for old, new in names.items()}
            relations = chosen | dict(zip(ranges, values, strict=True))
            body = self.visit(formula.body, True, renamed | terms, relations)
            case = Exists(tuple(names.values()), body)
            cases.append(case if true else Not(case))
        return _joined(Or if true else And, cases)

    def _check(self, relation: str, atom: Atom) -> None:
        arity = self.arities.get(relation, 1 if relation in self.types else None)
        if arity is None:
            nearest = difflib.get_close_matches(relation, [*self.arities, *self.types])
            hint = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
            raise FormulaError(f"Unknown relation {relation!r} in {atom}.{hint}")
        if arity != len(atom.terms):
            raise FormulaError(
                f"Relation {relation!r} has arity {arity}, but {atom} gives it {len(atom.terms)} "
                "argument(s)."
            )


def _arities_as_relation(name: str, formula: Formula) -> set[int]:
    if isinstance(formula, Atom) and formula.relation == name:
        return {len(formula.terms)}
    if isinstance(formula, Quantified) and name in formula.variables:
        return set()
    return set().union(*(_arities_as_relation(name, child) for child in formula.children))


def _joined(kind: type[And] | type[Or], parts: list[Formula]) -> Formula:
    flat = [inner for part in parts for inner in (part.children if type(part) is kind else [part])]
    return flat[0] if len(flat) == 1 else kind(tuple(flat))


class Clause(NamedTuple):
    """A conjunction whose variables, but for the free ones, are existential."""

    atoms: tuple[Atom, ...] = ()
    conditions: tuple[Formula, ...] = ()  # equalities and negations


def clauses(formula: Formula) -> list[Clause]:
    """Write a normalised formula as a disjunction of clauses."""
    match formula:
        case Atom():
            return [Clause(atoms=(formula,))]
        case Exists(_, body):
            return clauses(body)
        case Or(parts):
            found = [clause for part in parts for clause in clauses(part)]
            _check_cases(len(found))
            return found
        case And(parts):
            choices = [clauses(part) for part in parts]
            _check_cases(prod(map(len, choices)))
            return [
                Clause(sum((c.atoms for c in some), ()), sum((c.conditions for c in some), ()))
                for some in product(*choices)
            ]
    return [Clause(conditions=(formula,))]


def _check_cases(n: int) -> None:
    if n > MAX_CLAUSES:
        raise FormulaError(
            f"The formula splits into {n:,} cases; the limit is {MAX_CLAUSES:,}. Use fewer `|`."
        )
