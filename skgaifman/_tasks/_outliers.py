"""The chance that a recorded fact is right, for a model that only scores facts."""

from collections.abc import Callable

import numpy as np

from skgaifman._graph import Graph, Rows
from skgaifman._utils.arrays import groups
from skgaifman._utils.types import Floats

#: The share of errors that every model takes a graph to have.
ERROR_SHARE = 0.02
#: Facts that show how a relation's scores are spread.
N_OF_RELATION = 500
TIE_BREAK = 0.01


def chances_by_rank(graph: Graph, score: Callable[[Rows], Floats], rows: Rows) -> Floats:
    """Judge rows by how common their scores are among errors and facts: a false discovery rate.

    An error has any entity in one place, or another fact's. The scores themselves only break ties.
    """
    from sklearn.isotonic import IsotonicRegression

    scores, found = score(rows), np.zeros(len(rows.relations))
    for relation, at in groups(rows.relations):
        rng, facts = np.random.default_rng(0), graph.facts_of(relation)
        known = graph.facts.take(rng.permutation(facts)[:N_OF_RELATION])
        wrong = known.take(np.arange(n := len(known.relations)))
        places = rng.integers(graph.schema.arities[relation], size=n)
        entities = known.arguments[rng.permutation(n), places]
        entities[::2] = rng.integers(len(graph.entities), size=n)[::2]
        wrong.arguments[np.arange(n), places] = entities
        wrong = wrong.take(~graph.holds(wrong))
        # Two more cases keep each end from certainty.
        x = np.r_[score(known), score(wrong), 0, 1]
        y = np.repeat([1, 0, 1, 0], [n, len(wrong.relations), 1, 1])
        shares = IsotonicRegression(out_of_bounds="clip").fit(x, y).predict(scores[at])
        rates = ERROR_SHARE * (1 - shares) / shares * (n + 1) / (len(wrong.relations) + 1)
        found[at] = np.exp(-rates * (1 - TIE_BREAK * scores[at]))
    return found
