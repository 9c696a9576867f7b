import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skgaifman import GaifmanTransformer, KnowledgeBase
from skgaifman.features import (
    Aggregations,
    AttributeFeatures,
    CountingFeatures,
    DirectRelations,
    Formulas,
    FrequentPaths,
    PaperFeatures,
    RelationProperties,
    SecondOrderFeatures,
    TypeFeatures,
    witnesses,
)
from skgaifman.features.sampling import _subgraph
from skgaifman.features.sampling._neighborhoods import sample
from skgaifman.logic import Equals, Forall, FormulaError, Implies, Not, parse
from skgaifman.logic._syntax import constants_of
from tests import reference, strategies
from tests.logic import plain


def transformer(facts, family, **params):
    return GaifmanTransformer(features=[family], sparse_output=False, random_state=0, **params).fit(
        facts
    )


def samples_of(model, rows):
    return [
        one for batch, _ in sample(model._graph, model._encode(rows), model._plan) for one in batch
    ]


def assert_brute_force(kb, family, rows, **params):
    """Each column must be what its name says, in the sample joined by the name's constants."""
    model = transformer(kb, family, **params)
    formulas, expected = list(map(parse, model._space.names)), []
    typed = {(entity, name) for entity, names in kb.types.items() for name in names}
    for row, one in zip(rows, samples_of(model, rows), strict=True):
        facts = set(kb) - {row} | typed
        inside = [reference.induced(facts, one.entities | set(constants_of(f))) for f in formulas]
        expected.append(
            [
                plain.value(f, one.arguments, one.entities, seen, kb.arities)
                for f, seen in zip(formulas, inside, strict=True)
            ]
        )
    np.testing.assert_array_equal(model.transform(rows)[:, : len(formulas)], expected)


@settings(max_examples=300)
@given(
    strategies.dense_graphs(),
    st.lists(strategies.formulas(arities=strategies.ARITIES | {"kind": 1}), min_size=1, max_size=3),
    st.none() | st.integers(3, 5),
    st.data(),
)
def test_the_evaluator_equals_brute_force(facts, formulas, k, data):
    kb = KnowledgeBase(facts, types={"e1": "kind", "e4": "kind"})
    assert_brute_force(kb, Formulas(formulas), data.draw(strategies.asked(facts)), k=k)


@given(strategies.dense_graphs(), strategies.formulas(), st.data())
def test_a_formula_holds_of_its_witnesses_unless_it_denies_something(facts, formula, data):
    model, row = transformer(facts, formula, k=4), data.draw(strategies.asked(facts))[0]
    ((batch, _),) = sample(model._graph, model._encode([row] * 2), model._plan)
    found, one = witnesses(str(formula), batch, 1), next(iter(batch))
    entities = one.entities | set(constants_of(formula))
    assert set(found) <= reference.induced(set(facts) - {row}, entities)
    if not any(isinstance(part, Not | Implies | Forall | Equals) for part in formula.walk()):
        holds = plain.value(formula, one.arguments, entities, set(found))
        assert bool(holds) == bool(model.transform([row])[0, 0])


@pytest.mark.parametrize(
    "family",
    [
        PaperFeatures(),
        DirectRelations(),
        CountingFeatures(),
        RelationProperties(),
        SecondOrderFeatures(),
        TypeFeatures(),
    ],
    ids=repr,
)
@settings(max_examples=8)
@given(facts=strategies.dense_graphs(), data=st.data())
def test_built_in_names_parse_back_to_their_values(family, facts, data):
    assert_brute_force(
        KnowledgeBase(facts, types={"e1": "a kind"}),
        family,
        data.draw(strategies.asked(facts)),
        k=4,
    )


@pytest.mark.parametrize(
    "family", [FrequentPaths(), FrequentPaths(counts=True), PaperFeatures()], ids=repr
)
def test_names_give_the_same_columns_as_formulas(train, family):
    model = transformer(train, family)
    again = transformer(train, Formulas(list(model._space.names)))
    np.testing.assert_array_equal(again.transform(train[:200]), model.transform(train[:200]))


