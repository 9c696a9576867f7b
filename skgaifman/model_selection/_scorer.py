"""The scorer."""

import re
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from skgaifman._graph import (
    NO_FACT,
    Table,
    as_of_blocks,
    as_table,
    choose_clock,
    fact_order,
    from_table,
    graph_of,
    table_of,
    target_name,
)
from skgaifman._utils.arrays import first_of_each
from skgaifman._utils.checks import check_choice, check_count
from skgaifman._utils.fitting import check_truth, draw_seed
from skgaifman._utils.types import Facts, Floats, Ints, Label, Labels, RandomState
from skgaifman.logic import is_formula
from skgaifman.model_selection._ranks import TIE_RULES, rank_place
from skgaifman.model_selection._scoring import (
    graphs_of,
    has_entities,
    score_candidates,
    with_history,
)

_SIDES = ("head", "tail")
_METRIC = re.compile("mrr|(hits|ndcg)@[1-9][0-9]*|neg_mean_rank|average_precision")


class KBCompletionScorer:
    """Filtered ranking metrics, to pass as ``scoring=`` or to call as ``scorer(estimator, X)``.

    Each entity of each true row of ``X`` is blanked in turn, and ranked among all entities by the
    estimator's ``score_candidates``, or else its ``predict_proba`` or ``decision_function``.
    Candidates that would make another known fact are left out of the ranking.

    A dated row is a forecast, one step ahead. Only the facts of its own step, such as its day, are
    left out. An estimator with ``with_facts`` sees the known facts that are dated before that step.

    Parameters
    ----------
    known_facts : list of tuples, array, DataFrame or KnowledgeBase
        All true facts: train, valid and test. Together with ``X`` they give the filter and the
        candidates. The estimator never sees them, except as the past of a dated row.
    metric : str or list of str, default="mrr"
        ``"mrr"``, ``"hits@N"`` for any N, ``"neg_mean_rank"``, ``"average_precision"`` or
        ``"ndcg@N"``. The last two are of each pattern's answers in ``X``, averaged over patterns.
        A list gives a dict, from one pass.
    side : {"both", "head", "tail"}, default="both"
        Which argument to rank: all of them, the first or the second.
    ties : {"average", "optimistic", "pessimistic"}, default="average"
        An answer tied with ten rivals for the top has rank 6, 1 or 11.
    max_facts : int or None, default=None
        Rank only a sample of this many true rows.
    random_state : int, RandomState or None, default=0
        Seeds that sample, which is the same in each call.
    query : label, formula or None, default=None
        A relation or a formula. The rows of ``X`` are then its plain entity tuples, as they are
        for an estimator with the same ``query``. ``known_facts`` are whole facts all the same,
        and a formula's answers in them are filtered out.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> facts = [("a", "next", "b"), ("b", "next", "c"), ("c", "next", "d")]
    >>> constant = DummyClassifier().fit(facts, [0, 1, 1])
    >>> KBCompletionScorer(facts, metric=["mrr", "neg_mean_rank"])(constant, facts[:1])
    {'mrr': 0.4, 'neg_mean_rank': -2.5}
    """

    def __init__(
        self,
        known_facts: Facts,
        *,
        metric: str | Sequence[str] = "mrr",
        side: str = "both",
        ties: str = "average",
        max_facts: int | None = None,
        random_state: RandomState = 0,
        query: Label = None,
    ) -> None:
        check_choice("side", side, ("both", *_SIDES))
        check_choice("ties", ties, TIE_RULES)
        self.known_facts = from_table(as_table(known_facts, name="known_facts"))
        self.metric = metric
        self.side = side
        self.ties = ties
        self.max_facts = None if max_facts is None else check_count("max_facts", max_facts)
        self.random_state = random_state
        self.query = query
        self._seed = draw_seed(random_state)
        self._metrics()
        self._truth = table_of(self.known_facts)
        if is_formula(query) and (answers := self.known_facts.select(str(query))):
            self._truth = self._truth.concatenate(as_table(answers, query))

    def __repr__(self) -> str:
        return f"KBCompletionScorer({self.known_facts!r}, metric={self.metric!r})"

    def __call__(self, estimator: Any, X: Facts, y: Any = None) -> float | dict[str, float]:
        """Return the metric over the true rows of ``X``, or a dict if ``metric`` is a list."""
        values = self._measure(self._rank(estimator, X, y))
        return values[self.metric] if isinstance(self.metric, str) else values

    def ranks(self, estimator: Any, X: Facts, y: Any = None) -> pd.DataFrame:
        """Return every rank, in columns ``fact``, ``relation``, ``side`` and ``rank``.

        For dated rows, ``time`` has the start of each one's step.
        """
        return self._rank(estimator, X, y).drop(columns=["pattern", "step"])

    def by_relation(self, estimator: Any, X: Facts, y: Any = None) -> pd.DataFrame:
        """Return a row for each relation and side, with ``n_facts`` and each metric."""
        parts = self._rank(estimator, X, y).groupby(["relation", "side"], sort=False)
        return pd.DataFrame(
            {"relation": relation, "side": side, "n_facts": len(part), **self._measure(part)}
            for (relation, side), part in parts
        )

    def _metrics(self) -> list[str]:
        is_list = isinstance(self.metric, list | tuple) and self.metric
        names: Any = self.metric if is_list else [self.metric]
        for name in names:
            if not _METRIC.fullmatch(str(name)):
                raise ValueError(
                    "metric must be 'mrr', 'hits@N' (such as 'hits@10'), 'ndcg@N', "
                    f"'neg_mean_rank', 'average_precision' or a list of those; got {name!r}."
                )
        return list(map(str, names))

    def _measure(self, ranks: pd.DataFrame) -> dict[str, float]:
        return {name: float(_merits(name, ranks).mean()) for name in self._metrics()}

    def _rank(self, estimator: Any, X: Facts, y: Any) -> pd.DataFrame:
        table = as_table(X, self.query)
        is_true, _ = check_truth(y, len(table))
        if not is_true.any():
            raise ValueError("y has no true row, so there is nothing to rank. Mark some with 1.")
        test = _unseen_by(estimator, table.take(is_true))
        rows = first_of_each(test.dated_keys())
        if self.max_facts is not None and self.max_facts < len(rows):
            rng = np.random.default_rng(self._seed)
            rows = rows[np.sort(rng.choice(len(rows), self.max_facts, replace=False))]
        places = range(test.width) if self.side == "both" else [_SIDES.index(self.side)]
        if not any(test.schema.arities[test.relations[rows]] > places[0]):
            raise ValueError("Unary facts have no tail to rank. Use side='both'.")
        truth = test.concatenate(self._truth)
        titles = None
        if isinstance(X, pd.DataFrame):
            order = fact_order(X, target_name(self.query))[: table.width + (self.query is None)]
            titles = pd.Series(np.argsort(order), X.columns[sorted(order)])
        entities = truth.entities.labels
        estimator, hides_future = with_history(estimator, test, truth)
        candidates = None if has_entities(estimator, entities) else entities

        def score(at: Any, patterns: Labels) -> Floats:
            patterns = patterns[:, : table.width + 1]
            if self.query is not None:
                patterns = np.delete(patterns, 1, axis=1)
            asked = estimator, patterns, candidates, titles, self.query is None
            return score_candidates(*asked, at=at if hides_future else None)

        frames, keys = [], truth.dated_keys()
        for step, (at, true, own, whole) in enumerate(_by_step(truth, rows)):
            for place in places:
                ranked = rank_place(partial(score, at), true, own, place, self.ties)
                columns = {
                    "fact": true.to_facts(ranked.rows),
                    "relation": true.schema.relations.labels[true.relations[ranked.rows]],
                    "side": _SIDES[place] if place < len(_SIDES) else f"argument {place + 1}",
                    **({} if at is None else {"time": at}),
                    "rank": ranked.ranks,
                    "pattern": ranked.patterns,
                    "step": step,
                }
                frames.append(pd.DataFrame(columns, keys[whole[np.isin(own, ranked.rows)]]))
        return pd.concat(frames).sort_index(kind="stable").reset_index(drop=True)


