"""The RDFS and OWL RL axioms of an RDF file, as Datalog rules and constraints."""

import gzip
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from skgaifman._graph import Constraints
from skgaifman.logic import Atom, Statement, Variable

_PREFIXES = {
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#": "rdf:",
    "http://www.w3.org/2000/01/rdf-schema#": "rdfs:",
    "http://www.w3.org/2002/07/owl#": "owl:",
    "http://www.w3.org/2001/XMLSchema#": "xsd:",
    "http://www.w3.org/2003/11/swrl#": "swrl:",
}
_BLANK, _LITERAL = "_:", '"'
#: Declarations and annotations, which imply nothing.
_NO_AXIOM = re.compile(
    r"rdf:(Property|List|first|rest)|rdfs:(Class|Datatype|label|comment|seeAlso|isDefinedBy)"
    r"|owl:(Class|Thing|Ontology|NamedIndividual|Axiom|(Object|Datatype|Annotation)Property"
    r"|version.*|priorVersion|deprecated|Deprecated.*)"
)
#: These are axioms although a blank node is their subject.
_BLANK_AXIOM = re.compile(
    r"owl:(All.*|NegativePropertyAssertion|equivalent.*|disjointWith)|rdfs:.*|swrl:Imp"
)
#: The rules of an axiom with the subject s and the object o: each is a head and then its body.
_RULES = {
    "rdfs:subClassOf": ["oX sX"],
    "owl:equivalentClass": ["oX sX", "sX oX"],
    "rdfs:subPropertyOf": ["oXY sXY"],
    "owl:equivalentProperty": ["oXY sXY", "sXY oXY"],
    "owl:inverseOf": ["oYX sXY", "sYX oXY"],
    "rdfs:domain": ["oX sXY"],
    "rdfs:range": ["oY sXY"],
    "owl:SymmetricProperty": ["sYX sXY"],
    "owl:TransitiveProperty": ["sXZ sXY sYZ"],
}


class Ontology(NamedTuple):
    """What a file's axioms come to."""

    rules: list[Statement]
    constraints: Constraints
    unused: dict[str, int]


def read_ontology(path: Path, local_names: bool) -> Ontology:
    """Translate the axioms between named classes and properties, and count the others."""
    reader = _Reader(sorted(set(_triples(path))), local_names)
    if not reader.triples:
        raise ValueError(f"{path} holds no triples. Export the ontology again.")
    unused: Counter[str] = Counter()
    for subject, predicate, value in reader.triples:
        kind = value if predicate == "rdf:type" else predicate
        if not kind.startswith(tuple(_PREFIXES.values())) or _NO_AXIOM.fullmatch(kind):
            continue
        if subject.startswith(_BLANK) and not _BLANK_AXIOM.fullmatch(kind):
            continue  # part of an expression, which counts with the axiom that holds it
        if value not in ("owl:Thing", "rdfs:Resource") and not reader.use(kind, subject, value):
            unused[kind] += 1
    return Ontology(list(reader.rules), reader.constraints(), dict(unused.most_common()))


