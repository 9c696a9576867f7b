"""Defaults that follow from a graph's size and branching."""

import math
from typing import NamedTuple

import numpy as np

from skgaifman.evidence._sheet import Budget
from skgaifman.kb._adjacency import Adjacency

#: Paths are as long as gives about this many walks from an entity.
WALKS = 20_000
LENGTHS = (3, 6)
OVERRIDES = {}


class Settings(NamedTuple):
    """How much work a fit and a query do."""

    max_length: int
    n_paths: int  # kept for each role
    n_mined_facts: int  # of each relation
    sources_per_root: float  # see `n_sources`
    budget: Budget
    holdout_share: float
    n_answers: int  # held-out facts that the base model learns from, over all rounds
    max_rounds: int

    def n_sources(self, n_facts: int) -> int:
        """Return from how many entities a role's confidences are estimated."""
        return math.ceil(self.sources_per_root * math.sqrt(n_facts))


def branching(graph: Adjacency) -> float:
    """Return the links of the entity at the end of a typical link: their geometric mean."""
    degrees = graph.degrees[graph.degrees > 0]
    return float(np.exp(np.average(np.log(degrees), weights=degrees)))


def choose_settings(graph: Adjacency, n_facts: int, max_length: int | None) -> Settings:
    """Fit the work to a graph with ``n_facts`` facts to learn."""
    fan = max(branching(graph), 2)
    if max_length is None:
        max_length = int(np.clip(round(math.log(WALKS, fan)), *LENGTHS))
    s = Settings(
        max_length=max_length,
        n_paths=1000 if fan < 20 else 400,
        n_mined_facts=2000 if fan < 20 else 200,
        sources_per_root=30 if fan < 20 else 3,
        budget=Budget(256, 2048, 4096, 1024 if fan < 20 else 256, max_length + 1 if fan < 20 else 2),
        holdout_share=0.1,
        n_answers=16_000,
        max_rounds=3,
    )
    b = s.budget._replace(**{k: v for k, v in OVERRIDES.items() if k in Budget._fields})
    return s._replace(budget=b, **{k: v for k, v in OVERRIDES.items() if k in Settings._fields})
