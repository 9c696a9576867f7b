"""Cross-validation folds, and a three-way split."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator

from skgaifman._graph import (
    PADDING,
    KnowledgeBase,
    Table,
    as_table,
    choose_clock,
    find_twins,
    from_table,
    table_of,
    twin_groups,
)
from skgaifman._utils.arrays import groups, run_starts, sort_keys, stable_order
from skgaifman._utils.checks import check_choice, check_count, check_share
from skgaifman._utils.fitting import check_truth, draw_seed
from skgaifman._utils.kernels import kernel
from skgaifman._utils.times import time_text
from skgaifman._utils.types import Facts, Flags, Ints, Label, RandomState


class RelationKFold(BaseCrossValidator):
    """Shuffled folds that each get an even share of every relation's true and false rows.

    Repeats of a row stay in one fold, so that none is both trained and tested on.

    Parameters
    ----------
    n_splits : int, default=5
    random_state : int, RandomState or None, default=0
    query : label or None, default=None
        A relation, if the rows are its plain entity tuples.
    keep_twins : bool, default=True
        Where nearly every fact of a relation is stored in both directions or under two names, keep
        the two in one part, so that neither gives the other away.

    Examples
    --------
    >>> facts = [(i, relation, i + 1) for relation in "rs" for i in range(2)]
    >>> [[facts[i][1] for i in test] for _, test in RelationKFold(2).split(facts)]
    [['r', 's'], ['r', 's']]
    """

    def __init__(
        self,
        n_splits: int = 5,
        *,
        random_state: RandomState = 0,
        query: Label = None,
        keep_twins: bool = True,
    ) -> None:
        self.n_splits = check_count("n_splits", n_splits, least=2)
        self.random_state = random_state
        self.query = query
        self.keep_twins = keep_twins

    def get_n_splits(self, X: Facts = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds."""
        return self.n_splits

    def split(self, X: Facts, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        """Yield the training and the test rows of each fold. ``groups`` is not used."""
        table = as_table(X, self.query)
        is_true, _ = check_truth(y, len(table))
        _, first, copy_of = np.unique(table.keys(), return_index=True, return_inverse=True)
        if (n_true := is_true[first].sum()) < self.n_splits:
            raise ValueError(
                f"n_splits={self.n_splits} is more than the {n_true} distinct true row(s) of X. "
                "Use fewer folds."
            )
        shuffle = np.random.default_rng(draw_seed(self.random_state)).permutation(len(first))
        order = np.argsort(sort_keys([is_true[first], table.relations[first], shuffle]))
        units = _units(table, first[is_true[first]], self.keep_twins)[first[order]]
        folds = np.empty(len(first), dtype=np.int64)
        folds[order] = pd.factorize(units)[0] % self.n_splits
        folds = folds[copy_of]
        for fold in range(self.n_splits):
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def train_valid_test_split(
    facts: Facts,
    *,
    valid_size: float = 0.1,
    test_size: float = 0.1,
    by_time: bool | str = "auto",
    relations: Iterable[Label] | None = None,
    keep_entities: bool = True,
    keep_twins: bool = True,
    random_state: RandomState = None,
) -> tuple[KnowledgeBase, KnowledgeBase, KnowledgeBase]:
    """Split facts into three parts: by time if they are dated, or else each relation at random.

    The result does not depend on the order of the rows.

    Parameters
    ----------
    facts : list of tuples, array, DataFrame or KnowledgeBase
    valid_size, test_size : float or int, default=0.1
        A share of the facts that may be held out, or a number of facts.
    by_time : bool or "auto", default="auto"
        Hold out the latest steps, such as days, each one whole, so sizes are met only roughly.
        Undated facts stay in train, and a part shows no end that comes after it. ``keep_entities``,
        ``keep_twins`` and ``random_state`` have no effect. "auto" does this if the dated facts are
        enough for the sizes twice over, and span three steps.
    relations : list of labels or None, default=None
        Hold out facts of these relations only.
    keep_entities : bool, default=True
        Leave a fact of every entity and of every relation in train.
    keep_twins : bool, default=True
        Where nearly every fact of a relation is stored in both directions or under two names, keep
        the two in one part, so that neither gives the other away.
    random_state : int, RandomState or None, default=None

    Returns
    -------
    train, valid, test : KnowledgeBase

    Examples
    --------
    >>> facts = [(a, "less", b) for b in range(10) for a in range(b)]
    >>> [len(part) for part in train_valid_test_split(facts, test_size=10, random_state=0)]
    [31, 4, 10]
    >>> dated = KnowledgeBase(facts, times=[2000 + b for _, _, b in facts])
    >>> [int(part.times.max()) for part in train_valid_test_split(dated, test_size=9, valid_size=8)]
    [2007, 2008, 2009]
    """
    kb = KnowledgeBase(facts)
    table, names = table_of(kb), table_of(kb).schema.relations
    wanted = np.full(len(names), relations is None)
    if relations is not None:
        listed = [relations] if isinstance(relations, str) else relations
        wanted[[names.require(name, "relation") for name in listed]] = True
    check_choice("by_time", by_time, (False, True, "auto"))
    sizes = {"valid_size": valid_size, "test_size": test_size}
    if by_time and (parts := _by_time(table, wanted[table.relations], sizes, by_time != "auto")):
        return parts
    order = np.random.default_rng(draw_seed(random_state)).permutation(table.first_rows())
    order = order[wanted[table.relations[order]]]
    n_valid = _count("valid_size", valid_size, len(order))
    n_held = n_valid + (n_test := _count("test_size", test_size, len(order)))
    if n_held > len(order) or n_held == len(kb):
        raise ValueError(
            f"valid_size={valid_size} and test_size={test_size} ask for {n_held:,} of "
            f"{len(order):,} facts, which leaves none to train on. Hold out fewer."
        )
    units = _units(table, order, keep_twins)
    order = order[stable_order(pd.factorize(units[order])[0])]  # twins stand side by side
    if keep_entities:
        order = order[~np.isin(units[order], units[order[~spare_rows(table, order)]])]
        if n_held > len(order):
            raise ValueError(
                f"Only {len(order):,} facts can be held out with every entity and relation left "
                f"in train, not {n_held:,}. Hold out fewer, or pass keep_entities=False."
            )
    order = _interleave(order, table.relations[order], units[order])
    test, order = _take(order, units[order], n_test)
    valid, _ = _take(order, units[order], n_valid)
    wanted[table.relations[test]] = False
    if n_test and wanted.any():
        warnings.warn(
            f"{wanted.sum():,} relation(s) get no test fact, such as "
            f"{names.labels[wanted][:5].tolist()}. Raise test_size, or name them in relations=.",
            stacklevel=2,
        )
    keys = table.keys()  # a dated fact's rows stay together
    is_valid, is_test = (np.isin(keys, keys[rows]) for rows in (valid, test))
    return kb[~(is_valid | is_test)], kb[is_valid], kb[is_test]


def _by_time(
    table: Table, is_wanted: Flags, sizes: dict[str, float], must: bool
) -> tuple[KnowledgeBase, KnowledgeBase, KnowledgeBase] | None:
    """Cut between the steps that come nearest to the sizes, or return None if none would do."""
    starts = table.dates.starts if table.dates else np.full(len(table), -np.inf)
    is_held = is_wanted & np.isfinite(starts)
    counts, times = np.zeros(0, int), starts[:0]
    if table.dates and is_held.any():
        clock = choose_clock(starts[np.isfinite(starts)], table.dates.is_calendar)
        times, counts = np.unique(clock.step_starts(starts[is_held]), return_counts=True)
    n_valid, n_test = (_count(*size, is_held.sum()) for size in sizes.items())
    if must and len(times) < (n_parts := 1 + bool(n_valid) + bool(n_test)) + (not len(times)):
        raise ValueError(
            f"The facts have {len(times)} distinct time(s), too few to split by time into "
            f"{max(n_parts, 2)} parts. Give them dates, or pass by_time=False."
        )
    n_asked = sum(_count(*size, is_wanted.sum()) for size in sizes.items())
    if not must and (len(times) < 3 or is_held.sum() < min(2 * n_asked, is_wanted.sum())):
        return None
    if n_valid + n_test >= is_held.sum():
        raise ValueError(
            f"valid_size and test_size ask for {n_valid + n_test:,} of {is_held.sum():,} dated "
            "facts, which leaves none to train on. Hold out fewer."
        )
    later, times = np.append(counts[::-1].cumsum()[::-1], 0), np.append(times, np.inf)

    def cut(n: int, least: int, stop: int) -> int:
        return least + int(np.abs(later[least:stop] - later[stop] - n).argmin()) if n else stop

    last = cut(n_test, 1 + bool(n_valid), len(counts))
    first = cut(n_valid, 1, last)
    since = time_text(times[first], clock.is_calendar)
    logging.getLogger("skgaifman").warning(
        f"The facts have dates, so those from {since} on are held out."
    )
    parts = is_held * ((starts >= times[first]).astype(int) + (starts >= times[last]))
    train, valid, test = (table.take(parts == part) for part in range(3))
    return _until(train, times[first]), _until(valid, times[last]), from_table(test)


def _until(table: Table, time: float) -> KnowledgeBase:
    """Forget the ends, and the side information, that come from a time on."""
    dates = table.dates and table.dates.known_at(time)
    return from_table(replace(table, dates=dates, annotations=table.annotations.before(time)))


def _count(name: str, size: float, n_facts: int) -> int:
    if isinstance(size, Integral):
        return check_count(name, size, least=0)
    return max(round(check_share(name, size) * n_facts), int(size > 0))


def _units(table: Table, rows: Ints, keep_twins: bool) -> Ints:
    """Return a number for each row of the table, which twins among the distinct ``rows`` share."""
    units = np.arange(len(table)) + len(rows)
    twins = find_twins(table, mine=keep_twins)
    units[rows] = twin_groups(table.relations[rows], table.arguments[rows], twins)
    if n_twins := np.count_nonzero(np.bincount(units)[units] > 1):
        logging.getLogger("skgaifman").warning(
            f"{n_twins:,} facts are stored in both directions or under two names, and the split "
            "keeps each with its twin."
        )
    return units


def _interleave(rows: Ints, relations: Ints, units: Ints) -> Ints:
    """Reorder runs of rows so that every stretch of them holds its share of each relation."""
    starts = run_starts(units)
    turns = np.empty(len(starts))
    for _, at in groups(relations[starts]):
        turns[at] = (np.arange(len(at)) + 0.5) / len(at)
    return rows[np.argsort(np.repeat(turns, np.diff(starts, append=len(rows))), kind="stable")]


def _take(rows: Ints, units: Ints, n: int) -> tuple[Ints, Ints]:
    """Return ``n`` rows in whole runs, or as nearly as can be, and the others."""
    sizes = np.diff(run_starts(units), append=len(rows))
    taken = sizes.cumsum() <= n
    taken[np.flatnonzero(~taken & (sizes == 1))[: n - sizes[taken].sum()]] = True
    taken[:1] |= n > 0 and not taken.any()
    return rows[np.repeat(taken, sizes)], rows[np.repeat(~taken, sizes)]


def spare_rows(table: Table, order: Ints) -> Flags:
    """Take rows away in ``order``, unless one is the last of an entity or relation; say which."""
    # Relations count as further entities.
    labels = np.column_stack([table.arguments, table.relations + len(table.entities)])
    spare = np.empty(len(order), dtype=bool)
    _take_spare(labels, order, np.bincount(labels[labels != PADDING]), spare)
    return spare


@kernel
def _take_spare(labels: Ints, order: Ints, uses: Ints, spare: Flags) -> None:
    """Count down the ``uses`` of each row's labels, and undo that if one reaches zero."""
    for at in range(len(order)):
        spare[at] = True
        for label in labels[order[at]]:
            if label != PADDING:
                uses[label] -= 1
                spare[at] &= uses[label] > 0
        for label in labels[order[at]]:
            if label != PADDING and not spare[at]:
                uses[label] += 1
