"""Filtered ranking metrics for any estimator."""

from skgaifman.metrics._scorer import KBCompletionScorer

__all__ = ["KBCompletionScorer"]
