"""Rows of cells become a `Table`, a block at a time, so that each label is held once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count, islice, zip_longest
from typing import Any, NoReturn

import numpy as np

from skgaifman._utils.types import Ints, Label
from skgaifman.graph import MAX_ARITY, PADDING, Schema, Table, Vocabulary, recode
from skgaifman.io._files import Line
from skgaifman.io._layout import Layout

BLOCK_ROWS = 500
_FIX = (
    "Mend the row, or say what the columns are in `columns`, such as "
    "head,relation,tail,confidence. For facts of any arity, see `relation_first`"
)


def collect(
    source: str, lines: Iterable[Line], layout: Layout, relation: Label = None, unit: str = "line"
) -> Table:
    """Check and code rows, in which ``""`` is an empty cell. Messages call a row a ``unit``."""
    collector, lines = _Collector(f"{source}, {unit}", layout, relation), iter(lines)
    while block := list(islice(lines, BLOCK_ROWS)):
        collector.add(block)
    if not collector.parts:
        raise ValueError(f"{source} holds no facts. Give rows of head, relation and tail.")
    return collector.table()


def relation_first_layout() -> Layout:
    """Lay out rows of a relation and then all of its arguments."""
    return Layout(0, list(range(1, MAX_ARITY + 1)), None, MAX_ARITY + 1, varies=True)


class _Coder(defaultdict[Any, int]):
    """Numbers labels as they come."""

    def __init__(self) -> None:
        super().__init__(count().__next__, {"": PADDING})

    def code(self, cells: Sequence[Any]) -> Ints:
        return np.fromiter(map(self.__getitem__, cells), np.int32, len(cells))

    def finish(self) -> tuple[Vocabulary, Ints]:
        """Return the sorted labels, and the final code for each provisional one."""
        labels = list(self)[1:]
        self.clear()
        vocabulary = Vocabulary.of(labels)
        return vocabulary, vocabulary.encode(labels)


class _Collector:
    def __init__(self, where: str, layout: Layout, relation: Label) -> None:
        self.where, self.layout, self.relation = where, layout, relation
        self.entities, self.relations = _Coder(), _Coder()
        self.first: dict[int, tuple[int, int]] = {}  # by relation: its arity, and its first line
        self.parts: list[tuple[Ints, Ints, list[float]]] = []

    def add(self, block: list[Line]) -> None:
        layout, n = self.layout, len(block)
        if len(layout.arguments) > MAX_ARITY:
            raise ValueError(f"A fact has at most {MAX_ARITY} arguments. Name fewer columns.")
        columns = dict(enumerate(zip_longest(*(cells for _, cells in block), fillvalue="")))
        for at in range(layout.width, len(columns)):
            for found in (
                line for line, cell in zip(block, columns[at], strict=True) if cell != ""
            ):
                self._fail(found, f"column {at + 1} is one too many", _FIX)
        blank = ("",) * n
        names = (
            (self.relation,) * n if layout.relation is None else columns.get(layout.relation, blank)
        )
        read = [at for at in layout.arguments if at in columns or not layout.varies] or [-1]
        relations = self.relations.code(names)
        arguments = np.column_stack([self.entities.code(columns.get(at, blank)) for at in read])
        filled = arguments != PADDING
        arities, least = filled.sum(axis=1), 1 if layout.varies else len(read)
        has_gap = (filled[:, 1:] > filled[:, :-1]).any(axis=1)
        for row in np.flatnonzero((relations == PADDING) | (arities < least) | has_gap):
            self._fail(block[row], "a field is missing", _FIX)
        for row in np.sort(np.unique(relations * 64 + arities, return_index=True)[1]):
            arity, line = self.first.setdefault(relations[row], (arities[row], block[row][0]))
            if arity != arities[row]:
                problem = f"{names[row]!r} has {arities[row]} argument(s), but {arity} at {line},"
                self._fail(block[row], problem, "Mend the row, or give each arity its own relation")
        sure = [] if layout.confidence is None else columns.get(layout.confidence, blank)
        self.parts.append((relations, arguments, list(map(self._confidence, sure, block))))

    def _confidence(self, cell: Any, line: Line) -> float:
        text = str(cell).replace(",", ".")  # from 0 to 1, a comma can only be the decimal one
        try:
            value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        except ValueError:
            value = np.nan
        if not 0 <= value <= 1:
            self._fail(line, f"the confidence is {cell!r:.40}", "Give a number from 0 to 1")
        return value

    def _fail(self, line: Line, problem: str, fix: str) -> NoReturn:
        raise ValueError(f"{self.where} {line[0]}: {problem} in {line[1]!r:.160}. {fix}.")

    def table(self) -> Table:
        (entities, entity_codes), (names, codes) = self.entities.finish(), self.relations.finish()
        arities = np.empty(len(names), dtype=np.int32)
        arities[codes[list(self.first)]] = [arity for arity, _ in self.first.values()]
        relations = codes[np.concatenate([part[0] for part in self.parts])]
        arguments, start = np.full((len(relations), arities.max()), PADDING, np.int32), 0
        for _, some, _ in self.parts:
            arguments[start : start + len(some), : some.shape[1]] = some[:, : arities.max()]
            start += len(some)
        confidence = (
            None if self.layout.confidence is None else np.concatenate([p[2] for p in self.parts])
        )
        return Table(
            entities, Schema(names, arities), relations, recode(arguments, entity_codes), confidence
        )
