"""What makes clauses a Datalog program: one arity for each name, safety, and strata."""

from collections.abc import Sequence

from skgaifman._graph import MAX_ARITY, strata
from skgaifman.logic import Atom, Not, Statement


def check_arities(rules: Sequence[Statement]) -> dict[str, int]:
    """Return the arity of each relation."""
    first: dict[str, tuple[int, int]] = {}
    for rule in rules:
        for atom in rule.atoms():
            arity, line = first.setdefault(atom.relation, (len(atom.terms), rule.line))
            if arity > MAX_ARITY:
                raise rule.refusal(f"has more than {MAX_ARITY} arguments in one atom.")
            if arity != len(atom.terms):
                raise rule.refusal(
                    f"gives {atom.relation!r} {len(atom.terms)} argument(s), but line {line} "
                    f"gives it {arity}. Give each arity a name of its own.",
                )
    return {name: arity for name, (arity, _) in first.items()}


def check_safe(rule: Statement) -> None:
    """Raise unless each variable is in a positive atom. ``_`` in a negated one means "any"."""
    head, body, *_ = rule.without_equalities()
    assert head is not None
    needed = set(head.free_variables)
    for literal in body:
        is_denial = isinstance(literal, Not) and isinstance(literal.body, Atom)
        needed |= {n for n in literal.free_variables if not (is_denial and n.startswith("_#"))}
    for name in sorted(needed.difference(*(a.free_variables for a in body if isinstance(a, Atom)))):
        raise rule.refusal(
            f"is unsafe: the variable {name.partition('#')[0]} is in no positive atom of the body. "
            "Add one that says what it ranges over, or quote it if it is a name.",
        )


def check_stratified(rules: Sequence[Statement], names: Sequence[str]) -> None:
    """Raise if a relation depends on its own negation."""
    uses = [[atom.relation for atom in rule.atoms()] for rule in rules]
    level = strata(names, [(head, used) for head, *body in uses for used in body])
    for rule, (head, *_) in zip(rules, uses, strict=True):
        for atom in (literal.body for literal in rule.body if isinstance(literal, Not)):
            if isinstance(atom, Atom) and level[atom.relation] == level[head]:
                raise rule.refusal(
                    f"is not stratified: it negates {atom.relation!r}, which depends on this "
                    "rule's head. Negate only what does not depend on it."
                )
