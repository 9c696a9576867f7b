"""Numbered rows of cells, as all readers give them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, starmap
from typing import Any, TypeAlias

#: The number of a line, and its cells, of which ``""`` is an empty one.
Line: TypeAlias = tuple[int, list[Any]]
#: The numbers of some lines, and their cells.
Block: TypeAlias = tuple[Iterable[Any], Sequence[list[Any]]]

#: Larger blocks outlive a collection of garbage, which then visits every object.
BLOCK_ROWS = 300


class Rows:
    """Lines that are read once. They come in blocks, so that few steps are taken for each."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self.blocks = iter(blocks)

    @classmethod
    def of(cls, lines: Iterable[Line]) -> "Rows":
        """Put lines into blocks, unless they are in them."""
        return lines if isinstance(lines, Rows) else cls(_blocks(iter(lines)))

    def __iter__(self) -> Iterator[Line]:
        return chain.from_iterable(starmap(zip, self.blocks))

    def take(self, n: int) -> list[Line]:
        """Remove the first lines, and return them."""
        first: list[Line] = []
        while len(first) < n and (block := next(self.blocks, None)):
            first += zip(*block, strict=True)
        self.put_back(first[n:])
        return first[:n]

    def peek(self, n: int) -> list[list[Any]]:
        """Return the cells of the first lines, which stay."""
        self.put_back(first := self.take(n))
        return [cells for _, cells in first]

    def put_back(self, lines: list[Line]) -> None:
        """Put some lines before the others."""
        self.blocks = chain(_blocks(iter(lines)), self.blocks)


def _blocks(lines: Iterator[Line]) -> Iterator[Block]:
    while some := list(islice(lines, BLOCK_ROWS)):
        yield [number for number, _ in some], [cells for _, cells in some]


def cell_at(cells: Sequence[Any], at: int | None) -> Any:
    """Return a row's cell. One that the row does not reach is empty."""
    return cells[at] if at is not None and at < len(cells) else ""
