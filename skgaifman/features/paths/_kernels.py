"""One step of many walks, and the sums of the numbers at their ends."""

from typing import NamedTuple

import numpy as np

from skgaifman._utils.kernels import inline, kernel, mix
from skgaifman._utils.types import Flags, Floats, Int, Ints


class Links(NamedTuple):
    """Every way to take one step, sorted by source node, then by step, then by time."""

    offsets: Ints  # by node
    steps: Ints
    targets: Ints
    starts: Floats  # when it became known; -inf for always
    ends: Floats  # its age is counted from here
    facts: Ints  # its row in the table of facts, or -1 for a type


class Walks(NamedTuple):
    """Where the walks along one path end, row after row. An entry may stand for many walks."""

    offsets: Ints  # by row
    nodes: Ints
    windows: Ints  # the shortest window that holds all of its dated facts
    ages: Floats  # of its oldest dated fact
    counts: Floats  # how many walks it stands for
    masses: Floats  # the chance that a random walk is one of them
    parents: Ints  # the entry of the path without its last step
    links: Ints  # the link of that step

    def take(self, offsets: Ints, kept: Flags | slice) -> "Walks":
        """Keep some entries, of which each row then starts at its offset."""
        return Walks._make([offsets, *(column[kept] for column in self[1:])])


class Numbers(NamedTuple):
    """The numeric attributes of each node."""

    offsets: Ints  # by node
    attributes: Ints
    values: Floats  # a date is in seconds
    born: Floats  # by node: when it became known; -inf for always
    is_date: Flags  # by attribute
    is_hidden: Flags  # by attribute


class Clock(NamedTuple):
    """The times of each row."""

    limits: Floats  # it sees what is dated strictly before this
    hidden_limits: Floats  # and of what is hidden, only what is dated strictly before this
    times: Floats  # ages are counted up to this


class Tally(NamedTuple):
    """By row, then by window or `Extreme`, then by slot."""

    sums: Floats
    counts: Floats
    extremes: Floats


LEAST, MOST, LATEST_AGE, LATEST_SUM, LATEST_COUNT = range(5)


@inline
def _bisect(values: np.ndarray, start: Int, stop: Int, wanted: Int) -> Int:
    """Return the first place in the sorted ``values[start:stop]`` that is not below ``wanted``."""
    low, high = np.int64(start), np.int64(stop)
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def find_links(
    links: Links,
    step: Int,
    walks: Walks,
    clock: Clock,
    spans: Floats,
    bounds: Ints,
    totals: Floats,
) -> None:
    """Find the links that each walk can take next, by bisection alone.

    Those of window ``w`` and no shorter one are ``bounds[walk, w + 1]:bounds[walk, w]``.
    ``totals`` gains their number, by row and by the window of the longer walk.
    """
    for row in range(len(clock.limits)):
        for walk in range(walks.offsets[row], walks.offsets[row + 1]):
            node = walks.nodes[walk]
            first = _bisect(links.steps, links.offsets[node], links.offsets[node + 1], step)
            stop = _bisect(links.steps, first, links.offsets[node + 1], step + 1)
            stop = _bisect(links.starts, first, stop, clock.limits[row])
            bounds[walk, 0] = stop
            for window in range(len(spans)):
                start = first
                if window < len(spans) - 1:
                    start = _bisect(links.starts, first, stop, clock.times[row] - spans[window])
                bounds[walk, window + 1] = start
                totals[row, max(window, walks.windows[walk])] += stop - start
                stop = start


@inline
def _entry(table: Ints, found: Walks, first: Int, n_found: Int, node: Int, window: Int) -> Int:
    """Return the row's entry of a node and a window, or else note ``n_found`` as that entry."""
    mask = len(table) - 1
    slot = np.int64(mix(node, window) >> np.uint64(32)) & mask
    while table[slot] >= first:  # lower ones are left from earlier rows
        if found.nodes[table[slot]] == node and found.windows[table[slot]] == window:
            return np.int64(table[slot])
        slot = (slot + 1) & mask
    table[slot] = n_found
    return n_found


