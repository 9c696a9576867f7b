"""What the transformer, the classifier and the regressor do when they have ``entities``."""

import copy
from dataclasses import replace
from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from skgaifman._graph import KnowledgeBase, is_empty, table_of
from skgaifman._models._base import forget_fit
from skgaifman._models.entities._default import Blend, fit_default
from skgaifman._models.entities._effects import Profile
from skgaifman._models.entities._given import check_given, fit_given
from skgaifman._models.entities._model import EntityModel
from skgaifman._models.entities._rows import (
    as_frame,
    check_places,
    find_layout,
    read_rows,
    read_target,
)
from skgaifman._utils.checks import check_limit
from skgaifman._utils.fitting import draw_seed
from skgaifman._utils.types import Facts, Floats, RandomState
from skgaifman.features import EntityRows, Nodes, PathFeatures, Training, fit_paths


class EntityEstimator(BaseEstimator):
    """An estimator whose rows may be tuples of entities. Its graph is then ``background`` alone."""

    background: Facts
    entities: Any
    estimator: Any
    features: Any
    hide: Any
    n_jobs: int | None
    random_state: RandomState
    time: Any
    _entity_model: EntityModel | None = None

    def with_facts(self, facts: Facts) -> Self:
        """Return a copy whose whole graph, background included, is ``facts``.

        Nothing is refitted. To add facts, use ``model.with_facts(model.graph_ | new)``.
        """
        model = copy.copy(self)
        model._keep(self._fitted().on(_as_graph(facts)))
        return model

    def _takes_entities(self) -> bool:
        """Forget the last fit, and tell which kind of rows the next one takes."""
        forget_fit(self)
        self.__dict__.pop("_entity_model", None)
        for name in ("time", "hide") if self.entities is None else ():
            if getattr(self, name) is not None:
                raise ValueError(
                    f"{name} is for rows of entities. Say which columns of X hold those, like "
                    "entities=['customer']."
                )
        if self.entities is not None and getattr(self, "query", None) is not None:
            raise ValueError(
                "query says that rows are facts, and entities that they are not. Drop one."
            )
        return self.entities is not None

    def _fit_columns(
        self, X: Any, y: Any, has_classes: bool | None
    ) -> tuple[EntityModel, Training, int]:
        family = self._family()
        if self.background is None or (
            is_empty(self.background) and not hasattr(self.background, "types")
        ):
            raise ValueError("With entities=, the graph is background alone. Pass it there.")
        graph, frame = _as_graph(self.background), as_frame(X)
        nodes = Nodes(table_of(graph))
        layout = find_layout(frame, self.entities, self.time, nodes)
        rows = read_rows(frame, layout, nodes, nodes.is_calendar)
        check_places(rows, layout, nodes)
        target, classes = (None, None) if y is None else read_target(y, len(frame), has_classes)
        if has_classes and classes is not None and len(classes) < 2:
            raise ValueError(f"y has one class, {classes[0]}. Give rows of at least two.")
        name = y.name if isinstance(getattr(y, "name", None), str) else "y"
        training = Training(
            rows, target, name, [] if classes is None else classes.tolist(), layout.names
        )
        columns = fit_paths(
            family, nodes, training, self.hide, seed := draw_seed(self.random_state)
        )
        if all(isinstance(title, str) for title in frame.columns):
            self.feature_names_in_ = frame.columns.to_numpy(dtype=object)
        return EntityModel(layout, graph, columns, classes=classes), training, seed

    def _family(self) -> PathFeatures:
        listed = self.features if isinstance(self.features, list | tuple) else [self.features]
        if len(listed) == 1 and isinstance(listed[0], PathFeatures):
            return listed[0]
        if not all(isinstance(own, str) and own == "auto" for own in listed):
            raise ValueError(
                f"With entities=, features is 'auto' or a PathFeatures; got {self.features!r:.80}. "
                "For the other families, name the target in query instead."
            )
        return PathFeatures()

    def _fit_predictor(self, X: Any, y: Any, has_classes: bool) -> Self:
        if y is None:
            raise ValueError(
                "With entities=, fit requires y to be passed, but the target y is None."
            )
        check_given(self.estimator, has_classes)
        if self.estimator is None and not self._family().scale:
            raise ValueError("The default model needs scaled features. Drop scale=False.")
        fitted, (rows, target, *_), seed = self._fit_columns(X, y, has_classes)
        assert target is not None
        features = fitted.columns.transform(rows, self.n_jobs)
        if self.estimator is None:
            model: Any = fit_default(features, target, rows, fitted.columns, seed, self.n_jobs)
        else:
            model = fit_given(self.estimator, features, target, seed)
        self._keep(replace(fitted, model=model, profile=Profile.of(features, target)))
        return self

    def _keep(self, fitted: EntityModel) -> None:
        self._entity_model, self.graph_ = fitted, fitted.graph
        self.n_features_in_ = fitted.layout.n_columns
        self.hidden_ = list(fitted.columns.plan.reading.hidden)
        if (model := fitted.model) is not None:
            self.estimator_ = (
                [own.model for own in model.members] if isinstance(model, Blend) else model
            )
            if fitted.classes is not None:
                self.classes_ = fitted.classes

    def _fitted(self) -> EntityModel:
        check_is_fitted(self)
        assert self._entity_model is not None
        return self._entity_model

    def _predict_entities(self, X: Any) -> Floats:
        fitted = self._fitted()
        return fitted.predict(fitted.columns.transform(fitted.rows(X), self.n_jobs))

    def _explain_entities(self, row: Any, top: int | None) -> pd.DataFrame:
        return self._fitted().explain(row, check_limit("top", top))


def _as_graph(facts: Facts) -> KnowledgeBase:
    return facts if isinstance(facts, KnowledgeBase) else KnowledgeBase(facts)


def coded_rows(estimator: EntityEstimator, X: Any) -> EntityRows:
    """Return the labels and the times that an estimator, fitted or not, reads in some rows."""
    if estimator._entity_model:
        return estimator._entity_model.rows(X)
    nodes, frame = Nodes(table_of(_as_graph(estimator.background))), as_frame(X)
    layout = find_layout(frame, estimator.entities, estimator.time, nodes)
    return read_rows(frame, layout, nodes, nodes.is_calendar)


def predictions(
    estimator: EntityEstimator, rows: EntityRows, usual: float
) -> tuple[Floats, list[str]]:
    """Return a fitted predictor's numbers or probabilities, and a reason for each row."""
    fitted = estimator._fitted()
    features = fitted.columns.transform(rows, estimator.n_jobs)
    return fitted.predict(features), fitted.reasons(rows, features, usual)
