"""A new GraphML file, of facts from another format."""

import math
import re
from collections.abc import Iterable, Iterator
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
_NO_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_TYPES = {bool: "boolean", float: "double", str: "string"}

#: An element's name, its XML attributes, and its data by title.
Part = tuple[str, dict[str, str], dict[str, Any]]


def new_graphml(facts: KnowledgeBase) -> bytes:
    """Write each fact, true or false, as an edge, with all that is known of the nodes."""
    states, symmetric = states_of(facts), facts.constraints.symmetric
    is_undirected = all(
        c.fact[1] in symmetric and states.get(c.mirror) == states[c] for c in states
    )
    root, keys = etree.Element("graphml", xmlns=_SPACE), dict[tuple[str, str, str], str]()
    graph = etree.SubElement(root, "graph", edgedefault="un" * is_undirected + "directed")
    for kind, attributes, data in (*_nodes(facts), *_edges(facts), *_edges(facts.false, True)):
        if is_undirected and kind == "edge" and attributes["source"] > attributes["target"]:
            continue
        check_labels([*attributes.values(), *data, *data.values()])
        element = etree.SubElement(graph, kind, attributes)
        for title, value in ((t, own) for t, own in data.items() if own not in (None, "")):
            key = keys.setdefault((kind, title, _TYPES[type(value)]), f"d{len(keys)}")
            text = "true" if value is True else str(value)
            etree.SubElement(element, "data", key=key).text = text
    for (kind, title, name), key in keys.items():
        declared = {"id": key, "for": kind, "attr.name": title, "attr.type": name}
        graph.addprevious(etree.Element("key", declared))
    content = etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True)
    check_reads_back(content, ".graphml", ReadOptions(), states)
    return content


def check_labels(labels: Iterable[Any]) -> None:
    """Raise for a text that XML has no way to write."""
    for text in filter(_NO_XML.search, map(str, labels)):
        raise ValueError(f"GraphML cannot hold the control character in {text!r:.120}. Remove it.")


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
