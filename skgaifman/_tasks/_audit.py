"""The recorded facts that are least likely to be right, and what to record instead."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from skgaifman._graph import VALID, ConstraintChecker, Graph, Patterns, Rows, twin_groups
from skgaifman._tasks._citing import with_statement
from skgaifman._tasks._constrained import ConstrainedScorer
from skgaifman._tasks._explain import evidence_on
from skgaifman._tasks._findings import decode, findings_frame
from skgaifman._tasks._reason import Kind, Reason, fact_text, summary
from skgaifman._tasks._scored import LIKELY
from skgaifman._tasks._scorer import Scorer
from skgaifman._utils.arrays import first_of_each, groups, places_in_groups
from skgaifman._utils.types import Fact, Floats, Ints, Label, Names

#: Values of each place that are tried in place of a doubted fact's.
N_TRIED = 4
#: A better value is sought for the facts whose chance is below this.
DOUBTED = 0.95
#: No value is advised that would be less likely than this once the doubted fact is gone.
IMPLAUSIBLE = 0.02


class Status(StrEnum):
    """What a known fact's probability rests on."""

    VIOLATION = "violation"
    CONTRADICTED = "contradicted"
    UNSUPPORTED = "unsupported"


class Alternative(NamedTuple):
    """A likely fact that takes a suspect's place."""

    row: Rows
    place: int | None  # in which they differ; None for the relation or the direction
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


def audit(
    scorer: ConstrainedScorer,
    top: int | None,
    relations: list[int] | None,
    per_relation: int | None,
    names: Names,
) -> pd.DataFrame:
    """List the rows of `find_suspects`, each with a reason."""
    suspects, graph = find_suspects(scorer, top, relations, per_relation), scorer.graph
    facts = graph.decode(np.array([suspect.fact for suspect in suspects], dtype=np.int64))
    chances = np.array([suspect.probability for suspect in suspects])
    return findings_frame(facts, chances, doubts(scorer, suspects, names)).assign(
        status=[suspect.status.value for suspect in suspects],
        instead=pd.Series([s.better and s.better.value(graph) for s in suspects], dtype=object),
    )


def find_suspects(
    scorer: ConstrainedScorer,
    top: int | None,
    relations: list[int] | None,
    per_relation: int | None = None,
    among: Ints | None = None,
) -> list[Suspect]:
    """Order the facts of some relations, or those of them ``among`` some, by their chance.

    Without ``relations``, a fact that breaks a constraint is listed even if it was not learned.
    """
    graph = scorer.graph
    facts = np.arange(len(graph.facts.relations)) if among is None else among
    rows = graph.facts.take(facts)
    is_asked = np.isin(rows.relations, relations or scorer.relations)
    is_broken = (scorer.checker.violations(rows) != VALID) & (is_asked | (relations is None))
    if not (is_asked | is_broken).any():
        raise ValueError(
            "The graph holds no fact of the relations that the model learned, so there is "
            "nothing to audit. Use predict_proba on the rows that you doubt."
        )
    at = np.flatnonzero((is_asked | is_broken) & scorer.is_recorded(rows))
    at = at[~scorer.judged.holds(rows.take(at))]
    right = np.zeros(len(at))
    right[is_asked[at]] = scorer.score_recorded(rows.take(at[is_asked[at]]))
    # Of two facts that break a constraint together, the one with less evidence comes first.
    order = np.lexsort([right, ~is_broken[at]])
    order = order[np.sort(first_of_each(twin_groups(*rows.take(at[order])[:2], graph.twins)))]
    facts, right, is_broken = facts[at[order]], right[order], is_broken[at[order]]
    places = places_in_groups(graph.facts.relations[facts])
    listed = np.flatnonzero(places < (per_relation or len(facts)))[:top]
    is_doubted = is_broken | (right < DOUBTED)
    better = _alternatives(scorer, facts[is_doubted], facts[listed], right[listed])
    found = []
    for row, fact in zip(listed, facts[listed].tolist(), strict=True):
        status = Status.VIOLATION if is_broken[row] else Status.UNSUPPORTED
        if right[row] < LIKELY and not is_broken[row] and fact in better:
            status = Status.CONTRADICTED
        found.append(Suspect(fact, status, right[row] * ~is_broken[row], better.get(fact)))
    return found


