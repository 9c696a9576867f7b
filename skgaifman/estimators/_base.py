"""What every estimator does with its graph."""

import copy
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from skgaifman._checks import check_truth, draw_seed
from skgaifman._types import Facts, Flags, Label, RandomState
from skgaifman.kb import KnowledgeBase
from skgaifman.kb._graph import Graph, Rows
from skgaifman.kb._knowledge_base import as_table, build_graph
from skgaifman.kb._table import Table


class TrainingRows(NamedTuple):
    """The checked arguments of ``fit``."""

    table: Table
    is_true: Flags
    classes: np.ndarray


class GraphEstimator(BaseEstimator):
    """An estimator whose graph is its ``background`` plus the true rows that it was fitted on."""

    background: Facts
    n_jobs: int | None
    query: Label = None
    random_state: RandomState

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def with_facts(self, facts: Facts) -> Self:
        """Return a copy whose whole graph, background included, is ``facts``.

        Nothing is refitted. To add facts, use ``model.with_facts(model.graph_ | new)``.
        """
        check_is_fitted(self)
        model = copy.copy(self)
        model.graph_ = KnowledgeBase(facts)
        model._graph = Graph(model.graph_._table, self._schema)
        return model

    def _forget(self) -> None:
        """Drop what marks the model as fitted, so that a failed fit leaves no mix of two."""
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)

    def _fit_graph(self, X: Facts, y: Any) -> TrainingRows:
        table = as_table(X, self.query)
        is_true, classes = check_truth(y, len(table))
        if not is_true.any():
            raise ValueError(
                f"y has one class, {classes[0]}, so no row is true. Mark the true rows with 1, "
                "or pass y=None if they all are."
            )
        self._seed = draw_seed(self.random_state)
        self.graph_ = build_graph(table.take(is_true), self.background)
        # A relation that only false rows use needs a code too.
        self._schema = self.graph_._table.schema.extended(table.schema)
        self._graph = Graph(self.graph_._table, self._schema)
        return TrainingRows(table, is_true, classes)

    def _encode(self, X: Facts) -> Rows:
        check_is_fitted(self)
        return self._graph.encode(as_table(X, self.query))
