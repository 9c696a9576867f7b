"""apply for GraphML, SPARQL Update and Cypher, each read by its own consumer; merges and dates."""

import json
from pathlib import Path

import networkx as nx
import pytest
from pyoxigraph import CanonicalizationAlgorithm, Dataset, RdfFormat, Store

from skgaifman import read_facts
from tests import extracted
from tests.cli.test_commands import EX
from tests.cli.test_patches import ODD, decide
from tests.cli.test_write_back import TOP, put, run, sides, statements  # noqa: F401
from tests.io.test_extracted import write_parquet

# ruff: noqa: F811

MARKUP = "<b> & \"c\" 'd' ]]> 東"


@pytest.fixture
def applied(run):
    def applied(source, verdicts, output, flags=""):
        decide(verdicts)
        content = Path(source).read_bytes()
        result = run(f"apply {source} --decisions d.csv -o {output} {flags}")
        assert (result.status, Path(source).read_bytes()) == (0, content), result.err
        return Path(output).read_bytes().decode()

    return applied


def edges_of(graph):
    return sorted(graph.edges(data=True), key=lambda edge: (*edge[:2], sorted(edge[2].items())))


def friends(kind):
    graph = kind(title="Friends")
    graph.add_node("ada", age=36, description="A poet.", is_alive=False)
    graph.add_node("Ada L.", age=37, description="Wrote notes.", city="London")
    graph.add_node("alone", age=1)
    graph.add_edge("ada", "bob", relation="knows", note="one\n two", weight=1.5)
    graph.add_edge("Ada L.", "bob", relation="knows", note="three", weight=2.0)
    graph.add_edge("Ada L.", MARKUP, relation="likes", since=1830)
    graph.add_edge("bob", "cy", relation="likes", since=1840)
    return graph


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiDiGraph])
def test_graphml_changes_just_the_edges_of_the_verdicts(applied, kind):
    nx.write_graphml(graph := friends(kind), "f.graphml")
    verdicts = [("bob", "likes", "cy", "reject"), ("cy", "knows", MARKUP), ("cy", "fears", "new")]
    applied("f.graphml", verdicts, "new.graphml")
    graph.remove_edge("bob", "cy")
    graph.add_edge("cy", MARKUP, relation="knows")
    graph.add_edge("cy", "new", relation="fears")
    found = nx.read_graphml("new.graphml", force_multigraph=graph.is_multigraph())
    assert (type(found), found.graph["title"]) == (kind, "Friends")
    assert dict(found.nodes(data=True)) == dict(graph.nodes(data=True))
    assert edges_of(found) == edges_of(graph)


def test_a_merge_in_graphml_loses_no_attribute(applied):
    nx.write_graphml(friends(nx.Graph), "f.graphml")
    applied("f.graphml", [("ada", "same_as", "Ada L.")], "new.graphml")
    found = nx.read_graphml("new.graphml")
    assert set(found) == {"ada", "alone", "bob", "cy", MARKUP}
    assert found.nodes["ada"] == {
        **{"age": 36, "age (2)": 37, "is_alive": False, "city": "London"},
        **{"description": "A poet.\nWrote notes.", "aliases": "Ada L."},
    }
    assert dict(found["ada"]) == {
        "bob": {"relation": "knows", "note": "one\n two", "note (2)": "three", "weight": 3.5},
        MARKUP: {"relation": "likes", "since": 1830},
    }


def test_a_merge_in_a_multigraph_keeps_each_edge(applied):
    (graph := friends(nx.MultiDiGraph)).add_edge("ada", "bob", relation="likes")
    nx.write_graphml(graph, "f.graphml")
    applied("f.graphml", [("ada", "same_as", "Ada L.")], "new.graphml")
    wanted = nx.relabel_nodes(graph, {"Ada L.": "ada"})
    assert edges_of(nx.read_graphml("new.graphml")) == edges_of(wanted)


