"""Files as other programs and their users write them."""

import json
import subprocess
import sys
import warnings
from datetime import date
from pathlib import Path

import duckdb
import pytest

from skgaifman import read_facts
from skgaifman.cli import main
from skgaifman.io import read_attributes

EXPORTS = Path(__file__).parent / "samples" / "exports"
KEEPERS = "tavi keeps wrenhall, osk keeps wrenhall, tavi trains osk"
JOBS = "tavi WORKED_AT quillworks, osk WORKED_AT quillworks, ilse WORKED_AT fenmill"
JOBS += ", tavi ADVISED fenmill"
TRIPS = "tavi rows_to gullrock, osk rows_to gullrock, tavi rows_to fenspit"
TOWERS = "keeper/1 {0} tower/{1}, keeper/2 {0} tower/{1}, keeper/3 {0} tower/{2}"
COAST, OBO = "http://example.org/coast#", "http://example.org/obo/CST_000"

#: Each file's facts, and then a part of each warning that it gives.
READ = {
    "node1-node2.csv": [
        "tavi keeps wrenhall, tavi has_locker 14, osk has_locker 27, osk alias oskarel"
    ],
    "neo4j-spaces/directed.csv": ["Person/1 DIRECTED Movie/1, Person/2 DIRECTED Movie/3"],
    "neo4j-from-to.csv": [JOBS],
    "neo4j-type-property.csv": [JOBS, "['type']"],
    "memgraph.json": ["10 KEEPS 12, 11 KEEPS 12, 10 TRAINS 11"],
    "graphology.json": [
        "tavi linked_to osk, osk linked_to ilse, ilse linked_to tavi, tavi linked_to ilse"
    ],
    "amie.tsv": [
        "<Tavi> <keeps> <Wrenhall>, <Osk> <keeps> <Wrenhall>, <Wrenhall> <standsOn> <Gull_Rock>, "
        "<Tavi> <trains> <Osk>"
    ],
    "merged-cells.xlsx": [f"{KEEPERS}, tavi rows_to gullrock"],
    "hive": ["107 reports_to 120, 120 reports_to 300, 142 trains 107"],
    "blob.parquet": ["tavi keeps wrenhall, osk keeps wrenhall", "['thumbnail']"],
    "yed-arrows.graphml": ["n0 keeps n2, n1 keeps n2, n0 rows_with n1, n1 rows_with n0"],
    "yed-labels.graphml": ["n0 keeps n2, n1 keeps n2, n0 trains n1"],
    "multigraph-keys.graphml": ["tavi trains osk, tavi pays osk, osk keeps wrenhall"],
    "tinkerpop.graphml": ["1 keeps 3, 2 keeps 3, 1 trains 2"],
    "nocase.sqlite": [TOWERS.format("keeper.tower", "WREN", "MARROW")],
    "affinity.sqlite": [TOWERS.format("keeper.tower", 7, 8)],
    "na-in-real.sqlite": [TOWERS.format("keeper.tower_id", 1, 2)],
    "latin1.sqlite": [TOWERS.format("keeper.tower_id", 1, 2), "tower.name"],
    "sparql-results.json": [" ".join(COAST + word for word in KEEPERS.split())],
    "obograph.json": [f"{OBO}2 is_a {OBO}1, {OBO}3 {OBO}9 {OBO}2"],
    "totals-row.csv": [TRIPS, "['trips']", "line 5: left aside this row"],
    "units-row.csv": [TRIPS, "['distance']", "line 2: left aside this row"],
    "fenced.md": [KEEPERS],
    "pipe-table.md": [KEEPERS],
    "sheet.ods": [KEEPERS],
    "sheet.xls": [KEEPERS],
}


def facts(text):
    return {tuple(fact.split()) for fact in text.split(", ")}


