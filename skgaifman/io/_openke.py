"""Facts in OpenKE's files: ``head tail relation`` as numbers, and two lists of their labels."""

from collections.abc import Iterator
from functools import reduce
from pathlib import Path

from skgaifman._graph import Table
from skgaifman.io._collector import CodedColumns
from skgaifman.io._files import File, opened
from skgaifman.io._layout import TRIPLES
from skgaifman.io._rows import Line
from skgaifman.io._tables import Found

PARTS = ("train2id.txt", "valid2id.txt", "test2id.txt")


def read_openke(folder: File, parts: list[Path], encoding: str) -> Found:
    """Read some of the parts in a folder."""
    entities, relations = (
        _labels(folder.child(parts[0].with_name(f"{kind}2id.txt")), encoding)
        for kind in ("entity", "relation")
    )

    def facts(file: File) -> Iterator[Line]:
        for line, text in _counted(file, encoding):
            try:
                head, tail, relation = text.split()
                yield line, [entities[head], relations[relation], entities[tail]]
            except (KeyError, ValueError):
                raise ValueError(
                    f"{file}, line {line}: {text!r:.80} is not a head, a tail and a relation, by "
                    "their numbers in entity2id.txt and relation2id.txt. Mend the row."
                ) from None

    files = [folder.child(path) for path in parts]
    files = [file for file in files if any(_counted(file, encoding))] or files
    tables = [CodedColumns(str(file), facts(file), TRIPLES).table() for file in files]
    names = ", ".join(file.path.name for file in files)
    return Found(reduce(Table.concatenate, tables), f"OpenKE's {names}")


def _counted(file: File, encoding: str) -> Iterator[tuple[int, str]]:
    """Yield the lines that follow the one that counts them."""
    with opened(file, encoding) as stream:
        lines = ((n, line.strip()) for n, line in enumerate(stream, 1) if line.strip())
        yield from (line for at, line in enumerate(lines) if at or not line[1].isdigit())


def _labels(file: File, encoding: str) -> dict[str, str]:
    found = {}
    for line, text in _counted(file, encoding):
        *label, number = text.rsplit(None, 1)
        if not label or not number.isdigit() or number in found:
            raise ValueError(
                f"{file}, line {line}: {text!r:.80} is not a label and a number of its own. Mend "
                "the row."
            )
        found[number] = label[0]
    return found
