import contextlib
import warnings
from unicodedata import normalize

import duckdb
import networkx as nx
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skgaifman import KnowledgeBase, read_facts
from skgaifman._utils import files
from skgaifman.io import read_attributes, read_labels, read_types
from skgaifman.io._prolog import read_prolog
from skgaifman.io._writing import write_parts

FACTS = [("ada", "lives in", "Zürich"), ("bob", "knows", "ada"), ("bob", "knows", "bob")]


def text(row="{0},{1},{2}\n", top=""):
    return top + "".join(row.format(*fact, n=n) for n, fact in enumerate(FACTS))


SAME = {
    "clean": text(),
    "tabs": text("{0}\t{1}\t{2}\n"),
    "semicolons": text("{0};{1};{2}\n", "Subject;Predicate;Object\n"),
    "other order": text("{0},{2},{1}\n", "head,tail,relation\n"),
    "gephi": text("{0},{2},{1}\n", "SOURCE,Target,type\n"),
    "letters": text(top="s,p,o\n"),
    "bom and crlf": text("{0},{1},{2}\r\n", "\ufeffhead,relation,tail\r\n"),
    "cr": text("{0},{1},{2}\r"),
    "blank rows": text("\n{0},{1},{2}\n,,\n  \n"),
    "spaces": text('{0}, "{1}",  {2} \n', "head, relation, tail\n"),
    "title": text(top="Our graph; May, 2024\n\nhead,relation,tail\n"),
    "padded title": text(top="Our graph,,\nhead,relation,tail\n"),
    "quoted tabs": text('"{0}"\t"{1}"\t"{2}"\n'),
    "trailing separators": text("{0},{1},{2},,\n"),
    "index": text("{n},{0},{1},{2}\n", ",head,relation,tail\n"),
    "joined files": 2 * text(top="head,relation,tail\n"),
    "no last line break": text().rstrip(),
}


@pytest.mark.parametrize("name", ["facts.csv", "facts.txt", "facts.tsv.gz"])
@pytest.mark.parametrize("case", SAME)
def test_files_as_people_save_them(file, case, name):
    assert list(read_facts(file(SAME[case], name))) == FACTS


@pytest.mark.parametrize(
    "label",
    [
        "nan",
        "NA",
        "null",
        "None",
        "007",
        "1e5",
        '"open',
        'a"b',
        "a, b",
        "f(x)",
        "X",
        "r_inverse",
        "#x",
        "x" * 5000,
    ],
    ids=lambda s: s[:9],
)
def test_labels_are_text(file, label):
    facts = [(label, "r", "7"), *[(f"e{i}", "r", "7") for i in range(1200)], ("7", label, label)]
    assert list(read_facts(file("".join("\t".join(fact) + "\n" for fact in facts)))) == facts


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (text("{0}|{1}|{2}\n"), {"sep": "|"}),
        (text("{n},{0},{1},{2}\n"), {"columns": [None, "head", "relation", "tail"]}),
        (text("{2},{n},{1},{0}\n", "whom,year,how,who\n"), {"columns": ["who", "how", "whom"]}),
        (
            text("{2},{1},{0}\n", "b,r,a\n"),
            {"columns": {"head": "a", "relation": "r", "tail": "b"}},
        ),
        (text("{1},{0},{2}\n"), {"relation_first": True}),
        (text().encode("utf-16"), {"encoding": "utf-16"}),
    ],
)
def test_options(file, content, options):
    assert list(read_facts(file(content), **options)) == FACTS


def test_other_columns_are_left_aside_aloud(file):
    with pytest.warns(UserWarning, match=r"left aside the column\(s\) \['page'\]"):
        assert (
            list(read_facts(file(text("{0},{1},{2},{n}\n", "head,relation,tail,page\n")))) == FACTS
        )


def test_an_unusual_header_is_asked_about(file):
    path = file("who,how,whom\n" + "".join(f"a{i},r,b\n" for i in range(20)))
    with pytest.raises(ValueError, match="may be a header"):
        read_facts(path)
    assert len(read_facts(path, columns="who,how,whom")) == 20
    assert len(read_facts(path, columns="head,relation,tail")) == 21


@pytest.mark.parametrize("prefix", ["/m/0", "http://ex.org/", "Q"])
def test_a_first_fact_of_rare_ids_is_no_header(file, prefix):
    rows = [f"{prefix}77,rare,{prefix}88", *(f"{prefix}{n},r,{prefix}0" for n in range(20))]
    assert len(read_facts(file("\n".join(rows)))) == 21


