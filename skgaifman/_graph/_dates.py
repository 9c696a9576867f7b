"""When each row of a table holds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skgaifman._utils.times import DAY, TimeError, as_dates, parse_spans, parse_times
from skgaifman._utils.types import Flags, Floats, Ints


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

    def take(self, rows: Ints | Flags | slice) -> "Dates":
        """Keep some rows."""
        return Dates(self.starts[rows], self.ends[rows], self.is_calendar)

    def known_at(self, time: float) -> "Dates":
        """Forget the ends that are yet to come at a time."""
        return Dates(self.starts, np.where(self.ends < time, self.ends, np.inf), self.is_calendar)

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
