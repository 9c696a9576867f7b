import csv
import io
import json
import re
import signal
import subprocess
import sys
from typing import NamedTuple

import pytest

from skgaifman import KnowledgeBase, load, read_facts, save
from skgaifman.cli import main
from skgaifman.io._writing import write_parts
from tests.models.test_classifier import FAMILY
from tests.persistence.make_models import FOLDER
from tests.test_package import python
from training.worlds import random_graph

WIDE = FOLDER / "v3" / "ranker.gaifman"
EX = "http://ex.org/"


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return json.loads(self.out)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch, ranker, train, held_out):
    monkeypatch.chdir(tmp_path)
    save(ranker, "m.gaifman")
    parts = {"train": train, "test": held_out, "family": KnowledgeBase(FAMILY)}
    write_parts({tmp_path / f"{name}.tsv": part for name, part in parts.items()})

    def run(line, *more):
        try:
            status = main([*line.split(), *map(str, more)]) or 0
        except SystemExit as exit:
            status = exit.code
        return Result(status, *capsys.readouterr())

    return run


def test_help_imports_nothing_heavy():
    script = "import sys, skgaifman.cli as c; c.main(['complete', '--help'])"
    script += "; print('numpy' in sys.modules)"
    printed = python("-c", script).stdout
    assert "--per-relation" in printed
    assert printed.endswith("False\n")


def test_help_groups_the_commands_and_tells_the_questions_apart(capsys):
    main(["--help"])
    about, *panels = capsys.readouterr().out.split("╭─ ")
    assert re.findall(r"(?m)^ (\w+)  ", about)[-4:] == ["select", "infer", "rank", "ask"]
    listed = {panel.split(" ─")[0]: re.findall(r"(?m)^│ (\w+)", panel) for panel in panels}
    assert listed["Ask a question"] == ["select", "infer", "rank", "ask"]
    assert "Commands" not in listed


def test_complete_from_a_file(run, tmp_path):
    rows = [f"{h};{r};{t};1999\r\n" for h, r, t in FAMILY + FAMILY[:2]]
    (tmp_path / "f.csv").write_text("Subject;Predicate;Object;Page\r\n" + "".join(rows))
    status, out, err = run("complete f.csv")
    assert (status, out.splitlines()[2].split()[:3]) == (0, ["c0", "child_of", "p0"])
    assert "parent_of(p0, c0)" in out
    for said in (
        "Read 59 facts",
        "2 repeated row",
        "['Page']",
        "give --columns",
        "Using the shipped weights",
        "shows no pattern beyond its twins",
    ):
        assert said in err


def test_the_default_list_is_varied_unless_that_is_lifted(run):
    capped, free = (
        run(f"complete m.gaifman -n 10 -f json {flag}") for flag in ("", "--per-relation 0")
    )
    assert len({row["relation"] for row in capped.rows}) > len(
        {row["relation"] for row in free.rows}
    )
    chances = [row["probability"] for row in capped.rows]
    assert (chances, len(chances)) == (sorted(chances, reverse=True), 10)
    assert [row["probability"] for row in free.rows] == load("m.gaifman").complete(
        10, per_relation=0
    ).probability.tolist()
    none = run("complete m.gaifman -q -f json --min-probability 1")
    assert (none.rows, none.err) == ([], "")


def test_a_list_can_be_read_back_as_facts(run, ranker):
    assert run("audit m.gaifman -n 4 -o out.csv").status == 0
    with pytest.warns(UserWarning, match="left aside"):
        assert list(read_facts("out.csv")) == ranker.audit(4).fact.tolist()


def test_rank_explain_rules_and_select(run, ranker, train, held_out, tmp_path):
    head, relation, tail = held_out[0]
    assert [
        row["entity"] for row in run(f"rank m.gaifman {head} {relation} -f json").rows
    ] == ranker.rank((head, relation, ...)).entity.tolist()
    assert (
        run(f"rank m.gaifman ? {relation} {tail} -n 1 -f tsv").out.split()[3]
        == ranker.rank((..., relation, tail)).entity[0]
    )
    reasons = run(f"explain m.gaifman {head} {relation} {tail} -f json --picture p.png").rows
    assert all(tuple(fact) in train for fact in reasons[0]["witnesses"])
    assert (tmp_path / "p.png").read_bytes()[1:4] == b"PNG"
    assert run("rules m.gaifman -r married_to -n 1 -f json").rows[0]["body"] == "married_to(s2, s1)"
    assert (
        run("select family.tsv -f csv", "parent_of(s1, s2) & ~child_of(s2, s1)").out
        == "s1,s2\np0,c0\n"
    )


