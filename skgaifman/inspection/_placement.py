"""Spreading a drawing out until none of its labels overlap."""

from typing import NamedTuple

import numpy as np

from skgaifman._utils.types import Floats

#: Where along its line a label is tried, in this order.
STOPS = np.array([0.5, 0.42, 0.58, 0.34, 0.66, 0.26, 0.74])
GROWTH, MAX_STEPS = 1.1, 20


class Line(NamedTuple):
    """A curve between two nodes, as matplotlib's ``arc3`` draws it, and the size of its label."""

    start: int
    end: int
    bend: float
    size: Floats

    def points(self, nodes: Floats) -> Floats:
        """Return the point at each of ``STOPS``."""
        a, b, t = nodes[self.start], nodes[self.end], STOPS[:, None]
        across = np.array([b[1] - a[1], a[0] - b[0]])
        return a + t * (b - a) + 2 * t * (1 - t) * self.bend * across


class Placement(NamedTuple):
    """The centres of boxes, in the units of their sizes."""

    nodes: Floats
    labels: list[Floats | None]  # None where a line has no room for its label
    low: Floats  # the corners of the whole
    high: Floats


def place(nodes: Floats, sizes: Floats, lines: list[Line], room: Floats) -> Placement:
    """Scale the nodes to fill ``room``, and beyond it as far as their boxes and labels need."""
    spans = np.maximum(np.ptp(nodes, axis=0), 1)
    scale = max(((room - sizes.max(axis=0)) / spans).min(), 1)
    gaps = abs(nodes[:, None] - nodes) + 1e-3
    needed = ((sizes[:, None] + sizes) / 2 / gaps).min(axis=2)
    scale = max(scale, np.triu(needed, 1).max())
    for _ in range(MAX_STEPS):
        centers, taken, labels = nodes * scale, sizes, list[Floats | None]()
        for line in lines:
            tried = line.points(centers[: len(nodes)])
            gaps = abs(tried[:, None] - centers) - (line.size + taken) / 2
            is_free = gaps.max(axis=2).min(axis=1) >= 0
            labels.append(tried[is_free.argmax()] if is_free.any() else None)
            if is_free.any():
                centers = np.vstack([centers, tried[is_free.argmax()]])
                taken = np.vstack([taken, line.size])
        if len(centers) == len(nodes) + len(lines):
            break
        scale *= GROWTH
    low, high = (centers - taken / 2).min(axis=0), (centers + taken / 2).max(axis=0)
    return Placement(centers[: len(nodes)], labels, low, high)
