"""What a feature family must do."""

from collections.abc import Sequence
from typing import Any, Protocol, Self, runtime_checkable

from skgaifman.kb import KnowledgeBase
from skgaifman.kb._neighborhoods import Neighborhoods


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
