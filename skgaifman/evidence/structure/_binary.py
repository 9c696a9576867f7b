"""A graph, with what was learned, ready to give evidence."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from skgaifman._graph import Adjacency
from skgaifman._utils.arrays import groups
from skgaifman._utils.parallel import WorkspacePool
from skgaifman._utils.sparse_set import allocate_set
from skgaifman._utils.types import Flags, Floats, Int, Ints
from skgaifman.evidence.rules._walk import allocate_walks
from skgaifman.evidence.structure import _kernels
from skgaifman.evidence.structure._buffers import MAX_TOUCHED, allocate_features, allocate_totals
from skgaifman.evidence.structure._columns import NAMES, as_records
from skgaifman.evidence.structure._constants import MAX_TRAITS
from skgaifman.evidence.structure._kernels import Blend, Context, Lists, PriorCache, Workspace
from skgaifman.evidence.structure._roles import RoleModel
from skgaifman.evidence.structure._settings import POPULARITY, Settings

#: Entities that every query of a role considers, whether or not any evidence reaches them.
N_POPULAR = 256


class Shortlists(NamedTuple):
    """The best candidates of some queries by the cheap blend, in a row for each query."""

    entities: Ints  # VACANT where there were too few
    evidence: Floats  # by query, place and column


class CandidateIndex(NamedTuple):
    """A graph as queries need it."""

    graph: Adjacency
    keys: Ints
    popular: dict[int, Ints]
    spare: WorkspacePool[Workspace]


def build_candidate_index(graph: Adjacency, keys: Ints, roles: Iterable[int]) -> CandidateIndex:
    """Find some roles' most frequent answers, and after them the entities with the most links."""
    owners, hubs = graph.owners(), _largest(graph.degrees[:-1]).astype(np.uint32)
    popular: dict[int, Ints] = dict.fromkeys(roles, hubs)
    for role, at in groups(graph.roles):
        if (asked := int(graph.reverse[role])) in popular:
            answers = owners[at[_largest(graph.sizes[at])]]
            others = np.setdiff1d(hubs, answers, assume_unique=True)
            popular[asked] = np.append(answers, others)[:N_POPULAR]
    return CandidateIndex(graph, keys, popular, WorkspacePool())


def _largest(counts: Ints) -> Ints:
    return np.argsort(-counts.astype(np.int64), kind="stable")[:N_POPULAR]


def _blend(weights: dict[str, float]) -> Blend:
    names = [name for name in weights if name != POPULARITY]
    columns = np.array([NAMES.index(name) for name in names], dtype=np.uint32)
    return Blend(columns, np.array([weights[n] for n in names], np.float32), weights[POPULARITY])


