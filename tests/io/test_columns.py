"""Tables under any titles read back equal, or give a message about columns."""

import csv
import io
import random
import re
import warnings
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

from skgaifman import GaifmanTransformer, KnowledgeBase, read_facts
from skgaifman._utils.titles import SAMPLE_ROWS
from skgaifman.io import _coder, _delimited
from skgaifman.io._problems import ColumnError

SAMPLES = Path(__file__).parent / "samples"
CLEAN = read_facts(SAMPLES / "clean.csv")
ROWS = list(CLEAN)


def rows(form, top="", facts=ROWS):
    return top + "".join(form.format(*fact, n=n) + "\n" for n, fact in enumerate(facts))


def offers(message):
    """Return the ``columns`` that a message offers, but for those that need a ``relation`` too."""
    found = re.findall(r"`columns` ([-a-z,]+[-a-z])", str(message))
    return [offer for offer in found if re.search("relation|predicate", offer)]


@pytest.mark.parametrize(
    "name",
    """from-to-type.csv src-dst-rel.csv ids.csv two-exports.csv hetionet.sif
    source-target-label.csv subject-verb-object.csv kgtk.tsv sheet.xlsx records.json records.jsonl
    pipes.txt spaces.txt openke openke/train2id.txt""".split(),  # noqa: SIM905
)
def test_samples(name):
    assert list(read_facts(SAMPLES / name)) == ROWS


@pytest.mark.parametrize("name", ["kgx_edges.tsv", "labelled.csv"])
@pytest.mark.parametrize("is_given", [False, True])
def test_a_row_marked_as_untrue_is_false(name, is_given):
    titles = "subject,predicate,object" if name.startswith("kgx") else "head,relation,tail"
    kb = read_facts(SAMPLES / name, columns=titles if is_given else None)
    assert (kb, list(kb.false)) == (CLEAN, [("ada", "works_at", "zenith")])


def test_ids_start_with_their_space():
    spaced = [(f"Thing/{head}", relation, f"Thing/{tail}") for head, relation, tail in ROWS]
    assert list(read_facts(SAMPLES / "neo4j-import.csv")) == spaced


def test_gephi(file):
    with pytest.warns(UserWarning, match=r"\['Weight'\]"):
        assert read_facts(SAMPLES / "gephi.csv") == CLEAN
    kb = read_facts(file("Source,Target,Type\na,b,Undirected\nb,c,Directed\n"))
    assert list(kb) == [("a", "linked_to", "b"), ("b", "linked_to", "a"), ("b", "linked_to", "c")]


def test_a_blank_confidence_is_one():
    assert read_facts(SAMPLES / "blank-confidence.csv").confidence[3:6].tolist() == [0.9, 1, 0.9]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("provenance.csv", "'source'.*'entity'"),
        ("weighted.tsv", "looks like a confidence"),
    ],
)
def test_a_question_offers_columns_that_work(name, said):
    with pytest.raises(ColumnError, match=said) as caught:
        read_facts(SAMPLES / name)
    readings = [read_facts(SAMPLES / name, columns=offer) for offer in offers(caught.value)]
    assert len(readings) == 2
    assert CLEAN in readings


def test_a_fourth_column_of_dates_needs_no_question():
    assert set(dated := read_facts(SAMPLES / "dated.tsv")) == set(CLEAN)
    assert len(dated.times) == len(CLEAN)


def test_a_relation_in_another_place_is_asked_about(file):
    for path in (SAMPLES / "relation-last.tsv", file(rows("{1},{0},{2}"))):
        with pytest.raises(ColumnError, match=r"column [13] looks like the relation") as caught:
            read_facts(path)
        assert read_facts(path, columns=offers(caught.value)[0]) == CLEAN


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (rows("{0},{2},{1}", "head,relation,tail\n"), "titled as the relation, but"),
        (rows("{1},{0},{2}", "relation,person,thing\n"), "do not tell the head from the tail"),
        (rows("{0},{2},{1}", "source,target,how\n"), "no title names the relation"),
        (rows("{0},{2},Directed,{1}", "source,target,type,how\n"), "no title names the relation"),
        (rows("{0},{2},{1},1", "from,to,how,truth\n") + "a,b,knows,0\n", "no title names"),
        (rows("{0},{2},x,{1}", "source,target,type,label\n"), "has one value"),
        (rows("{0},{1},{2},x{n}", "head,relation,tail,Tail\n"), "two columns are titled"),
    ],
)
def test_doubtful_titles_are_asked_about(file, content, said):
    with pytest.raises(ColumnError, match=said) as caught:
        read_facts(file(content))
    assert CLEAN in [read_facts(file(content), columns=offer) for offer in offers(caught.value)]


