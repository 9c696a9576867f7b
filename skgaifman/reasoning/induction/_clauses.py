"""Top-down beam search for clauses that cover true examples and few false ones."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, islice, product
from typing import NamedTuple

import numpy as np

from skgaifman._utils.arrays import hash_rows, run_starts
from skgaifman._utils.types import Flags, Floats, Ints
from skgaifman.reasoning.induction._predicates import NEW, Body, BodyLiteral, Predicate

#: A clause that can be matched in more ways, over all examples, is not made longer.
MAX_BINDINGS = 200_000
#: A part of the beam ends once it holds so many, which bounds the memory.
BEAM_BINDINGS = 10_000_000
#: Ways to fill the places of one relation that are tried on one clause.
MAX_PATTERNS = 300
#: A variable that stands once is only a promise. Each shrinks a clause's priority by this factor.
LOOSE_VARIABLE = 0.9
#: So does each better clause that covers the same examples, which keeps the beam varied.
SAME_COVERAGE = 0.8
#: What a literal must gain to be worth its place in the beam.
LITERAL_BITS = 3
#: In bits for each true example. It ranks clauses that do not yet tell true from false.
COVERAGE_BONUS = 0.1
#: The beam is this much wider on the way to bodies of this length, so that it tries most of them:
#: a few literals may tell nothing apart and everything together.
SHORT_FACTOR, SHORT_BODY = 4, 3

#: For each set of examples, as packed flags, the shortest body that covers it and its size.
Pool = dict[bytes, tuple[int, Body]]


class _Node(NamedTuple):
    """A body, and all the ways in which it matches the examples."""

    body: Body
    owners: Ints  # the example of each binding, rising
    columns: list[Ints]  # by variable: its entity in each binding


class _Child(NamedTuple):
    priority: float
    parent: _Node
    literal: BodyLiteral
    coverage: int  # a hash
    is_bridge: bool  # it keeps all true examples, and brings in a variable


class ClauseSearch:
    """Adds one literal at a time to the best bodies of each length, and keeps the good clauses."""

    def __init__(
        self, predicates: Sequence[Predicate], examples: Ints, is_true: Flags, deadline: float
    ) -> None:
        self.predicates, self.examples, self.is_true = predicates, examples, is_true
        self.deadline, self.root = deadline, _Node((), np.arange(len(examples)), list(examples.T))
        self.places = [(p, place) for p in predicates for place in range(p.rows.shape[1])]
        self.first = {p: at for at, (p, place) in enumerate(self.places) if not place}
        # A bit for each place at which an entity stands, so that one pass tries them all.
        bits = np.zeros((predicates[0].n_entities, -(-len(self.places) // 64) * 8), np.uint8)
        for at, (predicate, place) in enumerate(self.places):
            bits[predicate.rows[:, place], at // 8] |= 128 >> at % 8
        self.bits = bits.view(np.uint64)

    def run(self, focus: Flags, width: int, max_body: int, pool: Pool) -> None:
        """Search for clauses that cover the true examples in ``focus``."""
        beam = [self.root]
        for length in range(1, max_body + 1):
            room = width * (SHORT_FACTOR if length < SHORT_BODY else 1)
            children: list[_Child] = []
            for node in beam:
                if time.monotonic() > self.deadline:
                    return
                children += self._children(node, focus, room, pool)
            if length < max_body:
                # A bridge gains nothing until a later literal tests its variable, so it would
                # lose to chance gains. Bridges have half of the beam to themselves.
                bridges = [child for child in children if child.is_bridge]
                beam = list(islice(self._distinct(bridges, 1), width // 2))
                others = [child for child in children if not child.is_bridge]
                beam += islice(self._distinct(others, SAME_COVERAGE), room - len(beam))

    def gains(self) -> dict[Predicate, float]:
        """Return each predicate's best information gain as the only literal of a body."""
        literals, covers = self._refinements(self.root, self.root.owners)
        true, false = covers[:, self.is_true].sum(axis=1), covers[:, ~self.is_true].sum(axis=1)
        gains = _gain(true, false, self.is_true.mean())
        ranked = ((literals[at].predicate, float(gains[at])) for at in np.argsort(gains))
        return {predicate: gain for predicate, gain in ranked if predicate}

    def _children(self, node: _Node, focus: Flags, width: int, pool: Pool) -> Iterator[_Child]:
        starts = run_starts(node.owners)
        literals, covers = self._refinements(node, starts)
        examples = node.owners[starts]
        true = covers[:, focus[examples]].sum(axis=1)
        false = covers[:, ~self.is_true[examples]].sum(axis=1)
        sizes = np.array([literal.size for literal in literals]) + sum(x.size for x in node.body)
        n_true, n_false = focus.sum(), (~self.is_true).sum()

        unbound = self._unbound(node.body)
        is_safe = [unbound.issubset(() if x.negated else x.variables) for x in literals]
        # The best clause for each price of a false example: from the classes' ratio to any.
        for price in {n_true / n_false, 1, 3, n_true}:
            worth = np.where(is_safe, true - price * false, 0)
            if worth.max(initial=0) > 0:
                at = int(np.where(worth > 0, worth - sizes / 2, -np.inf).argmax())
                self._keep(node, literals[at], 1 + int(sizes[at]), pool)

        uses = Counter(v for literal in node.body for v in literal.variables)
        loose = {v for v, n in uses.items() if n == 1 and v >= self.examples.shape[1]}
        n_new = np.array(list(map(_n_new, literals)))
        n_loose = n_new + [len(loose.difference(literal.variables)) for literal in literals]
        gains = _gain(true, false, n_true / (n_true + n_false)) + COVERAGE_BONUS * true
        priorities = gains * LOOSE_VARIABLE**n_loose - LITERAL_BITS * sizes
        is_open = (true > 0) & ((false > 0) | ~np.array(is_safe, dtype=bool))
        best = np.argsort(-priorities, kind="stable")
        is_bridge = (true == focus[examples].sum()) & (n_new > 0)
        for kind in (is_bridge, ~is_bridge):
            for at in best[(is_open & kind)[best]][: 2 * width]:
                coverage = hash(examples[covers[at]].tobytes())
                yield _Child(priorities[at], node, literals[at], coverage, is_bridge[at])

    def _refinements(self, node: _Node, starts: Ints) -> tuple[list[BodyLiteral], Flags]:
        """Return the literals that could be added, and which of the node's examples each keeps."""
        literals, covers = [], []
        fitting: list[list[int]] = [[] for _ in self.places]  # the variables that meet each place
        for variable, column in enumerate(node.columns):
            bits = self.bits[column]
            some = self._unpacked(np.bitwise_or.reduceat(bits, starts))
            every = self._unpacked(np.bitwise_and.reduceat(bits, starts))
            n_always = every.sum(axis=1)
            for at in np.flatnonzero(some.any(axis=1)).tolist():
                fitting[at].append(variable)
                predicate, place = self.places[at]
                arity = predicate.rows.shape[1]
                variables = (NEW,) * place + (variable,) + (NEW,) * (arity - place - 1)
                literals.append(BodyLiteral(predicate, variables))
                covers.append(some[at])
                if n_always[at] < len(starts):
                    literals.append(BodyLiteral(predicate, variables, negated=True))
                    covers.append(~every[at])
        for literal in self._links(fitting):
            if (holds := _holds(literal, node)).any() and (_n_new(literal) or not holds.all()):
                literals.append(literal)
                covers.append(np.logical_or.reduceat(holds, starts))
                if literal.predicate and not _n_new(literal):
                    literals.append(literal._replace(negated=True))
                    covers.append(~np.logical_and.reduceat(holds, starts))
        return literals, np.array(covers, dtype=bool).reshape(len(literals), len(starts))

    def _links(self, fitting: list[list[int]]) -> Iterator[BodyLiteral]:
        """Yield the literals that fill two places or more with present variables."""
        for predicate, first in self.first.items():
            choices = [[NEW, *some] for some in fitting[first : first + predicate.rows.shape[1]]]
            for variables in islice(product(*choices), MAX_PATTERNS) if len(choices) > 1 else ():
                if len(variables) - variables.count(NEW) > 1:
                    yield BodyLiteral(predicate, variables)
        for pair in sorted({pair for some in fitting for pair in combinations(some, 2)}):
            yield BodyLiteral(None, pair, negated=True)

    def _unbound(self, body: Body) -> set[int]:
        """Return the head's variables that no positive literal has, which a safe clause lacks."""
        positive = (literal.variables for literal in body if not literal.negated)
        return set(range(self.examples.shape[1])).difference(*positive)

    def _unpacked(self, bits: Ints) -> Flags:
        flags = np.unpackbits(bits.view(np.uint8), axis=1, count=len(self.places))
        return np.ascontiguousarray(flags.T).view(bool)

    def _keep(self, node: _Node, literal: BodyLiteral, size: int, pool: Pool) -> None:
        covered = np.zeros(len(self.examples), dtype=bool)
        covered[node.owners[_holds(literal, node)]] = True
        key = np.packbits(covered).tobytes()
        if key not in pool or size < pool[key][0]:
            pool[key] = size, (*node.body, _numbered(literal, len(node.columns)))

    def _distinct(self, children: list[_Child], decay: float) -> Iterator[_Node]:
        """Match the children, best first, but for those whose bindings are not new."""
        children.sort(key=lambda child: -child.priority)
        n_same: Counter[int] = Counter()
        seen, room = set(), BEAM_BINDINGS
        floor = min((child.priority for child in children), default=0)
        priorities = []
        for child in children:
            priorities.append((child.priority - floor) * decay ** n_same[child.coverage])
            n_same[child.coverage] += 1
        for at in np.argsort(-np.array(priorities), kind="stable"):
            if room < 0 or time.monotonic() > self.deadline:
                return
            if node := _extended(children[at].parent, children[at].literal):
                sums = [int(hash_rows(0, [node.owners, c]).sum()) for c in node.columns]
                key = tuple(sorted(sums)), frozenset(self._unbound(node.body))
                if key not in seen:
                    seen.add(key)
                    room -= len(node.owners)
                    yield node


