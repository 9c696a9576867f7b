"""Writing a source again, with its changes or in parts, for apply and split."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from skgaifman._graph import KnowledgeBase, from_table, table_of, without_false
from skgaifman._models import save
from skgaifman._utils.types import Fact
from skgaifman.cli._facts import options_of
from skgaifman.cli._messages import console, in_flags
from skgaifman.cli._options import Reading
from skgaifman.cli._source import LoadedSource
from skgaifman.io import (
    RDF_ENDINGS,
    NotKeptError,
    RdfFile,
    TableFile,
    plain_name,
    quads_of,
    rdf_text,
    unpacked,
    write_files,
    write_parts,
)

_TABLES = (".csv", ".tsv", ".txt")


class EditedSource:
    """A source that is written again. With ``facts_only``, nothing else of it need be kept."""

    def __init__(self, path: Path, reading: Reading, facts_only: bool, in_parts: bool) -> None:
        self._facts_only, self._in_parts = facts_only, in_parts
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            self.opened = opened = LoadedSource(path, replace(reading, keep_text=True))
        self._said = [in_flags(warning.message) for warning in caught]
        self._file: TableFile | RdfFile | None = None
        self._others: dict[Fact, dict[str, str]] = {}
        self._copied = [opened.graph_path]
        if not facts_only:
            with self._refusing(), warnings.catch_warnings(action="ignore"):
                self._open()

    def _open(self) -> None:
        opened, options = self.opened, options_of(self.opened.reading)
        more = [path for path, own in opened.added.items() if own.format == opened.format]
        if opened.format == "rdf":
            self._file = RdfFile(opened.graph_path, more, opened.prefixes(), self._in_parts)
            self._copied += more
        elif opened.format == "delimited":
            self._file = TableFile(opened.graph_path, options)
            titles = set(map(str.casefold, self._file.header))
            for path in more:
                self._others |= (cells := TableFile(path, options).other_cells())
                self._copied.append(path)
                if lacking := [t for t in next(iter(cells.values())) if t not in titles]:
                    self._said.append(f"The result has no column for {lacking!r:.200} of {path}.")

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except NotKeptError as error:
            raise ValueError(
                f"Nothing was written, since not all of {self.opened.graph_path} and its changes "
                f"can be kept: {error}. Give --facts-only to write the facts alone."
            ) from None

    def ending(self) -> str:
        """Return the ending of a file that can hold any part of the source."""
        if isinstance(file := self._file, TableFile):
            is_tsv = file.text.sep == "\t" and file.text.ending in ("", ".txt")
            return ".tsv" if is_tsv else file.text.ending or ".csv"
        if self.opened.format == "rdf":
            return ".nq" if file and file.has_graphs else ".nt"
        return ".tsv"

    def write(self, parts: Mapping[Path, KnowledgeBase], annotate: bool = False) -> None:
        """Write some facts, true and false, to each file. The first gets all else of the source."""
        main, file, opened = next(iter(parts)), self._file, self.opened
        ending = plain_name(main).suffix.lower()
        is_own = file is not None and ending == plain_name(opened.graph_path).suffix.lower()
        is_rdf = ending in RDF_ENDINGS or (is_own and isinstance(file, RdfFile))
        if annotate and not is_rdf:
            raise ValueError("--annotate is for RDF. End the file's name in .ttl, or drop it.")
        if not (is_rdf or is_own or ending in _TABLES or main.suffix.lower() == ".gaifman"):
            raise ValueError(
                f"{main} names no format that is written. End it in .csv, .tsv or .ttl."
            )
        for facts in parts.values():
            if is_rdf and facts.confidence is not None and (facts.confidence < 1).any():
                raise ValueError(
                    f"RDF has no confidences, so {facts[int(facts.confidence.argmin())]!r:.160} "
                    "would become sure. Judge such facts in --decisions, or write a table."
                )
        notes = opened.notes if annotate else {}
        is_edited = ending != ".gaifman" and isinstance(file, RdfFile if is_rdf else TableFile)
        if not is_edited or (self.ending() == ".md" and not is_own):
            file = None
        copied = self._copied if file else []
        with self._refusing():
            if ending != ".gaifman" and not self._facts_only:
                self._refuse_losses(ending, copied)
            if ending == ".gaifman":
                save(parts[main], main)
            elif isinstance(file, RdfFile):
                gone = {*lacking(opened.undecided, parts[main]), *opened.facts.false}
                gone -= set(opened.undecided.false)
                write_files({p: [file.edited(p, parts[p], gone, notes, p == main)] for p in parts})
            elif isinstance(file, TableFile):
                write_files({p: [file.edited(p, parts[p], self._others, p == main)] for p in parts})
            else:
                self._write_anew(parts, ending, notes)
        for text in self._said:
            if not any(_is_left_aside(text, path) for path in copied):
                console.note(f"Note: {text}")

    def _refuse_losses(self, ending: str, copied: list[Path]) -> None:
        """Refuse to take only the facts of a file that has more."""
        opened = self.opened
        read = {opened.graph_path: opened.as_read} | {p: a.facts for p, a in opened.added.items()}
        for path in (path for path in read if path not in copied):
            known = table_of(read[path]).annotations
            if known.types or known.attributes or known.texts:
                raise NotKeptError(f"{ending} gets none of the types, numbers or texts of {path}")
            for text in (text for text in self._said if _is_left_aside(text, path)):
                raise NotKeptError(text.split(". ")[0].rstrip("."))

    def _write_anew(
        self,
        parts: Mapping[Path, KnowledgeBase],
        ending: str,
        notes: Mapping[Fact, tuple[float, str]],
    ) -> None:
        opened = self.opened
        if ending not in RDF_ENDINGS:
            return write_parts(parts)
        contents = {}
        for path, facts in parts.items():
            own = {fact: notes[fact] for fact in lacking(facts, opened.as_read) if fact in notes}
            quads = quads_of(facts, own, facts.false, {})
            contents[path] = [rdf_text(quads, RDF_ENDINGS[ending], opened.prefixes()).encode()]
        write_files(contents)


def _is_left_aside(warning: str, path: Path) -> bool:
    return warning.startswith(str(path)) and "left aside" in warning


@contextmanager
def editing(
    path: Path, reading: Reading, facts_only: bool, in_parts: bool = False
) -> Iterator[EditedSource]:
    """Open a source for writing. What comes through a pipe is stored, since it is read twice."""
    with ExitStack() as stack:

        def stored(own: Path) -> Path:
            is_file = own.expanduser().is_file() or own.expanduser().is_dir()
            return own if is_file else stack.enter_context(unpacked(own)).path

        graph, add = reading.graph and stored(reading.graph), list(map(stored, reading.add or ()))
        yield EditedSource(
            stored(path), replace(reading, graph=graph, add=add), facts_only, in_parts
        )


def lacking(facts: KnowledgeBase, other: KnowledgeBase) -> list[Fact]:
    """Return the facts that another graph does not have."""
    return list(facts[~table_of(facts).find_in(table_of(other))])


def without_rejected(opened: LoadedSource) -> KnowledgeBase:
    """Return the graph with only such false facts as its source has a place for already."""
    false = table_of(opened.facts.false)
    known = opened.undecided if len(opened.as_read.false) else opened.as_read
    kept = false.take(false.find_in(table_of(known.false)))
    return from_table(table_of(without_false(opened.facts)).annotated(kept.as_false()))
