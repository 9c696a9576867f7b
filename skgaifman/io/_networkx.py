"""Facts from a networkx graph."""

from numbers import Real
from typing import Any

from skgaifman._graph import Annotations, parse_attributes, parse_types
from skgaifman._utils.titles import words_of
from skgaifman._utils.types import Label
from skgaifman.io._extracted import is_extracted, is_note
from skgaifman.io._layout import UNNAMED, ReadOptions
from skgaifman.io._nodes import node_role
from skgaifman.io._property_graph import Edge, read_property_graph
from skgaifman.io._tables import Found

_RELATIONS = ("relation", "predicate", "p", "type", "label")
_MARKS = (["confidence"], ["negated"], ["truth"])


def read_networkx(graph: Any, relation: Label) -> Found:
    """Read edges as facts, and nodes' types, texts and numbers. Values are taken as they are."""
    edges = []
    listed = graph.edges(data=True, keys=True) if graph.is_multigraph() else graph.edges(data=True)
    for head, tail, *key, data in listed:
        by_title = {str(title).casefold(): value for title, value in data.items()}
        names = [by_title[title] for title in _RELATIONS if title in by_title]
        names += [name for name in key if isinstance(name, str)]  # networkx's own keys are numbers
        name = names[0] if names else UNNAMED if relation is None else relation
        marks = {k: v for k, v in data.items() if words_of(k) in _MARKS or is_note(k)}
        edges.append(Edge(head, tail, graph.is_directed(), {"relation": name, **marks}))
    nodes = graph.nodes(data=True)
    titles = {title for _, data in nodes for title in data}
    is_tool = is_extracted(titles)  # whose types are text to be read, and whose numbers are its own
    roles = ("name", "description", "type") if is_tool else ("name", "description")
    titles = {
        title for title in titles if node_role(title) in roles or (is_tool and is_note(title))
    }
    texts = {
        n: {k: v for k, v in own.items() if k in titles and isinstance(v, str)} for n, own in nodes
    }
    found = read_property_graph("The graph", texts, edges, ReadOptions(), ("text", "type"))
    if is_tool:
        return found
    types = parse_types({node: data["type"] for node, data in nodes if "type" in data})
    numbers = [
        (node, name, value)
        for node, data in nodes
        for name, value in data.items()
        if isinstance(value, Real) and name != "type"
    ]
    annotations = Annotations(types, parse_attributes(numbers))
    return found._replace(table=found.table.annotated(annotations))
