"""Deciding what each column of a table is: by the words of its title, checked against its cells.

Files and DataFrames all come here. Where titles and cells disagree, or two readings are as good,
a `ColumnError` gives the ``columns`` of each.
"""

import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import permutations
from typing import NoReturn

from skgaifman._graph._titles import (
    END_WORDS,
    N_PLAIN_PAIRS,
    NEGATED_WORDS,
    TRUTH_WORDS,
    Column,
    End,
    end_of,
    end_pairs,
    is_about_rows,
    is_argument,
    is_row_number,
    relation_rank,
)

HEAD, RELATION, TAIL, ARGUMENT = "head", "relation", "tail", "argument"
CONFIDENCE, TRUTH, NEGATED, DIRECTION = "confidence", "truth", "negated", "direction"
#: Row numbers and the like, which are left aside without a warning.
UNUSED = "unused"
_SYNONYMS = {HEAD: "subject", RELATION: "predicate", TAIL: "object"}


#: Two columns share their values if this share of the smaller one's are in the other.
_SHARED = 0.25
#: So many values, and five times another column's, are too many for relations.
_MANY = 20


class ColumnError(ValueError):
    """A table's columns cannot be told apart without the user."""


class _Decision:
    """The roles of one titled table, as they are found."""

    def __init__(self, source: str, columns: list[Column], roles: dict[int, str]) -> None:
        self.source, self.columns, self.roles = source, columns, roles

    def free(self) -> list[Column]:
        return [column for column in self.columns if column.at not in self.roles]

    def unknown(self) -> list[Column]:
        """Return the columns that might hold labels, and have no role yet."""
        return [c for c in self.free() if c.content in ("text", "integer") and c.words != ["id"]]

    def ask(self, problem: str, *readings: Sequence[Column | None]) -> NoReturn:
        offers = " or ".join(dict.fromkeys(self._offer(reading) for reading in readings))
        raise ColumnError(f"{self.source}: {problem}. Say which is meant: {offers}.")

    def _offer(self, reading: Sequence[Column | None]) -> str:
        """Write a head, a relation and a tail as the role of each column."""
        roles = {at: role for at, role in self.roles.items() if role == CONFIDENCE}
        roles |= {c.at: role for c, role in zip(reading, (HEAD, RELATION, TAIL), strict=True) if c}
        # Words that the header has too would pick their columns by title, not by position.
        if set(roles.values()) <= {" ".join(column.words) for column in self.columns}:
            roles = {at: _SYNONYMS.get(role, role) for at, role in roles.items()}
        titles = ", ".join(f"{c.title!s:.30}" for c in reading if c)
        return f"{columns_option(roles.get(c.at, '-') for c in self.columns)} ({titles})"

    def mark_rows(self, has_relation: bool) -> None:
        """Find the columns that say something of the whole row."""
        n_relations = sum(bool(relation_rank(c)) for c in self.free() if c.content != "direction")
        for column in self.free():
            words = [word for word in column.words if word not in ("is", "value", "score")]
            word = words[0] if len(words) == 1 else ""
            if is_row_number(column.title) or column.words == ["ignore"]:
                role = UNUSED
            elif column.words == [CONFIDENCE] or (
                word in (CONFIDENCE, "conf", "probability", "prob")
                and column.values
                and column.is_confidence
            ):
                role = CONFIDENCE
            elif word in NEGATED_WORDS and (word == NEGATED or column.is_mostly_boolean):
                role = NEGATED
            elif word in TRUTH_WORDS and column.is_mostly_boolean:
                is_needed = relation_rank(column) and n_relations == 1 and not has_relation
                if is_needed or (word == "y" and any(c.words == ["x"] for c in self.columns)):
                    continue
                role = TRUTH
            elif word in ("type", "direction", "directed") and column.content == "direction":
                role = DIRECTION
            else:
                continue
            if role == UNUSED or role not in self.roles.values():
                self.roles[column.at] = role

    def relation(self) -> Column | None:
        ranked = [(rank, c.at) for c in self.free() if (rank := relation_rank(c))]
        # Beside a subject, KGX's "relation" is only the source's own word for the predicate.
        if any(column.words == ["subject"] for column in self.columns):
            ranked = [
                ((0,) if self.columns[at].words == ["predicate"] else r, at) for r, at in ranked
            ]
        found = [
            self.columns[at]
            for rank, at in sorted(ranked)
            if self.columns[at].values or not rank[0]
        ]
        found.sort(key=lambda column: (not column.values, _is_unique(column)))
        return found[0] if found else None

    def ends(self, relation: Column | None) -> tuple[Column, Column] | None:
        ends = [end for end in map(end_of, self.free()) if end]
        pairs = end_pairs(ends)
        pairs.sort(key=lambda pair: any(e.column.content in ("date", "empty") for e in pair))
        if pairs:
            self._check_rivals(pairs, relation)
            return pairs[0][0].column, pairs[0][1].column
        rest = self.unknown() if len(self.free()) > 2 else self.free()
        if len(rest) != 2 or relation is None:
            return None
        for end in ends:
            if end.column in rest and end.kind in ("bare", "id") and end.pair < len(END_WORDS) - 1:
                is_in_order = (rest.index(end.column) == end.side) or end.pair < N_PLAIN_PAIRS
                if not is_in_order:
                    break
                return (
                    (rest[0], rest[1]) if rest.index(end.column) == end.side else (rest[1], rest[0])
                )
        else:
            if rest[0].at < relation.at < rest[1].at:
                return rest[0], rest[1]
        self.ask(
            "the titles do not tell the head from the tail",
            (rest[0], relation, rest[1]),
            (rest[1], relation, rest[0]),
        )

    def _check_rivals(self, pairs: list[tuple[End, End]], relation: Column | None) -> None:
        """Stop if a column that is left over is as likely an end as one that was chosen."""
        chosen = head, tail = [end.column for end in pairs[0]]
        for own in chosen:
            for other in (c for c in self.free() if c.words == own.words and c.cells != own.cells):
                self.ask(
                    f"two columns are titled like {other.title!r}",
                    (head, relation, tail),
                    (other, relation, tail) if own is head else (head, relation, other),
                )
        if max(end.pair for end in pairs[0]) < N_PLAIN_PAIRS or head.shares(tail) >= _SHARED:
            return
        first_end = pairs[0][0]
        rivals = [
            (h.column, t.column)
            for h, t in pairs[1:]
            # A pair of the same words, such as names beside ids, is the same two entities.
            if {h.pair, t.pair} != {first_end.pair}
            or (h.kind == first_end.kind and h is not first_end)
        ]
        plain = {h.column.at for h, _ in pairs if h.kind != "other"}
        # A "source" may well be where the fact was found, above all if it follows the whole fact.
        is_source = head.words == ["source"]
        is_late = is_source and head.at > max(tail.at, relation.at if relation else 0)
        untitled = [
            c for c in self.unknown() if is_source and not is_about_rows(c) and not end_of(c)
        ]
        for first, second in rivals + [(column, tail) for column in untitled]:
            is_doubt = is_source and second is tail and first.content not in ("date", "empty")
            if first in untitled:
                is_doubt = is_late and first.at < tail.at and first.content == "text"
            elif first.at not in plain:
                is_doubt = False
            is_shared = first.shares(second) >= _SHARED > 4 * head.shares(tail)
            if is_doubt or (first.content == "text" and is_shared):
                self.ask(
                    f"{head.title!r} and {tail.title!r} are titled as head and tail, but share "
                    f"few values, and {(second if first is head else first).title!r} may be one",
                    (first, relation, second),
                    (head, relation, tail),
                )

    def check_relation(self, head: Column, relation: Column, tail: Column) -> None:
        """Stop if the cells of the column that is titled as the relation say otherwise."""
        own, rank = (head, relation, tail), relation_rank(relation) or (0,)
        for end, other in ((tail, head), (head, tail)):
            if _is_swapped(other, relation, end):
                swapped = (head, tail, relation) if end is tail else (relation, head, tail)
                self.ask(
                    f"{relation.title!r} is titled as the relation, but shares its values with "
                    f"{other.title!r}, and {end.title!r} has fewer",
                    swapped,
                    own,
                )
        if rank[0] < 2:
            return
        if relation.words == ["label"] and relation.content == "boolean":
            raise ColumnError(
                f"{self.source}: {relation.title!r} may hold relations, or mark rows as true and "
                f"false. Give {self._offer(own)}, or else the one `relation` of all rows."
            )
        rivals = [c for c in self.free() if relation_rank(c) and 1 < len(c.values) < len(c.cells)]
        if rivals and len(relation.values) == 1:
            self.ask(
                f"the relation may be {relation.title!r}, which has one value, or "
                f"{rivals[0].title!r}",
                (head, rivals[0], tail),
                own,
            )
        if _is_unique(relation) and len(relation.values) >= _MANY:
            raise ColumnError(
                f"{self.source}: {relation.title!r} is titled as the relation, but no value of it "
                f"comes twice. Give {self._offer(own)}, or else {self._offer((head, None, tail))} "
                "and the one `relation` of all rows."
            )

    def describe_ends(self) -> None:
        """Find the columns that hold the type, the name or the description of an end."""
        for at, role in [(at, role) for at, role in self.roles.items() if role in (HEAD, TAIL)]:
            own = end_of(self.columns[at])
            for end in map(end_of, self.free()) if own else ():
                if own and end and (end.side, end.pair) == (own.side, own.pair):
                    detail = f"{role} {end.kind}"
                    is_known = end.kind in ("type", "name", "description", "index")
                    if is_known and detail not in self.roles.values():
                        self.roles[end.column.at] = detail


