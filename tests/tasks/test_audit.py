"""The audit's statuses and better values, constraints, and the evidence against a fact."""

import numpy as np
import pytest

from skgaifman import Constraints, GaifmanRanker, KnowledgeBase, load, save
from skgaifman._tasks import ERROR_SHARE, _audit
from skgaifman._tasks._recorded import error_share, fit_correction
from skgaifman.inspection import suggest_constraints
from training.worlds import plant_errors, studio

DRUGS = [(f"d{i}", "treats", f"s{(i + k) % 12}") for i in range(24) for k in (0, 1, 2)]
DRUGS += [(f"d{i}", "worsens", f"s{(i + k) % 12}") for i in range(24) for k in (5, 6)]
DRUGS += [(f"d{i}", "made_by", f"firm{i % 4}") for i in range(24)]
DRUGS += [(f"firm{i % 4}", "sells", f"d{i}") for i in range(24)]
DRUGS += [("d0", "worsens", "s0"), ("d1", "made_by", "firm0")]


def test_a_wrong_fact_leads_and_a_rare_one_is_unsupported(predictor, facts):
    a, _, home = next(
        f
        for f in facts
        if f[1] == "lives_in"
        and facts.select(f"exists x: married_to('{f[0]}', x) & lives_in(x, '{f[2]}')")
    )
    elsewhere = next(t for _, r, t in facts if r == "lives_in" and t != home)
    wrong, rare = (a, "lives_in", elsewhere), ("hermit", "lives_in", "cave")
    graph = [f for f in facts if f[:2] != (a, "lives_in")] + [wrong, rare]
    found = predictor.with_facts(graph).audit(None, ["lives_in"])
    assert found.probability.is_monotonic_increasing
    assert (found.probability[found.status == "contradicted"] < 0.5).all()
    rows = {row.fact: row for row in found.itertuples()}
    assert rows[wrong].Index < 3
    if isinstance(predictor, GaifmanRanker):
        assert rows[wrong].instead == home
        assert f": lives_in({a}, {home})" in rows[wrong].reason
    assert (rows[rare].status, rows[rare].instead) == ("unsupported", None)


def test_a_value_with_no_other_fact_is_doubted_only_where_such_values_are_rare():
    facts = [(f"p{i}", "works_at", f"firm{i % 8}") for i in range(48)]
    facts += [(f"firm{i}", "based_in", f"city{i}") for i in range(8)]
    facts += [(f"p{i}", "lives_in", f"city{i % 8}" if i else "citty0") for i in range(48)]
    facts += [(f"p{i}", "drinks", "tea" if i % 3 else f"brew{i}") for i in range(48)]
    found = GaifmanRanker(text=False, random_state=0).fit(facts).audit(30)
    found = found[found.probability < 0.95]
    assert found.fact.tolist() == [("p0", "lives_in", "citty0")]
    assert found.instead.tolist() == ["city0"]


@pytest.mark.parametrize("n_books", [8, 60])
def test_one_entity_with_many_values_contradicts_none_of_them(n_books):
    facts = [(f"author{i}", "wrote", f"book{i}") for i in range(40)]
    facts += [("prolific", "wrote", f"novel{i}") for i in range(n_books)]
    facts += [(book, "genre", f"genre{i % 3}") for i, (_, _, book) in enumerate(facts)]
    found = GaifmanRanker(text=False, random_state=0).fit(facts).audit(100, ["wrote"])
    assert set(found.status) == {"unsupported"}
    assert not found.reason.str.contains("Against").any()
    assert ("wrote" in set(suggest_constraints(facts).relation)) == (n_books == 8)


def test_planted_errors_lead_and_the_list_does_not_depend_on_its_length(ranker, facts):
    graph, originals = plant_errors(facts, 0.01, 0)
    model = ranker.with_facts(graph)
    found = model.audit(3 * len(originals))
    planted = found[found.fact.isin(originals)]
    assert len(planted) >= 0.7 * len(originals)
    # Either end may be the wrong one, so the advice is a true fact, but not always the original.
    advised = [{(r.instead, *r.fact[1:]), (*r.fact[:2], r.instead)} for r in planted.itertuples()]
    assert sum(bool(some & set(facts)) for some in advised) >= len(planted) / 2
    assert model.audit(3).fact.tolist() == found.fact[:3].tolist()


