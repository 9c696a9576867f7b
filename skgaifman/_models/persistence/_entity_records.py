"""Estimators with ``entities`` in a model file."""

from typing import Any

import numpy as np

from skgaifman._graph import MAX_ARITY, KnowledgeBase, table_of
from skgaifman._models._regressor import GaifmanRegressor
from skgaifman._models.entities._default import Blend, Member
from skgaifman._models.entities._effects import Profile
from skgaifman._models.entities._model import EntityModel
from skgaifman._models.entities._rows import Layout
from skgaifman._models.persistence._record import (
    Fields,
    Record,
    counted,
    estimator_record,
    finite,
    plain_record,
    require,
    typed,
    within,
)
from skgaifman.features import (
    Block,
    Colouring,
    EntityRows,
    PathColumns,
    PathFeatures,
    Plan,
    Reading,
    Step,
    Target,
)

#: No search makes a path, or a ring, of more steps.
MAX_STEPS = 12


def _check_step(step: Step) -> None:
    for _, *places in step.roles:
        within(np.array(places), (2,), 0, MAX_ARITY, "step")


def _check_plan(plan: Plan) -> None:
    """Its blocks name steps and attributes that there are, and its windows rise to no limit."""
    reading, spans = typed(plan.reading, Reading), typed(plan.spans, np.ndarray)
    require(spans.dtype == np.float64 and spans[-1] == np.inf, "windows")
    require(spans.ndim == 1 and (np.diff(spans) > 0).all(), "windows")
    blocks = [typed(block, Block) for block in (*plan.singles, *plan.distributions)]
    for block in blocks:
        for path in (block.path, block.other[1], block.loop * block.length):
            counted(len(path), 0, MAX_STEPS, "path")
            within(np.array(path, dtype=np.int64), (len(path),), 0, len(reading.steps), "path")
        within(block.nodes(), block.nodes().shape, 0, len(plan.values), "nodes")
    n_columns = sum(len(block.items) for block in blocks)
    require(len(plan.names) == n_columns, "names")
    for own in (plan.importances, *[plan.weights] * (plan.weights is not None)):
        finite(own, (n_columns,), "weights")


def _split_model(fitted: EntityModel) -> Fields:
    return {name: own for name, own in vars(fitted).items() if name != "columns"} | {
        "plan": fitted.columns.plan
    }


def _join_model(fields: Fields) -> EntityModel:
    """Index the graph, and try a row, so that parts which do not fit fail now."""
    graph, layout = typed(fields["graph"], KnowledgeBase), typed(fields["layout"], Layout)
    columns = PathColumns.on(typed(fields["plan"], Plan), table_of(graph))
    fitted = EntityModel(
        layout, graph, columns, fields["model"], fields["classes"], fields["profile"]
    )
    entities = np.full((1, len(layout.tables)), None)
    features = columns.transform(EntityRows(entities, np.zeros(1) if layout.is_dated else None))
    require(fitted.model is None or np.isfinite(fitted.predict(features)).all(), "weights")
    return fitted


def with_entities(record: Record) -> Record:
    """Describe an estimator that may also have been fitted on entities."""
    own = estimator_record(
        record.cls,
        {"entities": "_entity_model"},
        lambda m: m._keep(typed(m._entity_model, EntityModel)),
    )

    def split(estimator: Any) -> Fields:
        return (own if estimator._entity_model else record).split(estimator)

    return Record(
        record.cls, split, lambda f: (own if "entities" in (f["state"] or ()) else record).join(f)
    )


def _unfitted(cls: type) -> Record:
    return estimator_record(cls, {"never": "_never"}, lambda _: None)


ENTITY_RECORDS = {
    "path_features": _unfitted(PathFeatures),
    "path_step": plain_record(
        Step, "roles source target reverse fan_out is_value has_dated_facts is_dated", _check_step
    ),
    "path_colouring": plain_record(Colouring, "code is_attribute values"),
    "path_block": plain_record(
        Block, "place path statistic window items other loop length colourings"
    ),
    "path_reading": plain_record(
        Reading, "steps attributes words hidden is_calendar labelled labels"
    ),
    "path_plan": plain_record(
        Plan,
        "reading spans singles distributions values n_types centers spreads weights importances "
        "names",
        _check_plan,
    ),
    "target": plain_record(Target, "values n_classes"),
    "entity_layout": plain_record(Layout, "positions titles tables n_columns"),
    "entity_profile": plain_record(Profile, "means variances covariances"),
    "blend_member": plain_record(Member, "model columns"),
    "blend": plain_record(Blend, "members prior sharpness n_rows", optional="bounds"),
    "entity_model": Record(EntityModel, _split_model, _join_model),
    "regressor": with_entities(_unfitted(GaifmanRegressor)),
}
