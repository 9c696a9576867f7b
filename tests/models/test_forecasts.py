import pickle

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from skgaifman import Constraints, GaifmanRanker, KBCompletionScorer, KnowledgeBase, load, save
from skgaifman.baselines import Popularity, Recurrence, compare
from skgaifman.inspection import calibration_error
from skgaifman.model_selection import train_valid_test_split
from training.worlds.dated import make_careers, make_meetings, year_by_year

pytestmark = pytest.mark.xdist_group("forecasts")


def by_time(facts, test_size=0.15):
    return train_valid_test_split(facts, valid_size=0, test_size=test_size)[::2]


def on(facts, day):
    return facts[facts.times == day]


@pytest.fixture(scope="module")
def meetings():
    return make_meetings(40, 20, 60, seed=0)


@pytest.fixture(scope="module")
def model(meetings):
    return GaifmanRanker(shortlist=60, random_state=0).fit(by_time(meetings)[0])


@pytest.fixture(scope="module")
def mixed():
    """Spans, events and undated facts of three arities, with words, types and confidences."""
    rng, jobs = np.random.default_rng(0), make_careers(24, 12, seed=0)
    words = ["amber", "birch", "cedar", "dune", "elm", "fern", "gorse", "heath", "ivy", "jade"]

    def name(label):
        return " ".join(
            [{"p": "person", "f": "firm", "c": "city"}[label[0]]]
            + [words[int(d)] for d in label[1:]]
        )

    rows = [(name(head), relation, name(tail)) for head, relation, tail in jobs]
    people = [name(f"p{n}") for n in rng.integers(8, size=90)]
    more = [(a, "is_ill") for a in people[:30]]
    more += [(a, "sold", b, name("f0")) for a, b in zip(people[30:60], people[60:], strict=True)]
    years = rng.integers(1984, 1992, len(more))
    facts = KnowledgeBase(
        rows + more,
        times=[*jobs.times, *years],
        ends=[*jobs.ends, *years],
        confidence=rng.uniform(0.5, 1, len(rows + more)),
        types={label: label.split()[0] for row in rows for label in row[::2]},
    )
    constraints = Constraints(functional=["works_at"])
    return GaifmanRanker(tune=False, constraints=constraints, random_state=0).fit(facts)


def test_it_learns_what_recurs_and_what_follows(model, meetings):
    train, test = by_time(meetings)
    table = KBCompletionScorer(meetings).by_relation(model, test).groupby("relation").mrr.mean()
    plain = KBCompletionScorer(meetings).by_relation(Recurrence().fit(train), test)
    plain = plain.groupby("relation").mrr.mean()
    assert table.visits > 0.8 > 0.3 > plain.visits
    assert table.calls > plain.calls - 0.03
    assert table.invites < 0.3  # nothing foretells an invitation
    assert model.step_ == "day"
    assert model.next_time_ == test.times.min()
    assert model.beats_popularity_
    assert model.tuned_


def test_with_shuffled_dates_time_gains_nothing(meetings):
    once = meetings[np.unique([str(fact) for fact in meetings], return_index=True)[1]]
    shuffled = KnowledgeBase(list(once), times=np.random.default_rng(0).permutation(once.times))
    train, test = by_time(shuffled)
    dated = GaifmanRanker(shortlist=60, random_state=0).fit(train)
    undated = GaifmanRanker(shortlist=60, tune=False, random_state=0).fit(list(train))
    with_time = KBCompletionScorer(train)(dated, test)
    assert with_time < KBCompletionScorer(list(shuffled))(undated, list(test)) + 0.08


def test_it_is_at_least_as_good_as_repeating_last_year():
    facts = year_by_year(make_careers(50, 14, seed=0))
    table = compare(*by_time(facts), max_facts=150).set_index("method").mrr
    assert table.ranker >= table.recurrence > table.popularity


def test_forecasts_have_true_probabilities_and_dated_reasons(model, meetings):
    model, chances, held = model.with_facts(meetings), [], []
    for day in np.unique(by_time(meetings)[1].times)[:4]:
        found = model.complete(40, at=day)
        chances += found.probability.tolist()
        held += [fact in on(meetings, day) for fact in found.fact]
        assert found.reason.str.contains(r"2020-0\d-\d\d").mean() > 0.9
    assert calibration_error(held, chances, n_bins=3) < 0.1 < 0.25 < np.mean(held)


