"""Checking the roles of a table's columns against its cells.

Where titles and cells disagree, or two readings are as good, a `ColumnError` gives the ``columns``
of each.
"""

import re
import shlex
from collections.abc import Sequence
from itertools import permutations
from typing import Any

from skgaifman._utils.titles import (
    ARGUMENT,
    CONFIDENCE,
    DIRECTION,
    END,
    HEAD,
    MANY_VALUES,
    NEGATED,
    RELATION,
    START,
    TAIL,
    TIME,
    TIMES,
    TRUTH,
    Column,
    columns_of,
    doubt_of,
    is_swapped,
    rival_ends,
)
from skgaifman.io._problems import ColumnError

#: The roles of columns that say something of a whole row.
MARKS = (CONFIDENCE, TRUTH, NEGATED, DIRECTION)
_SYNONYMS = {HEAD: "subject", RELATION: "predicate", TAIL: "object"}


def _option(columns: list[Column], reading: Sequence[Column | None], more: dict[int, str]) -> str:
    """Write a head, a relation, a tail and ``more`` roles as the user would give them."""
    roles = more | {c.at: role for c, role in zip(reading, _SYNONYMS, strict=True) if c}
    # Words that the header has too would pick their columns by title, not by position.
    if set(roles.values()) <= {" ".join(column.words) for column in columns}:
        roles = {at: _SYNONYMS.get(role, role) for at, role in roles.items()}
    titles = ", ".join(f"{c.title!s:.30}" for c in reading if c and c.title)
    option = shlex.quote(",".join(roles.get(column.at, "-") for column in columns))
    return f"`columns` {option}" + f" ({titles})" * bool(titles)


def check_titled(
    source: str, columns: list[Column], roles: dict[int, str], has_relation: bool, is_graph: bool
) -> None:
    """Raise unless the roles make one fact, which the cells do not gainsay."""
    chosen = {role: columns[at] for at, role in roles.items()}
    head, relation, tail = map(chosen.get, (HEAD, RELATION, TAIL))
    free = [c for c in columns if c.at not in roles]
    unknown = sorted((c for c in free if c.may_hold_labels()), key=lambda c: len(c.values))
    marks = {at: role for at, role in roles.items() if role in MARKS + TIMES}
    # Gephi's edges may have no relation, unless a column of repeated words could be it.
    is_worded = any(c.content == "text" and 1 < len(c.values) < len(c.cells) for c in unknown)
    is_graph |= DIRECTION in chosen and not is_worded
    lacks_relation = not (relation or has_relation or is_graph)
    readings: list[Sequence[Column | None]]
    if head and tail and (rivals := rival_ends(columns, roles)):
        chosen_end, other = (tail, rivals[1]) if rivals[0] is head else (head, rivals[0])
        is_twice = other.words in (head.words, tail.words)
        problem = "two columns are titled" if is_twice else "an end of the fact may be titled"
        problem += f" {chosen_end.title!r} or {other.title!r}"
        readings = [(rivals[0], relation, rivals[1]), (head, relation, tail)]
    elif head and tail and lacks_relation:
        problem, readings = "no title names the relation", [(head, c, tail) for c in unknown[:3]]
        readings.append((head, None, tail))
    elif relation and len(unknown) == 2 and not head and ARGUMENT not in chosen:
        problem = "the titles do not tell the head from the tail"
        readings = [(a, relation, b) for a, b in permutations(unknown)]
    elif not (head or ARGUMENT in chosen) or lacks_relation or (relation and has_relation):
        problem = f"the columns {[c.title for c in columns]!r:.200} do not give one head, one "
        problem += "relation and one tail"
        readings = [_likeliest(columns, has_relation and not relation)]
    elif doubt := doubt_of(columns, roles):
        problem, readings = doubt[0], [doubt[1], (head, relation, tail)]
    else:
        return
    offers = (
        _option(columns, some, marks) + " with the one `relation` of all rows" * (not some[1])
        for some in readings
    )
    hint = " Give no `relation` if a column has it." * bool(relation and has_relation)
    ask = "Say which is meant:" if len(readings) > 1 else "Say what each column is, as in"
    raise ColumnError(f"{source}: {problem}. {ask} {' or '.join(offers)}.{hint}")


