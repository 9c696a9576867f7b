"""Training one kind's reranker, and its calibration."""

import numpy as np
import torch
from scipy.special import logit
from torch.nn.functional import logsigmoid

from skgaifman._models.ranking._adjustment import draw_candidates
from skgaifman._models.ranking._calibration import SCORE_SCALE, TYPICAL_MISSING
from skgaifman._models.ranking._lists import RankingLists, stack
from skgaifman._models.ranking._plain_net import PlainNet
from skgaifman._models.ranking._platt import PlattScaler, scale_candidates
from skgaifman._models.ranking._reranker import MIN_SCALE, Reranker
from skgaifman._utils.types import Floats
from skgaifman.evidence import MeaningEvidence, WordEvidence
from skgaifman.nn import EvidenceMLP, ListwiseNet
from skgaifman.nn._layers import Dense
from training.collect import GraphLists
from training.corpus import FAMILIES

RERANKER_UNITS, CALIBRATION_UNITS = (128, 64), (64, 32)
#: An epoch has at least so many steps, also for the kinds that have few lists.
N_EPOCHS, MIN_STEPS = 10, 100
CALIBRATION_EPOCHS, CALIBRATION_BATCH = 12, 512
#: A fit knows the log-odds of a relation's missing share to about this, over the root of its facts.
MISSING_ERROR = 9.0
#: The deviation of those log-odds among all relations.
MISSING_SPREAD = 0.9


def standardized(graphs: list[GraphLists]) -> tuple[Reranker, RankingLists]:
    """Return the standardisation of all columns, and all lists. A missing column is 0."""
    columns = tuple(dict.fromkeys(name for graph in graphs for name in graph.columns))
    # A column may occur only in graphs that lack nothing, which have no answered lists.
    values: dict[str, list[Floats]] = {name: [np.zeros(1, np.float32)] for name in columns}
    for graph in graphs:
        some = graph.answered.take(slice(None, None, 10))
        for name, own in zip(graph.columns, some.inputs[some.targets != 0].T, strict=True):
            values[name].append(own.astype(np.float32))
    center, scale = (
        np.float32([how(np.concatenate(v)) for v in values.values()]) for how in (np.mean, np.std)
    )
    # Text columns are 0 without text, which must equal a graph that lacks them.
    center[np.isin(columns, [*WordEvidence.columns, *MeaningEvidence.columns])] = 0
    empty, parts = Reranker(columns, [], center, np.maximum(scale, MIN_SCALE)), []
    for graph in graphs:
        lists = graph.answered.take((graph.answered.targets < 0).any(axis=1))
        # Many answers to one query must not outweigh the other queries of their graph.
        n_right = np.maximum(lists.targets, 0).sum(axis=1, keepdims=True)
        targets = np.where(
            lists.targets > 0, lists.targets / np.maximum(n_right, 1) ** 0.5, lists.targets
        )
        inputs = _padded(empty, lists.inputs, graph.columns)
        parts.append(RankingLists(inputs, 0 * lists.roles, targets.astype(np.float32), lists.facts))
    return empty, stack(parts)


def _padded(reranker: Reranker, inputs: Floats, columns: tuple[str, ...]) -> Floats:
    at = [reranker.columns.index(name) for name in columns]
    X = np.zeros((*inputs.shape[:-1], len(reranker.columns)), dtype=np.float32)
    X[..., at] = (inputs - reranker.center[at]) / reranker.scale[at]
    return X


