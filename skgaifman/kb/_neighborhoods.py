"""Batches of sampled neighbourhoods, which is what feature families read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skgaifman._checks import MAX_COUNT, check_count
from skgaifman._types import Fact, Floats, Ints, Label, Labels
from skgaifman.kb._graph import Graph, Rows
from skgaifman.kb._sampling import Plan, Samples, allocate_pools, draw_samples, room_for_a_tuple
from skgaifman.kb._table import PADDING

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


class Batch(NamedTuple):
    """Samples as kernels read them."""

    tuples: Ints
    hidden: Ints  # by tuple: its own fact, or NO_FACT
    counts: Ints  # by tuple: its number of samples
    offsets: Ints  # by sample
    members: Ints  # each sample starts with its tuple's distinct entities


@dataclass(frozen=True, eq=False, repr=False)
class Neighborhoods:
    """A batch of samples. It has a length, and iterating over it gives each `Neighborhood`."""

    _graph: Graph
    _batch: Batch
    _unseen: Labels

    def __len__(self) -> int:
        return len(self._batch.offsets) - 1

    def __iter__(self) -> Iterator[Neighborhood]:
        batch = self._batch
        labels = np.concatenate([self._graph.entities.labels, self._unseen])
        for sample, row in enumerate(np.repeat(np.arange(len(batch.tuples)), batch.counts)):
            members = batch.members[batch.offsets[sample] : batch.offsets[sample + 1]]
            facts = self._facts_among(members)
            yield Neighborhood(
                tuple(labels[batch.tuples[row][batch.tuples[row] != PADDING]]),
                frozenset(labels[members]),
                frozenset(self._graph.decode(facts[facts != batch.hidden[row]])),
            )

    def _facts_among(self, members: Ints) -> Ints:
        index = self._graph.index
        found: set[int] = set()
        for entity in members[members < index.n_entities]:
            start, stop = index.edge_offsets[entity : entity + 2].tolist()
            neighbors = index.neighbors[start:stop]
            nearest = np.minimum(neighbors.searchsorted(members), len(neighbors) - 1)
            for edge in start + nearest[neighbors[nearest] == members]:
                found.update(index.link_facts[slice(*index.link_offsets[edge : edge + 2])])
        inside = {PADDING, *members}
        return np.array([f for f in found if inside.issuperset(index.arguments[f])], dtype=int)


def make_plan(k: int | None, depth: int, n_draws: int, seed: int, arity: int) -> Plan:
    """Check the users' ``k`` and ``depth`` for tuples of up to ``arity`` entities."""
    k = MAX_COUNT if k is None else check_count("k", k)
    _check_fits(k, arity)
    return Plan(k, check_count("depth", depth, least=0), n_draws, seed)


def _check_fits(k: int, arity: int) -> None:
    if k < arity:
        raise ValueError(
            f"k={k} is below the arity, {arity}: a neighbourhood holds its tuple's own entities. "
            f"Use k={arity} or more, or k=None for whole neighbourhoods."
        )


def sample(graph: Graph, rows: Rows, plan: Plan) -> Iterator[tuple[Neighborhoods, Ints]]:
    """Yield the rows' neighbourhoods in batches, each with the number of samples of its rows.

    A row gets ``plan.n_draws`` samples, or one if that holds its whole neighbourhood. Its own
    fact is hidden from it.
    """
    index, width = graph.index, rows.arguments.shape[1]
    if plan.k < width:
        _check_fits(plan.k, (rows.arguments != PADDING).sum(axis=1).max(initial=0))
    hidden = graph.find(rows)
    pools = allocate_pools(index, width, plan.depth)
    room = room_for_a_tuple(index.n_entities, width, plan)
    done = 0
    while done < len(hidden):
        part = slice(done, done + max(BATCH_SAMPLES // plan.n_draws, 1))
        tuples = rows.arguments[part]
        out = Samples(
            counts=np.empty(len(tuples), dtype=np.int32),
            offsets=np.zeros(len(tuples) * plan.n_draws + 1, dtype=np.int64),
            members=np.empty(room + min(room * len(tuples), BATCH_MEMBERS), dtype=np.uint32),
            taken=np.zeros(index.n_entities + 1, dtype=np.int32),
        )
        n, n_samples = draw_samples(
            index, graph.entity_keys, tuples, hidden[part], plan, pools, out
        )
        offsets = out.offsets[: n_samples + 1]
        batch = Batch(tuples[:n], hidden[part][:n], out.counts[:n], offsets, out.members)
        yield Neighborhoods(graph, batch, rows.unseen), batch.counts
        done += n


def mean_by_row(values: Floats, counts: Ints) -> Floats:
    """Average each row's samples, in float64."""
    if len(values) == len(counts):
        return values
    return np.add.reduceat(values, np.cumsum(counts) - counts, dtype=np.float64) / counts
