"""Changing some nodes and edges of a GraphML file, and keeping all others."""

import copy
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from lxml import etree

from skgaifman._graph import KnowledgeBase, from_table
from skgaifman._utils.titles import CONFIDENCE, NEGATED
from skgaifman._utils.types import Label
from skgaifman.io._changes import Changes, Claim, claims_by_line
from skgaifman.io._extracted import SEPARATOR
from skgaifman.io._files import unpacked
from skgaifman.io._folding import place_for
from skgaifman.io._graphml_writing import check_labels
from skgaifman.io._layout import ReadOptions
from skgaifman.io._problems import NotKeptError
from skgaifman.io._reading import read_table
from skgaifman.io._table_editing import check_reads_back
from skgaifman.io._values import as_text
from skgaifman.io._wording import TITLES, Wording

Element: TypeAlias = Any  # lxml has no types
_TYPES = {CONFIDENCE: "double", NEGATED: "boolean"}


class _Edge(NamedTuple):
    element: Element
    claims: list[Claim]  # one, or both ways of an undirected edge


class GraphmlFile:
    """A GraphML file, and the claims that each of its edges makes. It is edited once."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        with unpacked(path) as file:
            found, content = read_table(file.path, options), file.path.read_bytes()
        assert found.columns is not None
        parser = etree.XMLParser(strip_cdata=False, huge_tree=True)
        self._root: Element = etree.fromstring(content, parser)
        graphs = self._root.findall(".//{*}graph")
        edges = (edge for graph in graphs for edge in graph.findall("{*}edge"))
        stated = claims_by_line(found.columns)
        self._edges = [_Edge(edge, stated[n]) for n, edge in enumerate(edges, 1) if n in stated]
        self._nodes = {as_text(node.get("id")): node for node in self._root.iter("{*}node")}
        self._keys = {key.get("id"): key for key in self._root.findall("{*}key")}
        self._graph, self._options, self._header = graphs[0], options, list(found.header or ())
        self._layout, self._facts = found.columns.layout, from_table(found.table)
        self._is_lightrag = "keywords" in self._header or SEPARATOR in "".join(
            self._root.itertext()
        )
        self._is_undirected = self._graph.get("edgedefault") == "undirected" and all(
            claims[-1] == claims[0].mirror for _, claims in self._edges
        )
        ends = (re.split(r"\D", edge.get("id", ""))[-1] for edge, _ in self._edges)
        self._numbers = count(max(int(end or 0) for end in ends) + 1)
        # An edge of each relation and number of ways. A loop does not show which end is the head.
        ranked = sorted(self._edges, key=lambda edge: edge.claims[0] != edge.claims[0].mirror)
        examples = {(edge.claims[0].fact[1], len(edge.claims)): edge for edge in ranked}
        self._examples = copy.deepcopy(examples)

    def edited(self, facts: KnowledgeBase, merges: Mapping[Label, Label]) -> bytes:
        """Return the file with just these facts, true and false."""
        changes, rows = Changes(self._facts, facts, merges), []
        check_labels([*facts.entities, *facts.relations, *facts.false.entities])
        for edge, claims in self._edges:
            values = self._values(edge)
            rows.append(([values.get(title, "").strip() for title in self._header], claims))
        self._wording, wanted = Wording(self._layout, rows, changes), changes.wanted
        for role in self._wording.lacking_roles():
            self._wording.roles[role] = len(self._header)
            self._header.append(TITLES.get(role, role))
        for gone, kept in merges.items():
            self._merge_nodes(str(gone), str(kept))
        for edge, claims in self._merge_edges(changes):
            if len(states := {wanted.get(claim) for claim in claims}) > 1:
                raise NotKeptError(f"the edge of {claims[0].fact!r:.160} is undirected")
            if claims[0] not in wanted:
                _remove(edge)
            elif states != {changes.stated[claims[0]]}:
                self._mark(edge, self._wording.marks(claims[0]))
        for claim, *mirror in changes.new if self._is_undirected else self._wording.new_rows():
            edge = self._add_edge(claim.fact, bool(mirror) or self._is_undirected)
            self._mark(edge, self._wording.marks(claim) | self._wording.times(claim))
            if self._is_undirected:
                wanted.setdefault(claim.mirror, wanted[claim])
        tree = self._root.getroottree()
        content = etree.tostring(tree, encoding="utf-8", xml_declaration=True) + b"\n"
        check_reads_back(content, ".graphml", self._options, wanted)
        return content

    def _title(self, key: str) -> str:
        return self._keys[key].get("attr.name", key) if key in self._keys else key

    def _keys_of(self, element: Element) -> dict[str, Element]:
        """Return the declarations of an element's attributes, by title."""
        kinds = etree.QName(element).localname, "all"
        return {self._title(n): k for n, k in self._keys.items() if k.get("for", "all") in kinds}

    def _values(self, element: Element) -> dict[str, str]:
        """Return the attributes of a node or an edge, by title."""
        found = {t: key.findtext("{*}default") for t, key in self._keys_of(element).items()}
        found |= {self._title(data.get("key")): data.text for data in element.findall("{*}data")}
        return {title: text for title, text in found.items() if text and text.strip()}

    def _put(self, element: Element, title: str, text: str, type: str = "string") -> None:
        """Set an attribute, which is declared if it is new."""
        if (key := self._keys_of(element).get(title)) is None:
            name = next(f"d{n}" for n in count(len(self._keys)) if f"d{n}" not in self._keys)
            kind = etree.QName(element).localname
            declared = {"id": name, "for": kind, "attr.name": title, "attr.type": type}
            key = self._keys[name] = _add(self._root, "key", declared, before="graph")
        if (data := _data(element, key.get("id"))) is None:
            data = _add(element, "data", {"key": key.get("id")}, before="graph")
        data.text = text

    def _mark(self, edge: Element, cells: Mapping[int, str]) -> None:
        roles = {at: role for role, at in self._wording.roles.items()}
        for at in filter(cells.__getitem__, cells):
            self._put(edge, self._header[at], cells[at], _TYPES.get(roles[at], "string"))

    def _node(self, label: str) -> Element:
        """Return a node, which is added if it is new."""
        if label not in self._nodes:
            self._nodes[label] = _add(self._graph, "node", {"id": label}, before="edge")
        return self._nodes[label]

    def _merge_nodes(self, gone: str, kept: str) -> None:
        old, new = self._node(gone), self._node(kept)
        if old.find("{*}graph") is not None:
            raise NotKeptError(f"the node {gone!r:.80} holds a graph, and cannot be merged")
        # An id is often a node's only name, as is a label in yEd's graphics.
        drawn = [as_text(label.text) for label in old.iter("{*}NodeLabel")]
        self._fold(old, new)
        for alias in filter(None, drawn or [gone]):
            self._gather(new, "aliases", alias)

    def _fold(self, gone: Element, kept: Element) -> None:
        """Give a node or an edge all that another says, which then goes."""
        for title, text in self._values(gone).items():
            self._gather(kept, title, text)
        for part in list(gone):  # such as ports, and graphics where it has none
            if "key" not in part.attrib or (len(part) and _data(kept, part.get("key")) is None):
                _insert(kept, part)
        _remove(gone)

    def _gather(self, element: Element, title: str, text: str) -> None:
        own, type = self._values(element), self._keys_of(element).get(title, {}).get("attr.type")
        if title == "weight" and element.tag.endswith("edge"):  # a count of its mentions
            with suppress(KeyError, ValueError):
                number = int if type in ("int", "long") else float
                return self._put(element, title, str(number(own[title]) + number(text)))
        title, mark = place_for(title, text, own, self._is_lightrag)
        if mark:
            text = mark.join(dict.fromkeys([*own[title].split(mark), *text.split(mark)]))
        self._put(element, title, text, type or "string")

    def _merge_edges(self, changes: Changes) -> list[_Edge]:
        """Move edges to the nodes that stay, and return those that are left."""
        pairs = Counter(frozenset(own.fact[::2] for own in claims) for _, claims in self._edges)
        is_simple, left = max(pairs.values()) == 1, list[_Edge]()
        first: dict[frozenset[Claim], Element] = {}
        for edge, old in sorted(self._edges, key=lambda own: changes.now(own.claims) != own.claims):
            twin = first.setdefault(frozenset(claims := changes.now(old)), edge)
            is_moved, is_keyed = claims != old, edge.get("id") == claims[0].fact[1]
            # networkx's Graph, which GraphRAG and LightRAG load, has one edge for a pair.
            if is_moved and twin is not edge and (is_simple or is_keyed):
                self._fold(edge, twin)
                if claims[0] in changes.wanted:
                    self._mark(twin, self._wording.marks(claims[0]))
                continue
            for end in ("source", "target") if is_moved else ():
                if (kept := changes.merges.get(as_text(edge.get(end)))) is not None:
                    edge.set(end, self._node(str(kept)).get("id"))
            # networkx numbers the edges of each pair from 0, and keeps one for each number.
            if is_moved and not is_simple and edge.get("id", "").isdecimal():
                edge.set("id", str(next(self._numbers)))
            left.append(_Edge(edge, claims))
        return left

    def _add_edge(self, fact: tuple[Any, ...], is_both: bool) -> Element:
        """Add an edge that states its relation as the most similar one does."""
        if len(fact) != 3:
            raise NotKeptError(f"an edge cannot state {fact!r:.160}")
        kind = max(self._examples, key=lambda own: (own[1] == 1 + is_both, own[0] == fact[1]))
        example, (((head, relation, _), _), *_) = self._examples[kind]
        is_reversed = as_text(example.get("source")) != head  # yEd's arrow may point back
        source, target = (self._node(e).get("id") for e in fact[:: -2 if is_reversed else 2])
        edge = _add(self._graph, "edge", {"source": source, "target": target})
        is_stated = relation == fact[1]
        for name, value in example.items():
            if name in ("id", "label") and value == relation:
                edge.set(name, fact[1])
                is_stated = True
            elif name == "id":
                edge.set(name, value.rstrip("0123456789") + str(next(self._numbers)))
            elif name == "directed":
                edge.set(name, value)
        for data in map(copy.deepcopy, example.findall("{*}data")):
            holders = [part for part in data.iter() if as_text(part.text) == relation]
            for holder in holders:
                holder.text, is_stated = fact[1], True
            if holders or len(data):
                _insert(edge, data)
        if not is_stated:
            at = self._layout.relation
            self._put(edge, "relation" if at is None else self._header[at], fact[1])
        return edge


def _data(element: Element, key: str) -> Element:
    return next((data for data in element.findall("{*}data") if data.get("key") == key), None)


def _add(parent: Element, name: str, attributes: Mapping[str, str], before: str = "") -> Element:
    new = parent.makeelement(etree.QName(etree.QName(parent).namespace, name), attributes)
    return _insert(parent, new, before)


def _insert(parent: Element, new: Element, before: str = "") -> Element:
    """Put an element last, or in front of the first that is named ``before``. Indent it alike."""
    new.tail = parent.text
    if before and (following := parent.find(f"{{*}}{before}")) is not None:
        following.addprevious(new)
    else:
        parent.append(new)
        if (last := new.getprevious()) is not None:
            new.tail, last.tail = last.tail, parent.text
    return new


def _remove(element: Element) -> None:
    if element.getnext() is None and element.getprevious() is not None:
        element.getprevious().tail = element.tail
    element.getparent().remove(element)
