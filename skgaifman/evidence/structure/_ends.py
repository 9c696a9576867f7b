"""Evidence from the two ends of a fact by themselves, and from its relation."""

from typing import Any, NamedTuple

import numpy as np

from skgaifman._graph import Adjacency, group_of, place_in
from skgaifman._utils.kernels import inline, subkernel
from skgaifman._utils.types import Floats, Int
from skgaifman.evidence.structure._buffers import Query


class Rates(NamedTuple):
    """Figures of one role, and of the graph that it was learned on."""

    size: float
    answers_per_source: float
    sources_per_answer: float
    self_loop_rate: float
    base_rate: float = 0.0  # how often a guess by popularity alone is right
    surest_rule: float = 0.0  # the greatest adjusted confidence
    explained: float = 0.0  # the greatest product of that and the share of the facts covered
    graph_facts: float = 0.0
    graph_entities: float = 0.0
    graph_roles: float = 0.0


class Profile(NamedTuple):
    """What was learned of one role's sources and answers."""

    source_fit: Floats  # by role: the share of the entities with that role that have this one
    answer_fit: Floats  # by role: the share of them that are answers
    rates: Rates


@inline
def fit_of(graph: Adjacency, entity: Int, role: Int, fits: Floats) -> tuple[Int, Any, Any, Any]:
    """Return an entity's links of a role, and the best, mean and least fit of its other roles."""
    count, best, total, least, n = 0, 0.0, 0.0, 1.0, 0
    for group in range(graph.offsets[entity], graph.offsets[entity + 1]):
        is_own = graph.roles[group] == role
        counts = (graph.sizes[group] > 0) & (not is_own)
        fit = fits[graph.roles[group]] * counts
        count += graph.sizes[group] * is_own
        best, total, n = max(best, fit), total + fit, n + counts
        least = min(least, fit + (not counts))
    return count, best, total / max(n, 1), min(least, best)


@subkernel
def describe_source(graph: Adjacency, query: Query, profile: Profile, row: Any) -> None:
    """Fill the columns that all candidates of a query share."""
    inverse = graph.reverse[query.role]
    row.source_answers, row.source_fit, row.source_mean_fit, row.source_least_fit = fit_of(
        graph, query.source, query.role, profile.source_fit
    )
    row.source_degree = graph.degrees[query.source]
    row.source_inverses = graph.sizes[group_of(graph, query.source, inverse)]
    rates = profile.rates
    row.relation_size, row.base_rate = rates.size, rates.base_rate
    row.answers_per_source = rates.answers_per_source
    row.sources_per_answer = rates.sources_per_answer
    row.surest_rule, row.explained = rates.surest_rule, rates.explained
    row.graph_facts, row.graph_entities = rates.graph_facts, rates.graph_entities
    row.graph_roles = rates.graph_roles


@subkernel
def describe_candidate(
    graph: Adjacency, query: Query, candidate: Int, profile: Profile, row: Any
) -> None:
    """Fill a candidate's own columns, at the cost of a search for each of its roles."""
    inverse = np.int64(graph.reverse[query.role])
    row.candidate_sources, row.candidate_fit, row.candidate_mean_fit, row.candidate_least_fit = (
        fit_of(graph, candidate, inverse, profile.answer_fit)
    )
    row.candidate_degree = graph.degrees[candidate]
    row.candidate_answers = graph.sizes[group_of(graph, candidate, query.role)]
    n_roles = n_shared = 0
    for group in range(graph.offsets[candidate], graph.offsets[candidate + 1]):
        if graph.sizes[group]:
            n_roles += 1
            n_shared += graph.sizes[group_of(graph, query.source, graph.roles[group])] > 0
    row.inverse_link = place_in(graph, group_of(graph, query.source, inverse), candidate) >= 0
    row.shared_roles = n_shared / max(n_roles, 1)
    for group in range(graph.offsets[query.source], graph.offsets[query.source + 1]):
        row.links += place_in(graph, group, candidate) >= 0
