"""Where a table's header is, and how its rows are read: as found, or as the user says."""

import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from skgaifman._graph import MAX_ARITY
from skgaifman._utils.titles import (
    ARGUMENT,
    CONFIDENCE,
    DIRECTION,
    HEAD,
    NEGATED,
    RELATION,
    TAIL,
    TRUTH,
    UNUSED,
    Column,
    columns_of,
    count_titled,
    titled_roles,
)
from skgaifman._utils.types import Label
from skgaifman.io._columns import (
    MARKS,
    ColumnError,
    check_titled,
    check_untitled,
    is_above_numbers,
    is_header,
)
from skgaifman.io._delimited import FIRST_LINES

#: What ``columns`` may call each role.
_ROLES = {
    HEAD: ("head", "subject", "s", "source"),
    RELATION: ("relation", "predicate", "p", "type"),
    TAIL: ("tail", "object", "o", "target"),
    **{role: (role,) for role in MARKS},
}
_OF_ENDS = ("type", "name", "description", "index")
_SKIPPED = (None, "", "-", "_", "skip", "ignore")
#: The relation of a graph's edge that has none.
UNNAMED = "linked_to"
_HOW = (
    "Say what each column is in `columns`, such as head,relation,tail,confidence, with 'argument' "
    "for a further one and '-' for one to skip"
)


class Layout(NamedTuple):
    """Columns by their positions."""

    relation: int | None
    arguments: list[int]
    confidence: int | None
    width: int  # a cell past it is an error
    varies: bool = False  # whether relations may differ in arity
    details: Mapping[str, int] = {}  # the columns of other roles, such as "head type"

    def wanted(self) -> list[int]:
        """Return all columns that are read."""
        some = [self.relation, self.confidence, *self.arguments, *self.details.values()]
        return sorted({at for at in some if at is not None})

    def describe(self, header: Sequence[Any] | None) -> str:
        """Say which column has which role."""
        if self.varies and header is None and self.relation == 0:
            return "a relation and then its arguments in each row"
        roles = dict(zip(self.arguments, [HEAD, TAIL, *[ARGUMENT] * MAX_ARITY], strict=False))
        roles |= {at: role for role, at in self.details.items()}
        named = ((self.relation, RELATION), (self.confidence, CONFIDENCE))
        roles |= {at: role for at, role in named if at is not None}
        if header is None:
            return "no header; " + ", ".join(
                f"column {at + 1} as {roles[at]}" for at in sorted(roles)
            )
        titles = dict(enumerate(header))
        return ", ".join(f"{titles.get(at, at + 1)!r:.40} as {roles[at]}" for at in sorted(roles))


class Shape(NamedTuple):
    """What the user and the file's format say of a table."""

    columns: Any = None
    relation_first: bool = False
    relation: Label = None
    is_graph: bool = False  # whose edges may have no relation
    sep: str = ""  # of delimited text
    ending: str = ""

    def find_header(self, rows: list[list[Any]], least: int = 1) -> int | None:
        """Return which of a file's first rows is its header, which may stand below a title."""
        named = _named_titles(self.columns)
        for at, cells in enumerate(rows[:FIRST_LINES]):
            if named and named <= set(map(_plain, cells)):
                return at
            if is_header(cells, rows[at + 1 :], 3, rows[:at]):
                return at
        # Fewer titles may be the labels of a fact, so they count only where no fact stands above.
        for at, cells in enumerate(rows[:FIRST_LINES]):
            below = rows[at + 1 :]
            needed = least if len(below) > 1 and not self.relation_first else 2
            if (n_filled := sum(cell != "" for cell in cells)) > 1:
                is_wide = n_filled > 3 - (self.relation is not None) and not self.relation_first
                if is_header(cells, below, needed) or (
                    is_wide and least == 1 and len(below) > 1 and is_above_numbers(cells, below)
                ):
                    return at
                if n_filled > 2 or not below or sum(cell != "" for cell in below[0]) <= 2:
                    break
        return None

    def layout(self, source: str, header: Sequence[Any] | None, rows: list[list[Any]]) -> Layout:
        """Decide what each column is, given the first rows."""
        if self.relation_first and (header is None or count_titled(header) < 2):
            return Layout(0, list(range(1, MAX_ARITY + 1)), None, MAX_ARITY + 1, varies=True)
        has_relation = self.relation is not None
        if self.columns is None and header is None:
            check_untitled(source, rows, has_relation)
            return Layout(None, [0, 1], None, 2) if has_relation else Layout(1, [0, 2], None, 3)
        given = None if self.columns is None else _from_user(source, header, self)
        roles, columns = list(given or ()), columns_of(header or (), rows)
        found = titled_roles(
            columns, has_relation, not self.is_graph, None if given is None else dict(given)
        )
        found = _of_ends(columns, found) | found
        if given is None:
            check_titled(source, columns, found, has_relation, self.is_graph)
            _warn_of_unread(source, [c for c in columns if c.at not in found])
        # The user's list says whether there is a confidence.
        taken = {at for at, _ in roles} | {at for at in found if given and found[at] == CONFIDENCE}
        roles += [(at, role) for at, role in sorted(found.items()) if at not in taken]
        places = {role: [at for at, r in roles if r == role] for role in (*_ROLES, ARGUMENT)}
        arguments = places[HEAD] + places[TAIL] + places[ARGUMENT]
        lacks = not arguments or (given is not None and bool(places[RELATION]) == has_relation)
        if lacks or any(len(places[role]) > 1 for role in _ROLES):
            raise ColumnError(
                f"{source}: the columns {list(self.columns)!r:.200} do not give one head, one "
                f"relation and one tail. {_HOW}; or, if no column has it, give the one `relation`."
            )
        relation, confidence = (next(iter(places[role]), None) for role in (RELATION, CONFIDENCE))
        own = (HEAD, RELATION, TAIL, ARGUMENT, CONFIDENCE, UNUSED)
        details = {role: at for at, role in roles if role not in own}
        width = max(len(header or []), max(at for at, _ in roles) + 1)
        return Layout(relation, arguments, confidence, width, bool(places[ARGUMENT]), details)

    def relation_of(self, layout: Layout) -> Label:
        """Return the relation of the rows that have none, or None if each must have one."""
        is_graph = DIRECTION in layout.details or self.is_graph
        return UNNAMED if self.relation is None and is_graph else self.relation


