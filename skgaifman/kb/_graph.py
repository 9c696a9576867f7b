"""A set of facts, indexed under the relation codes that a model was fitted with."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from skgaifman._types import Fact, Ints, Labels
from skgaifman.kb._adjacency import Adjacency, build_adjacency
from skgaifman.kb._index import build_index, find_facts
from skgaifman.kb._schema import Schema
from skgaifman.kb._table import Table, recode
from skgaifman.kb._vocabulary import UNKNOWN


class Rows(NamedTuple):
    """Rows in a graph's codes."""

    relations: Ints  # UNKNOWN for a relation that the graph lacks
    arguments: Ints  # an entity that it lacks is n_entities + its position in `unseen`
    unseen: Labels = np.empty(0, dtype=object)

    def take(self, rows: Ints | np.ndarray | slice) -> "Rows":
        """Keep some rows."""
        return Rows(self.relations[rows], self.arguments[rows], self.unseen)


class Graph:
    """Distinct facts in sorted order, with the index of their Gaifman graph.

    The relations of ``schema`` keep their codes, so that what was learned on one graph applies
    to another.
    """

    def __init__(self, table: Table, schema: Schema | None = None) -> None:
        self._table = table
        self._order = table.first_rows().astype(np.int32)
        self.entities = table.entities
        self.schema = table.schema if schema is None else schema.extended(table.schema)
        relations = self.schema.encode(table.schema)[table.relations[self._order]]
        self.facts = Rows(relations, table.arguments[self._order])
        self.index = build_index(len(self.entities), self.schema, relations, self.facts.arguments)
        # Draws are keyed on labels, not codes: a new entity far away must not change them.
        self.entity_keys = self.entities.keys()

    @cached_property
    def adjacency(self) -> Adjacency:
        """The same facts, indexed by entity and role."""
        return build_adjacency(len(self.entities), self.schema, *self.facts[:2])

    def encode(self, table: Table) -> Rows:
        """Translate rows to this graph's codes."""
        codes = self.entities.encode(table.entities.labels)
        unseen = codes == UNKNOWN
        codes[unseen] = len(self.entities) + np.arange(unseen.sum())
        relations = self.schema.encode(table.schema)[table.relations]
        return Rows(relations, recode(table.arguments, codes), table.entities.labels[unseen])

    def decode(self, facts: Ints) -> list[Fact]:
        """Return the labels of some facts."""
        return self._table.to_facts(self._order[facts])

    def find(self, rows: Rows) -> Ints:
        """Return the fact that each row states, or ``NO_FACT``."""
        found = np.empty(len(rows.relations), dtype=np.int32)
        # UNKNOWN picks the last offset, which is no role of any link.
        find_facts(self.index, self.schema.roles.first[rows.relations], rows.arguments, found)
        return found
