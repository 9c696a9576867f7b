"""Delimited files that say something of each entity."""

import math
import warnings
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from skgaifman.io._files import Line, PathLike, read_lines
from skgaifman.io._rdf import read_rdf_names
from skgaifman.io._reading import format_of

_FIRST_TITLES = ("entity", "id", "node", "head", "subject", "relation")
_MISSING = ("", "nan", "na", "n/a", "null", "none")


def read_types(
    path: PathLike, *, sep: str | None = None, encoding: str = "utf-8-sig"
) -> list[tuple[str, str]]:
    """Read rows of an entity and one or more types, to pass as ``types=``."""
    _, lines = _read(path, sep, encoding)
    return [(entity, name) for _, (entity, *names) in lines for name in names if name]


def read_labels(
    path: PathLike, *, sep: str | None = None, encoding: str = "utf-8-sig"
) -> dict[str, str]:
    """Read rows of a label and its readable name, or RDF's labels, to pass as ``names=``."""
    if format_of(Path(path)) == "rdf":
        return read_rdf_names(Path(path).expanduser())
    _, lines = _read(path, sep, encoding)
    return {cells[0]: cells[1] for _, cells in lines if cells[1]}


def read_attributes(
    path: PathLike, *, sep: str | None = None, encoding: str = "utf-8-sig"
) -> list[tuple[str, str, float]]:
    """Read numbers, to pass as ``attributes=``. Several values of one attribute give their mean.

    Rows are ``entity, attribute, value``. Or a header ``entity, age, height`` names the columns.
    """
    header, lines = _read(path, sep, encoding)
    is_long = header is None or [title.casefold() for title in header[2:] if title] == ["value"]
    found = defaultdict(set)
    for line, (entity, *cells) in lines:
        names, texts = (cells[:1], cells[1:]) if is_long or not header else (header[1:], cells)
        if any(texts[len(names) :]) or not texts:
            raise ValueError(
                f"{path}, line {line}: found {[entity, *cells]!r:.160}. Give rows of entity, "
                "attribute and value, or a header that starts with 'entity' and names each column."
            )
        for name, text in zip(names, texts, strict=False):
            if text.casefold() not in _MISSING:
                found[entity, name].add(_number(text, f"{path}, line {line}"))
    if several := [key for key, values in found.items() if len(values) > 1]:
        warnings.warn(
            f"{path}: took the mean where an attribute has several values, as {several[0]} has.",
            stacklevel=2,
        )
    return [(*key, fmean(values)) for key, values in found.items()]


def _number(text: str, where: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise ValueError(
        f"{where}: {text!r:.80} is not a number. Write it like 1234.5, with no unit or separator."
    )


def _read(path: PathLike, sep: str | None, encoding: str) -> tuple[list[str] | None, list[Line]]:
    """Return the header, which may stand below a title, and the rows."""
    lines, header = list(read_lines(Path(path).expanduser(), sep, encoding)), None
    start = next((at for at, (_, cells) in enumerate(lines) if any(cells[1:])), 0)
    if lines and lines[start][1][0].casefold() in _FIRST_TITLES:
        header, lines = lines[start][1], lines[start + 1 :]
    for line, cells in lines:
        if len(cells) < 2 or not cells[0]:
            raise ValueError(
                f"{path}, line {line}: a field is missing in {cells!r:.160}. Mend the row."
            )
    if not lines:
        raise ValueError(f"{path} holds no rows. Start each with an entity.")
    return header, lines
