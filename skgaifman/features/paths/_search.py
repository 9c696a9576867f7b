"""Trying paths on a sample of the training rows, the most promising first."""

import heapq
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skgaifman._utils.arrays import distinct
from skgaifman._utils.times import DAY
from skgaifman._utils.types import Floats, Ints
from skgaifman.features.paths._blocks import ALL_TIME, DISTRIBUTIONS, OF_PAIRS, Block
from skgaifman.features.paths._relevance import (
    Target,
    explained,
    kernel_of,
    left_out_error,
    moments,
)
from skgaifman.features.paths._scaling import standardised
from skgaifman.features.paths._statistics import compute
from skgaifman.features.paths._steps import NO_KIND, TYPE_STEP, Step
from skgaifman.features.paths._substructures import loops, substructure_blocks
from skgaifman.features.paths._walker import Path, Walker

#: The search ends after so many paths, or so many links taken.
MAX_PATHS, MAX_WORK = 120, 20_000_000
#: Steps that are tried after a path, and attributes at its end. The row's own get `OWN` times more.
MAX_STEPS, MAX_ATTRIBUTES, OWN = 12, 24, 8
#: Single columns that each path may put forward, and distributions that are kept in all.
PER_PATH, MAX_DISTRIBUTIONS = 48, 32
#: A path's promise falls to this share with each further step, unless it shows more itself.
DECAY = 0.7
#: And to this share for each other reason to doubt it.
DOUBT = 1 / 3
MOSTLY_LABELLED, FEW_LABELS = 0.4, 5
#: Only values this few are also counted, and shared out, for each window.
FEW_VALUES = 256
MAX_WINDOWS = 5
_CALENDAR = [1, 10, 60, 600, 3600, 6 * 3600, *(DAY * n for n in (1, 7, 30, 90, 365, 1095, 3650))]
_NUMBERS = [digit * 10.0**power for power in range(-6, 13) for digit in (1, 3)]


class Single(NamedTuple):
    """A column that a path puts forward, with its standardised values in the sample."""

    block: Block
    values: Floats


class Distribution(NamedTuple):
    """A block of shares, with what its square roots are like in the sample."""

    block: Block
    variances: Floats
    kernel: Floats
    prior: float
    score: float


