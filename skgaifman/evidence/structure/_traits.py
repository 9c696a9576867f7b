"""An entity's *traits*: its facts ``r(., c)``, each known by the group of all who hold it."""

from typing import Any

from skgaifman._graph import Adjacency, count_groups
from skgaifman._utils.kernels import mix, picked, spread, subkernel
from skgaifman._utils.types import Int, Ints


@subkernel
def list_traits(graph: Adjacency, entity: Int, quota: Int, key: Any, traits: Ints) -> Int:
    """Write an entity's traits, or about ``quota`` spread over its roles; return their number."""
    n = 0
    if graph.degrees[entity] > quota:
        quota = max(2 * quota // (count_groups(graph, entity) + 1), 1)
    for group in range(graph.offsets[entity], graph.offsets[entity + 1]):
        links = spread(graph.sizes[group], quota, mix(key, n))
        for i in range(min(links[0], len(traits) - n)):
            traits[n] = graph.back[picked(links, graph.starts[group], i)]
            n += 1
    return n
