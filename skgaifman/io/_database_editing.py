"""From changed facts to changed rows: the reverse of reading a database as a graph."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import Any, NoReturn

from skgaifman._utils.types import Fact, Label
from skgaifman.io._cells import Cells, relation_name
from skgaifman.io._changes import Changes, fact_call
from skgaifman.io._databases import ForeignKey
from skgaifman.io._problems import NotKeptError
from skgaifman.io._relational import DatabaseGraph, name_columns
from skgaifman.io._row_edits import (
    RefusedError,
    Row,
    RowEdit,
    TableRules,
    edit_of,
    row_at,
    row_text,
)

_EMPTY = None, ""


class DatabaseEditor:
    """Makes the edits for some changes to a graph that was ``read`` from part of a ``whole``.

    If it ``may_drop``, the row that stays keeps its own value where a merged row has another.
    """

    def __init__(
        self,
        read: DatabaseGraph,
        whole: DatabaseGraph,
        rules: Mapping[str, TableRules],
        changes: Changes,
        may_drop: bool,
    ) -> None:
        self._read, self._whole, self._rules = read, whole, rules
        self._changes, self._may_drop = changes, may_drop
        self._spellings = cache(self._find_spellings)
        #: The names that merged rows had, and that the rows which stay cannot hold.
        self.other_names: list[str] = []
        tables = [whole.tables[name] for name in read.tables]
        self._places: dict[Label, tuple[Cells, int]] = {
            label: (rows, at) for rows in tables for at, label in enumerate(rows.labels)
        }
        self._joins: dict[Label, Cells] = {r.name: r for r in tables if read.is_join(r)}
        #: For each other relation: its table, its columns, and the foreign keys that those are.
        self._slots: dict[Label, tuple[Cells, tuple[str, ...], list[ForeignKey]]] = {}
        for rows in (rows for rows in tables if rows.name not in self._joins):
            links = read.links[rows.name]
            few = [(c,) for c in rows.columns if relation_name(rows, [c]) in changes.before.arities]
            for columns in [*few, *(key.columns for key in links)]:
                keys = [key for key in links if key.columns == columns]
                self._slots[relation_name(rows, columns)] = rows, columns, keys
        #: For each value of a column of few values, the cells that stand for it.
        self._stored: dict[tuple[Label, Label], dict[Any, None]] = defaultdict(dict)
        for head, relation, *rest in changes.before:
            if relation in self._slots and not self._slots[relation][2]:
                rows, (column,), _ = self._slots[relation]
                self._stored[relation, rest[0]][rows.columns[column][self._places[head][1]]] = None

    def edits(self) -> Iterator[RowEdit]:
        """Yield the edits, in an order in which no key points to a row that is gone."""
        changes, changed = self._changes, self._changed_rows()
        clusters = defaultdict(list)
        for gone, kept in changes.merges.items():
            if gone in self._places or kept in self._places:
                clusters[kept].append(gone)
                why = f"merge {gone} into {kept}"
                self._place(why, gone, self._place(why, kept)[0])
        yield from self._unlinking()
        for label, (why, cells) in changed.items():
            if label not in clusters:
                yield edit_of(why, *self._places[label], cells)
        for kept in sorted(clusters, key=lambda label: self._rank(self._places[label][0])):
            yield from self._merging(kept, clusters[kept], changed.get(kept, ("", {}))[1])
        yield from self._merging_values()
        yield from (self._link(fact) for fact in changes.added if fact[1] in self._joins)

    def _rank(self, rows: Cells) -> tuple[bool, int, bool]:
        """Put first the tables whose rows are found by cells that another merge may change."""
        links = self._whole.links[rows.name]
        return bool(rows.key), -len(rows.key), all(key.columns != rows.key for key in links)

    def _place(self, why: str, label: Label, *tables: Cells) -> tuple[Cells, int]:
        """Return where an entity is. It must be a row, and of one of the ``tables`` if given."""
        if label not in self._places or (tables and self._places[label][0] not in tables):
            names = " or ".join(rows.name for rows in tables) or "the same table"
            _refuse(why, f"{label!r:.80} must be a row of {names}")
        return self._places[label]

    def _pointing(self, why: str, keys: list[ForeignKey], target: Label) -> Row:
        """Return the cells that point to a row. A column may point into several tables."""
        rows, at = self._place(why, target, *(self._whole.tables[key.table] for key in keys))
        key = next(key for key in keys if key.table == rows.name.casefold())
        cells = row_at(rows, at, key.targets)
        if any(cell in _EMPTY for cell in cells.values()):
            _refuse(why, f"rows must point to {target!r:.80}, which has {row_text(cells):.120}")
        return dict(zip(key.columns, cells.values(), strict=True))

    def _stating(self, why: str, relation: Label, tail: Label) -> Row:
        """Return the cells with which a row states a relation."""
        _, columns, keys = self._slots[relation]
        if keys:
            return self._pointing(why, keys, tail)
        if tail in self._places:
            _refuse(why, f"{relation} must be a foreign key")
        number = str(tail).removeprefix(f"{columns[0]}=")
        new = int(number) if number != tail and number.isdecimal() else number
        return {columns[0]: next(iter(self._stored.get((relation, tail), ())), new)}

    def _changed_rows(self) -> dict[Label, tuple[str, dict[str, Any]]]:
        """Return, for each row that must state other facts, the reason and its new cells."""
        changes, merges = self._changes, self._changes.merges
        reasons: dict[Fact, str] = {
            (merges[head], relation): f"merge {head} into {merges[head]}"
            for head, relation, *_ in changes.moved
            if head in merges
        }
        reasons |= {fact[:2]: f"reject {fact_call(fact)}" for fact in changes.removed}
        reasons |= {fact[:2]: f"accept {fact_call(fact)}" for fact in changes.added}
        had, wanted = defaultdict[Fact, set[Any]](set), defaultdict[Fact, set[Any]](set)
        for facts, tails in ((changes.before, had), (changes.after, wanted)):
            for fact in (fact for fact in facts if fact[:2] in reasons):
                tails[fact[:2]].add(changes.renamed(fact)[2:])
        found: dict[Label, tuple[str, dict[str, Any]]] = {}
        for (head, relation), why in reasons.items():
            if relation not in self._joins and had[head, relation] != wanted[head, relation]:
                cells = self._cells(why, head, relation, sorted(wanted[head, relation]))
                former, others = found.get(head, ("", {}))
                for column in (c for c in cells if others.get(c, cells[c]) != cells[c]):
                    _refuse(why, f"the other verdicts on {head:.120} must agree on its {column}")
                if clash := self._clash(head, {**others, **cells}, reasons.keys()):
                    _refuse(why, f"{head:.120} must change its {clash} too, which shares a column")
                found[head] = f"{former} and {why}" if former else why, {**others, **cells}
        return found

    def _clash(self, head: Label, cells: Row, decided: Collection[Fact]) -> Label:
        """Return a relation that no verdict is about, but that some new cells would change."""
        rows, at = self._places[head]
        old = row_at(rows, at)
        for key in self._read.links[rows.name]:
            relation, was = relation_name(rows, key.columns), [old[c] for c in key.columns]
            is_changed = was != [cells.get(c, old[c]) for c in key.columns] and None not in was
            if is_changed and (head, relation) not in decided:
                return relation
        return None

    def _cells(self, why: str, head: Label, relation: Label, tails: list[Fact]) -> Row:
        """Return the cells with which a row states a relation of just some ``tails``."""
        if relation not in self._slots or any(len(tail) != 1 for tail in tails):
            kinds = "a foreign key, a column of few values or a join table"
            _refuse(why, f"{relation!r:.80} must be {kinds}. skgaifman stats lists those")
        rows, columns, _ = self._slots[relation]
        edit = edit_of(why, *self._place(why, head, rows), {})
        if offers := [self._stating(why, relation, tail) for (tail,) in tails]:
            if any(offer != offers[0] for offer in offers):
                edit.refuse(
                    f"its {'+'.join(columns)} holds one value, not both {tails[0][0]!r:.80} and "
                    f"{tails[-1][0]!r:.80}. Reject one of the two"
                )
            return offers[0]
        # A NULL in one column empties a key. Those that other keys share stay.
        fixed = {*rows.key, *self._rules[rows.name].required}
        if fixed.issuperset(columns):
            edit.refuse(f"its {'+'.join(columns)} cannot be NULL. Accept another value for it too")
        shared = {
            c for k in self._whole.links[rows.name] if k.columns != columns for c in k.columns
        }
        free = [column for column in columns if column not in fixed]
        return dict.fromkeys([column for column in free if column not in shared] or free)

    def _unlinking(self) -> Iterator[RowEdit]:
        """Delete the rows of join tables that state a rejected fact."""
        removed = set(self._changes.removed)
        for name in sorted(map(str, self._joins.keys() & {fact[1] for fact in removed})):
            rows, keys = self._joins[name], self._read.links[name]
            for at, (head, *rest) in enumerate(
                zip(*map(self._whole.targets(rows).__getitem__, keys), strict=True)
            ):
                if (fact := self._changes.renamed((head, name, *rest))) in removed:
                    where = row_at(rows, at, [c for key in keys for c in key.columns])
                    yield RowEdit(f"reject {fact_call(fact)}", rows, where, {})

    def _link(self, fact: Fact) -> RowEdit:
        why, keys, cells = (
            f"accept {fact_call(fact)}",
            self._read.links[str(fact[1])],
            dict[str, Any](),
        )
        for key, target in zip(keys, (fact[0], *fact[2:]), strict=True):
            for column, cell in self._pointing(why, [key], target).items():
                if cells.setdefault(column, cell) != cell:
                    _refuse(why, f"its rows must have the same {column}")
        return RowEdit(why, self._joins[fact[1]], {}, cells)

    def _merging(self, kept: Label, others: list[Label], cells: Row) -> Iterator[RowEdit]:
        """Point all keys to the row that stays, delete the others, and give it their cells."""
        rows, at = self._places[kept]
        old = row_at(rows, at)
        new = {**old, **cells}
        for gone in others:
            why = f"merge {gone} into {kept}"
            theirs = row_at(*self._places[gone])
            for child, key in self._pointers(rows):
                spellings = self._spellings(child, key)[gone]
                # Rows may come to point to it before the script is run.
                if all(row[c] not in _EMPTY for row in (old, theirs) for c in key.targets):
                    spellings[tuple(theirs[c] for c in key.targets)] = None
                for where in spellings:
                    own = dict(zip(key.columns, where, strict=True))
                    yield from self._moving(why, [child], own, self._pointing(why, [key], kept))
            self._fold(rows, theirs, new, gone, kept)
            held = row_text({column: cell for column, cell in theirs.items() if cell is not None})
            yield edit_of(why, *self._places[gone], {})._replace(note=f"It held {held}")
        if changed := {c: cell for c, cell in new.items() if c in cells or cell != old[c]}:
            yield edit_of(why, rows, at, changed)

    def _fold(
        self, rows: Cells, theirs: Row, own: dict[str, Any], gone: Label, kept: Label
    ) -> None:
        """Fill a row's empty cells with another's, where those are neither keys nor facts."""
        stating = {
            c for table, columns, _ in self._slots.values() if table is rows for c in columns
        }
        done = {*rows.key, *self._rules[rows.name].computed, *stating}
        others = [column for column in rows.columns if column not in done]
        for column in (c for c in others if theirs[c] not in (*_EMPTY, own[c])):
            if own[column] in _EMPTY:
                own[column] = theirs[column]
            elif column in name_columns(rows, others):
                self.other_names.append(f"{theirs[column]!r:.80} of {gone}")
            elif not self._may_drop:
                raise NotKeptError(
                    f"{kept:.120} and {gone:.120} differ in {column}, which holds either "
                    f"{own[column]!r:.80} or {theirs[column]!r:.80}"
                )

    def _merging_values(self) -> Iterator[RowEdit]:
        """Replace the values of categories that are merged into others."""
        for (relation, gone), stored in self._stored.items():
            if (kept := self._changes.merges.get(gone)) is not None:
                why, (rows, (column,), _) = f"merge {gone} into {kept}", self._slots[relation]
                for cell in stored:
                    new = self._stating(why, relation, kept)
                    yield from self._moving(why, [rows], {column: cell}, new)

    def _moving(self, why: str, path: list[Cells], old: Row, new: Row) -> Iterator[RowEdit]:
        """Change cells in the last table of a path of keys, and in the rows that point there."""
        rows = path[-1]
        for child, key in self._pointers(rows):
            own = dict(zip(key.targets, key.columns, strict=True))
            if own.keys() >= old.keys() and child not in path:
                renamed = ({own[c]: cell for c, cell in cells.items()} for cells in (old, new))
                yield from self._moving(why, [*path, child], *renamed)
        # Where the cells say which row it is, the change may make two rows the same.
        telling, compared = set(rows.key), list(rows.columns)
        if rows.name in self._joins or self._whole.is_join(rows):
            telling = {c for key in self._whole.links[rows.name] for c in key.columns}
            details = [c for c in compared if c not in rows.key and not self._may_drop]
            compared = [c for c in compared if c in telling or c in details]
        if telling & old.keys():
            yield RowEdit(why, rows, old, new, if_copied=[c for c in compared if c not in old])
        yield RowEdit(why, rows, old, new)

    def _pointers(self, target: Cells) -> Iterator[tuple[Cells, ForeignKey]]:
        for rows in self._whole.tables.values():
            links = self._whole.links[rows.name]
            yield from ((rows, key) for key in links if key.table == target.name.casefold())

    def _find_spellings(self, rows: Cells, key: ForeignKey) -> dict[Label, dict[Any, None]]:
        """Return the cells that point to each merged row. A collation may let them differ."""
        found: dict[Label, dict[Any, None]] = defaultdict(dict)
        for at, target in enumerate(self._whole.targets(rows)[key]):
            if target in self._changes.merges:
                found[target][tuple(row_at(rows, at, key.columns).values())] = None
        return found


def _refuse(why: str, condition: str) -> NoReturn:
    raise RefusedError(f"Nothing was written. To {why:.200}, {condition}.")