def test_any_arity(run):
    assert run("rank -n 1 -f json", WIDE, "p0", "gave", "?", "7").rows[0]["entity"] == "c0"
    assert run("rank -n 1 -f json", WIDE, "?", "minor").rows[0]["entity"] == "c0"
    assert "parent_of(p1, c1)" in run("explain", WIDE, "p1", "gave", "c1", "7").out
    assert run("audit -r gave -f json", WIDE).rows[0]["argument_3"] == 7


def test_split_stats_and_evaluate(run, train):
    assert run("split train.tsv parts --test-size 50").status == 0
    parts = [read_facts(f"parts/{name}.tsv") for name in ("train", "valid", "test")]
    assert (parts[0] | parts[1] | parts[2], len(parts[2])) == (train, 50)
    found = run("stats train.tsv --test test.tsv -f json").rows
    assert {"measure": "facts", "value": len(train)} in found["sizes"]
    assert ("child_of", "parent_of", "inverse") in [
        tuple(row.values())[:3] for row in found["leakage"]
    ]
    assert run("evaluate m.gaifman test.tsv -f json").rows[0]["mrr"] > 0.5
    held_out = load("m.gaifman").relation_quality_.held_out.sum()
    assert run("evaluate m.gaifman -f json").rows[0]["facts"] == held_out >= 50
    assert run("evaluate family.tsv -f json").rows[0]["facts"] == 6
    assert [
        row["method"] for row in run("compare train.tsv test.tsv -m popularity,rules -f json").rows
    ] == ["rules", "popularity"]


def test_fit_with_side_information(run, tmp_path):
    (tmp_path / "types.csv").write_text("p1,parent\nc1,child\nc2,parent\n")
    (tmp_path / "ages.csv").write_text("entity,age\np1,40\n")
    flags = "--types types.csv --attributes ages.csv"
    flags += " --place-types parent_of=parent,child --functional child_of"
    result = run(f"fit family.tsv --method classifier {flags} --feature", "parent_of(s2, x)")
    assert "Held-out quality" in result.err
    assert "known age[s1]" in load("family.gaifman").formulas("parent_of")
    assert "c2 is not of type child" in run("audit family.gaifman -n 1").out
    assert run("report family.gaifman -n 3").status == 0
    assert "c2 is not of type child" in (tmp_path / "family.html").read_text()


def test_rdf(run, tmp_path):
    lines = [f":{h} :{r} :{t} ; :name 'The {h}' .\n" for h, r, t in FAMILY]
    (tmp_path / "f.ttl").write_text(f"@prefix : <{EX}> .\n" + "".join(lines))
    assert "free text (name)" in run("fit f.ttl").err
    assert run("complete f.gaifman -n 1 -f nt").out.startswith(
        f"<{EX}c0> <{EX}child_of> <{EX}p0> ."
    )
    assert (
        run("rank f.gaifman c0 child_of --labels f.ttl").out.splitlines()[2].startswith("The p0 ")
    )
    assert run("split f.ttl parts").status == 0
    assert len(
        read_facts("parts/train.nt") | read_facts("parts/valid.nt") | read_facts("parts/test.nt")
    ) == 2 * len(FAMILY)


