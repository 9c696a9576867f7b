"""Values as a tree of JSON. A node that is not plain JSON is a dict with one ``kind``."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from skgaifman._graph import label_array
from skgaifman._models.persistence import _base_models
from skgaifman._models.persistence._classifier_records import CLASSIFIER_RECORDS
from skgaifman._models.persistence._entity_records import ENTITY_RECORDS
from skgaifman._models.persistence._graph_records import GRAPH_RECORDS
from skgaifman._models.persistence._program_records import PROGRAM_RECORDS
from skgaifman._models.persistence._ranker_records import RANKER_RECORDS
from skgaifman._models.persistence._record import Record
from skgaifman.logic import Formula, parse

RECORDS = GRAPH_RECORDS | CLASSIFIER_RECORDS | ENTITY_RECORDS | RANKER_RECORDS | PROGRAM_RECORDS
BY_CLASS = {record.cls: kind for kind, record in RECORDS.items()}
#: Arrays start at multiples of this, as kernels assume.
ALIGNMENT = 16
_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_NUMERIC = "biufU"


class Packer:
    """Turns values into nodes, and gathers the bytes of their arrays."""

    def __init__(self) -> None:
        self.blob = bytearray()
        self._seen: dict[int, tuple[int, Any]] = {}  # holds each value, so that no id is reused

    def pack(self, value: Any) -> Any:
        """Return a value's node."""
        if isinstance(value, np.generic) and value.dtype.kind in _NUMERIC:
            value = value.item()
        if value is None or type(value) in (str, bool, int):
            return value
        if type(value) is float:
            return value if math.isfinite(value) else {"kind": "float", "text": str(value)}
        if type(value) is list:
            return [item if type(item) is str else self.pack(item) for item in value]
        if id(value) in self._seen:
            return {"kind": "same", "as": self._seen[id(value)][0]}
        kind, fields = self._split(value)
        node = {"kind": kind, **{name: self.pack(field) for name, field in fields.items()}}
        if kind in RECORDS:
            node["id"] = len(self._seen)
            self._seen[id(value)] = node["id"], value
        return node

    def _split(self, value: Any) -> tuple[str, dict[str, Any]]:
        if type(value) in BY_CLASS:
            return BY_CLASS[type(value)], RECORDS[BY_CLASS[type(value)]].split(value)
        if type(value) in _COLLECTIONS.values():
            return type(value).__name__, {"items": list(value)}
        if isinstance(value, dict):
            return "dict", {"keys": list(value), "values": list(value.values())}
        if isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 1:
            return "labels", {"items": value.tolist()}
        if isinstance(value, np.ndarray) and value.dtype.kind in _NUMERIC:
            self.blob += bytes(-len(self.blob) % ALIGNMENT)
            start, little = len(self.blob), value.dtype.newbyteorder("<")
            self.blob += value.astype(little, copy=False).tobytes()
            return "array", {"dtype": little.str, "shape": list(value.shape), "start": start}
        if isinstance(value, bytes):
            return "bytes", {"array": np.frombuffer(value, np.uint8)}
        if isinstance(value, sparse.csr_matrix):
            return "csr", {"parts": (value.data, value.indices, value.indptr), "shape": value.shape}
        if isinstance(value, pd.DataFrame):
            return "frame", {"columns": {name: part.to_numpy() for name, part in value.items()}}
        if isinstance(value, Formula):
            return "formula", {"text": str(value)}
        if not hasattr(value, "fit"):
            raise TypeError(
                f"A model file cannot hold {value!r:.80}, a {type(value).__name__}. Use text, "
                f"numbers or tuples of those as labels and parameters. {_base_models.WAY_OUT}"
            )
        return _base_models.split(value)


class Unpacker:
    """Undoes `Packer`. It builds only the kinds of value that are named in this package."""

    def __init__(self, blob: bytearray, more: dict[str, Record]) -> None:
        self._blob, self._records = blob, RECORDS | more
        self.kinds: set[str] = set()  # of the records that were met
        self._seen: dict[int, Any] = {}

    def unpack(self, node: Any) -> Any:
        """Return a node's value."""
        if isinstance(node, list):
            return [item if type(item) is str else self.unpack(item) for item in node]
        if not isinstance(node, dict):
            return node
        fields = {name: self.unpack(field) for name, field in node.items()}
        kind = fields.pop("kind")
        if kind in self._records:
            self.kinds.add(kind)
            number = fields.pop("id")
            self._seen[number] = self._records[kind].join(fields)
            return self._seen[number]
        return self._join(kind, fields)

    def _join(self, kind: str, fields: dict[str, Any]) -> Any:
        match kind:
            case "same":
                return self._seen[fields["as"]]
            case "float":
                return float(fields["text"])
            case "tuple" | "set" | "frozenset":
                return _COLLECTIONS[kind](fields["items"])
            case "dict":
                return dict(zip(fields["keys"], fields["values"], strict=True))
            case "labels":
                return label_array(fields["items"])
            case "array":
                return self._array(np.dtype(fields["dtype"]), fields["shape"], fields["start"])
            case "bytes":
                return fields["array"].tobytes()
            case "csr":
                matrix = sparse.csr_matrix(fields["parts"], fields["shape"])
                matrix.check_format(full_check=True)
                return matrix
            case "frame":
                return pd.DataFrame(fields["columns"])
            case "formula":
                return parse(fields["text"])
        return _base_models.join(kind, fields)

    def _array(self, dtype: np.dtype, shape: list[int], start: int) -> np.ndarray:
        if dtype.kind not in _NUMERIC or start % ALIGNMENT or min(shape, default=0) < 0:
            raise ValueError(f"an array of {dtype} at byte {start}")
        flat = np.frombuffer(self._blob, dtype, math.prod(shape), start)
        return flat.reshape(shape).astype(dtype.newbyteorder("="), copy=False)
