"""Choosing the best of scored rows."""

from typing import NamedTuple

import numpy as np

from skgaifman._arrays import places_in_groups, sort_keys
from skgaifman._types import Floats, Ints
from skgaifman.kb._graph import Graph, Rows
from skgaifman.kb._table import PADDING


class Scored(NamedTuple):
    """Rows, each with a probability."""

    rows: Rows
    probabilities: Floats

    @classmethod
    def join(cls, parts: list["Scored"], width: int) -> "Scored":
        """Put parts together, padded to one width."""
        arguments = np.full((sum(len(p.probabilities) for p in parts), width), PADDING, np.int32)
        start = 0
        for own in (part.rows.arguments for part in parts):
            arguments[start : start + len(own), : own.shape[1]] = own
            start += len(own)
        relations = np.concatenate([np.empty(0, np.int32), *(p.rows.relations for p in parts)])
        return cls(Rows(relations, arguments), np.concatenate([[], *(p[1] for p in parts)]))

    def take(self, which: Ints | np.ndarray | slice) -> "Scored":
        """Keep some rows."""
        return Scored(self.rows.take(which), self.probabilities[which])

    def best(self, top: int | None, per_relation: int | None) -> "Scored":
        """Keep the likeliest distinct rows, likeliest first."""
        keys = sort_keys([self.rows.relations, *self.rows.arguments.T])
        order = np.lexsort([keys, -self.probabilities])
        order = order[places_in_groups(keys[order]) == 0]
        if per_relation is not None:
            order = order[places_in_groups(self.rows.relations[order]) < per_relation]
        return self.take(order[:top])

    def one_value_each(self, graph: Graph, functional: set[int]) -> "Scored":
        """Of sorted rows that give a functional relation several values, keep the first."""
        relations, arguments = self.rows.relations, self.rows.arguments.copy()
        arguments[np.arange(len(relations)), graph.schema.arities[relations] - 1] = PADDING
        is_first = places_in_groups(sort_keys([relations, *arguments.T])) == 0
        return self.take(is_first | ~np.isin(relations, list(functional)))
