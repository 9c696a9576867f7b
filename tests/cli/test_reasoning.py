import io
import json
import random
import sys
from functools import cache

import pytest

from skgaifman import GaifmanRanker, Program, save
from skgaifman.cli import _output, main
from skgaifman.cli._app import COMMANDS
from skgaifman.cli._source import LoadedSource
from skgaifman.datasets import make_knowledge_base

PARTS = "spoke,part_of,wheel\nwheel,part_of,bike\nrim,part_of,wheel\nacme,supplies,spoke\n"
TRANSITIVE = "part_of(X, Z) :- part_of(X, Y), part_of(Y, Z).\r\n"
PREFIXES = """@prefix : <http://x.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> ."""
FILES = {
    "parts.csv": f"head,relation,tail\n{PARTS}",
    "parts.ttl": PREFIXES + "".join(f":{row.replace(',', ' :')} .\n" for row in PARTS.split()),
    "rules.pl": f"\ufeff{TRANSITIVE}",
    "more.pl": "big(X) :- has_part(X, wheel).",
    "empty.pl": "% to do",
    "unsafe.pl": f"{TRANSITIVE}p(X, Y) :- part_of(X, _).",
    "schema.ttl": f"{PREFIXES} :part_of a owl:TransitiveProperty . :supplies rdfs:domain :Firm .",
    "inverse.ttl": f"{PREFIXES} :part_of owl:inverseOf :has_part .",
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_bytes(text.encode())

    def run(line, *more, fails=False):
        if not fails:
            main([*line.split(), *more])
            return capsys.readouterr().out
        with pytest.raises(SystemExit, match="1"):
            main([*line.split(), *more])
        return capsys.readouterr().err.splitlines()[-1]

    return run


def write_csv(path, facts):
    path.write_text("".join(",".join(f) + "\n" for f in [("head", "relation", "tail"), *facts]))


def rows(table):
    return [line.split() for line in table.splitlines()[2:]]


@pytest.mark.parametrize("source", ["parts.csv", "parts.ttl"])
def test_infer_matches_short_names_and_iris(run, source):
    derived = [["rim", "part_of", "bike"], ["spoke", "part_of", "bike"]]
    assert rows(run(f"infer {source} --program rules.pl")) == derived
    assert rows(run(f"infer {source} --ontology schema.ttl")) == [*derived, ["acme", "Firm"]]
    assert ["bike", "big"] in rows(run(f"infer {source} --program more.pl --ontology inverse.ttl"))
    assert run(f"infer {source} acme Firm --ontology schema.ttl").splitlines()[2:] == [
        "Firm(acme)                by 'Firm'(X) :- supplies(X, Y).",
        "  supplies(acme, spoke)   given",
    ]


def test_infer_writes_triples(run):
    lines = run("infer parts.ttl --ontology schema.ttl -f nt").splitlines()
    assert lines[0].startswith("<http://x.org/rim> <http://x.org/part_of> <http://x.org/bike> .")
    assert "syntax-ns#type> <http://x.org/Firm> ." in lines[2]


def test_a_proof_as_data_and_as_a_picture(run, tmp_path):
    steps = json.loads(
        run("infer parts.csv rim part_of bike --program rules.pl -f json --picture p.svg")
    )
    assert [(s["head"], s["depth"]) for s in steps] == [("rim", 0), ("rim", 1), ("wheel", 1)]
    assert "part_of(wheel, bike)" in (tmp_path / "p.svg").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Give --program"),
        ("--program empty.pl", "empty.pl holds no rule"),
        ("--program unsafe.pl", "unsafe.pl, line 2: p(X, Y) :- part_of(X, _). is unsafe"),
        ("--program rules.pl --max-size 1", "raise --max-size"),
        ("bike part_of rim --program rules.pl", "does not follow"),
        ("rim partof bike --program rules.pl", "Did you mean 'part_of'"),
    ],
)
def test_infer_fails_in_one_line(run, line, message):
    assert message in run(f"infer parts.csv {line}", fails=True)


