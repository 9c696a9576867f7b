"""Chosen path features, and their values on a graph."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skgaifman._graph import UNKNOWN, Table, label_key
from skgaifman._utils.arrays import hash_rows
from skgaifman._utils.parallel import run_tasks, slices
from skgaifman._utils.times import DAY
from skgaifman._utils.types import Fact, Floats, Ints, Label, Labels
from skgaifman.evidence import split_words
from skgaifman.features.paths._blocks import DISTRIBUTIONS, OF_NODES, OF_NUMBERS, Block
from skgaifman.features.paths._network import Network, Nodes
from skgaifman.features.paths._relevance import Target
from skgaifman.features.paths._scaling import standardised
from skgaifman.features.paths._statistics import N_FOLDS, compute_all, label_matrix
from skgaifman.features.paths._steps import Step
from skgaifman.features.paths._walker import Starts, Walker
from skgaifman.features.paths._witnesses import find_witnesses

#: Rows that are walked at once, and that make one task.
BATCH_ROWS, TASK_ROWS = 512, 4096
#: Only the start of a text is read.
MAX_CHARACTERS = 1500
_YEAR = 365.2425 * DAY


class EntityRows(NamedTuple):
    """Tuples of entities, each perhaps with a time."""

    entities: Labels  # (n_rows, n_places)
    times: Floats | None

    def take(self, rows: Ints | slice) -> "EntityRows":
        """Keep some rows."""
        return EntityRows(self.entities[rows], None if self.times is None else self.times[rows])

    def keys(self) -> Ints:
        """Hash each row's entities."""
        columns = (np.fromiter(map(label_key, own), np.uint32, len(own)) for own in self.entities.T)
        return hash_rows(0, columns)

    def folds(self) -> Ints:
        """Return each row's fold, which its entities alone decide."""
        return (self.keys() % np.uint64(N_FOLDS)).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Reading:
    """What walks read of a graph."""

    steps: Sequence[Step]
    attributes: Labels
    words: Sequence[tuple[int, str]]  # a place of the row, and a word of its entity's text
    hidden: Sequence[Label]
    is_calendar: bool | None
    labelled: Sequence[Labels]  # by place: the training rows' entities, if their labels are read
    labels: Target | None


@dataclass(frozen=True, eq=False)
class Plan:
    """The columns, apart from any graph. Blocks name a node by its place in ``values``."""

    reading: Reading
    spans: Floats
    singles: Sequence[Block]
    distributions: Sequence[Block]
    values: Labels  # the types come first
    n_types: int
    centers: Floats  # by single column
    spreads: Floats
    weights: Floats | None  # by column; None leaves all values as they are
    importances: Floats
    names: Labels

    def groups(self) -> Ints:
        """Number the columns so that those of one path and attribute, or kind of count, agree."""
        codes: dict[Any, int] = {}
        found = []
        for block in (*self.singles, *self.distributions):
            kind = "values" if block.statistic in OF_NODES else block.statistic
            kind = "count" if kind in ("distinct", "since last", "since first") else kind
            own: Any = [(kind.split()[0], block.other[0])] * len(block.items)
            own = block.items.tolist() if block.statistic in OF_NUMBERS else own
            found += [codes.setdefault((block[:2], key), len(codes)) for key in own]
        return np.array(found)


