"""Facts from GraphML."""

from xml.etree import ElementTree

from skgaifman.io._files import File
from skgaifman.io._layout import Shape
from skgaifman.io._property_graph import Edge, read_property_graph
from skgaifman.io._tables import Found


def read_graphml(file: File, shape: Shape) -> Found:
    """Read all nodes and edges, those of nested graphs included."""
    try:
        root = ElementTree.parse(file.path).getroot()
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"{file} is not whole GraphML: {error}. Export it again.") from None
    if root.find(".//{*}hyperedge") is not None:
        raise ValueError(f"{file} has hyperedges, which are not read. Export them as a table.")
    keys = root.findall("{*}key")
    titles = {
        key.get("id"): key.get("attr.name", "label" if key.get("yfiles.type") else key.get("id"))
        for key in keys
    }
    defaults = {
        kind: {
            titles[key.get("id")]: text.strip()
            for key in keys
            if key.get("for", "all") in (kind, "all") and (text := key.findtext("{*}default"))
        }
        for kind in ("node", "edge")
    }

    def properties(element: ElementTree.Element, kind: str) -> dict[str | None, str]:
        found = dict(defaults[kind])
        for data in element.findall("{*}data"):
            # yEd draws the label, inside the element's graphics.
            drawn = data.findtext(f".//{{*}}{kind.title()}Label") if len(data) else None
            if text := (drawn or data.text or "").strip():
                found[titles.get(data.get("key"), data.get("key"))] = text
        return found

    nodes, edges = {}, []
    for graph in root.findall(".//{*}graph"):
        default = "false" if graph.get("edgedefault") == "undirected" else "true"
        for node in graph.findall("{*}node"):
            nodes[node.get("id", "").strip()] = properties(node, "node")
        for edge in graph.findall("{*}edge"):
            own = properties(edge, "edge")
            if "label" in edge.attrib:  # as Neo4j writes it
                own.setdefault("label", edge.attrib["label"])
            ends = edge.get("source", "").strip(), edge.get("target", "").strip()
            edges.append(Edge(*ends, edge.get("directed", default) in ("true", "1"), own))
    return read_property_graph(str(file), dict(nodes.items()), edges, shape)
