"""review and score."""

import csv
import io
import os
import re
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from skgaifman import KnowledgeBase, load, read_facts, save
from tests.cli.test_commands import EX, WIDE, run  # noqa: F401

# ruff: noqa: F811

#: Seconds to wait for a question, which may have to compile the kernels.
PATIENCE = 240
ODD = ["=1+1", "'=1+1", "a\x1b[2J\nb", "a\\x1b", " x ", "'tis", "tis", '@é,"', "007", "{0}"]


def rows_of(path, encoding="utf-8"):
    return list(csv.DictReader(io.StringIO(Path(path).read_text(encoding))))


def verdicts(path="d.csv"):
    return [(r["head"], r["relation"], r["tail"], r["verdict"]) for r in rows_of(path)]


@pytest.fixture
def review(run, monkeypatch):
    def review(line, keys):
        monkeypatch.setattr(sys, "stdin", io.StringIO(keys))
        return run(f"review {line} --decisions d.csv")

    return review


class Terminal:
    """`review` in a process whose controlling terminal is ours."""

    def __init__(self, source):
        import fcntl
        import termios

        def attach():
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        self.ours, self.theirs = os.openpty()
        command = [sys.executable, "-m", "skgaifman", "review", source, "--decisions", "d.csv"]
        path = {"PYTHONPATH": str(Path(__file__).parents[2])}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs)
        self.process = subprocess.Popen(
            command, **streams, start_new_session=True, preexec_fn=attach, env=os.environ | path
        )

    def press(self, key, until=b"[q]uit > "):
        os.write(self.ours, key)
        shown, deadline = b"", time.monotonic() + PATIENCE
        while until not in shown:
            is_running = self.process.poll() is None
            if select.select([self.ours], [], [], 0.1)[0]:
                shown += os.read(self.ours, 4096)
            else:
                assert is_running, shown
                assert time.monotonic() < deadline, shown
        return shown.decode()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.ours)
        os.close(self.theirs)


def asked(shown):
    return re.search(r"\d+\. \w+\?  (.*)", shown)[1].strip()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_review_in_a_terminal_is_interrupted_and_resumes(run, ranker, train):
    import termios

    graph = KnowledgeBase([(f"={h}\x1b[2J", r, f"={t}\x1b[2J") for h, r, t in train])
    save(ranker.with_facts(graph), "odd.gaifman")
    with Terminal("odd.gaifman") as terminal:
        shown = [terminal.press(b""), terminal.press(b"a")]
        assert re.search(r"Probability .* \[held in \d+ of", " ".join(shown[0].split()))
        assert [row[3] for row in verdicts()] == ["accept"]
        shown += [terminal.press(b"\x1b[Ar"), terminal.press(b"a")]  # an arrow is no answer
        assert asked(terminal.press(b"u")) == asked(shown[2])
        assert [row[3] for row in verdicts()] == ["accept", "reject"]
        terminal.press(b"r")
        terminal.press(b"\x03", b"Interrupted")
        assert terminal.process.wait(60) == 130
        assert termios.tcgetattr(terminal.theirs)[3] & termios.ECHO
    assert "\x1b[2J" not in "".join(shown) + Path("d.csv").read_text()
    with Terminal("odd.gaifman") as terminal:
        again = terminal.press(b"")
        assert "1 accepted, 2 rejected" in again
        assert asked(again) not in map(asked, shown[:3])
        terminal.press(b"s")
        assert "0 accepted, 0 rejected, 1 skipped" in terminal.press(b"q", b"apply")
        assert terminal.process.wait(60) == 0
    assert all(row[0].startswith("'=") for row in verdicts())
    assert run("apply odd.gaifman --decisions d.csv -o new.csv --keep-rejected").status == 0
    written = read_facts("new.csv")
    rejected = {frozenset(fact[::2]) for fact in written.false}  # a twin is the same pair
    assert (len(set(written) - set(graph)), len(rejected)) == (1, 2)
    assert {*written.entities, *written.false.entities} == set(graph.entities)


def test_what_is_asked_follows_from_the_verdicts(review, ranker):
    review("m.gaifman --only proposals", "r\n" * 4)
    after_no = [row[:3] for row in verdicts()]
    os.remove("d.csv")
    said = review("m.gaifman", "accept\nhurray\naaaa\n").out
    after_yes = [row[:3] for row in verdicts()]
    assert after_no[0] == after_yes[0] == ranker.complete(1).fact[0]
    assert after_no[1:] != after_yes[1:4]
    assert re.findall(r"\d\. (\w+)\?", said) == ["Missing"] * 4 + ["Wrong", "Missing"]


def test_suspects_are_kept_or_removed(review, run, ranker):
    assert "remove it" in review("m.gaifman --only suspects", "uraq").out
    removed, kept = (row[:3] for row in verdicts())
    assert removed == ranker.audit(1).fact[0]
    listed = run("audit m.gaifman --decisions d.csv -f json").rows
    assert not {removed, kept} & {tuple(row.values())[:3] for row in listed}
    assert list(listed[0])[3:] == ["probability", "reason", "status", "instead"]
    run("apply train.tsv --decisions d.csv -o new.tsv")
    assert set(ranker.graph_) - set(read_facts("new.tsv")) == {removed}


def test_any_arity_and_numbers_as_labels(review, run):
    review(f"{WIDE} --only suspects -r gave", "r")
    (row,) = rows_of("d.csv")
    with open("d.csv", "a") as file:
        file.write(
            ",".join({**row, "head": "p0", "tail": "c0", "verdict": "accept"}.values()) + "\n"
        )
    run("apply", WIDE, *["--decisions", "d.csv", "-o", "new.gaifman"])
    old, new = set(load(WIDE).graph_), set(load("new.gaifman"))
    assert old - new == {(row["head"], "gave", row["tail"], 7)}
    assert new - old == {("p0", "gave", "c0", 7)}