class Source:
    """A graph, indexed for one `Reading`."""

    def __init__(self, nodes: Nodes, reading: Reading) -> None:
        self.nodes, self.reading = nodes, reading
        self.network = nodes.network(reading.steps, reading.attributes, reading.hidden)
        self._labelled_keys: Ints = np.empty(0, np.uint64)
        if reading.labels is not None:
            rows = EntityRows(np.column_stack(reading.labelled), None)
            self._labelled_keys, folds = np.sort(rows.keys()), rows.folds()
            labels = [
                label_matrix(nodes.encode(own), folds, *reading.labels, len(nodes.labels))
                for own in rows.entities.T
            ]
            self.network = self.network._replace(labels=labels)

    def starts(self, rows: EntityRows) -> Starts:
        """Code some rows. One that was trained on does not see the labels of its fold."""
        nodes = np.column_stack([self.nodes.encode(own) for own in rows.entities.T])
        folds = np.full(len(nodes), -1)
        if len(known := self._labelled_keys):
            keys = rows.keys()
            is_trained = known[np.minimum(known.searchsorted(keys), len(known) - 1)] == keys
            folds[is_trained] = rows.take(np.flatnonzero(is_trained)).folds()
        return Starts(nodes, rows.times, folds, self._words(rows))

    def _words(self, rows: EntityRows) -> sparse.csr_matrix:
        """Give each word of a text an equal share of it."""
        codes = {word: code for code, word in enumerate(self.reading.words)}
        found: list[tuple[int, int, float]] = []
        for place in sorted({place for place, _ in codes}):
            for row, words in enumerate(words_of(self.nodes.table, rows.entities[:, place])):
                known = (codes[place, word] for word in words if (place, word) in codes)
                found += [(row, code, 1 / len(words)) for code in known]
        at, columns, shares = np.array(found).reshape(-1, 3).T
        places = at.astype(np.int64), columns.astype(np.int64)
        return sparse.csr_matrix((shares, places), (len(rows.entities), len(codes)))


def words_of(table: Table, entities: Labels) -> list[list[str]]:
    """Return the distinct words of each entity's text. Those with digits are ids, not words."""
    texts = table.annotations.texts.find(entities)
    words = {
        text: sorted({word for word in split_words(text[:MAX_CHARACTERS]) if word.isalpha()})
        for text in set(texts)
    }
    return [words[text] for text in texts]


