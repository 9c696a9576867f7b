"""What the link predictors that are no Gaifman models share: labels in and out."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from skgaifman._graph import (
    PADDING,
    UNKNOWN,
    VALID,
    ConstraintChecker,
    Graph,
    KnowledgeBase,
    Patterns,
    Rows,
    Table,
    Verdicts,
    as_table,
    build_graph,
    graph_of,
)
from skgaifman._models._ranking import RankingMixin
from skgaifman._tasks import Knowledge, ScoredRows, Scorer
from skgaifman._utils.arrays import groups, sort_keys
from skgaifman._utils.fitting import check_truth
from skgaifman._utils.parallel import slices
from skgaifman._utils.types import Facts, Flags, Floats, Ints, Labels
from skgaifman.model_selection import KBCompletionScorer

#: Scores that are computed at once.
CELLS = 2**19


class LinkPredictor(RankingMixin, BaseEstimator):
    """Scores all entities for a pattern. What it has not seen gets a neutral score.

    In `rank` and `complete`, ``probability`` orders the rows, but is not calibrated.
    """

    query: Any = None

    @abstractmethod
    def _learn(self, facts: KnowledgeBase) -> None:
        """Learn from ``facts``, which ``_graph`` indexes."""

    @abstractmethod
    def _scores(self, relation: int, blank: int, known: Ints) -> Floats:
        """Score all entities for each row of the other arguments."""

    def fit(self, X: Facts, y: Any = None) -> Self:
        """Learn from the true rows of ``X``."""
        self.__dict__.pop("graph_", None)
        table = as_table(X, self.query)
        is_true, _ = check_truth(y, len(table))
        if not is_true.any():
            raise ValueError("y has no true row. Mark some with 1, or pass y=None.")
        facts = self._training_facts(table, is_true)
        self._graph = graph_of(facts)
        self._learn(facts)
        self.graph_ = facts
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "graph_")

    @property
    def relations_(self) -> Labels:  # type: ignore[override]
        """The relations that were learned."""
        return self._graph.schema.relations.labels

    @property
    def _knowledge(self) -> Knowledge:  # type: ignore[override]
        checker = ConstraintChecker(None, self._graph, strict=False)
        return Knowledge.of(self._graph, checker, Verdicts(), None)

    def _scorer(self) -> "LinkScorer":
        return LinkScorer(self)

    def _degrees(self, scores: Floats) -> Floats:
        """Map each pattern's scores of all entities to 0..1, by how far each one stands out."""
        return expit(_standardized(scores) - np.sqrt(2 * np.log(scores.shape[1])))

    def score(self, X: Facts, y: Any = None) -> float:
        """Return the MRR of the true rows, filtered by the graph and ``X``."""
        check_is_fitted(self)
        return cast(float, KBCompletionScorer(self.graph_, query=self.query)(self, X, y))

    def _training_facts(self, table: Table, is_true: Flags) -> KnowledgeBase:
        return build_graph(table.take(is_true), None)

    def _can_score(self, known: Ints) -> np.ndarray:
        return known.max(axis=1, initial=0) < len(self.entities_)

    def _neutral(self, scores: Floats) -> Floats:
        """Return the score of an unseen candidate: that of an isolated node."""
        return np.zeros(len(scores))


