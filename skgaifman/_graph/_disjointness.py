"""Types that exclude each other."""

from collections.abc import Collection

import numpy as np

from skgaifman._graph._annotations import Properties, parse_types
from skgaifman._utils.types import Ints, Label, Labels


class Disjointness:
    """Groups of types, of each of which an entity may have one."""

    def __init__(self, groups: Collection[Collection[Label]]) -> None:
        self._members = parse_types([(t, n) for n, group in enumerate(groups) for t in group])

    def __bool__(self) -> bool:
        return bool(self._members)

    def clashes(self, types: Properties, entities: Labels, implied: Collection[Label]) -> Ints:
        """Return a group in which each entity has two types if it gains some, or else -1."""
        groups, found = self._members.names.labels, np.full(len(entities), -1)
        others = [name for name in self._members.entities.labels if name not in implied]
        counts = (types.flags(entities, others) @ self._members.flags(others, groups)).tocoo()
        gained = self._members.flags(implied, groups).getnnz(axis=0)
        is_clash = counts.data + gained[counts.col] > 1
        found[counts.row[is_clash]] = groups[counts.col[is_clash]]
        return found

    def members(self, group: int) -> list[Label]:
        """Return the types of one group."""
        names, groups, _ = self._members.columns()
        return names[groups == group].tolist()

    def consistent_with(self, types: Properties, firm: Properties) -> Properties:
        """Drop the types that one of the same entity's ``firm`` types excludes."""
        names = types.names.labels
        members = self._members.flags(names, self._members.names.labels)
        has = firm.flags(types.entities.labels, names)
        n_near, is_firm = (m[tuple(types.pairs.T)].A1 for m in (has @ members @ members.T, has))
        entities, kinds, values = (c[(n_near == 0) | (is_firm > 0)] for c in types.columns())
        return Properties.of(entities, kinds, values)
