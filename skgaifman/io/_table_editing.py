"""Changing some rows of a delimited file, and keeping the bytes of all others."""

import io
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from skgaifman._graph import KnowledgeBase, from_table
from skgaifman._utils.titles import (
    CONFIDENCE,
    DIRECTION,
    DIRECTIONS,
    HEAD,
    NEGATED,
    RELATION,
    SAMPLE_ROWS,
    TAIL,
    TRUTH,
)
from skgaifman._utils.types import Fact
from skgaifman.io._delimited import read_lines, separator_of
from skgaifman.io._dialects import ESCAPE
from skgaifman.io._files import encoding_of, plain_name, unpacked
from skgaifman.io._reading import ReadOptions, read_table, shape_of
from skgaifman.io._writing import BOM, NotKeptError, escaped_label, exact_text, row_text

#: The state of a false fact. That of a true one is its confidence.
_FALSE = -1.0
_PAIRS = "1/0 1.0/0.0 +1/-1 true/false t/f yes/no y/n pos/neg positive/negative correct/incorrect"
_PAIRS += " accept/reject accepted/rejected"
_OPPOSITES = {a: b for p in _PAIRS.split() for a, b in (p.split("/"), p.split("/")[::-1])}
#: A field is a cell as it is typed: with its padding, and maybe quotes.
_FIELD = re.compile(rf'([\s{BOM}]*)(?:"((?:[^"]|"")*+)"|(.*?))(\s*)', re.DOTALL)


class _Row(NamedTuple):
    """A row, with the comments and empty lines below it."""

    text: str
    cells: list[str]
    facts: tuple[Fact, ...] = ()  # two for an undirected edge, and none for a header or a total


