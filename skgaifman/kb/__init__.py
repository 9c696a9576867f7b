"""The set of facts that users hold, and the constraints that they declare."""

from skgaifman.kb._constraints import SECOND_VALUE, VALID, ConstraintChecker, Constraints
from skgaifman.kb._knowledge_base import (
    KnowledgeBase,
    as_table,
    build_graph,
    check_width,
    is_empty,
    target_name,
)
from skgaifman.kb._union import disjoint_union

__all__ = ["Constraints", "KnowledgeBase", "disjoint_union"]
