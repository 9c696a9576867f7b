"""Training a `PlainNet` on as `ListwiseNet` would, but without torch.

Importing torch and its optimisers takes longer than all of this, and a third of a gigabyte.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from skgaifman._models.ranking._plain_net import PlainNet
from skgaifman._utils.parallel import serial_blas
from skgaifman._utils.types import Floats, Ints

#: The weight of the logistic loss beside the softmax loss, as in `ListwiseLoss`.
POINTWISE = 0.02
#: Adam's usual constants.
MOMENTUM, SQUARES_MOMENTUM, EPSILON = 0.9, 0.999, 1e-8


class Batch(NamedTuple):
    """Some lists, and the rate of their step."""

    inputs: Floats  # a row for each target that is not 0
    roles: Ints
    targets: Floats  # by list and place: a weight, which is negative for a wrong candidate
    rate: float


def descend(start: PlainNet, batches: Iterable[Batch], pull: float) -> PlainNet:
    """Take a step of AdamW for each batch. The weight decay ``pull`` goes towards ``start``."""
    origin = np.concatenate([array.ravel() for array in start.weights.values()])
    values, (slopes, means, squares) = origin.copy(), np.zeros((3, len(origin)), np.float32)
    net, gradients = PlainNet(_views(values, start)), _views(slopes, start)
    with serial_blas():
        for step, batch in enumerate(batches, start=1):
            differentiate(net, batch, gradients)
            means += (1 - MOMENTUM) * (slopes - means)
            # The floor spares the slow arithmetic of denormal numbers.
            squares += (1 - SQUARES_MOMENTUM) * (slopes * slopes + EPSILON**3 - squares)
            means[abs(means) < EPSILON**3] = 0
            spread = np.sqrt(squares / (1 - SQUARES_MOMENTUM**step)) + EPSILON
            values -= batch.rate * (
                means / (1 - MOMENTUM**step) / spread + pull * (values - origin)
            )
    return PlainNet({name: array.copy() for name, array in net.weights.items()})


def _views(values: Floats, like: PlainNet) -> dict[str, Floats]:
    """Cut one array into the shapes of a net's weights."""
    parts = iter(np.split(values, np.cumsum([array.size for array in like.weights.values()])))
    return {name: next(parts).reshape(array.shape) for name, array in like.weights.items()}


def differentiate(net: PlainNet, batch: Batch, gradients: dict[str, Floats]) -> None:
    """Write the gradient of `ListwiseLoss` by each of a net's weights."""
    weights, layers, at = net.weights, net.layer_names, np.nonzero(batch.targets)
    inputs = [batch.inputs]
    x = batch.inputs @ weights["first.weight"]
    x += (weights["roles"][batch.roles] + weights["first.bias"])[at[0]]
    for layer in layers[1:]:
        inputs.append(np.maximum(x, 0, out=x))
        x = x @ weights[f"{layer}.weight"]
        x += weights[f"{layer}.bias"]
    scores = np.zeros(batch.targets.shape)
    scores[at] = x[:, 0]
    slopes = _loss_slopes(scores, batch.targets)[at].astype(np.float32)[:, None]
    for layer, given in zip(layers[::-1], inputs[::-1], strict=True):
        np.matmul(given.T, slopes, out=gradients[f"{layer}.weight"])
        np.matmul(np.ones(len(given), np.float32), slopes, out=gradients[f"{layer}.bias"])
        if layer != "first":
            slopes = np.dot(slopes, weights[f"{layer}.weight"].T)
            slopes *= given > 0
    roles, owners = np.unique(batch.roles, return_inverse=True)
    gradients["roles"][:] = 0
    gradients["roles"][roles] = (owners[at[0]] == np.arange(len(roles))[:, None]) @ slopes


def _loss_slopes(scores: Floats, targets: Floats) -> Floats:
    """Differentiate the loss of some lists by their scores."""
    right, wrong = np.maximum(targets, 0), np.maximum(-targets, 0)
    odds = np.exp(scores - scores.max(axis=1, keepdims=True)) + 1e-200
    rivals = (wrong * odds).sum(axis=1, keepdims=True)
    pulls = right / (rivals + odds)
    listwise = wrong * odds * pulls.sum(axis=1, keepdims=True) - pulls * rivals
    slopes = (listwise + POINTWISE * (abs(targets) * expit(scores) - right)) / len(scores)
    return slopes * (abs(slopes) > EPSILON**2)
