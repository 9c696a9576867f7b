from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skgaifman import KnowledgeBase
from skgaifman._graph import graph_of
from skgaifman.evidence.structure import _buffers
from skgaifman.evidence.structure._binary import BinaryExtractor, build_candidate_index
from skgaifman.evidence.structure._buffers import Budget
from skgaifman.evidence.structure._columns import INPUTS, NAMES, as_inputs
from skgaifman.evidence.structure._kernels import VACANT
from skgaifman.evidence.structure._roles import learn_targets
from skgaifman.evidence.structure._settings import Settings
from tests.evidence.plain import Evidence
from tests.evidence.rules import plain

AMPLE = Budget(step=100, constants=10**6, likeness=10**6, nearness=10**12, n_near_steps=5)
SCANT = Budget(step=3, constants=1, likeness=1, nearness=20, n_near_steps=4)
BLEND = {
    "path_best": 1.0,
    "mirror_best": 0.3,
    "vote_squared": 0.5,
    "near_two": 2.0,
    "popularity": 0.7,
}
SETTINGS = Settings(4, 40, 100, 100, AMPLE, BLEND)


def target_of(facts, role):
    graph = graph_of(KnowledgeBase(facts))
    pairs = {role & ~1: graph.facts.arguments[graph.facts.relations == role // 2]}
    return learn_targets(graph.adjacency, pairs, SETTINGS, 0, None, None)[role]


def extractor_of(facts, target, **changes):
    graph = graph_of(KnowledgeBase(facts))
    return BinaryExtractor.of(
        build_candidate_index(graph.adjacency, graph.entity_keys, [target.role]),
        target,
        SETTINGS._replace(**changes),
        seed=0,
    )


@settings(max_examples=40)
@given(plain.graphs(), st.sampled_from(plain.ROLES), st.data())
def test_every_column_matches_its_definition_with_the_own_fact_deleted(facts, role, data):
    target, n = target_of(facts, role), len(KnowledgeBase(facts).entities)
    source, candidates = data.draw(st.integers(0, n)), np.arange(n + 1)  # the last is unseen
    found = extractor_of(facts, target).describe(np.full(n + 1, source), candidates, True)
    for candidate, row in enumerate(found):
        own = (source, role // 2, candidate)[:: -1 if role % 2 else 1]
        reference = Evidence(facts, set(facts) - {own}, target.rules, role, SETTINGS)
        expected = reference.of(source, candidate)
        assert dict(zip(NAMES, row, strict=True)) == pytest.approx(expected, rel=1e-4, abs=1e-6)


@given(plain.graphs(), st.sampled_from(plain.ROLES), st.integers(1, 9))
def test_the_shortlist_is_the_best_blends_that_are_not_known(facts, role, size):
    extractor = extractor_of(facts, target_of(facts, role))
    everyone, known = np.arange(len(KnowledgeBase(facts).entities)), plain.links(facts)[0, role]
    rows = extractor.describe(np.zeros_like(everyone), everyone, True)
    blends = rows[:, NAMES.index("blend")]
    lists, scores = extractor.score_all(np.array([0]), size, everyone)
    listed = lists.entities[0][lists.entities[0] != VACANT]
    np.testing.assert_array_equal(lists.evidence[0, : len(listed)], rows[listed])
    assert not set(listed) & set(known)
    assert blends[listed].tolist() == sorted(blends[listed], reverse=True)
    others = np.setdiff1d(everyone, [*listed, *known])
    assert len(listed) == size or not len(others)
    assert blends[others].max(initial=0) <= blends[listed].min(initial=np.inf)
    np.testing.assert_allclose(scores[0, others], -1 / (1 + blends[others]), rtol=1e-6)
    assert (scores[0, known] == 1).all()


@given(plain.graphs(), st.lists(st.integers(0, 20), max_size=6), st.integers(1, 4))
def test_offers_join_the_shortlist_once_and_with_their_evidence(facts, offers, size):
    extractor = extractor_of(facts, target_of(facts, 0))
    everyone, source = np.arange(len(KnowledgeBase(facts).entities)), np.array([0])
    offers = [VACANT, *(n % len(everyone) for n in offers)]
    bare, _ = extractor.score_all(source, size, everyone)
    lists, _ = extractor.score_all(source, size, everyone, np.array([offers], np.int32))
    listed = lists.entities[0][lists.entities[0] != VACANT]
    expected = {*bare.entities[0], *offers} - {VACANT, *plain.links(facts)[0, 0]}
    assert sorted(listed) == sorted(expected)
    rows = extractor.describe(np.zeros_like(everyone), everyone, True)
    np.testing.assert_array_equal(lists.evidence[0, : len(listed)], rows[listed])


@given(plain.graphs(), st.sampled_from([1, 99]))
def test_remembered_standings_change_no_score(facts, room):
    everyone = np.arange(len(KnowledgeBase(facts).entities))
    first, second = (extractor_of(facts, target_of(facts, role)) for role in (0, 1))
    expected = [second.score_all(everyone[[at]], 3, everyone)[1][0] for at in everyone]
    with mock.patch("skgaifman.evidence.structure._binary.MAX_TOUCHED", room):
        first.score_all(
            everyone, 3, everyone[:0]
        )  # leaves another role's standings in its work space
    found = second._replace(spare=first.spare).score_all(everyone, 3, everyone)[1]
    np.testing.assert_array_equal(found, expected)


@given(plain.graphs())
def test_linked_candidates_can_be_left_off_the_shortlist(facts):
    extractor = extractor_of(facts, target_of(facts, 0), lists_linked=False)
    listed = set(extractor.score_all(np.array([0]), 99, np.array([0]))[0].entities[0]) - {VACANT, 0}
    kb = KnowledgeBase(facts)
    assert listed == set(kb.entities) - set(kb.neighborhood(0))


@pytest.mark.parametrize("room", [2**16, 20])
def test_hiding_equals_deleting_where_everything_is_sampled(monkeypatch, room):
    monkeypatch.setattr(_buffers, "MAX_TOUCHED", room)
    rng = np.random.default_rng(0)
    hubs = [(0, 0, i) for i in range(1, 200)] + [(i, 1, 1) for i in range(200)]
    facts = sorted({*hubs, *map(tuple, rng.integers([200, 2, 200], size=(1500, 3)).tolist())})
    target = target_of(facts, 0)
    for head, _, tail in [(0, 0, 1), (0, 0, 150), *[f for f in facts if f[1] == 0][-3:]]:
        rest = [fact for fact in facts if fact != (head, 0, tail)]
        hidden, deleted = (extractor_of(graph, target, budget=SCANT) for graph in (facts, rest))
        pair = np.array([head]), np.array([tail])
        np.testing.assert_array_equal(hidden.describe(*pair, True), deleted.describe(*pair, False))


def test_inputs_are_what_their_names_say():
    row = dict(zip(INPUTS, as_inputs(np.full(len(NAMES), 3, dtype=np.float32)), strict=True))
    assert row["log(path_best)"] == pytest.approx(np.log(3.001))
    assert row["log(path_count)"] == row["log1p(path_best)"] == pytest.approx(np.log(4))
    assert row["path_weights"] == 3
