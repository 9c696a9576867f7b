"""Evidence from numeric attributes: a candidate's values, and its differences from the others'."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from skgaifman._graph import Graph
from skgaifman._utils.types import Floats, Ints, Label
from skgaifman.evidence._protocol import EvidenceGroup, QueryBatch, TrainingGraph

#: Facts of a relation that are looked at, and the fewest with values that make a scale.
MAX_FACTS, MIN_FACTS = 4000, 12
#: Scales of each of the two kinds that a place keeps.
MAX_SCALES = 6
#: Bins are cut at these quantiles of the true values, so that both tails get their own.
QUANTILES = (0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99)


class Scale(NamedTuple):
    """How much likelier each range of one number is in facts than by chance."""

    attribute: Label  # of the candidate
    other_place: int  # whose attribute is subtracted from that, or -1
    other_attribute: Label
    edges: Floats
    log_ratios: Floats


class NumberEvidence(EvidenceGroup):
    """Likelihood ratios of the attributes, and pairs of them, that most facts have."""

    name = "numbers"
    scales_: dict[tuple[int, int], list[Scale]]  # by relation and place

    def columns_for(self, arity: int) -> Sequence[str]:
        """Return no column for a graph without attributes."""
        hows = ("sum", "least", "best", "count") if self.scales_ else ()
        return [f"{kind}_{how}" for kind in ("value", "difference") for how in hows]

    def fit(self, graph: TrainingGraph) -> Self:
        """Fit the scales of each relation."""
        self.scales_ = {}
        return self.with_facts(graph) if len(graph._graph.annotations.attributes) else self

    def with_facts(self, graph: TrainingGraph) -> Self:
        """Fit those of new relations too."""
        coded, scales = graph._graph, dict(self.scales_)
        for relation, at in graph._facts.items():
            rng = np.random.default_rng([graph.seed, relation])
            arguments = coded.facts.arguments[rng.permutation(at)[:MAX_FACTS]]
            arguments = arguments[:, : coded.schema.arities[relation]]
            for place in range(arguments.shape[1]):
                scales[relation, place] = _fit_scales(coded, arguments, place, rng)
        return type(self)().set_state({"scales": scales})

    def transform(self, batch: QueryBatch) -> Floats:
        """Describe the entity at a place of each row. A missing value adds nothing."""
        graph, place, rows = batch._graph, batch.place, batch._rows
        scales, columns = self.scales_[batch._relation, place], np.zeros((2, 4, len(batch)))
        codes, which = np.unique(rows.arguments, return_inverse=True)
        names = [name for scale in scales for name in (scale.attribute, scale.other_attribute)]
        values = graph.annotations.attributes.numbers(graph.labels_of(codes, rows.unseen), names)
        for i, scale in enumerate(scales):
            x, is_difference = values[which[:, place], 2 * i], scale.other_place >= 0
            if is_difference:
                x = x - values[which[:, scale.other_place], 2 * i + 1]
            ratios = np.where(np.isnan(x), 0, scale.log_ratios[scale.edges.searchsorted(x)])
            total, least, best, count = columns[int(is_difference)]
            total += ratios
            count += ~np.isnan(x)
            least[:], best[:] = np.minimum(least, ratios), np.maximum(best, ratios)
        return columns.reshape(8, -1).T


def _fit_scales(graph: Graph, arguments: Ints, place: int, rng: np.random.Generator) -> list[Scale]:
    attributes, labels = graph.annotations.attributes, graph.entities.labels
    names = attributes.names.labels
    values = [attributes.numbers(labels[column], names) for column in arguments.T]
    has, own = [np.isfinite(part).astype(np.float32) for part in values], values[place]
    scales = []
    for (a,) in _most_frequent(has[place].sum(axis=0)):
        anyone = attributes.values[attributes.pairs[:, 1] == a]
        scales.append(Scale(names[a], -1, names[a], *_ratios(own[:, a], anyone)))
    together = np.array([has[place].T @ other for other in has])
    together[place] = 0
    for other, a, b in _most_frequent(together):
        by_chance = own[:, a] - rng.permutation(values[other][:, b])
        ratios = _ratios(own[:, a] - values[other][:, b], by_chance)
        scales.append(Scale(names[a], int(other), names[b], *ratios))
    return scales


def _most_frequent(counts: Floats) -> list[tuple[int, ...]]:
    best = np.argsort(-counts, axis=None, kind="stable")[:MAX_SCALES]
    places = np.unravel_index(best[counts.ravel()[best] >= MIN_FACTS], counts.shape)
    return list(zip(*places, strict=True))


def _ratios(true: Floats, by_chance: Floats) -> tuple[Floats, Floats]:
    true, by_chance = true[np.isfinite(true)], by_chance[np.isfinite(by_chance)]
    edges = np.unique(np.quantile(true, QUANTILES))
    counts = [
        np.bincount(edges.searchsorted(x), minlength=len(edges) + 1) + 2 for x in (true, by_chance)
    ]
    return edges, np.log(counts[0] / counts[0].sum()) - np.log(counts[1] / counts[1].sum())
