"""Changing some statements of an RDF file, and keeping all others."""

import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from pyoxigraph import (
    BlankNode,
    CanonicalizationAlgorithm,
    Dataset,
    Literal,
    Quad,
    RdfFormat,
    Triple,
    parse,
)

from skgaifman._graph import KnowledgeBase, renamed
from skgaifman._utils.types import Fact, Label
from skgaifman.io._changes import Changes, lacking
from skgaifman.io._files import BOM, encoding_of, plain_name, unpacked
from skgaifman.io._problems import NotKeptError
from skgaifman.io._rdf import DENIED, is_in_graph, statements, syntax_of
from skgaifman.io._rdf_writing import RDF_ENDINGS, Notes, quads_of, rdf_text, term_of, term_text
from skgaifman.io._sparql import sparql_update
from skgaifman.io._turtle import with_labels, with_other_terms, without_triples
from skgaifman.io._writing import exact_text

#: Relative IRIs are resolved against a base that no file uses, and so can be written as they were.
_DEPTH = 16
_FOLDER = "skgaifman-base://host/" + "(up)/" * _DEPTH
_BASE = f"{_FOLDER}(self)"
_RESOLVED = re.compile(r"skgaifman-base:(//host/((?:\(up\)/)*)(\(self\))?)?")
_TURTLES = (RdfFormat.TURTLE, RdfFormat.TRIG, RdfFormat.N_TRIPLES)


class RdfEdit(NamedTuple):
    """The ``facts``, true and false, that a file is to have, and the other statements that go."""

    facts: KnowledgeBase
    gone: Collection[Fact]
    notes: Notes
    merges: Mapping[Label, Label]


class _Difference(NamedTuple):
    moves: dict[Any, Any]  # the merges, as terms
    dropped: set[int]  # by their positions in the source
    kept: list[Any]
    new: list[Any]


