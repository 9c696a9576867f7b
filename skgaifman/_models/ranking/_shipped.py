"""The weights that ship with the package. ``python -m training`` makes them."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from skgaifman._models.ranking._plain_net import PlainNet
from skgaifman._models.ranking._platt import PlattScaler
from skgaifman._models.ranking._reranker import Reranker
from skgaifman.evidence import KINDS

WEIGHTS = Path(__file__).with_name("weights.npz")


class ShippedNets(NamedTuple):
    """The nets of one kind of relation."""

    reranker: Reranker
    scaler: PlattScaler  # of its scores
    calibration: PlainNet  # reads the reranker's standardised columns, and last its score

    def restricted(self, columns: tuple[str, ...]) -> "ShippedNets":
        """Drop the columns that a graph does not have, such as those of types."""
        own = self.reranker.columns
        kept = tuple(name for name in columns if name in own)
        calibration = self.calibration.reading([*map(own.index, kept), len(own)])
        return ShippedNets(self.reranker.reading(kept), self.scaler, calibration)


class Shipped(NamedTuple):
    """All of the weights."""

    blend: dict[str, float]
    nets: dict[str, ShippedNets]  # by kind of relation

    def write(self, path: Path) -> None:
        """Save plain arrays, with the names of their columns."""
        arrays: dict[str, Any] = {f"blend/{name}": value for name, value in self.blend.items()}
        for kind, (reranker, scaler, calibration) in self.nets.items():
            named = {
                "inputs": {k: getattr(reranker, k) for k in ("columns", "center", "scale")},
                "reranker": reranker.models[0].weights,
                "scaler": scaler._asdict(),
                "calibration": calibration.weights,
            }
            arrays |= {f"{kind}/{p}/{k}": v for p, some in named.items() for k, v in some.items()}
        np.savez(path, **arrays)


@cache
def load_shipped(path: Path = WEIGHTS) -> Shipped:
    """Undo `Shipped.write`."""
    with np.load(path) as file:
        arrays = dict(file)

    def under(prefix: str) -> dict[str, Any]:
        return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}

    def nets(kind: str) -> ShippedNets:
        inputs, net = under(f"{kind}/inputs/"), PlainNet(under(f"{kind}/reranker/"))
        return ShippedNets(
            Reranker(tuple(inputs["columns"].tolist()), [net], inputs["center"], inputs["scale"]),
            PlattScaler(**{k: float(v) for k, v in under(f"{kind}/scaler/").items()}),
            PlainNet(under(f"{kind}/calibration/")),
        )

    blend = {name: float(weight) for name, weight in under("blend/").items()}
    return Shipped(blend, {kind: nets(kind) for kind in KINDS})