def test_a_reason_counts_the_days(model, meetings):
    fact, days = ("p1", "calls", "new"), ["2020-03-01", "2020-03-04", "2020-03-07"]
    moved = model.with_facts(meetings | KnowledgeBase([fact] * 3, times=days))
    assert moved.next_time_ == np.datetime64("2020-03-08")
    assert moved.explain(fact).note[0] == "on 3 of the last 7 days, last on 2020-03-07"
    assert moved.explain(fact, at="2020-03-04").note[0] == "on 2020-03-01"
    assert moved.rank(("p1", "calls", ...)).entity[0] == "new"
    assert "new" not in moved.rank(("p1", "calls", ...), None, at="2020-03-01").entity.tolist()


@pytest.mark.parametrize("at", [1981, 1984, 1989.5])
def test_deleting_the_future_changes_no_score(mixed, at):
    facts = mixed.graph_
    past, rows = mixed.with_facts(facts.before(at)), list(dict.fromkeys(facts))[::5]
    patterns = [(..., *row[1:]) for row in rows] + [(*row[:-1], ...) for row in rows if row[2:]]
    scores = (m.score_candidates(patterns, facts.entities, at=at) for m in (mixed, past))
    np.testing.assert_array_equal(*scores)
    np.testing.assert_array_equal(*(m.predict_proba(rows, at=at) for m in (mixed, past)))
    one, other = (m.complete(5, at=at) for m in (mixed, past))
    assert one.equals(other)


def test_a_dated_row_is_judged_from_its_own_past(model, meetings):
    model, rows = model.with_facts(meetings), meetings[::150]
    each = [model.predict_proba([r], at=day)[0] for r, day in zip(rows, rows.times, strict=True)]
    np.testing.assert_array_equal(model.predict_proba(rows), each)
    with pytest.raises(ValueError, match="only one of the two"):
        model.predict_proba(rows, at="2020-01-09")


def test_what_still_holds_is_likely_but_no_news(mixed):
    facts = mixed.graph_
    job = next(f for f in facts[np.isnan(facts.ends)] if f[1] == "works_at")
    answers = mixed.rank((*job[:2], ...), 3)
    assert answers.entity[0] == job[2]
    assert answers.probability[0] > 0.5 > answers.probability[1] > 0
    assert mixed.explain(job).note[0].startswith("has held since 19")
    assert not set(mixed.complete(20).fact) & set(facts[np.isnan(facts.ends)])


def test_an_audit_lists_a_row_that_ends_before_it_starts(mixed):
    fact = ("person amber", "lives_in", "city jade")
    moved = mixed.with_facts(mixed.graph_ | KnowledgeBase([fact], times=[1990], ends=[1985]))
    found = moved.audit(2)
    assert found.fact[0] == fact
    assert found.status.tolist().count("violation") == 1


def test_a_forecaster_survives_saving(mixed, tmp_path):
    save(mixed, tmp_path / "model.gaifman")
    for copy in (load(tmp_path / "model.gaifman"), pickle.loads(pickle.dumps(mixed))):
        assert copy.next_time_ == mixed.next_time_ == 1992
        assert copy.complete(5).equals(mixed.complete(5))


def test_any_base_model_can_forecast():
    facts = make_meetings(12, 12, 30, seed=1)
    model = GaifmanRanker(LogisticRegression(max_iter=20), shortlist=20, random_state=0)
    with pytest.warns(match="converge"):
        model.fit(by_time(facts)[0])
    assert isinstance(model.estimators_[0], LogisticRegression)
    assert "log1p(time_since_last)" in model.evidence_names_
    assert model.score(by_time(facts)[1]) > 0.4


def test_rows_that_come_with_their_entities_are_completed_and_not_forecast():
    rows = [(f"sale{n}", r, f"{r}{n % 4}") for n in range(20) for r in ("item", "maker")]
    facts = KnowledgeBase(rows[:-1], times=np.arange(39) // 2)
    model = GaifmanRanker(random_state=0).fit(facts)
    assert model.next_time_ is None
    assert model.complete(1).fact[0] == rows[-1]
    assert model.rank(("sale2", "item", ...), None, at=3).entity.str.contains("9").sum() == 0


def test_clear_errors(model, meetings, ranker):
    with pytest.raises(ValueError, match="graph has no dates"):
        ranker.complete(at=2020)
    with pytest.raises(ValueError, match="'soon' is no date"):
        model.complete(at="soon")
    with pytest.raises(ValueError, match="fitted on times that are dates"):
        model.with_facts(KnowledgeBase([("a", "calls", "b")], times=[3]))
    with pytest.raises(ValueError, match="cannot forget"):
        Popularity().fit(meetings).complete(at="2020-01-09")
    with pytest.warns(match="as late as 2020-02-03, and is scored on facts from 2020-01-01"):
        KBCompletionScorer(meetings)(model, meetings[:2])
    assert model.complete(at="2019-01-01").empty