@dataclass(frozen=True, eq=False)
class LinkScorer(Scorer):
    """A link predictor as a `Scorer`. It has learned from the facts, so it cannot hide them."""

    model: LinkPredictor

    @property
    def graph(self) -> Graph:
        return self.model._graph

    def score_patterns(self, patterns: Patterns, candidates: Ints) -> Floats:
        (relations, arguments, _), blanks = patterns
        n, scores = len(self.graph.entities), np.zeros((len(blanks), len(candidates)))
        for _, at in groups(sort_keys([relations, blanks])):
            relation, blank = int(relations[at[0]]), int(blanks[at[0]])
            known = np.delete(arguments[at], blank, axis=1)
            known = known[:, known[0] != PADDING]
            usable = np.flatnonzero(self.model._can_score(known) & (relation != UNKNOWN))
            for part in slices(len(usable), CELLS // n):
                found = self.model._scores(relation, blank, known[usable[part]])
                found = np.column_stack([found, self.model._neutral(found)])
                scores[at[usable[part]]] = found[:, np.minimum(candidates, n)]
        return scores

    def score_facts(self, rows: Rows) -> Floats:
        """Ask for each row's last argument. A row with anything unseen gets 0."""
        n, found = len(self.graph.entities), np.zeros(len(rows.relations))
        usable = np.flatnonzero((rows.relations != UNKNOWN) & (rows.arguments.max(axis=1) < n))
        for relation, at in groups(rows.relations[usable]):
            last, own = int(self.graph.schema.arities[relation]) - 1, usable[at]
            known, which = np.unique(rows.arguments[own, :last], axis=0, return_inverse=True)
            for part in slices(len(known), CELLS // n):
                degrees = self.model._degrees(self.model._scores(relation, last, known[part]))
                inside = (which >= part.start) & (which < part.stop)
                found[own[inside]] = degrees[
                    which[inside] - part.start, rows.arguments[own[inside], last]
                ]
        return found

    def score_answers(self, pattern: Patterns, answers: Ints, scores: Floats) -> Floats:
        everyone = np.arange(len(self.graph.entities))
        return self.model._degrees(self.score_patterns(pattern, everyone))[0, answers]

    def propose(
        self, relations: list[int], max_queries: int, keep: int | None, checker: ConstraintChecker
    ) -> list[ScoredRows]:
        """Ask for the last argument: of known facts, and of entities that are like their heads."""
        graph, rng, parts = self.graph, np.random.default_rng(0), []
        for relation in relations:
            last = int(graph.schema.arities[relation]) - 1
            known = np.unique(graph.facts.arguments[graph.facts_of(relation), :last], axis=0)
            known = _like_heads(graph, relation)[:, None] if last == 1 else known
            known = rng.permutation(known)[: max_queries // len(relations) + 1]
            for part in slices(len(known), CELLS // len(graph.entities)):
                degrees = self.model._degrees(self.model._scores(relation, last, known[part]))
                owners, answers = np.indices(degrees.shape).reshape(2, -1)
                arguments = np.column_stack([known[part][owners], answers]).astype(np.int32)
                rows = Rows(np.full(len(owners), relation, np.int32), arguments)
                is_new = ~graph.holds(rows) & (checker.violations(rows) == VALID)
                best = np.flatnonzero(is_new)[np.argsort(-degrees.ravel()[is_new], kind="stable")]
                parts.append(ScoredRows(rows, degrees.ravel()).take(best[:keep]))
        return parts

    def without(self, facts: Ints) -> "LinkScorer":
        return self


def _like_heads(graph: Graph, relation: int) -> Ints:
    """Return the entities that have a role of which most holders are heads of a relation."""
    owners, roles = graph.adjacency.owners(), graph.adjacency.roles
    is_head = np.isin(owners, owners[roles == graph.schema.roles.first[relation]])
    return np.unique(owners[(2 * np.bincount(roles, is_head) > np.bincount(roles))[roles]]).astype(
        int
    )


def _standardized(scores: Floats) -> Floats:
    spread = scores.std(axis=1, keepdims=True)
    return (scores - scores.mean(axis=1, keepdims=True)) / np.where(spread > 0, spread, 1)


def require_binary(model: Any, facts: KnowledgeBase, *, or_unary: bool = False) -> None:
    """Raise if a relation has another arity."""
    for relation, arity in facts.arities.items():
        if arity > 2 or (arity == 1 and not or_unary):
            raise ValueError(
                f"{type(model).__name__} takes {'unary and ' * or_unary}binary facts only, and "
                f"{relation!r} is not. Leave such relations out, or use GaifmanRanker."
            )
