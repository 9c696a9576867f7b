"""The estimators, their training and calibration, and the model file."""

from skgaifman._models._classifier import GaifmanClassifier
from skgaifman._models._learner import ProgramLearner
from skgaifman._models._ranker import GaifmanRanker
from skgaifman._models._transformer import GaifmanTransformer
from skgaifman._models.link_prediction._base import CELLS, LinkPredictor, require_binary
from skgaifman._models.link_prediction._embedding import RECIPES, EmbeddingModel
from skgaifman._models.persistence._model_file import ModelFileError, is_model_file, load, save
from skgaifman._models.ranking._platt import PlattScaler
from skgaifman._models.ranking._reranker import Reranker
