"""Taking a fact of any arity, and its twins, out of an editable adjacency for a while."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from skgaifman._graph._adjacency import Adjacency, put_back, take_out
from skgaifman._graph._graph import Graph
from skgaifman._graph._index import NO_FACT


@contextmanager
def hiding(graph: Graph, adjacency: Adjacency, fact: int) -> Iterator[None]:
    """Remove the links that only ``fact`` and its twins make, and restore them after.

    ``NO_FACT`` has none.
    """
    roles, removed, weakened = graph.schema.roles, [], []
    hidden = [] if fact == NO_FACT else graph.with_twins(np.array([fact])).facts.tolist()
    for fact in hidden:
        for role in range(*roles.first[graph.facts.relations[fact] :][:2]):
            source, target = graph.facts.arguments[fact, [roles.source[role], roles.target[role]]]
            others = [f for f in graph.index.facts_along(source, role, target) if f not in hidden]
            if not others:
                take_out(adjacency, int(source), role, int(target))
                removed.append((int(source), role))
            elif graph.confidence is not None:
                links = adjacency.links(source, role)
                link = links.start + adjacency.targets[links].searchsorted(target)
                weakened.append((link, adjacency.weights[link]))
                adjacency.weights[link] = graph.confidence[others].max()
    try:
        yield
    finally:
        for link, weight in weakened:
            adjacency.weights[link] = weight
        for source, role in reversed(removed):
            put_back(adjacency, source, role)
