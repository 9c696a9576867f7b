"""Each format as its programs export it."""

import bz2
import io
import json
import lzma
import sys
import zipfile
from decimal import Decimal

import duckdb
import networkx as nx
import pandas as pd
import pyoxigraph
import pytest

from skgaifman import read_facts
from skgaifman.io import _files, read_attributes, read_labels, read_types
from tests.io.test_columns import CLEAN, ROWS, SAMPLES, rows

TEXT = (SAMPLES / "clean.csv").read_text()
EX = "http://ex.org/"


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("f.txt", TEXT.replace(",", "\t").encode("utf-16")),
        ("f.csv.bz2", bz2.compress(TEXT.encode())),
        ("f.CSV.XZ", lzma.compress(TEXT.encode())),
        ("f.zip", zipped({"a/f.json": (SAMPLES / "records.json").read_text(), "__MACOSX/a": "x"})),
        ("f.zip", zipped({f"a/{p.name}": p.read_text() for p in (SAMPLES / "openke").iterdir()})),
        ("f.sif", rows("{0} {1} {2}").replace("cy knows ada", "lonely\ncy knows ada ada")),
        ("f.json", json.dumps(ROWS)),
        (
            "f.json",
            json.dumps({"version": 1, "triples": [dict(zip("spo", r, strict=True)) for r in ROWS]}),
        ),
        *(
            ("f.json", pd.read_csv(io.StringIO(TEXT)).to_json(orient=orient))
            for orient in ("columns", "split")
        ),
    ],
    ids=range(10),
)
def test_packings_and_shapes(file, name, content):
    assert list(read_facts(file(content, name))) == ROWS


