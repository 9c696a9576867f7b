"""Mining the rules behind `LearnedFeatures`: once from all rows, and once without each fold."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import joblib
import numpy as np
from cachetools import LRUCache, cached

from skgaifman._graph import (
    NO_FACT,
    ConstraintChecker,
    Constraints,
    Graph,
    Rows,
    Table,
    Vocabulary,
)
from skgaifman._models.classification._learned import Learned
from skgaifman._models.ranking._calibration import CHANGE, TRUE, Nets
from skgaifman._models.ranking._lists import Fold
from skgaifman._models.ranking._rounds import Checks, FitConfig, collect_cases, fit_evidence
from skgaifman._models.ranking._shipped import load_shipped
from skgaifman._tasks import ScoredRows
from skgaifman._utils.arrays import distinct, hash_rows, sort_keys
from skgaifman._utils.types import Flags, Floats, Ints
from skgaifman.evidence import EvidenceModel, choose_settings, kind_of
from skgaifman.features import LearnedFeatures

#: Candidates of a query that the classifier's base model puts in order, as the ranker's does.
SHORTLIST = 200
#: Mined rules are kept up to this size, so that a search over other parameters mines only once.
CACHE_BYTES = 2**29
#: About what the indexes of a graph take.
BYTES_PER_FACT = 300


class _Mined(NamedTuple):
    value: Any
    size: int


@cached(LRUCache(CACHE_BYTES, lambda kept: kept.size), lambda key, _: key, threading.Lock())
def _recall(key: tuple[Any, ...], make: Callable[[], _Mined]) -> _Mined:
    return make()


class FoldCases(NamedTuple):
    """Rows that a fold's graph lacks, in the order of the folds."""

    rows: Rows
    terms: Floats  # of the shipped nets
    is_held: Flags
    folds: Ints


class Folds(NamedTuple):
    """The rules that were mined without each fold, and the graph of all rows."""

    learned: list[Learned]
    graph: Graph

    def assign(self, rows: Rows, is_true: Flags) -> tuple[Ints, Ints]:
        """Return each row's fold, and the place in which a false row differs from a true one.

        It joins that row's fold. A candidate is then described, as it is in a ranking, on a graph
        that lacks the right answer. A false row that is like no true one has a random place.
        """
        hashes = _hashes(self.graph, rows, self.learned[0].family.seed)
        folds, luck = hashes % len(self.learned), hashes >> 8
        arities, true = self.graph.schema.arities[rows.relations], np.flatnonzero(is_true)
        true = true[np.argsort(luck[true], kind="stable")]
        places, own, n_found = luck % arities, folds.copy(), np.zeros(len(folds), dtype=np.int64)
        for place in range(rows.arguments.shape[1]):
            keys = sort_keys([rows.relations, *np.delete(rows.arguments, place, axis=1).T])
            order = true[np.argsort(keys[true], kind="stable")]
            first, last = (keys[order].searchsorted(keys, side) for side in ("left", "right"))
            is_like = ~is_true & (last > first) & (place < arities) & (arities > 1)
            n_found += is_like
            # Each place that has such a row is as likely to be chosen as the others.
            at = np.flatnonzero(is_like & ((luck >> 8 + place) % np.maximum(n_found, 1) == 0))
            folds[at], places[at] = own[order[first[at] + luck[at] % (last - first)[at]]], place
        return folds, places


