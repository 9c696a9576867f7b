import pickle

import numpy as np
import pytest
import torch
from scipy import sparse
from sklearn.base import clone
from skorch.callbacks import Callback, EarlyStopping, LRScheduler
from skorch.dataset import ValidSplit

from skgaifman.nn import GaifmanNet

X = sparse.random(700, 30, density=0.2, format="csr", dtype=np.float32, random_state=0).ceil()
Y = X[:, 0].toarray().ravel().astype(int)


@pytest.fixture(scope="module")
def net():
    return GaifmanNet(random_state=0).fit(X, Y)


def test_is_the_papers_net(net):
    w1, b1, w2, b2, w3, b3 = (p.detach().numpy() for p in net.module_.parameters())
    assert (w1.shape, w2.shape, w3.shape) == ((30, 100), (100, 100), (100, 2))
    hidden = 1 / (1 + np.exp(-(X @ w1 + b1)))
    odds = np.exp(1 / (1 + np.exp(-(hidden @ w2 + b2))) @ w3 + b3)
    np.testing.assert_allclose(net.predict_proba(X), odds / odds.sum(1, keepdims=True), atol=1e-5)
    assert net.score(X, Y) > 0.9  # always saying 0 gives 0.8


def test_a_row_scores_the_same_in_any_batch(net):
    together = net.predict_proba(X)
    for rows in (slice(0, 1), slice(3, 10), slice(100, 699)):
        np.testing.assert_array_equal(net.predict_proba(X[rows].toarray()), together[rows])


def test_large_logits_do_not_tie(net):
    sure = pickle.loads(pickle.dumps(net))
    sure.module_.layers[-1].bias.data[1] += 22
    true = sure.predict_proba(X[Y == 1])[:, 1]
    assert (true.astype(np.float32) == 1).all()
    assert len(np.unique(true)) > len(true) / 2


def test_leaves_torchs_global_state_alone(net):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    np.testing.assert_array_equal(clone(net).fit(X, Y).predict_proba(X), net.predict_proba(X))
    assert torch.equal(state, torch.get_rng_state())
    assert torch.get_num_threads() == threads


def test_skorchs_parameters_apply():
    net = GaifmanNet(train_split=ValidSplit(4), callbacks=[EarlyStopping()], max_epochs=2)
    net = clone(net.set_params(module__hidden_units=(7,))).fit(X, Y)
    assert net.module_.weight.shape == (30, 7)
    assert len(net.history[:, "valid_loss"]) == 2


class Rates(Callback):
    def on_batch_end(self, net, **kwargs):
        net.history.record("rate", net.optimizer_.param_groups[0]["lr"])


@pytest.mark.parametrize(
    ("schedules", "rates"),
    [
        ([], [0.8, 0.6, 0.4, 0.2]),
        ([LRScheduler("StepLR", step_size=2, gamma=0.5)], [0.8, 0.8, 0.4, 0.4]),
        ([("own", LRScheduler("ExponentialLR", gamma=0.5))], [0.8, 0.4, 0.2, 0.1]),
    ],
)
def test_the_rate_falls_unless_the_user_has_a_schedule(schedules, rates):
    net = GaifmanNet(lr=0.8, max_epochs=4, batches_per_epoch=(1, 1))
    net.set_params(callbacks=[*schedules, Rates()]).fit(X, Y)
    assert net.history[:, "rate"] == pytest.approx(rates)


def test_further_training_starts_at_the_full_rate():
    net = GaifmanNet(lr=0.8, max_epochs=2, batches_per_epoch=(1, 1), callbacks=[Rates()])
    assert net.fit(X, Y).partial_fit(X, Y).history[:, "rate"] == pytest.approx([0.8, 0.4] * 2)


def test_an_interrupt_is_not_swallowed():
    class Interrupt(Callback):
        def on_batch_end(self, net, **kwargs):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        GaifmanNet(callbacks=[Interrupt()]).fit(X, Y)


def test_bad_input(net):
    with pytest.raises(ValueError, match="X has 29 features, but GaifmanNet is expecting 30"):
        net.predict_proba(X[:, 1:])
    with pytest.raises(ValueError, match="y must hold a 0 or a 1"):
        GaifmanNet().fit(X, Y + 1)


@pytest.mark.parametrize(("n_rows", "width", "batches"), [(5, 9, 8), (400, 9, 150), (400, 900, 40)])
def test_narrow_input_gets_more_steps(n_rows, width, batches):
    net = GaifmanNet(batch_size=2, max_epochs=1).fit(
        np.ones((n_rows, width)), np.arange(n_rows) % 2
    )
    assert net.history[-1, "train_batch_count"] == batches
