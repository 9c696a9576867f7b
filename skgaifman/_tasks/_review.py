"""Choosing what to ask a curator next, by the verdicts so far."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from skgaifman._graph import Rows, as_table, twin_groups
from skgaifman._tasks._audit import Suspect, doubts, find_suspects
from skgaifman._tasks._complete import likeliest
from skgaifman._tasks._constrained import ConstrainedScorer
from skgaifman._tasks._explain import summaries
from skgaifman._tasks._findings import decode
from skgaifman._tasks._scored import LIKELY, ScoredRows
from skgaifman._utils.types import Fact, Ints, Names

#: A search of the whole graph keeps so many proposals and suspects, and serves so many verdicts.
N_PROPOSALS, N_SUSPECTS, SEARCH_EVERY = 200, 100, 25
#: Among proposals, one question in so many is about a suspect.
SUSPECT_EVERY = 5
N_REJUDGED = 8
#: Answers that can be taken back. Each holds a model, with its own index of the graph.
MAX_UNDO = 20

Model = TypeVar("Model")


class Question(NamedTuple):
    """A fact to judge."""

    fact: Fact
    probability: float
    reason: str
    status: str  # a suspect's, or "missing"


class Review(Generic[Model]):
    """A fitted model, and the questions that are left.

    Searching the graph is slow, so it is done now and then. After each verdict, what the last
    search found is scored anew.
    """

    def __init__(
        self,
        model: Model,
        scorer_of: Callable[[Model], ConstrainedScorer],
        tell: Callable[[Model, Fact, bool], Model],
        relations: list[int] | None = None,
        *,
        proposals: bool = True,
        suspects: bool = True,
        min_probability: float = 0.0,
        names: Names = None,
    ) -> None:
        """``tell`` returns a model that has taken in one verdict."""
        self.model, self._scorer_of, self._tell = model, scorer_of, tell
        self.relations, self.names = relations, names
        self.proposals, self.suspects, self.min_probability = proposals, suspects, min_probability
        self._passed: list[tuple[Question, Model | None]] = []  # each with the model before it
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
            self.model = self._tell(self.model, question.fact, is_true)
        if len(self._passed) > MAX_UNDO:
            self._passed[-MAX_UNDO - 1] = self._passed[-MAX_UNDO - 1][0], None

    def undo(self) -> Question | None:
        """Take the last answer back, and ask again. None says that there is none to take back."""
        if not self._passed or (before := self._passed[-1][1]) is None:
            return None
        question, self.model = self._passed.pop()[0], before
        self.verdicts.pop()
        self._again.append(question)
        return question

    def _open(self, scorer: ConstrainedScorer, facts: list[Fact]) -> tuple[Rows, Ints]:
        """Code some facts, and find those that were not asked about, in any of their forms."""
        rows = scorer.graph.encode(as_table([*facts, *(q.fact for q, _ in self._passed)]))
        units = twin_groups(rows.relations, rows.arguments, scorer.graph.twins)
        passed = {question.fact for question, _ in self._passed}
        is_open = ~np.isin(units[: len(facts)], units[len(facts) :])
        return rows, np.flatnonzero(is_open & [fact not in passed for fact in facts])

    def _proposal(self) -> Question | None:
        scorer, n_passed = self._scorer_of(self.model), len(self._passed)
        if n_passed >= self._searched_at + SEARCH_EVERY:
            top = N_PROPOSALS + sum(verdict is None for verdict in self.verdicts)
            found = likeliest(scorer, top, self.relations or scorer.relations)
            self._proposed, self._searched_at = decode(scorer.graph, found.rows), n_passed
        if self._proposed:
            rows, at = self._open(scorer, self._proposed)
            rows = rows.take(at[scorer.is_proposable(rows.take(at))])
            rows = rows.take(rows.arguments.max(axis=1) < len(scorer.graph.entities))
            rows, chances = ScoredRows(rows, scorer.score_facts(rows)).best(1, None)
            if len(chances) and chances[0] >= self.min_probability:
                reason = summaries(scorer, rows, self.names)[0]
                return Question(decode(scorer.graph, rows)[0], chances[0], reason, "missing")
        if self._searched_at == n_passed:
            return None
        self._searched_at = -SEARCH_EVERY
        return self._proposal()

    def _suspect(self) -> Question | None:
        """Among proposals, only a fact that is likely wrong is worth a question."""
        scorer = self._scorer_of(self.model)
        graph, passed = scorer.graph, {question.fact for question, _ in self._passed}
        if not np.isin(graph.facts.relations, self.relations or scorer.relations).any():
            return None

        def audit(top: int, among: Ints | None) -> list[Suspect]:
            found = find_suspects(scorer, top, self.relations, among=among)
            return [s for s in found if s.probability < LIKELY or not self.proposals]

        if passed.issuperset(self._suspected) and not self._has_all_suspects:
            found = audit(top := N_SUSPECTS + len(passed), None)
            self._suspected = graph.decode(np.array([s.fact for s in found], dtype=np.int64))
            self._has_all_suspects = len(found) < top
        # A verdict may have cleared a suspect, so the next few are judged again.
        while some := [fact for fact in self._suspected if fact not in passed][:N_REJUDGED]:
            known = graph.find(graph.encode(as_table(some)))
            if (known >= 0).any() and (found := audit(1, known[known >= 0])):
                (fact,) = graph.decode(np.array([found[0].fact]))
                (reason,) = doubts(scorer, found, self.names)
                return Question(fact, found[0].probability, reason, found[0].status.value)
            self._suspected = [fact for fact in self._suspected if fact not in some]
        return None
