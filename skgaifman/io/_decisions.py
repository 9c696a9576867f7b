"""The file of a curator's verdicts: a table with a row for each, of which a fact's last counts."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skgaifman._graph import SAME_AS
from skgaifman._utils.titles import as_boolean
from skgaifman._utils.types import Fact
from skgaifman.io._delimited import read_lines, separator_of
from skgaifman.io._dialects import ESCAPE
from skgaifman.io._files import File, encoding_of, plain_name, unpacked
from skgaifman.io._formats import format_of
from skgaifman.io._rows import Line
from skgaifman.io._values import read_confidence
from skgaifman.io._writing import as_spreadsheet_text, exact_codec, row_text

ACCEPT, REJECT, UNDO = "accept", "reject", "undo"
_VERDICTS = {
    **dict.fromkeys([ACCEPT, "accepted", "a", "ok", "keep", "right"], True),
    **dict.fromkeys([REJECT, "rejected", "r", "wrong", "drop"], False),
}
_NO_VERDICT = {"", "skip", "skipped", "s", "?", "unsure"}
_TITLES = {"subject": "head", "predicate": "relation", "object": "tail", "decision": "verdict"}
#: In the list of ``duplicates``, whose rows all have the relation ``same_as``.
_OF_PAIRS = {"entity": "head", "duplicate": "tail"}
_ARGUMENT = re.compile(r"argument_\d+")
#: A header may stand below so many rows.
_ABOVE = 5


class Decision(NamedTuple):
    """One row of the file. Its labels are cells, which `spellings` decodes."""

    cells: tuple[str, ...]
    verdict: bool | None  # None takes an earlier one back
    probability: float  # NaN if the row has none
    reason: str


class _Sheet(NamedTuple):
    """A file's rows, and how to write more like them."""

    titles: list[str]
    rows: list[Line]
    sep: str
    encoding: str

    def titled_rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        for line, cells in self.rows:
            if list(map(_title, cells)) != self.titles:  # as in files that were joined
                yield line, dict(zip(self.titles, cells + [""] * len(self.titles), strict=False))

    def of_fact(self) -> list[str]:
        further = sorted(filter(_ARGUMENT.fullmatch, self.titles), key=lambda t: (len(t), t))
        return ["head", "relation", *["tail"] * ("tail" in self.titles), *further]


def is_judged(path: Path, encoding: str) -> bool:
    """Tell whether a file has verdicts on its rows, or is one of our lists with probabilities."""
    if not path.expanduser().is_file():  # a pipe can be read only once
        return False
    with suppress(ValueError), unpacked(path) as file:
        sheet = _read(file, encoding, unjudged=True)
        words = {row.get("verdict", "").casefold() for _, row in sheet.titled_rows()} - _NO_VERDICT
        return bool(sheet.titles) and (not words or any(_verdict(w) is not None for w in words))
    return False


def read_decisions(path: Path, encoding: str, unjudged: bool = False) -> list[Decision]:
    """Read the rows that have a verdict, in their order, after the ``unjudged`` if so asked."""
    with unpacked(path) as file:
        sheet = _read(file, encoding, unjudged)
    found, others = list[Decision](), list[Decision]()
    for line, row in sheet.titled_rows():
        word = row.get("verdict", "").casefold()
        if word in _NO_VERDICT and not unjudged:
            continue
        if (verdict := _verdict(word)) is None and word not in {UNDO, *_NO_VERDICT}:
            raise ValueError(
                f"{path}, line {line}: the verdict is {row['verdict']!r:.40}. Write accept or "
                "reject, or leave it empty."
            )
        fact = [row.get(title, SAME_AS) for title in sheet.of_fact()]
        while len(fact) > 2 and not fact[-1]:
            fact.pop()
        if not all(fact) or fact[1:] == [SAME_AS]:
            raise ValueError(f"{path}, line {line}: a label is missing. Mend the row.")
        chance, reason = read_confidence(row.get("probability")), spellings(row.get("reason", ""))
        own = Decision(tuple(fact), verdict, math.nan if chance is None else chance, reason[0])
        (others if word in _NO_VERDICT else found).append(own)
    return others + found


def _verdict(word: str) -> bool | None:
    return _VERDICTS.get(word, as_boolean(word))


def _title(cell: str) -> str:
    title = cell.casefold().removeprefix(ESCAPE)
    return _TITLES.get(title, title)


