"""What the command line says of its inputs, and that it never harms them."""

import csv
import errno
import io
import json
import os
import sys

import pytest

from skgaifman import load, read_facts
from skgaifman.cli._facts import read_source
from skgaifman.cli._options import Reading
from tests.cli.test_commands import run  # noqa: F401
from tests.io.test_columns import SAMPLES
from tests.io.test_databases import SHOP, make

# ruff: noqa: F811


def test_it_says_how_it_read_and_shows_names(run):
    result = run(
        "select -f json",
        SAMPLES / "ids.csv",
        "knows('ada', s1)",
        "--types",
        SAMPLES / "kgx_nodes.tsv",
    )
    assert "'head_id' as head, 'tail_id' as tail, 'relation' as relation" in result.err
    assert "One fact: ada [Ada] --works_at--> acme [Acme]" in result.err
    assert result.rows == [{"s1": "bob", "s1_name": "Bob"}]


def test_a_database_by_its_names(run, tmp_path):
    make(tmp_path / "shop.sqlite", SHOP + "UPDATE person SET name = 'Bob';")
    assert run("select shop.sqlite likes(s1,'Kim')").out.splitlines()[2] == "Bob (person/1)"
    assert "names 3 labels" in run("rank shop.sqlite Bob likes").err  # one of them has no fact
    assert "2 relations" in run("stats shop.sqlite --tables person").err


def test_a_schema_outlasts_the_side_files(tmp_path):
    path = make(tmp_path / "shop.sqlite", SHOP)
    (tmp_path / "texts.tsv").write_text("person/2\tCleo\n")
    facts = read_source(path, Reading(texts=tmp_path / "texts.tsv")).facts | [("a", "r", "b")]
    assert "order.buyer" in facts[1:].constraints.functional
    assert facts.constraints == read_facts(path).constraints


def test_false_facts_and_texts(run, tmp_path):
    (tmp_path / "texts.tsv").write_text("c0\tCleo, a child\np0\tPat\n")
    (tmp_path / "no.csv").write_text("Cleo,child_of,p0\n")
    assert run("fit family.tsv --texts texts.tsv").status == 0
    assert load("family.gaifman").graph_.texts["c0"] == "Cleo, a child"
    for line in ("complete family.gaifman", "rank family.gaifman Cleo child_of"):
        first, barred = (run(f"{line} -n 1 {flag}").out for flag in ("", "--false no.csv"))
        assert ("Pat" in first.split("\n")[2][:30], barred == first) == (True, False)
    (tmp_path / "no.csv").write_text("p0,parent_of,c0\n")
    assert (
        "('p0', 'parent_of', 'c0') is given as both" in run("stats family.tsv --false no.csv").err
    )


def test_stdin_and_lookalikes(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"ada,r,bob\nAda,r,bob\n")))
    said = run("stats -").err
    assert ("2 facts from stdin" in said, "'Ada' and 'ada'" in said) == (True, True)


@pytest.mark.parametrize(
    "line",
    [
        "evaluate train.tsv test.tsv -o test.tsv",
        "evaluate train.tsv --known test.tsv -o link.tsv",
        "stats train.tsv --test test.tsv -o test.tsv",
        *(
            f"complete train.tsv --{flag} test.tsv -o test.tsv"
            for flag in ("types", "nodes", "false", "labels")
        ),
        "split family.tsv . --texts test.tsv",
        "explain train.tsv a r b --attributes test.tsv --picture test.tsv",
    ],
)
def test_no_input_is_overwritten(run, tmp_path, line):
    (tmp_path / "test.tsv").write_text("c0\tCleo\n")
    os.link(tmp_path / "test.tsv", tmp_path / "link.tsv")
    status, _, err = run(line)
    assert (status, "overwrit" in err, (tmp_path / "test.tsv").read_text()) == (
        1,
        True,
        "c0\tCleo\n",
    )


@pytest.mark.parametrize("name", ["no/p.png", "p.doc"])
def test_a_picture_is_checked_before_the_fit(run, name):
    status, _, err = run(f"explain family.tsv c0 child_of p0 --picture {name}")
    assert (status, name in err, "Learning" in err) == (1, True, False)


def test_a_full_disk_names_the_file(run, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    assert "out.csv: No space left on device. Make room." in run("stats family.tsv -o out.csv").err


@pytest.mark.parametrize("format", ["json", "csv"])
def test_output_is_utf_8_and_holds_no_control_character(run, tmp_path, monkeypatch, format):
    (tmp_path / "f.csv").write_bytes('Zürich 北京,r,"a\rb\x1b\x00\x9bc"\n'.encode())
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stdout := io.TextIOWrapper(io.BytesIO(), "cp1252"))
        run(f"select f.csv r(s1,s2) -f {format}")
    text = stdout.buffer.getvalue().decode()
    assert not set(text) & set("\x1b\x00\x9b")
    if format == "json":
        assert json.loads(text) == [{"s1": "Zürich 北京", "s2": "a\rb\x1b\x00\x9bc"}]
    else:
        assert list(csv.reader(io.StringIO(text, "")))[1] == ["Zürich 北京", "a\rb\\x1b\\x00\\x9bc"]


def test_a_split_holds_no_formula_and_reads_back_whole(run, tmp_path):
    labels = ["=1+1", "'=1+1", "@x", "'plain", "-5"]
    rows = [f"{a},+r,{b},\n" for a in labels for b in labels] + ["=1+1,+r,z,true\n"]
    (tmp_path / "f.csv").write_text("head,relation,tail,negated\n" + "".join(rows))
    assert run("split f.csv parts --facts-only").status == 0
    paths = sorted((tmp_path / "parts").iterdir())
    assert not any(cell[0] in "=+@" for path in paths for cell in path.read_text().split())
    test, train, valid = map(read_facts, paths)
    assert (train | valid | test, list(train.false)) == (read_facts("f.csv"), [("=1+1", "+r", "z")])
