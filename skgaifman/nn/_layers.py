"""Layers that draw from a given generator, since torch's global one is shared by all threads."""

import torch
from torch import nn


def weights(n_inputs: int, n_outputs: int, bound: float, generator: torch.Generator) -> nn.Parameter:
    """Make a matrix that is uniform within ``bound`` of zero."""
    return nn.Parameter(torch.empty(n_inputs, n_outputs).uniform_(-bound, bound, generator=generator))


class Dense(nn.Module):
    """An affine layer with Glorot's initial weights."""

    def __init__(self, n_inputs: int, n_outputs: int, generator: torch.Generator) -> None:
        super().__init__()
        self.weight = weights(n_inputs, n_outputs, (6 / (n_inputs + n_outputs)) ** 0.5, generator)
        self.bias = nn.Parameter(torch.zeros(n_outputs))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.addmm(self.bias, x, self.weight)