def test_lightrag_keeps_its_lists(applied):
    graph = nx.Graph()
    for name, chunk in (('"AL"', "c1"), ('"THE AL"', "c1<SEP>c2"), ('"BO"', "c3")):
        graph.add_node(name, entity_type='"PERSON"', description=f"Of {name}", source_id=chunk)
    for n, name in enumerate(['"AL"', '"THE AL"']):
        graph.add_edge(
            name, '"BO"', weight=2.0, description=f"d{n}", keywords="k", source_id=f"c{n}"
        )
    nx.write_graphml(graph, "f.graphml")
    applied("f.graphml", [("AL", "same_as", "THE AL")], "new.graphml")
    found = nx.read_graphml("new.graphml")
    assert found.nodes['"AL"'] == {
        **{"entity_type": '"PERSON"', "description": 'Of "AL"<SEP>Of "THE AL"'},
        **{"source_id": "c1<SEP>c2", "aliases": '"THE AL"'},
    }
    assert [data for *_, data in found.edges(data=True)] == [
        {"weight": 4.0, "description": "d0<SEP>d1", "keywords": "k", "source_id": "c0<SEP>c1"}
    ]


YED = """<?xml version='1.0' encoding='utf-8'?>
<!-- drawn by hand --><graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="urn:y">
  <key id="g" for="edge" yfiles.type="edgegraphics"/>
  <graph edgedefault="directed">
    <node id="a"><desc><![CDATA[<i>]]></desc></node>
    <!-- the second -->
    <node id="b"><port name="p"/></node>
    <edge id="e0" source="a" target="b"><data key="g">DRAWN</data></edge>
    {-<edge id="e1" source="b" target="a"><data key="g">DRAWN</data></edge>-}\
{+<edge source="a" target="a" id="e2"><data key="g">DRAWN</data></edge>+}
  </graph>
</graphml>
""".replace("DRAWN", "<y:PolyLineEdge><y:EdgeLabel>knows</y:EdgeLabel></y:PolyLineEdge>")


def test_graphml_keeps_comments_and_graphics(applied):
    before, after = sides(YED)
    put("f.graphml", before)
    verdicts = [("b", "knows", "a", "reject"), ("a", "knows", "b"), ("a", "knows", "a")]
    assert applied("f.graphml", verdicts, "new.graphml") == after


def test_a_table_becomes_graphml_with_all_that_is_known(applied, run):
    put("f.csv", "head,relation,tail,description,weight\nal,knows,bo,At school,2\nA,likes,bo,,\n")
    put("n.csv", "id,type,name,age\nal,Cat,Al,3\nA,Pet,,4\n")
    applied("f.csv", [("al", "same_as", "A")], "new.graphml", "--nodes n.csv")
    found = nx.read_graphml("new.graphml")
    assert found.nodes["al"] == {"type": "Cat|Pet", "name": "Al", "age": 3, "age (2)": 4}
    assert [data for *_, data in found.edges(data=True)] == [
        {"relation": "knows", "description": "At school", "weight": 2},
        {"relation": "likes"},
    ]
    nx.write_graphml(nx.DiGraph([("al", "A", {"description": "Twins"})]), "bare.graphml")
    assert "no descriptions" in run("apply bare.graphml --decisions d.csv -o new.csv").err


def test_graphrag_becomes_an_undirected_graph_with_all_descriptions(run):
    entities, relationships = extracted.graphrag_frames()
    Path("rag").mkdir()
    write_parquet(entities, Path("rag/entities.parquet"))
    write_parquet(relationships, Path("rag/relationships.parquet"))
    decide([("ELIZABETH BENNET", "same_as", "ELIZABETH")])
    assert run("apply rag --decisions d.csv -o new.graphml").status == 0
    found = nx.read_graphml("new.graphml", force_multigraph=True)
    assert (found.is_directed(), set(entities.title) - set(found)) == (False, {"ELIZABETH"})
    said = sorted(text for *_, text in found.edges(data="description"))
    assert said == sorted(relationships.description)
    texts = "\n".join(text for _, text in found.nodes(data="description", default=""))
    assert all(text in texts for text in entities.description)


@pytest.mark.parametrize(
    ("source", "output", "message"),
    [
        ("f.graphml", "new.graphml", "cannot hold the control character"),
        ("f.csv", "new.graphml", "cannot hold the control character"),
        ("f.csv", "new.ru", "labels are IRIs"),
    ],
)
def test_labels_that_a_format_cannot_hold_are_refused(run, source, output, message):
    put("f.csv", "ada,knows,bob\n")
    nx.write_graphml(friends(nx.DiGraph), "f.graphml")
    decide([("ada", "knows", "a\x01b")])
    assert message in run(f"apply {source} --decisions d.csv -o {output}").err
    assert not Path(output).exists()


