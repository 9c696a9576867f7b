import pickle
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest

from skgaifman import Constraints, GaifmanTransformer, KnowledgeBase, disjoint_union, load, save
from skgaifman._graph import (
    VALID,
    ConstraintChecker,
    as_of_blocks,
    as_table,
    choose_clock,
    from_table,
    graph_of,
)
from skgaifman._utils.times import parse_spans, parse_times, time_text

MET, LEFT = ("ada", "met", "bob"), ("bob", "left", "rome")
JOBS = [("ada", "works_at", "mill"), ("ada", "works_at", "bank"), ("ada", "born_in", "rome")]


def read(values, **options):
    times, is_calendar = parse_times(values, **options)
    return [time_text(time, is_calendar) for time in times]


@pytest.mark.parametrize(
    "value",
    [
        *("2014-01-31", "2014/1/31", "2014.01.31", "20140131", 20140131, "31/01/2014", "1/31/2014"),
        *("31.01.2014", "31. 1. 2014", "31-01-14", "1/31/14", "31 Jan 2014", "31-Jan-14"),
        *("January 31, 2014", "Fri, 31 Jan 2014", "31st of January 2014", " 2014-01-31\xa0"),
        *("2014-01-31T00:00:00Z", "+2014-01-31T00:00:00Z", "2014-01-31 01:00+01:00"),
        *("1/31/2014 12:00 AM", date(2014, 1, 31), datetime(2014, 1, 31, tzinfo=UTC)),
        *(np.datetime64("2014-01-31"), pd.Timestamp("2014-01-31"), pd.Period("2014-01-31")),
    ],
)
def test_spellings_of_a_day(value):
    assert read([value, None]) == ["2014-01-31", ""]


@pytest.mark.parametrize("value", ["2014-04", "04/2014", "Apr 2014", "2014-Q2", "2014-04-##"])
def test_a_month_or_a_quarter_starts_on_its_first_day_and_ends_on_its_last(value):
    start, end = (time_text(own[0], True) for own, _ in parse_spans([[value]] * 2, "se"))
    assert (start, end) == ("2014-04-01", "2014-06-30" if "Q" in value else "2014-04-30")


def test_years_are_numbers_unless_they_stand_among_dates():
    assert read(["1950-##-##", 1951.0, "+1952-00-00T00:00:00Z", "####-##-##", "present"]) == [
        *("1950", "1951", "1952", "", "")
    ]
    assert read(["1066", "1200-05-02 13:30"]) == ["1066-01-01", "1200-05-02T13:30:00"]
    assert read([2014], is_calendar=True) == ["2014-01-01"]


def test_one_date_tells_the_order_of_all():
    assert read(["02/03/2014", "13/03/2014"])[0] == read(["03/02/2014", "03/13/2014"])[0]
    assert read(["02.03.2014", "03/03/2014"]) == ["2014-03-02", "2014-03-03"]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (
            ["01/01/2014", "02/03/2014"],
            "Row 1: the time '02/03/2014' may have its day or its month",
        ),
        (["13/01/2014", "01/13/2014"], "has its month first, but '13/01/2014' its day"),
        (["2014-01-01", "2014-02-30"], "Row 1: the time '2014-02-30' is no date"),
        (["soon", 3], "Row 0: the time 'soon' is no date"),
        ([1, np.inf], "is no date or number"),
        (["2014-01-01", 41640], "41640 is a number among dates"),
        ([2014], "times has 1 values, but there are 2 rows"),
    ],
)
def test_wrong_times(times, message):
    with pytest.raises(ValueError, match=message):
        KnowledgeBase([MET, LEFT], times=times)


def test_a_fact_recurs_and_times_survive_cutting_joining_and_pickling():
    days = ["2014-01-02", "2014-01-01", "2014-01-02", None]
    kb = KnowledgeBase([MET, MET, MET, LEFT], times=days, confidence=[0.2, 0.3, 0.4, 1])
    assert kb.times.astype("datetime64[D]").astype(str).tolist() == [*days[:2], "NaT"]
    assert (kb.ends, kb.confidence.tolist(), MET in kb) == (None, [0.4, 0.3, 1], True)
    assert kb[:1] | kb[1:2] | [LEFT] == kb == pickle.loads(pickle.dumps(kb)) == KnowledgeBase(kb)
    assert kb[:1] != kb[1:2]
    assert len(disjoint_union([kb, kb]).times) == 6
    assert KnowledgeBase([MET], times=[None]).times is None
    with pytest.raises(ValueError, match="are dates, and those of others are numbers"):
        kb | KnowledgeBase([MET], times=[3])


def test_before_forgets_later_rows_and_later_ends():
    kb = KnowledgeBase(JOBS, times=[2001, 2006, None], ends=[2005, 2010, None], types={"ada": "p"})
    assert list(kb.before(2001)) == JOBS[2:]
    np.testing.assert_equal(kb.before(2005).ends, [np.nan, np.nan])
    np.testing.assert_equal(kb.before("2007").ends, [2005, np.nan, np.nan])
    assert kb.before(2007).types == kb.types
    assert kb.before(2007) | kb == kb == kb.before(2011)
    with pytest.raises(ValueError, match="is a date, but the graph's times are numbers"):
        kb.before("2007-05-01")
    with pytest.raises(ValueError, match="must be one date or number"):
        kb.before(None)


