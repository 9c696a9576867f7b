"""Graphs as LightRAG and GraphRAG write them."""

import duckdb
import networkx as nx
import pandas as pd
import pytest

from skgaifman import disjoint_union, load, read_facts, save
from skgaifman._graph import merged
from tests import extracted

pytestmark = pytest.mark.filterwarnings("error")
SISTERS = "JANE BENNET", "linked_to", "ELIZABETH BENNET"


def said(facts, fact):
    return [tuple(row[1:]) for row in facts.provenance.itertuples(index=False) if row[0] == fact]


def write_parquet(frame, path):
    duckdb.from_df(frame.astype(object)).write_parquet(str(path))


@pytest.mark.parametrize("how", [str, nx.read_graphml])
def test_lightrag(tmp_path, how):
    facts = read_facts(how(extracted.write_lightrag(tmp_path / "novel.graphml")))
    text = "Elizabeth confides in Jane.\nJane is Elizabeth's sister.\nfamily, society"
    for ends in (('"JANE BENNET"', '"ELIZABETH BENNET"'), ('"ELIZABETH BENNET"', '"JANE BENNET"')):
        fact = ends[0], "linked_to", ends[1]
        assert said(facts, fact) == [(text, 18, ("chunk-0", "chunk-1", "novel.txt"))]
    assert facts.texts['"ELIZABETH BENNET"'] == (
        "ELIZABETH BENNET, Elizabeth Bennet is the witty second daughter.\n"
        "Elizabeth refuses two offers."
    )
    assert facts.names['"PARSONAGE"'] == "PARSONAGE"
    assert facts.types['"LONDON"'] == ["GEO"]
    assert facts.attributes.empty
    assert facts.times is None  # created_at says when the tool ran


@pytest.mark.parametrize("prefix", ["", "create_final_"])
def test_graphrag(tmp_path, prefix):
    entities, relationships = extracted.graphrag_frames()
    paths = [tmp_path / f"{prefix}{name}.parquet" for name in ("entities", "relationships", "docs")]
    for frame, path in zip([entities, relationships, entities[["id"]]], paths, strict=True):
        write_parquet(frame, path)
    for facts in (
        read_facts(tmp_path),
        read_facts(paths[1], nodes=paths[0]),
        read_facts(relationships, nodes=entities),
    ):
        assert len(facts) == 2 * len(relationships)
        text = "Elizabeth confides in Jane. Jane is Elizabeth's sister."
        assert said(facts, SISTERS) == [(text, 9, ("unit0", "unit1"))]
        assert facts.texts["PARSONAGE"] == "A small house with a garden."
        assert facts.types["LONDON"] == ["GEO"]
        assert facts.attributes.empty  # a degree would give edges away


def test_a_table_of_facts_with_descriptions(tmp_path):
    (path := tmp_path / "facts.csv").write_text(
        "source_id,relation,target_id,description\na,r,b,Once\na,r,b,Twice\nb,r,c\n"
    )
    facts = read_facts(path)
    assert list(facts) == [("a", "r", "b"), ("b", "r", "c")]
    assert facts.provenance.description.tolist() == ["Once", "Twice"]


@pytest.mark.parametrize("units", ["['u1'\n 'u2']", "['u1', 'u2']", '["u1","u2"]', "[u1, u2]"])
@pytest.mark.parametrize(("sep", "decimal"), [",.", ";,"])
def test_relationships_that_were_saved_as_csv(tmp_path, units, sep, decimal):
    edge = {"source": "A", "target": "B", "description": "Met", "weight": 9.5}
    frame = pd.DataFrame([edge | {"text_unit_ids": units}])
    frame.to_csv(path := tmp_path / "relationships.csv", index=False, sep=sep, decimal=decimal)
    assert said(read_facts(path), ("A", "linked_to", "B")) == [("Met", 9.5, ("u1", "u2"))]


def test_a_description_that_is_given_as_the_relation_is_none():
    frame = pd.DataFrame({"source": ["a"], "target": ["b"], "description": ["likes"]})
    facts = read_facts(frame.assign(source_id="p1"), columns=["source", "description", "target"])
    assert said(facts, ("a", "likes", "b"))[0][::2] == ("", ("p1",))


def test_a_node_of_which_nothing_is_said_is_kept():
    graph = nx.Graph([("mill", "river")])
    graph.add_node("the mill")
    assert read_facts(graph).names == {"the mill": "the mill"}


def test_provenance_survives_saving_joining_and_merging(tmp_path):
    facts = read_facts(extracted.graphrag_frames()[1])
    save(facts, tmp_path / "facts.gaifman")
    for copy in (load(tmp_path / "facts.gaifman"), facts[:9] | facts[9:]):
        assert copy.provenance.equals(facts.provenance)
    assert len(disjoint_union([facts, facts]).provenance) == 2 * len(facts)
    one = merged(facts, {"ELIZABETH": "ELIZABETH BENNET"})
    assert sorted(one.provenance.description) == sorted(facts.provenance.description)
    assert len(said(one, SISTERS)) == 2


def test_early_graphrag_and_nano_graphrag(tmp_path):
    hashes, graph = ("a" * 32, "b" * 32), nx.Graph()
    own = {"source_id": ", ".join(hashes), "level": 0, "human_readable_id": 3}
    for at, (node, kind) in enumerate([("ADA", "PERSON"), ('"BOB"', '"UNKNOWN"'), ("CY", "")]):
        marks = {"id": f"{at:032x}", "degree": at, "cluster": "4", "clusters": '[{"level": 0}]'}
        graph.add_node(node, type=kind, entity_type=kind, description=kind.lower(), **own, **marks)
    graph.add_edge(
        "ADA", '"BOB"', description="They meet.", weight=2.0, order=1, id="c" * 32, **own
    )
    nx.write_graphml(graph, tmp_path / "graph.graphml")
    facts = read_facts(tmp_path / "graph.graphml")
    assert said(facts, ('"BOB"', "linked_to", "ADA")) == [("They meet.", 2, hashes)]
    assert (facts.types, facts.names) == ({"ADA": ["PERSON"]}, {'"BOB"': "BOB", "CY": "CY"})
    assert facts.attributes.empty


def test_graphrag_with_positions_gaps_and_a_title_of_two_types(tmp_path):
    entities, relationships = extracted.graphrag_frames()
    entities = pd.concat([entities, entities[-1:].assign(type="EVENT")]).assign(x=0.5, y=1.5)
    entities.loc[0, ["type", "description"]] = None
    relationships.loc[0, "description"] = None
    write_parquet(entities, tmp_path / "entities.parquet")
    write_parquet(relationships, tmp_path / "relationships.parquet")
    facts = read_facts(tmp_path)
    assert facts.types["LONDON"] == ["EVENT", "GEO"]
    assert "ELIZABETH BENNET" not in {*facts.types, *facts.texts}
    assert said(facts, SISTERS) == [("", 9, ("unit0", "unit1"))]
    assert facts.attributes.empty
