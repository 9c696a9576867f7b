"""A scorer, with the constraints and the verdicts that overrule it."""

from typing import NamedTuple

import numpy as np

from skgaifman._graph import (
    NO_FACT,
    VALID,
    ConstraintChecker,
    FactSet,
    Graph,
    Patterns,
    Rows,
    Table,
    Verdicts,
)
from skgaifman._tasks._feedback import Feedback
from skgaifman._tasks._objections import Objections
from skgaifman._tasks._recorded import RecordedChances
from skgaifman._tasks._scorer import Scorer
from skgaifman._utils.types import Flags, Floats, Ints

#: The score of a candidate that breaks a constraint, which is below any other.
BARRED = -2.0


class Knowledge(NamedTuple):
    """What is known of one graph beside its facts."""

    checker: ConstraintChecker
    objections: Objections
    feedback: Feedback
    recorded: RecordedChances
    refused: FactSet  # rejected facts, and the false rows of ``fit``: they hold on any graph
    judged: FactSet  # facts that a curator accepted or confirmed

    @classmethod
    def of(
        cls, graph: Graph, checker: ConstraintChecker, verdicts: Verdicts, zeros: Table | None
    ) -> "Knowledge":
        """``zeros`` are those false rows of ``fit`` that the model has not learned from."""
        sets = (FactSet(table, graph) for table in (verdicts.false, verdicts.true))
        feedback = Feedback(graph, verdicts, zeros)
        return cls(checker, Objections(graph, checker), feedback, RecordedChances(), *sets)


class ConstrainedScorer:
    """What the tasks are given. Every probability that a user sees comes from here."""

    def __init__(self, base: Scorer, relations: list[int], knowledge: Knowledge) -> None:
        """``relations`` are those that were learned, rising."""
        self.base, self.graph, self.relations = base, base.graph, relations
        self.checker, self.objections, self.feedback, self._recorded, self.refused, self.judged = (
            knowledge
        )

    def is_recorded(self, rows: Rows) -> Flags:
        """Tell which rows the graph states."""
        return (self.graph.find(rows) != NO_FACT) & ~self.base.follows(rows)

    def is_proposable(self, rows: Rows) -> Flags:
        """Tell which rows are neither known to be true or false, nor break a constraint."""
        is_known = self.graph.holds(rows) & ~self.base.follows(rows)
        owners, _ = self.graph.find_twins(rows)
        is_known[owners[np.isin(rows.relations[owners], list(self.checker.symmetric))]] = True
        return ~is_known & ~self.refused.holds(rows) & (self.checker.violations(rows) == VALID)

    def score_facts(self, rows: Rows) -> Floats:
        """Return the probability of each row, if the graph did not record it."""
        return self.corrected(rows, self.base.score_facts(rows))

    def corrected(self, rows: Rows, probabilities: Floats) -> Floats:
        """Apply the constraints and the verdicts to the model's own probabilities."""
        plain = probabilities * (self.checker.violations(rows) == VALID)
        corrected = self.feedback.corrected(self.base, rows, plain)
        return np.where(self.base.follows(rows), plain, corrected)

    def score_recorded(self, rows: Rows, roughly: bool = False) -> Floats:
        """Return the chance that recorded rows are right, by the evidence alone.

        ``roughly`` takes less time where the scorer has a way to.
        """
        return self._recorded(self.base, self.checker, self.relations, rows, roughly)

    def probabilities(self, rows: Rows) -> Floats:
        """Return the chance that each row is true, given whether the graph records it."""
        found, is_recorded = np.empty(len(rows.relations)), self.is_recorded(rows)
        is_recorded &= np.isin(rows.relations, self.relations)
        found[~is_recorded] = self.score_facts(rows.take(~is_recorded))
        if is_recorded.any():
            own = rows.take(is_recorded)
            right = np.where(self.judged.holds(own), 1, self.score_recorded(own))
            found[is_recorded] = right * (self.checker.violations(own) == VALID)
        return found

    def score_patterns(self, patterns: Patterns, candidates: Ints) -> Floats:
        """Return the score of each candidate in each pattern."""
        scores = self.base.score_patterns(patterns, candidates)
        for row in range(len(scores)) if self.checker or self.feedback.has_verdicts else ():
            pattern = patterns.take(slice(row, row + 1))
            scores[row, self.checker.violations(pattern.fill(candidates)) != VALID] = BARRED
            scores[row] = self.corrected_scores(pattern, candidates, scores[row])
        return scores

    def corrected_scores(self, pattern: Patterns, candidates: Ints, scores: Floats) -> Floats:
        """Apply the verdicts to those of one pattern's scores that are chances.

        The false rows of ``fit`` alone do not change the order of candidates.
        """
        is_chance, scores = (scores > 0) & (scores < 1), scores.copy()
        if self.feedback.has_verdicts and is_chance.any():
            rows = pattern.fill(candidates[is_chance])
            scores[is_chance] = self.feedback.corrected(self.base, rows, scores[is_chance])
        return scores
