"""Evidence from the facts that hold several of a wide pattern's known arguments."""

from typing import Any, NamedTuple

import numpy as np

from skgaifman._graph import PADDING, Index
from skgaifman._utils.kernels import inline, kernel, locate
from skgaifman._utils.sparse_set import SparseSet, allocate_set, claim
from skgaifman._utils.types import Int, Ints
from skgaifman.evidence.structure._buffers import MAX_TOUCHED, FeatureBuffer, row_of

#: Facts of other relations that are read for each pair of known arguments.
MAX_OTHERS = 2048

#: Of the facts that hold a candidate and at least two known arguments:
SHARED = (
    "shared_best",  # the greatest share of the known arguments in one
    "shared_facts",
    "shared_whole",  # how many hold all known arguments
    "shared_inside",  # how many hold nothing else
    "aligned_best",  # as above, for facts of the same relation with each entity in its place
    "aligned_facts",
    "aligned_but_one",  # how many of those differ from the pattern in one argument
    "aligned_places",  # and at how many different places they do
    "is_answer",
)


class WidePattern(NamedTuple):
    """A pattern."""

    relation: int
    blank: int
    arguments: Ints  # clamped; that at the blank is not read
    hidden: int


class SharedFactBuffer(NamedTuple):
    """Work space."""

    buffer: FeatureBuffer  # with the columns SHARED
    places: Ints  # by slot: a bit for each place that `aligned_places` has counted
    facts: SparseSet


def allocate_shared(index: Index) -> SharedFactBuffer:
    """Make work space for one pattern at a time."""
    slots = allocate_set(index.n_entities + 1, MAX_TOUCHED)
    cells = np.empty((len(slots.keys), len(SHARED)), dtype=np.float32)
    records = cells.view(np.dtype([(name, np.float32) for name in SHARED], align=True))[:, 0]
    facts = allocate_set(len(index.arguments), len(index.arguments))
    return SharedFactBuffer(
        FeatureBuffer(slots, cells, records), np.empty(len(slots.keys), np.int64), facts
    )


@inline
def _is_known(asked: WidePattern, entity: Int) -> bool:
    known = False
    for place in range(len(asked.arguments)):
        known |= place != asked.blank and asked.arguments[place] == entity
    return known


@inline
def _note_alignment(asked: WidePattern, fact: Ints, notes: SharedFactBuffer) -> None:
    n_known, n_same, differs = len(asked.arguments) - 1, 0, 0
    for place in range(len(asked.arguments)):
        if place != asked.blank:
            n_same += fact[place] == asked.arguments[place]
            differs |= (fact[place] != asked.arguments[place]) * (1 << place)
    row: Any = row_of(notes.buffer, np.uint32(fact[asked.blank]))
    slot = notes.buffer.slots.where[fact[asked.blank]]
    if row.aligned_facts == 0:
        notes.places[slot] = 0
    row.aligned_best = max(row.aligned_best, n_same / n_known)
    row.aligned_facts += 1
    row.is_answer += n_same == n_known
    if n_same == n_known - 1:
        row.aligned_but_one += 1
        row.aligned_places += (notes.places[slot] & differs == 0) / n_known
        notes.places[slot] |= differs


@inline
def _note_fact(asked: WidePattern, fact: Ints, buffer: FeatureBuffer) -> None:
    n_known, n_held, n_new = len(asked.arguments) - 1, 0, 0
    for place in range(len(asked.arguments)):
        held = False
        for entity in fact:
            held |= entity == asked.arguments[place]
        n_held += held and place != asked.blank
    for entity in fact:
        n_new += entity != PADDING and not _is_known(asked, entity)
    for entity in fact:
        if entity != PADDING and not _is_known(asked, entity):
            row = row_of(buffer, np.uint32(entity))
            row.shared_best = max(row.shared_best, n_held / n_known)
            row.shared_facts += 1
            row.shared_whole += n_held == n_known
            row.shared_inside += n_new == 1


@kernel
def count_shared(
    index: Index, relations: Ints, asked: WidePattern, notes: SharedFactBuffer
) -> None:
    """Fill the buffer, at the cost of the facts on the edges between the known arguments."""
    notes.buffer.slots.size[0] = notes.facts.size[0] = 0
    for a in range(len(asked.arguments)):
        start = index.edge_offsets[asked.arguments[a]]
        stop = index.edge_offsets[asked.arguments[a] + 1]
        for b in range(a):
            edge, n_others = locate(index.neighbors, start, stop, asked.arguments[b]), 0
            if edge < 0 or a == asked.blank or b == asked.blank:
                continue
            for link in range(index.link_offsets[edge], index.link_offsets[edge + 1]):
                fact = index.link_facts[link]
                is_own = relations[fact] == asked.relation
                is_wanted = fact != asked.hidden and (is_own or n_others < MAX_OTHERS)
                if is_wanted and claim(notes.facts, fact)[1]:
                    n_others += not is_own
                    _note_fact(asked, index.arguments[fact], notes.buffer)
                    if is_own:
                        _note_alignment(asked, index.arguments[fact], notes)
