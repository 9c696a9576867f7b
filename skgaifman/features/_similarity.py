"""Similarity indices of link prediction, for whole graphs and for samples."""

from collections.abc import Iterable
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy import sparse

from skgaifman._graph import KnowledgeBase
from skgaifman._utils.checks import check_choice
from skgaifman._utils.types import Floats, Ints
from skgaifman.features._family import BuiltIn
from skgaifman.features.sampling._neighborhoods import Neighborhoods
from skgaifman.logic import variable

INDICES = (
    "common_neighbors",
    "adamic_adar",
    "preferential_attachment",
    "katz",
    "local_katz",
    "leicht_holme_newman",
    "pagerank",
    "local_random_walk",
)
#: Katz's weight for each step, times the largest eigenvalue. Below 1, the series converges.
DECAY = 0.5
DAMPING = 0.85
#: Terms of the two series, which leave less than 1e-4 of each; and steps of the local indices.
KATZ_STEPS, PAGERANK_STEPS, LOCAL_STEPS = 14, 60, 3
POWER_STEPS = 30


class Similarities:
    """The indices of some graphs that lie side by side in one symmetric matrix of 0s and 1s.

    Each method takes a column for each set of sources, at most one in a graph, and returns every
    node's similarity to the source in its graph.
    """

    def __init__(self, graph: sparse.csr_matrix, owners: Ints) -> None:
        self.graph, self.owners = graph, owners
        self.degrees = np.diff(graph.indptr).astype(np.float64)[:, None]
        self.shares = 1 / np.maximum(self.degrees, 1)

    def common_neighbors(self, sources: Floats) -> Floats:
        """The number of entities next to both."""
        return self.graph @ (self.graph @ sources)

    def adamic_adar(self, sources: Floats) -> Floats:
        """Common neighbours, each weighing 1 / log(degree)."""
        return self.graph @ ((self.graph @ sources) / np.log(np.maximum(self.degrees, 2)))

    def preferential_attachment(self, sources: Floats) -> Floats:
        """The product of the degrees."""
        return self.degrees * self._total(self.degrees * sources)

    def katz(self, sources: Floats) -> Floats:
        """The walks of every length, each step weighing ``DECAY`` over the largest eigenvalue."""
        return self._series(sources, self._katz_weights, KATZ_STEPS)

    def local_katz(self, sources: Floats) -> Floats:
        """Katz's index up to ``LOCAL_STEPS``."""
        return self._series(sources, self._katz_weights, LOCAL_STEPS)

    def leicht_holme_newman(self, sources: Floats) -> Floats:
        """Katz's index over the product of the degrees."""
        return self.shares * self.katz(self.shares * sources)

    def pagerank(self, sources: Floats) -> Floats:
        """The share of its time that a walk which restarts at the source spends at the node."""
        later = self._series(sources, DAMPING * self.shares, PAGERANK_STEPS)
        return (1 - DAMPING) * (sources + later)

    def local_random_walk(self, sources: Floats) -> Floats:
        """The chance that a walk which starts as degrees say joins the two, over 1 to 3 steps."""
        starts = 2 * self.degrees * sources / np.maximum(self._total(self.degrees), 1)
        return self._series(starts, self.shares, LOCAL_STEPS)

    def _series(self, term: Floats, weights: Floats, n_steps: int) -> Floats:
        total = np.zeros(term.shape)
        for _ in range(n_steps):
            term = self.graph @ (weights * term)
            total += term
        return total

    def _total(self, values: Floats) -> Floats:
        """Give each node the sum over its graph."""
        return np.column_stack([np.bincount(self.owners, v)[self.owners] for v in values.T])

    @cached_property
    def _katz_weights(self) -> Floats:
        vector = np.ones_like(self.degrees)
        for _ in range(POWER_STEPS):
            vector = self.graph @ vector + vector  # the shift keeps bipartite graphs from swinging
            vector /= np.sqrt(self._total(vector**2))
        return DECAY / np.maximum(self._total(vector * (self.graph @ vector)), 1)


class SimilarityFeatures(BuiltIn):
    """Similarity indices of each pair of positions, in the sample's Gaifman graph.

    Parameters
    ----------
    indices : list of str or None, default=None
        Some of ``"common_neighbors"``, ``"adamic_adar"``, ``"preferential_attachment"``,
        ``"katz"``, ``"local_katz"``, ``"leicht_holme_newman"``, ``"pagerank"`` and
        ``"local_random_walk"``; all by default.
    """

    def __init__(self, indices: Iterable[str] | None = None) -> None:
        self.indices = indices

    def _learn(self, graph: KnowledgeBase) -> None:
        listed = INDICES if self.indices is None else self.indices
        self._indices = [listed] if isinstance(listed, str) else list(listed)
        self.get_feature_names_out()

    def get_feature_names_out(self) -> list[str]:
        """Return the name of each column."""
        for name in self._indices:
            check_choice("An index", name, INDICES)
        pairs = combinations(map(variable, range(self._arity)), 2)
        return [f"{name}[{a}, {b}]" for a, b in pairs for name in self._indices]

    def transform(self, neighborhoods: Neighborhoods) -> Floats:
        """Return each index, for each neighbourhood."""
        owners = np.repeat(np.arange(len(neighborhoods)), np.diff(neighborhoods._batch.offsets))
        graphs = Similarities(neighborhoods._adjacency, owners)
        columns = [np.empty((len(neighborhoods), 0))]
        for first, second in combinations(map(neighborhoods._places, range(self._arity)), 2):
            sources = np.zeros((len(owners), 1))
            sources[first[first >= 0]] = 1
            values = [getattr(graphs, name)(sources)[second] for name in self._indices]
            columns += [column * (second >= 0)[:, None] for column in values]
        return np.hstack(columns)
