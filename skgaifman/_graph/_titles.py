"""What the title and the cells of one column say of it, and whether a row is a header."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from itertools import permutations
from typing import Any, NamedTuple

#: The rows whose cells are looked at.
SAMPLE_ROWS = 2000


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


#: The words for the two ends of a fact. An earlier pair wins over a later one.
END_WORDS = [
    (_set("head h"), _set("tail t")),
    (_set("subject subj sub sbj s"), _set("object obj o")),
    (_set("source src origin"), _set("target tgt trg dst dest destination")),
    (_set("from"), _set("to")),
    (_set("start"), _set("end")),
    (_set("1 first"), _set("2 second")),
    (_set("left lhs"), _set("right rhs")),
    (_set("x"), _set("y")),
    (_set("a"), _set("b")),
    (_set("entity"), _set("value")),
]
#: The first two pairs mean nothing else. "Source" may be a document, and "start" a date.
N_PLAIN_PAIRS = 2
_N_WORDY_PAIRS = 5
_NODE = _set("node nodes entity vertex concept term item e n")
_ID = _set("id identifier key curie iri uri")
_INDEX = _set("index idx")
_NAME = _set("name label title")
_TYPE = _set("type types category categories class classes kind labels")
_DESCRIPTION = _set("description desc text comment summary definition abstract gloss")
_RELATION = _set("relation predicate p relationship rel pred r verb metaedge")
_VAGUE_RELATION = _set("edge link property prop attribute interaction association")
#: Three of these make a header wherever they stand. One that is not vague does, in the first row.
_SURE = _set("head subject source s relation predicate relationship type p tail object target o")
_VAGUE = _set("s p o r type source head object target")
TRUTH_WORDS = _set("label truth true correct valid holds y class verdict status decision positive")
NEGATED_WORDS = _set("negated negation negative false untrue refuted incorrect wrong")
#: Titles that say something of a fact, and so name no argument of it.
_ABOUT = _set("probability score weight reason fact note notes comment source provenance evidence")

#: "Source file" and "start date" are no ends of a fact, unless both ends are titled so.
_ORIGIN = _set("file document doc url db database date time year")

_BOOLEANS = {
    **dict.fromkeys(_set("true t yes y pos positive correct accept accepted"), True),
    **dict.fromkeys(_set("false f no n neg negative incorrect reject rejected"), False),
}
#: For each word in a column of directions: whether the edge goes one way only.
DIRECTIONS = {"directed": True, "undirected": False, "mutual": False}
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?%?")
_DATE = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([T ]\d.*)?")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_RUN_TOGETHER = re.compile(
    r"(head|tail|subject|object|source|target|from|to|start|end|src|dst|relation|rel|edge|node)"
    r"(id|name|type|label|node|entity)"
)


def words_of(title: Any) -> list[str]:
    """Split a title such as ``sourceId``, ``From Node`` or ``:START_ID(Person)`` into words."""
    text = re.sub(r"\(.*\)|\{.*\}", "", str(title))
    if keyword := re.search(r":(START_ID|END_ID|TYPE|ID|LABEL|IGNORE)\s*$", text):  # Neo4j's
        text = keyword[1].replace("LABEL", "labels")
    text = re.sub(r"(?i):(string|int|long|float|double|boolean|date|datetime)(\[\])?$", "", text)
    words = [word.casefold() for word in _WORD.findall(text)]
    matches = ((word, _RUN_TOGETHER.fullmatch(word)) for word in words)
    return [part for word, match in matches for part in (match.groups() if match else [word])]


def as_boolean(cell: Any) -> bool | None:
    """Read a yes or a no, however it is spelled."""
    text = unicodedata.normalize("NFKC", str(cell)).casefold().replace("\u2212", "-")
    if _NUMBER.fullmatch(text) and not text.endswith("%"):
        return {1.0: True, 0.0: False, -1.0: False}.get(float(text.replace(",", ".")))
    return _BOOLEANS.get(text)


class Column:
    """A title and the first cells below it, of which ``""`` is an empty one."""

    def __init__(self, at: int, title: Any, rows: Sequence[Sequence[Any]]) -> None:
        self.at, self.title = at, title
        self.words = [] if title is None else words_of(title)
        self._rows = rows

    @cached_property
    def cells(self) -> list[str]:
        """The cells that are not empty, as text."""
        return [text for row in self._rows if self.at < len(row) and (text := str(row[self.at]))]

    @cached_property
    def values(self) -> set[str]:
        """The distinct cells."""
        return set(self.cells)

    @cached_property
    def content(self) -> str:
        """What the cells look like."""
        if not self.values:
            return "empty"
        if 2 * sum(cell.casefold() in DIRECTIONS for cell in self.cells) > len(self.cells):
            return "direction"
        if all(as_boolean(value) is not None for value in self.values):
            return "boolean"
        if all(map(_DATE.fullmatch, self.values)):
            return "date"
        if all(map(_NUMBER.fullmatch, self.values)):
            return "integer" if all(v.lstrip("+-").isdigit() for v in self.values) else "number"
        return "text"

    @property
    def is_mostly_boolean(self) -> bool:
        """Whether most cells are a yes or a no, and the others, if any, are words."""
        marks = sum(as_boolean(cell) is not None for cell in self.cells)
        return self.content == "boolean" or (self.content == "text" and 2 * marks > len(self.cells))

    @property
    def is_confidence(self) -> bool:
        """Whether all cells are numbers from 0 to 1."""
        return all(
            _NUMBER.fullmatch(v) and (v.endswith("%") or 0 <= float(v.replace(",", ".")) <= 1)
            for v in self.values
        )

    def shares(self, other: "Column") -> float:
        """Return the share of the smaller column's values that the other has too."""
        least = min(len(self.values), len(other.values))
        return len(self.values & other.values) / max(least, 1)