@kernel
def follow_links(
    links: Links,
    walks: Walks,
    bounds: Ints,
    strides: Floats,
    origins: Ints,
    times: Floats,
    spans: Floats,
    skips: Floats,
    table: Ints,
    found: Walks,
) -> None:
    """Extend the walks by every ``strides[row, window]``-th link, but never to the row's origin.

    ``spans`` has one entry if the step adds no age. ``skips`` is work space, with an entry for
    each window. Unless the hash ``table`` is empty, walks to one node in one window share an entry.
    The cost is the number of walks plus that of the links taken.
    """
    n_found = 0
    for row in range(len(times)):
        first = found.offsets[row] = n_found
        for stratum in range(len(skips)):
            skips[stratum] = strides[row, stratum] / 2
        for walk in range(walks.offsets[row], walks.offsets[row + 1]):
            degree = bounds[walk, 0] - bounds[walk, len(spans)]
            for own in range(len(spans)):
                stratum = max(own, walks.windows[walk])
                size, stride = bounds[walk, own] - bounds[walk, own + 1], strides[row, stratum]
                while skips[stratum] < size:
                    link = bounds[walk, own] - 1 - np.int64(skips[stratum])
                    skips[stratum] += stride
                    node, age, window = links.targets[link], walks.ages[walk], walks.windows[walk]
                    if node == origins[row]:
                        continue
                    if len(spans) > 1:
                        age = max(age, times[row] - links.ends[link])
                        while age > spans[window]:
                            window += 1
                    at = n_found
                    if len(table):
                        at = _entry(table, found, first, n_found, node, window)
                    if at == n_found or age < found.ages[at]:
                        found.ages[at], found.parents[at], found.links[at] = age, walk, link
                    if at == n_found:
                        found.nodes[at], found.windows[at] = node, window
                        found.counts[at] = found.masses[at] = 0.0
                        n_found += 1
                    found.counts[at] += walks.counts[walk] * stride
                    found.masses[at] += walks.masses[walk] * stride / degree
                skips[stratum] -= size
    found.offsets[len(times)] = n_found


@kernel
def tally_numbers(numbers: Numbers, walks: Walks, clock: Clock, slots: Ints, tally: Tally) -> None:
    """Add the known values at the ends of the walks to the tally, for attributes with a slot.

    A date counts as its age. The cost is the number of values at those ends.
    """
    for row in range(len(clock.limits)):
        extremes = tally.extremes[row]
        for walk in range(walks.offsets[row], walks.offsets[row + 1]):
            node, window = walks.nodes[walk], walks.windows[walk]
            age, count = walks.ages[walk], walks.counts[walk]
            for at in range(numbers.offsets[node], numbers.offsets[node + 1]):
                attribute, value = numbers.attributes[at], numbers.values[at]
                slot = slots[attribute]
                if slot < 0:
                    continue
                if numbers.is_hidden[attribute] and not (
                    -np.inf < numbers.born[node] < clock.hidden_limits[row]
                ):
                    continue
                if numbers.is_date[attribute]:
                    if value >= clock.limits[row]:
                        continue
                    value = clock.times[row] - value
                tally.sums[row, window, slot] += count * value
                tally.counts[row, window, slot] += count
                extremes[LEAST, slot] = min(extremes[LEAST, slot], value)
                extremes[MOST, slot] = max(extremes[MOST, slot], value)
                if age < extremes[LATEST_AGE, slot]:
                    extremes[LATEST_AGE, slot] = age
                    extremes[LATEST_SUM, slot] = extremes[LATEST_COUNT, slot] = 0.0
                if age == extremes[LATEST_AGE, slot]:
                    extremes[LATEST_SUM, slot] += count * value
                    extremes[LATEST_COUNT, slot] += count
