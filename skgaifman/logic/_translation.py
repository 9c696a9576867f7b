"""Formulas as Datalog rules without recursion, so that what evaluates rules serves both."""

from collections.abc import Iterable, Sequence
from itertools import count

from skgaifman.logic._statement import Statement
from skgaifman.logic._syntax import And, Atom, Atomic, Exists, Formula, Not, Or, Variable

#: Marks the names of auxiliary relations, which no relation of a graph or a program has.
AUXILIARY = "\0"
#: The unary relation that holds of every entity.
ENTITY = f"{AUXILIARY}entity"


class Translation:
    """Gives each `|` and each negated quantifier a relation, so rules grow as the formula does."""

    def __init__(self) -> None:
        self.rules: list[Statement] = []
        self._numbers = count()

    def define(
        self, formula: Formula, names: Iterable[str], context: Sequence[Formula] = ()
    ) -> Atom:
        """Return an atom over some variables that holds where a normalised formula does.

        It holds only where the literals of ``context`` do too, which keeps its facts few.
        """
        head = Atom(f"{AUXILIARY}{next(self._numbers)}", tuple(map(Variable, names)))
        for case in _parts(formula, Or):
            parts = _parts(case, And)
            denials = [part for part in parts if isinstance(part, Not)]
            body = [*context, *(part for part in parts if isinstance(part, Atomic))]
            choices = [part for part in parts if isinstance(part, Or)]
            body = self._narrowed(body, choices, _free([head, *denials]))
            body += [self._denial(denial, body) for denial in denials]
            loose = _free([head, *body]) - _free(part for part in body if isinstance(part, Atom))
            body += [Atom(ENTITY, (Variable(name),)) for name in sorted(loose)]
            self.rules.append(Statement(head, tuple(body)))
        return head

    def _narrowed(self, body: list[Formula], choices: list[Or], kept: set[str]) -> list[Formula]:
        """Join each `|` to the literals that it is connected with, and put one atom for all."""
        left = [(choice, choice.free_variables, _unbound(choice)) for choice in choices]
        while left:
            bound = _free(body)
            left.sort(key=lambda item: (len(item[2] - bound), bound.isdisjoint(item[1])))
            choice, free, _ = left.pop(0)
            joined, body = _connected(body, free)
            needed = kept.union(*(names for _, names, _ in left))
            body.append(self.define(choice, sorted(needed & (_free(joined) | free)), joined))
        return body

    def _denial(self, denial: Not, body: list[Formula]) -> Not:
        if isinstance(denial.body, Atomic):
            return denial
        free = denial.free_variables
        return Not(self.define(denial.body, sorted(free), _connected(body, free)[0]))


def _parts(formula: Formula, kind: type[And | Or]) -> list[Formula]:
    """Flatten. Each bound variable has a name of its own, so `exists` can be dropped."""
    if isinstance(formula, kind | Exists):
        return [inner for part in formula.children for inner in _parts(part, kind)]
    return [formula]


def _free(parts: Iterable[Formula]) -> set[str]:
    return set().union(*(part.free_variables for part in parts))


def _unbound(choice: Or) -> frozenset[str]:
    """Return the variables that some case has in no atom, and so tries with every entity."""
    cases = [[p for p in _parts(case, And) if isinstance(p, Atom)] for case in _parts(choice, Or)]
    return choice.free_variables - choice.free_variables.intersection(*map(_free, cases))


def _connected(body: list[Formula], names: Iterable[str]) -> tuple[list[Formula], list[Formula]]:
    """Part the literals that shared variables connect with some variables from the others."""
    joined: list[Formula] = []
    reached = set(names)
    while more := [part for part in body if reached & part.free_variables]:
        body = [part for part in body if not reached & part.free_variables]
        joined, reached = joined + more, reached | _free(more)
    return joined, list(body)
