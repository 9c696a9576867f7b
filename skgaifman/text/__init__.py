"""Names and descriptions as words, as TF-IDF terms, and as vectors."""

from skgaifman.text._encoder import SentenceEncoder
from skgaifman.text._index import (
    EARLY,
    GRAMS,
    MENTIONS,
    NAME,
    WORDS,
    Frequencies,
    TermIndex,
    Terms,
    build_term_index,
    inverted,
)
from skgaifman.text._vectors import N_NEIGHBORS, UNIT, VectorIndex, build_vector_index
from skgaifman.text._words import (
    EntityTexts,
    entity_texts,
    label_text,
    label_words,
    split_words,
    stem,
)

__all__ = ["SentenceEncoder"]
