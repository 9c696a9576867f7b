"""Changes as Cypher statements, for the graph database that a source was exported from.

The statements name each property, since not all engines can copy a node's properties whole.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from skgaifman._utils.titles import CONFIDENCE, DIRECTION
from skgaifman._utils.types import Fact, Label
from skgaifman.io._changes import Changes
from skgaifman.io._folding import place_for
from skgaifman.io._layout import ReadOptions
from skgaifman.io._nodes import entity_column, id_space
from skgaifman.io._problems import NotKeptError
from skgaifman.io._property_graph import LABELS, TYPE
from skgaifman.io._reading import read_table
from skgaifman.io._side_files import SideFile
from skgaifman.io._values import split_types

#: APOC's GraphML puts an n before the database's own number.
_INTERNAL = re.compile(r"n?(\d+)")


class _Node(NamedTuple):
    """What an export says of a node."""

    labels: list[Any]
    key: str  # the property by which it is found
    id: Any
    properties: dict[str, Any]


class CypherStore:
    """The nodes and the relationships of a database, as far as its export shows them."""

    def __init__(self, path: Path, options: ReadOptions, node_files: Sequence[Path]) -> None:
        found = read_table(path, options)
        titles, self._entities = [str(title) for title in found.header or ()], found.table.entities
        is_table = {"_start", "_end"} <= set(titles)
        is_export = is_table or (TYPE in titles and found.format in ("json", "graphml"))
        self._is_internal = is_export and all(map(_INTERNAL.fullmatch, self._entities.labels))
        self._spaces = set(filter(None, map(id_space, titles)))
        self._is_lightrag, self._confidence, self._of_edges = "keywords" in titles, "", list[str]()
        if found.columns and titles:
            layout = found.columns.layout
            of_ends = (
                at for role, at in layout.details.items() if " " in role or role == DIRECTION
            )
            stating = {layout.relation, *layout.arguments, *of_ends}
            self._of_edges = [
                *_properties((t, 1) for n, t in enumerate(titles) if n not in stating)
            ]
            if CONFIDENCE in layout.details:
                self._confidence = titles[layout.details[CONFIDENCE]].partition(":")[0]
        self._nodes = {
            label: _Node(split_types(own.get(LABELS, [])), "id", label, _properties(own.items()))
            for label, own in found.nodes.items()
        }
        for file in [path] * is_table + [*node_files]:
            self._list(SideFile(file, None, options.encoding, self._entities))

    def _list(self, file: SideFile) -> None:
        """Note the nodes of a table, such as one for Neo4j's importer."""
        if not (titles := list(map(str, file.header or ()))):
            return
        at = entity_column(file.name, titles, file.lines, self._entities)
        space, is_number = id_space(titles[at]), re.search(r"id-type: *(int|long)", titles[at])
        for cells in (cells for _, cells in file.lines if cells[at] != ""):
            own = dict(zip(titles, cells, strict=False))
            self._nodes[f"{space}/{cells[at]}" if space else cells[at]] = _Node(
                split_types(own.get(LABELS) or own.get("_labels") or []),
                titles[at].partition(":")[0],
                int(cells[at]) if is_number else cells[at],
                _properties(pair for pair in own.items() if pair[0] != titles[at]),
            )

    def script(self, changes: Changes) -> bytes:
        """Return the statements that merge nodes, and then delete and create relationships."""
        for fact in (f for f in (*changes.added, *changes.removed, *changes.moved) if len(f) != 3):
            raise NotKeptError(f"a relationship cannot state {fact!r:.160}")
        for fact in (fact for fact in changes.added if fact in changes.only_merged.false):
            raise NotKeptError(f"the relationship of {fact!r:.160} would stay marked as false")
        steps = self._merges, self._removals, self._confirmations, self._additions
        return "".join(f"{text};\n" for step in steps for text in step(changes)).encode()

    def _merges(self, changes: Changes) -> Iterator[str]:
        ends: dict[Label, dict[tuple[Label, bool], None]] = {gone: {} for gone in changes.merges}
        for head, relation, tail in changes.moved:
            ends.get(head, {})[relation, True] = ends.get(tail, {})[relation, False] = None
        folds = {
            e: self._folding(self._node(e), self._node(to)) for e, to in changes.merges.items()
        }
        titles = {title for node in self._nodes.values() for title in (node.key, *node.properties)}
        for gone, (values, sets) in folds.items():
            both = self._match(gone=gone, kept=changes.merges[gone])
            yield from (f"{both} {self._moving(*end)}" for end in ends[gone])
            # The node goes first, since a property may have to be unique. Without DETACH that
            # fails, and loses nothing, if a relationship was not moved.
            text = f"{both} WITH {values} WHERE {_has_only('gone', titles)} DELETE gone"
            yield f"{text} SET {sets}" if sets else text

    def _moving(self, relation: Label, is_head: bool) -> str:
        """Move relationships. Those without properties need not be doubled."""
        left, right = ("-", "->") if is_head else ("<-", "-")
        copies = ", ".join(f"{name}: old.{name}" for name in map(_name, self._of_edges))
        verb, own = ("CREATE", f" {{{copies}}}") if copies else ("MERGE", "")
        return (
            f"MATCH (gone){left}[old:{_name(relation)}]{right}(other) "
            f"WHERE {_has_only('old', self._of_edges)} "
            f"{verb} (kept){left}[:{_name(relation)}{own}]{right}(other) DELETE old"
        )

    def _folding(self, gone: _Node, kept: _Node) -> tuple[str, str]:
        """Return what to read of a node that goes, and what to set in the one that stays."""
        values, changes = ["gone", "kept"], list[str]()
        for title, value in gone.properties.items():
            own, mark = place_for(title, value, kept.properties, self._is_lightrag)
            if value != "" and kept.properties.get(own) != value:
                values.append(f"gone.{_name(title)} AS {(variable := f'v{len(changes)}')}")
                start = f"kept.{_name(own)} + {_literal(mark)} + " * bool(mark)
                changes.append(f"kept.{_name(own)} = {start}{variable}")
                kept.properties[own] = f"{kept.properties[own]}{mark}{value}" if mark else value
        changes += (f"kept:{_name(label)}" for label in gone.labels if label not in kept.labels)
        return ", ".join(values), ", ".join(changes)

    def _removals(self, changes: Changes) -> Iterator[str]:
        return (f"{self._found(fact)} DELETE r" for fact in changes.removed)

    def _confirmations(self, changes: Changes) -> Iterator[str]:
        for claim, state in changes.wanted.items() if self._confidence else ():
            if state != changes.stated.get(claim, state):
                yield f"{self._found(claim.fact)} SET r.{_name(self._confidence)} = {float(state)}"

    def _found(self, fact: Fact) -> str:
        return f"{self._match(a=fact[0], b=fact[2])} MATCH (a)-[r:{_name(fact[1])}]->(b)"

    def _additions(self, changes: Changes) -> Iterator[str]:
        known, done = {*self._entities.labels, *self._nodes}, set[Fact]()
        for entity in dict.fromkeys(e for fact in changes.added for e in fact[::2]):
            if entity not in known:
                yield f"MERGE {self._pattern('a', entity)}"
        symmetric = changes.before.constraints.symmetric
        for fact in changes.added:
            # One relationship stands for both ways of an undirected edge.
            if fact[1] not in symmetric or fact[::-1] not in done:
                done.add(fact)
                yield f"{self._match(a=fact[0], b=fact[2])} MERGE (a)-[:{_name(fact[1])}]->(b)"

    def _node(self, entity: Label) -> _Node:
        space, _, own = str(entity).partition("/")
        labels, id = ([space], own) if space in self._spaces else ([], entity)
        node = self._nodes.setdefault(entity, _Node(labels, "id", id, {}))
        # The ids of an ID space are unique only under its label.
        return node._replace(labels=sorted(node.labels or labels, key=lambda label: label != space))

    def _match(self, **entities: Label) -> str:
        if not self._is_internal:
            return "MATCH " + ", ".join(self._pattern(*pair) for pair in entities.items())
        if not all(_INTERNAL.fullmatch(str(entity)) for entity in entities.values()):
            raise NotKeptError(f"not all of {[*entities.values()]!r:.160} are nodes of the export")
        ids = (f"id({name}) = {str(own).removeprefix('n')}" for name, own in entities.items())
        return f"MATCH {', '.join(f'({name})' for name in entities)} WHERE {' AND '.join(ids)}"

    def _pattern(self, variable: str, entity: Label) -> str:
        labels, key, value, _ = self._node(entity)
        if not key or self._is_internal:
            raise NotKeptError(f"the export has no property by which to find {entity!r:.80}")
        label = f":{_name(labels[0])}" if labels else ""
        return f"({variable}{label} {{{_name(key)}: {_literal(value)}}})"


def _properties(cells: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    """Drop what exports add: columns like ``:LABEL`` and ``_id``, and the type in ``age:int``."""
    named = ((str(title).partition(":")[0], cell) for title, cell in cells)
    return {title: cell for title, cell in named if title[:1] not in ("", "_")}


def _has_only(variable: str, titles: Iterable[str]) -> str:
    """Test that the export shows all properties, so that nothing unseen is deleted."""
    if not (listed := ", ".join(map(_literal, sorted(titles)))):
        return f"size(keys({variable})) = 0"
    return f"all(name IN keys({variable}) WHERE name IN [{listed}])"


def _name(label: Label) -> str:
    """Quote a label, a type or a key. Any of them may be a reserved word in some engine."""
    if "\\" in (text := str(label)):  # Neo4j would read an escape there, such as a backtick's
        raise NotKeptError(f"a name in Cypher cannot have a backslash, as {text!r:.80} has")
    return text if text == "id" else "`" + text.replace("`", "``") + "`"


def _literal(value: Any) -> str:
    """Quote a text. Its line breaks stay, since not all engines read an escape for them."""
    if isinstance(value, int):
        return str(value)
    return "'" + str(value).replace("\\", "\\\\").replace("'", "\\'") + "'"
