"""Telling facts that the graph contradicts from those of which it knows too little.

Each fact is first scored with only itself hidden. A wrong fact then drags down the right ones that
it clashes with, and hides the value that belongs in its place. So the doubtful facts are scored
again, with their alternatives, in a graph that also lacks the worst suspects.
"""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple, Protocol

import numpy as np

from skgaifman._graph import VALID, ConstraintChecker, Graph, Rows
from skgaifman._tasks._findings import decode
from skgaifman._tasks._objections import Objections
from skgaifman._tasks._reason import Kind, Reason, fact_text, summary
from skgaifman._tasks._scored import LIKELY, ScoredRows
from skgaifman._utils.arrays import first_of_each, groups, sort_keys
from skgaifman._utils.types import Fact, Flags, Floats, Ints, Label, Names

#: The shares of the graph that are left out: the worst suspects, and the facts of one pass.
WORST_SHARE, PASS_SHARE = 0.03, 0.05
#: So many of the least likely facts are scored again, or this share of all if that is more.
MIN_EXAMINED, EXAMINED_SHARE = 2000, 0.05
#: An alternative that is less likely is not offered.
LEAST_ALTERNATIVE = 0.05
#: A likely alternative needs so many times the odds: where a place has one value, and elsewhere.
SINGLE_ODDS, MANY_ODDS = 20, 200
#: Where there are many values, a lack of support is odd only if so many known facts have some.
SUPPORTED_SHARE = 0.85
#: Any other needs so many, and so does one that is less likely than this to be the one meant.
OVERWHELMING_ODDS, LEAST_MEANT = 10_000, 0.3
#: Of two facts that clash, the weaker is blamed if the other has so many times its odds. The ratio
#: of the clash counts to this power, since very low probabilities overstate a model's doubt.
CLASH_ODDS, CLASH_POWER = 2, 3
#: An entity with fewer other facts gives way only to a clear value of a place that has one.
MIN_DEGREE = 3


class Status(StrEnum):
    """Why a known fact is listed, in the order of the list."""

    VIOLATION = "violation"
    CONTRADICTED = "contradicted"
    UNSUPPORTED = "unsupported"


class Auditable(Protocol):
    """A fitted predictor, as far as an audit needs it."""

    _graph: Graph
    _checker: ConstraintChecker

    def _fact_probabilities(self, rows: Rows) -> Floats: ...

    def _screen(self, facts: Ints) -> Floats: ...

    def _alternatives(self, rows: Rows, place: int) -> ScoredRows: ...

    def _without(self, facts: Ints) -> "Auditable": ...

    def _is_barred(self, rows: Rows) -> Flags: ...


class Alternative(NamedTuple):
    """A fact that differs from a suspect in one place, and has more support."""

    row: Rows
    place: int | None  # None for the relation
    probability: float
    is_known: bool

    def fact(self, graph: Graph) -> Fact:
        """Decode it."""
        return decode(graph, self.row)[0]

    def value(self, graph: Graph) -> Label:
        """Decode the entity or the relation in which it differs."""
        if self.place is None:
            return self.fact(graph)[1]
        return graph.entities.labels[self.row.arguments[0, self.place]]


class Suspect(NamedTuple):
    """A known fact, and what the audit found."""

    fact: int
    status: Status
    probability: float
    better: Alternative | None


