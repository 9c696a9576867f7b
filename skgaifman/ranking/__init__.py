"""The steps of the ranker's fit: hold-out, training lists, reranker and calibration."""

from skgaifman.ranking._holdout import FitConfig, collect_training_data
from skgaifman.ranking._lists import TASK_QUERIES
from skgaifman.ranking._plain_net import PlainNet
from skgaifman.ranking._pu_calibration import PUCalibrator
from skgaifman.ranking._query_selection import select_queries
from skgaifman.ranking._reranker import EDGE, Reranker
from skgaifman.ranking._scoring import CalibratedReranker, PlattScaler, QueryScorer
from skgaifman.ranking._training import fit_rerankers
