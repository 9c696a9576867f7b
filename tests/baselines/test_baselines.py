import sys

import numpy as np
import pytest
import torch
from pykeen.evaluation import RankBasedEvaluator
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from skgaifman import (
    GaifmanClassifier,
    GaifmanRanker,
    GaifmanTransformer,
    KBCompletionScorer,
    KnowledgeBase,
)
from skgaifman._models import RECIPES, link_prediction
from skgaifman.baselines import (
    EmbeddingModel,
    Popularity,
    RulesOnly,
    Similarity,
    compare,
    path_ranking,
    universal_schema,
)
from skgaifman.datasets import fetch_umls
from skgaifman.features import FrequentPaths
from skgaifman.nn import GaifmanNet
from tests.models.test_classifier import FAMILY


def test_compare(train, held_out):
    names = ["Rules", "pra", "sfe", "universal-schema", "popularity", "katz"]
    table = compare(train, held_out, names, max_facts=60).set_index("method")
    assert list(table) == ["mrr", "hits@1", "hits@10", "fit_seconds", "rank_seconds"]
    assert table.mrr[names[:3]].min() > 0.5 > table.mrr[names[3:]].max()
    assert table.mrr.min() > 0.1  # chance is .03
    with pytest.raises(ValueError, match=r"Unknown method 'transf'\. Choose among ranker"):
        compare(train, held_out, ["transf"])


@pytest.mark.parametrize(
    "model",
    [path_ranking(penalty="l1"), universal_schema(), RulesOnly()],
    ids=["pra", "schema", "rules"],
)
def test_an_inverse_is_learned(model):
    assert (
        model.fit(FAMILY).entities_[model.score_candidates([("c0", "child_of", ...)]).argmax()]
        == "p0"
    )


def test_path_ranking_reads_walk_probabilities():
    facts = [(p, "born", f"{p} town") for p in "abc"] + [(f"{p} town", "in", "land") for p in "abc"]
    facts += [(p, "from", "land") for p in "abc"] + [
        ("a", "born", "sea"),
        ("a town", "in", "union"),
        ("sea", "in", "x"),
    ]
    model = GaifmanTransformer(
        k=None, depth=2, features=[FrequentPaths(2, probabilities=True)]
    ).fit(facts)
    found = dict(
        zip(
            model.get_feature_names_out(),
            model.transform([("a", "from", "land")]).toarray()[0],
            strict=True,
        )
    )
    assert found["chance exists x: born(s1, x) & in(x, s2)"] == 1 / 2 * 1 / 2


@pytest.mark.parametrize("name", RECIPES)
def test_every_embedding_model_learns(name):
    facts = KnowledgeBase(
        [
            (f"e{a}", "near", f"e{b}")
            for a in range(40)
            for b in range(40)
            if a // 8 == b // 8 and a != b
        ]
    )
    order = np.random.default_rng(0).permutation(len(facts))
    more_steps = {"NTN": {"max_epochs": None}, "ConvE": {"batch_size": 16}}.get(name, {})
    model = EmbeddingModel(name.upper(), max_epochs=30, random_state=0).set_params(**more_steps)
    model.fit(facts[order[30:]])
    hits = KBCompletionScorer(facts, metric="hits@3")(model, facts[order[:30]])
    assert hits > 0.6  # chance is .09


def test_whole_batches_train_as_pykeens_own_loader_does(monkeypatch):
    from skgaifman._models.link_prediction import _pykeen

    model = EmbeddingModel(max_epochs=3, batch_size=8, random_state=0)
    ours = model.fit(FAMILY).score_candidates([("c1", "child_of", ...)])
    monkeypatch.setattr(_pykeen, "_BatchedLoop", _pykeen.LCWATrainingLoop)
    theirs = model.fit(FAMILY).score_candidates([("c1", "child_of", ...)])
    np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    "model", [EmbeddingModel(max_epochs=1), Popularity(), Similarity(), RulesOnly()], ids=repr
)
def test_the_unseen_get_a_neutral_score(model):
    patterns = [("c1", "child_of", ...), ("new", "child_of", ...), ("c1", "new", ...)]
    everyone = model.fit(FAMILY).score_candidates(patterns)
    scores = model.score_candidates(patterns, ["p1", "new", "c1"])
    np.testing.assert_array_equal(scores[:, 0], everyone[:, list(model.entities_).index("p1")])
    assert scores[0, 1] == pytest.approx(np.median(everyone[0]))
    assert not scores[2].any()
    assert isinstance(model, Popularity) or not scores[1].any()


def test_embeddings_are_seeded_and_leave_the_global_seeds_alone():
    before = torch.get_rng_state(), np.random.get_state()[1].copy()  # noqa: NPY002
    a, b = (EmbeddingModel(max_epochs=2, random_state=0).fit(FAMILY) for _ in "ab")
    np.testing.assert_array_equal(*(m.score_candidates([(..., "child_of", "p1")]) for m in (a, b)))
    assert torch.equal(before[0], torch.get_rng_state())
    np.testing.assert_array_equal(before[1], np.random.get_state()[1])  # noqa: NPY002


