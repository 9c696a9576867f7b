"""Evidence from rules with a constant, counted as each query needs them."""

from typing import Any

import numpy as np

from skgaifman._graph import Adjacency, group_of, weight_of
from skgaifman._utils.kernels import inline, mix, picked, spread, subkernel
from skgaifman._utils.sparse_set import slot_of
from skgaifman._utils.types import Int, Ints
from skgaifman.evidence.structure._buffers import FeatureBuffer, Query, Totals, add, row_of
from skgaifman.evidence.structure._traits import list_traits

#: Holders added to each trait, so that a rare one does not make a sure rule.
SMOOTHING = 4
#: Samples taken of one entity's traits, of the source's answers, and of another's answers.
MAX_TRAITS = 128
MAX_ANSWERS = 32
MIN_HOLDERS = 8


@inline
def _count_answers(
    graph: Adjacency, query: Query, trait: Int, quota: Int, key: Any, counts: Totals
) -> tuple[Int, Int]:
    """Count the answers of a trait's other holders; return how many were asked, and had any."""
    counts.slots.size[0] = n_asked = n_active = 0
    holders = spread(graph.sizes[trait], quota, key)
    for h in range(holders[0]):
        holder = graph.targets[picked(holders, graph.starts[trait], h)]
        if holder != query.source:
            group = group_of(graph, holder, query.role)
            answers = spread(graph.sizes[group], MAX_ANSWERS, mix(key, h))
            for i in range(answers[0]):
                link = picked(answers, graph.starts[group], i)
                add(counts, graph.targets[link], weight_of(graph, link))
            n_asked, n_active = n_asked + 1, n_active + (answers[0] > 0)
    return n_asked, n_active


@subkernel
def add_constants(
    graph: Adjacency, query: Query, budget: Int, traits: Ints, counts: Totals, buffer: FeatureBuffer
) -> None:
    """For each trait of the source, note what share of its other holders has each answer."""
    n_traits = list_traits(graph, query.source, MAX_TRAITS, query.key, traits)
    quota = max(budget // max(n_traits, 1), MIN_HOLDERS)
    for at in range(n_traits):
        asked, active = _count_answers(graph, query, traits[at], quota, mix(query.key, at), counts)
        of_all = np.float32(1 / (asked + SMOOTHING))
        of_active = np.float32(1 / (active + SMOOTHING))
        each = np.float32(1 / n_traits)
        for slot in range(counts.slots.size[0]):
            row = row_of(buffer, counts.slots.keys[slot])
            share, active_share = counts.values[slot] * of_all, counts.values[slot] * of_active
            row.constant_second = max(row.constant_second, min(row.constant_best, share))
            row.constant_best = max(row.constant_best, share)
            row.constant_squares += share * share
            row.constant_mean += share * each
            row.constant_active_best = max(row.constant_active_best, active_share)
            row.constant_active_mean += active_share * each


@subkernel
def profile_answers(graph: Adjacency, query: Query, traits: Ints, profile: Totals) -> Int:
    """Set ``profile`` to the share of the known answers with each trait; return the work done."""
    profile.slots.size[0] = total = 0
    answers = spread(graph.sizes[query.answers], MAX_ANSWERS, query.key)
    for i in range(answers[0]):
        answer = np.int64(graph.targets[picked(answers, graph.starts[query.answers], i)])
        for at in range(list_traits(graph, answer, MAX_TRAITS, mix(query.key, i), traits)):
            if traits[at] != query.answers:
                add(profile, traits[at], 1 / answers[0])
                total += 1
    return total


@inline
def _answer_share(graph: Adjacency, query: Query, trait: Int, of_answers: float) -> Any:
    """Return what share of a trait's holders, but for the candidate, are known answers."""
    others = np.int64(graph.sizes[trait]) - 1
    # Where answers were sampled, one hit stands for many, and so must the smoothing.
    n_answers: Int = graph.sizes[query.answers]
    smoothing = SMOOTHING * max(n_answers / MAX_ANSWERS, 1) ** 0.5
    return np.float32(min(of_answers * n_answers, others) / (others + smoothing))


@subkernel
def add_mirrors(
    graph: Adjacency,
    query: Query,
    budget: Int,
    traits: Ints,
    profile: Totals,
    buffer: FeatureBuffer,
) -> None:
    """For each trait of a known answer, note for its holders what share of them are answers."""
    total = profile_answers(graph, query, traits, profile)
    n_sampled = min(np.int64(graph.sizes[query.answers]), MAX_ANSWERS)
    for slot in range(profile.slots.size[0]):
        trait, of_answers = profile.slots.keys[slot], profile.values[slot]
        share = _answer_share(graph, query, trait, of_answers)
        quota = max(int(budget * of_answers * n_sampled / total), MIN_HOLDERS)
        holders = spread(graph.sizes[trait], quota, mix(query.key, slot))
        for h in range(holders[0]):
            row = row_of(buffer, graph.targets[picked(holders, graph.starts[trait], h)])
            row.mirror_best = max(row.mirror_best, share)


@subkernel
def finish_mirrors(
    graph: Adjacency, query: Query, candidate: Int, traits: Ints, profile: Totals, row: Any
) -> None:
    """Count the same rules from a candidate's own traits, which misses none of a large group."""
    if profile.slots.size[0] == 0:
        return
    n_traits = list_traits(graph, candidate, MAX_TRAITS, query.key, traits)
    best = np.float32(0)
    for at in range(n_traits):
        slot = slot_of(profile.slots, traits[at])
        if slot >= 0:
            share = _answer_share(graph, query, traits[at], profile.values[slot])
            row.mirror_second = max(row.mirror_second, min(best, share))
            best = max(best, share)
            row.mirror_squares += share * share
            row.mirror_mean += share / n_traits
            row.mirror_overlap += profile.values[slot] / n_traits
    row.mirror_best = max(row.mirror_best, best)
