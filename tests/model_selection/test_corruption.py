import numpy as np

from skgaifman import KnowledgeBase
from skgaifman._graph import graph_of
from skgaifman._graph._knowledge_base import as_table
from skgaifman._tasks._findings import decode
from skgaifman.model_selection._corruption import corrupt


def test_a_true_row_that_is_kept_out_of_the_graph_is_no_negative():
    graph = graph_of(KnowledgeBase([("a", "r", "b"), ("b", "r", "c")]))
    true = graph.encode(as_table([("a", "r", "b"), ("a", "r", "c")]))
    copies = corrupt(graph, true.take(slice(1)), 60, np.random.default_rng(0), withheld=true)
    assert set(decode(graph, copies)) == {("a", "r", "a"), ("b", "r", "b"), ("c", "r", "b")}