def test_times_are_saved(tmp_path):
    kb = KnowledgeBase(JOBS, times=[2001, 2006, None], ends=[2005, 9999, None])
    save(GaifmanTransformer().fit(kb), tmp_path / "m")
    assert load(tmp_path / "m").graph_ == kb
    np.testing.assert_equal(kb.ends, [2005, np.nan, np.nan])


def test_a_fact_may_be_false_on_another_day():
    false = KnowledgeBase([MET], times=[2])
    kb = KnowledgeBase([MET], times=[1], false=false)
    assert (kb.false, len(kb.before(2).false)) == (false, 0)
    with pytest.raises(ValueError, match="both true and false"):
        KnowledgeBase([MET], times=[2], false=false)


@pytest.mark.parametrize("seed", range(5))
def test_a_graph_s_past_has_the_rows_of_before(seed):
    rng = np.random.default_rng(seed)
    facts = [(a, "r", b) for a, b in rng.integers(0, 5, (40, 2)).tolist()]
    starts = np.where(rng.random(40) < 0.2, np.nan, rng.integers(0, 9, 40))
    ends = np.where(rng.random(40) < 0.3, np.nan, starts + rng.integers(0, 4, 40))
    kb = KnowledgeBase(facts, times=starts, ends=ends, confidence=rng.random(40))
    past, wanted = graph_of(kb).before(5), kb.before(5)
    assert from_table(past.to_table()) == wanted
    assert past.confidence.tolist() == graph_of(wanted).confidence.tolist()


def violations(kb, constraints, rows):
    graph = graph_of(kb)
    checker = ConstraintChecker(constraints, graph, strict=True)
    return (checker.violations(graph.encode(as_table(rows))) != VALID).tolist()


@pytest.mark.parametrize(
    ("times", "ends", "broken"),
    [
        ([2001, 2005], [2005, 2009], [False, False, False]),
        ([2001, 2005], [2005, None], [False, False, True]),
        ([2001, 2004], [2005, 2009], [True, True, False]),
        ([2001, 2004], None, [False, False, False]),
        ([2001, 2001], None, [True, True, False]),
        ([None, 2004], None, [True, True, True]),
        ([2001, 2009], [2005, 2007], [False, True, False]),  # it ends before it starts
    ],
)
def test_a_value_that_has_ended_is_no_second_value(times, ends, broken):
    kb, rows = (
        KnowledgeBase(JOBS[:2], times=times, ends=ends),
        [*JOBS[:2], ("ada", "works_at", "x")],
    )
    assert violations(kb, Constraints(functional=["works_at"]), rows) == broken


@pytest.mark.parametrize("year", [2001, 2002])
def test_facts_exclude_each_other_only_while_both_hold(year):
    rows = [("a", "leads", "b"), ("b", "leads", "a"), ("a", "serves", "b")]
    constraints = Constraints(asymmetric=["leads"], exclusive=[("leads", "serves")])
    kb = KnowledgeBase(rows, times=[2001, year, year])
    assert violations(kb, constraints, rows) == [year == 2001] * 3


def test_a_fact_that_was_false_on_one_day_is_not_barred():
    kb = KnowledgeBase([MET, LEFT], times=[1, 1], false=KnowledgeBase([MET], times=[2]))
    assert violations(kb, None, [MET]) == [False]


def test_blocks_of_rows_see_nothing_of_their_own_time():
    starts = np.array([3, -np.inf, 1, 2, 2, 4, 5])
    blocks = [(time, rows.tolist()) for time, rows in as_of_blocks(starts, 2)]
    assert blocks == [(np.inf, [1]), (1, [2, 3, 4]), (3, [0, 5, 6])]
    assert [time for time, _ in as_of_blocks(starts)] == [np.inf, 1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("times", "unit", "after"),
    [
        (pd.date_range("2014-01-01", "2014-03-31"), "day", "2014-04-01"),
        (pd.bdate_range("2014-01-01", "2014-03-31"), "day", "2014-04-01"),
        (pd.date_range("2014-01-01", "2014-03-31", freq="4001s"), "day", "2014-03-31"),
        (pd.date_range("2014-01-03", periods=20, freq="7D"), "week", "2014-05-23"),
        (pd.date_range("2014-01-01", periods=20, freq="ME"), "month", "2015-09-01"),
        (pd.date_range("2001-01-01", periods=20, freq="YS"), "year", "2021-01-01"),
        ([1066, 1492, *range(1990, 2011)], "year", "2011"),
        (range(0, 2400, 24), "step", "2400"),
        (np.arange(30) / 10, "step", "3"),
    ],
)
def test_the_clock_follows_the_data(times, unit, after):
    values, is_calendar = parse_times(list(times))
    clock = choose_clock(values, is_calendar)
    assert (clock.unit, clock.text(clock.start(clock.step(values.max()) + 1))) == (unit, after)
