"""Numbers, dates and lists of types, as cells spell them."""

import math
import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from numbers import Real
from typing import Any
from unicodedata import normalize

#: What a spreadsheet shows where a formula failed.
ERRORS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!")
#: The first cell of a row that sums up the others.
TOTAL = re.compile(r"(?i)\W*((grand |sub ?)?totals?|summe|sum|gesamt|average|mean|\d+ rows?)\b.*")
_DAY_FORMS = ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d/%b/%Y", "%d/%B/%Y", "%b/%d/%Y", "%B/%d/%Y")
_MISSING = ("", "nan", "na", "n/a", "#n/a", "null", "none", "-")
_DATE = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)([T ]\d.*)?")
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{other} \xa0\u202f']\d{{3}})+(\{mark}\d*)?")
    for mark, other in (".,", ",.")
}


def as_text(value: Any) -> str:
    """Write a workbook's or a database's value as its owner would type it."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, bytes):
        return value.hex()
    return "" if value is None else normalize("NFC", str(value).strip())


def is_missing(cell: Any) -> bool:
    """Tell whether a cell says that there is no value."""
    return cell is None or (not isinstance(cell, list) and str(cell).casefold() in _MISSING)


def split_types(cell: Any) -> list[Any]:
    """Split ``Firm|Thing``, ``Firm;Thing`` or Neo4j's ``:Firm:Thing``."""
    if isinstance(cell, list | tuple | set | frozenset):
        return list(cell)
    if not isinstance(cell, str):
        return [cell]
    names = cell.split(":") if cell.startswith(":") else re.split(r"[|;]", cell)
    return [name.strip() for name in names if name.strip()]


def year_of(year: str, month: str | None, day: str | None) -> float:
    """Return a date as a year with a fraction, or NaN."""
    try:
        in_year = date(2000, int(month or 1), int(day or 1)).timetuple().tm_yday
    except ValueError:
        return math.nan
    return int(year) + (in_year - 1) / 366


def read_number(cell: Any, mark: str = ".") -> float:
    """Read a number with the given decimal mark, or a date with its year first. Else give NaN."""
    if isinstance(cell, Real | Decimal):
        value = float(cell)
    elif match := _DATE.fullmatch(text := str(cell).strip().replace("\u2212", "-")):
        value = year_of(*match.groups()[:3])
    else:
        if _GROUPED[mark].fullmatch(text):
            text = re.sub(rf"[^-\d{mark}]", "", text)
        try:
            value = math.nan if "_" in text else float(text.replace(mark, "."))
        except ValueError:
            value = math.nan
    return value if math.isfinite(value) else math.nan


def read_confidence(cell: Any) -> float | None:
    """Read a number from 0 to 1, or a percentage. A comma can only be the decimal one."""
    text = re.sub(r"\s", "", str(cell)).replace(",", ".")
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return None
    return value if 0 <= value <= 1 else None


def with_iso_dates(cells: list[Any]) -> list[Any]:
    """Put the year first in a column of dates, unless its days could be its months."""
    readings = set()
    for form in _DAY_FORMS:
        with suppress(ValueError):
            texts = (re.sub(r"[-, ]+", "/", str(cell)) for cell in cells)
            readings.add(tuple(datetime.strptime(text, form).date() for text in texts))
    return list(readings.pop()) if len(readings) == 1 else cells


def decimal_mark(cells: Collection[Any], where: str) -> str:
    """Return the decimal mark that makes numbers of the most cells of a column."""
    with_comma = [cell for cell in cells if isinstance(cell, str) and "," in cell]
    n_point, n_comma = (sum(not math.isnan(read_number(c, m)) for c in with_comma) for m in ".,")
    if n_point and n_point == n_comma:
        if any(re.fullmatch(r"[-+]?\d*\.(\d\d?|\d{4,})", str(cell)) for cell in cells):
            return "."
        cell = next(c for c in with_comma if not math.isnan(read_number(c, ",")))
        raise ValueError(
            f"{where}: the comma in {cell!r} may be the decimal one, or separate thousands. Write "
            "numbers like 1234.5."
        )
    return "," if n_comma > n_point else "."
