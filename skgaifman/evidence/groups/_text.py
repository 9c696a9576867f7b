"""The base of the groups that read text: which text, and how telling it is for each relation."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from skgaifman._graph import Graph, Vocabulary
from skgaifman._utils.arrays import places_in_groups, sort_keys, stable_order
from skgaifman._utils.parallel import WorkspacePool
from skgaifman._utils.types import Floats, Ints
from skgaifman.evidence._protocol import EvidenceGroup, QueryBatch, TrainingGraph
from skgaifman.evidence.structure._buffers import Totals, allocate_totals
from skgaifman.evidence.structure._kernels import VACANT
from skgaifman.evidence.text._voting import N_VOTERS, Best, TextQuery
from skgaifman.evidence.text._words import EntityTexts, entity_texts

#: Facts of a relation that its lifts are measured on, and those that the graph's lifts count as.
MAX_FACTS, PRIOR_FACTS = 400, 4
#: Each way of proposing adds a candidate for so many places of the shortlist.
PLACES_PER_OFFER = 12

#: All rounds of a fit share their entities, and so what is made of the texts.
_SHARED: WeakKeyDictionary[Vocabulary, dict[Any, Any]] = WeakKeyDictionary()


class TextGroup(EvidenceGroup):
    """Evidence for binary relations from text. Every column is 0 where there is none.

    A *lift* is how much a similarity exceeds chance: between the two ends of a relation's facts,
    between the heads that share a tail, and between the tails that share a head.
    """

    lifts_: dict[int, Floats]  # by relation; empty for a graph without text
    _reversed: Sequence[int]  # the order of the similarities when the two ends change places
    _texts: EntityTexts
    _spare: WorkspacePool[Totals]

    def columns_for(self, arity: int) -> Sequence[str]:
        """Return no column for a graph without text."""
        return self.columns if arity == 2 and self.lifts_ else ()

    def fit(self, graph: TrainingGraph) -> Self:
        """Index the texts, and measure each relation's lifts."""
        self.lifts_ = {}
        return self.with_facts(graph) if any(_shared(graph._graph)["texts"].texts) else self

    def with_facts(self, graph: TrainingGraph) -> Self:
        """Index another graph's texts, and measure the relations that are new."""
        group, coded = copy.copy(self), graph._graph
        shared, links = _shared(coded), coded.adjacency
        group._texts, group._is_given = shared["texts"], np.append(shared["texts"].is_given, False)
        group._spare = WorkspacePool()
        parts = np.ones(len(links.roles), np.int32), links.roles, links.offsets
        group._attach(shared, sparse.csr_matrix(parts, (len(links.degrees), len(links.reverse))).T)
        binary = {r: at for r, at in graph._facts.items() if coded.schema.arities[r] == 2}
        group.lifts_ = self.lifts_ | (group._measure(coded, binary, graph.seed) if binary else {})
        return group

    def _attach(self, shared: dict[Any, Any], holders: sparse.csc_matrix) -> None:
        """Index ``_texts``, or take that from ``shared``. ``holders`` is by role and entity."""
        raise NotImplementedError

    def _similarities(self, first: Ints, second: Ints) -> Floats:
        """Compare pairs of entities in some ways, of which the first is symmetric."""
        raise NotImplementedError

    def _measure(self, graph: Graph, facts: dict[int, Ints], seed: int) -> dict[int, Floats]:
        """Return each relation's lifts, drawn towards those of all."""
        at = np.random.default_rng(seed).permutation(np.concatenate(list(facts.values())))
        at = at[stable_order(graph.facts.relations[at])]
        relations, (heads, tails) = graph.facts.relations[at], graph.facts.arguments[at, :2].T
        follows = np.flatnonzero(relations[1:] == relations[:-1])
        # Each comparison has pairs of facts in one relation, and two such facts taken by chance.
        compared: list[tuple[Ints, Ints, Ints, Ints, int]]
        compared = [(heads, tails, follows, follows, len(self._reversed))]
        for own, other in ((heads, tails), (tails, heads)):
            order = stable_order(keys := sort_keys([relations, other]))
            rows: Ints = np.flatnonzero(np.diff(keys[order]) == 0)
            compared.append((own, own, order[rows], order[rows + 1], 1))
        parts = []
        for left, right, rows, partners, n in compared:
            kept = np.flatnonzero(np.isin(rows, follows) & (left[rows] != right[partners]))
            kept = kept[stable_order(rows[kept])]
            kept = kept[places_in_groups(relations[rows[kept]]) < MAX_FACTS]
            rows, partners, by_chance = rows[kept], partners[kept], right[rows[kept] + 1]
            gains = self._similarities(left[rows], right[partners])[:, :n].copy()
            gains -= (
                self._similarities(left[rows], by_chance)[:, :n]
                * (left[rows] != by_chance)[:, None]
            )
            sums = np.zeros((len(graph.schema.arities), n))
            np.add.at(sums, relations[rows], gains)
            sums += PRIOR_FACTS * gains.sum(axis=0) / (len(gains) + PRIOR_FACTS)
            parts.append(
                sums / (np.bincount(relations[rows], minlength=len(sums)) + PRIOR_FACTS)[:, None]
            )
        lifts = np.maximum(np.hstack(parts), 0).astype(np.float32)
        return {relation: lifts[relation] for relation in facts}

    def _lifts(self, batch: QueryBatch) -> Floats:
        """Return the lift of each similarity, then of the sources and of the answers."""
        lifts, n = self.lifts_[batch._relation], len(self._reversed)
        return lifts if batch.place else lifts[[*self._reversed, n + 1, n]]

    @contextmanager
    def _query(self, batch: QueryBatch) -> Iterator[tuple[TextQuery, Ints]]:
        """Lend work space, and each row's source and candidate."""
        graph, n_offered = batch._graph, batch._size // PLACES_PER_OFFER + 1
        role = graph.schema.role(batch._relation, 1 - batch.place, batch.place)
        voters, offered = (
            Best(np.empty(n, np.int64), np.empty(n, np.float32)) for n in (N_VOTERS, n_offered)
        )
        alike = self._spare.take(lambda: allocate_totals(len(self._is_given)))
        pairs = batch._rows.arguments[:, :: 2 * batch.place - 1]
        yield (
            TextQuery(graph.adjacency, int(role), self._is_given, alike, voters, offered),
            np.minimum(pairs, len(graph.entities), dtype=np.int64, order="C"),
        )
        self._spare.append(alike)

    def describe(self, batch: QueryBatch) -> np.ndarray:
        """Return a record of evidence for each row."""
        with self._query(batch) as (query, pairs):
            return self._describe(query, pairs)

    def best_voter(self, batch: QueryBatch) -> int:
        """Return the entity most like a row's source that has its candidate, which one must."""
        with self._query(batch) as (query, pairs):
            self._describe(query, pairs)
        links, candidate = query.graph, pairs[-1, 1]
        voters = query.voters.keys.tolist()
        return next(v for v in voters if candidate in links.targets[links.links(v, query.role)])

    def _describe(self, query: TextQuery, pairs: Ints) -> np.ndarray:
        raise NotImplementedError

    def _offers(self, batch: QueryBatch) -> Ints | None:
        if batch._rows.arguments.shape[1] != 2:
            return None
        with self._query(batch) as (query, pairs):
            return self._search(query, pairs[:, 0].copy()).reshape(len(batch), -1)

    def _search(self, query: TextQuery, sources: Ints) -> Ints:
        """Return candidates by source, rank and way of proposing."""
        raise NotImplementedError


def vacancies(query: TextQuery, sources: Ints, n_ways: int) -> Ints:
    """Make room for `TextGroup._search`."""
    return np.full((len(sources), len(query.offered.keys), n_ways), VACANT, dtype=np.int32)


def _shared(graph: Graph) -> dict[Any, Any]:
    given, shared = graph.annotations.texts, _SHARED.get(graph.entities)
    if graph.until < np.inf:  # the label of an entity that is yet to come must not be read
        own = entity_texts(graph.entities.labels[graph.is_present], given)
        at = np.where(graph.is_present, graph.is_present.cumsum() - 1, -1)
        texts, names = (np.array([*some, ""], dtype=object)[at].tolist() for some in own[:2])
        return {"texts": EntityTexts(texts, names, np.append(own.is_given, False)[at])}
    if shared is None or shared["given"] is not given:
        texts = entity_texts(graph.entities.labels, given)
        shared = _SHARED[graph.entities] = {"given": given, "texts": texts}
    return shared
