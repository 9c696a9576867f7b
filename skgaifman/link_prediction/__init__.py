"""The base of the link predictors that are no Gaifman models, and PyKEEN's embeddings."""

from skgaifman.link_prediction._base import CELLS, LinkPredictor, require_binary
from skgaifman.link_prediction._embedding import RECIPES, EmbeddingModel
