import csv
import io

import pytest

from skgaifman import KnowledgeBase, read_facts
from skgaifman.cli import main
from skgaifman.io._writing import write_parts
from training.worlds.dated import make_meetings

pytestmark = pytest.mark.xdist_group("forecasts")
EVENTS = make_meetings(8, 8, 20, seed=0)
JOBS = """head,relation,tail,start,end
ada,works_at,mill,2001,2005
ada,works_at,bank,2005,
bob,works_at,mill,2002,2009
bob,works_at,farm,2004,2006
cy,works_at,bank,2008,2003
"""


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_parts(
        {tmp_path / "events.csv": EVENTS, tmp_path / "past.csv": EVENTS.before("2020-01-06")}
    )
    (tmp_path / "jobs.csv").write_text(JOBS)

    def run(line):
        main(line.split())
        out, err = capsys.readouterr()
        return list(csv.DictReader(io.StringIO(out))), " ".join(err.split())

    return run


def test_at_is_as_if_the_file_ended_there(run):
    rows, notes = run("complete events.csv --at 2020-01-06 --tune no -n 3 -f csv")
    assert "forecast for one day from 2020-01-06" in notes
    assert "missing" not in notes
    assert rows == run("complete past.csv --tune no -n 3 -f csv")[0]


def test_a_saved_model_gives_one_probability_in_every_command(run, tmp_path):
    run("fit events.csv --tune no -o m.gaifman")
    (best,), _ = run("complete m.gaifman --at 2020-01-07 -n 1 -f csv")
    fact = [best[title] for title in ("head", "relation", "tail")]
    (tmp_path / "asked.csv").write_text(f"head,relation,tail,date\n{','.join(fact)},2020-01-07\n")
    (scored,), _ = run("score m.gaifman asked.csv -f csv")
    ranked, _ = run(f"rank m.gaifman {fact[0]} {fact[1]} --at 2020-01-07 -f csv")
    assert best["probability"] == scored["probability"] == ranked[0]["probability"]
    assert (scored["time"], scored["reason"]) == ("2020-01-07", best["reason"])
    run(f"explain m.gaifman {' '.join(fact)} --at 2020-01-07 --picture p.svg -f csv")
    title = f"Forecast for 2020-01-07: {float(best['probability']):.0%}"
    assert title in (tmp_path / "p.svg").read_text()


def test_split_evaluate_and_compare_go_by_time(run, caplog):
    run("split events.csv parts")
    train, valid, test = (read_facts(f"parts/{name}.csv") for name in ("train", "valid", "test"))
    assert train.times.max() < valid.times.min() <= valid.times.max() < test.times.min()
    assert train | valid | test == EVENTS
    caplog.clear()
    rows, _ = run("evaluate events.csv --tune no -f csv")
    assert int(rows[0]["facts"]) == len(test) > len(set(test) - set(train))
    assert "from 2020-01-08 on are held out" in caplog.text
    rows, _ = run("compare events.csv -m recurrence,popularity -f csv")
    assert [row["method"] for row in rows] == ["recurrence", "popularity"]


def test_the_audit_knows_when_values_end(run):
    rows, _ = run("audit jobs.csv --functional works_at --tune no -f csv")
    broken = {row["head"]: row["reason"] for row in rows if row["status"] == "violation"}
    assert set(broken) == {"bob", "cy"}
    assert "ends before it starts" in broken["cy"]
    assert not any("works_at has one" in row["reason"] for row in rows if row["head"] == "ada")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("complete events.csv --at 2019-01-01", "No fact is dated before 2019-01-01"),
        ("complete events.csv --at 01/02/2020", "may have its day or its month first"),
        ("complete jobs.csv --at 2004-05-06", "the graph's times are numbers"),
        ("complete plain.csv --at 2004", "plain.csv has no dates"),
    ],
)
def test_a_wrong_time_is_named(run, tmp_path, capsys, line, message):
    write_parts({tmp_path / "plain.csv": KnowledgeBase(list(EVENTS))})
    with pytest.raises(SystemExit):
        run(line)
    assert message in " ".join(capsys.readouterr().err.split())
