import json

import pytest

from skgaifman import Constraints, KnowledgeBase
from skgaifman.cli import main
from skgaifman.inspection import find_problems, suggest_constraints

CHAIN = [(f"p{i}", "boss_of", f"p{i + 1}") for i in range(40)]


def cases(facts, constraints=None):
    found = find_problems(facts, constraints)
    assert found["count"].tolist() == list(map(len, found.cases))
    return {(row.problem, row.of): list(map(set, row.cases)) for row in found.itertuples()}


def test_a_clean_graph_has_no_problem():
    assert cases(CHAIN) == {}


def test_isolated_entities_and_repeated_names_are_counted_by_type():
    facts = KnowledgeBase(
        [("s1", "on", "a1"), ("s2", "on", "a1"), ('"ADA"', "sang", "s1"), ("Ada", "sang", "s2")],
        types={"s1": "song", "s2": "song", "s3": "song", "a1": "album"},
        texts={"s1": "Help", "s2": "HELP, live", "a1": "Help", "s3": "Rain", "x": "Lost"},
    )
    assert cases(facts) == {
        ("isolated entity", ""): [{"x"}],
        ("isolated entity", "song"): [{"s3"}],
        ("repeated name", ""): [{'"ADA"', "Ada"}],
        ("repeated name", "song"): [{"s1", "s2"}],
    }
    found = find_problems(facts).set_index(["problem", "of"]).loc["isolated entity", "song"]
    assert (found.out_of, found.examples) == (3, "Rain (s3)")


@pytest.mark.parametrize(
    ("fact", "problem", "others"),
    [
        (("p3", "boss_of", "new"), "several values", CHAIN[3:4]),
        (("new", "boss_of", "p4"), "several heads", CHAIN[3:4]),
        (("p4", "boss_of", "p3"), "both directions", CHAIN[3:4]),
        (("new", "boss_of", "new"), "links to itself", []),
        (("p40", "boss_of", "rome"), "tail is no person", []),
    ],
)
def test_a_rare_exception_is_listed_and_a_common_one_is_not(fact, problem, others):
    types = {f"p{i}": "person" for i in range(41)} | {"rome": "city"}
    assert cases(KnowledgeBase([*CHAIN, fact], types=types))[problem, "boss_of"] == [
        {fact, *others}
    ]
    assert (problem, "boss_of") not in cases(KnowledgeBase([*CHAIN[:12], fact], types=types))


def test_a_mutual_relation_of_a_sparse_graph_may_hold_both_ways():
    couples = [(f"a{i}", "married_to", f"b{i}") for i in range(100)]
    assert cases([*couples, couples[0][::-1], couples[1][::-1]]) == {}
    births = [(f"p{i}", "born_in", f"city{i % 3}") for i in range(100)]
    assert ("both directions", "born_in") in cases([*births, births[0][::-1]])


def test_what_is_declared_is_not_suggested():
    assert suggest_constraints(CHAIN).relation.tolist() == ["boss_of"]
    declared = Constraints(functional=["boss_of"])
    assert suggest_constraints(KnowledgeBase(CHAIN, constraints=declared)).empty


def test_what_is_declared_needs_no_count():
    facts = [("a", "r", "b"), ("a", "r", "c"), ("b", "r", "a"), ("a", "s", "c")]
    given = Constraints({"s": ("man", "man")}, ["r"], [("r", "s")], ["r"])
    assert cases(KnowledgeBase(facts, types={"a": "man", "c": "cat"}), given) == {
        ("several values (declared)", "r"): [{facts[0], facts[1]}],
        ("both directions (declared)", "r"): [{facts[0], facts[2]}],
        ("also s (declared)", "r"): [{facts[1], facts[3]}],
        ("tail of a wrong type (declared)", "s"): [{facts[3]}],
    }


def test_stats_lists_them(tmp_path, capsys):
    rows = [*CHAIN, ("p3", "boss_of", "new")]
    (tmp_path / "f.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    main(["stats", str(tmp_path / "f.csv"), "-f", "json"])
    assert json.loads(capsys.readouterr().out)["problems"] == [
        {
            "problem": "several values",
            "of": "boss_of",
            "count": 1,
            "out_of": 40,
            "examples": "boss_of(p3, new) and boss_of(p3, p4)",
        }
    ]
