"""The family of path features, and how its columns are chosen."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from skgaifman._graph import Table, Vocabulary
from skgaifman._utils.arrays import distinct, hash_rows
from skgaifman._utils.checks import check_count
from skgaifman._utils.parallel import serial_blas
from skgaifman._utils.types import Ints, Label, Labels
from skgaifman.features.paths._blocks import Block
from skgaifman.features.paths._columns import (
    EntityRows,
    PathColumns,
    Plan,
    Reading,
    Source,
    single_values,
    words_of,
)
from skgaifman.features.paths._leaks import find_leaks, words_leak
from skgaifman.features.paths._names import Namer, made_distinct
from skgaifman.features.paths._network import Nodes
from skgaifman.features.paths._relevance import Target
from skgaifman.features.paths._scaling import robust_center_and_spread
from skgaifman.features.paths._search import Search, choose_spans
from skgaifman.features.paths._selection import Selection, select
from skgaifman.features.paths._statistics import compute_all
from skgaifman.features.paths._steps import find_steps
from skgaifman.features.paths._walker import Walker

#: What ``hide`` calls the names and descriptions.
TEXTS = "texts"
#: Training rows on which the columns are chosen.
SAMPLE_ROWS = 2000
#: By default the training rows have at most so many cells, within these bounds on the columns.
MAX_CELLS, MIN_COLUMNS, MAX_COLUMNS = 2**24, 384, 16_384
MAX_DEPTH = 6
#: Until the windows are chosen. With only one, walks would have no age.
_ALWAYS = np.array([0, np.inf])


class PathFeatures(BaseEstimator):
    """Aggregates along typed paths from the entities of a row, as of the row's date.

    This is what ``features="auto"`` means for an estimator with ``entities``. Pass it as
    ``features`` to change its settings.

    Parameters
    ----------
    depth : int, default=3
        The most steps of a path that lead to several entities. A step along a foreign key, or a
        last one to a category or a word, comes on top.
    max_columns : int or "auto", default="auto"
        "auto" allows 16,384 for up to a thousand training rows, and falls to 384 for many rows.
    scale : bool, default=True
        Scale the columns for any model, and fill in missing values with the mean. False gives
        each value as its name states it, and NaN for the mean of nothing.

    Examples
    --------
    >>> from skgaifman import GaifmanTransformer
    >>> facts = [("ada", "wrote", "notes"), ("ada", "wrote", "letters"), ("bob", "wrote", "poem")]
    >>> plain = PathFeatures(depth=1, max_columns=1, scale=False)
    >>> transformer = GaifmanTransformer(background=facts, entities=[0], features=plain)
    >>> transformer.fit_transform(["ada", "bob"]).toarray().tolist()
    [[2.0], [1.0]]
    >>> transformer.get_feature_names_out().tolist()
    ['count wrote']
    """

    def __init__(
        self, depth: int = 3, *, max_columns: int | str = "auto", scale: bool = True
    ) -> None:
        self.depth = depth
        self.max_columns = max_columns
        self.scale = scale


class Training(NamedTuple):
    """The checked arguments of a fit."""

    rows: EntityRows
    y: Target | None
    target: str  # the name of y
    classes: Sequence[Label]
    titles: Sequence[str]  # of the places of a row


def fit_paths(
    family: PathFeatures, nodes: Nodes, training: Training, hide: Any, seed: int
) -> PathColumns:
    """Choose the columns for some rows. Nothing dated after the last of them plays a part."""
    rows, y = training.rows, training.y
    depth = check_count("depth", family.depth, most=MAX_DEPTH)
    max_columns = int(np.clip(MAX_CELLS // len(rows.entities), MIN_COLUMNS, MAX_COLUMNS))
    if family.max_columns != "auto":
        max_columns = check_count("max_columns", family.max_columns)
    at = _sample(rows, y, seed)
    sample = training._replace(rows=rows.take(at), y=y and y.take(at))
    hidden = _check_hide(nodes.table, hide)
    source = _source(nodes, training, sample.rows, hidden)
    if hide is not False and (leaks := _leaks(source, sample)):
        warnings.warn(
            f"{', '.join(map(repr, leaks)):.300} of the rows' own entities gives y away, so it is "
            "hidden. List it in `hide` to say so.",
            stacklevel=5,
        )
        del source
        source = _source(nodes, training, sample.rows, [*hidden, *leaks])
    starts = source.starts(sample.rows)
    spans = choose_spans(Walker(source.network, _ALWAYS, starts), bool(nodes.is_calendar))
    walker = Walker(source.network, spans, starts)
    with serial_blas():
        search = Search(
            walker, sample.y, depth, np.array([place for place, _ in source.reading.words])
        )
        selection = select(search, max_columns, len(rows.entities), seed)
    if not len(selection.weights):  # all rows look alike, but a model needs a column
        selection = Selection([Block(0, (), "count")], [], np.ones(1), np.ones(1))
    plan = _plan(source, walker, selection, training)
    return PathColumns(plan if family.scale else replace(plan, weights=None), source)


def _sample(rows: EntityRows, y: Target | None, seed: int) -> Ints:
    """Draw rows whatever their order, with more than their share of rare classes and late dates."""
    own = [] if rows.times is None else [rows.times.view(np.int64)]
    draws = hash_rows(seed, [rows.keys(), *own]) / 2.0**64
    if y is not None and y.n_classes:
        draws *= np.sqrt(np.bincount(y.values))[y.values]
    if rows.times is not None:
        draws /= np.sort(rows.times).searchsorted(rows.times, "right")
    at = np.lexsort([*([y.values] if y else []), draws])[:SAMPLE_ROWS]
    return at[np.argsort(hash_rows(seed, [np.arange(len(at))]))]  # so that any first few are fair


def _check_hide(table: Table, hide: Any) -> list[Label]:
    if hide is None or hide is False:
        return []
    listed = list(hide) if isinstance(hide, list | tuple | set | frozenset) else [hide]
    notes = table.annotations
    names = (table.schema.relations, notes.attributes.names, notes.types.names)
    known = Vocabulary.of(chain([TEXTS], *(own.labels for own in names)))
    codes = {known.require(name, "relation, attribute or type") for name in listed}
    return known.labels[sorted(codes)].tolist()


def _source(nodes: Nodes, training: Training, sample: EntityRows, hidden: list[Label]) -> Source:
    rows, table = training.rows, nodes.table
    until = np.inf if rows.times is None else rows.times.max()
    words = Counter(
        (place, word)
        for place, entities in enumerate(sample.entities.T if TEXTS not in hidden else ())
        for own in words_of(table, entities[nodes.born[nodes.encode(entities)] < until])
        for word in own
    )
    # A dated row's label is known only some time after its date, and nothing says when.
    is_labelled = training.y is not None and rows.times is None
    reading = Reading(
        find_steps(nodes.facts(until), hidden),
        table.annotations.attributes.names.labels,
        sorted(word for word, count in words.most_common(MAX_COLUMNS) if count > 1),
        hidden,
        nodes.is_calendar,
        list(rows.entities.T) if is_labelled else [],
        training.y.fenced() if training.y and is_labelled else None,
    )
    return Source(nodes, reading)


def _leaks(source: Source, sample: Training) -> list[Label]:
    if (y := sample.y) is None:
        return []
    nodes, reading = source.nodes, source.reading
    walker = Walker(source.network, _ALWAYS, source.starts(sample.rows))
    found = find_leaks(walker, y, reading.attributes, nodes.labels)
    if reading.words and y.n_classes:
        # A column of many values is part of its row's description.
        texts = (nodes.table.annotations.texts.find(own) for own in sample.rows.entities.T)
        names = [str(sample.classes[code]) for code in y.values]
        is_stated = any(
            np.mean([len(n) > 2 and n in t for n, t in zip(names, own, strict=True)]) > 0.9
            for own in texts
        )
        found += [TEXTS] * (is_stated or words_leak(walker, y, len(reading.words)))
    return [name for name in found if name not in reading.hidden]


def _plan(source: Source, walker: Walker, selection: Selection, training: Training) -> Plan:
    nodes, reading = source.nodes, source.reading
    singles, distributions, weights, importances = selection
    values = single_values(walker.n_rows, singles, compute_all(walker, singles), is_rooted=True)
    centers, spreads = robust_center_and_spread(values)
    attributes = reading.attributes, source.network.numbers.is_date
    spans = walker.spans, bool(reading.is_calendar)
    namer = Namer(nodes.table, reading.steps, nodes.labels, attributes, spans)
    given = training.titles, training.target, training.classes, [word for _, word in reading.words]
    names = [name for block in (*singles, *distributions) for name in namer.names(block, *given)]
    used = distinct(np.concatenate([block.nodes() for block in (*singles, *distributions)]))
    labels: Labels = nodes.labels[used]
    return Plan(
        reading,
        walker.spans,
        [block.recoded(used.searchsorted) for block in singles],
        [block.recoded(used.searchsorted) for block in distributions],
        labels,
        int(used.searchsorted(len(nodes.types))),
        centers,
        spreads,
        weights,
        importances,
        np.array(made_distinct(names), dtype=object),
    )
