"""Which facts a sample may see, and the links that those make among its members."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from skgaifman._graph import PADDING, Hidden, Index, is_hidden
from skgaifman._utils.kernels import inline, kernel, locate, mix, subkernel
from skgaifman._utils.sparse_set import SparseSet, allocate_set, claim, slot_of
from skgaifman._utils.types import Floats, Int, Ints

#: Scanning this many edges costs about as much as one binary search.
EDGES_PER_SEARCH = 8
#: A first guess at the links of one sample; it doubles whenever it proves too small.
ROOM = 2**14


class Batch(NamedTuple):
    """Samples as kernels read them."""

    tuples: Ints
    hidden: Hidden
    counts: Ints  # by tuple: its number of samples
    owners: Ints  # by sample: its tuple
    offsets: Ints  # by sample
    members: Ints  # each sample starts with its tuple's distinct entities
    confidence: Floats  # by fact; empty unless doubtful facts are dropped at random
    keys: Ints  # by sample, for those draws


class InducedSubgraph(NamedTuple):
    """The links among one sample's members, which are numbered by their slots."""

    members: SparseSet
    starts: Ints  # by member: its first link
    roles: Ints
    targets: Ints
    facts: Ints


def allocate_members(index: Index, batch: Batch, extra: Ints | None = None) -> SparseSet:
    """Make room for the members of any one sample, and ``extra`` entities."""
    extra = np.empty(0, dtype=np.int64) if extra is None else extra
    n_codes = max(index.n_entities, batch.tuples.max(initial=0), extra.max(initial=0)) + 1
    return allocate_set(n_codes, int(np.diff(batch.offsets).max(initial=0)) + len(extra))


def allocate_subgraph(members: SparseSet, room: int) -> InducedSubgraph:
    """Make room for so many links."""
    return InducedSubgraph(
        members, np.zeros(len(members.keys), np.int64), *np.empty((3, room), np.int64)
    )


@inline
def enter(batch: Batch, sample: Int, members: SparseSet) -> None:
    """Number a sample's members."""
    members.size[0] = 0
    for at in range(batch.offsets[sample], batch.offsets[sample + 1]):
        claim(members, batch.members[at])


@inline
def sees(index: Index, batch: Batch, sample: Int, members: SparseSet, fact: Int) -> bool:
    """Tell whether a fact that joins two members is inside a sample, and not hidden or dropped."""
    seen = not is_hidden(batch.hidden, batch.owners[sample], fact)
    for place in range(index.arguments.shape[1] if index.arguments.shape[1] > 2 else 0):
        entity = index.arguments[fact, place]
        seen &= entity == PADDING or slot_of(members, entity) >= 0
    if len(batch.confidence):
        draw = mix(batch.keys[sample], fact) >> np.uint64(11)
        seen &= draw < batch.confidence[fact] * 2.0**53
    return seen


@subkernel
def induce(index: Index, batch: Batch, sample: Int, subgraph: InducedSubgraph) -> bool:
    """List the links that a sample sees among its members; return whether there was room.

    A member costs its edges, or a binary search for each other member if that is less.
    """
    slots, end = subgraph.members, 0
    n = np.int64(slots.size[0])
    for member in range(n):
        entity: Int = min(np.int64(slots.keys[member]), index.n_entities)
        start, stop = np.int64(index.edge_offsets[entity]), np.int64(index.edge_offsets[entity + 1])
        scan = stop - start <= EDGES_PER_SEARCH * n
        for i in range(stop - start if scan else n):
            edge = start + i if scan else locate(index.neighbors, start, stop, slots.keys[i])
            target = slot_of(slots, index.neighbors[edge]) if edge >= 0 else -1
            if target < 0:
                continue
            for link in range(index.link_offsets[edge], index.link_offsets[edge + 1]):
                fact = index.link_facts[link]
                if sees(index, batch, sample, slots, fact):
                    if end == len(subgraph.roles):
                        return False
                    subgraph.roles[end], subgraph.targets[end] = index.link_roles[link], target
                    subgraph.facts[end] = fact
                    end += 1
        subgraph.starts[member + 1] = end
    return True


class SparseRows(NamedTuple):
    """The arrays of a CSR matrix, for a kernel to fill."""

    indptr: Ints
    indices: Ints
    values: Floats


def fill_rows(
    batch: Batch, width: int, fill: Callable[[int, int, SparseRows], int]
) -> sparse.csr_matrix:
    """Return a row for each sample. ``fill(first, room, out)`` writes some, and says how many."""
    blocks, done, room = [sparse.csr_matrix((0, width), dtype=np.float32)], 0, ROOM
    while done < len(batch.owners):
        indptr = np.zeros(len(batch.owners) - done + 1, dtype=np.int32)
        out = SparseRows(indptr, np.empty(room, np.int32), np.empty(room, np.float32))
        n = fill(done, room, out)
        parts = out.values[: indptr[n]], out.indices[: indptr[n]], indptr[: n + 1]
        blocks.append(sparse.csr_matrix(parts, (n, width)))
        done, room = done + n, 2 * room
    return sparse.vstack(blocks, format="csr")


class SampleLinks(NamedTuple):
    """The links of all samples. Their ends are places in ``batch.members``."""

    sources: Ints  # rising
    targets: Ints
    roles: Ints
    facts: Ints


def list_sample_links(index: Index, batch: Batch) -> SampleLinks:
    """Return the links of all samples, as one graph in which no two samples touch."""
    parts: list[Ints] = []
    members, done, room = allocate_members(index, batch), 0, ROOM
    while not parts or done < len(batch.owners):
        out = np.empty((4, room), dtype=np.int32)
        done, n = _list_links(index, batch, done, allocate_subgraph(members, room), out)
        parts.append(out[:, :n])
        room *= 2
    return SampleLinks(*np.concatenate(parts, axis=1))


@kernel
def _list_links(
    index: Index, batch: Batch, first: Int, subgraph: InducedSubgraph, out: Ints
) -> tuple[Int, Int]:
    """Write the links of samples until there is no room; return the next sample, and how many."""
    end = 0
    for sample in range(first, len(batch.owners)):
        enter(batch, sample, subgraph.members)
        n, offset = subgraph.members.size[0], batch.offsets[sample]
        if not induce(index, batch, sample, subgraph) or end + subgraph.starts[n] > out.shape[1]:
            return sample, end
        for member in range(n):
            for link in range(subgraph.starts[member], subgraph.starts[member + 1]):
                out[0, end], out[1, end] = offset + member, offset + subgraph.targets[link]
                out[2, end], out[3, end] = subgraph.roles[link], subgraph.facts[link]
                end += 1
    return len(batch.owners), end
