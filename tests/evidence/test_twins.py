"""The kernels behind wide and unary facts, reasons and scouting, against their definitions."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skgaifman import KnowledgeBase
from skgaifman._graph import graph_of, table_of
from skgaifman._graph._graph import Graph
from skgaifman._graph._knowledge_base import as_table
from skgaifman._models.ranking import _query_selection
from skgaifman._models.ranking._plain_net import PlainNet
from skgaifman._models.ranking._reasons import find_reasons
from skgaifman.evidence._featurizer import QueryFeaturizer
from skgaifman.evidence._model import EvidenceModel
from skgaifman.evidence._protocol import TrainingGraph
from skgaifman.evidence.structure._shared_facts import (
    SHARED,
    WidePattern,
    allocate_shared,
    count_shared,
)
from skgaifman.evidence.structure._unary import UNARY_INPUTS
from tests import reference, strategies
from tests.evidence.test_binary import SETTINGS


def evidence_of(facts):
    graph = graph_of(KnowledgeBase(facts))
    by_relation = {r: graph.facts_of(r) for r in range(len(graph.schema.arities))}
    return EvidenceModel.fit(TrainingGraph(graph, by_relation, 0), SETTINGS._replace(max_length=3))


@given(strategies.dense_graphs(), st.integers(0, 2), st.data())
def test_shared_facts(facts, blank, data):
    own = data.draw(st.sampled_from([fact for fact in facts if fact[1] == "t"]))
    graph, pattern = graph_of(KnowledgeBase(facts)), reference.arguments(own)
    known = [entity for place, entity in enumerate(pattern) if place != blank]
    expected, differing = defaultdict(lambda: dict.fromkeys(SHARED, 0)), defaultdict(set)
    for fact in set(facts) - {own} if known[0] != known[1] else ():
        held = reference.arguments(fact)
        if not set(known) <= set(held):
            continue
        for entity in (new := [entity for entity in held if entity not in known]):
            row = expected[entity]
            row["shared_best"] = 1
            row["shared_facts"] += 1
            row["shared_whole"] += 1
            row["shared_inside"] += len(new) == 1
        if fact[1] == "t":
            row = expected[held[blank]]
            n_same = sum(held[p] == pattern[p] for p in range(3) if p != blank)
            row["aligned_best"] = max(row["aligned_best"], n_same / 2)
            row["aligned_facts"] += 1
            row["is_answer"] += n_same == 2
            if n_same == 1:
                row["aligned_but_one"] += 1
                differing[held[blank]] |= {p for p in range(3) if held[p] != pattern[p]} - {blank}
                row["aligned_places"] = len(differing[held[blank]]) / 2
    rows, notes = graph.encode(as_table([own])), allocate_shared(graph.index)
    asked = WidePattern(
        int(rows.relations[0]), blank, rows.arguments[0].astype(np.int64), int(graph.find(rows)[0])
    )
    count_shared(graph.index, graph.facts.relations, asked, notes)
    n = notes.buffer.slots.size[0]
    found = zip(
        graph.entities.labels[notes.buffer.slots.keys[:n]], notes.buffer.cells, strict=False
    )
    if known[0] != known[1]:
        assert {entity: dict(zip(SHARED, row, strict=True)) for entity, row in found} == expected


def test_facts_that_differ_in_one_argument():
    facts = [
        ("a", "q", "b", "x", "z"),
        ("a", "q", "b", "y", "z"),
        ("w", "q", "b", "c", "z"),
        ("c", "u"),
    ]
    graph = graph_of(KnowledgeBase(facts))
    notes, pattern = allocate_shared(graph.index), graph.entities.encode("abcz").astype(np.int64)
    count_shared(graph.index, graph.facts.relations, WidePattern(0, 3, pattern, -1), notes)
    row = dict(zip(SHARED, notes.buffer.cells[notes.buffer.slots.where[pattern[3]]], strict=True))
    assert [row[f"aligned_{n}"] for n in ("best", "but_one", "places")] == pytest.approx(
        [2 / 3, 3, 2 / 3]
    )


@given(st.lists(strategies.rows(("r", "s", "u")), min_size=5, max_size=30))
def test_member_shares(facts):
    facts = [*facts, ("e0", "u")]
    evidence, members = evidence_of(facts), {fact[0] for fact in facts if fact[1] == "u"}
    leads = defaultdict(set)
    for a, r, b in (fact for fact in facts if len(fact) == 3):
        leads[a, r, 1].add(b)
        leads[b, r, -1].add(a)

    def summary(groups, entity):
        shares = [
            len((g - {entity}) & members) / (len(g - {entity}) + 2) for g in groups if g - {entity}
        ]
        return [min(shares), np.mean(shares), max(shares)] if shares else [0, 0, 0]

    entities = evidence.graph.entities.labels
    rows = evidence.graph.encode(as_table([(entity, "u") for entity in entities]))
    inputs = QueryFeaturizer(evidence, int(rows.relations[0]), 0).inputs(rows)
    for entity, row in zip(entities, inputs, strict=True):
        own = {key: some for key, some in leads.items() if key[0] == entity}
        holders = [leads[other, r, -way] for (_, r, way), some in own.items() for other in some]
        assert UNARY_INPUTS[3] == "neighbor_least"
        assert row[:6] == pytest.approx(
            summary(holders, entity) + summary(own.values(), entity), abs=1e-6
        )


@settings(max_examples=40)
@given(strategies.dense_graphs(), st.data())
def test_hiding_a_fact_of_any_arity_equals_deleting_it(facts, data):
    own = data.draw(st.sampled_from(facts))
    whole, rest = evidence_of(facts), [fact for fact in facts if fact != own]
    if len(KnowledgeBase(rest).entities) == len(whole.graph.entities):
        graph = Graph(table_of(KnowledgeBase(rest)), whole.graph.schema)
        deleted, rows = (
            whole.with_facts(TrainingGraph(graph, {}, 0)),
            graph.encode(as_table([own])),
        )
        for blank in range(len(own) - 1):
            a, b = (
                QueryFeaturizer(d, int(rows.relations[0]), blank).inputs(rows)
                for d in (whole, deleted)
            )
            np.testing.assert_allclose(a, b, rtol=1e-5)


def test_the_weights_of_reasons_are_their_rules_adjusted_confidences():
    facts = [(f"p{i}", "born", "rome") for i in range(9)] + [
        (f"p{i}", "speaks", "latin") for i in range(1, 7)
    ]
    evidence = evidence_of(facts)
    (reasons,) = find_reasons(
        evidence.structure, evidence.graph.encode(as_table([("p0", "speaks", "latin")])), None
    )
    weights = {reason.formula: reason.weight for reason in reasons}
    # The trait's rule held in 6 of 8 cases, and 6 of the 11 entities speak latin anyway. So few
    # cases leave it between that share and its own, but nearer to chance.
    assert 6 / 11 < weights["born(s1, 'rome') & s2 = 'latin'"] < (6 / 11 + 7 / 10) / 2
    rules = evidence.structure.targets[2].rules
    (node,) = [n for n in range(len(rules.adjusted)) if rules.trie.path(n) == [0, 1, 2]]
    path = "exists x, y: born(s1, x) & born(y, x) & speaks(y, s2)"
    assert weights[path] == pytest.approx(rules.adjusted[node])


def test_scouting_puts_first_the_queries_that_a_sure_path_answers():
    facts = [(f"p{i}", "parent_of", f"c{i}") for i in range(40)]
    facts += [(f"c{i}", "child_of", f"p{i}") for i in range(40) if i not in (7, 23)]
    evidence = evidence_of(facts)
    (queries,) = _query_selection.select_queries(evidence.structure, [0], 2, None, None)
    assert sorted(evidence.graph.entities.labels[queries.arguments[:, 0]]) == ["c23", "c7"]


@given(st.integers(0, 14), st.lists(st.integers(1, 35), min_size=2, max_size=4))
def test_a_plain_net_is_its_products(n, sizes):
    rng = np.random.default_rng(0)
    X = expected = rng.random((n, sizes[0]), np.float32)
    weights = {"roles": rng.random((2, sizes[1]), np.float32)}
    for at, shape in enumerate(pairwise(sizes)):
        name = f"layers.{at - 1}" if at else "first"
        W, b = (rng.random(own, np.float32) - 0.4 for own in (shape, shape[1]))
        weights |= {f"{name}.weight": W, f"{name}.bias": b}
        expected = np.maximum(expected, 0) @ W + b + (0 if at else weights["roles"][1])
    net = PlainNet(weights)
    np.testing.assert_allclose(net(X, 1), expected, rtol=1e-5, atol=1e-5)
    np.testing.assert_array_equal(net(X[1:], 1), net(X, 1)[1:])
