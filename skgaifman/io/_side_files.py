"""Files that say something of each entity: its types, its texts, its numbers, or all of them."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import Any

import pandas as pd

from skgaifman._graph import Vocabulary, parse_texts
from skgaifman._utils.files import PathLike
from skgaifman._utils.titles import words_of
from skgaifman.io._delimited import FIRST_LINES, read_lines
from skgaifman.io._excel import excel_lines
from skgaifman.io._files import File, unpacked
from skgaifman.io._formats import format_of, parts_of
from skgaifman.io._frames import frame_lines, parquet_frame
from skgaifman.io._json import is_json_ld, json_rows, load_json
from skgaifman.io._nodes import (
    ALL,
    Nodes,
    averaged,
    entity_column,
    node_role,
    read_node_rows,
    read_numbers,
)
from skgaifman.io._problems import ColumnError, row_error, warn
from skgaifman.io._rdf import read_rdf
from skgaifman.io._rows import Line
from skgaifman.io._values import TOTAL, is_missing

_TEXTS = {"name", "description"}
_DIGITS = re.compile(r"[-+]?[\d.,]+")
_ATTRIBUTE = (["attribute"], ["property"], ["name"])


def read_types(
    path: PathLike, *, sep: str | None = None, encoding: str = "utf-8-sig"
) -> list[tuple[str, str]]:
    """Read rows of an entity and one or more types, or a node table, to pass as ``types=``."""
    return SideFile(path, sep, encoding).types(("type",)).types  # type: ignore[return-value]


def read_labels(
    path: PathLike, *, sep: str | None = None, encoding: str = "utf-8-sig"
) -> dict[str, str]:
    """Read rows of a label and its readable name, or RDF's labels, to pass as ``names=``."""
    return SideFile(path, sep, encoding).names()


def read_attributes(
    path: PathLike, *, sep: str | None = None, encoding: str = "utf-8-sig"
) -> list[tuple[str, str, float]]:
    """Read numbers, to pass as ``attributes=``. Several values of one attribute give their mean.

    Rows are ``entity, attribute, value``. Or a header ``entity, age, height`` names the columns.
    """
    return SideFile(path, sep, encoding).numbers().numbers  # type: ignore[return-value]


