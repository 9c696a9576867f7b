"""The role of each column of a table: as found, or as the user says."""

import re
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
    TIME,
    TIMES,
    TRUTH,
    UNUSED,
    Column,
    columns_of,
    count_titled,
    titled_roles,
)
from skgaifman._utils.types import Label
from skgaifman.io._columns import MARKS, check_titled, check_untitled
from skgaifman.io._problems import ColumnError, warn

#: What ``columns`` may call each role.
_ROLES = {
    HEAD: ("head", "subject", "s", "source"),
    RELATION: ("relation", "predicate", "p", "type"),
    TAIL: ("tail", "object", "o", "target"),
    **{role: (role,) for role in (*MARKS, *TIMES)},
    TIME: (TIME, "date"),
}
_OF_FACTS = (HEAD, RELATION, TAIL, ARGUMENT)
_OF_ENDS = ("type", "name", "description", "index")
_SKIPPED = (None, "", "-", "_", "skip", "ignore")
#: The relation of a graph's edge that has none.
UNNAMED = "linked_to"
_HOW = (
    "Say what each column is in `columns`, such as head,relation,tail,confidence, with 'argument' "
    "for a further one and '-' for one to skip"
)


class ReadOptions(NamedTuple):
    """The arguments of `read_facts` that say how one source is read, and what its format adds."""

    sep: str | None = None
    columns: Any = None
    relation_first: bool = False
    relation: Label = None
    encoding: str = "utf-8-sig"
    sheet: str | int | None = None
    tables: Sequence[str] | None = None
    keys: Mapping[str, str | None] | None = None
    dated_by: Mapping[str, str | None] | None = None
    is_graph: bool = False  # whose edges may have no relation
    ending: str = ""  # of delimited text


class Layout(NamedTuple):
    """Columns by their positions."""

    relation: int | None
    arguments: list[int]
    width: int  # a cell past it is an error
    varies: bool = False  # whether relations may differ in arity
    details: Mapping[str, int] = {}  # the columns of other roles, such as "head type"
    default: Label = None  # the relation of rows that have none

    def wanted(self) -> list[int]:
        """Return all columns that are read."""
        some = [self.relation, *self.arguments, *self.details.values()]
        return sorted({at for at in some if at is not None})

    def describe(self, header: Sequence[Any] | None) -> str:
        """Say which column has which role."""
        if self.varies and header is None and self.relation == 0:
            return "a relation and then its arguments in each row"
        roles = dict(zip(self.arguments, [HEAD, TAIL, *[ARGUMENT] * MAX_ARITY], strict=False))
        roles |= {at: role for role, at in self.details.items()}
        roles |= {} if self.relation is None else {self.relation: RELATION}
        if header is None:
            return "no header; " + ", ".join(f"column {n + 1} as {roles[n]}" for n in sorted(roles))
        titles = dict(enumerate(header))
        return ", ".join(f"{titles.get(at, at + 1)!r:.40} as {roles[at]}" for at in sorted(roles))


#: Rows of head, relation and tail.
TRIPLES = Layout(1, [0, 2], 3)


