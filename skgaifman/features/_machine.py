"""Running compiled formulas inside samples."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy import sparse

from skgaifman._graph import PADDING, Index
from skgaifman._utils.kernels import inline, kernel, locate, lowest_bit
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
#: A term is a bound variable's number, the variable whose values the register holds, or anything.
VECTOR, ANY = -1, -2
_FINE = -1
#: The last two registers: the formula's domain, and what an atom found.
_DOMAIN, _FOUND = -1, -2


class Op(IntEnum):
    """What an instruction, which is (operation, register, a, b), does to its register."""

    FILL = 0  # with all members
    ONE = 1  # with one value, to stand for "true"
    COPY = 2  # from register a
    REMOVE = 3  # what is in register a
    NEED = 4  # empty it if register a is empty
    DROP = 5  # the value of variable b, if register a is empty
    FACT = 6  # keep what makes an atom true: of role a, with the terms at b
    TYPE = 7  # keep what makes term b of type a
    EQUAL = 8  # keep what makes terms a and b equal
    SKIP = 9  # jump to b if it is empty
    START = 10  # a loop over variable a
    NEXT = 11  # give variable a its next value, or jump to b
    JUMP = 12  # to b
    COUNT = 13  # add its size to the result


class Program(NamedTuple):
    """Some formulas. Variables are numbered: first the tuple, then constants, then the others."""

    code: Ints
    starts: Ints  # by formula, in `code`
    terms: Ints  # for each atom: its arity, the term whose links are read, and its terms
    arities: Ints  # by formula: how long a tuple must be
    constant_starts: Ints  # by formula
    constants: Ints  # the variable of each
    width: int  # of tuples
    size: int  # more than the number of any variable or register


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
    registers: Ints  # by register and word
    present: Ints  # by role: the last sample that had it


def evaluate(
    index: Index, batch: Batch, program: Program, named: Named, n_roles: int
) -> sparse.csr_matrix:
    """Return the value of each formula in each sample, which its constants join."""
    members = allocate_members(index, batch, named.constants)
    registers = np.zeros((program.size + 2, len(members.keys) // 64 + 1), dtype=np.int64)

    def fill(first: int, room: int, out: SparseRows) -> int:
        values, present = np.zeros(program.size, np.int64), np.full(n_roles, -1)
        state = _State(allocate_subgraph(members, room), values, registers, present)
        n, failed = _fill(index, batch, first, program, named, state, out)
        if failed != _FINE:
            raise TooCostly(failed)
        return n

    return fill_rows(batch, len(program.arities), fill)


@inline
def _has(registers: Ints, register: Int, slot: Int) -> bool:
    return bool(registers[register, slot >> 6] >> (slot & 63) & 1)


@inline
def _add(registers: Ints, register: Int, slot: Int) -> None:
    registers[register, slot >> 6] |= 1 << (slot & 63)


@inline
def _clear(registers: Ints, register: Int, n_words: Int) -> None:
    for word in range(n_words):
        registers[register, word] = 0


@inline
def _next(registers: Ints, register: Int, after: Int, n_words: Int) -> Int:
    """Return a register's least value above ``after``, or -1."""
    mask = -1 << ((after + 1) & 63)
    for word in range((after + 1) >> 6, n_words):
        if registers[register, word] & mask:
            return 64 * word + lowest_bit(registers[register, word] & mask)
        mask = -1
    return -1


@inline
def _find_facts(index: Index, state: _State, role: Int, terms: Ints, at: Int) -> bool:
    """Put the values that make an atom true in ``_FOUND``; return True if any value would."""
    subgraph, anchor = state.subgraph, terms[at + 1]
    first = subgraph.starts[state.values[anchor]] if anchor >= 0 else 0
    last = state.values[anchor] + 1 if anchor >= 0 else np.int64(subgraph.members.size[0])
    for link in range(first, subgraph.starts[last]):
        if subgraph.roles[link] != role:
            continue
        fits, found = True, -1
        for place in range(terms[at]):
            slot = slot_of(subgraph.members, index.arguments[subgraph.facts[link], place])
            term = terms[at + 2 + place]
            fits &= (
                state.values[term] == slot if term >= 0 else _has(state.registers, _DOMAIN, slot)
            )
            if term == VECTOR:
                fits, found = fits and (found < 0 or found == slot), slot
        if fits and found < 0:
            return True
        if fits:
            _add(state.registers, _FOUND, found)
    return False


@inline
def _find_typed(named: Named, state: _State, kind: Int, term: Int) -> bool:
    """As `_find_facts`, for a type."""
    members = state.subgraph.members
    start, stop = named.type_starts[kind], named.type_starts[kind + 1]
    if term >= 0:
        return bool(locate(named.typed, start, stop, members.keys[state.values[term]]) >= 0)
    for slot in range(np.int64(members.size[0])):
        is_typed = locate(named.typed, start, stop, members.keys[slot]) >= 0
        if is_typed and _has(state.registers, _DOMAIN, slot):
            if term != VECTOR:
                return True
            _add(state.registers, _FOUND, slot)
    return False


