"""Batches of sampled neighbourhoods, which is what feature families read."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from skgaifman._graph import PADDING, Graph, Index, Rows
from skgaifman._utils.arrays import hash_rows, ranges
from skgaifman._utils.checks import MAX_COUNT, check_count
from skgaifman._utils.types import Fact, Floats, Ints, Label, Labels
from skgaifman.features.sampling._kernels import (
    Samples,
    SamplingConfig,
    allocate_pools,
    draw_samples,
    room_for_a_tuple,
)
from skgaifman.features.sampling._subgraph import Batch, SampleLinks, list_sample_links

#: Bounds on one batch, so that memory does not grow with the input or with its hubs.
BATCH_SAMPLES = 2**16
BATCH_MEMBERS = 2**21
MAX_DRAWS = 10_000


class Neighborhood(NamedTuple):
    """One sampled neighbourhood, in labels.

    Attributes
    ----------
    arguments : tuple
        The entities put in for ``s1..sn``.
    entities : frozenset
        The sampled entities, the arguments among them.
    facts : frozenset of tuples
        The known facts among those entities, without the row's own fact.
    """

    arguments: tuple[Label, ...]
    entities: frozenset[Label]
    facts: frozenset[Fact]


@dataclass(frozen=True, eq=False, repr=False)
class Neighborhoods:
    """A batch of samples. It has a length, and iterating over it gives each `Neighborhood`."""

    _graph: Graph
    _batch: Batch
    _unseen: Labels

    def __len__(self) -> int:
        return len(self._batch.offsets) - 1

    def __iter__(self) -> Iterator[Neighborhood]:
        batch, links = self._batch, self._links
        cuts = links.sources.searchsorted(batch.offsets)
        for sample, own in enumerate(batch.tuples[batch.owners]):
            members = batch.members[batch.offsets[sample] : batch.offsets[sample + 1]]
            yield Neighborhood(
                tuple(self._labels(own[own != PADDING])),
                frozenset(self._labels(members)),
                frozenset(self._graph.decode(np.unique(links.facts[slice(*cuts[sample:][:2])]))),
            )

    @cached_property
    def _links(self) -> SampleLinks:
        return list_sample_links(self._graph.index, self._batch)

    @cached_property
    def _adjacency(self) -> sparse.csr_matrix:
        """The Gaifman graphs of all samples side by side, over the places in their members."""
        return simple_graph(self._links.sources, self._links.targets, self._batch.offsets[-1])

    def _labels(self, codes: Ints) -> Labels:
        return self._graph.labels_of(codes, self._unseen)

    def _places(self, position: int) -> Ints:
        """Return where each sample's entity at a position is among the members, or -1."""
        batch = self._batch
        places = np.full(len(self), -1)
        if position < batch.tuples.shape[1]:
            wanted = batch.tuples[batch.owners, position]
            for step in range(position, -1, -1):
                at = np.minimum(batch.offsets[:-1] + step, batch.offsets[1:] - 1)
                places = np.where(batch.members[at] == wanted, at, places)
        return places


def simple_graph(sources: Ints, targets: Ints, n: int) -> sparse.csr_matrix:
    """Return a matrix with a 1 for each pair of distinct entities that some link joins."""
    apart = sources != targets
    return sparse.csr_matrix(
        (np.ones(apart.sum()), (sources[apart], targets[apart])), (n, n)
    ).sign()


def whole_graph(index: Index) -> sparse.csr_matrix:
    """Return the Gaifman graph as a `simple_graph`."""
    n = index.n_entities
    return simple_graph(
        np.repeat(np.arange(n), np.diff(index.edge_offsets[: n + 1])), index.neighbors, n
    )


def sampling_config(
    k: int | None, depth: int, n_draws: int, seed: int, arity: int
) -> SamplingConfig:
    """Check the users' ``k`` and ``depth`` for tuples of up to ``arity`` entities."""
    k = MAX_COUNT if k is None else check_count("k", k)
    _check_fits(k, arity)
    return SamplingConfig(k, check_count("depth", depth, least=0), n_draws, seed)


def _check_fits(k: int, arity: int) -> None:
    if k < arity:
        raise ValueError(
            f"k={k} is below the arity, {arity}: a neighbourhood holds its tuple's own entities. "
            f"Use k={arity} or more, or k=None for whole neighbourhoods."
        )


def sample(
    graph: Graph, rows: Rows, config: SamplingConfig
) -> Iterator[tuple[Neighborhoods, Ints]]:
    """Yield the rows' neighbourhoods in batches, each with the number of samples of its rows.

    A row gets ``config.n_draws`` samples, or one if all would be the same. Its own fact, or the
    support of the target formula, is hidden from it.
    """
    index, width = graph.index, rows.arguments.shape[1]
    if config.k < width:
        _check_fits(config.k, (rows.arguments != PADDING).sum(axis=1).max(initial=0))
    hidden = graph.hidden_from(rows)
    pools = allocate_pools(index, width, config.depth != 1 or graph.answers is not None)
    room = room_for_a_tuple(index.n_entities, width, config)
    done = 0
    while done < len(rows.relations):
        tuples = rows.arguments[done : done + max(BATCH_SAMPLES // config.n_draws, 1)]
        from_here = hidden._replace(offsets=hidden.offsets[done:])
        out = Samples(
            counts=np.empty(len(tuples), dtype=np.int32),
            offsets=np.zeros(len(tuples) * config.n_draws + 1, dtype=np.int64),
            members=np.empty(room + min(room * len(tuples), BATCH_MEMBERS), dtype=np.uint32),
            taken=np.zeros(index.n_entities + 1, dtype=np.int32),
        )
        n, n_samples = draw_samples(index, graph.entity_keys, tuples, from_here, config, pools, out)
        batch = Batch(
            tuples=tuples[:n],
            hidden=from_here,
            counts=out.counts[:n],
            owners=np.repeat(np.arange(n, dtype=np.uint32), out.counts[:n]),
            offsets=out.offsets[: n_samples + 1],
            members=out.members,
            confidence=np.empty(0, dtype=np.float32),
            keys=np.empty(0, dtype=np.uint64),
        )
        if config.doubts and graph.confidence is not None:
            batch = _with_dropout(batch, graph.confidence, graph.entity_keys, config)
        yield Neighborhoods(graph, batch, rows.unseen), batch.counts
        done += n


def _with_dropout(
    batch: Batch, confidence: Floats, entity_keys: Ints, config: SamplingConfig
) -> Batch:
    """Give each tuple all of its draws, since each will drop other facts."""
    samples = np.repeat(
        np.arange(len(batch.owners)), (config.n_draws // batch.counts)[batch.owners]
    )
    starts, stops = batch.offsets[samples], batch.offsets[samples + 1]
    owners = batch.owners[samples]
    own = entity_keys[np.minimum(batch.tuples[owners], len(entity_keys) - 1)]
    return batch._replace(
        counts=np.full_like(batch.counts, config.n_draws),
        owners=owners,
        offsets=np.append(0, np.cumsum(stops - starts)),
        members=batch.members[ranges(starts, stops)],
        confidence=confidence,
        keys=hash_rows(config.seed, [*own.T, np.arange(len(samples)) % config.n_draws]),
    )


def mean_by_row(values: Floats, counts: Ints) -> Floats:
    """Average each row's samples, in float64."""
    if len(values) == len(counts):
        return values
    return np.add.reduceat(values, np.cumsum(counts) - counts, dtype=np.float64) / counts
