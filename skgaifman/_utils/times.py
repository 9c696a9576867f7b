"""The one parser of dates. A time is a float: a date's seconds since 1970, or a plain number."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skgaifman._utils.types import Flags, Floats

DAY = 86_400.0
#: What people write for a date that is unknown, or for an end that has not come.
_BLANK = re.compile(
    r"(?i)|[-?\u2013\u2014]+|na[nt]?|#?n/a|null|none|\\n|unknown|present|now|current|ongoing|open"
    r"|####(-##-##)?|0000-00-00.*|9999-12-31.*|(31.12|12.31).9999.*"
)
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_HOUR = r"(?:,?[T ]+(\d\d?:\d.*))?"
#: Wikidata writes an unknown month or day as 00, and YAGO as ##.
_YEAR_FIRST = re.compile(rf"\+?(-?\d{{3,4}})[-/.](\d\d?|##)(?:[-/.](\d\d?|##))?{_HOUR}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}|\d\d){_HOUR}")
_MONTH_YEAR = re.compile(r"(\d\d?)[-/.](\d{4})")
_COMPACT = re.compile(r"((?:1[6-9]|2[01])\d\d)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
_QUARTER = re.compile(r"(?i)(?=.*?(\d{4}))(?=.*q([1-4]))(?:\d{4}[- ]?q.|q.[- /]?\d{4})")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_MONTH_ALONE = re.compile(rf"(?i){_MONTH}[-, ]+\d{{4}}")
_WORDED = re.compile(rf"(?i)(\w+,? )?(\d\w*\W+(of )?{_MONTH}|{_MONTH}\W+\d\w*)\W+\d\d.*")
#: A year of two digits is of this century below this, as spreadsheets have it.
_PIVOT = 50
#: Among years, which are below the first of these, an end in the second is one that has not come.
_MAX_YEAR, _NEVER = 3000, 9999


class Times(NamedTuple):
    """Some times. ``is_calendar`` says that they are seconds, and is None if all are missing."""

    values: Floats  # NaN where one is missing
    is_calendar: bool | None


class TimeError(ValueError):
    """A value is no time, or may be two. It is at ``row`` of the list that is ``column``."""

    def __init__(self, problem: str, fix: str, column: int, row: int) -> None:
        super().__init__(f"{problem}. {fix}.")
        self.problem, self.fix, self.column, self.row = problem, fix, column, row


def looks_like_date(text: str) -> bool:
    """Tell whether a text is spelled as a date, and not as a mere number."""
    forms = _YEAR_FIRST, _YEAR_LAST, _MONTH_YEAR, _QUARTER, _MONTH_ALONE, _WORDED
    return not _NUMBER.fullmatch(text) and any(form.fullmatch(text) for form in forms)


def is_blank_time(text: str) -> bool:
    """Tell whether a text says that there is no date."""
    return bool(_BLANK.fullmatch(text))


def parse_times(values: Any, name: str = "time", is_calendar: bool | None = None) -> Times:
    """Read dates in any usual spelling, or numbers. ``name`` is what messages call one.

    ``is_calendar`` asks for the kind of some other times. Among dates, a year is its first day.
    """
    return parse_spans([values], [name], is_calendar)[0]


def parse_spans(
    columns: Sequence[Any], names: Sequence[str], is_calendar: bool | None = None
) -> list[Times]:
    """Read starts, and perhaps ends, as `parse_times` does. An end in May is on May's last day."""
    coded = [_distinct(column, name) for column, name in zip(columns, names, strict=True)]
    texts = [[_text(v) for v in own] if own.dtype == object else [] for _, own in coded]

    def error(at: int, label: Any, problem: str, fix: str) -> TimeError:
        codes, own = coded[at]
        shown = own[label].item() if isinstance(own[label], np.generic) else own[label]
        row = int(np.argmax(codes == label))
        return TimeError(f"the {names[at]} {shown!r:.60} {problem}", fix, at, row)

    is_day_first = _day_first(texts, error)
    read = [
        _read(own, text, is_day_first, is_end=at > 0)
        for at, ((_, own), text) in enumerate(zip(coded, texts, strict=True))
    ]
    has_dates = any(is_date.any() for _, is_date in read)
    found = []
    for at, ((codes, _), (values, is_date)) in enumerate(zip(coded, read, strict=True)):
        if at and not (values[~is_date & (values != _NEVER)] >= _MAX_YEAR).any():
            values[~is_date & (values == _NEVER)] = np.nan
        for label in np.flatnonzero(np.isinf(values)):
            raise error(at, label, "is no date or number", "Write it like 2014-01-31")
        for label in np.flatnonzero(is_date) if is_calendar is False else ():
            raise error(at, label, "is a date, but the graph's times are numbers", "Give a number")
        for label in (
            np.flatnonzero(~is_date & ~np.isnan(values)) if has_dates or is_calendar else ()
        ):
            if not (values[label].is_integer() and abs(values[label]) < _MAX_YEAR):
                raise error(at, label, "is a number among dates", "Write it like 2014-01-31")
            values[label] = _seconds(np.datetime64(int(values[label]) - 1970, "Y"), at > 0)
        found.append(np.append(values, np.nan)[codes])
    if is_calendar is None and not all(np.isnan(values).all() for values in found):
        is_calendar = has_dates
    return [Times(values, is_calendar) for values in found]


