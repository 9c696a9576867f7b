"""The ranker's fit, step by step: hold out, learn, train, calibrate."""

import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skgaifman._graph import Graph, Rows, twin_groups
from skgaifman._models.ranking._adjustment import Sample, draw_candidates, fit_adjustment, sureness
from skgaifman._models.ranking._calibration import (
    UNADJUSTED,
    UNTESTED_LIMIT,
    Adjustment,
    Calibrator,
    Terms,
    shipped_terms,
    with_scores,
)
from skgaifman._models.ranking._holdout import hold_out, lone_twins, unlinked
from skgaifman._models.ranking._lists import (
    LIST_LENGTH,
    Fold,
    RankingLists,
    collect_answered,
    stack,
)
from skgaifman._models.ranking._platt import PlattScaler, scale_candidates, scale_facts
from skgaifman._models.ranking._quality import (
    MIN_FACTS,
    judge_quality,
    listwise_losses,
    reciprocal_ranks,
)
from skgaifman._models.ranking._reranker import Reranker, fit_reranker
from skgaifman._models.ranking._rounds import (
    N_LABELLED,
    FitConfig,
    TrainingData,
    fit_evidence,
    run_round,
)
from skgaifman._models.ranking._scoring import CalibratedReranker
from skgaifman._models.ranking._shipped import ShippedNets, load_shipped
from skgaifman._models.ranking._tuning import FULL, calibrating_effort, choose_effort, tune_reranker
from skgaifman._utils.arrays import groups
from skgaifman._utils.fitting import draw_seed
from skgaifman._utils.types import Flags, Floats, Ints
from skgaifman.evidence import EvidenceModel, QueryFeaturizer, TrainingGraph, kind_of
from skgaifman.reasoning import Entailment

#: With fewer training lists than this, a base model would only learn noise.
MIN_LISTS = 10
#: The share of the held-out facts that nothing is trained on, and that judge what was.
CHECK_SHARE = 0.15
#: Evidence that lacks no more than this share of the facts is not learned again from all.
NEGLIGIBLE_SHARE = 0.025
#: In a graph with a pattern, so many held-out facts calibrate a relation without a bound. A dense
#: one may have sure facts, though popularity ranks them as well.
ENOUGH_HELD = 100


class FitOptions(NamedTuple):
    """What the user asks of training and calibration."""

    estimator: Any  # None starts from the shipped weights
    tune: bool | str
    keep_twins: bool
    missing: Floats  # by relation, or NaN
    n_validation: int
    entailment: Entailment | None = None  # of which the graph is the closure


class Fitted(NamedTuple):
    """What a fit finds."""

    evidence: EvidenceModel
    rerankers: dict[str, CalibratedReranker]  # by kind of relation, the commonest first
    is_tuned: bool
    quality: pd.DataFrame  # a row for each learned relation, in the order of their codes
    beats_popularity: bool | None
    validation: tuple[Ints, EvidenceModel] | None  # facts, and evidence that has not seen them


class _Trained(NamedTuple):
    """One kind's reranker, and what its lists show."""

    nets: ShippedNets
    reranker: Reranker
    scaler: PlattScaler
    ranks: tuple[Ints, Floats]  # as `reciprocal_ranks` gives them
    sample: Sample


