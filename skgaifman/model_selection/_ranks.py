"""Filtered ranks."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skgaifman._graph import PADDING, Table, argument_columns
from skgaifman._utils.arrays import groups, sort_keys, stable_order
from skgaifman._utils.parallel import slices
from skgaifman._utils.types import Floats, Ints, Labels

#: The share of tied rivals that counts as ahead of the answer.
TIE_RULES = {"average": 0.5, "optimistic": 0.0, "pessimistic": 1.0}
#: Scores held at once, which bounds memory whatever the size of the test set.
SCORES_AT_ONCE = 2**23


class Ranked(NamedTuple):
    """The answers at one place of some rows."""

    rows: Ints
    patterns: Ints  # equal for rows that answer the same pattern
    ranks: Floats


def rank_place(
    score: Callable[[Labels], Floats], truth: Table, rows: Ints, place: int, ties: str
) -> Ranked:
    """Rank the entity at ``place`` of some rows of ``truth`` among all of its entities.

    ``score`` maps patterns to a matrix over those entities. The other answers that ``truth``
    holds for a pattern are no rivals. Each distinct pattern is scored once.
    """
    answers = truth.arguments[:, place]
    rows = rows[answers[rows] != PADDING]
    keys = sort_keys([truth.relations, *np.delete(truth.arguments, place, axis=1).T])
    order = stable_order(keys)
    sorted_keys = keys[order]
    queries = list(groups(keys[rows]))
    ranks = np.empty(len(rows))
    for part in slices(len(queries), SCORES_AT_ONCE // len(truth.entities)):
        patterns = truth.to_array(rows[[asked[0] for _, asked in queries[part]]])
        patterns[:, argument_columns(truth.width)[place]] = ...
        for scores, (key, asked) in zip(score(patterns), queries[part], strict=True):
            known = order[slice(*sorted_keys.searchsorted([key, key + 1]))]
            filtered = scores[np.unique(answers[known])]
            for at in asked:
                ranks[at] = _rank(scores[answers[rows[at]]], scores, filtered, TIE_RULES[ties])
    return Ranked(rows, keys[rows], ranks)


def _rank(own: float, scores: Floats, filtered: Floats, tied_share: float) -> float:
    ahead = np.count_nonzero(scores > own) - np.count_nonzero(filtered > own)
    tied = np.count_nonzero(scores == own) - np.count_nonzero(filtered == own)
    return float(1 + ahead + tied_share * tied)
