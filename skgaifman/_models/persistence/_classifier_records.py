"""The classifier, the transformer and their feature families in a model file."""

from typing import Any

import numpy as np
from scipy import sparse

from skgaifman import features
from skgaifman._graph import MAX_ARITY, Schema
from skgaifman._models._classifier import GaifmanClassifier
from skgaifman._models._transformer import GaifmanTransformer
from skgaifman._models.classification._base_model import true_probability
from skgaifman._models.classification._calibrated import Probabilities
from skgaifman._models.classification._learned import Learned
from skgaifman._models.classification._relation_model import RelationModel
from skgaifman._models.persistence._entity_records import with_entities
from skgaifman._models.persistence._graph_records import (
    ESTIMATOR_FIELDS,
    PREDICTOR_FIELDS,
    restore_graph,
)
from skgaifman._models.persistence._ranker_records import restore_evidence
from skgaifman._models.persistence._record import (
    Record,
    counted,
    estimator_record,
    finite,
    plain_record,
    require,
    typed,
    within,
)
from skgaifman._models.ranking._calibration import Calibration
from skgaifman._utils.checks import MAX_COUNT
from skgaifman.evidence import END, MAX_LENGTH
from skgaifman.features import MAX_DRAWS, FeatureSpace, SamplingConfig


def _check_family(family: Any) -> None:
    """Its tuples and paths are possible ones."""
    n_roles = len(typed(family._schema, Schema).roles.relation)
    counted(family._arity, 1, MAX_ARITY, "arity")
    if (paths := getattr(family, "_paths", None)) is not None:
        within(paths, (len(paths), min(paths.shape[1], MAX_LENGTH)), END, n_roles, "paths")


def _check_sampling(config: SamplingConfig) -> None:
    """Its numbers are in the range of their parameters."""
    bounds = (1, MAX_COUNT), (0, MAX_COUNT), (1, MAX_DRAWS), (0, MAX_COUNT)
    for value, (least, most) in zip(config, bounds, strict=False):
        counted(value, least, most, "sampling")


def _family(cls: type, names: str = "") -> Record:
    fields = {name: f"_{name}" for name in ("schema", "arity", *names.split())}
    return estimator_record(cls, fields, _check_family)


def _restore(model: Any) -> None:
    """Check that the families have the model's relation codes."""
    typed(model._plan, SamplingConfig)
    restore_graph(model)
    families: list[Any] = typed(model._space, FeatureSpace).families
    for family in families:
        codes = model._schema.encode(family._schema)
        require(np.array_equal(codes, np.arange(len(codes))), "feature family")
    require((model._space.learned is None) == (model._learned is None), "learned columns")
    if model._learned is not None:
        family, evidence, rerankers = typed(model._learned, Learned)
        require(family is model._space.learned, "learned columns")
        model._learned = Learned(family, restore_evidence(model, evidence), rerankers)


def _restore_classifier(model: Any) -> None:
    """Check that each relation's model reads columns that there are."""
    _restore(model)
    require(set(model._models) == set(model._schema.relations.encode(model.relations_)), "models")
    for own in model._models.values():
        estimator, columns, prior, usual = typed(own, RelationModel)
        if usual is not None:
            finite(usual, (len(model._space.names),), "relation model")
        within(columns, (len(columns),), 0, len(model._space.names), "columns")
        require(0 <= prior <= 1 and (np.diff(columns) > 0).all(), "relation model")
        if estimator is not None:
            true_probability(estimator, sparse.csr_matrix(np.ones((1, len(columns)), np.float32)))
    if model._probabilities is not None:
        typed(model._learned, Learned)
        typed(typed(model._probabilities, Probabilities).calibration, Calibration)


def _check_learned(family: Any) -> None:
    """Its columns have names."""
    require(all(type(name) is str for name in family._shares), "learned columns")


_LEARNED = {"learned": "_learned"}
_FIELDS = ESTIMATOR_FIELDS | {"plan": "_plan", "space": "_space"}
_FORMULAS, _ATTRIBUTES = "texts types", "attributes centers scales"

CLASSIFIER_RECORDS = {
    "paper_features": _family(features.PaperFeatures),
    "direct_relations": _family(features.DirectRelations),
    "frequent_paths": _family(features.FrequentPaths, "paths"),
    "formulas": _family(features.Formulas, _FORMULAS),
    "counting_features": _family(features.CountingFeatures, _FORMULAS),
    "relation_properties": _family(features.RelationProperties, _FORMULAS),
    "second_order_features": _family(features.SecondOrderFeatures, _FORMULAS),
    "type_features": _family(features.TypeFeatures, "types"),
    "attribute_features": _family(features.AttributeFeatures, _ATTRIBUTES),
    "aggregations": _family(features.Aggregations, f"{_ATTRIBUTES} roles"),
    "similarity_features": _family(features.SimilarityFeatures, "indices"),
    "feature_space": plain_record(FeatureSpace, "families", optional="learned"),
    "learned_features": estimator_record(
        features.LearnedFeatures, {"shares": "_shares"}, _check_learned
    ),
    "learned": plain_record(Learned, "family evidence rerankers"),
    "probabilities": plain_record(Probabilities, "nets calibration"),
    "plan": plain_record(SamplingConfig, "k depth n_draws seed doubts", _check_sampling),
    "relation_model": plain_record(RelationModel, "estimator columns prior", optional="usual"),
    "classifier": estimator_record(
        GaifmanClassifier,
        _FIELDS | PREDICTOR_FIELDS | {"classes": "classes_", "models": "_models"},
        _restore_classifier,
        _LEARNED | {"probabilities": "_probabilities"},
    ),
    "transformer": estimator_record(
        GaifmanTransformer,
        _FIELDS | {"targets": "_targets", "crossed": "_crossed"},
        _restore,
        _LEARNED,
    ),
}
CLASSIFIER_RECORDS |= {
    kind: with_entities(CLASSIFIER_RECORDS[kind]) for kind in ("classifier", "transformer")
}
