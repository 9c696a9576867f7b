"""A curator's verdicts, and the graph with them applied."""

from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from skgaifman._graph._graph import Graph
from skgaifman._graph._knowledge_base import KnowledgeBase, check_disjoint, from_table, table_of
from skgaifman._graph._table import Table
from skgaifman._utils.types import Flags


class Verdicts(NamedTuple):
    """What a model was told of single facts. Each part is distinct rows, or None."""

    accepted: Table | None = None  # were missing from the graph
    rejected: Table | None = None
    confirmed: Table | None = None  # were known, and so are not suspected again
    zeros: Table | None = None  # the false rows of ``fit``

    @property
    def true(self) -> Table | None:
        """The facts that were accepted or confirmed."""
        return union(self.accepted, self.confirmed)

    @property
    def false(self) -> Table | None:
        """The facts that were rejected, and the false rows of ``fit``."""
        return union(self.zeros, self.rejected)

    def updated(self, graph: Table, rows: Table, is_true: Flags) -> "Verdicts":
        """Add verdicts on a graph's facts and on others. They overrule earlier ones."""
        true, false = rows.take(is_true), rows.take(~is_true)
        is_new = ~true.find_in(graph)
        if self.accepted:  # to say so twice changes nothing
            is_new |= true.find_in(self.accepted)
        return Verdicts(
            _changed(self.accepted, true.take(is_new), false),
            _changed(self.rejected, false, true),
            _changed(self.confirmed, true.take(~is_new), rows),
            _changed(self.zeros, rows.take(slice(0)), true),
        )


def with_verdicts(facts: KnowledgeBase, rows: Table, is_true: Flags) -> KnowledgeBase:
    """Add the true rows to a graph, and make the others false, whatever they were before."""
    table, true, false = table_of(facts), rows.take(is_true), rows.take(~is_true)
    check_disjoint(true, false.distinct())
    annotations = table.annotations._replace(false=_changed(table.annotations.false, false, true))
    # A true row without a confidence is sure, and a repeated fact keeps its highest.
    kept = table.take(~table.find_in(false)).concatenate(_at_known_times(true, table))
    return from_table(replace(kept, annotations=annotations))


def _at_known_times(true: Table, table: Table) -> Table:
    """A verdict without a time confirms the rows that its fact has. It does not say "always"."""
    dated = [part for part in (table, table.annotations.false) if part and part.dates]
    if true.dates or not dated:
        return true
    own = [part.take(part.find_in(true)) for part in dated]
    known = reduce(Table.concatenate, (replace(t, confidence=None) for t in own))
    return true.take(~true.find_in(known)).concatenate(known)


def with_twin_verdicts(graph: Graph, rows: Table, is_true: Flags) -> tuple[Table, Flags]:
    """Give each row's twins in a graph the same verdict, unless they have one of their own."""
    owners, relations, arguments = graph.twins.of(graph.encode(rows).relations, rows.arguments)
    twins = Table(rows.entities, graph.schema, relations, arguments).take(slice(None))
    is_new = ~twins.find_in(rows)
    if rows.confidence is not None:
        twins = replace(twins, confidence=rows.confidence[owners])
    return rows.concatenate(twins.take(is_new)), np.append(is_true, is_true[owners[is_new]])


def union(some: Table | None, others: Table | None) -> Table | None:
    """Return the distinct rows of two tables, of which either may be none."""
    return some.concatenate(others).distinct() if some and others else some or others


def _changed(table: Table | None, added: Table, dropped: Table) -> Table | None:
    if table:
        added = table.take(~table.find_in(dropped)).concatenate(added)
    return added.as_false().false