@inline
def _find_equal(state: _State, a: Int, b: Int) -> bool:
    """As `_find_facts`, for an equation."""
    if a == b or min(a, b) >= 0:
        return bool(a == b or state.values[a] == state.values[b])
    _add(state.registers, _FOUND, state.values[max(a, b)])
    return False


@inline
def _run(
    index: Index, program: Program, named: Named, state: _State, formula: Int, sample: Int
) -> Int:
    """Return a formula's value, or -1 if it takes too many steps."""
    registers, values, code = state.registers, state.values, program.code
    n_words, total, n_steps = np.int64(state.subgraph.members.size[0]) // 64 + 1, 0, 0
    at = program.starts[formula]
    while at < program.starts[formula + 1] and n_steps < MAX_STEPS:
        operation, register, a, b = code[at, 0], code[at, 1], code[at, 2], code[at, 3]
        at, n_steps = at + 1, n_steps + 1
        if operation in (Op.FACT, Op.TYPE, Op.EQUAL):
            _clear(registers, _FOUND, n_words)
            if operation == Op.TYPE:
                always = _find_typed(named, state, a, b)
            elif operation == Op.EQUAL:
                always = _find_equal(state, a, b)
            else:
                is_present = state.present[a] == sample
                always = is_present and _find_facts(index, state, a, program.terms, b)
            for word in range(0 if always else n_words):
                registers[register, word] &= registers[_FOUND, word]
        elif operation == Op.SKIP:
            at = b if _next(registers, register, -1, n_words) < 0 else at
        elif operation == Op.NEXT:
            values[a] = _next(registers, register, values[a], n_words)
            at = b if values[a] < 0 else at
        elif operation == Op.JUMP:
            at = b
        elif operation == Op.START:
            values[a] = -1
        elif operation in (Op.FILL, Op.COPY):
            for word in range(n_words):
                registers[register, word] = registers[a if operation == Op.COPY else _DOMAIN, word]
        elif operation == Op.REMOVE:
            for word in range(n_words):
                registers[register, word] &= ~registers[a, word]
        elif operation == Op.ONE:
            _clear(registers, register, n_words)
            registers[register, 0] = 1
        elif operation == Op.COUNT:
            for word in range(n_words):
                bits = registers[register, word]
                while bits:
                    bits, total = bits & (bits - 1), total + 1
        elif operation == Op.NEED and _next(registers, a, -1, n_words) < 0:
            _clear(registers, register, n_words)
        elif operation == Op.DROP and _next(registers, a, -1, n_words) < 0:
            registers[register, values[b] >> 6] &= ~(1 << (values[b] & 63))
    return total if n_steps < MAX_STEPS else -1


@inline
def _set_domain(program: Program, state: _State, formula: Int, n_sampled: Int) -> None:
    """Let variables range over the sample, and over this formula's own constants."""
    for word in range(np.int64(state.subgraph.members.size[0]) // 64 + 1):
        n_bits = max(n_sampled - 64 * word, 0)
        state.registers[_DOMAIN, word] = -1 if n_bits >= 64 else ~(-1 << n_bits)
    for at in range(program.constant_starts[formula], program.constant_starts[formula + 1]):
        _add(state.registers, _DOMAIN, state.values[program.constants[at]])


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
    subgraph = state.subgraph
    for n in range(len(batch.owners) - first):
        sample, end, arity = first + n, out.indptr[n], 0
        enter(batch, sample, subgraph.members)
        n_sampled, own = np.int64(subgraph.members.size[0]), batch.tuples[batch.owners[sample]]
        while arity < min(len(own), program.width) and own[arity] != PADDING:
            state.values[arity] = slot_of(subgraph.members, own[arity])
            arity += 1
        for i in range(len(named.constants)):
            state.values[program.width + i] = claim(subgraph.members, named.constants[i])[0]
        is_full = end + len(program.arities) > len(out.indices)
        if is_full or not induce(index, batch, sample, subgraph):
            return n, _FINE
        for link in range(subgraph.starts[subgraph.members.size[0]]):
            state.present[subgraph.roles[link]] = sample
        for formula in range(len(program.arities)):
            if program.arities[formula] <= arity:
                _set_domain(program, state, formula, n_sampled)
                value = _run(index, program, named, state, formula, sample)
                if value < 0:
                    return n, formula
                out.indices[end], out.values[end] = formula, value
                end += value > 0
        out.indptr[n + 1] = end
    return len(batch.owners) - first, _FINE
