"""The tutorials run on their public data, and print what their pages show."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from skgaifman.cli import main

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"))


def run_python(page):
    namespace = {}
    for snippet in blocks(page, "python"):
        exec(snippet, namespace)
    return namespace


def words(line):
    """Probabilities may differ in the last digit between machines, and columns in width."""
    return re.sub(r"\d\.\d+", "#", " ".join(line.split()))


def not_printed(shown, printed):
    """List the shown lines that start no printed line. A page may cut columns and rows."""
    lines = [words(line) for line in printed.splitlines()]
    return [s for s in shown if s != "..." and not any(p.startswith(words(s)) for p in lines)]


@pytest.fixture
def folder(data_home, tmp_path, monkeypatch):
    """Work in an empty folder, and give a function that finds a public data set."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SKGAIFMAN_DATA", str(data_home))

    def find(name):
        if not (data_home / name).is_dir():
            pytest.skip(f"needs {name} in {data_home}")
        return data_home / name

    return find


def test_a_line_that_is_not_printed_is_seen():
    shown = ["ada  0.93", "...", "bob 0.5"]
    assert not_printed(shown, "ada 0.92 a reason\ncy 0.5") == ["bob 0.5"]


def test_complete_and_clean_a_graph(folder, capsys):
    page = "tutorial-graph.md"
    for step in re.split(r"(?m)^\$ ", "".join(blocks(page, "console")))[1:]:
        line, *shown = step.splitlines()
        program, *arguments = shlex.split(line)
        if program == "curl":
            shutil.copyfile(folder("countries_s1") / "train.tsv", arguments[1])
        elif program == "cat":  # a file that the reader writes
            Path(arguments[0]).write_text("\n".join(shown))
        elif program == "skgaifman":
            main(arguments)
            assert not_printed(shown, "".join(capsys.readouterr())) == [], line
        else:
            printed = subprocess.run([program, *arguments], capture_output=True, encoding="utf-8")
            assert printed.stdout.splitlines() == shown
    assert Path("zambia.png").stat().st_size
    run_python(page)
    assert [capsys.readouterr().out] == blocks(page, "text")


def test_forecast_events(folder, tmp_path, monkeypatch):
    """The whole year would take a minute, so it gets two kinds of event from the last weeks."""
    kinds = r"Citizen_\(Nigeria\)\tMake_an_appeal|China\tConsult"
    wanted = rf"(?m)^(?:{kinds}).*\t2014-(?:10-2|1[12]-0)\d\n"
    (tmp_path / "icews14").mkdir()
    for path in folder("icews14").glob("*.tsv"):
        rows = re.findall(wanted, path.read_text("utf-8"))
        (tmp_path / "icews14" / path.name).write_text("".join(rows), "utf-8")
    monkeypatch.setenv("SKGAIFMAN_DATA", str(tmp_path))
    found = run_python("tutorial-forecast.md")
    assert any(fact in found["happened"] for fact in found["forecasts"].fact)
    assert Path("forecast.png").stat().st_size


def test_predict_a_column_of_a_database(folder, capsys, monkeypatch):
    folder("chinook")
    for module in ("features.paths._relevance", "_models.entities._default"):
        monkeypatch.setattr(f"skgaifman.{module}.N_TREES", 20)  # a fifth of their time
    found = run_python("tutorial-predict.md")
    shown = "".join(blocks("tutorial-predict.md", "text")[:2]).splitlines()
    printed = capsys.readouterr().out
    assert not_printed(shown, printed) == []
    assert float(printed.split()[1]) > 0.95
    assert found["reasons"].feature[0] == "share of Album.Track with genre = Jazz"
