"""Learning to forecast: each of the latest steps is held out, and asked about from its past.

The base model learns from the earlier of those steps. The later ones judge it, and calibrate it.
"""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from skgaifman._graph import Graph
from skgaifman._models.ranking._forecast_calibration import calibrate, collect_cases
from skgaifman._models.ranking._forecast_net import trained, untrained
from skgaifman._models.ranking._forecasting import (
    Forecaster,
    as_of,
    for_forecasts,
)
from skgaifman._models.ranking._lists import Fold, RankingLists, collect_answered
from skgaifman._models.ranking._popularity import rank_by_popularity
from skgaifman._models.ranking._quality import judge_quality, measure_ranks
from skgaifman._models.ranking._reranker import (
    Reranker,
)
from skgaifman._models.ranking._rounds import FitConfig, fit_evidence
from skgaifman._models.ranking._window import N_TRAINING, Window
from skgaifman._utils.arrays import distinct
from skgaifman._utils.types import Floats, Ints
from skgaifman.evidence import (
    EvidenceModel,
    TimeEvidence,
    TrainingGraph,
    kind_of,
)

#: Facts that are asked about to judge the base model by.
N_JUDGING = 700


class FittedForecasts(NamedTuple):
    """What the fit finds."""

    forecaster: Forecaster
    evidence: EvidenceModel  # learned without the window, and applied to that graph
    judged: tuple[pd.DataFrame, bool | None]  # as `judge_quality` gives it


class _Judged(NamedTuple):
    """One step's facts that judge the base model, and where they are found."""

    relations: Ints
    by_popularity: Floats
    lists: list[tuple[str, RankingLists]]  # whose `facts` are positions among these


def fit_forecaster(
    graph: Graph, window: Window, estimator: Any, tunes: bool, config: FitConfig
) -> FittedForecasts:
    """Learn rules from the facts before a window, and from the window how to weigh all evidence."""
    earlier = graph.before(window.clock.start(window.steps[0]))
    own = np.flatnonzero(np.isin(earlier.facts.relations, window.relations))
    evidence = fit_evidence(earlier, own, own[:0], config, "Learning formulas", window.relations)
    time = TimeEvidence(window.clock).fit(TrainingGraph(earlier, {}, config.seed))
    given = TrainingGraph(graph, {r: graph.facts_of(r) for r in window.relations}, config.seed)
    cut = for_forecasts(evidence, time := time.with_facts(given))
    taught, judged = _ask(cut, graph, window, tunes or estimator is not None, config)

    arities = {kind_of(n): n for n in graph.schema.arities[window.relations].tolist()}
    rerankers, is_trained, n_roles = {}, False, len(graph.schema.roles.relation)
    for kind, arity in arities.items():
        start = untrained(cut, arity)
        checks = [part for step in judged for own, part in step.lists if own == kind]
        rerankers[kind] = trained(start, taught[kind], checks, n_roles, estimator, config)
        is_trained |= rerankers[kind] is not start
    cases = collect_cases(cut, graph, window, rerankers, config)
    nets = {kind: calibrate(own, cases[kind], n_roles) for kind, own in rerankers.items()}
    time.sequels_ = TimeEvidence(window.clock).fit(given).sequels_
    starts = graph.spans.dates.starts
    forecaster = Forecaster(time, nets, float(starts.max()), is_trained)
    quality = _judge(window, graph.schema.arities, judged, rerankers)
    return FittedForecasts(forecaster, evidence, quality)


def _ask(
    evidence: EvidenceModel, graph: Graph, window: Window, trains: bool, config: FitConfig
) -> tuple[dict[str, list[RankingLists]], list[_Judged]]:
    """Shortlist some facts of each step from its past."""
    rng, taught, judged = np.random.default_rng(config.seed), defaultdict(list), []
    steps = [step for step in window.steps if trains or window.is_judging(step)]
    n_judging = sum(map(window.is_judging, steps))
    for step in tqdm(
        steps, "Going through the latest steps", disable=not config.verbose, leave=False
    ):
        true, start = window.true_in(graph, step), window.clock.start(step)
        is_judging = window.is_judging(step)
        n = N_JUDGING / n_judging if is_judging else 1.5 * N_TRAINING / (len(steps) - n_judging)
        if not len(held := _asked_facts(true, window.relations, start, int(n) + 1, rng)):
            continue
        fold = Fold(as_of(evidence, graph, start), true, config.shortlist, config.n_jobs)
        lists = collect_answered(fold, held, None)
        if is_judging:
            lists = [(k, own._replace(facts=held.searchsorted(own.facts))) for k, own in lists]
            by_popularity = rank_by_popularity(fold.evidence.graph, true, held)
            judged.append(_Judged(true.facts.relations[held], by_popularity, lists))
        for kind, part in () if is_judging else lists:
            taught[kind].append(part)
    return taught, judged


def _asked_facts(
    true: Graph, relations: list[int], start: float, n: int, rng: np.random.Generator
) -> Ints:
    """Draw facts that start in a step, and a quarter as many of those that go on through it."""
    spans = true.spans.take(np.isin(true.facts.relations[true.spans.facts], relations))
    new = rng.permutation(distinct(spans.facts[spans.dates.starts >= start]))[:n]
    old = rng.permutation(distinct(spans.facts[spans.dates.starts < start]))
    return np.union1d(new, old[~true.is_timeless[old]][: len(new) // 4 + 1])


def _judge(
    window: Window, arities: Ints, judged: list[_Judged], rerankers: dict[str, Reranker]
) -> tuple[pd.DataFrame, bool | None]:
    """Average each fact's ranks over its places, and compare them with popularity's."""
    parts: list[tuple[Any, ...]] = [(np.empty(0, int), np.empty((0, 3)), np.empty(0))]
    for relations, by_popularity, lists in judged:
        own = np.zeros((len(relations), 3))
        for kind, some in lists:
            scores = rerankers[kind].score_lists(some, rerankers[kind].columns)
            np.add.at(own, *measure_ranks(some, scores))
        parts.append((relations, own, by_popularity))
    relations, own, by_popularity = map(np.concatenate, zip(*parts, strict=True))
    own = np.minimum(own / arities[relations, None], 1)
    return judge_quality(relations, np.array(window.relations), own, by_popularity)
