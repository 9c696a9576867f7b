"""The walks from the entities of some rows, each as of its row's date."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skgaifman._graph import UNKNOWN
from skgaifman._utils.arrays import offsets_of, ranges
from skgaifman._utils.types import Flags, Floats, Ints
from skgaifman.features.paths._kernels import (
    LATEST_AGE,
    LEAST,
    MOST,
    Clock,
    Tally,
    Walks,
    find_links,
    follow_links,
    tally_numbers,
)
from skgaifman.features.paths._network import Network

Path = tuple[int, ...]
#: The most links that a row takes in one step and one window. Of more, it takes an even sample.
QUOTA = 256
#: The quota is so many times larger for the row's own facts, and for a last step to values.
WIDE = 8
#: Longer paths whose walks are kept. They are asked for in sorted order, so a few will do.
N_KEPT = 5
#: Ends of walks that are looked at for the steps and the attributes that they have.
N_PROBED = 1000
_ALWAYS = np.array([np.inf])


class Starts(NamedTuple):
    """Some rows, coded."""

    nodes: Ints  # (n_rows, n_places)
    times: Floats | None
    folds: Ints  # the fold of the training labels that a row must not see, or -1
    words: Any  # CSR: the words of each entity's text, in a block of columns for each place

    def take(self, rows: Ints | slice) -> "Starts":
        """Keep some rows."""
        times = None if self.times is None else self.times[rows]
        return Starts(self.nodes[rows], times, self.folds[rows], self.words[rows])


class Reach:
    """The walks along one path, with what several statistics need of them."""

    def __init__(self, walks: Walks, n_links: int = 0) -> None:
        """``n_links`` were taken in the last step."""
        self.walks, self.n_rows, self.n_links = walks, len(walks.offsets) - 1, n_links
        self.tallied: tuple[Ints, Tally] | None = None

    @cached_property
    def rows(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(self.n_rows, dtype=np.int32), np.diff(self.walks.offsets))

    def take(self, kept: Flags) -> "Reach":
        """Keep some entries."""
        offsets = offsets_of(self.rows[kept], self.n_rows).astype(np.int64)
        return Reach(self.walks.take(offsets, kept), self.n_links)

    def total(self, weights: Floats) -> Floats:
        """Sum the weights of each row's entries."""
        return np.bincount(self.rows, weights, self.n_rows).astype(np.float64)

    def matrix(self, weights: Floats, columns: Ints, n_columns: int) -> sparse.csr_matrix:
        """Sum the weights of the entries by row and column. A negative column is left out."""
        kept = (columns >= 0) & (weights != 0)
        cells = weights[kept], columns[kept], offsets_of(self.rows[kept], self.n_rows)
        matrix = sparse.csr_matrix(cells, (self.n_rows, n_columns))
        matrix.sum_duplicates()
        return matrix


