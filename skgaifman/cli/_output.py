"""Writing tables: for a terminal, a pipe or a spreadsheet."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from skgaifman._graph import KnowledgeBase
from skgaifman._utils.files import replacing
from skgaifman._utils.types import Fact
from skgaifman.cli._messages import CONTROL, inert, spreadsheet_cell
from skgaifman.cli._options import Format, Showing
from skgaifman.cli._source import LoadedSource
from skgaifman.io import RDF_ENDINGS, quads_of, rdf_text, row_text, triple_text

#: Columns that hold labels.
_LABELS = re.compile(
    r"head|relation|tail|entity|duplicate|instead|given_by|other|argument_\d+|s\d+"
)
#: Fitting a row to the terminal takes about a millisecond, and nobody reads so many there.
MAX_WRAPPED = 1000
#: A long list is never held as one text.
LINES_AT_ONCE = 100_000
#: A title and the cells under it, and whether they are numbers.
_Column = tuple[list[str], bool]


class Output:
    """Where one table goes. It is made before the work, so that a mistake costs no time."""

    def __init__(
        self,
        showing: Showing,
        source: LoadedSource,
        *,
        of_facts: bool = False,
        annotate: bool = False,
    ) -> None:
        """RDF is allowed if the rows will be facts."""
        self.path, self.naming, self._annotates = showing.output, source.naming, annotate
        ending = self.path.suffix.lower()[1:] if self.path else ""
        self.format = showing.format or Format.__members__.get(ending, Format.table)
        self.is_rdf = self.format in (Format.nt, Format.ttl)
        if self.is_rdf:
            if not of_facts:
                raise ValueError("RDF is for lists of facts. Choose tsv, csv or json.")
            triple_text(source.facts[0])
            self._prefixes = source.prefixes() if self.format == Format.ttl else {}
        elif annotate:
            raise ValueError("--annotate is for RDF. Give --format ttl, or drop it.")

    def write(self, frame: pd.DataFrame, *, labels: bool = True) -> None:
        """Write the rows. Without ``labels``, no column is taken for one of labels."""
        self._write(self._lines(frame, labels))

    def write_parts(self, frames: dict[str, pd.DataFrame]) -> None:
        """Write several tables: as one JSON object, or with an empty line between them."""
        texts = {name: "\n".join(self._lines(frame, True)) for name, frame in frames.items()}
        if self.format == Format.json:
            self._write(["{", ",\n".join(f'"{name}": {texts[name]}' for name in texts), "}"])
        else:
            self._write(["\n\n".join(texts[name] for name in texts if len(frames[name]))])

    def write_text(self, text: str) -> None:
        """Write what is laid out already."""
        self._write([text.removesuffix("\n")] * bool(text))

    def _write(self, lines: Iterable[str]) -> None:
        left = iter(lines)
        texts = (
            "\n".join([*some, ""]) for some in iter(lambda: [*islice(left, LINES_AT_ONCE)], [])
        )
        if self.path is None:
            for text in texts:  # A table is for the screen. The other formats are always UTF-8.
                print_text(text, sys.stdout.encoding if self.format == Format.table else "utf-8")
        else:
            with replacing(self.path) as file:
                file.writelines(text.encode(errors="backslashreplace") for text in texts)

    def _lines(self, frame: pd.DataFrame, labels: bool) -> Iterable[str]:
        named = [title for title in frame.columns if labels and _LABELS.fullmatch(title)]
        named += [t for t in ("prediction", "recorded") if t in frame and frame[t].dtype == object]
        if self.format == Format.table:
            return map(str.rstrip, self._table(frame, named))
        if self.is_rdf:
            return self._triples(frame)
        is_json, sep = self.format == Format.json, "\t" if self.format == Format.tsv else ","

        def cell(title: str, of: Callable[[Any], Any] | None, value: Any) -> str:
            value = None if pd.isna(value) is True else value
            value = of(value) if of else value
            return _json_cell(title, value) if is_json else _delimited_cell(value, sep)

        rounded = {} if is_json else {"probability": lambda p: p and _rounded(p)}
        sources = [(title, title, rounded.get(title)) for title in frame]
        sources += [(f"{title}_name", title, self._name) for title in named if self.naming.given]
        columns = [_cells(frame[own], partial(cell, t, of), own in named) for t, own, of in sources]
        rows = map((", " if is_json else sep).join, zip(*columns, strict=True))
        if not is_json:
            return chain([row_text((title for title, _, _ in sources), sep)], rows)
        last = len(frame) - 1
        objects = (f"{{{row}}}" + "," * (n < last) for n, row in enumerate(rows))
        return chain("[", objects, "]")

    def _triples(self, frame: pd.DataFrame) -> Iterable[str]:
        # A text can be the likeliest head of a fact, but not the subject of a triple.
        rows = frame[[str(head)[0] != '"' for head in frame.iloc[:, 0]]] if len(frame) else frame
        rows_of = partial(rows.itertuples, index=False)
        if self.format == Format.nt and not self._annotates:
            return (f"{triple_text(r[:3])} # {_rounded(r.probability)}" for r in rows_of())
        notes = {r[:3]: (_rounded(r.probability), r.reason) for r in rows_of() if self._annotates}
        quads = quads_of((row[:3] for row in rows_of()), notes, (), {})
        text = rdf_text(quads, RDF_ENDINGS[f".{self.format}"], self._prefixes)
        return [text.removesuffix("\n")] * bool(text)

    def _name(self, label: Any) -> str:
        return "" if label is None else self.naming.name(label)

    def _table(self, frame: pd.DataFrame, named: list[str]) -> Iterable[str]:
        def cell(title: str, value: Any) -> str:
            shown = chance_text if title == "probability" else _readable
            return inert(self._name(value) if title in named else shown(value))

        columns = [
            (
                [title, *_cells(frame[title], partial(cell, title), title in named)],
                title not in named and frame[title].dtype.kind in "iuf",
            )
            for title in frame
        ]
        is_terminal = self.path is None and sys.stdout.isatty()
        return _wrapped(columns) if is_terminal and len(frame) <= MAX_WRAPPED else _padded(columns)


def _cells(values: pd.Series, cell: Callable[[Any], str], are_labels: bool) -> Iterator[str]:
    """Format each distinct label or number once. Other values may be unhashable."""
    is_repeated = are_labels or values.dtype != object
    return map(lru_cache(None, typed=True)(cell) if is_repeated else cell, values.tolist())


def _padded(columns: list[_Column]) -> Iterator[str]:
    """Give each row one line."""
    from rich.cells import cell_len

    padded = []
    for cells, is_number in columns:
        widths = {cell: len(cell) if cell.isascii() else cell_len(cell) for cell in set(cells)}
        pad, width = str.rjust if is_number else str.ljust, max(widths.values())
        wide = {cell: pad(cell, len(cell) + width - own) for cell, own in widths.items()}
        padded.append(map(wide.__getitem__, cells))
    titles = next(rows := map("   ".join, zip(*padded, strict=True)))
    return chain([titles, "─" * cell_len(titles)], rows)


def _wrapped(columns: list[_Column]) -> list[str]:
    """Fit the same layout to the terminal."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table, console = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False), Console()
    for (title, *_), is_number in columns:
        justify: Any = "right" if is_number else "left"
        table.add_column(title, justify=justify, overflow="fold", no_wrap=is_number)
    for row in zip(*(cells[1:] for cells, _ in columns), strict=True):
        table.add_row(*map(Text, row))
    with console.capture() as captured:
        console.print(table)
    return captured.get().split("\n")[:-1]


