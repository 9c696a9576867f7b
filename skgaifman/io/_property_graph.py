"""Nodes and edges with properties, as GraphML, JSON and networkx hold them."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from skgaifman._graph import DIRECTION, HEAD, TAIL
from skgaifman._utils.types import Label
from skgaifman.io._files import Line
from skgaifman.io._frames import read_records
from skgaifman.io._layout import Shape
from skgaifman.io._nodes import ALL, read_node_rows, with_nodes
from skgaifman.io._tables import Found


class Edge(NamedTuple):
    """Two nodes, and the properties of their edge."""

    head: Label
    tail: Label
    is_directed: bool
    properties: Mapping[Any, Any]


def as_rows(records: Iterable[Mapping[Any, Any]]) -> tuple[list[Any], list[Line]]:
    """Lay out records under all of their keys."""
    records = list(records)
    header = list({key: None for record in records for key in record})
    rows = (
        ["" if (cell := record.get(key)) is None else cell for key in header] for record in records
    )
    return header, list(enumerate(rows, 1))


def read_property_graph(
    source: str,
    nodes: Mapping[Label, Mapping[Any, Any]],
    edges: list[Edge],
    shape: Shape,
    wanted: tuple[str, ...] = ALL,
) -> Found:
    """Read edges as facts, and nodes as side information. An undirected edge gives two facts."""
    header, lines = as_rows(edge.properties for edge in edges)
    # The format says which nodes are the ends, so a property of the same name is only a property.
    header = [
        f"edge's {title} property" if str(title).casefold() in (HEAD, TAIL) else title
        for title in header
    ]
    lines = [
        (n, [edge.head, edge.tail, "directed" if edge.is_directed else "undirected", *cells])
        for edge, (n, cells) in zip(edges, lines, strict=True)
    ]
    if not lines:
        raise ValueError(f"{source} holds no facts, since it has no edges.")
    shape = shape._replace(needs_relation=False, relation_first=False)
    found = read_records(source, [HEAD, TAIL, DIRECTION, *header], lines, shape, "edge")
    header, lines = as_rows(nodes.values())
    lines = [(n, [node, *cells]) for node, (n, cells) in zip(nodes, lines, strict=True)]
    known = read_node_rows(source, ["id", *header], lines, None, wanted, "node", entity=0)
    how = f"a graph of {len(nodes):,} nodes and {len(edges):,} edges"
    details = found.how.split(", ", 3)[3:]
    return Found(with_nodes(found.table, known), ", with ".join([how, *details]))