def _is_unique(column: Column) -> bool:
    return len(column.values) == len(column.cells) > 2


def _is_swapped(end: Column, middle: Column, other: Column) -> bool:
    """Tell whether ``middle`` holds entities, as ``end`` does, and ``other`` the relations."""
    n_shared = len(middle.values & end.values)
    is_shared = n_shared > 1 and middle.shares(end) >= _SHARED
    is_fewer = len(other.values) < len(middle.values) and len(other.values) < len(other.cells)
    return is_shared and is_fewer and middle.content == "text" and not other.shares(end)


def columns_option(roles: Iterable[str]) -> str:
    """Write roles as the user would give them."""
    return f"`columns` {shlex.quote(','.join(roles))}"


def titled_roles(
    source: str,
    columns: list[Column],
    *,
    given: dict[int, str] | None = None,
    has_relation: bool = False,
    needs_relation: bool = True,
) -> dict[int, str]:
    """Return the role of each titled column that has one, by its position.

    ``given`` holds the user's own choice of the fact's columns. ``has_relation`` says that one
    relation was given for all rows. Without ``needs_relation`` there may be neither.
    """
    found = _Decision(source, columns, dict(given or {}))
    found.mark_rows(has_relation or RELATION in found.roles.values())
    if given is None:
        _find_fact(found, has_relation, needs_relation)
    found.describe_ends()
    unused = [c for c in found.free() if c.words in (["id"], ["edge", "id"]) or not c.values]
    return found.roles | {column.at: UNUSED for column in unused if column.words[-1:] == ["id"]}


