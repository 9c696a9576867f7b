"""The prediction methods that all predictors share."""

import copy
from abc import ABCMeta, abstractmethod
from collections.abc import Hashable, Iterable
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from skgaifman._graph import (
    UNKNOWN,
    VALID,
    ConstraintChecker,
    Constraints,
    FactSet,
    KnowledgeBase,
    Patterns,
    Rows,
    Table,
    Verdicts,
    as_table,
    check_disjoint,
    check_width,
    encode_patterns,
    from_table,
    graph_of,
    is_empty,
    parse_candidates,
    parse_rows,
    table_of,
    target_name,
    with_verdicts,
)
from skgaifman._models._base import GraphEstimator, TrainingRows
from skgaifman._models.classification._base_model import check_base_model
from skgaifman._tasks import (
    Feedback,
    Kind,
    Objections,
    Reason,
    ScoredRows,
    Suspect,
    answer,
    decode,
    doubt_text,
    find_duplicates,
    find_suspects,
    findings_frame,
    summary,
)
from skgaifman._utils.checks import check_count
from skgaifman._utils.fitting import check_truth
from skgaifman._utils.types import Fact, Facts, Flags, Floats, Ints, Label, Labels, Names
from skgaifman.logic import Formula, is_formula
from skgaifman.model_selection import KBCompletionScorer

#: The score of a candidate that breaks a constraint, which is below any other.
BARRED = -2.0
#: ``complete`` rescores this many proposals for each fact that it returns, and a few more.
SURPLUS, SPARE = 3, 20
#: Feedback reorders the proposals, so each part of them then keeps at least so many.
KEPT_FOR_FEEDBACK = 128


