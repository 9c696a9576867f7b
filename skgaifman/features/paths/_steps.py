"""The steps that paths are made of, found from a graph's facts."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from skgaifman._graph import PADDING, Table
from skgaifman._utils.arrays import distinct, first_of_each, groups, hash_rows, sort_keys
from skgaifman._utils.types import Floats, Ints, Label

#: A relation, the place that a step leaves, and the place that it reaches.
Role = tuple[Label, int, int]
#: The step to an entity's types, and to the relations of its undated unary facts.
TYPE_STEP = 0
NO_STEP = NO_KIND = -1
#: Two places hold one kind of entity if they share this much of the smaller one's entities.
SAME_KIND = 0.1
#: A step leads to one entity if it has no more links than this for each source.
TO_ONE = 1.02


class Step(NamedTuple):
    """One role, or several that join the same two kinds of entity, such as both directions."""

    roles: tuple[Role, ...]
    source: int = NO_KIND
    target: int = NO_KIND
    reverse: int = NO_STEP
    fan_out: float = 1.0  # links for each entity that has any
    is_value: bool = True  # its targets are categories or words: they start no fact
    has_dated_facts: bool = False
    is_dated: bool = False  # its links have an age of their own

    @property
    def is_to_one(self) -> bool:
        """Whether it leads to one entity at most, as a foreign key does."""
        return self.fan_out <= TO_ONE


class Facts:
    """A table's facts by relation, each in the order of time, with when they became known."""

    def __init__(self, table: Table, born: Floats, until: float = np.inf) -> None:
        """``born`` has the date of each of the table's entities."""
        self.table, self.starts = table, np.full(len(table), -np.inf)
        for column in table.arguments.T:
            np.maximum(
                self.starts, np.where(column == PADDING, -np.inf, born[column]), out=self.starts
            )
        if table.dates:
            self.starts = np.maximum(self.starts, np.minimum(table.dates.starts, LAST_TIME))
        ticks = np.unique(self.starts, return_inverse=True)[1]
        self._ranks = sort_keys([ticks, *table.arguments.T, table.relations])
        order = np.argsort(self._ranks)
        order = order[self.starts[order] < until].astype(np.int32)
        names = table.schema.relations.labels
        self.rows = {names[code]: order[at] for code, at in groups(table.relations[order])}

    def arity(self, relation: Label) -> int:
        """Return the arity of a relation that has facts."""
        return int(self.table.schema.arities[self.table.relations[self.rows[relation][0]]])

    def are_dated(self, relation: Label) -> bool:
        """Tell whether some facts of a relation have times of their own."""
        dates = self.table.dates
        return dates is not None and bool(np.isfinite(dates.starts[self.rows[relation]]).any())

    def links(self, roles: Collection[Role]) -> tuple[Ints, Ints, Ints]:
        """Return the facts, the sources and the targets of some roles, in the order of time."""
        parts = [
            (self.rows[name], *self.table.arguments[self.rows[name]][:, [source, target]].T)
            for name, source, target in roles
            if name in self.rows and max(source, target) < self.arity(name)
        ] or [(np.empty(0, np.int32),) * 3]
        rows, sources, targets = map(np.concatenate, zip(*parts, strict=True))
        if len(parts) == 1:
            return rows, sources, targets
        order = np.argsort(self._ranks[rows], kind="stable")
        ticks = np.unique(self.starts[rows[order]], return_inverse=True)[1]
        # A fact that is stored in both directions is one link.
        kept = order[np.sort(first_of_each(sort_keys([sources[order], targets[order], ticks])))]
        return rows[kept], sources[kept], targets[kept]


#: Stands for the date of a row that lacks one. Only undated rows see such a row.
LAST_TIME = float(np.finfo(np.float64).max)


def find_steps(facts: Facts, hidden: Collection[Label]) -> list[Step]:
    """List each role, and each union of the roles between two kinds. No two have the same links."""
    kinds, listed = _kinds(facts), []
    starting = {kind for (_, place), kind in kinds.items() if place == 0}
    between: dict[tuple[int, int], list[Role]] = defaultdict(list)
    for name in facts.rows:
        places = range(facts.arity(name))
        roles = [(name, source, target) for source in places for target in places]
        for role in roles:
            if role[1] != role[2] or (len(roles) == 1 and facts.are_dated(name)):
                listed.append((role,))
            if role[1] != role[2] and name not in hidden:
                between[kinds[name, role[1]], kinds[name, role[2]]].append(role)
    # Two columns of one table may share values such as "yes", and mean different things.
    unions = [tuple(r) for ends, r in between.items() if len(r) > 1 and starting.issuperset(ends)]
    steps, codes, seen = [Step((), fan_out=np.inf)], {}, dict[tuple[int, bool], int]()
    for own in listed + unions:
        rows, sources, targets = facts.links(own)
        name, source, target = own[0]
        content = hash_rows(0, [sources, targets, facts.starts[rows].view(np.int64)]).sum()
        key = int(content) + (source == target) * len(steps), name in hidden
        codes[frozenset(own)] = seen.setdefault(key, len(steps))
        if codes[frozenset(own)] < len(steps):
            continue
        fan_out = len(sources) / len(distinct(sources))
        has_dated_facts = any(facts.are_dated(role[0]) for role in own)
        # A step to the row that a row points to takes no time.
        is_dated = has_dated_facts or (fan_out > TO_ONE and facts.starts[rows[-1]] > -np.inf)
        ends = kinds[name, source], NO_KIND if source == target else kinds[name, target]
        is_value = ends[1] not in starting
        steps.append(Step(own, *ends, NO_STEP, fan_out, is_value, has_dated_facts, bool(is_dated)))
    for code, step in enumerate(steps):
        if step.target != NO_KIND:
            back = frozenset((name, target, source) for name, source, target in step.roles)
            steps[code] = step._replace(reverse=codes[back])
    return steps


def _kinds(facts: Facts) -> dict[tuple[Label, int], int]:
    """Group the places of all relations by the entities that they hold."""
    members = {
        (name, place): distinct(facts.table.arguments[rows, place])
        for name, rows in facts.rows.items()
        for place in range(facts.arity(name))
    }
    if not members:
        return {}
    sizes = np.array([len(some) for some in members.values()])
    cells = np.ones(sizes.sum(), np.int32), np.concatenate(list(members.values()))
    holds = sparse.csr_matrix((*cells, np.append(0, np.cumsum(sizes))))
    shared = (holds @ holds.T).tocoo()
    shared.data = shared.data >= SAME_KIND * np.minimum(sizes[shared.row], sizes[shared.col])
    shared.eliminate_zeros()
    return dict(zip(members, connected_components(shared, directed=False)[1].tolist(), strict=True))
