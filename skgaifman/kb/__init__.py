"""The set of facts that users hold, and the constraints that they declare."""

from skgaifman.kb._constraints import (
    EXCLUDED,
    KNOWN_FALSE,
    SECOND_VALUE,
    VALID,
    ConstraintChecker,
    Constraints,
    with_relation,
)
from skgaifman.kb._fact_set import FactSet
from skgaifman.kb._knowledge_base import (
    KnowledgeBase,
    as_table,
    build_graph,
    check_disjoint,
    check_width,
    is_empty,
    target_name,
)
from skgaifman.kb._regularities import count_overlaps, count_values
from skgaifman.kb._union import disjoint_union
from skgaifman.kb._verdicts import Verdicts, with_verdicts

__all__ = ["Constraints", "KnowledgeBase", "disjoint_union"]
