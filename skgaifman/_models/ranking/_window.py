"""Which steps of a dated graph a fit holds out."""

from typing import NamedTuple

import numpy as np

from skgaifman._graph import Clock, Graph, choose_clock
from skgaifman._utils.arrays import distinct
from skgaifman._utils.types import Ints
from skgaifman.evidence import (
    dated_relations,
)

#: Facts that the base model is to learn from.
N_TRAINING = 4500
#: Held-out steps: at least, unless they have more than this share of the rows; and at most.
MIN_STEPS, MAX_SHARE, MAX_STEPS = 12, 0.6, 80
#: The last of them judge and calibrate. Among trained steps they would flatter: pairs stay active.
JUDGING_SHARE = 0.4


class Window(NamedTuple):
    """The relations that are forecast, and the steps that are held out."""

    clock: Clock
    relations: list[int]
    steps: range

    def is_judging(self, step: int) -> bool:
        """Tell whether a step is kept out of training."""
        return self.steps[-1] - step < JUDGING_SHARE * len(self.steps)

    def true_in(self, graph: Graph, step: int) -> Graph:
        """Return the facts that hold in a step."""
        start, stop = self.clock.start(step), self.clock.start(step + 1)
        return graph.with_spans(graph.spans.dates.hold_during(start, stop))


def choose_window(graph: Graph, facts: Ints) -> Window | None:
    """Choose the latest steps, or None if the relations of some facts span fewer than three."""
    if not graph.is_dated:
        return None
    relations = dated_relations(graph, distinct(graph.facts.relations[facts]).tolist())
    dates = graph.spans.dates.take(np.isin(graph.facts.relations[graph.spans.facts], relations))
    if len(np.unique(starts := dates.starts[np.isfinite(dates.starts)])) < 3:
        return None
    clock = choose_clock(starts, dates.is_calendar)
    steps = np.sort(clock.steps(starts))[::-1]
    if len(busy := distinct(steps)) < 3:
        return None
    enough = steps[min(int(N_TRAINING / (1 - JUDGING_SHARE)), len(steps) - 1)]
    first = max(min(enough, steps[0] - MIN_STEPS + 1), steps[int(MAX_SHARE * len(steps))] + 1)
    first = max(min(first, busy[-2]), steps[0] - MAX_STEPS + 1)
    return Window(clock, relations, range(first, steps[0] + 1))