@pytest.mark.parametrize(
    "first", [("x", "r", "y"), ("e1", "r", "e2"), ("head", "part_of", "body"), ("a", "type", "b")]
)
def test_a_fact_that_looks_like_titles_is_a_fact(file, first):
    facts = [first, ("e3", first[1], "e4"), ("e4", "knows", "e5"), ("e5", "knows", "e3")]
    assert list(read_facts(file(rows("{0},{1},{2}", facts=facts)))) == facts


def test_a_header_above_labels_like_its_own(file):
    kb = read_facts(file("node1,label,node2\nnode5,r,node6\nnode1,r,node7\n"))
    assert list(kb) == [("node5", "r", "node6"), ("node1", "r", "node7")]


def test_joined_exports_may_differ_in_their_order(file):
    content = rows("{0},{1},{2}", "head,relation,tail\n", ROWS[:4])
    assert (
        list(read_facts(file(content + rows("{2},{0},{1}", "Tail,Head,Relation\n", ROWS[4:]))))
        == ROWS
    )


ENDS = [
    *(("head", "tail"), ("subject", "object"), ("source", "target"), ("src", "dst")),
    *(("from", "to"), ("start", "end"), ("node 1", "node 2"), ("entity a", "entity b")),
    *(("source id", "target id"), ("from node", "to node"), ("head name", "tail name")),
    *(("from user", "to user"), ("entity", "value"), ("entity", "target"), ("person", "thing")),
]
RELATIONS = ["relation", "predicate", "type", "label", "rel", "edge type", "relationship", "how"]
EXTRAS = {
    "id": lambda rng, n: n,
    "weight": lambda rng, n: round(rng.random(), 2),
    "start date": lambda rng, n: f"2020-01-{rng.randint(10, 28)}",
    "source": lambda rng, n: f"report{rng.randrange(rng.choice([3, 999]))}.pdf",
    "source file": lambda rng, n: f"file{n % 4}",
    "note": lambda rng, n: rng.choice(["", "see, also", "checked; twice"]),
    "type": lambda rng, n: "Directed",
    "year": lambda rng, n: rng.randint(1990, 2020),
    "edge id": lambda rng, n: f"edge{n}",
}
SPELLINGS = [
    str.upper,
    str.title,
    lambda title: title.replace(" ", "_"),
    lambda title: re.sub(r" (.)", lambda match: match[1].upper(), title),
]


def random_table(rng):
    stem, n_entities = rng.choice(["", "e", "Dr. Who ", "http://ex.org/"]), rng.randint(5, 60)
    tails = rng.choice([stem, "thing"])
    facts = [
        (
            f"{stem}{rng.randrange(n_entities)}",
            rng.choice(["knows", "likes", "owns"]),
            f"{tails}{rng.randrange(n_entities)}",
        )
        for _ in range(rng.randint(8, 80))
    ]
    (head, tail), relation = rng.choice(ENDS), rng.choice(RELATIONS)
    columns = dict(zip((head, relation, tail), zip(*facts, strict=True), strict=True))
    for title in rng.sample(list(EXTRAS), rng.randint(0, 3)):
        columns.setdefault(title, [EXTRAS[title](rng, n) for n in range(len(facts))])
    titles = rng.sample(list(columns), len(columns))
    if head == "person":  # only their order tells these two apart
        first, second = sorted(map(titles.index, (head, tail)))
        titles[first], titles[second] = head, tail
    text = io.StringIO()
    writer = csv.writer(
        text, delimiter=rng.choice(",;\t|"), lineterminator=rng.choice(["\n", "\r\n"])
    )
    text.write(rng.choice(["", "", "Our graph\n\n"]))
    writer.writerow(map(rng.choice(SPELLINGS), titles))
    writer.writerows(zip(*map(columns.get, titles), strict=True))
    return text.getvalue(), KnowledgeBase(facts)


