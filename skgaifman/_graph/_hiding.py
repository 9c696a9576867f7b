"""Taking one fact of any arity out of an editable adjacency for a while."""

from collections.abc import Iterator
from contextlib import contextmanager

from skgaifman._graph._adjacency import Adjacency, put_back, take_out
from skgaifman._graph._graph import Graph
from skgaifman._graph._index import NO_FACT


@contextmanager
def hiding(graph: Graph, adjacency: Adjacency, fact: int) -> Iterator[None]:
    """Remove the links that only ``fact`` makes, and restore them after. ``NO_FACT`` has none."""
    roles, removed, weakened = graph.schema.roles, [], []
    own = () if fact == NO_FACT else range(*roles.first[graph.facts.relations[fact] :][:2])
    for role in own:
        source, target = graph.facts.arguments[fact, [roles.source[role], roles.target[role]]]
        others = graph.index.facts_along(source, role, target)
        others = others[others != fact]
        if not len(others):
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
        for source, role in removed:
            put_back(adjacency, source, role)
