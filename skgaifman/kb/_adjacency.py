"""The graph indexed by entity and role, for walks that follow given relations."""

from typing import Any, NamedTuple

import numpy as np

from skgaifman._arrays import offsets_of, run_starts, sort_keys
from skgaifman._kernels import inline, kernel, locate
from skgaifman._types import Int, Ints
from skgaifman.kb._index import list_links
from skgaifman.kb._schema import Schema


class Adjacency(NamedTuple):
    """An entity has a *group* for each role that leaves it, holding the entities it leads to.

    One last entity with no groups stands for all unseen ones, and one last group, which is empty,
    for all absent ones. Kernels treat an empty group as absent, so `unlink` equals deletion.
    """

    offsets: Ints  # by entity: its first group
    degrees: Ints  # by entity: the sum of its groups' sizes
    roles: Ints  # by group; rising within an entity
    starts: Ints  # by group: its first link
    sizes: Ints  # by group
    targets: Ints  # by link; rising within a group
    back: Ints  # by link: the target's group that leads back
    reverse: Ints  # by role

    def owners(self) -> Ints:
        """Return the entity of each group."""
        return np.repeat(np.arange(len(self.degrees), dtype=np.uint32), np.diff(self.offsets))

    def editable(self) -> "Adjacency":
        """Return a copy on which `unlink` may work while other threads read the original."""
        changed = ("degrees", "sizes", "targets", "back")
        return self._replace(**{name: np.array(getattr(self, name)) for name in changed})


def build_adjacency(n_entities: int, schema: Schema, relations: Ints, arguments: Ints) -> Adjacency:
    """Index facts. Wide facts that give the same link give it once."""
    sources, targets, roles, _ = list_links(schema, relations, arguments)
    order = np.unique(sort_keys([sources, roles, targets]), return_index=True)[1]
    sources, targets, roles = sources[order], targets[order], roles[order]
    reverse = schema.roles.reverse
    keys = sources.astype(np.int64) * len(reverse) + roles
    starts = run_starts(keys)
    arrays = Adjacency(
        offsets=offsets_of(sources[starts], n_entities + 1),
        degrees=np.bincount(sources, minlength=n_entities + 1),
        roles=roles[starts],
        starts=np.append(starts, 0),
        sizes=np.append(np.diff(starts, append=len(keys)), 0),
        targets=targets,
        back=keys[starts].searchsorted(targets.astype(np.int64) * len(reverse) + reverse[roles]),
        reverse=reverse,
    )
    return Adjacency(*(array.astype(np.uint32) for array in arrays))


@inline
def group_of(graph: Adjacency, entity: Int, role: Int) -> Any:
    """Return an entity's group for a role, or the empty one."""
    group = locate(graph.roles, graph.offsets[entity], graph.offsets[entity + 1], role)
    return np.uint32(group if group >= 0 else len(graph.roles))


@inline
def place_in(graph: Adjacency, group: Int, entity: Int) -> Int:
    """Return an entity's place in a group, or -1."""
    start = np.int64(graph.starts[group])
    link = locate(graph.targets, start, start + graph.sizes[group], entity)
    return link - start if link >= 0 else -1


@inline
def count_groups(graph: Adjacency, entity: Int) -> Int:
    """Return how many roles leave an entity."""
    count = 0
    for group in range(graph.offsets[entity], graph.offsets[entity + 1]):
        count += graph.sizes[group] > 0
    return count


@kernel
def _take_out(graph: Adjacency, source: Int, role: Int, target: Int) -> None:
    """Move a link just past the end of its group, keeping the order of the others."""
    group = group_of(graph, source, role)
    start = np.int64(graph.starts[group])
    for link in range(start + place_in(graph, group, target), start + graph.sizes[group] - 1):
        graph.targets[link], graph.targets[link + 1] = graph.targets[link + 1], graph.targets[link]
        graph.back[link], graph.back[link + 1] = graph.back[link + 1], graph.back[link]
    graph.sizes[group] -= 1
    graph.degrees[source] -= 1


@kernel
def _put_back(graph: Adjacency, source: Int, role: Int) -> None:
    group = group_of(graph, source, role)
    link = np.int64(graph.starts[group]) + graph.sizes[group]
    while link > graph.starts[group] and graph.targets[link - 1] > graph.targets[link]:
        graph.targets[link], graph.targets[link - 1] = graph.targets[link - 1], graph.targets[link]
        graph.back[link], graph.back[link - 1] = graph.back[link - 1], graph.back[link]
        link -= 1
    graph.sizes[group] += 1
    graph.degrees[source] += 1


@kernel
def unlink(graph: Adjacency, source: Int, role: Int, target: Int) -> None:
    """Remove a binary fact from an `editable` graph, at the cost of shifting its two groups."""
    _take_out(graph, source, role, target)
    _take_out(graph, target, np.int64(graph.reverse[role]), source)


@kernel
def relink(graph: Adjacency, source: Int, role: Int, target: Int) -> None:
    """Undo the last `unlink`."""
    _put_back(graph, source, role)
    _put_back(graph, target, np.int64(graph.reverse[role]))
