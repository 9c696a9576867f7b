"""apply, split and --add, and the file of verdicts."""

import re
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from pyoxigraph import RdfFormat, Store

from skgaifman import read_facts
from skgaifman.io import DecisionLog, read_decisions, spellings
from tests.cli.test_commands import EX, run  # noqa: F401
from tests.cli.test_curation import ODD, review, rows_of  # noqa: F401
from tests.models.test_classifier import FAMILY

# ruff: noqa: F811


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
    assert "0 accepted, 1 rejected" in run("stats family.tsv --decisions d.csv").err


def test_a_table_is_written_back_with_its_own_columns(run):
    Path("f.csv").write_text("From;To;Type;Note\na;b;knows;=met in 1999\nb;c;knows;a guess\n")
    Path("d.csv").write_text("head,relation,tail,verdict\nb,knows,c,no\nc,knows,a,yes\n")
    assert "1 added, 1 removed" in run("apply f.csv --decisions d.csv -o new.csv").err
    assert Path("new.csv").read_text() == "From,To,Type,Note\na,b,knows,'=met in 1999\nc,a,knows,\n"
    # A row that stands for two facts cannot be kept as it is.
    Path("f.csv").write_text("Source,Target,Type,Label\na,b,Directed,knows\nb,c,Undirected,knows\n")
    assert "facts only" in run("apply f.csv --decisions d.csv -o new.csv").err
    assert {h + t for h, _, t in read_facts("new.csv")} == {"ab", "cb", "ca"}


def test_rdf_is_written_back_with_its_prefixes_and_notes(review, run):
    lines = [f"ex:{h} ex:{r} ex:{t} ; ex:name 'The {h}'@en .\n" for h, r, t in FAMILY]
    more = "ex:p0 a ex:Parent ; ex:born '1950-01-02'^^<http://www.w3.org/2001/XMLSchema#date> ;"
    Path("f.ttl").write_text(f"@prefix ex: <{EX}> .\n{''.join(lines)}{more} ex:has [ ex:n 1 ] .")
    assert "child_of(c0, The p0)" in review("f.ttl", "a").out
    with open("d.csv", "a") as file:
        file.write("The p1,parent_of,c1,reject\n")
    assert run("apply f.ttl --decisions d.csv -o new.ttl --annotate --keep-rejected").status == 0
    text, store = Path("new.ttl").read_text(), Store()
    assert ("ex:c0 ex:child_of ex:p0" in text, '"1950-01-02"^^xsd:date' in text) == (True, True)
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
    assert set(new) - set(old) == {(EX + "c0", EX + "child_of", EX + "p0")}
    assert set(old) - set(new) == set(new.false) == {(EX + "p1", EX + "parent_of", EX + "c1")}
    assert (new.types, new.texts) == (old.types, old.texts)
    listed = run("complete f.ttl -n 1 -f ttl --annotate").out
    assert ("ex:c0 ex:child_of ex:p0" in listed, "rdf:subject ex:c0" in listed) == (True, True)
