"""When each row of a table holds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skgaifman._utils.arrays import groups, ranges, sort_keys
from skgaifman._utils.times import DAY, TimeError, as_dates, parse_spans, parse_times
from skgaifman._utils.types import Flags, Floats, Ints

#: A row is compared with so many later ones at most, which bounds the cost of a hub.
MAX_OVERLAPS = 256


@dataclass(frozen=True, eq=False)
class Dates:
    """A row holds from its start to its end, both included. An event ends when it starts."""

    starts: Floats  # -inf for "always"
    ends: Floats  # inf while it still holds
    is_calendar: bool  # whether these are seconds since 1970, or the user's own numbers

    @classmethod
    def of(cls, starts: Floats, ends: Floats | None, is_calendar: bool) -> "Dates":
        """Take times of which some are NaN. Without ``ends``, the dated rows are events."""
        ends = starts if ends is None else ends
        if is_calendar:  # a day lasts until its evening
            is_same_day = (ends % DAY == 0) & (ends < starts) & (starts < ends + DAY)
            ends = np.where(is_same_day, starts, ends)
        starts = np.where(np.isnan(starts), -np.inf, starts)
        ends = np.where(np.isnan(ends), np.inf, ends)
        return cls(starts, ends, is_calendar)

    @classmethod
    def always(cls, n_rows: int, is_calendar: bool) -> "Dates":
        """Return the dates of rows that have none."""
        return cls(np.full(n_rows, -np.inf), np.full(n_rows, np.inf), is_calendar)

    @property
    def is_timeless(self) -> Flags:
        """Which rows have neither a start nor an end."""
        return np.isinf(self.starts) & np.isinf(self.ends)

    @property
    def has_ends(self) -> bool:
        """Whether some dated row is no event."""
        return bool(((self.starts != self.ends) & ~self.is_timeless).any())

    @property
    def last(self) -> float:
        """The last start or end, or -inf."""
        return float(
            max(own[own < np.inf].max(initial=-np.inf) for own in (self.starts, self.ends))
        )

    def take(self, rows: Ints | Flags | slice) -> "Dates":
        """Keep some rows."""
        return Dates(self.starts[rows], self.ends[rows], self.is_calendar)

    def known_at(self, time: float) -> "Dates":
        """Forget the ends that are yet to come at a time."""
        return Dates(self.starts, np.where(self.ends < time, self.ends, np.inf), self.is_calendar)

    def overlap(self, other: "Dates") -> Flags:
        """Tell which rows hold together with another's. A job may start in the year one ends."""
        is_same = (self.starts == other.starts) & (self.ends == other.ends)
        return is_same | ((self.starts < other.ends) & (other.starts < self.ends))

    def overlaps(self, keys: Ints) -> tuple[Ints, Ints]:
        """Find the pairs of rows that have one key and `overlap`."""
        moments = np.unique(np.append(self.starts, self.ends), return_inverse=True)[1]
        starts, ends = np.split(sort_keys([np.tile(keys, 2), moments]), 2)
        order, following = np.argsort(starts, kind="stable"), np.arange(1, len(keys) + 1)
        stops = starts[order].searchsorted(ends[order], "right")
        stops = np.clip(stops, following, following + MAX_OVERLAPS)
        one, other = np.repeat(order, stops - following), order[ranges(following, stops)]
        meets = self.take(one).overlap(self.take(other))
        return one[meets], other[meets]

    def hold_during(self, start: float, stop: float) -> Flags:
        """Tell which rows hold at some time from ``start`` until just before ``stop``."""
        return (self.starts < stop) & (np.maximum(self.starts, self.ends) >= start)

    def check_comparable(self, other: "Dates") -> None:
        """Raise if some of these starts are dates and the other's times numbers, or the reverse."""
        self.take(np.isfinite(self.starts)).concatenate(other)

    def concatenate(self, other: "Dates") -> "Dates":
        """Return these rows followed by others."""
        kinds = {own.is_calendar for own in (self, other) if not own.is_timeless.all()}
        if len(kinds) > 1:
            raise ValueError(
                "The times of some facts are dates, and those of others are numbers. Give all as "
                "dates, such as 2014-01-01 for a year."
            )
        starts, ends = np.append(self.starts, other.starts), np.append(self.ends, other.ends)
        return Dates(starts, ends, kinds.pop() if kinds else self.is_calendar)

    def read(self, time: Any, name: str = "time") -> float:
        """Read one date, or number, that is to be compared with these."""
        try:
            (value,) = parse_times([time], name, self.is_calendar).values
        except TypeError:
            value = np.nan
        except TimeError as error:
            raise ValueError(f"T{str(error)[1:]}") from None
        if np.isnan(value):
            raise ValueError(f"The {name} must be one date or number; got {time!r:.80}.")
        return float(value)

    def shown(self, times: Floats) -> np.ndarray:
        """Return times as users see them: ``datetime64`` with NaT, or floats with NaN."""
        return as_dates(times) if self.is_calendar else np.where(np.isinf(times), np.nan, times)


class Spans(NamedTuple):
    """The rows of a dated graph, by fact and then by start. Each fact has one at least."""

    facts: Ints
    rows: Ints  # of the graph's table
    dates: Dates

    def take(self, which: Ints | Flags) -> "Spans":
        """Keep some rows."""
        return Spans(self.facts[which], self.rows[which], self.dates.take(which))

    def of(self, facts: Ints) -> tuple[Ints, Ints]:
        """Return where the rows of some facts are, after the position of each one's fact."""
        starts, stops = (self.facts.searchsorted(facts, side) for side in ("left", "right"))
        return np.repeat(np.arange(len(facts)), stops - starts), ranges(starts, stops)


def as_of_blocks(starts: Floats, n_blocks: int | None = None) -> Iterator[tuple[float, Ints]]:
    """Yield a time, and the rows that may see what is dated before it: for undated rows, all.

    Each distinct start has its own block, or else about as many rows share each of ``n_blocks``.
    """
    dated = np.sort(starts[np.isfinite(starts)])
    firsts = dated[:: max(-(-len(dated) // n_blocks), 1) if n_blocks else 1]
    times = np.append(np.inf, np.unique(firsts))
    for block, rows in groups(times[1:].searchsorted(starts, "right")):
        yield float(times[block]), rows


def parse_dates(times: Any, ends: Any, n_rows: int) -> Dates | None:
    """Check a time, and perhaps an end, for each row. If all are missing, there are no dates."""
    given = [[None] * n_rows if times is None else times, *([] if ends is None else [ends])]
    try:
        found = parse_spans(given, ["time", "end"][: len(given)])
    except TimeError as error:
        raise ValueError(f"Row {error.row}: {error}") from None
    for name, (values, _) in zip(("times", "ends"), found, strict=False):
        if len(values) != n_rows:
            raise ValueError(
                f"{name} has {len(values)} values, but there are {n_rows} rows. Give one for each, "
                "or None where a row has none."
            )
    if (is_calendar := found[0].is_calendar) is None:
        return None
    return Dates.of(found[0].values, None if ends is None else found[1].values, is_calendar)
