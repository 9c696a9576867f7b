"""Writing facts as RDF, alone or as changes to the file that they came from."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from hashlib import sha256
from pathlib import Path
from typing import IO, Any

from skgaifman._utils.types import Fact
from skgaifman.io._files import unpacked
from skgaifman.io._rdf import OWL, OWN, RDF, RDF_TYPE, XSD, as_triple, statements

RDFS = "http://www.w3.org/2000/01/rdf-schema#"
#: The syntaxes that are written, by a file's ending.
RDF_ENDINGS = {
    **{".nt": "N_TRIPLES", ".ttl": "TURTLE", ".nq": "N_QUADS", ".trig": "TRIG"},
    **{".rdf": "RDF_XML", ".owl": "RDF_XML", ".jsonld": "JSON_LD"},
}
_PREFIXES = {"rdf": RDF, "rdfs": RDFS, "xsd": XSD, "owl": OWL, "skgaifman": OWN}

#: For some facts: a probability, which may be NaN, and a reason, which may be empty.
Notes = Mapping[Fact, tuple[float, str]]


def prefixes_of(path: Path) -> dict[str, str]:
    """Return the prefixes that an RDF file declares."""
    prefixes: dict[str, str] = {}
    with unpacked(path) as file:
        for _ in statements(file, prefixes):
            pass
    return prefixes


def write_rdf(
    stream: IO[bytes],
    ending: str,
    facts: Iterable[Fact],
    *,
    prefixes: Mapping[str, str],
    notes: Notes,
    false: Collection[Fact] = (),
    source: Path | None = None,
    dropped: Collection[Fact] = (),
) -> None:
    """Write a ``source``'s statements but the ``dropped``, and then some more facts.

    A note is an ``rdf:Statement`` about its fact, and a false fact is an
    ``owl:NegativePropertyAssertion``.
    """
    from pyoxigraph import Quad, RdfFormat, serialize

    format = getattr(RdfFormat, RDF_ENDINGS[ending])

    def quads() -> Iterator[Any]:
        if source is not None:
            with unpacked(source) as file:
                for fact, quad in statements(file, {}):
                    if fact not in dropped:
                        yield quad if format.supports_datasets else Quad(*quad.triple)
        yield from (Quad(*as_triple(fact)) for fact in facts)
        for fact, note in notes.items():
            yield from _described(fact, *note)
        for fact in false:
            yield from _denied(fact)

    added = {k: v for k, v in _PREFIXES.items() if (notes or false) and v not in prefixes.values()}
    serialize(quads(), stream, format, prefixes=added | dict(prefixes))


def _about(kind: str, fact: Fact, properties: Mapping[str, Any]) -> Iterator[Any]:
    """Describe a node whose name follows from the fact, so that files can be merged."""
    from pyoxigraph import NamedNode, Quad

    node = NamedNode(f"{OWN}{kind}-{sha256(str(as_triple(fact)).encode()).hexdigest()[:20]}")
    for name, value in properties.items():
        yield Quad(node, NamedNode(name), NamedNode(value) if name == RDF_TYPE else value)


def _described(fact: Fact, probability: float, reason: str) -> Iterator[Any]:
    from pyoxigraph import Literal, NamedNode

    names = (f"{RDF}{name}" for name in ("subject", "predicate", "object"))
    found = {RDF_TYPE: f"{RDF}Statement", **dict(zip(names, as_triple(fact), strict=True))}
    if not math.isnan(probability):
        text = f"{probability:.9f}".rstrip("0").removesuffix(".")
        found[f"{OWN}probability"] = Literal(text, datatype=NamedNode(f"{XSD}decimal"))
    if reason:
        found[f"{RDFS}comment"] = Literal(reason.encode(errors="backslashreplace").decode())
    return _about("statement", fact, found)


def _denied(fact: Fact) -> Iterator[Any]:
    target = "targetValue" if str(fact[2]).startswith('"') else "targetIndividual"
    names = (f"{OWL}{name}" for name in ("sourceIndividual", "assertionProperty", target))
    parts = dict(zip(names, as_triple(fact), strict=True))
    return _about("denial", fact, {RDF_TYPE: f"{OWL}NegativePropertyAssertion", **parts})