class RdfFile:
    """The statements of an RDF file, and of some ``more`` that are added to it.

    For files ``in_parts``, blank nodes and relative IRIs are written as their labels, so that they
    stay the same entities in all parts.
    """

    def __init__(
        self, path: Path, more: Sequence[Path], prefixes: Mapping[str, str], in_parts: bool
    ) -> None:
        self._in_parts = in_parts
        self._prefixes = {k: v for k, v in prefixes.items() if not v.startswith("file:")}
        self._declared: dict[str, str] = {}
        self._own = self._read(path, is_source=True)
        self._all = self._own + [pair for other in more for pair in self._read(other, False)]
        self._prefixes |= self._declared
        self.has_graphs = any(is_in_graph(quad) for _, quad in self._all)

    def _read(self, path: Path, is_source: bool) -> list[tuple[Fact, Any]]:
        with unpacked(path) as file:
            syntax, content = syntax_of(file), file.path.read_bytes()
            facts, labelled = zip(*statements(file, {}), strict=True)
            text, codec = exact_text(file, encoding_of(file, "utf-8"))
            if is_source:
                self._ending, self._syntax = file.path.suffix.lower(), syntax
                self._text, self._codec = text, codec
        base = _BASE if is_source else _FOLDER + quote(plain_name(path).name)
        parser = _parsed(text, syntax, base)
        quads = labelled if self._in_parts else list(parser)
        (self._declared if is_source else self._prefixes).update(parser.prefixes)
        if syntax == RdfFormat.N3 and any(map(is_in_graph, quads)):
            raise NotKeptError(f"{path} has formulas")
        # A blank node keeps the name that the source gave it. The parser makes up the others.
        keeps_names = is_source and not self._in_parts
        names = {
            term: term if keeps_names and term == other else BlankNode(str(label)[2:])
            for fact, quad, again in zip(facts, quads, labelled, strict=True)
            for label, term, other in ((fact[0], quad[0], again[0]), (fact[2], quad[2], again[2]))
            if isinstance(term, BlankNode)
        }
        scope = "" if is_source else f".of-{zlib.crc32(content):08x}"

        def named(term: Any) -> Any:
            if isinstance(term, Triple):
                return Triple(*map(named, term))
            if isinstance(term, BlankNode):
                return names.get(term) or BlankNode(term.value + scope)
            return term

        return [(fact, Quad(*map(named, quad))) for fact, quad in zip(facts, quads, strict=True)]

    def _difference(self, edit: RdfEdit, is_main: bool = True) -> _Difference:
        facts, gone, notes, merges = edit
        terms = {fact[at]: quad[at] for fact, quad in self._all for at in range(3)}
        moves = {terms[a]: terms.get(b) or term_of(b) for a, b in merges.items() if a in terms}
        every = (
            [(renamed(f, merges), _moved(q, moves)) for f, q in self._all] if moves else self._all
        )
        parts: dict[object, dict[int, object]] = defaultdict(dict)
        for (head, relation, tail), _ in every:
            if relation in DENIED:
                parts[head][DENIED[relation]] = tail
        denials, true = {n: tuple(map(own.get, range(3))) for n, own in parts.items()}, set(facts)

        def is_kept(fact: Fact) -> bool:
            is_overruled = denials.get(fact[0]) in true
            return fact in true or (is_main and fact not in gone and not is_overruled)

        own, seen = every[: len(self._own)], {quad for _, quad in self._own} if moves else set()
        dropped = {n for n, (fact, _) in enumerate(own) if not is_kept(fact)}
        for n, ((_, quad), (_, old)) in enumerate(zip(own, self._own, strict=True)):
            if quad != old:  # what was said of both is now said once
                dropped.update([n] * (quad in seen))
                seen.add(quad)
        kept = [quad for n, (_, quad) in enumerate(own) if n not in dropped]
        seen, stated = set(kept), {fact for fact, _ in every}
        new = [quad for fact, quad in every[len(own) :] if is_kept(fact) and quad not in seen]
        added = [fact for fact in facts if fact not in stated]
        stated = set(denials.values())
        false = [fact for fact in facts.false if fact not in stated]
        # A new fact joins the graph that has all others of its relation, if one does.
        graphs = defaultdict(set)
        for _, quad in own if self.has_graphs else ():
            graphs[quad.predicate].add(quad.graph_name)
        homes = {relation: some for relation, some in graphs.items() if len(some) == 1}
        for quad in quads_of(added, {f: notes[f] for f in added if f in notes}, false, terms):
            new.append(Quad(*quad.triple, *homes.get(quad.predicate, ())))
        return _Difference(moves, dropped, kept, list(dict.fromkeys(new)))

    def edited(self, path: Path, edit: RdfEdit, is_main: bool = True) -> bytes:
        """Return the file for writing to ``path``. Unless it ``is_main``, it has only the facts."""
        ending = plain_name(path).suffix.lower()
        syntax = RDF_ENDINGS.get(ending, self._syntax)
        if self.has_graphs and not syntax.supports_datasets:
            raise NotKeptError("it has named graphs, which need .trig, .nq or .jsonld")
        difference = self._difference(edit, is_main)
        quads = difference.kept + difference.new
        if ending == self._ending and not self._in_parts:
            with suppress(SyntaxError):  # then the statements are kept, if not their layout
                if (text := self._edited_text(syntax, difference)) is not None:
                    return text.encode(self._codec)
        try:
            text = _relative(rdf_text(quads, syntax, self._prefixes))
            unequal = set(quads) ^ set(_parsed(text, syntax))
        except (SyntaxError, OSError) as error:
            raise NotKeptError(f"{ending} cannot hold its statements ({error})") from None
        if unequal:
            raise NotKeptError(f"{ending} cannot hold {_relative(min(map(str, unequal))):.200}")
        return text.encode()

    def _edited_text(self, syntax: RdfFormat, difference: _Difference) -> str | None:
        """Change the source's text. Return None unless that then has just the right statements."""
        moves, dropped, kept, new = difference
        bom, text = BOM * self._text.startswith(BOM), self._text.removeprefix(BOM)
        read, prefixes = partial(_parsed, syntax=self._syntax), self._declared
        if dropped and syntax in _TURTLES:
            text = without_triples(text, read, dropped)
        if moves and syntax in _TURTLES:
            spellings = {a: _relative(term_text(b, syntax, prefixes)) for a, b in moves.items()}
            text = with_other_terms(text, read, spellings)
        blanks = {term for quad in new for term in quad.triple if isinstance(term, BlankNode)}
        unlabelled = text
        if blanks and syntax in _TURTLES and _numbered(read(text)) == _numbered(kept):
            text = with_labels(text, read, kept, blanks)
        comparable = _numbered if text == unlabelled else _canonical
        if new and syntax in (*_TURTLES, RdfFormat.N_QUADS):
            more = _relative(rdf_text(new, syntax, self._prefixes, declared=prefixes))
            end = match[0] if (match := re.search(r"\r\n?|\n", text)) else "\n"
            text += end * (not text.endswith(("\r", "\n"))) + more.replace("\n", end)
        return bom + text if comparable(read(text)) == comparable(kept + new) else None

    def update(self, edit: RdfEdit) -> bytes:
        """Return the SPARQL Update that makes the same changes in a store which holds the file."""
        moves, _, kept, new = self._difference(edit)
        merged = [_moved(quad, moves, is_deep=False) for _, quad in self._own]
        return _relative(sparql_update(moves, merged, kept + new, self.has_graphs)).encode()


