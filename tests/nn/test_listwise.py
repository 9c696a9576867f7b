import numpy as np
import pytest
import torch

from skgaifman.nn import ListwiseLoss, ListwiseNet


def test_the_loss_worked_out_by_hand():
    scores = torch.tensor([[2.0, 3.0, 1.0, 0.5, 99.0]]).log()
    targets = torch.tensor([[1.0, 1.0, -1.0, -4.0, 0.0]])  # the rivals weigh 1 + 4 * 0.5
    listwise = -np.log(2 / 5) - np.log(3 / 6)
    pointwise = -np.log(2 / 3) - np.log(3 / 4) - np.log(1 / 2) - 4 * np.log(2 / 3)
    assert ListwiseLoss(0.5)(scores, targets).item() == pytest.approx(listwise + pointwise / 2)


def test_each_role_can_weigh_a_column_its_own_way():
    rng = np.random.default_rng(0)
    X, roles = rng.normal(size=(600, 5, 2)).astype(np.float32), np.arange(600) % 2
    best = (X[..., 0] * (1 - 2 * roles[:, None])).argmax(axis=1)
    targets = np.where(np.arange(5) == best[:, None], 1, -1).astype(np.float32)
    net = ListwiseNet(max_epochs=20, random_state=0).fit_lists(X, roles, targets, n_roles=2)
    rows = np.array([[-1, 0], [1, 0]], dtype=np.float32)
    assert (net.score_rows(rows, 0).argmax(), net.score_rows(rows, 1).argmax()) == (1, 0)
    flat = X.reshape(-1, 2)
    np.testing.assert_array_equal(
        net.score_rows(flat, 1)[700:703], net.score_rows(flat[700:703], 1)
    )
