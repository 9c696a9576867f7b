"""Patterns: facts with one place to fill."""

from typing import NamedTuple

import numpy as np

from skgaifman._graph._graph import Graph, Rows
from skgaifman._graph._table import Table
from skgaifman._graph._vocabulary import UNKNOWN, Vocabulary
from skgaifman._utils.types import Flags, Ints, Labels


class Patterns(NamedTuple):
    """Rows in a graph's codes, each with the place of its blank."""

    rows: Rows
    blanks: Ints

    def take(self, which: Ints | Flags | slice) -> "Patterns":
        """Keep some patterns."""
        return Patterns(self.rows.take(which), self.blanks[which])

    def fill(self, candidates: Ints) -> Rows:
        """Put each candidate in each blank, pattern by pattern."""
        (n_patterns, width), n = self.rows.arguments.shape, len(candidates)
        arguments = np.empty((n_patterns, n, width), dtype=np.int32)
        for place in range(width):
            given = self.rows.arguments[:, place, None]
            arguments[:, :, place] = np.where(self.blanks[:, None] == place, candidates, given)
        relations = np.repeat(self.rows.relations, n)
        return Rows(relations, arguments.reshape(-1, width), self.rows.unseen)


def encode_patterns(
    graph: Graph, table: Table, candidates: Labels | None
) -> tuple[Patterns, Ints | None]:
    """Code patterns, and their candidates if any are given."""
    is_blank = table.arguments == (table.entities.encode([...])[0] if ... in table.entities else -2)
    for row in np.flatnonzero(is_blank.sum(axis=1) != 1):
        raise ValueError(
            f"The pattern {table.to_facts(np.array([row]))[0]!r} has {is_blank[row].sum()} blanks. "
            "Put `...` in exactly one place, as in ('ada', 'lives_in', ...)."
        )
    rows = graph.encode(table)
    codes = None
    if candidates is not None:
        codes = graph.entities.encode(candidates)
        new = codes == UNKNOWN
        # An unseen entity keeps one code, whether it stands in a pattern or is a candidate.
        unseen = Vocabulary.of(candidates[new]).labels
        unseen = unseen[Vocabulary(rows.unseen).encode(unseen) == UNKNOWN]
        rows = rows._replace(unseen=np.concatenate([rows.unseen, unseen]))
        codes[new] = len(graph.entities) + Vocabulary(rows.unseen).encode(candidates[new])
    return Patterns(rows, is_blank.argmax(axis=1)), codes
