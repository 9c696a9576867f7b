"""Reading ``--program`` and ``--ontology``."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skgaifman._graph import KnowledgeBase, table_of
from skgaifman.cli._messages import console
from skgaifman.io import opened
from skgaifman.logic import ProgramError
from skgaifman.reasoning import Program, renamed, vocabulary_of

_IRI = ("http:", "https:", "urn:", "file:")


def read_ontology(path: Path, facts: KnowledgeBase) -> Program:
    """Read axioms, under the kind of name that the facts use."""
    has_iris = any(str(name).startswith(_IRI) for name in facts.relations)
    axioms = Program.from_ontology(path, local_names=not has_iris)
    console.note(f"Read {len(axioms):,} rule(s) from {path}.")
    named = {str(fact[1]) for fact in vocabulary_of(axioms, None)}
    notes = table_of(facts).annotations
    own = [*facts.relations, *notes.types.names.labels, *notes.attributes.names.labels]
    if named and named.isdisjoint(map(str, own)):
        console.note(f"They share no name with the facts: compare {min(named)} with {own[0]}.")
    return axioms


def read_rules(path: Path, encoding: str, labels: dict[object, str], axioms: Program) -> Program:
    """Read rules, which may use the names that are shown, and put the axioms after them."""
    with opened(path, encoding) as file, located(path):
        if not len(rules := Program(file.read())):
            raise ValueError(f"{path} holds no rule. Write one like q(X) :- p(X, _).")
        return renamed(rules, labels, axioms)


@contextmanager
def located(path: Path | None) -> Iterator[None]:
    """Put the file before the line in a message."""
    try:
        yield
    except ProgramError as error:
        if path and str(error).startswith("line"):
            raise ValueError(f"{path}, {error}") from None
        raise
