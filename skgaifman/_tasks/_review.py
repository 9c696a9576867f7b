"""Choosing what to ask a curator next, by the verdicts so far."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from skgaifman._graph import Rows, as_table
from skgaifman._tasks._audit import Status
from skgaifman._tasks._findings import decode
from skgaifman._tasks._scored import LIKELY, ScoredRows
from skgaifman._utils.types import Fact, Label, Names

#: A search of the whole graph keeps so many proposals and suspects, and serves so many verdicts.
N_PROPOSALS, N_SUSPECTS, SEARCH_EVERY = 200, 100, 25
#: For variety among them, a relation's proposals past so many give way to other likely ones.
PER_RELATION = 50
MAX_QUERIES = 20_000
#: Among proposals, one question in so many is about a suspect.
SUSPECT_EVERY = 5
N_REJUDGED = 8
#: Answers that can be taken back. Each holds a model, with its own index of the graph.
MAX_UNDO = 20


class Question(NamedTuple):
    """A fact to judge."""

    fact: Fact
    probability: float
    reason: str
    status: str  # a suspect's, or "missing"


class Review:
    """A fitted predictor, and the questions that are left.

    Searching the graph is slow, so it is done now and then. After each verdict, what the last
    search found is scored anew.
    """

    def __init__(
        self,
        model: Any,
        relations: Iterable[Label] | None = None,
        *,
        proposals: bool = True,
        suspects: bool = True,
        min_probability: float = 0.0,
        names: Names = None,
    ) -> None:
        self.model, self.relations, self.names = model, relations, names
        self.proposals, self.suspects, self.min_probability = proposals, suspects, min_probability
        self._passed: list[tuple[Question, Any]] = []  # each with the model before it
        self.verdicts: list[bool | None] = []
        self._proposed: list[Fact] = []
        self._suspected: list[Fact] = []
        self._has_all_suspects = False
        self._searched_at, self._again = -SEARCH_EVERY, list[Question]()

    def next(self) -> Question | None:
        """Return the question to ask now, or None if none is left."""
        if self._again:
            return self._again[-1]
        sources = [self._proposal] * self.proposals + [self._suspect] * self.suspects
        if (len(self._passed) + 1) % SUSPECT_EVERY == 0:
            sources.reverse()
        return next(filter(None, (source() for source in sources)), None)

    def answer(self, question: Question, is_true: bool | None) -> None:
        """Take a verdict. None skips the question."""
        self._passed.append((question, self.model))
        self.verdicts.append(is_true)
        self._again.clear()
        if is_true is not None:
            row = self.model._as_row(question.fact)
            self.model = self.model.with_feedback([row], [int(is_true)])
        if len(self._passed) > MAX_UNDO:
            self._passed[-MAX_UNDO - 1] = self._passed[-MAX_UNDO - 1][0], None

    def undo(self) -> Question | None:
        """Take the last answer back, and ask again. None says that there is none to take back."""
        if not self._passed or self._passed[-1][1] is None:
            return None
        question, self.model = self._passed.pop()
        self.verdicts.pop()
        self._again.append(question)
        return question

    def _open(self, facts: list[Fact]) -> Rows | None:
        passed = {question.fact for question, _ in self._passed}
        facts = [fact for fact in facts if fact not in passed]
        return self.model._graph.encode(as_table(facts)) if facts else None

    def _proposal(self) -> Question | None:
        model, n_passed = self.model, len(self._passed)
        if n_passed >= self._searched_at + SEARCH_EVERY:
            codes = model._relation_codes(self.relations)
            top = N_PROPOSALS + sum(verdict is None for verdict in self.verdicts)
            found = model._likeliest(top, codes, PER_RELATION, True, MAX_QUERIES)
            self._proposed, self._searched_at = decode(model._graph, found.rows), n_passed
        if (rows := self._open(self._proposed)) is not None:
            rows = rows.take(model._is_proposable(rows))
            rows = rows.take(rows.arguments.max(axis=1) < len(model._graph.entities))
            rows, chances = ScoredRows(rows, model._probabilities(rows)).best(1, None)
            if len(chances) and chances[0] >= self.min_probability:
                reason = model._summaries(rows, self.names)[0]
                return Question(decode(model._graph, rows)[0], chances[0], reason, "missing")
        if self._searched_at == n_passed:
            return None
        self._searched_at = -SEARCH_EVERY
        return self._proposal()

    def _suspect(self) -> Question | None:
        """Among proposals, only what the graph speaks against is worth a question."""
        model, graph = self.model, self.model._graph

        if not np.isin(graph.facts.relations, model._relation_codes(self.relations)).any():
            return None

        def audit(top: int, among: Any) -> list[Any]:
            found = model._suspects(self.relations, top, among=among)
            unlikely = (s for s in found if s.probability < LIKELY)
            return [s for s in unlikely if s.status != Status.UNSUPPORTED or not self.proposals]

        passed = {question.fact for question, _ in self._passed}
        if passed.issuperset(self._suspected) and not self._has_all_suspects:
            found = audit(top := N_SUSPECTS + len(passed), None)
            self._suspected = graph.decode(np.array([s.fact for s in found], dtype=np.int64))
            self._has_all_suspects = len(found) < top
        # A verdict may have cleared a suspect, so the next few are judged again.
        while some := [fact for fact in self._suspected if fact not in passed][:N_REJUDGED]:
            if found := audit(1, graph.find(graph.encode(as_table(some)))):
                (fact,) = graph.decode(np.array([found[0].fact]))
                (reason,) = model._doubts(found, self.names)
                return Question(fact, found[0].probability, reason, found[0].status.value)
            self._suspected = [fact for fact in self._suspected if fact not in some]
        return None
