"""Vectors for tuples and entities, from the hidden layer of the classifier's nets."""

import numpy as np
from scipy import sparse

from skgaifman._graph import Rows
from skgaifman._models.classification._featurizer import Featurizer
from skgaifman._models.classification._relation_model import RelationModel
from skgaifman._utils.arrays import groups
from skgaifman._utils.types import Floats


def embed_rows(featurizer: Featurizer, models: dict[int, RelationModel], rows: Rows) -> Floats:
    """Return each row's last hidden layer, as the mean over its samples."""
    nets = {r: model for r, model in models.items() if hasattr(model.estimator, "hidden_layer")}
    if not nets:
        raise TypeError(
            "Embeddings are the hidden layer of a GaifmanNet, and this model has none. Fit it "
            "with estimator=None."
        )
    some = next(iter(nets.values()))
    width = some.estimator.hidden_layer(np.zeros((1, len(some.columns)))).shape[1]
    vectors = np.zeros((len(rows.relations), width), dtype=np.float32)
    for relation, at in groups(rows.relations):
        if relation in nets:
            (net, columns, *_), means = nets[relation], []
            for X, counts, _ in featurizer.batches(rows.take(at)):
                hidden = net.hidden_layer(X[:, columns])
                means.append(np.add.reduceat(hidden, np.cumsum(counts) - counts) / counts[:, None])
            vectors[at] = np.concatenate(means)
    return vectors


def embed_entities(
    featurizer: Featurizer, models: dict[int, RelationModel], n_components: int
) -> Floats:
    """Average each entity's facts by relation and place, and reduce the whole."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    graph, blocks = featurizer.graph, []
    for relation in models:
        facts = graph.facts.take(graph.facts_of(relation))
        vectors, n = sparse.csr_matrix(embed_rows(featurizer, models, facts)), len(facts.relations)
        for entities in facts.arguments.T[: graph.schema.arities[relation] if n else 0]:
            owns = sparse.csr_matrix(
                (np.ones(n), (entities, np.arange(n))), (len(graph.entities), n)
            )
            blocks.append(normalize(owns, "l1") @ vectors)
    if not blocks:
        raise ValueError(
            "The graph holds no fact of the learned relations. Use embed on your rows."
        )
    whole = normalize(sparse.hstack(blocks, format="csr"))
    left, sizes, _ = randomized_svd(whole, n_components, random_state=featurizer.sampling.seed)
    return left * sizes
