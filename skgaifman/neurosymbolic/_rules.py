"""Rules as the user gives them, a `Program` or formulas, in the form that each method needs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from string import ascii_uppercase
from typing import Any, TypeAlias

from skgaifman.logic import (
    And,
    Atom,
    Atomic,
    Constant,
    Equals,
    Exists,
    Forall,
    Formula,
    Implies,
    Not,
    Rule,
    Statement,
    Term,
    Variable,
    clauses,
    normalize,
    parse,
    parse_prolog,
)
from skgaifman.reasoning import Program

#: A Program or its text, a formula or its text, a Rule, a list of those, or None.
Rules: TypeAlias = Any


def _each(rules: Rules) -> Iterator[Statement | Formula]:
    if isinstance(rules, str) and re.search(r"(?m)\)\s*:-|\.\s*(%.*)?$", rules):
        rules = Program(rules)
    if isinstance(rules, Program):
        yield from (statement for statement in parse_prolog(str(rules)) if statement.head)
    elif isinstance(rules, str | Formula | Rule):
        yield rules if isinstance(rules, Formula) else parse(str(rules))
    elif isinstance(rules, Iterable):
        for rule in rules:
            yield from _each(rule)
    elif rules is not None:
        raise TypeError(f"Rules are a Program, a formula, or a list of those; got {rules!r:.80}.")


def as_formulas(rules: Rules) -> list[Formula]:
    """Return closed formulas. Free variables are universal."""
    closed = []
    for rule in _each(rules):
        if isinstance(rule, Statement):
            assert rule.head
            rule = (
                Implies(And(tuple(map(_closed_denial, rule.body))), rule.head)
                if rule.body
                else rule.head
            )
        free = tuple(sorted(rule.free_variables))
        closed.append(Forall(free, rule) if free else rule)
    return closed


def _closed_denial(literal: Formula) -> Formula:
    """Prolog's ``_`` in a negated atom means "for no entity"."""
    blanks = tuple(sorted(name for name in literal.free_variables if name.startswith("_#")))
    return Not(Exists(blanks, literal.body)) if isinstance(literal, Not) and blanks else literal


def as_clauses(rules: Rules) -> list[Statement]:
    """Return Datalog clauses. A formula must be an implication with an atom as its conclusion."""
    found = []
    for rule in _each(rules):
        found += [rule] if isinstance(rule, Statement) else _clauses_of(rule)
    return found


def _clauses_of(formula: Formula) -> list[Statement]:
    rule = formula
    while isinstance(rule, Forall):
        rule = rule.body
    if isinstance(rule, Implies) and isinstance(head := rule.conclusion, Atom):
        arities = {a.relation: len(a.terms) for a in rule.walk() if isinstance(a, Atom)}
        bodies = [c.atoms + c.conditions for c in clauses(normalize(rule.premise, arities, ()))]
        if all(isinstance(x.body if isinstance(x, Not) else x, Atomic) for b in bodies for x in b):
            return [clause(head, body) for body in bodies]
    raise ValueError(f"{formula} is no rule. Write it like parent(x, y) -> child(y, x).")


def clause(head: Atom, body: Sequence[Formula]) -> Statement:
    """Make a clause whose variables are A, B, C and so on, so that equal rules read the same."""
    names: dict[Term, Term] = {}

    def name(term: Term) -> Term:
        lap, letter = divmod(len(names), len(ascii_uppercase))
        fresh = Variable(f"{ascii_uppercase[letter]}{lap or ''}")
        return names.setdefault(term, fresh) if isinstance(term, Variable) else term

    def rename(literal: Any) -> Any:
        if isinstance(literal, Not):
            return Not(rename(literal.body))
        terms: Any = tuple(map(name, literal.terms))
        return Atom(literal.relation, terms) if isinstance(literal, Atom) else Equals(terms)

    return Statement(rename(head), tuple(map(rename, body)))


def as_program(rules: Iterable[Statement], optional: Iterable[Any] = ()) -> Program:
    """Join clauses, without repeats. An ``optional`` relation needs no facts."""
    declared = (Statement(None, (Atom("dynamic", (Constant(str(r)),)),)) for r in optional)
    rules = [*rules, *declared]
    return Program("".join(f"{rule}\n" for rule in dict.fromkeys(map(str, rules))))


def horn_rules(rules: Rules) -> list[list[Atom]]:
    """Return the atoms of each rule, head first. All must be positive, binary and free of names."""
    found: list[Any] = []
    for rule in as_clauses(rules):
        found.append(atoms := [rule.head, *rule.body])
        if not rule.body or not all(
            isinstance(a, Atom) and len(a.terms) == len(a.free_variables) == 2 for a in atoms
        ):
            raise ValueError(
                f"{rule} does not suit this method. Each atom must be positive, and have two "
                "different variables as its arguments."
            )
        as_program([clause(atoms[0], atoms[1:])])  # type: ignore[arg-type]  # refuses an unsafe one
    return found


def with_relations(template: Sequence[Atom], relations: Iterable[Any]) -> Statement:
    """Put a relation in each atom of a template."""
    head, *body = (Atom(str(r), a.terms) for a, r in zip(template, relations, strict=True))
    return clause(head, body)
