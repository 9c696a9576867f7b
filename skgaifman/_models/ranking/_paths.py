"""Which of a role's mined paths lead from one entity to another."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from skgaifman._graph import NO_FACT, Rows, hiding
from skgaifman._tasks import BREVITY
from skgaifman._utils.kernels import kernel, mix
from skgaifman._utils.types import Floats, Int, Ints
from skgaifman.evidence import Context, StructureEvidence, WalkBuffer, allocate_walks, walk

#: A row rests on so many paths at most, each by its merit against the best one's, to this power.
N_PATHS, SHARPNESS = 8, 6
#: A row whose best path has less merit than this rests on it only in part.
FULL_MERIT = 0.3


class Matches(NamedTuple):
    """The paths that join some pairs. The first two arrays are by pair."""

    nodes: Ints  # the best by `merits` first, padded with 0
    sizes: Ints
    counts: Ints  # by node: the pairs that it joins


def merits(context: Context) -> Floats:
    """Return, by node, the adjusted confidence less the cost of the path's length."""
    return context.rules.adjusted * BREVITY ** (context.rules.trie.lengths - 1.0)


def surer_way(evidence: StructureEvidence, relation: int, i: int, j: int) -> tuple[int, int]:
    """Order two places so that the first has fewer answers: its rules are the fairly counted."""
    rates = evidence.targets[evidence.graph.schema.role(relation, i, j)].rates
    return (j, i) if rates.answers_per_source > rates.sources_per_answer else (i, j)


def match_paths(
    context: Context, pairs: Ints, top: int, walks: WalkBuffer | None = None
) -> Matches:
    """Find the ``top`` paths of each pair of source and answer, by a walk from each source."""
    trie, n_entities = context.rules.trie, len(context.graph.degrees)
    pairs, which = np.unique(
        np.minimum(pairs, n_entities - 1, dtype=np.int64), axis=0, return_inverse=True
    )
    order = np.argsort(-(worth := merits(context)), kind="stable")
    shapes = (len(pairs), top), len(pairs), len(worth)
    found = Matches(*(np.zeros(shape, np.int64) for shape in shapes))
    walks = walks or allocate_walks(context.graph, trie, context.budget.step)
    _match(context, order[worth[order] > 0], pairs, np.zeros(n_entities, np.int64), walks, found)
    return Matches(found.nodes[which], found.sizes[which], found.counts)


@kernel
def _match(
    c: Context, order: Ints, pairs: Ints, rows: Ints, walks: WalkBuffer, found: Matches
) -> None:
    """Walk as a query does, from each source of sorted pairs. ``rows`` is work space, by entity."""
    stop: Int = np.int64(0)
    while stop < len(pairs):
        start, source = stop, pairs[stop, 0]
        while stop < len(pairs) and pairs[stop, 0] == source:
            rows[pairs[stop, 1]] = stop + 1
            stop += 1
        key = mix(c.seed, c.keys[min(source, len(c.keys) - 1)])
        walk(c.graph, c.rules.trie, source, c.role, c.budget.step, key, np.int64(-1), walks)
        for node in order:
            for arrival in range(walks.starts[node], walks.starts[node + 1]):
                row = rows[walks.entities[arrival]] - 1
                if row >= start:  # a lower one is left from an earlier source
                    found.counts[node] += 1
                    if found.sizes[row] < found.nodes.shape[1]:
                        found.nodes[row, found.sizes[row]] = node
                        found.sizes[row] += 1


def path_signatures(evidence: StructureEvidence, rows: Rows) -> sparse.csr_matrix:
    """Describe rows of one relation by their surest paths, each with its own fact hidden."""
    graph, relation = evidence.graph, int(rows.relations[0])
    facts, blocks = graph.find(rows), [sparse.csr_matrix((len(rows.relations), 0))]
    adjacency = graph.adjacency.editable() if (facts != NO_FACT).any() else graph.adjacency
    for places in combinations(range(graph.schema.arities[relation]), 2):
        way = surer_way(evidence, relation, *places)
        context = evidence.extractor(relation, *way).on(adjacency).context
        pairs, nodes = rows.arguments[:, way], np.zeros((len(facts), N_PATHS), np.int64)
        nodes[facts == NO_FACT] = match_paths(context, pairs[facts == NO_FACT], N_PATHS).nodes
        for row in np.flatnonzero(facts != NO_FACT):
            with hiding(graph, adjacency, facts[row]):
                nodes[row] = match_paths(context, pairs[[row]], N_PATHS).nodes
        blocks.append(_weighted(context, nodes))
    return sparse.hstack(blocks, format="csr") / max(len(blocks) - 1, 1) ** 0.5


def _weighted(context: Context, nodes: Ints) -> sparse.csr_matrix:
    worth = merits(context)[nodes] * (nodes > 0)
    shares = normalize((worth / np.maximum(worth[:, :1], 1e-12)) ** SHARPNESS)
    shares *= np.minimum(worth[:, :1] / FULL_MERIT, 1)
    at = np.nonzero(shares)
    shape = len(nodes), len(context.rules.adjusted)
    return sparse.csr_matrix((shares[at], (at[0], nodes[at])), shape)
