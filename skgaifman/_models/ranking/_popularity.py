"""The baseline that held-out facts are measured against: ranking by popularity alone."""

import numpy as np

from skgaifman._graph import Graph, Patterns
from skgaifman._utils.arrays import groups
from skgaifman._utils.types import Floats, Ints

#: An answer that is not among so many most popular ones counts as not found.
N_RANKED = 50


def rank_by_popularity(known: Graph, whole: Graph, held: Ints) -> Floats:
    """Return each held-out fact's filtered reciprocal rank, as the mean over its places.

    An entity's popularity is its count at that place of the relation in the ``known`` graph, plus
    the count that its degree alone would give it.
    """
    degrees = known.adjacency.degrees[:-1].astype(np.float64)
    hubs, shares = np.argsort(-degrees, kind="stable")[:N_RANKED], degrees / max(degrees.sum(), 1)
    found = np.zeros(len(held))
    for relation, at in groups(whole.facts.relations[held]):
        rows, arity = whole.facts.take(held[at]), whole.schema.arities[relation]
        for place in range(arity):
            answers = np.sort(known.facts.arguments[known.facts_of(relation), place])
            some = np.union1d(answers, hubs)
            counts = answers.searchsorted(some, "right") - answers.searchsorted(some)
            top = some[np.argsort(-counts - len(answers) * shares[some], kind="stable")[:N_RANKED]]
            filled = Patterns(rows, np.full(len(at), place)).fill(top)
            ranks = 1 + np.cumsum(~whole.holds(filled).reshape(len(at), len(top)), axis=1)
            found[at] += ((top == rows.arguments[:, [place]]) / ranks).sum(axis=1) / arity
    return found
