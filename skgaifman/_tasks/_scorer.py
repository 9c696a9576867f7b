"""All that the tasks need of a model."""

from typing import Protocol

import numpy as np
from scipy import sparse

from skgaifman._graph import ConstraintChecker, Graph, Patterns, Rows
from skgaifman._tasks._outliers import chances_by_rank
from skgaifman._tasks._reason import Reason
from skgaifman._tasks._scored import ScoredRows
from skgaifman._utils.types import Flags, Floats, Ints


class Scorer(Protocol):
    """A fitted model on one graph. It never changes, and rows are in that graph's codes.

    No row sees its own fact. A class that derives from this gets the methods that have a body.
    """

    @property
    def graph(self) -> Graph:
        """The graph that is asked."""

    def score_facts(self, rows: Rows) -> Floats:
        """Return the probability of each row, if the graph did not record it."""

    def score_patterns(self, patterns: Patterns, candidates: Ints) -> Floats:
        """Return the score of each candidate in each pattern. Higher is likelier."""

    def propose(
        self, relations: list[int], max_queries: int, keep: int | None, checker: ConstraintChecker
    ) -> list[ScoredRows]:
        """Return new rows with rough probabilities, in parts of at most ``keep`` valid ones."""

    def without(self, facts: Ints) -> "Scorer":
        """Return the scorer of the graph without some facts, under the same codes."""

    def score_recorded(self, rows: Rows) -> Floats:
        """Return the chance that each recorded row is right, if ``ERROR_SHARE`` of all are not."""
        return chances_by_rank(self.graph, self.score_facts, rows)

    def rough(self) -> "Scorer":
        """Return a scorer that is quicker and less exact, to screen many rows; or this one."""
        return self

    def shortlist(self, pattern: Patterns) -> tuple[Ints, Floats]:
        """Return the rising codes of some entities, the best answers among them, and scores."""
        everyone = np.arange(len(self.graph.entities), dtype=np.int32)
        return everyone, self.score_patterns(pattern, everyone)[0]

    def score_answers(self, pattern: Patterns, answers: Ints, scores: Floats) -> Floats:
        """Return `score_facts` for some answers to one pattern, which have the given scores."""
        return self.score_facts(pattern.fill(answers))

    def reasons(self, rows: Rows, top: int | None) -> list[list[Reason]]:
        """Return the ``top`` reasons for each row, or a few more. 0 asks for enough to sum up."""
        return [[] for _ in rows.relations]

    def signatures(self, rows: Rows) -> sparse.csr_matrix:
        """Return the evidence that each row of one relation rests on, as a vector of length <= 1.

        The product of two rows' vectors says how far a verdict on one bears on the other.
        """
        return sparse.csr_matrix((len(rows.relations), 0))

    def follows(self, rows: Rows) -> Flags:
        """Tell which rows are in the graph only because a program entails them."""
        return np.zeros(len(rows.relations), dtype=bool)
