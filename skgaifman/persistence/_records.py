"""This package's objects in a model file.

The kinds and the field names here are the format. They stay as they are when a class is renamed,
and a change to them needs a new version and a migration.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from skgaifman import features
from skgaifman.classification import RelationModel
from skgaifman.estimators import GaifmanClassifier, GaifmanRanker, GaifmanTransformer
from skgaifman.evidence import (
    Budget,
    EvidenceModel,
    ModelEvidence,
    NumberEvidence,
    RoleModel,
    Scale,
    Settings,
    TypeEvidence,
)
from skgaifman.features import FeatureSpace
from skgaifman.graph import Annotations, Properties, Schema, Table, Vocabulary
from skgaifman.kb import Constraints, KnowledgeBase, is_empty
from skgaifman.persistence import _validation as valid
from skgaifman.ranking import CalibratedReranker, PlainNet, PlattScaler, PUCalibrator, Reranker
from skgaifman.rules import PathRules, Trie
from skgaifman.sampling import SamplingConfig

Fields = dict[str, Any]


class Record(NamedTuple):
    """How one class is taken apart, and put together again."""

    cls: type
    split: Callable[[Any], Fields]
    join: Callable[[Fields], Any]


def _keys(names: str) -> dict[str, str]:
    """Return the attribute of each field. ``field:attribute`` says that the two differ."""
    return {name.split(":")[0].strip("_"): name.split(":")[-1] for name in names.split()}


def _plain(cls: type, names: str, check: Callable[[Any], None] = lambda _: None) -> Record:
    """For a class that is made from its attributes."""
    keys = _keys(names)

    def join(fields: Fields) -> Any:
        check(value := cls(*(fields[key] for key in keys)))
        return value

    return Record(cls, lambda value: {k: getattr(value, name) for k, name in keys.items()}, join)


def _params(estimator: Any) -> Fields:
    params = estimator.get_params(deep=False)
    if isinstance(params.get("random_state"), np.random.RandomState | np.random.Generator):
        params["random_state"] = None  # the seed that was drawn from it is kept
    if (background := params.get("background")) is not None:
        is_kept = isinstance(background, KnowledgeBase)
        params["background"] = (
            background if is_kept else None if is_empty(background) else KnowledgeBase(background)
        )
    return params


def _estimator(cls: type, names: str, finish: Callable[[Any], None]) -> Record:
    """For a class that has parameters, and once it is fitted the attributes ``names`` too."""
    keys = _keys(names)

    def split(estimator: Any) -> Fields:
        is_fitted = all(hasattr(estimator, name) for name in keys.values())
        state = {key: getattr(estimator, name) for key, name in keys.items()} if is_fitted else None
        return {"params": _params(estimator), "state": state}

    def join(fields: Fields) -> Any:
        estimator = cls(**fields["params"])
        if fields["state"] is not None:
            vars(estimator).update({name: fields["state"][key] for key, name in keys.items()})
            finish(estimator)
        return estimator

    return Record(cls, split, join)


def _family(cls: type, names: str = "") -> Record:
    return _estimator(cls, f"_schema _arity {names}", valid.check_family)


def _finish_sampler(model: Any) -> None:
    valid.check_sampler(model)
    model._set_graph(model.graph_)


def _finish_ranker(model: Any) -> None:
    targets, extras, settings, seed = model._evidence
    valid.check_ranker(model, targets, settings, seed)
    model._set_graph(model.graph_)
    model._evidence = EvidenceModel(model._graph, targets, extras, settings, seed)


def _join_knowledge_base(fields: Fields) -> KnowledgeBase:
    kb = KnowledgeBase.__new__(KnowledgeBase)
    kb._table = valid.typed(fields["table"], Table)
    return kb


_GRAPH = "graph_ _schema _seed _hidden_relations relations_"
_FORMULAS, _ATTRIBUTES = "_texts _types", "_attributes _centers _scales"

RECORDS = {
    "vocabulary": _plain(Vocabulary, "labels", valid.check_vocabulary),
    "schema": _plain(Schema, "relations arities", valid.check_schema),
    "properties": _plain(Properties, "entities names pairs values", valid.check_properties),
    "annotations": _plain(Annotations, "types attributes in_parts"),
    "table": _plain(
        Table, "entities schema relations arguments confidence annotations", valid.check_table
    ),
    "knowledge_base": Record(KnowledgeBase, lambda kb: {"table": kb._table}, _join_knowledge_base),
    "constraints": _plain(Constraints, "types functional"),
    # The classifier and the transformer
    "paper_features": _family(features.PaperFeatures),
    "direct_relations": _family(features.DirectRelations),
    "frequent_paths": _family(features.FrequentPaths, "_paths"),
    "formulas": _family(features.Formulas, _FORMULAS),
    "counting_features": _family(features.CountingFeatures, _FORMULAS),
    "relation_properties": _family(features.RelationProperties, _FORMULAS),
    "second_order_features": _family(features.SecondOrderFeatures, _FORMULAS),
    "type_features": _family(features.TypeFeatures, "_types"),
    "attribute_features": _family(features.AttributeFeatures, _ATTRIBUTES),
    "aggregations": _family(features.Aggregations, f"{_ATTRIBUTES} _roles"),
    "similarity_features": _family(features.SimilarityFeatures, "_indices"),
    "feature_space": _plain(FeatureSpace, "families"),
    "plan": _plain(SamplingConfig, "k depth n_draws seed doubts", valid.check_plan),
    "relation_model": _plain(RelationModel, "estimator columns prior"),
    "classifier": _estimator(
        GaifmanClassifier, f"{_GRAPH} classes_ _plan _space _models", _finish_sampler
    ),
    "transformer": _estimator(
        GaifmanTransformer, f"{_GRAPH} _plan _space _targets _crossed", _finish_sampler
    ),
    # The ranker
    "trie": _plain(Trie, "parents roles lengths", valid.check_trie),
    "rules": _plain(PathRules, "trie confidence forward backward apart weights", valid.check_rules),
    "target": _plain(RoleModel, "role rules fits rates"),
    "budget": _plain(Budget, "step constants likeness nearness n_near_steps", valid.check_budget),
    "settings": _plain(
        Settings,
        "max_length n_paths n_mined_facts sources_per_root budget round_size n_rounds lists_linked",
    ),
    "type_evidence": _plain(TypeEvidence, "types tables"),
    "scale": _plain(Scale, "attribute other_place other_attribute edges log_ratios"),
    "number_evidence": _plain(NumberEvidence, "scales"),
    "model_evidence": _plain(ModelEvidence, "model number"),
    # Its graph is the ranker's, so only `_finish_ranker` can put it together.
    "dossier": _plain(EvidenceModel, "targets extras settings seed")._replace(
        join=lambda fields: [fields[name] for name in ("targets", "extras", "settings", "seed")]
    ),
    "ranking_net": _plain(PlainNet, "weights"),
    "judge": _plain(Reranker, "models center scale blend"),
    "calibration": _plain(PlattScaler, "slope intercept"),
    "appraiser": _plain(PUCalibrator, "center scale hidden output linear by_role log_gain"),
    "assessor": _plain(CalibratedReranker, "judge:reranker calibration appraiser:calibrator given"),
    "ranker": _estimator(
        GaifmanRanker,
        f"{_GRAPH} classes_ max_length_ missing_share_ validation_ "
        "assessors:_rerankers dossier:_evidence",
        _finish_ranker,
    ),
}
BY_CLASS = {record.cls: kind for kind, record in RECORDS.items()}
