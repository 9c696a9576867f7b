"""The classifier, mostly as the paper's model. test_learned.py has the learned columns."""

import numpy as np
import pytest
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from skorch import NeuralNetBinaryClassifier, NeuralNetClassifier

from skgaifman import GaifmanClassifier, KBCompletionScorer, add_negatives
from skgaifman.datasets import fetch_umls, load_paper_example

PARENTS = [(f"p{i}", "parent_of", f"c{i}") for i in range(30)]
FAMILY = PARENTS + [(f"c{i}", "child_of", f"p{i}") for i in range(1, 30)]
SKORCH = {"optimizer": torch.optim.Adam, "lr": 0.1, "verbose": 0}


def linear(**params):
    defaults = {"features": "paper", "random_state": 0}
    return GaifmanClassifier(LogisticRegression(), **defaults | params)


class Module(torch.nn.Module):
    def __init__(self, n_outputs=2):
        super().__init__()
        self.layer = torch.nn.LazyLinear(n_outputs)

    def forward(self, X):
        return self.layer(X)


class Spy(ClassifierMixin, BaseEstimator):
    def __init__(self, answer=0.5):
        self.answer = answer

    def fit(self, X, y):
        self.counts_, self.asked_ = np.bincount(y).tolist(), []
        return self

    def predict_proba(self, X):
        self.asked_.append(X)
        return np.full((len(X), 2), self.answer)


@pytest.fixture(scope="module")
def model(train):
    return linear().fit(train)


