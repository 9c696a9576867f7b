"""The field's other methods, as estimators that `KBCompletionScorer` can rank with."""

from skgaifman.baselines._comparison import METHODS, compare
from skgaifman.baselines._configurations import path_ranking, universal_schema
from skgaifman.baselines._embedding import EmbeddingModel
from skgaifman.baselines._simple import Popularity, RulesOnly, Similarity

__all__ = [
    "METHODS",
    "EmbeddingModel",
    "Popularity",
    "RulesOnly",
    "Similarity",
    "compare",
    "path_ranking",
    "universal_schema",
]
