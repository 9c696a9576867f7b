"""Nodes and edges with properties, as GraphML, JSON and networkx hold them."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from skgaifman._utils.titles import DIRECTION, HEAD, TAIL, columns_of
from skgaifman._utils.types import Label
from skgaifman.io._extracted import unquoted
from skgaifman.io._layout import ReadOptions
from skgaifman.io._nodes import ALL, Nodes, read_node_rows, with_nodes
from skgaifman.io._rows import Line
from skgaifman.io._tables import Found, read_titled

#: The titles of a relation and of types that a format reserves, so that no property outranks them.
TYPE, LABELS = ":TYPE", ":LABEL"


class Edge(NamedTuple):
    """Two nodes, and the properties of their edge."""

    head: Label
    tail: Label
    is_directed: bool
    properties: Mapping[Any, Any]
    key: str = ""  # in networkx's multigraphs: a number, or the relation if no property is


def as_rows(records: Iterable[Mapping[Any, Any]]) -> tuple[list[Any], list[Line]]:
    """Lay out records under all of their keys."""
    records = list(records)
    header = list({key: None for record in records for key in record})
    rows = (["" if own.get(key) is None else own[key] for key in header] for own in records)
    return header, list(enumerate(rows, 1))


def graph_nodes(source: str, nodes: Mapping[Label, Any], wanted: tuple[str, ...] = ALL) -> Nodes:
    """Read the properties of nodes as the columns of a node table."""
    header, lines = as_rows(nodes.values())
    lines = [(n, [node, *cells]) for node, (n, cells) in zip(nodes, lines, strict=True)]
    return read_node_rows(source, ["id", *header], lines, None, wanted, "node", entity=0)


def read_property_graph(
    source: str,
    nodes: Mapping[Label, Mapping[Any, Any]],
    edges: list[Edge],
    options: ReadOptions,
    wanted: tuple[str, ...] = ALL,
) -> Found:
    """Read edges as facts, and nodes as side information. An undirected edge gives two facts."""
    header, lines = as_rows(edge.properties for edge in edges)
    keys = ["" if edge.key.isdigit() else edge.key for edge in edges]
    if any(keys) and not any(column.rank for column in columns_of(header)):
        header, lines = [*header, "label"], [(n, [*cells, keys[n - 1]]) for n, cells in lines]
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
    options = options._replace(is_graph=True, relation_first=False)
    found = read_titled(source, [HEAD, TAIL, DIRECTION, *header], lines, options, "edge")
    known = graph_nodes(source, nodes, wanted)
    # A node of which nothing else is said would be lost, so its label becomes its name.
    bare = nodes.keys() - known.entities() - {end for edge in edges for end in edge[:2]}
    known.texts.update({node: (unquoted(node), "") for node in bare if isinstance(node, str)})
    table = with_nodes(found.table, known)
    how = f"a graph of {len(nodes):,} nodes and {len(edges):,} edges"
    details = found.how.split(", ", 3)[3:]
    return found._replace(table=table, how=", with ".join([how, *details]), nodes=nodes)
