"""Training without torch, against torch."""

import numpy as np
import pytest
import torch

from skgaifman._models.ranking._descent import Batch, descend, differentiate
from skgaifman._models.ranking._plain_net import PlainNet
from skgaifman.nn import EvidenceMLP, ListwiseLoss


@pytest.fixture
def case():
    rng = np.random.default_rng(0)
    X, roles = rng.normal(size=(9, 6, 7)).astype(np.float32), rng.integers(3, size=9)
    targets = rng.choice(np.float32([1, 0.5, 0, -1, -1, -4]), (9, 6))
    targets[0] = [1, 0, 0, 0, 0, 0]
    module = EvidenceMLP(7, 4, (8, 5))
    net = PlainNet({name: w.numpy().copy() for name, w in module.state_dict().items()})

    def loss():
        scores = module(torch.tensor(X), torch.tensor(roles))
        return ListwiseLoss()(scores, torch.tensor(targets))

    return net, Batch(X[targets != 0], roles, targets, 0.01), module, loss


def test_the_gradients_are_torch_s(case):
    net, batch, module, loss = case
    gradients = {name: np.full_like(w, np.nan) for name, w in net.weights.items()}
    differentiate(net, batch, gradients)
    loss().backward()
    for name, weights in module.named_parameters():
        np.testing.assert_allclose(gradients[name], weights.grad, atol=1e-6)


def test_the_steps_are_adam_s(case):
    net, batch, module, loss = case
    optimizer = torch.optim.Adam(module.parameters(), batch.rate)
    for _ in range(5):
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()
    found = descend(net, [batch] * 5, pull=0).weights
    for name, weights in module.state_dict().items():
        np.testing.assert_allclose(found[name], weights, atol=1e-4)


def test_the_decay_pulls_towards_the_start(case):
    net, batch, *_ = case

    def distance(pull):
        found = descend(net, [batch] * 30, pull).weights
        return abs(found["first.weight"] - net.weights["first.weight"]).mean()

    assert 0 < 2 * distance(50) < distance(0)
