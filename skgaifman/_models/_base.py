"""What every estimator does with its graph."""

import copy
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from skgaifman._graph import (
    UNKNOWN,
    AnswerSet,
    Constraints,
    Graph,
    KnowledgeBase,
    Rows,
    Table,
    Vocabulary,
    as_table,
    build_graph,
    check_constraints,
    find_twins,
    is_empty,
    table_of,
)
from skgaifman._utils.checks import check_choice
from skgaifman._utils.fitting import check_truth, draw_seed
from skgaifman._utils.types import Facts, Flags, Label, Labels, RandomState
from skgaifman.logic import is_formula, parse

#: Unknown entities that are looked for in other spellings.
N_SPELLED = 100


class TrainingRows(NamedTuple):
    """The checked arguments of ``fit``."""

    table: Table
    is_true: Flags
    classes: np.ndarray


class GraphEstimator(BaseEstimator):
    """An estimator whose graph is its ``background`` plus the true rows that it was fitted on."""

    background: Facts
    constraints: Constraints | None = None
    hide_target: str = "fact"
    n_jobs: int | None
    query: Any = None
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
        return self._on(KnowledgeBase(facts))

    def _on(self, facts: KnowledgeBase) -> Self:
        """Return a copy on another graph, which may be empty."""
        model = copy.copy(self)
        model._set_graph(facts)
        return model

    def _set_graph(self, facts: KnowledgeBase) -> None:
        """Index a graph under the relation codes of the fit."""
        facts = self._visible(facts)
        table, symmetric = self._indexed(facts), check_constraints(self.constraints).symmetric
        # A column of 0s and 1s is read as an attribute, and a class as a type: both can be targets.
        notes = table.annotations._replace(
            attributes=table.annotations.attributes.without(self._schema.relations),
            types=table.annotations.types.without([self.query]),
        )
        table = replace(table, annotations=notes)
        twins = find_twins(table, symmetric, mine=getattr(self, "keep_twins", False))
        self.graph_, self._graph = facts, Graph(table, self._schema, twins)
        if is_formula(self.query):
            self._graph.answers = AnswerSet(self._graph, parse(self.query), self._seed)

    def _indexed(self, facts: KnowledgeBase) -> Table:
        """Return the facts, over all entities that the estimator can use."""
        return table_of(facts)

    def _visible(self, facts: KnowledgeBase) -> KnowledgeBase:
        is_hidden = Vocabulary(self._hidden_relations).encode(facts.relations) != UNKNOWN
        return facts[~is_hidden[table_of(facts).relations]] if is_hidden.any() else facts

    def _forget(self) -> None:
        forget_fit(self)

    def _fit_graph(self, X: Facts, y: Any) -> TrainingRows:
        table = as_table(X, self.query)
        is_true, classes = check_truth(y, len(table))
        if not is_true.any():
            raise ValueError(
                f"y has one class, {classes[0]}, so no row is true. Mark the true rows with 1, "
                "or pass y=None if they all are."
            )
        check_choice("hide_target", self.hide_target, ("fact", "relation"))
        self._seed = draw_seed(self.random_state)
        if self.background is not None and not is_empty(self.background):
            check_spelling(table.entities, table_of(KnowledgeBase(self.background)).entities)
        keeps_out = self.hide_target == "relation" or is_formula(self.query)
        self._hidden_relations = table.schema.relations.labels[: None if keeps_out else 0]
        facts = self._visible(build_graph(table.take(is_true & (not keeps_out)), self.background))
        if not len(facts):
            raise ValueError(
                "The rows of X stay out of the graph, so it has no facts. Pass the facts to learn "
                "from as background."
            )
        # A relation that only false rows use needs a code too.
        self._schema = table_of(facts).schema.extended(table.schema)
        self._set_graph(facts)
        self.n_features_in_ = table.width + (self.query is None)
        if isinstance(X, pd.DataFrame):
            self.n_features_in_ = X.shape[1]
            if all(isinstance(title, str) for title in X.columns):
                self.feature_names_in_ = X.columns.to_numpy(dtype=object)
        return TrainingRows(table, is_true, classes)

    def _checked(self, X: Facts) -> Table:
        check_is_fitted(self)
        table = as_table(X, self.query)
        check_spelling(table.entities, self._graph.entities)
        return table

    def _encode(self, X: Facts) -> Rows:
        table = self._checked(X)
        return self._graph.encode(table)


def forget_fit(model: BaseEstimator) -> None:
    """Drop what marks a model as fitted, so that a failed fit leaves no mix of two."""
    for name in [name for name in vars(model) if name.endswith("_") and name[0] != "_"]:
        delattr(model, name)


def check_spelling(given: Vocabulary, known: Vocabulary) -> None:
    """Raise if a graph has none of some entities, but has one of them in another spelling."""
    if any(label in known for label in given.labels):
        return
    if pair := other_spelling(given.labels, known.labels):
        raise ValueError(
            f"No entity of X is in the graph: X has {pair[0]!r}, and the graph has "
            f"{pair[1]!r}. Spell the entities as the graph does."
        )


def other_spelling(given: Any, known: Labels) -> tuple[Label, Label] | None:
    """Return one of some labels, and a known one that differs only in its spelling."""
    wanted = {_bare_id(label): label for label in given[:N_SPELLED]}
    return next(((wanted[bare], own) for own in known if (bare := _bare_id(own)) in wanted), None)


def _bare_id(label: Label) -> str:
    """Drop a table's name, and the ``.0`` that a number gets in a column with gaps."""
    return str(label).rpartition("/")[2].removesuffix(".0").casefold()
