"""Duplicates in a small named graph, among siblings."""

import pytest

from skgaifman import GaifmanRanker, KnowledgeBase
from skgaifman._graph import graph_of
from skgaifman._tasks import find_duplicates
from skgaifman._tasks.duplicates._names import NameMatcher
from skgaifman._tasks.duplicates._pairs import describe_pairs
from skgaifman.cli import main
from skgaifman.datasets import make_knowledge_base

CHILDREN = {
    "Bennet": ["Jane", "Elizabeth", "Mary", "Catherine", "Lydia"],
    "Dashwood": ["Elinor", "Marianne", "Margaret"],
    "Bertram": ["Thomas", "Edmund", "Maria", "Julia"],
}
FACTS = [
    (f"{name} {family}", relation, tail)
    for (family, names), home in zip(
        CHILDREN.items(), ["Longbourn", "Barton Cottage", "Mansfield Park"], strict=True
    )
    for name in names
    for relation, tail in (("lives_at", home), ("belongs_to", f"the {family} family"))
] + [(f"Apollo {n}", "launched_by", "National Space Agency") for n in (11, 12, 13)]
COPIES = [
    ("Elizabth Bennet", "admires", "Pemberley"),
    ("Edmund Bertram", "studied_at", "Oxford"),
    ("Edm. Bertram", "lives_at", "Mansfield Park"),
    ("mansfield park", "lies_in", "Northamptonshire"),
]
PAIRS = [
    ("Edmund Bertram", "Edm. Bertram"),
    ("Elizabeth Bennet", "Elizabth Bennet"),
    ("Mansfield Park", "mansfield park"),
]


def test_copies_come_first_and_siblings_stay_unlikely():
    found = GaifmanRanker(random_state=0).fit(FACTS + COPIES).duplicates(None)
    assert sorted(zip(found.entity[:3], found.duplicate[:3], strict=True)) == PAIRS
    assert found.probability[3] < 0.3 < 0.5 < found.probability[2]
    reasons = dict(zip(found.entity + "|" + found.duplicate, found.reason, strict=True))
    assert "misspelt" in reasons["Elizabeth Bennet|Elizabth Bennet"]
    assert "both have lives_at(_, Mansfield Park)" in reasons["Edmund Bertram|Edm. Bertram"]
    assert "each name has its own number" in reasons["Apollo 11|Apollo 12"]


@pytest.mark.parametrize(
    ("first", "second", "way"),
    [
        ("ada lovelace", "ada lovelcae", "misspelt"),
        ("ada lovelace", "a lovelace", "shortened"),
        ("bank of england", "be", "shortened"),
        ("ada lovelace", "lovelace", "most_unmatched"),
        ("ada lovelace", "ralph lovelace", "least_unmatched"),
        ("henry vii", "henry viii", "least_unmatched"),
        ("new york", "newyork", None),
    ],
)
def test_how_names_differ(first, second, way):
    match = NameMatcher([first.split(), second.split()]).match(first.split(), second.split())
    ways = "misspelt", "shortened", "least_unmatched", "most_unmatched"
    assert next((name for name in ways if getattr(match, name)), None) == way


def test_pairs_grow_with_the_entities_and_not_with_their_square():
    facts = make_knowledge_base(600, random_state=0)
    assert len(describe_pairs(graph_of(facts))[0]) <= 12 * len(facts.entities)


@pytest.mark.parametrize("facts", [[(1, "r", 2)], [("a", "r")], [(n, "r", 0, 7) for n in range(9)]])
def test_a_graph_without_names_has_no_likely_pair(facts):
    assert (find_duplicates(graph_of(KnowledgeBase(facts)), 5).probability < 0.5).all()


def test_the_command(tmp_path, capsys):
    (path := tmp_path / "facts.tsv").write_text(
        "".join("\t".join(f) + "\n" for f in FACTS + COPIES)
    )
    main(["duplicates", str(path), "-n", "3", "-f", "tsv"])
    rows = [tuple(line.split("\t")[:2]) for line in capsys.readouterr().out.splitlines()]
    assert [rows[0], *sorted(rows[1:])] == [("entity", "duplicate"), *PAIRS]
