"""Writing tables: for a terminal, a pipe or a spreadsheet."""

import json
import re
import sys
from collections.abc import Sequence
from typing import Any

import pandas as pd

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
        self.write_text(self._text(frame, labels))

    def write_parts(self, frames: dict[str, pd.DataFrame]) -> None:
        """Write several tables: as one JSON object, or with an empty line between them."""
        if self.format == Format.json:
            parts = (
                f'"{name}": {self._text(frame, True).rstrip()}' for name, frame in frames.items()
            )
            self.write_text("{\n" + ",\n".join(parts) + "\n}\n")
        else:
            self.write_text(
                "\n".join(self._text(frame, True) for frame in frames.values() if len(frame))
            )

    def _text(self, frame: pd.DataFrame, labels: bool) -> str:
        named = [title for title in frame.columns if labels and _LABELS.fullmatch(title)]
        if self.format == Format.table:
            return self._table(frame, named)
        if self.is_rdf:
            return self._triples(frame)
        if "probability" in frame and self.format != Format.json:
            frame = frame.assign(probability=[_rounded(p) for p in frame.probability])
        frame = frame.astype(object).where(frame.notna(), None)
        for title in named if self.naming.given else ():
            frame[f"{title}_name"] = self._names(frame[title])
        return _json(frame) if self.format == Format.json else _delimited(frame, self.format)

    def _triples(self, frame: pd.DataFrame) -> str:
        # A text can be the likeliest head of a fact, but not the subject of a triple.
        rows = [row for row in frame.itertuples(index=False) if str(row[0])[0] != '"']
        if self.format == Format.nt and not self._annotates:
            return "".join(f"{triple_text(r[:3])} # {_rounded(r.probability)}\n" for r in rows)
        notes = {r[:3]: (_rounded(r.probability), r.reason) for r in rows if self._annotates}
        quads = quads_of((row[:3] for row in rows), notes, (), {})
        return rdf_text(quads, RDF_ENDINGS[f".{self.format}"], self._prefixes)

    def write_text(self, text: str) -> None:
        """Write what is laid out already."""
        if self.path is None:
            # A table is for the screen. The other formats are UTF-8 wherever they go.
            print_text(text, sys.stdout.encoding if self.format == Format.table else "utf-8")
        else:
            with replacing(self.path) as file:
                file.write(text.encode(errors="backslashreplace"))

    def _names(self, labels: pd.Series) -> list[str]:
        return ["" if label is None else self.naming.name(label) for label in labels]

    def _table(self, frame: pd.DataFrame, named: list[str]) -> str:
        columns = []
        for title, values in frame.items():
            shown = map(chance_text if title == "probability" else _readable, values)
            cells = [title, *map(inert, self._names(values) if title in named else shown)]
            columns.append((cells, title not in named and values.dtype.kind in "iuf"))
        is_terminal = self.path is None and sys.stdout.isatty()
        lines = _wrapped(columns) if is_terminal and len(frame) <= MAX_WRAPPED else _padded(columns)
        return "".join(line.rstrip() + "\n" for line in lines)


def _padded(columns: list[_Column]) -> list[str]:
    """Give each row one line."""
    from rich.cells import cell_len

    padded = []
    for cells, is_number in columns:
        width = max(widths := [len(c) if c.isascii() else cell_len(c) for c in cells])
        pad = str.rjust if is_number else str.ljust
        padded.append([pad(c, len(c) + width - own) for c, own in zip(cells, widths, strict=True)])
    titles, *rows = map("   ".join, zip(*padded, strict=True))
    return [titles, "─" * cell_len(titles), *rows]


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


def fact_columns(facts: Sequence[Fact]) -> pd.DataFrame:
    """Lay out facts under titles that `read_facts` knows."""
    width = max(map(len, [("head", "relation", "tail"), *facts]))
    titles = ["head", "relation", "tail", *(f"argument_{n}" for n in range(3, width))]
    return pd.DataFrame(
        [(*fact, *[None] * width)[:width] for fact in facts], columns=titles, dtype=object
    )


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


def _json(frame: pd.DataFrame) -> str:
    rows = (json.dumps(row, ensure_ascii=False, default=str) for row in frame.to_dict("records"))
    text = CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", ",\n".join(rows))
    return f"[\n{text}\n]\n"


def _delimited(frame: pd.DataFrame, format: Format) -> str:
    def cell(value: Any) -> Any:
        if isinstance(value, float):
            return f"{value:.6g}"
        return spreadsheet_cell(value) if isinstance(value, str) else value

    sep, rows = "\t" if format == Format.tsv else ",", frame.itertuples(index=False)
    return "".join(row_text(map(cell, row), sep) + "\n" for row in [frame.columns, *rows])
