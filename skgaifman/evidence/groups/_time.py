"""Evidence from time: counts of what came before, which fade with age."""

import copy
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from scipy import sparse

from skgaifman._graph import PADDING, Clock, Graph, list_links
from skgaifman._utils.parallel import WorkspacePool
from skgaifman._utils.types import Floats, Ints
from skgaifman.evidence._protocol import EvidenceGroup, QueryBatch, TrainingGraph
from skgaifman.evidence.structure._kernels import VACANT
from skgaifman.evidence.time import _kernels
from skgaifman.evidence.time._history import EVER, N_SCALES, Now, build_history, count_sequels
from skgaifman.evidence.time._kernels import (
    FAST,
    JOINS,
    LAST_GAP,
    PAIR,
    SAME,
    SINCE_LAST,
    SLOW,
    SPANS,
    USES,
    Asked,
    Described,
    Tally,
    allocate_tally,
)

#: A relation is forecast if this share of its rows join earlier entities, after so many rows like
#: those of the whole graph are added.
MIN_FORESEEABLE, USUAL_ROWS = 0.1, 5
#: The scales at which counts fade.
N_TIME_SCALES = EVER
#: The slowest count fades in this share of the steps. Each is so many times slower than the last.
SLOWEST_SHARE, MIN_RATIO, MAX_RATIO = 0.25, 2.0, 16.0
#: So large a share of the rows may be far older than the rest, and stretch no scale.
OLDEST_SHARE = 0.05
#: The steps after which people's habits repeat.
SEASONS = {"hour": 24, "day": 7, "month": 12, "quarter": 4}
#: So many seasons show how busy a step is likely to be.
N_SEASONS = 4
#: The weight of each join's share in the blend that proposes candidates.
BLEND = np.array([1, 0.3, 0.5, 1, 0.5, 0.3, 0.3, 0.1], dtype=np.float32)
#: Each known argument of a wide pattern proposes this part of what that of a binary one does.
WIDE_DIVISOR = 8
#: Counts below this hardly differ from none.
FLOOR = np.float32(0.01)
#: What some columns add to a candidate's log-odds before anything is trained.
PRIOR = {
    "time_held_last": 1.5,
    "log1p(time_still_holds)": 4.0,
    "log1p(time_same_scale_1)": 0.3,
    "log1p(time_same_scale_2)": 0.3,
    "log1p(time_same_scale_4)": 0.3,
    "log1p(time_pair_scale_3)": 0.2,
    "log1p(time_next_step_scale_1)": 0.5,
    "log1p(time_as_answer_scale_3)": 0.2,
}

_SCALES = *(f"scale_{n + 1}" for n in range(EVER)), "ever"
_TOTALS = {SAME: "source_answers", PAIR: "source_activity"}


def dated_relations(graph: Graph, relations: Iterable[int]) -> list[int]:
    """Keep the relations that can be forecast: most facts have a date, and join earlier entities.

    A database's row is dated, but comes into being with its keys. What they lack is missing.
    """
    n, spans = len(graph.schema.arities), graph.spans
    leads = np.bincount(graph.facts.relations, 1 - 2.0 * graph.is_timeless, n)
    (owners, arguments, _), starts = graph.facts.take(spans.facts), spans.dates.starts
    firsts = np.full(len(graph.entities) + 1, np.inf)
    for column in arguments.T:
        np.minimum.at(firsts, column, starts)
    firsts[PADDING] = -np.inf
    is_later, is_dated = firsts[arguments].max(axis=1) < starts, np.isfinite(starts)
    usual = USUAL_ROWS * is_later.sum() / max(is_dated.sum(), 1)
    shares = (np.bincount(owners, is_later, n) + usual) / (
        np.bincount(owners, is_dated, n) + USUAL_ROWS
    )
    return [int(r) for r in relations if leads[r] > 0 and shares[r] >= MIN_FORESEEABLE]


def _by_scale(form: str, names: Any) -> list[str]:
    return [form.format(f"time_{name}_{scale}") for name in names for scale in _SCALES]


