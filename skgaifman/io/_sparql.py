"""Changes to RDF statements, as a SPARQL Update."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from pyoxigraph import BlankNode, Literal, Triple

from skgaifman.io._problems import NotKeptError
from skgaifman.io._rdf import is_in_graph


def sparql_update(
    moves: Mapping[Any, Any], before: Sequence[Any], after: Sequence[Any], has_graphs: bool
) -> str:
    """Replace some terms, and then turn the statements ``before`` into those ``after``."""
    old, new = dict.fromkeys(before), dict.fromkeys(after)
    gone, come = [quad for quad in old if quad not in new], [q for q in new if q not in old]
    known = set(_blanks(term for quad in old for term in quad))
    for terms in (*moves.items(), *gone, *come):
        if known.intersection(_blanks(terms)):
            text = " ".join(map(str, list(terms)[:3]))
            raise NotKeptError(f"SPARQL cannot name a store's blank node, as in {text:.200}")
    operations = [text for pair in moves.items() for text in _merging(*pair, has_graphs)]
    for verb, quads in (("DELETE", gone), ("INSERT", come)):
        operations += [f"{verb} DATA {{\n{''.join(map(_line, quads))}}}"] * bool(quads)
    return " ;\n".join(operations) + "\n"


def _merging(gone: Any, kept: Any, has_graphs: bool) -> Iterator[str]:
    """Yield the operations that move all statements of a term, those that no export shows too."""
    for triple in ("?s ?p {}", "{} ?p ?o")[: 1 if isinstance(gone, Literal) else 2]:
        for pattern in (triple, f"GRAPH ?g {{{{ {triple} }}}}")[: 1 + has_graphs]:
            old, new = pattern.format(gone), pattern.format(kept)
            yield f"DELETE {{ {old} }} INSERT {{ {new} }} WHERE {{ {old} }}"


def _blanks(terms: Iterable[Any]) -> Iterator[Any]:
    for term in terms:
        yield from (
            _blanks(term) if isinstance(term, Triple) else [term] * isinstance(term, BlankNode)
        )


def _line(quad: Any) -> str:
    if is_in_graph(quad):
        return f"  GRAPH {quad.graph_name} {{ {quad.triple} }}\n"
    return f"  {quad.triple} .\n"
