"""Choosing clauses by minimum description length: the program's bits plus those of its errors."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from skgaifman._utils.types import Flags
from skgaifman.reasoning.induction._clauses import Pool
from skgaifman.reasoning.induction._predicates import Body

#: At a tenth of wrong labels, an error costs about 3 bits. Cleaner labels make errors dearer.
BITS_PER_LITERAL = 4.0
#: A program that covers no false example is a sign of clean labels, where even a rule with few
#: examples is seldom chance. Its literals cost this share.
CLEAN_SHARE = 0.5
#: With few examples a literal is cheaper, so that a program of this size can beat none.
AFFORDABLE_SIZE = 8
#: Prices of covering a false example, in true ones. Each leads the greedy cover elsewhere.
PRICES = (1e6, 3, 1)
#: The local search sees only so many of the clauses, the most informative.
MAX_CLAUSES = 5000
MAX_RULES = 50


class Selection(NamedTuple):
    """Some clauses, the examples that each covers, and their description length."""

    bodies: list[Body]
    covers: list[Flags]
    bits: float
    #: The true examples that no faultless clause covers, if covering all so might be shorter.
    unexplained: Flags


def select(pool: Pool, is_true: Flags, previous: Selection | None) -> Selection:
    """Cover greedily in several ways, then drop and add clauses while that shortens the whole."""
    kept = [np.packbits(cover).tobytes() for cover in previous.covers] if previous else []
    cover = _Cover(pool, is_true, kept)
    orders = [cover.greedy(price) for price in PRICES]
    starts = [min((o[:n] for n in range(len(o) + 1)), key=cover.bits) for o in orders]
    chosen = min(map(cover.improved, [list(range(len(kept))), *starts]), key=cover.bits)
    bodies, bits = [pool[cover.keys[at]][1] for at in chosen], cover.bits(chosen)
    # Errors get dearer as they get fewer, so small clauses may pay only when all have been found.
    explained = cover.flags(orders[0])
    is_hopeful = cover.price * CLEAN_SHARE * cover.sizes[orders[0]].sum() < bits
    covers = [cover.flags([at]) for at in chosen]
    return Selection(bodies, covers, bits, is_true & ~explained & is_hopeful)


class _Cover:
    def __init__(self, pool: Pool, is_true: Flags, kept: list[bytes]) -> None:
        self.true, self.n_true, self.n = np.packbits(is_true), int(is_true.sum()), len(is_true)
        self.price = min(BITS_PER_LITERAL, _log_choose(self.n, self.n_true) / AFFORDABLE_SIZE)
        self._load(pool, list(pool))
        best = np.argsort(self._bits_with([]), kind="stable")[:MAX_CLAUSES]
        self._load(pool, list(dict.fromkeys([*kept, *(self.keys[at] for at in best)])))

    def bits(self, chosen: list[int]) -> float:
        return float(self._bits(self._union(chosen), self.sizes[chosen].sum()))

    def greedy(self, price: float) -> list[int]:
        chosen: list[int] = []
        while self.keys:
            true, false = self._counts(self.covers & ~self._union(chosen))
            worth = true - price * false
            at = int((worth / self.sizes).argmax())
            if worth[at] <= 0 or len(chosen) == MAX_RULES:
                break
            chosen.append(at)
        return chosen

    def flags(self, chosen: list[int]) -> Flags:
        return np.unpackbits(self._union(chosen), count=self.n).view(bool)

    def improved(self, chosen: list[int]) -> list[int]:
        while True:
            fewer = [chosen[:at] + chosen[at + 1 :] for at in range(len(chosen))]
            best = min((self._completed(some) for some in [chosen, *fewer]), key=self.bits)
            if self.bits(best) >= self.bits(chosen):
                return chosen
            chosen = best

    def _completed(self, chosen: list[int]) -> list[int]:
        while self.keys and (bits := self._bits_with(chosen)).min() < self.bits(chosen):
            chosen = [*chosen, int(bits.argmin())]
        return chosen

    def _load(self, pool: Pool, keys: list[bytes]) -> None:
        self.keys, self.sizes = keys, np.array([pool[key][0] for key in keys], dtype=np.int64)
        self.covers = np.frombuffer(b"".join(keys), np.uint8).reshape(len(keys), len(self.true))

    def _union(self, chosen: list[int]) -> Any:
        return np.bitwise_or.reduce(self.covers[chosen], axis=0)

    def _bits_with(self, chosen: list[int]) -> Any:
        return self._bits(self.covers | self._union(chosen), self.sizes + self.sizes[chosen].sum())

    def _counts(self, covers: Any) -> tuple[Any, Any]:
        true = np.bitwise_count(covers & self.true).sum(axis=-1, dtype=np.int64)
        return true, np.bitwise_count(covers).sum(axis=-1, dtype=np.int64) - true

    def _bits(self, covers: Any, size: Any) -> Any:
        """Errors are named among the covered examples, and among the others."""
        true, false = self._counts(covers)
        n_covered = true + false
        errors = _log_choose(n_covered, false) + _log_choose(self.n - n_covered, self.n_true - true)
        errors += np.log2(n_covered + 1) + np.log2(self.n - n_covered + 1)  # how many they are
        is_inverted = true * self.n < n_covered * self.n_true
        return np.where(
            is_inverted, np.inf, self.price * size * np.where(false, 1, CLEAN_SHARE) + errors
        )


def _log_choose(n: Any, k: Any) -> Any:
    return (gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)) / np.log(2)