def _of_ends(columns: list[Column], roles: dict[int, str]) -> dict[int, str]:
    """Find the columns that hold the type, the name, the description or the index of an end."""
    ends = {c.end[:2]: roles[c.at] for c in columns if c.end and roles.get(c.at) in (HEAD, TAIL)}
    found = {
        f"{ends[c.end[:2]]} {c.end.kind}": c.at
        for c in reversed(columns)
        if c.end and c.end[:2] in ends and c.at not in roles and c.end.kind in _OF_ENDS
    }
    return {at: role for role, at in found.items()}


def _warn_of_unread(source: str, unread: list[Column]) -> None:
    marks = [c.title for c in unread if c.content == "boolean" and len(c.values) > 1]
    hints = (f" If {title!r} marks rows as untrue, call it truth or negated." for title in marks)
    if unread:
        warnings.warn(
            f"{source}: left aside the column(s) {[c.title for c in unread]!r:.200}. To read them, "
            f"give `columns`.{next(hints, '')}",
            stacklevel=3,
        )


def _plain(title: Any) -> str:
    return str(title).strip().lstrip("#?:").strip().casefold()


def _role_of(word: Any) -> str | None:
    if re.fullmatch(r"arg(ument)?[ _]?\d*", _plain(word)):
        return ARGUMENT
    return next((role for role, words in _ROLES.items() if _plain(word) in words), None)


def _named_titles(columns: Any) -> set[str]:
    """Return the titles that a header must have, if ``columns`` picks from one."""
    given = columns.values() if isinstance(columns, Mapping) else columns or ()
    listed = [title for some in given for title in (some if isinstance(some, list) else [some])]
    return {_plain(title) for title in listed if isinstance(title, str) and title not in _SKIPPED}


def _from_user(source: str, header: Sequence[Any] | None, shape: Shape) -> list[tuple[int, str]]:
    titles, columns = list(map(_plain, header or [])), shape.columns

    def find(column: Any) -> int:
        if isinstance(column, int) and column >= 0:
            return column
        if _plain(column) not in titles:
            raise ColumnError(
                f"{source} has no column {column!r}. {_HOW}; or name titles of its header."
            )
        return titles.index(_plain(column))

    if isinstance(columns, Mapping):
        for role in columns:
            if _role_of(role) is None:
                raise ValueError(
                    f"The keys of columns are {', '.join(_ROLES)} and {ARGUMENT}; got {role!r}."
                )
        listed = {role: c if isinstance(c, list) else [c] for role, c in columns.items()}
        return [(find(c), str(_role_of(role))) for role, some in listed.items() for c in some]
    roles = [UNUSED if column in _SKIPPED else _role_of(column) for column in columns]
    if all(roles):
        if not _named_titles(columns) <= set(titles):
            return list(enumerate(map(str, roles)))
        return [
            (find(c), str(role)) for c, role in zip(columns, roles, strict=True) if role != UNUSED
        ]
    in_order = [HEAD, *[RELATION] * (shape.relation is None), TAIL, *[ARGUMENT] * len(columns)]
    return [
        (find(column), str(role) if role in (CONFIDENCE, TRUTH, NEGATED) else place)
        for column, role, place in zip(columns, roles, in_order, strict=False)
    ]
