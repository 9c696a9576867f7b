"""Evidence for a place of a wide fact: each known argument's, pooled."""

from typing import NamedTuple

import numpy as np

from skgaifman._graph import NO_FACT, Graph, hiding
from skgaifman._utils.types import Floats, Ints
from skgaifman.evidence.structure._binary import BinaryExtractor, Shortlists
from skgaifman.evidence.structure._columns import INPUTS, NAMES, as_inputs
from skgaifman.evidence.structure._kernels import VACANT, Workspace
from skgaifman.evidence.structure._shared_facts import (
    SHARED,
    SharedFactBuffer,
    WidePattern,
    allocate_shared,
    count_shared,
)

#: Beside its mean over the known arguments, each of these gives its least and its greatest value.
_EXTREMES = [
    NAMES.index(name)
    for name in (
        *("path_best", "path_sum", "path_flow", "path_of_one", "path_weights", "constant_best"),
        *("mirror_best", "vote_squared", "mirror_vote_best", "links", "near_two"),
        *("source_degree", "source_answers", "blend", "adjusted_best"),
    )
]
_ANSWER = SHARED.index("is_answer")
_BONUS = np.array([name.endswith("_best") for name in SHARED], dtype=np.float32)

NARY_INPUTS = (
    *(f"mean {name}" for name in INPUTS[: len(NAMES)]),
    *(f"{kind} {INPUTS[column]}" for kind in ("least", "most") for column in _EXTREMES),
    *(f"log1p({name})" for name in SHARED[:_ANSWER]),
    *("paired", "all_paired", "log1p(pattern_answers)", "log1p(pattern_mates)", "log(blend)"),
)


class _Gathered(NamedTuple):
    """What one pattern reached."""

    entities: Ints  # rising
    blends: Floats
    shared: Floats  # by entity and column of SHARED


class NaryExtractor:
    """Gives the evidence for one blank of one wide relation. It serves one thread."""

    def __init__(
        self, graph: Graph, relation: int, blank: int, extractors: list[BinaryExtractor]
    ) -> None:
        self._graph, self._relation, self._blank = graph, relation, blank
        self._extractors = extractors  # by known place
        self._works: list[Workspace] = [extractor.allocate(1) for extractor in extractors]
        self._notes: SharedFactBuffer = allocate_shared(graph.index)

    def score_all(self, patterns: Ints, size: int, candidates: Ints) -> tuple[Shortlists, Floats]:
        """Shortlist, and score rising ``candidates`` by the blend: below 0, or 1 if known."""
        size = min(size, len(self._graph.entities))
        entities = np.full((len(patterns), size), VACANT, dtype=np.int32)
        evidence = np.zeros((len(patterns), size, len(NARY_INPUTS)), dtype=np.float32)
        scores = np.tile(self._extractors[0].score_untouched(candidates), (len(patterns), 1))
        degrees = self._extractors[0].context.graph.degrees
        for row, pattern in enumerate(patterns):
            found = self._gather(pattern, NO_FACT)
            is_known = found.shared[:, _ANSWER] > 0
            new = np.flatnonzero(~is_known & (degrees[found.entities] > 0))
            best = new[np.argsort(-found.blends[new], kind="stable")[:size]]
            entities[row, : len(best)] = found.entities[best]
            evidence[row, : len(best)] = self._describe(pattern, found, best, found.entities[best])
            if len(candidates):
                columns = np.minimum(candidates.searchsorted(found.entities), len(candidates) - 1)
                asked = (candidates[columns] == found.entities) & (degrees[found.entities] > 0)
                scores[row, columns[asked]] = np.where(is_known, 1, -1 / (1 + found.blends))[asked]
        return Shortlists(entities, evidence), scores

    def describe(self, arguments: Ints, facts: Ints) -> Floats:
        """Return the evidence for the entity at each row's blank, with the row's fact hidden."""
        adjacency = self._extractors[0].context.graph
        if (facts != NO_FACT).any():
            adjacency = adjacency.editable()
            self._extractors = [extractor.on(adjacency) for extractor in self._extractors]
        evidence = np.empty((len(arguments), len(NARY_INPUTS)), dtype=np.float32)
        for row, (own, fact) in enumerate(zip(arguments, facts, strict=True)):
            with hiding(self._graph, adjacency, fact):
                found, wanted = self._gather(own, fact, own[self._blank]), own[[self._blank]]
                at = found.entities.searchsorted(np.minimum(wanted, len(self._graph.entities)))
                evidence[row] = self._describe(own, found, at, wanted)[0]
        return evidence

    def _gather(self, pattern: Ints, hidden: int, wanted: int | None = None) -> _Gathered:
        sources, graph = np.delete(pattern, self._blank), self._graph
        reached = [
            extractor.gather(source, source if wanted is None else wanted, work)
            for extractor, source, work in zip(self._extractors, sources, self._works, strict=True)
        ]
        clamped = np.minimum(pattern, len(graph.entities), dtype=np.int64)
        asked = WidePattern(self._relation, self._blank, clamped, int(hidden))
        count_shared(graph.index, graph.facts.relations, asked, self._notes)
        buffer = self._notes.buffer
        n = int(buffer.slots.size[0])
        touched = np.concatenate([*(entities for entities, _ in reached), buffer.slots.keys[:n]])
        entities, which = np.unique(touched, return_inverse=True)
        shared = np.zeros((len(entities), len(SHARED)), dtype=np.float32)
        shared[which[len(which) - n :]] = buffer.cells[:n]
        # Roots favour a candidate that all arguments support over one that a single one does.
        roots = np.sqrt(np.concatenate([blends for _, blends in reached]))
        blends = np.bincount(which[: len(roots)], roots, len(entities)) / len(sources)
        return _Gathered(entities, blends + (shared * _BONUS).sum(axis=1), shared)

    def _describe(self, pattern: Ints, found: _Gathered, at: Ints, entities: Ints) -> Floats:
        parts = zip(self._extractors, np.delete(pattern, self._blank), self._works, strict=True)
        cells, paired = zip(*(w.read(s, entities, work) for w, s, work in parts), strict=True)
        logs = as_inputs(np.array(cells))[..., : len(NAMES)]
        n_answers, n_mates = found.shared[:, _ANSWER].sum(), found.shared.any(axis=1).sum()
        return np.column_stack(
            [
                logs.mean(axis=0),
                logs[..., _EXTREMES].min(axis=0),
                logs[..., _EXTREMES].max(axis=0),
                np.log1p(found.shared[at, :_ANSWER]),
                np.mean(paired, axis=0),
                np.all(paired, axis=0),
                np.tile(np.log1p([n_answers, n_mates]), (len(at), 1)),
                2 * np.log(found.blends[at] / 3 + 1e-6),  # on the scale of one argument's blend
            ]
        )
