"""Facts from a networkx graph."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Real
from typing import Any

from skgaifman._utils.types import Label
from skgaifman.graph import Annotations, Table, parse_attributes, parse_types
from skgaifman.io._collector import collect
from skgaifman.io._files import Line
from skgaifman.io._layout import TITLES, Layout

UNNAMED = "linked_to"


def read_networkx(graph: Any, relation: Label) -> Table:
    """Read edges as facts, nodes' ``type`` as types, and their numbers as attributes."""
    is_doubtful = any("confidence" in data for *_, data in graph.edges(data=True))
    layout = Layout(1, [0, 2], 3 if is_doubtful else None, 4)
    table = collect("The graph", _edges(graph, relation), layout, unit="edge")
    nodes = graph.nodes(data=True)
    types = parse_types({node: data["type"] for node, data in nodes if "type" in data})
    numbers = [
        (node, name, value)
        for node, data in nodes
        for name, value in data.items()
        if isinstance(value, Real) and name != "type"
    ]
    return replace(table, annotations=Annotations(types, parse_attributes(numbers)))


def _edges(graph: Any, relation: Label) -> Iterator[Line]:
    edges = graph.edges(data=True, keys=True) if graph.is_multigraph() else graph.edges(data=True)
    for n, (head, tail, *key, data) in enumerate(edges, start=1):
        by_title = {str(title).casefold(): value for title, value in data.items()}
        names = [by_title[title] for title in (*TITLES["relation"], "label") if title in by_title]
        names += [name for name in key if isinstance(name, str)]  # networkx's own keys are numbers
        name = names[0] if names else UNNAMED if relation is None else relation
        for a, b in [(head, tail)] if graph.is_directed() else [(head, tail), (tail, head)]:
            yield n, [a, name, b, data.get("confidence", 1)]
