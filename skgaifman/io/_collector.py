"""Rows of cells become a `Table`, a block at a time, so that each label is held once."""

from array import array
from collections.abc import Callable, Iterable
from itertools import compress
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skgaifman._graph import (
    MAX_ARITY,
    PADDING,
    Annotations,
    Constraints,
    Dates,
    Schema,
    Table,
    Vocabulary,
    label_array,
    recode,
)
from skgaifman._utils.times import TimeError, parse_spans
from skgaifman._utils.titles import (
    CONFIDENCE,
    DIRECTION,
    DIRECTIONS,
    END,
    HEAD,
    NEGATED,
    START,
    TAIL,
    TIME,
    TRUTH,
    as_boolean,
)
from skgaifman._utils.types import Fact, Flags, Ints, Label, Labels
from skgaifman.io._coder import Coder
from skgaifman.io._layout import Layout
from skgaifman.io._nodes import Nodes, paired, with_nodes
from skgaifman.io._problems import row_error, warn
from skgaifman.io._rows import Line, Rows
from skgaifman.io._values import ERRORS, TOTAL, read_confidence, split_types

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


class CodedColumns:
    """The columns of some rows that a layout wants. Messages call a row a ``unit``."""

    def __init__(self, source: str, lines: Iterable[Line], layout: Layout, unit: str = "line"):
        if len(layout.arguments) > MAX_ARITY:
            raise ValueError(f"A fact has at most {MAX_ARITY} arguments. Name fewer columns.")
        self.layout, self._source, self._where = layout, source, f"{source}, {unit}"
        self._columns, self._numbers = self._code(Rows.of(lines))
        self._drop_summaries()

    def _code(self, lines: Rows) -> tuple[dict[int, Coded], Ints]:
        layout, entities = self.layout, Coder()
        coders = {at: entities if at in layout.arguments else Coder() for at in layout.wanted()}
        codes, numbers = {at: array("i") for at in coders}, array("q")
        for own, rows in lines.blocks:
            width = max(widths := set(map(len, rows)))
            if len(widths) > 1:
                rows = [row + [""] * (width - len(row)) for row in rows]
            for at in range(width):
                cells = map(itemgetter(at), rows)
                if at in coders:
                    codes[at].extend([PADDING] * (len(numbers) - len(codes[at])))
                    codes[at].frombytes(coders[at].encode([*cells]).tobytes())
                elif at >= layout.width:
                    for line in compress(zip(own, rows, strict=True), (c != "" for c in cells)):
                        raise row_error(self._where, line, f"column {at + 1} is one too many", _FIX)
            numbers.frombytes(np.asarray(own, np.int64).tobytes())
        if not (n_rows := len(numbers)):
            raise ValueError(
                f"{self._source} holds no facts. Give rows of head, relation and tail."
            )
        coded = {at: Coded(c.labels, _padded(codes.pop(at), n_rows)) for at, c in coders.items()}
        return coded, np.asarray(numbers)

    def table(self) -> Table:
        """Make the facts, true and false, and what the rows say beside them."""
        table, details = self._facts(), self.layout.details
        table, is_false = with_nodes(table, self._of_ends(table)), np.zeros(len(table), dtype=bool)
        for role in {TRUTH, NEGATED}.intersection(details):
            column, fix = self._columns[details[role]], "Give true or false, or 1 or 0"
            is_false |= self._read(role, as_boolean, role == TRUTH, fix) == (role == NEGATED)
            # Where true rows are marked as such, a blank is a row that nobody has judged.
            if role == TRUTH and table.confidence is None and any(map(as_boolean, column.labels)):
                self._refuse(column.codes == PADDING, "the mark is missing", fix)
        table, rows = self._both_ways(table)
        if (is_false := is_false[rows]).any():
            table = table.take(~is_false).annotated(table.take(is_false).as_false())
        return table

    def facts_by_line(self) -> dict[int, list[Fact]]:
        """Return the facts that each line states or denies."""
        table, rows = self._both_ways(self._facts())
        found: dict[int, list[Fact]] = {}
        for line, fact in zip(self._numbers[rows].tolist(), table.to_facts(), strict=True):
            if fact not in found.setdefault(line, []):  # an undirected loop is its own mirror
                found[line].append(fact)
        return found

    def dates_by_line(self) -> dict[int, tuple[float, float]]:
        """Return the start and the end of each line's facts, as `Dates` has them, if any has."""
        if (dates := self._dates()) is None:
            return {}
        spans = zip(dates.starts.tolist(), dates.ends.tolist(), strict=True)
        return dict(zip(self._numbers.tolist(), spans, strict=True))

    def _both_ways(self, table: Table) -> tuple[Table, Ints | slice]:
        """Follow each undirected row by its mirror. Also return the row that each fact is from."""
        if DIRECTION not in self.layout.details or table.width != 2:
            return table, slice(None)
        fix = "Give Directed or Undirected"
        is_one_way = self._read(DIRECTION, lambda c: DIRECTIONS.get(str(c).lower()), True, fix)
        undirected = np.setdiff1d(table.relations, table.relations[is_one_way])
        declared = Constraints(symmetric=table.schema.relations.labels[undirected].tolist() or ())
        rows = np.repeat(np.arange(len(table)), np.where(is_one_way, 1, 2))
        table, again = table.take(rows), np.flatnonzero(rows[1:] == rows[:-1]) + 1
        table.arguments[again] = table.arguments[again, ::-1]
        return table.annotated(Annotations(constraints=declared)), rows

    def _drop_summaries(self) -> None:
        """Leave aside rules, and rows of units or totals: no label of a fact, or just "Total"."""
        places = [at for at in (self.layout.relation, *self.layout.arguments) if at is not None]
        own = [self._columns[at] for at in places[:3]]
        is_short: Any = sum((c.codes != PADDING).astype(np.int8) for c in own) < min(2, len(own))
        rows = [
            row
            for row in np.union1d([0], np.flatnonzero(is_short))
            if not (text := "".join(str(c.cell(row)) for c in own)).strip("-=+:")
            or (is_short[row] and TOTAL.fullmatch(text))
        ]
        if 0 < len(rows) < len(self._numbers):
            where = f"{self._where} {self._numbers[rows[0]]}"
            more = f", and {len(rows) - 1:,} more" * (len(rows) > 1)
            warn(where, f"left aside this row, which holds no fact{more}")
            self._numbers = np.delete(self._numbers, rows)
            for at, (labels, codes) in self._columns.items():
                self._columns[at] = Coded(labels, np.delete(codes, rows))

    def _refuse(self, is_wrong: Flags, problem: str, fix: str) -> None:
        """Raise for the first wrong row, if there is any."""
        if is_wrong[row := is_wrong.argmax()]:
            cells = [column.cell(row) for _, column in sorted(self._columns.items())]
            raise row_error(self._where, (self._numbers[row], cells), problem, fix)

    def _read(self, role: str, parse: Callable[[Any], Any], blank: Any, fix: str) -> np.ndarray:
        """Parse each distinct cell of a column once. ``parse`` gives None for a wrong one."""
        column = self._columns[self.layout.details[role]]
        values = [*map(parse, column.labels), blank]
        is_wrong = np.array([value is None for value in values])[column.codes]
        name = "mark" if role in (TRUTH, NEGATED) else role
        self._refuse(is_wrong, f"the {name} is {column.cell(is_wrong.argmax())!r:.40}", fix)
        return np.array([blank if value is None else value for value in values])[column.codes]

    def _facts(self) -> Table:
        """Make one fact of each row."""
        layout, names = self.layout, self._relations()
        read = [self._columns[at] for at in layout.arguments]
        while layout.varies and len(read) > 1 and (read[-1].codes == PADDING).all():
            read.pop()
        is_wrong, arities = names.codes == PADDING, np.zeros(len(names.codes), dtype=np.int8)
        for place, column in enumerate(read):
            is_filled = column.codes != PADDING
            is_wrong |= is_filled & (arities < place) if layout.varies and place else ~is_filled
            arities += is_filled
        self._refuse(is_wrong, "a field is missing", _FIX)
        for labels, codes in (names, *read):
            is_error = np.append(pd.Series(labels, dtype=object).isin(ERRORS), False)[codes]
            self._refuse(
                is_error, "a spreadsheet's error stands for a label", "Mend or delete the row"
            )
        vocabulary, (relations,) = _sorted([names])
        own = np.full(len(vocabulary), len(read), dtype=np.int32)
        if layout.varies:
            first = np.unique(relations, return_index=True)[1]
            own = arities[first].astype(np.int32)
            row = (is_wrong := arities != own[relations]).argmax()
            problem = f"{names.cell(row)!r} has {arities[row]} argument(s), but "
            problem += f"{own[relations[row]]} at {self._numbers[first[relations[row]]]},"
            self._refuse(is_wrong, problem, "Mend the row, or give each arity its own relation")
        entities, arguments = _sorted(self._told_apart(read))
        sure = None
        if CONFIDENCE in layout.details:
            sure = self._read(CONFIDENCE, read_confidence, 1.0, "Give a number from 0 to 1")
        schema, dates = Schema(vocabulary, own), self._dates()
        return Table(entities, schema, relations, np.column_stack(arguments), sure, dates=dates)

    def _dates(self) -> Dates | None:
        """Read each row's time, or its start and its end."""
        details, none = self.layout.details, Coded(label_array([]), _padded([], len(self._numbers)))
        roles = [START, END] if START in details else [TIME, END] if END in details else [TIME]
        if not details.keys() & roles:
            return None
        columns = [self._columns[details[role]] if role in details else none for role in roles]
        used = [np.unique(codes, return_inverse=True) for _, codes in columns]
        cells = [
            np.append(c.labels, "")[codes] for c, (codes, _) in zip(columns, used, strict=True)
        ]
        try:
            found = parse_spans(cells, roles)
        except TimeError as error:
            fix = f"{error.fix}, or leave the column aside with `columns`"
            self._refuse(used[error.column][1] == error.row, error.problem, fix)
        if (is_calendar := found[0].is_calendar) is None:
            return None
        starts, *ends = (own.values[at] for own, (_, at) in zip(found, used, strict=True))
        return Dates.of(starts, ends[0] if ends else None, is_calendar)

    def _relations(self) -> Coded:
        at, default = self.layout.relation, self.layout.default
        empty = Coded(label_array([]), _padded([], len(self._numbers)))
        labels, codes = column = empty if at is None else self._columns[at]
        if default is None:
            return column
        known = list(dict.fromkeys([*labels, default]))
        return Coded(label_array(known), np.where(codes == PADDING, known.index(default), codes))

    def _told_apart(self, ends: list[Coded]) -> list[Coded]:
        """Use the ends' indexes as labels if their ids, as PrimeKG's, are unique only by type."""
        details, roles = self.layout.details, (f"{HEAD} index", f"{TAIL} index")
        own = [self._columns[details[role]] for role in roles if role in details]
        if not len(own) == len(ends) == 2:
            return ends
        indexes = np.concatenate([np.append(labels, "")[codes] for labels, codes in own])
        known = Vocabulary.of(indexes)
        ids, codes = np.concatenate([end.codes for end in ends]), known.encode(indexes)
        n_pairs = len(np.unique(ids.astype(np.int64) * len(known) + codes))
        if "" in known or n_pairs > len(known) or n_pairs == len(np.unique(ids)):
            return ends
        warn(
            self._source, "some ids stand for several entities, so the indexes were read as labels"
        )
        return [Coded(known.labels, half) for half in np.split(codes, 2)]

    def _of_ends(self, table: Table) -> Nodes:
        """Gather the types and texts that the rows give of their heads and tails."""
        found: dict[str, list[tuple[Label, Any]]] = {"type": [], "name": [], "description": []}
        for place, end in enumerate((HEAD, TAIL)[: table.width]):
            for kind, pairs in found.items():
                if (at := self.layout.details.get(f"{end} {kind}")) is not None:
                    column, own = self._columns[at], table.arguments[:, place].astype(np.int64)
                    rows = np.flatnonzero((column.codes != PADDING) & (own != PADDING))
                    keys = own[rows] * len(column.labels) + column.codes[rows]
                    rows = np.sort(rows[np.unique(keys, return_index=True)[1]])
                    pairs += ((table.entities.labels[own[row]], column.cell(row)) for row in rows)
        types = [(entity, name) for entity, cell in found["type"] for name in split_types(cell)]
        names, descriptions = dict(found["name"]), dict(found["description"])
        return Nodes(types, paired(names, descriptions), [])


def _padded(codes: Any, n_rows: int) -> Ints:
    """Fill up a column, without spending memory on one that no row reaches."""
    if not codes:
        return np.broadcast_to(np.int32(PADDING), n_rows)
    codes.extend([PADDING] * (n_rows - len(codes)))
    return np.asarray(codes)


def _sorted(columns: list[Coded]) -> tuple[Vocabulary, list[Ints]]:
    """Sort the labels that some columns use, and give them their final codes."""
    labels = columns[0].labels
    is_used = np.zeros(len(labels) + 1, dtype=bool)  # the last is for PADDING
    for column in columns:
        is_used[column.codes] = True
    codes = np.zeros(len(labels), dtype=np.int32)
    vocabulary, codes[is_used[:-1]] = Vocabulary.with_codes(labels[is_used[:-1]])
    return vocabulary, [recode(column.codes, codes) for column in columns]
