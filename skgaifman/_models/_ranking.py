"""What every model of facts can be asked. These methods check input, and call the tasks."""

from abc import ABCMeta, abstractmethod
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, cast

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from skgaifman._graph import (
    Graph,
    KnowledgeBase,
    Table,
    as_of_blocks,
    check_width,
    encode_patterns,
    from_table,
    parse_candidates,
    parse_rows,
    table_of,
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
from skgaifman._utils.types import Fact, Facts, Floats, Ints, Label, Labels, Names


class RankingMixin(metaclass=ABCMeta):
    """Gives `score_candidates`, `rank` and `complete` to an estimator that makes a `Scorer`."""

    query: Any
    graph_: KnowledgeBase
    relations_: Labels
    _graph: Graph
    _knowledge: Knowledge

    @abstractmethod
    def _scorer(self) -> Scorer:
        """Return what was fitted, with the present values of the parameters that steer queries."""

    def _scorer_at(self, time: float | None) -> ConstrainedScorer:
        """Return the model as the tasks take it, on the graph as it stood before a time."""
        table = table_of(self.graph_)
        if time is None or table.dates is None or time > table.dates.last:
            return scorer_of(self)
        if not hasattr(self, "with_facts"):
            raise ValueError(
                f"{type(self).__name__} has learned from later facts, and cannot forget them. "
                "Fit it on facts.before(at)."
            )
        if not len(past := table.before(time)):
            raise ValueError("No fact is dated before that time. Ask about a later one.")
        return scorer_of(self.with_facts(from_table(past)))

    def _step_starts(self, times: Floats) -> Floats:
        """Return the times from which rows with some dates are asked about."""
        return times

    @property
    def entities_(self) -> Labels:
        """The graph's entities, sorted: the default candidates."""
        return self._graph.entities.labels.view()

    def score_candidates(
        self, patterns: Facts, candidates: Iterable[Label] | None = None, *, at: Any = None
    ) -> Floats:
        """Score every candidate for the blank of every pattern. Higher is likelier.

        Parameters
        ----------
        patterns : list of tuples, array or DataFrame
            Facts with ``...`` in the place to fill, such as ``("ada", "lives_in", ...)``.
        candidates : list of labels or None, default=None
            The entities to try; ``entities_`` by default. Unseen ones are isolated nodes.
        at : date, number or None, default=None
            On a dated graph, see only what is dated before this. None is after the last fact.

        Returns
        -------
        scores : array of shape (n_patterns, n_candidates)
        """
        scorer, table = scorer_at(self, at), _parse_patterns(self, patterns, "patterns")
        labels = None if candidates is None else parse_candidates(candidates)
        if labels is None and scorer.graph.entities is not self._graph.entities:
            labels = self.entities_
        coded, codes = encode_patterns(scorer.graph, table, labels)
        everyone = np.arange(len(self._graph.entities), dtype=np.int32)
        return scorer.score_patterns(coded, everyone if codes is None else codes)

    def rank(
        self,
        pattern: Fact,
        top: int | None = 10,
        *,
        candidates: Iterable[Label] | None = None,
        at: Any = None,
    ) -> pd.DataFrame:
        """Return the best new answers to one pattern. Known facts and invalid ones are left out.

        In a forecast, a fact that has held before is an answer like any other.

        Parameters
        ----------
        pattern : tuple
            A fact with ``...`` in the place to fill, such as ``("ada", "lives_in", ...)``, or
            ``("ada", ..., "london")`` for the relation.
        top : int or None, default=10
            How many answers, or None for all.
        candidates : list of labels or None, default=None
            The entities or relations to try; all by default.
        at : date, number or None, default=None
            On a dated graph, see only what is dated before this. None is after the last fact.

        Returns
        -------
        answers : DataFrame
            Columns ``entity`` or ``relation``, ``score`` and ``probability``, likeliest first.
            A relation's score is its probability.
        """
        scorer, top = scorer_at(self, at), check_limit("top", top)
        if self.query is None and isinstance(pattern, tuple | list) and ... in pattern[1:2]:
            if ... in (own := [pattern[0], *pattern[2:]]):
                raise ValueError(
                    f"{pattern!r:.120} has more than one `...`. Leave one place blank."
                )
            arguments = np.array(
                [scorer.graph.entities.require(e, "entity") for e in own], np.int32
            )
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
        if at is not None:  # an entity that is yet to come is no answer
            graph = scorer.graph
            labels = graph.entities.labels if labels is None else labels
            labels = labels[np.append(graph.is_present, False)[graph.entities.encode(labels)]]
        patterns, entities = encode_patterns(scorer.graph, table, labels)
        return rank(scorer, patterns, top, entities)

    def complete(
        self,
        top: int | None = 100,
        relations: Iterable[Label] | None = None,
        *,
        per_relation: int | None = None,
        max_queries: int = MAX_QUERIES,
        names: Names = None,
        at: Any = None,
    ) -> pd.DataFrame:
        """Return the likeliest facts that the graph lacks, each with a reason.

        For a ranker's dated relations, these are the facts that are likeliest to hold in the next
        step, whether or not they have before. One that is recorded as still holding is left out.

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
        at : date, number or None, default=None
            On a dated graph, see only what is dated before this. None is after the last fact.

        Returns
        -------
        facts : DataFrame
            Columns ``head``, ``relation``, ``tail``, ``probability``, ``reason`` and ``fact``,
            which is the whole tuple; likeliest first. Of facts that exclude each other, the later
            are left out once their probabilities add up to more than 1.
        """
        scorer, top = scorer_at(self, at), check_limit("top", top)
        per_relation = check_limit("per_relation", per_relation, least=0)
        codes, n = relation_codes(self, relations), check_count("max_queries", max_queries)
        return complete(scorer, top, codes, per_relation, n, names)


def scorer_of(model: RankingMixin) -> ConstrainedScorer:
    """Return a fitted model as the tasks take it."""
    check_is_fitted(model)
    learned = np.sort(model._graph.schema.relations.encode(model.relations_))
    return ConstrainedScorer(model._scorer(), learned.tolist(), model._knowledge)


def scorer_at(model: RankingMixin, at: Any) -> ConstrainedScorer:
    """Return what `scorer_of` does, as of a user's time. For None, that is after the last fact."""
    check_is_fitted(model)
    if at is None:
        return model._scorer_at(None)
    if (dates := table_of(model.graph_).dates) is None:
        raise ValueError(f"at is {at!r:.60}, but the graph has no dates. Give it some, or drop at.")
    return model._scorer_at(dates.read(at, "time at"))


def scorers_by_date(
    model: RankingMixin, rows: Table, at: Any
) -> Iterator[tuple[ConstrainedScorer, Ints]]:
    """Yield scorers, each with the rows that it is to judge: as of their dates, or else ``at``."""
    check_is_fitted(model)
    own = table_of(model.graph_).dates
    if rows.dates is None or own is None:
        yield scorer_at(model, at), np.arange(len(rows))
        return
    own.check_comparable(rows.dates)
    if at is not None and np.isfinite(rows.dates.starts).any():
        raise ValueError("The rows have dates, and so has at. Give only one of the two.")
    for time, some in as_of_blocks(model._step_starts(rows.dates.starts)):
        yield scorer_at(model, at) if time == np.inf else model._scorer_at(time), some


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
