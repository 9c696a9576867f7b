"""Changing some statements of an RDF file, and keeping all others."""

import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pyoxigraph import BlankNode, Quad, RdfFormat, Triple, parse

from skgaifman._graph import KnowledgeBase
from skgaifman._utils.types import Fact
from skgaifman.io._files import BOM, encoding_of, plain_name, unpacked
from skgaifman.io._problems import NotKeptError
from skgaifman.io._rdf import DENIED, is_in_graph, statements, syntax_of
from skgaifman.io._rdf_writing import RDF_ENDINGS, Notes, quads_of, rdf_text
from skgaifman.io._turtle import without_triples
from skgaifman.io._writing import exact_text

#: Relative IRIs are resolved against a base that no file uses, and so can be written as they were.
_DEPTH = 16
_FOLDER = "skgaifman-base://host/" + "(up)/" * _DEPTH
_BASE = f"{_FOLDER}(self)"
_RESOLVED = re.compile(r"skgaifman-base:(//host/((?:\(up\)/)*)(\(self\))?)?")
_TURTLES = (RdfFormat.TURTLE, RdfFormat.TRIG, RdfFormat.N_TRIPLES)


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

    def edited(
        self,
        path: Path,
        facts: KnowledgeBase,
        gone: Collection[Fact],
        notes: Notes,
        is_main: bool = True,
    ) -> bytes:
        """Return the file with these facts, true and false, for writing to ``path``.

        If it ``is_main`` it keeps all other statements too, but for those that are ``gone``.
        """
        ending, true = plain_name(path).suffix.lower(), set(facts)
        syntax = RDF_ENDINGS.get(ending, self._syntax)
        if self.has_graphs and not syntax.supports_datasets:
            raise NotKeptError("it has named graphs, which need .trig, .nq or .jsonld")
        parts: dict[object, dict[int, object]] = defaultdict(dict)
        for (head, relation, tail), _ in self._all:
            if relation in DENIED:
                parts[head][DENIED[relation]] = tail
        denials = {node: tuple(map(own.get, range(3))) for node, own in parts.items()}

        def is_kept(fact: Fact) -> bool:
            is_overruled = denials.get(fact[0]) in true
            return fact in true or (is_main and fact not in gone and not is_overruled)

        dropped = {n for n, (fact, _) in enumerate(self._own) if not is_kept(fact)}
        kept = [quad for n, (_, quad) in enumerate(self._own) if n not in dropped]
        seen, stated = set(kept), {fact for fact, _ in self._all}
        new = [q for fact, q in self._all[len(self._own) :] if is_kept(fact) and q not in seen]
        added = [fact for fact in facts if fact not in stated]
        stated = set(denials.values())
        false = [fact for fact in facts.false if fact not in stated]
        terms = {fact[at]: quad[at] for fact, quad in self._all for at in range(3)}
        new += quads_of(added, {f: notes[f] for f in added if f in notes}, false, terms)
        new = list(dict.fromkeys(new))
        if ending == self._ending and not self._in_parts:
            with suppress(SyntaxError):  # then the statements are kept, if not their layout
                text = self._edited_text(syntax, dropped, new)
                if _numbered(_parsed(text, self._syntax)) == _numbered(kept + new):
                    return text.encode(self._codec)
        try:
            text = _relative(rdf_text(kept + new, syntax, self._prefixes))
            lacking = set(kept + new) ^ set(_parsed(text, syntax))
        except (SyntaxError, OSError) as error:
            raise NotKeptError(f"{ending} cannot hold its statements ({error})") from None
        if lacking:
            raise NotKeptError(f"{ending} cannot hold {_relative(min(map(str, lacking))):.200}")
        return text.encode()

    def _edited_text(self, syntax: RdfFormat, dropped: set[int], new: list[Any]) -> str:
        """Cut statements out of the source's text and append others, where its syntax allows."""
        text = self._text
        if dropped and syntax in _TURTLES:
            bom, text = BOM * text.startswith(BOM), text.removeprefix(BOM)
            text = bom + without_triples(text, lambda own: _parsed(own, self._syntax), dropped)
        if not new or syntax not in (*_TURTLES, RdfFormat.N_QUADS):
            return text
        more = rdf_text(new, syntax, self._prefixes, declared=self._declared)
        end = match[0] if (match := re.search(r"\r\n?|\n", text)) else "\n"
        return text + end * (not text.endswith(("\r", "\n"))) + _relative(more).replace("\n", end)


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
