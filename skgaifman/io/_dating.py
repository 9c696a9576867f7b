"""The dates of a database: the columns that hold them, and the one that dates each table."""

import math
import re
from collections.abc import Collection, Mapping

import numpy as np

from skgaifman._utils.times import (
    DAY,
    TimeError,
    as_dates,
    looks_like_date,
    parse_spans,
    parse_times,
)
from skgaifman._utils.titles import words_of
from skgaifman._utils.types import Floats, Ints
from skgaifman.io._cells import Cells, count_cells, relation_name
from skgaifman.io._keys import column_of
from skgaifman.io._values import is_missing, read_number

#: A column dates a table that others point to only if this share of its cells are filled. Rarer
#: dates mark something that befell some rows, and would move all that points to those.
FILLED = 0.9
#: Seconds since 1970 that a number may be: from 1973, which no count or year reaches, to 2100.
_UNIX = 1e8, 4.1e9
#: A spreadsheet's numbers of the days from 1954 to 2064, and of the first day of 1970.
_SERIAL, _SERIAL_1970 = (20_000, 60_000), 25_569
_TITLED = re.compile(r".*\b(date|time|timestamp|ts|datetime|created|at|day)\b.*")
_BIRTH = re.compile(r".*\b(birth\w*|born|dob)\b.*")
#: Titles of what happens to a row after it is made.
_LATER = re.compile(
    r".*\b(last|latest|updat|modif|chang|end|until|clos|delet|cancel|churn|due|expir|death|died"
    r"|ship|deliver|return|resolv|left|terminat)(e|ed|d|ied|y|ion|ation|led|ped|ping|es)?\b.*"
)


def date_columns(rows: Cells, columns: list[str]) -> dict[str, Floats]:
    """Return the seconds since 1970, or NaN, in each of some columns that holds dates."""
    found = {column: _seconds(rows, column) for column in columns}
    return {column: times for column, times in found.items() if times is not None}


def _seconds(rows: Cells, column: str) -> Floats | None:
    codes, cells = rows.coded(column)
    if not any(isinstance(cell, str) and _is_date(cell) for cell in cells[:100]):
        is_titled = _TITLED.fullmatch(_words(column))
        return _stamps(codes, cells, "date" in words_of(column)) if is_titled else None
    is_date = [isinstance(cell, str) and _is_date(cell) for cell in cells]
    if 2 * count_cells(codes, is_date) <= count_cells(codes, [not is_missing(c) for c in cells]):
        return None
    try:
        times = parse_times(np.where(is_date, cells, np.array(None)), "date", True).values
    except TimeError as error:
        if "is no date" in error.problem and not _TITLED.fullmatch(_words(column)):
            return None  # version numbers, or scores
        raise ValueError(f"In {relation_name(rows, [column])}, {error}") from None
    return np.append(times, np.nan)[codes]


def _is_date(text: str) -> bool:
    if text[4:5] == text[7:8] == "-":
        return not math.isnan(read_number(text[:10]))
    return looks_like_date(text)


def _stamps(codes: Ints, cells: np.ndarray, is_date: bool) -> Floats | None:
    """Read seconds or milliseconds since 1970, or 20140131; if it ``is_date``, spreadsheet days."""
    if not len(cells) or not all(type(cell) in (int, float) for cell in cells):
        return None
    numbers = cells.astype(np.float64)
    for seconds in (numbers, numbers / 1000):
        if _UNIX[0] <= seconds.min() and seconds.max() < _UNIX[1]:
            return np.append(seconds, np.nan)[codes]
    if _SERIAL[0] <= numbers.min() and numbers.max() < _SERIAL[1] and is_date:
        return np.append((numbers - _SERIAL_1970) * DAY, np.nan)[codes]
    if numbers.min() > 1e7 and (found := parse_times(cells)).is_calendar:
        return np.append(found.values, np.nan)[codes]
    return None


def as_years(seconds: Floats) -> Floats:
    """Return dates as the attributes that they become: years with a fraction."""
    days, codes = np.unique(as_dates(seconds).astype("datetime64[D]"), return_inverse=True)
    return np.array([read_number(str(day)) for day in days])[codes]


def _words(column: str) -> str:
    return " ".join(words_of(column))


def dating_column(rows: Cells, dates: Mapping[str, Floats], is_pointed_to: bool) -> str | None:
    """Choose the column that says when a table's rows were made: the fullest, then the earliest."""
    filled = {column: np.isfinite(times).mean() for column, times in dates.items()}
    fit = [
        column
        for column in dates
        if filled[column] > 0 and not _BIRTH.fullmatch(_words(column))
        if not is_pointed_to or (filled[column] >= FILLED and not _LATER.fullmatch(_words(column)))
    ]

    def unfitness(column: str) -> tuple[bool, bool, float, float]:
        is_later = bool(_LATER.fullmatch(_words(column)))
        return (
            filled[column] < 0.5,
            is_later,
            -round(filled[column], 1),
            float(np.nanmean(dates[column])),
        )

    years = [column for column in rows.columns if _words(column) == "year" and not is_pointed_to]
    years = [c for c in years if all(type(cell) is int for cell in rows.coded(c)[1])]
    return min(fit, key=unfitness) if fit else next(iter(years), None)


def given_columns(
    tables: Mapping[str, Cells], given: Mapping[str, str | None] | None
) -> dict[str, str | None]:
    """Check the argument ``dated_by``."""
    for name in (name for name in given or () if name.casefold() not in tables):
        names = [rows.name for rows in tables.values()]
        raise ValueError(f"`dated_by` has {name!r}, but the tables are {names!r:.300}.")
    own = ((tables[name.casefold()], column) for name, column in (given or {}).items())
    return {rows.name: column_of(rows, column) if column else None for rows, column in own}


def counted_times(rows: Cells, column: str, is_calendar: bool) -> Floats:
    """Read a column of years or other numbers. Among dates, a year is known on its last day."""
    try:
        cells = rows.columns[column]
        return parse_spans([[None] * len(cells), cells], ["", "date"], is_calendar)[1].values
    except TimeError as error:
        name = relation_name(rows, [column])
        raise ValueError(f"In {name}, {error} Or choose another column in `dated_by`.") from None


def row_times(times: Floats, links: Collection[tuple[Ints, Ints]]) -> Floats:
    """Date each row no earlier than the rows that it points to.

    ``times`` has -inf for a row of an undated table, and NaN for an empty cell of a dated one.
    Such a row is as old as the first dated row that points to it. Without one it gets inf, since
    it may be of any time. ``links`` pairs rows with those that they point to.
    """
    first_use = np.full(len(times), np.inf)
    for sources, targets in links:
        is_dated = np.isfinite(times[sources])
        np.minimum.at(first_use, targets[is_dated], times[sources[is_dated]])
    times = np.where(np.isnan(times), first_use, times)
    while True:
        before = times.copy()
        for sources, targets in links:
            np.maximum.at(times, sources, times[targets])
        if np.array_equal(times, before):
            return times
