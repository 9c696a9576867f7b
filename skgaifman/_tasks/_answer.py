"""Answering a formula over known and predicted facts, by beam search over its variables."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from heapq import nlargest
from itertools import islice
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from skgaifman._graph import (
    Graph,
    KnowledgeBase,
    Signature,
    arity_of,
    as_table,
    encode_patterns,
    graph_of,
    parse_rows,
    select,
    table_of,
)
from skgaifman._tasks._constrained import ConstrainedScorer
from skgaifman._tasks._rank import scored_candidates
from skgaifman._utils.types import Fact
from skgaifman.logic import (
    And,
    Atom,
    Clause,
    Constant,
    Equals,
    Formula,
    FormulaError,
    Not,
    Term,
    Variable,
    clauses,
    constants_of,
    parse,
    variable,
)
from skgaifman.reasoning import FREE, Relations, Row, RowIndex, Witness

#: For each query that the model may rank in one step: the whole facts that it may judge, and the
#: uncertain bindings that go on. Those cost little, since they may follow known facts alone.
FACTS_PER_QUERY, BINDINGS_PER_QUERY = 8, 32
#: Of the facts that one step proposes, so many are judged for each entity that it keeps. An
#: entity costs a walk, and one more fact of it only a pass through the net.
FACTS_PER_ENTITY = 3
#: A pattern's list is longer by this, since known facts may give some of its entities already.
MAX_SETTLED = 200
#: Bindings by known facts are never dropped, so a search has a limit, which a wider beam than the
#: usual one raises. A binding is a step, and the model's work counts by what it costs.
MAX_STEPS, USUAL_BEAM, STEPS_PER_FACT, STEPS_PER_QUERY = 1_000_000, 32, 15, 500

#: A relation's name, and entity codes.
_Goal = tuple[str, Row]


class _Way(NamedTuple):
    """Some variables' entities, and the facts that the atoms among them state."""

    probability: float
    binding: dict[Term, int]
    goals: tuple[_Goal, ...] = ()


def answer(
    scorer: ConstrainedScorer,
    graph: KnowledgeBase,
    formula: str | Formula,
    top: int | None,
    beam: int,
    include_known: bool,
) -> pd.DataFrame:
    """Return the likeliest tuples of which a formula holds. ``graph`` has the stated facts."""
    formula = parse(formula)
    known = known_answers(graph, formula, beam)
    places = [Variable(variable(place)) for place in range(arity_of(formula))]
    signature = Signature(table_of(graph).schema, table_of(graph).annotations.types.names.labels)
    oracle = _Oracle(scorer, graph)
    oracle.steps_left = _max_steps(beam)
    start = _Way(
        1.0, {Constant(name): oracle.entities.read(name) for name in constants_of(formula)}
    )

    def row(way: _Way) -> tuple[Any, ...]:
        return tuple(oracle.entities.labels[way.binding[place]] for place in places)

    search = _Search(
        oracle, beam, (lambda way: True) if include_known else lambda w: row(w) not in known
    )
    found = search.best(signature.normalize(formula), start, places, top)
    found.sort(key=lambda way: (-way.probability, row(way) not in known))
    columns: dict[str, Any] = {
        place.name: pd.Series([row(way)[n] for way in found], dtype=object)
        for n, place in enumerate(places)
    }
    columns["probability"] = np.array([way.probability for way in found], dtype=float)
    columns["known"] = np.array([row(way) in known for way in found], dtype=bool)
    witnesses = [list(map(oracle.witness, way.goals)) for way in found]
    return pd.DataFrame(columns | {"witnesses": pd.Series(witnesses, dtype=object)})


def known_answers(graph: KnowledgeBase, formula: Formula, beam: int) -> set[tuple[Any, ...]]:
    """Check a question's names and size, which needs no model, and return what `select` gives."""
    signature = Signature(table_of(graph).schema, table_of(graph).annotations.types.names.labels)
    for atoms, conditions in clauses(signature.normalize(formula)):
        tied = And((*atoms, *(part for part in conditions if isinstance(part, Equals))))
        loose = And(conditions).free_variables - tied.free_variables
        if len(graph.entities) ** len(loose) > _max_steps(beam):
            raise FormulaError(
                f"{len(loose)} variable(s) of the question stand in no positive atom, so each "
                f"ranges over all {len(graph.entities):,} entities: more than the limit of "
                f"{_max_steps(beam):,} combinations. Restrict them with an atom."
            )
    return set(map(tuple, graph.entities[select(graph_of(graph), formula, _max_steps(beam))]))


