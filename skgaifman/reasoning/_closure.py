"""Forward chaining: a knowledge base with all that follows from it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from skgaifman._graph import (
    PADDING,
    Annotations,
    Derived,
    KnowledgeBase,
    PastLimit,
    Schema,
    Table,
    Vocabulary,
    derive,
    from_table,
    parse_attributes,
    parse_types,
    recode,
    table_of,
)
from skgaifman._utils.types import Label, Labels
from skgaifman.logic import ProgramError, Statement
from skgaifman.reasoning._relations import Relations


def closure_of(
    facts: KnowledgeBase,
    graph: Relations,
    rules: Sequence[Statement],
    classes: Collection[str],
    max_size: int,
) -> KnowledgeBase:
    """Add what follows: as a type if the graph or ``classes`` has it, as a number, or as a fact."""
    database = graph.under(rules)
    try:
        found = derive(database, {rule.head.relation for rule in rules if rule.head}, max_size)
    except PastLimit as error:
        raise ProgramError(
            "Deriving {!r} goes past the limit of {}. Restrict its rules, or raise `max_size`, "
            "which raises every limit.".format(*error.args)
        ) from None
    labels, stated, types, numbers = database.labels(), {}, [], dict[tuple[Label, Label], float]()
    known = {*classes, *graph.rows}
    is_number = np.pad(graph.is_number, (0, len(database.constants)))
    for name, (rows, confidence) in found.items():
        label, is_measure = graph.labels.get(name, name), is_number[rows[:, -1]]
        if rows.shape[1] == 1 and name not in graph.stated and name in known:
            types += [(entity, label) for entity in labels[rows[~is_measure, 0]]]
            continue
        is_measure &= rows.shape[1] == 2
        numbers |= {(labels[e], label): labels[x] for e, x in sorted(rows[is_measure, :2].tolist())}
        if not is_measure.all():
            stated[label] = Derived(rows[~is_measure], confidence[~is_measure])
    table = table_of(facts)
    if stated:
        table = table.concatenate(_sorted_table(stated, labels, bool(database.confidence)))
    attributes = parse_attributes([(*pair, value) for pair, value in numbers.items()])
    notes = Annotations(parse_types(types), attributes).merged(table.annotations)
    return from_table(replace(table, annotations=notes))


def _sorted_table(found: dict[Label, Derived], labels: Labels, is_uncertain: bool) -> Table:
    """Join the rows of several relations, in an order that does not depend on the engine."""
    entities, names = Vocabulary.of(labels), Vocabulary.of(found)
    parts, sure = zip(*(found[name] for name in names.labels), strict=True)
    arities = np.array([part.shape[1] for part in parts], dtype=np.int32)
    relations = np.repeat(np.arange(len(parts), dtype=np.int32), list(map(len, parts)))
    padded = [
        np.pad(part, [(0, 0), (0, arities.max() - part.shape[1])], constant_values=PADDING)
        for part in parts
    ]
    arguments = recode(np.concatenate(padded), entities.encode(labels))
    confidence = np.concatenate(sure) if is_uncertain else None
    table = Table(entities, Schema(names, arities), relations, arguments, confidence)
    return table.take(table.first_rows())
