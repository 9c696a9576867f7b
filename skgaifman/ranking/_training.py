"""The second half of the ranker's fit: the base models and their calibration."""

import warnings
from typing import Any

import numpy as np

from skgaifman._utils.parallel import serial_blas
from skgaifman._utils.types import Ints
from skgaifman.evidence import EvidenceModel, kind_of
from skgaifman.ranking._calibration import (
    CUES,
    as_sample,
    calibrate_candidates,
    calibrate_facts,
    sample_for_calibration,
)
from skgaifman.ranking._holdout import FitConfig, TrainingData
from skgaifman.ranking._lists import (
    RankingLists,
    stack,
)
from skgaifman.ranking._pu_calibration import (
    PUCalibrator,
    Sample,
    estimate_missing_share,
    fit_calibrator,
    level,
)
from skgaifman.ranking._reranker import Reranker, fit_reranker
from skgaifman.ranking._scoring import CalibratedReranker, PlattScaler

#: With fewer training lists than this, a base model would only learn noise.
MIN_LISTS = 10


def fit_rerankers(
    evidence: EvidenceModel,
    facts: Ints,
    n_false: int,
    data: TrainingData,
    estimator: Any,
    config: FitConfig,
) -> tuple[dict[str, CalibratedReranker], float]:
    """Fit each kind's base model and calibration; return them, and the missing share."""
    graph = evidence.graph
    arities, counts = np.unique(
        graph.schema.arities[graph.facts.relations[facts]], return_counts=True
    )
    n_roles, missing, rerankers = len(graph.schema.roles.relation), config.missing, {}
    # The kind with the most facts comes first, and its estimate of the missing share serves all.
    for kind, arity in {kind_of(n): n for n in arities[np.argsort(-counts, kind="stable")]}.items():
        columns = evidence.columns(arity)
        parts = data.examples.pop(kind, [])
        if (n_lists := sum(len(part.roles) for part in parts)) < MIN_LISTS:
            warnings.warn(
                f"Only {n_lists} held-out {kind} fact(s) can be found again among their queries' "
                "candidates, too few to train the base model. Candidates are ranked by the cheap "
                "blend, and probabilities are rough. Give more facts.",
                stacklevel=3,
            )
            reranker, calibration = Reranker.untrained(columns), PlattScaler(1.0, 0.0)
            calibrator = PUCalibrator.untrained(CUES[kind], n_roles)
        else:
            examples, progress = stack(parts), config.progress("Fitting the base model")
            reranker = fit_reranker(
                estimator, examples, columns, n_roles, config.seed, config.n_jobs, progress
            )
            calibration = calibrate_candidates(reranker, examples)
            unanswered, unknown = (
                _unanswered_sample(kind, reranker, lists.pop(kind, []) or [examples.take(slice(0))])
                for lists in (data.unanswered, data.unknown)
            )
            n_rounds, held_share = config.settings.n_rounds, data.held_share
            sample = sample_for_calibration(
                kind, reranker, examples, unanswered, n_rounds, config.seed
            )
            del examples, unanswered
            n_found = sample.targets[sample.targets > 0].sum() / n_rounds
            with serial_blas():
                missing = missing or estimate_missing_share(sample, held_share)
                calibrator = fit_calibrator(
                    sample, CUES[kind], n_roles, held_share, missing, config.seed
                )
                calibrator = level(calibrator, unknown, n_found, held_share, missing)
        given = calibrate_facts(reranker, data.described[kind], len(facts), n_false)
        rerankers[kind] = CalibratedReranker(reranker, calibration, calibrator, given)
    return rerankers, np.nan if missing is None else missing


def _unanswered_sample(kind: str, reranker: Reranker, parts: list[RankingLists]) -> Sample:
    lists = stack(parts)
    return as_sample(
        kind, reranker, lists._replace(inputs=reranker.standardize(lists.inputs, reranker.columns))
    )
