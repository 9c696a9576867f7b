"""The text of a delimited file as it was typed: with its padding, quotes and comments."""

import io
import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from skgaifman.io._delimited import read_lines, separator_of
from skgaifman.io._files import BOM, encoding_of, unpacked
from skgaifman.io._problems import NotKeptError
from skgaifman.io._writing import exact_text, row_text

#: A field is a cell as it is typed: with its padding, and maybe quotes.
_FIELD = re.compile(rf'([\s{BOM}]*)(?:"((?:[^"]|"")*+)"|(.*?))(\s*)', re.DOTALL)


class TypedRow(NamedTuple):
    """A row, with the comments and empty lines below it."""

    line: int
    cells: list[str]
    text: str


class TypedTable:
    """A file, cut into its ``top`` and its ``rows``, each of which has a line ``end``."""

    def __init__(self, path: Path, sep: str | None, encoding: str) -> None:
        with unpacked(path) as file:
            self.ending, self.sep = file.path.suffix.lower(), separator_of(file, sep, encoding)
            text, self.codec = exact_text(file, encoding_of(file, encoding))
            numbers, cells = zip(*read_lines(file, self.sep, encoding), strict=True)
        self._bom = BOM * text.startswith(BOM)
        lines = io.StringIO(text.removeprefix(BOM), newline="").readlines()
        first = lines[numbers[0] - 1]
        self.end = first[len(first.rstrip("\r\n")) :] or "\n"
        self._added_end = self.end * (not text.endswith(("\r", "\n")))
        lines[-1] += self._added_end
        cuts = pairwise([0, *(number - 1 for number in numbers), len(lines)])
        self.top, *texts = ("".join(lines[start:stop]) for start, stop in cuts)
        self.rows = list(map(TypedRow, numbers, cells, texts))
        pad, sep = f"[ {BOM}]*", re.escape(self.sep)
        self._field = re.compile(rf'{pad}"(?:[^"]|"")*+" *(?=[{sep}\r\n])|{pad}[^{sep}\r\n]*')

    def encoded(self, text: str) -> bytes:
        """Return the bytes of a new text, which starts and ends as the file does."""
        text = self._bom + text.removesuffix(self._added_end)
        try:
            return text.encode(self.codec)
        except UnicodeEncodeError as error:
            raise NotKeptError(f"{self.codec} has no {text[error.start]!r}") from None

    def fields(self, row: TypedRow) -> tuple[str, list[str], str, str]:
        """Return what starts a row, its fields, what ends it, and the comments below it."""
        fields, at = [], -1
        while at < 0 or row.text[at] == self.sep:
            match = self._field.match(row.text, at + 1)
            assert match is not None
            fields.append(match[0])
            at = match.end()
        stop = at + 1 + row.text.startswith("\r\n", at)
        start, end = "", row.text[at:stop]
        # A Markdown table may have bars around its rows, which part no cells.
        if len(fields) > len(row.cells) and not fields[0].strip():
            start = fields.pop(0) + self.sep
        if len(fields) > len(row.cells):
            end = self.sep + fields.pop() + end
        return start, fields, end, row.text[stop:]

    def joined(self, fields: list[str], cells: Mapping[int, str], width: int, sep: str) -> str:
        """Write at least ``width`` fields, some with new cells. Another ``sep`` gets plain ones."""
        width = max(width, max(cells, default=0) + 1)
        fields = fields + [self._like(fields[-1], "")] * (width - len(fields))
        fields = [self._like(f, cells[at]) if at in cells else f for at, f in enumerate(fields)]
        if sep != self.sep:
            return row_text((_parsed(field)[1] for field in fields), sep)
        return sep.join(fields)

    def _like(self, field: str, cell: str) -> str:
        """Write a cell with the padding and the quotes that a field has."""
        before, text, is_quoted, after = _parsed(field)
        # Quotes that the field's own text needs are no habit.
        is_quoted &= row_text([text.strip(), ""], self.sep) == text + self.sep
        # Between tabs, only a quote at the start means anything.
        is_bare = not cell or (self.sep == "\t" and not re.search(r'^"|[\t\r\n]', cell))
        cell = cell if is_bare and not is_quoted else row_text([cell], self.sep, is_quoted)
        return before.replace(BOM, "") + cell + after


def _parsed(field: str) -> tuple[str, str, bool, str]:
    """Return the padding before a field, its text, whether that is quoted, and what follows."""
    match = _FIELD.fullmatch(field)
    assert match is not None
    before, quoted, bare, after = match.groups()
    return before, bare if quoted is None else quoted.replace('""', '"'), bare is None, after