def _max_steps(beam: int) -> int:
    return MAX_STEPS * max(beam, USUAL_BEAM) // USUAL_BEAM


class _Known:
    """A graph's facts and types, indexed as questions need them."""

    def __init__(self, facts: KnowledgeBase) -> None:
        self.relations = relations = Relations(facts)
        # As in `select`, an entity that has a type but no fact is no answer.
        self.everyone = relations.entities.encode(facts.entities)
        self.indexes = {
            name: RowIndex(rows[np.isin(rows[:, 0], self.everyone)])
            for name, rows in relations.rows.items()
        }


#: Indexing takes longer than a question does, so it lasts as long as the graph.
_KNOWN = WeakKeyDictionary[Graph, _Known]()


class _Oracle:
    """The known facts, and the model's probabilities for others, each asked for once."""

    steps_left = MAX_STEPS

    def __init__(self, scorer: ConstrainedScorer, facts: KnowledgeBase) -> None:
        if (known := _KNOWN.get(graph_of(facts))) is None:
            known = _KNOWN[graph_of(facts)] = _Known(facts)
        self._scorer, self._known, self.everyone = scorer, known.indexes, known.everyone
        self.entities, self._labels = known.relations.entities, known.relations.labels
        learned = scorer.graph.schema.relations.labels[scorer.relations]
        self._learned = known.relations.stated.intersection(map(str, learned))
        self._ranked: dict[_Goal, dict[int, float]] = {}
        self._chances: dict[_Goal, float] = {}

    def spend(self, steps: int) -> None:
        """Count work against the limit, before it is done."""
        self.steps_left -= steps
        if self.steps_left < 0:
            raise FormulaError(
                "The question can be matched in too many ways to search. Name an entity in it, "
                "use select for the known answers, or raise `beam`, which raises the limit."
            )

    def known(self, goal: _Goal) -> list[Row]:
        return self._known[goal[0]].find(goal[1])

    def probability(self, goal: _Goal) -> float:
        return 1.0 if self.known(goal) else self._chances.get(goal, 0.0)

    def witness(self, goal: _Goal) -> Witness:
        return Witness(self._fact(goal), self.probability(goal), bool(self.known(goal)))

    def propose(
        self, goals: dict[_Goal, float], limit: int, n: int, are_rivals: bool
    ) -> dict[_Goal, list[Row]]:
        """Fill the one blank of the first goals with ``n`` entities in all, and judge those facts.

        Each goal has the probability of what leads to it, likeliest first. If they ``are_rivals``,
        only the best way to an entity counts. Entities are chosen by score, which costs one walk
        for a goal, where a probability costs one for each entity.
        """
        asked = [g for g in goals if g[0] in self._learned and g[1].count(FREE) == 1]
        settled: dict[int, float] = {}  # how likely an entity is by a known fact
        for goal in asked if are_rivals else ():
            for row in self.known(goal):
                settled.setdefault(row[goal[1].index(FREE)], goals[goal])
        best: dict[int, float] = {}
        offers: list[tuple[float, int, _Goal]] = []
        for goal in asked[:limit]:
            if len(best) >= n and nlargest(n, best.values())[-1] >= goals[goal]:
                break
            scores = self._rank(goal, n).items()
            for code, score in islice((s for s in scores if settled.get(s[0], 0) < goals[goal]), n):
                offers.append((promise := goals[goal] * score, code, goal))
                best[code] = max(promise, best.get(code, promise))
        kept = set(nlargest(n, best, key=best.__getitem__))
        offers = sorted((o for o in offers if o[1] in kept), key=lambda offer: -offer[0])
        found: dict[_Goal, list[Row]] = defaultdict(list)
        for at, (promise, code, goal) in enumerate(offers):
            if at < FACTS_PER_ENTITY * n or promise == best[code]:
                found[goal].append(tuple([code if term == FREE else term for term in goal[1]]))
        self.judge((goal[0], row) for goal, rows in found.items() for row in rows)
        return found

    def _rank(self, goal: _Goal, n: int) -> dict[int, float]:
        """Return the best entities for a blank, with their scores."""
        if goal not in self._ranked:
            self.spend(STEPS_PER_QUERY)
            pattern = parse_rows([self._fact(goal)], None, "pattern", blanks=True)
            coded, _ = encode_patterns(graph := self._scorer.graph, pattern, None)
            codes, scores = scored_candidates(self._scorer, coded, n)
            scores = self._scorer.corrected_scores(coded, codes, scores)
            best = np.argsort(-scores, kind="stable")[: n + MAX_SETTLED]
            codes = self.entities.encode(graph.entities.labels[codes[best]])
            self._ranked[goal] = dict(zip(codes.tolist(), scores[best].tolist(), strict=True))
        return self._ranked[goal]

    def judge(self, goals: Iterable[_Goal], limit: int | None = None) -> None:
        """Have the model judge the first whole facts that it has not yet."""
        new = (g for g in dict.fromkeys(goals) if g[0] in self._learned and g not in self._chances)
        if asked := list(islice((goal for goal in new if not self.known(goal)), limit)):
            self.spend(STEPS_PER_FACT * len(asked))
            rows = self._scorer.graph.encode(as_table(list(map(self._fact, asked))))
            self._chances.update(zip(asked, self._scorer.score_facts(rows).tolist(), strict=True))

    def _fact(self, goal: _Goal) -> Fact:
        head, *rest = (... if code == FREE else self.entities.labels[code] for code in goal[1])
        return head, self._labels[goal[0]], *rest