def _distinct(values: Any, name: str) -> tuple[Any, np.ndarray]:
    """Return the code of each value, which is -1 for a missing one, and the distinct values."""
    if isinstance(values, str | bytes) or np.ndim(values) != 1:
        raise TypeError(f"Give a list with one {name} for each row; got {values!r:.80}.")
    is_array = hasattr(values, "dtype")
    series = pd.Series(values) if is_array else pd.Series(list(values), dtype=object)
    if isinstance(series.dtype, pd.DatetimeTZDtype):
        series = series.dt.tz_convert(None)
    if not (isinstance(series.dtype, np.dtype) and series.dtype.kind == "M"):
        series = series.astype(object)
    codes, own = pd.factorize(series)
    return codes, np.asarray(own, dtype=series.dtype)


def _text(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return np.format_float_positional(value, trim="-")
    if isinstance(value, pd.Period) and value.freqstr[0] not in "YQM":
        value = value.start_time
    text = value.isoformat() if isinstance(value, date) else " ".join(str(value).split())
    return text.replace("\u2212", "-")


def _day_first(texts: list[list[str]], error: Any) -> bool:
    """Tell whether dates that end in their year start with their day. All must agree."""
    found = [
        (at, label, int(match[1]), int(match[3]), match[2])
        for at, own in enumerate(texts)
        for label, text in enumerate(own)
        if (match := _YEAR_LAST.fullmatch(text)) and not is_blank_time(text)
    ]
    days = [some for some in found if some[2] > 12 >= some[3]]
    months = [some for some in found if some[3] > 12 >= some[2]]
    fix = "Write the year first, like 2014-01-31"
    if days and months:
        other = texts[days[0][0]][days[0][1]]
        raise error(*months[0][:2], f"has its month first, but {other!r} its day", fix)
    # Only those who put the day first write it with dots.
    doubtful = [some for some in found if 12 >= some[2] != some[3] and some[4] != "."]
    if doubtful and not (days or months):
        problem = "may have its day or its month first, and no other date tells which"
        raise error(*doubtful[0][:2], problem, fix)
    return not months


def _read(
    values: np.ndarray, texts: list[str], is_day_first: bool, is_end: bool
) -> tuple[Floats, Flags]:
    """Return the time of each value, or infinity for a wrong one; and which are dates."""
    if values.dtype != object:
        values = np.where(values < np.datetime64("9999-12-31"), values, np.datetime64("NaT", "s"))
        return as_seconds(values), ~np.isnat(values)
    found, is_date = np.full(len(texts), np.nan), np.zeros(len(texts), dtype=bool)
    filled = [at for at, text in enumerate(texts) if not is_blank_time(text)]
    is_compact = all(_COMPACT.fullmatch(texts[at]) for at in filled)
    # A file may have a million stamps, and pandas reads those of ISO 8601 at once.
    stamps = [at for at in filled if re.match(r"\d{4}-\d\d-\d\d[T ]\d", texts[at])]
    if stamps:
        own = [texts[at] for at in stamps]
        parsed = pd.to_datetime(own, format="ISO8601", utc=True, errors="coerce")
        found[stamps], is_date[stamps] = as_seconds(parsed.tz_convert(None).to_numpy()), True
    for at in (at for at in filled if np.isnan(found[at])):
        text = "-".join(_COMPACT.findall(texts[at])[0]) if is_compact else texts[at]
        found[at] = np.inf
        with suppress(ValueError, OverflowError):
            found[at], is_date[at] = _read_text(text, is_day_first, is_end)
    return found, is_date


def _read_text(text: str, is_day_first: bool, is_end: bool) -> tuple[float, bool]:
    if _NUMBER.fullmatch(text):
        return float(text.replace(",", ".")), False
    day = hour = None
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day, hour = match.groups()
    elif match := _YEAR_LAST.fullmatch(text):
        day, month = (match[1], match[3]) if is_day_first else (match[3], match[1])
        year, hour = int(match[4]), match[5]
        year += (2000 if year < _PIVOT else 1900) * (len(match[4]) == 2)
    elif match := _MONTH_YEAR.fullmatch(text):
        month, year = match.groups()
    elif match := _QUARTER.fullmatch(text):
        year, month = match[1], 3 * int(match[2]) - 2 * (not is_end)
    elif _MONTH_ALONE.fullmatch(text):
        year, month = (stamp := _stamp(text)).year, stamp.month
    elif _WORDED.fullmatch(text):
        return _stamp(text).timestamp(), True
    else:
        raise ValueError(text)
    if month in ("##", "00"):
        return float(year), False
    period = f"{int(year):04}-{int(month):02}"
    if day in (None, "##", "00"):
        return _seconds(np.datetime64(period), is_end), True
    since_midnight = _stamp(f"1970-01-01 {hour}").timestamp() if hour else 0
    return _seconds(np.datetime64(f"{period}-{int(day):02}"), False) + since_midnight, True


def _stamp(text: str) -> Any:
    with warnings.catch_warnings(action="ignore"):  # of a zone's name, which is then left out
        return pd.Timestamp(text)


def _seconds(period: np.datetime64, is_end: bool) -> float:
    """Return the first day of a year, a month or a day; or its last."""
    unit: Any = np.datetime_data(period.dtype)[0]
    after = period + np.timedelta64(int(is_end), unit)
    return float(as_seconds(np.asarray(after))) - DAY * is_end


def as_seconds(dates: np.ndarray) -> Floats:
    """Turn ``datetime64`` into seconds, and NaT into NaN."""
    return (dates.astype("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def as_dates(seconds: Floats) -> np.ndarray:
    """Turn seconds into ``datetime64``. What is not finite is NaT."""
    dates = np.full(np.shape(seconds), np.datetime64("NaT", "us"))
    is_given = np.isfinite(seconds)
    dates[is_given] = np.round(np.asarray(seconds)[is_given] * 1e6).astype(np.int64)
    return dates


def time_text(time: float, is_calendar: bool) -> str:
    """Write a time as `parse_times` reads it, and a missing one as ``""``."""
    if not np.isfinite(time):
        return ""
    if not is_calendar:
        return np.format_float_positional(time, trim="-")
    unit: Any = "D" if time % DAY == 0 else "s" if time % 1 == 0 else "us"
    return str(np.datetime_as_string(as_dates(np.array(time)), unit))
