"""Putting columns on a scale that any model can take."""

import warnings

import numpy as np

from skgaifman._utils.types import Floats

#: Beyond about so many standard deviations, a value grows only as its logarithm.
TAIL = 3.0


def center_and_spread(values: Floats) -> tuple[Floats, Floats]:
    """Return the mean and the standard deviation of each column's known values."""
    with warnings.catch_warnings(action="ignore"):  # of a column that has none
        centers = np.nan_to_num(np.nanmean(values, axis=0, dtype=np.float64))
        spreads = np.nan_to_num(np.nanstd(values, axis=0, dtype=np.float64))
    # A spread that is only the rounding of equal values must not be blown up.
    return centers, np.where(spreads > 1e-9 * np.maximum(np.abs(centers), 1), spreads, np.inf)


def standardised(values: Floats, given: tuple[Floats, Floats] | None = None) -> Floats:
    """Centre and scale columns, and draw in their tails. A missing value becomes 0, the mean."""
    centers, spreads = given or center_and_spread(values)
    scores = np.nan_to_num((values - centers) / (TAIL * spreads))
    return (TAIL * np.arcsinh(scores)).astype(np.float32)
