"""apply, split and --add, and the file of verdicts."""

import bz2
import csv
import gzip
import io
import lzma
import random
import re
import sqlite3
import sys
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyoxigraph import CanonicalizationAlgorithm, Dataset, RdfFormat, Store, parse

from skgaifman import load, read_facts
from skgaifman.cli import main
from skgaifman.io import DecisionLog, read_decisions, spellings
from tests.cli.test_commands import EX, Result
from tests.cli.test_curation import ODD, review, rows_of  # noqa: F401
from tests.models.test_classifier import FAMILY

# ruff: noqa: F811

PLAIN = "head,relation,tail\nada,knows,bob\ncy,knows,ada\n"
SURE = "head,relation,tail,confidence\nada,knows,bob,0.7\ncy,knows,ada,0.6\n"
TRUTH = "head,relation,tail,label,source\nada,knows,bob,1,c\ncy,knows,ada,1,d\nbob,knows,cy,0,e\n"
GEPHI = "Source,Target,Type,Label,note\nada,bob,Undirected,knows,x\ncy,ada,Undirected,knows,y\n"
#: The usual verdicts: one fact goes, and one comes.
SWAP = "ada knows bob reject", "bob knows cy accept"
OWL = "http://www.w3.org/2002/07/owl#"
TOP = f"@prefix : <{EX}> .\n@prefix owl: <{OWL}> .\n"
DENIAL = "a owl:NegativePropertyAssertion ; owl:sourceIndividual :bob ; owl:assertionProperty"
DATE = '"1815-12-10"^^<http://www.w3.org/2001/XMLSchema#date>'


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command in an empty folder. Unlike the other tests' fixture, it fits no model."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        try:
            status = main(line.split()) or 0
        except SystemExit as exit:
            status = exit.code
        return Result(status, *capsys.readouterr())

    return run


def put(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def decide(*verdicts):
    """Write verdicts, in which ``:a`` is short for an IRI."""
    rows = [re.sub(r"(?<!\S):", EX, row).replace(" ", ",") for row in verdicts]
    put("d.csv", "\n".join(["head,relation,tail,verdict", *rows]))


@pytest.fixture
def apply(run):
    def apply(name, content, verdicts=SWAP, flags="", output=None):
        put(name, content)
        decide(*verdicts)
        output = output or f"new.{name.partition('.')[2]}"
        result = run(f"apply {name} --decisions d.csv -o {output} {flags}")
        assert result.status == 0, result.err
        written = Path(output).read_bytes()
        return written if isinstance(content, bytes) else written.decode()

    return apply


def statements(text, ending="ttl"):
    format = RdfFormat.from_extension(ending)
    quads = Dataset(parse(text, format, base_iri="http://base.org/a/b/file"))
    quads.canonicalize(CanonicalizationAlgorithm.UNSTABLE)
    return set(quads)


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(ODD) | st.text("='\\x1b \n\r\t\x00#,;é\u202e"), min_size=3, max_size=3)
)
def test_any_label_stays_text_and_reads_back_whole(tmp_path_factory, labels):
    path = tmp_path_factory.mktemp("log") / "d.csv"
    DecisionLog(path, "utf-8", 2).add(tuple(labels), "reject", 0.5, labels[0] + "!")
    (row,) = read_decisions(path, "utf-8")
    assert ([spellings(cell)[0] for cell in row.cells], row.reason) == (labels, labels[0] + "!")
    assert all(c.isprintable() and not re.match(r"\s*[=@].", c) for c in rows_of(path)[0].values())


def test_an_undo_after_another_writer_loses_nothing(run):
    first, second = (DecisionLog(Path("d.csv"), "utf-8", 2) for _ in range(2))
    first.add(("c0", "child_of", "p0"), "accept")
    second.add(("c1", "child_of", "p1"), "reject")
    first.undo(("c0", "child_of", "p0"))
    put("f.csv", PLAIN)
    assert "0 accepted, 1 rejected" in run("stats f.csv --decisions d.csv").err


def test_verdicts_are_appended_with_the_line_ends_of_their_file(run):
    put("d.csv", "head;relation;tail;verdict\r\na;r;b;yes")
    DecisionLog(Path("d.csv"), "utf-8", 2).add(("c", "r", "d"), "reject")
    assert Path("d.csv").read_bytes().endswith(b"yes\r\nc;r;d;reject\r\n")


