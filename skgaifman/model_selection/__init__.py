"""Splitting facts, and making false rows."""

from skgaifman.model_selection._negatives import add_negatives
from skgaifman.model_selection._split import RelationKFold, spare_rows, train_valid_test_split

__all__ = ["RelationKFold", "add_negatives", "train_valid_test_split"]
