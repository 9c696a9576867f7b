"""Rows of cells become a `Table`, a block at a time, so that each label is held once."""

import re
import warnings
from array import array
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import compress
from operator import itemgetter
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd

from skgaifman._graph import (
    MAX_ARITY,
    PADDING,
    Annotations,
    Constraints,
    Schema,
    Table,
    Texts,
    Vocabulary,
    label_array,
    parse_types,
    recode,
)
from skgaifman._utils.titles import DIRECTION, DIRECTIONS, HEAD, NEGATED, TAIL, TRUTH, as_boolean
from skgaifman._utils.types import Flags, Ints, Label, Labels
from skgaifman.io._coder import Coder
from skgaifman.io._layout import Layout
from skgaifman.io._rows import Line, Rows
from skgaifman.io._values import ERRORS, TOTAL, split_types

_FIX = (
    "Mend the row, or say what the columns are in `columns`, such as "
    "head,relation,tail,confidence. For facts of any arity, see `relation_first`"
)


class Coded(NamedTuple):
    """A column as codes into labels, which other columns may share. An empty cell is PADDING."""

    labels: Labels
    codes: Ints

    def cell(self, row: Any) -> Any:
        """Decode one row."""
        return "" if self.codes[row] == PADDING else self.labels[self.codes[row]]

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
    where, entities = f"{source}, {unit}", Coder()
    coders = {at: entities if at in layout.arguments else Coder() for at in layout.wanted()}
    codes, numbers = {at: array("i") for at in coders}, array("q")
    for own, rows in Rows.of(lines).blocks:
        width = max(widths := set(map(len, rows)))
        if len(widths) > 1:
            rows = [row + [""] * (width - len(row)) for row in rows]
        for at in range(width):
            cells = map(itemgetter(at), rows)
            if at in coders:
                codes[at].extend([PADDING] * (len(numbers) - len(codes[at])))
                codes[at].frombytes(coders[at].encode([*cells]).tobytes())
            elif at >= layout.width:
                for line in compress(zip(own, rows, strict=True), (cell != "" for cell in cells)):
                    _fail(where, line, f"column {at + 1} is one too many", _FIX)
        numbers.frombytes(np.asarray(own, np.int64).tobytes())
    if not numbers:
        raise ValueError(f"{source} holds no facts. Give rows of head, relation and tail.")
    coded = {at: Coded(c.labels, _padded(codes.pop(at), len(numbers))) for at, c in coders.items()}
    return _Columns(where, coded, layout, np.asarray(numbers)).table(relation)


def _padded(codes: Any, n_rows: int) -> Ints:
    """Fill up a column, without spending memory on one that no row reaches."""
    if not codes:
        return np.broadcast_to(np.int32(PADDING), n_rows)
    codes.extend([PADDING] * (n_rows - len(codes)))
    return np.asarray(codes)


def _fail(where: str, line: Line, problem: str, fix: str) -> NoReturn:
    cells = f" in {line[1]!r:.160}" if line[1] else ""
    raise ValueError(f"{where} {line[0]}: {problem}{cells}. {fix}.")