# In each file, the text in {-...-} goes and that in {+...+} comes.
def sides(text):
    before = re.sub(r"(?s)\{\+.*?\+\}|\{-|-\}", "", text)
    return before, re.sub(r"(?s)\{-.*?-\}|\{\+|\+\}", "", text)


TABLES = {
    "formulas.csv": "head,relation,tail,phone,note\nada,at,acme,+44 20,- checked\n"
    'bob,at,acme,@hr,=A1\n{-ada,knows,bob,x,y\n-}cy,knows,ada,"-1,5","  indented "\n'
    "{+bob,knows,cy,,\n+}",
    "comments.tsv": '# licence: CC\nhead\trelation\ttail\tnote\nada\tat\tacme\t5" disk\n'
    '{-ada\tknows\tbob\tx\n-}# kept\n\ncy\tknows\tada\t"q" and r\n{+bob\tknows\tcy\t\n+}# end\n',
    "bom.csv": "\ufeffhead;relation;tail;note\r\n{-ada;knows;bob;x\r\n-}cy;knows;ada;Zoë\r\n"
    "{+bob;knows;cy;\r\n+}",
    "handle.csv": "head,relation,tail,year\n{-ada,knows,bob,2003\n-}@dan,knows,ada,2005\n"
    "{+bob,knows,cy,\n+}",
    "multiline.csv": 'head,relation,tail,note\ncy,knows,ada,"a\n\n# b\r\n""c"""\n'
    '{-ada,knows,bob,"x\ny\n"\n-}{+bob,knows,cy,\n+}',
    "quoted.csv": '"from","to","type","year"\n{-"ada","bob","knows",1\n-}"cy","ada","knows",2\n'
    '{+"bob","cy","knows",\n+}',
    "padded.csv": "{-ada, knows, bob\n-}cy, knows, ada\n{+bob, knows, cy\n+}",
    "spaces.txt": "cy knows ada\n{-ada knows bob-}{+bob knows cy+}",
    "unended.tsv": "\ufeff{-ada\tknows\tbob\r-}cy\tknows\tada{+\rbob\tknows\tcy+}",
    "trailing.csv": "{-ada;knows;bob;\n-}cy;knows;ada;\n{+bob;knows;cy;\n+}",
    "repeats.csv": "Our friends\n\nhead,relation,tail\n{-ada,knows,bob\n-}cy,knows,ada\n"
    "head,relation,tail\ncy,knows,ada\n{-ada,knows,bob\n-}{+bob,knows,cy\n+}",
    "joined.csv": "head,relation,tail\ncy,knows,ada\nTail,Head,Relation\n{-bob,ada,knows\n-}"
    "head,relation,tail\ncy,knows,bob\n{+bob,knows,cy\n+}",
    "truth.csv": "head,relation,tail,label,source\n{-ada,knows,bob,1,c\n-}cy,knows,ada,1,d\n"
    "bob,knows,cy,{-0-}{+1+},e\ndan,knows,cy,0,f\n",
    "percent.csv": "head;relation;tail;confidence\n{-ada;knows;bob;5%\n-}cy;knows;ada;7,5%\n"
    "{+bob;knows;cy;100%\n+}",
    "bars.md": "Ours:\n\n| head | relation | tail |\n|---|---|---|\n{-| ada | knows | bob |\n-}"
    "| cy | knows | ada |\n{+| bob | knows | cy |\n+}\nMore text.\n",
    "fenced.md": "```csv\ncy,knows,ada\n{-ada,knows,bob\n-}{+bob,knows,cy\n+}```\n",
    "total.csv": "head,relation,tail,km\n{-ada,knows,bob,1\n-}cy,knows,ada,2\n{+bob,knows,cy,\n+}"
    "Total,,,3\n",
    "typed.csv": "head,head_type,relation,tail,tail_type\n{-ada,Poet,knows,bob,Cook\n-}"
    "cy,Cat,knows,ada,Poet\n{+bob,Cook,knows,cy,Cat\n+}",
}


@pytest.mark.parametrize("name", TABLES)
def test_rows_keep_their_bytes_and_new_ones_follow_them(apply, name):
    before, after = sides(TABLES[name])
    assert apply(name, before) == after


