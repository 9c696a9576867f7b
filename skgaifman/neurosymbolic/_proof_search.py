"""Backward chaining with soft unification: the cheapest proof of every answer to a goal.

A unification costs the squared distance of two embeddings, and a proof the sum of those. The search
needs no gradient, as only the best proof gets one.
"""

from typing import NamedTuple

import numpy as np

from skgaifman._utils.kernels import inline, kernel
from skgaifman._utils.types import Floats, Int, Ints
from skgaifman.neurosymbolic._links import Links

#: A dearer proof is given up. Its score would be below .00005.
MAX_COST = 10.0
NONE = -1


class Chains(NamedTuple):
    """The bodies of rules, as steps from the known entity to the answer."""

    lengths: Ints
    symbols: Ints  # (n_chains, most steps)
    directions: Ints


class Costs(NamedTuple):
    """What it costs to unify."""

    symbols: Floats  # (all symbols, the symbols of facts)
    neighbors: Ints  # (n_entities, k): the only entities with which each may unify
    entities: Floats  # (n_entities, k)


class Goals(NamedTuple):
    """Patterns, each with the rules to try."""

    sources: Ints
    hidden: Ints  # a fact that no proof may use, or NONE
    chains: Ints  # (n_goals, n_tried)
    costs: Floats  # of unifying with the head of each


class Proofs(NamedTuple):
    """The best proof for each goal and entity. All else is undefined where it costs `MAX_COST`."""

    costs: Floats
    chains: Ints
    links: Ints  # by step; NONE past the last
    pairs: Ints  # before each step and after the last: a flat index into the neighbours, or 0


class _Workspace(NamedTuple):
    bound: Floats  # by entity: the cost of binding the current variable to it
    unified: Floats  # the same, once it may stand for a neighbour
    beam: Ints
    links: Ints  # by step and entity: what gave the cost
    pairs: Ints


def search(links: Links, chains: Chains, costs: Costs, goals: Goals, beam: int) -> Proofs:
    """Prove each goal for every entity, keeping ``beam`` bindings of each variable."""
    n, depth = len(costs.neighbors), chains.symbols.shape[1]
    shape = len(goals.sources), n
    work = _Workspace(
        *np.empty((2, n), np.float32),
        np.empty(beam + 1, np.int64),
        *np.empty((2, depth + 1, n), np.int64),  # type: ignore[call-arg]
    )
    found = Proofs(
        np.full(shape, MAX_COST, np.float32),
        np.empty(shape, np.int32),
        np.empty((*shape, depth), np.int32),
        np.empty((*shape, depth + 1), np.int32),
    )
    _search(links, chains, costs, goals, work, found)
    return found


@kernel
def _search(
    links: Links, chains: Chains, costs: Costs, goals: Goals, work: _Workspace, found: Proofs
) -> None:
    """Each step of each rule costs a pass over the entities, and over the links of the beam."""
    for goal in range(len(goals.sources)):
        for tried in range(goals.chains.shape[1]):
            chain = goals.chains[goal, tried]
            work.bound[:] = MAX_COST
            work.bound[goals.sources[goal]] = goals.costs[goal, tried]
            for step in range(chains.lengths[chain]):
                _unify_entities(costs, work, step)
                _unify_facts(links, chains, costs, work, chain, step, goals.hidden[goal])
            _unify_entities(costs, work, chains.lengths[chain])
            for entity in range(len(work.unified)):
                if work.unified[entity] < found.costs[goal, entity]:
                    found.costs[goal, entity] = work.unified[entity]
                    found.chains[goal, entity] = chain
                    _trace(links, costs, work, found, goal, entity, chains.lengths[chain])


@inline
def _unify_entities(costs: Costs, work: _Workspace, step: Int) -> None:
    """Let each bound entity stand for its neighbours."""
    work.unified[:] = MAX_COST
    k = costs.neighbors.shape[1]
    for entity in range(len(work.bound)):
        if work.bound[entity] < MAX_COST:
            for at in range(k):
                other, cost = costs.neighbors[entity, at], costs.entities[entity, at]
                if work.bound[entity] + cost < work.unified[other]:
                    work.unified[other] = work.bound[entity] + cost
                    work.pairs[step, other] = entity * k + at


@inline
def _unify_facts(
    links: Links, chains: Chains, costs: Costs, work: _Workspace, chain: Int, step: Int, hidden: Int
) -> None:
    """Unify one atom with the facts of the cheapest entities, which binds the next variable."""
    size = 0
    for entity in range(len(work.unified)):  # an insertion sort, whose last place is spare
        if work.unified[entity] < MAX_COST:
            at = size
            while at and work.unified[entity] < work.unified[work.beam[at - 1]]:
                work.beam[at] = work.beam[at - 1]
                at -= 1
            work.beam[at], size = entity, min(size + 1, len(work.beam) - 1)
    work.bound[:] = MAX_COST
    symbol, direction = chains.symbols[chain, step], chains.directions[chain, step]
    for entity in work.beam[:size]:
        key = 2 * entity + direction
        for link in range(links.offsets[key], links.offsets[key + 1]):
            cost = work.unified[entity] + costs.symbols[symbol, links.symbols[link]]
            if cost < work.bound[links.targets[link]] and links.facts[link] != hidden:
                work.bound[links.targets[link]] = cost
                work.links[step, links.targets[link]] = link


@inline
def _trace(
    links: Links, costs: Costs, work: _Workspace, found: Proofs, goal: Int, answer: Int, length: Int
) -> None:
    """Write down the way to an answer, from its end."""
    found.links[goal, answer, :], found.pairs[goal, answer, :] = NONE, 0
    entity = answer
    for step in range(length, -1, -1):
        found.pairs[goal, answer, step] = pair = work.pairs[step, entity]
        if step:
            link = work.links[step - 1, pair // costs.neighbors.shape[1]]
            found.links[goal, answer, step - 1], entity = link, links.sources[link]