def test_bad_embedding_models(monkeypatch):
    with pytest.raises(ValueError, match="Choose one of RESCAL, NTN"):
        EmbeddingModel("TransZ").fit(FAMILY)
    with pytest.raises(ValueError, match="binary facts only, and 'u'"):
        EmbeddingModel().fit([*FAMILY, ("a", "u")])
    monkeypatch.setitem(sys.modules, "skgaifman._models.link_prediction._pykeen", None)
    monkeypatch.delattr(link_prediction, "_pykeen", raising=False)
    with pytest.raises(ImportError, match="pip install pykeen"):
        EmbeddingModel().fit(FAMILY)


@pytest.mark.filterwarnings("ignore:::pykeen", "ignore:::torch_max_mem")
def test_the_scorer_agrees_with_pykeen_s_evaluator(data_home):
    data = fetch_umls(data_home=data_home)
    model = EmbeddingModel("DistMult", max_epochs=3, random_state=0).fit(data.train)

    def coded(facts):
        entities, relations = (
            {x: n for n, x in enumerate(xs)} for xs in (model.entities_, model.graph_.relations)
        )
        return torch.tensor([(entities[h], relations[r], entities[t]) for h, r, t in facts])

    others = [coded(data.train), coded(data.valid)]
    theirs = RankBasedEvaluator().evaluate(
        model.model_, coded(data.test), 256, additional_filter_triples=others, use_tqdm=False
    )
    ours = KBCompletionScorer(data.facts, metric=["mrr", "hits@1", "hits@10", "neg_mean_rank"])(
        model, data.test
    )
    expected = [
        theirs.get_metric(f"both.realistic.{name}") for name in ("mrr", "hits@1", "hits@10", "mr")
    ]
    assert np.abs(list(ours.values())) == pytest.approx(expected, rel=1e-5)


class Memory(BaseEstimator):
    """It knows the facts that it was fitted on, and those that it is told."""

    def __init__(self, told=()):
        self.told = told

    def fit(self, X):
        self.known_ = {*X, *self.told}
        return self

    def score_candidates(self, patterns, candidates):
        return np.array(
            [
                [tuple(c if x is ... else x for x in p) in self.known_ for c in candidates]
                for p in patterns
            ],
            float,
        )


def test_stacking_uses_a_good_model_and_shows_none_its_held_out_facts():
    facts = KnowledgeBase(
        [(a, "r", b) for a, b in np.random.default_rng(0).integers(60, size=(400, 2)).tolist()]
    )
    model = GaifmanRanker(LogisticRegression(), max_length=2, random_state=0)
    model.set_params(extra_models=[Memory(list(facts))]).fit(facts[40:])
    assert KBCompletionScorer(facts)(model, facts[:40]) > 0.9
    model.set_params(extra_models=[Memory()]).fit(facts[40:])
    assert model.estimators_[0].coef_[0, list(model.evidence_names_).index("model_0_score")] == 0
    with pytest.raises(TypeError, match="extra_models must be a list"):
        model.set_params(extra_models=Memory()).fit(facts)


def test_embeddings_of_a_gaifman_model(train):
    model = GaifmanClassifier(GaifmanNet(max_epochs=5), random_state=0).fit(train)
    assert model.embed(train[:7]).shape == (7, 100)
    np.testing.assert_allclose(model.embed(train[:1]), model.embed(train[:7])[:1], rtol=1e-5)
    vectors, is_city = (
        model.entity_embeddings(16),
        np.array([e.endswith("burg") for e in model.entities_]),
    )
    apart = np.linalg.norm(vectors[is_city][:, None] - vectors, axis=2)
    assert is_city[apart.argsort(axis=1)[:, 1]].mean() > 0.8
    with pytest.raises((TypeError, ValueError), match="hidden layer of a GaifmanNet"):
        GaifmanClassifier(LogisticRegression()).fit(FAMILY).embed(FAMILY)


def test_further_rules_only_break_ties(train, held_out):
    scores = (
        RulesOnly(random_state=0).fit(train).score_candidates([(*f[:2], ...) for f in held_out])
    )
    assert 0.5 < scores.max() < 1.01


@pytest.mark.parametrize("model", [Popularity(), Similarity(), RulesOnly(random_state=0)])
def test_a_baseline_ranks_and_completes_by_its_own_scores(model, train, held_out):
    pattern = (*held_out[0][:2], ...)
    found = model.fit(train).rank(pattern, 5)
    (scores,) = model.score_candidates([pattern])
    is_new = [(*pattern[:2], entity) not in train for entity in model.entities_]
    assert found.score.tolist() == sorted(scores[is_new], reverse=True)[:5]
    assert found.probability.is_monotonic_decreasing
    missing = model.complete(20)
    assert len(set(missing.fact) - set(train)) == 20
    if isinstance(model, RulesOnly):
        assert missing.fact.isin(set(held_out)).mean() > 0.5