@pytest.mark.parametrize("name", READ)
def test_an_export_gives_its_facts(name):
    expected, *said = READ[name]
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert set(read_facts(EXPORTS / name)) == facts(expected)
    assert len(caught) == len(said)
    assert all(part in str(own.message) for part, own in zip(said, caught, strict=True))


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("formulas.xlsx", "formula in D3 has no stored value.* calculate it, and save it"),
        ("truth-na.xlsx", "row 3: the mark is '#N/A'"),
        ("splink-pairs.csv", "the one `relation` of all rows"),
        ("ratings.csv", r"\['user', 'item', 'rating', 'time'\]"),
    ],
)
def test_an_export_that_needs_its_owner(name, said):
    with pytest.raises(ValueError, match=said):
        read_facts(EXPORTS / name)


def test_what_exports_say_of_their_nodes():
    for name, types in [
        ("memgraph.json", {"10": ["Keeper"], "11": ["Keeper"], "12": ["Tower"]}),
        ("tinkerpop.graphml", {"1": ["keeper"], "2": ["keeper"], "3": ["tower"]}),
    ]:
        assert read_facts(EXPORTS / name).types == types
    assert read_facts(EXPORTS / "obograph.json").names[f"{OBO}2"] == "light tower"
    kb = read_facts(EXPORTS / "na-in-real.sqlite")
    assert kb.attributes["tower.height"].dropna().tolist() == [31.5, 18, 24.25]
    assert kb.texts["tower/1"] == "Wrenhall"
    kb = read_facts(EXPORTS / "latin1.sqlite", encoding="cp1252")
    assert kb.names["tower/1"] == "Tour Brévane"


@pytest.mark.parametrize(
    ("name", "fact"),
    [("roles.csv", "Person/1 ACTED_IN Movie/2"), ("knows.csv", "Person/1 KNOWS Person/2")],
)
def test_id_spaces_are_kept_apart(name, fact):
    folder = EXPORTS / "neo4j-spaces"
    kb = read_facts(folder / name, nodes=[folder / "people.csv", folder / "movies.csv"])
    assert facts(fact) < set(kb)
    assert (kb.types["Person/1"], kb.names["Person/1"]) == (["Person"], "Tavi Orrin")
    assert (kb.types["Movie/1"], kb.names["Movie/1"]) == (["Movie"], "Salt Lantern")


def test_pairs_with_one_relation():
    kb = read_facts(EXPORTS / "splink-pairs.csv", relation="same_as")
    assert kb[0] == ("r101", "same_as", "r207")
    assert kb.confidence.tolist() == [0.97, 0.62, 0.88, 0.51]
    with pytest.raises(ValueError, match=r"\['user', 'item', .* `columns` head,tail,-,time "):
        read_facts(EXPORTS / "ratings.csv", relation="rated")
    kb = read_facts(EXPORTS / "ratings.csv", relation="rated", columns="head,tail,-,-")
    assert (kb[0], len(kb)) == (("u1", "rated", "kettle"), 5)


def test_a_relation_in_the_last_column_stops_a_command(capsys):
    with pytest.raises(SystemExit) as caught:
        sys.exit(main(["complete", str(EXPORTS / "rel_last.tsv")]))
    printed = capsys.readouterr()
    assert caught.value.code
    assert not printed.out
    assert "--columns head,tail,relation" in " ".join(printed.err.split())
    moved = read_facts(EXPORTS / "rel_last.tsv", columns="head,tail,relation")
    assert list(read_facts(EXPORTS / "de_header.csv")) == list(moved)


def test_a_duckdb_file_with_lists_and_one_that_is_open(tmp_path):
    with duckdb.connect(path := tmp_path / "f.duckdb") as database:
        database.execute((EXPORTS / "decimal-list.sql").read_text())
    assert set(read_facts(path)) == facts(TOWERS.format("keeper.tower_id", 1, 2))
    for read_only in (False, True):
        with (
            duckdb.connect(path, read_only=read_only),
            pytest.raises(ValueError, match="Close any connection to it, in this program"),
        ):
            read_facts(path)