def layout_of(
    source: str, header: Sequence[Any] | None, rows: list[list[Any]], options: ReadOptions
) -> Layout:
    """Decide what each column is, given the first rows."""
    if options.relation_first and (header is None or count_titled(header) < 2):
        return Layout(0, list(range(1, MAX_ARITY + 1)), MAX_ARITY + 1, varies=True)
    has_relation = options.relation is not None
    if options.columns is None and header is None:
        dating = check_untitled(source, rows, has_relation)
        plain = Layout(None, [0, 1], 2, default=options.relation) if has_relation else TRIPLES
        return plain._replace(width=plain.width + len(dating), details=dating)
    given = None if options.columns is None else _from_user(source, header, options)
    roles, columns = list(given or ()), columns_of(header or (), rows)
    found = titled_roles(
        columns, has_relation, not options.is_graph, None if given is None else dict(given)
    )
    found = _of_ends(columns, found) | found
    if given is None:
        check_titled(source, columns, found, has_relation, options.is_graph)
        _warn_of_unread(source, [c for c in columns if c.at not in found])
    # The user's list says whether there is a confidence.
    taken = {at for at, _ in roles} | {at for at in found if given and found[at] == CONFIDENCE}
    roles += [(at, role) for at, role in sorted(found.items()) if at not in taken]
    places = {role: [at for at, r in roles if r == role] for role in (*_ROLES, ARGUMENT)}
    arguments = places[HEAD] + places[TAIL] + places[ARGUMENT]
    lacks = not arguments or (given is not None and bool(places[RELATION]) == has_relation)
    if lacks or any(len(places[role]) > 1 for role in _ROLES):
        raise ColumnError(
            f"{source}: the columns {list(options.columns)!r:.200} do not give one head, one "
            f"relation and one tail. {_HOW}; or, if no column has it, give the one `relation`."
        )
    details = {role: at for at, role in roles if role not in (*_OF_FACTS, UNUSED)}
    width = max(len(header or []), max(at for at, _ in roles) + 1)
    is_graph = options.is_graph or DIRECTION in details
    default = UNNAMED if is_graph and not has_relation else options.relation
    relation = next(iter(places[RELATION]), None)
    return Layout(relation, arguments, width, bool(places[ARGUMENT]), details, default)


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
    hint = f". If {marks[0]!r} marks rows as untrue, call it truth or negated" if marks else ""
    if titles := [column.title for column in unread]:
        warn(
            source, f"left aside the column(s) {titles!r:.200}. To read them, give `columns`{hint}"
        )


def plain_title(title: Any) -> str:
    """Return a title as it is compared with those that the user gives."""
    return str(title).strip().lstrip("#?:").strip().casefold()


def _role_of(word: Any) -> str | None:
    if re.fullmatch(r"arg(ument)?[ _]?\d*", plain_title(word)):
        return ARGUMENT
    return next((role for role, words in _ROLES.items() if plain_title(word) in words), None)


def named_titles(columns: Any) -> set[str]:
    """Return the titles that a header must have, if ``columns`` picks from one."""
    given = columns.values() if isinstance(columns, Mapping) else columns or ()
    listed = [title for some in given for title in (some if isinstance(some, list) else [some])]
    return {plain_title(own) for own in listed if isinstance(own, str) and own not in _SKIPPED}


def _from_user(
    source: str, header: Sequence[Any] | None, options: ReadOptions
) -> list[tuple[int, str]]:
    titles, columns = list(map(plain_title, header or [])), options.columns

    def find(column: Any) -> int:
        if isinstance(column, int) and column >= 0:
            return column
        if plain_title(column) not in titles:
            raise ColumnError(
                f"{source} has no column {column!r}. {_HOW}; or name titles of its header."
            )
        return titles.index(plain_title(column))

    if isinstance(columns, Mapping):
        for role in columns:
            if _role_of(role) is None:
                raise ValueError(
                    f"The keys of columns are {', '.join(_ROLES)} and {ARGUMENT}; got {role!r}."
                )
        listed = {role: c if isinstance(c, list) else [c] for role, c in columns.items()}
        return [(find(c), str(_role_of(role))) for role, some in listed.items() for c in some]
    roles = [UNUSED if column in _SKIPPED else _role_of(column) for column in columns]
    # Without a head, "start" and "end" are the titles of a fact's own two ends.
    if all(roles) and (HEAD in roles or ARGUMENT in roles or not set(roles) & set(TIMES)):
        if not named_titles(columns) <= set(titles):
            return list(enumerate(map(str, roles)))
        pairs = zip(columns, map(str, roles), strict=True)
        return [(find(column), role) for column, role in pairs if role != UNUSED]
    in_order = [HEAD, *[RELATION] * (options.relation is None), TAIL, *[ARGUMENT] * len(columns)]
    marks = CONFIDENCE, TRUTH, NEGATED
    return [
        (find(column), str(role) if role in marks + TIMES * (place == ARGUMENT) else place)
        for column, role, place in zip(columns, roles, in_order, strict=False)
    ]