class BinaryExtractor(NamedTuple):
    """Gives the evidence for queries of one role. Unseen entities may have any higher code."""

    context: Context
    spare: WorkspacePool[Workspace]

    @classmethod
    def of(
        cls, candidate_index: CandidateIndex, target: RoleModel, settings: Settings, seed: int
    ) -> "BinaryExtractor":
        """Apply what was learned of a role to a graph."""
        context = Context(
            graph=candidate_index.graph,
            keys=candidate_index.keys,
            role=target.role,
            rules=target.rules,
            profile=target.profile(len(candidate_index.graph.reverse)),
            popular=candidate_index.popular[target.role],
            blend=_blend(settings.blend),
            budget=settings.budget,
            seed=seed,
            lists_linked=settings.lists_linked,
        )
        return cls(context, candidate_index.spare)

    def score_all(
        self, sources: Ints, size: int, candidates: Ints, offers: Ints | None = None
    ) -> tuple[Shortlists, Floats]:
        """Shortlist, and score distinct ``candidates`` by the blend: below 0, or 1 if known.

        A source's ``offers`` join its shortlist. Without candidates, no other entity is touched.
        """
        n_entities = len(self.context.graph.degrees)
        columns, scores = np.empty(0, np.uint32), np.empty((0, 0))
        if len(candidates):
            scores = np.tile(self.score_untouched(candidates), (len(sources), 1))
            columns = np.zeros(n_entities, dtype=np.uint32)
            columns[self._clamp(candidates)] = np.arange(1, len(candidates) + 1)
            columns[-1] = 0
        offers = np.empty((len(sources), 0), np.int32) if offers is None else offers
        size = min(size, n_entities - 1)
        out = self._lists(len(sources), width := min(size + offers.shape[1], n_entities - 1))
        with self._borrow(size) as work:
            _kernels.shortlist(
                self.context, self._clamp(sources), offers, work, out, columns, scores
            )
        return Shortlists(out.entities, out.cells.reshape(len(sources), width, -1)), scores

    def score_untouched(self, entities: Ints) -> Floats:
        """Score entities by the blend, as if no evidence reached them."""
        scores = np.empty(len(entities))
        _kernels.score_untouched(self.context, self._clamp(entities), scores)
        return scores

    def on(self, graph: Adjacency) -> "BinaryExtractor":
        """Return the same extractor on an editable copy of its graph."""
        return self._replace(context=self.context._replace(graph=graph))

    def gather(self, source: Int, wanted: Int, work: Workspace) -> tuple[Ints, Floats]:
        """Fill ``work`` for a source; return the entities that it touches, and their blends."""
        source, wanted = self._clamp(np.array([source, wanted]))
        _kernels.gather_blends(self.context, source, wanted, work)
        n = work.buffer.slots.size[0]
        return work.buffer.slots.keys[:n], work.blends[:n]

    def read(self, source: Int, entities: Ints, work: Workspace) -> tuple[Floats, Flags]:
        """After `gather`, return some entities' evidence, and whether each is an answer already."""
        out, paired = self._lists(len(entities), 1), np.empty(len(entities), dtype=bool)
        asked = self._clamp(np.array(source))[()], self._clamp(entities), entities == source
        _kernels.describe_entities(self.context, *asked, work, out, paired)
        return out.cells, paired

    def describe(
        self, sources: Ints, candidates: Ints, any_known: bool, roles: Ints | None = None
    ) -> Floats:
        """Return the evidence for each source's one candidate, with that fact hidden.

        ``roles`` has the asked one, and then its twins.
        """
        graph, roles = self.context.graph, np.array([self.context.role]) if roles is None else roles
        # Also where nothing is hidden, the kernel must be able to write.
        if any_known or not graph.targets.flags.writeable:
            graph = graph.editable()
        out = self._lists(len(sources), 1)
        pairs = self._clamp(np.column_stack([sources, candidates]))
        context = self.on(graph).context
        with self._borrow(1) as work:
            is_self = sources == candidates
            _kernels.describe_pairs(context, pairs, is_self, roles, np.empty_like(roles), work, out)
        return out.cells

    def _clamp(self, entities: Ints) -> Ints:
        return np.minimum(entities, len(self.context.graph.degrees) - 1, dtype=np.int64)

    @staticmethod
    def _lists(n_queries: int, size: int) -> Lists:
        cells = np.zeros((n_queries * size, len(NAMES)), dtype=np.float32)
        return Lists(np.empty((n_queries, size), np.int32), cells, as_records(cells))

    @contextmanager
    def _borrow(self, size: int) -> Iterator[Workspace]:
        """Lend spare work space for shortlists of a size, or make some."""
        graph, trie = self.context.graph, self.context.rules.trie
        work = self.spare.take(lambda: self.allocate(size))
        if len(work.walks.starts) <= len(trie.roles):
            work = work._replace(walks=allocate_walks(graph, trie, self.context.budget.step))
        yield work._replace(heap=np.empty(size, dtype=np.int64))
        self.spare.append(work)

    def allocate(self, size: int) -> Workspace:
        """Make work space for shortlists of a size."""
        graph, n_entities = self.context.graph, len(self.context.graph.degrees)
        buffer, known = allocate_features(n_entities), allocate_set(n_entities, MAX_TOUCHED)
        return Workspace(
            walks=allocate_walks(graph, self.context.rules.trie, self.context.budget.step),
            buffer=buffer,
            traits=np.empty(4 * MAX_TRAITS, dtype=np.uint32),
            first=allocate_totals(n_entities),
            second=allocate_totals(n_entities),
            answers=allocate_totals(len(graph.sizes)),
            priors=PriorCache(known, *np.empty((2, len(known.keys)))),
            blends=np.empty(len(buffer.rows), dtype=np.float32),
            rivals=np.zeros(3),
            heap=np.empty(size, dtype=np.int64),
        )
