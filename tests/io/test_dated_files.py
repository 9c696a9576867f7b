import pandas as pd
import pytest

from skgaifman import KnowledgeBase, read_facts
from skgaifman.io import write_parts

ROWS = [
    ("Arvo", "works_at", "Kelmor"),
    ("Arvo", "works_at", "Dovik"),
    ("Arvo", "works_at", "Kelmor"),
]
DAYS = ["2014-01-02", "2014-01-13", "2014-02-01"]
EVENTS = KnowledgeBase(ROWS, times=DAYS)
JOBS = KnowledgeBase(ROWS, times=[2001, 2006, 2012], ends=[2005, 2010, None])


@pytest.fixture
def read(tmp_path):
    def read(header, *cells, **options):
        lines = [";".join(map(str, [*row, *own])) for row, *own in zip(ROWS, *cells, strict=True)]
        (path := tmp_path / "facts.csv").write_text("\n".join([header, *lines]).strip())
        return read_facts(path, **options)

    return read


@pytest.mark.parametrize("title", ["date", "Timestamp", "eventDate", "Datum", "signed", None])
@pytest.mark.parametrize(
    "days",
    [DAYS, ["1/2/14", "1/13/14", "2/1/14"], ["2 Jan 2014", "13 Jan 2014", "February 1, 2014"]],
)
def test_a_column_of_dates_gives_times(read, title, days):
    assert read(f"head;relation;tail;{title}" if title else "", days) == EVENTS


@pytest.mark.parametrize(
    "header",
    [
        "head;relation;tail;start_date;end_date",
        "person;relation;firm;start;end",
        "source;type;target;from;to",
        "s;p;o;valid_from;valid_to",
        "subject;predicate;object;since;until",
        "",
    ],
)
@pytest.mark.parametrize("still", ["", "present", "####-##-##"])
def test_a_start_and_an_end(read, header, still):
    assert read(header, [2001, 2006, 2012], [2005, 2010, still]) == JOBS


def test_a_start_alone_lasts_and_numbers_need_a_title(read):
    assert pd.isna(read("head;relation;tail;since", DAYS).ends).all()
    assert read("head;relation;tail;step", [0, 24, 48]).times.tolist() == [0, 24, 48]
    with pytest.raises(ValueError, match="called time if it dates the rows"):
        read("", [0, 24, 48])
    assert read("", [0, 24, 48], columns="head,relation,tail,time").times.tolist() == [0, 24, 48]


@pytest.mark.parametrize("title", ["last_updated", "date_of_birth", "source_date"])
def test_other_dates_are_left_aside(read, title):
    with pytest.warns(UserWarning, match="left aside"):
        assert read(f"head;relation;tail;{title}", DAYS).times is None


def test_a_date_that_is_a_tail_stays_one_and_columns_has_the_last_word(read):
    frame = pd.DataFrame({"subject": ["ada"], "predicate": ["born_on"], "date": ["1815-12-10"]})
    assert list(read_facts(frame)) == [("ada", "born_on", "1815-12-10")]
    assert read("head;relation;tail;date", DAYS, columns="head,relation,tail,-").times is None


@pytest.mark.parametrize(
    ("days", "message"),
    [
        (["01/01/2014", "02/03/2014", "03/03/2014"], "line 3: .* its day or its month first"),
        (["2014-01-01", "2014-01-02", "2014-13-02"], "line 4: the time '2014-13-02' is no date"),
    ],
)
def test_a_doubtful_date_is_an_error(read, days, message):
    with pytest.raises(ValueError, match=message):
        read("head;relation;tail;date", days)


def test_frames():
    frame = pd.DataFrame(ROWS, columns=["head", "relation", "tail"])
    events, jobs = (
        frame.assign(date=pd.to_datetime(DAYS)),
        frame.assign(start=JOBS.times, end=JOBS.ends),
    )
    assert KnowledgeBase(events) == read_facts(events) == EVENTS
    assert KnowledgeBase(jobs) == read_facts(jobs) == JOBS


@pytest.mark.parametrize("facts", [EVENTS | [("a", "b", "c")], JOBS, JOBS[2:]])
def test_what_is_written_reads_back(facts, tmp_path):
    write_parts({tmp_path / "f.csv": facts})
    assert read_facts(tmp_path / "f.csv") == facts
