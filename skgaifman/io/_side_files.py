"""Delimited files that say something of each entity."""

import math
import re
import warnings
from collections import defaultdict
from itertools import zip_longest
from pathlib import Path
from statistics import fmean

from skgaifman._utils.files import PathLike
from skgaifman.io._files import Line, read_lines
from skgaifman.io._rdf import read_rdf_names
from skgaifman.io._reading import format_of

# The titles of columns, as regular expressions.
_ENTITY = "entity|id|node|head|subject|relation"
_TYPE = r"(types?|class(es)?)[ _]?\d*"
_NAME = "label|name|title"
_ATTRIBUTE, _VALUE = "attribute|property|name", "value"
_MISSING = ("", "nan", "na", "n/a", "null", "none")


def read_types(
    path: PathLike, *, sep: str | None = None, encoding: str = "utf-8-sig"
) -> list[tuple[str, str]]:
    """Read rows of an entity and one or more types, to pass as ``types=``."""
    _, lines = _read(path, sep, encoding, _TYPE)
    return [(entity, name) for _, (entity, *names) in lines for name in names if name]


def read_labels(
    path: PathLike, *, sep: str | None = None, encoding: str = "utf-8-sig"
) -> dict[str, str]:
    """Read rows of a label and its readable name, or RDF's labels, to pass as ``names=``."""
    if format_of(Path(path)) == "rdf":
        return read_rdf_names(Path(path).expanduser())
    _, lines = _read(path, sep, encoding, _NAME)
    return {cells[0]: cells[1] for _, cells in lines if cells[1]}


def read_attributes(
    path: PathLike, *, sep: str | None = None, encoding: str = "utf-8-sig"
) -> list[tuple[str, str, float]]:
    """Read numbers, to pass as ``attributes=``. Several values of one attribute give their mean.

    Rows are ``entity, attribute, value``. Or a header ``entity, age, height`` names the columns.
    """
    header, lines = _read(path, sep, encoding, _ATTRIBUTE, _VALUE)
    is_long = header is None or [title.casefold() for title in header[2:] if title] == ["value"]
    found = defaultdict(set)
    for line, (entity, *cells) in lines:
        names, texts = (cells[:1], cells[1:]) if is_long or not header else (header[1:], cells)
        is_nameless = any(text and not name for name, text in zip_longest(names, texts))
        if is_nameless or not texts:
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


def _read(
    path: PathLike, sep: str | None, encoding: str, *wanted: str
) -> tuple[list[str] | None, list[Line]]:
    """Return the header, which may stand below a title, and the rows, with the entity first.

    If the header has all ``wanted`` titles, their columns follow in that order, and no others.
    """
    lines, header = list(read_lines(Path(path).expanduser(), sep, encoding)), None
    start = next((at for at, (_, cells) in enumerate(lines) if any(cells[1:])), 0)
    titles = lines[start][1] if lines else []
    entity, *found = (
        [at for at, title in enumerate(titles) if re.fullmatch(pattern, title, re.IGNORECASE)]
        for pattern in (_ENTITY, *wanted)
    )
    if entity and all(found):
        kept = [entity[0], *(at for some in found for at in some)]
        if aside := [title for at, title in enumerate(titles) if title and at not in kept]:
            warnings.warn(f"{path}: left aside the columns {aside!r:.160}.", stacklevel=3)
        # Cells past the header stay, since a row may list more types than it has titles.
        lines = [
            (line, [cells[at] if at < len(cells) else "" for at in kept] + cells[len(titles) :])
            if len(cells) > 1
            else (line, cells)  # refused below
            for line, cells in lines[start:]
        ]
        header, lines = lines[0][1], lines[1:]
    elif 0 in entity:
        header, lines = titles, lines[start + 1 :]
    for line, cells in lines:
        if len(cells) < 2 or not cells[0]:
            raise ValueError(
                f"{path}, line {line}: a field is missing in {cells!r:.160}. Mend the row."
            )
    if not any(any(cells[1:]) for _, cells in lines):
        raise ValueError(f"{path} says nothing of any entity. Give an entity and then its values.")
    return header, lines
