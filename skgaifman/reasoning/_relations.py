"""A graph as the relations that rules speak of."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import TypeAlias

import numpy as np

from skgaifman._graph import Database, KnowledgeBase, Vocabulary, recode, table_of
from skgaifman._utils.arrays import groups
from skgaifman._utils.types import Floats, Ints, Label
from skgaifman.logic import Statement

#: A place of a goal that any entity may fill.
FREE = -1

Row: TypeAlias = tuple[int, ...]


class RowIndex:
    """Finds the rows of one relation that match a goal, with an index for each kind of goal."""

    def __init__(self, rows: Ints) -> None:
        self._rows = rows
        self._indexes: dict[Row, dict[Row, list[Row]]] = {}

    def find(self, goal: Row) -> list[Row]:
        """Return the rows that agree with a goal wherever it is not ``FREE``."""
        places = tuple(place for place, term in enumerate(goal) if term != FREE)
        if places not in self._indexes:
            index = self._indexes[places] = defaultdict(list)
            for key, row in zip(self._rows[:, places].tolist(), self._rows.tolist(), strict=True):
                index[tuple(key)].append(tuple(row))
        return self._indexes[places].get(tuple(goal[place] for place in places), [])


class Relations:
    """A graph's relations and types as arrays of entity codes, by their labels as text.

    Rows are sorted, so that nothing found from them depends on the order of the input.
    """

    def __init__(self, facts: KnowledgeBase, named: Collection[str] = ()) -> None:
        """An attribute that is ``named`` is a relation too, of an entity and a number."""
        table, types = table_of(facts), table_of(facts).annotations.types
        attributes, measures = table.annotations.attributes, defaultdict[Label, list[Label]](list)
        if is_named := set(named).intersection(map(str, attributes.names.labels)):
            for entity, label, value in zip(*attributes.columns(), strict=True):
                if str(label) in is_named:
                    measures[label] += entity, int(value) if value.is_integer() else float(value)
        labels = [*table.entities.labels, *types.entities.labels]
        self.entities = Vocabulary.of(labels + [x for some in measures.values() for x in some])
        self.labels: dict[str, Label] = {}
        self.rows: dict[str, Ints] = {}
        self.confidence: dict[str, Floats] = {}  # of the relations that are not certain
        order = table.first_rows()
        arguments = recode(table.arguments[order], self.entities.encode(table.entities.labels))
        for code, at in groups(table.relations[order]):
            self._add(facts.relations[code], arguments[at, : table.schema.arities[code]])
            if table.confidence is not None and (sure := table.confidence[order[at]]).min() < 1:
                self.confidence[str(facts.relations[code])] = sure
        self.stated = set(self.rows)  # the other names are types and attributes
        typed = self.entities.encode(types.entities.labels)[types.pairs[:, :1]]
        for code, at in groups(types.pairs[:, 1]):
            self._add(types.names.labels[code], typed[at])
        self.is_number = np.zeros(len(self.entities), dtype=bool)
        for label, some in measures.items():
            self._add(label, pairs := self.entities.encode(some).reshape(-1, 2))
            self.is_number[pairs[:, 1]] = True
        self.is_number[self.entities.encode(labels if measures else [])] = False

    def _add(self, label: Label, rows: Ints) -> None:
        """Rows under a name that is taken join it if they have its arity."""
        self.labels.setdefault(name := str(label), label)
        known = self.rows.setdefault(name, rows)
        if known is not rows and known.shape[1] == rows.shape[1]:
            self.rows[name] = np.concatenate([known, rows])
            if name in self.confidence:
                self.confidence[name] = np.append(self.confidence[name], np.ones(len(rows)))

    def under(self, rules: Sequence[Statement]) -> Database:
        """Return these facts with some rules."""
        return Database(rules, self.entities, self.rows, self.confidence)
