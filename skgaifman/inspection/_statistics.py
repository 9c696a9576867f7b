"""Tables that describe facts, and predictions."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from skgaifman._graph import (
    PADDING,
    KnowledgeBase,
    count_overlaps,
    count_values,
    graph_of,
    table_of,
)
from skgaifman._utils.arrays import groups, sort_keys
from skgaifman._utils.types import Fact, Facts

#: A suggested constraint has at least so many cases, and at most this share of exceptions.
MIN_CASES, MAX_EXCEPTIONS = 10, 0.05
#: In a dense graph most relations exclude each other, so only so many pairs are suggested.
MAX_EXCLUSIVE = 20


def degrees(facts: Facts) -> pd.Series:
    """Return at how many places of facts each entity stands."""
    table = table_of(KnowledgeBase(facts))
    index = pd.Index(table.entities.labels, dtype=object, tupleize_cols=False)
    return pd.Series(np.bincount(table.arguments[table.arguments != PADDING]), index, name="degree")


def relation_table(facts: Facts) -> pd.DataFrame:
    """Return each relation's ``arity``, and its numbers of ``facts``, ``heads`` and ``tails``."""
    table, rows = table_of(KnowledgeBase(facts)), []
    for code, at in groups(table.relations):
        arity, own = table.schema.arities[code], table.arguments[at]
        ends = [len(np.unique(own[:, place])) if place < arity else 0 for place in (0, 1)]
        rows.append((table.schema.relations.labels[code], arity, len(at), *ends))
    frame = pd.DataFrame(rows, columns=["relation", "arity", "facts", "heads", "tails"])
    return frame.sort_values("facts", ascending=False, kind="stable", ignore_index=True)


def inverse_leakage(train: Facts, test: Facts = None, *, min_share: float = 0.5) -> pd.DataFrame:
    """Find binary relations whose facts a training fact between the same two entities gives away.

    Parameters
    ----------
    train : facts
    test : facts or None, default=None
        None asks it of ``train``'s own facts, which tells what a random split would leak.
    min_share : float, default=0.5
        List a pair of relations if one gives away at least this share of the other's facts.

    Returns
    -------
    pairs : DataFrame
        ``relation``, ``given_by``, ``how`` ("inverse" or "same pair"), ``facts`` and ``share``.

    Examples
    --------
    >>> inverse_leakage([("ada", "parent_of", "ben")], [("ben", "child_of", "ada")])
       relation   given_by      how  facts  share
    0  child_of  parent_of  inverse      1    1.0
    """
    known = table_of(KnowledgeBase(train))
    asked = known if test is None else table_of(KnowledgeBase(test))
    both = known.concatenate(asked)
    names, pairs = both.schema.relations.labels, both.arguments[:, [0, min(both.width - 1, 1)]]
    # A self-loop is its own inverse, which gives nothing away.
    usable = (both.schema.arities[both.relations] == 2) & (pairs[:, 0] != pairs[:, 1])
    is_asked = np.arange(len(both)) >= len(known)
    codes = np.unique(sort_keys(np.vstack([pairs, pairs[:, ::-1]]).T), return_inverse=True)[1]

    def by_pair(rows: Any, shift: int) -> sparse.csr_matrix:
        at = np.flatnonzero(rows & usable)
        cells = both.relations[at], codes[at + shift]
        return sparse.csr_matrix((np.ones(len(at), np.int64), cells), (len(names), len(codes)))

    sizes, found = np.bincount(both.relations[is_asked]), []
    for how, shift in (("inverse", len(both)), ("same pair", 0)):
        hits = (by_pair(is_asked, 0) @ by_pair(~is_asked, shift).T).tocoo()
        for r, s, n in zip(hits.row, hits.col, hits.data, strict=True):
            if n >= min_share * sizes[r] and (shift or r != s or test is not None):
                found.append((names[r], names[s], how, n, n / sizes[r]))
    frame = pd.DataFrame(found, columns=["relation", "given_by", "how", "facts", "share"])
    return frame.sort_values(["facts", "share"], ascending=False, kind="stable", ignore_index=True)


