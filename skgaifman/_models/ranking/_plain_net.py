"""A ReLU net as plain weights, so that scoring needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from skgaifman._utils.kernels import kernel
from skgaifman._utils.types import Floats

#: Inputs that one pass over a row's sums takes in.
_STRIDE = 8
#: Bytes in a cache line. A vector that straddles two is loaded twice.
_LINE = 64


def affine(X: Floats, matrix: Floats, bias: Floats) -> Floats:
    """Return ``X @ matrix + bias``. Unlike BLAS, it sums a row alike wherever it is in a batch."""
    X, matrix, bias = (np.ascontiguousarray(part, X.dtype) for part in (X, matrix, bias))
    if matrix.shape != (X.shape[1], len(bias)):
        raise ValueError(f"Weights of shape {matrix.shape} do not fit {X.shape[1]} inputs.")
    out = _aligned(len(X), len(bias), X.dtype)
    _affine(X, matrix, bias, out)
    return out


def _aligned(n_rows: int, n_columns: int, dtype: np.dtype[Any]) -> Floats:
    """Make an empty matrix that starts a cache line, which numpy's need not."""
    size = n_rows * n_columns * dtype.itemsize
    room = np.empty(size + _LINE, dtype=np.uint8)
    return room[-room.ctypes.data % _LINE :][:size].view(dtype).reshape(n_rows, n_columns)


@kernel
def _affine(X: Floats, W: Floats, bias: Floats, out: Floats) -> None:
    whole = len(W) - len(W) % _STRIDE
    for row in range(len(X)):
        x, sums = X[row], out[row]
        for j in range(len(sums)):
            sums[j] = bias[j]
        for i in range(0, whole, _STRIDE):
            a, b, c, d = x[i], x[i + 1], x[i + 2], x[i + 3]
            e, f, g, h = x[i + 4], x[i + 5], x[i + 6], x[i + 7]
            for j in range(len(sums)):
                low = (a * W[i, j] + b * W[i + 1, j]) + (c * W[i + 2, j] + d * W[i + 3, j])
                high = (e * W[i + 4, j] + f * W[i + 5, j]) + (g * W[i + 6, j] + h * W[i + 7, j])
                sums[j] += low + high
        for i in range(whole, len(W)):
            for j in range(len(sums)):
                sums[j] += x[i] * W[i, j]


@dataclass(eq=False)
class PlainNet:
    """The weights of an `EvidenceMLP`, by their names there."""

    weights: dict[str, Floats]

    @cached_property
    def _matrices(self) -> list[Floats]:
        layers = (f"layers.{n}.weight" for n in range((len(self.weights) - 3) // 2))
        matrices = []
        for given in (self.weights[name] for name in ("first.weight", *layers)):
            matrices.append(_aligned(len(given), given.shape[1], np.dtype(np.float32)))
            matrices[-1][:] = given
        return matrices

    def __call__(self, X: Floats, role: int) -> Floats:
        """Return all outputs for float32 rows. A role that was not trained on adds no vector."""
        roles, bias = self.weights["roles"], self.weights["first.bias"]
        x = affine(X, self._matrices[0], roles[role] + bias if role < len(roles) else bias)
        for layer, matrix in enumerate(self._matrices[1:]):
            x = affine(np.maximum(x, 0, out=x), matrix, self.weights[f"layers.{layer}.bias"])
        return x.astype(np.float64)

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
        return tuple(len(matrix) for matrix in self._matrices[1:])