def test_joined_parts_lose_their_byte_order_marks_at_any_size(file):
    part = "\ufeff" + "".join(f"{'e' * 500}{n},r{n % 9},{'e' * 500}{n + 1}\n" for n in range(99))
    large = file(part * 43, "large.csv")
    assert large.stat().st_size > 2**22
    assert list(read_facts(large)) == list(read_facts(file(part)))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("f.csv", "node1,label,node2\na,alias,b\na,age,7\n", "a alias b, a age 7"),
        ("f.tsv", "node1\trelation\tnode2\na\talias\tb\na\tage\t7\n", "a alias b, a age 7"),
        ("f.tsv", "a\towns\tInc.\nb\towns\tLtd.\n", "a owns Inc., b owns Ltd."),
        ("f.csv", "from,to,type\na,b,directed\nc,d,directed\n", "a directed b, c directed d"),
        ("f.csv", "head,relation,tail\nTotal,owns,Elf\n", "Total owns Elf"),
        ("f.json", json.dumps([{"from": 1, "to": 2, "type": "relationship"}]), "1 relationship 2"),
    ],
    ids=["KGTK's titles", "KGTK's tabs", "AMIE", "Gephi", "totals", "Memgraph"],
)
def test_a_format_s_rules_need_its_whole_signature(file, name, content, expected):
    assert set(read_facts(file(content, name))) == facts(expected)


@pytest.mark.filterwarnings("ignore:.*left aside")
@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("head,relation,tail\n----,--------,----\na,r,b\n", "a r b"),
        ("head,relation,tail,length\n-,-,-,km\na,r,b,4\n", "a r b"),
        (" s | p | o\n---+---+---\n a | r | b\n b | r | c\n(2 rows)\n", "a r b, b r c"),
        ("<a>,<r>,<b>.,\n<b>,<r>,<c>.,\n", "<a> <r> <b>, <b> <r> <c>"),
        (
            "source_dataset_l,unique_id_l,source_dataset_r,unique_id_r,relation\nx,1,y,1,is\n",
            "x/1 is y/1",
        ),
    ],
    ids=["a rule", "units", "psql", "AMIE", "Splink"],
)
def test_more_tables_of_these_kinds(file, content, expected):
    assert set(read_facts(file(content))) == facts(expected)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (":START_ID,role,:END_ID\na,Neo,x\nb,Neo,y\nc,Tank,x\n", "no title names the relation"),
        ("head,relation,tail\na,r,b\nb,r,#N/A\n", "line 3: a spreadsheet's error"),
    ],
)
def test_what_is_no_label_is_not_read_as_one(file, content, said):
    with pytest.raises(ValueError, match=said):
        read_facts(file(content))


def test_an_accent_is_the_same_however_it_is_stored(file):
    rows = [["Zoe\u0308", "r", "a"], ["b", "r", "Zo\xeb"]]
    for path in (file("\n".join(map(",".join, rows))), file(json.dumps(rows), "f.json")):
        assert set(read_facts(path)) == facts("Zo\xeb r a, b r Zo\xeb")


def test_a_node_is_known_by_its_own_key(file):
    nodes = [{"key": n, "attributes": {"id": f"x{n}", "label": "AB"[n]}} for n in (0, 1)]
    graph = {"nodes": nodes, "edges": [{"source": 0.0, "target": 1}]}
    kb = read_facts(file(json.dumps(graph), "f.json"))
    assert (list(kb), kb.names) == ([("0", "linked_to", "1")], {"0": "A", "1": "B"})


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"])
def test_a_node_table_with_local_dates_and_a_total(file, form):
    def read(form, last):
        rows = f"id;born;pay\na;{date(1990, 3, 25):{form}};1\nb;{date(2001, 7, 4):{form}};2\n"
        return read_facts(file("a,r,b\n"), nodes=file(rows + last, "n.csv")).attributes.to_dict()

    assert read(form, "Total;;3\n") == read("%Y-%m-%d", "")


def test_a_date_whose_day_could_be_its_month_is_refused(file):
    with pytest.raises(ValueError, match="line 1: '01/02/2024' is not a number"):
        read_attributes(file("a,born,01/02/2024\n"))


def test_reading_a_table_imports_no_model(file):
    script = "import sys, skgaifman; skgaifman.read_facts(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, file("a,r,b\n")], text=True)
    assert "skgaifman.io" in loaded.split()
    assert {"sklearn", "duckdb", "skgaifman._models"}.isdisjoint(loaded.split())
