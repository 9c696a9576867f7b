"""Several knowledge bases as one."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import reduce

from skgaifman._graph._annotations import Properties
from skgaifman._graph._knowledge_base import KnowledgeBase, as_table, from_table
from skgaifman._graph._table import Annotations, Table
from skgaifman._graph._texts import Texts
from skgaifman._graph._vocabulary import Vocabulary, label_array
from skgaifman._utils.types import Facts, Label, Labels


def disjoint_union(parts: Mapping[Label, Facts] | Iterable[Facts]) -> KnowledgeBase:
    """Join knowledge bases whose entities are distinct even where their labels are equal.

    Each entity's label becomes ``(part, label)``. Relations, types and attribute names are shared.
    Generated negatives stay within one part.

    Parameters
    ----------
    parts : dict or list
        Sets of facts by their names, or in a list, where their positions name them.

    Examples
    --------
    >>> list(disjoint_union({"old": [("a", "r", "b")], "new": [("a", "r", "c")]}))
    [(('old', 'a'), 'r', ('old', 'b')), (('new', 'a'), 'r', ('new', 'c'))]
    """
    named = parts.items() if isinstance(parts, Mapping) else enumerate(parts)
    tables = [_tagged(as_table(facts, name=f"part {name!r}"), name) for name, facts in named]
    if not tables:
        raise ValueError("parts is empty. Give at least one set of facts.")
    return from_table(reduce(Table.concatenate, tables[1:], _sorted(tables[0])))


def _sorted(table: Table) -> Table:
    """Put tagged labels in their own order, as `concatenate` does."""
    return table.take(slice(0)).concatenate(table)


def _tagged(table: Table, name: Label) -> Table:
    def tag(labels: Labels) -> Labels:
        return label_array([(name, label) for label in labels])

    dates = table.annotations.row_dates
    columns = [properties.columns() for properties in (*table.annotations[:2], dates.times)]
    types, attributes, times = (Properties.of(tag(entities), *rest) for entities, *rest in columns)
    texts, false = table.annotations.texts, table.annotations.false
    annotations = Annotations(
        types,
        attributes,
        in_parts=True,
        texts=Texts.of_texts({(name, entity): pair for entity, pair in texts.items().items()}),
        false=false and _sorted(_tagged(false, name)).as_false().false,
        constraints=table.annotations.constraints,
        row_dates=replace(dates, times=times),
        provenance={
            ((name, head), relation, *tag(label_array(rest))): mentions
            for (head, relation, *rest), mentions in table.annotations.provenance.items()
        },
    )
    return replace(table, entities=Vocabulary(tag(table.entities.labels)), annotations=annotations)
