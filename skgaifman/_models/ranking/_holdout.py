"""Which facts a fit holds out, round by round."""

from typing import NamedTuple

import numpy as np

from skgaifman._graph import Graph
from skgaifman._utils.arrays import distinct, first_of_each
from skgaifman._utils.types import Ints

#: Less starves training; more makes a round's graph unlike the one that the model is used on.
HOLDOUT_SHARE = 0.1
#: In a graph of twenty facts, a tenth would be too few to learn anything from.
MIN_ROUND = 4


class Effort(NamedTuple):
    """How much a fit holds out. Each round mines the graph again."""

    n_facts: int  # binary ones, over all rounds
    max_rounds: int


def unlinked(graph: Graph, facts: Ints) -> Ints:
    """Return those facts in which two entities share no other fact. Self-loops count."""
    index = graph.index
    n_links = np.diff(index.link_offsets)
    alone = np.zeros(len(index.arguments), dtype=bool)
    alone[index.link_facts[index.link_offsets[:-1][n_links == 1]]] = True
    is_unary = graph.schema.arities[graph.facts.relations[facts]] == 1
    is_loop = (index.arguments[facts, :1] == index.arguments[facts, :2]).all(axis=1)
    return facts[alone[facts] | is_loop | is_unary]


def hold_out(
    graph: Graph, pool: Ints, units: Ints, effort: Effort, rng: np.random.Generator
) -> list[Ints]:
    """Choose facts of the ``pool`` for each round, each one once before any twice.

    Facts with one number in ``units`` are held out together, in the pool or not.
    """
    # A wide fact has a query for each of its places.
    wanted = effort.n_facts * min(2 / graph.schema.arities[graph.facts.relations[pool]].mean(), 1)
    size = min(max(HOLDOUT_SHARE * len(pool), min(MIN_ROUND, len(pool) // 4 + 1)), wanted)
    n_rounds = int(np.clip(round(wanted / size), 1, effort.max_rounds))
    own = distinct(units[pool])
    chosen = np.resize(rng.permutation(own), (n_rounds, max(round(size * len(own) / len(pool)), 1)))
    return [np.flatnonzero(np.isin(units, some)) for some in chosen]


def lone_twins(units: Ints, pool: Ints, held: Ints, rng: np.random.Generator) -> Ints:
    """Choose one fact each of some other twins: as many as there are among the ``held`` facts.

    A base model that starts from nothing would else never see a fact that its twin predicts.
    """
    has_twin = np.bincount(units)[units] > 1
    others = rng.permutation(np.setdiff1d(pool[has_twin[pool]], held))
    others = others[np.sort(first_of_each(units[others]))]
    return np.sort(others[: has_twin[held].sum()])
