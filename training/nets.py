"""Training one kind's reranker."""

import numpy as np

from skgaifman._models.ranking._lists import RankingLists, stack
from skgaifman._models.ranking._plain_net import PlainNet
from skgaifman._models.ranking._reranker import MIN_SCALE, Reranker
from skgaifman._utils.types import Floats
from skgaifman.evidence import MeaningEvidence, WordEvidence
from skgaifman.nn import EvidenceMLP, ListwiseNet
from training.collect import GraphLists

RERANKER_UNITS = 128, 64
#: An epoch has at least so many steps, also for the kinds that have few lists.
N_EPOCHS, MIN_STEPS = 10, 100


def standardization(samples: list[tuple[tuple[str, ...], Floats]]) -> Reranker:
    """Return the center and the scale of all columns, from some named rows of each graph."""
    columns = tuple(dict.fromkeys(name for names, _ in samples for name in names))
    values: dict[str, list[Floats]] = {name: [np.zeros(1, np.float32)] for name in columns}
    for names, rows in samples:
        for name, own in zip(names, rows.T, strict=True):
            values[name].append(own.astype(np.float32))
    center, scale = (
        np.float32([how(np.concatenate(v)) for v in values.values()]) for how in (np.mean, np.std)
    )
    # Text columns are 0 without text, which must equal a graph that lacks them.
    center[np.isin(columns, [*WordEvidence.columns, *MeaningEvidence.columns])] = 0
    return Reranker(columns, [], center, np.maximum(scale, MIN_SCALE))


def standardized(graphs: list[GraphLists]) -> tuple[Reranker, RankingLists]:
    """Return the standardisation of all columns, and all lists."""
    tenths = [(g.columns, g.answered.take(slice(None, None, 10))) for g in graphs]
    empty = standardization([(names, some.inputs[some.targets != 0]) for names, some in tenths])
    parts = []
    for graph in graphs:
        lists = graph.answered.take((graph.answered.targets < 0).any(axis=1))
        # Many answers to one query must not outweigh the other queries of their graph.
        n_right = np.maximum(lists.targets, 0).sum(axis=1, keepdims=True)
        targets = np.where(
            lists.targets > 0, lists.targets / np.maximum(n_right, 1) ** 0.5, lists.targets
        )
        inputs = padded(empty, lists.inputs, graph.columns)
        parts.append(RankingLists(inputs, 0 * lists.roles, targets.astype(np.float32), lists.facts))
    return empty, stack(parts)


def padded(reranker: Reranker, inputs: Floats, columns: tuple[str, ...]) -> Floats:
    """Standardise inputs. A missing column is 0."""
    at = [reranker.columns.index(name) for name in columns]
    X = np.zeros((*inputs.shape[:-1], len(reranker.columns)), dtype=np.float32)
    X[..., at] = (inputs - reranker.center[at]) / reranker.scale[at]
    return X


def train_reranker(graphs: list[GraphLists], seed: int) -> Reranker:
    """Train with the listwise loss, as a fit on one graph does."""
    empty, lists = standardized(graphs)
    net = ListwiseNet(
        lr=0.004,
        max_epochs=N_EPOCHS,
        batch_size=64,
        batches_per_epoch=(MIN_STEPS, 10_000),
        module__hidden_units=RERANKER_UNITS,
        random_state=seed,
    )
    return empty._replace(models=[plain(net.fit_lists(*lists[:3], 1).module_)])


def plain(module: EvidenceMLP) -> PlainNet:
    """Return the weights, with the vector of the one role moved into the bias."""
    weights = {name: value.numpy() for name, value in module.state_dict().items()}
    roles = weights["roles"]
    return PlainNet(weights | {"first.bias": weights["first.bias"] + roles[0], "roles": roles[:0]})