def fit_ranker(
    graph: Graph, facts: Ints, false: Rows, options: FitOptions, config: FitConfig
) -> Fitted:
    """Learn the relations of some of a graph's facts."""
    rng = np.random.default_rng(config.seed)
    entailment = options.entailment
    stated = facts[entailment.is_stated[facts]] if entailment else facts
    pool = _pool(graph, stated, config)
    is_unusual = bool(config.extra_groups) or not config.settings.lists_linked
    effort = choose_effort(graph, len(facts), options.tune, is_unusual)
    effort = effort if options.estimator is None else FULL
    planned = effort or calibrating_effort(len(facts))
    planned = planned._replace(n_facts=max(planned.n_facts, 2 * options.n_validation))
    units: Ints = np.arange(len(graph.facts.relations))
    if options.keep_twins:
        units = twin_groups(graph.facts.relations, graph.facts.arguments, graph.schema.arities)
    rounds = hold_out(graph, pool, units, planned, rng)
    data, validation = TrainingData(), None
    is_check = np.random.default_rng([config.seed, 1]).random(len(graph.facts[0])) < CHECK_SHARE
    for number, held in enumerate(rounds, start=1):
        title, own = f"Round {number} of {len(rounds)}", np.intersect1d(held, stated)
        lone = held[:0] if options.estimator is None else lone_twins(units, pool, held, rng)
        held, known = np.union1d(held, lone), graph
        if entailment:  # a fact that still follows from the rest is not held out
            rest, held = entailment.without(held)
            own, lone = (np.intersect1d(some, held) for some in (own, lone))
            known = graph.with_annotations(rest.graph.annotations)
        evidence = None  # or two rounds' indexes would be held at once
        evidence = fit_evidence(known, facts, held, config._replace(seed=draw_seed(rng)), title)
        fold = Fold(evidence, graph, config.shortlist, config.n_jobs)
        run_round(fold, own, false, len(rounds), data, config.progress(f"{title}: evidence"))
        for kind, part in collect_answered(fold, lone, None):
            data.lone[kind].append(part)
        if number == 1 and options.n_validation:
            spared = np.random.default_rng([config.seed, 2]).permutation(own)
            validation = np.sort(spared[: options.n_validation]), evidence
            is_check[validation[0]] = True
        del fold
    is_negligible = len(held) <= NEGLIGIBLE_SHARE * len(facts)
    if evidence and is_negligible and not (config.extra_groups or entailment):
        evidence = evidence.with_facts(TrainingGraph(graph, {}, config.seed))
    else:
        evidence = fit_evidence(graph, facts, held[:0], config, "Learning formulas")

    arities, counts = np.unique(graph.schema.arities[graph.facts[0][facts]], return_counts=True)
    kinds = {kind_of(n): evidence.columns(n) for n in arities[np.argsort(-counts, kind="stable")]}
    trained = {
        kind: _train(
            kind, columns, data, is_check if effort else None, options.estimator, graph, config
        )
        for kind, columns in kinds.items()
    }
    learned, sizes = np.unique(graph.facts.relations[facts], return_counts=True)
    quality, overall = _judge(graph, learned, data, trained.values())
    held_share = sum(map(len, data.held)) / len(rounds) / len(pool)
    adjustment = _adjust(evidence, kinds, trained, min(held_share, 0.9), options.missing)
    adjustment = _limited(adjustment, learned, sizes, quality, overall)
    quality.insert(0, "facts", sizes)
    quality["twins"] = np.isin(learned, graph.facts.relations[np.bincount(units)[units] > 1])
    quality["missing_share"] = adjustment.missing[learned]
    rerankers = {}
    for kind, (nets, reranker, scaler, _, _) in trained.items():
        given = scale_facts(reranker, data.labelled[kind], kinds[kind], len(facts), len(false[0]))
        rerankers[kind] = CalibratedReranker(reranker, scaler, Calibrator(nets, adjustment), given)
    is_trained = any(own.reranker is not own.nets.reranker for own in trained.values())
    is_tuned = is_trained and options.estimator is None
    return Fitted(evidence, rerankers, is_tuned, quality, overall, validation)


def _pool(graph: Graph, facts: Ints, config: FitConfig) -> Ints:
    """Return the facts that may be held out."""
    if not len(pool := facts if config.settings.lists_linked else unlinked(graph, facts)):
        raise ValueError(
            "holdout='unlinked' finds no fact to hold out: the two entities of every fact share "
            "another. Use holdout='random'."
        )
    return pool


def _train(
    kind: str,
    columns: tuple[str, ...],
    data: TrainingData,
    is_check: Flags | None,
    estimator: Any,
    graph: Graph,
    config: FitConfig,
) -> _Trained:
    """Choose one kind's reranker. Without ``is_check``, by fact, it is the shipped one."""
    nets, n_roles = load_shipped().nets[kind].restricted(columns), len(graph.schema.roles.relation)
    parts, lone = data.answered.pop(kind, []), data.lone.pop(kind, [])
    lists = stack(parts or [RankingLists.empty(LIST_LENGTH, len(columns))])
    reranker, scaler = nets.reranker, nets.scaler
    scores = reranker.score_lists(lists, columns)
    facts, ranks = reciprocal_ranks(lists, scores)
    if is_check is not None:
        is_kept_out = (is_check[lists.facts] & (lists.targets > 0)).any(axis=1)
        taught = [lists.take(~is_kept_out), *lone]
        if own := _train_on(stack(taught), reranker, columns, estimator, n_roles, config):
            own_scores = own[0].score_lists(lists, columns)
            # A fact that was trained on keeps its rank by the shipped weights, which is fair.
            own_ranks = np.where(is_check[facts], reciprocal_ranks(lists, own_scores)[1], ranks)
            # Ranks would be too noisy a judge: the gain is often a few thousandths.
            gains = listwise_losses(lists, scores) - listwise_losses(lists, own_scores)
            if estimator is not None or gains[is_check[facts]].sum() > 0:
                (reranker, scaler), scores, ranks = own, own_scores, own_ranks
    scored = [(lists, scores)]
    if parts := data.unanswered.pop(kind, []):
        scored.append((others := stack(parts), reranker.score_lists(others, columns)))
    copies = np.maximum(np.bincount(lists.roles) / len(data.held), 1) if kind == "unary" else None
    sample = draw_candidates(scored, copies, np.random.default_rng(config.seed))
    return _Trained(nets, reranker, scaler, (facts, ranks), sample)


