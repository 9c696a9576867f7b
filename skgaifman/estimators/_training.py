"""Fitting the ranker: rounds of holding out, then the base models and their calibration."""

import warnings
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from skgaifman._arrays import groups
from skgaifman._checks import draw_seed
from skgaifman._parallel import run_tasks, serial_blas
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
    CALIBRATION_SIZE,
    Described,
    as_sample,
    calibrate_candidates,
    calibrate_facts,
    sample_for_appraisal,
)
from skgaifman.estimators._examples import (
    Examples,
    Round,
    collect_examples,
    collect_idle,
    hold_out,
    stack,
    unlinked,
)
from skgaifman.estimators._judge import Judge, fit_judge
from skgaifman.estimators._stacking import ModelEvidence
from skgaifman.evidence._dossier import KINDS, Dossier, Inquiry, kind_of
from skgaifman.evidence._entity_types import TypeEvidence
from skgaifman.evidence._learning import learn_relations
from skgaifman.evidence._numbers import NumberEvidence
from skgaifman.evidence._settings import Settings
from skgaifman.kb._graph import Graph, Rows

#: With fewer training lists than this, a base model would only learn noise.
MIN_LISTS = 10
#: Random queries, from which the appraiser learns when a query lacks no answer.
IDLE_QUERIES = 6000


class Course(NamedTuple):
    """The choices of one fit."""

    settings: Settings
    shortlist: int
    missing: float | None  # the share of true facts that are not recorded, if it is given
    n_validation: int
    extra_models: list[Any]
    seed: int
    n_jobs: int | None
    verbose: bool

    def progress(self, title: str) -> str | None:
        """Return the title, if progress is to be shown."""
        return title if self.verbose else None


@dataclass
class Material:
    """What the rounds yield. The dicts go by kind of relation."""

    held_share: float
    examples: dict[str, list[Examples]] = field(default_factory=lambda: defaultdict(list))
    idle: dict[str, list[Examples]] = field(default_factory=lambda: defaultdict(list))
    #: Like ``idle``, but of the whole graph.
    unknown: dict[str, list[Examples]] = field(default_factory=lambda: defaultdict(list))
    described: dict[str, list[Described]] = field(default_factory=lambda: defaultdict(list))
    #: Facts that no base model learns from, and a dossier that has not seen them.
    validation: tuple[Ints, Dossier] | None = None


def compile_dossier(
    graph: Graph, facts: Ints, relations: Ints, course: Course, title: str
) -> Dossier:
    """Learn formulas and further evidence for ``relations``, from some facts of the graph."""
    by_relation = {int(relation): facts[:0] for relation in relations}
    by_relation |= {relation: facts[at] for relation, at in groups(graph.facts.relations[facts])}
    seed, progress = course.seed, course.progress(title)
    targets = learn_relations(graph, by_relation, course.settings, seed, course.n_jobs, progress)
    extras: list[Any] = []
    if len(graph.annotations.types):
        extras.append(TypeEvidence.learn(graph, by_relation))
    if len(graph.annotations.attributes):
        extras.append(NumberEvidence.learn(graph, by_relation, seed))
    extras += [ModelEvidence.learn(m, n, graph, seed) for n, m in enumerate(course.extra_models)]
    return Dossier(graph, targets, extras, course.settings, seed)


def gather_material(
    graph: Graph, facts: Ints, false: Rows, course: Course
) -> tuple[Material, Dossier]:
    """Hold out facts round by round, learn from the rest, and see how they would be found.

    Then learn from all: that dossier is returned too.
    """
    rng = np.random.default_rng(course.seed)
    pool = facts if course.settings.lists_linked else unlinked(graph, facts)
    if not len(pool):
        raise ValueError(
            "holdout='unlinked' finds no fact to hold out: the two entities of every fact share "
            "another. Use holdout='random'."
        )
    rounds = hold_out(pool, course.settings, rng)
    spared = np.random.default_rng([course.seed, 1]).permutation(rounds[0])[: course.n_validation]
    spared = spared if len(rounds) > 1 else spared[: len(rounds[0]) // 2]
    taught = [np.setdiff1d(held, spared, assume_unique=True) for held in rounds]
    material = Material(held_share=len(np.concatenate(taught)) / len(rounds) / len(pool))
    relations, sizes = np.unique(graph.facts.relations[facts], return_counts=True)
    by_size = dict(zip(relations.tolist(), sizes.tolist(), strict=True))
    n_idle = min(max(2 * len(rounds[0]), 50), IDLE_QUERIES // len(rounds))
    for number, (held, used) in enumerate(zip(rounds, taught, strict=True), start=1):
        title, seed = f"Round {number} of {len(rounds)}", draw_seed(rng)
        left = np.setdiff1d(facts, held, assume_unique=True)
        left -= held.searchsorted(left)  # their numbers in the graph without those
        dossier = compile_dossier(
            graph.without(held), left, relations, course._replace(seed=seed), f"{title}: formulas"
        )
        now = Round(dossier, graph, course.shortlist, course.n_jobs)
        for kind, part in collect_examples(now, used, course.progress(f"{title}: evidence")):
            material.examples[kind].append(part)
        for kind, part in collect_idle(now, by_size, n_idle, course.progress(f"{title}: gaps")):
            material.idle[kind].append(part)
        true = graph.facts.take(used)
        for is_true, rows in ((True, true), (False, false)) if len(false.relations) else ():
            some = rng.permutation(len(rows.relations))[: CALIBRATION_SIZE // len(rounds)]
            for kind, described in _describe(now, rows.take(some), is_true):
                material.described[kind].append(described)
        if number == 1 and len(spared):
            material.validation = np.sort(spared), dossier
        del dossier, now  # or two rounds' indexes would be held at once
    dossier = compile_dossier(graph, facts, relations, course, "Learning formulas")
    now = Round(dossier, graph, course.shortlist, course.n_jobs)
    for kind, part in collect_idle(now, by_size, n_idle * len(rounds), course.progress("Gaps")):
        material.unknown[kind].append(part)
    return material, dossier


def _describe(now: Round, rows: Rows, is_true: bool) -> list[tuple[str, Described]]:
    tasks = [
        (now.dossier, relation, rows.take(at), is_true)
        for relation, at in groups(rows.relations)
        if now.dossier.has_learned(relation)
    ]
    return run_tasks(_describe_places, tasks, now.n_jobs)


def _describe_places(
    dossier: Dossier, relation: int, rows: Rows, is_true: bool
) -> tuple[str, Described]:
    inquiries = [
        Inquiry(dossier, relation, p) for p in range(dossier.graph.schema.arities[relation])
    ]
    roles, inputs = [i.role for i in inquiries], [i.inputs(rows) for i in inquiries]
    return inquiries[0].kind, Described(roles, inputs, is_true)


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
