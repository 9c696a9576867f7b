"""Which of a role's mined paths lead from one entity to another."""

from typing import NamedTuple

import numpy as np

from skgaifman._graph import Graph, Rows, Table
from skgaifman._utils.kernels import kernel, mix
from skgaifman._utils.types import Floats, Int, Ints
from skgaifman.evidence import Context, StructureEvidence, WalkBuffer, allocate_walks, walk

#: A rule pays this factor for each fact of its body: short ones read better, and mislead less.
BREVITY = 0.85
#: Of a relation's false facts, an even sample of so many is tried.
MAX_FALSE = 4000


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


def rows_of(graph: Graph, table: Table | None, relation: int) -> Rows:
    """Return a table's rows of one relation whose entities are all in the graph."""
    arity = graph.schema.arities[relation]
    if table and (name := graph.schema.relations.labels[relation]) in table.schema.relations:
        own = table.take(table.relations == table.schema.relations.require(name, "relation"))
        rows = graph.encode(own.take(own.first_rows()))
        at = np.flatnonzero((rows.arguments < len(graph.entities)).all(axis=1))
        return Rows(*rows.take(at[:: len(at) // MAX_FALSE + 1])[:2])
    return Rows(np.empty(0, np.int32), np.empty((0, arity), np.int32))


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
