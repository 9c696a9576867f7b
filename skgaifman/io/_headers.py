"""Finding a table's header, and leaving it out wherever it comes."""

import re
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from skgaifman._graph import Table
from skgaifman._utils.titles import columns_of, count_titled
from skgaifman.io._delimited import FIRST_LINES
from skgaifman.io._layout import ReadOptions, named_titles, plain_title
from skgaifman.io._problems import ColumnError, warn
from skgaifman.io._rows import Block, Rows, cell_at

#: No label is spelled with one of these words, so one makes a header of the first row.
_SURE = re.compile(r"\b(subject|tail|relation|predicate|relationship|rel|pred|verb|edge type)\b")
#: Three of these make a header wherever they stand.
_USUAL = re.compile(r"head|tail|subject|object|source|target|relation(ship)?|predicate|type|[spo]")
_NUMERIC = ("boolean", "integer", "number", "date")


def find_header(rows: list[list[Any]], options: ReadOptions, least: int = 1) -> int | None:
    """Return which of a file's first rows is its header, which may stand below a title."""
    named = named_titles(options.columns)
    for at, cells in enumerate(rows[:FIRST_LINES]):
        if named and named <= set(map(plain_title, cells)):
            return at
        if _is_header(cells, rows[at + 1 :], 3, rows[:at]):
            return at
    # Fewer titles may be the labels of a fact, so they count only where no fact stands above.
    for at, cells in enumerate(rows[:FIRST_LINES]):
        below = rows[at + 1 :]
        needed = least if len(below) > 1 and not options.relation_first else 2
        if (n_filled := sum(cell != "" for cell in cells)) > 1:
            is_wide = n_filled > 3 - (options.relation is not None) and not options.relation_first
            if _is_header(cells, below, needed) or (
                is_wide and least == 1 and len(below) > 1 and _is_above_numbers(cells, below)
            ):
                return at
            if n_filled > 2 or not below or sum(cell != "" for cell in below[0]) <= 2:
                break
    return None


def _is_header(
    cells: list[str], below: list[list[str]], least: int, above: Sequence[list[str]] = ()
) -> bool:
    """Tell whether a row names at least so many roles, and is unlike the rows around it."""
    if (n_titled := count_titled(cells)) < least:
        return False
    own = sorted(map(str.casefold, cells))
    others = [row for row in [*above, *below] if sorted(map(str.casefold, row)) != own]
    columns = [column for column in columns_of(cells, others) if column.words]
    named = {c.title: " ".join(c.words) for c in columns if c.end or c.rank}
    if sum(bool(_USUAL.fullmatch(words)) for words in named.values()) > 2:
        return True
    known = set().union(*(column.values for column in columns))
    is_first = not any(len(row) == len(cells) and all(row) for row in above)
    new = {words for title, words in named.items() if title not in known}
    if n_titled == 3 and is_first and new & {"relation", "rel", "predicate", "label"}:
        return True
    # "e1, r, e2" is a fact if one of its labels comes again, or if labels such as "e3" do.
    stems = {re.sub(r"\d+", "0", value) for value in known}
    recurring = [c for c in columns if re.sub(r"\d+", "0", c.title) in stems]
    if n_titled < 2:
        is_plain = not recurring and not re.search(r"\d", "".join(cells))
        return is_plain and any(map(_SURE.search, named.values()))
    is_among_facts = sum(sum(map(bool, row)) >= len(columns) for row in above) > 2
    is_unlike = all(c.words in (["label"], ["type"]) for c in recurring)
    is_wordy = all(len(title) > 4 for title in named)  # as in a file of a header alone
    return (bool(others) or is_wordy) and is_unlike and not is_among_facts


def _is_above_numbers(cells: list[str], below: list[list[str]]) -> bool:
    """Tell whether a row is words that never come again, one of them above numbers or dates."""
    pairs = list(zip(columns_of(cells, [cells]), columns_of(cells, below), strict=True))
    is_new = all(own.content not in _NUMERIC and own.title not in c.values for own, c in pairs)
    return is_new and any(own.title and c.content in _NUMERIC for own, c in pairs)


def without_header(lines: Rows, header: list[str]) -> Iterator[Block]:
    """Skip the headers of files that were joined, and follow their order of columns."""
    titles = [title.casefold() for title in header]
    known, order = {*titles, ""}, None
    for numbers, rows in lines.blocks:
        starts = "\0".join(["", *map(itemgetter(0), rows), ""]).casefold()
        if not order and not any(f"\0{title}\0" in starts for title in known):
            yield numbers, rows
            continue
        kept = []
        for line, cells in zip(numbers, rows, strict=True):
            if {*(own := [cell.casefold() for cell in cells]), ""} == known:
                order = [own.index(title) if title in own else len(own) for title in titles]
                order = None if own[: len(titles)] == titles[: len(own)] else order
            else:
                moved = [cell_at(cells, at) for at in order or ()]
                kept.append((line, moved + cells[len(moved) :]))
        yield from Rows.of(kept).blocks


def check_first_row(where: str, table: Table, rows: list[list[str]], options: ReadOptions) -> None:
    """Ask about a first row that was read as a fact, if it may be a header all the same."""
    if options.relation_first or not _starts_alone(table, rows):
        return
    plain = ["head", *["relation"] * (options.relation is None), "tail"]
    doubt = f"{rows[0]!r:.120} may be a header, since none of its labels comes again"
    fix = "give its titles as `columns`, in the order of a fact"
    if options.columns is None:
        other = f"give `columns` {','.join(plain)}"
        raise ColumnError(f"{where}: {doubt}. If it is, {fix}; if not, {other}.")
    if options.columns != plain:
        warn(where, f"{doubt}. `columns` made it a fact; otherwise, {fix}")


def _starts_alone(table: Table, rows: list[list[str]]) -> bool:
    """Tell whether no label of the first row comes again, in a table where that is a surprise."""
    if len(table) < 4 or any(np.isin(table.arguments[1:, 0], table.arguments[0])):
        return False
    # An id is no title if those below it differ only after a namespace, or in their digits.
    stems = [[re.sub(r"(?<=[/:#])[^/:#]*$|\d+", "0", c) for c in row] for row in rows[:FIRST_LINES]]
    if any("0" in a and a == b for row in stems[1:] for a, b in zip(stems[0], row, strict=False)):
        return False
    is_once = np.append(np.bincount(table.arguments[table.arguments >= 0]) == 1, True)
    is_alone: Any = is_once[table.arguments].all(axis=1)
    if len(counts := np.bincount(table.relations)) > 1:
        is_alone &= counts[table.relations] == 1
    elif table.schema.relations.labels[0] in rows[0]:
        return False
    names = [str(name)[:1].isupper() for name in table.schema.relations.labels]
    is_odd = len(names) > 1 and names[table.relations[0]] and sum(names) == 1
    is_rare = len(table) > 4 and 10 * is_alone[1:].sum() <= len(table) and not is_once.all()
    return is_alone[0] and (is_rare or is_odd or _is_above_numbers(rows[0], rows[1:]))
