"""Small random graphs for hypothesis."""

from hypothesis import strategies as st

from skgaifman.logic import And, Atom, Constant, Equals, Exists, Forall, Implies, Not, Or, Variable

ARITIES = {"r": 2, "s": 2, "odd `name": 2, "u": 1, "t": 3}
ENTITIES = [f"e{i}" for i in range(9)]


def rows(relations=tuple(ARITIES), entities=ENTITIES):
    def of(relation):
        arguments = st.tuples(*[st.sampled_from(entities)] * ARITIES[relation])
        return arguments.map(lambda a: (a[0], relation, *a[1:]))

    return st.sampled_from(relations).flatmap(of)


def graphs(max_size=25):
    """Half are binary throughout, which kernels treat apart."""
    kinds = st.sampled_from([tuple(ARITIES), ("r", "s", "odd `name")])
    return kinds.flatmap(lambda kind: st.lists(rows(kind), min_size=1, max_size=max_size))


def asked(facts):
    """Rows to ask about: known facts, other rows, and rows with an unseen entity."""
    relations = sorted({fact[1] for fact in facts})
    one = st.sampled_from(facts) | rows(relations, [*ENTITIES, "unseen"])
    return st.lists(one, min_size=1, max_size=6)


def formulas(variables=("s1", "s2", "x", "y"), constants=("e0", "e1"), arities=ARITIES):
    """Any variable may be free, bound, or bound again inside its own scope."""
    term = st.sampled_from([*map(Variable, variables), *map(Constant, constants)])
    atoms = st.sampled_from(sorted(arities)).flatmap(
        lambda r: st.tuples(*[term] * arities[r]).map(lambda terms: Atom(r, terms))
    )
    names = st.lists(st.sampled_from(variables), min_size=1, max_size=2, unique=True).map(tuple)

    def extend(part):
        parts = st.lists(part, min_size=2, max_size=3).map(tuple)
        quantified = st.builds(Exists, names, part) | st.builds(Forall, names, part)
        joined = parts.map(And) | parts.map(Or) | st.builds(Implies, part, part)
        return quantified | joined | part.map(Not) | st.builds(Exists, names, parts.map(And))

    return st.recursive(atoms | atoms | st.tuples(term, term).map(Equals), extend, max_leaves=6)


def dense_graphs():
    """Few entities, so that formulas hold; and every relation and constant of `formulas`."""
    base = [("e0", "r", "e1"), ("e1", "s", "e2"), ("e2", "odd `name", "e0"), ("e3", "u")]
    more = st.lists(rows(entities=ENTITIES[:5]), min_size=4, max_size=25)
    return more.map(lambda some: [*base, ("e0", "t", "e3", "e1"), *some])