def test_confidences_arities_and_edge_lists(file):
    kb = read_facts(file("Confidence;s;p;o\n0,5;a;r;b\n90%;a;r;c\n"))
    assert kb.confidence.tolist() == [0.5, 0.9]
    assert list(read_facts(file("u,a\nt,a,b,c\n"), relation_first=True)) == [
        ("a", "u"),
        ("a", "t", "b", "c"),
    ]
    assert list(read_facts(file(",head,relation\n0,a,u\n"))) == [("a", "u")]
    assert list(read_facts(file("source,target\na,b\n"), relation="r")) == [("a", "r", "b")]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("a,r,b\n\na,r\n", "f.csv", r"f.csv, line 3: a field is missing in \['a', 'r'\]"),
        ("a,r,b\n,r,b\n", "f.csv", "line 2: a field is missing"),
        (text("{n},{0},{1},{2}\n"), "f.csv", "Column 1 looks like the numbers of the rows"),
        (text("{n},{0},{2}\n", ",head,tail\n"), "f.csv", "no title names the relation"),
        ("a:r:b\nc:r:d\n", "f.txt", "line 1: found no tab, .* 'a:r:b'"),
        ("a,r,b\nc,r,d,e\ne,r,f\n", "f.csv", "line 2: column 4 is one too many"),
        (
            "head,relation,tail\na,r,b\nc;r;d\ne;r;f\ng;r;h\n",
            "f.csv",
            "line [1-3]: a field is missing",
        ),
        ("a,r,b\nb,r,c\nc;r;d\n", "f.csv", "line 3: a field is missing"),
        ("s,p,o,negated\na,r,b,perhaps\n", "f.csv", "line 2: the mark is 'perhaps'"),
        ("s,p,o,truth\na,r,b,1\na,r,b,0\n", "f.csv", r"\('a', 'r', 'b'\) is given as both"),
        ("[1, 2, 3]", "f.json", "holds no table"),
        ('[{"head": "a",\n}]', "f.json", "line 2"),
        ("<graphml>", "f.graphml", "not whole GraphML"),
        ("PK", "f.xlsx", "not a whole Excel workbook"),
        ("a,r,b" * 99, "f.sqlite", "cannot be read as a SQLite"),
        ("a,r,b", "f.csv.xz", "not a whole xz file"),
        ("a,r,b", "f.zip", "not a whole zip file"),
        ('a,r,b\n"c,r,d\ne,r,f\n', "f.csv", "line 2: unexpected end of data"),
        ("s,p,o,confidence\na,r,b,1.2\n", "f.csv", "line 2: the confidence is '1.2'"),
        ("", "f.csv", "holds no facts"),
        (text().encode("cp1252"), "f.csv", "not utf-8 text"),
        ("a," * 10**6, "f.csv", "a line of over"),
        ("<p>a, b, c", "f.html", "format that is not read"),
        ("PAR1", "f.parquet", "not a whole Parquet file"),
        ("<a> <b> <c> .\n<a> <b> .\n", "f.nt", "line 2"),
        ("r(a, b).\nr(a, b)).\n", "f.pl", "line 2"),
        ("r(a, b).\nr(a).\n", "f.pl", r"line 2: 'r' has 1 argument\(s\), but 2"),
        ("r(" + "a," * 40 + "a).", "f.pl", "one too many"),
    ],
    ids=range(28),
)
def test_bad_files_name_the_cause(file, content, name, message):
    with pytest.raises(ValueError, match=message):
        read_facts(file(content, name))


def test_a_cut_gzip_file(file):
    path = file(text() * 100, "f.csv.gz")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ValueError, match="not a whole gzip file"):
        read_facts(path)


def test_frames_and_parquet(tmp_path):
    frame = pd.DataFrame(FACTS, columns=["Subject", "Predicate", "Object"]).iloc[:, ::-1]
    duckdb.from_df(frame.astype(object)).write_parquet(str(path := tmp_path / "[f].parquet"))
    for source in (frame, frame.reset_index(), pd.DataFrame(FACTS), path):
        assert list(read_facts(source)) == FACTS


def test_networkx():
    graph = nx.MultiDiGraph([(1, 2, "r", {}), (1, 2, 0, {"type": "s", "confidence": 0.5})])
    graph.add_node(1, type="person", age=3, name="Ada")
    kb = read_facts(graph)
    assert (list(kb), kb.confidence.tolist()) == ([(1, "r", 2), (1, "s", 2)], [1, 0.5])
    assert (kb.types, kb.attributes.to_dict()) == ({1: ["person"]}, {"age": {1: 3}})
    assert list(read_facts(nx.path_graph(2), relation="r")) == [(0, "r", 1), (1, "r", 0)]


TURTLE = """@prefix : <http://ex.org/v1.0/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:a.b a :Band ; :member _:x, [ :name "Ringo . #"@en ] ; :size 4 ; :born "1960-01-01"^^xsd:date ;
    :code "007"^^:id ; :name "Die A"@de, "The A" .
"""


def test_rdf_keeps_whole_terms_and_finds_types_and_numbers(file, tmp_path):
    kb, ex = read_facts(path := file("\ufeff" + TURTLE, "f.ttl.gz")), "http://ex.org/v1.0/"
    scope = kb.entities[-2].removeprefix("_:x")
    assert {fact[2] for fact in kb} == {
        f"_:x{scope}",
        f"_:anonymous.1{scope}",
        '"Ringo . #"@en',
        f'"007"^^<{ex}id>',
        '"Die A"@de',
        '"The A"',
    }
    assert kb.types == {f"{ex}a.b": [f"{ex}Band"]}
    assert kb.attributes.loc[f"{ex}a.b"].to_dict() == {f"{ex}born": 1960, f"{ex}size": 4}
    assert read_labels(path) == {f"{ex}a.b": "The A", f"_:anonymous.1{scope}": "Ringo . #"}


