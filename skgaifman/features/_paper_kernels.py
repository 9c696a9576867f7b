"""Evaluation of the paper's formulas, which need only the edges at the tuple's own entities."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skgaifman._graph import PADDING, Index
from skgaifman._utils.kernels import inline, kernel, locate, lowest_bit
from skgaifman._utils.sparse_set import SparseSet
from skgaifman._utils.types import Int, Ints
from skgaifman.features.sampling._subgraph import (
    EDGES_PER_SEARCH,
    Batch,
    allocate_members,
    enter,
    sees,
)

#: A first guess at the ones in a row; the output doubles when it is full.
ONES_PER_ROW = 48


class Columns(NamedTuple):
    """The column of each formula, by two positions i <= j and a role.

    One spare role, the last, stands for all that is not to be seen. It and the formulas that do
    not exist have the spare column ``width``, so that kernels need no branch for them.
    """

    direct: Ints  # the role leads from si to sj
    touch: Ints  # it leads from si to anything; here j == i
    chain: Ints  # it leads from si to sj in two steps
    reverse: Ints  # by role
    width: int


class _Workspace(NamedTuple):
    start: Ints  # by position: its entity's first edge
    stop: Ints
    unpaid: Ints  # by position: how much more searching would pay for listing all its edges
    via: Ints  # by position and entity: the edge between the two, if within start:stop
    found: Ints  # the edges from one position to the members
    batch: Batch
    inside: SparseSet  # the members; kept only if the sample may not see some link among them
    roles: Ints  # by role: marks those of one edge while another is compared with it
    bits: Ints  # the row so far, a bit per column
    summary: Ints  # a bit per word of `bits` that is not zero


def evaluate(index: Index, batch: Batch, columns: Columns) -> sparse.csr_matrix:
    """Return the truth of each formula in each sample."""
    n_samples, width = len(batch.offsets) - 1, batch.tuples.shape[1]
    start, stop, unpaid = np.zeros((3, width), dtype=np.int64)
    work = _Workspace(
        start,
        stop,
        unpaid,
        via=np.zeros((width, index.n_entities + 1), dtype=np.uint32),
        found=np.empty(index.n_entities + width + 1, dtype=np.uint32),
        batch=batch,
        inside=allocate_members(index, batch),
        roles=np.zeros(len(columns.reverse), dtype=np.int32),
        bits=np.zeros(columns.width // 64 + 1, dtype=np.int64),
        summary=np.zeros(columns.width // 64**2 + 1, dtype=np.int64),
    )
    indptr = np.zeros(n_samples + 1, dtype=np.int32)
    indices = np.empty(n_samples * ONES_PER_ROW + columns.width + 1, dtype=np.int32)
    done = 0
    while (done := _fill(index, columns, work, done, indptr, indices)) < n_samples:
        indices = np.concatenate([indices, np.empty_like(indices)])
    ones = np.ones(indptr[-1], dtype=np.float32)
    return sparse.csr_matrix((ones, indices[: len(ones)], indptr), (n_samples, columns.width))


@inline
def _set(work: _Workspace, column: Int) -> None:
    work.bits[column >> 6] |= 1 << (column & 63)
    work.summary[column >> 12] |= 1 << ((column >> 6) & 63)


@inline
def _flush(work: _Workspace, indices: Ints, end: Int) -> Int:
    """Move the row's columns to ``indices[end:]`` in rising order; return the new end."""
    for group in range(len(work.summary)):
        words, work.summary[group] = work.summary[group], 0
        while words:
            word = 64 * group + lowest_bit(words)
            words &= words - 1
            bits, work.bits[word] = work.bits[word], 0
            while bits:
                indices[np.uint64(end)] = 64 * word + lowest_bit(bits)
                bits &= bits - 1
                end += 1
    return end


@inline
def _role(index: Index, work: _Workspace, link: Int, watched: Int) -> Any:
    """Return a link's role, or the spare one if it is new or sample ``watched`` does not see it."""
    spare = np.uint32(len(work.roles) - 1)
    if watched >= 0 and not sees(index, work.batch, watched, work.inside, index.link_facts[link]):
        return spare
    return min(index.link_roles[link], spare)


@inline
def _mark_edge(index: Index, table: Ints, work: _Workspace, edge: Int, watched: Int) -> None:
    """Set the column that ``table`` gives for each role along an edge."""
    for link in range(index.link_offsets[edge], index.link_offsets[edge + 1]):
        _set(work, table[_role(index, work, link, watched)])


