"""What the titles of a table's columns say. Files share it with the DataFrames given to a model."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import permutations
from typing import Any, NamedTuple

from skgaifman._utils.times import is_blank_time, looks_like_date

HEAD, RELATION, TAIL, ARGUMENT = "head", "relation", "tail", "argument"
CONFIDENCE, TRUTH, NEGATED, DIRECTION = "confidence", "truth", "negated", "direction"
#: A row with a time is an event. One with a start lasts until its end, if it has one.
TIME, START, END = TIMES = "time", "start", "end"
#: Row numbers and the like, which are left aside without a warning.
UNUSED = "unused"
#: The rows whose cells are looked at.
SAMPLE_ROWS = 2000
#: So many values, and five times another column's, are too many for relations.
MANY_VALUES = 20


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


#: The words for the two ends of a fact. An earlier pair wins over a later one.
_ENDS = [
    (_set(":start"), _set(":end")),  # reserved by Neo4j
    (_set("head h"), _set("tail t")),
    (_set("subject subj sub sbj s subjekt sujet sujeto"), _set("object obj o objekt objet objeto")),
    (_set("source src origin quelle"), _set("target tgt trg dst dest destination ziel")),
    (_set("from"), _set("to")),
    (_set("start"), _set("end")),
    (_set("1 first"), _set("2 second")),
    (_set("left lhs l"), _set("right rhs r")),
    (_set("x"), _set("y")),
    (_set("a"), _set("b")),
    (_set("entity"), _set("value")),
]
#: The first three pairs mean nothing else. Those after the sixth may only number the columns.
_N_PLAIN, _N_WORDY = 3, 6
#: What a column holds of an entity, by the other words of its title. The first four may be labels.
KINDS = {
    "bare": _set("node nodes entity vertex concept term item e n"),
    "id": _set("id identifier key curie iri uri unique :id"),
    "index": _set("index idx"),
    "name": _set("name label title lbl"),
    "type": _set("type types category categories class classes kind labels :label"),
    "description": _set("description desc text comment summary definition abstract gloss aliases"),
}
_LABEL_KINDS = ["bare", "id", "index", "name", "other"]
_RELATIONS = _set("relation predicate p relationship rel pred r verb metaedge")
_RELATIONS |= _set("beziehung prädikat prédicat relación predicado")
_VAGUE_RELATIONS = _set("edge link property prop attribute interaction association")
#: The titles of marks on a whole row. Those that are not sure count only if the cells agree.
_SURE_MARKS = {"confidence": CONFIDENCE, "negated": NEGATED, "truth": TRUTH, "verdict": TRUTH}
_MARKS = {
    **dict.fromkeys(_set("conf probability prob"), CONFIDENCE),
    **dict.fromkeys(_set("negation negative false untrue refuted wrong incorrect"), NEGATED),
    **dict.fromkeys(_set("label true correct valid holds y class positive status"), TRUTH),
    **dict.fromkeys(_set("decision verified approved accepted"), TRUTH),
}
#: Titles that say something of a fact, and so name no part of it.
_ABOUT = _set("probability score weight reason fact note notes comment source provenance evidence")
#: "Source file" and "start date" are no ends of a fact, unless both ends are titled so.
_ORIGIN = _set("file document doc url db database date time year")
#: The words of titles of dates. With one of the first set, a title may also stand above numbers.
_TIME = _set("date time timestamp datetime ts day month quarter year period season step timestep")
_TIME |= _set("when since until datum zeit jahr fecha année año")
_TIME_ROLES = {
    START: _set("start started starts begin began beginning from since von beginn"),
    END: _set("end ended ends finish finished stop to until till through thru bis ende"),
}
_BESIDE_TIME = _set("valid effective event fact edge at on of in utc")
#: Such a date is of an entity, or of the record. It does not say when the fact held.
_OTHER_TIME = re.compile(
    r"birth|born|dob|death|died|updat|modif|chang|edit|retriev|access|extract|import|load|added"
    r"|check|review|verif|export|snapshot|crawl|scrap|ingest"
)
_YEAR = re.compile(r"(1\d|2[01])\d\d(\.0)?|9999")
_BOOLEANS = {
    **dict.fromkeys(_set("true t yes y pos positive correct accept accepted wahr vrai"), True),
    **dict.fromkeys(_set("false f no n neg negative incorrect reject rejected falsch faux"), False),
}
#: For each word in a column of directions: whether the edge goes one way only.
DIRECTIONS = {"directed": True, "undirected": False, "mutual": False}
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?\s?%?")
_DATE = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([T ]\d.*)?")
_WORD = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")
_RUN_TOGETHER = re.compile(
    r"(head|tail|subject|object|source|target|from|to|start|end|src|dst|relation|rel|edge|node)"
    r"(id|name|type|label|node|entity)"
)


def words_of(title: Any) -> list[str]:
    """Split a title such as ``sourceId``, ``From Node`` or ``:START_ID(Person)`` into words."""
    text = re.sub(r"\(.*\)|\{.*\}", "", str(title))
    if reserved := re.search(r"(:(START_ID|END_ID|TYPE|ID|LABEL|IGNORE))\s*$", text):
        return [reserved[1].removesuffix("_ID").lower()]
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


class End(NamedTuple):
    """What a title says of one end of a fact."""

    side: int  # 0 for the head, and 1 for the tail
    pair: int  # in `_ENDS`
    kind: str  # one of `KINDS`, or "other"
    rest: tuple[str, ...]  # its other words


def _end_of(words: list[str]) -> End | None:
    for pair, sides in enumerate(_ENDS):
        for side, word in ((s, w) for s in (0, 1) for w in words if w in sides[s]):
            rest = tuple(w for w in words if w != word and w not in KINDS["bare"])
            kind = next((kind for kind, some in KINDS.items() if some.issuperset(rest)), "other")
            is_suffix = word.isdigit() or word in ("a", "b", "l", "r")
            if (is_suffix and words[0] == word) or (len(word) == 1 and len(rest) > 2):
                return None
            return End(side, pair, kind, rest)
    return None


def _relation_rank(words: list[str]) -> tuple[int, ...]:
    """Return how well a title names the relation, least first; or ``()`` if it does not."""
    if words == [":type"] or "r" in words[1:]:
        return (-1,) if len(words) == 1 else ()
    rest = [w for w in words if w not in _RELATIONS | _VAGUE_RELATIONS]
    kinds = _set(""), _set("type kind"), _set("name label"), KINDS["id"] | KINDS["index"]
    for rank, some in enumerate(kinds):
        if words and len(rest) <= 1 and some.issuperset(rest):
            if _RELATIONS.intersection(words):
                return 0, rank, ["relation", "predicate", "p", words[0]].index(words[0])
            is_label = rank < 3 and words != ["name"]  # an edge's id and name are its own
            return (1 if rest != words else 2, rank) if is_label else ()
    return (3,) if {"relation", "predicate", "relationship"}.intersection(words) else ()


class Column:
    """A title, what it says, and the first cells below it, of which ``""`` is an empty one."""

    def __init__(self, at: int, title: Any, rows: Sequence[Sequence[Any]]) -> None:
        self.at, self.title, self._rows = at, title, rows
        self.words = [] if title is None else words_of(title)
        self.end, self.rank = _end_of(self.words), _relation_rank(self.words)
        self.is_end = self.end is not None and self.end.kind in ("bare", "id")
        self.is_plain_end = self.end is not None and self.is_end and self.end.pair < _N_PLAIN
        self.is_about_rows = bool(self.rank or _ABOUT.intersection(self.words))
        text = " ".join(self.words)
        self.is_argument = bool(re.fullmatch(r"arg(ument)?( \d+)?", text))
        self.is_row_number = bool(re.fullmatch(r"|index|unnamed \d+|index level \d+", text))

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
        if all(as_boolean(value) is not None for value in self.values):
            return "boolean" if self.values else "empty"
        if all(map(_DATE.fullmatch, self.values)):
            return "date"
        if all(map(_NUMBER.fullmatch, self.values)):
            return "integer" if all(v.lstrip("+-").isdigit() for v in self.values) else "number"
        return "text"

    @cached_property
    def _times(self) -> list[str]:
        return [text for value in self.values if not is_blank_time(text := value.strip())]

    def holds_dates(self) -> bool:
        """Tell whether most cells are spelled as dates. The others are then errors, or years."""
        n_dates = sum(map(looks_like_date, self._times))
        return n_dates > 0 and self._has_most(lambda t: looks_like_date(t) or _YEAR.fullmatch(t))

    def holds_years(self) -> bool:
        """Tell whether most cells could be years."""
        return self._has_most(_YEAR.fullmatch)

    def _has_most(self, test: Callable[[str], Any]) -> bool:
        return 2 * sum(bool(test(text)) for text in self._times) > len(self._times)

    def time_role(self) -> tuple[str, bool] | None:
        """Return the role of a column that dates its rows, and whether its title is that alone."""
        words = set(self.words)
        role = next((role for role, some in _TIME_ROLES.items() if some & words), TIME)
        is_plain = bool(words) and words <= _TIME | _BESIDE_TIME | _TIME_ROLES.get(role, set())
        if is_plain:
            is_counted = bool(words & _TIME) and self._has_most(_NUMBER.fullmatch)
            is_open = role == END and not self._times
            is_time = is_counted or is_open or self.holds_dates() or self.holds_years()
        else:
            is_of_end = self.end is not None and self.end.pair < _N_PLAIN + 1  # or of the source
            is_time = not is_of_end and not any(map(_OTHER_TIME.match, words))
            is_time &= self.holds_dates() or ("year" in words and self.holds_years())
        return (role, is_plain) if is_time else None

    def never_repeats(self) -> bool:
        """Tell whether several cells all differ, as relations seldom do."""
        return len(self.values) == len(self.cells) > 2

    def may_hold_labels(self) -> bool:
        """Tell whether the cells could be entities or relations."""
        return self.content in ("text", "integer") and self.words != ["id"]

    def shares(self, other: "Column") -> bool:
        """Tell whether a quarter of the smaller column's values are in the other."""
        return 4 * len(self.values & other.values) >= min(len(self.values), len(other.values)) > 0


