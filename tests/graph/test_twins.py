from collections import Counter
from unittest import mock

import networkx as nx
from hypothesis import given
from hypothesis import strategies as st

from skgaifman import KnowledgeBase
from skgaifman._graph import _twins, graph_of
from tests import strategies


@given(st.lists(strategies.rows(entities=strategies.ENTITIES[:3]), min_size=1, max_size=30))
def test_twins_are_the_reversed_facts_of_relations_that_mostly_have_them(facts):
    graph = graph_of(KnowledgeBase(facts))
    facts = graph.decode(slice(None))
    binary = [fact for fact in facts if len(fact) == 3 and fact[0] != fact[2]]
    pairs = [(a, b) for a in binary for b in binary if a[::2] == b[::-2]]
    sizes, counts = Counter(f[1] for f in binary), Counter((a[1], b[1]) for a, b in pairs)
    links = nx.empty_graph(facts)
    for a, b in pairs:
        if counts[a[1], b[1]] >= max(0.6 * sizes[a[1]], 0.6 * sizes[b[1]], 2):
            links.add_edge(a, b)
    with mock.patch.multiple(_twins, TWIN_SHARE=0.6, MIN_TWINS=2):
        units = _twins.twin_groups(*graph.facts[:2], graph.schema.arities)
    found = {frozenset(f for f, u in zip(facts, units, strict=True) if u == own) for own in units}
    assert found == set(map(frozenset, nx.connected_components(links)))
