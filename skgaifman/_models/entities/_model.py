"""All that an estimator with ``entities`` has fitted."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from skgaifman._graph import KnowledgeBase, table_of
from skgaifman._models.entities._default import Blend
from skgaifman._models.entities._effects import Profile, find_effects
from skgaifman._models.entities._given import predict_given
from skgaifman._models.entities._rows import Layout, as_frame, read_rows
from skgaifman._utils.types import Floats
from skgaifman.features import EntityRows, PathColumns

#: Groups of features that are tried for the one-line reason of each of many rows.
REASON_GROUPS = 16
#: Each step of its path leaves a reason this share of its strength, since short ones read better.
BREVITY = 0.6
#: And this share is left to one that only says what a row lacks.
ABSENCE = 0.05


@dataclass(frozen=True, eq=False)
class EntityModel:
    """The features on one graph, and for a predictor the model that reads them."""

    layout: Layout
    graph: KnowledgeBase
    columns: PathColumns
    model: Any = None
    classes: np.ndarray | None = None
    profile: Profile | None = None

    def on(self, graph: KnowledgeBase) -> "EntityModel":
        """Move to another graph."""
        return replace(
            self, graph=graph, columns=PathColumns.on(self.columns.plan, table_of(graph))
        )

    def rows(self, X: Any) -> EntityRows:
        """Check some rows."""
        source = self.columns.source
        return read_rows(as_frame(X), self.layout, source.nodes, source.reading.is_calendar)

    def predict(self, features: sparse.csr_matrix) -> Floats:
        """Return numbers, or a probability for each class."""
        if isinstance(self.model, Blend):
            return self.model.predict(features)
        return predict_given(self.model, features, 0 if self.classes is None else len(self.classes))

    def explain(self, row: Any, top: int | None) -> pd.DataFrame:
        """Return the features that moved one row's prediction most, with their facts."""
        assert self.profile is not None
        if isinstance(row, Mapping | pd.Series):
            row = pd.DataFrame([dict(row)], dtype=object)
        rows = self.rows(row if isinstance(row, pd.DataFrame) or np.ndim(row) == 2 else [row])
        if len(rows.entities) != 1:
            raise ValueError(f"explain takes one row; got {len(rows.entities)}. Call it for each.")
        plan, features = self.columns.plan, self.columns.transform(rows)
        (changes,), (columns,), _ = find_effects(self.predict, features, plan, self.profile)
        order = np.argsort(-np.abs(changes), kind="stable")[: np.count_nonzero(changes)][:top]
        return pd.DataFrame(
            {
                "feature": plan.names[columns[order]],
                "value": self.columns.raw(rows).toarray()[0, columns[order]].astype(np.float64),
                "weight": changes[order],
                "witnesses": pd.Series(
                    [self.columns.witnesses(rows, at) for at in columns[order]], dtype=object
                ),
            }
        )

    def reasons(self, rows: EntityRows, features: sparse.csr_matrix, usual: float = 0) -> list[str]:
        """Return for each row the feature that speaks most for its prediction, and its value.

        For a number, that is the one which moved it most from the ``usual`` number.
        """
        assert self.profile is not None
        plan, every = self.columns.plan, np.arange(features.shape[0])
        effects = find_effects(self.predict, features, plan, self.profile, REASON_GROUPS)
        changes = effects.changes
        if self.classes is None:
            changes = changes * np.sign(self.predict(features) - usual)[:, None]
        # Where each group stands in for the others, none changes anything alone.
        strengths = np.where(
            changes.max(axis=1, keepdims=True) > 0, changes, effects.pulls * (changes == 0)
        )
        strengths = (
            strengths * (effects.pulls > 0) * BREVITY ** self.columns.lengths()[effects.columns]
        )
        values = self.columns.raw(rows)[every[:, None], effects.columns].toarray()
        strengths = strengths * np.where(np.nan_to_num(values) == 0, ABSENCE, 1)
        best, values = (own[every, strengths.argmax(axis=1)] for own in (effects.columns, values))
        return [
            self.columns.statement(column, value) if strength > 0 else "nothing sets it apart"
            for column, value, strength in zip(best, values, strengths.max(axis=1), strict=True)
        ]
