"""Small random graphs for hypothesis."""

from hypothesis import strategies as st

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
