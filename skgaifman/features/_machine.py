"""Running compiled formulas inside samples."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy import sparse

from skgaifman._graph import PADDING, Index
from skgaifman._utils.kernels import inline, kernel, locate
from skgaifman._utils.sparse_set import claim, slot_of
from skgaifman._utils.types import Int, Ints
from skgaifman.features.sampling._subgraph import (
    Batch,
    InducedSubgraph,
    SparseRows,
    allocate_members,
    allocate_subgraph,
    enter,
    fill_rows,
    induce,
)

#: Instructions that one formula may take in one sample: about a tenth of a second.
MAX_STEPS = 10_000_000
#: The address that ends a formula.
END = 0
_FINE = -1


class Op(IntEnum):
    """An instruction is (operation, a, b, where to go if it succeeds, and where if it fails).

    Going to ``~address`` resumes the loop there, with its next fact or member.
    """

    FACT = 0  # find a fact of role a that fits the terms at b
    EACH = 1  # give variable a each member in turn
    TYPE = 2  # test that variable b has type a
    EQUAL = 3  # test that variables a and b are equal
    ADMIT = 4  # let variables range over constant a too
    COUNT = 5  # add 1 to the formula's value


class Program(NamedTuple):
    """Some formulas. Variables are numbered: first the tuple, then constants, then the others."""

    width: int  # of tuples
    n_variables: int
    code: Ints
    starts: Ints  # by formula, in `code`
    terms: Ints  # by atom: its arity, the term whose links are read, and its terms; ~v binds v
    arities: Ints  # by formula: how long a tuple must be


class TooCostly(Exception):
    """The formula whose number is the argument went past ``MAX_STEPS``."""


class Named(NamedTuple):
    """What a program's names stand for."""

    constants: Ints
    type_starts: Ints
    typed: Ints  # the entities of each type, rising


class _State(NamedTuple):
    subgraph: InducedSubgraph
    values: Ints  # by variable: a member's slot
    tried: Ints  # by address: the link or the slot that its loop is at
    admitted: Ints  # by slot: the last formula whose variables range over it
    present: Ints  # by role: the last sample that had it


def evaluate(
    index: Index, batch: Batch, program: Program, named: Named, n_roles: int
) -> tuple[sparse.csr_matrix, Ints]:
    """Return the value of each formula in each sample, and the last entity of each variable."""
    members = allocate_members(index, batch, named.constants)
    sizes = program.n_variables, len(program.code), len(members.keys)
    values, tried, admitted = (np.zeros(size, np.int64) for size in sizes)

    def fill(first: int, room: int, out: SparseRows) -> int:
        subgraph = allocate_subgraph(members, room)
        state = _State(subgraph, values, tried, admitted, np.full(n_roles, -1))
        n, failed = _fill(index, batch, first, program, named, state, out)
        if failed != _FINE:
            raise TooCostly(failed)
        return n

    return fill_rows(batch, len(program.arities), fill), members.keys[values]


@inline
def _next_fact(
    index: Index, state: _State, role: Int, terms: Ints, at: Int, after: Int, formula: Int
) -> Int:
    """Bind an atom's new variables to the next fact that fits; return its link, or -1."""
    subgraph, values, anchor = state.subgraph, state.values, terms[at + 1]
    first = subgraph.starts[values[anchor]] if anchor >= 0 else 0
    last = values[anchor] + 1 if anchor >= 0 else np.int64(subgraph.members.size[0])
    for link in range(np.uint64(max(first, after + 1)), np.uint64(subgraph.starts[last])):
        if subgraph.roles[link] != role:
            continue
        fits = True
        for place in range(terms[at]):
            slot = slot_of(subgraph.members, index.arguments[subgraph.facts[link], place])
            term = terms[at + 2 + place]
            if term < 0:
                values[~term] = slot
            fits &= state.admitted[slot] >= formula if term < 0 else values[term] == slot
        if fits:
            return np.int64(link)
    return -1


@inline
def _next_member(state: _State, after: Int, formula: Int) -> Int:
    """Return the next slot that variables range over, or -1."""
    for slot in range(after + 1, np.int64(state.subgraph.members.size[0])):
        if state.admitted[slot] >= formula:
            return slot
    return -1


@inline
def _run(
    index: Index, program: Program, named: Named, state: _State, formula: Int, sample: Int
) -> Int:
    """Return a formula's value, or -1 if it takes too many steps."""
    values, code, goal, total = state.values, program.code, program.starts[formula], 0
    for _ in range(MAX_STEPS):
        if goal == END:
            return total
        at = np.uint64(~goal if goal < 0 else goal)
        operation, a, b = code[at, 0], code[at, 1], code[at, 2]
        after, found = state.tried[at] if goal < 0 else -1, 0
        if operation == Op.FACT:
            found = -1
            if state.present[a] == sample:
                found = _next_fact(index, state, a, program.terms, b, after, formula)
        elif operation == Op.EACH:
            found = _next_member(state, after, formula)
            values[a] = max(found, 0)
        elif operation == Op.TYPE:
            entity = state.subgraph.members.keys[values[b]]
            found = locate(named.typed, named.type_starts[a], named.type_starts[a + 1], entity)
        elif operation == Op.EQUAL:
            found = 0 if values[a] == values[b] else -1
        elif operation == Op.ADMIT:
            state.admitted[values[a]] = max(state.admitted[values[a]], formula)
        else:
            total += 1
        state.tried[at], goal = found, code[at, 3 if found >= 0 else 4]
    return -1


@kernel
def _fill(
    index: Index,
    batch: Batch,
    first: Int,
    program: Program,
    named: Named,
    state: _State,
    out: SparseRows,
) -> tuple[Int, Int]:
    """Write CSR rows from sample ``first`` on, until room runs out.

    Returns how many, and a formula that took too many steps, or ``_FINE``.
    """
    subgraph, n_formulas = state.subgraph, len(program.arities)
    for n in range(len(batch.owners) - first):
        sample, end, arity = first + n, out.indptr[n], 0
        enter(batch, sample, subgraph.members)
        n_sampled, own = np.int64(subgraph.members.size[0]), batch.tuples[batch.owners[sample]]
        while arity < min(len(own), program.width) and own[arity] != PADDING:
            state.values[arity] = slot_of(subgraph.members, own[arity])
            arity += 1
        for i in range(len(named.constants)):
            state.values[program.width + i] = claim(subgraph.members, named.constants[i])[0]
        for slot in range(np.int64(subgraph.members.size[0])):
            state.admitted[slot] = n_formulas if slot < n_sampled else -1
        if end + n_formulas > len(out.indices) or not induce(index, batch, sample, subgraph):
            return n, _FINE
        for link in range(subgraph.starts[subgraph.members.size[0]]):
            state.present[subgraph.roles[link]] = sample
        for formula in range(n_formulas):
            if program.arities[formula] <= arity:
                value = _run(index, program, named, state, formula, sample)
                if value < 0:
                    return n, formula
                out.indices[end], out.values[end] = formula, value
                end += value > 0
        out.indptr[n + 1] = end
    return len(batch.owners) - first, _FINE
