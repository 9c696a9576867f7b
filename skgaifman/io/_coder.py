"""Numbering the labels of a column as they come."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from skgaifman._graph import PADDING, label_array
from skgaifman._utils.kernels import below, inline, kernel, mix, prefetch
from skgaifman._utils.types import Int, Ints, Labels

#: A dictionary of more labels outgrows the processor's cache, and then each look-up waits.
MANY_LABELS = 2**16


class Coder:
    """A dictionary from labels to codes. While they are many texts, a `_TextTable` holds them."""

    def __init__(self) -> None:
        self._known: dict[Any, int] = defaultdict(count().__next__, {"": PADDING})
        self._table: _TextTable | None = None
        self._are_texts = True

    def encode(self, cells: list[Any]) -> Ints:
        """Return the codes of some cells. That of ``""`` is PADDING."""
        if self._are_texts and len(self._known) > MANY_LABELS:
            self._are_texts = bool(known := _joined(self._known))
            if known:
                self._table, self._known = _TextTable(known), {}
        if self._table:
            if text := _joined(cells):
                return self._table.encode(text, len(cells))
            codes = count(PADDING)
            self._known = defaultdict(codes.__next__, zip(self._table.texts(), codes, strict=False))
            self._table, self._are_texts = None, False
        return np.fromiter(map(self._known.__getitem__, cells), np.intc, len(cells))

    @cached_property
    def labels(self) -> Labels:
        """The labels by their codes. Asking for them ends the coding, and frees its memory."""
        labels = label_array(self._table.texts() if self._table else self._known)
        self._table, self._known = None, {}
        return labels[1:]


def _joined(cells: Collection[Any]) -> bytes:
    """End each cell with a zero byte. Give nothing unless all are texts without one."""
    with suppress(TypeError, UnicodeError):
        text = ("\0".join(cells) + "\0").encode()
        return text if text.count(0) == len(cells) else b""
    return b""


class _TextTable:
    """A hash table of `_joined` texts, which are coded from PADDING on."""

    def __init__(self, known: bytes) -> None:
        self._slots, self._stored = np.empty((0, 2), np.int64), np.empty(0, np.uint8)
        self._end, self._next = 1, PADDING
        self.encode(known, known.count(0))

    def encode(self, text: bytes, n_cells: int) -> Ints:
        n_slots, n_bytes = 2 * (self._next + 1 + n_cells), self._end + len(text)
        if n_slots > len(self._slots) or n_bytes > len(self._stored):
            known, n_known = self._stored[1 : self._end].tobytes(), self._next + 1
            self._slots = np.zeros((2 * n_slots, 2), np.int64)
            self._stored, self._end, self._next = np.empty(2 * n_bytes, np.uint8), 1, PADDING
            self.encode(known, n_known)
        cells, codes = np.frombuffer(text, np.uint8), np.empty(n_cells, np.intc)
        ends = _code(cells, self._slots, self._stored, self._end, self._next, codes)
        self._end, self._next = ends
        return codes

    def texts(self) -> list[str]:
        return self._stored[1 : self._end - 1].tobytes().decode().split("\0")


@inline
def _size_if_equal(text: Ints, other: Ints) -> Int:
    """Return the size of a text's first cell, with its zero, or 0 if the other's differs."""
    for i in range(len(text)):
        if text[i] != other[i]:
            break
        if not text[i]:
            return i + 1
    return 0


@kernel
def _code(text: Ints, slots: Ints, stored: Ints, end: Int, new: Int, codes: Ints) -> Any:
    """Write the code of each cell of a text, in linear time. Return the next ``end`` and ``new``.

    A slot holds where its cell starts in ``stored``, or 0 if it is free, and then its code. An
    unknown cell is stored at ``end``, with the code ``new``.
    """
    n, key = 0, np.uint64(0)
    for byte in text:
        key = key * np.uint64(257) + np.uint64(byte)
        if not byte:
            codes[n] = below(mix(key, 0), len(slots))  # its first slot, for now
            prefetch(slots, 2 * np.int64(codes[n]))
            n, key = n + 1, np.uint64(0)
    for slot in codes:
        prefetch(stored, slots[slot, 0])
    at = 0
    for n in range(len(codes)):
        slot, cell, size = codes[n], text[at:], 0
        while slots[slot, 0]:
            size = _size_if_equal(cell, stored[slots[slot, 0] :])
            if size:
                break
            slot = (slot + 1) % len(slots)
        if not size:
            size = _size_if_equal(cell, cell)
            for i in range(size):
                stored[end + i] = cell[i]
            slots[slot, 0], slots[slot, 1] = end, new
            end, new = end + size, new + 1
        codes[n], at = slots[slot, 1], at + size
    return end, new
