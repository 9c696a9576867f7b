"""Reading ``--program`` and ``--ontology``."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skgaifman._graph import KnowledgeBase
from skgaifman.cli._messages import console
from skgaifman.logic import ProgramError
from skgaifman.reasoning import Program, renamed

_IRI = ("http:", "https:", "urn:", "file:")


def read_ontology(path: Path, facts: KnowledgeBase) -> Program:
    """Read axioms, under the kind of name that the facts use."""
    has_iris = any(str(name).startswith(_IRI) for name in facts.relations)
    axioms = Program.from_ontology(path, local_names=not has_iris)
    console.note(f"Read {len(axioms):,} rule(s) from {path}.")
    return axioms


def read_rules(path: Path, encoding: str, labels: dict[object, str], axioms: Program) -> Program:
    """Read rules, which may use the names that are shown, and put the axioms after them."""
    try:
        text = path.expanduser().read_text(encoding)
    except UnicodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save it so, or give --encoding.") from None
    with located(path):
        return renamed(Program(text), labels, axioms)


@contextmanager
def located(path: Path | None) -> Iterator[None]:
    """Put the file before the line in a message."""
    try:
        yield
    except ProgramError as error:
        if path and str(error).startswith("line"):
            raise ValueError(f"{path}, {error}") from None
        raise
