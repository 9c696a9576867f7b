"""Facts, their vocabulary and indexes, queries, and the sampling of neighbourhoods."""

from skgaifman.kb._constraints import Constraints
from skgaifman.kb._knowledge_base import KnowledgeBase
from skgaifman.kb._union import disjoint_union

__all__ = ["Constraints", "KnowledgeBase", "disjoint_union"]