def print_text(text: str, encoding: str | None) -> None:
    """Write to stdout at once, with escapes for what its encoding lacks."""
    content = text.encode(encoding or "utf-8", "backslashreplace")
    try:
        sys.stdout.flush()
        if hasattr(sys.stdout, "buffer"):
            sys.stdout.buffer.write(content)
        else:  # as in a notebook
            sys.stdout.write(content.decode(encoding or "utf-8"))
        sys.stdout.flush()
    except OSError as error:
        raise OSError(error.errno, error.strerror, "The standard output") from None


def fact_columns(*parts: Sequence[Fact] | KnowledgeBase) -> pd.DataFrame:
    """Lay out facts under titles that `read_facts` knows."""
    arrays = [
        np.asarray(part if isinstance(part, KnowledgeBase) else pd.DataFrame(part, dtype=object))
        for part in parts
    ]
    width = max([3, *(array.shape[1] for array in arrays if len(array))])
    titles = ["head", "relation", "tail", *(f"argument_{n}" for n in range(3, width))]
    cells, start = np.full((sum(map(len, arrays)), width), None), 0
    for array in arrays:
        cells[start : (start := start + len(array)), : array.shape[1]] = array
    return pd.DataFrame(cells, columns=titles, dtype=object, copy=False)


def chance_text(probability: float) -> str:
    """Calibration is good to a few hundredths, so more digits would claim too much."""
    if 0 < probability < 1 and not 0.005 <= probability < 0.995:
        return "<0.01" if probability < 0.5 else ">0.99"
    return f"{probability:.2f}"


def _readable(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _rounded(probability: float) -> float:
    """Keep two digits, and never round up to certainty."""
    return min(float(f"{probability:.2g}"), 0.99) if probability < 1 else probability


def _json_cell(title: str, value: Any) -> str:
    plain = value.item() if isinstance(value, np.generic) else value
    text = json.dumps({title: plain}, ensure_ascii=False, default=str)[1:-1]
    return CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _delimited_cell(value: Any, sep: str) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    return row_text([spreadsheet_cell(value) if isinstance(value, str) else value, ""], sep)[:-1]