class PathColumns:
    """The columns of a plan, on one graph."""

    def __init__(self, plan: Plan, source: Source) -> None:
        self.plan, self.source, nodes = plan, source, source.nodes
        codes = np.concatenate(
            [
                nodes.types.encode(plan.values[: plan.n_types]),
                nodes.encode(plan.values[plan.n_types :]),
            ]
        ).astype(np.int64)
        codes = np.where(codes == UNKNOWN, -1 - np.arange(len(codes)), codes)  # each its own
        blocks = [*plan.singles, *plan.distributions]
        self.blocks = [block.recoded(codes.__getitem__) for block in blocks]
        self.ends: Ints = np.cumsum([len(block.items) for block in blocks], dtype=np.int64)

    @classmethod
    def on(cls, plan: Plan, table: Table) -> "PathColumns":
        """Index a graph for a plan."""
        nodes = Nodes(table)
        if {nodes.is_calendar, plan.reading.is_calendar} == {True, False}:
            raise ValueError(
                "The times of this graph and those that the model was fitted on are not both "
                "dates, or both numbers. Give them in the same way."
            )
        return cls(plan, Source(nodes, plan.reading))

    def without_labels(self, rows: EntityRows) -> "PathColumns":
        """Return these columns without the training labels in the folds of some rows."""
        if not any(block.statistic.startswith("label") for block in self.blocks):
            return self
        blind, network = copy.copy(self), self.source.network
        is_kept = ~np.isin(np.arange(N_FOLDS), rows.folds())
        mask = sparse.diags(is_kept.repeat(network.labels[0].shape[1] // N_FOLDS) * 1.0)
        blind.source = copy.copy(self.source)
        blind.source.network = network._replace(labels=[own @ mask for own in network.labels])
        return blind

    def transform(self, rows: EntityRows, n_jobs: int | None = None) -> sparse.csr_matrix:
        """Return a float32 row for each."""
        starts, plan = self.source.starts(rows), self.plan
        scaling = plan.weights is not None and (plan.centers, plan.spreads, plan.weights)
        common = self.source.network, plan.spans, self.blocks, len(plan.singles), scaling
        units = None if scaling else self.units()
        tasks = [(*common, units, starts.take(at)) for at in slices(len(rows.entities), TASK_ROWS)]
        return sparse.vstack(run_tasks(_transform, tasks, n_jobs), format="csr")

    def units(self) -> tuple[Floats, Floats]:
        """Return the factor and the offset that turn each single column's seconds into days."""
        is_date, plan = self.source.network.numbers.is_date, self.plan
        factors, offsets = [np.empty(0)], [np.empty(0)]
        for block in plan.singles:
            is_age = np.full(len(block.items), block.statistic.startswith("since"))
            if block.statistic in OF_NUMBERS and block.statistic != "missing":
                is_age = is_date[block.items]
            is_year = bool(block.statistic == "date" and plan.reading.is_calendar)
            unit = _YEAR if is_year else np.where(is_age & bool(plan.reading.is_calendar), DAY, 1)
            factors.append(np.ones(len(block.items)) / unit)
            offsets.append(np.full(len(block.items), 1970.0 * is_year))
        return np.concatenate(factors), np.concatenate(offsets)

    def raw(self, rows: EntityRows) -> sparse.csr_matrix:
        """Return the values as their names state them."""
        own = self.source.network, self.plan.spans, self.blocks, len(self.plan.singles)
        return _transform(*own, None, self.units(), self.source.starts(rows))

    def column(self, column: int) -> Block:
        """Return the block of one column alone."""
        block = self.blocks[at := int(self.ends.searchsorted(column, "right"))]
        item = column - self.ends[at] + len(block.items)
        return block._replace(items=block.items[item : item + 1])

    def lengths(self) -> Ints:
        """Return the number of steps in each column's path."""
        return np.repeat([len(block.path) for block in self.blocks], np.diff(self.ends, prepend=0))

    def statement(self, column: int, value: float) -> str:
        """Say in words that a column has a value."""
        block, name = self.column(column), self.plan.names[column]
        is_one = all(self.plan.reading.steps[step].is_to_one for step in block.path)
        if block.statistic == "word" or (
            is_one and block.statistic in ("share", "count", "missing")
        ):
            return name if value > 0 else f"not: {name}"
        if np.isnan(value):
            return f"{name}: none"
        if block.statistic in ("share", "label share", "missing"):
            return f"{name}: {value:.0%}" if value > 0.01 or not value else f"{name}: {value:.2%}"
        return f"{name}: {value:.0f}" if abs(value) >= 100 else f"{name}: {value:.3g}"

    def witnesses(self, row: EntityRows, column: int) -> list[Fact]:
        """Return some of the facts behind one row's value in a column."""
        source = self.source
        walker = Walker(source.network, self.plan.spans, source.starts(row))
        return find_witnesses(walker, self.column(column), source.nodes, source.reading.attributes)


def single_values(
    n_rows: int, blocks: Sequence[Block], values: Sequence[Any], is_rooted: bool
) -> Floats:
    """Put the values of some blocks side by side, shares as their square roots if asked."""
    dense = [own.toarray() if sparse.issparse(own) else own for own in values]
    pairs = zip(blocks, dense, strict=True)
    own = (np.sqrt(own) if is_rooted and b.statistic in DISTRIBUTIONS else own for b, own in pairs)
    return np.hstack([np.empty((n_rows, 0)), *own])


def _transform(
    network: Network,
    spans: Floats,
    blocks: Sequence[Block],
    n_singles: int,
    scaling: Any,
    units: Any,
    starts: Starts,
) -> sparse.csr_matrix:
    parts = []
    for rows in slices(len(starts.nodes), BATCH_ROWS):
        values = compute_all(Walker(network, spans, starts.take(rows)), blocks)
        wide = [own.sqrt() if scaling else own for own in values[n_singles:]]
        n_rows = rows.stop - rows.start
        singles = single_values(n_rows, blocks[:n_singles], values[:n_singles], bool(scaling))
        singles = standardised(singles, scaling[:2]) if scaling else singles * units[0] + units[1]
        part = sparse.hstack([sparse.csr_matrix(singles), *wide], format="csr", dtype=np.float32)
        if scaling:
            part.data *= scaling[2][part.indices]
        part.sort_indices()
        parts.append(part)
    return sparse.vstack(parts, format="csr")
