"""Finding where the graph states the target itself."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from skgaifman._utils.types import Floats, Ints, Label, Labels
from skgaifman.features.paths._blocks import Block
from skgaifman.features.paths._relevance import Target, moments
from skgaifman.features.paths._statistics import compute, meetings
from skgaifman.features.paths._steps import TYPE_STEP
from skgaifman.features.paths._walker import QUOTA, Reach, Walker

#: A column is the target, in another spelling or with a few slips, if it correlates this well.
SAME_CLASSES, SAME_NUMBERS = 0.95, 0.999
#: Fewer rows can agree by chance.
MIN_ROWS = 6
#: And so can those of a sparse column, unless so many lie outside their commonest class.
MIN_UNUSUAL = 10
#: A relation with more values than this for each entity is no column.
FEW_LINKS = 1.5


def find_leaks(walker: Walker, y: Target, attributes: Labels, nodes: Labels) -> list[Label]:
    """List the relations, attributes and types of the rows' own entities that equal ``y``.

    A row's own entities include a row of a one-to-one table, and one that joins two of them.
    """
    steps, found = walker.network.steps, []
    places = range(walker.starts.nodes.shape[1])
    # What has a date of its own is the past, however well it foretells the target.
    is_dated = walker.starts.times is not None
    firsts = [
        [
            s
            for s in walker.next_steps(walker.reach(place, ()))
            if not (is_dated and steps[s].is_dated)
        ]
        for place in places
    ]

    def names(step: int) -> list[Label]:
        return [role[0] for role in steps[step].roles]

    def is_row(step: int) -> bool:
        """Tell whether a step leads to rows that point to its source."""
        back = steps[step].reverse
        return back >= 0 and steps[back].is_to_one and steps[step].roles[0][1] > 0

    owners = [walker.reach(place, ()) for place in places]
    for place in places:
        one_to_one = [step for step in firsts[place] if steps[step].is_to_one and is_row(step)]
        owners += [walker.reach(place, (step,)) for step in one_to_one]
    for place, other in combinations(places, 2):
        for step in (step for step in firsts[place] if len(steps[step].roles) == 1):
            ways = [(s,) for s in firsts[other] if is_row(step) and is_row(s)]
            for way in [(), *ways]:
                block = Block(place, (step,), "shared", other=(other, way))
                reach = walker.reach(place, (step,))
                met = reach.take(meetings(walker, reach, block) > 0)
                if _matches(_filled(met)[:, None] * 1.0, y).any():
                    found += [name for own in (step, *way) for name in names(own)]
                owners += [met] * bool(way and len(met.rows))
    for owner in owners:
        found += attributes[list(_attributes(walker, owner, y))].tolist()
        for step in walker.next_steps(owner):
            if step == TYPE_STEP:
                items, flags = _flags(walker.step(owner, step, QUOTA))
                found += nodes[items[_matches(flags, y)]].tolist()
            elif not (is_dated and steps[step].is_dated):
                is_column = steps[step].fan_out <= FEW_LINKS and len(steps[step].roles) == 1
                found += names(step) * (
                    is_column and _is_target(walker.step(owner, step, QUOTA), y)
                )
    return list(dict.fromkeys(found))


def words_leak(walker: Walker, y: Target, n_words: int) -> bool:
    """Tell whether each class has a word of its own in the texts of the rows' entities."""
    block = Block(0, (), "word", items=np.arange(n_words))
    return bool(n_words and _matches((compute(walker, block) > 0) * 1.0, y).any())


def _attributes(walker: Walker, owner: Reach, y: Target) -> Iterator[int]:
    codes = np.sort(walker.attributes(owner))
    tally = walker.tally(owner, codes)
    for at, code in enumerate(codes):
        counts = tally.counts[:, -1, at]
        is_filled = counts > 0
        values, own = tally.sums[is_filled, -1, at] / counts[is_filled], y.take(is_filled)
        if _matches(is_filled[:, None] * 1.0, y).any():
            yield code
        elif not _can_tell(own, y):
            continue
        elif y.n_classes:
            kinds = pd.factorize(values)[0]
            yield from [code] * bool(_matches(_one_hot(np.arange(len(kinds)), kinds), own).any())
        elif len(values) >= MIN_ROWS and values.std() > 0 and own.values.std() > 0:
            # Ranks also find it as its logarithm, or in other units.
            ranks = [Target(some, 0).columns()[:, 0] for some in (values, own.values)]
            yield from [code] * bool(abs(np.mean(ranks[0] * ranks[1])) >= SAME_NUMBERS)


def _is_target(reach: Reach, y: Target) -> bool:
    is_filled, flags = _filled(reach), _flags(reach)[1]
    if _matches(is_filled[:, None] * 1.0, y).any():
        return True
    own = y.take(is_filled)
    return _can_tell(own, y) and bool(_matches(flags[is_filled], own).any())


def _can_tell(some: Target, every: Target) -> bool:
    """Tell whether the rows that have a column vary enough for a match to be no accident."""
    counts = [np.unique(own.values, return_counts=True)[1] for own in (some, every)]
    n_unusual, n_in_all = (own.sum() - own.max(initial=0) for own in counts)
    is_part = len(counts[0]) == 2 < len(counts[1])
    return bool(n_unusual >= min(MIN_UNUSUAL, n_in_all / 2) and not is_part)


def _filled(reach: Reach) -> Any:
    return np.diff(reach.walks.offsets) > 0


def _flags(reach: Reach) -> tuple[Ints, sparse.csr_matrix]:
    items, columns = np.unique(reach.walks.nodes, return_inverse=True)
    return items, (reach.matrix(reach.walks.counts, columns, len(items)) > 0) * 1.0


def _one_hot(rows: Ints, codes: Ints) -> sparse.csr_matrix:
    shape = len(rows), int(codes.max(initial=0)) + 1
    return sparse.csr_matrix((np.ones(len(rows)), (rows, codes)), shape)


def _matches(flags: Any, y: Target) -> Any:
    """Return the columns of 0s and 1s that mark the classes, if nearly all classes have one."""
    n, none = len(y.values), np.zeros(flags.shape[1], dtype=bool)
    classes = _one_hot(np.arange(n), pd.factorize(y.values)[0])
    # Where most rows are alone in their class, any key would match.
    if n < MIN_ROWS or not flags.shape[1] or not 1 < classes.shape[1] <= 0.75 * n:
        return none
    (shares, spreads), (own, own_spreads) = moments(flags), moments(classes)
    both = sparse.coo_matrix(classes.T @ flags)
    scale = np.sqrt(np.maximum(own_spreads[both.row] * spreads[both.col], 1e-18))
    correlations: Floats = (both.data / n - own[both.row] * shares[both.col]) / scale
    best = np.zeros(classes.shape[1])
    np.maximum.at(best, both.row, correlations)
    if (best.max() if len(best) == 2 else best @ own) >= SAME_CLASSES:
        none[both.col[correlations >= SAME_CLASSES - 0.1]] = True
    return none