def test_a_merge_in_a_table_keeps_the_rows_that_differ(applied):
    before, after = sides(
        "head,relation,tail,note\nal,knows,bo,x\n{-A,knows,bo,x\n-}{-A-}{+al+},knows,bo,y\n"
        '"bo",likes,{-A-}{+al+},z\n'
    )
    put("f.csv", before)
    assert applied("f.csv", [("al", "same_as", "A")], "new.csv") == after


def iris(*verdicts):
    return [tuple(w.replace(":", EX) for w in verdict.split()) for verdict in verdicts]


def test_turtle_keeps_its_text_through_a_merge(applied):
    before, after = sides(
        TOP + ":al :knows :bo ; :name 'Al' . # first\n{-:A-}{+:al+} :name ':A' ; {-:knows :bo ; -}"
        f":age 3 .\n:bo :likes {{-<{EX}A>-}}{{+:al+}} .\n"
    )
    put("f.ttl", before)
    assert applied("f.ttl", iris(":al same_as :A"), "new.ttl") == after


@pytest.mark.parametrize("text", [":al :has [ :n 1 ] ; :knows :bo .", "[ :n 1 ] :knows :bo ."])
def test_a_fact_about_a_node_in_brackets_changes_just_its_statement(applied, text):
    put("f.ttl", (top := TOP + "# ours\n:bo  :knows :cy .\n") + text)
    (node,) = (label for label in read_facts("f.ttl").entities if label.startswith("_:"))
    written = applied("f.ttl", [(EX + "cy", EX + "knows", node)], "new.ttl")
    wanted = top + text.replace("[ :n 1 ]", "_:x") + " _:x :n 1 . :cy :knows _:x ."
    assert (written.startswith(top), statements(written)) == (True, statements(wanted))


@pytest.mark.parametrize("graph", ["{}", ":g {{ {} }}"])
def test_sparql_update_makes_the_changes_in_a_store(applied, graph):
    odd = '"} ; DROP ALL \\" \\n"'
    before, after = (
        TOP + graph.format(text)
        for text in sides(
            f":al :knows {{-:bo, -}}:cy ; :name 'Al' . {{-:A-}}{{+:al+}} :name {odd} ;"
            " :has [ :n 1 ] ."
            f" :cy :knows {{-:A-}}{{+:al+}} {{+, :bo+}} . :bo :says {{-{odd}, -}}'hi' ."
        )
    )
    put("f.trig", before)
    verdicts = iris(":al same_as :A", ":A :knows :bo reject", ":cy :knows :bo")
    update = applied("f.trig", [*verdicts, (EX + "bo", EX + "says", odd, "reject")], "new.ru")
    (store := Store()).load(before, RdfFormat.TRIG)
    store.update(update)
    (found := Dataset(store)).canonicalize(CanonicalizationAlgorithm.UNSTABLE)
    assert (set(found), "'Al'" in update, '"Al"' in update) == (statements(after, "trig"), 0, 0)


def test_sparql_update_from_a_table_of_iris(applied):
    put("f.csv", "\n".join(map(",".join, iris(":al :knows :bo", ":A :knows :cy"))))
    verdicts = iris(":al same_as :A", ":al :knows :bo reject", ":bo :knows :al")
    (store := Store()).load(TOP + ":al :knows :bo . :A :knows :cy .", RdfFormat.TURTLE)
    store.update(applied("f.csv", verdicts, "new.ru"))
    assert set(store) == statements(TOP + ":al :knows :cy . :bo :knows :al .")


def test_sparql_update_refuses_a_blank_node(run):
    put("f.ttl", TOP + ":al :knows [ :knows :bo ] .")
    decide([(*read_facts("f.ttl")[0], "reject")])
    assert "cannot name a store's blank node" in run("apply f.ttl --decisions d.csv -o new.ru").err
    assert not Path("new.ru").exists()


