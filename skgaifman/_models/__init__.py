"""The estimators, their training and calibration, and the model file."""

from skgaifman._models._classifier import GaifmanClassifier
from skgaifman._models._composite import with_facts
from skgaifman._models._learner import ProgramLearner
from skgaifman._models._predictor import told
from skgaifman._models._ranker import GaifmanRanker
from skgaifman._models._ranking import (
    as_fact,
    as_row,
    relation_codes,
    scorer_at,
    scorer_of,
    scorers_by_date,
)
from skgaifman._models._regressor import GaifmanRegressor
from skgaifman._models._transformer import GaifmanTransformer
from skgaifman._models.entities._default import validation_splits
from skgaifman._models.entities._estimator import coded_rows, predictions
from skgaifman._models.entities._rows import are_classes
from skgaifman._models.link_prediction._base import CELLS, LinkPredictor, require_binary
from skgaifman._models.link_prediction._embedding import RECIPES, EmbeddingModel
from skgaifman._models.persistence._model_file import ModelFileError, is_model_file, load, save
