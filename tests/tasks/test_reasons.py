"""The ranker's reasons and rules."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from benchmarks.curation import chain_of, joins_ends
from skgaifman import GaifmanRanker
from skgaifman._graph._knowledge_base import as_table
from skgaifman._models import scorer_of
from skgaifman._models.ranking._paths import match_paths, merits
from skgaifman._models.ranking._rules import count_rules
from skgaifman._tasks import summaries
from skgaifman.evidence import path_formula
from skgaifman.logic import Implies, parse
from tests import reference, strategies
from tests.logic import plain
from training.worlds import make_terms

pytestmark = pytest.mark.filterwarnings("ignore:Only .* held-out")


def fit(facts):
    return GaifmanRanker(LogisticRegression(), max_length=3, random_state=0).fit(facts)


def reasons_for(model, fact, top=None):
    return model._scorer().reasons(model._graph.encode(as_table([fact])), top)[0]


def test_witnesses_are_other_known_facts_that_make_their_formula_true():
    names = strategies.ENTITIES
    triples = [(a, "t", b, c) for a, b, c in zip(names, names[1:], names[2:], strict=False)]
    pairs = [(a, r, b) for r in ("r", "s", "odd `name") for a, _, b, _ in triples]
    model = fit([*triples, *pairs, *((a, "u") for a in names[:3])])
    arities, lengths = [], set()

    @settings(max_examples=60)
    @given(strategies.dense_graphs(), st.data())
    def check(facts, data):
        fact = data.draw(st.sampled_from(facts) | strategies.rows(entities=names[:4]))
        for formula, weight, witnesses, rule, *_ in reasons_for(model.with_facts(facts), fact, 5):
            assert 0 < weight <= 1
            assert witnesses
            assert set(witnesses) <= set(facts) - {fact}
            entities = {x for row in (fact, *witnesses) for x in reference.arguments(row)}
            assert plain.value(parse(formula), reference.arguments(fact), entities, set(witnesses))
            assert parse(str(rule)) == Implies(parse(formula), rule.head)
            assert (rule.head.relation, len(rule.head.terms)) == (fact[1], len(fact) - 1)
            arities.append(len(fact) - 1)
            lengths.add(len(witnesses))

    check()
    assert min(arities.count(arity) for arity in (1, 2, 3)) >= 5
    assert lengths == {1, 2, 3}


def test_a_rule_with_constants_counts_its_cases():
    facts = [(f"p{i}", "born", "rome") for i in range(9)]
    facts += [(f"p{i}", "speaks", "latin") for i in range(1, 7)]
    reasons = reasons_for(fit(facts), ("p0", "speaks", "latin"))
    counts = {str(r.rule): (r.rule.support, r.rule.n_cases) for r in reasons}
    assert counts["born(s1, 'rome') & s2 = 'latin' -> speaks(s1, s2)"] == (6, 8)


def test_a_path_rule_has_the_counts_that_select_gives(ranker, train):
    relation = ranker._graph.schema.relations.require("lives_in", "relation")
    rules = [rule for rule, _ in count_rules(ranker._evidence.structure, relation, None)]
    body = parse("works_at(s1, x) & based_in(x, s2)").children
    (rule,) = [rule for rule in rules if rule.body == body]
    cases, known = (set(train.select(str(part))) for part in (rule.premise, rule.head))
    assert (rule.support, rule.n_cases) == (len(cases & known), len(cases))
    assert 0 < rule.support < rule.n_cases


def test_the_paths_of_many_pairs_are_those_that_select_finds(ranker, train):
    graph, relation = ranker._graph, ranker._graph.schema.relations.require("lives_in", "relation")
    context = ranker._evidence.structure.extractor(relation, 0, 1).context
    trie, worth = context.rules.trie, merits(context)
    known = graph.facts.arguments[graph.facts_of(relation)]
    pairs = np.random.default_rng(0).permuted(np.tile(known, (4, 1)), axis=0)
    found, labels = match_paths(context, pairs, len(worth)), graph.entities.labels[pairs]
    short = np.flatnonzero((trie.lengths <= 2) & (worth > 0))
    for node in short:
        holds = set(train.select(path_formula(graph.schema, trie.path(node), "s1", "s2")))
        assert (found.nodes == node).any(axis=1).tolist() == [tuple(p) in holds for p in labels]
        assert found.counts[node] == len(holds & set(map(tuple, labels)))
    assert found.counts[short].sum() > 50
    assert (np.diff(worth[found.nodes], axis=1) <= 0).all()


def test_reasons_are_chains_from_head_to_tail_with_their_counts(ranker, train):
    found = ranker.complete(60)
    assert (
        np.mean([joins_ends(r.fact, chain_of(r.reason), train) for r in found.itertuples()]) > 0.95
    )
    pairs, known = (set(train.select(body)) for body in ("parent_of(s2, s1)", "child_of(s1, s2)"))
    # A case is counted where the parent is known to have some child.
    n_cases = sum(parent in {p for _, p in known} for _, parent in pairs)
    reason = found.reason[found.relation == "child_of"].iloc[0]
    assert reason.endswith(f"[held in {len(pairs & known)} of {n_cases} cases]")


def test_popularity_is_named_where_nothing_else_speaks():
    facts = [(f"p{i}", "speaks", "latin" if i else "greek") for i in range(9)] + [("new", "r", "x")]
    model = fit(facts)
    assert summaries(scorer_of(model), model._encode([("new", "speaks", "latin")]), None) == [
        "Only popularity speaks for it: 8 of the 9 facts of speaks have latin"
    ]


def test_another_answer_of_the_same_relation_is_no_reason():
    facts = [(f"p{i}", "likes", f"x{2 * i + k}") for i in range(9) for k in (0, 1)]
    assert reasons_for(fit(facts), facts[0]) == []


def test_a_dense_graph_gives_few_distinct_reasons():
    facts = make_terms(400, np.random.default_rng(1))
    model = GaifmanRanker(tune=False, random_state=0).fit(facts)
    for fact in facts[:5]:
        reasons = reasons_for(model, fact, 10)
        traits = [re.sub("'.*?'", "", r.formula) for r in reasons if r.kind == "one end"]
        assert len(set(traits)) == len(traits) <= 4
        chains = [[w[1] for w in r.witnesses] for r in reasons if len(r.witnesses) > 2]
        assert len(chains) < len(reasons) / 2