@inline
def _mark_chains(
    index: Index, table: Ints, reverse: Ints, work: _Workspace, out: Int, back: Int, watched: Int
) -> None:
    """Set the columns of the roles that lead along edge ``out``, and on against edge ``back``."""
    for link in range(index.link_offsets[out], index.link_offsets[out + 1]):
        work.roles[_role(index, work, link, watched)] = 1
    for link in range(index.link_offsets[back], index.link_offsets[back + 1]):
        role = reverse[_role(index, work, link, watched)]
        if work.roles[role]:
            _set(work, table[role])
    for link in range(index.link_offsets[out], index.link_offsets[out + 1]):
        work.roles[_role(index, work, link, watched)] = 0


@inline
def _edge(work: _Workspace, position: Int, entity: Int) -> tuple[Int, Any]:
    """Return the edge from a position to a member, and whether there is one."""
    edge = np.int64(work.via[position, entity]) - 1  # stored plus one, so that zero is none
    return edge, (work.start[position] <= edge) & (edge < work.stop[position])


@inline
def _find_edges(index: Index, work: _Workspace, position: Int, entity: Int, members: Ints) -> Int:
    """Put the edges from an entity to the members in ``work.found``; return their number.

    A hub is searched for each member, until it has stayed in its position for long enough to
    pay for listing its edges. So no sample costs a hub's degree, and candidates share the work.
    """
    start, stop = np.int64(index.edge_offsets[entity]), np.int64(index.edge_offsets[entity + 1])
    if work.start[position] != start or work.stop[position] != stop:
        work.start[position], work.stop[position], work.unpaid[position] = start, stop, stop - start
    if work.unpaid[position] > 0:
        work.unpaid[position] -= EDGES_PER_SEARCH * len(members)
        if work.unpaid[position] <= 0:
            for edge in range(start, stop):
                work.via[position, index.neighbors[edge]] = edge + 1
        else:
            for i in range(len(members)):
                member = min(members[i], np.uint32(index.n_entities))
                work.via[position, member] = locate(index.neighbors, start, stop, member) + 1
    n = 0
    for i in range(len(members)):
        work.found[n], exists = _edge(work, position, min(members[i], np.uint32(index.n_entities)))
        n += exists
    return n


@inline
def _evaluate_sample(
    index: Index, columns: Columns, work: _Workspace, own: Ints, members: Ints, watched: Int
) -> None:
    """Set the bits of one sample. ``watched`` is its number, or -1 if it sees every link."""
    for position in range(min(len(own), len(columns.touch))):
        if own[position] == PADDING:
            break
        entity = np.uint32(min(own[position], index.n_entities))
        n_found = _find_edges(index, work, position, entity, members)
        table = columns.touch[position, position]
        for i in range(n_found):
            _mark_edge(index, table, work, work.found[i], watched)
        for earlier in range(position):
            edge, exists = _edge(work, earlier, entity)
            if exists:
                _mark_edge(index, columns.direct[earlier, position], work, edge, watched)
            table = columns.chain[earlier, position]
            for i in range(n_found):
                back = work.found[i]
                out, exists = _edge(work, earlier, index.neighbors[back])
                if exists:
                    _mark_chains(index, table, columns.reverse, work, out, back, watched)


@kernel
def _fill(
    index: Index, columns: Columns, work: _Workspace, first: Int, indptr: Ints, indices: Ints
) -> Int:
    """Write CSR rows from sample ``first`` on; return the first for which there is no room.

    A row costs the size of its sample plus the links at the tuple's entities within it.
    """
    batch = work.batch
    all_watched = index.arguments.shape[1] > 2 or len(batch.confidence) > 0
    for sample in range(max(first, 0), len(batch.owners)):
        if indptr[sample] + columns.width >= len(indices):
            return sample
        members = batch.members[batch.offsets[sample] : batch.offsets[sample + 1]]
        row = batch.owners[sample]
        if all_watched or batch.hidden.offsets[row + 1] > batch.hidden.offsets[row]:
            enter(batch, sample, work.inside)
            _evaluate_sample(index, columns, work, batch.tuples[row], members, sample)
        else:  # the usual case, which with a constant compiles to loops that test nothing
            _evaluate_sample(index, columns, work, batch.tuples[row], members, np.int64(-1))
        work.bits[columns.width >> 6] &= ~(1 << (columns.width & 63))
        indptr[sample + 1] = _flush(work, indices, indptr[sample])
    return len(batch.owners)
