"""A ReLU net as plain weights, so that scoring needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from skgaifman._utils.kernels import kernel, subkernel
from skgaifman._utils.lanes import N_LANES, add_product, load, store
from skgaifman._utils.types import Floats, Int, Ints

#: Rows whose sums are in registers at once.
_TILE = 6
#: Bytes in a cache line. A vector that straddles two is loaded twice.
_LINE = 64


class _Layers(NamedTuple):
    """Dense layers as the kernel reads them. Outputs are padded to whole vectors."""

    weights: Floats  # by layer, vector of outputs, input and lane
    sizes: Ints  # the number of inputs, and then of each layer's outputs

    @classmethod
    def of(cls, matrices: list[Floats]) -> "_Layers":
        parts = [_padded(m).reshape(len(m), -1, N_LANES).swapaxes(0, 1).ravel() for m in matrices]
        weights = np.concatenate(parts, out=_aligned(sum(map(len, parts))))
        return cls(weights, np.array([len(matrices[0]), *(m.shape[1] for m in matrices)]))


def _padded(array: Floats) -> Floats:
    """Fill the last axis up to whole vectors."""
    n = array.shape[-1]
    padded = np.zeros((*array.shape[:-1], n + -n % N_LANES), np.float32)
    padded[..., :n] = array
    return padded


def _aligned(size: int) -> Floats:
    """Make an empty array that starts a cache line, which numpy's need not."""
    room = np.empty(size + N_LANES, dtype=np.float32)
    return room[-room.ctypes.data % _LINE // room.itemsize :][:size]


@subkernel
def _dense(
    x: Floats, stride: Int, n_inputs: Int, weights: Floats, bias: Floats, least: Any, out: Floats
) -> None:
    """Apply a layer to ``_TILE`` rows, ``stride`` apart. Sums run in the order of the inputs."""
    width = len(bias)
    for j in range(0, width, N_LANES):
        a = b = c = d = e = f = load(bias, j)
        for i in range(n_inputs):
            w = load(weights, j * n_inputs + i * N_LANES)
            a = add_product(a, x[np.uint64(i)], w)
            b = add_product(b, x[np.uint64(i + stride)], w)
            c = add_product(c, x[np.uint64(i + 2 * stride)], w)
            d = add_product(d, x[np.uint64(i + 3 * stride)], w)
            e = add_product(e, x[np.uint64(i + 4 * stride)], w)
            f = add_product(f, x[np.uint64(i + 5 * stride)], w)
        for row, sums in enumerate((a, b, c, d, e, f)):
            store(out, row * width + j, sums, least)


@kernel
def _forward(X: Floats, layers: _Layers, biases: Floats, work: Floats, out: Floats) -> None:
    """Pass rows through all layers. Unlike BLAS, it sums a row alike wherever it is in a batch."""
    for first in range(0, len(X), _TILE):
        n_rows, stride = min(_TILE, len(X) - first), X.shape[1]
        now, then = work[0], work[1]
        for row in range(_TILE):
            source, into = X[first + min(row, n_rows - 1)], now[row * stride :]
            for i in range(stride):
                into[i] = source[i]
        weights, bias = layers.weights, biases
        for layer in range(1, len(layers.sizes)):
            n_inputs, width = layers.sizes[layer - 1], layers.sizes[layer]
            width += -width % N_LANES
            least = np.float32(0 if layer + 1 < len(layers.sizes) else -np.inf)
            _dense(now, stride, n_inputs, weights, bias[:width], least, then)
            weights, bias = weights[n_inputs * width :], bias[width:]
            now, then, stride = then, now, width
        for row in range(n_rows):
            for j in range(out.shape[1]):
                out[first + row, j] = now[row * stride + j]


@dataclass(eq=False)
class PlainNet:
    """The weights of an `EvidenceMLP`, by their names there."""

    weights: dict[str, Floats]

    @property
    def layer_names(self) -> list[str]:
        """What the names of each layer's weights begin with."""
        return ["first", *(f"layers.{n}" for n in range((len(self.weights) - 3) // 2))]

    @cached_property
    def _packed(self) -> tuple[_Layers, Floats]:
        matrices, biases = (
            [self.weights[f"{layer}.{part}"] for layer in self.layer_names]
            for part in ("weight", "bias")
        )
        inputs = [len(matrix) for matrix in matrices[1:]]
        outputs = [matrix.shape[1] for matrix in matrices]
        if inputs != outputs[:-1] or [bias.shape for bias in biases] != [(n,) for n in outputs]:
            raise ValueError("The layers of a net do not fit each other.")
        return _Layers.of(matrices), np.concatenate(list(map(_padded, biases)))

    def __call__(self, X: Floats, role: int) -> Floats:
        """Return all outputs for float32 rows. A role that was not trained on adds no vector."""
        (layers, biases), roles = self._packed, self.weights["roles"]
        if X.shape[1] != layers.sizes[0]:
            raise ValueError(f"A net of {layers.sizes[0]} inputs cannot read {X.shape[1]}.")
        if role < len(roles):
            biases = biases.copy()
            biases[: layers.sizes[1]] += roles[role]
        work = np.empty((2, _TILE * (max(layers.sizes) + N_LANES)), np.float32)
        out = np.empty((len(X), layers.sizes[-1]))
        _forward(np.ascontiguousarray(X, np.float32), layers, biases, work, out)
        return out

    def score_rows(self, X: Floats, role: int) -> Floats:
        """Score candidates of one role, given as float32 of shape (rows, features)."""
        return self(X, role)[:, 0]

    def reading(self, inputs: Sequence[int]) -> "PlainNet":
        """Return the net of some of its inputs, the others being 0. An input of -1 is a new one."""
        first = self.weights["first.weight"]
        return PlainNet(self.weights | {"first.weight": np.pad(first, ((0, 1), (0, 0)))[inputs]})

    def with_roles(self, n_roles: int) -> dict[str, Floats]:
        """Return the weights with a vector for each of so many roles."""
        roles = self.weights["roles"]
        return self.weights | {"roles": np.pad(roles, ((0, n_roles - len(roles)), (0, 0)))}

    @property
    def hidden_units(self) -> tuple[int, ...]:
        """The width of each hidden layer."""
        return tuple(self._packed[0].sizes[1:-1].tolist())