class _Search:
    """A conjunction multiplies, `exists` and `|` take the best, and `~` takes the complement."""

    def __init__(self, oracle: _Oracle, beam: int, is_wanted: Any = lambda way: True) -> None:
        self.oracle, self.beam, self.is_wanted = oracle, beam, is_wanted

    def best(
        self, formula: Formula, start: _Way, places: list[Variable], top: int | None
    ) -> list[_Way]:
        """Return the best way for each of the best tuples of entities at some variables."""
        found: list[_Way] = []
        for clause in clauses(formula):
            self.oracle.spend(STEPS_PER_FACT)
            ways = filter(self.is_wanted, self._matched(clause, start, places, top))
            denied = [part.children[0] for part in clause.conditions if _is_denial(part)]
            found += self._denying(denied, ways, places, top)
        return _best_of_each(found, places)[:top]

    def _matched(
        self, clause: Clause, start: _Way, places: list[Variable], top: int | None
    ) -> list[_Way]:
        """Bind one variable at a time, and weigh each atom once it has no blank."""
        kept = {*places, *(Variable(n) for part in clause.conditions for n in part.free_variables)}
        tests = [part for part in clause.conditions if not _is_denial(part)]
        ways, atoms = [start], list(clause.atoms)
        while ways:
            bound = ways[0].binding.keys()
            whole = [atom for atom in atoms if bound >= set(atom.terms)]
            atoms = [atom for atom in atoms if atom not in whole]
            needed = kept.union(*(atom.terms for atom in atoms))
            free = sorted(needed - bound, key=str)
            ways = self._weighed([way for way in ways if _passes(way, tests)], whole)
            ways = _best_of_each(ways, [term for term in bound if term in needed])
            if not free or not ways:
                break
            n_certain = sum(way.probability == 1 for way in ways)
            ways = ways[: n_certain + BINDINGS_PER_QUERY * self.beam]
            term = max(free, key=lambda term: _readiness(term, atoms, tests, bound))
            n = max(self.beam, top or FACTS_PER_QUERY * self.beam) if term in places else self.beam
            later = kept.union(*(a.terms for a in atoms if not bound >= set(a.terms) - {term}))
            ways = list(self._bind(term, n, ways, atoms, tests, later.isdisjoint(bound)))
        return ways

    def _bind(
        self,
        term: Term,
        n: int,
        ways: list[_Way],
        atoms: list[Atom],
        tests: list[Formula],
        is_alone: bool,
    ) -> Iterator[_Way]:
        """Try the entities that any atom proposes, since any atom may be the known one.

        An atom proposes ``n`` entities. ``term`` ``is_alone`` if no earlier term is needed later.
        """
        bound = ways[0].binding.keys()
        sources = [atom for atom in atoms if term in atom.terms]
        sources = [atom for atom in sources if bound & set(atom.terms)] or sources
        equal = _equal_to(term, tests, bound)
        proposed: dict[_Goal, list[Row]] = {}
        for atom in () if equal else sources:
            goals: dict[_Goal, float] = {}
            for way in ways:
                goals.setdefault(_goal(atom, way), way.probability)
            proposed |= self.oracle.propose(goals, self.beam, n, is_alone and len(sources) == 1)
        for way in ways:
            values: Any = [way.binding[equal[0]]] if equal else self.oracle.everyone
            if sources and not equal:
                values = dict.fromkeys(
                    row[atom.terms.index(term)]
                    for atom in sources
                    for goal in [_goal(atom, way)]
                    for row in self.oracle.known(goal) + proposed.get(goal, [])
                )
            self.oracle.spend(len(values))
            yield from (way._replace(binding=way.binding | {term: int(v)}) for v in values)

    def _weighed(self, ways: list[_Way], atoms: list[Atom]) -> list[_Way]:
        goals = (_goal(atom, way) for way in ways for atom in atoms)
        self.oracle.judge(goals, FACTS_PER_QUERY * self.beam)
        found = []
        for way in ways:
            probability, binding, stated = way
            for goal in (_goal(atom, way) for atom in atoms):
                if goal not in stated:  # a fact that is needed twice is no less likely
                    probability, stated = (
                        probability * self.oracle.probability(goal),
                        (*stated, goal),
                    )
            if probability > 0:
                found.append(_Way(probability, binding, stated))
        return found

    def _denying(
        self, denied: list[Formula], ways: Iterator[_Way], places: list[Variable], top: int | None
    ) -> list[_Way]:
        """Apply negations, best way first, until none that is left could reach the top."""
        if not denied:
            return list(ways)
        found: list[_Way] = []
        inner, size = _Search(self.oracle, self.beam), self.beam
        while batch := list(islice(ways, size)):
            if top and len(found) >= top and found[top - 1].probability >= batch[0].probability:
                break
            self.oracle.judge(_goal(a, way) for way in batch for a in denied if isinstance(a, Atom))
            for probability, binding, goals in batch:
                for formula in denied:
                    against = inner.best(formula, _Way(1.0, binding), [], 1)
                    probability *= 1 - against[0].probability if against else 1
                found += [_Way(probability, binding, goals)] * (probability > 0)
            found, size = _best_of_each(found, places), 2 * size
        return found


