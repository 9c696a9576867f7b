"""Evidence that an entity is a member of a unary relation."""

from typing import Any

import numpy as np

from skgaifman._graph import NO_FACT, Adjacency, Graph, group_of, hiding
from skgaifman._utils.kernels import inline, kernel, mix, picked, spread
from skgaifman._utils.types import Floats, Int, Ints
from skgaifman.evidence.structure._binary import BinaryExtractor, Shortlists
from skgaifman.evidence.structure._constants import MAX_TRAITS, SMOOTHING
from skgaifman.evidence.structure._kernels import VACANT, Context
from skgaifman.evidence.structure._traits import list_traits

#: Entities of one group that are asked whether they are members.
MAX_ASKED = 64
#: A unary query has no source to be near, so its shortlist is this many times as long.
SHORTLIST_FACTOR = 10

#: The share of members among: the other holders of each of the entity's traits, the entities
#: that each of its roles leads to, and the entities that have each of its roles.
_NAMES = [
    f"{kind}_{how}" for kind in ("trait", "neighbor", "fit") for how in ("least", "mean", "best")
]
_TRAIT, _NEIGHBOR, _FIT = range(0, len(_NAMES), 3)
UNARY_INPUTS = (*_NAMES, *(f"log({name})" for name in _NAMES), "log1p(degree)", "log(blend)")


@inline
def _member_share(graph: Adjacency, role: Int, group: Int, entity: Int, key: Any) -> Any:
    """Return how many others in a group were asked, and the smoothed share of members."""
    asked, n, n_members = spread(graph.sizes[group], MAX_ASKED, key), 0, 0
    for i in range(asked[0]):
        other = graph.targets[picked(asked, graph.starts[group], i)]
        n += other != entity
        n_members += other != entity and graph.sizes[group_of(graph, other, role)] > 0
    return n, n_members / (n + SMOOTHING / 2)


@inline
def _note(cells: Floats, first: Int, n: Int, value: Any) -> None:
    """Update a least, a mean and a best value with the n-th one, counted from 0."""
    cells[first] = min(cells[first], value) if n else value
    cells[first + 1] += (value - cells[first + 1]) / (n + 1)
    cells[first + 2] = max(cells[first + 2], value)


@kernel
def _describe(c: Context, entities: Ints, traits: Ints, cells: Floats) -> None:
    """Fill a row of zeros for each entity, at a cost that is bounded even for a hub."""
    graph = c.graph
    for row in range(len(entities)):
        entity, n_traits, n_leads, n_roles = entities[row], 0, 0, 0
        key = mix(c.seed, c.keys[entity] if graph.degrees[entity] else np.uint32(0))
        for at in range(list_traits(graph, entity, MAX_TRAITS, key, traits)):
            n, share = _member_share(graph, c.role, traits[at], entity, mix(key, at))
            if n:
                _note(cells[row], _TRAIT, n_traits, share)
                n_traits += 1
        for group in range(graph.offsets[entity], graph.offsets[entity + 1]):
            n, share = _member_share(graph, c.role, group, entity, key)
            if n:
                _note(cells[row], _NEIGHBOR, n_leads, share)
                n_leads += 1
            if graph.sizes[group] and graph.roles[group] != c.role:
                _note(cells[row], _FIT, n_roles, c.profile.source_fit[graph.roles[group]])
                n_roles += 1


class UnaryExtractor:
    """Gives the evidence for one unary relation. Its one pattern touches every entity."""

    def __init__(self, graph: Graph, extractor: BinaryExtractor) -> None:
        self._graph, self._context = graph, extractor.context

    def score_all(self, patterns: Ints, size: int, candidates: Ints) -> tuple[Shortlists, Floats]:
        """Shortlist, and score ``candidates`` by the blend: below 0, or 1 if known."""
        graph, n = self._context.graph, len(self._graph.entities)
        inputs = self._inputs(self._context, np.arange(n + 1))
        scores = -1 / (1 + np.exp(inputs[:, -1], dtype=np.float64))
        scores[graph.owners()[graph.roles == self._context.role]] = 1
        new = np.flatnonzero((scores < 1) & (graph.degrees > 0))
        best = new[np.argsort(-scores[new], kind="stable")[: SHORTLIST_FACTOR * size]]
        best = np.append(best, VACANT).astype(np.int32)

        def for_each(row: np.ndarray) -> np.ndarray:
            return np.broadcast_to(row, (len(patterns), *row.shape))

        lists = Shortlists(for_each(best), for_each(inputs[best]))
        return lists, for_each(scores[np.minimum(candidates, n)]).copy()

    def describe(self, arguments: Ints, facts: Ints) -> Floats:
        """Return the evidence for each row's entity, with the row's fact hidden."""
        entities = np.minimum(arguments[:, 0], len(self._graph.entities), dtype=np.int64)
        inputs = self._inputs(self._context, entities)
        if len(known := np.flatnonzero(facts != NO_FACT)):
            context = self._context._replace(graph=self._context.graph.editable())
            for row in known:
                with hiding(self._graph, context.graph, facts[row]):
                    inputs[row] = self._inputs(context, entities[[row]])[0]
        return inputs

    @staticmethod
    def _inputs(context: Context, entities: Ints) -> Floats:
        shares = np.zeros((len(entities), len(_NAMES)), dtype=np.float32)
        _describe(context, entities, np.empty(4 * MAX_TRAITS, dtype=np.uint32), shares)
        degrees = np.log1p(context.graph.degrees[entities])
        blends = np.log(shares.mean(axis=1) + 1e-6)
        return np.column_stack([shares, np.log(shares + 1e-3), degrees, blends]).astype(np.float32)
