"""Relations, their arities, and the roles in which they join two entities."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from skgaifman._graph._vocabulary import UNKNOWN, Vocabulary
from skgaifman._utils.types import Ints


class Roles(NamedTuple):
    """The ways to step through a fact: from its ``source`` place to its ``target`` place.

    A binary relation has two roles, itself and its inverse; one of arity n has n(n - 1). A unary
    relation has one, from its only place to the same.
    """

    first: Ints  # by relation: its roles are first[relation]:first[relation + 1]
    relation: Ints
    source: Ints
    target: Ints
    reverse: Ints  # the role that steps back


@dataclass(frozen=True, eq=False)
class Schema:
    """The relations of a graph, with the arity of each."""

    relations: Vocabulary
    arities: Ints

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.relations, self.arities)

    def encode(self, other: "Schema") -> Ints:
        """Return the codes of another schema's relations, whose arities must agree."""
        codes = self.relations.encode(other.relations.labels)
        shared = np.flatnonzero(codes != UNKNOWN)
        for clash in shared[self.arities[codes[shared]] != other.arities[shared]]:
            raise ValueError(
                f"Relation {other.relations.labels[clash]!r} has arity "
                f"{self.arities[codes[clash]]} in the graph but {other.arities[clash]} here. "
                "Fill in what is missing, or give each arity a relation of its own."
            )
        return codes

    def extended(self, other: "Schema") -> "Schema":
        """Append another schema's new relations. Present relations and roles keep their codes."""
        new = self.encode(other) == UNKNOWN
        return Schema(
            Vocabulary(np.concatenate([self.relations.labels, other.relations.labels[new]])),
            np.concatenate([self.arities, other.arities[new]]),
        )

    def role(self, relation: int, source: int, target: int) -> int:
        """Return the role that leads from one place of a relation to another."""
        offset = source * (self.arities[relation] - 1) + target - (target > source)
        return int(self.roles.first[relation] + offset)

    @cached_property
    def roles(self) -> Roles:
        """Number the roles by relation, then by source place, then by target place."""
        triples = [
            (relation, source, target)
            for relation, arity in enumerate(self.arities.tolist())
            for source in range(arity)
            for target in range(arity)
            if source != target or arity == 1
        ]
        codes = {triple: code for code, triple in enumerate(triples)}
        reverse = [codes[relation, target, source] for relation, source, target in triples]
        relation, source, target = np.array(triples, dtype=np.int32).reshape(-1, 3).T.copy()
        first = np.searchsorted(relation, np.arange(len(self.arities) + 1)).astype(np.int32)
        return Roles(first, relation, source, target, np.array(reverse, dtype=np.int32))