def columns_of(titles: Sequence[Any] | None, rows: Sequence[Sequence[Any]]) -> list[Column]:
    """Return the columns of a header, or without one those that hold any cell."""
    if titles is None:
        last = (at for row in rows for at, cell in enumerate(row) if cell != "")
        titles = [None] * (max(last, default=-1) + 1)
    return [Column(at, title, rows) for at, title in enumerate(titles)]


class End(NamedTuple):
    """What a title says of a column that has to do with one end of a fact."""

    column: Column
    side: int  # 0 for the head, and 1 for the tail
    pair: int  # in `END_WORDS`
    kind: str  # one of `_END_KINDS`, or "type" or "description"
    rest: tuple[str, ...]  # its other words


#: Columns that may hold the end itself, best first.
_END_KINDS = ["bare", "id", "index", "name", "other"]


def end_of(column: Column) -> End | None:
    for pair, sides in enumerate(END_WORDS):
        for side, names in enumerate(sides):
            for word in names.intersection(column.words):
                others = [w for w in column.words if w != word]
                rest = tuple(w for w in others if w not in _NODE)
                if (word.isdigit() or word in ("a", "b")) and not others:
                    return None
                kinds = {"id": _ID, "index": _INDEX, "name": _NAME, "type": _TYPE}
                kinds["description"] = _DESCRIPTION
                found = (kind for kind, some in kinds.items() if some.issuperset(rest))
                kind = next(found, "other") if rest else "bare"
                if kind == "other" and (word.isdigit() or len(word) == 1) and len(rest) > 2:
                    return None
                return End(column, side, pair, kind, rest)
    return None


def relation_rank(column: Column) -> tuple[int, ...] | None:
    """Return how well a title names the relation, least first; or None if it does not."""
    words = column.words
    rest = [w for w in words if w not in _RELATION | _VAGUE_RELATION]
    for rank, some in enumerate([_set(""), _set("type kind"), _set("name label"), _ID | _INDEX]):
        if words and len(rest) <= 1 and some.issuperset(rest):
            if _RELATION.intersection(words):
                return 0, rank, ["relation", "predicate", "p", words[0]].index(words[0])
            if len(rest) < len(words):
                return (1, rank) if rank < 3 else None  # an edge's id is its own
            return (2, rank) if rank < 3 and words != ["name"] else None
    return (3,) if {"relation", "predicate", "relationship"}.intersection(words) else None


def is_argument(column: Column) -> bool:
    first, *rest = column.words or [""]
    return first in ("arg", "argument") and len(rest) <= 1 and all(map(str.isdigit, rest))


def is_row_number(title: Any) -> bool:
    """Tell whether a title is one that programs give to their numbers of rows."""
    return bool(re.fullmatch(r"|index|unnamed \d+|index level \d+", " ".join(words_of(title))))


def count_titled(cells: Sequence[Any]) -> int:
    """Count how many of head, relation and tail a row would name, were it a header."""
    columns = columns_of(cells, [])
    ends = [end for end in map(end_of, columns) if end and end.kind in _END_KINDS]
    sides = {end.side for end in ends if end.kind != "other"}
    has_pair = len(sides) == 2 or bool(end_pairs(ends)) or sum(map(is_argument, columns)) > 1
    return (2 if has_pair else len(sides)) + any(relation_rank(c) for c in columns)


