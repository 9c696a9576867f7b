"""What a feature family must do."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol, Self, runtime_checkable

from sklearn.base import BaseEstimator

from skgaifman._graph import KnowledgeBase, table_of
from skgaifman._utils.types import Label
from skgaifman.features.sampling._neighborhoods import Neighborhoods


@runtime_checkable
class FeatureFamily(Protocol):
    """Any object with these three methods can be listed in ``features=``.

    Estimators fit a copy of it, and may call ``transform`` from several threads at once.
    """

    def fit(self, graph: KnowledgeBase, arity: int) -> Self:
        """Choose the columns for tuples of up to ``arity`` entities."""

    def get_feature_names_out(self) -> Sequence[str]:
        """Return the formula of each column."""

    def transform(self, neighborhoods: Neighborhoods) -> Any:
        """Return a dense or sparse matrix with a row for each neighbourhood."""


class BuiltIn(BaseEstimator):
    """A shipped family. What it learns is a few plain values, which a model file can hold.

    All that kernels read is derived from those, in cached properties.
    """

    def fit(self, graph: KnowledgeBase, arity: int) -> Self:
        """Choose the columns for ``graph``, and for tuples of up to ``arity`` entities."""
        for name in [name for name in vars(self) if name.startswith("_")]:
            delattr(self, name)
        self._schema, self._arity = table_of(graph).schema, arity
        self._learn(graph)
        return self

    def _learn(self, graph: KnowledgeBase) -> None:
        """Note what the columns depend on, beside the schema and the arity."""

    def _relations(self, chosen: Iterable[Label] | None) -> list[int]:
        """Return the codes of one relation or several, or of all for None."""
        known = self._schema.relations
        listed = known.labels if chosen is None else [chosen] if isinstance(chosen, str) else chosen
        return [known.require(relation, "relation") for relation in listed]
