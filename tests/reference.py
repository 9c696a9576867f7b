"""Slow, obvious twins of the kernels, in sets and dicts."""

import re
from fractions import Fraction
from itertools import combinations, product

ATOM = re.compile(r"(`(?:[^`]|``)*`|\w+)\(([^)]*)\)")


def arguments(fact):
    return (fact[0], *fact[2:])


def ball(facts, entity, depth):
    found = {entity}
    for _ in range(depth):
        found |= {x for fact in facts if found & set(arguments(fact)) for x in arguments(fact)}
    return found


def neighborhood(facts, entities, depth):
    return set().union(*(ball(facts, entity, depth) for entity in entities))


def induced(facts, entities):
    return {fact for fact in facts if set(arguments(fact)) <= entities}


def sample_distribution(facts, entities, k, depth=1):
    """Return the exact chance of every sample, by listing each way to draw it."""
    own = set(entities)
    pools = [sorted(ball(facts, entity, depth) - own) for entity in entities]
    share = k // len(entities) - 1
    ways = list(product(*(combinations(pool, min(share, len(pool))) for pool in pools)))
    chances = {}
    for picks in ways:
        taken = own.union(*picks)
        rest = sorted(set().union(*pools) - taken)
        extras = list(combinations(rest, min(k - len(taken), len(rest))))
        for extra in extras:
            key = frozenset(taken.union(extra))
            chances[key] = chances.get(key, 0) + Fraction(1, len(ways) * len(extras))
    return chances


def groundings(formula, tuple_, facts):
    """List the bindings under which all atoms of a formula are facts, from its text alone."""
    bindings = [{f"s{i + 1}": entity for i, entity in enumerate(tuple_)}]
    for name, terms in ATOM.findall(formula):
        relation = name[1:-1].replace("``", "`") if name.startswith("`") else name
        terms = terms.split(", ")
        if any(term[0] == "s" and int(term[1:]) > len(tuple_) for term in terms):
            return []
        bindings = [
            extended
            for binding in bindings
            for fact in facts
            if fact[1] == relation and (extended := _match(binding, terms, arguments(fact)))
        ]
    return bindings


def _match(binding, terms, values):
    binding = dict(binding)
    pairs = zip(terms, values, strict=True)
    return binding if all(binding.setdefault(term, x) == x for term, x in pairs) else None


def holds(formula, tuple_, facts):
    return bool(groundings(formula, tuple_, facts))


def filtered_rank(score, fact, column, known):
    """Rank one column of a fact, with ties averaged. ``score`` takes a whole fact."""
    entities = {x for row in known for x in arguments(row)}
    rivals = {(*fact[:column], x, *fact[column + 1 :]) for x in entities} - set(known)
    return 1 + sum((score(x) > score(fact)) + (score(x) == score(fact)) / 2 for x in rivals)
