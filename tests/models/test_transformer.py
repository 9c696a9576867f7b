import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline

from skgaifman import GaifmanTransformer, KBCompletionScorer, add_negatives
from skgaifman._models import _transformer
from skgaifman.model_selection import RelationKFold

FACTS = [("a", "r", "b"), ("b", "s", "a")]


def true_columns(transformer, row):
    return transformer.get_feature_names_out()[transformer.transform([row]).indices].tolist()


@pytest.mark.parametrize("cross_relation", [False, True])
def test_output_is_what_estimators_accept(facts, cross_relation):
    transformer = GaifmanTransformer(features="paper", cross_relation=cross_relation)
    X = transformer.fit_transform(facts)
    assert isinstance(X, sparse.csr_matrix)
    assert (X.dtype, X.indices.dtype, X.indptr.dtype) == (np.float32, np.int32, np.int32)
    assert X.shape == (len(facts), len(set(transformer.get_feature_names_out())))


def test_each_relation_can_have_its_own_block():
    transformer = GaifmanTransformer(features="paper", cross_relation=True).fit(FACTS)
    assert true_columns(transformer, FACTS[1]) == [
        "[s] r(s2, s1)",
        "[s] exists x: r(x, s1)",
        "[s] exists x: r(s2, x)",
        "[s]",
    ]
    assert true_columns(transformer, ("a", "new", "b")) == []


def test_an_unseen_relation_has_no_mark():
    names = true_columns(GaifmanTransformer(features="paper").fit(FACTS), ("a", "new", "b"))
    assert len(names) == 6
    assert not any(name.startswith("[") for name in names)


def test_a_row_is_the_mean_of_its_samples():
    facts = [("a", "rs"[i > 0], i) for i in range(4)]
    transformer = GaifmanTransformer(
        features="paper", k=3, w=2000, random_state=0, sparse_output=False
    ).fit(facts)
    row = transformer.set_output(transform="pandas").transform([("a", "r", "b")]).iloc[0]
    assert row["exists x: r(s1, x)"] == pytest.approx(0.25, abs=0.03)
    assert row["exists x: r(s1, x)"] + row["exists x: s(s1, x)"] == pytest.approx(1)


def test_threads_give_the_same_rows(facts, monkeypatch):
    transformer = GaifmanTransformer(features="paper", k=6, w=2, random_state=0).fit(facts)
    expected = transformer.transform(facts)
    monkeypatch.setattr(_transformer, "CHUNK_ROWS", 50)
    assert (transformer.set_params(n_jobs=2).transform(facts) != expected).nnz == 0


def test_a_query_takes_plain_tuples():
    plain = GaifmanTransformer(query="r", background=FACTS[1:]).fit([("a", "b")])
    whole = GaifmanTransformer(background=FACTS[1:]).fit(FACTS[:1])
    assert true_columns(plain, ("a", "b")) == true_columns(whole, FACTS[0])


def test_search_over_a_pipeline(facts):
    X, y = add_negatives(facts, random_state=0)
    step = GaifmanTransformer(features="paper")
    pipe = Pipeline([("gaifman", step), ("mlp", MLPClassifier(max_iter=15))])
    search = GridSearchCV(
        pipe.set_params(gaifman__random_state=0, mlp__random_state=0),
        {"gaifman__k": [2, 20], "gaifman__w": [1, 5]},
        scoring=KBCompletionScorer(facts, max_facts=40),
        cv=RelationKFold(3),
        error_score="raise",
    ).fit(X, y)
    assert search.best_params_["gaifman__k"] == 20


def test_bad_input():
    with pytest.warns(UserWarning, match="y has one class, 1.*add_negatives"):
        GaifmanTransformer().fit(FACTS, [1, 1])
    with pytest.raises(ValueError, match="k=2 is below the arity, 3"):
        GaifmanTransformer(k=2).fit([("a", "t", "b", "c")])
    with pytest.raises(ValueError, match="k=2 is below the arity, 3"):
        GaifmanTransformer(k=2).fit(FACTS).transform([("a", "t", "b", "c")])
    with pytest.raises(NotFittedError):
        GaifmanTransformer().transform(FACTS)