def test_prolog(file):
    program = "% facts\r\nr(a, 'New York'). /* r(x, y). */ u(007).\n"
    program += "0.5::t(a,\n 'it''s', \"b\").\np(X) :- u(X).\n"
    with pytest.warns(UserWarning, match="1 rule.* line 5"):
        kb = read_facts(file(program, "f.pl"))
    assert list(kb) == [("a", "r", "New York"), ("007", "u"), ("a", "t", "it's", "b")]
    assert kb.confidence.tolist() == [1, 1, 0.5]


@settings(max_examples=500)
@given(
    st.lists(
        st.sampled_from([*"(),.'\"%\n\\ a", "r(a,b).", "r(", "::", "0.5", ":-", "/*", "*/", "''"])
    )
)
def test_fuzzed_prolog_gives_facts_or_a_value_error(tokens):
    with warnings.catch_warnings(action="ignore"):
        try:
            outcome = len(read_prolog("f.pl", "".join(tokens))) > 0
        except ValueError as error:
            outcome = str(error).startswith("f.pl")
    assert outcome


label = st.text(st.characters(codec="utf-8", exclude_characters="\t\r\n\0"), min_size=1).filter(
    lambda s: s == normalize("NFC", s.strip())
)


@given(
    st.lists(
        st.lists(
            label | st.sampled_from(['"', '"a"', "a,b", "=1+1", "'=1", "'"]), min_size=1, max_size=3
        ),
        min_size=1,
    ),
    st.booleans(),
)
def test_written_facts_read_back(tmp_path_factory, rows, are_doubtful):
    facts = [(row[0], f"r{len(row)}", *row[1:]) for row in rows]
    kb = KnowledgeBase(facts, confidence=[0.1] * len(facts) if are_doubtful else None)
    write_parts({(path := tmp_path_factory.getbasetemp() / "written.tsv"): kb})
    assert list(again := read_facts(path)) == list(kb)
    assert str(again.confidence) == str(kb.confidence)


@pytest.mark.parametrize(
    ("read", "content", "expected"),
    [
        (read_types, "note,Type,Entity\nchecked,person,ada\n", [("ada", "person")]),
        (read_labels, "label,note,id\nAda,checked,Q1\n", {"Q1": "Ada"}),
        (read_attributes, "value,attribute,entity,note\n36,age,ada,ok\n", [("ada", "age", 36)]),
    ],
)
def test_a_side_file_s_header_names_its_columns(file, read, content, expected):
    with pytest.warns(UserWarning, match=r"left aside the columns \['note'\]"):
        assert read(file(content)) == expected


def test_side_files_with_empty_cells(file):
    with pytest.raises(ValueError, match=r"line 2: found \['Total', '', '36'\]"):
        read_attributes(file("ada,age,36\nTotal,,36\n"))
    with pytest.raises(ValueError, match="says nothing of any entity"):
        read_labels(file("entity,label\nQ1,\n"))
    assert read_types(file("ada,node\n")) == [("ada", "node")]  # one title makes no header


def test_a_lone_cell_under_a_header_is_refused(file):
    with pytest.raises(ValueError, match="line 3: a field is missing"):
        read_types(file("entity,type\nada,person\nbob\n"))


@pytest.mark.parametrize("tildes", [(True, False), (False, True)])
def test_the_source_is_protected_when_named_from_home(tmp_path, monkeypatch, tildes):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    (path := tmp_path / "facts.csv").write_text("a,r,b\n")
    paths = [type(path)("~/facts.csv") if tilde else path for tilde in tildes]
    with pytest.raises(ValueError, match="is an input of this command"):
        files.check_destination(*paths)


def test_side_files(file):
    assert read_types(file("Entity;Type\r\nada;person;poet\r\n")) == [
        ("ada", "person"),
        ("ada", "poet"),
    ]
    assert read_labels(file("Q1\tAda, Countess\n")) == {"Q1": "Ada, Countess"}
    for content in (
        "ada,age,36\n",
        "entity,attribute,value\nada,age,36\n",
        "id,age,size\nada,36,NA\n",
    ):
        assert read_attributes(file(content)) == [("ada", "age", 36)]
    with pytest.raises(ValueError, match="line 1: '36 years' is not a number"):
        read_attributes(file("ada,age,36 years\n"))


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError(28, "No space left")])
def test_a_failed_write_leaves_the_old_file_whole(file, error):
    path = file("old")
    with contextlib.suppress(KeyboardInterrupt, OSError), files.replacing(path) as draft:
        draft.write(b"new")
        raise error
    assert (path.read_text(), list(path.parent.iterdir())) == ("old", [path])


def test_the_public_data(data_home):
    assert len(read_facts(data_home / "wn18rr" / "train.tsv")) == 86_835
    music = read_facts(data_home / "music" / "beatles.ttl")
    assert (len(music), len(music.types), music.attributes.shape) == (15, 9, (4, 2))
