"""Invented words, and names that share them by chance."""

import numpy as np

from training.worlds.sampling import log_uniform, skewed

_SYLLABLES = np.array(
    [c + v + end for c in "bdfghklmnprstvz" for v in "aeiou" for end in ("", "n", "r", "l")], object
)


def words(n: int, rng: np.random.Generator) -> np.ndarray:
    """Make up words of two or three syllables. A few may be equal."""
    first, second, third = rng.choice(_SYLLABLES, (3, n))
    return first + second + np.where(rng.random(n) < 0.5, third, "")


def common_names(n: int, rng: np.random.Generator) -> list[str]:
    """Make up names of people or titles of works. Shared words and equal names mean nothing."""
    pool = words(max(int(n * log_uniform(rng, 0.15, 3)), 4), rng)
    lengths = np.full(n, 2) if rng.random() < 0.5 else 1 + rng.poisson(rng.uniform(0.3, 2.5), n)
    drawn = skewed(rng, pool, lengths.sum(), rng.uniform(0.3, 1.1))
    names = np.array([" ".join(some).title() for some in np.split(drawn, lengths.cumsum()[:-1])])
    repeats = rng.random(n) < rng.choice([0, 0.03, 0.2])
    return np.where(repeats, rng.choice(names, n), names).tolist()
