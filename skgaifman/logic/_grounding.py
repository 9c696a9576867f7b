"""Finding the facts that make a formula true among a few facts."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from skgaifman._utils.types import Fact, Label
from skgaifman.logic._normal import clauses
from skgaifman.logic._syntax import Atom, Equals, Formula, Not, Term, Variable

Binding = dict[Term, Label]


class Structure(NamedTuple):
    """Entities, and the facts among them by the name of their relation."""

    entities: Collection[Label]
    facts: Mapping[str, Sequence[Fact]]


def groundings(formula: Formula, binding: Binding, inside: Structure) -> Iterator[list[Fact]]:
    """Yield the facts of each way in which a normalised formula holds.

    ``binding`` has the tuple's variables and all constants. Other variables are existential.
    """
    for atoms, conditions in clauses(formula):
        names = {name for condition in conditions for name in condition.free_variables}
        for matched, facts in _match(atoms, binding, inside):
            loose = [term for term in map(Variable, names) if term not in matched]
            for values in product(inside.entities, repeat=len(loose)):
                whole = matched | dict(zip(loose, values, strict=True))
                if all(_holds(condition, whole, inside) for condition in conditions):
                    yield facts
                    break


def _match(
    atoms: Sequence[Atom], binding: Binding, inside: Structure
) -> Iterator[tuple[Binding, list[Fact]]]:
    if not atoms:
        yield binding, []
        return
    for fact in inside.facts.get(atoms[0].relation, ()):
        extended = dict(binding)
        pairs = zip(atoms[0].terms, (fact[0], *fact[2:]), strict=True)
        if all(extended.setdefault(term, entity) == entity for term, entity in pairs):
            for whole, facts in _match(atoms[1:], extended, inside):
                yield whole, [fact, *facts]


def _holds(condition: Formula, binding: Binding, inside: Structure) -> bool:
    if isinstance(condition, Equals):
        return binding[condition.terms[0]] == binding[condition.terms[1]]
    assert isinstance(condition, Not)
    return next(groundings(condition.body, binding, inside), None) is None
