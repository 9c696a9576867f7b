"""Facts, types and attributes from N-Triples and Turtle."""

import math
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from skgaifman._utils.arrays import groups
from skgaifman._utils.types import Fact, Label
from skgaifman.graph import Annotations, Table, parse_attributes, parse_types
from skgaifman.io._collector import collect
from skgaifman.io._files import Line, opened
from skgaifman.io._layout import Layout
from skgaifman.kb import KnowledgeBase

RDF_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
XSD = "http://www.w3.org/2001/XMLSchema#"
_NUMERIC = re.compile(
    r"decimal|double|float|.*[iI]nteger|(unsigned)?([iI]nt|[lL]ong|[sS]hort|[bB]yte)"
)
_DATES = ("date", "dateTime", "dateTimeStamp", "gYear", "gYearMonth")
_NAME = re.compile(r"[/#](label|prefLabel|name)$")
#: Texts are free if a relation has more than this many distinct ones for each fact.
FREE_TEXT_SHARE = 0.5
#: The parser gives a blank node that has no name a random one, of this form.
_ANONYMOUS = re.compile(r"[0-9a-f]{24,32}")


def read_rdf(path: Path) -> Table:
    """Read Turtle, of which N-Triples is a part.

    An IRI's label is the IRI. A blank node's and a text's are as N-Triples writes them.
    """
    from pyoxigraph import RdfFormat, parse

    sorter = _Sorter()
    with opened(path, "utf-8-sig") as file:
        try:
            triples = parse(file, RdfFormat.TURTLE, base_iri="file:///")
            table = collect(
                str(path), sorter.facts(triples), Layout(1, [0, 2], None, 3), unit="triple"
            )
        except SyntaxError as error:
            raise ValueError(
                f"{path}, line {error.lineno}: {error.msg}. Mend the triple."
            ) from None
    if sorter.unread:
        warnings.warn(
            f"{path}: left aside {len(sorter.unread):,} literal(s) that are not the finite number "
            f"or date that their type says, such as {sorter.unread[0]:.120}.",
            stacklevel=3,
        )
    attributes = [(*key, fmean(values)) for key, values in sorter.numbers.items()]
    return replace(
        table, annotations=Annotations(parse_types(sorter.types), parse_attributes(attributes))
    )


class _Sorter:
    """Passes facts on, and keeps types and numbers."""

    def __init__(self) -> None:
        self.types: list[tuple[str, str]] = []
        self.numbers: dict[tuple[str, str], set[float]] = defaultdict(set)
        self.unread: list[str] = []
        self._blanks: dict[str, str] = {}

    def facts(self, triples: Iterable[Any]) -> Iterator[Line]:
        for n, triple in enumerate(triples, start=1):
            head, relation, tail = (
                self._label(triple.subject),
                triple.predicate.value,
                triple.object,
            )
            kind = tail.datatype.value.removeprefix(XSD) if hasattr(tail, "datatype") else ""
            if relation == RDF_TYPE:
                self.types.append((head, self._label(tail)))
            elif kind not in _DATES and not _NUMERIC.fullmatch(kind):
                yield n, [head, relation, self._label(tail)]
            elif math.isfinite(number := _number(tail.value, kind in _DATES)):
                self.numbers[head, relation].add(number)
            else:
                self.unread.append(str(tail))

    def _label(self, term: Any) -> str:
        kind = type(term).__name__
        if kind == "BlankNode" and _ANONYMOUS.fullmatch(term.value):
            return self._blanks.setdefault(term.value, f"_:anonymous.{len(self._blanks) + 1}")
        return term.value if kind == "NamedNode" else str(term)


def _number(text: str, is_date: bool) -> float:
    """Read a number, or a date as a year with a fraction."""
    try:
        if not is_date:
            return float(text)
        if not (match := re.match(r"(-?\d{4,})(?:-(\d\d)(?!:))?(?:-(\d\d)(?!:))?", text.strip())):
            return math.nan
        day = date(2000, int(match[2] or 1), int(match[3] or 1)).timetuple().tm_yday
        return float(match[1]) + (day - 1) / 366
    except ValueError:
        return math.nan


def free_text_relations(facts: KnowledgeBase, share: float = FREE_TEXT_SHARE) -> list[Label]:
    """Return the relations whose values are texts that seldom repeat, as names are."""
    table, found = facts._table, []
    is_text = np.array([label.startswith('"') for label in table.entities.labels])
    for code, at in groups(table.relations):
        tails = table.arguments[at, 1]
        if is_text[tails].all() and len(np.unique(tails)) > share * len(tails):
            found.append(table.schema.relations.labels[code])
    return found


def read_rdf_names(path: Path) -> dict[str, str]:
    """Return each entity's ``rdfs:label``, or its like: in English or no language, if any."""
    named = [fact for fact in read_rdf(path).to_facts() if _NAME.search(str(fact[1]))]
    texts = [(str(head), str(tail)) for head, _, tail in named if str(tail).startswith('"')]
    texts.sort(key=lambda pair: pair[1].endswith(('"', '"@en')))  # the last one stays
    return {entity: literal_text(text) for entity, text in dict(texts).items()}


def triple_text(fact: Fact) -> str:
    """Write a fact whose labels came from RDF as a line of N-Triples."""
    from pyoxigraph import RdfFormat, parse

    text = " ".join(t if t.startswith(('"', "_:")) else f"<{t}>" for t in map(str, fact)) + " ."
    try:
        (triple,) = parse(text, RdfFormat.N_TRIPLES)
    except (SyntaxError, ValueError):
        raise ValueError(
            f"{fact!r:.160} is not an RDF triple. N-Triples is for RDF input; choose tsv."
        ) from None
    return f"{triple.triple} ."


def literal_text(label: str) -> str:
    """Return the text of a literal, without its quotes, language and type."""
    from pyoxigraph import RdfFormat, parse

    literal: Any = next(parse(f"_:s <urn:p> {label} .", RdfFormat.N_TRIPLES)).object
    return literal.value
