"""The first half of the ranker's fit: rounds of holding facts out and finding them again."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from skgaifman._arrays import groups
from skgaifman._checks import draw_seed
from skgaifman._parallel import run_tasks
from skgaifman._types import Ints
from skgaifman.estimators._calibration import (
    CALIBRATION_SIZE,
    Described,
)
from skgaifman.estimators._examples import (
    Examples,
    Round,
    collect_examples,
    collect_idle,
)
from skgaifman.estimators._stacking import ModelEvidence
from skgaifman.evidence._dossier import Dossier, Inquiry
from skgaifman.evidence._entity_types import TypeEvidence
from skgaifman.evidence._learning import learn_relations
from skgaifman.evidence._numbers import NumberEvidence
from skgaifman.evidence._settings import Settings
from skgaifman.kb._graph import Graph, Rows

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


def unlinked(graph: Graph, facts: Ints) -> Ints:
    """Return those facts in which two entities share no other fact. Self-loops count."""
    index = graph.index
    n_links = np.diff(index.link_offsets)
    alone = np.zeros(len(index.arguments), dtype=bool)
    alone[index.link_facts[index.link_offsets[:-1][n_links == 1]]] = True
    is_unary = graph.schema.arities[graph.facts.relations[facts]] == 1
    is_loop = (index.arguments[facts, :1] == index.arguments[facts, :2]).all(axis=1)
    return facts[alone[facts] | is_loop | is_unary]


def hold_out(facts: Ints, settings: Settings, rng: np.random.Generator) -> list[Ints]:
    """Choose some of ``facts`` for each round, and each one once before any twice."""
    size = min(settings.round_size, len(facts))
    order = np.resize(rng.permutation(facts), (settings.n_rounds, size))
    return list(np.sort(order, axis=1))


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
