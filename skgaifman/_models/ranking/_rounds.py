"""One round of a fit: learn without some facts, and see how they would be found."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from skgaifman._graph import ConstraintChecker, Graph, Rows
from skgaifman._models.ranking._calibration import TRUE, Nets
from skgaifman._models.ranking._cases import (
    ROUGH_LIST,
    SHORT_LIST,
    PlaceEvidence,
    describe_facts,
    draw_cases,
    rough_evidence,
    shares_of,
)
from skgaifman._models.ranking._lists import Fold, RankingLists
from skgaifman._models.ranking._shipped import load_shipped
from skgaifman._utils.arrays import distinct, groups, hash_rows
from skgaifman._utils.parallel import run_tasks
from skgaifman._utils.types import Flags, Floats, Ints
from skgaifman.evidence import EvidenceGroup, EvidenceModel, Settings, TrainingGraph

#: Over all rounds: so many cases for each held-out fact, and at least and at most so many.
CASES_PER_HELD, MIN_CASES, MAX_CASES = 2, 120, 3000
#: A relation that is due fewer cases gets this many or none, since a task has its own cost.
TASK_CASES = 6
#: Held-out facts, and false rows, that tell the two apart over all rounds.
N_LABELLED = 1000
#: The share of the facts that nothing is trained on, and that judge what was.
CHECK_SHARE = 0.15


class FitConfig(NamedTuple):
    """The choices of one fit."""

    settings: Settings
    shortlist: int
    extra_groups: list[EvidenceGroup]
    seed: int
    n_jobs: int | None = None
    verbose: bool = False
    text_groups: Sequence[EvidenceGroup] = ()

    def progress(self, title: str) -> str | None:
        """Return the title, if progress is to be shown."""
        return title if self.verbose else None


class Cases(NamedTuple):
    """Rows of one relation that a round does not see."""

    relation: int
    places: list[PlaceEvidence]
    is_held: Flags
    rows: Rows


@dataclass
class TrainingData:
    """What the rounds yield. The dicts go by kind of relation."""

    answered: dict[str, list[RankingLists]] = field(default_factory=lambda: defaultdict(list))
    #: Of facts whose twins stayed in the graph. They teach a base model, and measure nothing.
    lone: dict[str, list[RankingLists]] = field(default_factory=lambda: defaultdict(list))
    #: Likely rows, which calibrate; and held-out facts beside the user's false rows.
    cases: list[Cases] = field(default_factory=list)
    labelled: list[Cases] = field(default_factory=list)
    #: For each round: its held-out facts, and their mean reciprocal rank by popularity alone.
    held: list[Ints] = field(default_factory=list)
    by_popularity: list[Floats] = field(default_factory=list)


class Checks(NamedTuple):
    """The rows that no base model is trained on: those of some entities of each relation."""

    seed: int
    anchors: Ints  # by relation: the place of those entities

    @classmethod
    def of(cls, graph: Graph, seed: int) -> "Checks":
        """Choose the places with the most entities, from which queries are asked."""
        anchors = np.zeros(len(graph.schema.arities), dtype=np.int64)
        for relation, at in groups(graph.facts.relations):
            anchors[relation] = np.argmax([len(distinct(c)) for c in graph.facts.arguments[at].T])
        return cls(seed, anchors)

    def holds(self, rows: Rows, blank: int | None = None) -> Flags:
        """Tell which rows are checks, or which patterns may give some."""
        places = self.anchors[rows.relations]
        keys = hash_rows(
            self.seed, [rows.relations, rows.arguments[np.arange(len(places)), places]]
        )
        return (keys % 100 < 100 * CHECK_SHARE) | (places == blank)


def fit_evidence(
    graph: Graph, facts: Ints, held: Ints, config: FitConfig, title: str, also: Iterable[int] = ()
) -> EvidenceModel:
    """Learn the relations of ``facts``, and ``also`` others, from the facts not ``held`` out."""
    by_relation = {int(r): facts[:0] for r in (*also, *distinct(graph.facts.relations[facts]))}
    if len(held):
        facts = np.setdiff1d(facts, held, assume_unique=True)
        graph, facts = graph.without(held), facts - held.searchsorted(facts)
    by_relation |= {relation: facts[at] for relation, at in groups(graph.facts.relations[facts])}
    given = TrainingGraph(graph, by_relation, config.seed, config.n_jobs, config.progress(title))
    return EvidenceModel.fit(given, config.settings, [*config.text_groups, *config.extra_groups])


def collect_cases(
    fold: Fold, checker: ConstraintChecker, checks: Checks | None, n_held: int, n_rounds: int
) -> list[Cases]:
    """Propose facts as `complete` does, and see which of them were held out."""
    evidence, arities = fold.evidence, fold.whole.schema.arities
    sizes = np.bincount(evidence.graph.facts.relations, minlength=len(arities))
    relations = [r for r in np.flatnonzero(sizes).tolist() if evidence.structure.has_learned(r)]
    n = np.clip(CASES_PER_HELD * n_held * n_rounds, MIN_CASES, MAX_CASES) // n_rounds
    nets = {arity: load_shipped().nets_for(evidence, arity) for arity in set(arities[relations])}
    dues = shares_of(sizes[relations], n)
    is_asked = np.random.default_rng(evidence.structure.seed).random(len(dues)) * TASK_CASES < dues
    shared = evidence, rough_evidence(evidence), fold.whole, checker.on(evidence.graph), checks
    tasks = [
        (*shared, nets[arities[r]], int(r), max(round(due), TASK_CASES))
        for r, due in zip(np.compress(is_asked, relations), dues[is_asked], strict=True)
    ]
    return [cases for cases in run_tasks(_draw, tasks, fold.n_jobs) if cases]


def _draw(
    evidence: EvidenceModel,
    rough: EvidenceModel,
    whole: Graph,
    checker: ConstraintChecker,
    checks: Checks | None,
    nets: Nets,
    relation: int,
    n: int,
) -> Cases | None:
    def is_wanted(rows: Rows, blank: int | None) -> Flags:
        wanted = checks.holds(rows, blank) if checks else np.ones(len(rows.relations), dtype=bool)
        if blank is None:  # a row with a known twin cannot have been held out
            wanted[evidence.graph.find_twins(rows)[0]] = False
        return wanted

    def priority(place: PlaceEvidence) -> Floats:
        return expit(nets.terms([place])[:, TRUE])

    size = 2 * ROUGH_LIST if whole.schema.arities[relation] == 2 else SHORT_LIST
    rows = draw_cases(rough, checker, relation, n, size, priority, is_wanted)
    return _describe(evidence, whole, rows) if len(rows.relations) else None


def collect_labelled(fold: Fold, held: Ints, false: Rows, n_rounds: int) -> list[Cases]:
    """Describe some held-out facts, and as many of the user's false rows."""
    rng, tasks = np.random.default_rng(fold.evidence.structure.seed), []
    for rows in (false, fold.whole.facts.take(held)) if len(false.relations) else ():
        rows = rows.take(rng.permutation(len(rows.relations))[: N_LABELLED // n_rounds])
        tasks += [
            (fold.evidence, fold.whole, rows.take(at))
            for relation, at in groups(rows.relations)
            if fold.evidence.structure.has_learned(relation)
        ]
    return run_tasks(_describe, tasks, fold.n_jobs)


def _describe(evidence: EvidenceModel, whole: Graph, rows: Rows) -> Cases:
    return Cases(int(rows.relations[0]), describe_facts(evidence, rows), whole.holds(rows), rows)
