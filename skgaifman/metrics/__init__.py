"""Filtered ranking metrics for any estimator."""

from skgaifman.metrics._scorer import KBCompletionScorer
from skgaifman.metrics._scoring import score_candidates

__all__ = ["KBCompletionScorer"]