class Search:
    """Gathers single columns, and whole distributions. ``y`` is the target, if there is one."""

    def __init__(self, walker: Walker, y: Target | None, depth: int, word_places: Ints) -> None:
        self._y, Y = y, y and y.columns(walker.starts.times)
        self._walker, self._steps, self.Y, self._depth = walker, walker.network.steps, Y, depth
        self._word_places = word_places
        self.singles: list[Single] = []
        self.distributions: list[Distribution] = []
        undirected = {
            role for at, own in enumerate(self._steps) if own.reverse == at for role in own.roles
        }
        self._one_way = {
            at
            for at, own in enumerate(self._steps)
            if own.reverse != at and undirected & set(own.roles)
        }
        self._seen: set[int] = set()
        #: By place and path: the links that its last step takes, for each row.
        self.costs: dict[tuple[int, Path], float] = {}
        places = range(walker.starts.nodes.shape[1])
        self._first_steps = [self._next(place, ()) for place in places]
        queue: list[tuple[float, int, Path]] = [(-np.inf, place, ()) for place in places]
        for place in places:
            self._try(place, ())
        while (
            queue
            and len(self.costs) < MAX_PATHS * len(places)
            and sum(self.costs.values()) * walker.n_rows < MAX_WORK
        ):
            promise, place, path = heapq.heappop(queue)
            steps = self._next(place, path)
            self._try_substructures(place, path, steps)
            for step in steps:
                score = self._try(place, (*path, step))
                if score is not None and step != TYPE_STEP:
                    score = max(score, -promise * DECAY if path else 1e-6)
                    heapq.heappush(
                        queue, (-score * self.prior((*path, step)), place, (*path, step))
                    )

    def prior(self, path: Path) -> float:
        """Prefer short paths, and those that do not fan out through a category."""
        n_turns = sum(self._steps[step].is_value for step in path[:-1])
        return DECAY ** max(self._n_branching(path) - 1, 0) * DOUBT**n_turns

    def _n_branching(self, path: Path) -> int:
        return sum(not self._steps[step].is_to_one for step in path)

    def _next(self, place: int, path: Path) -> list[int]:
        """List the steps worth taking. One to a value, or to one entity, adds no depth."""

        def is_allowed(code: int) -> bool:
            step = self._steps[code]
            if not path:
                return not self._walker.network.is_hidden[code]
            if code == self._steps[path[-1]].reverse and step.is_to_one:
                return False  # back to where it came from
            # One relation is walked with its direction, or without it, but not both ways.
            if (
                len(
                    {
                        len(self._steps[own].roles)
                        for own in (*path, code)
                        if _overlap(step, self._steps[own])
                    }
                )
                > 1
            ):
                return False
            is_short = len(path) <= self._depth and self._n_branching((*path, code)) <= self._depth
            return is_short or (step.is_value and not self._steps[path[-1]].is_value)

        found = filter(is_allowed, self._walker.next_steps(self._walker.reach(place, path)))
        return list(found)[: MAX_STEPS * (1 if path else OWN)]

    def _try(self, place: int, path: Path) -> float | None:
        """Put forward a path's best columns. Return the best score, or None if it leads nowhere."""
        reach = self._walker.reach(place, path)
        self.costs[place, path] = reach.n_links / reach.n_rows
        if not len(reach.rows):
            return None
        blocks = [*self._blocks(place, path), *self._pair_blocks(place, path)]
        return self._put_forward(
            iter(blocks), int(PER_PATH * self.prior(path) * (OWN // 2 if len(path) < 2 else 1)) + 1
        )

    def _try_substructures(self, place: int, path: Path, steps: list[int]) -> None:
        if len(path) > 1 or (path and self._steps[path[0]].source == self._steps[path[0]].target):
            return
        visible = [step for step in steps if not self._walker.network.is_hidden[step]]
        found = sorted(loops(self._steps, visible), key=lambda own: -len(self._steps[own[0]].roles))
        for loop in found[:1]:
            blocks = substructure_blocks(self._walker, Block(place, path, "", loop=loop))
            self._put_forward(blocks, PER_PATH * OWN)

    def _windows(self, path: Path) -> list[int]:
        is_dated = any(self._steps[step].is_dated for step in path)
        return [ALL_TIME, *range(len(self._walker.spans) - 2, -1, -1)] if is_dated else [ALL_TIME]

    def _blocks(self, place: int, path: Path) -> Iterator[Block]:
        walker, block, windows = self._walker, Block(place, path, ""), self._windows(path)
        reach, is_many = walker.reach(place, path), self._n_branching(path) > 0
        is_dated = any(self._steps[step].is_dated for step in path)

        def each(statistic: str, windows: list[int], **own: Any) -> Iterator[Block]:
            return (block._replace(statistic=statistic, window=at, **own) for at in windows)

        yield from each("count", windows)
        yield from each("distinct", [ALL_TIME] * (is_many and len(path) > 1))
        yield from each("since last", [ALL_TIME] * is_dated)
        yield from each("since first", [ALL_TIME] * (is_dated and len(path) == 1))
        attributes = np.sort(walker.attributes(reach)[: MAX_ATTRIBUTES * (1 if path else OWN)])
        if len(attributes):
            for statistic in ("mean", "missing", *["sum"] * is_many):
                yield from each(statistic, windows, items=attributes)
            for statistic in ["latest"] * is_dated + ["min", "max"] * is_many:
                yield from each(statistic, [ALL_TIME], items=attributes)
        if path:
            nodes = distinct(reach.walks.nodes).astype(np.int64)
            # A dated row is an event, and no category.
            nodes = nodes[walker.network.numbers.born[nodes] == -np.inf] if is_dated else nodes
            is_few = len(nodes) <= FEW_VALUES
            yield from each(
                "share", windows[: None if is_few else 1] * bool(len(nodes)), items=nodes
            )
            yield from each(
                "count of", windows * bool(is_few and is_many and len(nodes)), items=nodes
            )
        else:
            words = np.flatnonzero(self._word_places == place)
            yield from each("word", [ALL_TIME] * bool(len(words)), items=words)
            yield from each("date", [ALL_TIME] * (walker.starts.times is not None and not place))
        for labels in walker.network.labels[place : place + 1]:
            if np.diff(labels.indptr)[reach.walks.nodes].any():
                yield from self._label_blocks(block)

    def _label_blocks(self, block: Block) -> list[Block]:
        """Leave out a mean of many labels that runs against the row's own, which it lacks."""
        assert self._y is not None
        (y, n_classes), count = self._y, block._replace(statistic="label count")
        if n_classes:
            block = block._replace(statistic="label share", items=np.arange(n_classes))
            shares = compute(self._walker, block)
            usual = moments(shares)[0] @ np.bincount(y, minlength=n_classes) / len(y)
            agreement = shares[np.arange(len(y)), y].mean() - usual
        else:
            block = block._replace(statistic="label mean")
            agreement = standardised(compute(self._walker, block))[:, 0] @ (y - y.mean())
        is_echo = agreement < 0 and compute(self._walker, count).mean() > FEW_LABELS
        return [] if is_echo else [count, block]

    def _pair_blocks(self, place: int, path: Path) -> Iterator[Block]:
        """Yield the ways to meet another entity of the row, or what is one step from it."""
        if not path or (kind := self._steps[path[-1]].target) == NO_KIND:
            return
        for other, steps in enumerate(self._first_steps):
            ways: list[Path] = [(step,) for step in steps if self._steps[step].target == kind]
            ways += [()] * any(self._steps[step].source == kind for step in steps)
            for way in ways if other != place else ():
                for statistic in OF_PAIRS:
                    for window in self._windows(path):
                        yield Block(place, path, statistic, window, other=(other, way))

    def _put_forward(self, blocks: Iterator[Block], n_most: int) -> float:
        found: list[tuple[float, int, Block, Floats]] = []
        for block in blocks:
            values = compute(self._walker, block)
            if block.statistic in DISTRIBUTIONS:
                values = values.sqrt().astype(np.float32)
                self._add_distribution(block, values)
            elif not sparse.issparse(values):
                values = standardised(values)
            scores = self._scores(values)
            best = np.argsort(-scores, kind="stable")[: min(n_most, np.count_nonzero(scores))]
            values = (
                standardised(values[:, best].toarray())
                if sparse.issparse(values)
                else values[:, best]
            )
            for at, column in zip(best, values.T, strict=True):
                # Of equal columns the first stays, which has the shortest path.
                if self._is_new(np.abs(column).round(3)):
                    own = block._replace(items=block.items[at : at + 1])
                    found.append((-scores[at], len(found), own, column.copy()))
        best_found = heapq.nsmallest(n_most, found)
        self.singles += [Single(own, column) for _, _, own, column in best_found]
        return -best_found[0][0] if found else 0.0

    def _scores(self, values: Any) -> Floats:
        """Score each column, with 0 for a constant one. Without a target, fuller is better."""
        is_varied = moments(values)[1] > 1e-9
        if self.Y is None:
            return is_varied * np.asarray((values != 0).mean(axis=0)).ravel()
        return is_varied * (explained(values, self.Y) + 1e-12)

    def _is_new(self, content: Floats) -> bool:
        key = zlib.crc32(content.tobytes()) << 32 | zlib.adler32(content.tobytes())
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def _add_distribution(self, block: Block, values: sparse.csr_matrix) -> None:
        means, variances = moments(values)
        if len(block.items) < 2 or variances.sum() < 1e-9:
            return
        # From a few labelled neighbours, a linear model would count each label twice.
        if block.statistic == "label share" and (means**2 + variances).sum() < MOSTLY_LABELLED:
            return
        if not self._is_new((kernel := kernel_of(values)).round(2) + 0):
            return
        # Mere identities, and one direction of a relation, carry over less well to other rows.
        n_doubts = sum(step in self._one_way for step in block.path)
        if block.statistic == "share" and len(block.items) > values.shape[0]:
            n_doubts += not self._steps[block.path[-1]].is_value
        prior = self.prior(block.path) * DOUBT**n_doubts
        gain = 1.0 if self.Y is None else max(1.2 - left_out_error(kernel, self.Y), 0)
        every = [*self.distributions, Distribution(block, variances, kernel, prior, gain * prior)]
        self.distributions = sorted(every, key=lambda own: -own.score)[:MAX_DISTRIBUTIONS]


def _overlap(first: Step, second: Step) -> bool:
    return not {role[0] for role in first.roles}.isdisjoint(role[0] for role in second.roles)


def choose_spans(walker: Walker, is_calendar: bool) -> Floats:
    """Choose round windows, from the usual age of the latest fact to that of most facts."""
    newest: list[Floats] = [np.empty(0)]
    every = newest.copy()
    for place in range(walker.starts.nodes.shape[1]):
        paths: list[Path] = [()]
        for _ in range(3):  # as far as the nearest dated steps
            paths = [
                (*path, step)
                for path in paths[:MAX_STEPS]
                for step in walker.next_steps(walker.reach(place, path))[:MAX_STEPS]
            ]
            dated = [path for path in paths if walker.network.steps[path[-1]].is_dated]
            for path in dated[:MAX_STEPS]:
                newest.append(compute(walker, Block(place, path, "since last")).ravel())
                every.append(walker.reach(place, path).walks.ages)
            if dated:
                break
    newest_ages, ages = (np.concatenate(some) for some in (newest, every))
    newest_ages, ages = (some[(some > 0) & (some < 1e300)] for some in (newest_ages, ages))
    if not len(ages):
        return np.array([np.inf])
    ladder = np.array(_CALENDAR if is_calendar else _NUMBERS)
    ends = np.quantile(newest_ages if len(newest_ages) else ages, 0.25), np.quantile(ages, 0.75)
    low, high = (np.abs(np.log(ladder / end)).argmin() for end in ends)
    steps = np.linspace(min(low, high), high, MAX_WINDOWS).round().astype(np.int64)
    return np.append(ladder[distinct(steps)], np.inf)
