"""The shipped ranking net as plain weights, so that scoring with a loaded model needs no torch."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from skgaifman._utils.kernels import kernel
from skgaifman._utils.types import Floats

#: Inputs that one pass over a row's sums takes in.
_STRIDE = 8
#: Bytes in a cache line. A vector that straddles two is loaded twice.
_LINE = 64


def affine(X: Floats, matrix: Floats, bias: Floats) -> Floats:
    """Return ``X @ matrix + bias``. Unlike BLAS, it sums a row alike wherever it is in a batch."""
    X, bias = (np.ascontiguousarray(part, X.dtype) for part in (X, bias))
    if matrix.shape != (X.shape[1], len(bias)):
        raise ValueError(f"Weights of shape {matrix.shape} do not fit {X.shape[1]} inputs.")
    weights, out = (_aligned(n, len(bias), X.dtype) for n in (len(matrix), len(X)))
    weights[:] = matrix
    _affine(X, weights, bias, out)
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
    net: Any = None  # the fitted `ListwiseNet`, unless the weights were loaded from a file

    def score_rows(self, X: Floats, role: int) -> Floats:
        """Score candidates of one role, given as float32 of shape (rows, features)."""
        weights = self.weights
        x = affine(X, weights["first.weight"], weights["roles"][role] + weights["first.bias"])
        for layer in range((len(weights) - 3) // 2):
            np.maximum(x, 0, out=x)
            x = affine(x, weights[f"layers.{layer}.weight"], weights[f"layers.{layer}.bias"])
        return x[:, 0].astype(np.float64)

    def as_net(self, unfitted: Any) -> Any:
        """Return the fitted net, rebuilt if need be from an unfitted one like it."""
        if self.net is None:
            n_features, n_roles = len(self.weights["first.weight"]), len(self.weights["roles"])
            shape = {"n_features": n_features, "n_roles": n_roles}
            self.net = clone(unfitted)._set_weights(shape, self.weights)
        return self.net
