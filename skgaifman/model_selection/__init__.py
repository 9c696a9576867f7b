"""Splitting facts, making false rows, and filtered ranking metrics."""

from skgaifman.model_selection._corruption import HARD_SHARE, corrupt
from skgaifman.model_selection._negatives import add_negatives
from skgaifman.model_selection._scorer import KBCompletionScorer
from skgaifman.model_selection._scoring import score_candidates
from skgaifman.model_selection._split import RelationKFold, spare_rows, train_valid_test_split

__all__ = ["RelationKFold", "add_negatives", "train_valid_test_split"]