def test_learn_writes_a_program_that_infer_runs(run, tmp_path):
    pairs = [(f"p{child // 2}", f"p{child}") for child in range(2, 32)]
    facts = [(boss, "manages", other) for boss, other in pairs]
    above = Program("above(X, Y) :- manages(X, Y). above(X, Z) :- above(X, Y), above(Y, Z).")
    write_csv(tmp_path / "firm.csv", above.closure(facts))
    printed = run("learn firm.csv above -o above.pl")
    assert printed == (tmp_path / "above.pl").read_text()
    assert printed.startswith("% Proves 98 of the 98 true examples, and 0 of")
    (tmp_path / "new.csv").write_text("head,relation,tail\na,manages,b\nb,manages,c\n")
    assert ["a", "above", "c"] in rows(run("infer new.csv --program above.pl"))


def test_ask(run, ranker):
    save(ranker, "model.gaifman")
    country = next(fact[2] for fact in ranker.graph_ if fact[1] == "city_in")
    formula = f"exists x: lives_in(s1, x) & city_in(x, '{country}')"
    assert rows(run("ask model.gaifman", formula))[0][1:3] == ["1.00", "yes"]
    assert "? 0." in run("ask model.gaifman --new", formula)
    first, *_ = json.loads(run("ask model.gaifman --new -f json", formula))
    assert first["s1"] == ranker.answer(formula, include_known=False).s1[0]
    assert not first["known"]
    assert not all(witness["known"] for witness in first["witnesses"])


def test_learn_is_not_content_with_the_kinds_of_the_entities(run, tmp_path):
    rows = [f"p{n},born_in,t{n}\nt{n},town_in,c{n % 4}\n" for n in range(10)]
    rows += [f"p{n},citizen_of,c{(n + (n < 2)) % 4}\n" for n in range(10)]
    rows += [f"x{n},likes,y{n}\n" for n in range(40)]
    (tmp_path / "people.csv").write_text("".join(rows))
    assert "town_in(C, B), born_in(A, C)" in run("learn people.csv citizen_of")


def test_learn_uses_the_facts_that_are_marked_false(run, tmp_path):
    def write(name, rows):
        (tmp_path / name).write_text("head,relation,tail\n" + "".join(f"{r}\n" for r in rows))

    write(
        "all.csv", [*(f"p{n},owns,c{n}" for n in range(12)), *(f"p{n},uses,c{n}" for n in range(8))]
    )
    write("false.csv", [f"p{n},uses,c{n + 1}" for n in range(9)])
    assert run("learn all.csv uses --false false.csv").splitlines() == [
        "% Proves 8 of the 8 true examples, and 0 of the 9 false ones.",
        "uses(A, B) :- owns(A, B).",
    ]


def test_infer_shows_how_sure_a_derived_fact_is(run, tmp_path):
    text = "head,relation,tail,confidence\na,part_of,b,0\nb,part_of,c,0.01\nc,part_of,d,1\n"
    (tmp_path / "f.csv").write_text(text)
    assert run("infer f.csv --program rules.pl -f csv").split()[1:] == [
        "a,part_of,c,0",
        "a,part_of,d,0",
        "b,part_of,d,0.01",
    ]


def test_a_program_as_windows_saves_it(run, tmp_path):
    (tmp_path / "p.pl").write_text("big(X) :- (part_of(W, X), part_of(rim, W)).", "utf-16")
    assert rows(run("infer parts.csv --program p.pl")) == [["bike", "big"]]


def test_an_ontology_of_another_namespace_is_pointed_out(run, tmp_path, capsys):
    (tmp_path / "o.ttl").write_text(FILES["inverse.ttl"].replace("http://x", "https://x"))
    main(["infer", "parts.ttl", "--ontology", "o.ttl"])
    assert "compare https://x.org/has_part with http://x.org/part_of" in capsys.readouterr().err


def test_audit_names_both_disjoint_classes(run, tmp_path):
    facts = ":osk a :Keeper, :Tower ; :keeps :w . :tavi a :Keeper ; :keeps :w . :w a :Tower ."
    (tmp_path / "f.ttl").write_text(PREFIXES + facts)
    (tmp_path / "o.ttl").write_text(f"{PREFIXES} :Keeper owl:disjointWith :Tower .")
    first, *_ = rows(run("audit f.ttl --ontology o.ttl"))
    assert all(word in " ".join(first) for word in ("osk", "Keeper", "Tower"))


