"""A graph's links in the order of time, so that any past is a prefix and nothing is copied."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skgaifman._graph import Clock, Graph, list_links
from skgaifman._utils.arrays import run_starts, sort_keys, stable_order
from skgaifman._utils.kernels import inline, kernel, locate
from skgaifman._utils.types import Floats, Int, Ints

#: Counts fade at four rates, and once not at all.
N_SCALES = 5
EVER = N_SCALES - 1
#: After so many of the slowest rate's time constants, nothing is left of a count.
FADED = 8
#: The step of a start that is not given.
LONG_AGO = -(2**40)
#: Cases that are added to each role before it is asked what follows it.
SMOOTHING = 5


class History(NamedTuple):
    """A *timeline* has the links of one entity in one role, the earliest first.

    There is also one for each entity in any role, and one for each role from anyone. A *moment* is
    the rank of a time among all starts and ends.
    """

    anyone: int  # as an entity; the one before stands for all unseen ones, and has no links
    any_role: int
    reverse: Ints  # by role
    times: Floats  # by moment
    steps: Ints  # by moment
    decays: Floats  # by age in steps, and scale. Age 0 is of a link that still holds.
    keys: Ints  # by timeline, rising
    offsets: Ints  # by timeline
    starts: Ints  # by link: a moment
    ends: Ints
    roles: Ints
    targets: Ints
    counts: Floats  # by link and scale: its timeline's starts so far, faded to its own step


class Now(NamedTuple):
    """The time that is asked about."""

    moment: int  # only earlier ones are known
    step: int


def build_history(graph: Graph, clock: Clock, scales: Floats) -> History:
    """Index the rows of a dated graph. ``scales`` has the time constants, in steps."""
    dates, rows = graph.spans.dates, graph.facts.take(graph.spans.facts)
    links = list_links(graph.schema, rows.relations, rows.arguments)
    times = np.unique(np.concatenate([dates.starts, dates.ends]))
    steps = np.full(len(times), LONG_AGO)
    steps[np.isfinite(times)] = clock.steps(times[np.isfinite(times)])
    starts, ends = (times.searchsorted(t).astype(np.int32) for t in (dates.starts, dates.ends))
    anyone, any_role = len(graph.entities) + 1, len(graph.schema.roles.reverse)
    at = stable_order(sort_keys([starts[links.facts], links.sources, links.roles, links.targets]))
    owners, own = links.sources[at].astype(np.int64) * (any_role + 1), links.roles[at]
    keys = np.concatenate(
        [owners + own, owners + any_role, own + np.int64(anyone * (any_role + 1))]
    )
    order = stable_order(keys)
    firsts, at = run_starts(keys := keys[order]), at[order % len(at)]
    ages = np.maximum(np.arange(round(FADED * scales.max()) + 2) - 1, 0)
    decays = np.exp(-ages[:, None] / np.append(scales, np.inf)).astype(np.float32)
    decays[-1, :EVER] = 0
    history = History(
        *(anyone, any_role, graph.schema.roles.reverse, times, steps, decays),
        keys=keys[firsts],
        offsets=np.append(firsts, len(keys)),
        starts=starts[links.facts[at]],
        ends=ends[links.facts[at]],
        roles=links.roles[at],
        targets=links.targets[at],
        counts=np.ones((len(at), N_SCALES), dtype=np.float32),
    )
    _accumulate(history)
    return history


@kernel
def _accumulate(h: History) -> None:
    """Add to each link's count what is left of that of the link before."""
    for line in range(len(h.keys)):
        for link in range(h.offsets[line] + 1, h.offsets[line + 1]):
            gap = h.steps[h.starts[link]] - h.steps[h.starts[link - 1]]
            for scale in range(N_SCALES):
                fade = h.decays[capped(h, gap + 1), scale]
                h.counts[link, scale] += fade * h.counts[link - 1, scale]


@inline
def past(h: History, now: Now, entity: Int, role: Int) -> tuple[Any, Any]:
    """Return where a timeline starts, and where its known links stop."""
    line = locate(h.keys, 0, len(h.keys), np.int64(entity) * (h.any_role + 1) + role)
    if line < 0:
        return np.int64(0), np.int64(0)
    low, high = h.offsets[line], h.offsets[line + 1]
    while low < high:
        middle = (low + high) >> 1
        if h.starts[middle] < now.moment:
            low = middle + 1
        else:
            high = middle
    return h.offsets[line], low


@inline
def age_of(h: History, now: Now, link: Int) -> Any:
    """Return how many steps ago a known link last held, or 0 if it is not known to have ended."""
    end = h.ends[link]
    return max(now.step - h.steps[end], 1) if end < now.moment else 0


@inline
def capped(h: History, age: Int) -> Int:
    """Return an age's row of ``decays``."""
    return min(age, len(h.decays) - 1)


@inline
def count_past(h: History, now: Now, first: Int, stop: Int, out: Floats) -> None:
    """Write the faded counts of the starts in a `past`, in constant time."""
    left = h.decays[capped(h, max(now.step - h.steps[h.starts[max(stop - 1, 0)]], 1))]
    for scale in range(N_SCALES):
        out[scale] = h.counts[stop - 1, scale] * left[scale] if stop > first else 0


def count_sequels(graph: Graph, clock: Clock) -> list[sparse.csr_matrix]:
    """Count which roles follow which between the same two entities.

    Both matrices are by the later role and the earlier one. The first has the later one's share of
    whatever comes next, and the second its chance in the very next step.
    """
    spans = graph.spans.take(np.isfinite(graph.spans.dates.starts))
    links = list_links(graph.schema, *graph.facts.take(spans.facts)[:2])
    steps, pairs = clock.steps(spans.dates.starts)[links.facts], sort_keys(links[:2])
    _, first, meetings = np.unique(
        sort_keys([pairs, steps]), return_index=True, return_inverse=True
    )
    shape = len(first), len(graph.schema.roles.reverse)
    met = sparse.csr_matrix(
        (np.ones(len(steps), np.float32), (meetings, links.roles)), shape
    ).sign()
    earlier = np.flatnonzero(np.diff(pairs[first]) == 0)
    just_before = earlier[np.diff(steps[first])[earlier] == 1]
    return [
        sparse.csr_matrix(
            (met[at + 1].T @ met[at]).multiply(1 / (cases.getnnz(axis=0) + SMOOTHING)),
            dtype=np.float32,
        )
        for at, cases in ((earlier, met[earlier]), (just_before, met))
    ]