def reading_of(path):
    """Return a file's facts, or None if it is refused with the ``columns`` to give."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return read_facts(path)
        except ColumnError as error:
            if "`columns`" not in str(error):
                raise


def test_a_random_table_never_reads_back_different(file):
    n_equal = 0
    for seed in range(500):
        content, facts = random_table(random.Random(seed))
        found = reading_of(file(content))
        assert found is None or set(found) == set(facts), content
        n_equal += found is not None
    assert n_equal > 350


@pytest.mark.parametrize(
    "content",
    [
        rows("{0},{1},{2}"),
        rows('"{0}","{1}","{2}, ""Jr""",0.{n}\r', "\ufeffs,p,o,confidence\r\n"),
        rows('{n}\t "{0}" \t{1}\t{2}"\t', "id\thead\trelation\ttail\tnegated\n")
        + "9\ta\tr\tb\tyes\n",
        rows("{0};{1};{2};"),
        rows('{0}, {1},  "{2}"'),
        rows('{0},{1},"{2}\nand\r\nmore"'),
        rows("{0},{1},{2}", "head,relation,tail\n") + rows("{2},{0},{1}", "Tail,Head,Relation\n"),
        rows("{0},{1},{2}") + ",,\n# the end\n",
    ],
    ids=range(8),
)
def test_a_large_file_reads_as_a_small_one_does(file, monkeypatch, content):
    small = read_facts(file(content))
    monkeypatch.setattr(_coder, "MANY_LABELS", 1)
    monkeypatch.setattr(_delimited, "CHUNK", 100)
    large = read_facts(file(content * (SAMPLE_ROWS // len(ROWS) + 30)))
    assert (list(large), large.false) == (list(small), small.false)
    assert str(large.confidence) == str(small.confidence)


@pytest.mark.parametrize("row", ["a,r", "a,r,", "a,r,b,c", "a;r;b", 'a,r,"b"c'])
@pytest.mark.parametrize(("above", "line"), [("\n", 3002), ('a,r,"b\r\nc"\n', 3003)])
def test_a_large_file_s_error_has_its_line(file, row, above, line):
    with pytest.raises(ValueError, match=f"line {line}:"):
        read_facts(file(rows("{0},{1},{2}") * 375 + f"{above}{row}\n"))


def test_a_frame_is_read_by_its_titles_everywhere():
    frame = pd.DataFrame(ROWS, columns=["From", "Type", "To"]).iloc[:, [2, 0, 1]]
    assert list(KnowledgeBase(frame)) == list(read_facts(frame)) == ROWS
    assert KnowledgeBase(frame.assign(confidence=0.5)).confidence.tolist() == [0.5] * 8
    with pytest.warns(UserWarning, match=r"\['page'\]"):
        assert KnowledgeBase(frame.assign(page=2020)) == CLEAN
    with pytest.raises(ValueError, match="marks some rows as untrue"):
        KnowledgeBase(frame.assign(label=[1] * 7 + [0]))
    for titles in ("x y z", "col1 col2 col3", "person relation thing"):
        plain = pd.DataFrame(ROWS, columns=titles.split())
        assert list(KnowledgeBase(plain)) == list(read_facts(plain)) == ROWS
    ternary = pd.DataFrame([tuple("arbc")], columns=["head", "relation", "tail", "argument_3"])
    assert list(KnowledgeBase(ternary)) == list(read_facts(ternary)) == [tuple("arbc")]


def test_fit_leaves_aside_the_columns_that_read_facts_does():
    frame = pd.DataFrame(ROWS, columns=["head", "relation", "tail"]).assign(pmid=range(8))
    with pytest.warns(UserWarning, match=r"\['pmid'\]"):
        assert read_facts(frame) == CLEAN
    with pytest.warns(UserWarning, match=r"\['pmid'\]"):
        model = GaifmanTransformer(random_state=0).fit(frame)
    plain = GaifmanTransformer(random_state=0).fit(ROWS)
    assert list(model.get_feature_names_out()) == list(plain.get_feature_names_out())


@pytest.mark.filterwarnings("ignore:.*eft aside")
def test_a_random_frame_is_never_fitted_as_other_facts():
    n_equal = 0
    for seed in range(100):
        content, facts = random_table(random.Random(seed))
        text = content.removeprefix("Our graph\n\n")
        frame = pd.read_csv(io.StringIO(text), sep=re.search("[,;\t|]", text)[0], dtype=str)
        for read in (KnowledgeBase, read_facts):
            with suppress(ValueError):
                assert set(read(frame)) == set(facts), (read, content)
                n_equal += 1
    assert n_equal > 140