def update_of(changes: Changes, notes: Notes) -> bytes:
    """Return the SPARQL Update for a source whose labels are IRIs, but which is not RDF."""
    false = lacking(changes.after.false, changes.only_merged.false)
    own = {fact: notes[fact] for fact in changes.added if fact in notes}
    try:
        old = list(quads_of(changes.removed, {}, (), {}))
        new = list(quads_of(changes.added, own, false, {}))
        moves = {term_of(gone): term_of(kept) for gone, kept in changes.merges.items()}
    except ValueError:
        raise NotKeptError("SPARQL takes only triples whose labels are IRIs or literals") from None
    return sparql_update(moves, old, new, has_graphs=False).encode()


def _moved(statement: Any, moves: Mapping[Any, Any], is_deep: bool = True) -> Any:
    """Put other terms in the subject and the object of a statement, and of those in it."""
    terms = list(statement)
    for at in (0, 2):
        is_nested = is_deep and isinstance(terms[at], Triple)
        terms[at] = _moved(terms[at], moves) if is_nested else moves.get(terms[at], terms[at])
    if isinstance(terms[0], Literal):
        raise ValueError(f"The text {terms[0]!s:.80} cannot be a subject. Let the other one stay.")
    return type(statement)(*terms)


def _canonical(quads: Iterable[Any]) -> set[Any]:
    """Name blank nodes by what is said of them, so that two files compare in any order."""
    dataset = Dataset(quads)
    dataset.canonicalize(CanonicalizationAlgorithm.UNSTABLE)
    return set(dataset)


def _parsed(text: str, syntax: RdfFormat, base: str = _BASE) -> Any:
    return parse(text.removeprefix(BOM), syntax, base_iri=base, lenient=True)


def _relative(text: str) -> str:
    def start(match: re.Match[str]) -> str:
        depth = (match[2] or "").count("/")
        return "" if not match[1] else "../" * (_DEPTH - depth) if depth else "/"

    return _RESOLVED.sub(start, text)


def _numbered(quads: Iterable[Any]) -> list[str]:
    """Write statements with their blank nodes numbered as they come, so that two files compare."""
    numbers: dict[str, str] = defaultdict(lambda: f"_:{len(numbers)}")
    return [re.sub(r"_:\S+", lambda match: numbers[match[0]], str(quad)) for quad in quads]
