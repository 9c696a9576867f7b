"""Rows as the columns of all feature families."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from skgaifman._graph import Graph, Rows
from skgaifman._models.classification._learned import Learned
from skgaifman._utils.types import Floats, Ints
from skgaifman.features import FeatureSpace, Neighborhoods, SamplingConfig, sample


class Featurizer(NamedTuple):
    """All that turns rows into features."""

    graph: Graph
    space: FeatureSpace
    sampling: SamplingConfig
    learned: Learned | None = None

    def on(self, graph: Graph) -> "Featurizer":
        """Use another graph with the same codes."""
        return self._replace(graph=graph, learned=self.learned and self.learned.on(graph))

    def using(self, learned: Learned) -> "Featurizer":
        """Use other rules, and their graph."""
        return self._replace(graph=learned.evidence.graph, learned=learned)

    def drawing(self, n_draws: int) -> "Featurizer":
        """Take another number of samples."""
        return self._replace(sampling=self.sampling._replace(n_draws=n_draws))

    def doubting(self) -> "Featurizer":
        """Drop doubtful facts from some samples, as training does."""
        return self._replace(sampling=self.sampling._replace(doubts=True))

    def batches(
        self, rows: Rows, learned: Floats | None = None
    ) -> Iterator[tuple[sparse.csr_matrix, Ints, Neighborhoods]]:
        """Yield a feature row for each sample, the number of samples of each row, and the samples.

        ``learned`` has the rows' learned columns, if they are known already.
        """
        if learned is None and self.learned:
            learned = self.learned.columns(rows)
        for neighborhoods, counts in sample(self.graph, rows, self.sampling):
            X = self.space.transform(neighborhoods)
            if learned is not None:
                own, learned = learned[: len(counts)], learned[len(counts) :]
                X = sparse.hstack([X, sparse.csr_matrix(np.repeat(own, counts, 0))], format="csr")
            yield X, counts, neighborhoods

    def sampled(self, rows: Rows) -> tuple[sparse.csr_matrix, Ints]:
        """Return the sampled columns alone of all samples, and how many each row has."""
        blocks, counts, _ = zip(*self._replace(learned=None).batches(rows), strict=True)
        return sparse.vstack(blocks, format="csr"), np.concatenate(counts)

    def means(self, rows: Rows, learned: Floats | None = None) -> Iterator[sparse.csr_matrix]:
        """Yield, in batches, the mean of each row's samples."""
        for X, counts, _ in self.batches(rows, learned):
            if (n := X.shape[0]) > len(counts):
                X = sparse.csr_matrix((np.ones(n), np.arange(n), np.append(0, counts.cumsum()))) @ X
                X.data /= np.repeat(counts, np.diff(X.indptr))
            X.eliminate_zeros()
            yield X.astype(np.float32, copy=False).sorted_indices()
