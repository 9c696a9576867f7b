"""What the columns of a table are: from its header, or from what the user says."""

import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

#: If a header has several titles for one role, the earliest here has it.
TITLES = {
    "head": ("head", "subject", "s", "source"),
    "relation": ("relation", "predicate", "p", "type"),
    "tail": ("tail", "object", "o", "target"),
    "confidence": ("confidence",),
}
#: In ``columns``: a further argument, and a column to skip.
ARGUMENT, SKIPPED = "argument", (None, "", "-", "_", "skip", "ignore")
_INDEX = re.compile(r"|index|unnamed: \d+|__index_level_\d+__")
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


def _plain(title: Any) -> str:
    return str(title).strip().lstrip("#?:").strip().casefold()


def role_of(title: Any) -> str | None:
    """Return the role that a title stands for, if it is a usual one."""
    if re.fullmatch(r"arg(ument)?[ _]?\d*", _plain(title)):
        return ARGUMENT
    return next((role for role, titles in TITLES.items() if _plain(title) in titles), None)


def count_roles(cells: Sequence[Any]) -> int:
    """Count how many of head, relation and tail a row names."""
    return len({"head", "relation", "tail"}.intersection(map(role_of, cells)))


def named_titles(columns: Any) -> set[str]:
    """Return the titles that a header must have, if ``columns`` picks from one."""
    given = columns.values() if isinstance(columns, Mapping) else columns or ()
    listed = [title for some in given for title in (some if isinstance(some, list) else [some])]
    return {_plain(title) for title in listed if isinstance(title, str) and title not in SKIPPED}


def has_titles(cells: Sequence[Any], titles: set[str]) -> bool:
    """Tell whether a row holds all of some titles, of which there must be one."""
    return bool(titles) and titles <= set(map(_plain, cells))


def choose_layout(
    source: str, header: Sequence[Any] | None, columns: Any, has_relation: bool
) -> Layout:
    """Lay out a table. ``has_relation`` says that the user gave one relation for all rows."""
    if columns is None and header is None:
        return Layout(None, [0, 1], None, 2) if has_relation else Layout(1, [0, 2], None, 3)
    roles = (
        _from_header(source, header or [])
        if columns is None
        else _from_user(source, header, columns)
    )
    found = {role: [at for at, r in roles if r == role] for role in (*TITLES, ARGUMENT)}
    arguments = found["head"] + found["tail"] + found[ARGUMENT]
    lacks = not arguments or bool(found["relation"]) == has_relation
    lacks |= (
        columns is None
        and not (found["head"] and found["tail"])
        and not found[ARGUMENT]
        and len(header or []) > 2
    )
    if lacks or any(len(found[role]) > 1 for role in TITLES):
        raise ValueError(
            f"{source}: the columns {list(columns or header or [])!r:.200} do not give one head, "
            f"one relation and one tail. {_HOW}; or, if no column has it, give the one `relation`."
        )
    relation, confidence = (next(iter(found[role]), None) for role in ("relation", "confidence"))
    width = max(len(header or []), max(at for at, _ in roles) + 1)
    return Layout(relation, arguments, confidence, width, bool(found[ARGUMENT]))


def _from_header(source: str, header: Sequence[Any]) -> list[tuple[int, str | None]]:
    titles = list(map(_plain, header))
    best = {role: next((t for t in some if t in titles), None) for role, some in TITLES.items()}
    roles = [(at, role_of(title)) for at, title in enumerate(titles)]
    roles = [
        (at, r if r == ARGUMENT or best.get(r or "") == titles[at] else None) for at, r in roles
    ]
    unused = [header[at] for at, role in roles if not role and not _INDEX.fullmatch(titles[at])]
    if unused and count_roles(header) == 3:
        warnings.warn(
            f"{source}: left aside the column(s) {unused!r:.200}. To read them, give `columns`.",
            stacklevel=2,
        )
    return roles


def _from_user(
    source: str, header: Sequence[Any] | None, columns: Any
) -> list[tuple[int, str | None]]:
    titles = list(map(_plain, header or []))

    def find(column: Any) -> int:
        if isinstance(column, int) and column >= 0:
            return column
        if _plain(column) not in titles:
            raise ValueError(
                f"{source} has no column {column!r}. {_HOW}; or name titles of its header."
            )
        return titles.index(_plain(column))

    if isinstance(columns, Mapping):
        for role in columns:
            if role_of(role) is None:
                raise ValueError(
                    f"The keys of columns are {', '.join(TITLES)} and {ARGUMENT}; got {role!r}."
                )
        listed = {role: c if isinstance(c, list) else [c] for role, c in columns.items()}
        return [(find(column), role_of(role)) for role, some in listed.items() for column in some]
    if all(column in SKIPPED or role_of(column) for column in columns):
        if not has_titles(titles, named_titles(columns)):
            return [(at, None if c in SKIPPED else role_of(c)) for at, c in enumerate(columns)]
        return [(find(column), role_of(column)) for column in columns if column not in SKIPPED]
    in_order = ["head", "relation", "tail", *[ARGUMENT] * len(columns)]
    return [
        (find(column), "confidence" if role_of(column) == "confidence" else role)
        for column, role in zip(columns, in_order, strict=False)
    ]
