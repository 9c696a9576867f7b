"""Choosing the best of scored rows."""

from typing import NamedTuple

import numpy as np

from skgaifman._graph import PADDING, Rows
from skgaifman._utils.arrays import places_in_groups, sort_keys
from skgaifman._utils.types import Floats, Ints

#: From this probability on, a fact is more likely true than not.
LIKELY = 0.5


class ScoredRows(NamedTuple):
    """Rows, each with a probability."""

    rows: Rows
    probabilities: Floats

    @classmethod
    def join(cls, parts: list["ScoredRows"], width: int) -> "ScoredRows":
        """Put parts together, padded to one width."""
        arguments = np.full((sum(len(p.probabilities) for p in parts), width), PADDING, np.int32)
        start = 0
        for own in (part.rows.arguments for part in parts):
            arguments[start : start + len(own), : own.shape[1]] = own
            start += len(own)
        relations = np.concatenate([np.empty(0, np.int32), *(p.rows.relations for p in parts)])
        return cls(Rows(relations, arguments), np.concatenate([[], *(p[1] for p in parts)]))

    def take(self, which: Ints | np.ndarray | slice) -> "ScoredRows":
        """Keep some rows."""
        return ScoredRows(self.rows.take(which), self.probabilities[which])

    def best(self, top: int | None, per_relation: int | None) -> "ScoredRows":
        """Keep the likeliest distinct rows, likeliest first."""
        keys = sort_keys([self.rows.relations, *self.rows.arguments.T])
        order = np.lexsort([keys, -self.probabilities])
        order = order[places_in_groups(keys[order]) == 0]
        if per_relation is not None:
            order = order[places_in_groups(self.rows.relations[order]) < per_relation]
        return self.take(order[:top])

    def varied(self, top: int | None, per_relation: int | None) -> "ScoredRows":
        """Keep as many as `best` does without a cap, but first each relation's likely leaders."""
        found = self.best(None, None)
        is_first = places_in_groups(found.rows.relations) < (per_relation or 0)
        order = np.argsort(~(is_first & (found.probabilities >= LIKELY)), kind="stable")
        return found.take(np.sort(order[:top]))