@pytest.mark.parametrize(
    ("text", "verdicts", "flags"),
    [
        (SURE.replace("0.6", "{-0.6-}{+1+}"), ["cy knows ada accept"], ""),
        (TRUTH.replace("bob,1", "bob,{-1-}{+0+}"), SWAP[:1], "--keep-rejected"),
        (
            "head,relation,tail,valid\nada,knows,bob,{-Yes-}{+No+}\ncy,knows,ada,Yes\n"
            "{+bob,knows,cy,No\n+}",
            [SWAP[0], "bob knows cy reject"],
            "--keep-rejected",
        ),
        (
            'head,relation,tail,n{+,negated+}\nada,knows,bob,"a\nb"{+,true+}\n'
            "cy,knows,ada{+,,false+}\n{+bob,knows,cy,,false\n+}",
            SWAP,
            "--keep-rejected",
        ),
        (
            "{+head,relation,tail,negated\n+}ada,knows,bob{+,true+}\ncy,knows,ada{+,false+}\n",
            SWAP[:1],
            "--keep-rejected",
        ),
        ("from,to\n{-ada,bob\n-}cy,ada\n{+bob,cy\n+}", SWAP, "--as-relation knows"),
        (
            "{-knows,ada,bob\n-}gave,ada,cy,pen\ncat,cy\n{+knows,bob,cy\n+}",
            SWAP,
            "--relation-first",
        ),
        ("'head,relation,tail\n'=a,r,b\n{+b,r,'=a\n+}", ["b r =a accept"], ""),
        (PLAIN + "@dan,knows,cy\n{+cy,knows,@dan\n+}", ["cy knows '@dan accept"], ""),
        (
            ":START_ID(Person),:END_ID(Film),:TYPE\n{-1,1,SAW\n-}2,1,SAW\n1,2,SAW\n{+2,2,SAW\n+}",
            ["Person/1 SAW Film/1 reject", "Person/2 SAW Film/2 accept"],
            "",
        ),
        (
            GEPHI.replace("ada,bob,Undirected,knows,x\n", "{-ada,bob,Undirected,knows,x\n-}")
            + "{+bob,cy,Undirected,knows,\n+}",
            [*SWAP, "bob knows ada reject", "cy knows bob accept"],
            "",
        ),
    ],
)
def test_verdicts_are_written_in_the_terms_of_the_file(apply, text, verdicts, flags):
    before, after = sides(text)
    assert apply("f.csv", before, verdicts, flags) == after


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "cp1252"])
def test_the_encoding_stays(apply, encoding):
    before, after = (
        text.removeprefix("\ufeff" * (encoding == "cp1252")).encode(encoding)
        for text in sides(TABLES["bom.csv"])
    )
    assert apply("f.csv", before, flags="--encoding cp1252" * (encoding == "cp1252")) == after


@pytest.mark.parametrize(("ending", "library"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_the_name_says_the_compression(apply, ending, library):
    before, after = map(str.encode, sides(TABLES["bom.csv"]))
    name, packed = f"f.csv.{ending}", library.compress(before)
    assert library.decompress(apply(name, packed)) == after
    assert (
        zipfile.ZipFile(io.BytesIO(apply(name, packed, output="o.csv.zip"))).read("o.csv") == after
    )


def test_another_ending_changes_only_the_separator(apply):
    text = '# ours\nhead\trelation\ttail\tnote\nada\tknows\tbob\tx\ncy\tknows\tada\t=5", or so\n'
    assert apply("f.tsv", text, output="new.csv") == (
        '# ours\nhead,relation,tail,note\ncy,knows,ada,"=5"", or so"\nbob,knows,cy,\n'
    )


def test_markdown_becomes_a_plain_table(apply):
    written = apply("f.md", sides(TABLES["bars.md"])[0], output="new.csv")
    assert sorted(written.split()) == ["bob,knows,cy", "cy,knows,ada", "head,relation,tail"]


def test_a_pipe_is_edited_like_a_file(run, monkeypatch):
    before, after = sides(TABLES["formulas.csv"])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(before.encode())))
    decide(*SWAP)
    said = run("apply - --decisions d.csv -o new.csv").err
    assert (Path("new.csv").read_text(), "left aside" in said) == (after, False)
    assert "1 added, 1 removed" in said


