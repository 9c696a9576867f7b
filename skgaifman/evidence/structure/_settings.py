"""Defaults that follow from a graph's size and branching. docs/ranker.md has them as a table."""

import math
from typing import NamedTuple

import numpy as np

from skgaifman._utils.types import Ints
from skgaifman.evidence.structure._buffers import Budget
from skgaifman.graph import Adjacency, Graph

#: Paths are as long as gives about this many walks from an entity.
WALKS = 20_000
#: Walks that one estimate of all confidences takes; more bought no accuracy.
ESTIMATION_WALKS = 36_000
MAX_SOURCES = 5000
#: Less starves the base model; more makes its graph unlike the one that it is used on.
HOLDOUT_SHARE = 0.1
#: Held-out binary facts that the base model learns from, if that many can be had in ``MAX_ROUNDS``.
N_HELD_OUT = 27_000
MAX_ROUNDS = 10
#: In a graph of twenty facts, a tenth would be too few to learn anything from.
MIN_ROUND = 4


class Settings(NamedTuple):
    """How much work a fit and a query do."""

    max_length: int
    n_paths: int  # kept for each role
    n_mined_facts: int  # of each relation
    sources_per_root: float  # see `n_sources`
    budget: Budget
    round_size: int  # facts held out at a time
    n_rounds: int
    lists_linked: bool = True  # False if only unlinked facts are held out, and so shortlisted

    def n_sources(self, n_facts: int) -> int:
        """Return from how many entities the confidences of a relation's role are estimated."""
        return min(math.ceil(self.sources_per_root * math.sqrt(n_facts)), MAX_SOURCES)


def branching(graph: Adjacency) -> float:
    """Return the links of the entity at the end of a typical link: their geometric mean."""
    degrees = graph.degrees[graph.degrees > 0]
    return float(np.exp(np.average(np.log(degrees), weights=degrees)))


def choose_settings(graph: Graph, facts: Ints, max_length: int | None) -> Settings:
    """Fit the work to a graph, and to the ``facts`` of it that are to be learned.

    Where a graph branches little, each path is cheap and says little, so it gets more and longer
    ones.
    """
    fan, n_facts = max(branching(graph.adjacency), 2), len(facts)
    sizes = np.bincount(graph.facts.relations[facts], minlength=len(graph.schema.arities))
    n_roles = np.diff(graph.schema.roles.first)
    n_held_out = N_HELD_OUT * min(2 * n_facts / int(sizes @ graph.schema.arities), 1)
    reach = _clip(math.log(WALKS, fan), 3, 6)
    round_size = _clip(HOLDOUT_SHARE * n_facts, min(MIN_ROUND, n_facts // 4 + 1), int(n_held_out))
    return Settings(
        max_length=max_length or reach,
        n_paths=_clip(1800 / fan**0.3, 300, 1000),
        n_mined_facts=_clip(16_000 / fan, 100, 2000),
        sources_per_root=max(ESTIMATION_WALKS / (n_roles * np.sqrt(sizes)).sum(), 2),
        budget=Budget(
            step=384,
            constants=8192,
            likeness=8192,
            nearness=_clip(7000 / fan, 256, 1024),
            n_near_steps=reach + 1 if reach > 3 else 2,
        ),
        round_size=round_size,
        n_rounds=_clip(n_held_out / round_size, 1, MAX_ROUNDS),
    )


def _clip(value: float, least: int, most: int) -> int:
    return min(max(round(value), least), most)
