"""Feature rows cut down to a model's columns, with each distinct row kept once."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from skgaifman._utils.kernels import inline, kernel, mix
from skgaifman._utils.types import Int, Ints


class _Csr(NamedTuple):
    indptr: Ints
    indices: Ints
    bits: Ints  # the float32 values, seen as integers


def distinct_rows(X: sparse.csr_matrix, columns: Ints) -> tuple[sparse.csr_matrix, Ints]:
    """Return the distinct rows of ``X[:, columns]``, and which of them each row is.

    ``X`` is float32 with sorted int32 indices, and ``columns`` rises.
    """
    n_rows = X.shape[0]
    renamed = np.full(X.shape[1], -1, dtype=np.int32)
    renamed[columns] = np.arange(len(columns))
    out = _Csr(np.zeros(n_rows + 1, np.uint32), *np.empty((2, X.nnz + 1), np.uint32))
    slots = np.full(1 << (2 * n_rows).bit_length(), -1, dtype=np.int32)  # at most half get filled
    which = np.empty(n_rows, dtype=np.int32)
    given = _Csr(*(part.view(np.uint32) for part in (X.indptr, X.indices, X.data)))
    n = _collect(given, renamed, slots, out, which)
    end = out.indptr[n]
    parts = (
        out.bits[:end].view(np.float32),
        out.indices[:end].view(np.int32),
        out.indptr[: n + 1].view(np.int32),
    )
    return sparse.csr_matrix(parts, (n, len(columns))), which


@inline
def _equal(X: _Csr, row: Int, other: Int) -> bool:
    start, other_start = np.int64(X.indptr[row]), np.int64(X.indptr[other])
    length = X.indptr[row + 1] - start
    if X.indptr[other + 1] - other_start != length:
        return False
    same = True
    for i in range(length):
        a, b = start + i, other_start + i
        same &= (X.indices[a] == X.indices[b]) & (X.bits[a] == X.bits[b])
    return same


@kernel
def _collect(X: _Csr, renamed: Ints, slots: Ints, out: _Csr, which: Ints) -> Int:
    """Append each row to ``out`` unless the hash table ``slots`` has it; return their number."""
    n = 0
    for row in range(len(which)):
        end, digest = np.int64(out.indptr[n]), 0
        for at in range(X.indptr[row], X.indptr[row + 1]):
            column = renamed[X.indices[at]]
            if column >= 0:
                out.indices[end], out.bits[end] = column, X.bits[at]
                digest = digest * 1_000_003 + column + X.bits[at]
                end += 1
        out.indptr[n + 1] = end
        slot = np.int64(mix(0, digest)) & (len(slots) - 1)
        while slots[slot] >= 0 and not _equal(out, slots[slot], n):
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot] = n
            n += 1
        which[row] = slots[slot]
    return n
