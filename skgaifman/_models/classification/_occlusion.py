"""The classifier's reasons: what each formula adds to a score, and the facts behind it."""

from collections import defaultdict

import numpy as np
from scipy import sparse
from scipy.special import logit

from skgaifman._graph import UNKNOWN, Rows, Signature
from skgaifman._models.classification._base_model import true_probability
from skgaifman._models.classification._relation_model import Featurizer, RelationModel
from skgaifman._models.ranking._reranker import EDGE
from skgaifman._tasks._findings import decode
from skgaifman._tasks._reason import Reason, kind_by_witnesses
from skgaifman._utils.types import Fact
from skgaifman.features import Neighborhoods, sample
from skgaifman.logic import (
    Binding,
    Constant,
    FormulaError,
    Structure,
    Variable,
    constants_of,
    groundings,
    parse,
    variable,
)


def weigh_formulas(
    featurizer: Featurizer, model: RelationModel, row: Rows, top: int | None
) -> list[Reason]:
    """Weigh each formula that holds by how far the log-odds fall if it is set to 0."""
    if model.estimator is None:
        return []
    ((neighborhoods, _),) = sample(featurizer.graph, row, featurizer.sampling)
    X = featurizer.space.transform(neighborhoods)[:, model.columns]
    held = np.unique(X.indices)
    # The first copy lacks nothing, and each other lacks one column.
    copies = sparse.vstack([X] * (len(held) + 1), format="csr")
    copies.data[copies.indices == np.repeat(np.append(-1, held), X.nnz)] = 0
    copies.eliminate_zeros()
    means = true_probability(model.estimator, copies).reshape(len(held) + 1, -1).mean(axis=1)
    log_odds = logit(np.clip(means, EDGE, 1 - EDGE))
    weights, reasons = log_odds[0] - log_odds[1:], []
    for at in np.argsort(-abs(weights), kind="stable")[:top]:
        name = featurizer.space.names[model.columns[held[at]]]
        first = X[:, held[at]].nonzero()[0][0]
        witnesses, note = _witnesses(name, neighborhoods, first), f"log-odds {weights[at]:+.2f}"
        kind = kind_by_witnesses(decode(featurizer.graph, row)[0], witnesses)
        reasons.append(Reason(name, float(weights[at]), witnesses, None, kind, note))
    return reasons


def _witnesses(name: str, neighborhoods: Neighborhoods, number: int) -> list[Fact]:
    """Return facts that make a column true in a sample, if its name is a formula that needs any."""
    graph, types = neighborhoods._graph, neighborhoods._graph.annotations.types
    signature = Signature(graph.schema, types.names.labels)
    try:
        formula = signature.normalize(parse(name.removeprefix("chance ")))
        codes = {name: graph.entities.read(name) for name in constants_of(formula)}
        seen = neighborhoods._joined(number, [code for code in codes.values() if code != UNKNOWN])
        binding: Binding = {Variable(variable(p)): own for p, own in enumerate(seen.arguments)}
        binding |= {
            Constant(n): graph.entities.labels[c] if c != UNKNOWN else n for n, c in codes.items()
        }
        facts, entities = defaultdict(list), sorted(seen.entities, key=repr)
        for fact in sorted(seen.facts, key=repr):
            facts[str(fact[1])].append(fact)
        for entity, kind in zip(*types.flags(entities, types.names.labels).nonzero(), strict=True):
            if str(label := types.names.labels[kind]) not in signature.relations:
                facts[str(label)].append((entities[entity], label))
        found = next(groundings(formula, binding, Structure(entities, facts)), [])
    except FormulaError:
        return []
    return [fact for fact in dict.fromkeys(found) if fact in seen.facts]
