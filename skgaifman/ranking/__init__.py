"""The steps of the ranker's fit: hold-out, training lists, reranker and calibration."""

from skgaifman.ranking._calibration import KNOTS, Adjustment, Calibrator
from skgaifman.ranking._format1_calibration import PUCalibrator
from skgaifman.ranking._lists import TASK_QUERIES
from skgaifman.ranking._plain_net import PlainNet
from skgaifman.ranking._platt import PlattScaler
from skgaifman.ranking._query_selection import select_queries
from skgaifman.ranking._reranker import EDGE, Reranker, is_listwise
from skgaifman.ranking._rounds import FitConfig
from skgaifman.ranking._scoring import CalibratedReranker, QueryScorer
from skgaifman.ranking._shipped import ShippedNets, load_shipped
from skgaifman.ranking._training import FitOptions, fit_ranker, with_kinds
