"""Any arity, any query, side information and constraints, in the estimators."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from skgaifman import (
    Constraints,
    GaifmanClassifier,
    GaifmanRanker,
    GaifmanTransformer,
    KBCompletionScorer,
    KnowledgeBase,
    add_negatives,
    disjoint_union,
)
from skgaifman._tasks import fact_text
from skgaifman.model_selection import train_valid_test_split
from tests.models.test_classifier import FAMILY

TWO_HOPS = "exists x: born_in(s1, x) & city_in(x, s2)"
both = pytest.mark.parametrize("kind", [GaifmanRanker, GaifmanClassifier])


def fit(kind, facts, **params):
    quick = {"max_length": 2, "shortlist": 40} if kind is GaifmanRanker else {}
    return kind(LogisticRegression(max_iter=200), random_state=0, **quick | params).fit(facts)


def mrr(model, facts, test, **params):
    return KBCompletionScorer(facts, **params)(model, test)


@pytest.fixture(scope="module")
def school():
    """A pupil takes a course from its teacher, and is an artist if that course is."""
    courses = np.random.default_rng(0).integers(8, size=120)
    facts = [(f"t{c}", "teaches", f"c{c}") for c in range(8)]
    for pupil, c in enumerate(courses):
        facts += [(f"p{pupil}", "takes", f"c{c}", f"t{c}"), (f"p{pupil}", "passed", f"c{c}")]
        facts += [(f"p{pupil}", "artist"), (f"p{pupil}", "owns", "brush")] * bool(c < 3)
    facts = KnowledgeBase(facts)
    return facts, *train_valid_test_split(
        facts, valid_size=0, test_size=0.2, relations=["takes", "artist"], random_state=0
    )


@both
def test_any_arity(kind, school):
    facts, train, _, test = school
    model = fit(kind, train)
    table = KBCompletionScorer(facts).by_relation(model, test)
    assert len(table) == 4
    assert table.mrr.min() > 0.7
    found = model.complete(8, per_relation=4)
    assert {len(fact) for fact in found.fact if fact in test} == {2, 4}
    for fact in (next(f for f in part if len(f) == n) for part in (train, test) for n in (2, 4)):
        witnesses = {w for some in model.explain(fact).witnesses for w in some}
        assert set() < witnesses <= set(train) - {fact}
    assert (model.rank((..., "artist"), 1).entity[0], "artist") in test
    assert (
        model.with_facts(train | [("t1", "takes", "p1", "c1")]).audit(1, "takes").fact[0][0] == "t1"
    )
    assert np.isfinite(
        model.predict_proba([("new", "artist"), ("new", "takes", "c1", "newer")])
    ).all()


def test_random_wide_facts_score_at_chance():
    rows = np.random.default_rng(0).integers(50, size=(500, 3)).tolist()
    facts = KnowledgeBase([(a, "r", b, c) for a, b, c in rows])
    assert mrr(fit(GaifmanRanker, facts[100:]), facts, facts[:100]) < 0.13  # chance is .09


def test_an_answer_does_not_read_its_own_support(train):
    answers, twice = (
        train.select(TWO_HOPS),
        "exists x, y: lives_in(s1, x) & lives_in(y, x) & born_in(y, s2)",
    )
    for query, rows in ((TWO_HOPS, answers), (twice, train.select(twice))):
        model = GaifmanTransformer(k=None, depth=3, features=[query], query=query, background=train)
        assert model.fit(rows[:50]).transform(rows[:150])[:, 0].nnz == 0
        assert model.graph_ == train
    seeing = GaifmanTransformer(k=None, features=[TWO_HOPS], query="q", background=train)
    assert seeing.fit(answers).transform(answers)[:, 0].nnz == len(answers)


def test_a_formula_as_the_target(facts, train):
    known = train.select(TWO_HOPS)
    new = sorted(set(facts.select(TWO_HOPS)) - set(known))
    model = fit(GaifmanClassifier, known, query=TWO_HOPS, background=train)
    assert mrr(model, facts, new, query=TWO_HOPS, side="tail") > 0.6
    found = [(fact[0], fact[2]) for fact in model.complete(10).fact]
    assert not set(found) & set(known)
    assert len(set(found) & set(new)) > 4
    assert len(model.explain(new[0])) > 0
    assert model.rank((known[0][0], ...), None).entity.tolist().count(known[0][1]) == 0


def test_hiding_the_whole_target_relation(train):
    parts = disjoint_union([train, train[::2]])
    target = [fact for fact in parts if fact[1] == "married_to"]
    features = ["paper", "exists x: parent_of(s1, x) & parent_of(s2, x) & s1 != s2"]
    options = {"background": parts, "features": features, "hide_target": "relation"}
    model = fit(GaifmanClassifier, target, **options)
    assert "married_to" not in model.graph_.relations
    assert "married_to" not in model.with_facts(train).graph_.relations
    assert not any("married_to" in formula for formula in model.formulas("married_to"))
    assert sum(fact in train for fact in model.with_facts(train).complete(20).fact) > 4


def side_information():
    """Who likes what follows from a type, or from a number, and from nothing in the graph."""
    people, tastes = [f"p{i}" for i in range(160)], np.random.default_rng(0).integers(2, size=160)
    facts = [(p, "likes", ["tea", "rum"][t]) for p, t in zip(people, tastes, strict=True)]
    facts += [(p, "is", "here") for p in people]
    types = {p: f"kind {t}" for p, t in zip(people, tastes, strict=True)} | {
        "tea": "mild",
        "rum": "strong",
    }
    ages = {
        p: {"age": 10 + 50 * t + i % 5} for i, (p, t) in enumerate(zip(people, tastes, strict=True))
    }
    return facts, {"types": types, "attributes": ages | {"tea": {"age": 0}, "rum": {"age": 50}}}


@pytest.mark.parametrize("name", ["types", "attributes"])
@both
def test_types_and_numbers_are_used(kind, name):
    from sklearn.ensemble import HistGradientBoostingClassifier

    facts, known = side_information()
    train = KnowledgeBase(facts[40:], **{name: known[name]})
    model = kind(HistGradientBoostingClassifier(max_iter=25), random_state=0).fit(train)
    scores = model.score_candidates(
        [(fact[0], "likes", ...) for fact in facts[:40]], ["tea", "rum"]
    )
    assert np.mean((scores[:, 1] > scores[:, 0]) == [fact[2] == "rum" for fact in facts[:40]]) > 0.9


def test_the_ranker_weighs_evidence_by_its_confidence():
    rumours = [(f"p{(i + 7) % 30}", "parent_of", f"c{i}") for i in range(30)]
    sure = [0.9] * len(FAMILY) + [0.2] * len(rumours)
    model = fit(GaifmanRanker, KnowledgeBase([*FAMILY, *rumours], confidence=sure))
    for sure, best in (([0.9, 0.1], "x"), ([0.1, 0.9], "y")):
        rivals = KnowledgeBase([("x", "parent_of", "z"), ("y", "parent_of", "z")], confidence=sure)
        assert (
            model.with_facts(model.graph_ | rivals).rank(("z", "child_of", ...)).entity[0] == best
        )


@pytest.fixture(scope="module")
def typed():
    wrong = [("c1", "child_of", "p2"), ("p3", "parent_of", "p4")]
    types = {f"{kind[0]}{i}": kind for kind in ("parent", "child") for i in range(30)}
    facts = KnowledgeBase([*FAMILY, *wrong, ("p5", "parent_of", "c0")], types=types)
    return facts, Constraints(
        {"parent_of": ("parent", "child"), "child_of": (None, "parent")}, ["child_of"]
    )


@both
def test_constraints(kind, typed):
    facts, constraints = typed
    model = fit(kind, facts, constraints=constraints)
    assert {entity[0] for entity in model.rank(("p0", "parent_of", ...), None).entity} == {"c"}
    assert model.rank(("c2", "child_of", ...)).empty
    assert model.predict_proba([("c2", "child_of", "p0")])[0, 1] == 0
    tea, rum = model.score_candidates([("p0", "parent_of", ...)], ["p1", "c9"])[0]
    assert tea < -1 < rum
    children = [fact[0] for fact in model.complete(50, "child_of").fact]
    assert children.count("c0") == 1
    assert "c2" not in children
    reasons = {fact_text(row.fact): row.reason for row in model.audit(3).itertuples()}
    assert "p4 is not of type child" in reasons["parent_of(p3, p4)"]
    assert "child_of(c1, p1) [child_of is functional]" in reasons["child_of(c1, p2)"]


def test_negatives_have_the_declared_types(typed):
    facts, constraints = typed
    X, y = add_negatives(
        facts[:30],
        constraints=Constraints({"parent_of": constraints.types["parent_of"]}),
        random_state=0,
    )
    assert {(head[0], tail[0]) for head, _, tail in X[y == 0]} == {("p", "c")}


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        (Constraints(functional=["child"]), "Unknown relation 'child'"),
        (Constraints({"child_of": ["child"]}), "has arity 2"),
        (Constraints({"child_of": ["chlid", None]}), "Did you mean 'child'"),
        ({"functional": []}, "must be like Constraints"),
    ],
)
def test_bad_constraints(typed, constraints, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit(GaifmanRanker, typed[0], constraints=constraints)