def suggest_constraints(facts: Facts) -> pd.DataFrame:
    """Find undeclared functional and exclusive constraints that a graph nearly obeys.

    Two binary relations are compared only if one of them mostly joins heads and tails of the other.

    Returns
    -------
    constraints : DataFrame
        ``constraint`` ("functional" or "exclusive"), ``relation``, the ``other`` one or None, the
        ``cases`` that could have broken it, and the ``exceptions`` that do.

    Examples
    --------
    >>> suggest_constraints([(f"p{i}", "born_in", f"city{i % 3}") for i in range(20)])
       constraint relation other  cases  exceptions
    0  functional  born_in  None     20           0
    """
    graph, declared = graph_of(facts := KnowledgeBase(facts)), set(facts.constraints.functional)
    names, arities = graph.schema.relations.labels, graph.schema.arities
    sizes, rows = np.bincount(graph.facts.relations), []
    pairs: dict[frozenset[int], Any] = {}
    overlaps, firsts = count_overlaps(graph.adjacency), graph.schema.roles.first[:-1]
    relations, ends = graph.facts.relations, graph.facts.arguments.T[:2]
    for r in np.flatnonzero(arities > 1).tolist():
        n_cases, n_single, _ = counts = count_values(graph, r, arities[r] - 1)
        is_rare = n_cases - n_single <= MAX_EXCEPTIONS * n_cases
        if n_cases >= MIN_CASES and is_rare and counts.is_usually_one and names[r] not in declared:
            rows.append(("functional", names[r], None, n_cases, n_cases - n_single))
    for r in np.flatnonzero(arities == 2).tolist():
        shared, expected = (counts[firsts] for counts in overlaps.of(firsts[r]))
        # The facts of each other relation whose head and tail also stand so in this one
        fits = np.all([np.isin(own, own[relations == r]) for own in ends], axis=0)
        n = np.bincount(relations[fits], minlength=len(sizes)) * (arities == 2)
        n[r], shared = 0, shared.astype(int)
        # A few shared pairs are exceptions only if both relations could share many more.
        is_rare = shared <= MAX_EXCEPTIONS * np.minimum(n, sizes[r])
        is_rare &= shared <= np.maximum(expected / 2, 1)
        for s in np.flatnonzero(is_rare & (n >= np.maximum(MIN_CASES, sizes / 2))).tolist():
            found = expected[s], ("exclusive", names[min(r, s)], names[max(r, s)], n[s], shared[s])
            if sizes[r] >= MIN_CASES and found[0] > pairs.get(frozenset((r, s)), (0,))[0]:
                pairs[frozenset((r, s))] = found
    rows.sort(key=lambda row: -row[3])
    rows += [row for _, row in sorted(pairs.values(), key=lambda p: -p[0])[:MAX_EXCLUSIVE]]
    titles = ["constraint", "relation", "other", "cases", "exceptions"]
    return pd.DataFrame(rows, columns=titles, dtype=object).astype(dict.fromkeys(titles[3:], int))


def reliability(y_true: Any, probabilities: Any, n_bins: int) -> pd.DataFrame:
    """Return the ``size``, the mean ``predicted`` and the share ``true`` of equally wide bins."""
    true, predicted = np.asarray(y_true, float), np.asarray(probabilities)
    frame = pd.DataFrame({"true": true, "predicted": predicted})
    if frame.empty or not (frame.predicted.between(0, 1) & frame.true.isin([0, 1])).all():
        raise ValueError("Give a 0 or a 1, and a probability, for each of at least one row.")
    bins = frame.groupby(np.minimum(frame.predicted * n_bins // 1, n_bins - 1))
    return bins.mean().assign(size=bins.size()).reset_index(drop=True)


def calibration_error(y_true: Any, probabilities: Any, *, n_bins: int = 10) -> float:
    """Return how far probabilities are from the share of true rows, on average over the rows.

    Examples
    --------
    >>> calibration_error([1, 1, 1, 0], [0.5, 0.5, 0.5, 0.5])
    0.25
    """
    bins = reliability(y_true, probabilities, n_bins)
    return float(np.average(abs(bins.true - bins.predicted), weights=bins["size"]))


def quality_table(ranks: pd.DataFrame, mirrored: Collection[Fact] = ()) -> pd.DataFrame:
    """Sum up `KBCompletionScorer.ranks` for each relation, after a first row for all.

    If some facts are ``mirrored`` in the training facts, they and the rest get a row each.
    """
    parts = sorted(ranks.groupby("relation", sort=False), key=lambda part: -len(part[1]))
    if (is_given := ranks.fact.isin(set(mirrored))).any():
        parts[:0] = ("(given away by a mirror)", ranks[is_given]), ("(the rest)", ranks[~is_given])
    return pd.DataFrame(
        {
            "relation": name,
            "facts": part.fact.nunique(),
            "mrr": (1 / part["rank"]).mean(),
            **{f"hits@{n}": (part["rank"] <= n).mean() for n in (1, 10)},
        }
        for name, part in [("(all)", ranks), *parts]
        if len(part)
    )


def own_quality(model: Any) -> pd.DataFrame | None:
    """Return `quality_table` for the facts that a ranker held out, or None for another model."""
    if (quality := getattr(model, "relation_quality_", None)) is None or not quality.held_out.any():
        return None
    measures = ["mrr", "hits@1", "hits@10"]
    table = quality[quality.held_out > 0][["relation", "held_out", *measures]]
    table = table.rename(columns={"held_out": "facts"})
    overall = "(all)", table.facts.sum(), *np.average(table[measures], 0, table.facts)
    rows = table.sort_values("facts", ascending=False, kind="stable").itertuples(index=False)
    return pd.DataFrame([overall, *rows], columns=table.columns)
