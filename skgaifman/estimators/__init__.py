"""The transformer, the predictors, and what they share."""

from skgaifman.estimators._base import GraphEstimator
from skgaifman.estimators._classifier import GaifmanClassifier
from skgaifman.estimators._learner import ProgramLearner
from skgaifman.estimators._ranker import GaifmanRanker
from skgaifman.estimators._transformer import GaifmanTransformer

__all__ = ["GaifmanClassifier", "GaifmanRanker", "GaifmanTransformer"]
