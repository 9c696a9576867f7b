"""The steps in which a graph's time passes: days, weeks, years, or so many of its own numbers."""

import math
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from skgaifman._utils.arrays import distinct
from skgaifman._utils.times import DAY, as_dates, as_seconds, time_text
from skgaifman._utils.types import Floats, Ints

#: Steps are so long that this share of the recent ones has a fact. Weekdays alone give .71.
MIN_BUSY = 0.6
#: They are made no longer if fewer than so many would be left.
MIN_STEPS = 8
#: Of steps shorter than a day there are at most so many recent ones, unless each has many facts.
MAX_STEPS, MANY_FACTS = 500, 50
#: In steps: what rounding may have taken from a time such as 0.3.
TOLERANCE = 1e-6
#: Three steps of 0.1 are rounded to so many digits, and so equal a time of 0.3.
DIGITS = 9
#: The Monday before 1970 began, in seconds.
MONDAY = -3 * DAY
_UNITS = {"second": 1.0, "minute": 60.0, "hour": 3600.0, "day": DAY, "week": 7 * DAY}
_MONTH_UNITS = {"month": 1.0, "quarter": 3.0, "year": 12.0}
#: Times that are numbers between these are taken for years, in what is said of them.
_YEARS = 1000, 2200


class Clock(NamedTuple):
    """Step ``n`` starts at ``origin + n * size``: in months, or else in the times' own unit."""

    size: float
    origin: float
    is_calendar: bool
    in_months: bool = False

    def steps(self, times: Floats) -> Ints:
        """Return the step in which each of some finite times lies."""
        if self.in_months:
            times = as_dates(times).astype("datetime64[M]").astype(np.float64)
        return np.floor((times - self.origin) / self.size + TOLERANCE).astype(np.int64)

    def step(self, time: float) -> int:
        """Return the step in which one time lies."""
        return int(self.steps(np.array([time]))[0])

    def start(self, step: int) -> float:
        """Return the time at which a step starts."""
        time = self.origin + step * self.size
        if self.in_months:
            return float(as_seconds(np.array(int(time), "datetime64[M]")))
        return round(time, DIGITS)

    def step_starts(self, times: Floats) -> Floats:
        """Move each finite time to the start of its step."""
        found, is_given = times.copy(), np.isfinite(times)
        steps, which = np.unique(self.steps(times[is_given]), return_inverse=True)
        found[is_given] = np.array([self.start(step) for step in steps.tolist()])[which]
        return found

    def next_step(self, time: float) -> int:
        """Return the first step that starts at a time or later."""
        step = self.step(time)
        return step + (time - self.start(step) > TOLERANCE * self.size)

    def text(self, time: float) -> str:
        """Write a time."""
        return time_text(time, self.is_calendar)

    def shown(self, time: float) -> Any:
        """Return a time as users see it: a ``datetime64``, or a number."""
        if self.is_calendar:
            return np.datetime64(self.text(time))
        return int(time) if time.is_integer() else time

    @property
    def length(self) -> str:
        """How long a step is, in words."""
        if self.unit != "step":
            return self.unit
        if not self.is_calendar:
            return f"{self.size:g}"
        units = _MONTH_UNITS if self.in_months else _UNITS
        name = next((n for n in reversed(units) if self.size % units[n] == 0), "second")
        return f"{self.size / units[name]:g} {name}s"

    @property
    def unit(self) -> str:
        """What one step is called."""
        if not self.is_calendar:
            return "year" if self.size == 1 and _YEARS[0] <= self.origin < _YEARS[1] else "step"
        units = _MONTH_UNITS if self.in_months else _UNITS
        return next((name for name, size in units.items() if size == self.size), "step")


def choose_clock(times: Floats, is_calendar: bool) -> Clock:
    """Return the shortest steps in which something happens as a rule."""
    if len(moments := np.unique(times)) == 1:
        return Clock(DAY if is_calendar else 1.0, float(moments[0]), is_calendar)
    recent = times[times >= min(np.median(times), moments[-min(MIN_STEPS, len(moments))])]
    chosen = _grid(moments, is_calendar)
    for longer in _longer(chosen):
        steps = distinct(chosen.steps(recent))
        n_steps = steps[-1] - steps[0] + 1
        is_short = not chosen.in_months and (chosen.size < DAY or not is_calendar)
        are_many = is_short and n_steps > max(MAX_STEPS, len(recent) / MANY_FACTS)
        is_busy = len(steps) >= MIN_BUSY * n_steps and not are_many
        if is_busy or np.ptp(longer.steps(moments[[0, -1]])) + 1 < MIN_STEPS:
            break
        chosen = longer
    return chosen


def _grid(moments: Floats, is_calendar: bool) -> Clock:
    """Return the longest steps at whose starts all times lie."""
    if is_calendar:
        months = (dates := as_dates(moments)).astype("datetime64[M]")
        if (months == dates).all():
            counts = months.astype(np.int64)
            return Clock(float(np.gcd.reduce(np.diff(counts))), float(counts[0]), True, True)
    gaps = np.diff(moments)
    if (gaps % 1 == 0).all() and gaps.max() < 2**53:
        size = float(np.gcd.reduce(gaps.astype(np.int64)))
    else:
        size = float(f"{max(gaps.min(), gaps.sum() * TOLERANCE):.9g}")
    if is_calendar and gaps.min() >= 28 * DAY and len(distinct(dates - months)) <= 4:
        # The same day of each month, or its last.
        return Clock(float(np.gcd.reduce(np.diff(months.astype(np.int64))) or 1), 0.0, True, True)
    return Clock(size, float(moments[0]), is_calendar)


def _longer(grid: Clock) -> Iterator[Clock]:
    """Yield ever longer steps that people count in."""
    multiples = (m * 10.0**power for power in count() for m in (1, 2, 5))
    if not grid.is_calendar:
        unit = grid.size if grid.size % 1 == 0 else 10.0 ** math.floor(math.log10(grid.size))
        yield from (grid._replace(size=unit * m) for m in multiples if unit * m > grid.size)
    for size in () if grid.in_months else _UNITS.values():
        yield from [Clock(size, MONDAY, True)] * (size > grid.size)
    least = grid.size if grid.in_months else grid.size / (31 * DAY)
    for size in (1.0, 3.0, 6.0):
        yield from [Clock(size, 0.0, True, True)] * (size > least)
    yield from (Clock(12 * m, 0.0, True, True) for m in multiples if 12 * m > least)
