"""False facts, and verdicts that stick and teach."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from skgaifman import GaifmanClassifier, GaifmanRanker, KnowledgeBase, load, save
from skgaifman._models import scorer_of
from skgaifman._tasks import Review, decode
from skgaifman._tasks._complete import likeliest
from skgaifman._utils.logistic import Linear, fit_logistic
from tests.persistence.make_models import graph
from training.worlds import misleading_world

# One relation follows two rules, and another follows one. Each rule has ten facts left to propose.
CLUBS = [(f"{r}{i}", r, f"x{r}{i}") for r in ("owns", "rents", "sees") for i in range(40)]
CLUBS += [(h, "knows" if r == "sees" else "uses", t) for h, r, t in CLUBS if int(t[-1]) % 4 != 1]
CLUBS += [(f"{r}{i}", "in", f"club{i % 7}") for r in ("owns", "rents", "sees") for i in range(40)]
OWNED, RENTED, SEEN = (
    [fact for h, r, t in CLUBS if r == own and (fact := (h, new, t)) not in CLUBS]
    for own, new in (("owns", "uses"), ("rents", "uses"), ("sees", "knows"))
)


def make(kind):
    if kind == "ranker":
        return GaifmanRanker(text=False, random_state=0)
    return GaifmanClassifier(LogisticRegression(), random_state=0)


@pytest.fixture(scope="module", params=["ranker", "classifier"])
def model(request):
    return make(request.param).fit(CLUBS)


def chances(model, facts):
    return model.predict_proba(facts)[:, 1]


def test_rejections_lower_what_rests_on_the_same_evidence(model):
    before = [chances(model, facts) for facts in (RENTED[5:], OWNED, SEEN)]
    told = model.with_feedback(RENTED[:5] + OWNED[:2], [0] * 5 + [1] * 2)
    assert set(told.graph_.false) == set(RENTED[:5])
    assert told.graph_ == model.graph_ | OWNED[:2]
    assert chances(told, RENTED[5:]).max() < 0.6 * before[0].min()
    assert chances(told, OWNED[2:]).min() > 0.8 * before[1].min()
    np.testing.assert_allclose(chances(told, SEEN), before[2], atol=0.02)
    found = told.complete(len(OWNED) + len(SEEN) - 2, per_relation=0)
    assert set(found.fact) == set(OWNED[2:] + SEEN)
    np.testing.assert_allclose(found.probability, chances(told, list(found.fact)))
    np.testing.assert_array_equal(chances(model, RENTED[5:]), before[0])
    assert not len(model.graph_.false)


def test_rank_and_the_scores_follow_the_verdicts(model):
    told, (head, relation, tail) = model.with_feedback(RENTED[:5], [0] * 5), RENTED[5]
    before, after = (m.rank((head, relation, ...), None).set_index("entity") for m in (model, told))
    assert after.score[tail] < before.score[tail]
    assert after.probability[tail] == pytest.approx(chances(told, [RENTED[5]])[0])
    assert told.score_candidates([(head, relation, ...)], [tail])[0, 0] == pytest.approx(
        after.score[tail]
    )
    assert RENTED[0][2] not in told.rank((RENTED[0][0], "uses", ...), None).entity.tolist()


def test_the_order_of_verdicts_does_not_matter_and_they_survive_saving(model, tmp_path):
    facts, y = RENTED[:3] + OWNED[:3], [0, 0, 1, 1, 1, 0]
    at_once, in_turn = model.with_feedback(facts, y), model.with_feedback(facts, [1 - n for n in y])
    for fact, verdict in list(zip(facts, y, strict=True))[::-1]:
        in_turn = in_turn.with_feedback([fact], [verdict])
    save(at_once, tmp_path / "m.gaifman")
    for other in (in_turn, load(tmp_path / "m.gaifman")):
        assert (other.graph_, other.graph_.false) == (at_once.graph_, at_once.graph_.false)
        np.testing.assert_allclose(chances(other, RENTED + OWNED), chances(at_once, RENTED + OWNED))


def test_an_accepted_fact_does_not_see_its_own_verdict(model):
    told = model.with_feedback(RENTED[:3], [0, 0, 0])
    accepted = told.with_feedback(RENTED[3:4], [1])
    before, own = (chances(m, RENTED[3:4])[0] for m in (told, accepted))
    assert own == pytest.approx(before, abs=0.03)
    assert chances(accepted, RENTED[4:5])[0] > chances(told, RENTED[4:5])[0] + 0.06


def test_a_judged_suspect_is_not_listed_again(model):
    first, second, *_ = model.audit(3).fact
    told = model.with_feedback([first, second], [1, 0])
    assert (first in told.graph_, second in told.graph_.false) == (True, True)
    assert not {first, second} & set(told.audit(20).fact)


def test_bad_verdicts(model):
    with pytest.raises(ValueError, match=r"'owns1'.* both true and false"):
        model.with_feedback(OWNED[:1] * 2, [0, 1])
    with pytest.raises(ValueError, match="y has 1 values"):
        model.with_feedback(OWNED[:2], [0])
    with pytest.raises(TypeError, match="y is None"):
        model.with_feedback(OWNED, None)
    assert model.with_feedback([], []).graph_ == model.graph_
    strange = [("new", "uses", "xowns1"), ("owns1", "unheard of", "club0")]
    assert len(model.with_feedback(strange, [0, 0]).complete(3)) == 3


def test_false_facts_count_against_the_rules_that_predict_them(model):
    told = model.with_facts(KnowledgeBase(CLUBS, false=RENTED[:8]))
    assert chances(told, RENTED[8:]).max() < 0.8 * chances(model, RENTED[8:]).min()
    assert chances(told, OWNED).min() > chances(told, RENTED[8:]).max()
    if hasattr(model, "rules"):
        before, after = (m.rules(["uses"]).set_index("body").pca_confidence for m in (model, told))
        n = 40 - len(RENTED)
        assert (before["rents(s1, s2)"], after["rents(s1, s2)"]) == (1, n / (n + 8))
        assert after["owns(s1, s2)"] == 1
        best = told.explain(RENTED[8], 1, details=True)
        assert best.note[0] == f"held in {n} of {n} cases; 8 known to be false"
        assert best.weight[0] < model.explain(RENTED[8], 1).weight[0]


@pytest.mark.parametrize("kind", ["ranker", "classifier"])
def test_zeros_in_y_are_never_proposed(kind, tmp_path):
    zeros = (
        RENTED[:2]
        + [(h, r, "club0") for h, r, _ in CLUBS if r != "in"]
        + [("club0", "in", "club1")]
    )
    save(make(kind).fit(CLUBS + zeros, [1] * len(CLUBS) + [0] * len(zeros)), tmp_path / "m.gaifman")
    model = load(tmp_path / "m.gaifman")
    uses = [model._schema.relations.require("uses", "relation")]
    found = set(decode(model._graph, likeliest(scorer_of(model), None, uses).rows))
    assert (found & set(zeros), RENTED[2] in found) == (set(), True)
    head, relation, tail = RENTED[0]
    assert tail not in model.rank((head, relation, ...), 3).entity.tolist()
    assert relation not in model.rank((head, ..., tail)).relation.tolist()
    with pytest.raises(ValueError, match=r"'owns0'.* both true and false"):
        make(kind).fit(CLUBS + CLUBS[:1], [1] * len(CLUBS) + [0])


def test_verdicts_on_facts_of_any_arity():
    whole = graph()
    facts = whole[[f[1] not in ("gave", "minor") or int(f[0][1:]) > 3 for f in whole]]
    model = GaifmanRanker(missing_share=0.5, random_state=0).fit(facts)
    for relation in ("minor", "gave"):
        # A rejection teaches only as far as the model believed the fact.
        first, second, third = [fact for fact in facts if fact[1] == relation][:3]
        untold = model.with_facts(facts[[fact not in (first, second, third) for fact in facts]])
        told = untold.with_feedback([first], [0])
        assert 0 < chances(told, [second])[0] < chances(untold, [second])[0]
        assert first not in told.with_feedback([third], [1]).complete(3, [relation]).fact.tolist()


def test_the_mode_is_that_of_a_penalised_logistic_regression():
    rng = np.random.default_rng(0)
    X, y, trials = rng.normal(size=(30, 4)), rng.random(30) < 0.5, rng.uniform(0.3, 1, 30)
    expected = LogisticRegression(fit_intercept=False, tol=1e-9).fit(X, y, trials).coef_[0]
    np.testing.assert_allclose(fit_logistic([Linear(0, X)], y, trials), expected, atol=1e-4)


def test_a_reviewer_finds_more_with_feedback_and_is_never_asked_twice():
    known, truth = misleading_world(60, 0)
    model = GaifmanRanker(text=False, random_state=0).fit(known)
    review = Review(
        model, scorer_of, lambda m, f, y: m.with_feedback([f], [int(y)]), suspects=False
    )
    asked = []
    for _ in range(30):
        asked.append((question := review.next()).fact)
        review.answer(question, question.fact in truth)
    rejected = {fact for fact in asked if fact not in truth}
    assert 0 < len(rejected) < sum(fact not in truth for fact in model.complete(30).fact)
    assert len(set(asked)) == 30
    assert not rejected & set(review.model.complete(60).fact)
