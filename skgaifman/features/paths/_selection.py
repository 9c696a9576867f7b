"""Choosing a bounded number of columns from those that the search found, and weighing them."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from skgaifman._utils.types import Floats
from skgaifman.features.paths._blocks import DISTRIBUTIONS, Block
from skgaifman.features.paths._relevance import importances, kernel_of, kernel_weights
from skgaifman.features.paths._search import Distribution, Search, Single
from skgaifman.features.paths._walker import Path

#: The most single columns, and the most paths that they may need.
MAX_SINGLES, MAX_PATHS = 256, 20
#: With few rows, more single columns than this for each row are mostly noise.
SINGLES_PER_ROW, MIN_SINGLES = 0.2, 32
#: The variance of all columns together. It suits the default penalties of linear models and nets.
VARIANCE = 16.0
#: The share of it that single columns get at least. Trees may want what a linear model does not.
LEAST_SHARE = 0.02
MAX_DISTRIBUTIONS = 8
#: The links that all training rows may take after their first step, and each one at least.
MAX_LINKS, LEAST_LINKS = 100_000_000, 1500
#: Before the labels are seen, the single numbers weigh as much as so many distributions.
NUMBERS_PRIOR = 2.0


class Selection(NamedTuple):
    """The columns: single ones, which are centred, and then whole distributions."""

    singles: list[Block]
    distributions: list[Block]
    weights: Floats  # by column: what its standardised value, or its square root, is multiplied by
    importances: Floats  # by column: 0 for those that only count as part of a distribution


class Budget:
    """Admits paths for as long as a row can afford their links. A first step is free."""

    def __init__(self, search: Search, n_rows: int) -> None:
        self._unpaid, self._left = dict(search.costs), max(MAX_LINKS / n_rows, LEAST_LINKS)

    def admits(self, place: int, path: Path) -> bool:
        """Pay for a path and the shorter ones that it needs, if there is enough left."""
        parts = [(place, path[:n]) for n in range(2, len(path) + 1)]
        if (cost := sum(self._unpaid.get(part, 0) for part in parts)) > self._left:
            return False
        self._left -= cost
        self._unpaid |= dict.fromkeys(parts, 0)
        return True


def select(search: Search, max_columns: int, n_rows: int, seed: int) -> Selection:
    """Keep the columns that trees gain most from, and the distributions that a ridge does."""
    Y, budget = search.Y, Budget(search, n_rows)
    singles, gains = _best_singles(search, Y, max_columns, budget, seed)
    # The best few of a thousand shares look better on the sample than they are, so they get no say.
    is_number = np.array([own.block.statistic not in DISTRIBUTIONS for own in singles], dtype=bool)
    parts = gains / max(gains[is_number].sum(), 1e-12) * is_number
    shares = _shares(singles, parts, search.distributions, Y)
    weights = np.sqrt(
        VARIANCE * (shares[0] * parts + LEAST_SHARE * gains / max(gains.sum(), 1e-12))
    )
    wide = [
        own._replace(score=s) for own, s in zip(search.distributions, shares[1:], strict=True) if s
    ]
    wide = [
        own for own in sorted(wide, key=lambda own: -own.score) if budget.admits(*own.block[:2])
    ]
    wide = _narrowed(wide, max_columns - len(singles))

    # A single column that a distribution has too stays there, and passes on its importance.
    wide_gains = {own.block.key(): np.zeros(len(own.variances)) for own in wide}
    items = {own.block.key(): own.block.items for own in wide}
    by_block: dict[Any, list[int]] = {}
    for at, (block, _) in enumerate(singles):
        if (key := block.key()) in items and (is_same := items[key] == block.items[0]).any():
            wide_gains[key][is_same] = gains[at]
        else:
            by_block.setdefault(key, []).append(at)
    order = [at for some in by_block.values() for at in some]
    blocks = [
        singles[some[0]].block._replace(
            items=np.concatenate([singles[at].block.items for at in some])
        )
        for some in by_block.values()
    ]
    scales = [
        np.full(len(d.variances), np.sqrt(VARIANCE * d.score / d.variances.sum())) for d in wide
    ]
    return Selection(
        blocks,
        [own.block for own in wide],
        np.concatenate([weights[order], *scales]),
        np.concatenate([gains[order], *wide_gains.values()]),
    )


def _best_singles(
    search: Search, Y: Floats | None, max_columns: int, budget: Budget, seed: int
) -> tuple[list[Single], Floats]:
    if not (found := search.singles):
        return [], np.empty(0)
    gains = np.array([search.prior(own.block.path) for own in found])
    n_most = min(MAX_SINGLES, max_columns)
    if Y is not None:
        gains *= importances(np.stack([own.values for own in found]).T, Y, seed) + 1e-9
        n_most = min(n_most, max(int(SINGLES_PER_ROW * len(Y)), MIN_SINGLES))
    order = np.argsort(-gains, kind="stable")
    by_path: Counter[Any] = Counter()
    for at in order[:n_most]:
        by_path[found[at].block[:2]] += gains[at]
    paths = {path for path, _ in by_path.most_common(MAX_PATHS) if budget.admits(*path)}
    # The entity's own numbers are always kept, and the date, whose drift the choice left aside.
    own = [
        at
        for at in order
        if not found[at].block.path and found[at].block.statistic in ("mean", "date")
    ]
    others = (at for at in order if found[at].block[:2] in paths)
    kept = list(dict.fromkeys([*own[: n_most // 2], *others]))[:n_most]
    return [found[at] for at in kept], gains[kept]


def _shares(
    singles: list[Single], parts: Floats, distributions: list[Distribution], Y: Floats | None
) -> Floats:
    """Share out the variance among the single numbers, and then each distribution."""
    priors = np.array([NUMBERS_PRIOR * parts.any(), *(own.prior for own in distributions)])
    shares: Floats = priors.astype(np.float64)
    if Y is not None and distributions:
        numbers: Floats = np.zeros((len(Y), 1))
        if singles:
            numbers = np.column_stack([own.values for own in singles]) * np.sqrt(parts)
        kernels = [kernel_of(numbers), *(own.kernel for own in distributions)]
        shares = kernel_weights(kernels, priors, Y)
    shares[1 + np.argsort(-shares[1:], kind="stable")[MAX_DISTRIBUTIONS:]] = 0
    shares[1:][shares[1:] < LEAST_SHARE * shares.sum()] = 0
    return shares / max(shares.sum(), 1e-12)


def _narrowed(distributions: list[Distribution], n_columns: int) -> list[Distribution]:
    """Keep the columns of the distributions that add most to their weighted kernel."""
    worth = [own.score * own.variances / own.variances.sum() for own in distributions]
    every = np.concatenate([np.empty(0), *worth])
    is_kept = np.zeros(len(every), dtype=bool)
    is_kept[np.argsort(-every, kind="stable")[:n_columns]] = True
    parts = np.split(is_kept & (every > 0), np.cumsum([len(own) for own in worth], dtype=np.int64))
    return [
        own._replace(
            block=own.block._replace(items=own.block.items[at]), variances=own.variances[at]
        )
        for own, at in zip(distributions, parts, strict=False)
        if at.any()
    ]
