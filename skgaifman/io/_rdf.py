"""Facts, types, attributes and texts from RDF, in any syntax that pyoxigraph reads."""

import math
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from statistics import fmean
from typing import Any

import numpy as np
from pyoxigraph import BlankNode, DefaultGraph, Literal, NamedNode, Quad, RdfFormat, parse

from skgaifman._graph import KnowledgeBase, Table, parse_rows, table_of
from skgaifman._utils.arrays import groups
from skgaifman._utils.types import Fact, Label
from skgaifman.io._collector import CodedColumns
from skgaifman.io._files import File, opened
from skgaifman.io._layout import TRIPLES
from skgaifman.io._nodes import Nodes, paired, with_nodes
from skgaifman.io._problems import warn
from skgaifman.io._rows import Line
from skgaifman.io._values import year_of

RDF, OWL = "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "http://www.w3.org/2002/07/owl#"
RDF_TYPE = f"{RDF}type"
#: The start of the names of our notes about facts. They are no entities of the graph.
OWN = "urn:skgaifman:"
#: The parts of an ``owl:NegativePropertyAssertion``, by their places in the fact that it denies.
DENIED = {
    **{f"{OWL}sourceIndividual": 0, f"{OWL}assertionProperty": 1},
    **{f"{OWL}targetIndividual": 2, f"{OWL}targetValue": 2},
}
XSD = "http://www.w3.org/2001/XMLSchema#"
#: N-Triples is a part of Turtle, and files that are named so often use the rest.
SYNTAXES = {
    **dict.fromkeys([".nt", ".ntriples", ".ttl", ".turtle"], RdfFormat.TURTLE),
    **dict.fromkeys([".nq", ".nquads"], RdfFormat.N_QUADS),
    **dict.fromkeys([".rdf", ".rdfs", ".owl", ".xml"], RdfFormat.RDF_XML),
    **{".trig": RdfFormat.TRIG, ".n3": RdfFormat.N3, ".jsonld": RdfFormat.JSON_LD},
}
_FIXES = {
    RdfFormat.JSON_LD: "Mend it, and put any @context into the file: none is fetched",
    RdfFormat.RDF_XML: "Mend it, or if it is no RDF/XML give it the ending of its own format",
}
_NUMERIC = re.compile(
    r"decimal|double|float|.*[iI]nteger|(unsigned)?([iI]nt|[lL]ong|[sS]hort|[bB]yte)"
)
_DATES = ("date", "dateTime", "dateTimeStamp", "gYear", "gYearMonth")
#: The last parts of the predicates that give a name, and a description; the best first.
_TEXTS = (
    ("prefLabel", "label", "name", "title"),
    ("description", "definition", "comment", "abstract"),
)
#: Texts are free if a relation has more than this many distinct ones for each fact.
FREE_TEXT_SHARE = 0.5
#: The parser gives a blank node that has no name a random one, of this form.
_ANONYMOUS = re.compile(r"[0-9a-f]{24,32}")
#: A blank node that was read before, and then written, has its first file's checksum already.
_SCOPED = re.compile(r".+\.of-[0-9a-f]{8}")


def read_rdf(file: File) -> Table:
    """Read the statements of all graphs in a file.

    An IRI's label is the IRI, and a text's is as N-Triples writes it. A blank node, or an IRI
    like ``<#me>``, means something in its own file only, so its label has that file's checksum.
    """
    with _parsed(file) as (sorter, quads):
        table = CodedColumns(str(file), sorter.facts(quads), TRIPLES, "triple").table()
    for problem, some in sorter.unread.items():
        warn(file, f"left aside {len(some):,} {problem}, such as {some[0]:.120}")
    numbers = [(*key, fmean(values)) for key, values in sorter.numbers.items()]
    texts = paired(*({e: best[-1] for e, best in some.items()} for some in sorter.texts))
    if false := [(own[0], own[1], own[2]) for own in sorter.denied.values() if len(own) == 3]:
        table = table.annotated(parse_rows(false).as_false())
    return with_nodes(table, Nodes(sorter.types, texts, numbers))


def syntax_of(file: File) -> RdfFormat:
    """Return the syntax of an RDF file. Only JSON-LD may have another ending."""
    return SYNTAXES.get(file.path.suffix.lower(), RdfFormat.JSON_LD)


def statements(file: File, prefixes: dict[str, str]) -> Iterator[tuple[Fact, Any]]:
    """Yield all quads of a file with their labels, "" for a bad IRI; then add its prefixes."""
    with _parsed(file) as (sorter, quads):
        yield from ((tuple(map(sorter.label, quad.triple)), quad) for quad in quads)
        prefixes |= quads.prefixes


