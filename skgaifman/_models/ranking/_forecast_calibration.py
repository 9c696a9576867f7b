"""The probabilities of forecasts.

Unlike a missing fact, an event that did not happen is known to be false. So one plain logistic
regression on the held-out steps gives them.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy import sparse
from tqdm.auto import tqdm

from skgaifman._graph import Graph
from skgaifman._models.ranking._cases import (
    SHORT_LIST,
    PlaceEvidence,
    describe_answers,
    describe_facts,
    shares_of,
)
from skgaifman._models.ranking._forecasting import (
    SCORE,
    ForecastNets,
    as_of,
    busiest_queries,
    merged_queries,
    terms,
)
from skgaifman._models.ranking._plain_net import PlainNet
from skgaifman._models.ranking._query_selection import (
    Queries,
    asked_places,
    draw,
    open_queries,
    sample_queries,
)
from skgaifman._models.ranking._reranker import (
    MIN_SCALE,
    Reranker,
)
from skgaifman._models.ranking._rounds import FitConfig
from skgaifman._models.ranking._window import Window
from skgaifman._tasks import ScoredRows
from skgaifman._utils.arrays import groups, sort_keys
from skgaifman._utils.logistic import Linear, fit_logistic
from skgaifman._utils.parallel import run_tasks
from skgaifman._utils.types import Flags
from skgaifman.evidence import (
    EvidenceModel,
    TimeEvidence,
    kind_of,
)

#: Over all steps that calibrate: the queries that are asked, and the answers that become cases.
N_ASKED, N_CASES = 3600, 7000
#: A relation that is due fewer queries by its structure gets this many or none.
TASK_QUERIES = 8
#: The answers that a quiet query is taken to have, and the power of its chance that draws a case.
QUIET, SPREAD = 0.02, 0.85
#: The calibration's prior: a slope, and the deviations of the weights of standardised columns.
SLOPE, INTERCEPT = 0.5, -2.0
SCORE_SD, COLUMN_SD, INTERCEPT_SD, ROLE_SD = 1.0, 0.08, 3.0, 0.2


class _Cases(NamedTuple):
    places: list[PlaceEvidence]
    is_true: Flags


def collect_cases(
    evidence: EvidenceModel,
    graph: Graph,
    window: Window,
    rerankers: dict[str, Reranker],
    config: FitConfig,
) -> dict[str, list[_Cases]]:
    """Propose facts for each judging step as `complete` does, and see which of them held.

    The draw depends on the past alone, so the share of true cases needs no weights.
    """
    rng, found = np.random.default_rng(config.seed), defaultdict(list)
    steps = list(filter(window.is_judging, window.steps))
    for step in tqdm(steps, "Calibrating", disable=not config.verbose, leave=False):
        past, n = as_of(evidence, graph, window.clock.start(step)), N_ASKED // len(steps)
        asked = busiest_queries(past, window.relations, n - n // 4)
        asked += _other_queries(past, window.relations, n // 4, rng)
        tasks = [
            (past, rerankers[kind_of(graph.schema.arities[own.relation])], own)
            for own in merged_queries(asked)
        ]
        width = graph.schema.arities.max()
        rows, priorities = ScoredRows.join(run_tasks(_priorities, tasks, config.n_jobs), width)
        rows = rows.take(draw(priorities, N_CASES // len(steps), rng))
        parts, true = (
            [rows.take(at) for _, at in groups(rows.relations)],
            window.true_in(graph, step),
        )
        described = run_tasks(describe_facts, [(past, own) for own in parts], config.n_jobs)
        for own, places in zip(parts, described, strict=True):
            kind = kind_of(graph.schema.arities[own.relations[0]])
            found[kind].append(_Cases(places, true.holds(own)))
    return found


def _other_queries(
    past: EvidenceModel, relations: list[int], n: int, rng: np.random.Generator
) -> list[Queries]:
    """Draw patterns that the structure finds promising, whatever their entities did lately."""
    sizes = np.bincount(past.graph.facts.relations, minlength=max(relations) + 1)[relations]
    dues, structure, found = shares_of(sizes + 1, n), past.structure, []
    for at in np.flatnonzero(rng.random(len(dues)) * TASK_QUERIES < dues):
        for blank in (blanks := asked_places(structure, relations[at])):
            queries = open_queries(structure, relations[at], blank, ())
            own = sample_queries(
                structure, queries, max(int(dues[at]), TASK_QUERIES) // len(blanks), rng
            )
            found.append(own._replace(values=np.full(len(own.values), QUIET)))
    return found


def _priorities(past: EvidenceModel, reranker: Reranker, queries: Queries) -> ScoredRows:
    """Return the answers to some patterns, each with a weight that favours the likely ones."""
    rows, place = describe_answers(past, queries.rows(), queries.blank, SHORT_LIST)
    scores = reranker.log_odds(place.inputs, place.columns, place.role)
    known = np.delete(np.vstack([queries.arguments, rows.arguments]), queries.blank, axis=1)
    keys = sort_keys([np.zeros(len(known), int), *known.T])
    order = np.argsort(keys[: len(queries.values)])
    owners = order[keys[order].searchsorted(keys[len(order) :])]
    shares = np.exp(scores - scores.max(initial=0))
    shares /= np.bincount(owners, shares)[owners] + 1e-300
    return ScoredRows(rows, (shares * (queries.values[owners] + QUIET) + 1e-12) ** SPREAD)


def calibrate(reranker: Reranker, cases: list[_Cases], n_roles: int) -> ForecastNets:
    """Fit one logistic regression, with an intercept for each role."""
    columns = SCORE, *TimeEvidence.columns
    parts, roles = [np.empty((0, len(columns)), np.float32)], [sparse.csr_matrix((0, n_roles))]
    for places, is_true in cases:
        shares = np.array([place.weight for place in places])
        parts.append(np.average([terms(reranker, place)[0] for place in places], 0, shares))
        cells = shares / shares.sum(), [place.role for place in places], [0, len(places)]
        roles.append(sparse.csr_matrix(cells, (1, n_roles))[np.zeros(len(is_true), int)])
    X, y = np.vstack(parts), np.concatenate([np.empty(0, bool), *(own.is_true for own in cases)])
    center = X.sum(axis=0) / max(len(X), 1)
    scale = np.maximum(np.sqrt(np.square(X - center).sum(axis=0) / max(len(X), 1)), MIN_SCALE)
    X = (X - center) / scale
    sds, prior = np.full(len(columns), COLUMN_SD), np.zeros(len(columns))
    sds[0], prior[0] = SCORE_SD, SLOPE * scale[0]
    blocks = [X * sds, np.full((len(X), 1), INTERCEPT_SD), ROLE_SD * sparse.vstack(roles)]
    fitted = fit_logistic([Linear(X[:, 0] * prior[0] + INTERCEPT, sparse.hstack(blocks, "csr"))], y)
    own, intercept, by_role = np.split(fitted, [len(columns), len(columns) + 1])
    weights = {
        "first.weight": (prior + own * sds)[:, None],
        "first.bias": INTERCEPT + INTERCEPT_SD * intercept,
        "roles": ROLE_SD * by_role[:, None],
    }
    net = PlainNet({name: array.astype(np.float32) for name, array in weights.items()})
    calibration = Reranker(columns, [net], center.astype(np.float32), scale.astype(np.float32))
    return ForecastNets(reranker, calibration, float((y.sum() + 1) / (y.sum() + 2)))
