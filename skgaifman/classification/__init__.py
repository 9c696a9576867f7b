"""Fitting and asking any base classifier, and the classifier's one model for each relation."""

from skgaifman.classification._base_model import (
    check_base_model,
    fit_base_model,
    seeded_clone,
    true_probability,
    weight_params,
)
from skgaifman.classification._corruption import corrupt
from skgaifman.classification._embeddings import embed_entities, embed_rows
from skgaifman.classification._relation_model import (
    Featurizer,
    RelationModel,
    TrainingConfig,
    fit_relation,
    score_patterns,
    score_rows,
)
