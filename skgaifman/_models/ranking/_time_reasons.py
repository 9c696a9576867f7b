"""The reasons for a forecast, with their dates."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skgaifman._graph import NO_FACT, Dates, Graph, Rows, as_table
from skgaifman._tasks import Kind, Reason
from skgaifman._utils.types import Floats, Ints
from skgaifman.evidence import EvidenceModel, TimeEvidence, head_atom, path_formula
from skgaifman.logic import variable

#: A fact's record is given for the shortest of these stretches that has half its highest rate.
STRETCHES = {"day": (7, 30, 90, 365), "hour": (24, 168), "week": (4, 13, 52), "month": (12, 36)}
OTHER_STRETCHES = 5, 10, 25, 100
#: In steps. All that is older counts as being so old.
MAX_AGE = 1000
#: The least share of a forecast that goes to the fact's having held before, however long ago.
OLD_SHARE = 0.3
#: The one reason that is shown is chosen among so many of each kind.
N_SUMMED = 3


def with_history(
    evidence: EvidenceModel, rows: Rows, rules: list[list[Reason]], chances: Floats, top: int | None
) -> Iterator[list[Reason]]:
    """Yield each row's reasons: when it held, what else joined its ends, and its ``rules``.

    A weight is a rough chance for one step. A rule's confidence is for any time, so it is
    multiplied by the forecast's probability. ``top`` is as `Scorer.reasons` takes it.
    """
    assert evidence.time is not None
    past, n = _Past(evidence.graph, evidence.time), N_SUMMED if top == 0 else top
    for at, fact in enumerate(evidence.graph.find(rows).tolist()):
        relation = int(rows.relations[at])
        own = rows.arguments[at, : past.graph.schema.arities[relation]].tolist()
        found = [past.dated(reason, chances[at]) for reason in rules[at][:n]]
        found += past.sequels(relation, own, fact, n) if len(own) == 2 else []
        found += [past.recurrence(relation, fact, chances[at])] if fact != NO_FACT else []
        distinct = {reason.formula: reason for reason in sorted(found, key=lambda one: one.weight)}
        yield sorted(distinct.values(), key=lambda reason: -reason.weight)


class _Past(NamedTuple):
    graph: Graph
    time: TimeEvidence

    def recurrence(self, relation: int, fact: int, chance: float) -> Reason:
        """Count the recent steps in which a fact itself held. If some did, that is the reason."""
        facts, unit = np.array([fact]), self.time.clock.unit
        formula, dates = str(head_atom(self.graph.schema, relation)), self._dates(facts)
        if self.graph.still_holds[fact]:
            note = f"has held {self._latest(dates)}" if len(dates.starts) else "holds always"
            return Reason(formula, float(chance), self.graph.decode(facts), note=note)
        stretches = np.array(STRETCHES.get(unit, OTHER_STRETCHES))
        ages = np.arange(1, stretches[-1] + 1)[:, None]
        held = ((self._ages(dates.ends) <= ages) & (ages <= self._ages(dates.starts))).any(axis=1)
        counts, note = held.cumsum()[stretches - 1], self._latest(dates)
        best = np.argmax((shares := counts / stretches) >= shares.max() / 2)
        if counts[best] > 1 and not dates.has_ends:
            on = "on" if unit == "day" else "in"
            note = f"{on} {counts[best]} of the last {stretches[best]} {unit}s, last {note}"
        weight = chance * min(max(counts[0], shares.max() / max(chance, 1e-9), OLD_SHARE), 1)
        return Reason(formula, float(weight), self.graph.decode(facts), note=note)

    def sequels(self, relation: int, own: list[int], fact: int, n: int | None) -> Iterator[Reason]:
        """Yield the other facts between two entities, after which this relation tends to come."""
        graph, unit = self.graph, self.time.clock.unit
        links = graph.index.links_between(*own)
        roles, facts = graph.index.link_roles[links], graph.index.link_facts[links]
        shares = self.time.sequels(graph.schema.role(relation, 0, 1))[1, roles]
        lasts = graph.spans.facts.searchsorted(facts, "right") - 1
        weights = shares / self._ages(graph.spans.dates.starts[lasts])
        weights[(facts == fact) | graph.is_timeless[facts]] = 0
        for at in np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)][:n]:
            often = f"{shares[at]:.0%}" if shares[at] >= 0.01 else "under 1%"
            when = self._latest(self._dates(facts[[at]]))
            yield Reason(
                path_formula(graph.schema, [int(roles[at])], variable(0), variable(1)),
                float(weights[at]),
                graph.decode(facts[[at]]),
                note=f"{when}; {{}} follows in the next {unit} in {often} of cases",
                mentions=(graph.schema.relations.labels[relation],),
            )

    def dated(self, reason: Reason, chance: float) -> Reason:
        """Add to a rule's note when the latest of its witnesses held."""
        note = reason.note
        if reason.witnesses and reason.kind != Kind.POPULARITY:
            facts = self.graph.find(self.graph.encode(as_table(reason.witnesses)))
            if len((dates := self._dates(facts)).starts):
                note = f"{self._latest(dates)}; {'the rule ' * note.startswith('held')}{note}"
        return reason._replace(weight=float(reason.weight * chance), note=note)

    def _dates(self, facts: Ints) -> Dates:
        dates = self.graph.spans.dates.take(self.graph.spans.of(facts)[1])
        return dates.take(~dates.is_timeless)

    def _ages(self, times: Floats) -> Ints:
        """Return how many steps ago some times were: 1 for the last, and for those to come."""
        clock, now = self.time.clock, self.time.now.step
        return np.maximum(
            now - clock.steps(np.clip(times, clock.start(now - MAX_AGE), self.time.time)), 1
        )

    def _latest(self, dates: Dates) -> str:
        """Say when the latest of some rows held."""
        at, clock = np.lexsort([dates.starts, dates.ends])[-1], self.time.clock
        start, end = clock.text(dates.starts[at]), clock.text(dates.ends[at])
        if start == end:
            return (
                f"{'on' if clock.is_calendar else 'in' if clock.unit == 'year' else 'at'} {start}"
            )
        if start and end:
            return f"from {start} to {end}"
        return f"since {start}" if start else f"until {end}"
