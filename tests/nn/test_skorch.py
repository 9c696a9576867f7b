"""skorch's callbacks and classifiers, in each place where a net can stand."""

import numpy as np
import pytest
import torch
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from skorch import NeuralNetBinaryClassifier, NeuralNetClassifier
from skorch.callbacks import EarlyStopping, LRScheduler
from skorch.dataset import ValidSplit

from skgaifman import (
    GaifmanClassifier,
    GaifmanRanker,
    GaifmanTransformer,
    KBCompletionScorer,
    add_negatives,
)
from skgaifman.nn import GaifmanNet, ListwiseNet
from tests.models.test_classifier import FAMILY, SKORCH, Module
from tests.nn.test_paper import X, Y

MISSING = [("c0", "child_of", "p0")]


def stopping(**options):
    """No epoch but the first counts as a gain, so training ends after the third."""
    return [EarlyStopping(patience=2, threshold=1e9, threshold_mode="abs", **options)]


def binary(**options):
    return NeuralNetBinaryClassifier(Module, module__n_outputs=1, **SKORCH | options)


@pytest.mark.parametrize(
    ("options", "n_rows", "n_valid"),
    [
        ({"callbacks": stopping()}, 700, 140),
        ({"callbacks": stopping()}, 30, 30),
        ({"callbacks": stopping(monitor="valid_acc", lower_is_better=False)}, 700, 140),
        ({"callbacks": stopping(), "train_split": ValidSplit(2)}, 700, 350),
        ({"callbacks": stopping(monitor="train_loss")}, 700, 0),
        ({"callbacks": [LRScheduler("ReduceLROnPlateau", monitor="valid_loss")]}, 700, 140),
    ],
)
def test_a_callback_gets_the_rows_that_it_monitors(options, n_rows, n_valid):
    net = GaifmanNet(max_epochs=4, random_state=0, **options).fit(X[:n_rows], Y[:n_rows])
    assert len(net.history) == (3 if isinstance(net.callbacks[0], EarlyStopping) else 4)
    assert sum(b.get("valid_batch_size", 0) for b in net.history[-1, "batches"]) == n_valid


def test_early_stopping_gives_back_the_best_epoch():
    first, stopped = (
        GaifmanNet(max_epochs=n, callbacks=stopping(load_best=True), random_state=0).fit(X, Y)
        for n in (1, 9)
    )
    np.testing.assert_array_equal(stopped.predict_proba(X), first.predict_proba(X))


@pytest.mark.parametrize(
    "net",
    [
        GaifmanNet(),
        GaifmanNet(train_split=ValidSplit(5, stratified=True)),
        NeuralNetClassifier(Module, criterion=torch.nn.CrossEntropyLoss, **SKORCH),
        binary(),
    ],
    ids=["shipped", "split", "own", "binary"],
)
def test_early_stopping_in_the_classifier_even_for_one_fact(net):
    model = GaifmanClassifier(net.set_params(callbacks=stopping()), w=4, random_state=0)
    model.fit([*FAMILY, ("p1", "likes", "p2")])
    assert [len(net.history) for net in model.estimators_.values()] == [3, 3, 3]
    assert model.score(MISSING) == 1


def test_validating_moves_no_weight_of_the_listwise_net():
    lists = np.random.default_rng(0).normal(size=(9, 2, 3)).astype("f"), np.zeros(9)
    arguments = *lists, np.tile(np.float32([1, -1]), (9, 1)), 1
    net = ListwiseNet(max_epochs=3, batches_per_epoch=(1, 1), random_state=0)
    start = net.fit_lists(*arguments)._get_weights()
    plain = net.fit_lists(*arguments, start).score_rows(lists[0][0], 0)
    net.set_params(callbacks=stopping()).fit_lists(*arguments, start)
    assert len(net.history[:, "valid_loss"]) == 3
    np.testing.assert_array_equal(net.score_rows(lists[0][0], 0), plain)


@pytest.mark.parametrize(
    "model",
    [
        GaifmanClassifier(make_pipeline(StandardScaler(), binary(max_epochs=3)), random_state=0),
        GaifmanRanker(make_pipeline(MaxAbsScaler(), binary(max_epochs=3)), random_state=0),
        GaifmanRanker(ListwiseNet(callbacks=stopping()), random_state=0),
    ],
    ids=["classifier", "ranker", "listwise"],
)
def test_as_a_base_model(model):
    assert model.fit(FAMILY).rank(("c0", "child_of", ...)).entity[0] == "p0"


def test_a_binary_net_after_the_transformer():
    torch.manual_seed(0)
    rows, y = add_negatives(FAMILY, random_state=0)
    pipe = make_pipeline(GaifmanTransformer(random_state=0), binary(callbacks=[EarlyStopping()]))
    assert KBCompletionScorer(FAMILY)(pipe.fit(rows, y.astype("float32")), MISSING) == 1