class TableFile:
    """A delimited file, cut into its rows. ``facts`` are those that were read from it."""

    def __init__(self, path: Path, options: ReadOptions, facts: KnowledgeBase) -> None:
        with unpacked(path) as file:
            self.ending = file.path.suffix.lower()
            self.sep = separator_of(file, options.sep, options.encoding)
            text, self._codec = exact_text(file, encoding_of(file, options.encoding))
            numbers, rows = zip(*read_lines(file, self.sep, options.encoding), strict=True)
        shape = shape_of(options)
        at = shape.find_header(list(rows[:SAMPLE_ROWS]))
        self.header: list[str] = [] if at is None else rows[at]
        start = 0 if at is None else at + 1
        layout = shape.layout(str(path), self.header or None, list(rows[start:][:SAMPLE_ROWS]))
        self._options, self._layout, self._relation = options, layout, shape.relation_of(layout)
        self._places = [layout.arguments[0], layout.relation, *layout.arguments[1:]]
        self._roles = dict(layout.details)
        if layout.confidence is not None:
            self._roles[CONFIDENCE] = layout.confidence
        self._is_escaped, self._states = self.header[:1] == [f"{ESCAPE}head"], _states(facts)
        self._affixes = [("", "")] * len(self._places)
        self._learn_affixes(next(iter(self._states)), rows)

        self._bom, text = BOM * text.startswith(BOM), text.removeprefix(BOM)
        lines = io.StringIO(text, newline="").readlines()
        first = lines[numbers[0] - 1]
        self._end = first[len(first.rstrip("\r\n")) :] or "\n"
        self._lacks_end = not text.endswith(("\r", "\n"))
        text += self._end * self._lacks_end
        offsets = [0, *accumulate(map(len, lines))]
        cuts = [*(offsets[number - 1] for number in numbers), len(text)]
        self._top = text[: cuts[0]]
        self._rows = [
            _Row(text[a:b], cells, self._facts_of(cells) if n >= start else ())
            for n, ((a, b), cells) in enumerate(zip(pairwise(cuts), rows, strict=True))
        ]
        self._of_facts = [row for row in self._rows if row.facts]
        if not self._of_facts:
            raise NotKeptError("its rows are not one fact each")
        self._learn_words()
        pad, sep = f"[ {BOM}]*", re.escape(self.sep)
        self._field = re.compile(rf'{pad}"(?:[^"]|"")*+" *(?=[{sep}\r\n])|{pad}[^{sep}\r\n]*')

    def _fact_of(self, cells: list[str]) -> Fact:
        labels = []
        for at, (prefix, suffix) in zip(self._places, self._affixes, strict=True):
            if cell := _cell(cells, at).removeprefix(ESCAPE * self._is_escaped):
                labels.append(prefix + cell.removesuffix(suffix))
            elif len(labels) == 1:
                labels.append(str(self._relation))
        return tuple(labels)

    def _facts_of(self, cells: list[str]) -> tuple[Fact, ...]:
        if (fact := self._fact_of(cells)) not in self._states:
            return ()
        is_directed = DIRECTIONS.get(_cell(cells, self._roles.get(DIRECTION)).casefold(), True)
        return (fact,) if is_directed or fact == fact[::-1] else (fact, fact[::-1])

    def _learn_affixes(self, fact: Fact, rows: Sequence[list[str]]) -> None:
        """Find what the reader puts before cells, as an ID space, or takes off, as a last dot."""
        if fact in map(self._fact_of, rows):
            return
        for cells in map(self._fact_of, rows):
            pairs = list(zip_longest(map(str, fact), map(str, cells), fillvalue="\n"))
            if all(label.endswith(cell) or cell.startswith(label) for label, cell in pairs):
                self._affixes[: len(pairs)] = [
                    (label.removesuffix(cell), "")
                    if label.endswith(cell)
                    else ("", cell[len(label) :])
                    for label, cell in pairs
                ]
                return

    def _learn_words(self) -> None:
        """Note how the file marks its rows, and what it says of each entity, as its type."""
        self._words: dict[tuple[str, object], str] = {}
        for role, at in self._roles.items():
            end, _, kind = role.partition(" ")
            for _, cells, facts in self._of_facts:
                if kind and (cell := _cell(cells, at)):
                    self._words.setdefault((kind, facts[0][0 if end == HEAD else -1]), cell)
                elif not kind:
                    key = len(facts) if role == DIRECTION else self._states[facts[0]] != _FALSE
                    self._words.setdefault((role, key), _cell(cells, at))
        self._numbers = {
            mark
            for row in self._of_facts
            for mark in _cell(row.cells, self._roles.get(CONFIDENCE))
            if mark in ",%"
        }

    def _fields(self, row: _Row) -> tuple[str, list[str], str, str]:
        """Return what starts a row, its fields, what ends it, and the comments below it."""
        fields, at = [], -1
        while at < 0 or row.text[at] == self.sep:
            match = self._field.match(row.text, at + 1)
            assert match is not None
            fields.append(match[0])
            at = match.end()
        stop = at + 1 + row.text.startswith("\r\n", at)
        start, end = "", row.text[at:stop]
        # A Markdown table may have bars around its rows, which part no cells.
        if len(fields) > len(row.cells) and not fields[0].strip():
            start = fields.pop(0) + self.sep
        if len(fields) > len(row.cells):
            end = self.sep + fields.pop() + end
        return start, fields, end, row.text[stop:]

    def _like(self, field: str, cell: str) -> str:
        """Write a cell with the padding and the quotes that a field has."""
        before, text, is_quoted, after = _parsed(field)
        # Quotes that the field's own text needs are no habit.
        is_quoted &= row_text([text.strip(), ""], self.sep) == text + self.sep
        # Between tabs, only a quote at the start means anything.
        is_bare = not cell or (self.sep == "\t" and not re.search(r'^"|[\t\r\n]', cell))
        cell = cell if is_bare and not is_quoted else row_text([cell], self.sep, is_quoted)
        return before.replace(BOM, "") + cell + after

    def _marks(self, state: float, roles: dict[str, int]) -> dict[int, str]:
        """Return the cells that say how true a row is."""
        is_true, cells = state != _FALSE, {}
        for role in {TRUTH, NEGATED}.intersection(roles):
            other = self._words.get((role, not is_true), "")
            word = _OPPOSITES.get(other.casefold(), str(is_true == (role == TRUTH)).lower())
            word = word.upper() if other.isupper() else word.title() if other.istitle() else word
            cells[roles[role]] = self._words.get((role, is_true), word)
        if is_true and CONFIDENCE in roles:
            number = f"{100 * state:.12g}%" if "%" in self._numbers else f"{state:.15g}"
            cells[roles[CONFIDENCE]] = number.replace(".", "," if "," in self._numbers else ".")
        return cells

    def _stated(self, facts: Sequence[Fact]) -> dict[int, str]:
        """Return the cells that say what a row is about: one fact, or both ways of an edge."""
        fact, cells = facts[0], {}
        for at, label, (prefix, suffix) in zip(self._places, fact, self._affixes, strict=False):
            if at is not None:
                cell = str(label).removeprefix(prefix) + suffix
                cells[at] = escaped_label(cell) if self._is_escaped else cell
        for role, at in self._roles.items():
            end, _, kind = role.partition(" ")
            if kind:
                cells[at] = self._words.get((kind, fact[0 if end == HEAD else -1]), "")
            elif role == DIRECTION:
                cells[at] = self._words.get((role, len(facts)), "Directed")
        return cells

    def other_cells(self) -> dict[Fact, dict[str, str]]:
        """Return each fact's cells by their titles, but for those that state it or judge it."""
        read = {*self._places, *map(self._roles.get, (CONFIDENCE, TRUTH, NEGATED, DIRECTION))}
        titles = {at: title for at, title in enumerate(self.header) if at not in read}
        return {
            fact: {title.casefold(): _cell(row.cells, at) for at, title in titles.items()}
            for row in self._of_facts
            for fact in row.facts
        }

    def edited(
        self,
        path: Path,
        facts: KnowledgeBase,
        others: dict[Fact, dict[str, str]],
        is_main: bool = True,
    ) -> bytes:
        """Return the file with just these facts, true and false, for writing to ``path``.

        New rows take their `other_cells` from ``others``. Unless the file ``is_main``, it keeps
        nothing else below its first fact, such as comments.
        """
        wanted, ending, sep = _states(facts), plain_name(path).suffix.lower(), self.sep
        if ending != self.ending and ending in (".csv", ".tsv"):
            sep = "\t" if ending == ".tsv" else "," if sep == "\t" else sep
        text = "".join(self._texts(wanted, others, is_main, sep))
        text = self._bom + text.removesuffix(self._end * self._lacks_end)
        try:
            content = text.encode(self._codec)
        except UnicodeEncodeError as error:
            raise NotKeptError(f"{self._codec} has no {text[error.start]!r}") from None
        if wanted:
            self._check(content, ending, sep, wanted)
        return content

    def _texts(
        self, wanted: dict[Fact, float], others: dict[Fact, dict[str, str]], is_main: bool, sep: str
    ) -> Iterator[str]:
        states = set(wanted.values())
        lacking = [CONFIDENCE] * (CONFIDENCE not in self._roles and not states <= {1, _FALSE})
        lacking += [NEGATED] * (_FALSE in states and not {TRUTH, NEGATED} & set(self._roles))
        width = len(self.header) or max(len(row.cells) for row in self._of_facts)
        width = max(width, self._layout.width) if self.header or not self._layout.varies else width
        new_roles = {role: width + n for n, role in enumerate(lacking)}
        new_titles, roles = {at: role for role, at in new_roles.items()}, self._roles | new_roles

        def written(fields: list[str], cells: dict[int, str]) -> str:
            n_lacking = max([*cells, *new_titles], default=0) + 1 - len(fields)
            fields = fields + [self._like(fields[-1], "")] * n_lacking
            fields = [self._like(f, cells[at]) if at in cells else f for at, f in enumerate(fields)]
            if sep != self.sep:
                return row_text((_parsed(field)[1] for field in fields), sep)
            return sep.join(fields)

        yield self._top
        new = dict.fromkeys(fact for fact in wanted if fact not in self._states)
        is_above, is_plain = True, is_main and not lacking and sep == self.sep
        for row in self._rows:
            if is_above and row.facts:
                is_above = False
                if lacking and not self.header:
                    titles = dict(zip(self._places, (HEAD, RELATION, TAIL), strict=False))
                    titles |= {at: role for role, at in roles.items()}
                    yield row_text(map(titles.get, range(width + len(lacking))), sep) + self._end
            kept = [fact for fact in row.facts if fact in wanted]
            if len({wanted[fact] for fact in kept}) > 1:
                new[kept.pop()] = None
            is_same = len(kept) == len(row.facts) and all(
                wanted[f] == self._states[f] for f in kept
            )
            is_last = row is self._of_facts[-1]
            if is_same and is_plain and not is_last:
                yield row.text
                continue
            start, fields, end, below = self._fields(row)
            if lacking and start:
                raise NotKeptError(f"its Markdown table has no column {lacking[0]!r}")
            if kept:
                is_changed = wanted[kept[0]] != self._states[kept[0]]
                cells = self._marks(wanted[kept[0]], roles if is_changed else new_roles)
                cells |= self._stated(kept) if len(kept) < len(row.facts) else {}
                yield start + written(fields, cells) + end
            elif not row.facts and (is_main or is_above):
                yield start + written(fields, new_titles if row.cells == self.header else {}) + end
            if is_last:
                for cells in self._new_rows(new, wanted, others, roles):
                    n_fields = max(cells) + 1 if self._layout.varies and not self.header else width
                    blank = dict.fromkeys(range(n_fields), "")
                    yield start + written(fields[:n_fields], blank | cells) + end
            yield below if is_main or is_above else ""

    def _new_rows(
        self,
        new: dict[Fact, None],
        wanted: dict[Fact, float],
        others: dict[Fact, dict[str, str]],
        roles: dict[str, int],
    ) -> Iterator[dict[int, str]]:
        undirected = {row.facts[0][1] for row in self._of_facts if len(row.facts) == 2}
        for fact in filter(new.__contains__, [*new]):  # unless its mirror's row holds it
            del new[fact]
            facts, own = [fact], others.get(fact, {})
            if fact[1] in undirected and fact[::-1] in new and wanted[fact[::-1]] == wanted[fact]:
                del new[fact[::-1]]
                facts.append(fact[::-1])
            cells = {at: own.get(title.casefold(), "") for at, title in enumerate(self.header)}
            cells |= {at: cell or cells.get(at, "") for at, cell in self._stated(facts).items()}
            yield cells | self._marks(wanted[fact], roles)

    def _check(self, content: bytes, ending: str, sep: str, wanted: dict[Fact, float]) -> None:
        """Read the result back, since a row may stand for other facts than its cells spell."""
        options = self._options._replace(sep=sep, encoding=self._codec)
        with warnings.catch_warnings(action="ignore"), TemporaryDirectory() as folder:
            (draft := Path(folder, f"draft{ending}")).write_bytes(content)
            try:
                found = _states(from_table(read_table(draft, options).table))
            except ValueError as error:
                problem = str(error).replace(str(draft), "the result").split(". ")[0]
                raise NotKeptError(f"it would not read back ({problem})") from None
        for fact in wanted | found:
            if not math.isclose(wanted.get(fact, math.nan), found.get(fact, math.nan)):
                raise NotKeptError(f"its rows cannot say what holds of {fact!r:.160}")


def _states(facts: KnowledgeBase) -> dict[Fact, float]:
    sure = [1.0] * len(facts) if facts.confidence is None else facts.confidence.tolist()
    pairs = [*zip(facts, sure, strict=True), *((fact, _FALSE) for fact in facts.false)]
    return {tuple(map(str, fact)): state for fact, state in pairs}


def _cell(cells: list[str], at: int | None) -> str:
    return cells[at] if at is not None and at < len(cells) else ""


def _parsed(field: str) -> tuple[str, str, bool, str]:
    """Return the padding before a field, its text, whether that is quoted, and what follows."""
    match = _FIELD.fullmatch(field)
    assert match is not None
    before, quoted, bare, after = match.groups()
    return before, bare if quoted is None else quoted.replace('""', '"'), bare is None, after