def find_suspects(
    model: Auditable, is_asked: Flags, is_broken: Flags, top: int | None, per_relation: int | None
) -> list[Suspect]:
    """Order the facts that are asked for, and the broken ones, of which some may not be scored."""
    graph, n = model._graph, len(is_asked)
    first = np.zeros(n)
    first[is_asked] = model._screen(np.flatnonzero(is_asked))
    doubtful = np.flatnonzero(is_asked & (is_broken | (first < LIKELY)))
    doubtful = doubtful[np.lexsort([first[doubtful], ~is_broken[doubtful]])]
    doubtful = doubtful[: max(MIN_EXAMINED, int(EXAMINED_SHARE * n))]
    worst = doubtful[np.argsort(first[doubtful], kind="stable")][
        : int(WORST_SHARE * is_asked.sum())
    ]
    support, better, objections = first.copy(), {}, Objections(graph, model._checker)
    relations = graph.facts.relations
    n_supported = np.bincount(relations, first >= LEAST_ALTERNATIVE)
    is_predictable = n_supported >= SUPPORTED_SHARE * np.bincount(relations, is_asked)
    # The facts of one head are evidence for each other, so they go to different passes.
    doubtful = doubtful[np.argsort(graph.facts.arguments[doubtful, 0], kind="stable")]
    n_passes = -(-len(doubtful) // max(int(PASS_SHARE * n), 1))
    for facts in (doubtful[start::n_passes] for start in range(n_passes)):
        rest = model._without(np.union1d(worst, facts))
        again = rest._fact_probabilities(graph.facts.take(facts))
        support[facts] = np.maximum(first[facts], again)
        for fact in facts.tolist():
            if clash := _clash(graph, objections, fact, first):
                support[fact], better[fact] = support[fact] * clash[0] ** CLASH_POWER, clash[1]
        better |= _contradictions(
            model, rest, objections, facts, support[facts], again, is_predictable
        )
    tiers = np.where(is_broken, 0, 2 - np.isin(np.arange(n), list(better)))
    listed = ScoredRows(graph.facts, -2.0 * tiers - support).take(is_asked | is_broken)
    statuses, first = list(Status), first * ~is_broken
    return [
        Suspect(fact, statuses[tiers[fact]], first[fact], better.get(fact))
        for fact in graph.find(listed.best(top, per_relation).rows).tolist()
    ]


def _clash(
    graph: Graph, objections: Objections, fact: int, chances: Floats
) -> tuple[float, Alternative] | None:
    """Find a likelier fact of the same entities whose relation seldom goes with this one's.

    It comes after the likelihood ratio of such a meeting, for a right fact against a random one.
    """
    relation = int(graph.facts.relations[fact])
    own = graph.facts.arguments[fact, : graph.schema.arities[relation]]
    for other, share in sorted(objections.clashes(relation, own), key=lambda clash: clash[1]):
        if _odds(chances[other]) > CLASH_ODDS * _odds(chances[fact]):
            return share, Alternative(
                graph.facts.take(np.array([other])), None, chances[other], True
            )
    return None


def _contradictions(
    model: Auditable,
    rest: Auditable,
    objections: Objections,
    facts: Ints,
    support: Floats,
    again: Floats,
    is_predictable: Flags,
) -> dict[int, Alternative]:
    """Find the better value of each fact that has one. ``again`` is its score in ``rest``."""
    graph, found = model._graph, dict[int, tuple[float, Alternative]]()
    for relation, at in groups(graph.facts.relations[facts]):
        arity = graph.schema.arities[relation]
        for place in range(arity) if arity > 1 else ():
            is_single = objections.is_single(relation, place)
            least_odds = MANY_ODDS if is_predictable[relation] else OVERWHELMING_ODDS
            least_odds = SINGLE_ODDS if is_single else least_odds
            # An alternative is less likely than 1, which some facts' support already rules out.
            some = at[_odds(support[at]) * least_odds < _odds(0.99)]
            # Of an entity with no other fact, only popularity could say anything.
            others = graph.adjacency.degrees[graph.facts.arguments[facts, :arity]] - (arity - 1)
            is_well_known = others[:, place] >= MIN_DEGREE
            some = some[np.delete(others[some], place, axis=1).any(axis=1)]
            some = some[is_well_known[some] | is_single]
            rows, novelty = graph.facts.take(facts[some]), _novelty(graph, relation, place)
            for row, worth, other in _new_values(model, rest, rows, place, is_single):
                is_clear = other.probability >= LIKELY and worth >= LEAST_MEANT
                needed = least_odds if is_clear else OVERWHELMING_ODDS
                own = max(support[some[row]], 0 if others[some[row], place] else novelty)
                is_better = _odds(other.probability) >= needed * _odds(own)
                if is_better and (is_clear or is_well_known[some[row]]):
                    # The one value of a place excludes the fact, which one of many does not.
                    _offer(found, facts[some[row]], worth + (is_single and is_clear), other)
            if is_single:
                for row, other in _known_values(rest, objections, graph, facts[at], place):
                    if other.probability >= again[at[row]]:
                        _offer(found, facts[at[row]], LIKELY + 1, other)
    return {fact: other for fact, (_, other) in found.items()}


def _novelty(graph: Graph, relation: int, place: int) -> float:
    """Estimate the chance of a value with no other fact, which no evidence can reach (Good 1953).

    One such fact is left out: the one that is judged.
    """
    degrees = graph.adjacency.degrees[graph.facts.arguments[graph.facts_of(relation), place]]
    return max(int((degrees < graph.schema.arities[relation]).sum()) - 1, 0) / len(degrees)


def _offer(
    found: dict[int, tuple[float, Alternative]], fact: int, worth: float, other: Alternative
) -> None:
    if fact not in found or (worth, other.probability) > (found[fact][0], found[fact][1][2]):
        found[int(fact)] = worth, other


def _new_values(
    model: Auditable, rest: Auditable, rows: Rows, place: int, is_single: bool
) -> Iterator[tuple[int, float, Alternative]]:
    """Yield rows' positions, each with the chance that its likeliest new value was meant."""
    if not len(rows.relations):
        return
    arity = model._graph.schema.arities[rows.relations[0]]
    others = np.delete(rows.arguments[:, :arity], place, axis=1)
    offered = rest._alternatives(rows.take(first_of_each(sort_keys(others.T))), place)
    new = offered.rows.take(offered.probabilities >= LEAST_ALTERNATIVE)
    new = new.take(~model._graph.holds(new) & ~model._is_barred(new))
    new = new.take(rest._checker.violations(new) == VALID)
    chances = rest._fact_probabilities(new)
    keys = sort_keys(np.vstack([others, np.delete(new.arguments[:, :arity], place, axis=1)]).T)
    by_key = dict(groups(keys[len(others) :]))
    for row, key in enumerate(keys[: len(others)].tolist()):
        if (
            key in by_key
            and chances[best := by_key[key][chances[by_key[key]].argmax()]] >= LEAST_ALTERNATIVE
        ):
            # Where there are many values, any of those that are missing may be the one.
            worth = chances[best] / (1 if is_single else chances[by_key[key]].sum() + LIKELY / 2)
            yield row, worth, Alternative(new.take(np.array([best])), place, chances[best], False)


def _known_values(
    rest: Auditable, objections: Objections, graph: Graph, facts: Ints, place: int
) -> Iterator[tuple[int, Alternative]]:
    """Yield each fact's position with each known fact that differs from it in one place."""
    relation = int(graph.facts.relations[facts[0]])
    arguments = graph.facts.arguments[facts, : graph.schema.arities[relation]]
    rivals = [objections.rivals(relation, own, place) for own in arguments]
    rows = graph.facts.take(np.concatenate(rivals))
    owners = np.repeat(np.arange(len(facts)), list(map(len, rivals)))
    for at, chance in enumerate(rest._fact_probabilities(rows)):
        yield owners[at], Alternative(rows.take(slice(at, at + 1)), place, chance, True)


def _odds(probability: Floats | float) -> Floats:
    return probability / np.maximum(1 - probability, 1e-9)


def doubt_text(
    graph: Graph, suspect: Suspect, own: list[Reason], other: list[Reason], names: Names
) -> str:
    """Say why a known fact is suspect, from its own reasons and those of its better value."""
    against, better = [reason for reason in own if reason.kind == Kind.AGAINST], suspect.better
    if suspect.status == Status.UNSUPPORTED:
        return summary(own, names)
    lead = "Breaks a constraint" if suspect.status == Status.VIOLATION else "Against"
    parts = [f"{lead}: {reason.text(names)}" for reason in against[:1]]
    if better:
        why = summary([reason for reason in other if reason.kind != Kind.AGAINST], names)
        state = "known" if better.is_known else f"probability {min(better.probability, 0.99):.2f}"
        fact = better.fact(graph)
        if against and against[0].witnesses == [fact]:
            parts.append(f"That one is likelier. {why}")
        else:
            parts.append(f"Instead: {fact_text(fact, names)} ({state}). {why}")
    return ". ".join(parts)