@pytest.fixture
def cypher():
    """Return a function that runs statements in an empty database."""
    kuzu = pytest.importorskip("kuzu")
    database = kuzu.Database(buffer_pool_size=2**26, max_db_size=2**28, max_num_threads=1)
    with database, kuzu.Connection(database) as connection:

        def cypher(text, **values):
            result = connection.execute(text, values)
            return None if isinstance(result, list) else sorted(result.get_all(), key=repr)

        yield cypher


def load(cypher, nodes, edges, of_nodes="", of_edges=""):
    cypher(f"CREATE NODE TABLE Cat (id STRING PRIMARY KEY{of_nodes})")
    for relation in sorted({edge[1] for edge in edges}):
        cypher(f"CREATE REL TABLE `{relation}` (FROM Cat TO Cat{of_edges})")
    for own in nodes:
        cypher(f"CREATE (:Cat {{{', '.join(f'{key}: ${key}' for key in own)}}})", **own)
    for head, relation, tail, *more in edges:
        new = f"CREATE (a)-[:`{relation}` {{{''.join(more)}}}]->(b)"
        cypher(f"MATCH (a {{id: $a}}), (b {{id: $b}}) {new}", a=head, b=tail)


def test_cypher_makes_the_changes_in_a_database(applied, cypher):
    edges = [("al", "knows", "bo"), ("A", "knows", "bo"), ("A", "is fond of", "A")]
    edges += [("bo", "is fond of", ODD), (ODD, "knows", "A")]
    put(
        "f.json",
        json.dumps([dict(zip(("head", "relation", "tail"), e, strict=True)) for e in edges]),
    )
    load(cypher, [{"id": label} for label in ("al", "A", "bo", ODD)], edges)
    verdicts = [("al", "same_as", "A"), ("bo", "is fond of", ODD, "reject"), (ODD, "knows", "new")]
    cypher(applied("f.json", verdicts, "new.cypher"))
    assert {label for (label,) in cypher("MATCH (n) RETURN n.id")} == {"al", "bo", "new", ODD}
    assert sorted(cypher("MATCH (a)-[r]->(b) RETURN a.id, label(r), b.id")) == [
        [ODD, "knows", "al"],
        [ODD, "knows", "new"],
        ["al", "is fond of", "al"],
        ["al", "knows", "bo"],
    ]


@pytest.mark.parametrize("source", ["f.csv", "f.graphml"])
def test_a_merge_in_cypher_loses_no_property(applied, cypher, source):
    nodes = [
        {"id": "al", "age": 3, "description": "Grey."},
        {"id": "A", "age": 4, "description": "Shy.", "city": "Rome"},
        {"id": "bo"},
    ]
    put(
        "n.csv",
        "id:ID,age:int,description,city,:LABEL\nal,3,Grey.,,Cat\nA,4,Shy.,Rome,Cat\nbo,,,,Cat",
    )
    put("f.csv", ":START_ID,:END_ID,:TYPE,year:int\nal,bo,met,2001\nA,bo,met,2002\n")
    (graph := nx.DiGraph()).add_nodes_from((own["id"], dict([*own.items()][1:])) for own in nodes)
    graph.add_edges_from(
        [("al", "bo", {"year": 2001}), ("A", "bo", {"year": 2002})], relation="met"
    )
    nx.write_graphml(graph, "f.graphml")
    edges = [("al", "met", "bo", "year: 2001"), ("A", "met", "bo", "year: 2002")]
    load(cypher, nodes, edges, ", age INT, description STRING, city STRING", ", year INT")
    flags = "--nodes n.csv" * (source == "f.csv")
    script = applied(source, [("al", "same_as", "A")], "new.cypher", flags)
    with pytest.raises(RuntimeError, match=r"age \(2\)"):  # kuzu's tables have fixed columns
        cypher(script)
    cypher("ALTER TABLE Cat ADD `age (2)` INT")
    cypher(script)
    assert cypher("MATCH (n) RETURN n.id, n.age, n.`age (2)`, n.description, n.city") == [
        ["al", 3, 4, "Grey.\nShy.", "Rome"],
        ["bo", None, None, None, None],
    ]
    assert cypher("MATCH (a)-[r]->(b) RETURN a.id, r.year") == [["al", 2001], ["al", 2002]]