class Walker:
    """Walks for one batch of rows. No result depends on the other rows of the batch."""

    def __init__(self, network: Network, spans: Floats, starts: Starts) -> None:
        """``spans`` are the lengths of the windows, rising to infinity."""
        self.network, self.spans, self.starts = network, spans, starts
        self.n_rows, self.n_nodes = len(starts.nodes), len(network.links.offsets) - 1
        if starts.times is None:
            times = np.inf, -np.inf, network.last_time
            self.clock = Clock(*(np.full(self.n_rows, time) for time in times))
        else:
            born, own = network.numbers.born[starts.nodes], np.array(starts.times)
            earliest = np.where(born > -np.inf, born, np.inf).min(axis=1)
            self.clock = Clock(own, np.minimum(own, earliest), own)
        self._kept: dict[tuple[int, Path], Reach] = {}
        #: For `Substructures`, which several blocks share.
        self.substructures: dict[Any, Any] = {}

    def reach(self, place: int, path: Path) -> Reach:
        """Return the walks along a path from each row's entity in one place, never back to it."""
        if (found := self._kept.pop((place, path), None)) is None:
            found = self._extended(place, path) if path else self._origins(place)
        self._kept[place, path] = found
        for key in [key for key in self._kept if len(key[1]) > 1][:-N_KEPT]:
            del self._kept[key]
        return found

    def _extended(self, place: int, path: Path) -> Reach:
        is_wide = len(path) == 1 or self.network.steps[path[-1]].is_value
        before, origins = self.reach(place, path[:-1]), self.starts.nodes[:, place]
        return self.step(before, path[-1], QUOTA * (WIDE if is_wide else 1), origins, len(path) > 1)

    def _origins(self, place: int) -> Reach:
        nodes = self.starts.nodes[:, place]
        is_known = (nodes != UNKNOWN) & (self.network.numbers.born[nodes] < self.clock.limits)
        walks = _allocate(self.n_rows, int(is_known.sum()), np.zeros)
        walks.offsets[1:], walks.nodes[:] = np.cumsum(is_known), nodes[is_known]
        walks.counts[:] = walks.masses[:] = 1
        return Reach(walks)

    def step(
        self, before: Reach, step: int, quota: int, avoided: Any = UNKNOWN, merges: bool = False
    ) -> Reach:
        """Take one more step. If it ``merges``, walks to one node in one window share an entry."""
        links, walks, clock = self.network.links, before.walks, self.clock
        spans = self.spans if self.network.steps[step].is_dated else _ALWAYS
        if is_hidden := self.network.is_hidden[step]:
            clock = clock._replace(limits=clock.hidden_limits)
        bounds = np.empty((len(walks.nodes), len(spans) + 1), np.int64)
        totals = np.zeros((self.n_rows, len(self.spans)))
        find_links(links, step, walks, clock, spans, bounds, totals)
        if is_hidden:
            bounds[self._are_own(before)] = 0
        sizes = (np.minimum(totals, quota) + (totals > quota)).sum(axis=1).astype(np.int64)
        found = _allocate(self.n_rows, int(sizes.sum()), np.empty)
        table = np.full(2 << int(sizes.max(initial=0)).bit_length() if merges else 0, -1, np.int32)
        strides, skips = np.maximum(totals / quota, 1), np.empty(len(self.spans))
        origins = np.full(self.n_rows, avoided, np.int32)
        follow_links(
            links, walks, bounds, strides, origins, clock.times, spans, skips, table, found
        )
        reach = Reach(found.take(found.offsets, slice(found.offsets[-1])), len(found.nodes))
        return reach.take(~self._are_own(reach)) if is_hidden else reach

    def _are_own(self, reach: Reach) -> Flags:
        return (reach.walks.nodes[:, None] == self.starts.nodes[reach.rows]).any(axis=1)

    def next_steps(self, reach: Reach) -> list[int]:
        """List the steps that some ends of the walks have taken by then, the most common first."""
        links, at = self.network.links, _spaced(len(reach.rows))
        nodes, limits = reach.walks.nodes[at], self.clock.limits[reach.rows[at]]
        # The first link of each step is its oldest. A hub has many links, but few steps.
        starts, stops = (self.network.firsts.searchsorted(links.offsets[nodes + n]) for n in (0, 1))
        firsts = self.network.firsts[ranges(starts, stops)]
        is_known = links.starts[firsts] < np.repeat(limits, stops - starts)
        return _most_common(links.steps[firsts[is_known]]).tolist()

    def attributes(self, reach: Reach) -> Ints:
        """List the attributes that some ends of the walks have, the most common first."""
        numbers, nodes = self.network.numbers, reach.walks.nodes[_spaced(len(reach.rows))]
        at = ranges(numbers.offsets[nodes], numbers.offsets[nodes + 1])
        return _most_common(numbers.attributes[at])

    def tally(self, reach: Reach, attributes: Ints) -> Tally:
        """Sum some attributes over the ends of the walks. A window includes the shorter ones."""
        if reach.tallied is None or not np.isin(attributes, reach.tallied[0]).all():
            numbers, shape = self.network.numbers, (self.n_rows, len(self.spans), len(attributes))
            slots = np.full(len(numbers.is_date), -1, np.int32)
            slots[attributes] = np.arange(len(attributes))
            tally = Tally(np.zeros(shape), np.zeros(shape), np.zeros((shape[0], 5, shape[2])))
            tally.extremes[:, [LEAST, LATEST_AGE]], tally.extremes[:, MOST] = np.inf, -np.inf
            tally_numbers(numbers, reach.walks, self.clock, slots, tally)
            sums, counts = tally.sums.cumsum(axis=1), tally.counts.cumsum(axis=1)
            reach.tallied = attributes, Tally(sums, counts, tally.extremes)
        known, tally = reach.tallied
        return Tally(*(part[..., known.searchsorted(attributes)] for part in tally))


def _spaced(n_entries: int) -> Ints:
    return np.linspace(0, n_entries - 1, min(n_entries, N_PROBED)).astype(np.int64)


def _most_common(codes: Ints) -> Ints:
    counts = np.bincount(codes)
    return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]


def _allocate(n_rows: int, size: int, make: Any) -> Walks:
    kinds = np.int32, np.int32, np.float64, np.float64, np.float64, np.int32, np.int64
    return Walks(np.zeros(n_rows + 1, np.int64), *(make(size, kind) for kind in kinds))