def test_labels_stay_text(run, tmp_path):
    labels = ["=1+1", "@SUM(A1)", "-2+3", "[bold]x[/red]", ":smile:", "\x1b[2Jx", "-5"]
    (tmp_path / "f.tsv").write_text("".join(f"{label}\tr\t{n}\n" for n, label in enumerate(labels)))
    (tmp_path / "names.tsv").write_text("0\t+cmd\n")
    shown = run("select f.tsv r(s1,s2)").out
    assert all(label.replace("\x1b", "\\x1b") in shown for label in labels)
    rows = list(csv.reader(io.StringIO(run("select f.tsv r(s1,s2) -f csv --labels names.tsv").out)))
    assert ["'=1+1", "0", "'=1+1", "'+cmd"] in rows
    assert {row[0] for row in rows} >= {"'@SUM(A1)", "'-2+3", "-5"}
    assert {row["s1"] for row in run("select f.tsv r(s1,s2) -f json").rows} == set(labels)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("complete nothing.csv", "nothing.csv: No such file"),
        ("complete .", "is a folder"),
        ("complete bad.csv", "bad.csv, line 2: a field is missing"),
        ("complete cut.gaifman", "cut.gaifman is not a whole skgaifman model"),
        ("complete family.tsv --encoding klingon", "Unknown encoding"),
        ("complete family.tsv -f nt", "N-Triples is for RDF input"),
        ("complete family.tsv -f yaml", "'yaml' is not one of"),
        ("complete family.tsv -o no/where.csv", "folder that does not exist"),
        ("complete family.tsv -o family.tsv", "is an input of this command"),
        ("complete family.tsv --types train.tsv", "names no entity"),
        ("complete family.tsv --missing-share 1", "--missing-share must be a share"),
        ("complete family.tsv --feature u(s1)", "--method classifier"),
        ("complete m.gaifman --functional speaks", "fitted already"),
        ("complete m.gaifman -r speak", "Did you mean 'speaks'"),
        ("rank family.tsv C1 child_of", "Unknown entity 'C1'. Did you mean 'c1'"),
        ("rank family.tsv c1 child_of p1", "one of them as ?"),
        ("explain family.tsv c1", "as separate words"),
        ("select family.tsv r(s1", "column 5"),
        ("fit family.tsv -o family.tsv", "is an input of this command"),
        ("split train.tsv .", "would overwrite"),
        ("split family.tsv parts --test-size 0.7", "--no-keep-entities"),
        ("compleet", "No such command"),
    ],
)
def test_a_failure_is_one_line(run, tmp_path, line, message):
    (tmp_path / "bad.csv").write_text("a,r,b\na,r\n")
    (tmp_path / "cut.gaifman").write_bytes(WIDE.read_bytes()[:999])
    status, out, err = run(line)
    assert (status > 0, out, err.count("Error: ")) == (True, "", 1)
    assert message in err.splitlines()[-1]
    assert len(read_facts("family.tsv")) == len(FAMILY)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_leaves_the_old_file(run, tmp_path):
    old = (tmp_path / "m.gaifman").read_bytes()
    command = [sys.executable, "-m", "skgaifman", "fit", "train.tsv", "-o", "m.gaifman"]

    def heed():  # a shell's background job inherits a SIGINT that is ignored
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        next(line for line in process.stderr if line.startswith("Learning"))
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().endswith("Interrupted.\n")
    assert (process.returncode, (tmp_path / "m.gaifman").read_bytes()) == (130, old)


def test_a_graph_of_two_relations_fills_the_list(run, tmp_path):
    facts = [(f"p{i}", "parent_of", f"c{i}") for i in range(90)]
    facts += [(f"c{i}", "child_of", f"p{i}") for i in range(20, 90)]
    write_parts({tmp_path / "two.tsv": KnowledgeBase(facts)})
    rows = run("complete two.tsv -n 24 -f json").rows
    assert [row["probability"] > 0.5 for row in rows] == [True] * 20 + [False] * 4
    assert len(run("complete two.tsv -n 24 -f json --per-relation 3").rows) == 6
    shown = {
        row["probability"]
        for row in csv.DictReader(io.StringIO(run("complete two.tsv -f csv").out))
    }
    assert max(len(text.lstrip("0.").split("e")[0].replace(".", "")) for text in shown) == 2


def test_a_random_graph_stored_both_ways_is_at_chance_and_a_leaky_test_file_is_named(run, tmp_path):
    edges = random_graph(500, 1, 0, 0)
    write_parts({tmp_path / "both.tsv": edges | [fact[::-1] for fact in edges]})
    together, apart = (run(f"evaluate both.tsv -f json {flag}") for flag in ("", "--no-keep-twins"))
    assert together.rows[0]["mrr"] < 0.08 < 0.7 < apart.rows[0]["mrr"]
    run("split both.tsv parts --no-keep-twins --valid-size 0")
    assert re.search(
        r"[89]\d% of the test facts have their twin",
        run("evaluate parts/train.tsv parts/test.tsv").err,
    )
    said = run("complete both.tsv").err
    assert "This graph shows no pattern" in said
    assert "held out and listed with their twins" in said
    run("report both.tsv")
    assert "This graph shows no pattern" in (tmp_path / "both.html").read_text()


def test_tuning_can_be_asked_for(run):
    assert re.search(
        "tuned to this graph|tuning gained nothing", run("fit family.tsv --tune yes").err
    )
    assert load("family.gaifman").tune is True
    assert "--tune is for the ranker" in run("fit family.tsv --tune no --method classifier").err
