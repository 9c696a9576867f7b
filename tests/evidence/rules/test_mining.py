import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from skgaifman.evidence.rules._mining import END, LENGTH_PENALTY, mine_paths, reversed_paths
from skgaifman.evidence.rules._trie import build_trie
from tests.evidence.rules import plain


def unpadded(sequences):
    return [tuple(role for role in row if role != END) for row in sequences.tolist()]


@given(plain.graphs(max_size=14), st.integers(1, 5))
def test_finds_the_simple_paths_that_two_facts_share_best_first(facts, max_length):
    graph, pairs = plain.adjacency(facts), np.array([(h, t) for h, r, t in facts if r == 1])
    mined, n_met = mine_paths(graph, 2, pairs, max_length, 10**6, seed=0)
    supports = plain.supports(facts, 1, max_length)
    assert sorted(unpadded(mined)) == sorted(path for path, n in supports.items() if n >= 2)
    assert n_met.tolist() == [sum(len(p) == n for p in supports) for n in range(max_length + 1)]
    worth = [supports[path] / LENGTH_PENALTY ** len(path) for path in unpadded(mined)]
    assert worth == sorted(worth, reverse=True)
    backwards = [tuple(role ^ 1 for role in path[::-1]) for path in unpadded(mined)]
    assert unpadded(reversed_paths(mined, graph.reverse)) == backwards


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=3).map(tuple)))
def test_a_trie_holds_each_beginning_once(paths):
    padded = np.array([[*path, END, END][:3] for path in paths], dtype=int).reshape(-1, 3)
    trie, nodes = build_trie(padded)
    assert [tuple(trie.path(node)) for node in nodes] == paths
    assert len(trie.roles) == 1 + len({path[:n] for path in paths for n in (1, 2, 3)})
