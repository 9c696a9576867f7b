"""A program as background knowledge, and mined rules as a program."""

import numpy as np
import pytest

from skgaifman import Constraints, GaifmanRanker, KnowledgeBase, Program, load, save

TRANSITIVE = "part_of(X, Z) :- part_of(X, Y), part_of(Y, Z)."
PARTS = [(f"{a}{n}", "part_of", f"{b}{n}") for n in range(20) for a, b in ("sw", "wb")]


def fit(facts, text, **params):
    return GaifmanRanker(program=Program(text), random_state=0, **params).fit(facts)


@pytest.fixture(scope="module")
def model():
    # A spoke is made where its bike is, which is one step only in the closure.
    made = [(f"{a}{n}", "made_in", f"t{n}") for n in range(20) for a in "sb" if (a, n) != ("s", 0)]
    return fit(PARTS + made, TRANSITIVE, max_length=2)


def test_what_follows_is_certain_and_has_its_proof(model):
    fact = "s3", "part_of", "b3"
    assert fact not in model.graph_
    assert model.predict_proba([fact])[0, 1] == 1
    assert model.rank(("s3", "part_of", ...), 1).iloc[0].tolist() == ["b3", 1, 1]
    (reason,) = model.explain(fact, details=True).itertuples()
    assert (reason.kind, reason.witnesses) == ("proof", PARTS[6:8])
    found = model.complete(21, per_relation=0)
    assert (found.probability[:20] == 1).all()
    assert TRANSITIVE in found.reason[0]
    assert set(model.audit(None).fact) == set(model.graph_)


def test_what_follows_is_evidence(model):
    fact = "s0", "made_in", "t0"
    assert ("s0", "part_of", "b0") in model.explain(fact).witnesses[0]
    plain = GaifmanRanker(max_length=2, random_state=0).fit(model.graph_)
    assert model.predict_proba([fact])[0, 1] > 10 * plain.predict_proba([fact])[0, 1]


def test_a_hidden_fact_takes_its_consequences_along():
    pairs = np.random.default_rng(0).integers(150, size=(120, 2)).tolist()
    facts = KnowledgeBase([(a, "knows", b) for a, b in pairs if a < b])
    model = fit(facts, "known_by(Y, X) :- knows(X, Y).")
    assert not model.beats_popularity_
    assert model.predict_proba(facts[3:12])[:, 1].max() < 0.2
    assert not model.audit(5).reason.str.startswith("known_by").any()
    for at in range(3):
        without = model.with_facts(facts[np.arange(len(facts)) != at])
        assert (
            model.predict_proba([facts[at]])[0, 1] == without.predict_proba([facts[at]])[0, 1] < 0.2
        )
        assert "known_by" not in "".join(model.explain(facts[at]).formula[:1])


def test_a_stated_fact_that_also_follows_is_certain():
    model = fit([*PARTS, ("s0", "part_of", "b0")], TRANSITIVE)
    assert model.predict_proba([("s0", "part_of", "b0"), PARTS[0]])[:, 1].tolist()[0] == 1
    assert model.predict_proba([PARTS[0]])[0, 1] < 1


def test_a_rejected_fact_stays_false_and_the_model_can_be_saved(model, tmp_path):
    fact = "s3", "part_of", "b3"
    save(model.with_feedback([fact], [0]), tmp_path / "m")
    again = load(tmp_path / "m")
    assert again.predict_proba([fact, ("s4", "part_of", "b4")])[:, 1].tolist() == [0, 1]


def test_text_is_no_program():
    with pytest.raises(TypeError, match=r"program must be a Program\(text\)"):
        GaifmanRanker(program=TRANSITIVE).fit(PARTS)


def test_mined_rules_make_a_program(ranker, train):
    rules = ranker.rules(["citizen_of"], per_relation=1)
    program = Program.from_rules(rules)
    assert f"% confidence {rules.confidence[0]:.2f}" in str(program)
    once = Program(str(program).replace("citizen_of", "derived", 1)).closure(train)
    assert once.select("derived(s1, s2)") == train.select(rules.body[0])


def test_a_domain_gives_a_type_and_only_disjointness_forbids(tmp_path):
    (tmp_path / "o.ttl").write_text("""
        @prefix : <http://x.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        :works_at rdfs:domain :Person ; rdfs:range :Org . :Firm rdfs:subClassOf :Org .
        :Person <http://www.w3.org/2002/07/owl#disjointWith> :Org .""")
    rows = [(f"p{n}", r, f"o{n % 3}") for n in range(20) for r in ("works_at", "near")]
    rows += [("eve", "near", "o1"), ("o1", "works_at", "o2"), ("osk", "near", "o0")]
    types = {"eve": "Student", "o1": "Firm", "osk": ["Person", "Firm"]}
    program = Program.from_ontology(tmp_path / "o.ttl", local_names=True)
    model = GaifmanRanker(program=program, random_state=0).fit(KnowledgeBase(rows, types=types))
    save(model, tmp_path / "m")
    asked = [("eve", "works_at", "o1"), ("o0", "works_at", "o1"), ("eve", "works_at", "p1")]
    student, *barred = load(tmp_path / "m").predict_proba(asked)[:, 1]
    assert student > 0.2  # she is the only student, so she may be an exception
    assert model.rank(("eve", "works_at", ...)).entity[0] == "o1"
    assert barred == [0, 0]
    broken = model.audit(None).query("status == 'violation'")
    assert sorted(broken.fact) == rows[-2:]
    assert all("of type Org" in text and "of type Person" in text for text in broken.reason)
    with pytest.raises(ValueError, match="disjoint must list groups"):
        KnowledgeBase(rows, constraints=Constraints(disjoint=["Person", "Org"]))
