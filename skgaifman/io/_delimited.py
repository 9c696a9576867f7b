"""The one reader of delimited text, for files of any size."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import accumulate, chain, islice
from operator import iadd
from typing import IO, Any
from unicodedata import is_normalized, normalize

import numpy as np

from skgaifman.io._files import BOM, File, opened
from skgaifman.io._rows import BLOCK_ROWS, Block, Rows

#: Lines in which the separator and the header are looked for.
FIRST_LINES = 30
#: Far past any real row. It keeps a file without line breaks from filling the memory.
MAX_LINE = 1_000_000
#: Characters that are read at once.
CHUNK = 2**16
#: Markdown's fence around a block of code, and its rule under a table's header.
_FENCE = re.compile(r" {0,3}(```|~~~)[^,;\t|]*$")
_RULE = re.compile(r"[ :|-]*(-[ :]*\||\|[ :]*-)[ :|-]*\s*$")


def read_lines(file: File, sep: str | None, encoding: str, quoted: bool = False) -> Rows:
    """Yield the stripped cells of each row that has any, with the number of its first line.

    Between tabs a quote opens nothing, so that a stray one cannot swallow the rows after it,
    unless the file is known to be ``quoted``.
    """
    return Rows(_blocks(file, separator_of(file, sep, encoding), encoding, quoted))


def _blocks(file: File, sep: str, encoding: str, quoted: bool) -> Iterator[Block]:
    quoting: Any = csv.QUOTE_NONE if sep == "\t" and not quoted else csv.QUOTE_MINIMAL
    clean = _unquoted if quoting == csv.QUOTE_NONE else str.strip
    with opened(file, encoding) as text:
        lines = _table_lines(file, text)
        rows = csv.reader(lines, delimiter=sep, quoting=quoting, skipinitialspace=True, strict=True)
        while True:
            first, block = rows.line_num + 1, list[list[str]]()
            try:
                block.extend(islice(rows, BLOCK_ROWS))
            except csv.Error as error:
                raise ValueError(
                    f"{file}, line {_starts(first, block)[-1]}: {error}. Close each quote just "
                    "before a separator, double those inside it, and keep labels under "
                    f"{csv.field_size_limit():,} characters."
                ) from None
            if not block:
                return
            is_even = first + len(block) > rows.line_num
            numbers = np.arange(len(block)) + first if is_even else _starts(first, block)[:-1]
            yield from _cleaned(numbers, block, clean)


def _starts(first: int, rows: list[list[str]]) -> list[int]:
    """Number rows whose cells may hold line breaks, and the row after them."""
    spans = (1 + len(re.findall(r"\r\n?|\n", " ".join(row))) for row in rows)
    return list(accumulate(spans, initial=first))


def _cleaned(numbers: Any, rows: list[list[str]], clean: Any) -> Iterable[Block]:
    """Strip cells, join accents, and drop empty rows and comments. Most blocks need none of it."""
    cells = reduce(iadd, rows, list[str]())
    text = "".join(cells)
    if [*map(str.strip, cells)] != cells or '"' in text or not is_normalized("NFC", text):
        rows = [[normalize("NFC", clean(cell)) for cell in row] for row in rows]
    elif min(map(len, rows)) > 1 and all(map(any, rows)):
        return [(numbers, rows)]
    lines = zip(numbers, rows, strict=True)
    kept = ((n, row) for n, row in lines if any(row) and (len(row) > 1 or row[0][0] != "#"))
    return Rows.of(kept).blocks


def _unquoted(cell: str) -> str:
    if '"' in cell and (match := re.fullmatch(r'\s*"((?:[^"]|"")*+)"\s*', cell)):
        cell = match[1].replace('""', '"')
    return cell.strip()


def _table_lines(file: File, text: IO[str]) -> Iterator[str]:
    """Return a file's lines. Those that Markdown puts around a table are empty."""
    rest = chain.from_iterable(io.StringIO(chunk, newline="") for chunk in _chunks(file, text))
    first = list(islice(rest, FIRST_LINES))
    lines: Iterator[str] = chain(first, rest)
    if any(map(_FENCE.match, first)):
        lines = _fenced(lines)
    if any(_RULE.match(line) and "--" in line for line in first):
        rows = (line.strip() if "|" in line and not _RULE.match(line) else "" for line in lines)
        lines = (row.removeprefix("|").removesuffix("|") for row in rows)
    return lines


def _chunks(file: File, text: IO[str]) -> Iterator[str]:
    """Yield whole lines, many at once, without the byte order mark of each joined file."""
    while chunk := text.read(CHUNK):
        start = max(chunk.rfind("\n"), chunk.rfind("\r")) + 1
        chunk += text.readline(MAX_LINE)
        if len(chunk) - start >= MAX_LINE:
            raise ValueError(
                f"{file} has a line of over {MAX_LINE:,} characters. Give one fact a line."
            )
        yield re.sub(rf"(?<![^\r\n]){BOM}", "", chunk) if BOM in chunk else chunk


def _fenced(lines: Iterator[str]) -> Iterator[str]:
    is_inside = False
    for line in lines:
        is_inside ^= (is_fence := bool(_FENCE.match(line)))
        yield line if is_inside and not is_fence else ""


def separator_of(file: File, sep: str | None, encoding: str) -> str:
    """Return the given separator, or else the one that cuts the first lines most evenly."""
    if sep is not None:
        if len(sep := sep.replace("\\t", "\t")) != 1:
            raise ValueError(f"The separator must be one character; got {sep!r}.")
        return sep
    with opened(file, encoding) as text:
        filled = (line for line in _table_lines(file, text) if line.strip(" \t\r\n,;"))
        lines = [line.strip()[:10_000] for line in islice(filled, 10 * FIRST_LINES)]
    lines = [line for line in lines if not line.startswith("# ")][:FIRST_LINES] or lines
    sample = "\n".join(lines)
    # Labels hold the later of these more often, so those win no tie, and none wins over tabs.
    usual = [sep for sep in "\t;,|" if 2 * sum(sep in line for line in lines) > len(lines)]
    if "\t" in usual or not lines:
        return "\t"
    offered = usual or [sep for sep in "\t;,| " if sep in sample]
    if not offered:
        raise ValueError(
            f"{file}, line 1: found no tab, comma, semicolon, bar or space between the labels of "
            f"{lines[0]!r:.80}. Give the separator as `sep`, or give the file the usual ending of "
            "its format."
        )
    if len(offered) == 1:
        return offered[0]
    from clevercsv.detect_pattern import pattern_score
    from clevercsv.dialect import SimpleDialect

    return max(offered, key=lambda sep: pattern_score(sample, SimpleDialect(sep, '"', "")))