def columns_of(titles: Sequence[Any] | None, rows: Sequence[Sequence[Any]] = ()) -> list[Column]:
    """Return the columns of a header, or without one those that hold any cell."""
    if titles is None:
        last = (at for row in rows for at, cell in enumerate(row) if cell != "")
        titles = [None] * (max(last, default=-1) + 1)
    return [Column(at, title, rows) for at, title in enumerate(titles)]


def count_titled(titles: Sequence[Any]) -> int:
    """Count how many of head, relation and tail some titles name."""
    columns = columns_of(titles)
    sides = {c.end.side for c in columns if c.end and c.end.kind in _LABEL_KINDS[:-1]}
    has_pair = bool(_end_pairs(columns)) or sum(c.is_argument for c in columns) > 1
    return (2 if has_pair else len(sides)) + any(c.rank for c in columns)


def is_titled(titles: Sequence[Any], has_relation: bool) -> bool:
    """Tell whether a frame's titles say more than an order, as ``x, y, z`` do not."""
    columns = columns_of(titles)
    is_wordy = any(c.rank or c.is_argument or (c.end and c.end.pair < _N_WORDY) for c in columns)
    names_one = len(columns) > 2 and not has_relation and any(c.rank for c in columns)
    return names_one or (is_wordy and count_titled(titles) > 1)


