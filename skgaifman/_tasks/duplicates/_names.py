"""How two names differ, word by word."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from rapidfuzz.distance import OSA

#: A word of so many letters may have one typing error, and two.
ONE_ERROR, TWO_ERRORS = 4, 9
_NUMBER = re.compile(r".*\d.*|(?=.)x{0,3}(ix|iv|v?i{0,3})")


class NameMatch(NamedTuple):
    """Sums of words are weighed by their rarity, which is 1 for a word of one entity."""

    shared: float  # the words that both have
    misspelt: float  # how many words differ by typing errors
    misspelt_length: float
    misspelt_holders: float  # the log of the holders of the rarer spelling
    misspelt_ending: float  # only the last letter differs, as between Mario and Maria
    shortened: float  # how many words stand for longer ones
    least_unmatched: float  # of the name that has less; above 0, each has a word of its own
    most_unmatched: float
    first_unmatched: float
    last_unmatched: float
    numbers_unmatched: float  # on both sides 2, on one 1


class NameMatcher:
    """Compares the names of one graph, each given as its words."""

    def __init__(self, names: Iterable[list[str]]) -> None:
        names = list(names)
        self._holders = Counter(word for name in names for word in set(name))
        self._scale = math.log(len(names) + 1)

    def _rarity(self, words: Iterable[str]) -> float:
        return sum(1 - math.log(self._holders[word]) / self._scale for word in words)

    def match(self, first: list[str], second: list[str]) -> NameMatch:
        """Pair off equal words, then misspelt and shortened ones."""
        a, b = (
            [w for w in one if w not in other] for one, other in ((first, second), (second, first))
        )
        shared, errors, n_shortened = self._rarity(set(first) - set(a)), [], 0
        if "".join(a) == "".join(b):
            a, b, shared = [], [], shared + self._rarity(a)
        if _is_acronym(a, b) or _is_acronym(b, a):
            a, b, n_shortened = [], [], max(len(a), len(b))
        for word in list(a):
            for other in b:
                if _is_misspelt(word, other):
                    errors.append((word, other))
                elif _is_short(word, other) or _is_short(other, word):
                    n_shortened += 1
                else:
                    continue
                a.remove(word)
                b.remove(other)
                break
        left, rarities = {*a, *b}, sorted(map(self._rarity, (a, b)))
        return NameMatch(
            shared,
            len(errors),
            min((math.log(len(x)) for x, _ in errors), default=0),
            max((math.log(min(map(self._holders.__getitem__, e))) for e in errors), default=0),
            any(x[:-1] == y[:-1] or x[:-1] == y or x == y[:-1] for x, y in errors),
            n_shortened,
            rarities[0],
            rarities[1],
            len(left & {*first[:1], *second[:1]}),
            len(left & {*first[-1:], *second[-1:]}),
            sum(any(map(_NUMBER.fullmatch, some)) for some in (a, b)),
        )


def _is_misspelt(a: str, b: str) -> bool:
    n = max(len(a), len(b))
    allowed = (n >= ONE_ERROR) + (n >= TWO_ERRORS)
    is_near = OSA.distance(a, b, score_cutoff=allowed) <= allowed
    return is_near and not (_NUMBER.fullmatch(a) or _NUMBER.fullmatch(b))


def _is_short(short: str, word: str) -> bool:
    return word.startswith(short) and not _NUMBER.fullmatch(word)


def _is_acronym(short: list[str], words: list[str]) -> bool:
    letters = "".join(short)
    initials = ("".join(w[0] for w in words if len(w) > least) for least in (0, 3))
    return 1 < len(letters) <= len(words) and letters in initials
