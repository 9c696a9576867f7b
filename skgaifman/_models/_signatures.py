"""The evidence that each row rests on, as a vector of length 1 at most.

The product of two rows' vectors says how far a verdict on one bears on the other.
"""

from itertools import combinations

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from skgaifman._graph import NO_FACT, Rows, hiding
from skgaifman._models.classification._relation_model import Featurizer, RelationModel
from skgaifman._models.ranking._paths import match_paths, merits, surer_way
from skgaifman._utils.types import Ints
from skgaifman.evidence import Context, StructureEvidence
from skgaifman.features import sample

#: A row rests on so many paths at most, each by its merit against the best one's, to this power.
N_PATHS, SHARPNESS = 8, 6
#: A row whose best path has less merit than this rests on it only in part.
FULL_MERIT = 0.3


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


def formula_signatures(
    featurizer: Featurizer, model: RelationModel, rows: Rows
) -> sparse.csr_matrix:
    """Describe rows of one relation by the formulas that hold in their first neighbourhood."""
    parts = sample(featurizer.graph, rows, featurizer.sampling._replace(n_draws=1))
    X = sparse.vstack([featurizer.space.transform(part) for part, _ in parts], format="csr")
    X = sparse.csr_matrix(X[:, model.columns] != 0, dtype=float)
    return normalize(X) if X.shape[1] else X
