"""Twins: facts that are stored twice, once in each direction."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from skgaifman._utils.arrays import ranges, sort_keys
from skgaifman._utils.types import Ints

#: Two relations are twins if at least this share of each one's facts is reversed in the other.
#: Below it, lone facts are common enough that finding their twins is a real task.
TWIN_SHARE = 0.95
#: Fewer facts than this can mirror each other by chance.
MIN_TWINS = 4


def twin_groups(relations: Ints, arguments: Ints, arities: Ints) -> Ints:
    """Return a number for each of some distinct facts, which twins share and no others do.

    A fact that is missing from such a graph lacks its twin too, so twins are held out together.
    """
    n = len(relations)
    pairs = arguments[:, [0, min(arguments.shape[1] - 1, 1)]]
    at = np.flatnonzero((arities[relations] == 2) & (pairs[:, 0] != pairs[:, 1]))
    size = int(pairs.max(initial=0)) + 1
    forward, backward = (pairs[at, p].astype(np.int64) * size + pairs[at, 1 - p] for p in (0, 1))
    order = np.argsort(forward)
    starts, stops = (forward[order].searchsorted(backward, side) for side in ("left", "right"))
    first, second = np.repeat(at, stops - starts), at[order[ranges(starts, stops)]]
    own, other = relations[first], relations[second]
    _, which, counts = np.unique(sort_keys([own, other]), return_inverse=True, return_counts=True)
    sizes = np.bincount(relations[at], minlength=len(arities))
    needed = np.maximum(TWIN_SHARE * np.maximum(sizes[own], sizes[other]), MIN_TWINS)
    kept = counts[which] >= needed
    links = sparse.coo_matrix((np.ones(kept.sum(), np.int8), (first[kept], second[kept])), (n, n))
    return connected_components(links, directed=False)[1]
