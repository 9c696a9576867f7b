import pickle
import tracemalloc
import zlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skgaifman import GaifmanClassifier, GaifmanTransformer, KBCompletionScorer, add_negatives
from skgaifman.model_selection import RelationKFold, _ranks
from tests import reference, strategies


class ByRow:
    def __init__(self, score):
        self.score = score

    def predict_proba(self, X):
        rows = [tuple(x for x in row if x is not None) for row in np.asarray(X)]
        return np.array([[0, self.score(row)] for row in rows])


# Tails of (a, r, ?) rank f, e, then c and d tied, b, a. Heads of (?, r, t) rank f, e, c = d, b, a.
WORTH = {"a": 1, "b": 2, "c": 3, "d": 3, "e": 5, "f": 6}
MODEL = ByRow(lambda row: WORTH[row[0]] + WORTH[row[2]])
TEST = [("a", "r", "b"), ("a", "r", "c")]
KNOWN = [*TEST, ("a", "r", "f"), ("e", "r", "b"), ("d", "s", "d")]


def test_ranks_worked_out_by_hand():
    table = KBCompletionScorer(KNOWN).ranks(MODEL, TEST)
    assert table.to_numpy().tolist() == [
        [TEST[0], "r", "head", 5],  # behind b, c, d and f; e is filtered
        [TEST[0], "r", "tail", 3],  # behind d and e; c and f are filtered
        [TEST[1], "r", "head", 6],
        [TEST[1], "r", "tail", 2.5],  # behind e, tied with d
    ]


def test_metrics_worked_out_by_hand():
    expected = {
        "mrr": (1 / 5 + 1 / 3 + 1 / 6 + 1 / 2.5) / 4,
        "hits@2": 0,
        "hits@3": 0.5,
        "neg_mean_rank": -16.5 / 4,
        # The tail pattern has two answers, at places 2.5 and 4.
        "average_precision": (1 / 5 + 1 / 6 + (1 / 2.5 + 2 / 4) / 2) / 3,
        "ndcg@3": 1 / np.log2(3.5) / (1 + 1 / np.log2(3)) / 3,
        "ndcg@5": (1 / np.log2(6) + (1 / np.log2(3.5) + 1 / np.log2(5)) / (1 + 1 / np.log2(3))) / 3,
    }
    scorer = pickle.loads(pickle.dumps(KBCompletionScorer(KNOWN, metric=list(expected))))
    assert scorer(MODEL, TEST) == pytest.approx(expected)
    assert KBCompletionScorer(KNOWN, metric="neg_mean_rank", side="head")(MODEL, TEST) == -5.5
    assert KBCompletionScorer(KNOWN, metric="neg_mean_rank", side="tail")(MODEL, TEST) == -2.75


def test_table_by_relation_and_side():
    table = KBCompletionScorer(KNOWN, metric="neg_mean_rank").by_relation(MODEL, [KNOWN[-1], *TEST])
    assert list(table.columns) == ["relation", "side", "n_facts", "neg_mean_rank"]
    assert table.to_numpy().tolist() == [
        ["r", "head", 2, -5.5],
        ["r", "tail", 2, -2.75],
        ["s", "head", 1, -3.5],
        ["s", "tail", 1, -3.5],
    ]


@pytest.mark.parametrize(("ties", "rank"), [("optimistic", 1), ("average", 6), ("pessimistic", 11)])
@pytest.mark.parametrize("constant", [0.5, -np.inf])
def test_ten_tied_rivals(ties, rank, constant):
    known = [(i, "r", i) for i in range(11)]
    scorer = KBCompletionScorer(known, metric="neg_mean_rank", ties=ties)
    assert scorer(ByRow(lambda row: constant), known[:1]) == -rank


@given(strategies.graphs(), strategies.graphs(max_size=6))
def test_matches_the_reference_at_any_arity(known, test):
    def score(row):
        return zlib.crc32(repr(row).encode()) % 4

    table = KBCompletionScorer(known).ranks(ByRow(score), test)
    assert len(table) == sum(len(fact) - 1 for fact in set(test))
    columns = {"head": 0, "tail": 2, "argument 3": 3}
    for fact, _, side, rank in table.to_numpy():
        assert rank == reference.filtered_rank(score, fact, columns[side], known + test)


