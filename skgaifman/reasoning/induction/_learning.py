"""Learning a program: invent, search for clauses with a growing beam, and select."""

import time
from collections.abc import Collection, Iterator
from itertools import compress, count, islice
from typing import Any

import numpy as np

from skgaifman._utils.types import Flags, Ints
from skgaifman.logic import Atom, Statement, Term, Variable
from skgaifman.reasoning._program import Program
from skgaifman.reasoning._relations import Relations
from skgaifman.reasoning.induction._clauses import ClauseSearch, Pool
from skgaifman.reasoning.induction._invention import INVENTED, invent
from skgaifman.reasoning.induction._predicates import Body, Predicate, predicates_of, written
from skgaifman.reasoning.induction._selection import Selection, select

#: The beam widens at least once, and then until the program makes no error.
WIDTHS = (8, 32, 128, 512, 2048)
#: From this width on, the search also ends when a beam finds nothing better than the last.
LEAST_WIDTH = 128
#: Searches with one width, each for other true examples.
MAX_SEARCHES = 6
#: The share of the time that invention may take.
INVENTION_SHARE = 0.25
#: The search may use so many of the shortest invented predicates, and so many of the most telling.
N_SHORTEST, N_TELLING = 4, 6
#: The most literals in a body that calls an invented predicate.
RECURSIVE_BODY = 3
_BATCH = 50


def learn_program(
    graph: Relations, target: str, examples: Ints, is_true: Flags, max_body: int, max_time: float
) -> tuple[Program, bool]:
    """Return the best program found, and whether time ran out. Examples are entity codes."""
    start, n_entities = time.monotonic(), max(len(graph.entities), int(examples.max()) + 1)
    predicates, deadline = predicates_of(graph, n_entities), start + max_time
    invented = _invented(predicates, examples, is_true, start + INVENTION_SHARE * max_time)
    # Apart, since the gains of a few invented predicates would crowd all else out of a beam.
    plain = ClauseSearch(predicates, examples, is_true, deadline)
    recursive = ClauseSearch(predicates + invented, examples, is_true, deadline)
    pool: Pool = {}
    best = select(pool, is_true, None)
    for width in WIDTHS:
        before = best.bits
        tried: set[bytes] = set()
        while len(tried) < MAX_SEARCHES and time.monotonic() < deadline:
            focus = next((f for f in _foci(best, is_true) if f.tobytes() not in tried), None)
            if focus is None:
                break
            tried.add(focus.tobytes())
            if invented:
                recursive.run(focus, width // 4, min(max_body, RECURSIVE_BODY), pool)
            plain.run(focus, width, max_body, pool)
            best = select(pool, is_true, best)
        is_exact = bool(best.covers) and np.array_equal(np.any(best.covers, axis=0), is_true)
        if width > WIDTHS[0] if is_exact else best.bits >= before and width >= LEAST_WIDTH:
            break
    text = _text(best.bodies, target, examples.shape[1], graph.rows)
    return Program(text), time.monotonic() > deadline


def _invented(
    predicates: list[Predicate], examples: Ints, is_true: Flags, deadline: float
) -> list[Predicate]:
    inventions = invent(predicates, deadline)
    shortest: list[Predicate] = []
    worth: dict[Predicate, float] = {}
    while batch := list(islice(inventions, _BATCH)):
        shortest = sorted(shortest + batch, key=lambda p: p.size)[:N_SHORTEST]
        gains = ClauseSearch(batch, examples, is_true, deadline).gains()
        worth |= {predicate: gain - predicate.size for predicate, gain in gains.items()}
        worth = {p: worth[p] for p in sorted(worth, key=lambda p: -worth[p])[:N_TELLING]}
    return list(dict.fromkeys([*shortest, *(p for p in worth if worth[p] > 0)]))


def _foci(best: Selection, is_true: Flags) -> Iterator[Flags]:
    """Yield sets of true examples that want a better clause: first those that have none."""
    n_covering = np.sum(best.covers, axis=0)
    is_wrong = [(cover & ~is_true).any() for cover in best.covers]
    wanting = [n_covering == 0, best.unexplained]
    wanting += [cover & (n_covering == 1) for cover in compress(best.covers, is_wrong)]
    yield from filter(np.any, (is_true & some for some in [*wanting, True]))


def _text(bodies: list[Body], target: str, arity: int, taken: Collection[str]) -> str:
    """Write the clauses, and then the definitions that they call."""
    used = [literal.predicate for body in bodies for literal in body if literal.predicate]
    invented = list(dict.fromkeys(predicate for predicate in used if predicate.definition))
    names: Iterator[str] = (name for n in count(1) if (name := f"{target}_{n}") not in taken)
    order = None
    match bodies:
        case [((Predicate() as only, places, False),)] if only.definition:
            if sorted(places) == list(range(arity)):  # it is the target, or its inverse
                names, bodies, order = iter([target]), [], places
    for predicate in invented:
        predicate.name = next(names)
    rules = [written(target, arity, body) for body in bodies]
    rules += [_named(rule, p.name, order) for p in invented for rule in p.definition]
    return "".join(f"{rule}\n" for rule in rules)


def _named(rule: Statement, name: str, order: tuple[int, ...] | None) -> Statement:
    """Name an invented predicate in one of its rules, and put its places in an order."""
    letters: dict[Term, Term] = {}

    def renamed(atom: Any) -> Atom:
        relation, terms = atom.relation, atom.terms
        if relation == INVENTED:
            relation, terms = name, [terms[place] for place in order or range(len(terms))]
        for term in (term for term in terms if isinstance(term, Variable)):
            letters.setdefault(term, Variable(chr(ord("A") + len(letters))))
        return Atom(relation, tuple(letters.get(term, term) for term in terms))

    return Statement(renamed(rule.head), tuple(map(renamed, rule.body)))
