import numpy as np
import pytest
from sklearn.base import BaseEstimator

from skgaifman import KBCompletionScorer, KnowledgeBase
from skgaifman.baselines import Recurrence
from skgaifman.model_selection import train_valid_test_split

LOG = KnowledgeBase(
    [(n % 7, "met", n % 5) for n in range(100)] + [(0, "is", 1)],
    times=[*(np.datetime64("2020-01-01T00") + np.arange(100) * 5), None],
)


class InOrder(BaseEstimator):
    def score_candidates(self, patterns, candidates):
        return np.tile(-np.arange(len(candidates)), (len(patterns), 1))


def test_dated_facts_are_split_by_time_unasked():
    facts = KnowledgeBase(list(LOG), times=LOG.times.astype("datetime64[D]"))
    train, valid, test = train_valid_test_split(facts[::-1])
    assert train | valid | test == facts
    assert (0, "is", 1) in train
    assert np.nanmax(train.times) < valid.times.min() <= valid.times.max() < test.times.min()
    assert (len(valid), len(test)) == (10, 8)


def test_no_part_shows_a_later_end():
    facts = KnowledgeBase([(n, "r", 0) for n in range(10)], times=range(10), ends=range(3, 13))
    train, valid, test = train_valid_test_split(facts, by_time=True, valid_size=2, test_size=2)
    np.testing.assert_array_equal(train.ends, [3, 4, 5, np.nan, np.nan, np.nan])
    assert np.isnan(valid.ends).all()
    assert test.ends.tolist() == [11, 12]


def test_a_random_split_keeps_the_rows_of_a_fact_together():
    train, _, test = train_valid_test_split(LOG, by_time=False, relations="met", random_state=0)
    assert len(test) > len(set(test))
    assert not set(train) & set(test)


@pytest.mark.parametrize("times", [None, [1] * 5 + [2] * 5])
def test_too_few_times(times):
    facts = KnowledgeBase([(n % 2, "r", n) for n in range(10)], times=times)
    assert len(train_valid_test_split(facts, keep_entities=False)[2]) == 1
    with pytest.raises(ValueError, match="too few to split by time"):
        train_valid_test_split(facts, by_time=True)


@pytest.mark.parametrize(("ends", "rank"), [(None, 3), ([2, 3, 3, 3], 2)])
def test_only_what_holds_in_a_row_s_own_step_is_filtered(ends, rank):
    rows = [("z", "r", tail) for tail in "abcd"]
    facts = KnowledgeBase(rows, times=[1, 2, 3, 3], ends=ends)
    ranks = KBCompletionScorer(facts, side="tail").ranks(InOrder(), facts[2:])
    assert ranks[["time", "rank"]].to_numpy().tolist() == [[3, rank]] * 2


def test_a_row_sees_the_known_facts_before_it_and_no_others():
    rows = [("z", "r", tail) for tail in "abbcc"]
    facts = KnowledgeBase(rows, times=[1, 2, 3, 4, 5])
    ranks = KBCompletionScorer(facts, side="tail").ranks(Recurrence().fit(facts[:1]), facts[1:])
    assert ranks["rank"].tolist() == [3, 1, 3.5, 1]
