"""Turning the tree of an older format into that of the next."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

Node = dict[str, Any]

_RENAMED = {"target": "role_model", "calibration": "platt_scaler"}
_RATES = (
    *("size", "answers_per_source", "sources_per_answer", "self_loop_rate", "base_rate"),
    *("surest_rule", "explained", "graph_facts", "graph_entities", "graph_roles"),
)


def migrate(tree: Any, version: int) -> Any:
    """Return a tree in the present format."""
    return _from_format_1(tree) if version == 1 else tree


def _from_format_1(node: Any) -> Any:
    """Only rankers differ. Inner nodes are rewritten first."""
    if isinstance(node, list):
        return [item if type(item) is str else _from_format_1(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {name: _from_format_1(field) for name, field in node.items()}
    node["kind"] = _RENAMED.get(node["kind"], node["kind"])
    if node["kind"] == "rules":  # it kept no counts, and did not allow for the search
        node |= {"adjusted": node["confidence"]} | dict.fromkeys(("support", "cases"), _zeros(node))
    elif node["kind"] == "role_model":
        given = zip(_RATES, [*node["rates"]["items"], *[0.0] * 6], strict=True)
        node["rates"] = {"kind": "rates", "id": -1, **dict(given)}
    elif node["kind"] == "settings":
        node["blend"] = _dict(_format_1()["blend"])
    elif node["kind"] == "ranker" and node["state"] is not None:
        node["params"]["keys"].append("text")  # it read none
        node["params"]["values"].append(False)
        state = dict(zip(node["state"]["keys"], node["state"]["values"], strict=True))
        columns = _format_1()
        old, rerankers = state.pop("dossier"), state.pop("assessors")
        extra = [n.format_map(group) for group in old["extras"] for n in columns[group["kind"]]]
        for kind, reranker in zip(rerankers["keys"], rerankers["values"], strict=True):
            _name_columns(reranker, columns[kind]["inputs"] + extra, columns[kind]["cues"])
        state |= {"tuned": False, "beats_popularity": None, "relation_quality": None}
        node["state"] = _dict(state | {"evidence": _evidence(old), "rerankers": rerankers})
    return node


def _name_columns(node: Node, inputs: list[str], cues: list[str]) -> None:
    reranker, calibrator = node.pop("judge"), node.pop("appraiser")
    node["kind"], node["scaler"] = "calibrated_reranker", node.pop("calibration")
    node["reranker"] = reranker | {"kind": "reranker", "columns": _tuple(inputs)}
    node["calibrator"] = calibrator | {"kind": "pu_calibrator", "columns": _tuple(cues)}


def _evidence(old: Node) -> Node:
    def group(name: str, params: Node, state: Node) -> Node:
        return {"kind": f"{name}_group", "params": _dict(params), "state": _dict(state), "id": -1}

    def pick(node: Node, *names: str) -> Node:
        return {name: node[name] for name in names}

    makers = {
        "type_evidence": lambda node: group("types", {}, pick(node, "types", "tables")),
        "number_evidence": lambda node: group("numbers", {}, pick(node, "scales")),
        "model_evidence": lambda node: group("model", pick(node, "model", "number"), {}),
    }
    state = {"roles": old["targets"], "seed": old["seed"]}
    structure = group("structure", pick(old, "settings"), state)
    others = [makers[node["kind"]](node) for node in old["extras"]]
    return {"kind": "evidence", "structure": structure, "others": others, "id": old["id"]}


@cache
def _format_1() -> Node:
    """Return what format 1 left to the code: the names of the columns, and the blend."""
    return json.loads(files(__package__).joinpath("format1.json").read_text())


def _zeros(rules: Node) -> Node:
    return {"kind": "zeros", "like": rules["confidence"]}


def _dict(items: Node) -> Node:
    return {"kind": "dict", "keys": list(items), "values": list(items.values())}


def _tuple(items: list[Any]) -> Node:
    return {"kind": "tuple", "items": items}
