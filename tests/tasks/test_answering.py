from itertools import product

import numpy as np
import pytest

from skgaifman import KnowledgeBase
from skgaifman._graph import ConstraintChecker, Verdicts, graph_of
from skgaifman._tasks import ConstrainedScorer, Knowledge, Scorer, _answer, decode
from skgaifman.logic import And, Atom, Equals, Exists, FormulaError, Not, Or, Variable, parse

ENTITIES = list("abcde")


def answer(model, text, top, *, beam, include_known):
    checker = ConstraintChecker(None, model.graph, strict=False)
    scorer = ConstrainedScorer(
        model, [0, 1, 2], Knowledge.of(model.graph, checker, Verdicts(), None)
    )
    return _answer.answer(scorer, model.graph_, text, top, beam, include_known)


class Table(Scorer):
    """A scorer that has a seeded probability for each fact."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        every = [(a, r, b) for a, r, b in product(ENTITIES, "pqr", ENTITIES)]
        self.chances = dict(zip(every, rng.random(len(every)) ** 3, strict=True))
        known = [fact for fact in every if rng.random() < 0.2] + [(e, "r", e) for e in ENTITIES]
        self.graph_ = KnowledgeBase(known, types={"a": "t", "c": "t", "stranger": "t"})
        self.chances |= dict.fromkeys(known, 1.0) | {("a", "t"): 1.0, ("c", "t"): 1.0}

    @property
    def graph(self):
        return graph_of(self.graph_)

    def score_facts(self, rows):
        return np.array([self.chances[fact] for fact in decode(self.graph, rows)])

    def score_patterns(self, patterns, candidates):
        return self.score_facts(patterns.fill(candidates)).reshape(len(patterns.blanks), -1)

    def propose(self, *_):
        raise NotImplementedError

    without = propose

    def value(self, formula, values):
        """The definition, by trying every entity."""

        def entities(terms):
            return [values[t.name] if isinstance(t, Variable) else t.name for t in terms]

        match formula:
            case Atom(relation, terms):
                head, *rest = entities(terms)
                return self.chances.get((head, relation, *rest), 0.0)
            case Equals(terms):
                return float(len(set(entities(terms))) == 1)
            case Not(body):
                return 1 - self.value(body, values)
            case And(parts) | Or(parts):
                some = [self.value(part, values) for part in parts]
                return np.prod(some) if isinstance(formula, And) else max(some)
            case Exists((name,), body):
                return max(self.value(body, values | {name: e}) for e in ENTITIES)


@pytest.mark.parametrize(
    "text",
    [
        "p('a', s1)",
        "exists x: p('a', x) & q(x, s1)",
        "exists x: exists y: p(x, 'b') & q(x, y) & r(s1, y)",
        "p('a', s1) & q(s1, 'b') & t(s1)",
        "p('a', s1) | q('b', s1)",
        "p('a', s1) & ~q('b', s1)",
        "exists x: p('a', x) & ~r(x, 'c') & q(x, s1) & s1 != x",
        "r('b', s1) & ~(exists x: p(s1, x) & q(x, 'd'))",
        "~p('a', s1)",
        "r(s1, s1) & p(s1, s2) & s3 = s2",
        "exists x: p('a', x) & q(x, 'b')",
    ],
)
@pytest.mark.parametrize("seed", range(2))
def test_answers_equal_the_definition(text, seed):
    model, formula = Table(seed), parse(text)
    names = sorted(formula.free_variables)
    rows = product(ENTITIES, repeat=len(names))
    expected = {row: model.value(formula, dict(zip(names, row, strict=True))) for row in rows}
    found = answer(model, text, None, beam=32, include_known=True)
    tuples = list(map(tuple, found[names].to_numpy()))
    assert list(found.columns) == [*names, "probability", "known", "witnesses"]
    assert dict(zip(tuples, found.probability, strict=True)) == pytest.approx(
        {row: value for row, value in expected.items() if value}
    )
    known = model.graph_.select(text)
    assert found.known.tolist() == [row in known for row in tuples]
    best = answer(model, text, 2, beam=32, include_known=False)
    assert best.probability.tolist() == found.probability[~found.known][:2].tolist()


def test_a_narrow_beam_loses_no_known_answer():
    model, text = Table(0), "exists x: p(s1, x) & q(x, s2)"
    found = answer(model, text, None, beam=1, include_known=True)
    assert sorted(map(tuple, found[found.known][["s1", "s2"]].to_numpy())) == model.graph_.select(
        text
    )


def test_a_fact_that_is_needed_twice_counts_once():
    model = Table(0)
    once, twice = (
        answer(model, text, 5, beam=8, include_known=True)
        for text in ("p('a', s1)", "exists x: p('a', s1) & p('a', x)  & x = s1")
    )
    assert once.equals(twice)


def test_a_fitted_model_marks_its_predicted_witnesses(predictor, train, held_out):
    people = [f[0] for f in held_out if f[1] == "born_in"][:3]
    for person in people:
        found = predictor.answer(f"exists x: born_in('{person}', x) & city_in(x, s1)", 3, beam=4)
        assert len(found)
        assert found.probability.is_monotonic_decreasing
        for row in found.itertuples():
            born, city = row.witnesses
            assert (born.fact[0], born.fact[2], city.fact[2]) == (person, city.fact[0], row.s1)
            assert (born.known, city.known) == (born.fact in train, city.fact in train)
            assert row.probability == pytest.approx(born.probability * city.probability)


def test_mistakes_are_named(ranker):
    with pytest.raises(FormulaError, match="Did you mean 'born_in'"):
        ranker.answer("bornin(s1, s2)")
    with pytest.raises(ValueError, match="Unknown entity 'nobody'"):
        ranker.answer("born_in('nobody', s1)")
    with pytest.raises(ValueError, match="beam must be"):
        ranker.answer("born_in(s1, s2)", beam=0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("~p(s1, s2) & ~q(s3, s2)", "3 variable.* all 5 entities: more than the limit of 100"),
        ("r(s1, s1) & r(s2, s2) & r(s3, s3)", "limit of 100 answers"),
        ("p('a', s1) & ~(exists x: q(s1, x))", "too many ways to search.*`beam`"),
    ],
)
def test_a_question_past_the_limit_is_refused(monkeypatch, text, message):
    expected = answer(Table(0), text, 3, beam=32, include_known=True)
    monkeypatch.setattr(_answer, "MAX_STEPS", 100)
    with pytest.raises(FormulaError, match=message):
        answer(Table(0), text, 5, beam=32, include_known=True)
    assert len(expected)
    assert answer(Table(0), text, 3, beam=32_000, include_known=True).equals(expected)