def test_stdin_and_a_byte_order_mark(file, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    assert read_facts("-") == read_facts(file("\ufeff" + TEXT), encoding="utf-8") == CLEAN


@pytest.mark.parametrize("name", ["f.csv.gz", "f.csv.bz2", "f.zip", "f.xlsx"])
def test_the_limit_on_unpacked_size(file, monkeypatch, name):
    monkeypatch.setattr(_files, "SMALL_BYTES", 2**20)
    content = b"a,r,b\n" * 2**18
    packed = {"gz": content, "bz2": bz2.compress(content[:6] * 2**18, 1) if "bz2" in name else b""}
    with pytest.raises(ValueError, match="unpacks to more than"):
        read_facts(file(packed.get(name.split(".")[-1]) or zipped({"f.csv": content}), name))


def test_the_limit_on_nested_archives(file):
    content, name = TEXT, "f.csv"
    for _ in range(4):
        content, name = zipped({name: content}), f"{name}.zip"
    assert read_facts(file(content, name)) == CLEAN
    with pytest.raises(ValueError, match="nested too deeply"):
        read_facts(file(content, f"{name}.gz"))


@pytest.mark.filterwarnings("ignore:.*display_relation")
@pytest.mark.parametrize("name", ["neo4j-apoc.csv", "primekg.csv", "graph.graphml"])
def test_exports_with_nodes(name):
    kb = read_facts(SAMPLES / name)
    assert (kb, kb.types["acme"], kb.types["cy"]) == (CLEAN, ["Firm"], ["Person"])
    assert kb.names.get("ada") == (None if name == "graph.graphml" else "Ada")


def test_ids_that_are_unique_only_within_a_type(file):
    content = "relation,x_index,x_id,x_type,y_index,y_id,y_type\nr,0,7,gene,1,7,drug\n"
    with pytest.warns(UserWarning, match="indexes were read as labels"):
        kb = read_facts(file(content))
    assert (list(kb), kb.types) == ([("0", "r", "1")], {"0": ["gene"], "1": ["drug"]})
    people = file("personId:ID(Person),name,born:int,:LABEL\n1,Ada,1815,Person;Poet\n", "p.csv")
    films = file("filmId:ID(Film),title\n1,Up\n", "m.csv")
    kb = read_facts(file(":START_ID(Person),:END_ID(Film),:TYPE\n1,1,SAW\n"), nodes=[people, films])
    assert (list(kb), kb.texts) == (
        [("Person/1", "SAW", "Film/1")],
        {"Film/1": "Up", "Person/1": "Ada"},
    )
    assert (kb.types["Person/1"], kb.attributes.born.tolist()) == (["Person", "Poet"], [1815])


def test_node_tables(file):
    kb = read_facts(SAMPLES / "clean.csv", nodes=SAMPLES / "kgx_nodes.tsv")
    assert (kb.types["ada"], kb.names["ada"]) == (["Person", "Thing"], "Ada")
    assert kb.texts["ada"] == "Ada, A person called Ada"
    assert read_types(file("type,name\nPerson,ada\n")) == [("ada", "Person")]
    by_name = file("id;name;kind;height;born\n1;ada;poet;1,65;1815-01-01\n2;bob;poet;2;\n", "n.csv")
    for nodes in (
        by_name,
        pd.DataFrame({"kind": ["poet"], "height": [1.65], "born": [1815]}, ["ada"]),
    ):
        kb = read_facts(SAMPLES / "clean.csv", nodes=nodes)
        assert (kb.types["ada"], kb.attributes.loc["ada"].tolist()) == (["poet"], [1815, 1.65])
    with pytest.raises(ValueError, match="names no entity"):
        read_facts(SAMPLES / "clean.csv", nodes=file("id,type\nzed,poet\n"))


def test_side_files_are_never_shifted(file):
    path = file("id,name,kind,age\nq1,Ada,poet,36\n")
    with pytest.warns(UserWarning, match="left aside"):
        found = read_types(path), read_labels(path), read_attributes(path)
    assert found == ([("q1", "poet")], {"q1": "Ada"}, [("q1", "age", 36)])
    assert read_labels(file("ada,title\nnode,A node\n")) == {"ada": "title", "node": "A node"}
    assert read_attributes(file("ada;height;1,65\nbob;height;1.234,5\n"))[1][2] == 1234.5
    for read, content, said in [
        (read_types, "id,name\nq1,Ada\n", "titled as the type"),
        (read_attributes, "ada,height,1,65\n", "quote a decimal comma"),
        (read_attributes, "entity,height\nada,1,65\n", "line 2: a field is one too many"),
        (read_attributes, "entity;pay\nada;1,234\n", "may be the decimal one"),
        (read_attributes, "entity,age\nada,36\nbob,37\ncy,3o\n", "line 4: '3o' is not a number"),
    ]:
        with pytest.raises(ValueError, match=said):
            read(file(content))


def test_kgtk(file):
    lines = ["node1\tlabel\tnode2", "Q1\tP31\tQ5", "Q1\tlabel\t'Ada'@en", "Q1\tlabel\t'Aada'@fi"]
    kb = read_facts(file("\n".join([*lines, "Q1\tP569\t^1815-01-01T00:00:00Z/11"])))
    assert (list(kb), kb.texts) == ([("Q1", "P31", "Q5")], {"Q1": "Ada"})
    assert kb.attributes.to_dict() == {"P569": {"Q1": 1815}}


@pytest.mark.parametrize("kind", [nx.DiGraph, nx.Graph, nx.MultiDiGraph])
@pytest.mark.parametrize("writer", ["graphml", "node-link", "cytoscape", "object"])
def test_graphs(file, tmp_path, kind, writer):
    graph = kind([(h, t, {"relation": r}) for h, r, t in ROWS])
    graph.add_node("ada", type="Person", name="Ada", description="A poet", age=36)
    if writer == "graphml":
        nx.write_graphml(graph, source := tmp_path / "f.graphml")
    elif writer != "object":
        data = (
            nx.cytoscape_data(graph)
            if writer == "cytoscape"
            else nx.node_link_data(graph, edges="links")
        )
        for node in data.get("elements", {}).get("nodes", ()):
            del node["data"]["value"]
        source = file(json.dumps(data), "f.json")
    kb = read_facts(graph if writer == "object" else source)
    assert kb == (CLEAN | [fact[::-1] for fact in ROWS] if kind is nx.Graph else CLEAN)
    assert (kb.types, kb.texts["ada"]) == ({"ada": ["Person"]}, "Ada, A poet")
    assert kb.attributes.to_dict() == {"age": {"ada": 36}}


@pytest.mark.parametrize(
    "content",
    [
        '{"type":"node","id":"0","labels":["P"],"properties":{"name":"Ada"}}\n'
        '{"type":"relationship","id":"9","label":"r","start":{"id":"0"},"end":{"id":"1"}}',
        '{"nodes":[{"id":0,"name":"Ada","category":["P"]}],'
        '"edges":[{"subject":0,"predicate":"r","object":1,"negated":false}]}',
        '{"nodes":[{"label":"Ada","type":"P"},{}],"links":[{"source":0,"target":1,"type":"r"}]}',
    ],
    ids=["apoc", "kgx", "d3"],
)
def test_json_graphs(file, content):
    kb = read_facts(file(content, "f.json"))
    assert (list(kb), kb.types, kb.texts) == ([("0", "r", "1")], {"0": ["P"]}, {"0": "Ada"})


def test_workbooks(tmp_path):
    from openpyxl import Workbook

    book, path = Workbook(), tmp_path / "f.xlsx"
    sheets = {
        "Edges": [["Our graph"], [], [None, "From", "To", "Type"], [None, 7, 8.0, "r"]],
        "Nodes": [["id", "name"], [7, "Seven"]],
    }
    for name, cells in [*sheets.items(), ("More", [["s", "p", "o"], ["a", "r", "b"]])]:
        list(map(book.create_sheet(name).append, cells))
        book.save(path)
        if name == "Nodes":
            assert (list(kb := read_facts(path)), kb.texts) == ([("7", "r", "8")], {"7": "Seven"})
    with pytest.raises(ValueError, match=r"\['Edges', 'More'\]. Choose one with `sheet`"):
        read_facts(path)
    assert (
        list(read_facts(path, sheet="more")) == list(read_facts(path, sheet=4)) == [("a", "r", "b")]
    )


TURTLE = f"""@prefix : <{EX}> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:a :r :b ; a :T ; rdfs:label "Farbe"@de, "Colour"@en-GB, "Couleur"@fr ; rdfs:comment "A hue" ."""


@pytest.mark.parametrize("ending", ["rdf", "owl", "jsonld", "json", "nq", "trig", "n3", "nt"])
def test_rdf_syntaxes(file, ending):
    syntax = pyoxigraph.RdfFormat.from_extension(
        {"owl": "rdf", "json": "jsonld"}.get(ending, ending)
    )
    content = pyoxigraph.serialize(
        pyoxigraph.parse(TURTLE, pyoxigraph.RdfFormat.TURTLE), format=syntax
    )
    kb = read_facts(path := file(content, f"f.{ending}"))
    assert (kb, kb.types) == (read_facts(file(TURTLE, "clean.ttl")), {f"{EX}a": [f"{EX}T"]})
    assert (kb.texts, read_labels(path)) == ({f"{EX}a": "Colour, A hue"}, {f"{EX}a": "Colour"})


def test_a_bad_iri_costs_one_statement(file):
    with pytest.warns(UserWarning, match="1 statement.* bad IRI.*a b"):
        assert (
            len(read_facts(file(f"<{EX}a b> <{EX}r> <{EX}c> .\n<{EX}a> <{EX}r> <{EX}c> .", "f.nt")))
            == 1
        )


def test_a_json_ld_context_is_not_fetched(file):
    context = file('{"@context": {"r": "http://ex.org/r"}}', "context.jsonld")
    with pytest.raises(ValueError, match="none is fetched"):
        read_facts(file(json.dumps({"@context": context.as_uri(), "r": "x"}), "f.jsonld"))


def test_local_names_of_two_rdf_files_are_different_entities(file):
    first, second = (
        read_facts(file(f"[] <{EX}{r}> _:b1 . <#me> <{EX}{r}> <{EX}x> .", f"{r}/card.ttl"))
        for r in "rs"
    )
    assert set(first.entities) & set(second.entities) == {f"{EX}x"}


def test_parquet(tmp_path):
    big = 12345678901234567890123
    query = f"SELECT '{big}'::DECIMAL(38, 0) s, 'r' AS relation, 'b'::BLOB o, [1, 2] AS tags"
    duckdb.sql(query).write_parquet(str(tmp_path / "f.parquet"))
    duckdb.sql(f"COPY ({query}) TO '{tmp_path / 'parts'}' (FORMAT parquet, PARTITION_BY relation)")
    (tmp_path / "parts" / "_SUCCESS").touch()
    for name in ("f.parquet", "parts"):
        with pytest.warns(UserWarning, match="tags"):
            assert repr(list(read_facts(tmp_path / name))) == repr([(big, "r", "b")])
    duckdb.sql("SELECT 1.10 AS s, 'r' AS p, 2 AS o").write_parquet(str(tmp_path / "f.parquet"))
    assert list(read_facts(tmp_path / "f.parquet")) == [(Decimal("1.10"), "r", 2)]


def test_a_relation_is_symmetric_if_all_its_edges_are_undirected(file):
    rows = "a,b,Undirected,near\nb,c,Undirected,likes\na,c,Directed,likes\n"
    path = file("Source,Target,Type,Label\n" + rows)
    assert read_facts(path).constraints.symmetric == ["near"]
    assert read_facts(nx.Graph([("a", "b")])).constraints.symmetric == ["linked_to"]
    assert not read_facts(nx.DiGraph([("a", "b"), ("b", "a")])).constraints
