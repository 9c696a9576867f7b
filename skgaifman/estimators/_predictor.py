"""The prediction methods that all predictors share."""

from abc import ABCMeta, abstractmethod
from collections.abc import Hashable, Iterable
from typing import Any, cast

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from skgaifman._utils.checks import check_count, check_truth
from skgaifman._utils.types import Fact, Facts, Floats, Ints, Label, Labels, Names
from skgaifman.classification import check_base_model
from skgaifman.estimators._base import GraphEstimator
from skgaifman.explain import Reason, ScoredRows, decode, doubt_text, findings_frame, support_text
from skgaifman.graph import Patterns, Rows, Table, encode_patterns, parse_candidates, parse_rows
from skgaifman.kb import (
    VALID,
    ConstraintChecker,
    Constraints,
    KnowledgeBase,
    as_table,
    check_width,
    target_name,
)
from skgaifman.logic import Formula
from skgaifman.metrics import KBCompletionScorer
from skgaifman.reasoning import answer

#: The score of a candidate that breaks a constraint, which is below any other.
BARRED = -2.0
#: ``complete`` rescores this many proposals for each fact that it returns, and a few more.
SURPLUS, SPARE = 3, 20
#: The one reason that is shown for a fact is chosen among so many.
N_REASONS = 5


class Predictor(ClassifierMixin, GraphEstimator, metaclass=ABCMeta):
    """Checks input and decodes output. Subclasses score rows and patterns in the graph's codes."""

    classes_: np.ndarray
    constraints: Constraints | None
    estimator: Any
    relations_: Labels
    verbose: bool

    @abstractmethod
    def _fact_probabilities(self, rows: Rows) -> Floats:
        """Return the probability of each row, with its own fact hidden."""

    @abstractmethod
    def _pattern_scores(self, patterns: Patterns, candidates: Ints) -> Floats:
        """Return the score of each candidate in each pattern."""

    @abstractmethod
    def _propose(
        self, relations: list[int], max_queries: int, keep: int | None
    ) -> list[ScoredRows]:
        """Return new rows with rough probabilities, in parts of at most ``keep`` valid ones."""

    @abstractmethod
    def _reasons(self, rows: Rows, top: int | None) -> list[list[Reason]]:
        """Return the reasons for each row of known entities, strongest first."""

    @abstractmethod
    def _default_base_model(self) -> Any:
        """Return the shipped net."""

    def _base_model(self) -> Any:
        if self.estimator is None:
            return self._default_base_model()
        check_base_model(self.estimator)
        return self.estimator

    def _set_graph(self, facts: KnowledgeBase) -> None:
        super()._set_graph(facts)
        is_fitting = not self.__sklearn_is_fitted__()
        self._checker = ConstraintChecker(self.constraints, self._graph, strict=is_fitting)

    def _probabilities(self, rows: Rows) -> Floats:
        return self._fact_probabilities(rows) * (self._checker.violations(rows) == VALID)

    def _parse_patterns(self, patterns: Facts, name: str) -> Table:
        table = parse_rows(patterns, target_name(self.query), name, blanks=True)
        check_width(table, self.query, name)
        return table

    def _likely_answers(self, pattern: Patterns) -> tuple[Ints, Floats] | None:
        """Return the rising codes of the best new answers, and their scores.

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
        return self._graph.entities.labels.view()

    def predict_proba(self, X: Facts) -> Floats:
        """Return the probabilities that each row is false and true, its own fact hidden."""
        true = self._probabilities(self._encode(X))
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
        table = self._parse_patterns(patterns, "patterns")
        labels = None if candidates is None else parse_candidates(candidates)
        coded, codes = encode_patterns(self._graph, table, labels)
        codes = self._all_entities() if codes is None else codes
        scores = self._pattern_scores(coded, codes)
        for row in range(len(scores)) if self._checker else ():
            rows = coded.take(slice(row, row + 1)).fill(codes)
            scores[row, self._checker.violations(rows) != VALID] = BARRED
        return scores

    def rank(
        self, pattern: Fact, top: int | None = 10, *, candidates: Iterable[Label] | None = None
    ) -> pd.DataFrame:
        """Return the best new answers to one pattern. Known facts and invalid ones are left out.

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
        top = _limit("top", top)
        table = self._parse_patterns([pattern], "pattern")
        self._require_known(table.schema.relations.labels[0], table.entities.labels)
        labels = None
        if candidates is not None:
            labels = parse_candidates(dict.fromkeys(parse_candidates(candidates)))
            self._require_known(table.schema.relations.labels[0], labels)
        patterns, codes = encode_patterns(self._graph, table, labels)
        likely = self._likely_answers(patterns) if top and codes is None else None
        if likely is not None:
            is_valid = self._checker.violations(patterns.fill(likely[0])) == VALID
            likely = likely[0][is_valid], likely[1][is_valid]
        if likely is None or len(likely[0]) < (top or 0):
            codes = self._all_entities() if codes is None else np.sort(codes)
            rows = patterns.fill(codes)
            codes = codes[~self._graph.holds(rows) & (self._checker.violations(rows) == VALID)]
            likely = codes, self._pattern_scores(patterns, codes)[0]
        codes, scores = likely
        best = np.argsort(-scores, kind="stable")[:top]
        probabilities = self._candidate_probabilities(patterns.fill(codes[best]), scores[best])
        entities = pd.Series(self.entities_[codes[best]], dtype=object)
        return pd.DataFrame(
            {"entity": entities, "score": scores[best], "probability": probabilities}
        )

    def answer(
        self,
        formula: str | Formula,
        top: int | None = 10,
        *,
        beam: int = 32,
        include_known: bool = True,
    ) -> pd.DataFrame:
        """Return the likeliest tuples of which a formula holds, over known and predicted facts.

        Parameters
        ----------
        formula : str or Formula
            With the free variables ``s1..sn``, as in ``KnowledgeBase.select``.
        top : int or None, default=10
            How many answers, or None for all that are found.
        beam : int, default=32
            The most patterns to rank for each atom, and the answers to take of each.
        include_known : bool, default=True
            False leaves out the answers that the known facts give.

        Returns
        -------
        answers : DataFrame
            A column for each of ``s1..sn``, then ``probability``, ``known`` and ``witnesses``, a
            list of ``(fact, probability, known)``; likeliest first.
        """
        check_is_fitted(self)
        return answer(self, formula, top, beam=beam, include_known=include_known)

    def complete(
        self,
        top: int | None = 100,
        relations: Iterable[Label] | None = None,
        *,
        per_relation: int | None = None,
        varied: bool = False,
        max_queries: int = 20_000,
        names: Names = None,
    ) -> pd.DataFrame:
        """Return the likeliest facts that the graph lacks, each with a reason.

        Parameters
        ----------
        top : int or None, default=100
            How many facts, or None for all that are considered.
        relations : list of labels or None, default=None
            Complete these relations only.
        per_relation : int or None, default=None
            The most facts of any one relation.
        varied : bool, default=False
            Let ``per_relation`` cost no row: a relation's further facts give way only to likely
            ones of other relations.
        max_queries : int, default=20000
            The most patterns to ask. Where more are plausible, a cheap pass chooses among them.
        names : dict or None, default=None
            Readable names for labels, to use in the reasons.

        Returns
        -------
        facts : DataFrame
            Columns ``head``, ``relation``, ``tail``, ``probability``, ``reason`` and ``fact``,
            which is the whole tuple; likeliest first.
        """
        top, per_relation = _limit("top", top), _limit("per_relation", per_relation)
        codes = self._relation_codes(relations)
        max_queries = check_count("max_queries", max_queries)
        wide, wide_each = (n and SURPLUS * n + SPARE for n in (top, per_relation))
        choose, keep = (ScoredRows.varied, wide) if varied else (ScoredRows.best, wide_each or wide)
        width = self._graph.schema.arities[codes].max()
        proposed = ScoredRows.join(self._propose(codes, max_queries, keep), width)
        rows = choose(proposed, wide, wide_each).rows
        found = ScoredRows(rows, self._fact_probabilities(rows)).best(None, None)
        found = choose(
            found.one_value_each(self._graph, self._checker.functional), top, per_relation
        )
        reasons = [support_text(some, names) for some in self._reasons(found.rows, N_REASONS)]
        reasons = [reason or "No formula speaks for it." for reason in reasons]
        return findings_frame(decode(self._graph, found.rows), found.probabilities, reasons)

    def audit(
        self,
        top: int | None = 100,
        relations: Iterable[Label] | None = None,
        *,
        per_relation: int | None = None,
        names: Names = None,
    ) -> pd.DataFrame:
        """Return the known facts that the rest of the graph supports least.

        Each fact of the learned relations is scored with itself hidden. Those that break a
        constraint come first, whatever their relation. The parameters and the columns are those
        of `complete`.
        """
        top, per_relation = _limit("top", top), _limit("per_relation", per_relation)
        graph, codes = self._graph, self._relation_codes(relations)
        is_asked = np.isin(graph.facts.relations, codes)
        violations = self._checker.violations(graph.facts)
        is_broken = (violations != VALID) & (is_asked | (relations is None))
        if not (is_asked | is_broken).any():
            raise ValueError(
                "The graph holds no fact of the relations that the model learned, so there is "
                "nothing to audit. Use predict_proba on the rows that you doubt."
            )
        support = np.zeros(len(is_asked))
        support[is_asked] = self._fact_probabilities(graph.facts.take(is_asked))
        suspects = ScoredRows(graph.facts, 2 * is_broken - support).take(is_asked | is_broken)
        facts = graph.find(suspects.best(top, per_relation).rows)
        valid = facts[~is_broken[facts]]
        reasons = dict(zip(valid, self._reasons(graph.facts.take(valid), N_REASONS), strict=True))
        texts = [
            doubt_text(graph, self._checker, fact, violations[fact], reasons.get(fact, []), names)
            for fact in facts
        ]
        return findings_frame(graph.decode(facts), (support * ~is_broken)[facts], texts)

    def explain(self, fact: Fact, top: int | None = 10) -> pd.DataFrame:
        """Return the formulas behind a fact's score, known or not. The fact itself is hidden.

        Returns
        -------
        reasons : DataFrame
            Columns ``formula``, ``weight`` and ``witnesses``, a list of known facts that make the
            formula true; at most ``top``, strongest first. The ranker's weight is the rule's
            confidence. The classifier's is what the formula adds to the log-odds.
        """
        check_is_fitted(self)
        table = as_table([fact], self.query, "fact")
        self._require_known(table.schema.relations.labels[0], table.entities.labels)
        (reasons,) = self._reasons(self._graph.encode(table), _limit("top", top))
        frame = pd.DataFrame(reasons, columns=list(Reason._fields))
        return frame.drop(columns="rule").astype({"weight": float})

    def _relation_codes(self, relations: Iterable[Label] | None) -> list[int]:
        check_is_fitted(self)
        known = self._graph.schema.relations
        if isinstance(relations, str) or (isinstance(relations, Hashable) and relations in known):
            relations = cast(Any, [relations])
        listed = list(self.relations_ if relations is None else relations)
        if not listed:
            raise ValueError("relations is empty. Name some, or pass None for all.")
        for relation in listed:
            self._require_known(relation, [])
        return sorted(set(known.encode(listed).tolist()))

    def _as_fact(self, row: Fact) -> Fact:
        """Put in the relation that a ``query`` leaves out of a row."""
        return tuple(row) if self.query is None else (row[0], self.relations_[0], *row[1:])

    def _as_row(self, fact: Fact) -> Fact:
        """Undo `_as_fact`."""
        return fact if self.query is None else (fact[0], *fact[2:])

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


def _limit(name: str, value: int | None) -> int | None:
    return None if value is None else check_count(name, value)
