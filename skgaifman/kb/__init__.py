"""Facts, their vocabulary and indexes, and the sampling of neighbourhoods."""

from skgaifman.kb._knowledge_base import KnowledgeBase

__all__ = ["KnowledgeBase"]
