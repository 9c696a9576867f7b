"""The cells with which a table states a fact, learned from the rows that it has."""

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import islice

from skgaifman._graph import table_of
from skgaifman._utils.times import DAY, time_text
from skgaifman._utils.titles import CONFIDENCE, DIRECTION, END, HEAD, NEGATED, START, TIME, TRUTH
from skgaifman.io._changes import ALWAYS, FALSE, Changes, Claim, states_of
from skgaifman.io._dialects import ESCAPE
from skgaifman.io._layout import Layout
from skgaifman.io._rows import cell_at
from skgaifman.io._writing import escaped_label

#: The titles of new columns that are not those of their roles.
TITLES = {START: "start_time", END: "end_time"}
#: Spellings of a day that new rows take over. Any other file gets ISO 8601's.
_DAY_FORMS = "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%Y%m%d"
#: So many dates show how a file spells them.
N_EXAMPLES = 50
_PAIRS = "1/0 1.0/0.0 +1/-1 true/false t/f yes/no y/n pos/neg positive/negative correct/incorrect"
_PAIRS += " accept/reject accepted/rejected"
_OPPOSITES = {a: b for p in _PAIRS.split() for a, b in (p.split("/"), p.split("/")[::-1])}


class Wording:
    """How to word some changes in a table, given the cells and the claims of its ``rows``."""

    def __init__(
        self,
        layout: Layout,
        rows: Sequence[tuple[list[str], list[Claim]]],
        changes: Changes,
        is_escaped: bool = False,
    ) -> None:
        self.places = [layout.arguments[0], layout.relation, *layout.arguments[1:]]
        self.roles, self._is_escaped = dict(layout.details), is_escaped
        self._changes, states = changes, states_of(changes.before)
        cells, ((fact, _), *_) = rows[0]
        spelled = (cell_at(cells, at).removeprefix(ESCAPE * is_escaped) for at in self.places)
        self._affixes = [*map(_affixes, map(str, fact), spelled), *[("", "")] * len(self.places)]
        self._words: dict[tuple[str, object], str] = {}
        for role, at in self.roles.items():
            end, _, kind = role.partition(" ")
            for cells, claims in rows:
                if kind and (cell := cell_at(cells, at)):
                    self._words.setdefault((kind, claims[0].fact[0 if end == HEAD else -1]), cell)
                elif not kind:
                    key = len(claims) if role == DIRECTION else states.get(claims[0]) != FALSE
                    self._words.setdefault((role, key), cell_at(cells, at))
        self._numbers = {c for row, _ in rows for c in cell_at(row, self.roles.get(CONFIDENCE))}
        self._undirected = {own.fact[1] for _, (own, *more) in rows if more == [own.mirror]}
        dates = table_of(changes.after).dates or table_of(changes.after.false).dates
        self._is_calendar = bool(dates and dates.is_calendar)
        self._has_ends = bool(dates and dates.has_ends)
        dating = self.roles.get(START, self.roles.get(TIME))
        dated = (
            (own.start, cell_at(row, dating)) for row, (own, *_) in rows if own.start != ALWAYS
        )
        examples = list(islice(dated, N_EXAMPLES * self._is_calendar))
        fitting = (f for f in _DAY_FORMS if all(_day(t, f) == cell for t, cell in examples))
        self._day_form = next(fitting, _DAY_FORMS[0])

    def lacking_roles(self) -> list[str]:
        """Return the columns that the changes need, and the table does not have."""
        wanted, has = self._changes.wanted, self.roles.keys()
        states, is_dated = set(wanted.values()), any(claim.start != ALWAYS for claim in wanted)
        needed = {
            START if self._has_ends else TIME: is_dated and not has & {START, TIME},
            END: self._has_ends,
            CONFIDENCE: not states <= {1, FALSE},
            NEGATED: FALSE in states and TRUTH not in has,
        }
        return [role for role, is_needed in needed.items() if is_needed and role not in has]

    def new_rows(self) -> Iterator[list[Claim]]:
        """Yield the claims of each new row: with their mirror, if the table holds them so."""
        for claims in self._changes.new:
            is_one = claims[0].fact[1] in self._undirected
            yield from [claims] if is_one else ([own] for own in claims)

    def marks(self, claim: Claim, roles: Mapping[str, int] | None = None) -> dict[int, str]:
        """Return the cells, of all roles or some, that say how true a claim is to be."""
        state, roles = self._changes.wanted[claim], self.roles if roles is None else roles
        is_true, cells = state != FALSE, {}
        for role in {TRUTH, NEGATED}.intersection(roles):
            other = self._words.get((role, not is_true), "")
            word = _OPPOSITES.get(other.casefold(), str(is_true == (role == TRUTH)).lower())
            word = word.upper() if other.isupper() else word.title() if other.istitle() else word
            cells[roles[role]] = self._words.get((role, is_true), word)
        if is_true and CONFIDENCE in roles:
            number = f"{100 * state:.12g}%" if "%" in self._numbers else f"{state:.15g}"
            cells[roles[CONFIDENCE]] = number.replace(".", "," if "," in self._numbers else ".")
        return cells

    def times(self, claim: Claim, roles: Mapping[str, int] | None = None) -> dict[int, str]:
        """Return the cells, of all roles or some, that say when a claim holds."""
        times = {
            TIME: claim.start,
            START: claim.start,
            END: self._changes.ends.get(claim, math.inf),
        }
        roles = self.roles if roles is None else roles
        return {at: self._time(times[role]) for role, at in roles.items() if role in times}

    def _time(self, time: float) -> str:
        is_day = self._is_calendar and math.isfinite(time) and time % DAY == 0
        return (is_day and _day(time, self._day_form)) or time_text(time, self._is_calendar)

    def renamed(self, old: Claim, new: Claim) -> dict[int, str]:
        """Return the cells that a merge changes. What a row says of its ends stays."""
        before, after = self.stated([old]), self.stated([new])
        return {at: cell for at, cell in after.items() if at in self.places and cell != before[at]}

    def stated(self, claims: Sequence[Claim]) -> dict[int, str]:
        """Return the cells that say what a row is about: one fact, or both ways of an edge."""
        fact, cells = claims[0].fact, {}
        for at, label, (prefix, suffix) in zip(self.places, fact, self._affixes, strict=False):
            if at is not None:
                cell = str(label).removeprefix(prefix) + suffix
                cells[at] = escaped_label(cell) if self._is_escaped else cell
        for role, at in self.roles.items():
            end, _, kind = role.partition(" ")
            if kind:
                cells[at] = self._words.get((kind, fact[0 if end == HEAD else -1]), "")
            elif role == DIRECTION:
                cells[at] = self._words.get((role, len(claims)), "Directed")
        return cells


def _day(seconds: float, form: str) -> str:
    """Write a day, or ``""`` for one before the years of four digits."""
    start = datetime(1970, 1, 1)
    is_usual = seconds >= (datetime(1000, 1, 1) - start).total_seconds()
    return (start + timedelta(seconds=seconds)).strftime(form) if is_usual else ""


def _affixes(label: str, cell: str) -> tuple[str, str]:
    """Find what the reader puts before a cell, as an ID space, or takes off, as a last dot."""
    if label.endswith(cell):
        return label.removesuffix(cell), ""
    return "", cell[len(label) :] * cell.startswith(label)