class CrossFitting:
    """The rules of one fit. A true row's fold is a hash of its labels."""

    def __init__(
        self, family: LearnedFeatures, graph: Graph, true: Table, n_jobs: int | None, verbose: bool
    ) -> None:
        """``true`` has the rows to learn, which ``graph`` may lack."""
        self.family, self.graph, self.n_jobs, self.verbose = family, graph, n_jobs, verbose
        #: False under ``hide_target="relation"``, and for a formula.
        self.holds_targets = bool((graph.find(graph.encode(true)) != NO_FACT).all())
        self._whole = whole = graph
        if not self.holds_targets:
            self._whole = whole = Graph(graph.to_table().concatenate(true), graph.schema)
            whole.twins = graph.twins
        self.facts = distinct(whole.find(whole.encode(true)))
        self._folds = _hashes(whole, whole.facts, family.seed) % family.n_folds
        split = family.n_folds, family.seed
        self._key = joblib.hash((whole.to_table(), whole.schema, whole.twins, self.facts, split))
        settings = choose_settings(whole, self.facts, None, load_shipped().blend)
        self._config = FitConfig(settings, SHORTLIST, [], family.seed, n_jobs, verbose)
        self._learned: dict[int | None, Learned] = {}

    def learned(self, fold: int | None = None) -> Learned:
        """Return the rules of all rows, or those without a fold on a graph that lacks it too."""
        if fold not in self._learned:  # the cache may have no room
            self._learned[fold] = self._attach(fold)
        return self._learned[fold]

    def _attach(self, fold: int | None) -> Learned:
        evidence = _recall((self._key, fold), lambda: self._mine(fold)).value
        arities = distinct(self._whole.schema.arities[self._whole.facts.relations[self.facts]])
        rerankers = {kind_of(n): load_shipped().nets_for(evidence, n).shipped for n in arities}
        learned = Learned(self.family, evidence, rerankers)
        return learned.on(evidence.graph if fold is not None and self.holds_targets else self.graph)

    def folds(self) -> Folds:
        """Mine the rules of each fold."""
        return Folds([self.learned(fold) for fold in range(self.family.n_folds)], self.graph)

    def held(self, fold: int | None) -> Ints:
        """Return the facts that a fold holds out, with their twins."""
        own = self.facts[self._folds[self.facts] == fold]
        return distinct(self._whole.with_twins(own).facts)

    def checks(self) -> Checks:
        """Choose the rows that calibrate, and so train no base model."""
        return Checks.of(self.graph, self.family.seed)

    def cases(self, nets: dict[str, Nets], constraints: Constraints | None) -> FoldCases:
        """Return the likely rows of each fold's graph, from which the ranker calibrates."""
        key = self._key, joblib.hash(constraints)
        return _recall(key, lambda: self._collect(nets, constraints)).value

    def _collect(self, nets: dict[str, Nets], constraints: Constraints | None) -> _Mined:
        graph, n_folds = self.graph, self.family.n_folds
        checker, checks = ConstraintChecker(constraints, graph, strict=False), self.checks()
        scored, none = [], np.empty(0, dtype=np.int64)
        parts: list[tuple[Any, ...]] = [(np.empty((0, CHANGE + 1)), none > 0, none)]
        for fold in range(n_folds):
            held = Fold(self.learned(fold).evidence, graph, SHORTLIST, self.n_jobs)
            for own in collect_cases(held, checker, checks, len(self.held(fold)), n_folds):
                terms = nets[kind_of(graph.schema.arities[own.relation])].terms(own.places)
                scored.append(ScoredRows(own.rows, terms[:, TRUE]))
                parts.append((terms, own.is_held, np.full(len(terms), fold)))
        rows = ScoredRows.join(scored, graph.facts.arguments.shape[1]).rows
        terms, is_held, folds = map(np.concatenate, zip(*parts, strict=True))
        return _Mined(FoldCases(rows, terms, is_held, folds), terms.nbytes + 1)

    def _mine(self, fold: int | None) -> _Mined:
        title = "Learning formulas" if fold is None else f"Fold {fold + 1}"
        evidence = fit_evidence(self._whole, self.facts, self.held(fold), self._config, title)
        return _Mined(evidence, _size(evidence))


def _hashes(graph: Graph, rows: Rows, seed: int) -> Ints:
    """Hash the labels of rows. The two facts of an undirected edge get one number."""
    keys = np.concatenate([graph.entity_keys, Vocabulary(rows.unseen).keys(), [0]])
    keys = keys[rows.arguments]  # the last serves the padding
    is_twin = np.isin(rows.relations, graph.twins.relations)
    keys[is_twin, :2] = np.sort(keys[is_twin, :2], axis=1)
    # A sum, so that the padding, which differs from graph to graph, adds nothing.
    sums = keys @ np.arange(1, 2 * keys.shape[1], 2)
    return (hash_rows(seed, [rows.relations, sums]) >> np.uint64(1)).astype(np.int64)


def _size(evidence: EvidenceModel) -> int:
    rules = (target.rules[1:] for target in evidence.structure.targets.values())
    n_facts = len(evidence.graph.facts.relations) + 1
    return BYTES_PER_FACT * n_facts + sum(array.nbytes for own in rules for array in own)
