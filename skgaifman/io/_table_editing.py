"""Changing some rows of a delimited file, and keeping the bytes of all others."""

import math
import warnings
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from skgaifman._graph import KnowledgeBase, from_table
from skgaifman._utils.titles import CONFIDENCE, HEAD, NEGATED, RELATION, TAIL, TRUTH
from skgaifman._utils.types import Fact
from skgaifman.io._columns import MARKS
from skgaifman.io._dialects import ESCAPE
from skgaifman.io._files import plain_name
from skgaifman.io._layout import ReadOptions
from skgaifman.io._problems import NotKeptError
from skgaifman.io._reading import read_table
from skgaifman.io._rows import cell_at
from skgaifman.io._typed_table import TypedTable
from skgaifman.io._wording import FALSE, Wording
from skgaifman.io._writing import row_text


class TableFile:
    """A delimited file, and the facts that each of its rows stands for."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.text = text = TypedTable(path, options.sep, options.encoding)
        table, _, _, header, columns = read_table(path, options)[:5]
        assert columns is not None
        self.header: list[str] = header or []
        self._options, self._layout, self._states = (
            options,
            columns.layout,
            _states(from_table(table)),
        )
        self._facts = columns.facts_by_line()
        self._stated = [(r.cells, self._facts[r.line]) for r in text.rows if r.line in self._facts]
        is_escaped = self.header[:1] == [f"{ESCAPE}head"]
        self._wording = Wording(self._layout, is_escaped, self._stated, self._states)

    def other_cells(self) -> dict[Fact, dict[str, str]]:
        """Return each fact's cells by their titles, but for those that state it or judge it."""
        read = {*self._wording.places, *map(self._wording.roles.get, MARKS)}
        titles = {at: title for at, title in enumerate(self.header) if at not in read}
        return {
            fact: {title.casefold(): cell_at(cells, at) for at, title in titles.items()}
            for cells, facts in self._stated
            for fact in facts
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
        wanted, ending, sep = _states(facts), plain_name(path).suffix.lower(), self.text.sep
        if ending != self.text.ending and ending in (".csv", ".tsv"):
            sep = "\t" if ending == ".tsv" else "," if sep == "\t" else sep
        content = self.text.encoded("".join(self._texts(wanted, others, is_main, sep)))
        if wanted:
            self._check(content, ending, sep, wanted)
        return content

    def _texts(
        self, wanted: dict[Fact, float], others: dict[Fact, dict[str, str]], is_main: bool, sep: str
    ) -> Iterator[str]:
        text, wording, states = self.text, self._wording, set(wanted.values())
        lacking = [CONFIDENCE] * (CONFIDENCE not in wording.roles and not states <= {1, FALSE})
        lacking += [NEGATED] * (FALSE in states and not {TRUTH, NEGATED} & set(wording.roles))
        is_ragged = self._layout.varies and not self.header
        width = len(self.header) or max(len(cells) for cells, _ in self._stated)
        width = width if is_ragged else max(width, self._layout.width)
        new_roles = {role: width + n for n, role in enumerate(lacking)}
        new_titles, roles = {at: role for role, at in new_roles.items()}, wording.roles | new_roles
        least = width + len(lacking) if lacking else 0
        yield text.top
        new = dict.fromkeys(fact for fact in wanted if fact not in self._states)
        first, last = min(self._facts), max(self._facts)
        for row in text.rows:
            facts, keeps_all = self._facts.get(row.line, []), is_main or row.line < first
            if row.line == first and lacking and not self.header:
                titles = dict(zip(wording.places, (HEAD, RELATION, TAIL), strict=False))
                titles |= {at: role for role, at in roles.items()}
                yield row_text(map(titles.get, range(least)), sep) + text.end
            kept = [fact for fact in facts if fact in wanted]
            if len({wanted[fact] for fact in kept}) > 1:
                new[kept.pop()] = None
            is_same = kept == facts and all(wanted[fact] == self._states[fact] for fact in kept)
            if is_same and is_main and not lacking and sep == text.sep and row.line != last:
                yield row.text
                continue
            start, fields, end, below = text.fields(row)
            if lacking and start:
                raise NotKeptError(f"its Markdown table has no column {lacking[0]!r}")
            if kept and kept != facts and facts[1:] != [facts[0][::-1]]:
                raise NotKeptError(f"line {row.line} has several facts, and would keep only some")
            if kept:
                is_changed = wanted[kept[0]] != self._states[kept[0]]
                cells = wording.marks(wanted[kept[0]], roles if is_changed else new_roles)
                cells |= wording.stated(kept) if kept != facts else {}
                yield start + text.joined(fields, cells, least, sep) + end
            elif not facts and keeps_all:
                cells = new_titles if row.cells == self.header else {}
                yield start + text.joined(fields, cells, least, sep) + end
            if row.line == last:
                for cells in self._new_rows(new, wanted, others, roles):
                    n_fields = max(cells) + 1 if is_ragged else width
                    blank = dict.fromkeys(range(n_fields), "")
                    yield start + text.joined(fields[:n_fields], blank | cells, least, sep) + end
            yield below if keeps_all else ""

    def _new_rows(
        self,
        new: dict[Fact, None],
        wanted: dict[Fact, float],
        others: dict[Fact, dict[str, str]],
        roles: dict[str, int],
    ) -> Iterator[dict[int, str]]:
        undirected = {fact[1] for _, (fact, *more) in self._stated if more == [fact[::-1]]}
        for fact in filter(new.__contains__, [*new]):  # unless its mirror's row holds it
            del new[fact]
            facts, own = [fact], others.get(fact, {})
            if fact[1] in undirected and fact[::-1] in new and wanted[fact[::-1]] == wanted[fact]:
                del new[fact[::-1]]
                facts.append(fact[::-1])
            cells = {at: own.get(title.casefold(), "") for at, title in enumerate(self.header)}
            stated = self._wording.stated(facts)
            cells |= {at: cell or cells.get(at, "") for at, cell in stated.items()}
            yield cells | self._wording.marks(wanted[fact], roles)

    def _check(self, content: bytes, ending: str, sep: str, wanted: dict[Fact, float]) -> None:
        """Read the result back, since a row may stand for other facts than its cells spell."""
        options = self._options._replace(sep=sep, encoding=self.text.codec)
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
    pairs = [*zip(facts, sure, strict=True), *((fact, FALSE) for fact in facts.false)]
    return {tuple(map(str, fact)): state for fact, state in pairs}
