"""A graph as walks read it: nodes, dated links and numbers."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from skgaifman._graph import UNKNOWN, WHOLE_ROW, Table, Vocabulary, label_array
from skgaifman._utils.arrays import offsets_of, run_starts, sort_keys, stable_order
from skgaifman._utils.types import Floats, Ints, Label, Labels
from skgaifman.features.paths._kernels import Links, Numbers
from skgaifman.features.paths._steps import LAST_TIME, TYPE_STEP, Facts, Step

NO_FACT = -1


class Network(NamedTuple):
    """Arrays alone, so that a worker gets no labels. The first nodes stand for types."""

    steps: Sequence[Step]
    is_hidden: Sequence[bool]  # by step
    links: Links
    firsts: Ints  # where each node's links of each step start
    numbers: Numbers
    relations: Ints  # by fact: the first step of its relation
    labels: Sequence[Any]  # by place: CSR of the training labels, by node, then fold and class
    last_time: float  # of the latest fact or row, or 0


class Nodes:
    """The types and the entities of a graph, numbered in that order, and when each became known."""

    def __init__(self, table: Table) -> None:
        self.table, notes = table, table.annotations
        unary = table.schema.relations.labels[table.schema.arities == 1]
        self.types = Vocabulary.of(chain(notes.types.names.labels, unary))
        others: list[Any] = [notes.types, notes.attributes, notes.texts]
        codes = [table.entities.encode(some.entities.labels) for some in others]
        # An entity that is in no fact may still have numbers.
        self._factless = Vocabulary.of(
            label
            for some, own in zip(others, codes, strict=True)
            for label in some.entities.labels[own == UNKNOWN]
        )
        self._typed, self._measured = (
            self._completed(own, some.entities.labels)
            for some, own in zip(others[:2], codes, strict=False)
        )
        self.labels = np.concatenate(
            [self.types.labels, table.entities.labels, self._factless.labels]
        )
        times = notes.row_dates.times
        self._dated = self.encode(times.entities.labels)
        at = times.pairs[:, 1] == times.names.encode([WHOLE_ROW])[0]
        self.born = np.full(len(self.labels) + 1, -np.inf)  # the last one serves UNKNOWN
        self.born[self._dated[times.pairs[at, 0]]] = np.minimum(times.values[at], LAST_TIME)
        self.born[UNKNOWN] = -np.inf

    @property
    def is_calendar(self) -> bool | None:
        """Whether the graph's times are dates, or None if it has none."""
        dates = self.table.dates or self.table.annotations.row_dates
        return dates.is_calendar if dates else None

    def encode(self, entities: Labels) -> Ints:
        """Return the node of each entity, or UNKNOWN."""
        return self._completed(self.table.entities.encode(entities), entities)

    def _completed(self, codes: Ints, entities: Labels) -> Ints:
        is_new = codes == UNKNOWN
        own = self._factless.encode(entities[is_new])
        codes[is_new] = np.where(own == UNKNOWN, UNKNOWN, own + len(self.table.entities))
        return np.where(codes == UNKNOWN, UNKNOWN, codes + len(self.types)).astype(np.int32)

    def facts(self, until: float = np.inf) -> Facts:
        """Return the facts that were known before a time."""
        return Facts(self.table, self.born[len(self.types) :], until)

    def network(
        self, steps: Sequence[Step], attributes: Labels, hidden: Collection[Label]
    ) -> Network:
        """Index the links of some steps, and the values of some attributes."""
        facts = self.facts()
        is_hidden = [any(role[0] in hidden for role in step.roles) for step in steps]
        parts = [self._type_links(facts, steps, hidden)]
        for step, hides in zip(steps[TYPE_STEP + 1 :], is_hidden[TYPE_STEP + 1 :], strict=True):
            rows, sources, targets = facts.links(step.roles)
            name, source, target = step.roles[0]
            targets = targets + len(self.types)
            if source == target:
                targets = np.full_like(targets, self.types.encode([name])[0])
            # Only a date can show that a hidden fact is older than the row that looks at it.
            at = facts.starts[rows] > -np.inf if hides else slice(None)
            parts.append((rows[at], sources[at] + len(self.types), targets[at]))
        codes = np.repeat(np.arange(len(steps), dtype=np.int32), [len(part[0]) for part in parts])
        rows, sources, targets = (np.concatenate(some) for some in zip(*parts, strict=True))
        del parts
        order = stable_order(sources)
        rows = rows[order]
        starts = ends = np.append(facts.starts, -np.inf)[rows]
        if (dates := self.table.dates) and dates.has_ends:
            own = np.append(np.where(np.isinf(dates.starts), -np.inf, dates.ends), -np.inf)
            ends = np.maximum(starts, own[rows])
        offsets = offsets_of(sources, len(self.labels))
        links = Links(offsets, codes[order], targets[order], starts, ends, rows)
        known = (times[np.abs(times) < LAST_TIME] for times in (facts.starts, self.born))
        last_time = max((float(times.max()) for times in known if len(times)), default=0.0)
        first = {own.roles[0][0]: at for at, own in reversed(list(enumerate(steps))) if own.roles}
        by_name = np.array([first.get(name, 0) for name in self.table.schema.relations.labels])
        numbers, relations = self._numbers(attributes, hidden), by_name.astype(np.int32)
        firsts = run_starts(sort_keys([sources[order], links.steps])).astype(np.uint32)
        relations = relations[self.table.relations]
        return Network(steps, is_hidden, links, firsts, numbers, relations, (), last_time)

    def _type_links(
        self, facts: Facts, steps: Sequence[Step], hidden: Collection[Label]
    ) -> tuple[Ints, Ints, Ints]:
        def parts() -> Iterator[tuple[Ints, Ints, Ints]]:
            types = self.table.annotations.types.without(hidden)
            targets = self.types.encode(types.names.labels)[types.pairs[:, 1]]
            yield np.full_like(targets, NO_FACT), self._typed[types.pairs[:, 0]], targets
            dated = {step.roles[0][0] for step in steps if step.roles}
            for name in facts.rows:
                if facts.arity(name) == 1 and name not in dated and name not in hidden:
                    rows, sources, _ = facts.links([(name, 0, 0)])
                    at = np.full(len(rows), True)
                    if self.table.dates:  # its dated facts are all later than the fit
                        at = np.isinf(self.table.dates.starts[rows])
                    rows = np.full(at.sum(), NO_FACT, np.int32)
                    node = self.types.encode([name])[0]
                    yield rows, sources[at] + len(self.types), np.full_like(rows, node)

        rows, sources, targets = (np.concatenate(some) for some in zip(*parts(), strict=True))
        return rows, sources, targets

    def _numbers(self, names: Labels, hidden: Collection[Label]) -> Numbers:
        """An attribute that holds dates is read from their exact times."""
        notes, known = self.table.annotations, Vocabulary(label_array(names))
        times = notes.row_dates.times
        is_date = (times.names.encode(names) != UNKNOWN) & (names != WHOLE_ROW)
        parts: list[tuple[Ints, Ints, Floats]] = []
        for some, nodes, wanted in (
            (notes.attributes, self._measured, ~is_date),
            (times, self._dated, is_date),
        ):
            codes = known.encode(some.names.labels)[some.pairs[:, 1]]
            at = np.append(wanted, False)[codes] & (nodes[some.pairs[:, 0]] != UNKNOWN)
            parts.append((nodes[some.pairs[at, 0]], codes[at], some.values[at]))
        nodes, codes, values = (np.concatenate(some) for some in zip(*parts, strict=True))
        order, offsets = stable_order(nodes), offsets_of(nodes, len(self.labels))
        is_hidden = np.array([name in hidden for name in names], dtype=bool)
        return Numbers(offsets, codes[order], values[order], self.born, is_date, is_hidden)