def test_a_relation_that_seldom_goes_with_another_is_contradicted_without_a_constraint():
    first = GaifmanRanker(text=False, random_state=0).fit(DRUGS).audit(1, ["treats", "worsens"])
    assert (first.fact[0], first.status[0]) == (("d0", "worsens", "s0"), "contradicted")
    assert "treats(d0, s0) [treats goes with worsens in 1 of 72 cases]" in first.reason[0]


def test_one_of_many_values_is_not_contradicted_where_many_lack_support():
    facts = studio(150, np.random.default_rng(0)).facts
    found = GaifmanRanker(text=False, random_state=0).fit(facts).audit(30, ["acted_in"])
    assert set(found.status) == {"unsupported"}


def test_exclusive_relations(tmp_path):
    constraints = Constraints(functional=["made_by"], exclusive=[("treats", "worsens")])
    save(GaifmanRanker(constraints=constraints, random_state=0).fit(DRUGS), tmp_path / "m")
    model = load(tmp_path / "m")
    assert model.constraints == constraints
    found = model.audit(5)
    assert found.status.tolist()[:4] == ["violation"] * 4 != found.status.tolist()[1:]
    rows = {row.fact: row for row in found.itertuples()}
    assert "treats(d0, s0) [treats excludes worsens]" in rows["d0", "worsens", "s0"].reason
    assert rows["d1", "made_by", "firm0"].instead == "firm1"
    assert model.predict_proba([("d1", "worsens", "s1")])[0, 1] == 0
    assert "s1" not in model.rank(("d1", "worsens", ...), None).entity.tolist()
    pairs = [f[::2] for f in model.complete(120, ["treats", "worsens"]).fact]
    assert len(set(pairs)) == len(pairs) > 100
    assert not set(pairs) & {fact[::2] for fact in DRUGS if fact[1] in ("treats", "worsens")}


@pytest.mark.parametrize(
    ("exclusive", "message"),
    [
        (("treats", "worsens"), "groups of two or more"),
        ([("treats", "treats")], "groups of two or more"),
        ([("treats", "worsen")], "Did you mean 'worsens'"),
        ([("treats", "new")], "differ in arity"),
    ],
)
def test_bad_exclusions(exclusive, message):
    with pytest.raises(ValueError, match=message):
        GaifmanRanker(constraints=Constraints(exclusive=exclusive)).fit([*DRUGS, ("d0", "new")])


def test_constraints_that_are_nearly_obeyed_are_suggested(facts):
    found = suggest_constraints(DRUGS).drop(columns="cases").to_numpy().tolist()
    assert found == [["functional", "made_by", None, 1], ["exclusive", "treats", "worsens", 1]]
    pairs = {(row.relation, row.other) for row in suggest_constraints(facts).itertuples()}
    assert ("born_in", None) in pairs
    assert not pairs & {("child_of", None), ("born_in", "lives_in")}


def test_evidence_against_is_shown(predictor, train):
    a, _, home = next(fact for fact in train if fact[1] == "lives_in")
    elsewhere = next(t for _, r, t in train if r == "lives_in" and t != home)
    last = predictor.explain((a, "lives_in", elsewhere), details=True).iloc[-1]
    assert (last.kind, last.witnesses) == ("against", [(a, "lives_in", home)])
    heads = [head for head, relation, _ in train if relation == "lives_in"]
    n_single = sum(heads.count(head) == 1 for head in heads)
    assert last.note == f"lives_in has one value in {n_single} of {len(set(heads))} cases"


def test_a_second_head_is_told_from_a_second_tail():
    model = GaifmanRanker(text=False, random_state=0).fit(DRUGS)
    last = model.explain(("firm1", "sells", "d4"), details=True).iloc[-1]
    assert last.note == "a tail of sells has one head in 24 of 24 cases"


