"""What a column is: a statistic of the walks along one path."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skgaifman._utils.types import Ints
from skgaifman.features.paths._walker import Path

#: The statistics whose items are attributes.
OF_NUMBERS = "mean", "sum", "missing", "latest", "min", "max"
#: Those whose items are nodes.
OF_NODES = "share", "count of"
#: Those of the walks from two entities of a row that end at one node.
OF_PAIRS = "shared", "affinity"
#: Distributions, which may have thousands of columns. They stay sparse.
DISTRIBUTIONS = "share", "label share", "word"
#: The last window, which has no limit.
ALL_TIME = -1
ONE_ITEM = np.zeros(1, np.int64)


class Colouring(NamedTuple):
    """A category that tells the nodes of a substructure apart, such as an atom's element."""

    code: int  # a step to values, or an attribute
    is_attribute: bool
    values: np.ndarray  # nodes, or numbers. A colour has a bit for each.


class Block(NamedTuple):
    """Columns that differ only in their item: an attribute, a node, a class or a word."""

    place: int  # which entity of the row the path starts from
    path: Path
    statistic: str
    window: int = ALL_TIME
    items: Ints = ONE_ITEM  # for a "chain", each is a row of colours
    other: tuple[int, Path] = (0, ())  # for a pair: the place and the path of the second entity
    loop: Path = ()  # for "chain" and "ring": the steps from a node to its neighbour
    length: int = 0  # and how often they are taken
    colourings: tuple[Colouring, ...] = ()  # of the nodes, then of what joins them

    def key(self) -> tuple[object, ...]:
        """Return what tells it from other blocks, and sorts those of one path together."""
        colourings = tuple(own[:2] for own in self.colourings)
        own = self.loop, self.length, colourings, self.statistic, self.window, self.other
        return self.place, self.path, *own

    def nodes(self) -> Ints:
        """Return the nodes that it names."""
        colours = [own.values for own in self.colourings if not own.is_attribute]
        named = self.items if self.statistic in OF_NODES else np.empty(0)
        return np.concatenate([named, *colours]).astype(np.int64)

    def recoded(self, recode: Callable[[Ints], Ints]) -> "Block":
        """Replace the codes of the nodes that it names."""
        colourings = tuple(
            own if own.is_attribute else own._replace(values=recode(own.values.astype(np.int64)))
            for own in self.colourings
        )
        items = recode(self.items) if self.statistic in OF_NODES else self.items
        return self._replace(items=items, colourings=colourings)
