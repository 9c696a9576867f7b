"""Getting the scores of all candidates out of whatever estimator is given."""

import inspect
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from skgaifman._graph import Annotations, KnowledgeBase, Table, from_table, table_of
from skgaifman._utils.parallel import slices
from skgaifman._utils.times import time_text
from skgaifman._utils.types import Floats, Ints, Labels

#: Rows given to ``predict_proba`` at once.
ROWS_AT_ONCE = 2**15


def unwrap(estimator: Any) -> Any:
    """Look through fitted searches, and through Pipelines of one step."""
    while True:
        if hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        elif isinstance(estimator, Pipeline) and len(estimator) == 1:
            estimator = estimator[0]
        else:
            return estimator


def graphs_of(estimator: Any) -> list[KnowledgeBase]:
    """Return the graphs that an estimator, or any step of it, holds."""
    estimator = unwrap(estimator)
    steps = getattr(estimator, "steps", None) or getattr(estimator, "transformer_list", None)
    if steps := steps or getattr(estimator, "transformers_", None):
        return [graph for _, step, *_ in steps for graph in graphs_of(step)]
    graph = getattr(estimator, "graph_", None)
    return [graph] if isinstance(graph, KnowledgeBase) else []


def with_history(estimator: Any, test: Table, truth: Table) -> tuple[Any, bool]:
    """Give an estimator all dated rows, if it can be asked as of a time; and say whether it can.

    Warn if it has learned from facts that are as late as a dated row of ``test``.
    """
    model = unwrap(estimator)
    graphs = [own for own in map(table_of, graphs_of(model)) if own.dates]
    if not (graphs and test.dates and truth.dates and np.isfinite(test.dates.starts).any()):
        return estimator, False
    first = test.dates.starts[np.isfinite(test.dates.starts)].min()
    seen = max(own.dates.starts.max() for own in graphs if own.dates)
    if (until := getattr(model, "learned_until_", None)) is not None:
        seen = test.dates.read(until)
    if seen >= first:
        last, first = (time_text(time, test.dates.is_calendar) for time in (seen, first))
        warnings.warn(
            f"The model has learned from facts as late as {last}, and is scored on facts from "
            f"{first} on, so the score is too good. Split by time: train_valid_test_split does.",
            stacklevel=4,
        )
    asks = getattr(model, "score_candidates", None)
    if not (asks and hasattr(model, "with_facts") and "at" in inspect.signature(asks).parameters):
        return estimator, False
    history = replace(truth, annotations=Annotations()).take(~truth.dates.is_timeless)
    return model.with_facts(from_table(graphs[0].concatenate(history))), True


def has_entities(estimator: Any, entities: Labels) -> bool:
    """Tell whether these are the default candidates of one of this package's estimators."""
    own = getattr(unwrap(estimator), "entities_", ()) if graphs_of(estimator) else ()
    return np.array_equal(own, entities)


def score_candidates(
    estimator: Any,
    patterns: Labels,
    candidates: Labels | None,
    titles: Any,
    has_relation: bool = True,
    at: Any = None,
) -> Floats:
    """Score each candidate in each pattern. None stands for the estimator's own entities.

    If X was a DataFrame, ``titles`` has the place in a fact of each of its columns.
    """
    estimator = unwrap(estimator)
    labels = estimator.entities_ if candidates is None else candidates
    if hasattr(estimator, "score_candidates"):
        as_of = {} if at is None else {"at": at}
        scores = np.asarray(estimator.score_candidates(patterns, candidates, **as_of))
    else:
        scores = _score_rows(estimator, patterns, labels, titles, has_relation)
    if scores.shape != (shape := (len(patterns), len(labels))):
        raise ValueError(
            f"{type(estimator).__name__}.score_candidates returned shape {scores.shape}, not "
            f"{shape}: a row per pattern and a column per candidate."
        )
    for row in np.flatnonzero(np.isnan(scores.max(axis=1))):
        raise ValueError(
            f"{type(estimator).__name__} gave a NaN score for {tuple(patterns[row])!r}, and NaN "
            "cannot be ranked. Check that its training did not diverge."
        )
    return scores


def _score_rows(
    estimator: Any, patterns: Labels, candidates: Labels, titles: Any, has_relation: bool
) -> Floats:
    if not hasattr(estimator, "predict_proba") and not hasattr(estimator, "decision_function"):
        raise TypeError(
            f"{type(estimator).__name__} gives no scores to rank by. Use an estimator with "
            "score_candidates, predict_proba or decision_function."
        )
    blanks = np.array([[cell is ... for cell in pattern] for pattern in patterns]).argmax(axis=1)
    scores = np.empty((len(patterns), len(candidates)))
    # Under a query, rows name no relation.
    names = patterns[:, 1] if has_relation else np.zeros(len(patterns))
    for pattern, candidate in _batches(pd.factorize(names)[0], len(candidates)):
        rows = patterns[pattern]
        rows[np.arange(len(rows)), blanks[pattern]] = candidates[candidate]
        X = rows if titles is None else pd.DataFrame(rows[:, titles], columns=titles.index)
        if hasattr(estimator, "predict_proba"):
            scores[pattern, candidate] = estimator.predict_proba(X)[:, -1]
        else:
            scores[pattern, candidate] = estimator.decision_function(X)
    return scores


def _batches(relations: Ints, n_candidates: int) -> Iterator[tuple[Ints, Ints]]:
    """Yield each row's pattern and candidate. A candidate meets a relation's patterns together.

    A `GaifmanTransformer` then walks from it once for all of them.
    """
    sizes = np.bincount(relations)
    order, ends = np.argsort(relations, kind="stable"), np.cumsum(sizes) * n_candidates
    for part in slices(ends[-1], ROWS_AT_ONCE):
        own = ends.searchsorted(cells := np.arange(part.start, part.stop), "right")
        first = ends[own] // n_candidates - sizes[own]
        candidate, step = np.divmod(cells - first * n_candidates, sizes[own])
        yield order[first + step], candidate
