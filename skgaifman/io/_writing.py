"""Writing facts so that `read_facts` gives them back."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO

from skgaifman._graph import KnowledgeBase, table_of
from skgaifman._utils.files import replacing
from skgaifman._utils.types import Fact
from skgaifman.io._dialects import ESCAPE
from skgaifman.io._rdf import RDF_TYPE, XSD, triple_text

#: What a spreadsheet would run. A plain number is harmless.
_FORMULA = re.compile(r"\s*[=+\-@](?![\d.]*\Z)|[\t\r]")


def as_spreadsheet_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell."""
    return ESCAPE + cell if _FORMULA.match(cell) else cell


def write_parts(parts: Mapping[Path, KnowledgeBase]) -> None:
    """Write each part as N-Triples, CSV or TSV, by its name. No file changes unless all are whole.

    The first part gets the false facts in a table, and the types and attributes in N-Triples.
    """
    with ExitStack() as stack:
        for number, (path, facts) in enumerate(parts.items()):
            text = io.TextIOWrapper(stack.enter_context(replacing(path)), "utf-8", newline="")
            if path.suffix == ".nt":
                text.writelines(
                    f"{triple_text(triple)}\n" for triple in all_triples(facts, not number)
                )
            else:
                sep = "," if path.suffix.lower() == ".csv" else "\t"
                _write_rows(facts, facts.false if not number else facts[:0], text, sep)
            text.detach().flush()


def all_triples(facts: KnowledgeBase, is_annotated: bool) -> Iterator[Fact]:
    """Yield the facts, and if ``is_annotated`` the types and attributes as more of them."""
    yield from facts
    if is_annotated:
        types, attributes = table_of(facts).annotations[:2]
        for entity, name, _ in zip(*types.columns(), strict=True):
            yield entity, RDF_TYPE, name
        for entity, name, value in zip(*attributes.columns(), strict=True):
            yield entity, name, f'"{float(value)!r}"^^<{XSD}double>'


def _write_rows(facts: KnowledgeBase, false: KnowledgeBase, text: IO[str], sep: str) -> None:
    labels = [str(label) for part in (facts, false) for label in [*part.entities, *part.relations]]
    for label in labels:
        if label != label.strip() or (sep == "\t" and any(mark in label for mark in "\t\r\n")):
            raise ValueError(
                f"A TSV file cannot hold the label {label!r:.80}, with its tab, line break or "
                "outer space, nor a CSV file the last. Rename it, or work in Python."
            )
    # The header says whether cells are escaped, so that no other file loses an apostrophe.
    escape = ESCAPE * any(_FORMULA.match(label) or label[:1] == "\ufeff" for label in labels)

    def cell(label: object) -> object:
        is_escaped = escape and str(label).startswith((ESCAPE, "\ufeff"))
        return f"{ESCAPE}{label}" if is_escaped else as_spreadsheet_text(str(label))

    width, sure = max(facts.shape[1], false.shape[1]), facts.confidence
    is_binary = {*facts.arities.values(), *false.arities.values()} <= {2}
    others = ["tail"] if is_binary else [f"argument_{n}" for n in range(2, max(width, 3))]
    marks = ["confidence"] * (sure is not None) + ["negated"] * bool(len(false))
    # The writer quotes only the line breaks that it ends its rows with.
    writer = csv.writer(text, delimiter=sep, lineterminator="\n" if sep == "\t" else "\r\n")
    writer.writerow([f"{escape}head", "relation", *others, *marks])
    for row, fact in enumerate(chain(facts, false)):
        own: list[object] = list(map(cell, fact) if escape else fact)
        if marks:
            own += [""] * (len(others) + 2 - len(fact))
            own += [] if sure is None else [float(sure[row]) if row < len(facts) else ""]
            own += [row >= len(facts)] * bool(len(false))
        writer.writerow(own)
