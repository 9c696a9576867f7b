"""The prediction methods that all predictors share."""

from abc import ABCMeta, abstractmethod
from collections.abc import Iterable
from typing import Any, cast

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from skgaifman._checks import check_count, check_truth
from skgaifman._types import Fact, Facts, Floats, Ints, Label, Labels
from skgaifman.estimators._base import GraphEstimator
from skgaifman.kb import KnowledgeBase
from skgaifman.kb._graph import Rows
from skgaifman.kb._index import NO_FACT
from skgaifman.kb._input import parse_candidates, parse_rows
from skgaifman.kb._knowledge_base import as_table
from skgaifman.kb._patterns import Patterns, encode_patterns
from skgaifman.metrics import KBCompletionScorer


class Predictor(ClassifierMixin, GraphEstimator, metaclass=ABCMeta):
    """Checks input and decodes output. Subclasses score rows and patterns in the graph's codes."""

    classes_: np.ndarray
    relations_: Labels
    verbose: bool

    @abstractmethod
    def _fact_probabilities(self, rows: Rows) -> Floats:
        """Return the probability of each row, with its own fact hidden."""

    @abstractmethod
    def _pattern_scores(self, patterns: Patterns, candidates: Ints) -> Floats:
        """Return the score of each candidate in each pattern."""

    def _likely_answers(self, pattern: Patterns, top: int) -> tuple[Ints, Floats] | None:
        """Return rising codes that hold the ``top`` new answers, and their scores.

        None says that only scoring every entity can tell.
        """
        return None

    def _candidate_probabilities(self, rows: Rows, scores: Floats) -> Floats:
        """Return `_fact_probabilities` for rows that fill a pattern with the given scores."""
        return self._fact_probabilities(rows)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.target_tags.required = False
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    @property
    def entities_(self) -> Labels:
        """The graph's entities, sorted: the default candidates."""
        return self.graph_.entities

    def predict_proba(self, X: Facts) -> Floats:
        """Return the probabilities that each row is false and true, its own fact hidden."""
        true = self._fact_probabilities(self._encode(X))
        return np.column_stack([1 - true, true])

    def predict(self, X: Facts) -> np.ndarray:
        """Return the likelier class of each row: 1 for true and 0 for false."""
        is_true = self.predict_proba(X)[:, 1] > 0.5
        return self.classes_[is_true.astype(int)]

    def score(self, X: Facts, y: Any = None, sample_weight: Any = None) -> float:
        """Return the accuracy, or without ``y`` the MRR filtered by the graph and ``X``."""
        check_is_fitted(self)
        table = as_table(X, self.query)
        if y is not None:
            check_truth(y, len(table))
            return float(super().score(X, y, sample_weight))
        if sample_weight is not None:
            raise ValueError("sample_weight applies to accuracy only. Pass y too, or drop it.")
        scorer = KBCompletionScorer(self.graph_, query=self.query)
        return cast(float, scorer(self, KnowledgeBase._from_table(table)))

    def score_candidates(
        self, patterns: Facts, candidates: Iterable[Label] | None = None
    ) -> Floats:
        """Score every candidate for the blank of every pattern. Higher is likelier.

        Parameters
        ----------
        patterns : list of tuples, array or DataFrame
            Facts with ``...`` in the place to fill, such as ``("ada", "lives_in", ...)``.
        candidates : list of labels or None, default=None
            The entities to try; ``entities_`` by default. Unseen ones are isolated nodes.

        Returns
        -------
        scores : array of shape (n_patterns, n_candidates)
        """
        check_is_fitted(self)
        table = parse_rows(patterns, self.query, "patterns", blanks=True)
        labels = None if candidates is None else parse_candidates(candidates)
        coded, codes = encode_patterns(self._graph, table, labels)
        return self._pattern_scores(coded, self._all_entities() if codes is None else codes)

    def rank(
        self, pattern: Fact, top: int | None = 10, *, candidates: Iterable[Label] | None = None
    ) -> pd.DataFrame:
        """Return the best new answers to one pattern. Known facts are left out.

        Parameters
        ----------
        pattern : tuple
            A fact with ``...`` in the place to fill, such as ``("ada", "lives_in", ...)``.
        top : int or None, default=10
            How many answers, or None for all.
        candidates : list of labels or None, default=None
            The entities to try; ``entities_`` by default.

        Returns
        -------
        answers : DataFrame
            Columns ``entity``, ``score`` and ``probability``, best first.
        """
        check_is_fitted(self)
        top = None if top is None else check_count("top", top)
        table = parse_rows([pattern], self.query, "pattern", blanks=True)
        self._require_known(table.schema.relations.labels[0], table.entities.labels)
        labels = None
        if candidates is not None:
            labels = parse_candidates(dict.fromkeys(parse_candidates(candidates)))
            self._require_known(table.schema.relations.labels[0], labels)
        patterns, codes = encode_patterns(self._graph, table, labels)
        likely = self._likely_answers(patterns, top) if top and codes is None else None
        if likely is None:
            codes = self._all_entities() if codes is None else np.sort(codes)
            codes = codes[self._graph.find(patterns.fill(codes)) == NO_FACT]
            likely = codes, self._pattern_scores(patterns, codes)[0]
        codes, scores = likely
        best = np.argsort(-scores, kind="stable")[:top]
        probabilities = self._candidate_probabilities(patterns.fill(codes[best]), scores[best])
        entities = pd.Series(self.entities_[codes[best]], dtype=object)
        return pd.DataFrame(
            {"entity": entities, "score": scores[best], "probability": probabilities}
        )

    def _all_entities(self) -> Ints:
        return np.arange(len(self.entities_), dtype=np.int32)

    def _require_known(self, relation: Label, entities: Iterable[Label]) -> None:
        self._graph.schema.relations.require(relation, "relation")
        if relation not in self.relations_.tolist():
            raise ValueError(
                f"The model did not learn {relation!r}. Fit it with facts of that relation in X, "
                "not only in background or with_facts."
            )
        for entity in entities:
            if entity is not ...:
                self._graph.entities.require(entity, "entity")

    def _progress(self, title: str) -> str | None:
        return title if self.verbose else None
