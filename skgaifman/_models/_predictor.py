"""What the two Gaifman predictors share. These methods check input, and call the tasks."""

import copy
from collections.abc import Iterable
from typing import Any, Self, TypeVar, cast

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from skgaifman._graph import (
    ConstraintChecker,
    KnowledgeBase,
    Table,
    Verdicts,
    as_table,
    check_disjoint,
    from_table,
    graph_of,
    is_empty,
    table_of,
    with_twin_verdicts,
    with_verdicts,
)
from skgaifman._models._base import GraphEstimator, TrainingRows
from skgaifman._models._ranking import (
    RankingMixin,
    relation_codes,
    require_known,
    scorer_at,
    scorer_of,
    scorers_by_date,
)
from skgaifman._tasks import LIKELY, Knowledge, answer, audit, explain, find_duplicates
from skgaifman._utils.checks import check_count, check_limit
from skgaifman._utils.fitting import check_truth
from skgaifman._utils.types import Fact, Facts, Flags, Floats, Label, Names
from skgaifman.logic import Formula, is_formula
from skgaifman.model_selection import KBCompletionScorer

P = TypeVar("P", bound="Predictor")


class Predictor(ClassifierMixin, RankingMixin, GraphEstimator):
    """A classifier of facts that keeps its graph, its constraints and a curator's verdicts."""

    classes_: np.ndarray
    threshold_ = LIKELY
    _verdicts = Verdicts()
    #: Whether the false rows of ``fit`` are training rows, and so not left for feedback.
    _trains_on_zeros = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.target_tags.required = False
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def _set_graph(self, facts: KnowledgeBase) -> None:
        super()._set_graph(facts)
        is_fitting = not self.__sklearn_is_fitted__()
        checker = ConstraintChecker(self.constraints, self._graph, strict=is_fitting)
        self._set_verdicts(self._verdicts, checker)

    def _set_verdicts(self, verdicts: Verdicts, checker: ConstraintChecker) -> None:
        zeros, self._verdicts = None if self._trains_on_zeros else verdicts.zeros, verdicts
        self._knowledge = Knowledge.of(self._graph, checker, verdicts, zeros)

    def _fit_graph(self, X: Facts, y: Any) -> TrainingRows:
        self._verdicts = Verdicts()
        given = super()._fit_graph(X, y)
        zeros = given.table.take(~given.is_true).as_false().false
        for true in (given.table.take(given.is_true), table_of(self.graph_)) if zeros else ():
            check_disjoint(true, zeros)
        self._set_verdicts(Verdicts(zeros=zeros), self._knowledge.checker)
        return given

    def with_feedback(self, facts: Facts, y: Any) -> Self:
        """Return a copy that has taken in some verdicts. Nothing is refitted.

        Accepted facts join the graph, and `audit` lists them no more. Rejected ones leave it, and
        become false. Both move the probabilities of the facts that rest on the same evidence. A
        verdict overrules the graph, and earlier verdicts, and holds for a fact's twins too.

        Parameters
        ----------
        facts : list of tuples, array, DataFrame or KnowledgeBase
        y : array of 0s and 1s
            1 accepts a fact, and 0 rejects it.
        """
        check_is_fitted(self)
        if is_formula(self.query):
            raise ValueError(
                "A formula's answers are no facts of the graph. Add the verdicts to X and y, and "
                "fit again."
            )
        if y is None:
            raise TypeError("y is None. Give 1 for each fact to accept, and 0 for each to reject.")
        if not len(y) and is_empty(facts):
            return copy.copy(self)
        table = as_table(facts, self.query, "facts")
        is_true, _ = check_truth(y, len(table))
        table, is_true = with_twin_verdicts(self._graph, table, is_true)
        graph = with_verdicts(self.graph_, table, is_true)
        return told(self, self.graph_, table, is_true).with_facts(graph)

    def predict_proba(self, X: Facts, *, at: Any = None) -> Floats:
        """Return the probabilities that each row is false and true, were it not recorded.

        On a dated graph, a row sees only what is dated before the step of its own date, or else
        before ``at``. None is after the last fact.
        """
        check_is_fitted(self)
        true = np.empty(len(table := as_table(X, self.query)))
        for scorer, rows in scorers_by_date(self, table, at):
            true[rows] = scorer.score_facts(scorer.graph.encode(table).take(rows))
        return np.column_stack([1 - true, true])

    def predict(self, X: Facts) -> np.ndarray:
        """Return 1 for each row whose probability is above ``threshold_``, and else 0."""
        is_true = self.predict_proba(X)[:, 1] > self.threshold_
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
        return cast(float, scorer(self, from_table(table)))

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
        scorer, top, beam = scorer_of(self), check_limit("top", top), check_count("beam", beam)
        return answer(scorer, self.graph_, formula, top, beam, include_known)

    def audit(
        self,
        top: int | None = 100,
        relations: Iterable[Label] | None = None,
        *,
        per_relation: int | None = None,
        names: Names = None,
    ) -> pd.DataFrame:
        """Return the known facts that are least likely to be right, and the better values.

        The parameters are those of `complete`, but by default no relation is capped.

        Returns
        -------
        facts : DataFrame
            The columns of `complete`, and two more. ``probability`` is the chance that the fact is
            right, and rises. ``status`` is "violation" of a constraint, "contradicted" where the
            fact is likely wrong and the graph supports another value, or else "unsupported".
            ``instead`` is that other entity or relation, or None.
        """
        scorer, top = scorer_of(self), check_limit("top", top)
        cap = check_limit("per_relation", per_relation, least=0) or None
        codes = None if relations is None else relation_codes(self, relations)
        return audit(scorer, top, codes, cap, names)

    def duplicates(self, top: int | None = 100, *, names: Names = None) -> pd.DataFrame:
        """Return the pairs of entities that are likeliest to be one, by name, text and facts.

        Returns
        -------
        pairs : DataFrame
            Columns ``entity``, which is the one with more facts, ``duplicate``, ``probability``,
            ``cluster`` and ``reason``; likeliest first. Rows of one cluster are all one entity.
        """
        check_is_fitted(self)
        return find_duplicates(graph_of(self.graph_), check_limit("top", top), names)

    def explain(
        self,
        fact: Fact,
        top: int | None = 10,
        *,
        details: bool = True,
        names: Names = None,
        at: Any = None,
    ) -> pd.DataFrame:
        """Return the formulas behind a fact's score, known or not. The fact itself is hidden.

        Parameters
        ----------
        fact : tuple
        top : int or None, default=10
            How many formulas that speak for it, or None for all.
        details : bool, default=True
            Add the evidence against the fact, as the last rows, and two columns: ``kind`` is
            "proof", "joins", "text", "one end", "popularity" or "against", and ``note`` gives
            the counts in words.
        names : dict or None, default=None
            Readable names for labels, to use in the notes.
        at : date, number or None, default=None
            On a dated graph, see only what is dated before this. None is after the last fact.

        Returns
        -------
        reasons : DataFrame
            Columns ``formula``, ``weight`` and ``witnesses``, a list of known facts that make the
            formula true; strongest first. The ranker's weight is the rule's adjusted confidence.
            The classifier's is what the formula adds to the log-odds.
        """
        scorer, table = scorer_at(self, at), as_table([fact], self.query, "fact")
        require_known(self, table.schema.relations.labels[0], table.entities.labels)
        row = scorer.graph.encode(table)
        return explain(scorer, row, check_limit("top", top), details, names)


def told(model: P, before: KnowledgeBase, rows: Table, is_true: Flags) -> P:
    """Return a copy that remembers verdicts on the graph as it was ``before`` them."""
    verdicts, model = model._verdicts.updated(table_of(before), rows, is_true), copy.copy(model)
    model._set_verdicts(verdicts, model._knowledge.checker)
    return model