def random_table(rng):
    sep, end = rng.choice(",;\t|"), rng.choice(["\n", "\r\n"])
    notes = ["", "=A1", "-3%", " x ", "é", "1,5", "a;b", "#1"] + ['5"', "a\n\nb"] * (sep != "\t")
    labels = ["ada", "bob", "@cy", "007", "Zoë", "'tis", "de la Mare"]
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=sep, lineterminator=end, quoting=quoting)
    text.write(rng.choice(["", f"# a comment{end}"]))
    writer.writerow(["head", "relation", "tail", "note", "confidence"])
    for _ in range(rng.randint(2, 6)):
        head, tail = rng.choices(labels, k=2)
        writer.writerow([head, "knows", tail, rng.choice(notes), rng.choice([".50", "1", ""])])
        text.write(rng.choice(["", "", end, f"# more{end}"]))
    content = text.getvalue().removesuffix(rng.choice(["", end]))
    return content.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))


@pytest.mark.parametrize("seed", range(20))
def test_without_verdicts_a_table_comes_back_the_same(apply, seed):
    content = random_table(rng := random.Random(seed))
    assert apply("f.csv", content, []) == content
    # A fact that is added and then rejected leaves no trace either.
    fact = f"new knows {rng.choice(['ada', '@cy'])}"
    longer = apply("f.csv", content, [f"{fact} accept"])
    assert len(longer) > len(content)
    assert apply("f.csv", longer, [f"{fact} reject"]) == content


def test_added_rows_keep_their_confidence_and_their_cells(run):
    put("more.csv", "head,relation,tail,confidence,source\ndan,knows,ada,0.1,guess\n")
    for before, after in map(
        sides,
        [
            SURE + "{+dan,knows,ada,0.1\n+}",
            "Source;head;relation;tail{+;confidence+}\nhr;cy;knows;ada{+;1+}\n"
            "{+guess;dan;knows;ada;0.1\n+}",
        ],
    ):
        put("f.csv", before)
        said = run("apply f.csv --add more.csv -o new.csv").err
        assert Path("new.csv").read_text() == after
        assert ("no column for ['source']" in said) == ("Source" not in before)


def test_added_rows_bring_the_types_of_new_entities(run):
    put("f.csv", before := sides(TABLES["typed.csv"])[0])
    put("more.csv", "tail,tail_type,relation,head,head_type\nada,,knows,dan,Dog\n")
    run("apply f.csv --add more.csv -o new.csv")
    assert Path("new.csv").read_text() == before + "dan,Dog,knows,ada,Poet\n"


def test_a_verdict_finds_its_label_in_another_normal_form(apply):
    before, after = sides(PLAIN + "{-Zoë,knows,cy\n-}Zoë,knows,ada\n{+bob,knows,Zoë\n+}")
    verdicts = ["Zoe\u0308 knows cy reject", "bob knows Zoe\u0308 accept"]
    assert apply("f.csv", before, verdicts) == after


@pytest.mark.parametrize(
    ("verdict", "meant"), [("ada KNOWS bob reject", "knows"), ("bob knows \uff43y accept", "cy")]
)
def test_a_mistyped_verdict_is_refused(run, verdict, meant):
    put("f.csv", PLAIN)
    decide(verdict)
    assert f"the graph has {meant!r}" in run("apply f.csv --decisions d.csv -o new.csv").err
    assert not Path("new.csv").exists()


@pytest.mark.parametrize(
    ("titles", "cells", "sure", "n_false"),
    [
        ("verdict", ["accept", "reject", "", "skip"], [1], 1),
        ("Decision", ["ok", "wrong"], [1], 1),
        ("status", ["true", "false"], [1], 1),
        ("status", ["accepted", "rejected"], [1], 1),
        ("probability", ["0.9", "0.04"], [0.9, 0.04], 0),
        ("probability,reason", ["0.9,why", "0.04,why"], [0.9, 0.04], 0),
        ("probability,reason,verdict", [".9,,no", ".04,,", ".5,,yes"], [0.04, 1], 1),
    ],
)
def test_added_rows_are_no_surer_than_they_say(run, titles, cells, sure, n_false):
    rows = [f"new{n},knows,ada,{cell}\n" for n, cell in enumerate(cells)]
    put("more.csv", f"head,relation,tail,{titles}\n{''.join(rows)}")
    put("f.csv", SURE)
    run("apply f.csv --add more.csv -o new.gaifman --keep-rejected")
    assert len(load("new.gaifman").false) == n_false
    run("apply f.csv --add more.csv -o new.csv")
    assert read_facts("new.csv").confidence.tolist() == [0.7, 0.6, *sure]


