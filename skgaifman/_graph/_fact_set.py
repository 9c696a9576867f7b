"""Facts that are kept beside a graph, such as its false ones, looked up in that graph's codes."""

import numpy as np

from skgaifman._graph._graph import Graph, Rows
from skgaifman._graph._index import NO_FACT
from skgaifman._graph._table import Table, recode
from skgaifman._graph._vocabulary import UNKNOWN
from skgaifman._utils.types import Flags, Ints, Labels


class FactSet:
    """Some facts, or none, whose entities and relations the graph need not have."""

    def __init__(self, table: Table | None, graph: Graph) -> None:
        self._own = Graph(table, graph.schema) if table else None
        self._codes = self._encode(graph.entities.labels[: None if table else 0])

    def __bool__(self) -> bool:
        return self._own is not None

    def holds(self, rows: Rows) -> Flags:
        """Tell which of the graph's rows are among the facts."""
        if self._own is None:
            return np.zeros(len(rows.relations), dtype=bool)
        codes = self._codes
        if len(rows.unseen):
            codes = np.append(codes, self._encode(rows.unseen))
        return self._own.find(Rows(rows.relations, recode(rows.arguments, codes))) != NO_FACT

    def _encode(self, entities: Labels) -> Ints:
        """Code entities for the own graph, in which those that it lacks are unseen."""
        if self._own is None:
            return np.empty(0, dtype=np.int32)
        codes = self._own.entities.encode(entities)
        return np.where(codes == UNKNOWN, len(self._own.entities), codes)
