"""The shipped weights, tuning them, and rebuilding them."""

from itertools import product

import numpy as np
import pytest

from skgaifman import GaifmanRanker, KBCompletionScorer, KnowledgeBase, load, read_facts, save
from skgaifman._graph import graph_of
from skgaifman._models.ranking import _training, _tuning
from skgaifman._models.ranking._plain_net import PlainNet
from skgaifman._models.ranking._shipped import WEIGHTS, load_shipped
from skgaifman.evidence import AGAINST, MeaningEvidence
from skgaifman.evidence.groups._structure import KINDS
from skgaifman.nn import ListwiseNet
from tests.evidence.text.plain import LetterEncoder
from tests.models.test_classifier import FAMILY
from tests.persistence.make_models import graph
from tests.test_package import python


def test_the_weights_are_small_and_name_every_built_in_column():
    assert WEIGHTS.stat().st_size < 2_000_000
    evidence = GaifmanRanker(tune=False, text=LetterEncoder()).fit(graph())._evidence
    for arity, kind in enumerate(["unary", "binary", "wide"], start=1):
        own = set(evidence.columns(arity))
        assert set(load_shipped().rerankers[kind].columns) == own
        # A sentence model's columns reach the probabilities through the reranker's score.
        read = own - set(MeaningEvidence.columns) | {*AGAINST, "score"}
        assert set(load_shipped().fact_nets[kind].columns) == read


def test_the_untuned_way_imports_no_torch(tmp_path):
    (path := tmp_path / "facts.tsv").write_text("".join("\t".join(f) + "\n" for f in FAMILY))
    script = (
        "import sys, skgaifman.cli; skgaifman.cli.main(sys.argv[1:]); print('torch' in sys.modules)"
    )
    printed = python("-c", script, "complete", path).stdout
    assert "child_of" in printed
    assert printed.endswith("False\n")


def test_new_shipped_weights_leave_a_saved_model_as_it_was(ranker, held_out, tmp_path, monkeypatch):
    save(ranker, tmp_path / "m")
    monkeypatch.setattr(_training, "load_shipped", None)
    monkeypatch.setattr("skgaifman._models._ranker.load_shipped", None)
    again = load(tmp_path / "m").with_facts(ranker.graph_)
    np.testing.assert_array_equal(again.predict_proba(held_out), ranker.predict_proba(held_out))


def test_tuning_is_kept_where_it_wins(data_home):
    parts = [
        read_facts(data_home / "nations" / f"{name}.tsv") for name in ("train", "valid", "test")
    ]
    scorer = KBCompletionScorer(parts[0] | parts[1] | parts[2])
    tuned, shipped = (GaifmanRanker(tune=t, random_state=0).fit(parts[0]) for t in ("auto", False))
    assert (tuned.tuned_, shipped.tuned_) == (True, False)
    # The gain is about .01 on both parts, which have 200 facts each.
    assert scorer(tuned, parts[1] | parts[2]) > scorer(shipped, parts[1] | parts[2]) + 0.005


def test_tuning_is_dropped_where_it_loses(train, held_out, monkeypatch):
    monkeypatch.setattr(_tuning, "FULL", _tuning.Effort(1000, 2))
    tune = _training.tune_reranker

    def spoiled(*arguments):
        (reranker := tune(*arguments)).models[0].weights["layers.1.weight"] *= -1
        return reranker

    monkeypatch.setattr(_training, "tune_reranker", spoiled)
    model = GaifmanRanker(tune=True, random_state=0).fit(train)
    assert not model.tuned_
    shipped = load_shipped().rerankers["binary"].models[0].weights["layers.1.weight"]
    assert model.estimators_[0].weights["layers.1.weight"] is shipped


def test_the_weight_decay_pulls_towards_the_start():
    start = load_shipped().rerankers["binary"].models[0].with_roles(1)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 4, len(start["first.weight"]))).astype(np.float32)
    targets = np.tile(np.float32([1, -1, -1, -1]), (50, 1))

    def distance(pull):
        net = ListwiseNet(max_epochs=2, optimizer__weight_decay=pull, random_state=0)
        net.set_params(module__hidden_units=PlainNet(start).hidden_units)
        weights = net.fit_lists(X, np.zeros(50), targets, 1, start)._get_weights()
        return abs(weights["first.weight"] - start["first.weight"]).mean()

    assert 0 < 2 * distance(100) < distance(0) < abs(start["first.weight"]).mean()


@pytest.mark.parametrize(
    ("n_entities", "n_facts", "is_unusual", "tunes"),
    [
        (900, 2000, False, False),
        (900, 2000, True, True),
        (30, 2000, False, True),
        (9000, 20_000, False, True),
    ],
)
def test_auto_tunes_large_dense_and_unusual_graphs(n_entities, n_facts, is_unusual, tunes):
    rows = np.random.default_rng(0).integers([n_entities, 9, n_entities], size=(n_facts, 3))
    graph = graph_of(KnowledgeBase(rows))
    assert (_tuning.choose_effort(graph, n_facts, "auto", is_unusual) is not None) == tunes
    assert _tuning.choose_effort(graph, n_facts, False, is_unusual) is None


def test_the_weights_can_be_rebuilt_and_the_rebuild_resumes(tmp_path, monkeypatch):
    from training import __main__ as rebuild
    from training import blend, collect, corpus, fact_net, facts, nets

    few = {
        n: corpus.FAMILIES[n]._replace(n_graphs=3, sizes=(150, 250), text=(0, 0))
        for n in ("unary-worlds", "wide-worlds", "noise")
    }
    for module in (collect, corpus, facts):
        monkeypatch.setattr(module, "FAMILIES", few)
    monkeypatch.setattr(blend, "N_STEPS", 3)
    for module, name in product((nets, fact_net), ("N_EPOCHS", "MIN_STEPS")):
        monkeypatch.setattr(module, name, 1)
    for name in "ab":
        rebuild.main(
            ["--folder", str(tmp_path), "--output", str(tmp_path / f"{name}.npz"), "--jobs", "1"]
        )
        for module in (collect, facts):
            monkeypatch.setattr(module, "make", None)  # no graph is made twice
    first, second = (dict(np.load(tmp_path / f"{name}.npz")) for name in "ab")
    np.testing.assert_equal(first, second)
    assert set(load_shipped(tmp_path / "a.npz").fact_nets) == set(KINDS)