def test_cypher_deletes_no_property_that_the_export_lacks(applied, cypher):
    put("f.csv", "al,knows,bo\nA,knows,cy\n")
    nodes = [{"id": label, "age": n} for n, label in enumerate(["al", "A", "bo", "cy"])]
    load(cypher, nodes, [("al", "knows", "bo"), ("A", "knows", "cy")], ", age INT")
    cypher(applied("f.csv", [("al", "same_as", "A")], "new.cypher"))
    assert cypher("MATCH (a)-[]->(b) RETURN a.id, b.id") == [["al", "bo"], ["al", "cy"]]
    assert cypher("MATCH (n {id: 'A'}) RETURN n.age") == [[1]]


def test_cypher_finds_the_nodes_of_an_apoc_export_by_their_numbers(applied):
    put("f.csv", "_id,_labels,name,_start,_end,_type\n1,:Cat,Al,,,\n2,:Cat,Bo,,,\n,,,1,2,KNOWS\n")
    assert applied("f.csv", [("2", "KNOWS", "1")], "new.cypher") == (
        "MATCH (a), (b) WHERE id(a) = 2 AND id(b) = 1 MERGE (a)-[:`KNOWS`]->(b);\n"
    )


DATED = {
    "days": "date\nal,met,bo,25.01.2020\nal,met,bo,26.01.2021\nA,met,cy,27.02.2020\n"
    "cy,met,bo,28.02.2020\ncy,met,bo,29.03.2020\n",
    "states": "start,end\nal,met,bo,1990,1995\nal,met,bo,1998,\nA,met,cy,,1999\n"
    "cy,met,bo,1991,1992\n",
    "moments": "time\nal,met,bo,2020-01-25T10:30:15\nA,met,cy,\ncy,met,bo,2020-01-26T11:00:00\n",
}


def dated_rows(path):
    facts = read_facts(path)
    ends = [None] * len(facts) if facts.ends is None else facts.ends
    return sorted(
        (*f, str(t), str(end)) for f, t, end in zip(facts, facts.times, ends, strict=True)
    )


@pytest.mark.parametrize("name", DATED)
def test_times_survive_in_each_format_that_has_them(applied, name):
    put("f.csv", text := "head,relation,tail," + DATED[name])
    rows = [row for row in text.replace("\nA,", "\nal,").split() if not row.startswith("cy")]
    rows.append("bo,met,al" + "," * (rows[0].count(",") - 2))
    put("wanted.csv", "\n".join(rows) + "\n")
    verdicts = [("al", "same_as", "A"), ("cy", "met", "bo", "reject"), ("bo", "met", "al")]
    verdicts.append(("al", "met", "bo"))  # which confirms its rows, and adds none
    assert applied("f.csv", verdicts, "new.csv") == Path("wanted.csv").read_text()
    applied("f.csv", [], "f.graphml")
    for source, output in [
        ("f.csv", "a.graphml"),
        ("f.graphml", "b.graphml"),
        ("f.graphml", "c.tsv"),
    ]:
        applied(source, verdicts, output)
        assert dated_rows(output) == dated_rows("wanted.csv")


def test_added_rows_keep_their_dates_or_are_refused(applied, run):
    put("f.csv", text := "head,relation,tail," + DATED["days"])
    put("more.csv", "head,relation,tail,date\nal,met,bo,2022-03-04\n")
    assert applied("f.csv", [], "new.csv", "--add more.csv") == text + "al,met,bo,04.03.2022\n"
    assert "no place for the date" in run("apply f.csv --add more.csv -o new.cypher").err
    assert "RDF has no dates" in run("apply f.csv --add more.csv -o new.ttl").err


def test_split_keeps_each_row_of_a_recurring_fact_with_its_date(run):
    put("f.csv", text := "head,relation,tail," + DATED["days"])
    run("split f.csv out --test-size 2 --valid-size 0 --no-keep-entities --no-keep-twins")
    train, test = (Path(f"out/{name}.csv").read_text().split()[1:] for name in ("train", "test"))
    assert (sorted(train + test), bool(test)) == (sorted(text.split()[1:]), True)
