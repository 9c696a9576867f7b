"""False rows, made by corrupting true ones."""

import numpy as np
import pandas as pd

from skgaifman._graph import ConstraintChecker, Graph, Rows
from skgaifman._utils.arrays import distinct, groups, sort_keys
from skgaifman._utils.types import Flags, Ints

#: If nine in ten replacements give known facts, this many tries still fail once in a thousand.
MAX_TRIES = 64
#: The share of hard copies that ranked validation facts best. Copies that are near the fact did
#: harm: a model then learns to distrust near candidates.
HARD_SHARE = 0.6
#: After so many known facts, a hard copy takes any entity.
HARD_TRIES = 4


def corrupt(
    graph: Graph,
    facts: Rows,
    n_negatives: int,
    rng: np.random.Generator,
    checker: ConstraintChecker | None = None,
    withheld: Rows | None = None,
    hard_share: float = 0.0,
) -> Rows:
    """Copy each fact ``n_negatives`` times, each with one place given to a random entity.

    Places are taken in turn. The entity is of the place's declared type, and of the same part of
    a disjoint union. A copy that is known, or among the true rows ``withheld`` from the graph, is
    drawn again, and left out if it still is after ``MAX_TRIES``. A hard copy takes one of the
    distinct entities that the ``facts`` have at that place.
    """
    copies = facts.take(np.repeat(np.arange(len(facts.relations)), n_negatives))
    pending = np.arange(len(copies.relations))
    places = pending % graph.schema.arities[copies.relations]
    pool, starts, stops = _pools(graph, copies, places, checker)
    if hard_share:
        is_hard = rng.random(len(places)) < hard_share
        seen, firsts, lasts = _pools(graph, copies, places, checker, is_hard=True)
    for n_tries in range(MAX_TRIES):
        choices = rng.integers(starts[pending], stops[pending])
        copies.arguments[pending, places[pending]] = pool[choices]
        if hard_share and n_tries < HARD_TRIES:
            at = pending[is_hard[pending]]
            copies.arguments[at, places[at]] = seen[rng.integers(firsts[at], lasts[at])]
        drawn = copies.take(pending)
        pending = pending[graph.holds(drawn) | _is_among(drawn, withheld)]
        if not len(pending):
            return copies
    return copies.take(np.delete(np.arange(len(places)), pending))


def _pools(
    graph: Graph,
    copies: Rows,
    places: Ints,
    checker: ConstraintChecker | None,
    is_hard: bool = False,
) -> tuple[Ints, Ints, Ints]:
    """Return entities, and the stretch of them that each copy draws from."""
    n, own = len(graph.entities), copies.arguments[np.arange(len(places)), places]
    if not (is_hard or graph.annotations.in_parts or (checker and checker.types)):
        return np.arange(n), np.zeros_like(places), np.full_like(places, n)
    labels = np.concatenate([graph.entities.labels, copies.unseen])
    parts = np.zeros(len(labels), dtype=np.int64)
    if graph.annotations.in_parts:
        names = [label[0] if isinstance(label, tuple) else None for label in labels]
        parts = pd.factorize(pd.Series(names, dtype=object))[0]
    # A copy that has no other choice draws its own entity again, and so is left out.
    pools, starts, size = [own], np.arange(len(own)), len(own)
    stops = starts + 1
    for _, at in groups(sort_keys([copies.relations, places])):
        pool = distinct(own[at]) if is_hard else np.arange(n)
        pool = pool[np.argsort(parts[pool], kind="stable")]
        if checker:
            pool = pool[checker.allows(copies.relations[at[0]], places[at[0]], labels[pool])]
        first, last = (parts[pool].searchsorted(parts[own[at]] + step) for step in (0, 1))
        some = last > first
        starts[at[some]], stops[at[some]] = size + first[some], size + last[some]
        pools.append(pool)
        size += len(pool)
    return np.concatenate(pools), starts, stops


def _is_among(rows: Rows, others: Rows | None) -> Flags:
    if others is None:
        return np.zeros(len(rows.relations), dtype=bool)
    arguments = np.vstack([rows.arguments, others.arguments])
    keys = sort_keys([np.append(rows.relations, others.relations), *arguments.T])
    return np.isin(keys[: len(rows.relations)], keys[len(rows.relations) :])