def names_roles(titles: Sequence[Any]) -> bool:
    """Tell whether titles say more than an order, as ``x, y, z`` and ``col1, col2`` do not."""
    columns = columns_of(titles, [])
    ends = [end for end in map(end_of, columns) if end and end.pair < _N_WORDY_PAIRS]
    return bool(ends) or any(relation_rank(c) or is_argument(c) for c in columns)


def is_header(
    cells: Sequence[Any],
    below: Sequence[Sequence[Any]],
    least: int,
    above: Sequence[Sequence[Any]] = (),
) -> bool:
    """Tell whether a row names at least so many roles, and is unlike the rows around it."""
    if (n_titled := count_titled(cells)) < least:
        return False
    own = [str(cell).casefold() for cell in cells]
    others = [row for row in [*above, *below] if sorted(map(str.casefold, row)) != sorted(own)]
    columns = [column for column in columns_of(cells, others) if column.words]
    named = [c for c in columns if end_of(c) or relation_rank(c)]
    if sum(len(c.words) == 1 and c.words[0] in _SURE for c in named) > 2:
        return True
    known = set().union(*(column.values for column in columns))
    # "e1, r, e2" is a fact if one of its labels comes again, or if labels such as "e3" do.
    stems = {re.sub(r"\d+", "0", value) for value in known}
    recurring = [c for c in columns if re.sub(r"\d+", "0", str(c.title)) in stems]
    is_first = not any(len(row) == len(cells) and all(row) for row in above)
    if (
        n_titled == 3
        and is_first
        and any(
            str(c.title) not in known
            and c.words in (["relation"], ["rel"], ["predicate"], ["label"])
            for c in named
        )
    ):
        return True
    if n_titled < 2:
        is_plain = all(not re.search(r"\d", str(c.title)) for c in columns)
        return is_plain and not recurring and any(map(_is_title_alone, named))
    is_among_facts = sum(sum(map(bool, row)) >= len(columns) for row in above) > 2
    is_unlike = all(c.words in (["label"], ["type"]) for c in recurring)
    is_wordy = all(len(str(c.title)) > 4 for c in named)  # as in a file of a header alone
    return (bool(others) or is_wordy) and is_unlike and not is_among_facts


def _is_title_alone(column: Column) -> bool:
    """Tell whether one title is enough to make a header, since no label would be spelled so."""
    words = set(column.words)
    return bool((words & (_SURE | _RELATION)) - _VAGUE) or words == {"edge", "type"}


def end_pairs(ends: list[End]) -> list[tuple[End, End]]:
    """Return the columns that titles offer as head and tail, best first."""

    def rank(pair: tuple[End, End]) -> tuple[Any, ...]:
        kinds = sorted(_END_KINDS.index(end.kind) for end in pair)
        places = sorted(end.pair for end in pair)
        is_vague, is_alike = "other" in (pair[0].kind, pair[1].kind), kinds[0] == kinds[1]
        is_family = places[0] == places[1]
        is_lopsided = is_vague and not is_alike
        return (
            is_lopsided,
            not is_family,
            is_vague,
            places,
            not is_alike,
            pair[0].rest != pair[1].rest,
            kinds,
        )

    def fits(head: End, tail: End) -> bool:
        is_vague = "other" in (head.kind, tail.kind)
        if head.rest != tail.rest and _ORIGIN.intersection(head.rest + tail.rest):
            return False
        return (head.side, tail.side) == (0, 1) and (head.pair == tail.pair or not is_vague)

    usable = [end for end in ends if end.kind in _END_KINDS]
    return sorted((pair for pair in permutations(usable, 2) if fits(*pair)), key=rank)


def is_about_rows(column: Column) -> bool:
    """Tell whether a title names something that is said of a fact, as its source or score is."""
    return bool(_ABOUT.intersection(column.words) or relation_rank(column))


def ends_come_first(columns: list[Column]) -> bool:
    """Tell whether the second title names an end of the fact, where its relation would stand."""
    end = end_of(columns[1]) if len(columns) > 1 else None
    return bool(end and end.kind in ("bare", "id") and count_titled([c.title for c in columns]) > 1)


def node_role(title: Any) -> str | None:
    """Return what a column of a node table is: id, index, type, name, description, or None."""
    words = words_of(title)
    rest = [w for w in words if w not in ("node", "entity", "vertex", "display", "pref", "full")]
    rest = rest[:-1] if len(rest) == 2 and rest[0] in _TYPE and rest[1].isdigit() else rest
    if words and not rest:
        return "id" if words[0] in _NODE else None
    roles = {"id": _ID | _set("head subject relation"), "index": _INDEX, "type": _TYPE}
    roles |= {"name": _NAME, "description": _DESCRIPTION}
    return next((role for role, some in roles.items() if len(rest) == 1 and rest[0] in some), None)
