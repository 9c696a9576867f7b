"""Facts from GraphML."""

import re
from typing import Any
from xml.etree import ElementTree

from skgaifman.io._files import File
from skgaifman.io._layout import ReadOptions
from skgaifman.io._property_graph import LABELS, TYPE, Edge, read_property_graph
from skgaifman.io._tables import Found
from skgaifman.io._values import as_text

#: The keys that TinkerPop reserves.
_RESERVED: dict[str | None, str] = {"labelE": TYPE, "labelV": LABELS}


def read_graphml(file: File, options: ReadOptions) -> Found:
    """Read all nodes and edges, those of nested graphs included."""
    try:
        root = ElementTree.parse(file.path).getroot()
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"{file} is not whole GraphML: {error}. Export it again.") from None
    if root.find(".//{*}hyperedge") is not None:
        raise ValueError(f"{file} has hyperedges, which are not read. Export them as a table.")
    titles, defaults = {}, dict[str, dict[str | None, str]](node={}, edge={})
    for key in root.findall("{*}key"):
        title = key.get("attr.name", "label" if key.get("yfiles.type") else key.get("id"))
        titles[key.get("id")] = title = _RESERVED.get(title, title)
        for kind, own in defaults.items():
            if key.findtext("{*}default") and key.get("for", "all") in (kind, "all"):
                own[title] = as_text(key.findtext("{*}default"))

    def properties(element: ElementTree.Element, kind: str) -> dict[str | None, str]:
        found = dict(defaults[kind])
        for data in element.findall("{*}data"):
            # yEd draws any number of labels, inside the element's graphics.
            holders = [*data.iterfind(f".//{{*}}{kind.title()}Label"), data]
            if text := next(filter(None, (as_text(own.text) for own in holders)), ""):
                found[titles.get(data.get("key"), data.get("key"))] = text
        return found

    # networkx writes a multigraph's keys as ids. Other programs' ids are unique, and numbered.
    ids = [edge.get("id", "0") for edge in root.iterfind(".//{*}edge")]
    keys = [key for key in ids if not key.isdigit()]
    are_keys = len(set(keys)) < len(keys) or not re.search(r"\d", "".join(keys))
    nodes, edges = dict[Any, Any](), []
    for graph in root.findall(".//{*}graph"):
        default = "false" if graph.get("edgedefault") == "undirected" else "true"
        for node in graph.findall("{*}node"):
            nodes[as_text(node.get("id"))] = properties(node, "node")
        for edge in graph.findall("{*}edge"):
            own = properties(edge, "edge")
            if "label" in edge.attrib:  # as Neo4j writes it
                own = {k: v for k, v in own.items() if k != "label"} | {TYPE: edge.attrib["label"]}
            ends = [as_text(edge.get(end)) for end in ("source", "target")]
            is_directed = edge.get("directed", default) in ("true", "1")
            if (arrows := edge.find(".//{*}Arrows")) is not None:  # yEd's edges go as drawn
                back, forth = (arrows.get(end, "none") != "none" for end in ("source", "target"))
                ends, is_directed = ends[:: -1 if back > forth else 1], back != forth
            edges.append(Edge(ends[0], ends[1], is_directed, own, edge.get("id", "") * are_keys))
    return read_property_graph(str(file), nodes, edges, options)
