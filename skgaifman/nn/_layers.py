"""Layers. They draw from a given generator, since all threads share torch's global one."""

from typing import Any

import torch
from scipy import sparse
from torch import nn

from skgaifman._utils.types import Floats, Ints


def weights(
    n_inputs: int, n_outputs: int, bound: float, generator: torch.Generator
) -> nn.Parameter:
    """Make a matrix that is uniform within ``bound`` of zero."""
    return nn.Parameter(
        torch.empty(n_inputs, n_outputs).uniform_(-bound, bound, generator=generator)
    )


class Dense(nn.Module):
    """An affine layer with Glorot's initial weights."""

    def __init__(self, n_inputs: int, n_outputs: int, generator: torch.Generator) -> None:
        super().__init__()
        self.weight = weights(n_inputs, n_outputs, (6 / (n_inputs + n_outputs)) ** 0.5, generator)
        self.bias = nn.Parameter(torch.zeros(n_outputs))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.addmm(self.bias, x, self.weight)


class SparseProduct(torch.autograd.Function):
    """A CSR matrix times dense weights.

    The gradient is the same product with the transpose, which takes half as long as what
    torch derives for ``embedding_bag``.
    """

    @staticmethod
    def forward(ctx: Any, weight: torch.Tensor, values: Floats, indices: Ints, indptr: Ints) -> Any:
        ctx.csr, ctx.shape = (values, indices, indptr), (len(indptr) - 1, len(weight))
        return _multiply(values, indices, indptr, weight.detach())

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> Any:
        X = sparse.csr_matrix(ctx.csr, ctx.shape).tocsc()
        return _multiply(X.data, X.indices, X.indptr, gradients[0]), None, None, None


def _multiply(values: Floats, indices: Ints, indptr: Ints, dense: torch.Tensor) -> torch.Tensor:
    weights, columns, offsets = (
        torch.from_numpy(part).to(dense.device) for part in (values, indices, indptr)
    )
    return nn.functional.embedding_bag(
        columns, dense, offsets, mode="sum", per_sample_weights=weights, include_last_offset=True
    )
