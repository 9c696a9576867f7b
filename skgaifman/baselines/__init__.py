"""The field's other methods, as estimators that `KBCompletionScorer` can rank with."""

from typing import TYPE_CHECKING, Any

from skgaifman._models import EmbeddingModel
from skgaifman.baselines._comparison import METHODS, REASONERS, compare, reasoner
from skgaifman.baselines._configurations import path_ranking, universal_schema
from skgaifman.baselines._simple import Popularity, Recurrence, RulesOnly, Similarity

if TYPE_CHECKING:
    from skgaifman.neurosymbolic import (
        AdversarialSets,
        LogicTensorNetwork,
        NeuralTheoremProver,
        RecursiveReasoningNetwork,
    )

__all__ = [
    "METHODS",
    "AdversarialSets",
    "EmbeddingModel",
    "LogicTensorNetwork",
    "NeuralTheoremProver",
    "Popularity",
    "Recurrence",
    "RecursiveReasoningNetwork",
    "RulesOnly",
    "Similarity",
    "compare",
    "path_ranking",
    "universal_schema",
]


def __getattr__(name: str) -> Any:
    if name in REASONERS.values():
        return reasoner(name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