def _find_fact(found: _Decision, has_relation: bool, needs_relation: bool) -> None:
    arguments = [column for column in found.free() if is_argument(column)]
    found.roles |= {column.at: ARGUMENT for column in arguments}
    relation = found.relation()
    if relation and has_relation and (relation_rank(relation) or (0,))[0] > 1:
        relation = None  # the user's word counts for more than a "type" or a "label"
    if relation:
        found.roles[relation.at] = RELATION
    if arguments or len(found.columns) <= 2:  # facts of any arity, which may lack a tail
        for end in filter(None, map(end_of, found.free())):
            role = (HEAD, TAIL)[end.side]
            if end.kind in ("bare", "id") and end.pair < 3 and role not in found.roles.values():
                found.roles[end.column.at] = role
    is_whole = bool(arguments) or (bool(relation) and HEAD in found.roles.values())
    is_whole |= {HEAD, TAIL} <= set(found.roles.values())
    if not is_whole:
        found.roles = {at: role for at, role in found.roles.items() if role not in (HEAD, TAIL)}
    if not is_whole and (ends := found.ends(relation)):
        (head, tail), is_whole = ends, True
        found.roles |= {head.at: HEAD, tail.at: TAIL}
        others = [c for c in found.unknown() if not is_about_rows(c) and not end_of(c)]
        if not relation and not has_relation and needs_relation and others:
            if len(others) > 1 or not head.at < others[0].at < tail.at or _is_unique(others[0]):
                others.sort(key=lambda column: len(column.values))
                found.ask("no title names the relation", *((head, c, tail) for c in others[:3]))
            relation = others[0]
            found.roles[relation.at] = RELATION
        if relation:
            found.check_relation(head, relation, tail)
    needs_relation &= DIRECTION not in found.roles.values()  # Gephi's edges may have none
    if not is_whole or (bool(relation) == has_relation and (has_relation or needs_relation)):
        raise ColumnError(
            f"{found.source}: the columns {[c.title for c in found.columns]!r:.200} do not give "
            f"one head, one relation and one tail. {_suggestion(found.columns)} If no column has "
            "the relation, give the one `relation` of all rows; if one has, give none."
        )