def test_samples_of_several_words_and_little_room(monkeypatch):
    monkeypatch.setattr(_subgraph, "ROOM", 4)
    pairs = np.random.default_rng(0).integers(130, size=(400, 2))
    facts = [(str(a), "r", str(b)) for a, b in pairs] + [("hub", "s", str(i)) for i in range(127)]
    texts = ["r(x, y) & ~r(y, x)", "s(s1, x) & forall y: r(x, y) -> y != s2", "x = x"]
    assert_brute_force(KnowledgeBase(facts), Formulas(texts), facts[-2:] + facts[:1], k=None)


@given(strategies.graphs(), st.data())
def test_a_sample_has_the_facts_that_it_induces(facts, data):
    rows = data.draw(strategies.asked(facts))
    for row, one in zip(
        rows, samples_of(transformer(facts, PaperFeatures(), k=5), rows), strict=True
    ):
        assert one.facts == reference.induced(set(facts) - {row}, one.entities)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("lives_on(s1, s2)", "Unknown relation 'lives_on'.*'lives_in'"),
        ("lives_in(s1)", "has arity 2"),
        ("lives_in(s1, s3)", "uses s3"),
        ("lives_in(s1, 'atlantis')", "Unknown entity 'atlantis'"),
        ("a != b & b != c & c != d & d != e & e != f", "costs too much"),
        (
            "exists P, Q, R, S, T: P(s1, s2) & Q(s1, s2) & R(s1, s2) & S(s1, s2) & T(s1, s2)",
            "50,000 atoms",
        ),
    ],
)
def test_bad_formulas_are_refused_at_fit(train, formula, message):
    with pytest.raises(ValueError, match=message):
        transformer(train, formula)


def test_a_formula_too_slow_for_a_large_sample_is_stopped():
    facts = [("hub", "r", i) for i in range(500)]
    with pytest.raises(FormulaError, match="Lower k"):
        transformer(facts, "a != b & b != c & c != d", k=None).transform(facts[:1])


def columns(kb, family, row):
    model = transformer(kb, family, k=None)
    return dict(zip(model.get_feature_names_out(), model.transform([row])[0], strict=True))


AGES = KnowledgeBase(
    [("a", "knows", "b"), ("a", "knows", "c"), ("b", "likes", "c"), ("d", "likes", "a")],
    attributes={"b": {"age": 10}, "c": {"age": 30}},
)


def test_attributes_differences_and_missing_values():
    both, one = (columns(AGES, AttributeFeatures(), (x, "knows", "c")) for x in "ba")
    names = ["age[s1]", "known age[s1]", "age[s2]", "age[s1] - age[s2]", "|age[s1] - age[s2]|"]
    assert [both[name] for name in names] == [-1, 1, 1, -2, 2]
    assert [one[name] for name in names] == [0, 0, 1, 0, 0]


def test_aggregations():
    found = columns(AGES, Aggregations(["knows"]), ("a", "likes", "d"))
    assert [found[f"{how} age[x] over knows(s1, x)"] for how in ("min", "mean", "max")] == [
        -1,
        0,
        1,
    ]
    assert found["mean degree(x) over neighbors(s1)"] == pytest.approx(5 / 3)
    assert found["max age[x] over knows(x, s1)"] == 0


def test_training_drops_facts_by_their_confidence():
    facts = [("a", "r", "b"), ("a", "sure", "b"), ("a", "half", "b"), ("a", "never", "b")]
    kb = KnowledgeBase(facts, confidence=[1, 1, 0.3, 0])
    texts = [f"{name}(s1, s2)" for name in ("sure", "half", "never")]
    model = GaifmanTransformer(features=texts, w=2000, sparse_output=False, random_state=0)
    assert model.fit_transform(kb)[0, :3] == pytest.approx([1, 0.3, 0], abs=0.03)
