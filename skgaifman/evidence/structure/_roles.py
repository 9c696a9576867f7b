"""All that is learned from a graph before the base model: paths, confidences and profiles."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skgaifman._graph import Adjacency, Graph
from skgaifman._utils.arrays import distinct
from skgaifman._utils.fitting import draw_seed
from skgaifman._utils.parallel import run_tasks
from skgaifman._utils.types import Ints
from skgaifman.evidence.rules._confidence import PathRules, Search, estimate_rules
from skgaifman.evidence.rules._mining import mine_paths, reversed_paths
from skgaifman.evidence.rules._trie import build_trie
from skgaifman.evidence.structure._ends import Profile, Rates
from skgaifman.evidence.structure._settings import Settings

#: Entities added to each role, so that a rare one does not make a sure fit.
FIT_SMOOTHING = 2
#: A few facts cannot tell more paths apart, and the cost then grows with the facts alone.
PATHS_PER_FACT = 32
#: A large graph is asked many queries, so each gets fewer steps along its paths: this many over
#: the graph's facts, but no fewer than the least. Below 60,000 facts that seldom drops a path.
ALL_STEPS, LEAST_STEPS = 3e9, 8000


class RoleModel(NamedTuple):
    """What is known about one role that queries ask for."""

    role: int
    rules: PathRules
    fits: sparse.csr_matrix  # two rows, as `Profile` has them
    rates: Rates

    def profile(self, n_roles: int) -> Profile:
        """Spell out the profile for a graph that may have more roles than were learned."""
        fits = np.zeros((2, n_roles), dtype=np.float32)
        fits[:, : self.fits.shape[1]] = self.fits.toarray()
        return Profile(fits[0], fits[1], self.rates)


def learn_relations(
    graph: Graph,
    facts: dict[int, Ints],
    settings: Settings,
    seed: int,
    n_jobs: int | None,
    progress: str | None,
) -> dict[int, RoleModel]:
    """Learn every role of some relations, each from the ``facts`` given for it."""
    roles, pairs = graph.schema.roles, {}
    for relation, at in facts.items():
        for role in range(roles.first[relation], roles.first[relation + 1]):
            if roles.source[role] <= roles.target[role]:
                ends = graph.facts.arguments[at][:, [roles.source[role], roles.target[role]]]
                pairs[role] = (
                    np.unique(ends, axis=0) if graph.schema.arities[relation] > 2 else ends
                )
    return learn_targets(graph.adjacency, pairs, settings, seed, n_jobs, progress)


def learn_targets(
    graph: Adjacency,
    facts: dict[int, Ints],
    settings: Settings,
    seed: int,
    n_jobs: int | None,
    progress: str | None,
) -> dict[int, RoleModel]:
    """Learn some roles and their reverses. ``facts`` has the pairs of entities of each."""
    has_role = sparse.csr_matrix(
        (np.ones(len(graph.roles), np.float32), graph.roles, graph.offsets),
        shape=(len(graph.degrees), len(graph.reverse)),
    )
    n_holders = np.bincount(graph.roles, minlength=len(graph.reverse))
    fits = (
        (has_role.T @ has_role).multiply(1 / (n_holders + FIT_SMOOTHING)).tocsr().astype(np.float32)
    )
    largest_first = sorted(facts, key=lambda role: -len(facts[role]))
    tasks = [
        (
            graph,
            r,
            facts[r],
            [_rows(fits, own, graph.reverse[own]) for own in (r, graph.reverse[r])],
            settings,
            seed,
        )
        for r in largest_first
    ]
    learned = run_tasks(_learn_relation, tasks, n_jobs, progress)
    return {target.role: target for both in learned for target in both}


def _rows(matrix: sparse.csr_matrix, first: int, second: int) -> sparse.csr_matrix:
    """Return two rows. scipy's own indexing takes longer than mining a small relation does."""
    a, b = (np.arange(*matrix.indptr[row : row + 2]) for row in (first, second))
    at = np.append(a, b)
    parts = (
        matrix.data[at],
        matrix.indices[at],
        np.array([0, len(a), len(at)], matrix.indices.dtype),
    )
    return sparse.csr_matrix(parts, (2, matrix.shape[1]))


def _learn_relation(
    graph: Adjacency, role: int, pairs: Ints, fits: list[Any], settings: Settings, seed: int
) -> list[RoleModel]:
    rng = np.random.default_rng([seed, role])
    is_loop = pairs[:, 0] == pairs[:, 1]
    mined = rng.permutation(pairs[~is_loop])[: settings.n_mined_facts]
    n_paths = min(settings.n_paths, PATHS_PER_FACT * len(pairs))
    paths, n_met = mine_paths(graph, role, mined, settings.max_length, n_paths, draw_seed(rng))
    ends = [distinct(pairs[:, place]).astype(np.int64) for place in (0, 1)]
    targets, max_steps = [], max(2 * ALL_STEPS / max(len(graph.targets), 1), LEAST_STEPS)
    for place, sequences in enumerate([paths, reversed_paths(paths, graph.reverse)]):
        own = int(graph.reverse[role]) if place else role
        sources = rng.permutation(ends[place])[: settings.n_sources(len(pairs))]
        trie, _ = build_trie(sequences)
        rates = _rates(graph, pairs[:, :: 1 - 2 * place])
        search = Search(n_met, rates.base_rate)
        rules = estimate_rules(
            graph, trie, own, sources, search, settings.budget.step, draw_seed(rng), max_steps
        )
        rules = rules.only(np.flatnonzero(rules.support))  # the others give no evidence
        coverage = np.minimum(rules.support / max(len(sources) * rates.answers_per_source, 1), 1)
        rates = rates._replace(
            surest_rule=float(rules.adjusted.max()),
            explained=float((rules.adjusted * coverage).max()),
        )
        targets.append(RoleModel(own, rules, fits[place], rates))
    return targets


def _rates(graph: Adjacency, pairs: Ints) -> Rates:
    """Measure a role from its pairs of source and answer, but for what needs its rules."""
    n, n_sources = len(pairs), len(distinct(pairs[:, 0]))
    counts = np.unique(pairs[:, 1], return_counts=True)[1]
    return Rates(
        size=float(n),
        answers_per_source=n / max(n_sources, 1),
        sources_per_answer=n / max(len(counts), 1),
        self_loop_rate=float((pairs[:, 0] == pairs[:, 1]).sum() / (n_sources + 1)),
        base_rate=float(np.square(counts, dtype=float).sum() / max(n * n_sources, 1)),
        graph_facts=len(graph.targets) / 2,
        graph_entities=len(graph.degrees) - 1.0,
        graph_roles=float(len(graph.reverse)),
    )
