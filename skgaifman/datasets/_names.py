"""Any number of distinct, pronounceable names."""

from collections.abc import Iterator
from itertools import count, islice

_SYLLABLES = [consonant + vowel for vowel in "aoieu" for consonant in "lmrnstkvdb"]
#: No word of syllables ends like one of these, so kinds share no name.
_ENDINGS = {"person": "", "city": "burg", "country": "land", "company": "corp", "language": "nish"}
#: Coprime with the number of syllables, so that steps of this size reach every word once.
_STRIDE = 1_000_237


def names(kind: str, n: int) -> list[str]:
    """Return the first ``n`` names of a kind of entity, shortest first."""
    start = 613 * (list(_ENDINGS).index(kind) + 1)
    return [word + _ENDINGS[kind] for word in islice(_words(start), n)]


def _words(start: int) -> Iterator[str]:
    base = len(_SYLLABLES)
    for length in count(2):
        powers = [base**place for place in range(length)]
        for i in range(base**length):
            number = start + i * _STRIDE
            yield "".join([_SYLLABLES[number // power % base] for power in powers])