def _gain(true: Ints, false: Ints, prior: float) -> Floats:
    """FOIL's information gain over the empty body, in bits."""
    return true * np.log2((true + prior) / (true + false + 1) / prior)


def _n_new(literal: BodyLiteral) -> int:
    return 0 if literal.negated else literal.variables.count(NEW)


def _lookup(literal: BodyLiteral, node: _Node) -> tuple[tuple[int, ...], list[Ints]]:
    places = tuple(place for place, variable in enumerate(literal.variables) if variable != NEW)
    return places, [node.columns[literal.variables[place]] for place in places]


def _holds(literal: BodyLiteral, node: _Node) -> Flags:
    """Tell which of a node's bindings a literal keeps."""
    places, values = _lookup(literal, node)
    holds = literal.predicate.holds(places, values) if literal.predicate else np.equal(*values)
    return ~holds if literal.negated else holds


def _numbered(literal: BodyLiteral, n_variables: int) -> BodyLiteral:
    fresh = iter(range(n_variables, n_variables + _n_new(literal)))
    variables = tuple(next(fresh, NEW) if v == NEW else v for v in literal.variables)
    return literal._replace(variables=variables)


def _extended(node: _Node, literal: BodyLiteral) -> _Node | None:
    """Add a literal, unless it changes nothing or matches in too many ways."""
    new = []
    if literal.predicate and _n_new(literal):
        if (joined := literal.predicate.join(*_lookup(literal, node), MAX_BINDINGS)) is None:
            return None
        kept, facts = joined
        new = [facts[:, place] for place, v in enumerate(literal.variables) if v == NEW]
    else:
        kept = np.flatnonzero(_holds(literal, node))
    columns = [column[kept] for column in node.columns]
    is_same = all(any(np.array_equal(a, b) for b in columns) for a in new)
    if is_same and len(kept) == len(node.owners) and _is_known(literal, node):
        return None
    return _Node((*node.body, _numbered(literal, len(columns))), node.owners[kept], columns + new)


def _is_known(literal: BodyLiteral, node: _Node) -> bool:
    """Tell whether a literal's variables are all in positive ones, so that it adds no safety."""
    bound = {v for other in node.body if not other.negated for v in other.variables}
    return literal.negated or bound.issuperset(set(literal.variables) - {NEW})
