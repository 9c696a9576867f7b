"""What the link predictors that are no Gaifman models share: labels in and out."""

from abc import ABCMeta, abstractmethod
from collections.abc import Iterable
from typing import Any, Self, cast

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from skgaifman._graph import (
    PADDING,
    UNKNOWN,
    KnowledgeBase,
    Table,
    as_table,
    build_graph,
    encode_patterns,
    graph_of,
    parse_candidates,
    parse_rows,
    target_name,
)
from skgaifman._utils.arrays import groups, sort_keys
from skgaifman._utils.fitting import check_truth
from skgaifman._utils.parallel import slices
from skgaifman._utils.types import Facts, Flags, Floats, Ints, Label
from skgaifman.model_selection import KBCompletionScorer

#: Scores that are computed at once.
CELLS = 2**19


class LinkPredictor(BaseEstimator, metaclass=ABCMeta):
    """Scores all entities for a pattern. What it has not seen gets a neutral score."""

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
        self.entities_, self.graph_ = facts.entities, facts
        return self

    def score_candidates(
        self, patterns: Facts, candidates: Iterable[Label] | None = None
    ) -> Floats:
        """Score every candidate, or all ``entities_``, for the blank of every pattern."""
        check_is_fitted(self, "graph_")
        table = parse_rows(patterns, target_name(self.query), "patterns", blanks=True)
        labels = None if candidates is None else parse_candidates(candidates)
        ((relations, arguments, _), blanks), codes = encode_patterns(self._graph, table, labels)
        n = len(self.entities_)
        columns = np.arange(n) if codes is None else np.minimum(codes, n)
        scores = np.zeros((len(blanks), len(columns)))
        for _, at in groups(sort_keys([relations, blanks])):
            relation, blank = int(relations[at[0]]), int(blanks[at[0]])
            known = np.delete(arguments[at], blank, axis=1)
            known = known[:, known[0] != PADDING]
            usable = np.flatnonzero(self._can_score(known) & (relation != UNKNOWN))
            for part in slices(len(usable), CELLS // n):
                found = self._scores(relation, blank, known[usable[part]])
                found = np.column_stack([found, self._neutral(found)])
                scores[at[usable[part]]] = found[:, columns]
        return scores

    def score(self, X: Facts, y: Any = None) -> float:
        """Return the MRR of the true rows, filtered by the graph and ``X``."""
        check_is_fitted(self, "graph_")
        return cast(float, KBCompletionScorer(self.graph_, query=self.query)(self, X, y))

    def _training_facts(self, table: Table, is_true: Flags) -> KnowledgeBase:
        return build_graph(table.take(is_true), None)

    def _can_score(self, known: Ints) -> np.ndarray:
        return known.max(axis=1, initial=0) < len(self.entities_)

    def _neutral(self, scores: Floats) -> Floats:
        """Return the score of an unseen candidate: that of an isolated node."""
        return np.zeros(len(scores))


def require_binary(model: Any, facts: KnowledgeBase, *, or_unary: bool = False) -> None:
    """Raise if a relation has another arity."""
    for relation, arity in facts.arities.items():
        if arity > 2 or (arity == 1 and not or_unary):
            raise ValueError(
                f"{type(model).__name__} takes {'unary and ' * or_unary}binary facts only, and "
                f"{relation!r} is not. Leave such relations out, or use GaifmanRanker."
            )
