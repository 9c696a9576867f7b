"""The rows of delimited text."""

import csv
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

from skgaifman.io._files import File, Line, opened

#: Lines in which the separator and the header are looked for.
FIRST_LINES = 30
#: Far past any real row. It keeps a file without line breaks from filling the memory.
MAX_LINE = 1_000_000
#: Of two that fit equally well, the first is taken: labels hold the later ones more often.
_SEPARATORS = ["\t", ";", ",", "|"]


def read_lines(file: File, sep: str | None, encoding: str) -> Iterator[Line]:
    """Yield the stripped cells of each row that has any."""
    sep = separator_of(file, sep, encoding)
    with opened(file, encoding) as text:
        reader, clean, line = _reader(_bounded(file, text), sep, strict=True), cleaner(sep), 1
        try:
            for row in reader:
                cells = list(map(clean, row))
                is_comment = len(cells) == 1 and cells[0].startswith("#")
                if any(cells) and not is_comment:
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise ValueError(
                f"{file}, line {line}: {error}. Close each quote just before a separator, double "
                f"those inside it, and keep labels under {csv.field_size_limit():,} characters."
            ) from None


def _reader(lines: Any, sep: str, strict: bool) -> Any:
    # Between tabs a quote opens nothing, so a stray one cannot swallow the rows after it.
    quoting: Any = csv.QUOTE_NONE if sep == "\t" else csv.QUOTE_MINIMAL
    return csv.reader(lines, delimiter=sep, quoting=quoting, skipinitialspace=True, strict=strict)


def _bounded(file: File, text: IO[str]) -> Iterator[str]:
    while line := text.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise ValueError(
                f"{file} has a line of over {MAX_LINE:,} characters. Give one fact a line."
            )
        yield line.removeprefix("\ufeff")  # each of several files that were joined has one


def separator_of(file: File, sep: str | None, encoding: str) -> str:
    """Return the given separator, or the one that cuts the first lines most evenly."""
    if sep is not None:
        if len(sep := sep.replace("\\t", "\t")) != 1:
            raise ValueError(f"The separator must be one character; got {sep!r}.")
        return sep
    with opened(file, encoding) as text:
        filled = (line for line in _bounded(file, text) if line.strip(" \t\r\n,;"))
        lines = list(islice(filled, 10 * FIRST_LINES))
    lines = [line for line in lines if not line.startswith("# ")][:FIRST_LINES] or lines
    fits = {sep: _fit(lines, sep) for sep in _SEPARATORS}
    best = "\t" if 2 * fits["\t"][0] > len(lines) else max(fits, key=fits.__getitem__)
    if 2 * fits[best][0] < len(lines) and _fit(lines, " ")[1] > max(fits[best][0], len(lines) / 2):
        return " "
    if lines and not fits[best][0]:
        raise ValueError(
            f"{file}, line 1: found no tab, comma, semicolon, bar or space between the labels of "
            f"{lines[0].strip()!r:.80}. Give the separator as `sep`, or give the file the usual "
            "ending of its format."
        )
    return best


def _fit(lines: list[str], sep: str) -> tuple[int, int, int]:
    """Count the lines that are cut, those that are cut alike, and their cells up to three."""
    rows = chain.from_iterable(_reader([line.strip()[:10_000]], sep, False) for line in lines)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width, n_alike = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
    return widths.total(), n_alike, min(width, 3)


def cleaner(sep: str) -> Any:
    """Return what takes the spaces, and between tabs the quotes, off a cell."""
    return _unquoted if sep == "\t" else str.strip


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if cell[-1:] == cell[:1] == '"' and len(cell) > 1 and '"' not in cell[1:-1].replace('""', ""):
        return cell[1:-1].replace('""', '"').strip()
    return cell
