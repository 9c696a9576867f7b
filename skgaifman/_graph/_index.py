"""The Gaifman graph as arrays that kernels can walk."""

from typing import NamedTuple

import numpy as np

from skgaifman._graph._schema import Schema
from skgaifman._graph._table import PADDING
from skgaifman._utils.arrays import groups, offsets_of, run_starts, sort_keys, stable_order
from skgaifman._utils.checks import MAX_COUNT
from skgaifman._utils.kernels import inline, kernel, locate
from skgaifman._utils.types import Int, Ints

NO_FACT = -1


class Index(NamedTuple):
    """Entities have edges, and each edge has the links (a role and a fact) that support it.

    An entity has an edge to itself if a fact is unary or holds it twice. Codes from
    ``n_entities`` up are unseen entities: kernels clamp them to one last entity with no edges.
    Arrays of indices are unsigned, which spares kernels a test for negative ones at each use.
    """

    n_entities: int
    edge_offsets: Ints  # by entity
    neighbors: Ints  # by edge; rising within an entity
    link_offsets: Ints  # by edge
    link_roles: Ints  # by link; rising within an edge
    link_facts: Ints  # by link
    arguments: Ints  # by fact and place

    def links_between(self, source: int, target: int) -> slice:
        """Return where the links from one known entity to another are."""
        first, stop = self.edge_offsets[source : source + 2].tolist()
        edge = first + int(self.neighbors[first:stop].searchsorted(np.uint32(target)))
        if edge == stop or self.neighbors[edge] != target:
            return slice(0, 0)
        return slice(*self.link_offsets[edge : edge + 2].tolist())

    def facts_along(self, source: int, role: int, target: int) -> Ints:
        """Return the facts that make one link."""
        links = self.links_between(source, target)
        return self.link_facts[links][self.link_roles[links] == role]


class Hidden(NamedTuple):
    """The facts that each tuple must not see."""

    offsets: Ints  # by tuple
    facts: Ints  # rising within a tuple


@inline
def is_hidden(hidden: Hidden, row: Int, fact: Int) -> bool:
    """Tell whether a fact is hidden from a tuple."""
    return bool(locate(hidden.facts, hidden.offsets[row], hidden.offsets[row + 1], fact) >= 0)


class Links(NamedTuple):
    """Every step through a fact, in no particular order."""

    sources: Ints
    targets: Ints
    roles: Ints
    facts: Ints


def list_links(schema: Schema, relations: Ints, arguments: Ints) -> Links:
    """Expand each fact to one link per role of its relation."""
    roles = schema.roles
    n_roles = np.diff(roles.first)[relations]
    if (total := n_roles.sum(dtype=np.int64)) > MAX_COUNT:
        raise ValueError(f"The facts make {total:,} links; a graph holds at most {MAX_COUNT:,}.")
    parts = [Links(*np.empty((4, 0), dtype=np.int32))]
    for count, facts in groups(n_roles):
        first, own = roles.first[relations[facts]], arguments[facts]
        for offset in range(count):
            like = first[0] + offset  # relations of one arity order their roles alike
            ends = own[:, roles.source[like]], own[:, roles.target[like]]
            parts.append(Links(*ends, first + offset, facts.astype(np.int32)))
    return Links(*map(np.concatenate, zip(*parts, strict=True)))


def build_index(n_entities: int, schema: Schema, relations: Ints, arguments: Ints) -> Index:
    """Index distinct facts, at the cost of one sort of their links."""
    links = list_links(schema, relations, arguments)
    order = stable_order(sort_keys([links.sources, links.targets, links.roles]))
    links = Links(*(column[order] for column in links))
    starts = run_starts(sort_keys([links.sources, links.targets]))
    return Index(
        n_entities=n_entities,
        edge_offsets=offsets_of(links.sources[starts], n_entities + 1),
        neighbors=links.targets[starts].view(np.uint32),
        link_offsets=np.append(starts, len(order)).astype(np.uint32),
        link_roles=links.roles.view(np.uint32),
        link_facts=links.facts,
        arguments=arguments,
    )


@kernel
def find_facts(index: Index, first_roles: Ints, tuples: Ints, found: Ints) -> None:
    """Set ``found`` to the fact that each row states, or to ``NO_FACT``.

    ``first_roles`` holds the first role of each row's relation. A row costs one binary search,
    and a look at the links between its first two entities.
    """
    width = min(tuples.shape[1], index.arguments.shape[1])
    for row in range(len(tuples)):
        found[row] = NO_FACT
        head = min(tuples[row, 0], index.n_entities)
        tail = head if tuples.shape[1] == 1 or tuples[row, 1] == PADDING else tuples[row, 1]
        edge = locate(index.neighbors, index.edge_offsets[head], index.edge_offsets[head + 1], tail)
        if edge < 0:
            continue
        for link in range(index.link_offsets[edge], index.link_offsets[edge + 1]):
            fact = index.link_facts[link]
            same = index.link_roles[link] == first_roles[row]
            for place in range(2, width):
                same = same and index.arguments[fact, place] == tuples[row, place]
            if same:
                found[row] = fact
