"""The first half of the ranker's fit: rounds of holding facts out and finding them again."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from skgaifman._utils.arrays import groups
from skgaifman._utils.checks import draw_seed
from skgaifman._utils.parallel import run_tasks
from skgaifman._utils.types import Ints
from skgaifman.evidence import (
    EvidenceGroup,
    EvidenceModel,
    QueryFeaturizer,
    Settings,
    TrainingGraph,
)
from skgaifman.graph import Graph, Rows
from skgaifman.ranking._calibration import (
    CALIBRATION_SIZE,
    FeaturizedRows,
)
from skgaifman.ranking._lists import (
    Fold,
    RankingLists,
    collect_answered,
    collect_unanswered,
)

#: Random queries, from which the calibrator learns when a query lacks no answer.
UNANSWERED_QUERIES = 6000


class FitConfig(NamedTuple):
    """The choices of one fit."""

    settings: Settings
    shortlist: int
    missing: float | None  # the share of true facts that are not recorded, if it is given
    n_validation: int
    extra_groups: list[EvidenceGroup]
    seed: int
    n_jobs: int | None
    verbose: bool

    def progress(self, title: str) -> str | None:
        """Return the title, if progress is to be shown."""
        return title if self.verbose else None


@dataclass
class TrainingData:
    """What the rounds yield. The dicts go by kind of relation."""

    held_share: float
    examples: dict[str, list[RankingLists]] = field(default_factory=lambda: defaultdict(list))
    unanswered: dict[str, list[RankingLists]] = field(default_factory=lambda: defaultdict(list))
    #: Like ``unanswered``, but of the whole graph.
    unknown: dict[str, list[RankingLists]] = field(default_factory=lambda: defaultdict(list))
    described: dict[str, list[FeaturizedRows]] = field(default_factory=lambda: defaultdict(list))
    #: Facts that no base model learns from, and evidence that has not seen them.
    validation: tuple[Ints, EvidenceModel] | None = None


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


def fit_evidence(
    graph: Graph, facts: Ints, relations: Ints, config: FitConfig, title: str
) -> EvidenceModel:
    """Learn formulas and further evidence for ``relations``, from some facts of the graph."""
    by_relation = {int(relation): facts[:0] for relation in relations}
    by_relation |= {relation: facts[at] for relation, at in groups(graph.facts.relations[facts])}
    given = TrainingGraph(graph, by_relation, config.seed, config.n_jobs, config.progress(title))
    return EvidenceModel.fit(given, config.settings, config.extra_groups)


def collect_training_data(
    graph: Graph, facts: Ints, false: Rows, config: FitConfig
) -> tuple[TrainingData, EvidenceModel]:
    """Hold out facts round by round, learn from the rest, and see how they would be found.

    Then learn from all: that evidence is returned too.
    """
    rng = np.random.default_rng(config.seed)
    pool = facts if config.settings.lists_linked else unlinked(graph, facts)
    if not len(pool):
        raise ValueError(
            "holdout='unlinked' finds no fact to hold out: the two entities of every fact share "
            "another. Use holdout='random'."
        )
    rounds = hold_out(pool, config.settings, rng)
    spared = np.random.default_rng([config.seed, 1]).permutation(rounds[0])[: config.n_validation]
    spared = spared if len(rounds) > 1 else spared[: len(rounds[0]) // 2]
    taught = [np.setdiff1d(held, spared, assume_unique=True) for held in rounds]
    data = TrainingData(held_share=len(np.concatenate(taught)) / len(rounds) / len(pool))
    relations, sizes = np.unique(graph.facts.relations[facts], return_counts=True)
    by_size = dict(zip(relations.tolist(), sizes.tolist(), strict=True))
    n_unanswered = min(max(2 * len(rounds[0]), 50), UNANSWERED_QUERIES // len(rounds))
    for number, (held, used) in enumerate(zip(rounds, taught, strict=True), start=1):
        title, seed = f"Round {number} of {len(rounds)}", draw_seed(rng)
        left = np.setdiff1d(facts, held, assume_unique=True)
        left -= held.searchsorted(left)  # their numbers in the graph without those
        evidence = fit_evidence(
            graph.without(held), left, relations, config._replace(seed=seed), f"{title}: formulas"
        )
        fold = Fold(evidence, graph, config.shortlist, config.n_jobs)
        for kind, part in collect_answered(fold, used, config.progress(f"{title}: evidence")):
            data.examples[kind].append(part)
        for kind, part in collect_unanswered(
            fold, by_size, n_unanswered, config.progress(f"{title}: gaps")
        ):
            data.unanswered[kind].append(part)
        true = graph.facts.take(used)
        for is_true, rows in ((True, true), (False, false)) if len(false.relations) else ():
            some = rng.permutation(len(rows.relations))[: CALIBRATION_SIZE // len(rounds)]
            for kind, described in _describe(fold, rows.take(some), is_true):
                data.described[kind].append(described)
        if number == 1 and len(spared):
            data.validation = np.sort(spared), evidence
        del evidence, fold  # or two rounds' indexes would be held at once
    evidence = fit_evidence(graph, facts, relations, config, "Learning formulas")
    fold = Fold(evidence, graph, config.shortlist, config.n_jobs)
    for kind, part in collect_unanswered(
        fold, by_size, n_unanswered * len(rounds), config.progress("Gaps")
    ):
        data.unknown[kind].append(part)
    return data, evidence


def _describe(fold: Fold, rows: Rows, is_true: bool) -> list[tuple[str, FeaturizedRows]]:
    tasks = [
        (fold.evidence, relation, rows.take(at), is_true)
        for relation, at in groups(rows.relations)
        if fold.evidence.structure.has_learned(relation)
    ]
    return run_tasks(_describe_places, tasks, fold.n_jobs)


def _describe_places(
    evidence: EvidenceModel, relation: int, rows: Rows, is_true: bool
) -> tuple[str, FeaturizedRows]:
    featurizers = [
        QueryFeaturizer(evidence, relation, p)
        for p in range(evidence.graph.schema.arities[relation])
    ]
    roles, inputs = [i.role for i in featurizers], [i.inputs(rows) for i in featurizers]
    return featurizers[0].kind, FeaturizedRows(roles, inputs, is_true)
