"""Small random graphs for hypothesis."""

from functools import cache
from itertools import product

from hypothesis import strategies as st

from skgaifman.logic import And, Atom, Constant, Equals, Exists, Forall, Implies, Not, Or, Variable

ARITIES = {"r": 2, "s": 2, "odd `name": 2, "u": 1, "t": 3}
ENTITIES = [f"e{i}" for i in range(9)]


def rows(relations=tuple(ARITIES), entities=ENTITIES):
    return st.one_of([_facts(relation, tuple(entities)) for relation in relations])


@cache
def _facts(relation, entities):
    """One draw from a list takes far less time than one for each argument."""
    every = product(entities, repeat=ARITIES[relation])
    return st.sampled_from([(head, relation, *rest) for head, *rest in every])


def graphs(max_size=25):
    """Half are binary throughout, which kernels treat apart."""
    kinds = tuple(ARITIES), ("r", "s", "odd `name")
    return st.one_of([st.lists(rows(kind), min_size=1, max_size=max_size) for kind in kinds])


def asked(facts):
    """Rows to ask about: known facts, other rows, and rows with an unseen entity."""
    relations = sorted({fact[1] for fact in facts})
    one = st.sampled_from(facts) | rows(relations, [*ENTITIES, "unseen"])
    return st.lists(one, min_size=1, max_size=6)


def formulas(variables=("s1", "s2", "x", "y"), constants=("e0", "e1"), arities=ARITIES):
    """Any variable may be free, bound, or bound again inside its own scope."""
    terms = [*map(Variable, variables), *map(Constant, constants)]
    term = st.sampled_from(terms)
    by_relation = [
        st.sampled_from([Atom(relation, some) for some in product(terms, repeat=arity)])
        for relation, arity in sorted(arities.items())
    ]
    atoms = st.one_of(by_relation)
    names = st.lists(st.sampled_from(variables), min_size=1, max_size=2, unique=True).map(tuple)

    def extend(part):
        parts = st.lists(part, min_size=2, max_size=3).map(tuple)
        quantified = st.builds(Exists, names, part) | st.builds(Forall, names, part)
        joined = parts.map(And) | parts.map(Or) | st.builds(Implies, part, part)
        return quantified | joined | part.map(Not) | st.builds(Exists, names, parts.map(And))

    return st.recursive(atoms | st.tuples(term, term).map(Equals), extend, max_leaves=6)


def dense_graphs():
    """Few entities, so that formulas hold; and every relation and constant of `formulas`."""
    base = [("e0", "r", "e1"), ("e1", "s", "e2"), ("e2", "odd `name", "e0"), ("e3", "u")]
    more = st.lists(rows(entities=ENTITIES[:5]), min_size=4, max_size=25)
    return more.map(lambda some: [*base, ("e0", "t", "e3", "e1"), *some])
