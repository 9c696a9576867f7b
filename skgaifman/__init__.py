"""Knowledge-base completion with Gaifman models, for scikit-learn."""

from skgaifman.estimators import GaifmanClassifier, GaifmanRanker, GaifmanTransformer
from skgaifman.kb import KnowledgeBase
from skgaifman.metrics import KBCompletionScorer
from skgaifman.model_selection import add_negatives

__version__ = "0.1.0"

__all__ = [
    "GaifmanClassifier",
    "GaifmanRanker",
    "GaifmanTransformer",
    "KBCompletionScorer",
    "KnowledgeBase",
    "add_negatives",
]