def _likeliest(columns: list[Column]) -> dict[int, str] | None:
    """Choose a head, a relation and a tail by cells alone."""
    usable = [c for c in columns if c.content == "text"]
    if len(usable) < 3:
        usable = [c for c in columns if c.content in ("text", "integer") and not _counts_rows(c)]
    if len(usable := usable[:8]) < 3:
        return None
    head, relation, tail = max(
        (some for some in permutations(usable, 3) if some[0].at < some[2].at),
        key=lambda s: (s[0].shares(s[2]) >= _SHARED, -len(s[1].values), -s[0].at - s[2].at),
    )
    return {head.at: HEAD, relation.at: RELATION, tail.at: TAIL}


def _counts_rows(column: Column) -> bool:
    first = int(column.cells[0]) if column.content == "integer" else 0
    return column.cells == [str(first + n) for n in range(len(column.cells))]


def _suggestion(columns: list[Column]) -> str:
    roles = _likeliest(columns) or dict(enumerate((HEAD, RELATION, TAIL)))
    option = columns_option(roles.get(at, "-") for at in range(max(len(columns), 3)))
    return f"Say what each column is, as in {option}, with 'argument' for a further one."


def check_untitled(source: str, columns: list[Column], n_rows: int, width: int) -> str | None:
    """Check a table that is read by position, as ``width`` columns. Return a warning, if any."""
    extra = [column for column in columns[width:] if 2 * len(column.cells) > n_rows]
    if extra:
        roles = _likeliest(columns) if width == 3 else {0: HEAD, 1: TAIL}
        roles = roles or dict(enumerate((HEAD, RELATION, TAIL)))
        odd = next(column for column in columns if column.at not in roles)
        looks, role = _looks_like(odd)
        aside, used = (
            columns_option((roles | {odd.at: r}).get(c.at, "-") for c in columns)
            for r in ("-", role)
        )
        choice = (
            f"{aside} to leave it aside"
            if role == "-"
            else f"{used} to use it, or {aside} to leave it aside"
        )
        raise ColumnError(
            f"{source} has {len(columns)} columns and no header. Column {odd.at + 1} looks like "
            f"{looks}. Give {choice}. For rows of a relation and its arguments, see "
            "`relation_first`."
        )
    if width != 3 or len(columns) != 3:
        return None
    head, middle, tail = columns
    for end, other, roles_then in (
        (tail, head, (HEAD, TAIL, RELATION)),
        (head, tail, (RELATION, HEAD, TAIL)),
    ):
        is_few = len(middle.values) >= max(_MANY, 5 * len(end.values))
        is_few &= len(other.values) >= 5 * len(end.values)
        if _is_swapped(other, middle, end) or (
            is_few and (end.content == "integer" or not end.shares(other))
        ):
            return (
                f"{source}: read the second column as the relation, but the "
                f"{'third' if end is tail else 'first'} looks like it, with {len(end.values):,} "
                f"value(s) against {len(middle.values):,}. If it is, give "
                f"{columns_option(roles_then)}."
            )
    return None


def _looks_like(column: Column) -> tuple[str, str]:
    """Describe an untitled column, and return the role in which it could be used."""
    example = f"such as {Counter(column.cells).most_common(1)[0][0]!r:.40}" if column.cells else ""
    if column.content == "boolean" and len(column.values) > 1:
        return f"marks of true and false rows, {example}", TRUTH
    if column.values and column.is_confidence:
        return f"a confidence, {example}", CONFIDENCE
    if _counts_rows(column):
        return "the numbers of the rows", "-"
    kinds = {"date": "a date", "number": "a number", "integer": "a number"}
    return f"{kinds.get(column.content, 'a further label')}, {example}", ARGUMENT
