"""The keys of a database's tables: those that the user gives, declared ones, and found ones."""

from collections.abc import Iterator, Mapping
from functools import cache

from skgaifman._utils.titles import words_of
from skgaifman.io._cells import Cells, relation_name, stem, stems
from skgaifman.io._databases import ForeignKey

#: A column that is named after a table points to it if this share of its values are keys there.
KEYS_FOUND = 0.9
#: Small numbers are keys of any table. Where a title is no proof, they must reach this share of it.
ROWS_REACHED = 0.2
_KEY_WORDS = {"id", "key", "code", "no", "number", "uuid", "pk", "fk"}
_SUPERIORS = {"parent", "manager", "supervisor", "boss", "reportsto"}
_EXAMPLE = "{'orders.buyer': 'customers'} for a foreign key, or {'customers': 'email'} for its own"


class Keys:
    """Gives each table its own key, and lists its foreign keys to the other ``tables``."""

    def __init__(self, tables: dict[str, Cells], given: Mapping[str, str | None] | None) -> None:
        self._tables = tables
        self._given: dict[tuple[str, str], ForeignKey | None] = {}
        self._keys_of = cache(lambda name: set(tables[name].values(tables[name].key)))
        #: What was not declared: a table's own key, and the table that a column points to.
        self.own: list[str] = []
        self.inferred: dict[str, str] = {}
        keyed = {name for name, value in (given or {}).items() if self._give(name, value)}
        for name, rows in tables.items():
            if not rows.key and name not in map(str.casefold, keyed):
                rows.key = next(((c,) for c in self._own_keys(rows) if rows.is_unique([c])), ())
                self.own += [relation_name(rows, rows.key)] * len(rows.key)
        self.links = {rows.name: self._links(rows) for rows in tables.values()}

    def _give(self, name: str, value: str | None) -> bool:
        """Take one entry of ``keys``. Tell whether it is a table's own key."""
        if rows := self._tables.get(name.casefold()):
            rows.key = tuple(column_of(rows, c) for c in value.split("+")) if value else ()
            if rows.key and not rows.is_unique(rows.key):
                raise ValueError(
                    f"{relation_name(rows, rows.key)} is empty or the same in some rows, so it is "
                    "no key. Give another column in `keys`."
                )
            return True
        rows, column = self._column(name)
        self._given[rows.name, column] = None
        if value:
            is_table = value.casefold() in self._tables
            target, to = (self._tables[value.casefold()], "") if is_table else self._column(value)
            key = ForeignKey((column,), target.name.casefold(), (to,) if to else ())
            self._given[rows.name, column] = key
        return False

    def _column(self, name: str) -> tuple[Cells, str]:
        for key in sorted(self._tables, key=len, reverse=True):
            if name.casefold().startswith(f"{key}."):
                return self._tables[key], column_of(self._tables[key], name[len(key) + 1 :])
        names = [rows.name for rows in self._tables.values()]
        raise ValueError(
            f"`keys` has {name!r}, which is no table or column. The tables are {names!r:.300}. "
            f"Write it like {_EXAMPLE}."
        )

    def _own_keys(self, rows: Cells) -> Iterator[str]:
        """Yield the columns whose titles suit a table's own key, best first."""
        yield from (c for c in rows.columns if stem(c) in ("", *stems(rows.name)))
        others = [other for other in self._tables.values() if other is not rows]
        for first in list(rows.columns)[:1]:
            is_shared = any(other.titles([first]) for other in others)
            is_foreign = any(_names(first, other.name) for other in others)
            is_titled = is_shared or not _KEY_WORDS.isdisjoint(words_of(first))
            if is_titled and not is_foreign and not self._given.get((rows.name, first)):
                yield first

    def _links(self, rows: Cells) -> list[ForeignKey]:
        given = {c: key for (name, c), key in self._given.items() if name == rows.name}
        rows.foreign_keys = [k for k in rows.foreign_keys if given.keys().isdisjoint(k.columns)]
        found = []
        for key in [*rows.foreign_keys, *filter(None, given.values())]:
            if target := self._tables.get(key.table.casefold()):
                own, other = rows.titles(key.columns), target.titles(key.targets or target.key)
                if len(own) == len(other):
                    found.append(ForeignKey(own, key.table.casefold(), other))
                elif key in given.values():
                    raise ValueError(
                        f"{target.name!r} has no key of one column for {own[0]!r} to point to. "
                        f"Name the column in `keys`, like '{target.name}.code'."
                    )
        taken = {c for key in rows.foreign_keys for c in rows.titles(key.columns)} | given.keys()
        for column in (column for column in rows.columns if column not in taken):
            if name := self._pointed_to(rows, column):
                found.append(ForeignKey((column,), name, self._tables[name].key))
                self.inferred[relation_name(rows, [column])] = self._tables[name].name
        order = list(rows.columns)
        return sorted(set(found), key=lambda key: ([order.index(c) for c in key.columns], key))

    def _pointed_to(self, rows: Cells, column: str) -> str | None:
        """Return the table whose keys a column holds, and that its title suits best."""
        is_own = rows.key == (column,)
        first = next((cell for cell in rows.columns[column] if cell is not None), None)
        is_text = isinstance(first, str) and not first.isdecimal()
        suited = [
            (rank, name)
            for name, target in self._tables.items()
            if len(target.key) == 1 and not (is_own and target is rows)
            if (rank := _rank(column, target, target is rows, is_text, is_own)) is not None
        ]
        values = set(rows.values([column])) - {None} if suited else set()
        for rank, name in sorted(suited):
            keys = self._keys_of(name)
            least = ROWS_REACHED * len(keys) * (rank == _BARE and not is_text)
            if len(values & keys) >= max(KEYS_FOUND * len(values), least, 1):
                return name
        return None


_EXACT, _SAME_TITLE, _WITH_ROLE, _BARE, _VALUES_ALONE = range(5)


def _rank(column: str, target: Cells, is_same: bool, is_text: bool, is_own: bool) -> int | None:
    """Say how surely a column's title names a table, or None if it does not."""
    words = [word for word in words_of(column) if not word.isdecimal()]
    if stem(column) in stems(target.name):
        return _EXACT
    if is_own:  # two tables may each count their rows under one title
        return None
    if words_of(column) == words_of(target.key[0]) and not _KEY_WORDS.issuperset(words):
        return _SAME_TITLE
    if _names(column, target.name):
        return _WITH_ROLE if words[-1] in _KEY_WORDS - {"no", "number"} else _BARE
    if is_same and "".join(word for word in words if word not in _KEY_WORDS) in _SUPERIORS:
        return _WITH_ROLE
    return _VALUES_ALONE if is_text else None


def _names(column: str, table: str) -> bool:
    """Tell whether a title such as ``from_account_id`` or ``atom1`` ends in a table's name."""
    words = [w for w in words_of(column) if not w.isdecimal() and w not in _KEY_WORDS]
    return any("".join(words[at:]) in stems(table) for at in range(len(words)))


def column_of(rows: Cells, title: str) -> str:
    """Return a column as the table spells it, or raise."""
    if not (found := rows.titles([title.strip()])):
        raise ValueError(
            f"Table {rows.name!r} has no column {title!r}. It has {list(rows.columns)!r:.300}."
        )
    return found[0]
