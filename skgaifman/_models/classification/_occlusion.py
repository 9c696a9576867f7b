"""The classifier's reasons: what each formula adds to a score, and the facts behind it."""

import numpy as np
from scipy import sparse

from skgaifman._graph import Rows
from skgaifman._models.classification._base_model import true_probability
from skgaifman._models.classification._featurizer import Featurizer
from skgaifman._models.classification._relation_model import RelationModel
from skgaifman._tasks import Reason, decode, kind_by_witnesses
from skgaifman._utils.logistic import finite_logit
from skgaifman.features import witnesses


def weigh_formulas(
    featurizer: Featurizer, model: RelationModel, row: Rows, top: int | None
) -> list[Reason]:
    """Weigh each sampled formula that holds by how far the log-odds fall if it is set to 0."""
    if model.estimator is None:
        return []
    ((X, _, neighborhoods),) = featurizer.batches(row)
    X = X[:, model.columns]
    held = np.unique(X.indices[model.columns[X.indices] < featurizer.space.n_sampled])
    # The first copy lacks nothing, and each other lacks one column.
    copies = sparse.vstack([X] * (len(held) + 1), format="csr")
    copies.data[copies.indices == np.repeat(np.append(-1, held), X.nnz)] = 0
    copies.eliminate_zeros()
    means = true_probability(model.estimator, copies).reshape(len(held) + 1, -1).mean(axis=1)
    log_odds = finite_logit(means)
    weights, reasons = log_odds[0] - log_odds[1:], []
    for at in np.argsort(-abs(weights), kind="stable")[:top]:
        name = featurizer.space.names[model.columns[held[at]]]
        first = X[:, held[at]].nonzero()[0][0]
        facts, note = witnesses(name, neighborhoods, first), f"log-odds {weights[at]:+.2f}"
        kind = kind_by_witnesses(decode(featurizer.graph, row)[0], facts)
        reasons.append(Reason(name, float(weights[at]), facts, None, kind, note))
    return reasons
