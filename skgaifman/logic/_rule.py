"""Rules: a conjunction that implies an atom, with the counts that back it."""

from collections.abc import Sequence
from dataclasses import dataclass

from skgaifman.logic._syntax import And, Atom, Atomic, Exists, Formula, Implies, position_of


@dataclass(frozen=True)
class Rule:
    """Where all of ``body`` holds, ``head`` tends to. ``str`` gives that as a formula.

    Attributes
    ----------
    head : Atom
        The fact that is predicted, over ``s1..sn``.
    body : tuple of Atom and Equals
        Its variables other than ``s1..sn`` are existential.
    support : int or None
        The cases in which the head is a known fact; None if they were not counted.
    n_cases : int or None
        The cases in which the body holds. On a large graph both counts come from a sample.

    Examples
    --------
    >>> from skgaifman.logic import parse
    >>> body = parse("born_in(s1, x) & city_in(x, s2)").children
    >>> print(Rule(parse("citizen_of(s1, s2)"), body, support=41, n_cases=44))
    (exists x: born_in(s1, x) & city_in(x, s2)) -> citizen_of(s1, s2)
    """

    head: Atom
    body: tuple[Atomic, ...]
    support: int | None = None
    n_cases: int | None = None

    @property
    def premise(self) -> Formula:
        """The body as one formula, which is what the tables of ``rules`` and ``explain`` show."""
        return conjunction(self.body)

    def __str__(self) -> str:
        return str(Implies(self.premise, self.head))


def conjunction(atoms: Sequence[Atomic], *, closed: bool = True) -> Formula:
    """Join atoms. If ``closed``, ``exists`` binds their variables other than ``s1..sn``."""
    body = atoms[0] if len(atoms) == 1 else And(tuple(atoms))
    names = [name for name in body.free_variables if closed and position_of(name) is None]
    names.sort(key=lambda name: (len(name), name))  # x, y, z, x4, ..., x10
    return Exists(tuple(names), body) if names else body