def titled_roles(
    columns: list[Column],
    has_relation: bool,
    needs_relation: bool = True,
    given: dict[int, str] | None = None,
) -> dict[int, str]:
    """Return the role of each column whose title says one, by position. They may make no fact.

    ``has_relation`` says that one relation was given for all rows. Without ``needs_relation``
    there may be neither. ``given`` holds the user's own choice of the fact's columns.
    """
    roles = dict(given or {})
    for column in (column for column in columns if column.at not in roles):
        role = _mark(column, columns, has_relation or RELATION in roles.values())
        if role == UNUSED or (role and role not in roles.values()):
            roles[column.at] = role
    if given is None:
        needs_relation &= DIRECTION not in roles.values() and not has_relation
        roles |= _dating([c for c in columns if c.at not in roles], 2 + needs_relation)
        roles |= _fact([c for c in columns if c.at not in roles], has_relation, needs_relation)
    unused = (c for c in columns if c.words in (["id"], ["edge", "id"]) or not c.values)
    return {column.at: UNUSED for column in unused} | roles


def _mark(column: Column, columns: list[Column], has_relation: bool) -> str | None:
    """Return the role of a column that says something of the whole row."""
    if column.is_row_number or column.words in (["ignore"], [":ignore"]):
        return UNUSED
    word = " ".join(w for w in column.words if w not in ("is", "value", "score", "match"))
    others = [c for c in columns if c is not column]
    is_spare = has_relation or not column.rank or any(c.rank for c in others)
    if word in ("type", "direction", "directed"):
        # "Directed" alone may be what a person did to a film, unless the titles are Gephi's.
        is_gephi = {"source", "target"} <= {" ".join(c.words) for c in others}
        said: list[Any] = [DIRECTIONS.get(cell.casefold()) for cell in column.cells]
        is_sure = "undirected" in map(str.casefold, column.values)
        is_sure |= is_spare or (is_gephi and column.values == {"Directed"})
        return DIRECTION if is_sure and 2 * said.count(None) < len(said) else None
    if word in _MARKS and is_spare and not (word == "y" and ["x"] in (c.words for c in others)):
        is_chance = _MARKS[word] == CONFIDENCE
        said = [_NUMBER.fullmatch(c) if is_chance else as_boolean(c) for c in column.cells]
        is_count = not is_chance and column.content in ("integer", "number")
        return _MARKS[word] if 0 < len(said) >= 2 * said.count(None) and not is_count else None
    return _SURE_MARKS.get(word)


