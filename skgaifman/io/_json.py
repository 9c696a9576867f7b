"""Facts from JSON and JSON Lines: records, rows, or a graph of nodes and links."""

import json
import re
from functools import reduce
from typing import Any

from skgaifman._graph import Table
from skgaifman._utils.titles import count_titled
from skgaifman.io._files import File, opened
from skgaifman.io._layout import ReadOptions
from skgaifman.io._nodes import node_role, with_nodes
from skgaifman.io._property_graph import (
    LABELS,
    TYPE,
    Edge,
    as_rows,
    graph_nodes,
    read_property_graph,
)
from skgaifman.io._rows import Line
from skgaifman.io._tables import Found, read_rows, read_titled
from skgaifman.io._values import as_text

_SPACE = re.compile(r"[\s\ufeff]*")
#: Keys under which programs nest the properties of a node or an edge.
_NESTED = ("data", "properties", "attributes")
_NODES = ("nodes", "entities", "vertices")
_EDGES = ("links", "edges", "rels", "relationships", "relations")
_ENDS = (("source", "target"), ("from", "to"), ("start", "end"))


def load_json(file: File, encoding: str) -> Any:
    """Return a file's one value, or the list of its several. Numbers stay text, and so exact."""
    with opened(file, encoding) as stream:
        text = stream.read()
    decoder = json.JSONDecoder(
        parse_int=str, parse_float=lambda x: x.removesuffix(".0"), parse_constant=lambda _: None
    )
    values, at = [], 0
    try:
        while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            value, at = decoder.raw_decode(text, at)
            values.append(value)
    except json.JSONDecodeError as error:
        problem = f"{error.msg} at {text[error.pos : error.pos + 20]!r}"
        raise ValueError(f"{file}, line {error.lineno}: {problem}. Mend the JSON.") from None
    except RecursionError:
        raise ValueError(f"{file} is nested too deeply. Give a list of records.") from None
    return values[0] if len(values) == 1 else values


def is_json_ld(value: Any) -> bool:
    """Tell whether JSON is RDF."""
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and not {"@context", "@graph", "@id"}.isdisjoint(first)


def read_json(source: str, value: Any, options: ReadOptions) -> Found:
    """Read what `load_json` gave."""
    if graphs := _graphs_in(value):
        graphs = [graph for graph in graphs if _first(graph, _EDGES)] or graphs
        found = [_read_graph(source, graph, options) for graph in graphs]
        return Found(reduce(Table.concatenate, [own.table for own in found]), found[0].how)
    header, lines = json_rows(source, value)
    if header is None:
        for n, cells in (line for line in lines if not all(isinstance(c, str) for c in line[1])):
            raise ValueError(f"{source}, record {n}: found {cells!r:.160}. Give one label a cell.")
        return read_rows(source, lines, options, "record")
    return read_titled(source, header, lines, options, "record")


def _graphs_in(value: Any) -> list[dict[str, Any]]:
    """Return the objects that have nodes and edges."""
    if isinstance(value, list) and any(_is_marked(record, "relationship") for record in value):
        kinds = {"nodes": "node", "edges": "relationship"}
        return [{key: [r for r in value if _get(r, "type") == kind] for key, kind in kinds.items()}]
    if not isinstance(value, dict):
        return []
    if isinstance(value.get("graphs"), list):  # OBO Graphs, and JGF
        return [graph for inner in value["graphs"] for graph in _graphs_in(inner)]
    for key in ("elements", "graph", "data"):  # Cytoscape and JGF wrap the graph
        if isinstance(value.get(key), dict) and "nodes" in value[key]:
            value = {k: value[k] for k in ("directed", "multigraph") if k in value} | value[key]
    return [value] if value.keys() & _NODES and value.keys() & _EDGES else []


def _first(graph: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next(graph[key] for key in keys if key in graph)


def json_rows(source: str, value: Any) -> tuple[list[Any] | None, list[Line]]:
    """Return the keys of a table, unless it is a list of lists, and its rows."""
    if isinstance(value, dict):
        value = _table_in(source, value)
    if isinstance(value, list) and all(isinstance(row, dict) for row in value) and value:
        return as_rows(map(_flat, filter(None, value)))
    if isinstance(value, list) and all(isinstance(row, list) for row in value):
        return None, [(n, list(map(_cell, row))) for n, row in enumerate(value, 1) if row]
    raise ValueError(
        f'{source} holds no table. Give a list of records like {{"head": "ada", "relation": '
        '"knows", "tail": "bob"}, or a graph with nodes and links.'
    )


def _table_in(source: str, value: dict[str, Any]) -> Any:
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):  # pandas'
        return [dict(zip(value["columns"], row, strict=False)) for row in value["data"]]
    if isinstance(rows := _get(value, "results", "bindings"), list):  # SPARQL's
        terms = (row.items() for row in rows if isinstance(row, dict))
        return [{title: _get(term, "value") for title, term in row} for row in terms]
    parts = list(value.values())
    if count_titled(list(value)) > 1 or "id" in value:  # by column, or one record
        if all(isinstance(part, dict) for part in parts):
            return [{title: part.get(row) for title, part in value.items()} for row in parts[0]]
        if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
            return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
        return [value]
    lists = {key: own for key, own in value.items() if isinstance(own, list) and own}
    if len(tables := {k: v for k, v in lists.items() if isinstance(v[0], dict | list)}) > 1:
        raise ValueError(f"{source} holds several lists, {list(tables)!r:.160}. Export one.")
    inner = [part for part in parts if isinstance(part, dict)]
    if not tables and len(inner) == 1:
        return _table_in(source, inner[0])
    return next(iter(tables.values()), value)


