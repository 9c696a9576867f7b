"""Opening files for reading, and replacing them whole."""

import csv
import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from statistics import mode
from typing import IO, Any, TypeAlias

#: The number of a line, and its cells.
Line: TypeAlias = tuple[int, list[Any]]

#: Lines in which the separator and the header are looked for.
FIRST_LINES = 30
#: Far past any real row. It keeps a file without line breaks from filling the memory.
MAX_LINE = 1_000_000
_SEPARATORS = ["\t", ";", ","]


@contextmanager
def opened(path: Path, encoding: str | None) -> Iterator[IO[Any]]:
    """Open a plain or a ``.gz`` file: as text, or without an ``encoding`` as bytes."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    options = {"encoding": encoding, "newline": ""} if encoding else {}
    try:
        with opener(path, "rt" if encoding else "rb", **options) as file:
            yield file
    except UnicodeError:
        raise ValueError(
            f"{path} is not {str(encoding).removesuffix('-sig')} text. Save it as UTF-8, or give "
            "its `encoding`. The formats read are delimited text, .parquet, .nt, .ttl and .pl."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is not a whole gzip file: {error}. Copy it again.") from None


def read_lines(path: Path, sep: str | None, encoding: str) -> Iterator[Line]:
    """Yield the stripped cells of each row of delimited text that has any."""
    with opened(path, encoding) as file:
        head = list(islice(_bounded(path, file), FIRST_LINES * 10))
        sep = _find_separator(path, head) if sep is None else sep.replace("\\t", "\t")
        if len(sep) != 1:
            raise ValueError(f"The separator must be one character; got {sep!r}.")
        # Between tabs a quote opens nothing, so a stray one cannot swallow the rows after it.
        quoting: Any = csv.QUOTE_NONE if sep == "\t" else csv.QUOTE_MINIMAL
        lines = chain(head, _bounded(path, file))
        reader = csv.reader(
            lines, delimiter=sep, quoting=quoting, skipinitialspace=True, strict=True
        )
        clean, line = _unquoted if sep == "\t" else str.strip, 1
        try:
            for row in reader:
                if any(cells := list(map(clean, row))):
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise ValueError(
                f"{path}, line {line}: {error}. Close each quote just before a separator, double "
                f"those inside it, and keep labels under {csv.field_size_limit():,} characters."
            ) from None


def _bounded(path: Path, file: IO[str]) -> Iterator[str]:
    while line := file.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise ValueError(
                f"{path} has a line of over {MAX_LINE:,} characters. Give one fact a line."
            )
        yield line


def _find_separator(path: Path, head: list[str]) -> str:
    """Let the first lines vote, since a title, or a comma in a label, misleads on its own line."""
    sniffer, votes = csv.Sniffer(), []
    sniffer.preferred = _SEPARATORS
    lines = list(islice(filter(str.strip, head), FIRST_LINES))
    for line in reversed(lines):  # of equal votes the first wins, and a title's comes last
        try:
            among = "\t" if "\t" in line.strip() else "".join(_SEPARATORS)
            votes.append(sniffer.sniff(line[:500], among).delimiter)
        except csv.Error:
            continue
    if lines and not votes:
        raise ValueError(
            f"{path}, line 1: found no tab, comma or semicolon in {lines[0].strip()!r:.80}. Give "
            "the separator as `sep`, or end the name in .nt, .ttl, .pl or .parquet."
        )
    return mode(votes or _SEPARATORS)


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if cell[-1:] == cell[:1] == '"' and len(cell) > 1 and '"' not in cell[1:-1].replace('""', ""):
        return cell[1:-1].replace('""', '"').strip()
    return cell
