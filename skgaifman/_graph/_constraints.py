"""What a user or a source declares of relations."""

from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from skgaifman._utils.types import Label

_LISTS = "functional", "asymmetric", "symmetric"
_GROUPS, _PLACES = ("exclusive", "disjoint"), ("types", "implied_types")


@dataclass(frozen=True)
class Constraints:
    """What facts must obey, to pass as ``constraints=``. ``a | b`` demands both.

    Parameters
    ----------
    types : dict, default={}
        For a relation, the type of each of its places, or None where any will do. An entity
        breaks this if it has types, but not that one.
    functional : list of labels, default=()
        Relations whose last argument is fixed by the others: one ``born_in`` for each person.
    exclusive : list of tuples of labels, default=()
        Relations of which at most one holds of the same arguments: ``[("treats", "worsens")]``.
    asymmetric : list of labels, default=()
        Binary relations that never hold in both directions, such as ``senior_to``.
    symmetric : list of labels, default=()
        Binary relations that have no direction. A fact and its reverse are then one fact: neither
        is evidence for the other, and a verdict on one holds for both.
    disjoint : list of tuples of types, default=()
        Types of which an entity has at most one: ``[("person", "city")]``. An entity that has two
        breaks this in each of its facts.
    implied_types : dict, default={}
        For a relation, a list for each place of the types that it gives its entity, as an
        ontology's domain and range do. They forbid only what is ``disjoint`` with them.

    Examples
    --------
    >>> Constraints(types={"born_in": ("person", "city")}, functional=["born_in"]).functional
    ['born_in']
    """

    types: Mapping[Label, Sequence[Label]] = field(default_factory=dict)
    functional: Collection[Label] = ()
    exclusive: Collection[Collection[Label]] = ()
    asymmetric: Collection[Label] = ()
    symmetric: Collection[Label] = ()
    disjoint: Collection[Collection[Label]] = ()
    implied_types: Mapping[Label, Sequence[Collection[Label]]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return any(map(len, vars(self).values()))

    def __or__(self, other: "Constraints") -> "Constraints":
        if not (self and other):
            return self or other
        lists: Any = {n: [*dict.fromkeys([*getattr(self, n), *getattr(other, n)])] for n in _LISTS}
        lists |= {
            n: [*dict.fromkeys(map(tuple, [*getattr(self, n), *getattr(other, n)]))]
            for n in _GROUPS
        }
        places = {n: {**getattr(self, n), **getattr(other, n)} for n in _PLACES}
        return replace(self, **lists, **places)

    def among(self, relations: Container[Label]) -> "Constraints":
        """Keep what is declared of some relations."""
        kept: Any = {n: [r for r in getattr(self, n) if r in relations] for n in _LISTS}
        kept |= {n: {r: v for r, v in getattr(self, n).items() if r in relations} for n in _PLACES}
        groups = [[r for r in group if r in relations] for group in self.exclusive]
        return replace(self, exclusive=[g for g in groups if len(g) > 1], **kept)


UNCONSTRAINED = Constraints()


def check_constraints(given: Any) -> Constraints:
    """Return the argument ``constraints=``, of which None demands nothing."""
    if given is None:
        return UNCONSTRAINED
    if not isinstance(given, Constraints) or any(
        isinstance(getattr(given, name), str) for name in _LISTS
    ):
        raise TypeError(
            "constraints must be like Constraints(types={'born_in': ('person', 'city')}, "
            f"functional=['born_in']); got {given!r:.80}."
        )
    for names in given.exclusive:
        if not isinstance(names, tuple | list | set | frozenset) or len(set(names)) < 2:
            raise ValueError(
                "exclusive must list groups of two or more relations, like "
                f"[('treats', 'worsens')]; got {given.exclusive!r:.80}."
            )
    if any(isinstance(names, str) for names in given.disjoint):
        raise ValueError(
            "disjoint must list groups of types, like [('person', 'city')]; got "
            f"{given.disjoint!r:.80}."
        )
    if both := [name for name in given.symmetric if name in given.asymmetric]:
        raise ValueError(f"{both[0]!r} is declared both symmetric and asymmetric. Drop one.")
    return given
