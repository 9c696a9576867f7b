"""Baselines without a base model: popularity, recurrence, similarity indices and rules."""

import copy
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from skgaifman._graph import Graph, KnowledgeBase, choose_clock, table_of
from skgaifman._models import LinkPredictor, require_binary
from skgaifman._utils.arrays import groups, places_in_groups, sort_keys
from skgaifman._utils.checks import check_choice, check_count
from skgaifman._utils.fitting import draw_seed
from skgaifman._utils.types import Facts, Floats, Ints, RandomState
from skgaifman.evidence import MAX_LENGTH, allocate_walks, choose_settings, learn_relations, walk
from skgaifman.features import INDICES, Similarities, whole_graph

#: Each further rule that predicts a candidate counts this much of the one before: it breaks ties.
TIE_BREAK = 1e-3
N_TIE_BREAKERS = 4
#: Popularity counts less than a row of ten thousand steps ago.
POPULARITY_SHARE = 1e-8


class Popularity(LinkPredictor):
    """Score a candidate by how many facts of the relation have it at the blank.

    Parameters
    ----------
    query : label, formula or None, default=None
        As for `GaifmanClassifier`.

    Examples
    --------
    >>> facts = [("a", "likes", "tea"), ("b", "likes", "tea"), ("c", "likes", "rum")]
    >>> model = Popularity().fit(facts)
    >>> model.score_candidates([("c", "likes", ...)], ["tea", "rum", "gin"])
    array([[2., 1., 0.]])
    """

    def __init__(self, *, query: Any = None) -> None:
        self.query = query

    def _learn(self, facts: KnowledgeBase) -> None:
        """The graph is all there is to know."""

    def _can_score(self, known: Ints) -> np.ndarray:
        return np.ones(len(known), dtype=bool)

    def _scores(self, relation: int, blank: int, known: Ints) -> Floats:
        answers = self._graph.facts.arguments[self._graph.facts_of(relation), blank]
        counts = np.bincount(answers, minlength=len(self.entities_)).astype(np.float64)
        return np.tile(counts, (len(known), 1))


class Recurrence(Popularity):
    """Expect what has happened before, the more so the more lately and often.

    A fact gets ``1 / n**2`` for each of its rows that was ``n`` steps ago, so all those of the last
    step lead, as in repeating last year. Popularity breaks ties. It needs dated facts.

    Parameters
    ----------
    query : label, formula or None, default=None
        As for `GaifmanClassifier`.

    Examples
    --------
    >>> jobs = [("ada", "works_at", "mill")] * 2 + [("ada", "works_at", "bank")]
    >>> model = Recurrence().fit(KnowledgeBase(jobs, times=[2001, 2002, 2003]))
    >>> model.score_candidates([("ada", "works_at", ...)], ["bank", "mill"]).round(2)
    array([[1.  , 0.36]])
    """

    def _learn(self, facts: KnowledgeBase) -> None:
        if facts.times is None:
            raise ValueError("Recurrence needs facts with dates. Give them times, or drop it.")
        dates = self._graph.spans.dates
        times = np.append(dates.starts, dates.ends)
        self._clock = choose_clock(times[np.isfinite(times)], dates.is_calendar)
        self._weigh()

    def _weigh(self) -> None:
        self._weights = 2.0 * self._graph.still_holds
        if self._graph.is_dated:
            facts, _, dates = self._graph.spans.take(self._graph.spans.dates.ends < np.inf)
            steps = self._clock.steps(dates.ends)
            ages = steps.max(initial=steps.min(initial=0)) + 1 - steps
            self._weights += np.bincount(facts, 1.0 / ages**2, len(self._weights))

    def with_facts(self, facts: Facts) -> Self:
        """Return a copy whose graph is ``facts``."""
        check_is_fitted(self)
        model = copy.copy(self)
        model.graph_ = KnowledgeBase(facts)
        model._graph = Graph(table_of(model.graph_), self._graph.schema)
        model._weigh()
        return model

    def _degrees(self, scores: Floats) -> Floats:
        return np.minimum(scores / 2, 1)

    def _scores(self, relation: int, blank: int, known: Ints) -> Floats:
        facts, arity = self._graph.facts_of(relation), self._graph.schema.arities[relation]
        arguments = self._graph.facts.arguments[facts, :arity]
        others = np.vstack([np.delete(arguments, blank, axis=1), known])
        keys = np.unique(sort_keys([np.zeros(len(others), int), *others.T]), return_inverse=True)[1]
        cells = self._weights[facts], (keys[: len(facts)], arguments[:, blank])
        own = sparse.csr_matrix(cells, (len(keys), len(self.entities_)))[keys[len(facts) :]]
        return own.toarray() + POPULARITY_SHARE * super()._scores(relation, blank, known) / max(
            len(facts), 1
        )