def _alternatives(
    scorer: ConstrainedScorer, doubted: Ints, listed: Ints, right: Floats
) -> dict[int, Alternative]:
    """Find the better value of each listed fact that is doubted, where there is one.

    A wrong fact hides the value that belongs in its place, so new values are sought in a graph
    without the doubted facts of its relation.
    """
    graph, found = scorer.graph, {}
    is_wanted = np.isin(listed, doubted) & np.isin(graph.facts.relations[listed], scorer.relations)
    listed, right = listed[is_wanted], right[is_wanted]
    for relation, at in groups(graph.facts.relations[listed]):
        gone = graph.with_twins(doubted[graph.facts.relations[doubted] == relation]).facts
        rest = scorer.base.without(np.unique(gone))
        checker = scorer.checker.on(rest.graph)
        for fact, own in zip(listed[at].tolist(), right[at], strict=True):
            others = list(_known_values(scorer, fact))
            if not others or max(other.probability for other in others) > own:
                others = others or list(_new_values(scorer, rest, checker, fact))
                if likely := [other for other in others if other.probability >= LIKELY]:
                    found[fact] = max(likely, key=lambda other: other.probability)
    return found


def _known_values(scorer: ConstrainedScorer, fact: int) -> Iterator[Alternative]:
    """Yield the known facts of learned relations that are evidence against a fact."""
    graph = scorer.graph
    for other, place in scorer.objections.rivals(graph.facts.take(np.array([fact]))):
        if (row := graph.facts.take(np.array([other]))).relations[0] in scorer.relations:
            yield Alternative(row, place, scorer.score_recorded(row)[0], True)


def _new_values(
    scorer: ConstrainedScorer, rest: Scorer, checker: ConstraintChecker, fact: int
) -> Iterator[Alternative]:
    """Yield the best new values of each place of a fact.

    If the fact is wrong its query lacks an answer, which is what a candidate's score assumes. So
    that counts, even in a graph that lacks little else, unless the evidence is against the value.
    """
    graph = scorer.graph
    row = graph.facts.take(np.array([fact]))
    arity = graph.schema.arities[row.relations[0]]
    for place in range(arity) if arity > 1 else ():
        codes, scores = rest.shortlist(pattern := Patterns(row, np.array([place])))
        rows = pattern.fill(codes[order := np.argsort(-scores, kind="stable")])
        is_new = ~graph.holds(rows) & ~scorer.refused.holds(rows)
        best = np.flatnonzero(is_new & (checker.violations(rows) == VALID))[:N_TRIED]
        chances = rest.score_facts(rows.take(best))
        chances = np.where(chances < IMPLAUSIBLE, chances, np.maximum(chances, scores[order[best]]))
        for at, chance in zip(best[:, None], chances, strict=True):
            yield Alternative(rows.take(at), place, chance, False)


def doubts(scorer: ConstrainedScorer, suspects: list[Suspect], names: Names) -> list[str]:
    """Say what speaks against each suspect, and for its better value."""
    graph = scorer.graph
    codes = np.array([s.fact for s in suspects], dtype=int)
    own = evidence_on(scorer, graph.facts.take(codes))
    others = (evidence_on(scorer, s.better.row)[0] if s.better else [] for s in suspects)
    texts = [_doubt(graph, *some, names) for some in zip(suspects, own, others, strict=True)]
    said, facts = graph.annotations.provenance, graph.decode(codes)
    return [with_statement(text, fact, said) for text, fact in zip(texts, facts, strict=True)]


def _doubt(
    graph: Graph, suspect: Suspect, own: list[Reason], other: list[Reason], names: Names
) -> str:
    against, better = [reason for reason in own if reason.kind == Kind.AGAINST], suspect.better
    if suspect.status == Status.UNSUPPORTED and not better:
        return summary(own, names)
    lead = "Breaks a constraint" if suspect.status == Status.VIOLATION else "Against"
    parts = [f"{lead}: {reason.text(names)}" for reason in against[:1]]
    if better:
        why = summary([reason for reason in other if reason.kind != Kind.AGAINST], names)
        fact = better.fact(graph)
        if against and against[0].witnesses == [fact]:
            parts.append(f"That one is likelier. {why}")
        else:
            lead = "If it is wrong, then" if suspect.status == Status.UNSUPPORTED else "Instead"
            parts.append(f"{lead}: {fact_text(fact, names)}{' (known)' * better.is_known}. {why}")
    return ". ".join(parts)
