"""Other models' scores as evidence for the ranker."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from skgaifman._utils.types import Floats
from skgaifman.classification import seeded_clone
from skgaifman.graph import Graph, Rows
from skgaifman.kb import KnowledgeBase
from skgaifman.metrics import score_candidates
from skgaifman.model_selection import add_negatives


class ModelEvidence(NamedTuple):
    """A fitted model's score of a candidate, and how that stands among all entities'."""

    model: Any
    number: int

    @property
    def names(self) -> tuple[str, ...]:
        """The columns."""
        name = f"model_{self.number}"
        return f"{name}_score", f"{name}_gap", f"{name}_z", f"log({name}_rank)"

    @classmethod
    def learn(cls, model: Any, number: int, graph: Graph, seed: int) -> "ModelEvidence":
        """Fit a clone on the graph: on its facts if it ranks, and else on false rows too."""
        facts, model = KnowledgeBase._from_table(graph.to_table()), seeded_clone(model, seed)
        if hasattr(model, "score_candidates"):
            return cls(model.fit(facts), number)
        return cls(model.fit(*add_negatives(facts, random_state=seed)), number)

    def with_facts(self, facts: KnowledgeBase) -> "ModelEvidence":
        """Pass a new graph on to a model that can use one."""
        can = hasattr(self.model, "with_facts")
        return self._replace(model=self.model.with_facts(facts)) if can else self

    def columns(self, graph: Graph, relation: int, place: int, rows: Rows) -> Floats:
        """Describe the entity at a place of each row."""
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


def check_extra_models(models: Any) -> list[Any]:
    """Return the list of unfitted models, each of which can score."""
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
    return clone(list(models))
