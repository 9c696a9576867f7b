"""What every model of facts can be asked. These methods check input, and call the tasks."""

from abc import ABCMeta, abstractmethod
from collections.abc import Hashable, Iterable
from typing import Any, cast

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from skgaifman._graph import (
    Graph,
    Table,
    check_width,
    encode_patterns,
    parse_candidates,
    parse_rows,
    target_name,
)
from skgaifman._tasks import (
    MAX_QUERIES,
    ConstrainedScorer,
    Knowledge,
    Scorer,
    complete,
    rank,
    rank_relations,
)
from skgaifman._utils.checks import check_count, check_limit
from skgaifman._utils.types import Fact, Facts, Floats, Label, Labels, Names


class RankingMixin(metaclass=ABCMeta):
    """Gives `score_candidates`, `rank` and `complete` to an estimator that makes a `Scorer`."""

    query: Any
    relations_: Labels
    _graph: Graph
    _knowledge: Knowledge

    @abstractmethod
    def _scorer(self) -> Scorer:
        """Return what was fitted, with the present values of the parameters that steer queries."""

    @property
    def entities_(self) -> Labels:
        """The graph's entities, sorted: the default candidates."""
        return self._graph.entities.labels.view()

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
        scorer, table = scorer_of(self), _parse_patterns(self, patterns, "patterns")
        labels = None if candidates is None else parse_candidates(candidates)
        coded, codes = encode_patterns(self._graph, table, labels)
        everyone = np.arange(len(self._graph.entities), dtype=np.int32)
        return scorer.score_patterns(coded, everyone if codes is None else codes)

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
            Columns ``entity`` or ``relation``, ``score`` and ``probability``, likeliest first.
            A relation's score is its probability.
        """
        scorer, top = scorer_of(self), check_limit("top", top)
        if self.query is None and isinstance(pattern, tuple | list) and ... in pattern[1:2]:
            if ... in (own := [pattern[0], *pattern[2:]]):
                raise ValueError(
                    f"{pattern!r:.120} has more than one `...`. Leave one place blank."
                )
            arguments = np.array([self._graph.entities.require(e, "entity") for e in own], np.int32)
            codes = np.array(relation_codes(self, candidates), dtype=np.int32)
            if not len(codes := codes[self._graph.schema.arities[codes] == len(own)]):
                raise ValueError(
                    f"No relation has {len(own)} argument(s), as {pattern!r:.120} does."
                )
            return rank_relations(scorer, arguments, codes, top)
        table, labels = _parse_patterns(self, [pattern], "pattern"), None
        require_known(self, table.schema.relations.labels[0], table.entities.labels)
        if candidates is not None:
            labels = parse_candidates(dict.fromkeys(parse_candidates(candidates)))
            require_known(self, table.schema.relations.labels[0], labels)
        patterns, entities = encode_patterns(self._graph, table, labels)
        return rank(scorer, patterns, top, entities)

    def complete(
        self,
        top: int | None = 100,
        relations: Iterable[Label] | None = None,
        *,
        per_relation: int | None = None,
        max_queries: int = MAX_QUERIES,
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
            The most facts of any one relation; 0 is no cap. By default, a relation's facts past a
            fifth of ``top`` give way to likely facts of other relations.
        max_queries : int, default=20000
            The most patterns to ask. Where more are plausible, a cheap pass chooses among them.
        names : dict or None, default=None
            Readable names for labels, to use in the reasons.

        Returns
        -------
        facts : DataFrame
            Columns ``head``, ``relation``, ``tail``, ``probability``, ``reason`` and ``fact``,
            which is the whole tuple; likeliest first. Of facts that exclude each other, the later
            are left out once their probabilities add up to more than 1.
        """
        scorer, top = scorer_of(self), check_limit("top", top)
        per_relation = check_limit("per_relation", per_relation, least=0)
        codes, n = relation_codes(self, relations), check_count("max_queries", max_queries)
        return complete(scorer, top, codes, per_relation, n, names)


def scorer_of(model: RankingMixin) -> ConstrainedScorer:
    """Return a fitted model as the tasks take it."""
    check_is_fitted(model)
    learned = np.sort(model._graph.schema.relations.encode(model.relations_))
    return ConstrainedScorer(model._scorer(), learned.tolist(), model._knowledge)


def relation_codes(model: RankingMixin, relations: Iterable[Label] | None) -> list[int]:
    """Code one learned relation, or some, or for None all."""
    check_is_fitted(model)
    known = model._graph.schema.relations
    if isinstance(relations, str) or (isinstance(relations, Hashable) and relations in known):
        relations = cast(Any, [relations])
    if not (listed := list(model.relations_ if relations is None else relations)):
        raise ValueError("relations is empty. Name some, or pass None for all.")
    for relation in () if relations is None else listed:
        require_known(model, relation, [])
    return sorted(set(known.encode(listed).tolist()))


def require_known(model: RankingMixin, relation: Label, entities: Iterable[Label]) -> None:
    """Raise unless a model has learned a relation, and its graph has some entities."""
    model._graph.schema.relations.require(relation, "relation")
    if relation not in model.relations_.tolist():
        raise ValueError(
            f"The model did not learn {relation!r}. Fit it with facts of that relation in X, "
            "not only in background or with_facts."
        )
    for entity in (entity for entity in entities if entity is not ...):
        model._graph.entities.require(entity, "entity")


def as_fact(model: RankingMixin, row: Fact) -> Fact:
    """Put in the relation that a model's ``query`` leaves out of a row."""
    return tuple(row) if model.query is None else (row[0], model.relations_[0], *row[1:])


def as_row(model: RankingMixin, fact: Fact) -> Fact:
    """Undo `as_fact`."""
    return fact if model.query is None else (fact[0], *fact[2:])


def _parse_patterns(model: RankingMixin, patterns: Facts, name: str) -> Table:
    table = parse_rows(patterns, target_name(model.query), name, blanks=True)
    check_width(table, model.query, name)
    return table
