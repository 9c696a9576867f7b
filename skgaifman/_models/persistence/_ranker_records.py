"""The ranker and its evidence in a model file."""

from typing import Any

import numpy as np
from scipy import sparse

from skgaifman._graph import Clock, Rows, Vocabulary
from skgaifman._models._ranker import GaifmanRanker
from skgaifman._models.persistence._graph_records import PREDICTOR_FIELDS, restore_graph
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
from skgaifman._models.ranking._calibration import Calibration, Nets
from skgaifman._models.ranking._forecasting import Forecaster, ForecastNets
from skgaifman._models.ranking._plain_net import PlainNet
from skgaifman._models.ranking._reranker import Reranker
from skgaifman._utils.checks import MAX_COUNT
from skgaifman.evidence import (
    BUILT_IN,
    MAX_LENGTH,
    MAX_VALUES,
    N_BUCKETS,
    N_NEIGHBORS,
    N_TIME_SCALES,
    Budget,
    EvidenceGroup,
    EvidenceModel,
    Frequencies,
    MeaningEvidence,
    ModelEvidence,
    PathRules,
    QueryBatch,
    Rates,
    Regularities,
    RoleModel,
    Scale,
    SentenceEncoder,
    Settings,
    StructureEvidence,
    TimeEvidence,
    TrainingGraph,
    Trie,
    VectorIndex,
    WordEvidence,
)

MAX_BUDGET = 2**16
_ATTRIBUTES = "classes max_length missing_share threshold tuned beats_popularity relation_quality"
_GROUPS: list[type[EvidenceGroup]] = [
    StructureEvidence,
    ModelEvidence,
    WordEvidence,
    MeaningEvidence,
    TimeEvidence,
    *BUILT_IN,
]


def _check_trie(trie: Trie) -> None:
    """Each path is one step longer than an earlier one."""
    n = len(trie.parents)
    for array, stop in zip(trie, (n, MAX_COUNT, MAX_LENGTH + 1), strict=True):
        within(array, (n,), 0, stop, "paths")
    require(trie.lengths[0] == 0 and (trie.parents[1:] < np.arange(1, n)).all(), "paths")
    require((trie.lengths[1:] == trie.lengths[trie.parents[1:]] + 1).all(), "paths")


def _check_rules(rules: PathRules) -> None:
    """Each path has all of its confidences."""
    n = len(typed(rules.trie, Trie).parents)
    shapes = [(n,), *[(n, N_BUCKETS)] * 2, *[(n, 2, N_BUCKETS)] * 2, *[(n,)] * 3]
    for array, shape in zip(rules[1:], shapes, strict=True):
        finite(array, shape, "rules")
        require(array.dtype == np.float32, "rules")


def _check_budget(budget: Budget) -> None:
    """A query's work is bounded."""
    for value in budget:
        counted(value, 1, MAX_BUDGET, "budget")


def _check_reranker(reranker: Reranker) -> None:
    """Each column has a name, a center and a scale."""
    n = len([typed(name, str) for name in typed(reranker.columns, tuple)])
    for array in (reranker.center, reranker.scale):
        finite(array, (n,), "standardisation")
    require((reranker.scale > 0).all(), "standardisation")


def _check_calibration(calibration: Calibration) -> None:
    """Each relation has an intercept, a share and a size."""
    finite(np.array(calibration[:3]), (3,), "calibration")
    for by_relation in calibration[3:]:
        finite(by_relation, (len(calibration.missing),), "calibration")
    require((calibration.sizes >= 0).all(), "calibration")


def _check_regularities(counts: Regularities) -> None:
    """Counts are counts, and shares have logarithms."""
    finite(counts.at_least, (2, MAX_VALUES + 2), "regularities")
    finite(counts.meetings, (len(counts.others), 2), "regularities")
    require(counts.at_least.dtype == np.float32 and counts.at_least.min() >= 0, "regularities")
    require((counts.meetings > 0).all() and np.isfinite(counts.summary).all(), "regularities")


def _check_clock(clock: Clock) -> None:
    """Steps have a length."""
    finite(np.array(clock[:2]), (2,), "clock")
    require(clock.size > 0, "clock")


def _check_forecaster(forecaster: Forecaster) -> None:
    """The time scales, which size a table, are within what a fit chooses."""
    time = typed(forecaster.time, TimeEvidence)
    typed(time.clock, Clock)
    finite(time.scales_, (N_TIME_SCALES,), "time scales")
    require(((time.scales_ >= 1) & (time.scales_ <= MAX_BUDGET)).all(), "time scales")
    require(len([typed(matrix, sparse.csr_matrix) for matrix in time.sequels_]) == 2, "sequels")
    require(
        all(0 < typed(own, ForecastNets).ceiling < 1 for own in forecaster.nets.values()), "nets"
    )


def _check_frequencies(own: Frequencies) -> None:
    """Each term has a count."""
    counted(own.n, 1, MAX_COUNT, "frequencies")
    within(own.counts, (len(typed(own.terms, Vocabulary)),), 0, own.n + 1, "frequencies")


def _check_vectors(index: VectorIndex) -> None:
    """Each text has a vector and neighbours."""
    n, width = len(typed(index.texts, Vocabulary)) + 1, len(index.center)
    finite(index.center, (width,), "vectors")
    require(index.vectors.dtype == np.int8 and index.vectors.shape == (n, width), "vectors")
    within(index.neighbors, (n, N_NEIGHBORS), 0, n, "neighbours")


