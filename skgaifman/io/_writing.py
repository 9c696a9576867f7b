"""Writing facts so that `read_facts` gives them back."""

import csv
import io
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from skgaifman._utils.files import replacing
from skgaifman.io._rdf import RDF_TYPE, XSD, triple_text
from skgaifman.kb import KnowledgeBase


def write_parts(parts: Mapping[Path, KnowledgeBase]) -> None:
    """Write each part as N-Triples or TSV, by its name. No file changes unless all are whole.

    In N-Triples the first part gets the types and attributes.
    """
    with ExitStack() as stack:
        for number, (path, facts) in enumerate(parts.items()):
            text = io.TextIOWrapper(stack.enter_context(replacing(path)), "utf-8", newline="")
            if path.suffix == ".nt":
                text.writelines(
                    f"{triple_text(triple)}\n" for triple in _triples(facts, not number)
                )
            else:
                _write_rows(facts, text)
            text.detach().flush()


def _triples(facts: KnowledgeBase, is_annotated: bool) -> Iterator[tuple[object, ...]]:
    yield from facts
    if is_annotated:
        types, attributes, _ = facts._table.annotations
        for entity, name, _ in zip(*types.columns(), strict=True):
            yield entity, RDF_TYPE, name
        for entity, name, value in zip(*attributes.columns(), strict=True):
            yield entity, name, f'"{float(value)!r}"^^<{XSD}double>'


def _write_rows(facts: KnowledgeBase, text: IO[str]) -> None:
    for label in map(str, [*facts.entities, *facts.relations]):
        if label != label.strip() or any(mark in label for mark in "\t\r\n"):
            raise ValueError(
                f"A TSV file cannot hold the label {label!r:.80}, with its tab, line break or "
                "outer space. Rename it, or split in Python with train_valid_test_split."
            )
    width, sure = facts.shape[1], facts.confidence
    is_binary = set(facts.arities.values()) <= {2}
    others = ["tail"] if is_binary else [f"argument_{n}" for n in range(2, max(width, 3))]
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow(["head", "relation", *others, *["confidence"] * (sure is not None)])
    for row, fact in enumerate(facts):
        padding = [""] * (len(others) + 2 - len(fact))
        writer.writerow(fact if sure is None else [*fact, *padding, float(sure[row])])
