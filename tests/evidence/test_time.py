import numpy as np
import pytest

from skgaifman import KnowledgeBase
from skgaifman._graph import Clock, Rows, graph_of
from skgaifman.evidence import QueryBatch, TimeEvidence, TrainingGraph
from skgaifman.evidence.time._kernels import JOINS, SPANS, USES

N, NOW = 6, 12


def plain(links, group, source, role, candidate):
    """Count over links ``(source, role, target, start, end)`` that started before ``NOW``."""
    scales = np.append(group.scales_, np.inf)

    def fade(age):
        return np.exp(-max(age - 1, 0) / scales)

    def age(link):
        return NOW - link[4] if link[4] < NOW else 0

    def having(a=None, r=None, b=None):
        return [
            k for k in links if all(x is None or x == y for x, y in zip((a, r, b), k, strict=False))
        ]

    def count(some, weights=None):
        return sum(
            (fade(age(k)) * (1 if weights is None else weights[k[1]]) for k in some), np.zeros(5)
        )

    def starts(some):
        return sum((fade(NOW - k[3]) for k in some), np.zeros(5))

    def path(first, second):
        return sum(
            count(having(source, first, via))
            * count(having(via, second, candidate))
            / (1 + starts(having(via, second)))
            for via in range(N)
        )

    pair, same = having(source, None, candidate), having(source, role, candidate)
    joins = [count(same), count(having(source, role ^ 1, candidate)), count(pair)]
    joins += [count(pair, weights) for weights in group.sequels(role)]
    joins += [path(None, None), path(None, role), path(role, None)]
    uses = [starts(having(candidate, r)) for r in (role ^ 1, role, None)]
    last = max(same, key=lambda k: k[3], default=None)
    spans = {
        "since_last": max(age(last), 1) if same else 0,
        "since_first": NOW - min(k[3] for k in same) if same else 0,
        "still_holds": bool(same) and not age(last),
    }
    return joins, uses, spans


@pytest.mark.parametrize("seed", range(3))
def test_the_kernels_count_as_plain_python_does(seed):
    rng = np.random.default_rng(seed)
    rows = [(a, r % 2, b) for a, r, b in rng.integers(N, size=(40, 3)).tolist() if a != b]
    starts = rng.integers(NOW + 3, size=len(rows))
    facts = KnowledgeBase(rows, times=starts, ends=starts + rng.integers(3, size=len(rows)))
    given = TrainingGraph(graph := graph_of(facts), {}, 0)
    group = TimeEvidence(Clock(1.0, 0.0, False)).fit(given)
    group.scales_ = np.array([2.0, 4, 8, 16])  # so that nothing has faded to 0
    group, links = group.with_facts(given).at(NOW), []
    for (a, r, b), start, end in zip(facts, facts.times, facts.ends, strict=True):
        links += [(a, 2 * r, b, start, end), (b, 2 * r + 1, a, start, end)] * int(start < NOW)
    pairs = np.indices((N, N), np.int32).reshape(2, -1).T
    (found,) = group._describe(QueryBatch(graph, 1, 1, Rows(np.ones(N * N, np.int32), pairs)))
    for at, (source, candidate) in enumerate(pairs.tolist()):
        joins, uses, spans = plain(links, group, source, 2, candidate)
        assert (len(joins), len(uses)) == (len(JOINS), len(USES))
        np.testing.assert_allclose(found.joins[at], joins, rtol=1e-4)
        np.testing.assert_allclose(found.uses[at], uses, rtol=1e-4)
        assert {name: found.spans[at, SPANS.index(name)] for name in spans} == spans


def test_all_of_a_hub_s_last_answers_are_proposed():
    rows = [("hub", "has", f"old{n}") for n in range(3)] + [("hub", "has", n) for n in range(3000)]
    graph = graph_of(KnowledgeBase([*rows, ("x", "has", "y")], times=[0] * 3 + [1] * 3000 + [2]))
    given = TrainingGraph(graph, {}, 0)
    group = TimeEvidence(Clock(1.0, 0.0, False)).fit(given).with_facts(given).at(2)
    pattern = Rows(np.zeros(1, np.int32), np.tile(graph.entities.encode(["hub"]), (1, 2)))
    (offers,) = group._offers(QueryBatch(graph, 0, 1, pattern, None, 5))
    assert set(graph.entities.labels[offers[:3000]]) == set(range(3000))
