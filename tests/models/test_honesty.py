"""The five rules that keep results honest, for every estimator."""

import os
import pickle
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from skgaifman import (
    Constraints,
    GaifmanClassifier,
    GaifmanRanker,
    GaifmanTransformer,
    KBCompletionScorer,
    KnowledgeBase,
    add_negatives,
)
from skgaifman.features import AttributeFeatures
from skgaifman.nn import GaifmanNet, ListwiseNet

MODELS = {
    "transformer": GaifmanTransformer(k=8, w=3, sparse_output=False, random_state=0),
    "deep transformer": GaifmanTransformer(
        k=8, depth=2, features="paper", sparse_output=False, random_state=0
    ),
    "linear": GaifmanClassifier(LogisticRegression(), k=8, n_negatives=5, random_state=0),
    "net": GaifmanClassifier(
        GaifmanNet(max_epochs=2), k=8, features="paper", n_negatives=5, random_state=0
    ),
    "ranker": GaifmanRanker(ListwiseNet(max_epochs=2), shortlist=40, random_state=0),
}
PREDICTORS = [name for name, model in MODELS.items() if hasattr(model, "rank")]
LONER = ("aaa_loner", "lives_in")


def output(model, rows):
    return model.transform(rows) if hasattr(model, "transform") else model.predict_proba(rows)


def assert_same(model, actual, desired):
    """The shipped nets give the same bits; another base model's last digit may vary by batch."""
    is_foreign = isinstance(getattr(model, "estimator", None), LogisticRegression)
    np.testing.assert_allclose(actual, desired, rtol=1e-13 if is_foreign else 0)


@pytest.fixture(scope="module")
def graph(train):
    city = next(fact[2] for fact in train if fact[1] == "lives_in")
    return train | [(*LONER, city)]


@pytest.fixture(scope="module")
def fitted(graph):
    """pytest would fit a model anew for each list of parameters that names it."""
    return cache(lambda name: clone(MODELS[name]).fit(graph))


@pytest.fixture(scope="module", params=MODELS)
def model(request, fitted):
    return fitted(request.param)


@pytest.fixture(scope="module")
def rows(graph, held_out):
    return list(graph)[-20:] + list(held_out)[:20]


predictors_only = pytest.mark.parametrize("model", PREDICTORS, indirect=True)


def test_the_graph_is_the_background_and_the_true_rows(model, train, held_out):
    X, y = add_negatives(train, n_negatives=2, random_state=0, background=held_out)
    assert clone(model).set_params(background=held_out).fit(X, y).graph_ == train | held_out


@predictors_only
def test_the_scorer_leaves_out_facts_that_the_model_holds(model, facts, train, held_out):
    with pytest.warns(UserWarning, match="2 of the 5 scored facts are in the model's graph"):
        found = KBCompletionScorer(facts)(model, train[:2] | held_out[:3])
    assert found == KBCompletionScorer(facts)(model, held_out[:3])


def test_hiding_a_fact_equals_deleting_it(model, graph):
    # The last fact is its head's only one, so deleting it renumbers every entity.
    for at in range(len(graph) - 25, len(graph)):
        hidden = model._graph.decode(model._graph.hidden_from(model._encode([graph[at]])).facts)
        assert graph[at] in hidden
        assert set(hidden) <= {graph[at], graph[at][::-1]}  # its twin
        without = model.with_facts(graph[[fact not in hidden for fact in graph]])
        np.testing.assert_array_equal(output(model, [graph[at]]), output(without, [graph[at]]))


def test_the_reverse_fact_stays_visible_unless_it_is_a_twin(model, graph):
    a, _, b = next(f for f in graph if f[1] == "married_to" and f[::-1] in graph)
    row, rest = [(a, "married_to", b)], graph[[f != (b, "married_to", a) for f in graph]]
    is_twin = getattr(model, "keep_twins", False)
    assert np.array_equal(output(model, row), output(model.with_facts(rest), row)) == is_twin
    declared = Constraints(symmetric=["married_to"])
    both, one = (model.with_facts(KnowledgeBase(f, constraints=declared)) for f in (graph, rest))
    np.testing.assert_array_equal(output(both, row), output(one, row))


def test_an_attribute_that_is_the_target_is_hidden():
    rng = np.random.default_rng(0)
    X, y = [(f"c{i}",) for i in range(120)], rng.integers(2, size=120)
    graph = KnowledgeBase(
        [(c, "in", f"town{rng.integers(5)}") for (c,) in X],
        attributes={c: {"churn": own, "copy": own} for (c,), own in zip(X, y, strict=True)},
    )

    def accuracy(query, facts):
        model = GaifmanClassifier(LogisticRegression(), query=query, background=facts)
        model.set_params(features=["paper", AttributeFeatures()], random_state=0)
        return cross_val_score(model, X, y, cv=3).mean()

    alone = KnowledgeBase(list(graph), attributes=graph.attributes[["churn"]])
    assert accuracy("churn", alone) < 0.62
    assert accuracy("churn", graph) == 1  # another column is evidence


