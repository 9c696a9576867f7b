"""Evidence from entities that are like the source, or like its known answers."""

from typing import Any

import numpy as np

from skgaifman._graph import Adjacency, group_of, weight_of
from skgaifman._utils.kernels import mix, picked, spread, subkernel
from skgaifman._utils.types import Int, Ints
from skgaifman.evidence.structure._buffers import FeatureBuffer, Query, Totals, add, row_of
from skgaifman.evidence.structure._constants import MAX_ANSWERS, MAX_TRAITS, MIN_HOLDERS
from skgaifman.evidence.structure._traits import list_traits

#: Known answers whose likes are looked for.
MAX_MODELS = 8
#: An entity counts if it is at least this share as alike as the most alike.
MIN_LIKENESS = 0.15


@subkernel
def find_alike(
    graph: Adjacency, entity: Int, budget: Int, key: Any, traits: Ints, alike: Totals
) -> float:
    """Set ``alike`` to each other entity's cosine over shared traits; return the greatest.

    A trait weighs ``1 / log2(holders)``, so that rare ones count for more.
    """
    alike.slots.size[0] = 0
    n_traits = list_traits(graph, entity, MAX_TRAITS, key, traits)
    quota = max(budget // max(n_traits, 1), MIN_HOLDERS)
    for at in range(n_traits):
        trait = traits[at]
        holders = spread(graph.sizes[trait], quota, mix(key, at))
        weight = 1 / np.log2(max(np.float64(graph.sizes[trait]), 2.0))
        for h in range(holders[0]):
            holder = graph.targets[picked(holders, graph.starts[trait], h)]
            if holder != entity:
                add(alike, holder, weight)
    greatest = 0.0
    for slot in range(alike.slots.size[0]):
        alike.values[slot] /= np.sqrt(
            np.float32(n_traits) * np.float32(graph.degrees[alike.slots.keys[slot]])
        )
        greatest = max(greatest, alike.values[slot])
    return greatest


@subkernel
def add_votes(
    graph: Adjacency, query: Query, budget: Int, traits: Ints, alike: Totals, buffer: FeatureBuffer
) -> None:
    """Let the entities that are like the source vote for their own answers."""
    greatest = find_alike(graph, query.source, budget, query.key, traits, alike)
    squares = fourths = 0.0
    for slot in range(alike.slots.size[0]):
        voter, likeness = alike.slots.keys[slot], alike.values[slot]
        if likeness < MIN_LIKENESS * greatest:
            continue
        row_of(buffer, voter).likeness = likeness
        group = group_of(graph, voter, query.role)
        answers = spread(graph.sizes[group], MAX_ANSWERS, mix(query.key, slot))
        squared = likeness * likeness
        squares += squared * (answers[0] > 0)
        fourths += squared * squared * (answers[0] > 0)
        for i in range(answers[0]):
            link = picked(answers, graph.starts[group], i)
            row, weight = row_of(buffer, graph.targets[link]), weight_of(graph, link)
            row.vote_best = max(row.vote_best, weight * likeness)
            row.vote_squared += weight * squared
            row.vote_fourth += weight * squared * squared
    for slot in range(buffer.slots.size[0] if fourths else 0):
        buffer.rows[slot].vote_squared /= squares
        buffer.rows[slot].vote_fourth /= fourths


@subkernel
def add_mirror_votes(
    graph: Adjacency, query: Query, budget: Int, traits: Ints, alike: Totals, buffer: FeatureBuffer
) -> None:
    """Let the known answers vote for the entities that are like them."""
    models = spread(graph.sizes[query.answers], MAX_MODELS, query.key)
    for i in range(models[0]):
        model = np.int64(graph.targets[picked(models, graph.starts[query.answers], i)])
        greatest = find_alike(graph, model, budget // models[0], mix(query.key, i), traits, alike)
        for slot in range(alike.slots.size[0]):
            likeness = alike.values[slot]
            if likeness >= MIN_LIKENESS * greatest:
                row = row_of(buffer, alike.slots.keys[slot])
                row.mirror_vote_best = max(row.mirror_vote_best, likeness)
                row.mirror_vote_squared += likeness * likeness / models[0]
