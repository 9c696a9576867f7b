"""A new GraphML file, of facts from another format."""

import math
from collections.abc import Iterator
from typing import Any

from lxml import etree

from skgaifman._graph import KnowledgeBase, Mention, table_of
from skgaifman._utils.times import time_text
from skgaifman.io._changes import states_of
from skgaifman.io._extracted import SEPARATOR
from skgaifman.io._layout import ReadOptions
from skgaifman.io._problems import NotKeptError
from skgaifman.io._table_editing import check_reads_back

_SPACE = "http://graphml.graphdrawing.org/xmlns"
_TYPES = {bool: "boolean", float: "double", str: "string"}

#: An element's name, its XML attributes, and its data by title.
Part = tuple[str, dict[str, str], dict[str, Any]]


def new_graphml(facts: KnowledgeBase) -> bytes:
    """Write each fact, true or false, as a directed edge, with all that is known of the nodes."""
    root, keys = etree.Element("graphml", xmlns=_SPACE), dict[tuple[str, str, str], str]()
    graph = etree.SubElement(root, "graph", edgedefault="directed")
    for kind, attributes, data in (*_nodes(facts), *_edges(facts), *_edges(facts.false, True)):
        try:
            element = etree.SubElement(graph, kind, attributes)
            for title, value in ((t, own) for t, own in data.items() if own not in (None, "")):
                key = keys.setdefault((kind, title, _TYPES[type(value)]), f"d{len(keys)}")
                text = "true" if value is True else str(value)
                etree.SubElement(element, "data", key=key).text = text
        except ValueError:
            raise NotKeptError(f"XML has no place for a character of {attributes!r:.160}") from None
    for (kind, title, name), key in keys.items():
        declared = {"id": key, "for": kind, "attr.name": title, "attr.type": name}
        graph.addprevious(etree.Element("key", declared))
    content = etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True)
    check_reads_back(content, ".graphml", ReadOptions(), states_of(facts))
    return content


def _nodes(facts: KnowledgeBase) -> Iterator[Part]:
    types, texts, names = facts.types, facts.texts, facts.names
    numbers = facts.attributes.to_dict("index")
    for entity in dict.fromkeys([*facts.entities, *facts.false.entities, *types, *texts, *numbers]):
        name = names.get(entity, "")
        data = {
            "type": "|".join(map(str, types.get(entity, ()))),
            "name": name,
            "description": texts.get(entity, "").removeprefix(name).removeprefix(", ").strip(),
        }
        own = {str(t): float(x) for t, x in numbers.get(entity, {}).items() if not math.isnan(x)}
        yield "node", {"id": str(entity)}, data | {t + " (2)" * (t in data): own[t] for t in own}


def _edges(facts: KnowledgeBase, is_false: bool = False) -> Iterator[Part]:
    """Yield an edge for each row, or for each mention of it."""
    table, sure = table_of(facts), facts.confidence
    dates, times = table.dates, {}
    if dates:
        spans = {"start_time": dates.starts, "end_time": dates.ends}
        times = spans if dates.has_ends else {"time": dates.starts}
    for row, fact in enumerate(facts):
        if len(fact) != 3:
            raise NotKeptError(f"an edge cannot state {fact!r:.160}")
        data: dict[str, Any] = {"relation": str(fact[1]), "negated": is_false or None}
        data["confidence"] = None if sure is None else float(sure[row])
        data |= {t: time_text(own[row], dates.is_calendar) for t, own in times.items() if dates}
        for text, weight, sources in table.annotations.provenance.get(
            fact, [Mention("", None, ())]
        ):
            said = {"description": text, "weight": weight, "source_id": SEPARATOR.join(sources)}
            yield "edge", {"source": str(fact[0]), "target": str(fact[2])}, data | said
