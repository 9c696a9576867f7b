"""Writing facts as RDF."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from pyoxigraph import BlankNode, Literal, NamedNode, Quad, RdfFormat, Triple, parse, serialize

from skgaifman._utils.types import Fact, Label
from skgaifman.io._files import unpacked
from skgaifman.io._rdf import OWL, OWN, RDF, RDF_TYPE, SYNTAXES, XSD, statements

RDFS = "http://www.w3.org/2000/01/rdf-schema#"
#: The syntaxes that are written, by a file's ending.
RDF_ENDINGS = {e: SYNTAXES[e] for e in (".ttl", ".nq", ".trig", ".rdf", ".owl", ".jsonld")}
RDF_ENDINGS[".nt"] = RdfFormat.N_TRIPLES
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


def rdf_text(
    quads: Iterable[Any],
    syntax: RdfFormat,
    prefixes: Mapping[str, str],
    declared: Collection[str] = (),
) -> str:
    """Write statements. Turtle declares the prefixes that it uses, unless they are ``declared``."""
    ours = {k: v for k, v in _PREFIXES.items() if v not in prefixes.values()}
    content = serialize(quads, format=syntax, prefixes=ours | dict(prefixes))
    assert content is not None

    def if_needed(line: re.Match[str]) -> str:
        is_used = re.search(rf"(?<!@prefix )(?<![^\s^]){re.escape(line[1])}:", line.string)
        return line[0] if is_used and line[1] not in declared else ""

    return re.sub(r"(?m)^@prefix (\S*): .*\n", if_needed, content.decode())


def quads_of(
    facts: Iterable[Fact], notes: Notes, false: Iterable[Fact], terms: Mapping[Label, Any]
) -> Iterator[Any]:
    """Yield the statements of some facts. ``terms`` has those that labels stand for in a file.

    A note is an ``rdf:Statement`` about its fact, and a false fact is an
    ``owl:NegativePropertyAssertion``.
    """

    def triple(fact: Fact) -> Any:
        # A file's own term, such as a triple, need not be one that a label can spell.
        is_known = all(label in terms for label in fact) and len(fact) == 3
        spelled = fact if is_known else _as_triple(fact)
        try:
            return Triple(*(terms.get(label, t) for label, t in zip(fact, spelled, strict=True)))
        except TypeError:
            raise ValueError(f"{fact!r:.160} is not an RDF triple. Take it out.") from None

    yield from (Quad(*triple(fact)) for fact in facts)
    for fact, note in notes.items():
        yield from _described(triple(fact), *note)
    for fact in false:
        yield from _denied(triple(fact))


def _about(kind: str, triple: Any, properties: Mapping[str, Any]) -> Iterator[Any]:
    """Describe a node whose name follows from the fact, so that files can be merged."""
    node = NamedNode(f"{OWN}{kind}-{sha256(str(triple).encode()).hexdigest()[:20]}")
    for name, value in properties.items():
        yield Quad(node, NamedNode(name), NamedNode(value) if name == RDF_TYPE else value)


def _described(triple: Any, probability: float, reason: str) -> Iterator[Any]:
    names = (f"{RDF}{name}" for name in ("subject", "predicate", "object"))
    found = {RDF_TYPE: f"{RDF}Statement", **dict(zip(names, triple, strict=True))}
    if not math.isnan(probability):
        text = f"{probability:.9f}".rstrip("0").removesuffix(".")
        found[f"{OWN}probability"] = Literal(text, datatype=NamedNode(f"{XSD}decimal"))
    if reason:
        found[f"{RDFS}comment"] = Literal(reason.encode(errors="backslashreplace").decode())
    return _about("statement", triple, found)


def _denied(triple: Any) -> Iterator[Any]:
    target = "targetValue" if str(triple.object).startswith('"') else "targetIndividual"
    names = (f"{OWL}{name}" for name in ("sourceIndividual", "assertionProperty", target))
    parts = dict(zip(names, triple, strict=True))
    return _about("denial", triple, {RDF_TYPE: f"{OWL}NegativePropertyAssertion", **parts})


def term_of(label: Label) -> Any:
    """Return the term that a label spells."""
    return _as_triple((OWN, OWN, label)).object


def term_text(term: Any, syntax: RdfFormat, prefixes: Mapping[str, str]) -> str:
    """Write a term, with one of some prefixes if it can be."""
    line = Triple(BlankNode("s"), NamedNode(RDF_TYPE), term)
    content = serialize([line], format=syntax, prefixes=dict(prefixes))
    assert content is not None
    return content.decode().partition("_:s ")[2].partition(" ")[2].removesuffix(" .\n")


def triple_text(fact: Fact) -> str:
    """Write a fact whose labels came from RDF as a line of N-Triples."""
    return f"{_as_triple(fact)} ."


def _as_triple(fact: Fact) -> Any:
    text = " ".join(t if t.startswith(('"', "_:")) else f"<{t}>" for t in map(str, fact)) + " ."
    try:
        (triple,) = parse(text, RdfFormat.N_TRIPLES)
    except (SyntaxError, ValueError):
        raise ValueError(
            f"{fact!r:.160} is not an RDF triple. N-Triples is for RDF input; choose tsv."
        ) from None
    return triple.triple