def test_our_own_list_is_added_with_the_labels_of_the_graph(run):
    put("f.csv", SURE + "@dan,knows,cy,1\n")
    put("more.csv", "head,relation,tail,probability,reason\n'@dan,knows,ada,0.04,why\n")
    run("apply f.csv --add more.csv -o new.csv")
    assert Path("new.csv").read_text().endswith("\n@dan,knows,ada,0.04\n")


GO, COME = ":ada :knows :bob reject", ":bob :knows :cy accept"
TURTLES = {
    "line.ttl": "# ours\n:cy  :knows :ada . # sure\n{-:ada :knows :bob .\n-}\n:ada :age 1.50.",
    "objects.ttl": ":ada :knows {-:bob, -}:cy{-, :bob-} ; :name 'a ; b . # c' .",
    "first.ttl": ':ada {-:knows :bob ;\n  -}:name """x " .\n"""@en-GB ;\n  :knows :cy.',
    "middle.ttl": ":ada a :Poet ;\n{-  :knows :bob ;\n-}  :knows [ :n (1 2) ] .",
    "last.ttl": ":ada :knows :cy {-;\n  :knows :bob -}.",
    "comment.ttl": ":ada :knows :cy {-; -}# why\n{-  :knows :bob -}.",
    "all.ttl": f":cy :knows :a.b .\n{{-:ada :knows :bob, <{EX}bob> ;\n  :knows :bob ; .\n-}}",
    "relative.ttl": "PREFIX r: <#>\n<#tavi> :knows r:x, <../up>, <people/ilse> .\n"
    "{-:ada :knows :bob .-}",
    "term.ttl": "_:g :knows :cy .\n:cy :says <<( _:g :knows _:h )>> .\n{-:ada :knows :bob .-}",
    "graphs.trig": "_:log { :cy :knows :ada . {-:ada :knows :bob . -}}\n_:log :by :cy .\n"
    "GRAPH :g { {-:ada :knows :bob -}}",
    "denial.ttl": f':n1 {DENIAL} :knows ; owl:targetIndividual :ada ; :note "said by HR" .\n'
    f":n2 {DENIAL} :age ; owl:targetValue 38 .\n:cy :knows :ada .\n{{-:ada :knows :bob .-}}",
    "overruled.ttl": f"{{-[] {DENIAL} :knows ;\n  owl:targetIndividual :cy .\n-}}:cy :knows :ada .",
}


@pytest.mark.parametrize("name", TURTLES)
def test_turtle_keeps_its_text(apply, name):
    before, after = (TOP + text for text in sides(TURTLES[name]))
    after = after.removesuffix("\n") + "\n:bob :knows :cy .\n"
    assert apply(name, before, []) == before
    assert apply(name, before, [GO, COME]) == after


@pytest.mark.parametrize("seed", range(10))
def test_without_verdicts_rdf_comes_back_the_same(apply, seed):
    rng = random.Random(seed)
    texts = [sides(text)[0] for text in rng.sample(list(TURTLES.values()), 4)]
    text = rng.choice(["", "\ufeff"]) + TOP + "\n".join(texts) + "\n"
    text = text.replace("\n", end := rng.choice(["\n", "\r\n", "\r"]))
    assert apply("f.trig", text, []) == text
    longer = apply("f.trig", text, [":new :knows :ada accept"])
    assert longer == f"{text}:new :knows :ada .{end}"
    assert apply("f.trig", longer, [":new :knows :ada reject"]) == text


@pytest.mark.parametrize("name", TURTLES)
def test_another_syntax_has_the_same_statements(apply, name):
    before, after = (TOP + text for text in sides(TURTLES[name]))
    ending = "jsonld" if name.endswith(".trig") else "trig"
    written = apply(name, before, [GO, COME], output=f"new.{ending}")
    assert statements(written, ending) == statements(after + "\n:bob :knows :cy .", "trig")


@pytest.mark.parametrize("ending", ["nt", "nq", "rdf", "jsonld"])
def test_each_syntax_is_edited(apply, ending):
    text = TOP + f":cy :knows [ :born {DATE} ; :n 1.50 ] ."
    first = apply("f.ttl", text + " :ada :knows :bob .", [], output=f"first.{ending}")
    assert apply(f"f.{ending}", first + "\n", []) == first + "\n"
    written = apply(f"f.{ending}", first, [GO, COME])
    assert statements(written, ending) == statements(text + " :bob :knows :cy .")


