"""Tarski's definition of truth, by brute force."""

from itertools import product

from skgaifman.logic import And, Atom, Constant, Equals, Exists, Implies, Not, Or
from skgaifman.logic._syntax import constants_of, position_of


def holds(formula, binding, entities, facts, arities=()):
    def true(part, more=()):
        return holds(part, binding | dict(more), entities, facts, arities)

    def entity(term):
        return term.name if isinstance(term, Constant) else binding[term.name]

    match formula:
        case Atom(relation, terms):
            head, *rest = map(entity, terms)
            return (head, binding.get(relation, relation), *rest) in facts
        case Equals((a, b)):
            return entity(a) == entity(b)
        case Not(body):
            return not true(body)
        case And(parts):
            return all(map(true, parts))
        case Or(parts):
            return any(map(true, parts))
        case Implies(premise, conclusion):
            return not true(premise) or true(conclusion)
    ranges = [_range(name, formula, entities, arities) for name in formula.variables]
    cases = (true(formula.body, zip(formula.variables, v, strict=True)) for v in product(*ranges))
    return any(cases) if isinstance(formula, Exists) else all(cases)


def _range(name, formula, entities, arities):
    for part in formula.walk() if arities else ():
        if isinstance(part, Atom) and part.relation == name:
            return [relation for relation in arities if arities[relation] == len(part.terms)]
    return entities


def value(formula, arguments, entities, facts, arities=()):
    """Count the ways to fill the free variables that are not the tuple's."""
    binding = {f"s{i + 1}": entity for i, entity in enumerate(arguments)}
    loose = sorted(formula.free_variables - set(binding))
    if any(position_of(name) is not None for name in loose):
        return 0
    entities = {*entities, *constants_of(formula)}
    return sum(
        holds(formula, binding | dict(zip(loose, values, strict=True)), entities, facts, arities)
        for values in product(entities, repeat=len(loose))
    )
