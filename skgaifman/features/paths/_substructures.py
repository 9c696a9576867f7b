"""Small chains and rings among like entities, such as a molecule's atoms."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from skgaifman._utils.arrays import distinct, first_of_each, hash_rows, ranges
from skgaifman._utils.types import Floats, Ints
from skgaifman.features.paths._blocks import Block, Colouring
from skgaifman.features.paths._steps import NO_STEP, TYPE_STEP, Step
from skgaifman.features.paths._walker import QUOTA, WIDE, Path, Reach, Walker

#: The most links in a chain, and in a ring.
MAX_CHAIN, MAX_RING = 3, 6
#: A category with more values than this makes nearly every chain unique.
MAX_COLOURS = 24
MAX_COLOURINGS = 3


class Substructures:
    """The walks that repeat a loop of steps and meet no node twice, by their number of steps."""

    def __init__(self, walker: Walker, block: Block) -> None:
        self._loop, self.levels = block.loop, [walker.reach(block.place, block.path)]
        self._trails = self.levels[0].walks.nodes[:, None]
        self._closing = self.levels[:1]

    @classmethod
    def of(cls, walker: Walker, block: Block) -> "Substructures":
        """Return those of a block, walked as far as it needs."""
        key = block.place, block.path, block.loop
        if key not in walker.substructures:
            walker.substructures = {key: cls(walker, block)}
        found = walker.substructures[key]
        while len(found.levels) <= block.length * len(block.loop):
            found._extend(walker)
        return found

    def _extend(self, walker: Walker) -> None:
        step = self._loop[(len(self.levels) - 1) % len(self._loop)]
        reach = walker.step(self.levels[-1], step, QUOTA * WIDE)
        trails = self._trails[reach.walks.parents]
        is_met = trails == reach.walks.nodes[:, None]
        self._closing.append(reach.take(is_met[:, 0]))
        is_new = ~is_met.any(axis=1)
        self._trails = np.column_stack([trails, reach.walks.nodes])[is_new]
        self.levels.append(reach.take(is_new))

    def closing(self, length: int) -> Reach:
        """Return the walks that are back at their start after so many loops: two for each ring."""
        return self._closing[length * len(self._loop)]

    def chains(self, walker: Walker, block: Block) -> tuple[Reach, Ints]:
        """Return the chains of a block's length, and the colours along each.

        Those of nodes and of links take turns. A link's colour is its relation, or for a loop of
        two steps the colour of the node in between.
        """
        last = block.length * len(block.loop)
        at, columns = np.arange(len(self.levels[last].rows)), []
        for number in range(last, -1, -1):
            level, is_between = self.levels[number], number % len(block.loop) > 0
            own = block.colourings[1:] if is_between else block.colourings[:1]
            columns.append(colours(walker, level, own[0])[at] if own else np.zeros_like(at))
            if number and len(block.loop) == 1:
                facts = walker.network.links.facts[level.walks.links[at]]
                columns.append(walker.network.relations[facts] * (len(block.colourings) > 1))
            at = level.walks.parents[at].astype(np.int64)
        return self.levels[last], np.column_stack(columns[::-1])


def count_chains(walker: Walker, block: Block) -> sparse.csr_matrix:
    """Count each row's chains of each sequence of colours."""
    reach, sequences = Substructures.of(walker, block).chains(walker, block)
    columns = pd.Index(hash_rows(0, block.items.T)).get_indexer(hash_rows(0, sequences.T))
    return reach.matrix(reach.walks.counts, columns, len(block.items))


def colours(walker: Walker, reach: Reach, colouring: Colouring) -> Ints:
    """Return the colour of each entry's node."""
    owners, values = _values(walker, reach, colouring.code, colouring.is_attribute)
    at = pd.Index(colouring.values).get_indexer(values)
    return np.bincount(owners, (at >= 0) * 2.0**at, len(reach.rows)).astype(np.int64)


def _values(
    walker: Walker, reach: Reach, code: int, is_attribute: bool
) -> tuple[Ints, Ints | Floats]:
    """Return the values of a step or an attribute, and the entry that has each."""
    if not is_attribute:
        walks = walker.step(reach, code, QUOTA * WIDE**2).walks
        return walks.parents, walks.nodes
    numbers, nodes = walker.network.numbers, reach.walks.nodes
    starts, stops = numbers.offsets[nodes], numbers.offsets[nodes + 1]
    owners, at = np.repeat(np.arange(len(nodes)), stops - starts), ranges(starts, stops)
    is_own = numbers.attributes[at] == code
    return owners[is_own], numbers.values[at[is_own]]


def loops(steps: Sequence[Step], first_steps: Sequence[int]) -> Iterator[Path]:
    """Yield the ways to a neighbour: an undirected relation, or a row that joins two like ones."""
    for code in first_steps:
        step = steps[code]
        if step.reverse == code:
            yield (code,)
        elif step.reverse != NO_STEP and 1.9 <= steps[step.reverse].fan_out <= 2:
            yield code, step.reverse


def substructure_blocks(walker: Walker, start: Block) -> Iterator[Block]:
    """Yield the blocks of chains and rings along a loop, for as long as they are few."""
    found = Substructures.of(walker, start._replace(length=1))
    own = _colourings(walker, found.levels[0])
    between = _colourings(walker, found.levels[1]) if len(start.loop) > 1 else []
    if len({role[0] for role in walker.network.steps[start.loop[0]].roles}) > len(start.loop):
        between = own[:1]  # any second colouring asks for the relations
    for length in range(1, MAX_RING + 1):
        block = start._replace(length=length)
        if len(Substructures.of(walker, block).levels[-1].rows) > QUOTA * WIDE // 2 * walker.n_rows:
            return
        if length > 2:
            yield block._replace(statistic="ring")
        chosen = [(first, *rest) for first in own for rest in [(), *zip(between)]]
        for colourings in chosen if length <= MAX_CHAIN else ():
            block = block._replace(statistic="chain", colourings=colourings)
            sequences = found.chains(walker, block)[1]
            yield block._replace(items=sequences[first_of_each(hash_rows(0, sequences.T) >> 2)])
        if len(found.levels[-1].rows) > QUOTA * walker.n_rows:
            return


def _colourings(walker: Walker, reach: Reach) -> list[Colouring]:
    """Return the categories that most of some nodes have, and in which they differ."""
    network, found = walker.network, []
    numbers = network.numbers
    steps = [
        (code, False)
        for code in [TYPE_STEP, *walker.next_steps(reach)]
        if not network.is_hidden[code] and network.steps[code].is_value
        if code == TYPE_STEP or network.steps[code].is_to_one
    ]
    is_plain = ~(numbers.is_date | numbers.is_hidden)
    attributes = [(int(code), True) for code in walker.attributes(reach) if is_plain[code]]
    for code, is_attribute in dict.fromkeys([*steps, *attributes]):
        owners, values = _values(walker, reach, code, is_attribute)
        kinds, counts = np.unique(values, return_counts=True)
        # Rare values share the empty colour, if they are few.
        common = np.argsort(-counts, kind="stable")[:MAX_COLOURS]
        is_varied = len(kinds) > 1 or len(distinct(owners)) < len(reach.rows)
        if is_varied and counts[common].sum() >= max(0.9 * len(values), len(reach.rows) / 4, 1):
            found.append(Colouring(code, is_attribute, kinds[np.sort(common)]))
    return found[:MAX_COLOURINGS]
