"""Facts from JSON and JSON Lines: records, rows, or a graph of nodes and links."""

import json
import re
from typing import Any

from skgaifman._graph import count_titled, node_role
from skgaifman.io._files import File, Line, opened
from skgaifman.io._frames import read_records
from skgaifman.io._layout import Shape
from skgaifman.io._property_graph import Edge, as_rows, read_property_graph
from skgaifman.io._tables import Found, read_rows

_SPACE = re.compile(r"[\s\ufeff]*")
#: Keys under which programs nest the properties of a node or an edge.
_NESTED = ("data", "properties", "attributes")
_EDGES = ("links", "edges", "rels", "relationships", "relations")
_ENDS = (("source", "target"), ("from", "to"), ("start", "end"))


def load_json(file: File, encoding: str) -> Any:
    """Return a file's one value, or the list of its several. Numbers stay text, and so exact."""
    with opened(file, encoding) as stream:
        text = stream.read()
    decoder, values, at = (
        json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None),
        [],
        0,
    )
    try:
        while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            value, at = decoder.raw_decode(text, at)
            values.append(value)
    except json.JSONDecodeError as error:
        raise ValueError(f"{file}, line {error.lineno}: {error.msg}. Mend the JSON.") from None
    except RecursionError:
        raise ValueError(f"{file} is nested too deeply. Give a list of records.") from None
    return values[0] if len(values) == 1 else values


def is_json_ld(value: Any) -> bool:
    """Tell whether JSON is RDF."""
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and not {"@context", "@graph", "@id"}.isdisjoint(first)


def read_json(source: str, value: Any, shape: Shape) -> Found:
    """Read what `load_json` gave."""
    if isinstance(value, dict):
        for key in ("elements", "graph", "data"):  # Cytoscape and JGF wrap the graph
            if isinstance(value.get(key), dict) and "nodes" in value[key]:
                value = {"directed": value.get("directed", True)} | value[key]
        own = next((key for key in ("nodes", "entities", "vertices") if key in value), None)
        if own and (links := next((k for k in _EDGES if k in value), None)):
            is_directed = value.get("directed", _get(value, "options", "type") != "undirected")
            return _read_graph(source, value[own], value[links], is_directed is not False, shape)
    elif isinstance(value, list) and any(
        _get(record, "type") == "relationship" and isinstance(_get(record, "start"), dict)
        for record in value
    ):
        nodes, edges = (
            [r for r in value if _get(r, "type") == kind] for kind in ("node", "relationship")
        )
        return _read_graph(source, nodes, edges, True, shape)
    header, lines = json_rows(source, value)
    if header is None:
        for n, cells in (line for line in lines if not all(isinstance(c, str) for c in line[1])):
            raise ValueError(f"{source}, record {n}: found {cells!r:.160}. Give one label a cell.")
        return read_rows(source, lines, shape, "record")
    return read_records(source, header, lines, shape, "record")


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
    parts = list(value.values())
    if count_titled(list(value)) > 1 or "id" in value:  # by column, or one record
        if all(isinstance(part, dict) for part in parts):
            return [{title: part.get(row) for title, part in value.items()} for row in parts[0]]
        if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
            return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
        return [value]
    tables = {
        k: v
        for k, v in value.items()
        if isinstance(v, list) and v and isinstance(v[0], dict | list)
    }
    if len(tables) > 1:
        raise ValueError(
            f"{source} holds several lists, {list(tables)!r:.160}. Export one of them."
        )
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
    return "" if value is None else value if isinstance(value, dict) else str(value).strip()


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


def _read_graph(source: str, nodes: Any, edges: Any, is_directed: bool, shape: Shape) -> Found:
    if isinstance(nodes, dict):
        nodes = [
            {**(own if isinstance(own, dict) else {}), "id": key} for key, own in nodes.items()
        ]
    if (
        not isinstance(nodes, list)
        or not isinstance(edges, list)
        or not all(isinstance(e, dict) for e in edges)
    ):
        raise ValueError(f"{source}: the nodes and the links must be lists of records.")
    known = {}
    for position, node in enumerate(nodes):
        own = _flat(_unmarked(node, "node")) if isinstance(node, dict) else {"id": _cell(node)}
        keys = ["id", *(key for key in own if node_role(key) == "id")]
        key = next((key for key in keys if isinstance(own.get(key), str)), None)
        known[str(position) if key is None else own.pop(key)] = own
    records = [_flat(_unmarked(edge, "relationship")) for edge in edges]
    ends = next((pair for pair in _ENDS if all(_end(r, pair[0]) for r in records)), None)
    if ends is None:  # as in KGX: the edges are a table like any other
        found = read_records(
            source, *as_rows(records), shape._replace(needs_relation=False), "edge"
        )
        lone = read_property_graph(source, known, [Edge("a", "b", True, {})], Shape())
        return found._replace(table=found.table.annotated(lone.table.annotations))
    pairs = [[_end(record, end) for end in ends] for record in records]
    named = {own["name"]: own for own in known.values() if isinstance(own.get("name"), str)}
    used, labels = {label for pair in pairs for label in pair}, list(known)
    if not used <= set(known) and used <= set(named):
        known = named
    elif (
        not used <= set(known)
        and used <= set(map(str, range(len(nodes))))
        and len(labels) == len(nodes)
    ):
        pairs = [[labels[int(at)] for at in pair] for pair in pairs]  # as d3 once did
    links = []
    for (head, tail), record in zip(pairs, records, strict=True):
        own = {key: cell for key, cell in record.items() if key.split(" ")[0] not in ends}
        key = own.pop("key", "")
        if isinstance(key, str) and key and not key.isdigit() and not count_titled(list(own)):
            own["label"] = key  # of an edge in networkx's multigraphs
        links.append(Edge(head, tail, is_directed, own))
    return read_property_graph(source, known, links, shape)


def _unmarked(record: dict[str, Any], mark: str) -> dict[str, Any]:
    """Drop Neo4j's note of whether a record is a node or a relationship."""
    is_marked = record.get("type") == mark and not {"labels", "start", "properties"}.isdisjoint(
        record
    )
    return {key: value for key, value in record.items() if not (is_marked and key == "type")}


def _end(record: dict[str, Any], key: str) -> str:
    return cell if isinstance(cell := record.get(key, record.get(f"{key} id")), str) else ""
