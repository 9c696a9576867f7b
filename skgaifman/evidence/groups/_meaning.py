"""Evidence from what the texts mean, by a sentence encoder."""

from typing import Any

import numpy as np
from scipy import sparse

from skgaifman._utils.types import Floats, Ints
from skgaifman.evidence._protocol import QueryBatch
from skgaifman.evidence.groups._text import TextGroup, vacancies
from skgaifman.evidence.groups._words import WordEvidence
from skgaifman.evidence.text import _vector_kernels
from skgaifman.evidence.text._encoder import SentenceEncoder
from skgaifman.evidence.text._vector_kernels import RECORD, VectorGraph
from skgaifman.evidence.text._vectors import UNIT, VectorIndex, build_vector_index
from skgaifman.evidence.text._voting import TextQuery

#: The columns that are multiplied by a lift, in the order of the lifts.
_LIFTED = "cosine", "votes", "like_answers"


class MeaningEvidence(TextGroup):
    """Cosines of sentence vectors, and what the entities with the nearest ones have as answers."""

    name = "meaning"
    columns = (
        *(f"meaning_{name}" for name in RECORD.names or ()),
        *(f"meaning_{name}_{part}" for part in ("lift", "lifted") for name in _LIFTED),
    )
    _reversed = (0,)
    index_: VectorIndex | None = None

    def __init__(self, encoder: SentenceEncoder) -> None:
        self.encoder = encoder

    def _attach(self, shared: dict[Any, Any], holders: sparse.csc_matrix) -> None:
        texts = self._texts.texts
        if self.index_ is not None:
            index = build_vector_index(texts, self.encoder, self.index_)
        elif (key := repr(self.encoder.get_params())) in shared:
            index = shared[key]
        else:
            index = shared[key] = build_vector_index(texts, self.encoder, None)
        self.index_, rows = index, index.texts.encode([*texts, ""])
        # A text's neighbours stand for the first entity that has each of theirs.
        owners = np.full(len(index.vectors), len(texts), dtype=np.int32)
        owners[rows[::-1]], owners[-1] = np.arange(len(rows))[::-1], len(texts)
        vectors, has_vector, by_role = index.vectors[rows], rows >= 0, sparse.csr_matrix(holders)
        self._vectors = VectorGraph(
            vectors,
            owners[index.neighbors[rows]],
            has_vector,
            (by_role @ vectors).astype(np.int32),
            by_role @ has_vector.astype(np.int64),
        )

    def _similarities(self, first: Ints, second: Ints) -> Floats:
        a, b = (self._vectors.vectors[some].astype(np.int32) for some in (first, second))
        return (a * b).sum(axis=1, keepdims=True) / UNIT**2

    def _guesses(self) -> Ints:
        return np.empty((2, self._vectors.vectors.shape[1]), dtype=np.int32)

    def _describe(self, query: TextQuery, pairs: Ints) -> np.ndarray:
        out = np.zeros(len(pairs), RECORD)
        _vector_kernels.describe(self._vectors, query, pairs, self._guesses(), out)
        return out

    def transform(self, batch: QueryBatch) -> Floats:
        """Describe the entity at a place of each row."""
        if batch._rows.arguments.shape[1] != 2:
            return np.empty((len(batch), 0))
        found = self.describe(batch)
        lifts = np.sqrt(self._lifts(batch)) * found["candidate_has"][:, None]
        lifted = lifts * np.column_stack([found[name] for name in _LIFTED])
        return np.hstack([found.view(np.float32).reshape(len(batch), -1), lifts, lifted])

    def _search(self, query: TextQuery, sources: Ints) -> Ints:
        out = vacancies(query, sources, 3)
        _vector_kernels.propose(self._vectors, query, sources, self._guesses(), out)
        return out


def text_groups(text: Any) -> list[TextGroup]:
    """Return the groups that a ranker's ``text`` asks for."""
    if isinstance(text, SentenceEncoder):
        return [WordEvidence(), MeaningEvidence(text)]
    if text is False or (isinstance(text, str) and text == "auto"):
        return [WordEvidence()] if text else []
    raise ValueError(
        f"text must be 'auto', False or a SentenceEncoder(name_or_folder); got {text!r:.80}. "
        "The texts themselves go in KnowledgeBase(facts, texts=...)."
    )
