"""Changing some rows of a delimited file, and keeping the bytes of all others."""

import math
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from skgaifman._graph import KnowledgeBase, from_table
from skgaifman._utils.titles import HEAD, RELATION, TAIL, TIMES
from skgaifman._utils.types import Label
from skgaifman.io._changes import Changes, Claim, claims_by_line, states_of
from skgaifman.io._columns import MARKS
from skgaifman.io._dialects import ESCAPE
from skgaifman.io._files import plain_name
from skgaifman.io._layout import ReadOptions
from skgaifman.io._problems import NotKeptError
from skgaifman.io._reading import read_table
from skgaifman.io._rows import cell_at
from skgaifman.io._typed_table import TypedTable
from skgaifman.io._wording import TITLES, Wording
from skgaifman.io._writing import row_text

#: For the claims of other files, their cells by title.
OtherCells = Mapping[Claim, Mapping[str, str]]


class TableFile:
    """A delimited file, and the claims that each of its rows makes."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.text = text = TypedTable(path, options.sep, options.encoding)
        table, _, _, header, columns = read_table(path, options)[:5]
        assert columns is not None
        self.header: list[str] = header or []
        self._options, self._layout, self._facts = options, columns.layout, from_table(table)
        self._claims = claims = claims_by_line(columns)
        self._stated = [(row.cells, claims[row.line]) for row in text.rows if row.line in claims]

    def other_cells(self) -> dict[Claim, dict[str, str]]:
        """Return each claim's cells by their titles, but for those that state, date or judge it."""
        layout = self._layout
        read = {layout.relation, *layout.arguments, *map(layout.details.get, (*MARKS, *TIMES))}
        titles = {at: title for at, title in enumerate(self.header) if at not in read}
        return {
            claim: {title.casefold(): cell_at(cells, at) for at, title in titles.items()}
            for cells, claims in self._stated
            for claim in claims
        }

    def edited(
        self,
        path: Path,
        facts: KnowledgeBase,
        merges: Mapping[Label, Label],
        others: OtherCells,
        is_main: bool = True,
    ) -> bytes:
        """Return the file with just these facts, true and false, for writing to ``path``.

        New rows take their `other_cells` from ``others``. Unless the file ``is_main``, it keeps
        nothing else below its first fact, such as comments.
        """
        ending, sep = plain_name(path).suffix.lower(), self.text.sep
        if ending != self.text.ending and ending in (".csv", ".tsv"):
            sep = "\t" if ending == ".tsv" else "," if sep == "\t" else sep
        changes = Changes(self._facts, facts, merges)
        others = {changes.now([claim])[0]: cells for claim, cells in others.items()}
        content = self.text.encoded("".join(self._texts(changes, others, is_main, sep)))
        if changes.wanted:
            options = self._options._replace(sep=sep, encoding=self.text.codec)
            check_reads_back(content, ending, options, changes.wanted)
        return content

    def _texts(
        self, changes: Changes, others: OtherCells, is_main: bool, sep: str
    ) -> Iterator[str]:
        text, wanted, states = self.text, changes.wanted, changes.stated
        is_escaped = self.header[:1] == [f"{ESCAPE}head"]
        wording = Wording(self._layout, self._stated, changes, is_escaped)
        lacking, is_ragged = wording.lacking_roles(), self._layout.varies and not self.header
        width = len(self.header) or max(len(cells) for cells, _ in self._stated)
        width = width if is_ragged else max(width, self._layout.width)
        new_roles = {role: width + n for n, role in enumerate(lacking)}
        new_titles = {at: TITLES.get(role, role) for role, at in new_roles.items()}
        least, roles = width + len(lacking) if lacking else 0, wording.roles | new_roles
        yield text.top
        new, first, last = [*wording.new_rows()], min(self._claims), max(self._claims)
        written = {tuple(cells) for cells, _ in self._stated} if changes.merges else set()
        for row in text.rows:
            old, keeps_all = self._claims.get(row.line, []), is_main or row.line < first
            if row.line == first and lacking and not self.header:
                titles = dict(zip(wording.places, (HEAD, RELATION, TAIL), strict=False))
                titles |= {at: TITLES.get(role, role) for role, at in roles.items()}
                yield row_text(map(titles.get, range(least)), sep) + text.end
            claims = changes.now(old)
            kept = [claim for claim in claims if claim in wanted]
            if len({wanted[claim] for claim in kept}) > 1:
                new.append([kept.pop()])
            is_same = kept == old and all(wanted[claim] == states[claim] for claim in kept)
            if is_same and is_main and not lacking and sep == text.sep and row.line != last:
                yield row.text
                continue
            start, fields, end, below = text.fields(row)
            if lacking and start:
                raise NotKeptError(f"its Markdown table has no column {lacking[0]!r}")
            if kept and kept != claims and claims[1:] != [claims[0].mirror]:
                raise NotKeptError(f"line {row.line} has several facts, and would keep only some")
            if kept:
                is_changed = wanted[kept[0]] != states[kept[0]]
                cells = wording.marks(kept[0], roles if is_changed else new_roles)
                cells |= wording.times(kept[0], new_roles)
                moved = wording.renamed(old[0], claims[0]) if claims != old else {}
                cells |= wording.stated(kept) if kept != claims else moved
                # A merge may make one row of two. If they differ in any cell, both stay.
                own = tuple(moved.get(at, cell) for at, cell in enumerate(row.cells))
                if not (moved and own in written):
                    written.add(own)
                    yield start + text.joined(fields, cells, least, sep) + end
            elif not old and keeps_all:
                cells = new_titles if row.cells == self.header else {}
                yield start + text.joined(fields, cells, least, sep) + end
            if row.line == last:
                for cells in self._new_rows(new, wording, others, roles):
                    n_fields = max(cells) + 1 if is_ragged else width
                    blank = dict.fromkeys(range(n_fields), "")
                    yield start + text.joined(fields[:n_fields], blank | cells, least, sep) + end
            yield below if keeps_all else ""

    def _new_rows(
        self, new: list[list[Claim]], wording: Wording, others: OtherCells, roles: dict[str, int]
    ) -> Iterator[dict[int, str]]:
        for claims in new:
            own = others.get(claims[0], {})
            cells = {at: own.get(title.casefold(), "") for at, title in enumerate(self.header)}
            cells |= {at: cell or cells.get(at, "") for at, cell in wording.stated(claims).items()}
            yield cells | wording.times(claims[0], roles) | wording.marks(claims[0], roles)


def check_reads_back(
    content: bytes, ending: str, options: ReadOptions, wanted: Mapping[Claim, float]
) -> None:
    """Read a result back, since a row may stand for other facts than its cells spell."""
    with warnings.catch_warnings(action="ignore"), TemporaryDirectory() as folder:
        (draft := Path(folder, f"draft{ending}")).write_bytes(content)
        try:
            found = states_of(from_table(read_table(draft, options).table))
        except ValueError as error:
            problem = str(error).replace(str(draft), "the result").split(". ")[0]
            raise NotKeptError(f"it would not read back ({problem})") from None
    for claim in {**wanted, **found}:
        if not math.isclose(wanted.get(claim, math.nan), found.get(claim, math.nan)):
            raise NotKeptError(f"its rows cannot say what holds of {claim.fact!r:.160}")