def test_verdicts_on_blank_nodes_relative_iris_and_types(apply):
    put("f.ttl", text := TOP + "<#me> a :Cat ; :knows _:x . :ada :has [ :n 1 ] .\n")
    (me, _, x), (_, _, anonymous) = read_facts("f.ttl")
    rdf_type = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
    written = apply("f.ttl", text, [f"{x} :knows {me} accept", f"{me} {rdf_type} :Cat reject"])
    assert written == text.replace("a :Cat ; ", "") + "_:x :knows <#me> .\n"
    written = apply("f.ttl", text, [f"{me} :knows {anonymous} accept"])
    wanted = TOP + "<#me> a :Cat ; :knows _:x, _:y . :ada :has _:y . _:y :n 1 ."
    assert statements(written) == statements(wanted)


def test_all_added_statements_are_written(run):
    put("f.ttl", text := TOP + "_:x :knows <#me> . # ours\n")
    more = f":dan a :Cat ; :knows _:x, <#me> ; :age 40 ; :label 'Dan' ; :born {DATE} ."
    put("more.ttl", TOP + more)
    run("apply f.ttl --add more.ttl -o new.ttl")
    written = Path("new.ttl").read_text()
    assert written.startswith(text)
    assert statements(written) == statements(text + more.replace("_:x, <", "[], <more.ttl"))


@pytest.mark.parametrize(("ending", "graph"), [("nt", "{}"), ("nq", ":g {{ {} }}")])
def test_split_keeps_literals(run, ending, graph):
    text = ":ada :knows :bob, _:cy . _:cy :knows :bob, :ada . :bob :knows :ada, _:cy ."
    text += f" :ada :born {DATE} ; :score 1, 9 ; :id 12345678901234567891 ; a :Poet ."
    put("f.trig", text := TOP + graph.format(text))
    run("split f.trig out --test-size 1 --valid-size 1 --no-keep-twins")
    paths = [Path(f"out/{name}.{ending}") for name in ("train", "valid", "test")]
    parts = [path.read_text() for path in paths]
    assert statements("".join(parts), "nq") == statements(text, "trig")
    assert [part.count("\n") for part in parts] == [9, 1, 1]
    train, valid, test = map(read_facts, paths)
    assert train | valid | test == read_facts("f.trig")


def test_split_keeps_rows(run):
    top = "\ufeff# ours\r\nhead;relation;tail;label;note\r\n"
    rows = [f'@{a};r;@{b};{int(a != b)};"=1\n{a}"\r\n' for a in "abcd" for b in "abcd"]
    put("f.csv", top + "".join(rows))
    run("split f.csv out --test-size 2 --valid-size 0")
    parts = [Path(f"out/{name}.csv").read_bytes().decode() for name in ("train", "valid", "test")]
    own = [[row for row in rows if row in part] for part in parts]
    assert parts == [top + "".join(some) for some in own]
    assert (sorted(own[0] + own[2]), len(own[2])) == (rows, 2)
    assert all(";1;" in row for row in own[2])