def test_the_batch_does_not_matter(model, rows):
    together = output(model, rows)
    assert_same(model, together, np.vstack([output(model, [row]) for row in rows]))
    assert_same(model, together, output(model, rows[::-1] * 2)[: len(rows)][::-1])


def test_row_order_repeats_and_n_jobs_do_not_matter(model, graph, rows):
    other = clone(model).set_params(n_jobs=2).fit(list(graph)[::-1] + list(graph)[:9])
    np.testing.assert_array_equal(output(model, rows), output(other, rows))


@predictors_only
def test_the_joblib_backend_does_not_matter(model, graph, rows):
    with parallel_config(backend="loky", n_jobs=2):
        other = output(clone(model).fit(graph), rows)
    np.testing.assert_allclose(output(model, rows), other, rtol=1e-9)


def test_the_seed_matters_and_none_is_fixed_at_fit(model, graph, rows):
    other = clone(model).set_params(random_state=None).fit(graph)
    assert not np.array_equal(output(model, rows), output(other, rows))
    np.testing.assert_array_equal(output(other, rows), output(other, rows))


def test_a_pickle_and_a_refit_agree_under_another_hash_seed(fitted, graph, rows):
    script = """if True:
        import pickle, sys
        from sklearn.base import clone
        models, facts, rows = pickle.load(sys.stdin.buffer)
        found = []
        for model in models:
            method = "transform" if hasattr(model, "transform") else "predict_proba"
            found.append([getattr(m, method)(rows) for m in (model, clone(model).fit(set(facts)))])
        pickle.dump(found, sys.stdout.buffer)
    """
    result = subprocess.run(
        [sys.executable, "-c", script],
        input=pickle.dumps((list(map(fitted, MODELS)), graph, rows)),
        env={**os.environ, "PYTHONHASHSEED": "123", "OMP_NUM_THREADS": "3"},
        stdout=subprocess.PIPE,
        check=True,
    )
    for name, others in zip(MODELS, pickle.loads(result.stdout), strict=True):
        for other in others:
            np.testing.assert_array_equal(output(fitted(name), rows), other, name)


@predictors_only
def test_the_candidate_list_does_not_matter(model, held_out):
    patterns = [(h, r, ...) if i % 2 else (..., r, t) for i, (h, r, t) in enumerate(held_out[:8])]
    some = [40, 3, 3, 17]
    assert_same(
        model,
        model.score_candidates(patterns, model.entities_[some]),
        model.score_candidates(patterns)[:, some],
    )


@predictors_only
def test_a_random_graph_scores_at_chance(model):
    rng = np.random.default_rng(0)
    facts = KnowledgeBase(rng.integers([100, 3, 100], size=(1500, 3)))
    scorer = KBCompletionScorer(facts, metric=["mrr", "neg_mean_rank"])
    result = scorer(clone(model).fit(facts[300:]), facts[:300])
    # Among about 95 rivals, chance is a mean rank of 48 +- 1.2 and an MRR of .054 +- .005.
    assert -result["neg_mean_rank"] == pytest.approx(48, abs=4)
    assert result["mrr"] < 0.072


def test_an_unseen_entity_is_an_isolated_node(model, graph):
    row = [("new", *graph[-1][1:])]
    isolated = model.with_facts(graph | row)  # the row's own fact is hidden
    np.testing.assert_array_equal(output(model, row), output(isolated, row))
    assert np.isfinite(
        output(model, [("new", "lives_in", "newer"), ("new", "speaks", "new")])
    ).all()


@predictors_only
def test_an_unseen_relation_gets_a_constant(model, rows):
    assert not model.predict_proba([(h, "new", t) for h, _, t in rows])[:, 1].any()
    assert np.ptp(model.score_candidates([(rows[0][0], "new", ...)])) == 0
    scores = model.score_candidates([("new", "speaks", ...)], ["new", "newer", rows[0][0]])
    assert np.isfinite(scores).all()


@predictors_only
def test_rank_names_unknown_labels_and_their_nearest_spellings(model):
    with pytest.raises(ValueError, match=r"Unknown entity 'aa_loner'\. Did you mean 'aaa_loner'"):
        model.rank(("aa_loner", "lives_in", ...))
    with pytest.raises(ValueError, match=r"Unknown relation 'live_in'\. Did you mean 'lives_in'"):
        model.rank(("aaa_loner", "live_in", ...))
    with pytest.raises(ValueError, match=r"Unknown entity 404\. No known label"):
        model.rank((*LONER, ...), candidates=[404])