@pytest.mark.parametrize(
    "estimator",
    [
        None,
        LinearSVC(),
        GaussianNB(),
        RandomForestClassifier(5),
        HistGradientBoostingClassifier(max_iter=10),
        make_pipeline(StandardScaler(), LogisticRegression()),
        NeuralNetClassifier(Module, criterion=torch.nn.CrossEntropyLoss, **SKORCH),
        NeuralNetBinaryClassifier(Module, module__n_outputs=1, **SKORCH),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_any_base_model_learns_an_inverse_and_copes_with_one_fact(estimator):
    facts = [*FAMILY, ("p1", "likes", "p2")]
    first, second = (
        GaifmanClassifier(estimator, w=4, n_jobs=n_jobs, random_state=0).fit(facts)
        for n_jobs in (1, 2)
    )
    assert first.rank(("c0", "child_of", ...)).entity[0] == "p0"
    assert set(first.estimators_) == {"child_of", "likes", "parent_of"}
    np.testing.assert_array_equal(first.predict_proba(facts), second.predict_proba(facts))


def test_training_rows():
    def counts(X, y=None, **params):
        model = GaifmanClassifier(Spy(), features="paper", w=3, n_negatives=7, **params).fit(X, y)
        return model.estimators_["parent_of"].counts_

    assert counts(FAMILY) == [30 * 7, 30 * 3]
    assert counts(FAMILY, max_facts=10) == [10 * 7, 10 * 3]
    assert counts(*add_negatives(FAMILY, n_negatives=1, random_state=1)) == [30 * 3, 30 * 3]


def test_equal_feature_rows_are_scored_once():
    model = GaifmanClassifier(Spy(), features="paper").fit(FAMILY)
    model.score_candidates([("c0", "child_of", ...)])
    (asked,) = model.estimators_["child_of"].asked_
    assert len(np.unique(asked, axis=0)) == len(asked) < 8
    assert asked.shape[1] == len(model.formulas("child_of"))


def test_candidates_score_as_their_facts_do(model, held_out, monkeypatch):
    monkeypatch.setattr("skgaifman._models.classification._scorer.TASK_ROWS", 50)
    (h, r, t), everyone = held_out[0], model.entities_
    rows = [(h, r, x) for x in everyone] + [(x, r, t) for x in everyone]
    scores = model.score_candidates([(h, r, ...), (..., r, t)])
    np.testing.assert_array_equal(scores.ravel(), model.predict_proba(rows)[:, 1])
    assert model.score_candidates([(h, r, ...)], []).shape == (1, 0)


def test_rank_leaves_out_known_facts(model, train):
    head, relation, tail = train[0]
    table = model.rank((head, relation, ...), top=None)
    known = {t for h, r, t in train if (h, r) == (head, relation)}
    assert list(table.columns) == ["entity", "score", "probability"]
    assert sorted(table.entity) == sorted(set(model.entities_) - known)
    assert table.score.is_monotonic_decreasing
    assert model.rank((head, relation, ...), top=3).equals(table[:3])
    assert model.rank((head, relation, ...), candidates=[tail, head, head]).entity.tolist() == [
        head
    ]
    assert model.rank((head, relation, ...), candidates=[tail]).empty


def test_with_facts_applies_what_was_learned_to_new_entities():
    model = linear().fit(FAMILY)
    other = model.with_facts([("x", "parent_of", "y"), ("x", "aaa", "z"), ("y", "aaa", "w")])
    assert other.rank(("y", "child_of", ...)).entity[0] == "x"
    assert other.entities_.tolist() == ["w", "x", "y", "z"]
    assert len(model.graph_) == len(FAMILY)
    with pytest.raises(ValueError, match="did not learn 'aaa'"):
        other.rank(("y", "aaa", ...))
    with pytest.raises(ValueError, match="'child_of' has arity 2 in the graph but 3 here"):
        model.with_facts([("x", "child_of", "y", "z")])


def test_score_is_mrr_without_y_and_accuracy_with_it(model, facts, held_out):
    assert model.score(held_out) == pytest.approx(KBCompletionScorer(facts)(model, held_out))
    X, y = add_negatives(held_out, hard_share=0, random_state=0, background=facts)
    assert model.score(X, y) == np.mean(model.predict(X) == y) > 0.8


@pytest.mark.parametrize("features", ["auto", "paper"])
def test_any_arity(features):
    facts = [*FAMILY, *[(f"p{i}", "parent") for i in range(1, 30)]]
    facts += [(f"c{i}", "gift", f"g{i}", f"p{i}") for i in range(1, 30)]
    model = linear(features=features).fit([*facts, ("g0", "wrapped")])
    assert model.rank((..., "parent")).entity[0] == "p0"
    assert model.rank(("c0", "gift", "g0", ...)).entity[0] == "p0"
    assert len(linear(features=features).fit(load_paper_example()).relations_) == 7


def test_a_query_takes_plain_tuples():
    pairs = [(c, p) for c, relation, p in FAMILY if relation == "child_of"]
    model = linear(query="child_of", background=PARENTS).fit(pairs)
    assert model.rank(("c0", ...)).entity[0] == "p0"
    assert model.predict([("c0", "p0"), ("c0", "p1")]).tolist() == [1, 0]
    assert model.score([("c0", "p0")]) == 1


def test_other_labels_for_y():
    X, y = add_negatives(FAMILY, random_state=0)
    assert linear().fit(X, y == 1).predict(X[:1]).dtype == bool
    assert linear().fit(X, 2 * y - 1).predict(X[[1, -1]]).tolist() == [1, -1]
    with pytest.warns(UserWarning, match="'wrong', is read as true"):
        linear().fit(X, np.where(y, "right", "wrong"))


def test_relations_with_nothing_to_learn_get_a_constant():
    with pytest.warns(UserWarning, match=r"2 relation\(s\) get a constant score.*'r', 's'"):
        model = linear().fit([("a", "r", "b"), ("a", "s", "b")], [1, 0])
    assert model.predict([("b", "r", "a"), ("b", "s", "a")]).tolist() == [1, 0]
    with pytest.warns(UserWarning, match="constant score"):
        linear().fit([("a", "r", "a")])


def test_progress_goes_to_stderr(capsys):
    linear(verbose=True).fit(FAMILY)
    out, err = capsys.readouterr()
    assert (out, "Fitting relations" in err) == ("", True)


@pytest.mark.parametrize(
    ("params", "y", "message"),
    [
        ({"k": 1}, None, "k=1 is below the arity, 2.*Use k=2"),
        ({"k": 2.5}, None, "k must be a whole number of at least 1; got 2.5"),
        ({"w": 0}, None, "w must be .* got 0"),
        ({"w": 10**9}, None, "w must be at most 10,000"),
        ({"n_samples": True}, None, "n_samples must be .* got True"),
        ({"n_negatives": -1}, None, "n_negatives must be .* got -1"),
        ({"depth": "1"}, None, "depth must be .* got '1'"),
        ({"background": [("a", "child_of")]}, None, "'child_of' has arity 2"),
        ({}, [1, 0], "y has 2 values but X has 59 rows"),
        ({}, [0] * 59, "y has one class, 0"),
        ({}, [0, 1, 2] + [1] * 56, r"y has 3 class\(es\): \[0, 1, 2\]"),
        ({}, [1.0] * 58 + [np.nan], "y holds nan in row 58"),
        ({}, [1] * 58 + [None], "y holds None in row 58"),
    ],
)
def test_bad_fits_are_named_and_leave_no_model(params, y, message):
    model = linear().fit(FAMILY).set_params(**params)
    with pytest.raises(ValueError, match=message):
        model.fit(FAMILY, y)
    with pytest.raises(NotFittedError):
        model.predict(FAMILY)


def test_an_all_true_y_warns():
    with pytest.warns(UserWarning, match="y has one class, 1, so negatives are generated"):
        linear().fit(FAMILY, [1] * len(FAMILY))


def test_bad_base_models_are_named():
    with pytest.raises(TypeError, match=r"predict_proba or decision_function.*LinearRegression"):
        GaifmanClassifier(LinearRegression()).fit(FAMILY)
    with pytest.raises(ValueError, match="While fitting relation 'child_of'"):
        GaifmanClassifier(KNeighborsClassifier(0)).fit(FAMILY)
    with pytest.raises(ValueError, match="Spy, gave NaN"):
        GaifmanClassifier(Spy(np.nan)).fit(FAMILY).predict(FAMILY)


def test_bad_patterns_are_named(model):
    for pattern, message in [
        (("a", "speaks", "b"), "has 0 blanks"),
        ((..., "speaks", ...), "has 2 blanks"),
        (("a", ..., "b"), "in place of the relation"),
        (("a", "speaks", ..., "c"), "has arity 2 in the graph but 3 here"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.score_candidates([pattern])
    with pytest.raises(TypeError, match=r"such as \['ada'\]"):
        model.score_candidates([("a", "speaks", ...)], "ada")


@pytest.mark.parametrize("method", ["predict", "score", "score_candidates", "rank", "with_facts"])
def test_an_unfitted_model_says_so(method):
    with pytest.raises(NotFittedError, match="Call 'fit'"):
        getattr(GaifmanClassifier(), method)(FAMILY)


def test_accuracy_on_umls(data_home):
    data = fetch_umls(data_home=data_home)
    model = GaifmanClassifier(features="paper", n_jobs=2, random_state=0).fit(data.train)
    assert KBCompletionScorer(data.facts)(model, data.valid) > 0.8