def train_reranker(graphs: list[GraphLists], seed: int) -> tuple[Reranker, PlattScaler]:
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
    plain = _plain(net.fit_lists(*lists[:3], 1).module_)
    some = lists.take(slice(None, None, len(lists.roles) // 2000 + 1))
    scores = plain.score_rows(some.inputs.reshape(-1, len(empty.columns)), 0)
    scaler = scale_candidates(scores.reshape(some.targets.shape), some.targets)
    return empty._replace(models=[plain]), scaler


def _plain(module: EvidenceMLP) -> PlainNet:
    """Return the weights, with the vector of the one role moved into the bias."""
    weights = {name: value.numpy() for name, value in module.state_dict().items()}
    roles = weights["roles"]
    return PlainNet(weights | {"first.bias": weights["first.bias"] + roles[0], "roles": roles[:0]})


def _calibration_rows(
    graph: GraphLists, reranker: Reranker, rng: np.random.Generator
) -> tuple[Floats, ...]:
    """Return inputs, shifts of the missing share, chances of being hidden, and weights."""
    own, parts = reranker.reading(graph.columns), []
    for lists, scale in ((graph.answered, graph.scale), (graph.unanswered, 1)):
        lists = lists._replace(
            inputs=lists.inputs.astype(np.float32), targets=scale * lists.targets
        )
        parts.append((lists, own.score_lists(lists, graph.columns)))
    is_unary = "trait_best" in graph.columns
    inputs, scores, relations, targets = draw_candidates(
        parts, graph.copies if is_unary else None, rng
    )
    hidden, lacking = graph.hidden, FAMILIES[graph.family].missing
    missing = np.maximum(lacking + (1 - lacking) * hidden, 0.005)  # 0 has no log-odds
    # The net is told what a fit would estimate: a noisy figure, drawn towards the usual one.
    errors = MISSING_ERROR / np.sqrt(graph.sizes[relations] + graph.sizes.sum() / 10)
    seen = logit(missing[relations]).clip(-3.5, None) - logit(TYPICAL_MISSING)
    seen += errors * rng.normal(size=len(seen))
    shifts = seen * MISSING_SPREAD**2 / (MISSING_SPREAD**2 + errors**2)
    X = np.column_stack([_padded(reranker, inputs, graph.columns), scores / SCORE_SCALE])
    # Large graphs count for more than small ones, but not in proportion.
    weight = (len(graph.answered.roles) + 20) / (targets[targets > 0].sum() + 20)
    return X, shifts, (1 - lacking / missing)[relations], weight * targets


def train_calibration(graphs: list[GraphLists], reranker: Reranker, seed: int) -> PlainNet:
    """Learn the log-odds of being true, less the reranker's score, and their rise with ``m``."""
    rng, generator = np.random.default_rng(seed), torch.Generator().manual_seed(seed)
    parts = [_calibration_rows(g, reranker, rng) for g in graphs if FAMILIES[g.family].calibrates]
    X, shifts, ceilings, targets = (
        torch.from_numpy(np.concatenate(part, dtype=np.float32))
        for part in zip(*parts, strict=True)
    )
    module = EvidenceMLP(X.shape[1], 1, CALIBRATION_UNITS, seed)
    module.layers[-1] = Dense(CALIBRATION_UNITS[-1], 2, generator)
    n_steps = max(CALIBRATION_EPOCHS * len(X) // CALIBRATION_BATCH, 15 * MIN_STEPS)
    optimizer = torch.optim.AdamW(module.parameters(), 0.003, weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, n_steps)
    for _ in range(n_steps):
        at = torch.randint(len(X), [CALIBRATION_BATCH], generator=generator)
        x = module.first(X[at])
        for layer in module.layers:
            x = layer(x.relu())
        log_odds = SCORE_SCALE * X[at, -1] + x[:, 0] + x[:, 1].sigmoid() * shifts[at]
        log_hidden = (ceilings[at].log() + logsigmoid(log_odds)).clamp(max=-1e-6)
        likelihoods = torch.where(targets[at] > 0, log_hidden, (-log_hidden.expm1()).log())
        optimizer.zero_grad()
        (-targets[at].abs() * likelihoods).mean().backward()
        torch.nn.utils.clip_grad_norm_(module.parameters(), 1.0)
        optimizer.step()
        schedule.step()
    return _plain(module)