def test_half_of_an_undirected_row_is_directed(run):
    put("f.csv", GEPHI + "ada,dan,Directed,knows,z\n")
    run("split f.csv out --test-size 3 --valid-size 0 --no-keep-twins --no-keep-entities")
    train, test = (rows_of(f"out/{name}.csv") for name in ("train", "test"))
    notes = [row["note"] for row in train + test for _ in range(1 + (row["Type"] != "Directed"))]
    assert sorted(notes) == list("xxyyz")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("apply g.trig --decisions d.csv -o new.ttl", "named graphs"),
        ("apply f.ttl --decisions d.csv -o new.nt", "cannot hold <#me>"),
        ("apply f.ttl --decisions d.csv -o new.csv", "types, numbers or texts"),
        ("apply f.json --decisions d.csv -o new.csv", "'note'"),
        ("apply two.csv --as-relation r --add d.csv -o new.csv", "cannot say what holds"),
        ("apply f.csv --encoding cp1252 --decisions d.csv -o new.csv", "cp1252 has no '東'"),
        ("apply f.csv --add f.ttl -o new.csv", "types, numbers or texts of f.ttl"),
        ("apply f.csv --add f.json -o new.csv", "'note'"),
        ("apply f.md --add sure.csv -o new.md", "has no column 'confidence'"),
        ("split f.sif out --test-size 1 --valid-size 0 --no-keep-twins", "has several facts"),
        ("split f.sqlite out --no-keep-entities", "types, numbers or texts"),
    ],
)
def test_what_cannot_be_kept_is_refused(run, tmp_path, line, message):
    put("g.trig", TOP + ":g { :ada :knows :bob }")
    put("f.ttl", TOP + "<#me> :knows :bob ; :age 3 .")
    put("f.json", '[{"head": "a", "relation": "r", "tail": "b", "note": "x"}]')
    put("f.md", sides(TABLES["bars.md"])[0])
    put("sure.csv", SURE.replace("ada", "dan"))
    put("two.csv", "from,to\nada,bob\n")
    put("f.csv", PLAIN)
    put("f.sif", "ada knows bob cy\nbob knows ada cy\n")
    database = sqlite3.connect("f.sqlite")
    database.executescript(
        "CREATE TABLE p (id INTEGER PRIMARY KEY, age REAL, boss REFERENCES p);"
        "INSERT INTO p VALUES (1, 3.5, 2), (2, 4.5, 3), (3, 5.5, 4), (4, 6.5, 1)"
    )
    database.close()
    decide(":bob :knows :東 accept")
    before = set(tmp_path.iterdir())
    status, _, err = run(line)
    assert (status, set(tmp_path.iterdir())) == (1, before)
    assert message in err.splitlines()[-1]
    assert run(f"{line.replace('new.md', 'new.csv')} --facts-only").status == 0


@pytest.mark.parametrize(
    ("row", "message"), [("cy,0.04,", "would become sure"), ("bob,,reject", "to --decisions")]
)
def test_an_addition_that_would_change_its_meaning_is_refused(run, row, message):
    put("f.ttl", TOP + ":ada :knows :bob .")
    rows = (f"{EX}ada,{EX}knows,{EX}{own}\n" for own in (row, "dan,,accept"))
    put("more.csv", "head,relation,tail,probability,verdict\n" + "".join(rows))
    assert message in run("apply f.ttl --add more.csv -o new.ttl").err
    assert not Path("new.ttl").exists()


def test_rdf_is_written_back_with_its_prefixes_and_notes(review, run):
    lines = [f"ex:{h} ex:{r} ex:{t} ; ex:name 'The {h}'@en .\n" for h, r, t in FAMILY]
    more = "ex:p0 a ex:Parent ; ex:born '1950-01-02'^^<http://www.w3.org/2001/XMLSchema#date> ;"
    Path("f.ttl").write_text(f"@prefix ex: <{EX}> .\n{''.join(lines)}{more} ex:has [ ex:n 1 ] .")
    assert "child_of(c0, The p0)" in review("f.ttl", "a").out
    with open("d.csv", "a") as file:
        file.write("The p1,parent_of,c1,reject\n")
    assert run("apply f.ttl --decisions d.csv -o new.ttl --annotate --keep-rejected").status == 0
    text, store = Path("new.ttl").read_text(), Store()
    assert ("ex:c0 ex:child_of ex:p0" in text, more in text) == (True, True)
    store.load(text, RdfFormat.TURTLE)
    query = """PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> SELECT ?s ?p ?why {
        [] a rdf:Statement ; rdf:subject ?s ; <urn:skgaifman:probability> ?p ;
        <http://www.w3.org/2000/01/rdf-schema#comment> ?why }"""
    ((subject, chance, why),) = [[term.value for term in row] for row in store.query(query)]
    assert (subject, chance, why) == (
        EX + "c0",
        *map(rows_of("d.csv")[0].get, ("probability", "reason")),
    )
    old, new = read_facts("f.ttl"), read_facts("new.ttl")
    # The label of the blank node has the checksum of its file.
    old_facts, new_facts = ({f for f in facts if f[1] != EX + "has"} for facts in (old, new))
    assert new_facts - old_facts == {(EX + "c0", EX + "child_of", EX + "p0")}
    assert old_facts - new_facts == set(new.false)
    twins = ("p1", "parent_of", "c1"), ("c1", "child_of", "p1")
    assert set(new.false) == {tuple(EX + name for name in fact) for fact in twins}
    assert (new.types, new.texts) == (old.types, old.texts)
    listed = run("complete f.ttl -n 1 -f ttl --annotate").out
    assert ("ex:c0 ex:child_of ex:p0" in listed, "rdf:subject ex:c0" in listed) == (True, True)
