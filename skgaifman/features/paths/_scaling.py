"""Putting columns on a scale that any model can take."""

import warnings

import numpy as np

from skgaifman._utils.types import Floats

#: Beyond about so many standard deviations, a value grows only as its logarithm.
TAIL = 3.0
#: The share at each end that must not set a column's scale.
EXTREMES = 0.01


def center_and_spread(values: Floats) -> tuple[Floats, Floats]:
    """Return the mean and the standard deviation of each column's known values."""
    with warnings.catch_warnings(action="ignore"):  # of a column that has none
        centers = np.nan_to_num(np.nanmean(values, axis=0, dtype=np.float64))
        spreads = np.nan_to_num(np.nanstd(values, axis=0, dtype=np.float64))
    # A spread that is only the rounding of equal values must not be blown up.
    return centers, np.where(spreads > 1e-9 * np.maximum(np.abs(centers), 1), spreads, np.inf)


def robust_center_and_spread(values: Floats) -> tuple[Floats, Floats]:
    """Do the same without the extremes, where the other values differ."""
    ordered, n_known = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0)
    n_extreme, columns = (EXTREMES * n_known).astype(np.int64), np.arange(values.shape[1])
    bounds = ordered[n_extreme, columns], ordered[n_known - 1 - n_extreme, columns]
    (centers, spreads), plain = center_and_spread(values.clip(*bounds)), center_and_spread(values)
    is_flat = np.isinf(spreads)
    return np.where(is_flat, plain[0], centers), np.where(is_flat, plain[1], spreads)


def standardised(values: Floats, given: tuple[Floats, Floats] | None = None) -> Floats:
    """Centre and scale columns, and draw in their tails. A missing value becomes 0, the mean."""
    centers, spreads = given or center_and_spread(values)
    scores = np.nan_to_num((values - centers) / (TAIL * spreads))
    return (TAIL * np.arcsinh(scores)).astype(np.float32)