@pytest.mark.parametrize(
    ("sep", "encoding"), [(",", "utf-8-sig"), (";", "cp1252"), ("\t", "utf-16")]
)
def test_a_list_with_verdicts_from_a_spreadsheet(review, run, ranker, sep, encoding):
    facts = [(f"p{n}", "married_to", label) for n, label in enumerate([*ODD, "東", "last"])]
    save(ranker.with_facts(facts), "odd.gaifman")
    run(f"complete odd.gaifman -n {len(facts)} --per-relation 0 -o list.csv")
    rows = rows_of("list.csv")
    assert {row["tail"] for row in rows} == {head for head, _, _ in facts}
    marks = ["Yes", "TRUE", "0", "reject"] * 3
    kept = [row for row in rows if row["head"] not in ("東", "a\\x1b")]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=sep)
    writer.writerow(["Verdict", *rows[0]])
    for row, mark in zip(kept, marks, strict=False):
        writer.writerow([mark, *(cell.replace("007", "7") for cell in row.values())])
    Path("d.csv").write_bytes(text.getvalue().rstrip().encode(encoding))
    assert "name what the graph lacks" not in review("odd.gaifman --only proposals", "aa").err
    assert run("apply odd.gaifman --decisions d.csv --keep-rejected -o new.gaifman").status == 0
    new = load("new.gaifman")
    assert ({*new, *new.false}, len(new.false)) == ({*facts, *(f[::-1] for f in facts)}, 4)


def test_a_fit_keeps_the_verdicts(run):
    Path("d.csv").write_text("head,relation,tail,verdict\nc0,child_of,p0,a\nc0,child_of,p0,r\n")
    assert run("fit family.tsv --decisions d.csv --exclusive parent_of,child_of").status == 0
    model = load("family.gaifman")
    assert list(model.graph_.false) == [("c0", "child_of", "p0"), ("p0", "parent_of", "c0")]
    assert model.constraints.exclusive == [("parent_of", "child_of")]


def test_score(run, ranker, train, held_out):
    rows = [held_out[0], train[0], ("nobody", *train[0][1:]), (train[0][0], "eats", train[0][2])]
    Path("f.tsv").write_text("".join("\t".join(row) + "\n" for row in rows + rows[:1]))
    found = run("score m.gaifman f.tsv -f json").rows
    expected, audited = ranker.predict_proba(rows + rows[:1])[:, 1], ranker.audit(None, rows[1][1])
    expected[1] = audited.probability[audited.fact.isin([rows[1]])].item()
    assert [r["probability"] for r in found] == expected.tolist()
    assert [row["known"] for row in found] == ["no", "yes", "no", "no", "no"]
    assert ("nobody" in found[2]["reason"], "not learn" in found[3]["reason"]) == (True, True)


def test_a_saved_model_on_more_facts_and_on_another_graph(run, train):
    Path("more.tsv").write_text("Ada\tparent_of\tBen\n")
    for flag in ("--add", "--graph"):
        assert (
            run(f"rank m.gaifman Ben child_of {flag} more.tsv -f json").rows[0]["entity"] == "Ada"
        )
        best = run(f"rank m.gaifman Ben ? Ada {flag} more.tsv -f json").rows[0]
        assert best["relation"] == "child_of"
        size = run(f"stats m.gaifman {flag} more.tsv -f json").rows["sizes"][0]["value"]
        assert size == 1 + len(train) * (flag == "--add")
    suggested = run("stats train.tsv -f json").rows["constraints"]
    assert ("functional", "born_in") in [tuple(row.values())[:2] for row in suggested]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("review family.tsv", "Give --decisions"),
        ("review family.tsv --decisions family.tsv", "is an input of this command"),
        ("review family.tsv --decisions test.tsv", "is no file of verdicts"),
        ("review family.tsv --decisions no/d.csv", "folder that does not exist"),
        ("review family.tsv --decisions new.xlsx", "written as plain text"),
        ("review - --decisions d.csv", "answers come from stdin"),
        ("complete family.tsv --decisions none.csv", "none.csv: No such file"),
        ("complete family.tsv --decisions bad.csv", "line 2: the verdict is 'maybe'"),
        ("complete family.tsv --decisions d.csv -o d.csv", "is an input of this command"),
        ("complete family.tsv --annotate", "is for RDF"),
        ("complete family.tsv --graph test.tsv", "for a saved model"),
        ("complete family.tsv --exclusive parent_of", "like treats,worsens"),
        ("apply family.tsv -o new.tsv", "nothing to apply"),
        ("apply family.tsv --decisions d.csv -o family.tsv", "is an input of this command"),
        ("apply family.tsv --decisions d.csv -o new.xlsx", "names no format"),
        ("apply family.tsv --decisions d.csv -o new.ttl", "not an RDF triple"),
        ("rank family.tsv c0 ? ?", "only one of them"),
    ],
)
def test_a_mistake_costs_no_fit_and_no_file(run, tmp_path, line, message):
    Path("d.csv").write_text("head,relation,tail,verdict\nc0,child_of,p0,yes\n")
    Path("bad.csv").write_text("head,relation,tail,verdict\nc0,child_of,p0,maybe\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, err = run(line)
    assert (status, message in err.splitlines()[-1], "Learning" in err) == (1, True, False)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
