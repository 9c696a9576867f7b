"""A set of facts, indexed under the relation codes that a model was fitted with."""

import copy
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from skgaifman._graph._adjacency import Adjacency, build_adjacency
from skgaifman._graph._dates import Spans
from skgaifman._graph._index import NO_FACT, Hidden, Index, build_index, find_facts
from skgaifman._graph._schema import Schema
from skgaifman._graph._table import PADDING, Annotations, Table, recode
from skgaifman._graph._twins import Twins
from skgaifman._graph._vocabulary import UNKNOWN
from skgaifman._utils.arrays import first_of_each, groups, sort_keys
from skgaifman._utils.types import Fact, Flags, Ints, Labels

#: False facts and verdicts of one relation that are tried against its rules.
MAX_SAMPLED = 4000


class Rows(NamedTuple):
    """Rows in a graph's codes."""

    relations: Ints  # UNKNOWN for a relation that the graph lacks
    arguments: Ints  # an entity that it lacks is n_entities + its position in `unseen`
    unseen: Labels = np.empty(0, dtype=object)

    def take(self, rows: Ints | np.ndarray | slice) -> "Rows":
        """Keep some rows."""
        return Rows(self.relations[rows], self.arguments[rows], self.unseen)


class Answers(Protocol):
    """The tuples of which a target formula holds."""

    def find(self, tuples: Ints) -> Ints:
        """Return a negative number for each tuple that is no answer."""

    def hidden(self, tuples: Ints) -> Hidden:
        """Return the facts to hide from each tuple."""


