"""What a user declares of relations, and the rows that break it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from skgaifman._utils.arrays import groups
from skgaifman._utils.types import Flags, Ints, Label, Labels
from skgaifman.graph import NO_FACT, PADDING, UNKNOWN, Graph, Rows

#: In `ConstraintChecker.violations`, beside the number of a place whose type is wrong.
VALID, SECOND_VALUE, KNOWN_FALSE = -1, -2, -3


@dataclass(frozen=True)
class Constraints:
    """What facts must obey, to pass as ``constraints=``.

    Parameters
    ----------
    types : dict, default={}
        For a relation, the type of each of its places, or None where any will do. An entity
        breaks this if it has types, but not that one.
    functional : list of labels, default=()
        Relations whose last argument is fixed by the others: one ``born_in`` for each person.

    Examples
    --------
    >>> Constraints(types={"born_in": ("person", "city")}, functional=["born_in"]).functional
    ['born_in']
    """

    types: Mapping[Label, Sequence[Label]] = field(default_factory=dict)
    functional: Collection[Label] = ()


class ConstraintChecker:
    """Constraints applied to one graph, with the facts that it knows to be false."""

    def __init__(self, constraints: Constraints | None, graph: Graph, *, strict: bool) -> None:
        """With ``strict``, a type that no entity has is an error."""
        constraints = Constraints() if constraints is None else constraints
        if not isinstance(constraints, Constraints) or isinstance(constraints.functional, str):
            raise TypeError(
                "constraints must be like Constraints(types={'born_in': ('person', 'city')}, "
                f"functional=['born_in']); got {constraints!r:.80}."
            )
        self._graph, schema = graph, graph.schema
        self.functional = {schema.relations.require(r, "relation") for r in constraints.functional}
        for code in self.functional:
            if schema.arities[code] == 1:
                name = schema.relations.labels[code]
                raise ValueError(f"{name!r} is unary, so it cannot be functional.")
        self.types: dict[tuple[int, int], Label] = {}
        for relation, names in constraints.types.items():
            code = schema.relations.require(relation, "relation")
            if isinstance(names, str) or len(names) != schema.arities[code]:
                raise ValueError(
                    f"Relation {relation!r} has arity {schema.arities[code]}, but its declared "
                    f"types are {names!r}. Give a type, or None, for each place."
                )
            self.types |= {(code, p): name for p, name in enumerate(names) if name is not None}
        for name in self.types.values() if strict else ():
            graph.annotations.types.names.require(name, "type")
        false = graph.annotations.false
        self._false = Graph(false, schema) if false else None
        if self._false is not None:
            self._false_codes = self._in_false(graph.entities.labels)

    def __bool__(self) -> bool:
        return bool(self.functional or self.types or self._false)

    def allows(self, relation: int, place: int, entities: Labels) -> Flags:
        """Tell which entities may stand at a place."""
        if (relation, place) not in self.types:
            return np.ones(len(entities), dtype=bool)
        types = self._graph.annotations.types
        has_it = types.flags(entities, [self.types[relation, place]]).getnnz(axis=1) > 0
        return has_it | ~types.knows(entities)

    def violations(self, rows: Rows) -> Ints:
        """Say what each row breaks. A known fact is not its own rival."""
        found = np.full(len(rows.relations), VALID)
        for relation, at in groups(rows.relations) if self else ():
            if relation in self.functional:
                is_known = self._graph.find(rows.take(at)) != NO_FACT
                found[at[self._count_values(relation, rows.arguments[at]) > is_known]] = (
                    SECOND_VALUE
                )
            for place in [place for code, place in self.types if code == relation]:
                codes, which = np.unique(rows.arguments[at, place], return_inverse=True)
                labels = self._graph.labels_of(codes, rows.unseen)
                found[at[~self.allows(relation, place, labels)[which]]] = place
        if self._false is not None:
            codes = self._false_codes
            if len(rows.unseen):
                codes = np.append(codes, self._in_false(rows.unseen))
            arguments = np.where(rows.arguments == PADDING, PADDING, codes[rows.arguments])
            asked = Rows(rows.relations, np.ascontiguousarray(arguments, dtype=np.int32))
            found[self._false.find(asked) != NO_FACT] = KNOWN_FALSE
        return found

    def _in_false(self, entities: Labels) -> Ints:
        """Code entities for the graph of false facts, in which those that it lacks are unseen."""
        assert self._false is not None
        codes = self._false.entities.encode(entities)
        return np.where(codes == UNKNOWN, len(self._false.entities), codes)

    def _count_values(self, relation: int, arguments: Ints) -> Ints:
        return self._graph.count_answers(
            relation, self._graph.schema.arities[relation] - 1, arguments
        )
