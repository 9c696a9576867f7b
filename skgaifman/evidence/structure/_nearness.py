"""Evidence from a random walk along all relations, which reaches what no mined path does."""

from typing import Any

import numpy as np

from skgaifman._graph import Adjacency
from skgaifman._utils.kernels import inline, mix, picked, spread, subkernel
from skgaifman._utils.types import Int
from skgaifman.evidence.structure._buffers import Budget, FeatureBuffer, Query, Totals, add, row_of

#: From the fourth step on, each counts this much of the one before.
DECAY = 0.5


@inline
def _step(graph: Adjacency, source: Int, budget: Int, key: Any, now: Totals, then: Totals) -> None:
    """Spread each entity's chance over its links, unless that is worth less than one of them."""
    then.slots.size[0] = 0
    for slot in range(now.slots.size[0]):
        entity, chance = now.slots.keys[slot], now.values[slot]
        if chance * budget < 1:
            continue
        per_link = chance / graph.degrees[entity]
        for group in range(graph.offsets[entity], graph.offsets[entity + 1]):
            mass = per_link * graph.sizes[group]
            links = spread(graph.sizes[group], 1 + int(4 * budget * mass), mix(key, slot))
            for i in range(links[0]):
                target = graph.targets[picked(links, graph.starts[group], i)]
                if target != source:
                    add(then, target, mass / links[0])


@subkernel
def add_nearness(
    graph: Adjacency, query: Query, budget: Budget, now: Totals, then: Totals, buffer: FeatureBuffer
) -> None:
    """Note the chance that a walk from the source, never returning, is at each entity."""
    now.slots.size[0] = 0
    add(now, np.uint32(query.source), 1.0)
    for step in range(1, budget.n_near_steps + 1):
        _step(graph, query.source, budget.nearness, mix(query.key, step), now, then)
        weight = DECAY ** max(step - 4, 0)
        for slot in range(then.slots.size[0] if step > 1 else 0):
            row = row_of(buffer, then.slots.keys[slot])
            if step == 2:
                row.near_two = then.values[slot]
            elif step == 3:
                row.near_three = then.values[slot]
            else:
                row.near_more += then.values[slot] * weight
        now, then = then, now
