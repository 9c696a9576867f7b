"""Rows of cells become a `Table`, a block at a time, so that each label is held once."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import count, islice, zip_longest
from typing import Any, NamedTuple, NoReturn

import numpy as np

from skgaifman._graph import (
    DIRECTION,
    DIRECTIONS,
    HEAD,
    MAX_ARITY,
    NEGATED,
    PADDING,
    TAIL,
    TRUTH,
    Annotations,
    Constraints,
    Schema,
    Table,
    Texts,
    Vocabulary,
    as_boolean,
    label_array,
    parse_types,
    recode,
)
from skgaifman._utils.types import Flags, Ints, Label, Labels
from skgaifman.io._files import Line
from skgaifman.io._layout import Layout
from skgaifman.io._values import split_types

BLOCK_ROWS = 500
_FIX = (
    "Mend the row, or say what the columns are in `columns`, such as "
    "head,relation,tail,confidence. For facts of any arity, see `relation_first`"
)


class Coded(NamedTuple):
    """A column as codes into labels, which other columns may share. An empty cell is PADDING."""

    labels: Labels
    codes: Ints

    def cells(self, rows: Any) -> Any:
        """Decode some rows."""
        return np.append(self.labels, label_array([""]))[self.codes[rows]]

    def used(self) -> Flags:
        """Tell which labels this column holds."""
        used = np.zeros(len(self.labels) + 1, dtype=bool)
        used[self.codes] = True
        return used[:-1]


def collect(
    source: str, lines: Iterable[Line], layout: Layout, relation: Label = None, unit: str = "line"
) -> Table:
    """Check and code rows, in which ``""`` is an empty cell. Messages call a row a ``unit``.

    ``relation`` is that of the rows that have none.
    """
    if len(layout.arguments) > MAX_ARITY:
        raise ValueError(f"A fact has at most {MAX_ARITY} arguments. Name fewer columns.")
    where, lines, entities = f"{source}, {unit}", iter(lines), _Coder()
    coders = {at: entities if at in layout.arguments else _Coder() for at in layout.wanted()}
    parts: dict[int, list[Ints]] = {at: [] for at in coders}
    numbers = []
    while block := list(islice(lines, BLOCK_ROWS)):
        columns = list(zip_longest(*(cells for _, cells in block), fillvalue=""))
        for at in range(layout.width, len(columns)):
            for line in (line for line, cell in zip(block, columns[at], strict=True) if cell != ""):
                _fail(where, line, f"column {at + 1} is one too many", _FIX)
        for at, coder in coders.items():
            parts[at].append(coder.code(columns[at]) if at < len(columns) else _empty(len(block)))
        numbers.append(np.array([number for number, _ in block]))
    if not numbers:
        raise ValueError(f"{source} holds no facts. Give rows of head, relation and tail.")
    coded = {at: Coded(coder.finish(), _joined(parts.pop(at))) for at, coder in coders.items()}
    return assemble(where, coded, layout, relation, np.concatenate(numbers))


def _empty(n_rows: int) -> Ints:
    return np.broadcast_to(np.int32(PADDING), n_rows)


def _joined(parts: list[Ints]) -> Ints:
    """Concatenate, without spending memory on a column that no row reaches."""
    is_empty = not any(part.flags.writeable for part in parts)
    return _empty(sum(map(len, parts))) if is_empty else np.concatenate(parts)


class _Coder(defaultdict[Any, int]):
    """Numbers labels as they come."""

    def __init__(self) -> None:
        super().__init__(count().__next__, {"": PADDING})
        self._labels: Labels | None = None

    def finish(self) -> Labels:
        """Return the labels by their codes, and free the rest."""
        if self._labels is None:
            self._labels = label_array(list(self)[1:])
            self.clear()
        return self._labels

    def code(self, cells: tuple[Any, ...]) -> Ints:
        return np.fromiter(map(self.__getitem__, cells), np.int32, len(cells))


def _fail(where: str, line: Line, problem: str, fix: str) -> NoReturn:
    cells = f" in {line[1]!r:.160}" if line[1] else ""
    raise ValueError(f"{where} {line[0]}: {problem}{cells}. {fix}.")


def assemble(
    where: str, columns: dict[int, Coded], layout: Layout, relation: Label, numbers: Any
) -> Table:
    """Make facts of coded columns, whose arguments share their labels. ``numbers`` are of rows."""
    rows = _Rows(where, columns, layout, numbers)
    table = rows.facts(relation)
    annotations = rows.of_ends(table)
    is_false = np.zeros(len(table), dtype=bool)
    for role in {TRUTH, NEGATED}.intersection(layout.details):
        marks = rows.read(role, as_boolean, role == TRUTH, "Give true or false, or 1 or 0")
        is_false |= marks == (role == NEGATED)
    if DIRECTION in layout.details and table.width == 2:
        fix = "Give Directed or Undirected"
        is_one_way = rows.read(DIRECTION, lambda c: DIRECTIONS.get(str(c).casefold()), True, fix)
        if not is_one_way.all():
            undirected = np.setdiff1d(table.relations, table.relations[is_one_way])
            symmetric = table.schema.relations.labels[undirected].tolist()
            annotations = annotations._replace(constraints=Constraints(symmetric=symmetric))
            copied = np.repeat(np.arange(len(table)), np.where(is_one_way, 1, 2))
            table, is_false = table.take(copied), is_false[copied]
            again = np.flatnonzero(copied[1:] == copied[:-1]) + 1
            table.arguments[again] = table.arguments[again, ::-1]
    if is_false.any():
        annotations = annotations.merged(table.take(is_false).as_false())
        table = table.take(~is_false)
    return replace(table, annotations=annotations)


class _Rows:
    """Coded columns, which are checked all at once."""

    def __init__(self, where: str, columns: dict[int, Coded], layout: Layout, numbers: Any) -> None:
        self.where, self.columns, self.layout, self.numbers = where, columns, layout, numbers

    def fail(self, row: Any, problem: str, fix: str) -> NoReturn:
        cells = [column.cells(row) for _, column in sorted(self.columns.items())]
        while cells and cells[-1] == "":
            cells.pop()
        _fail(self.where, (self.numbers[row], cells), problem, fix)

    def read(self, role: str, parse: Callable[[Any], Any], blank: Any, fix: str) -> np.ndarray:
        """Parse each distinct cell of a column once. ``parse`` gives None for a wrong one."""
        column = self.columns[self.layout.details.get(role, self.layout.confidence or 0)]
        used, values = column.used(), np.full(len(column.labels) + 1, blank)
        parsed = list(map(parse, column.labels[used]))
        if None in parsed:
            wrong = np.flatnonzero(used)[[value is None for value in parsed]]
            row = np.isin(column.codes, wrong).argmax()
            name = {TRUTH: "mark", NEGATED: "mark"}.get(role, role)
            self.fail(row, f"the {name} is {column.cells(row)!r:.40}", fix)
        values[:-1][used] = parsed
        return values[column.codes]

    def facts(self, relation: Label) -> Table:
        layout = self.layout
        read = [self.columns[at] for at in layout.arguments]
        while layout.varies and len(read) > 1 and (read[-1].codes == PADDING).all():
            read.pop()
        names = self._relations(relation, len(read[0].codes))
        is_wrong, arities = names.codes == PADDING, np.zeros(len(names.codes), dtype=np.int8)
        for place, column in enumerate(read):
            is_filled = column.codes != PADDING
            is_wrong |= is_filled & (arities < place) if layout.varies and place else ~is_filled
            arities += is_filled
        for row in np.flatnonzero(is_wrong)[:1]:
            self.fail(row, "a field is missing", _FIX)
        vocabulary, (relations,) = _sorted([names])
        own = np.full(len(vocabulary), len(read), dtype=np.int32)
        if layout.varies:
            first = np.unique(relations, return_index=True)[1]
            own = arities[first].astype(np.int32)
            for row in np.flatnonzero(arities != own[relations])[:1]:
                other = first[relations[row]]
                problem = (
                    f"{names.cells(row)!r} has {arities[row]} argument(s), but {arities[other]} "
                    f"at {self.numbers[other]},"
                )
                self.fail(row, problem, "Mend the row, or give each arity its own relation")
        entities, arguments = _sorted(self._told_apart(read))
        sure = None
        if layout.confidence is not None:
            sure = self.read("confidence", _confidence, 1.0, "Give a number from 0 to 1")
        return Table(entities, Schema(vocabulary, own), relations, np.column_stack(arguments), sure)

    def _relations(self, relation: Label, n_rows: int) -> Coded:
        at = self.layout.relation
        labels, codes = Coded(label_array([]), _empty(n_rows)) if at is None else self.columns[at]
        if relation is None:
            return Coded(labels, codes)
        labels = np.append(labels, label_array([relation]))
        return Coded(labels, np.where(codes == PADDING, len(labels) - 1, codes))

    def _told_apart(self, ends: list[Coded]) -> list[Coded]:
        """Use the ends' indexes as labels if their ids, as PrimeKG's, are unique only by type."""
        at = [self.layout.details.get(f"{end} index") for end in (HEAD, TAIL)]
        if at[0] is None or at[1] is None or len(ends) != 2:
            return ends
        indexes = np.concatenate([self.columns[at[n] or 0].cells(slice(None)) for n in (0, 1)])
        known = Vocabulary.of(indexes)
        ids, codes = np.concatenate([end.codes for end in ends]), known.encode(indexes)
        n_pairs = len(np.unique(ids.astype(np.int64) * len(known) + codes))
        if "" in known or n_pairs > len(known) or n_pairs == len(np.unique(ids)):
            return ends
        warnings.warn(
            f"{self.where.rpartition(',')[0]}: some ids stand for several entities, so the "
            "indexes were read as labels.",
            stacklevel=2,
        )
        return [Coded(known.labels, half) for half in np.split(codes, 2)]

    def of_ends(self, table: Table) -> Annotations:
        """Gather the types and texts that the rows give of their heads and tails."""
        found: dict[str, list[tuple[Label, Any]]] = {"type": [], "name": [], "description": []}
        for place, end in enumerate((HEAD, TAIL)[: table.width]):
            for kind, pairs in found.items():
                if (at := self.layout.details.get(f"{end} {kind}")) is not None:
                    column, own = self.columns[at], table.arguments[:, place].astype(np.int64)
                    rows = np.flatnonzero((column.codes != PADDING) & (own != PADDING))
                    keys = own[rows] * len(column.labels) + column.codes[rows]
                    rows = np.sort(rows[np.unique(keys, return_index=True)[1]])
                    pairs += zip(table.entities.labels[own[rows]], column.cells(rows), strict=True)
        types = [(entity, name) for entity, cell in found["type"] for name in split_types(cell)]
        names, descriptions = dict(found["name"]), dict(found["description"])
        texts = {
            e: (str(names.get(e, "")), str(descriptions.get(e, ""))) for e in names | descriptions
        }
        return Annotations(parse_types(types), texts=Texts.of(texts))


def _sorted(columns: list[Coded]) -> tuple[Vocabulary, list[Ints]]:
    """Sort the labels that some columns use, and give them their final codes."""
    labels = columns[0].labels
    used = np.logical_or.reduce([column.used() for column in columns])
    vocabulary, codes = Vocabulary.of(labels[used]), np.zeros(len(labels), dtype=np.int32)
    is_in_order = len(vocabulary) == used.sum() and (vocabulary.labels == labels[used]).all()
    codes[used] = np.arange(len(vocabulary)) if is_in_order else vocabulary.encode(labels[used])
    return vocabulary, [recode(column.codes, codes) for column in columns]


def _confidence(cell: Any) -> float | None:
    text = re.sub(r"\s", "", str(cell)).replace(",", ".")  # from 0 to 1, a comma is the decimal one
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return None
    return value if 0 <= value <= 1 else None