def test_a_blank_relation(predictor, held_out, train):
    facts = [fact for fact in held_out if fact[1] in ("child_of", "married_to", "citizen_of")][:9]
    tables = [predictor.rank((head, ..., tail), 3) for head, _, tail in facts]
    least = 7 if hasattr(predictor, "rules") else 4  # chance gives 1
    assert list(tables[0]) == ["relation", "score", "probability"]
    assert sum(t.relation[0] == f[1] for t, f in zip(tables, facts, strict=True)) >= least
    head, relation, tail = train[0]
    found = predictor.rank((head, ..., tail), None)
    assert relation not in found.relation.tolist()
    rows = [(head, other, tail) for other in found.relation]
    assert found.probability.tolist() == pytest.approx(predictor.predict_proba(rows)[:, 1])
    with pytest.raises(ValueError, match="more than one"):
        predictor.rank((head, ..., ...))
    with pytest.raises(ValueError, match="No relation has 3"):
        predictor.rank((head, ..., tail, tail))


def test_many_unsupported_facts_do_not_raise_the_share_of_errors():
    assert error_share(np.full(1000, 2.0)) == ERROR_SHARE > 10 * error_share(np.full(1000, 9.0))


def test_a_relation_whose_facts_all_lack_support_is_not_doubted_for_that():
    rng, relations = np.random.default_rng(0), np.arange(2400) % 2
    # The scorer gives the first relation's facts 10 and its errors 4, and the second's 4 and -2.
    log_odds = rng.normal(np.where(np.arange(2400) < 2000, 10, 4) - 6 * relations)
    first, second = fit_correction(log_odds, relations, 400, 2)(np.full(2, 4.0), np.arange(2))
    assert first + 3 < second


def test_screening_leaves_the_list_as_it_is(ranker, facts, monkeypatch):
    model = ranker.with_facts(plant_errors(facts, 0.01, 1).facts)
    whole = model.audit(8)
    monkeypatch.setattr(_audit, "SPARE", 40)
    screened = model.with_facts(model.graph_).audit(8)
    assert screened.fact.tolist() == whole.fact.tolist()
    assert screened.probability.tolist() == whole.probability.tolist()


def test_of_two_relations_of_a_pair_only_the_wrong_one_is_doubted_and_its_original_advised():
    pairs = [(a, b) for a in range(24) for b in range(24) if a != b]
    truth = KnowledgeBase([(f"p{a}", f"term{(a - b) % 6}", f"p{b}") for a, b in pairs])
    facts, originals = plant_errors(truth, 0.01, 0)
    found = GaifmanRanker(text=False, tune=False, random_state=0).fit(facts).audit(30)
    doubted = found[found.probability < 0.5]
    assert set(doubted.fact) == set(originals)
    assert all(row.instead in originals[row.fact] for row in doubted.itertuples())


def test_a_mutual_relation_that_is_seldom_stored_twice_does_not_run_one_way():
    facts = [(f"a{i}", "spouse", f"b{i}") for i in range(80)]
    facts += [(f"b{i}", "spouse", f"a{i}") for i in range(3)]
    facts += [(f"a{i}", "boss", f"a{i + 1}") for i in range(80)]
    model = GaifmanRanker(text=False, random_state=0).fit(facts)
    assert "against" not in set(model.explain(("b9", "spouse", "a9")).kind)
    assert "boss runs one way in 80 of 80 cases" in set(model.explain(("a9", "boss", "a8")).note)


def test_a_value_that_has_ended_is_no_rival():
    rows = [(f"p{i}", "works_at", f"firm{i % 3}") for i in range(20)]
    rows += [(f"p{i}", "works_at", "firm9") for i in range(3)]
    starts, ends = [2010] * 20 + [2000, 2000, 2008], [None] * 20 + [2005, 2015, 2004]
    facts = KnowledgeBase(rows, times=starts, ends=ends)
    model = GaifmanRanker(constraints=Constraints(functional=["works_at"]), random_state=0)
    reasons = {row.fact: row.reason for row in model.fit(facts).audit(None).itertuples()}
    assert "functional" not in reasons["p0", "works_at", "firm9"]
    assert "works_at(p1, firm1) [works_at is functional]" in reasons["p1", "works_at", "firm9"]
    assert "it ends before it starts" in reasons["p2", "works_at", "firm9"]
