"""Facts and their side information in a model file."""

from typing import Any

import numpy as np
import pandas as pd

from skgaifman._graph import (
    MAX_ARITY,
    PADDING,
    UNKNOWN,
    Annotations,
    Constraints,
    Dates,
    KnowledgeBase,
    Properties,
    RowDates,
    Schema,
    Table,
    Texts,
    Verdicts,
    Vocabulary,
    from_table,
    parse_provenance,
    provenance_rows,
    table_of,
)
from skgaifman._models.persistence._record import (
    Fields,
    Record,
    counted,
    plain_record,
    require,
    typed,
    within,
)
from skgaifman._utils.checks import MAX_COUNT

_TABLE_FIELDS = "entities", "schema", "relations", "arguments", "confidence", "annotations"
_DATE_FIELDS = "starts", "ends", "is_calendar"


def _check_vocabulary(vocabulary: Vocabulary) -> None:
    """Labels are distinct, and none is a missing value."""
    labels = vocabulary.labels
    require(labels.dtype == object and len(vocabulary._codes) == len(labels), "labels")
    require(not pd.isna(labels).any(), "labels")


def _check_schema(schema: Schema) -> None:
    """Each relation has an arity."""
    within(schema.arities, (len(typed(schema.relations, Vocabulary)),), 1, MAX_ARITY + 1, "arities")


def _check_properties(properties: Properties) -> None:
    """Each value has an entity and a name."""
    for column, known in zip(
        properties.pairs.T, (properties.entities, properties.names), strict=True
    ):
        within(column, properties.values.shape, 0, len(typed(known, Vocabulary)), "annotations")


def _check_table(table: Table) -> None:
    """Each row has a relation, and as many entities as that takes."""
    n, arities = len(table), typed(table.schema, Schema).arities
    within(table.relations, (n,), 0, len(arities), "relations")
    n_entities, width = len(typed(table.entities, Vocabulary)), int(arities.max(initial=1))
    within(table.arguments, (n, width), PADDING, n_entities, "arguments")
    is_padding = np.arange(width) >= arities[table.relations, None]
    require(np.array_equal(table.arguments == PADDING, is_padding), "arguments")
    sure = np.ones(n) if table.confidence is None else table.confidence
    require(sure.shape == (n,) and ((sure >= 0) & (sure <= 1)).all(), "confidences")
    typed(table.annotations, Annotations)
    if table.dates:
        _check_dates(table.dates, n)


def _check_dates(dates: Dates, n_rows: int) -> None:
    """Each row has a start and an end, of which only the first may be -inf, and the last inf."""
    typed(dates.is_calendar, bool)
    for times in (dates.starts, dates.ends):
        require(typed(times, np.ndarray).shape == (n_rows,), "dates")
        require(times.dtype == np.float64, "dates")
    require((dates.starts < np.inf).all() and (dates.ends > -np.inf).all(), "dates")


def _split_table(table: Table) -> Fields:
    fields = {name: getattr(table, name) for name in _TABLE_FIELDS}
    return fields | (vars(table.dates) if table.dates else {})


def _join_table(fields: Fields) -> Table:
    dates = Dates(*(fields[name] for name in _DATE_FIELDS)) if "starts" in fields else None
    table = Table(**{name: fields[name] for name in _TABLE_FIELDS}, dates=dates)
    _check_table(table)
    return table


def _split_annotations(annotations: Annotations) -> Fields:
    texts = annotations.texts
    own = {"text_entities": texts.entities, "texts": texts.texts, "names": texts.names}
    dates, said = annotations.row_dates, {"provenance": provenance_rows(annotations.provenance)}
    return annotations._asdict() | own | said | {"row_dates": (dates.times, dates.is_calendar)}


def _join_annotations(fields: Fields) -> Annotations:
    """Each entity with a text has a name."""
    texts = Texts(typed(fields["text_entities"], Vocabulary), fields["texts"], fields["names"])
    false = fields["false"]
    for column in (texts.texts, texts.names):
        require(typed(column, np.ndarray).shape == (len(texts),), "texts")
        require(all(isinstance(text, str) for text in column), "texts")
    require(false is None or typed(false, Table).annotations.false is None, "false facts")
    types, attributes = (typed(fields[name], Properties) for name in ("types", "attributes"))
    constraints = typed(fields["constraints"], Constraints)
    dates = RowDates(*fields.get("row_dates", ()))
    typed(dates.times, Properties)
    in_parts, said = fields["in_parts"], parse_provenance(fields.get("provenance", ()))
    return Annotations(types, attributes, in_parts, texts, false, constraints, dates, said)


def _join_knowledge_base(fields: Fields) -> KnowledgeBase:
    return from_table(typed(fields["table"], Table))


def _check_verdicts(verdicts: Verdicts) -> None:
    """Each part is a table, or none."""
    for table in verdicts:
        require(table is None or typed(table, Table).annotations.false is None, "verdicts")


def restore_graph(model: Any) -> None:
    """Check the fields in ``ESTIMATOR_FIELDS``, and index the graph."""
    typed(model.graph_, KnowledgeBase)
    counted(model._seed, 0, MAX_COUNT, "seed")
    require(model.n_jobs is None or 0 < abs(typed(model.n_jobs, int)) < 2**16, "n_jobs")
    codes = typed(model._schema, Schema).relations.encode(typed(model.relations_, np.ndarray))
    require(len(codes) and (codes != UNKNOWN).all(), "relations")
    typed(getattr(model, "_verdicts", Verdicts()), Verdicts)
    model._set_graph(model.graph_)


#: What every estimator keeps.
ESTIMATOR_FIELDS = {
    "graph": "graph_",
    "schema": "_schema",
    "seed": "_seed",
    "hidden_relations": "_hidden_relations",
    "relations": "relations_",
}

#: What the predictors keep.
PREDICTOR_FIELDS = ESTIMATOR_FIELDS | {"verdicts": "_verdicts"}

GRAPH_RECORDS = {
    "vocabulary": plain_record(Vocabulary, "labels", _check_vocabulary),
    "schema": plain_record(Schema, "relations arities", _check_schema),
    "properties": plain_record(Properties, "entities names pairs values", _check_properties),
    "annotations": Record(Annotations, _split_annotations, _join_annotations),
    "table": Record(Table, _split_table, _join_table),
    "knowledge_base": Record(
        KnowledgeBase, lambda kb: {"table": table_of(kb)}, _join_knowledge_base
    ),
    "constraints": plain_record(
        Constraints, "types functional exclusive asymmetric symmetric disjoint implied_types"
    ),
    "verdicts": plain_record(Verdicts, "accepted rejected confirmed zeros", _check_verdicts),
}
