"""Asking a curator about duplicates, before the questions about facts."""

from collections.abc import Callable
from typing import Any

from skgaifman._graph import SAME_AS, KnowledgeBase, graph_of, pairs_apart, table_of
from skgaifman._tasks._review import Question, Review
from skgaifman._tasks.duplicates._duplicates import find_duplicates
from skgaifman._utils.types import Label, Names

#: The pairs of one run. The next run sees the merged graph, and goes on.
MAX_PAIRS = 1000


class PairReview:
    """Asks about pairs, and ``then`` about the facts of the graph that the answers have merged.

    It has the methods of `Review`. A pair that follows from earlier answers is not asked.
    """

    def __init__(
        self,
        facts: KnowledgeBase,
        min_probability: float,
        names: Names,
        then: Callable[[], Review[Any]] | None,
    ) -> None:
        self.names, self._then = names, then
        found = find_duplicates(graph_of(facts), MAX_PAIRS, names, min_probability)
        self._pairs = [
            Question((row.entity, SAME_AS, row.duplicate), row.probability, row.reason, "duplicate")
            for row in found.itertuples()
        ]
        self._apart = pairs_apart(table_of(facts).annotations)
        self._answers: dict[Question, bool | None] = {}
        self._rest: Review[Any] | None = None

    @property
    def verdicts(self) -> list[bool | None]:
        """The answers so far."""
        return [*self._answers.values(), *(self._rest.verdicts if self._rest else ())]

    def next(self) -> Question | None:
        """Return the question to ask now, or None if none is left."""
        if self._rest is None:
            if (question := self._next_pair()) or self._then is None:
                return question
            self._rest = self._then()
        return self._rest.next()

    def answer(self, question: Question, is_true: bool | None) -> None:
        """Take a verdict. None skips the question."""
        if self._rest is None:
            self._answers[question] = is_true
        else:
            self._rest.answer(question, is_true)

    def undo(self) -> Question | None:
        """Take the last answer back. None says that there is none to take back."""
        if self._rest and (self._rest.verdicts or not self._answers):
            return self._rest.undo()
        self._rest = None  # the graph may be another one now
        return self._answers.popitem()[0] if self._answers else None

    def _next_pair(self) -> Question | None:
        clusters: dict[Label, frozenset[Label]] = {}

        def joined(pair: tuple[Label, ...]) -> frozenset[Label]:
            return frozenset().union(*(clusters.get(entity, [entity]) for entity in pair))

        for pair in (q.fact[::2] for q, is_true in self._answers.items() if is_true):
            clusters |= dict.fromkeys(both := joined(pair), both)
        apart = [q.fact[::2] for q, is_true in self._answers.items() if is_true is False]
        for question in (question for question in self._pairs if question not in self._answers):
            a, b = question.fact[::2]
            is_denied = any(map(joined((a, b)).issuperset, self._apart + apart))
            if b not in clusters.get(a, ()) and not is_denied:
                return question
        return None