class Graph:
    """Distinct facts in sorted order, with the index of their Gaifman graph.

    The relations of ``schema`` keep their codes, so that what was learned on one graph applies
    to another.
    """

    #: Set if rows are the tuples of a formula, and so state no fact.
    answers: Answers | None = None
    #: Set if this is the graph as it stood before a time.
    until = np.inf

    def __init__(
        self, table: Table, schema: Schema | None = None, twins: Twins | None = None
    ) -> None:
        """``twins`` are in the table's codes. A row that must not see a fact sees none of them."""
        self._table = table
        self._order = table.first_rows().astype(np.int32)
        self.entities = table.entities
        self.schema = table.schema if schema is None else schema.extended(table.schema)
        codes = self.schema.encode(table.schema)
        arguments = table.arguments[self._order]
        if (short := self.schema.arities.max(initial=0) - table.width) > 0:
            arguments = np.pad(arguments, ((0, 0), (0, short)), constant_values=PADDING)
        self.facts = Rows(codes[table.relations[self._order]], arguments)
        self.twins = (twins or Twins()).recoded(codes)
        self.annotations = table.annotations
        self.confidence = None
        if table.confidence is not None:
            self.confidence = table.confidence[self._order].astype(np.float32)
            self._take_best_confidence()
        # Draws are keyed on labels, not codes: a new entity far away must not change them.
        self.entity_keys = self.entities.keys()

    @cached_property
    def index(self) -> Index:
        """The facts, indexed by pairs of entities."""
        return build_index(len(self.entities), self.schema, *self.facts[:2])

    @cached_property
    def adjacency(self) -> Adjacency:
        """The same facts, indexed by entity and role."""
        return build_adjacency(len(self.entities), self.schema, *self.facts[:2], self.confidence)

    @cached_property
    def _by_relation(self) -> dict[int, Ints]:
        return dict(groups(self.facts.relations))

    @property
    def is_dated(self) -> bool:
        """Whether facts may have dates."""
        return self._table.dates is not None

    @cached_property
    def spans(self) -> Spans:
        """When each fact holds, if the graph `is_dated`."""
        dates = self._table.dates
        assert dates is not None
        keys = self._table.keys()
        rows = np.flatnonzero(np.isin(keys, own := keys[self._order]) & (dates.starts < self.until))
        rows = rows[np.lexsort([dates.starts[rows], keys[rows]])]
        return Spans(own.searchsorted(keys[rows]), rows, dates.take(rows).known_at(self.until))

    @cached_property
    def is_timeless(self) -> Flags:
        """Which facts have no date, and so hold always."""
        return self._have(self.spans.dates.is_timeless) if self.is_dated else self._all()

    @cached_property
    def still_holds(self) -> Flags:
        """Which facts are not known to have ended."""
        return self._have(self.spans.dates.ends == np.inf) if self.is_dated else self._all()

    @cached_property
    def is_backwards(self) -> Flags:
        """Which facts have a row that ends before it starts."""
        if not self.is_dated:
            return ~self._all()
        return self._have(self.spans.dates.ends < self.spans.dates.starts)

    @cached_property
    def is_present(self) -> Flags:
        """Which entities have a fact or a text. In a graph of the past, the others are unseen."""
        return (self.adjacency.degrees[:-1] > 0) | (
            self.annotations.texts.entities.encode(self.entities.labels) != UNKNOWN
        )

    def _all(self) -> Flags:
        return np.ones(len(self._order), dtype=bool)

    def _have(self, spans: Flags) -> Flags:
        """Tell which facts have one of some spans."""
        return np.bincount(self.spans.facts[spans], minlength=len(self._order)) > 0

    def before(self, time: float) -> "Graph":
        """Return the graph as it stood before a time. It shares the table, and the codes."""
        if not self.is_dated:
            return self
        graph = self.with_spans(self.spans.dates.starts < time)
        graph.until, graph.annotations = min(time, self.until), self.annotations.before(time)
        graph.spans = graph.spans._replace(dates=graph.spans.dates.known_at(time))
        return graph

    def with_spans(self, is_kept: Flags) -> "Graph":
        """Return the graph of some of the `spans`, under the same codes."""
        spans, remains = self.spans.take(is_kept), self._have(is_kept)
        graph = self.without(np.flatnonzero(~remains))
        graph.spans = spans._replace(facts=(remains.cumsum() - 1)[spans.facts])
        graph._take_best_confidence()
        return graph

    def _take_best_confidence(self) -> None:
        """Give each dated fact the highest confidence of its rows."""
        if (given := self._table.confidence) is not None and self.is_dated:
            self.confidence = np.zeros(len(self._order), dtype=np.float32)
            np.maximum.at(self.confidence, self.spans.facts, given[self.spans.rows])

    def are_concurrent(self, facts: Ints, others: Ints) -> Flags:
        """Tell which pairs of facts ever hold at one time.

        ``NO_FACT`` among the first stands for a new fact, which meets those that still hold.
        """
        if not self.is_dated:
            return np.ones(len(facts), dtype=bool)
        pairs, own = self.spans.of(facts)
        which, theirs = self.spans.of(others[pairs])
        a, b = self.spans.dates.take(own[which]), self.spans.dates.take(theirs)
        meets = np.bincount(pairs[which], a.overlap(b), len(facts)) > 0
        return np.where(facts == NO_FACT, self.still_holds[others], meets)

    def facts_of(self, relation: int) -> Ints:
        """Return the facts of one relation."""
        return self._by_relation.get(relation, np.empty(0, dtype=np.int64))

    def without(self, facts: Ints) -> "Graph":
        """Return the graph of the other facts, in which all entities keep their codes."""
        graph = Graph.__new__(Graph)
        shared = ("_table", "entities", "schema", "annotations", "entity_keys", "twins", "until")
        vars(graph).update({name: getattr(self, name) for name in shared})
        rest = np.delete(np.arange(len(self._order)), facts)
        graph._order, graph.facts = self._order[rest], self.facts.take(rest)
        graph.confidence = None if self.confidence is None else self.confidence[rest]
        return graph

    def with_annotations(self, annotations: Annotations) -> "Graph":
        """Return the same facts with other side information."""
        graph = copy.copy(self)
        graph._table, graph.annotations = replace(self._table, annotations=annotations), annotations
        return graph

    def to_table(self, facts: Ints | slice = slice(None)) -> Table:
        """Return some facts, with their side information."""
        if not self.is_dated:
            return self._table.take(self._order[facts])
        own = self.spans.take(self.spans.of(np.arange(len(self._order))[facts])[1])
        return replace(self._table.take(own.rows), dates=own.dates, annotations=self.annotations)

    def labels_of(self, codes: Ints, unseen: Labels) -> Labels:
        """Decode entities, of which some may be ``unseen``."""
        is_seen = codes < len(self.entities)
        labels = np.empty(codes.shape, dtype=object)
        labels[is_seen] = self.entities.labels[codes[is_seen]]
        labels[~is_seen] = unseen[codes[~is_seen] - len(self.entities)]
        return labels

    def encode(self, table: Table) -> Rows:
        """Translate rows to this graph's codes."""
        codes = self.entities.encode(table.entities.labels)
        unseen = codes == UNKNOWN
        codes[unseen] = len(self.entities) + np.arange(unseen.sum())
        relations = self.schema.encode(table.schema)[table.relations]
        return Rows(relations, recode(table.arguments, codes), table.entities.labels[unseen])

    def rows_of(self, table: Table | None, relation: int) -> Rows:
        """Return an even sample of a table's rows of one relation whose entities are all here."""
        arity, name = self.schema.arities[relation], self.schema.relations.labels[relation]
        if not table or name not in table.schema.relations:
            return Rows(np.empty(0, np.int32), np.empty((0, arity), np.int32))
        own = table.take(table.relations == table.schema.relations.require(name, "relation"))
        rows = self.encode(own.take(own.first_rows()))
        at = np.flatnonzero((rows.arguments < len(self.entities)).all(axis=1))
        return Rows(*rows.take(at[:: len(at) // MAX_SAMPLED + 1])[:2])

    def decode(self, facts: Ints) -> list[Fact]:
        """Return the labels of some facts."""
        return self._table.to_facts(self._order[facts])

    def find(self, rows: Rows) -> Ints:
        """Return the fact that each row states, or ``NO_FACT``."""
        found = np.empty(len(rows.relations), dtype=np.int32)
        # UNKNOWN picks the last offset, which is no role of any link.
        find_facts(self.index, self.schema.roles.first[rows.relations], rows.arguments, found)
        return found

    def holds(self, rows: Rows) -> Flags:
        """Tell which rows are known to be true."""
        if self.answers is None:
            return self.find(rows) != NO_FACT
        return self.answers.find(rows.arguments) >= 0

    def hidden_from(self, rows: Rows) -> Hidden:
        """Return the facts that would give each row away."""
        if self.answers is None:
            return self.with_twins(self.find(rows))
        return self.answers.hidden(rows.arguments)

    def find_twins(self, rows: Rows) -> tuple[Ints, Ints]:
        """Return the known twins of some rows, after the position of each one's row."""
        owners, relations, arguments = self.twins.of(rows.relations, rows.arguments)
        found = self.find(Rows(relations, arguments))
        return owners[found != NO_FACT], found[found != NO_FACT]

    def with_twins(self, facts: Ints) -> Hidden:
        """List each fact with its twins, and nothing for ``NO_FACT``."""
        owners = np.flatnonzero(facts != NO_FACT)
        own = facts[owners]
        if len(self.twins.relations):
            at, twins = self.find_twins(self.facts.take(own))
            owners, own = np.append(owners, owners[at]), np.append(own, twins)
            order = first_of_each(sort_keys([owners, own]))
            owners, own = owners[order], own[order]
        return Hidden(owners.searchsorted(np.arange(len(facts) + 1)), own)

    def with_twin_roles(self, role: int) -> Ints:
        """List a binary relation's role, and then the others that state the same links."""
        roles, twins = self.schema.roles, self.twins
        is_own = twins.relations == roles.relation[role]
        is_back = twins.is_reversed[is_own] != (roles.source[role] == 1)
        return np.append(role, roles.first[twins.others[is_own]] + is_back).astype(np.int64)

    def has_other_value(self, relation: int, rows: Rows) -> Flags:
        """Tell which rows of a relation differ in their last place alone from a concurrent fact."""
        facts, last = self.facts_of(relation), self.schema.arities[relation] - 1
        keys = sort_keys(
            np.vstack([self.facts.arguments[facts, :last], rows.arguments[:, :last]]).T
        )
        keys, asked, own = keys[: len(facts)], keys[len(facts) :], self.find(rows)
        taken = np.sort(keys[self.still_holds[facts]])
        found = taken.searchsorted(asked, "right") - taken.searchsorted(asked) > (own != NO_FACT)
        if self.is_dated and (own != NO_FACT).any():
            found = np.where(own == NO_FACT, found, np.isin(own, facts[self.meet(facts, keys)]))
        return found

    def meet(self, facts: Ints, keys: Ints) -> Flags:
        """Tell which of some facts hold at the same time as another with the same key."""
        if not self.is_dated:
            _, which, sizes = np.unique(keys, return_inverse=True, return_counts=True)
            return sizes[which] > 1
        owners, at = self.spans.of(facts)
        one, other = (owners[some] for some in self.spans.dates.take(at).overlaps(keys[owners]))
        return np.isin(np.arange(len(facts)), np.append(one[one != other], other[one != other]))
