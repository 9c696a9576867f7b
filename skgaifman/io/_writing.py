"""Rows as delimited text, text as files, and new tables that `read_facts` gives back."""

import codecs
import csv
import gzip
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import cache
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

from skgaifman._graph import KnowledgeBase, table_of
from skgaifman._utils.files import replacing
from skgaifman._utils.times import time_text
from skgaifman.io._dialects import ESCAPE
from skgaifman.io._files import BOM, OPENERS, File, plain_name
from skgaifman.io._problems import NotKeptError

#: What a spreadsheet would run. A plain number is harmless.
_FORMULA = re.compile(r"\s*[=+\-@](?![\d.]*\Z)|[\t\r]")


def as_spreadsheet_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell."""
    return ESCAPE + cell if _FORMULA.match(cell) else cell


def escaped_label(label: str) -> str:
    """Return a label's cell, for a table whose header says that cells are escaped."""
    return ESCAPE + label if label.startswith((ESCAPE, BOM)) else as_spreadsheet_text(label)


def row_text(cells: Iterable[Any], sep: str, is_quoted: bool = False) -> str:
    """Return one row, without a line end. Cells are quoted if they need it, or all of them."""
    return _writer(sep, is_quoted).writerow(cells).removesuffix("\r\n")


@cache
def _writer(sep: str, is_quoted: bool) -> Any:
    # It returns what `write` does, and quotes only the line breaks that it ends its rows with.
    quoting: Any = csv.QUOTE_ALL if is_quoted else csv.QUOTE_MINIMAL
    return csv.writer(SimpleNamespace(write=str), delimiter=sep, quoting=quoting)


def exact_codec(content: bytes, encoding: str) -> str:
    """Return the form of an encoding that neither drops nor adds a byte order mark."""
    name = codecs.lookup(encoding).name.removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        return f"{name}-be" if content.startswith(BOM.encode(f"{name}-be")) else f"{name}-le"
    return name


def exact_text(file: File, encoding: str) -> tuple[str, str]:
    """Return a file's text, and the codec that makes the same bytes of it again."""
    codec = exact_codec(content := file.path.read_bytes(), encoding)
    if (text := content.decode(codec, "replace")).encode(codec, "replace") != content:
        raise NotKeptError(f"its text has bytes that {codec} does not write back")
    return text, codec


def write_files(contents: Mapping[Path, Iterable[bytes]]) -> None:
    """Write files, packed if their names say so. None changes unless all are whole."""
    with ExitStack() as drafts:
        for path, chunks in contents.items():
            path.expanduser().parent.mkdir(parents=True, exist_ok=True)
            file, name = drafts.enter_context(replacing(path)), path
            with ExitStack() as packers:
                while name != plain_name(name):
                    file = packers.enter_context(_packer(file, name, packers))
                    name = name.with_suffix("")
                file.writelines(chunks)


def _packer(file: IO[bytes], name: Path, packers: ExitStack) -> Any:
    if (ending := name.suffix.lower()) == ".zip":
        archive = packers.enter_context(zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED))
        return archive.open(name.stem, "w", force_zip64=True)
    if ending == ".gz":  # without the draft's name and the time
        return gzip.GzipFile("", "wb", fileobj=file, mtime=0)
    return OPENERS[ending](file, "wb")


def write_parts(parts: Mapping[Path, KnowledgeBase]) -> None:
    """Write each part's facts, true and false, as a new CSV or TSV file."""
    write_files({path: map(str.encode, _lines(facts, path)) for path, facts in parts.items()})


def _lines(facts: KnowledgeBase, path: Path) -> Iterator[str]:
    sep, false = "," if plain_name(path).suffix.lower() == ".csv" else "\t", facts.false
    labels = [str(label) for part in (facts, false) for label in [*part.entities, *part.relations]]
    for label in labels:
        if label != label.strip() or (sep == "\t" and any(mark in label for mark in "\t\r\n")):
            raise ValueError(
                f"A TSV file cannot hold the label {label!r:.80}, with its tab, line break or "
                "outer space, nor a CSV file the last. Rename it, or work in Python."
            )
    # The header says whether cells are escaped, so that no other file loses an apostrophe.
    escape = ESCAPE * any(_FORMULA.match(label) or label[:1] == BOM for label in labels)
    width, sure = max(facts.shape[1], false.shape[1]), facts.confidence
    is_binary = {*facts.arities.values(), *false.arities.values()} <= {2}
    others = ["tail"] if is_binary else [f"argument_{n}" for n in range(2, max(width, 3))]
    dates, times = table_of(facts).concatenate(table_of(false)).dates, {}
    if dates:
        times = (
            {"start_time": dates.starts, "end_time": dates.ends}
            if dates.has_ends
            else {"time": dates.starts}
        )
    marks = [*times] + ["confidence"] * (sure is not None) + ["negated"] * bool(len(false))
    yield row_text([f"{escape}head", "relation", *others, *marks], sep) + "\n"
    for row, fact in enumerate(chain(facts, false)):
        own: list[object] = [escaped_label(str(label)) for label in fact] if escape else [*fact]
        if marks:
            own += [""] * (len(others) + 2 - len(fact))
            own += [time_text(t[row], dates.is_calendar) for t in times.values()] if dates else []
            own += [] if sure is None else [float(sure[row]) if row < len(facts) else ""]
            own += [row >= len(facts)] * bool(len(false))
        yield row_text(own, sep) + "\n"