def _train_on(
    lists: RankingLists,
    shipped: Reranker,
    columns: tuple[str, ...],
    estimator: Any,
    n_roles: int,
    config: FitConfig,
) -> tuple[Reranker, PlattScaler] | None:
    """Tune the shipped weights, or fit the user's base model, unless the lists are too few."""
    if (n_lists := (lists.targets < 0).any(axis=1).sum()) < MIN_LISTS:
        if estimator is not None:
            warnings.warn(
                f"Only {n_lists} held-out fact(s) can be found again among their queries' "
                "candidates, too few to train the base model. The shipped weights rank instead.",
                stacklevel=6,
            )
        return None
    some = lists.take(np.arange(0, len(lists.roles), len(lists.roles) // N_LABELLED + 1))
    if estimator is None:
        own = tune_reranker(shipped, lists, columns, n_roles, config.seed)
    else:
        progress = config.progress("Fitting the base model")
        own = fit_reranker(estimator, lists, columns, n_roles, config.seed, config.n_jobs, progress)
    return own, scale_candidates(own.score_lists(some, columns), some.targets)


def _judge(
    graph: Graph, learned: Ints, data: TrainingData, trained: Iterable[_Trained]
) -> tuple[pd.DataFrame, bool | None]:
    """Average the ranks of each held-out fact over its places and rounds, and compare them."""
    held, which, times = np.unique(
        np.concatenate(data.held), return_inverse=True, return_counts=True
    )
    facts, ranks = map(np.concatenate, zip(*(own.ranks for own in trained), strict=True))
    relations = graph.facts.relations[held]
    own = np.bincount(held.searchsorted(facts), ranks, len(held)) / graph.schema.arities[relations]
    by_popularity = np.bincount(which, np.concatenate(data.by_popularity))
    return judge_quality(relations, learned, np.minimum(own / times, 1), by_popularity / times)


def _adjust(
    evidence: EvidenceModel,
    kinds: dict[str, tuple[str, ...]],
    trained: dict[str, _Trained],
    held_share: float,
    missing: Floats,
) -> Adjustment:
    """Fit one adjustment to the candidates of all kinds."""
    roles = evidence.graph.schema.roles
    parts: list[tuple[Any, ...]] = [(*np.empty((3, 0)), np.empty(0, int), *np.empty((2, 0)))]
    for kind, own in trained.items():
        if len((sample := own.sample).roles):
            terms = with_scores(shipped_terms(own.nets, sample.inputs, kinds[kind]), sample.scores)
            relations, weights = roles.relation[sample.roles], np.ones(len(sample.roles))
            for role, at in groups(sample.roles) if kind == "binary" else ():
                featurizer = QueryFeaturizer(evidence, roles.relation[role], roles.target[role])
                weights[at] = 2 * featurizer.weight
            sure = sureness(terms, sample.inputs, kinds[kind])
            parts.append((*terms, relations, weights * sample.targets, sure))
    *columns, relations, targets, sure = map(np.concatenate, zip(*parts, strict=True))
    return fit_adjustment(Terms(*columns), relations, targets, sure, held_share, missing)


def _limited(
    adjustment: Adjustment, learned: Ints, sizes: Ints, quality: pd.DataFrame, overall: bool | None
) -> Adjustment:
    """Bound each relation's probabilities by its number of facts, and by popularity's record."""
    limits, guesses = (
        np.full(len(adjustment.missing), UNTESTED_LIMIT),
        np.ones(len(adjustment.missing)),
    )
    limits[learned] = (sizes + 1) / (sizes + 2)
    has_no_pattern = [(overall if v is None else v) is False for v in quality.beats_popularity]
    n = quality.held_out.to_numpy()
    record = (n * quality.popularity_mrr.fillna(0).to_numpy() + 1) / (n + MIN_FACTS)
    is_measured = (n >= ENOUGH_HELD) & bool(overall)
    guesses[learned] = np.where(has_no_pattern & ~is_measured, record, 1)
    return adjustment._replace(limits=limits, guesses=guesses)


def with_kinds(
    rerankers: dict[str, CalibratedReranker], evidence: EvidenceModel, arities: list[int]
) -> dict[str, CalibratedReranker]:
    """Add the shipped reranker for each of some arities whose kind has none yet."""
    rerankers = dict(rerankers)
    for arity in (arity for arity in arities if kind_of(arity) not in rerankers):
        nets = load_shipped().nets[kind_of(arity)].restricted(evidence.columns(arity))
        calibrator = Calibrator(nets, UNADJUSTED)
        rerankers[kind_of(arity)] = CalibratedReranker(nets.reranker, nets.scaler, calibrator, None)
    return rerankers