def _likeliest(columns: list[Column], has_relation: bool) -> Sequence[Column | None]:
    """Choose a head, a relation and a tail by cells alone."""
    usable = sorted(columns[:9], key=lambda c: (c.content != "text", _counts_rows(c)))
    if has_relation or len(usable) < 3:
        head, tail = sorted([*usable, *usable][:2], key=lambda column: column.at)
        return head, None, tail
    usable = usable[: max(3, sum(column.content == "text" for column in usable))]
    return max(
        (some for some in permutations(usable, 3) if some[0].at < some[2].at),
        key=lambda s: (s[0].shares(s[2]), -len(s[1].values), -s[0].at - s[2].at),
    )


def _counts_rows(column: Column) -> bool:
    first = int(column.cells[0]) if column.content == "integer" else 0
    return column.cells == [str(first + n) for n in range(len(column.cells))]


def check_untitled(source: str, rows: list[list[Any]], has_relation: bool) -> dict[str, int]:
    """Raise unless rows are plainly head, relation and tail, or with ``has_relation`` the ends.

    A time may follow, or a start and an end. Returns the columns of those.
    """
    columns, dating = columns_of(None, rows), {}
    more = columns[3 - has_relation :]
    if len(more) in (1, 2) and all(c.holds_dates() or c.holds_years() for c in more):
        dating = {TIME: more[0].at} if len(more) == 1 else {START: more[0].at, END: more[1].at}
        columns = columns[: -len(more)]
    hint = "If the first row is a header, give its titles instead, in the order of a fact."
    if any(2 * len(column.cells) > len(rows) for column in columns[3 - has_relation :]):
        reading = _likeliest(columns, has_relation)
        odd = next(column for column in columns if column not in reading)
        looks, role = _looks_like(odd)
        use = f"{_option(columns, reading, {odd.at: role})} to use it, or " if role else ""
        raise ColumnError(
            f"{source} has {len(columns)} columns and no usual header. Column {odd.at + 1} looks "
            f"like {looks}. Give {use}{_option(columns, reading, {})} to leave it aside. {hint} "
            "For rows of a relation and its arguments, see `relation_first`."
        )
    if has_relation or len(columns) != 3:
        return dating
    head, middle, tail = columns
    for end, other, reading in (
        (tail, head, (head, tail, middle)),
        (head, tail, (middle, head, tail)),
    ):
        is_few = min(len(middle.values), len(other.values)) >= 5 * len(end.values)
        is_few &= len(middle.values) >= MANY_VALUES
        is_apart = end.content == "integer" or not end.values & other.values
        if is_swapped(other, middle, end) or (is_few and is_apart):
            raise ColumnError(
                f"{source}: column {end.at + 1} looks like the relation, with {len(end.values):,} "
                f"value(s) against {len(middle.values):,} in column 2. If it is, give "
                f"{_option(columns, reading, {})}; if not, {_option(columns, columns, {})}. {hint}"
            )
    return dating


def _looks_like(column: Column) -> tuple[str, str | None]:
    """Describe an untitled column, and return the role in which it could be used."""
    example = f"such as {next(iter(column.cells), '')!r:.40}"
    if column.content == "boolean" and len(column.values) > 1:
        return f"marks of true and false rows, {example}", TRUTH
    if not column.values:
        return "an empty margin", None
    if all(re.fullmatch(r"0?[.,]\d+|[01]([.,]0*)?|[\d.,]+ ?%", cell) for cell in column.values):
        return f"a confidence, {example}", CONFIDENCE
    if _counts_rows(column):
        return "the numbers of the rows", None
    if column.holds_dates() or column.holds_years():
        return f"a date, {example}", TIME
    if column.content in ("number", "integer"):
        return f"a number, {example}, which is called {TIME} if it dates the rows", ARGUMENT
    return f"a further label, {example}", ARGUMENT
