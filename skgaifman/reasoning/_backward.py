"""Backward chaining with tabling: each subgoal is solved once, and its answers are shared."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import NamedTuple, TypeAlias

from skgaifman._graph import UNKNOWN, CodedRule, Literal
from skgaifman._utils.types import Fact
from skgaifman.logic import AUXILIARY, ProgramError, Statement
from skgaifman.reasoning._proof import Proof
from skgaifman.reasoning._relations import FREE, Relations, Row, RowIndex

#: These take about 1 GB.
MAX_STEPS = 3_000_000
#: One fact's CPU time, for each step of the limit. A step with many tests takes several times that.
SECONDS_PER_STEP = 4e-6
#: The clock is read once in so many steps: a prime, so that no regular search keeps missing it.
STEPS_PER_LOOK = 1009

Binding: TypeAlias = dict[int, int]


@dataclass
class _Table:
    """The answers to one goal so far, and the rules that wait for more."""

    answers: dict[Row, None]
    consumers: list[tuple["_State", Literal]] = field(default_factory=list)


class _State(NamedTuple):
    """A rule that is part of the way through its body."""

    table: _Table
    rule: CodedRule
    binding: Binding
    left: tuple[Literal, ...]
    confidence: float = 1.0  # of its weakest premise so far


class Prover:
    """Proves facts one at a time. What it found for one serves the next."""

    def __init__(
        self, graph: Relations, rules: Sequence[Statement], max_size: int = MAX_STEPS
    ) -> None:
        self._graph, self._database, self._max_size = graph, graph.under(rules), max_size
        self._labels, self._levels = self._database.labels(), self._database.levels()
        self._indexes = {name: RowIndex(rows) for name, rows in self._database.given.items()}
        self._confidence: dict[tuple[str, Row], float] = {
            (name, tuple(row)): own
            for name, sure in self._database.confidence.items()
            for row, own in zip(self._database.given[name].tolist(), sure.tolist(), strict=True)
        }
        self._seconds, self._deadline = SECONDS_PER_STEP * max(max_size, MAX_STEPS), 0.0
        self._forget()

    def _forget(self) -> None:
        self._size = 0
        self._tables: dict[Literal, _Table] = {}
        # Lower strata go first, so that a negated goal can be completed alone. Then the surest
        # go first, so that a fact's first derivation is its best, and then those nearest the end.
        self._agenda: list[tuple[int, float, int, int, _State]] = []
        # A fact's first derivation uses only earlier facts, so proofs have no cycles.
        self._reasons: dict[Literal, _State] = {}

    def holds(self, fact: Fact) -> bool:
        """Tell whether a fact is given or follows."""
        if self._size > self._max_size // 2:  # what earlier facts left must not use up the limit
            self._forget()
        if (goal := self._goal(fact)) is not None:
            self._deadline = time.thread_time() + self._seconds
            return self._solve(goal)
        rows = self._graph.rows.get(str(fact[1]))
        row = self._graph.entities.encode([fact[0], *fact[2:]])
        return rows is not None and rows.shape[1] == len(row) and bool((rows == row).all(1).any())

    def prove(self, fact: Fact) -> Proof | None:
        """Return a fact's proof, if it has one."""
        if not self.holds(fact):
            return None
        if (goal := self._goal(fact)) is None:
            return Proof(tuple(fact))
        proofs: dict[Literal, Proof] = {}
        stack = [goal]
        while stack:  # a proof can be deeper than Python's stack
            if (reason := self._reasons.get(step := stack[-1])) is None:
                proofs[stack.pop()] = Proof(self._decoded(step))
                continue
            _, rule, binding, *_ = reason
            premises = [_bound(literal, binding) for literal in rule.positive]
            if missing := [premise for premise in premises if premise not in proofs]:
                stack.extend(missing)
                continue
            below = [proofs[premise] for premise in premises]
            below += [Proof(self._decoded(_bound(n, binding)), negated=True) for n in rule.negative]
            proof = Proof(self._decoded(step), str(rule.source), tuple(below))
            proofs.setdefault(stack.pop(), proof if rule.source else below[0])
        return proofs[goal]

    def _goal(self, fact: Fact) -> Literal | None:
        """Code a fact, unless the rules cannot be about it."""
        name, labels = str(fact[1]), [fact[0], *fact[2:]]
        codes = zip(labels, self._graph.entities.encode(labels).tolist(), strict=True)
        terms = [self._database.constants.get(str(label), code) for label, code in codes]
        given = self._database.given.get(name)
        if given is None or UNKNOWN in terms or len(terms) != given.shape[1]:
            return None
        return Literal(name, tuple(terms))

    def _decoded(self, goal: Literal) -> Fact:
        head, *rest = (... if t == FREE else self._labels[t] for t in goal.terms)
        name = goal.relation.partition(AUXILIARY)[0]
        return head, self._graph.labels.get(name, name), *rest

    def _solve(self, goal: Literal) -> bool:
        """Work until a goal has an answer, or nothing is left to do at its stratum or below."""
        if not self._database.rules.get(goal.relation):
            return bool(self._given(goal))
        table, level = self._table(goal), self._levels[goal.relation]
        while not table.answers and self._agenda and self._agenda[0][0] <= level:
            *_, number, state = heappop(self._agenda)
            if not number % STEPS_PER_LOOK and time.thread_time() > self._deadline:
                raise _past(f"{self._seconds:.0f} seconds", state.rule)
            self._advance(state)
        return bool(table.answers)

    def _table(self, goal: Literal) -> _Table:
        if goal not in self._tables:
            table = self._tables[goal] = _Table(dict.fromkeys(self._given(goal)))
            for rule in self._database.rules[goal.relation]:
                self._resume(_State(table, rule, {}, rule.positive), rule.head, [goal.terms])
        return self._tables[goal]

    def _given(self, goal: Literal) -> list[Row]:
        return self._indexes[goal.relation].find(goal.terms)

    def _resume(self, state: _State, literal: Literal, rows: Iterable[Row]) -> None:
        """Schedule the rule to go on with each row that matches one of its literals."""
        table, rule, before, left, so_far = state
        level = self._levels[rule.head.relation]
        for row in rows:
            self._size += 1
            binding = dict(before)
            if all(
                value == FREE or value == (term if term >= 0 else binding.setdefault(term, value))
                for term, value in zip(literal.terms, row, strict=True)
            ):
                sure = min(so_far, self._confidence.get((literal.relation, row), 1))
                later = _State(table, rule, binding, left, sure)
                heappush(self._agenda, (level, -sure, len(left), self._size, later))
        if self._size > self._max_size:
            raise _past(f"{self._max_size:,} steps", rule)

    def _advance(self, state: _State) -> None:
        _, _, binding, left, _ = state
        if not left:
            self._conclude(state)
            return
        goals = [_bound(literal, binding) for literal in left]
        # Tests first, and cross products last. Otherwise the rule's own order holds.
        at = min(range(len(left)), key=lambda n: (FREE in goals[n].terms, max(goals[n].terms) < 0))
        rest = state._replace(left=left[:at] + left[at + 1 :])
        if self._database.rules.get(left[at].relation):
            called = self._table(goals[at])
            called.consumers.append((rest, left[at]))
            self._resume(rest, left[at], called.answers)
        else:
            self._resume(rest, left[at], self._given(goals[at]))

    def _conclude(self, state: _State) -> None:
        table, rule, binding, *_ = state
        fact = _bound(rule.head, binding)
        if (
            fact.terms in table.answers
            or any(binding.get(a, a) == binding.get(b, b) for a, b in rule.unequal)
            or any(self._solve(_bound(literal, binding)) for literal in rule.negative)
        ):
            return
        table.answers[fact.terms] = None
        self._reasons.setdefault(fact, state)
        if state.confidence < 1:
            self._confidence.setdefault(fact, state.confidence)
        for consumer, literal in table.consumers:
            self._resume(consumer, literal, [fact.terms])


def _past(limit: str, rule: CodedRule) -> ProgramError:
    return ProgramError(
        f"The search for a proof goes past the limit of {limit}, at "
        f"{rule.head.relation.partition(AUXILIARY)[0]!r}. Restrict its rules, or raise `max_size`."
    )


def _bound(literal: Literal, binding: Binding) -> Literal:
    terms = tuple([term if term >= 0 else binding.get(term, FREE) for term in literal.terms])
    return Literal(literal.relation, terms)
