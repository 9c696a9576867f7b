"""Evaluation of the paper's formulas, which need only the edges at the tuple's own entities."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from skgaifman._kernels import inline, kernel, locate, lowest_bit
from skgaifman._types import Ints
from skgaifman.kb._index import NO_FACT, Index
from skgaifman.kb._neighborhoods import Batch
from skgaifman.kb._table import PADDING

#: Scanning this many edges costs about as much as one binary search.
EDGES_PER_SEARCH = 8
#: A first guess at the ones in a row; the output doubles when it is full.
ONES_PER_ROW = 48


class Columns(NamedTuple):
    """The column of each formula, or -1, by two positions i <= j and a role."""

    direct: Ints  # the role leads from si to sj
    touch: Ints  # it leads from si to anything; here j == i
    chain: Ints  # it leads from si to sj in two steps
    reverse: Ints  # by role
    count: int


class _Work(NamedTuple):
    inside: Ints  # by entity: the last sample that held it, counted from 1
    reached: Ints  # by position and entity: the last sample in which an edge led there
    via: Ints  # by position and entity: that edge
    roles: Ints  # by role: marks those of one edge while another is compared with it
    bits: Ints  # the row so far, a bit per column
    summary: Ints  # a bit per word of `bits` that is not zero


def evaluate(index: Index, batch: Batch, columns: Columns) -> sparse.csr_matrix:
    """Return the truth of each formula in each sample."""
    n_samples, width = len(batch.offsets) - 1, len(columns.direct)
    work = _Work(
        inside=np.zeros(index.n_entities + 1, dtype=np.int32),
        reached=np.zeros((width, index.n_entities), dtype=np.int32),
        via=np.empty((width, index.n_entities), dtype=np.int32),
        roles=np.zeros(len(columns.reverse), dtype=np.int32),
        bits=np.zeros(columns.count // 64 + 1, dtype=np.int64),
        summary=np.zeros(columns.count // 64**2 + 1, dtype=np.int64),
    )
    owners = np.repeat(np.arange(len(batch.tuples)), batch.counts)
    indptr = np.zeros(n_samples + 1, dtype=np.int32)
    indices = np.empty(n_samples * ONES_PER_ROW + columns.count, dtype=np.int32)
    done = 0
    while (done := _fill(index, batch, owners, columns, work, done, indptr, indices)) < n_samples:
        indices = np.concatenate([indices, np.empty_like(indices)])
    ones = np.ones(indptr[-1], dtype=np.float32)
    return sparse.csr_matrix((ones, indices[: len(ones)], indptr), (n_samples, columns.count))


@inline
def _set(work: _Work, column: int) -> None:
    if column >= 0:
        work.bits[column >> 6] |= 1 << (column & 63)
        work.summary[column >> 12] |= 1 << ((column >> 6) & 63)


@inline
def _flush(work: _Work, indices: Ints, end: int) -> int:
    """Move the row's columns to ``indices[end:]`` in rising order; return the new end."""
    for group in range(len(work.summary)):
        words, work.summary[group] = work.summary[group], 0
        while words:
            word = 64 * group + lowest_bit(words)
            words &= words - 1
            bits, work.bits[word] = work.bits[word], 0
            while bits:
                indices[end] = 64 * word + lowest_bit(bits)
                bits &= bits - 1
                end += 1
    return end


@inline
def _role(index: Index, work: _Work, link: int, hidden: int, tick: int) -> int:
    """Return a link's role, or -1 if it is new to the model or its fact is not in the sample."""
    role = index.link_roles[link]
    if role >= len(work.roles) or (hidden != NO_FACT and index.link_facts[link] == hidden):
        return -1
    if index.arguments.shape[1] > 2:
        for entity in index.arguments[index.link_facts[link]]:
            if entity != PADDING and work.inside[entity] != tick:
                return -1
    return role


@inline
def _mark_edge(
    index: Index, table: Ints, work: _Work, edge: int, hidden: int, tick: int
) -> None:
    """Set the column that ``table`` gives for each role along an edge."""
    for link in range(index.link_offsets[edge], index.link_offsets[edge + 1]):
        role = _role(index, work, link, hidden, tick)
        if role >= 0:
            _set(work, table[role])


@kernel
def _mark_chains(
    index: Index,
    table: Ints,
    reverse: Ints,
    work: _Work,
    edges: tuple[int, int],
    hidden: int,
    tick: int,
) -> None:
    """Set the columns of the roles that lead along one edge, and on against the other."""
    out, back = edges
    for link in range(index.link_offsets[out], index.link_offsets[out + 1]):
        role = _role(index, work, link, hidden, tick)
        if role >= 0:
            work.roles[role] = 1
    for link in range(index.link_offsets[back], index.link_offsets[back + 1]):
        role = _role(index, work, link, hidden, tick)
        if role >= 0 and work.roles[reverse[role]]:
            _set(work, table[reverse[role]])
    for role in index.link_roles[index.link_offsets[out] : index.link_offsets[out + 1]]:
        if role < len(work.roles):
            work.roles[role] = 0


@inline
def _visit(
    index: Index, columns: Columns, work: _Work, position: int, edge: int, hidden: int, tick: int
) -> None:
    """Set the formulas that an edge from a position to a member makes true."""
    member = index.neighbors[edge]
    work.reached[position, member], work.via[position, member] = tick, edge
    _mark_edge(index, columns.touch[position, position], work, edge, hidden, tick)
    for earlier in range(position):
        if work.reached[earlier, member] == tick:
            edges = work.via[earlier, member], np.int32(edge)
            table = columns.chain[earlier, position]
            _mark_chains(index, table, columns.reverse, work, edges, hidden, tick)


@inline
def _evaluate_sample(
    index: Index, columns: Columns, work: _Work, own: Ints, members: Ints, hidden: int, tick: int
) -> None:
    """Set the bits of one sample, in time linear in its size however large the degrees."""
    for i in range(len(members)):
        work.inside[min(members[i], index.n_entities)] = tick
    for position in range(min(len(own), len(columns.touch))):
        entity = own[position]
        if entity == PADDING or entity >= index.n_entities:
            continue
        start, stop = index.edge_offsets[entity], index.edge_offsets[entity + 1]
        scan = stop - start <= EDGES_PER_SEARCH * len(members)
        for i in range(stop - start if scan else len(members)):
            edge = start + i if scan else locate(index.neighbors, start, stop, members[i])
            if edge >= 0 and work.inside[index.neighbors[edge]] == tick:
                _visit(index, columns, work, position, edge, hidden, tick)
        for earlier in range(position):
            if work.reached[earlier, entity] == tick:
                table, edge = columns.direct[earlier, position], work.via[earlier, entity]
                _mark_edge(index, table, work, edge, hidden, tick)


@kernel
def _fill(
    index: Index,
    batch: Batch,
    owners: Ints,
    columns: Columns,
    work: _Work,
    first: int,
    indptr: Ints,
    indices: Ints,
) -> int:
    """Write CSR rows from sample ``first`` on; return the first for which there is no room."""
    for sample in range(first, len(owners)):
        if indptr[sample] + columns.count > len(indices):
            return sample
        row = owners[sample]
        members = batch.members[batch.offsets[sample] : batch.offsets[sample + 1]]
        own, hidden = batch.tuples[row], batch.hidden[row]
        _evaluate_sample(index, columns, work, own, members, hidden, sample + 1)
        indptr[sample + 1] = _flush(work, indices, indptr[sample])
    return len(owners)
