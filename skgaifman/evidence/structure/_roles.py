"""All that is learned from a graph before the base model: paths, confidences and profiles."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from skgaifman._utils.arrays import distinct
from skgaifman._utils.checks import draw_seed
from skgaifman._utils.parallel import run_tasks
from skgaifman._utils.types import Ints
from skgaifman.evidence.structure._ends import Profile
from skgaifman.evidence.structure._settings import Settings
from skgaifman.graph import Adjacency, Graph
from skgaifman.rules import PathRules, build_trie, estimate_rules, mine_paths, reversed_paths

#: Entities added to each role, so that a rare one does not make a sure fit.
FIT_SMOOTHING = 2


class RoleModel(NamedTuple):
    """What is known about one role that queries ask for."""

    role: int
    rules: PathRules
    fits: sparse.csr_matrix  # two rows, as `Profile` has them
    rates: tuple[float, float, float, float]  # the rest of `Profile`

    def profile(self, n_roles: int) -> Profile:
        """Spell out the profile for a graph that may have more roles than were learned."""
        fits = np.zeros((2, n_roles), dtype=np.float32)
        fits[:, : self.fits.shape[1]] = self.fits.toarray()
        return Profile(fits[0], fits[1], *self.rates)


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
    fits = (has_role.T @ has_role).multiply(1 / (n_holders + FIT_SMOOTHING)).tocsr()
    largest_first = sorted(facts, key=lambda role: -len(facts[role]))
    tasks = [
        (graph, r, facts[r], fits[[r, graph.reverse[r]]], settings, seed) for r in largest_first
    ]
    learned = run_tasks(_learn_relation, tasks, n_jobs, progress)
    return {target.role: target for both in learned for target in both}


def _learn_relation(
    graph: Adjacency, role: int, pairs: Ints, fits: sparse.csr_matrix, settings: Settings, seed: int
) -> list[RoleModel]:
    rng = np.random.default_rng([seed, role])
    is_loop = pairs[:, 0] == pairs[:, 1]
    mined = rng.permutation(pairs[~is_loop])[: settings.n_mined_facts]
    paths = mine_paths(graph, role, mined, settings.max_length, settings.n_paths, draw_seed(rng))
    ends = [distinct(pairs[:, place]).astype(np.int64) for place in (0, 1)]
    targets = []
    for place, sequences in enumerate([paths, reversed_paths(paths, graph.reverse)]):
        own = int(graph.reverse[role]) if place else role
        sources = rng.permutation(ends[place])[: settings.n_sources(len(pairs))]
        trie, _ = build_trie(sequences)
        rules = estimate_rules(graph, trie, own, sources, settings.budget.step, draw_seed(rng))
        per_end = [len(pairs) / max(len(end), 1) for end in (ends[place], ends[1 - place])]
        loop_rate = is_loop.sum() / (len(ends[place]) + 1)
        rates = float(len(pairs)), per_end[0], per_end[1], float(loop_rate)
        targets.append(RoleModel(own, rules, fits[[place, 1 - place]].astype(np.float32), rates))
    return targets