def _read(file: File, encoding: str, unjudged: bool = False) -> _Sheet:
    if format_of(file.path) != "delimited":
        raise ValueError(f"{file} is no delimited text. Save the verdicts as CSV.")
    content, text = file.path.read_bytes(), None
    # Our own rows are UTF-8 whatever the source is, and a spreadsheet's "CSV" is often cp1252.
    for own in (encoding_of(file, "utf-8-sig"), encoding, "cp1252"):
        with suppress(UnicodeError):
            text = content.decode(own)
            break
    if text is None:
        raise ValueError(f"{file} is not UTF-8 text. Save it so, or give its `encoding`.")
    # Unlike a dump of facts, a spreadsheet's file quotes its cells between tabs too.
    sep = separator_of(file, None, own)
    lines = list(read_lines(file, sep, own, quoted=True))
    for at, (_, cells) in enumerate(lines[:_ABOVE]):
        known = set(titles := list(map(_title, cells)))
        if known >= {*_OF_PAIRS, "verdict"} and "relation" not in known:
            return _Sheet([_OF_PAIRS.get(t, t) for t in titles], lines[at + 1 :], sep, own)
        is_list = unjudged and {"probability", "reason"} <= known
        if {"head", "relation"} <= known and ("verdict" in known or is_list):
            return _Sheet(titles, lines[at + 1 :], sep, own)
    if lines:
        raise ValueError(
            f"{file} is no file of verdicts: its first row is {lines[0][1]!r:.120}. It needs "
            "columns titled head, relation, tail and verdict."
        )
    return _Sheet([], [], ",", "utf-8")


def escaped(text: str, is_ascii: bool = False) -> str:
    """Return a cell of one line that no spreadsheet runs, and that `spellings` gives back."""

    def is_plain(character: str) -> bool:
        return character.isprintable() and (character.isascii() or not is_ascii)

    is_bare = text == text.strip() == as_spreadsheet_text(text) and text[:1] not in ("", ESCAPE)
    if is_bare and all(map(is_plain, text)):
        return text
    text = "".join(c if is_plain(c) and c != "\\" else ascii(c)[1:-1] for c in text)
    return ESCAPE + re.sub(" $", r"\\x20", text)


def spellings(cell: str) -> list[str]:
    """Return the texts that a cell may stand for, the likeliest first."""
    if not cell.startswith(ESCAPE):
        return [cell]

    def character(match: re.Match[str]) -> str:
        return match[0].encode().decode("unicode_escape", "replace")

    pattern = r"\\([\\nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8})"
    text = re.sub(pattern, character, cell[1:])
    is_ours = cell in (escaped(text), escaped(text, is_ascii=True))
    return [text] * is_ours + [cell, cell[1:]]


class DecisionLog:
    """Appends verdicts to a new file, or to one in any layout that `read_decisions` reads."""

    def __init__(self, path: Path, encoding: str, max_arity: int) -> None:
        self.path = path.expanduser()
        self._sheet, self._sizes = _Sheet([], [], ",", "utf-8"), list[tuple[int, int]]()
        if format_of(path) != "delimited" or plain_name(path) != path:
            raise ValueError(f"Verdicts are written as plain text. End the name of {path} in .csv.")
        if self.path.exists():
            self._sheet = _read(File(self.path, str(path)), encoding)._replace(rows=[])
        needed = ["head", "relation", "tail", *(f"argument_{n}" for n in range(3, max_arity + 1))]
        if not self._sheet.titles:
            self._sheet = self._sheet._replace(titles=[*needed, "verdict", "probability", "reason"])
            self._append(self._sheet.titles)
        elif lacking := [title for title in needed if title not in self._sheet.titles]:
            raise ValueError(f"{path} has no column {lacking[0]}, which some facts need. Add it.")

    @property
    def has_grown(self) -> bool:
        """Whether a verdict was added, and not taken back."""
        return bool(self._sizes)

    def add(
        self, fact: Fact, verdict: str, probability: float = math.nan, reason: str = ""
    ) -> None:
        """Write one row, and see it onto the disk."""
        is_ascii = not self._sheet.encoding.startswith("utf")
        labels = (escaped(str(label), is_ascii) for label in fact)
        row = dict(zip(self._sheet.of_fact(), labels, strict=False)) | {"verdict": verdict}
        if reason:
            row["probability"] = f"{min(probability, 0.99):.2g}"
            row["reason"] = escaped(reason, is_ascii)
        self._sizes.append(self._append([row.get(title, "") for title in self._sheet.titles]))

    def undo(self, fact: Fact) -> None:
        """Remove the last row that was added. If the file has changed since, overrule it."""
        before, after = self._sizes.pop()
        if self.path.stat().st_size == after:
            os.truncate(self.path, before)
        else:
            self.add(fact, UNDO)
            self._sizes.pop()

    def _append(self, cells: list[str]) -> tuple[int, int]:
        """Write a row whole or not at all; return the file's size before and after."""
        with self.path.open("a+b", buffering=0) as file:
            before = file.seek(0, os.SEEK_END)
            file.seek(0)
            codec = exact_codec(start := file.read(2**16), self._sheet.encoding)
            end = "\r\n" if "\r\n".encode(codec) in start else "\n"
            file.seek(max(before - len(last := "\n".encode(codec)), 0))
            text = end * (file.read() not in (b"", last)) + row_text(cells, self._sheet.sep) + end
            content = text.encode(codec)
            try:
                while content:
                    content = content[file.write(content) :]
                os.fsync(file.fileno())
            except OSError as error:
                file.truncate(before)
                raise OSError(error.errno, error.strerror, str(self.path)) from None
            return before, file.tell()
