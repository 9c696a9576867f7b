"""Turning the tree of an older format into that of the next."""

import json
from importlib.resources import files
from typing import Any

Node = dict[str, Any]

_RENAMED = {"target": "role_model", "calibration": "platt_scaler"}
#: The columns that format 1 left unnamed, by kind of relation and by kind of record.
_COLUMNS = "format1_columns.json"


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
    if node["kind"] == "ranker" and node["state"] is not None:
        state = dict(zip(node["state"]["keys"], node["state"]["values"], strict=True))
        columns = json.loads(files(__package__).joinpath(_COLUMNS).read_text())
        old, rerankers = state.pop("dossier"), state.pop("assessors")
        extra = [n.format_map(group) for group in old["extras"] for n in columns[group["kind"]]]
        for kind, reranker in zip(rerankers["keys"], rerankers["values"], strict=True):
            _name_columns(reranker, columns[kind]["inputs"] + extra, columns[kind]["cues"])
        node["state"] = _dict(state | {"evidence": _evidence(old), "rerankers": rerankers})
    return node


def _name_columns(node: Node, inputs: list[str], cues: list[str]) -> None:
    reranker, calibrator = node.pop("judge"), node.pop("appraiser")
    node["kind"] = "calibrated_reranker"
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


def _dict(items: Node) -> Node:
    return {"kind": "dict", "keys": list(items), "values": list(items.values())}


def _tuple(items: list[Any]) -> Node:
    return {"kind": "tuple", "items": items}