class Predictor(ClassifierMixin, GraphEstimator, metaclass=ABCMeta):
    """Checks input and decodes output. Subclasses score rows and patterns in the graph's codes."""

    classes_: np.ndarray
    constraints: Constraints | None
    estimator: Any
    relations_: Labels
    verbose: bool
    _verdicts = Verdicts()
    #: The one reason that is shown for a fact is chosen among so many.
    _n_reasons = 2
    #: Whether the false rows of ``fit`` are left for feedback to learn from.
    _corrects_for_zeros = True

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
        """Return at least the ``top`` reasons for each row of known entities, strongest first."""

    @abstractmethod
    def _signatures(self, rows: Rows) -> sparse.csr_matrix:
        """Return the evidence that each row of one relation rests on, its own fact hidden."""

    @abstractmethod
    def _alternatives(self, rows: Rows, place: int) -> ScoredRows:
        """Refill one place of rows of one relation with plausible values, roughly scored."""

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
        self._index_verdicts()

    def _index_verdicts(self) -> None:
        zeros = self._verdicts.zeros
        # A rejection holds on any graph that the model is moved to.
        self._refused = FactSet(_union(zeros, self._verdicts.rejected), self._graph)
        self._feedback = Feedback(
            self._graph, self._verdicts, zeros if self._corrects_for_zeros else None
        )

    def _fit_graph(self, X: Facts, y: Any) -> TrainingRows:
        self._verdicts = Verdicts()
        given = super()._fit_graph(X, y)
        zeros = given.table.take(~given.is_true).as_false().false
        for true in (given.table.take(given.is_true), table_of(self.graph_)) if zeros else ():
            check_disjoint(true, zeros)
        self._verdicts = Verdicts(zeros=zeros)
        self._index_verdicts()
        return given

    def _without(self, facts: Ints) -> Self:
        """Return a copy that scores in a graph without some facts, under the same codes."""
        model = copy.copy(self)
        model._graph = self._graph.without(facts)
        model._checker = ConstraintChecker(self.constraints, model._graph, strict=False)
        return model

    def _false_facts(self) -> Table | None:
        """Return the graph's false facts, and the false rows of ``fit``."""
        return _union(self._graph.annotations.false, self._verdicts.zeros)

    def _is_barred(self, rows: Rows) -> Flags:
        """Tell which rows are known to be true, or were marked false in a ``y``."""
        return (self._graph.holds(rows) & ~self._only_follows(rows)) | self._refused.holds(rows)

    def _only_follows(self, rows: Rows) -> Flags:
        """Tell which rows are in the indexed graph only because a program entails them."""
        return np.zeros(len(rows.relations), dtype=bool)

    def _screen(self, facts: Ints) -> Floats:
        """Return the probabilities of known facts, for an audit."""
        return self._fact_probabilities(self._graph.facts.take(facts))

    def _is_proposable(self, rows: Rows) -> Flags:
        return ~self._is_barred(rows) & (self._checker.violations(rows) == VALID)

    def _probabilities(self, rows: Rows) -> Floats:
        plain = self._fact_probabilities(rows) * (self._checker.violations(rows) == VALID)
        corrected = self._feedback.corrected(self, rows, plain)
        return np.where(self._only_follows(rows), plain, corrected)

    def _corrected_scores(self, pattern: Patterns, candidates: Ints, scores: Floats) -> Floats:
        """Apply feedback to those of one pattern's scores that are chances.

        The false rows of ``fit`` alone do not change the order of candidates.
        """
        is_chance = (scores > 0) & (scores < 1)
        if (self._graph.annotations.false or self._verdicts.accepted) and is_chance.any():
            rows = pattern.fill(candidates[is_chance])
            scores[is_chance] = self._feedback.corrected(self, rows, scores[is_chance])
        return scores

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
        """Return `_probabilities` for rows that fill a pattern with the given scores."""
        return self._probabilities(rows)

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

    def with_feedback(self, facts: Facts, y: Any) -> Self:
        """Return a copy that has taken in some verdicts. Nothing is refitted.

        Accepted facts join the graph, and `audit` lists them no more. Rejected ones leave it, and
        become false. Both move the probabilities of the facts that rest on the same evidence. A
        verdict overrules the graph, and earlier verdicts.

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
        graph = with_verdicts(self.graph_, table, is_true)
        return self._told(self.graph_, table, is_true).with_facts(graph)

    def _told(self, before: KnowledgeBase, rows: Table, is_true: Flags) -> Self:
        """Return a copy that remembers verdicts on the graph as it was ``before`` them."""
        model = copy.copy(self)
        model._verdicts = self._verdicts.updated(table_of(before), rows, is_true)
        model._index_verdicts()
        return model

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
        return cast(float, scorer(self, from_table(table)))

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
        for row in range(len(scores)) if self._checker or self._verdicts.accepted else ():
            pattern = coded.take(slice(row, row + 1))
            scores[row, self._checker.violations(pattern.fill(codes)) != VALID] = BARRED
            self._corrected_scores(pattern, codes, scores[row])
        return scores

    def rank(
        self, pattern: Fact, top: int | None = 10, *, candidates: Iterable[Label] | None = None
    ) -> pd.DataFrame:
        """Return the best new answers to one pattern. Known facts and invalid ones are left out.

        Parameters
        ----------
        pattern : tuple
            A fact with ``...`` in the place to fill, such as ``("ada", "lives_in", ...)``, or
            ``("ada", ..., "london")`` for the relation.
        top : int or None, default=10
            How many answers, or None for all.
        candidates : list of labels or None, default=None
            The entities or relations to try; all by default.

        Returns
        -------
        answers : DataFrame
            Columns ``entity`` or ``relation``, ``score`` and ``probability``, best first. A
            relation's score is its probability.
        """
        check_is_fitted(self)
        top = _limit("top", top)
        if self.query is None and isinstance(pattern, tuple | list) and ... in pattern[1:2]:
            return self._rank_relations(pattern, top, candidates)
        table = self._parse_patterns([pattern], "pattern")
        self._require_known(table.schema.relations.labels[0], table.entities.labels)
        labels = None
        if candidates is not None:
            labels = parse_candidates(dict.fromkeys(parse_candidates(candidates)))
            self._require_known(table.schema.relations.labels[0], labels)
        patterns, codes = encode_patterns(self._graph, table, labels)
        likely = self._likely_answers(patterns) if top and codes is None else None
        if likely is not None:
            is_valid = self._is_proposable(patterns.fill(likely[0]))
            likely = likely[0][is_valid], likely[1][is_valid]
        if likely is None or len(likely[0]) < (top or 0):
            codes = self._all_entities() if codes is None else np.sort(codes)
            codes = codes[self._is_proposable(patterns.fill(codes))]
            likely = codes, self._pattern_scores(patterns, codes)[0]
        codes, scores = likely[0], self._corrected_scores(patterns, *likely)
        best = np.argsort(-scores, kind="stable")[:top]
        probabilities = self._candidate_probabilities(patterns.fill(codes[best]), scores[best])
        entities = pd.Series(self.entities_[codes[best]], dtype=object)
        return pd.DataFrame(
            {"entity": entities, "score": scores[best], "probability": probabilities}
        )

    def _rank_relations(
        self, pattern: Fact, top: int | None, candidates: Iterable[Label] | None
    ) -> pd.DataFrame:
        own, schema = [pattern[0], *pattern[2:]], self._graph.schema
        if ... in own:
            raise ValueError(f"{pattern!r:.120} has more than one `...`. Leave one place blank.")
        arguments = [self._graph.entities.require(entity, "entity") for entity in own]
        codes = np.array(self._relation_codes(candidates), dtype=np.int32)
        if not len(codes := codes[schema.arities[codes] == len(own)]):
            raise ValueError(f"No relation has {len(own)} argument(s), as {pattern!r:.120} does.")
        rows = Rows(codes, np.tile(np.array(arguments, np.int32), (len(codes), 1)))
        rows = rows.take(self._is_proposable(rows))
        rows, chances = ScoredRows(rows, self._probabilities(rows)).best(top, None)
        names = pd.Series(schema.relations.labels[rows.relations], dtype=object)
        return pd.DataFrame({"relation": names, "score": chances, "probability": chances})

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
        rows, probabilities = self._likeliest(top, codes, per_relation, varied, max_queries)
        return findings_frame(
            decode(self._graph, rows), probabilities, self._summaries(rows, names)
        )

    def _likeliest(
        self, top: int | None, codes: list[int], per_relation: int | None, varied: bool, n: int
    ) -> ScoredRows:
        """Return the rows of `complete`, from ``n`` queries at most."""
        wide, wide_each = (k and SURPLUS * k + SPARE for k in (top, per_relation))
        choose, keep = (ScoredRows.varied, wide) if varied else (ScoredRows.best, wide_each or wide)
        if keep and (self._feedback.relations or self._refused):
            keep = max(keep, KEPT_FOR_FEEDBACK)
        width = self._graph.schema.arities[codes].max()
        proposed = ScoredRows.join(self._propose(codes, n, keep), width)
        rows, rough = proposed.take(~self._refused.holds(proposed.rows))
        rough = self._feedback.corrected(self, rows, rough)
        rows = choose(ScoredRows(rows, rough), wide, wide_each).rows
        found = ScoredRows(rows, self._probabilities(rows)).best(None, None)
        return choose(found.consistent(self._graph, self._checker), top, per_relation)

    def _summaries(self, rows: Rows, names: Names) -> list[str]:
        """Return one reason in words for each row, which may name what the graph lacks."""
        texts = [summary(some, names) for some in self._evidence_on(rows)]
        for row, place in np.argwhere(rows.arguments >= len(self._graph.entities))[::-1]:
            entity = self._graph.labels_of(rows.arguments[row, [place]], rows.unseen)[0]
            texts[row] = f"The graph has no fact about {entity}"
        for row in np.flatnonzero(~np.isin(rows.relations, self._relation_codes(None))):
            texts[row] = "The model did not learn this relation"
        return texts

    def _evidence_on(self, rows: Rows, top: int | None = 0) -> list[list[Reason]]:
        """Return what speaks for each row and then against it; by default enough to sum up."""
        graph, found = self._graph, list[list[Reason]]([] for _ in rows.relations)
        is_seen = (rows.arguments < len(graph.entities)).all(axis=1)
        is_learned = np.isin(rows.relations, self._relation_codes(None))
        at = np.flatnonzero(is_seen & is_learned)
        reasons = self._reasons(rows.take(at), self._n_reasons if top == 0 else top)
        for row, some in zip(at, reasons, strict=True):
            found[row] = some[: top or None]
        objections = Objections(graph, self._checker)
        for row in np.flatnonzero(rows.relations != UNKNOWN):
            found[row] += objections.against(rows.take(slice(row, row + 1)))
        return found

    def audit(
        self,
        top: int | None = 100,
        relations: Iterable[Label] | None = None,
        *,
        per_relation: int | None = None,
        names: Names = None,
    ) -> pd.DataFrame:
        """Return the known facts that are likeliest to be wrong, and the better values.

        Each fact of the learned relations is scored with itself hidden. The parameters are those
        of `complete`.

        Returns
        -------
        facts : DataFrame
            The columns of `complete`, and two more. ``status`` is "violation" of a constraint,
            "contradicted" where the graph supports another value, or else "unsupported"; the rows
            come in that order. ``instead`` is that other entity or relation, or None.
        """
        top, per_relation = _limit("top", top), _limit("per_relation", per_relation)
        suspects, graph = self._suspects(relations, top, per_relation), self._graph
        facts = graph.decode(np.array([suspect.fact for suspect in suspects], dtype=np.int64))
        chances = np.array([suspect.probability for suspect in suspects])
        return findings_frame(facts, chances, self._doubts(suspects, names)).assign(
            status=[suspect.status.value for suspect in suspects],
            instead=pd.Series([s.better and s.better.value(graph) for s in suspects], dtype=object),
        )

    def _suspects(
        self,
        relations: Iterable[Label] | None,
        top: int | None,
        per_relation: int | None = None,
        among: Ints | None = None,
    ) -> list[Suspect]:
        """Audit some relations' facts, or only those of them that are ``among`` some."""
        graph, codes = self._graph, self._relation_codes(relations)
        is_asked = np.isin(graph.facts.relations, codes)
        is_broken = (self._checker.violations(graph.facts) != VALID) & (
            is_asked | (relations is None)
        )
        if not (is_asked | is_broken).any():
            raise ValueError(
                "The graph holds no fact of the relations that the model learned, so there is "
                "nothing to audit. Use predict_proba on the rows that you doubt."
            )
        is_open = (
            np.ones(len(is_asked), bool)
            if among is None
            else np.isin(np.arange(len(is_asked)), among)
        )
        is_open &= ~self._only_follows(graph.facts)
        for judged in (self._verdicts.accepted, self._verdicts.confirmed):
            is_open &= ~FactSet(judged, graph).holds(graph.facts)
        return find_suspects(self, is_asked & is_open, is_broken & is_open, top, per_relation)

    def _doubts(self, suspects: list[Suspect], names: Names) -> list[str]:
        graph = self._graph
        own = self._evidence_on(graph.facts.take(np.array([s.fact for s in suspects], dtype=int)))
        others = (self._evidence_on(s.better.row)[0] if s.better else [] for s in suspects)
        return [doubt_text(graph, *some, names) for some in zip(suspects, own, others, strict=True)]

    def duplicates(self, top: int | None = 100, *, names: Names = None) -> pd.DataFrame:
        """Return the pairs of entities that are likeliest to be one, by name, text and facts.

        Returns
        -------
        pairs : DataFrame
            Columns ``entity``, which is the one with more facts, ``duplicate``, ``probability``
            and ``reason``; likeliest first.
        """
        check_is_fitted(self)
        return find_duplicates(graph_of(self.graph_), _limit("top", top), names)

    def explain(
        self, fact: Fact, top: int | None = 10, *, details: bool = False, names: Names = None
    ) -> pd.DataFrame:
        """Return the formulas behind a fact's score, known or not. The fact itself is hidden.

        Parameters
        ----------
        fact : tuple
        top : int or None, default=10
            How many formulas that speak for it, or None for all.
        details : bool, default=False
            Add the evidence against the fact, as the last rows, and two columns: ``kind`` is
            "proof", "joins", "text", "one end", "popularity" or "against", and ``note`` gives
            the counts in words.
        names : dict or None, default=None
            Readable names for labels, to use in the notes.

        Returns
        -------
        reasons : DataFrame
            Columns ``formula``, ``weight`` and ``witnesses``, a list of known facts that make the
            formula true; strongest first. The ranker's weight is the rule's adjusted confidence.
            The classifier's is what the formula adds to the log-odds.
        """
        check_is_fitted(self)
        table = as_table([fact], self.query, "fact")
        self._require_known(table.schema.relations.labels[0], table.entities.labels)
        (reasons,) = self._evidence_on(self._graph.encode(table), _limit("top", top))
        frame = pd.DataFrame(
            [
                (*r[:3], r.kind.value, r.detail(names))
                for r in reasons
                if details or r.kind != Kind.AGAINST
            ],
            columns=["formula", "weight", "witnesses", "kind", "note"],
        )
        return frame.iloc[:, : None if details else 3].astype({"weight": float})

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


def _union(some: Table | None, others: Table | None) -> Table | None:
    return some.concatenate(others).distinct() if some and others else some or others


def _limit(name: str, value: int | None) -> int | None:
    return None if value is None else check_count(name, value)
