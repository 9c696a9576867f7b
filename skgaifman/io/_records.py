"""This package's objects in a model file.

The kinds and the field names here are the format. They stay as they are when a class is renamed,
and a change to them needs a new version and a migration.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from skgaifman import features
from skgaifman.estimators import GaifmanClassifier, GaifmanRanker, GaifmanTransformer
from skgaifman.estimators._answers import Assessor, Calibration
from skgaifman.estimators._appraiser import Appraiser
from skgaifman.estimators._judge import Judge
from skgaifman.estimators._plain_net import PlainNet
from skgaifman.estimators._relation_model import RelationModel
from skgaifman.estimators._stacking import ModelEvidence
from skgaifman.evidence._dossier import Dossier
from skgaifman.evidence._entity_types import TypeEvidence
from skgaifman.evidence._learning import Target
from skgaifman.evidence._numbers import NumberEvidence, Scale
from skgaifman.evidence._settings import Settings
from skgaifman.evidence._sheet import Budget
from skgaifman.features._space import FeatureSpace
from skgaifman.io import _soundness as sound
from skgaifman.kb import Constraints, KnowledgeBase
from skgaifman.kb._annotations import Annotations, Properties
from skgaifman.kb._knowledge_base import is_empty
from skgaifman.kb._sampling import Plan
from skgaifman.kb._schema import Schema
from skgaifman.kb._table import Table
from skgaifman.kb._vocabulary import Vocabulary
from skgaifman.paths._confidence import Rules
from skgaifman.paths._trie import Trie

Fields = dict[str, Any]


class Record(NamedTuple):
    """How one class is taken apart, and put together again."""

    cls: type
    split: Callable[[Any], Fields]
    join: Callable[[Fields], Any]


def _plain(cls: type, names: str, check: Callable[[Any], None] = lambda _: None) -> Record:
    """For a class that is made from its attributes."""

    def join(fields: Fields) -> Any:
        check(value := cls(*(fields[name] for name in names.split())))
        return value

    return Record(cls, lambda value: {name: getattr(value, name) for name in names.split()}, join)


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
    keys = {name.strip("_"): name for name in names.split()}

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
    return _estimator(cls, f"_schema _arity {names}", sound.check_family)


def _finish_sampler(model: Any) -> None:
    sound.check_sampler(model)
    model._set_graph(model.graph_)


def _finish_ranker(model: Any) -> None:
    targets, extras, settings, seed = model._dossier
    sound.check_ranker(model, targets, settings, seed)
    model._set_graph(model.graph_)
    model._dossier = Dossier(model._graph, targets, extras, settings, seed)


def _join_knowledge_base(fields: Fields) -> KnowledgeBase:
    kb = KnowledgeBase.__new__(KnowledgeBase)
    kb._table = sound.typed(fields["table"], Table)
    return kb


_GRAPH = "graph_ _schema _seed _hidden_relations relations_"
_FORMULAS, _ATTRIBUTES = "_texts _types", "_attributes _centers _scales"

RECORDS = {
    "vocabulary": _plain(Vocabulary, "labels", sound.check_vocabulary),
    "schema": _plain(Schema, "relations arities", sound.check_schema),
    "properties": _plain(Properties, "entities names pairs values", sound.check_properties),
    "annotations": _plain(Annotations, "types attributes in_parts"),
    "table": _plain(
        Table, "entities schema relations arguments confidence annotations", sound.check_table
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
    "plan": _plain(Plan, "k depth n_draws seed doubts", sound.check_plan),
    "relation_model": _plain(RelationModel, "estimator columns prior"),
    "classifier": _estimator(
        GaifmanClassifier, f"{_GRAPH} classes_ _plan _space _models", _finish_sampler
    ),
    "transformer": _estimator(
        GaifmanTransformer, f"{_GRAPH} _plan _space _targets _crossed", _finish_sampler
    ),
    # The ranker
    "trie": _plain(Trie, "parents roles lengths", sound.check_trie),
    "rules": _plain(Rules, "trie confidence forward backward apart weights", sound.check_rules),
    "target": _plain(Target, "role rules fits rates"),
    "budget": _plain(Budget, "step constants likeness nearness n_near_steps", sound.check_budget),
    "settings": _plain(
        Settings,
        "max_length n_paths n_mined_facts sources_per_root budget round_size n_rounds lists_linked",
    ),
    "type_evidence": _plain(TypeEvidence, "types tables"),
    "scale": _plain(Scale, "attribute other_place other_attribute edges log_ratios"),
    "number_evidence": _plain(NumberEvidence, "scales"),
    "model_evidence": _plain(ModelEvidence, "model number"),
    # Its graph is the ranker's, so only `_finish_ranker` can put it together.
    "dossier": _plain(Dossier, "targets extras settings seed")._replace(
        join=lambda fields: [fields[name] for name in ("targets", "extras", "settings", "seed")]
    ),
    "ranking_net": _plain(PlainNet, "weights"),
    "judge": _plain(Judge, "models center scale blend"),
    "calibration": _plain(Calibration, "slope intercept"),
    "appraiser": _plain(Appraiser, "center scale hidden output linear by_role log_gain"),
    "assessor": _plain(Assessor, "judge calibration appraiser given"),
    "ranker": _estimator(
        GaifmanRanker,
        f"{_GRAPH} classes_ max_length_ missing_share_ validation_ _assessors _dossier",
        _finish_ranker,
    ),
}
BY_CLASS = {record.cls: kind for kind, record in RECORDS.items()}
