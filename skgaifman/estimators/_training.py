"""The second half of the ranker's fit: the base models and their calibration."""

import warnings
from typing import Any

import numpy as np

from skgaifman._parallel import serial_blas
from skgaifman._types import Ints
from skgaifman.estimators._answers import Assessor, Calibration
from skgaifman.estimators._appraiser import (
    Appraiser,
    Sample,
    estimate_missing_share,
    fit_appraiser,
    level,
)
from skgaifman.estimators._calibration import (
    as_sample,
    calibrate_candidates,
    calibrate_facts,
    sample_for_appraisal,
)
from skgaifman.estimators._examples import (
    Examples,
    stack,
)
from skgaifman.estimators._judge import Judge, fit_judge
from skgaifman.estimators._rounds import Course, Material
from skgaifman.evidence._dossier import KINDS, kind_of
from skgaifman.kb._graph import Graph

#: With fewer training lists than this, a base model would only learn noise.
MIN_LISTS = 10


def fit_assessors(
    graph: Graph, facts: Ints, n_false: int, material: Material, estimator: Any, course: Course
) -> tuple[dict[str, Assessor], float]:
    """Fit each kind's base model and calibration; return them, and the missing share."""
    arities, counts = np.unique(
        graph.schema.arities[graph.facts.relations[facts]], return_counts=True
    )
    n_roles, missing, assessors = len(graph.schema.roles.relation), course.missing, {}
    # The kind with the most facts comes first, and its estimate of the missing share serves all.
    for kind in dict.fromkeys(map(kind_of, arities[np.argsort(-counts, kind="stable")])):
        parts = material.examples.pop(kind, [])
        if (n_lists := sum(len(part.roles) for part in parts)) < MIN_LISTS:
            warnings.warn(
                f"Only {n_lists} held-out {kind} fact(s) can be found again among their queries' "
                "candidates, too few to train the base model. Candidates are ranked by the cheap "
                "blend, and probabilities are rough. Give more facts.",
                stacklevel=3,
            )
            judge, calibration = Judge.untrained(KINDS[kind].inputs), Calibration(1.0, 0.0)
            appraiser = Appraiser.untrained(len(KINDS[kind].cues), n_roles)
        else:
            examples, progress = stack(parts), course.progress("Fitting the base model")
            judge = fit_judge(estimator, examples, n_roles, course.seed, course.n_jobs, progress)
            calibration = calibrate_candidates(judge, examples)
            idle, unknown = (
                _idle_sample(kind, judge, lists.pop(kind, []) or [examples.take(slice(0))])
                for lists in (material.idle, material.unknown)
            )
            n_rounds, held_share = course.settings.n_rounds, material.held_share
            sample = sample_for_appraisal(kind, judge, examples, idle, n_rounds, course.seed)
            del examples, idle
            n_found = sample.targets[sample.targets > 0].sum() / n_rounds
            with serial_blas():
                missing = missing or estimate_missing_share(sample, held_share)
                appraiser = fit_appraiser(sample, n_roles, held_share, missing, course.seed)
                appraiser = level(appraiser, unknown, n_found, held_share, missing)
        given = calibrate_facts(judge, material.described[kind], len(facts), n_false)
        assessors[kind] = Assessor(judge, calibration, appraiser, given)
    return assessors, np.nan if missing is None else missing


def _idle_sample(kind: str, judge: Judge, parts: list[Examples]) -> Sample:
    lists = stack(parts)
    return as_sample(kind, judge, lists._replace(inputs=judge.standardize(lists.inputs)))