class Similarity(LinkPredictor):
    """Score a candidate by its similarity to the known arguments, whatever the relation.

    Parameters
    ----------
    index : str, default="adamic_adar"
        One of those of `skgaifman.features.SimilarityFeatures`, here on the whole Gaifman graph.
    """

    def __init__(self, index: str = "adamic_adar") -> None:
        self.index = index

    def _learn(self, facts: KnowledgeBase) -> None:
        check_choice("index", self.index, INDICES)
        owners = np.zeros(len(self._graph.entities), dtype=np.int64)
        self._similarities = Similarities(whole_graph(self._graph.index), owners)

    def _scores(self, relation: int, blank: int, known: Ints) -> Floats:
        sources = np.zeros((len(self.entities_), len(known)))
        np.add.at(sources, (known.T, np.arange(len(known))), 1)
        return getattr(self._similarities, self.index)(sources).T


class RulesOnly(LinkPredictor):
    """Score a candidate by the surest of the ranker's path rules that predicts it.

    Rules go by their PCA confidence, which is smoothed. The next surest ones break ties.

    Parameters
    ----------
    max_length : int or None, default=None
        The most facts in a path. None chooses as `GaifmanRanker` does.
    n_jobs : int or None, default=None
    random_state : int, RandomState or None, default=None
    """

    def __init__(
        self,
        *,
        max_length: int | None = None,
        n_jobs: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.max_length = max_length
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _learn(self, facts: KnowledgeBase) -> None:
        require_binary(self, facts)
        if self.max_length is not None:
            check_count("max_length", self.max_length, most=MAX_LENGTH)
        graph, self._seed = self._graph, draw_seed(self.random_state)
        by_relation = dict(groups(graph.facts.relations))
        settings = choose_settings(
            graph, np.arange(len(graph.facts.relations)), self.max_length, {}
        )
        self._targets = learn_relations(graph, by_relation, settings, self._seed, self.n_jobs, None)
        self._width = settings.budget.step

    def _degrees(self, scores: Floats) -> Floats:
        return np.minimum(scores, 1)

    def _scores(self, relation: int, blank: int, known: Ints) -> Floats:
        graph = self._graph
        role, rules = self._targets[graph.schema.role(relation, 1 - blank, blank)][:2]
        walks = allocate_walks(graph.adjacency, rules.trie, self._width)
        scores = np.zeros((len(known), len(self.entities_)))
        for row, source in zip(scores, known[:, 0].tolist(), strict=True):
            key = np.uint64(self._seed ^ int(graph.entity_keys[source]))
            walk(graph.adjacency, rules.trie, source, role, self._width, key, -1, walks)
            entities = walks.entities[walks.starts[1] : walks.starts[-1]]
            sure = np.repeat(rules.confidence[1:], np.diff(walks.starts[1:]))
            order = np.argsort(-sure, kind="stable")
            weights = TIE_BREAK ** np.minimum(places_in_groups(entities[order]), N_TIE_BREAKERS)
            row[:] = np.bincount(entities[order], sure[order] * weights, len(row))
        return scores