def test_only_true_rows_are_ranked_and_frames_stay_frames():
    class ByName:
        def decision_function(self, X):
            return X["s"].map(WORTH) + X["o"].map(WORTH)

    X = pd.DataFrame([*TEST, ("f", "r", "f")], columns=["s", "p", "o"])
    scorer = KBCompletionScorer(KNOWN)
    assert scorer(ByName(), X, [1, 1, 0]) == scorer(MODEL, TEST)


def test_max_facts_is_a_fixed_sample(facts):
    model, scorer = ByRow(lambda row: 0), KBCompletionScorer(facts, max_facts=5)
    chosen = scorer.ranks(model, facts).fact
    assert chosen.nunique() == 5
    assert chosen.equals(scorer.ranks(model, list(facts)[::-1]).fact)


def test_searches_use_score_candidates(facts, train, held_out, monkeypatch):
    scorer = KBCompletionScorer(facts, metric=["mrr", "hits@1"])
    model = GaifmanClassifier(LogisticRegression(), features="paper", n_negatives=5, random_state=0)
    search = GridSearchCV(model, {"k": [3, 20]}, scoring=scorer, refit="mrr", cv=RelationKFold(2))
    assert search.fit(train).best_score_ > 0.2  # chance is .04
    expected = scorer(search.best_estimator_, held_out)
    monkeypatch.setattr(GaifmanClassifier, "predict_proba", None)
    assert scorer(search, held_out) == expected


def test_leaks_are_found_inside_pipelines(facts):
    pipe = make_pipeline(GaifmanTransformer(), LogisticRegression())
    pipe.fit(*add_negatives(facts, random_state=0))
    with pytest.warns(UserWarning, match="3 of the 3 scored facts are in the model's graph"):
        KBCompletionScorer(facts)(pipe, facts[:3])


def test_memory_does_not_grow_with_the_test_set(monkeypatch):
    class Constant:
        def score_candidates(self, patterns, candidates):
            return np.zeros((len(patterns), len(candidates)))

    monkeypatch.setattr(_ranks, "SCORES_AT_ONCE", 500_000)
    known, peaks = [(i, "r", i + 1) for i in range(5000)], []
    for n in (200, 2000):
        tracemalloc.start()
        KBCompletionScorer(known)(Constant(), known[:n])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"metric": "hits@0"}, "got 'hits@0'"),
        ({"metric": ["mrr", "auc"]}, "got 'auc'"),
        ({"metric": []}, r"got \[\]"),
        ({"side": "left"}, "side must be one of 'both', 'head', 'tail'; got 'left'"),
        ({"ties": "min"}, "got 'min'"),
        ({"max_facts": 0}, "got 0"),
    ],
)
def test_bad_parameters_are_named_at_once(params, message):
    with pytest.raises(ValueError, match=message):
        KBCompletionScorer(KNOWN, **params)


def test_bad_calls_are_named():
    scorer = KBCompletionScorer(KNOWN)
    with pytest.raises(ValueError, match=r"NaN score for \(Ellipsis, 'r', 'b'\)"):
        scorer(ByRow(lambda row: np.nan if row[0] == "f" else 1), TEST)
    with pytest.raises(ValueError, match="y has no true row"):
        scorer(MODEL, TEST, [0, 0])
    with pytest.raises(TypeError, match="GaifmanTransformer gives no scores"):
        scorer(GaifmanTransformer(), TEST)
    with pytest.raises(ValueError, match="no tail to rank"):
        KBCompletionScorer(KNOWN, side="tail")(MODEL, [("a", "u")])


def test_a_model_s_own_entities_are_not_coded_again(classifier, train, held_out, monkeypatch):
    given, score = [], type(classifier).score_candidates

    def recording(self, patterns, candidates):
        given.append(candidates)
        return score(self, patterns, candidates)

    monkeypatch.setattr(type(classifier), "score_candidates", recording)
    KBCompletionScorer(train, side="tail")(classifier, held_out[:3])
    KBCompletionScorer(train | [("new", "speaks", "odd")], side="tail")(classifier, held_out[:3])
    assert given[0] is None
    assert set(given[1]) == {*train.entities, "new", "odd"}
