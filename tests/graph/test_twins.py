from collections import Counter
from unittest import mock

import networkx as nx
from hypothesis import given
from hypothesis import strategies as st

from skgaifman import KnowledgeBase
from skgaifman._graph import _twins, graph_of
from tests import reference, strategies


@given(st.lists(strategies.rows(entities=strategies.ENTITIES[:3]), min_size=1, max_size=30))
def test_twins_are_the_repeated_facts_of_relations_that_mostly_have_them(facts):
    graph = graph_of(KnowledgeBase(facts))
    facts = graph.decode(slice(None))
    own = [fact for fact in facts if len(fact) != 3 or fact[0] != fact[2]]
    sizes, ends = Counter(f[1] for f in own), {f: reference.arguments(f) for f in facts}
    pairs = [(a, b, 0) for a in facts for b in facts if ends[a] == ends[b] and a[1] != b[1]]
    pairs += [(a, b, 1) for a in facts for b in facts if len(a) == 3 and ends[a] == ends[b][::-1]]
    counts = Counter((a[1], b[1], way) for a, b, way in pairs if a in own)
    links = nx.empty_graph(facts)
    for a, b, way in pairs:
        if counts[a[1], b[1], way] >= max(0.6 * sizes[a[1]], 0.6 * sizes[b[1]], 2):
            links.add_edge(a, b)
    with mock.patch.object(_twins, "MIN_TWINS", 2):
        twins = _twins.find_twins(graph.to_table(), share=0.6)
    units = _twins.twin_groups(*graph.facts[:2], twins)
    found = {frozenset(f for f, u in zip(facts, units, strict=True) if u == own) for own in units}
    assert found == set(map(frozenset, nx.connected_components(links)))