class _Columns:
    """Coded columns, which are checked all at once."""

    def __init__(self, where: str, columns: dict[int, Coded], layout: Layout, numbers: Any) -> None:
        self.where, self.columns, self.layout, self.numbers = where, columns, layout, numbers

    def table(self, relation: Label) -> Table:
        """Make the facts, true and false, and what the rows say beside them."""
        self._drop_summaries()
        table, details = self.facts(relation), self.layout.details
        annotations, is_false = self.of_ends(table), np.zeros(len(table), dtype=bool)
        for role in {TRUTH, NEGATED}.intersection(details):
            column, fix = self.columns[details[role]], "Give true or false, or 1 or 0"
            is_false |= self.read(role, as_boolean, role == TRUTH, fix) == (role == NEGATED)
            # Where true rows are marked as such, a blank is a row that nobody has judged.
            if role == TRUTH and table.confidence is None and any(map(as_boolean, column.labels)):
                for row in np.flatnonzero(column.codes == PADDING)[:1]:
                    self.fail(row, "the mark is missing", fix)
        if DIRECTION in details and table.width == 2:
            fix = "Give Directed or Undirected"
            is_one_way = self.read(DIRECTION, lambda c: DIRECTIONS.get(str(c).lower()), True, fix)
            undirected = np.setdiff1d(table.relations, table.relations[is_one_way])
            symmetric = table.schema.relations.labels[undirected].tolist()
            annotations = annotations._replace(constraints=Constraints(symmetric=symmetric or ()))
            copied = np.repeat(np.arange(len(table)), np.where(is_one_way, 1, 2))
            table, is_false = table.take(copied), is_false[copied]
            again = np.flatnonzero(copied[1:] == copied[:-1]) + 1
            table.arguments[again] = table.arguments[again, ::-1]
        if is_false.any():
            annotations = annotations.merged(table.take(is_false).as_false())
            table = table.take(~is_false)
        return replace(table, annotations=annotations)

    def _drop_summaries(self) -> None:
        """Leave aside rules, and rows of units or totals: no label of a fact, or just "Total"."""
        places = [at for at in (self.layout.relation, *self.layout.arguments) if at is not None]
        own = [self.columns[at] for at in places[:3]]
        is_short: Any = sum((c.codes != PADDING).astype(np.int8) for c in own) < min(2, len(own))
        rows = [
            row
            for row in np.union1d([0], np.flatnonzero(is_short))
            if not (text := "".join(str(c.cell(row)) for c in own)).strip("-=+:")
            or (is_short[row] and TOTAL.fullmatch(text))
        ]
        if 0 < len(rows) < len(self.numbers):
            warnings.warn(
                f"{self.where} {self.numbers[rows[0]]}: left aside this row, which holds no fact"
                + f", and {len(rows) - 1:,} more" * (len(rows) > 1)
                + ".",
                stacklevel=4,
            )
            self.numbers = np.delete(self.numbers, rows)
            for at, (labels, codes) in self.columns.items():
                self.columns[at] = Coded(labels, np.delete(codes, rows))

    def fail(self, row: Any, problem: str, fix: str) -> NoReturn:
        cells = [column.cell(row) for _, column in sorted(self.columns.items())]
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
            self.fail(row, f"the {name} is {column.cell(row)!r:.40}", fix)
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
        for labels, codes in (names, *read):
            is_error = pd.Series(labels, dtype=object).isin(ERRORS).to_numpy()
            for row in np.flatnonzero(np.append(is_error, False)[codes])[:1]:
                self.fail(row, "a spreadsheet's error stands for a label", "Mend or delete the row")
        vocabulary, (relations,) = _sorted([names])
        own = np.full(len(vocabulary), len(read), dtype=np.int32)
        if layout.varies:
            first = np.unique(relations, return_index=True)[1]
            own = arities[first].astype(np.int32)
            for row in np.flatnonzero(arities != own[relations])[:1]:
                other = first[relations[row]]
                problem = (
                    f"{names.cell(row)!r} has {arities[row]} argument(s), but {arities[other]} "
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
        labels, codes = (
            Coded(label_array([]), _padded([], n_rows)) if at is None else self.columns[at]
        )
        if relation is None:
            return Coded(labels, codes)
        known = list(dict.fromkeys([*labels, relation]))
        return Coded(label_array(known), np.where(codes == PADDING, known.index(relation), codes))

    def _told_apart(self, ends: list[Coded]) -> list[Coded]:
        """Use the ends' indexes as labels if their ids, as PrimeKG's, are unique only by type."""
        at = [self.layout.details.get(f"{end} index") for end in (HEAD, TAIL)]
        if at[0] is None or at[1] is None or len(ends) != 2:
            return ends
        own = [self.columns[n or 0] for n in at]
        indexes = np.concatenate([np.append(labels, "")[codes] for labels, codes in own])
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
                    pairs += ((table.entities.labels[own[row]], column.cell(row)) for row in rows)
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
    codes = np.zeros(len(labels), dtype=np.int32)
    vocabulary, codes[used] = Vocabulary.with_codes(labels[used])
    return vocabulary, [recode(column.codes, codes) for column in columns]


def _confidence(cell: Any) -> float | None:
    text = re.sub(r"\s", "", str(cell)).replace(",", ".")  # from 0 to 1, a comma is the decimal one
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return None
    return value if 0 <= value <= 1 else None