def _by_step(truth: Table, rows: Ints) -> Iterator[tuple[Any, Table, Ints, Ints]]:
    """Yield a time, the true rows of its step, and some of ``rows``: there, and in ``truth``."""
    if (dates := truth.dates) is None or not np.isfinite(dates.starts[rows]).any():
        yield None, truth, rows, rows
        return
    clock = choose_clock(dates.starts[np.isfinite(dates.starts)], dates.is_calendar)
    for time, at in as_of_blocks(clock.step_starts(dates.starts[rows])):
        if time == np.inf:
            yield None, truth, rows[at], rows[at]
            continue
        kept = np.flatnonzero(dates.hold_during(time, clock.start(clock.step(time) + 1)))
        own = Table(truth.entities, truth.schema, truth.relations[kept], truth.arguments[kept])
        yield clock.shown(time), own, kept.searchsorted(rows[at]), rows[at]


def _merits(metric: str, ranks: pd.DataFrame) -> pd.Series:
    """Return the values whose mean is the metric."""
    if metric == "mrr":
        return 1 / ranks["rank"]
    if metric == "neg_mean_rank":
        return -ranks["rank"]
    if metric.startswith("hits@"):
        return ranks["rank"] <= int(metric.removeprefix("hits@"))
    # A filtered rank counts no other answer, so a pattern's j-th answer has j - 1 more before it.
    patterns = [ranks["side"], ranks["pattern"], ranks["step"]]
    j = ranks["rank"].groupby(patterns).rank(method="first")
    places = ranks["rank"] + j - 1
    if metric == "average_precision":
        return (j / places).groupby(patterns).mean()
    n = int(metric.removeprefix("ndcg@"))
    gain, best = (((at <= n) / np.log2(at + 1)).groupby(patterns).sum() for at in (places, j))
    return gain / best


def _unseen_by(estimator: Any, test: Table) -> Table:
    """Leave out the facts that a model's graph holds, unless all are: that is a training score."""
    is_seen, is_dated = np.zeros((2, len(test)), dtype=bool)
    if test.dates:  # such a fact may well have held before
        is_dated = np.isfinite(test.dates.starts)
    for graph in map(graph_of, filter(len, graphs_of(estimator))):
        found = graph.find(graph.encode(test))
        is_seen |= (found != NO_FACT) & (np.append(graph.is_timeless, False)[found] >= is_dated)
    if is_seen.any():
        outcome = "so the score is too good" if is_seen.all() else "so they are left out"
        warnings.warn(
            f"{is_seen.sum():,} of the {len(test):,} scored facts are in the model's graph, such "
            f"as {test.to_facts(np.flatnonzero(is_seen)[:1])[0]!r}, {outcome}. Keep test facts "
            "out of the training rows and out of background.",
            stacklevel=4,
        )
    return test.take(~is_seen) if 0 < is_seen.sum() < len(test) else test
