"""What makes clauses a Datalog program: one arity for each name, safety, and strata."""

from collections.abc import Iterator, Sequence
from graphlib import TopologicalSorter

from scipy import sparse
from scipy.sparse.csgraph import connected_components

from skgaifman._graph import MAX_ARITY
from skgaifman.logic import Atom, Equals, Formula, Not, ProgramError, Statement, Term, Variable


def refusal(rule: Statement, problem: str) -> ProgramError:
    """Make the error for one clause."""
    return ProgramError(f"line {rule.line}: {rule.unsupported or str(rule):.200} {problem}")


def atoms_of(rule: Statement) -> Iterator[Atom]:
    """Yield the head, and the atoms of the body, negated or not."""
    for literal in (rule.head, *rule.body):
        if isinstance(atom := literal.body if isinstance(literal, Not) else literal, Atom):
            yield atom


def check_arities(rules: Sequence[Statement]) -> dict[str, int]:
    """Return the arity of each relation."""
    first: dict[str, tuple[int, int]] = {}
    for rule in rules:
        for atom in atoms_of(rule):
            arity, line = first.setdefault(atom.relation, (len(atom.terms), rule.line))
            if arity > MAX_ARITY:
                raise refusal(rule, f"has more than {MAX_ARITY} arguments in one atom.")
            if arity != len(atom.terms):
                raise refusal(
                    rule,
                    f"gives {atom.relation!r} {len(atom.terms)} argument(s), but line {line} "
                    f"gives it {arity}. Give each arity a name of its own.",
                )
    return {name: arity for name, (arity, _) in first.items()}


def without_equalities(rule: Statement) -> Statement:
    """Substitute for each ``X = term``. Only equalities of two constants are left."""
    for at, literal in enumerate(rule.body):
        if isinstance(literal, Equals) and literal.free_variables:
            old, new = sorted(literal.terms, key=lambda term: not isinstance(term, Variable))
            rest = (rule.head, *rule.body[:at], *rule.body[at + 1 :])
            head, *body = (substituted(part, {old: new}) for part in rest if part)
            assert isinstance(head, Atom)
            return without_equalities(rule._replace(head=head, body=tuple(body)))
    return rule


def substituted(literal: Formula, values: dict[Term, Term]) -> Formula:
    """Put terms in place of others."""
    if isinstance(literal, Not):
        return Not(substituted(literal.body, values))
    assert isinstance(literal, Atom | Equals)
    terms = tuple(values.get(term, term) for term in literal.terms)
    return Atom(literal.relation, terms) if isinstance(literal, Atom) else Equals(terms)  # type: ignore[arg-type]


def check_safe(rule: Statement) -> None:
    """Raise unless each variable is in a positive atom. ``_`` in a negated one means "any"."""
    head, body, *_ = without_equalities(rule)
    assert head is not None
    needed = set(head.free_variables)
    for literal in body:
        is_denial = isinstance(literal, Not) and isinstance(literal.body, Atom)
        needed |= {n for n in literal.free_variables if not (is_denial and n.startswith("_#"))}
    for name in sorted(needed.difference(*(a.free_variables for a in body if isinstance(a, Atom)))):
        raise refusal(
            rule,
            f"is unsafe: the variable {name.partition('#')[0]} is in no positive atom of the body. "
            "Add one that says what it ranges over, or quote it if it is a name.",
        )


def check_stratified(rules: Sequence[Statement], names: Sequence[str]) -> None:
    """Raise if a relation depends on its own negation."""
    code = {name: at for at, name in enumerate(names)}
    uses = [[code[atom.relation] for atom in atoms_of(rule)] for rule in rules]
    level = strata(len(names), [(head, used) for head, *body in uses for used in body])
    for rule, (head, *_) in zip(rules, uses, strict=True):
        for atom in (literal.body for literal in rule.body if isinstance(literal, Not)):
            if isinstance(atom, Atom) and level[code[atom.relation]] == level[head]:
                raise refusal(
                    rule,
                    f"is not stratified: it negates {atom.relation!r}, which depends on this "
                    "rule's head. Negate only what does not depend on it.",
                )


def strata(n_relations: int, uses: Sequence[tuple[int, int]]) -> list[int]:
    """Number the relations so that each comes after those it uses, or with them if on a cycle."""
    if not uses:
        return list(range(n_relations))
    edges = sparse.csr_matrix(
        ([True] * len(uses), tuple(zip(*uses, strict=True))), shape=(n_relations, n_relations)
    )
    component = connected_components(edges, connection="strong")[1].tolist()
    order: TopologicalSorter[int] = TopologicalSorter(dict.fromkeys(component, ()))
    for user, used in uses:
        if component[user] != component[used]:
            order.add(component[user], component[used])
    level = {c: at for at, c in enumerate(order.static_order())}
    return [level[c] for c in component]
