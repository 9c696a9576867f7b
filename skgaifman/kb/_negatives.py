"""False rows, made by corrupting true ones."""

import numpy as np

from skgaifman.kb._graph import Graph, Rows
from skgaifman.kb._index import NO_FACT

#: If nine in ten replacements give known facts, this many tries still fail once in a thousand.
MAX_TRIES = 64


def corrupt(graph: Graph, facts: Rows, n_negatives: int, rng: np.random.Generator) -> Rows:
    """Copy each fact ``n_negatives`` times, each with one place given to a random entity.

    Places are taken in turn. A copy that is a known fact is drawn again, and left out if it
    still is one after ``MAX_TRIES``.
    """
    copies = facts.take(np.repeat(np.arange(len(facts.relations)), n_negatives))
    pending = np.arange(len(copies.relations))
    places = pending % graph.schema.arities[copies.relations]
    for _ in range(MAX_TRIES):
        copies.arguments[pending, places[pending]] = rng.integers(
            len(graph.entities), size=len(pending)
        )
        pending = pending[graph.find(copies.take(pending)) != NO_FACT]
        if not len(pending):
            return copies
    return copies.take(np.delete(np.arange(len(places)), pending))