def _get(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        return [_cell(item) for item in value] or ""
    return value if isinstance(value, dict) else as_text(value)


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Lift nested properties, and spell ``{"source": {"id": 1}}`` as ``{"source id": 1}``."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if not isinstance(value, dict):
            flat[key] = _cell(value)
        else:
            for inner, cell in value.items():
                is_own = key in _NESTED and inner not in record
                flat[inner if is_own else f"{key} {inner}"] = _cell(cell)
    return flat


def _read_graph(source: str, graph: dict[str, Any], options: ReadOptions) -> Found:
    nodes, edges = _first(graph, _NODES), _first(graph, _EDGES)
    if isinstance(nodes, dict):
        nodes = [{**(own if isinstance(own, dict) else {}), "id": k} for k, own in nodes.items()]
    is_listed = isinstance(nodes, list) and isinstance(edges, list)
    if not is_listed or not all(isinstance(edge, dict) for edge in edges):
        raise ValueError(f"{source}: the nodes and the links must be lists of records.")
    known = {}
    for position, node in enumerate(nodes):
        own = _flat(_unmarked(node, "node")) if isinstance(node, dict) else {"id": _cell(node)}
        keys = ["id", *(key for key in own if node_role(key) == "id")]
        keys.sort(key=lambda key: _get(node, key) is None)  # its own, before a property's
        key = next((key for key in keys if isinstance(own.get(key), str)), None)
        known[str(position) if key is None else own.pop(key)] = own
    records = [_flat(_unmarked(edge, "relationship")) for edge in edges]
    # An edge's own keys outrank the properties that it nests.
    offers = sorted(_ENDS, key=lambda pair: not all(pair[0] in edge for edge in edges))
    ends = next((pair for pair in offers if all(_end(r, pair[0]) for r in records)), None)
    if ends is None:  # as in KGX and OBO Graphs: the edges are a table like any other
        found = read_titled(source, *as_rows(records), options._replace(is_graph=True), "edge")
        return found._replace(table=with_nodes(found.table, graph_nodes(source, known)))
    pairs = [[_end(record, end) for end in ends] for record in records]
    named = {own["name"]: own for own in known.values() if isinstance(own.get("name"), str)}
    used, labels = {label for pair in pairs for label in pair}, list(known)
    if not used <= set(known) and used <= set(named):
        known = named
    elif not used <= set(known) and used <= set(map(str, range(len(labels)))):
        pairs = [[labels[int(at)] for at in pair] for pair in pairs]  # as d3 once did
    links, is_directed = [], graph.get("directed", _get(graph, "options", "type") != "undirected")
    for (head, tail), record, edge in zip(pairs, records, edges, strict=True):
        own = {key: cell for key, cell in record.items() if key.split(" ")[0] not in ends}
        key, *_ = (own.pop(title, "") for title in ("key", "directed", "undirected"))
        # JGF and graphology say it of single edges. Only networkx's keys can be relations.
        is_one_way = edge.get("directed", is_directed) is not False and not edge.get("undirected")
        links.append(Edge(head, tail, is_one_way, own, str(key) * bool(graph.get("multigraph"))))
    return read_property_graph(source, known, links, options)


def _is_marked(record: Any, kind: str) -> bool:
    """Tell whether Neo4j or Memgraph says that a record is a node, or a relationship."""
    keys = {"labels", "properties"} if kind == "node" else {"start"}
    return _get(record, "type") == kind and not keys.isdisjoint(record)


def _unmarked(record: dict[str, Any], kind: str) -> dict[str, Any]:
    if not _is_marked(record, kind):
        return record
    titles = {"label": TYPE, "labels": LABELS}
    return {titles.get(key, key): value for key, value in record.items() if key != "type"}


def _end(record: dict[str, Any], key: str) -> str:
    return cell if isinstance(cell := record.get(key, record.get(f"{key} id")), str) else ""
