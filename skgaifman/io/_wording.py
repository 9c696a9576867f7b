"""The cells with which a table states a fact, learned from the rows that it has."""

from collections.abc import Mapping, Sequence

from skgaifman._utils.titles import CONFIDENCE, DIRECTION, HEAD, NEGATED, TRUTH
from skgaifman._utils.types import Fact
from skgaifman.io._dialects import ESCAPE
from skgaifman.io._layout import Layout
from skgaifman.io._rows import cell_at
from skgaifman.io._writing import escaped_label

#: The state of a false fact. That of a true one is its confidence.
FALSE = -1.0
_PAIRS = "1/0 1.0/0.0 +1/-1 true/false t/f yes/no y/n pos/neg positive/negative correct/incorrect"
_PAIRS += " accept/reject accepted/rejected"
_OPPOSITES = {a: b for p in _PAIRS.split() for a, b in (p.split("/"), p.split("/")[::-1])}


class Wording:
    """How ``rows`` of cells spell their facts, mark their ``states``, and describe entities."""

    def __init__(
        self,
        layout: Layout,
        is_escaped: bool,
        rows: Sequence[tuple[list[str], list[Fact]]],
        states: Mapping[Fact, float],
    ) -> None:
        self.places = [layout.arguments[0], layout.relation, *layout.arguments[1:]]
        self.roles, self._is_escaped = dict(layout.details), is_escaped
        cells, (fact, *_) = rows[0]
        spelled = (cell_at(cells, at).removeprefix(ESCAPE * is_escaped) for at in self.places)
        self._affixes = [*map(_affixes, map(str, fact), spelled), *[("", "")] * len(self.places)]
        self._words: dict[tuple[str, object], str] = {}
        for role, at in self.roles.items():
            end, _, kind = role.partition(" ")
            for cells, facts in rows:
                if kind and (cell := cell_at(cells, at)):
                    self._words.setdefault((kind, facts[0][0 if end == HEAD else -1]), cell)
                elif not kind:
                    key = len(facts) if role == DIRECTION else states[facts[0]] != FALSE
                    self._words.setdefault((role, key), cell_at(cells, at))
        self._numbers = {c for row, _ in rows for c in cell_at(row, self.roles.get(CONFIDENCE))}

    def marks(self, state: float, roles: dict[str, int]) -> dict[int, str]:
        """Return the cells that say how true a row is."""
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

    def stated(self, facts: Sequence[Fact]) -> dict[int, str]:
        """Return the cells that say what a row is about: one fact, or both ways of an edge."""
        fact, cells = facts[0], {}
        for at, label, (prefix, suffix) in zip(self.places, fact, self._affixes, strict=False):
            if at is not None:
                cell = str(label).removeprefix(prefix) + suffix
                cells[at] = escaped_label(cell) if self._is_escaped else cell
        for role, at in self.roles.items():
            end, _, kind = role.partition(" ")
            if kind:
                cells[at] = self._words.get((kind, fact[0 if end == HEAD else -1]), "")
            elif role == DIRECTION:
                cells[at] = self._words.get((role, len(facts)), "Directed")
        return cells


def _affixes(label: str, cell: str) -> tuple[str, str]:
    """Find what the reader puts before a cell, as an ID space, or takes off, as a last dot."""
    if label.endswith(cell):
        return label.removesuffix(cell), ""
    return "", cell[len(label) :] * cell.startswith(label)