class _Reader:
    def __init__(self, triples: list[tuple[str, str, str]], local_names: bool) -> None:
        self.triples, self.local_names = triples, local_names
        self.values = {(subject, predicate): value for subject, predicate, value in triples}
        self.rules: dict[Statement, None] = {}
        self.functional: list[str] = []
        self.disjoint: list[tuple[str, ...]] = []
        self.owners: dict[str, str] = {}

    def use(self, kind: str, subject: str, value: str) -> bool:
        """Take one axiom, and tell whether it could be used."""
        if kind in ("owl:disjointWith", "owl:AllDisjointClasses"):
            listed = self._list(self.values.get((subject, "owl:members"), "rdf:nil"))
            classes = list(filter(_is_named, listed or [subject, value]))
            self.disjoint += [tuple(map(self._name, classes))] * (len(classes) > 1)
            return len(classes) > 1
        if kind == "owl:FunctionalProperty" and _is_named(subject):
            self.functional.append(self._name(subject))
            return True
        if kind == "owl:propertyChainAxiom":
            links = self._list(value)
            names = ["X", *(f"Y{n}" for n in range(1, len(links))), "Z"]
            steps = zip(links, pairwise(names), strict=False)
            return bool(links) and self._add([(subject, ("X", "Z")), *steps])
        ends = {"s": subject, "o": value}
        rules = [[(ends[a[0]], tuple(a[1:])) for a in r.split()] for r in _RULES.get(kind, [])]
        return bool(rules) and all(map(self._add, rules))

    def constraints(self) -> Constraints:
        """Also find the disjoint classes that each place of each property gives."""
        givers = defaultdict(list)  # of a name and a place: the places that a rule copies to it
        for rule in self.rules:
            match rule:
                case Statement(Atom(name, terms), (Atom(other, given),)):
                    for place, term in enumerate(terms):
                        givers[name, place].append((other, given.index(term), len(given)))
        implied: Any = defaultdict(lambda: ([], []))
        for name in dict.fromkeys(chain(*self.disjoint)):
            seen, stack = set(), [(name, 0)]
            while stack:
                for other, place, arity in set(givers[stack.pop()]) - seen:
                    seen.add((other, place, arity))
                    stack.append((other, place))
                    if arity == 2:
                        implied[other][place].append(name)
        implied = dict(sorted(implied.items()))
        return Constraints({}, self.functional, disjoint=self.disjoint, implied_types=implied)

    def _add(self, parts: list[tuple[str, tuple[str, ...]]]) -> bool:
        atoms = []
        for node, names in parts:
            if node.startswith(_BLANK) and (node, "owl:inverseOf") in self.values:
                node, names = self.values[node, "owl:inverseOf"], names[::-1]
            if not _is_named(node):
                return False
            atoms.append(Atom(self._name(node), tuple(map(Variable, names))))
        self.rules[Statement(atoms[0], tuple(atoms[1:]))] = None
        return True

    def _list(self, node: str) -> list[str]:
        """Return the members of an RDF list, or none if it is broken."""
        members: dict[str, str] = {}
        while (node, "rdf:first") in self.values and node not in members:
            members[node] = self.values[node, "rdf:first"]
            node = self.values.get((node, "rdf:rest"), "")
        return list(members.values()) if node == "rdf:nil" else []

    def _name(self, iri: str) -> str:
        name = re.split("[/#]", iri)[-1] or iri if self.local_names else iri
        if self.owners.setdefault(name, iri) != iri:
            raise ValueError(
                f"{iri} and {self.owners[name]} have one local name. Use whole IRIs in the facts."
            )
        return name


def _is_named(node: str) -> bool:
    return not node.startswith((_BLANK, _LITERAL, *_PREFIXES.values()))


def _triples(path: Path) -> Iterator[tuple[str, str, str]]:
    from pyoxigraph import NamedNode, RdfFormat, parse

    def text(term: Any) -> str:
        if not isinstance(term, NamedNode):
            return str(term) if str(term).startswith(_BLANK) else _LITERAL
        space, mark, name = term.value.partition("#")
        return _PREFIXES.get(space + mark, space + mark) + name

    ending = Path(path.name.lower().removesuffix(".gz")).suffix[1:]
    syntax = RdfFormat.from_extension({"owl": "rdf", "turtle": "ttl"}.get(ending, ending))
    if syntax is None:
        raise ValueError(f"{path} must end in the name of its syntax: .ttl, .nt, .rdf or .owl.")
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            for triple in parse(file, syntax, base_iri="file:///"):
                yield text(triple.subject), text(triple.predicate), text(triple.object)
    except (SyntaxError, UnicodeError, EOFError) as error:
        raise ValueError(
            f"{path} is not {syntax.name} in UTF-8: {error}. Mend it, or save it as Turtle, in a "
            "file that ends in .ttl."
        ) from None
