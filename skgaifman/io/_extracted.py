"""The columns in which GraphRAG, LightRAG and their like say where a node or an edge came from."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from skgaifman._graph import Mention, Provenance, gather_mentions
from skgaifman._utils.titles import DIRECTION, columns_of, count_titled, words_of
from skgaifman._utils.types import Fact
from skgaifman.io._layout import ReadOptions
from skgaifman.io._rows import Line, cell_at
from skgaifman.io._values import decimal_mark, read_number

#: Between the texts of several passages.
SEPARATOR = "<SEP>"
_BETWEEN_HASHES = re.compile("(?<=[0-9a-f]{32}), ?")
#: A list of ids as a CSV file holds it: from NumPy, Python, JSON or DuckDB.
_LIST, _LISTED = re.compile(r"\[[^][]*\]"), re.compile(r"""'([^']*)'|"([^"]*)"|([^][\s,]+)""")
_CHUNKS = "source id", "text unit ids"
_ROLES = {
    **dict.fromkeys(["description", "keywords"], "description"),
    **dict.fromkeys([*_CHUNKS, "file path"], "sources"),
    "weight": "weight",
}
#: What the tools count or note for themselves. Degrees and communities would give edges away.
_BOOKKEEPING = {"human readable id", "created at", "truncate", "order", "rank", "frequency"}
_BOOKKEEPING |= {"degree", "combined degree", "source degree", "target degree", "level"}
_BOOKKEEPING |= {"community", "cluster", "clusters", "description embedding", "graph embedding"}
#: What the tools write where they know no type or file.
_UNKNOWN = {"UNKNOWN", "unknown_source"}


def _words(header: Iterable[Any]) -> list[str]:
    words = [" ".join(words_of(title)) for title in header]
    # Beside a target's id, a source's id is the head.
    return ["" if own == "source id" and "target id" in words else own for own in words]


def is_extracted(header: Iterable[Any]) -> bool:
    """Tell whether a table describes its rows and names the passages that they came from."""
    words = set(_words(header))
    return "description" in words and not words.isdisjoint(_CHUNKS)


def is_note(title: Any) -> bool:
    """Tell whether a column holds a description, a weight or a source."""
    return _words([title])[0] in _ROLES


def unquoted(text: str) -> str:
    """Drop the double quotes that a language model puts around a name or a text."""
    is_quoted = len(text) > 2 and text[0] == text[-1] == '"'
    return text[1:-1].strip() if is_quoted else text


def _parts(cell: Any) -> list[str]:
    listed = cell if isinstance(cell, list | tuple) else str(cell).split(SEPARATOR)
    parts = dict.fromkeys(unquoted(str(part).strip()) for part in listed)
    return [part for part in parts if part.strip('"') and part not in _UNKNOWN]


def _sources(text: str) -> list[str]:
    if _LIST.fullmatch(text):
        return ["".join(groups) for groups in _LISTED.findall(text)]
    return _BETWEEN_HASHES.split(text)  # early GraphRAG puts commas between its passages


def plain_nodes(
    header: Sequence[Any], lines: list[Line], entity: int
) -> tuple[list[Any], list[Line]]:
    """Make an ordinary node table of an extracted one. A quoted label gets its bare name."""
    words = _words(header)
    aside = _BOOKKEEPING | {title for title, role in _ROLES.items() if role == "sources"}

    def plain(at: int, cell: Any) -> Any:
        if at == entity or not (isinstance(cell, str) or words[at] in aside):
            return cell
        parts = [] if words[at] in aside else _parts(cell)
        return parts if len(parts) > 1 and "type" in words[at] else "\n".join(parts)

    def row(cells: list[Any]) -> list[Any]:
        label = str(cells[entity])
        name = unquoted(label) if unquoted(label) != label else ""
        return [*(plain(at, cell_at(cells, at)) for at in range(len(header))), name]

    return [*header, "name"], [(n, row(cells)) for n, cells in lines]


class EdgeNotes:
    """Takes each row's description, weight and sources out of a table of facts.

    ``titles`` and ``options`` are those by which to lay out the rest, and `rows` gives its rows.
    """

    def __init__(self, header: list[Any] | None, options: ReadOptions) -> None:
        self.titles, self.options = header, options
        self._roles, self._by_line = dict[int, str](), dict[int, list[Any]]()
        words, self._more = _words(header or ()), list[str]()
        roles = {words.index(own): role for own, role in _ROLES.items() if own in words}
        is_tool = is_extracted(header or ())
        aside = {*roles, *(at for at, own in enumerate(words) if is_tool and own in _BOOKKEEPING)}
        titles = [":IGNORE" if at in aside else title for at, title in enumerate(header or ())]
        is_graph = options.is_graph or is_tool
        # A table with weights alone may have millions of rows, and has nothing to trace.
        is_wanted = is_graph or set(roles.values()) > {"weight"} or "description" in words
        if not is_wanted or count_titled(titles) < 3 - (is_graph or options.relation is not None):
            return
        self._roles, self._width = roles, len(titles)
        if options.columns is None:
            self.titles, self.options = titles, options._replace(is_graph=is_graph)
        # GraphRAG's edges have no relation and no direction, as its GraphML says.
        is_bare = not any(column.rank for column in columns_of(titles)) and DIRECTION not in words
        if is_tool and is_bare and options.columns is None and options.relation is None:
            self.titles, self._more = [*titles, DIRECTION], ["undirected"]

    def rows(self, lines: Iterable[Line]) -> Iterable[Line]:
        """Pass the rows on, and note their cells."""
        return self._noted(lines) if self._roles else lines

    def _noted(self, lines: Iterable[Line]) -> Iterator[Line]:
        for n, cells in lines:
            self._by_line[n] = cells = cells + [""] * (self._width - len(cells))
            yield n, [*cells[: self._width], *self._more, *cells[self._width :]]

    def provenance(
        self, facts: Mapping[int, list[Fact]], read: Collection[int], source: str
    ) -> Provenance:
        """Give the facts of each line its mention. Skip the columns that were ``read``."""
        roles = {at: role for at, role in self._roles.items() if at not in read}
        weighing = [at for at, role in roles.items() if role == "weight"]
        mark = decimal_mark([self._by_line[n][at] for at in weighing for n in facts], source)

        def mention(cells: list[Any]) -> Mention:
            found: dict[str, list[str]] = {role: [] for role in Mention._fields}
            for at, role in roles.items():
                found[role] += _parts(cells[at])
            sources = [own for text in found["sources"] for own in _sources(text)]
            weights = [x for w in found["weight"] if not math.isnan(x := read_number(w, mark))]
            weight = sum(weights) if weights else None
            return Mention("\n".join(found["description"]), weight, tuple(sources))

        mentions = {n: mention(self._by_line[n]) for n in facts}
        return gather_mentions(
            (fact, [own])
            for n, own in mentions.items()
            for fact in facts[n]
            if own != ("", None, ())
        )

    def __bool__(self) -> bool:
        return bool(self._roles)