def _goal(atom: Atom, way: _Way) -> _Goal:
    return atom.relation, tuple([way.binding.get(term, FREE) for term in atom.terms])


def _is_denial(condition: Formula) -> bool:
    return isinstance(condition, Not) and not isinstance(condition.body, Equals)


def _passes(way: _Way, tests: list[Any]) -> bool:
    """Check the equalities and inequalities whose terms are bound."""
    for test in tests:
        a, b = map(way.binding.get, getattr(test, "body", test).terms)
        if a is not None and b is not None and (a == b) == isinstance(test, Not):
            return False
    return True


def _equal_to(term: Term, tests: list[Formula], bound: Collection[Term]) -> list[Term]:
    pairs = (test.terms for test in tests if isinstance(test, Equals) and term in test.terms)
    return [other for pair in pairs for other in pair if other in bound]


def _readiness(
    term: Term, atoms: list[Atom], tests: list[Formula], bound: Collection[Term]
) -> tuple[int, ...]:
    """Prefer a variable that is the last blank of atoms, and then one that many atoms share."""
    blanks = [(set(a.terms).difference(bound), set(a.terms)) for a in atoms if term in a.terms]
    n_last = sum(len(free) == 1 < len(terms) for free, terms in blanks)
    n_anchored = sum(free != terms for free, terms in blanks)
    return bool(_equal_to(term, tests, bound)), n_last, n_anchored, len(blanks)


def _best_of_each(ways: list[_Way], terms: Collection[Term]) -> list[_Way]:
    """Keep the likeliest way for each binding of some terms, likeliest first."""
    best: dict[Row, _Way] = {}
    for way in sorted(ways, key=lambda way: -way.probability):
        best.setdefault(tuple([way.binding[term] for term in terms]), way)
    return list(best.values())