class SideFile:
    """The rows of such a file, below its header if it has one.

    The ``known`` entities of the facts help to tell the header, and the column of entities.
    """

    def __init__(
        self, source: Any, sep: str | None, encoding: str, known: Vocabulary | None = None
    ) -> None:
        self.known, self.header, self.unit = known, None, "row"
        self.lines: list[Line] = []
        self._rdf: dict[Any, tuple[str, str]] | None = None
        if isinstance(source, pd.DataFrame):
            self.name = "The DataFrame of nodes"
            is_indexed = not isinstance(source.index, pd.RangeIndex)
            title = source.index.name or "id"
            self._take(source.reset_index(names=title) if is_indexed else source)
            return
        with unpacked(source) as file:
            self.name = str(file)
            match format_of(file.path):
                case "rdf":
                    self._rdf = read_rdf(file).annotations.texts.items()
                case "parquet":
                    self._take(parquet_frame(file, parts_of(file)))
                case "json":
                    self._take_json(file, load_json(file, encoding))
                case "excel":
                    self.lines = excel_lines(file)
                case _:
                    self.lines, self.unit = list(read_lines(file, sep, encoding)), "line"
        if self.header is None and (at := self._find_header()) is not None:
            self.header = self.lines[at][1]
            self.lines = [line for line in self.lines[at + 1 :] if line[1] != self.header]
            last = str(self.lines[-1][1][0]) if self.lines else ""
            if known and TOTAL.fullmatch(last) and not any(c in known for c in self.lines[-1][1]):
                self.lines.pop()

    def _take(self, frame: pd.DataFrame) -> None:
        self.header, self.lines = list(frame.columns), list(frame_lines(frame))

    def _take_json(self, file: File, value: Any) -> None:
        is_flat = isinstance(value, dict) and all(isinstance(v, str) for v in value.values())
        if is_json_ld(value):
            self._rdf = read_rdf(file).annotations.texts.items()
        elif is_flat and "id" not in value:  # from each entity to its type or text
            self.lines = list(enumerate(map(list, value.items()), 1))
        else:
            self.header, self.lines = json_rows(self.name, value)

    def _find_header(self) -> int | None:
        """Look at the first row of several cells, and at the next if that row is a title."""
        wide = [at for at, (_, cells) in enumerate(self.lines[:FIRST_LINES]) if any(cells[1:])]
        for at in wide[:2]:
            cells, below = self.lines[at][1], [cells for _, cells in self.lines[at + 1 :]]
            roles = [node_role(cell) for cell in cells]
            has_value = len(cells) > 2 and ["value"] in map(words_of, cells)
            is_titled = len(set(roles) - {None}) > 1 or has_value
            if is_titled and (at == wide[0] or "id" in roles):
                return at
            if at == wide[0] and (roles[0] == "id" or self._is_unlike(cells, below, roles)):
                return at
        return None

    def _is_unlike(self, cells: list[str], below: list[Any], roles: list[Any]) -> bool:
        """Tell whether a row with one usual title, or none, is a header all the same."""
        if not below or (self.known and any(self.known.read(str(cell)) >= 0 for cell in cells)):
            return False
        if any(own and own == cell for row in below for own, cell in zip(cells, row, strict=False)):
            return False
        is_above_numbers = not any(map(_DIGITS.fullmatch, map(str, cells))) and all(
            row[-1] == "" or _DIGITS.fullmatch(str(row[-1])) for row in below
        )
        # Without the facts, "ada,class" cannot be told from "person,class", and is kept.
        return bool(roles[0] or (self.known and any(roles)) or is_above_numbers)

    def _table(self, wanted: Collection[str], header: Any = None) -> Nodes:
        found = read_node_rows(
            self.name, header or self.header or [], self.lines, self.known, wanted, self.unit
        )
        if not found.entities():
            raise ValueError(
                f"{self.name} says nothing of any entity. Give an entity and then its values, "
                "under titles such as id, type, name and age."
            )
        return found

    def _checked(self) -> list[Line]:
        if self._rdf is not None:
            raise ValueError(f"{self.name} is RDF, which gives only texts here. Give a table.")
        for line, cells in self.lines:
            if len(cells) < 2 or (self.header is None and not cells[0]):
                raise row_error(f"{self.name}, {self.unit}", (line, cells), "a field is missing")
        if not any(any(cells[1:]) for _, cells in self.lines):
            raise ValueError(
                f"{self.name} says nothing of any entity. Give an entity and then its values."
            )
        return self.lines

    @cached_property
    def _roles(self) -> list[str | None]:
        """What each titled column is, with "entity" for the one of the entities."""
        if self.header is None:
            return []
        own = entity_column(self.name, self.header, self.lines, self.known)
        return ["entity" if at == own else node_role(t) for at, t in enumerate(self.header)]

    def _ask(self, what: str) -> ColumnError:
        return ColumnError(
            f"{self.name}: none of the columns {self.header!r:.160} is titled as the {what}. "
            f"Title one {what}."
        )

    def nodes(self) -> Nodes:
        """Read all that a node table says."""
        if self._rdf is None and self.header is None:
            if not self.lines or (self.known and self.known.read(self.lines[0][1][0]) >= 0):
                raise ColumnError(
                    f"{self.name} has no header. Title its columns, such as id,type,name,age."
                )
            (_, self.header), *self.lines = self.lines
        return self.texts() if self._rdf is not None else self._table(ALL)

    def types(self, wanted: Collection[str]) -> Nodes:
        """Read the types, and from a node table what else is ``wanted``."""
        lines = self._checked()
        if self.header is None:
            types = [(own, name) for _, (own, *names) in lines for name in names if name]
            return Nodes(types, {}, [])
        roles = self._roles
        if "type" not in roles and _TEXTS.intersection(roles):
            raise self._ask("type")
        # A row may list more types than it has titles.
        is_titled = [bool(role) or "type" in roles for role in roles]
        header = [title if is_titled[at] else "type" for at, title in enumerate(self.header)]
        width = max(len(cells) for _, cells in lines)
        return self._table(wanted, header + ["type"] * (width - len(header)))

    def texts(self) -> Nodes:
        """Read names and descriptions. An untitled text starts with its name."""
        if self._rdf is not None:
            whole = self._rdf
        elif _TEXTS.intersection(self._roles):
            self._checked()
            return self._table(("text",))
        else:
            given = {own: ", ".join(filter(None, rest)) for own, *rest in self._plain()}
            whole = parse_texts(given).items()
        parts = {e: (n, text.removeprefix(n).lstrip(", \n")) for e, (text, n) in whole.items()}
        return Nodes([], parts, [])

    def names(self) -> dict[Any, str]:
        """Read one name for each label, whole."""
        if self._rdf is not None:
            return {entity: name for entity, (_, name) in self._rdf.items() if name}
        if _TEXTS.intersection(self._roles):
            return {e: name or rest for e, (name, rest) in self.texts().texts.items()}
        return {cells[0]: cells[1] for cells in self._plain() if cells[1]}

    def _plain(self) -> list[list[Any]]:
        """Return rows whose titles, if any, do not say which column is the text."""
        lines = self._checked()
        if self.header is not None and (self._roles[0] != "entity" or any(self._roles[1:])):
            raise self._ask("name")
        return [cells for _, cells in lines]

    def numbers(self) -> Nodes:
        """Read rows of entity, attribute and value, or a column for each attribute."""
        lines, header = self._checked(), self.header
        words = [words_of(title) for title in header or ()]
        order = [0, 1, 2]
        if header is not None:
            own = self._roles.index("entity")
            names = [
                at for some in _ATTRIBUTE for at, w in enumerate(words) if w == some and at != own
            ]
            if len(header) == 3 and words[2] == ["value"] and own == 0:
                names = [1]
            if not names or ["value"] not in words:
                return self._table(("number",))
            order = [own, names[0], words.index(["value"])]
            if aside := [title for at, title in enumerate(header) if title and at not in order]:
                warn(self.name, f"left aside the columns {aside!r:.160}")
        by_name = defaultdict(list)
        for line, cells in lines:
            entity, name, cell = (cells[at] if at < len(cells) else None for at in order)
            is_long = any(cells[len(header or order) :])
            if cell is None or not entity or (cell and not name) or is_long:
                raise ValueError(
                    f"{self.name}, {self.unit} {line}: found {cells!r:.160}. Give rows of entity, "
                    "attribute and value, or a header that starts with 'entity' and names each "
                    "column. Between commas, quote a decimal comma."
                )
            if not is_missing(cell):
                by_name[name].append((line, entity, cell))
        rows = [
            (entity, name, x)
            for name, some in by_name.items()
            for entity, x in read_numbers(self.name, some, self.unit, True, True)
        ]
        return Nodes([], {}, averaged(self.name, rows))
