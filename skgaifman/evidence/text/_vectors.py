"""The entities' sentence vectors, and each one's nearest neighbours."""

from typing import Any, NamedTuple

import numpy as np

from skgaifman._graph import Vocabulary
from skgaifman._utils.types import Ints
from skgaifman.evidence.text._encoder import missing_extra

#: Vectors are kept in bytes, whose products are exact. This is their length.
UNIT = 400.0
N_NEIGHBORS = 48


class VectorIndex(NamedTuple):
    """Distinct texts. One last, zero vector stands for no text, and fills short lists."""

    texts: Vocabulary
    vectors: Ints
    center: Any  # the mean that was taken from them, which differs much between models
    neighbors: Ints  # by text: the nearest, itself among them


def build_vector_index(texts: list[str], encoder: Any, known: VectorIndex | None) -> VectorIndex:
    """Index texts. Only those that are not ``known`` are encoded, and without any it serves on."""
    wanted = Vocabulary.of(filter(None, texts))
    at = np.full(len(wanted), -1) if known is None else known.texts.encode(wanted.labels)
    if known is not None and (at >= 0).all():
        return known
    new = encoder.encode(wanted.labels[at < 0].tolist())
    # Among a few texts, the mean is mostly their own.
    center = new.sum(axis=0) / np.float32(len(new) + 10) if known is None else known.center
    new -= center
    new *= UNIT / np.linalg.norm(new, axis=1, keepdims=True)
    vectors = np.zeros((len(wanted) + 1, len(center)), dtype=np.int8)
    vectors[:-1][at < 0] = new.round().clip(-127, 127)
    if known is not None:
        vectors[:-1][at >= 0] = known.vectors[at[at >= 0]]
    return VectorIndex(wanted, vectors, center, _nearest(vectors[:-1]))


def _nearest(vectors: Ints) -> Ints:
    try:
        from usearch.index import Index
    except ImportError as error:
        raise missing_extra(error) from None
    n = len(vectors)
    index = Index(ndim=vectors.shape[1], metric="cos", dtype="i8", expansion_add=64)
    # With more threads, the index would differ from run to run.
    index.add(np.arange(n), vectors, threads=1)
    found = index.search(vectors, min(N_NEIGHBORS, n), threads=1)
    neighbors = np.full((n + 1, N_NEIGHBORS), n, dtype=np.int32)
    keys = np.atleast_2d(found.keys)
    is_found = np.arange(keys.shape[1]) < np.reshape(getattr(found, "counts", n), (-1, 1))
    neighbors[:n, : keys.shape[1]] = np.where(is_found, keys, n)
    return neighbors
