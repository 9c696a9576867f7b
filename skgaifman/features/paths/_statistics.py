"""The values of a block of columns, for a batch of rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from skgaifman._utils.arrays import distinct
from skgaifman._utils.types import Floats, Ints
from skgaifman.features.paths._blocks import OF_NUMBERS, OF_PAIRS, Block
from skgaifman.features.paths._kernels import LATEST_COUNT, LATEST_SUM, LEAST, MOST
from skgaifman.features.paths._substructures import Substructures, count_chains
from skgaifman.features.paths._walker import Reach, Walker

#: A training row sees the labels of the other folds, as with scikit-learn's TargetEncoder.
N_FOLDS = 10


def compute_all(walker: Walker, blocks: Sequence[Block]) -> list[Any]:
    """Return the values of some blocks. Each path is walked and tallied once."""
    wanted: dict[Any, list[Ints]] = {}
    for block in (block for block in blocks if block.statistic in OF_NUMBERS):
        wanted.setdefault(block[:2], []).append(block.items)
    found = {}
    for at in sorted(range(len(blocks)), key=lambda at: blocks[at].key()):
        if attributes := wanted.pop(blocks[at][:2], None):
            walker.tally(walker.reach(*blocks[at][:2]), distinct(np.concatenate(attributes)))
        found[at] = compute(walker, blocks[at])
    return [found[at] for at in range(len(blocks))]


def compute(walker: Walker, block: Block) -> Any:
    """Return an array, with NaN where there is nothing to sum up, or else a CSR matrix."""
    with np.errstate(invalid="ignore", divide="ignore"):
        values = _values(walker, walker.reach(block.place, block.path), block)
    return values[:, None] if values.ndim == 1 else values


def _values(walker: Walker, reach: Reach, block: Block) -> Any:
    if block.statistic in OF_NUMBERS:
        return _of_numbers(walker, reach, block)
    if block.statistic in OF_PAIRS:
        return _of_pair(walker, reach, block)
    walks = reach.walks
    match block.statistic:
        case "count":
            return reach.total(in_window(reach, block, walks.counts))
        case "distinct":
            return np.diff(reach.matrix(walks.counts, walks.nodes, walker.n_nodes).indptr) * 1.0
        case "since last" | "since first":
            return _extreme_age(reach, np.fmin if block.statistic == "since last" else np.fmax)
        case "count of":
            return _by_item(reach, block, in_window(reach, block, walks.counts))
        case "share":
            masses = in_window(reach, block, walks.masses)
            return _by_item(
                reach, block, masses / np.maximum(reach.total(masses), 1e-300)[reach.rows]
            )
        case "label count" | "label mean" | "label share":
            return _of_labels(walker, reach, block)
        case "word":
            is_known = sparse.diags(np.diff(walks.offsets).astype(np.float64))
            return sparse.csr_matrix(is_known @ walker.starts.words[:, block.items])
        case "ring":
            closing = Substructures.of(walker, block).closing(block.length)
            return closing.total(closing.walks.counts) / 2
        case "chain":
            return count_chains(walker, block)
        case "date":
            return walker.clock.times
    raise ValueError(f"unknown statistic {block.statistic!r}")


def in_window(reach: Reach, block: Block, weights: Floats) -> Floats:
    """Return the weights of the entries in a block's window, and 0 for the others."""
    return weights if block.window < 0 else weights * (reach.walks.windows <= block.window)


def _by_item(reach: Reach, block: Block, weights: Floats) -> sparse.csr_matrix:
    columns = pd.Index(block.items).get_indexer(reach.walks.nodes)
    return reach.matrix(weights, columns, len(block.items))


def _extreme_age(reach: Reach, extreme: np.ufunc) -> Floats:
    ages, found = reach.walks.ages, np.full(reach.n_rows, np.nan)
    extreme.at(found, reach.rows, np.where(np.isfinite(ages), ages, np.nan))
    return found


def _of_numbers(walker: Walker, reach: Reach, block: Block) -> Floats:
    tally = walker.tally(reach, block.items)
    sums, counts = tally.sums[:, block.window], tally.counts[:, block.window]
    match block.statistic:
        case "mean":
            return sums / counts
        case "sum":
            return sums
        case "missing":
            return 1 - counts / reach.total(in_window(reach, block, reach.walks.counts))[:, None]
        case "latest":
            return tally.extremes[:, LATEST_SUM] / tally.extremes[:, LATEST_COUNT]
    extremes = tally.extremes[:, LEAST if block.statistic == "min" else MOST]
    return np.where(counts > 0, extremes, np.nan)


def _of_pair(walker: Walker, reach: Reach, block: Block) -> Floats:
    """Count the ways in which two walks meet, or give the chance that two random ones do."""
    return reach.total(meetings(walker, reach, block))


def meetings(walker: Walker, reach: Reach, block: Block) -> Floats:
    """Return what each entry adds to a statistic of a pair."""
    other, field = walker.reach(*block.other), "counts" if block.statistic == "shared" else "masses"
    theirs = other.matrix(getattr(other.walks, field), other.walks.nodes, walker.n_nodes)
    weights = in_window(reach, block, getattr(reach.walks, field))
    if not len(weights):
        return weights
    return weights * np.asarray(theirs[reach.rows, reach.walks.nodes]).ravel()


def _of_labels(walker: Walker, reach: Reach, block: Block) -> Any:
    """Sum up the training labels at the ends of the walks, without those of the row's fold."""
    labels, walks = walker.network.labels[block.place], reach.walks
    weights = walks.counts if block.statistic == "label count" else walks.masses
    ends = sparse.csr_matrix((weights, walks.nodes, walks.offsets), (reach.n_rows, walker.n_nodes))
    found, width = (ends @ labels).tocoo(), labels.shape[1] // N_FOLDS
    kept = found.col // width != walker.starts.folds[found.row]
    cells = found.data[kept], (found.row[kept], found.col[kept] % width)
    sums = sparse.csr_matrix(cells, (reach.n_rows, width))
    totals = sums[:, -1].toarray()[:, 0]  # the last column counts
    if block.statistic == "label count":
        return totals
    if block.statistic == "label mean":
        return sums[:, 0].toarray()[:, 0] / totals
    reached = np.maximum(reach.total(weights), 1e-300)
    return sparse.csr_matrix(sparse.diags(1 / reached) @ sums[:, block.items])


def label_matrix(
    nodes: Ints, folds: Ints, y: Ints | Floats, n_classes: int, n_nodes: int
) -> sparse.csr_matrix:
    """Sum the labels of the training rows by node. A fold has a column for each class, or one for
    a number, and then one that counts."""
    width, is_known = max(n_classes, 1) + 1, nodes >= 0
    nodes, starts, y = nodes[is_known], folds[is_known].astype(np.int64) * width, y[is_known]
    ones = np.ones(len(nodes))
    values, columns = (ones, starts + y.astype(np.int64)) if n_classes else (y, starts)
    places = np.tile(nodes, 2), np.append(columns, starts + width - 1)
    return sparse.csr_matrix((np.append(values, ones), places), (n_nodes, N_FOLDS * width))
