"""The base model's training lists, from facts that the evidence has not seen."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from skgaifman._graph import NO_FACT, Graph, Rows
from skgaifman._models.ranking._cases import TASK_QUERIES
from skgaifman._utils.arrays import first_of_each, groups, sort_keys
from skgaifman._utils.parallel import run_tasks
from skgaifman._utils.types import Flags, Floats, Ints
from skgaifman.evidence import VACANT, EvidenceModel, QueryFeaturizer, Shortlists

#: Candidates kept of one shortlist: its answers, its top, and a reweighted sample of the rest.
LIST_LENGTH = 48
MAX_RIGHT = 12
N_TOP = 20
#: A unary relation has one query, whose answers are dealt out to at most so many lists.
UNARY_LISTS = 256


class RankingLists(NamedTuple):
    """Lists of candidates, as `ListwiseNet.fit_lists` takes them."""

    inputs: Floats  # by list, place and column
    roles: Ints
    targets: Floats  # by list and place: a weight, which is negative for a wrong candidate
    facts: Ints  # by list and place: the fact of the whole graph that a right one states

    @classmethod
    def empty(cls, length: int, n_columns: int) -> "RankingLists":
        """Return no lists."""
        inputs, by_place = np.empty((0, length, n_columns), np.float32), np.empty((0, length), int)
        return cls(inputs, np.empty(0, int), by_place.astype(np.float32), by_place)

    def take(self, lists: Any) -> "RankingLists":
        """Keep some lists."""
        return RankingLists(*(part[lists] for part in self))


class Fold(NamedTuple):
    """One round of holding out."""

    evidence: EvidenceModel  # of the rest
    whole: Graph
    size: int  # of a shortlist
    n_jobs: int | None


def stack(parts: list[RankingLists]) -> RankingLists:
    """Join lists, and empty ``parts`` on the way so that they are not held twice."""
    n_lists = sum(len(part.roles) for part in parts)
    arrays: list[Any] = [np.empty((n_lists, *like.shape[1:]), like.dtype) for like in parts[0]]
    whole = RankingLists(*arrays)
    while parts:
        part = parts.pop()
        for into, array in zip(whole, part, strict=True):
            into[n_lists - len(array) : n_lists] = array
        n_lists -= len(part.roles)
    return whole


def collect_answered(
    fold: Fold, held: Ints, progress: str | None
) -> list[tuple[str, RankingLists]]:
    """Shortlist each query of each held-out fact. Returns the lists of each task, with its kind."""
    tasks = [(fold.evidence, fold.whole, fold.size, *task) for task in _queries(fold.whole, held)]
    return run_tasks(_collect, tasks, fold.n_jobs, progress)


def _queries(graph: Graph, held: Ints) -> Iterator[tuple[int, int, Ints, Ints]]:
    """Yield a relation, a blank, some facts and each one's list, ``TASK_QUERIES`` at a time."""
    for relation, at in groups(graph.facts.relations[held]):
        facts, arity = held[at], graph.schema.arities[relation]
        if arity == 1:
            yield relation, 0, facts, np.arange(len(facts)) % UNARY_LISTS
        for blank in range(arity - 1, -1, -1) if arity > 1 else ():
            keys = sort_keys(np.delete(graph.facts.arguments[facts, :arity], blank, axis=1).T)
            lists = np.unique(keys, return_inverse=True)[1]
            for _, part in groups(lists // TASK_QUERIES):
                yield relation, blank, facts[part], lists[part] % TASK_QUERIES


def _listed_facts(
    whole: Graph, featurizer: QueryFeaturizer, patterns: Rows, lists: Shortlists
) -> Ints:
    """Return the fact of the whole graph that each place of the lists states, or ``NO_FACT``."""
    facts, at = np.full(lists.entities.shape, NO_FACT), np.nonzero(lists.entities != VACANT)
    facts[at] = whole.find(featurizer.filled(patterns, lists.entities, at))
    return facts


def _inputs(
    featurizer: QueryFeaturizer, patterns: Rows, lists: Shortlists, kept: Ints, places: Ints
) -> Floats:
    at = np.repeat(kept, places.shape[1]), places.ravel()
    inputs = featurizer.listed_inputs(patterns, lists, at)
    return inputs.reshape(*places.shape, inputs.shape[1])


def _collect(
    evidence: EvidenceModel,
    whole: Graph,
    size: int,
    relation: int,
    blank: int,
    held: Ints,
    owners: Ints,
) -> tuple[str, RankingLists]:
    featurizer = QueryFeaturizer(evidence, relation, blank)
    patterns = whole.facts.take(held[first_of_each(owners)])
    lists = featurizer.shortlist(patterns, size)
    facts, n_codes = (
        _listed_facts(whole, featurizer, patterns, lists),
        len(whole.facts.relations) + 1,
    )
    right = np.isin(np.arange(len(facts))[:, None] * n_codes + facts, owners * n_codes + held)
    wrong = (facts == NO_FACT) & (lists.entities != VACANT)
    first = patterns.arguments[0, int(blank == 0 and featurizer.arity > 1)]
    places, targets = _subsample(
        right, wrong, np.random.default_rng([evidence.structure.seed, featurizer.role, first])
    )
    kept = np.take_along_axis(facts, places, axis=1)
    if whole.confidence is not None:
        targets *= np.where(targets > 0, whole.confidence[kept], 1)
    useful = np.flatnonzero(right.any(axis=1))
    inputs = _inputs(featurizer, patterns, lists, useful, places[useful])
    return featurizer.kind, _padded(inputs, featurizer.role, targets[useful], kept[useful])


def _padded(inputs: Floats, role: int, targets: Floats, facts: Ints) -> RankingLists:
    """Give all lists one length, even those of a graph with fewer entities than that."""
    if short := LIST_LENGTH - targets.shape[1]:
        inputs = np.pad(inputs, ((0, 0), (0, short), (0, 0)))
        widths = (0, 0), (0, short)
        targets, facts = np.pad(targets, widths), np.pad(facts, widths)
    return RankingLists(inputs, np.full(len(inputs), role), targets, facts)


def _subsample(right: Flags, wrong: Flags, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Keep ``LIST_LENGTH`` places of each list, weighted to stand for all of its candidates."""
    luck = rng.random(right.shape)
    chosen = right & (np.where(right, luck, 1).argsort(axis=1).argsort(axis=1) < MAX_RIGHT)
    top = wrong & (wrong.cumsum(axis=1) <= N_TOP)
    rest = wrong & ~top
    places = np.select([chosen, top, rest], [-2, -1, luck], 2).argsort(axis=1, kind="stable")
    places = places[:, :LIST_LENGTH]
    targets = np.zeros(places.shape, dtype=np.float32)
    for sign, whole, kind in ((1, right, chosen), (-1, top, top), (-1, rest, rest)):
        kept = np.take_along_axis(kind, places, axis=1)
        targets += sign * kept * (whole.sum(axis=1) / np.maximum(kept.sum(axis=1), 1))[:, None]
    return places, targets
