"""Other models' scores as evidence for the ranker."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from skgaifman._graph import Constraints, KnowledgeBase, from_table, table_of
from skgaifman._utils.fitting import seeded_clone
from skgaifman._utils.types import Floats
from skgaifman.evidence._protocol import EvidenceGroup, QueryBatch, TrainingGraph
from skgaifman.model_selection import add_negatives, score_candidates


class ModelEvidence(EvidenceGroup):
    """A fitted model's score of a candidate, and how that stands among all entities'."""

    name = "model"

    def __init__(self, model: Any, number: int) -> None:
        self.model = model
        self.number = number

    def columns_for(self, arity: int) -> Sequence[str]:
        """Return columns that carry the model's number."""
        name = f"model_{self.number}"
        return f"{name}_score", f"{name}_gap", f"{name}_z", f"log({name}_rank)"

    def fit(self, graph: TrainingGraph) -> Self:
        """Fit the model on the graph: on its facts if it ranks, and else on false rows too."""
        self.model = seeded_clone(self.model, graph.seed)
        if hasattr(self.model, "score_candidates"):
            self.model.fit(_unconstrained(graph))
        else:
            self.model.fit(*add_negatives(graph.facts, hard_share=0, random_state=graph.seed))
        return self

    def with_facts(self, graph: TrainingGraph) -> Self:
        """Pass a new graph on to a model that can use one."""
        can = hasattr(self.model, "with_facts")
        return (
            type(self)(self.model.with_facts(_unconstrained(graph)), self.number) if can else self
        )

    def transform(self, batch: QueryBatch) -> Floats:
        """Describe the entity at a place of each row."""
        graph, relation, place, rows = batch._graph, batch._relation, batch.place, batch._rows
        keys = np.delete(rows.arguments, place, axis=1)
        _, first, pattern_of = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        patterns = graph.labels_of(rows.arguments[first], rows.unseen)
        patterns[:, place] = ...
        patterns = np.insert(patterns, 1, graph.schema.relations.labels[[relation]], axis=1)
        candidates = np.concatenate([graph.entities.labels, rows.unseen])
        scores = score_candidates(self.model, patterns, candidates, None).astype(np.float64)
        own = scores[pattern_of, rows.arguments[:, place]]
        rivals, ranks = np.sort(scores[:, : len(graph.entities)], axis=1), np.empty(len(own))
        for pattern, rising in enumerate(rivals):
            at = pattern_of == pattern
            ranks[at] = 1 + len(rising) - rising.searchsorted(own[at], "right")
        z = (own - rivals.mean(axis=1)[pattern_of]) / (rivals.std(axis=1)[pattern_of] + 1e-12)
        return np.column_stack([own, own - rivals[pattern_of, -1], z, np.log(ranks)])


def _unconstrained(graph: TrainingGraph) -> KnowledgeBase:
    """Drop false facts and constraints: the scores of barred rows would distort the others' z."""
    table = table_of(graph.facts)
    notes = table.annotations._replace(false=None, constraints=Constraints())
    return from_table(replace(table, annotations=notes))


def check_extra_models(models: Any) -> list[EvidenceGroup]:
    """Return a group for each of the user's models, which must be able to score."""
    if models is None:
        return []
    methods = "score_candidates", "predict_proba", "decision_function"
    if not isinstance(models, list | tuple) or not all(
        hasattr(model, "fit") and any(hasattr(model, m) for m in methods) for model in models
    ):
        raise TypeError(
            "extra_models must be a list of estimators that take facts and have score_candidates, "
            f"predict_proba or decision_function; got {models!r:.80}."
        )
    return [ModelEvidence(model, number) for number, model in enumerate(models)]
