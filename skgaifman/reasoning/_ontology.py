"""The RDFS and OWL RL axioms of an RDF file, as Datalog rules and constraints."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from skgaifman._graph import Constraints
from skgaifman.io import format_of, statements, unpacked
from skgaifman.logic import Atom, Statement, Variable

_PREFIXES = {
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#": "rdf:",
    "http://www.w3.org/2000/01/rdf-schema#": "rdfs:",
    "http://www.w3.org/2002/07/owl#": "owl:",
    "http://www.w3.org/2001/XMLSchema#": "xsd:",
    "http://www.w3.org/2003/11/swrl#": "swrl:",
}
_BLANK, _LITERAL, _BAD_IRI = "_:", '"', ""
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
#: The constraint that an axiom adds to.
_CONSTRAINTS = {
    "owl:FunctionalProperty": "functional",
    "owl:AsymmetricProperty": "asymmetric",
    "owl:disjointWith": "disjoint",
    "owl:AllDisjointClasses": "disjoint",
    "owl:propertyDisjointWith": "exclusive",
    "owl:AllDisjointProperties": "exclusive",
}


class Ontology(NamedTuple):
    """What a file's axioms come to."""

    rules: list[Statement]
    constraints: Constraints
    unused: dict[str, int]
    clashes: list[str]  # the IRIs that stay whole, since another has their local name


def read_ontology(path: Path, local_names: bool) -> Ontology:
    """Translate the axioms between named classes and properties, and count the others."""
    reader = _Reader(sorted(set(_triples(path))), local_names)
    if not reader.triples:
        raise ValueError(f"{path} holds no triples. Export the ontology again.")
    unused: Counter[str] = Counter()
    for subject, predicate, value in reader.triples:
        kind = value if predicate == "rdf:type" else predicate
        if _BAD_IRI in (subject, predicate, value):
            unused["with a bad IRI"] += 1
            continue
        if not kind.startswith(tuple(_PREFIXES.values())) or _NO_AXIOM.fullmatch(kind):
            continue
        if subject in reader.inverses:
            if (kind, value) == ("owl:inverseOf", reader.inverses[subject]):
                continue  # which says what the blank node stands for
        elif subject.startswith(_BLANK) and not _BLANK_AXIOM.fullmatch(kind):
            continue  # part of an expression, which counts with the axiom that holds it
        if value not in ("owl:Thing", "rdfs:Resource") and not reader.use(kind, subject, value):
            unused[kind] += 1
    counts = dict(unused.most_common())
    return Ontology(list(reader.rules), reader.constraints(), counts, sorted(reader.clashes))


class _Reader:
    def __init__(self, triples: list[tuple[str, str, str]], local_names: bool) -> None:
        self.triples, self.names = triples, _local_names(triples) if local_names else None
        self.values = {(subject, predicate): value for subject, predicate, value in triples}
        self.inverses = {
            s: o for s, p, o in triples if p == "owl:inverseOf" and s[:2] == _BLANK and _is_named(o)
        }
        self.rules: dict[Statement, None] = {}
        self.declared: dict[str, Any] = defaultdict(list)
        self.clashes: set[str] = set()

    def use(self, kind: str, subject: str, value: str) -> bool:
        """Take one axiom, and tell whether it could be used."""
        if field := _CONSTRAINTS.get(kind):
            listed = self._list(self.values.get((subject, "owl:members"), "rdf:nil"))
            names = (
                *dict.fromkeys(map(self._name, filter(_is_named, listed or [subject, value]))),
            )
            is_group = field in ("disjoint", "exclusive")
            if is_usable := len(names) > is_group:
                self.declared[field].append(names if is_group else names[0])
            return is_usable
        if kind == "owl:propertyChainAxiom":
            links = self._list(value)
            names = ("X", *(f"Y{n}" for n in range(1, len(links))), "Z")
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
        for name in dict.fromkeys(chain(*self.declared.get("disjoint", ()))):
            seen, stack = set[tuple[str, int, int]](), [(name, 0)]
            while stack:
                for other, place, arity in set(givers[stack.pop()]) - seen:
                    seen.add((other, place, arity))
                    stack.append((other, place))
                    if arity == 2:
                        implied[other][place].append(name)
        return Constraints(**self.declared, implied_types=dict(sorted(implied.items())))

    def _add(self, parts: list[tuple[str, tuple[str, ...]]]) -> bool:
        atoms = []
        for node, names in parts:
            if node in self.inverses:
                node, names = self.inverses[node], names[::-1]
            if not _is_named(node):
                return False
            atoms.append(Atom(self._name(node), tuple(map(Variable, names))))
        if atoms[:1] != atoms[1:]:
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
        if self.names is not None and iri not in self.names:
            self.clashes.add(iri)
        return (self.names or {}).get(iri, iri)


def _local_names(triples: list[tuple[str, str, str]]) -> dict[str, str]:
    """Give each last part to the IRI that most triples are about, and to its equivalents."""
    n_uses = Counter(filter(_is_named, chain(*((s, s, o) for s, _, o in triples))))
    same = {frozenset((s, o)) for s, p, o in triples if p.startswith("owl:equivalent")}
    names, owners = {}, dict[str, str]()
    for iri, _ in n_uses.most_common():
        owner = owners.setdefault(name := re.split("[/#]", iri)[-1] or iri, iri)
        if owner == iri or {owner, iri} in same:
            names[iri] = name
    return names


def _is_named(node: str) -> bool:
    return bool(node) and not node.startswith((_BLANK, _LITERAL, "<", *_PREFIXES.values()))


def _triples(path: Path) -> Iterator[Any]:
    """Yield labels as `read_facts` gives them, with the standard vocabulary under prefixes."""

    def short(label: Any) -> str:
        space, mark, name = label.partition("#")
        return _PREFIXES.get(space + mark, space + mark) + name

    with unpacked(path) as file:
        if format_of(file.path) not in ("rdf", "json"):
            raise ValueError(f"{path} must end in the name of its syntax: .ttl, .nt, .rdf or .owl.")
        yield from (tuple(map(short, triple)) for triple, _ in statements(file, {}))
