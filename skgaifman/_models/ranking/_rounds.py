"""One round of a fit: learn without some facts, and see how they would be found."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from skgaifman._graph import Graph, Rows
from skgaifman._models.ranking._lists import (
    Fold,
    RankingLists,
    collect_answered,
    collect_unanswered,
)
from skgaifman._models.ranking._popularity import rank_by_popularity
from skgaifman._utils.arrays import distinct, groups
from skgaifman._utils.parallel import run_tasks
from skgaifman._utils.types import Floats, Ints
from skgaifman.evidence import (
    EvidenceGroup,
    EvidenceModel,
    QueryFeaturizer,
    Settings,
    TrainingGraph,
)

#: Facts, and false rows, that tell the two apart over all rounds.
N_LABELLED = 2000
#: Random queries over all rounds, which show how often a query lacks no answer.
UNANSWERED_QUERIES = 4000
#: Only their likely candidates count, so their lists are short.
UNANSWERED_SHORTLIST = 24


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


class LabelledRows(NamedTuple):
    """The inputs for some true or false rows of one relation, from each of its places."""

    roles: list[int]
    inputs: list[Floats]
    is_true: bool


@dataclass
class TrainingData:
    """What the rounds yield. The dicts go by kind of relation."""

    answered: dict[str, list[RankingLists]] = field(default_factory=lambda: defaultdict(list))
    unanswered: dict[str, list[RankingLists]] = field(default_factory=lambda: defaultdict(list))
    #: Of facts whose twins stayed in the graph. They teach a base model, and measure nothing.
    lone: dict[str, list[RankingLists]] = field(default_factory=lambda: defaultdict(list))
    labelled: dict[str, list[LabelledRows]] = field(default_factory=lambda: defaultdict(list))
    #: For each round: its held-out facts, and their mean reciprocal rank by popularity alone.
    held: list[Ints] = field(default_factory=list)
    by_popularity: list[Floats] = field(default_factory=list)


def fit_evidence(
    graph: Graph, facts: Ints, held: Ints, config: FitConfig, title: str
) -> EvidenceModel:
    """Learn the relations of ``facts``, from those of them that are not ``held`` out."""
    by_relation = {int(relation): facts[:0] for relation in distinct(graph.facts.relations[facts])}
    if len(held):
        facts = np.setdiff1d(facts, held, assume_unique=True)
        graph, facts = graph.without(held), facts - held.searchsorted(facts)
    by_relation |= {relation: facts[at] for relation, at in groups(graph.facts.relations[facts])}
    given = TrainingGraph(graph, by_relation, config.seed, config.n_jobs, config.progress(title))
    return EvidenceModel.fit(given, config.settings, [*config.text_groups, *config.extra_groups])


def run_round(
    fold: Fold, held: Ints, false: Rows, n_rounds: int, data: TrainingData, progress: str | None
) -> None:
    """Add the lists of some ``held`` facts, which the fold's evidence has not seen, to ``data``."""
    data.held.append(held)
    data.by_popularity.append(rank_by_popularity(fold.evidence.graph, fold.whole, held))
    for kind, part in collect_answered(fold, held, progress):
        data.answered[kind].append(part)
    n = min(max(2 * len(held), 50), UNANSWERED_QUERIES // n_rounds)
    short = fold._replace(size=min(fold.size, UNANSWERED_SHORTLIST))
    for kind, part in collect_unanswered(short, n, progress):
        data.unanswered[kind].append(part)
    rng = np.random.default_rng(fold.evidence.structure.seed)
    for is_true, rows in enumerate([false, fold.whole.facts.take(held)]) if len(false[0]) else ():
        rows = rows.take(rng.permutation(len(rows.relations))[: N_LABELLED // n_rounds])
        tasks = [
            (fold.evidence, relation, rows.take(at), bool(is_true))
            for relation, at in groups(rows.relations)
            if fold.evidence.structure.has_learned(relation)
        ]
        for kind, labelled in run_tasks(_featurize, tasks, fold.n_jobs):
            data.labelled[kind].append(labelled)


def _featurize(
    evidence: EvidenceModel, relation: int, rows: Rows, is_true: bool
) -> tuple[str, LabelledRows]:
    arity = evidence.graph.schema.arities[relation]
    featurizers = [QueryFeaturizer(evidence, relation, place) for place in range(arity)]
    roles, inputs = [f.role for f in featurizers], [f.inputs(rows) for f in featurizers]
    return featurizers[0].kind, LabelledRows(roles, inputs, is_true)
