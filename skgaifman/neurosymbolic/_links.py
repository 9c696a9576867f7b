"""Facts by the entity that they lead from."""

from typing import NamedTuple

import numpy as np

from skgaifman._utils.arrays import offsets_of, ranges, stable_order
from skgaifman._utils.types import Flags, Ints


class Links(NamedTuple):
    """Each fact twice: from head to tail in direction 0, and back in direction 1."""

    offsets: Ints  # by 2 * source + direction
    sources: Ints
    targets: Ints
    symbols: Ints
    facts: Ints

    def answers(self, sources: Ints, directions: Ints, symbols: Ints) -> Flags:
        """Tell, for each goal and entity, whether a fact says so."""
        starts, stops = (self.offsets[2 * sources + directions + end] for end in (0, 1))
        links, goals = ranges(starts, stops), np.repeat(np.arange(len(sources)), stops - starts)
        found = np.zeros((len(sources), len(self.offsets) // 2), dtype=bool)
        is_asked = self.symbols[links] == symbols[goals]
        found[goals[is_asked], self.targets[links[is_asked]]] = True
        return found


def build_links(triples: Ints, n_entities: int) -> Links:
    """Index rows of head, symbol and tail."""
    heads, symbols, tails = triples.astype(np.int64).T
    keys = np.concatenate([2 * heads, 2 * tails + 1])
    order = stable_order(keys)
    facts, offsets = order % len(triples), offsets_of(keys, 2 * n_entities).astype(np.int64)
    return Links(offsets, keys[order] // 2, np.append(tails, heads)[order], symbols[facts], facts)