@contextmanager
def _parsed(file: File) -> Iterator[tuple["_Sorter", Any]]:
    syntax = syntax_of(file)
    sorter = _Sorter(_checksum(file), quotes_formulas=syntax == RdfFormat.N3)
    with opened(file, None if syntax == RdfFormat.RDF_XML else "utf-8") as stream:
        try:
            # A lenient parser lets a bad IRI through, so that it costs one statement and no more.
            base = f"file:///{sorter.scope}"
            yield sorter, parse(stream, syntax, base_iri=base, lenient=True)
        except SyntaxError as error:
            fix = _FIXES.get(syntax, "Mend the triple")
            line = f", line {error.lineno}" if error.lineno else ""
            raise ValueError(f"{file}{line}: {error.msg}. {fix}.") from None


def _checksum(file: File) -> str:
    checksum = 0
    with opened(file, None) as stream:
        while chunk := stream.read(2**20):
            checksum = zlib.crc32(chunk.replace(b"\r", b""), checksum)
    return f"{checksum:08x}"


class _Sorter:
    """Passes facts on, and keeps types, numbers and texts."""

    def __init__(self, scope: str, quotes_formulas: bool) -> None:
        self.scope, self.quotes_formulas = scope, quotes_formulas
        self.types: list[tuple[Label, Label]] = []
        self.numbers: dict[tuple[Label, Label], set[float]] = defaultdict(set)
        self.texts: list[dict[Label, tuple[bool, int, str]]] = [{}, {}]
        self.unread: dict[str, list[str]] = defaultdict(list)
        self.denied: dict[str, dict[int, str]] = defaultdict(dict)
        self._blanks: dict[str, str] = {}
        self._iri = cache(_checked_iri)

    def facts(self, quads: Iterable[Any]) -> Iterator[Line]:
        for n, quad in enumerate(quads, start=1):
            if self.quotes_formulas and is_in_graph(quad):
                self.unread["statement(s) inside formulas"].append(str(quad.triple))
                continue
            term = quad.object
            head, relation, tail = map(self.label, (quad.subject, quad.predicate, term))
            kind = term.datatype.value.removeprefix(XSD) if isinstance(term, Literal) else ""
            if not (head and relation and tail):
                self.unread["statement(s) with a bad IRI"].append(str(quad.triple))
            elif relation in DENIED:
                self.denied[head][DENIED[relation]] = tail
            elif head.startswith(OWN) or tail == f"{OWL}NegativePropertyAssertion":
                continue
            elif relation == RDF_TYPE:
                self.types.append((head, tail))
            elif kind not in _DATES and not _NUMERIC.fullmatch(kind):
                if kind:
                    self._keep_text(head, relation, term)
                yield n, [head, relation, tail]
            elif math.isfinite(number := _number(term.value, kind in _DATES)):
                self.numbers[head, relation].add(number)
            else:
                problem = "literal(s) that are not the finite number or date that their type says"
                self.unread[problem].append(tail)

    def _keep_text(self, head: str, relation: str, literal: Any) -> None:
        """Keep the best name and description: in English or no language, if there is one."""
        word = re.split("[/#]", relation)[-1]
        for words, found in zip(_TEXTS, self.texts, strict=True):
            if word in words:
                is_foreign = (literal.language or "en").lower().split("-")[0] != "en"
                offer = is_foreign, words.index(word), literal.value
                found[head] = min(found.get(head, offer), offer)

    def label(self, term: Any) -> str:
        if not isinstance(term, BlankNode):
            return self._iri(term.value) if isinstance(term, NamedNode) else str(term)
        name = term.value
        if _ANONYMOUS.fullmatch(name):
            name = self._blanks.setdefault(name, f"anonymous.{len(self._blanks) + 1}")
        return f"_:{name}" if _SCOPED.fullmatch(name) else f"_:{name}.of-{self.scope}"


def is_in_graph(quad: Quad) -> bool:
    """Tell whether a statement is in a named graph, or in N3 in a formula."""
    return not isinstance(quad.graph_name, DefaultGraph)


def _checked_iri(iri: str) -> str:
    """Return an IRI, or ``""`` if it is none."""
    try:
        return NamedNode(iri).value
    except ValueError:
        return ""


def _number(text: str, is_date: bool) -> float:
    """Read a number, or a date as a year with a fraction."""
    if is_date:
        match = re.match(r"(-?\d{4,})(?:-(\d\d)(?!:))?(?:-(\d\d)(?!:))?", text.strip())
        return year_of(*match.groups()) if match else math.nan
    try:
        return float(text)
    except ValueError:
        return math.nan


def free_text_relations(facts: KnowledgeBase, share: float = FREE_TEXT_SHARE) -> list[Label]:
    """Return the relations whose values are texts that seldom repeat, as names are."""
    table, found = table_of(facts), []
    is_text = np.array([label.startswith('"') for label in table.entities.labels])
    for code, at in groups(table.relations):
        tails = table.arguments[at, 1]
        if is_text[tails].all() and len(np.unique(tails)) > share * len(tails):
            found.append(table.schema.relations.labels[code])
    return found