class TimeEvidence(EvidenceGroup):
    """What happened to the two ends of a fact before one time. `at` sets that time.

    A wide fact gets the mean over its known arguments. A unary one's entity is its own source.
    """

    name = "time"
    columns = (
        *_by_scale("log1p({})", JOINS),
        *_by_scale("sqrt({}_share)", JOINS),
        *_by_scale("log1p({})", [*USES, *_TOTALS.values()]),
        *(f"log1p(time_{name})" for name in SPANS),
        *("time_held_last", "time_is_due", "log(time_season)"),
    )
    scales_: Floats  # in steps
    sequels_: list[sparse.csr_matrix]
    relations_: list[int]  # of which most facts are dated
    time: float

    def __init__(self, clock: Clock) -> None:
        self.clock = clock

    def fit(self, graph: TrainingGraph) -> Self:
        """Choose the time scales, and count which roles follow which. `with_facts` must follow."""
        starts = graph._graph.spans.dates.starts
        steps = self.clock.steps(starts[np.isfinite(starts)])
        n_steps = steps.max() - np.quantile(steps, OLDEST_SHARE)
        ratio = np.clip((SLOWEST_SHARE * n_steps) ** (1 / (EVER - 1)), MIN_RATIO, MAX_RATIO)
        self.scales_ = ratio ** np.arange(EVER)
        self.sequels_, self.relations_ = count_sequels(graph._graph, self.clock), []
        return self

    def with_facts(self, graph: TrainingGraph) -> Self:
        """Index another graph's rows."""
        group, coded = type(self)(self.clock).set_state(self.get_state()), graph._graph
        if not coded.is_dated:
            return group
        if coded.spans.dates.is_calendar != self.clock.is_calendar:
            own, other = ("dates", "numbers")[:: 1 if self.clock.is_calendar else -1]
            raise ValueError(
                f"The model was fitted on times that are {own}, but these are {other}. Give {own}."
            )
        group.relations_ = self.relations_ + dated_relations(coded, graph._facts)
        group._history = build_history(coded, self.clock, self.scales_)
        group._spare = WorkspacePool[Tally]()
        starts = np.sort(coded.spans.dates.starts)
        group._steps = self.clock.steps(starts[np.isfinite(starts)])
        return group

    @property
    def last_time(self) -> float:
        """The last start or end."""
        last = self._history.times[-2:]
        return float(max(last[np.isfinite(last)], default=self.clock.origin))

    @property
    def next_time(self) -> float:
        """The start of the step after that."""
        return self.clock.start(self.clock.step(self.last_time) + 1)

    def at(self, time: float) -> Self:
        """Return the group that sees what is dated before a time. It shares the index."""
        group, season = copy.copy(self), SEASONS.get(self.clock.unit, 0)
        group.time, step = time, self.clock.next_step(time)
        group.now = Now(int(self._history.times.searchsorted(time)), step)
        group._season = season, self._busyness(step, season) if season else 0.0
        return group

    def _busyness(self, step: int, season: int) -> float:
        """Compare the same point of earlier seasons with all, but for the unfinished last step."""
        lags = np.arange(2, N_SEASONS * season + 1)
        first, stop = (self._steps.searchsorted(step - lags, side) for side in ("left", "right"))
        volumes = stop - first + 1
        return float(np.log(volumes[lags % season == 0].mean() / volumes.mean()))

    def expected_answers(self, graph: Graph) -> sparse.csr_matrix:
        """Guess how many answers each role of each entity will have, from the graph of the past."""
        spans = graph.spans.take(~graph.spans.dates.is_timeless)
        is_open = spans.dates.ends == np.inf
        last = self.clock.steps(np.where(is_open, self.time, spans.dates.ends))
        ages = np.maximum(self.now.step - 1 - last, 0)
        links = list_links(graph.schema, *graph.facts.take(spans.facts)[:2])
        shape = self._history.any_role, len(graph.entities)
        latest, fast, slow = (
            sparse.csr_matrix(
                (np.exp(-ages / n)[links.facts] / n, (links.roles, links.sources)), shape
            )
            for n in self.scales_[[0, FAST, SLOW]]
        )
        sequels = self.sequels_[1].copy()
        sequels.resize(shape[0], shape[0])
        latest.data[latest.data < FLOOR] = 0
        latest.eliminate_zeros()
        return sparse.csr_matrix((fast + slow) / 2 + sequels @ latest)

    def transform(self, batch: QueryBatch) -> Floats:
        """Describe the entity at a place of each row."""
        parts = [self._inputs(some) for some in self._describe(batch)]
        return parts[0] if len(parts) == 1 else np.mean(parts, axis=0)

    def _describe(self, batch: QueryBatch) -> Iterator[Described]:
        """Yield the counts between each known argument and the candidates."""
        n, candidates = len(batch), self._clamp(batch, batch.place)
        for asked, sources in self._queries(batch):
            shapes = *[(len(JOINS), N_SCALES)] * 2, (len(USES), N_SCALES), (len(SPANS),)
            out = Described(*(np.zeros((n, *shape), np.float32) for shape in shapes))
            with self._borrow() as tally:
                _kernels.describe(asked, np.column_stack([sources, candidates]), tally, out)
            yield out

    def _inputs(self, found: Described) -> Floats:
        joins, totals, uses, spans = found
        counts = np.concatenate([uses, totals[:, list(_TOTALS)]], axis=1)
        by_scale = (
            np.log1p(joins / FLOOR),
            np.sqrt(joins / (totals + FLOOR)),
            np.log1p(counts / FLOOR),
        )
        is_due = (spans[:, SINCE_LAST] == spans[:, LAST_GAP]) & (spans[:, LAST_GAP] > 0)
        season = np.full(len(spans), self._season[1], dtype=np.float32)
        parts = [part.reshape(len(part), -1) for part in by_scale]
        return np.column_stack([*parts, np.log1p(spans), spans[:, SINCE_LAST] == 1, is_due, season])

    def _offers(self, batch: QueryBatch) -> Ints:
        """Propose the best by the blend, and beyond those all answers of the last step."""
        if batch._rows.arguments.shape[1] == 1:
            return np.tile(self._latest_answers(batch), (len(batch), 1))
        offered = list[list[Ints]]([] for _ in range(len(batch)))
        # Each candidate of a wide pattern takes a walk of its own.
        size = (
            batch._size if batch._rows.arguments.shape[1] == 2 else batch._size // WIDE_DIVISOR + 1
        )
        with self._borrow() as tally:
            blends = np.empty(len(tally.spans), dtype=np.float32)
            for asked, sources in self._queries(batch):
                for own, source in zip(offered, sources, strict=True):
                    _kernels.blend(asked, source, BLEND, tally, blends)
                    is_recent = tally.spans[: tally.slots.size[0], SINCE_LAST] == 1
                    order = np.lexsort([-blends[: len(is_recent)], ~is_recent])
                    own.append(tally.slots.keys[order[: size + is_recent.sum()]])
        lists = [np.concatenate(own) for own in offered]
        offers = np.full((len(batch), max(map(len, lists))), VACANT, dtype=np.int32)
        for row, some in zip(offers, lists, strict=True):
            row[: len(some)] = some
        return offers

    def _latest_answers(self, batch: QueryBatch) -> Ints:
        """Return the entities of a unary relation, which has one query and can afford them all."""
        graph = batch._graph
        return graph.facts.arguments[graph.facts_of(batch._relation), 0]

    def _queries(self, batch: QueryBatch) -> Iterator[tuple[Asked, Ints]]:
        """Yield what is asked of each known place, and the entities there."""
        graph, arity = batch._graph, batch._rows.arguments.shape[1]
        for place in [p for p in range(arity) if p != batch.place] or [0]:
            role = graph.schema.role(batch._relation, place, batch.place)
            asked = Asked(self._history, self.now, role, self.sequels(role), self._season[0])
            yield asked, self._clamp(batch, place)

    def sequels(self, role: int) -> Floats:
        """Return how often a role follows each other: as the pair's next, and in the next step."""
        found = np.zeros((len(self.sequels_), self._history.any_role), dtype=np.float32)
        for row, matrix in zip(found, self.sequels_, strict=True):
            at = slice(*matrix.indptr[role : role + 2]) if role < matrix.shape[0] else slice(0)
            row[matrix.indices[at]] = matrix.data[at]
        return found

    def _clamp(self, batch: QueryBatch, place: int) -> Ints:
        return np.minimum(batch._rows.arguments[:, place], self._history.anyone - 1, dtype=np.int64)

    @contextmanager
    def _borrow(self) -> Iterator[Tally]:
        tally = self._spare.take(lambda: allocate_tally(self._history.anyone))
        yield tally
        self._spare.append(tally)
