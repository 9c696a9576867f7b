"""The answers of a target formula, and the facts that would give each one away."""

import numpy as np
import pandas as pd

from skgaifman._graph._graph import Graph
from skgaifman._graph._index import Hidden
from skgaifman._graph.sql._select import arity_of, supports
from skgaifman._utils.arrays import hash_rows, offsets_of, ranges
from skgaifman._utils.types import Ints
from skgaifman.logic import Formula


class AnswerSet:
    """Of each way in which the formula holds of a tuple, one fact is hidden from that tuple.

    Which one is a draw that depends on the seed and on labels alone.
    """

    def __init__(self, graph: Graph, formula: Formula, seed: int) -> None:
        self._arity = arity_of(formula)
        entity_keys = np.append(graph.entity_keys, 0)  # the last serves the padding
        relation_keys = graph.schema.relations.keys()[graph.facts.relations]
        places = np.arange(1, graph.facts.arguments.shape[1] + 1, dtype=np.uint64)
        fact_keys = relation_keys + (entity_keys[graph.facts.arguments].astype(np.uint64) @ places)
        parts = [np.empty((0, self._arity + 1), dtype=np.int32)]
        for tuples, facts in supports(graph, formula):
            chosen = np.full(len(tuples), -1)
            if facts.shape[1]:
                keys = hash_rows(seed, entity_keys[tuples].T)
                luck = hash_rows(keys[:, None], [fact_keys[facts]])
                chosen = facts[np.arange(len(facts)), luck.argmin(axis=1)]
            parts.append(np.column_stack([tuples, chosen]))
        rows = np.unique(np.concatenate(parts), axis=0)
        tuples, owners = np.unique(rows[:, :-1], axis=0, return_inverse=True)
        self._tuples = pd.MultiIndex.from_arrays(tuples.T)
        has_fact = rows[:, -1] >= 0
        # A last, empty stretch serves the tuples that are no answers.
        self._offsets = offsets_of(owners[has_fact], len(tuples) + 1).astype(np.int64)
        self._facts = rows[has_fact, -1].astype(np.int32)
        self.find(tuples[:1])  # pandas builds its hash table now, before threads share it

    def find(self, tuples: Ints) -> Ints:
        """Return which answer each tuple is, or -1."""
        return self._tuples.get_indexer(pd.MultiIndex.from_arrays(tuples.T[: self._arity]))

    def hidden(self, tuples: Ints) -> Hidden:
        """Return the facts to hide from each tuple."""
        found = self.find(tuples) % (len(self._offsets) - 1)
        starts, stops = self._offsets[found], self._offsets[found + 1]
        return Hidden(np.append(0, np.cumsum(stops - starts)), self._facts[ranges(starts, stops)])
