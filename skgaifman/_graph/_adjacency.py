"""The graph indexed by entity and role, for walks that follow given relations."""

from typing import Any, NamedTuple

import numpy as np

from skgaifman._graph._index import Links, list_links
from skgaifman._graph._schema import Schema
from skgaifman._utils.arrays import first_of_each, offsets_of, run_starts, sort_keys, stable_order
from skgaifman._utils.kernels import inline, kernel, locate
from skgaifman._utils.types import Floats, Int, Ints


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
    weights: Floats  # by link: its confidence; empty if all facts are sure

    def owners(self) -> Ints:
        """Return the entity of each group."""
        return np.repeat(np.arange(len(self.degrees), dtype=np.uint32), np.diff(self.offsets))

    def links(self, entity: int, role: int) -> slice:
        """Return where an entity's links of a role are."""
        first, stop = self.offsets[entity : entity + 2].tolist()
        group = first + int(self.roles[first:stop].searchsorted(role))
        if group == stop or self.roles[group] != role:
            return slice(0, 0)
        return slice(int(self.starts[group]), int(self.starts[group] + self.sizes[group]))

    def editable(self) -> "Adjacency":
        """Return a copy on which `unlink` may work while other threads read the original."""
        changed = ("degrees", "sizes", "targets", "back", "weights")
        return self._replace(**{name: np.array(getattr(self, name)) for name in changed})


def build_adjacency(
    n_entities: int,
    schema: Schema,
    relations: Ints,
    arguments: Ints,
    confidence: Floats | None = None,
) -> Adjacency:
    """Index facts. Wide facts that give the same link give it once, with their best confidence."""
    links = list_links(schema, relations, arguments)
    if confidence is not None:
        surest_first = np.argsort(-confidence[links.facts], kind="stable")
        links = Links(*(column[surest_first] for column in links))
    order = first_of_each(sort_keys([links.sources, links.roles, links.targets]))
    sources, targets, roles, facts = (column[order] for column in links)
    del links, order
    reverse = schema.roles.reverse
    starts = run_starts(sort_keys([sources, roles]))
    sizes = np.diff(starts, append=len(roles))
    # Each link has a reverse, so the reversed links, once sorted, fall into the same groups.
    back = np.empty(len(roles), dtype=np.uint32)
    reversed_order = stable_order(sort_keys([targets, reverse[roles]]))
    back[reversed_order] = np.repeat(np.arange(len(starts), dtype=np.uint32), sizes)
    arrays = Adjacency(
        offsets=offsets_of(sources[starts], n_entities + 1),
        degrees=np.bincount(sources, minlength=n_entities + 1),
        roles=roles[starts],
        starts=np.append(starts, 0),
        sizes=np.append(sizes, 0),
        targets=targets,
        back=back,
        reverse=reverse,
        weights=np.empty(0, np.float32) if confidence is None else confidence[facts],
    )
    indices: list[Any] = [array.astype(np.uint32, copy=False) for array in arrays[:-1]]
    return Adjacency._make([*indices, arrays.weights])


@inline
def weight_of(graph: Adjacency, link: Int) -> Any:
    """Return a link's confidence."""
    return graph.weights[link] if len(graph.weights) else np.float32(1)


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


@inline
def _swap(graph: Adjacency, a: Int, b: Int) -> None:
    graph.targets[a], graph.targets[b] = graph.targets[b], graph.targets[a]
    graph.back[a], graph.back[b] = graph.back[b], graph.back[a]
    if len(graph.weights):
        graph.weights[a], graph.weights[b] = graph.weights[b], graph.weights[a]


@kernel
def take_out(graph: Adjacency, source: Int, role: Int, target: Int) -> None:
    """Move a link just past the end of its group, keeping the order of the others."""
    group = group_of(graph, source, role)
    start = np.int64(graph.starts[group])
    for link in range(start + place_in(graph, group, target), start + graph.sizes[group] - 1):
        _swap(graph, link, link + 1)
    graph.sizes[group] -= 1
    graph.degrees[source] -= 1


@kernel
def put_back(graph: Adjacency, source: Int, role: Int) -> None:
    """Undo a group's last `take_out`."""
    group = group_of(graph, source, role)
    link = np.int64(graph.starts[group]) + graph.sizes[group]
    while link > graph.starts[group] and graph.targets[link - 1] > graph.targets[link]:
        _swap(graph, link, link - 1)
        link -= 1
    graph.sizes[group] += 1
    graph.degrees[source] += 1


@kernel
def unlink(graph: Adjacency, source: Int, role: Int, target: Int) -> None:
    """Remove a binary fact from an `editable` graph, at the cost of shifting its two groups."""
    take_out(graph, source, role, target)
    take_out(graph, target, np.int64(graph.reverse[role]), source)


@kernel
def relink(graph: Adjacency, source: Int, role: Int, target: Int) -> None:
    """Undo the last `unlink`."""
    put_back(graph, source, role)
    put_back(graph, target, np.int64(graph.reverse[role]))