def _split_encoder(encoder: SentenceEncoder) -> Fields:
    """A file must not choose the folder that is written to, so the cache is only on or off."""
    name, has_cache = str(encoder.name_or_folder), encoder.cache is not False
    return {"name": name, "has_cache": has_cache, "prompt": encoder.prompt}


def _join_encoder(fields: Fields) -> SentenceEncoder:
    name, cache = typed(fields["name"], str), typed(fields["has_cache"], bool)
    return SentenceEncoder(name, prompt=fields.get("prompt"), cache=cache)


def _group(cls: type[EvidenceGroup]) -> Record:
    def split(group: EvidenceGroup) -> Fields:
        return {"params": group.get_params(deep=False), "state": group.get_state()}

    return Record(cls, split, lambda fields: cls(**fields["params"]).set_state(fields["state"]))


def restore_ranker(model: Any) -> None:
    """Check that each learned relation has rules, and apply them to the graph."""
    restore_graph(model)
    codes = model._schema.relations.encode(model.relations_)
    roles = np.flatnonzero(np.isin(model._schema.roles.relation, codes))
    require(set(model._evidence.structure.targets) == set(roles), "roles")
    model._evidence = restore_evidence(model, model._evidence)
    if (own := model._forecaster) is not None:
        require(set(typed(own, Forecaster).time.relations_) <= set(codes.tolist()), "relations")
        time = own.time.with_facts(TrainingGraph(model._graph, {}, model._seed))
        model._forecaster = own._replace(time=time)


def restore_evidence(model: Any, evidence: EvidenceModel) -> EvidenceModel:
    """Check that the paths follow roles that there are, and apply them to a model's graph."""
    structure = typed(typed(evidence, EvidenceModel).structure, StructureEvidence)
    typed(typed(structure.settings, Settings).budget, Budget)
    require(all(typed(w, float) >= 0 for w in structure.settings.blend.values()), "blend")
    counted(structure.seed, 0, MAX_COUNT, "seed")
    roles = model._schema.roles
    n_roles = len(roles.relation)
    require(set(structure.targets) <= set(range(n_roles)), "roles")
    for role in structure.targets:
        others = typed(evidence.against[role], Regularities).others
        within(others, (len(others),), 0, n_roles, "regularities")
    for role, target in structure.targets.items():
        counted(typed(target, RoleModel).role, role, role, "role")
        require(typed(target.rules, PathRules).trie.roles.max() < n_roles, "paths")
        n_rows, n_columns = typed(target.fits, sparse.csr_matrix).shape
        require(n_rows == 2 and n_columns <= n_roles, "profile")
        require({type(rate) for rate in typed(target.rates, Rates)} == {float}, "profile")
    evidence = evidence.with_facts(TrainingGraph(model._graph, {}, model._seed))
    # The other groups are plain numpy, so one row for each place shows whether they are whole.
    for relation, place in {(roles.relation[r], roles.source[r]) for r in structure.targets}:
        arguments = np.zeros((1, model._schema.arities[relation]), np.int32)
        batch = QueryBatch(model._graph, relation, place, Rows(np.array([relation]), arguments))
        for group in evidence.others:
            require(np.isfinite(group.transform(batch)).all(), "evidence")
    return evidence


RANKER_RECORDS = {
    "trie": plain_record(Trie, "parents roles lengths", _check_trie),
    "rules": plain_record(
        PathRules,
        "trie confidence forward backward apart weights support cases adjusted",
        _check_rules,
    ),
    "rates": plain_record(
        Rates,
        "size answers_per_source sources_per_answer self_loop_rate base_rate surest_rule explained "
        "graph_facts graph_entities graph_roles",
    ),
    "role_model": plain_record(RoleModel, "role rules fits rates"),
    "budget": plain_record(Budget, "step constants likeness nearness n_near_steps", _check_budget),
    "settings": plain_record(
        Settings,
        "max_length n_paths n_mined_facts sources_per_root budget blend lists_linked",
    ),
    "scale": plain_record(Scale, "attribute other_place other_attribute edges log_ratios"),
    **{f"{cls.name}_group": _group(cls) for cls in _GROUPS},
    "frequencies": plain_record(Frequencies, "terms counts n", _check_frequencies),
    "vector_index": plain_record(VectorIndex, "texts vectors center neighbors", _check_vectors),
    "sentence_encoder": Record(SentenceEncoder, _split_encoder, _join_encoder),
    "evidence": plain_record(EvidenceModel, "structure others against"),
    "regularities": plain_record(
        Regularities, "at_least others meetings summary", _check_regularities
    ),
    "ranking_net": plain_record(PlainNet, "weights"),
    "reranker": plain_record(Reranker, "columns models center scale", _check_reranker),
    "nets": plain_record(Nets, "reranker shipped fact_net"),
    "clock": plain_record(Clock, "size origin is_calendar in_months", _check_clock),
    "forecast_nets": plain_record(ForecastNets, "reranker calibration ceiling"),
    "forecaster": plain_record(Forecaster, "time nets until is_trained", _check_forecaster),
    "calibration": plain_record(
        Calibration, "slope trust center intercepts missing sizes", _check_calibration
    ),
    "ranker": estimator_record(
        GaifmanRanker,
        PREDICTOR_FIELDS
        | {name: f"{name}_" for name in _ATTRIBUTES.split()}
        | {name: f"_{name}" for name in ("evidence", "nets", "calibration")},
        restore_ranker,
        {"forecaster": "_forecaster"},
    ),
}