def _dating(free: list[Column], n_needed: int) -> dict[int, str]:
    """Find the columns that date the rows, if the others are enough to make a fact."""
    found = {c: role for c in free if not c.is_argument and (role := c.time_role())}
    others = [c for c in free if c not in found and c.values and c.words != ["id"]]
    if (
        sum(c.is_argument or c.is_plain_end or bool(c.rank) or c.may_hold_labels() for c in others)
        < n_needed
    ):
        return {}
    chosen: dict[str, Column] = {}
    for wanted in TIMES:
        own = [c for c in found if found[c][0] == wanted]
        own = [c for c in own if found[c][1]] or own
        own = [c for c in own if c.holds_dates()] or own
        chosen |= {wanted: own[0]} if len(own) == 1 else {}
    if START in chosen:
        chosen.pop(TIME, None)
    elif END in chosen and not chosen[END].values and TIME not in chosen:
        del chosen[END]
    return {column.at: role for role, column in chosen.items()}


def _fact(free: list[Column], has_relation: bool, needs_relation: bool) -> dict[int, str]:
    """Find the relation and the arguments."""
    roles = {column.at: ARGUMENT for column in free if column.is_argument}
    has_subject = any(column.words == ["subject"] for column in free)

    def order(c: Column) -> tuple[Any, ...]:
        # Beside a subject, KGX's "relation" is only the source's own word for the predicate.
        rank = (0,) if has_subject and c.words == ["predicate"] else c.rank
        return c.rank[0] >= 0, not c.values, c.never_repeats(), rank

    relation = min(
        (c for c in free if c.rank and (c.values or c.rank[0] < 1)), key=order, default=None
    )
    if relation and has_relation and relation.rank[0] > 1:
        relation = None  # the user's word counts for more than a "type" or a "label"
    free = [column for column in free if column is not relation and not column.is_argument]
    if roles or len(free) == 1:  # facts of any arity, which may lack a tail
        free = [c for c in free if c.end and c.is_end and c.end.pair <= _N_PLAIN]
        ends = next(
            iter(_end_pairs(free)),
            [c for c in free if c.is_plain_end and c.end and not c.end.side][:1],
        )
    else:
        ends = next(iter(_end_pairs(free)), ()) or _in_order(free, relation)
        rest = [c for c in free if c.may_hold_labels() and not c.is_about_rows and not c.end]
        # Between Neo4j's ends stands a property, such as an actor's role.
        needs_relation &= not any(end.words == [":start"] for end in ends)
        if ends and not relation and needs_relation and len(rest) == 1:
            is_between = ends[0].at < rest[0].at < ends[1].at and not rest[0].never_repeats()
            relation = rest[0] if is_between else None
    roles |= {column.at: role for column, role in zip(ends, (HEAD, TAIL), strict=False)}
    return roles | ({relation.at: RELATION} if relation else {})


