import json

import pytest

from skgaifman import Program, save
from skgaifman.cli import main

PARTS = "spoke,part_of,wheel\nwheel,part_of,bike\nrim,part_of,wheel\nacme,supplies,spoke\n"
TRANSITIVE = "part_of(X, Z) :- part_of(X, Y), part_of(Y, Z).\r\n"
PREFIXES = """@prefix : <http://x.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> ."""
FILES = {
    "parts.csv": f"head,relation,tail\n{PARTS}",
    "parts.ttl": PREFIXES + "".join(f":{row.replace(',', ' :')} .\n" for row in PARTS.split()),
    "rules.pl": f"\ufeff{TRANSITIVE}",
    "more.pl": "big(X) :- has_part(X, wheel).",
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
    lines = [("head", "relation", "tail"), *above.closure(facts)]
    (tmp_path / "firm.csv").write_text("".join(",".join(fact) + "\n" for fact in lines))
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
