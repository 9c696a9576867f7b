"""Labels and their integer codes."""

import difflib
import zlib
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import repeat
from numbers import Real
from typing import Any, Self

import numpy as np

from skgaifman._utils.types import Ints, Label, Labels

UNKNOWN = -1


def label_array(labels: Collection[Label]) -> Labels:
    """Make a flat array of the labels as they are; ``np.array`` would unpack or convert them."""
    return np.fromiter(labels, dtype=object, count=len(labels))


def label_key(label: Label) -> int:
    """Hash a label to a number that, unlike ``hash``, is the same in every process."""
    return zlib.crc32(str(label).encode(errors="surrogatepass"))


def _order(label: Label) -> tuple[int, Any]:
    if isinstance(label, str):
        return 1, label
    return (0, label) if isinstance(label, Real) else (2, repr(label))


class Vocabulary:
    """Distinct labels, each coded by its position."""

    def __init__(self, labels: Labels) -> None:
        self.labels = labels
        self.labels.flags.writeable = False

    @classmethod
    def of(cls, labels: Iterable[Label]) -> Self:
        """Sort the distinct labels, so that no code depends on the order of the input."""
        distinct: list[Any] = list(dict.fromkeys(labels))
        distinct.sort(key=None if set(map(type, distinct)) == {str} else _order)
        return cls(label_array(distinct))

    @classmethod
    def with_codes(cls, distinct: Labels) -> tuple[Self, Ints]:
        """Return what `of` and then `encode` do for distinct labels, without hashing them."""
        keys = list(distinct if set(map(type, distinct)) == {str} else map(_order, distinct))
        order = np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=np.intp)
        return cls(distinct[order]), np.argsort(order).astype(np.int32)

    def __len__(self) -> int:
        return len(self.labels)

    def __contains__(self, label: Label) -> bool:
        return label in self._codes

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.labels,)

    @cached_property
    def _codes(self) -> dict[Label, int]:
        return dict(zip(self.labels, range(len(self)), strict=True))

    def keys(self) -> Ints:
        """Return each label's `label_key`."""
        return np.fromiter(map(label_key, self.labels), np.uint32, len(self))

    def encode(self, labels: Collection[Label]) -> Ints:
        """Return the labels' codes, with ``UNKNOWN`` for those that have none."""
        return np.fromiter(map(self._codes.get, labels, repeat(UNKNOWN)), np.int32, len(labels))

    @cached_property
    def _spellings(self) -> dict[str, int]:
        return {str(label): code for code, label in enumerate(self.labels)}

    def read(self, text: str, kind: str | None = None) -> int:
        """Return the code of the label that prints as ``text``.

        If there is none, `require` it as that ``kind``, or without one return ``UNKNOWN``.
        """
        code = self._codes[text] if text in self._codes else self._spellings.get(text, UNKNOWN)
        return self.require(text, kind) if code == UNKNOWN and kind else code

    def require(self, label: Label, kind: str) -> int:
        """Return one label's code, or raise an error that offers the nearest spellings."""
        if label in self._codes:
            return self._codes[label]
        by_spelling = {str(known).casefold(): known for known in self.labels}
        nearest = difflib.get_close_matches(str(label).casefold(), by_spelling)
        offers = " or ".join(repr(by_spelling[spelling]) for spelling in nearest)
        hint = f"Did you mean {offers}?" if nearest else "No known label is spelled like it."
        raise ValueError(f"Unknown {kind} {label!r}. {hint}")