def _end_pairs(columns: list[Column]) -> list[Sequence[Column]]:
    """Return the columns that titles offer as head and tail, best first."""
    ranked = []
    usable = [(c, c.end) for c in columns if c.end and c.end.kind in _LABEL_KINDS]
    for (first, head), (second, tail) in permutations(usable, 2):
        kinds = sorted(_LABEL_KINDS.index(end.kind) for end in (head, tail))
        is_vague, is_mixed = "other" in (head.kind, tail.kind), head.pair != tail.pair
        is_origin = head.rest != tail.rest and _ORIGIN.intersection(head.rest + tail.rest)
        if head.side < tail.side and not is_origin and not (is_vague and is_mixed):
            is_unfit = head.pair > 0 and not {first.content, second.content}.isdisjoint(
                {"date", "empty"}
            )
            is_unlike, pairs = kinds[0] != kinds[1], sorted([head.pair, tail.pair])
            rank = is_unfit, is_vague and is_unlike, is_mixed, is_vague, pairs, is_unlike
            ranked.append(((*rank, head.rest != tail.rest, kinds), (first, second)))
    return [pair for _, pair in sorted(ranked, key=lambda item: item[0])]


def _in_order(free: list[Column], relation: Column | None) -> Sequence[Column]:
    """Return the only two columns that may be the ends, if a title or their places order them."""
    ends = [c for c in free if c.may_hold_labels()] if len(free) > 2 else free
    if len(ends) != 2 or relation is None:
        return []
    titled = [(n, c.end) for n, c in enumerate(ends) if c.end and c.is_end]
    agree = [end.side == n for n, end in titled if end.pair < len(_ENDS) - 1]
    if all(agree):
        return ends if agree or ends[0].at < relation.at < ends[1].at else []
    return ends[::-1] if not any(agree) and any(c.is_plain_end for c in ends) else []


def rival_ends(columns: list[Column], roles: dict[int, str]) -> Sequence[Column]:
    """Return another head and tail that are as likely as the chosen ones, if there are any."""
    chosen = {role: columns[at] for at, role in roles.items()}
    if HEAD not in chosen or TAIL not in chosen:
        return []
    head, tail, free = chosen[HEAD], chosen[TAIL], [c for c in columns if c.at not in roles]
    for other in (c for c in free if c.cells not in (head.cells, tail.cells)):
        if other.words in (head.words, tail.words):
            return (other, tail) if other.words == head.words else (head, other)
    if (head.is_plain_end and tail.is_plain_end) or head.shares(tail):
        return []
    pairs = _end_pairs([c for c in free if c.is_end])
    # A "source" may be where the fact was found, above all if it follows the whole fact.
    is_late = head.at > max(tail.at, chosen.get(RELATION, tail).at)
    for other in free if head.words == ["source"] and not pairs else ():
        is_head = other.end and other.is_end and not other.end.side and other.may_hold_labels()
        is_first = is_late and other.at < tail.at and other.content == "text"
        if is_head or (is_first and not other.end and not other.is_about_rows):
            return other, tail
    return next(((a, b) for a, b in pairs if a.content == "text" and a.shares(b)), [])


def doubt_of(
    columns: list[Column], roles: dict[int, str]
) -> tuple[str, Sequence[Column | None]] | None:
    """Return why a column that is titled as the relation may be none, and the other reading."""
    chosen = {role: columns[at] for at, role in roles.items()}
    if not chosen.keys() >= {HEAD, RELATION, TAIL}:
        return None
    head, relation, tail = chosen[HEAD], chosen[RELATION], chosen[TAIL]
    free = [column for column in columns if column.at not in roles]
    said = f"{relation.title!r} is titled as the relation, but"
    for end, other, reading in (
        (tail, head, (head, tail, relation)),
        (head, tail, (relation, head, tail)),
    ):
        if is_swapped(other, relation, end):
            return f"{said} shares its values with {other.title!r}", reading
    if relation.rank < (2,):
        return None
    if relation.words == ["label"] and relation.content == "boolean":
        return f"{said} may mark rows as true and false", (head, None, tail)
    if relation.never_repeats() and len(relation.values) >= MANY_VALUES:
        return f"{said} no value of it comes twice", (head, None, tail)
    is_direction = {value.casefold() for value in relation.values} == {"directed"}
    for rival in free if len(relation.values) == 1 else ():
        is_named = rival.rank or (is_direction and rival.content == "text")
        if is_named and 1 < len(rival.values) < len(rival.cells):
            return f"{said} has one value, and {rival.title!r} has more", (head, rival, tail)
    return None


def is_swapped(end: Column, middle: Column, other: Column) -> bool:
    """Tell whether ``middle`` holds entities, as ``end`` does, and ``other`` the relations."""
    is_shared = len(middle.values & end.values) > 1 and middle.shares(end)
    is_fewer = len(other.values) < min(len(middle.values), len(other.cells))
    return is_shared and is_fewer and middle.content == "text" and not other.values & end.values