def test_the_order_of_the_rows_changes_no_program_and_no_answer(run, tmp_path, ranker):
    facts, printed = list(make_knowledge_base(25, random_state=0)), []
    save(ranker, "m.gaifman")
    for _ in range(2):
        write_csv(tmp_path / "f.csv", facts)
        asked = run("ask m.gaifman --graph f.csv --new --top 30 --beam 3", "lives_in(s1, s2)")
        printed.append((run("learn f.csv citizen_of --max-body 2"), asked))
        random.Random(0).shuffle(facts)
    assert printed[0] == printed[1]
    assert rows(asked)


def test_a_rule_with_trillions_of_matches_is_refused_but_proves_one_fact(run, tmp_path):
    write_csv(tmp_path / "star.csv", [(f"n{n}", "e", "hub") for n in range(20_000)])
    (tmp_path / "p.pl").write_text(r"p(A) :- e(A,H), e(B,H), e(C,H), A \= B, B \= C, A \= C.")
    assert "200,000,000 ways to match" in run("infer star.csv --program p.pl", fails=True)
    assert len(rows(run("infer star.csv n7 p --program p.pl"))) == 4


def test_a_question_past_the_limit_costs_no_fit(run, tmp_path, monkeypatch):
    monkeypatch.delattr(LoadedSource, "model")
    write_csv(tmp_path / "f.csv", [(f"p{n}", "in", f"c{n}") for n in range(100)])
    assert "all 200 entities" in run("ask f.csv", "~in(s1, s2) & ~in(s3, s2)", fails=True)


def test_a_long_list_is_written_in_parts_and_not_fitted_to_the_terminal(run, tmp_path, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.delattr(_output, "_wrapped")
    monkeypatch.setattr(_output, "LINES_AT_ONCE", 500)
    write_csv(tmp_path / "f.csv", [(f"n{n}", "part_of", f"n{n + 1}") for n in range(60)])
    table, text, data = (
        run("infer f.csv --program rules.pl -f", f) for f in ("table", "tsv", "json")
    )
    assert len(listed := rows(table)) == 60 * 59 // 2
    assert listed == [line.split() for line in text.splitlines()[1:]]
    assert listed == [list(row.values()) for row in json.loads(data)]


#: What each command needs. Adding facts always gives a note.
QUIET = {
    **dict.fromkeys(["complete", "audit", "duplicates", "rules", "report"], "m.gaifman"),
    "rank": "m.gaifman rim part_of",
    "explain": "m.gaifman rim part_of bike",
    "review": "m.gaifman --decisions d.csv",
    "score": "m.gaifman parts.csv",
    "ask": "m.gaifman part_of(s1,'bike')",
    "evaluate": "parts.csv test.csv",
    "compare": "parts.csv test.csv -m popularity",
    "fit": "parts.csv",
    "stats": "parts.csv",
    "apply": "parts.csv -o new.csv",
    "split": "parts.csv out --valid-size 0 --test-size 1 --no-keep-entities",
    "select": "parts.csv part_of(s1,s2)",
    "infer": "parts.csv --program rules.pl",
    "learn": "parts.csv holds",
    "predict": "parts.csv part_of",
    "demo": None,
}


@pytest.mark.parametrize("name", [command.__name__ for command in COMMANDS])
def test_quiet_stops_the_notes_of_every_command(run, tmp_path, monkeypatch, capsys, name):
    if QUIET[name] is None:  # it has no notes
        assert "--quiet" in run(f"{name} -q --help")
        return
    more = [fact for n in "123456789" for fact in ((n, "part_of", f"x{n}"), (f"x{n}", "holds", n))]
    write_csv(tmp_path / "more.csv", more)
    write_csv(tmp_path / "test.csv", [("rim", "part_of", "bike")])
    if "m.gaifman" in QUIET[name]:
        save(small_ranker(), "m.gaifman")
    monkeypatch.setattr(sys, "stdin", io.StringIO("q\n"))
    main([name, *QUIET[name].split(), "--add", "more.csv", "--quiet"])
    assert not capsys.readouterr().err


@cache
def small_ranker():
    return GaifmanRanker(random_state=0).fit([tuple(row.split(",")) for row in PARTS.split()])
