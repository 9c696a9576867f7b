"""Writing a source again, with its changes or in parts, for apply and split."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from skgaifman._graph import KnowledgeBase, from_table, is_pair, merged, table_of, without_false
from skgaifman._models import save
from skgaifman._utils.types import Fact
from skgaifman.cli._facts import options_of
from skgaifman.cli._messages import console, in_flags
from skgaifman.cli._options import Reading
from skgaifman.cli._source import LoadedSource
from skgaifman.io import (
    DATABASE_ENDINGS,
    RDF_ENDINGS,
    Changes,
    CypherStore,
    GraphmlFile,
    NotKeptError,
    RdfEdit,
    RdfFile,
    TableFile,
    lacking,
    new_graphml,
    plain_name,
    quads_of,
    rdf_text,
    unpacked,
    update_of,
    write_files,
    write_parts,
    write_patch,
)

_TABLES = (".csv", ".tsv", ".txt")
_SCRIPTS = (".ru", ".cypher", ".cql")
_FACTS_ALONE = "Give --facts-only to write the facts alone"
_ONLY_IN_RDF = "--annotate is for RDF. End the file's name in .ttl, or drop it."


def write_back(
    source: Path,
    output: Path,
    reading: Reading,
    annotate: bool,
    keep_rejected: bool,
    facts_only: bool,
) -> None:
    """Write a source with its verdicts and additions, or those changes alone, and say how many."""
    ending = plain_name(output).suffix.lower()
    if annotate and ending in {*DATABASE_ENDINGS, *_SCRIPTS, ".graphml"} - {".ru"}:
        raise ValueError(_ONLY_IN_RDF)
    with editing(source, reading, facts_only) as edited:
        opened = edited.opened
        changes = Changes(opened.as_read, _with_rejected(opened, keep_rejected), opened.merges)
        if ending in DATABASE_ENDINGS:
            edited.patch(output, changes)
        elif ending in _SCRIPTS:
            edited.write_script(output, changes, annotate)
        elif ending == ".graphml":
            edited.write_graphml(output, changes.after)
        else:
            edited.write({output: changes.after}, annotate)
    before, after = table_of(changes.only_merged), table_of(changes.after)
    n_kept = int(before.find_in(after).sum())
    counts = f"{len(after) - n_kept:,} added, {len(before) - n_kept:,} removed"
    counts += f", {len(changes.merges):,} merged" * bool(changes.merges)
    what = "the changes" if ending in (".sql", *_SCRIPTS) else f"{len(after):,} facts"
    console.note(f"Wrote {what} to {output}: {counts}.")


class EditedSource:
    """A source that is written again. With ``facts_only``, nothing else of it need be kept."""

    def __init__(self, path: Path, reading: Reading, facts_only: bool, in_parts: bool) -> None:
        self._facts_only, self._in_parts = facts_only, in_parts
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            self.opened = opened = LoadedSource(path, replace(reading, keep_text=True))
        self._said = [in_flags(warning.message) for warning in caught]
        self._file: TableFile | RdfFile | None = None
        self._others: dict[Any, dict[str, str]] = {}
        self._copied = [opened.graph_path]
        if not facts_only:
            with self._refusing():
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
                if unknown := [t for t in next(iter(cells.values())) if t not in titles]:
                    self._said.append(f"The result has no column for {unknown!r:.200} of {path}.")

    @contextmanager
    def _refusing(self, fix: str = _FACTS_ALONE) -> Iterator[None]:
        """Name the ``fix`` for what cannot be kept. A second reading need not warn again."""
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        except NotKeptError as error:
            raise ValueError(
                f"Nothing was written, since not all of {self.opened.graph_path} and its changes "
                f"can be kept: {error}. {fix}."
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
            raise ValueError(_ONLY_IN_RDF)
        if not (is_rdf or is_own or ending in _TABLES or main.suffix.lower() == ".gaifman"):
            raise ValueError(
                f"{main} names no format that is written. End it in .csv, .tsv, .ttl, .graphml, "
                ".sql, .sqlite, .duckdb, .ru or .cypher."
            )
        for facts in parts.values() if is_rdf else ():
            if facts.confidence is not None and (facts.confidence < 1).any():
                raise ValueError(
                    f"RDF has no confidences, so {facts[int(facts.confidence.argmin())]!r:.160} "
                    "would become sure. Judge such facts in --decisions, or write a table."
                )
        notes = opened.notes if annotate else {}
        is_edited = ending != ".gaifman" and isinstance(file, RdfFile if is_rdf else TableFile)
        if not is_edited or (self.ending() == ".md" and not is_own):
            file = None
        copied = self._copied if file else []
        if ending != ".gaifman":
            self._refuse_losses(ending, copied)
        with self._refusing():
            if is_rdf and parts[main].times is not None and not self._facts_only:
                raise NotKeptError("RDF has no dates of facts")
            if ending == ".gaifman":
                save(parts[main], main)
            elif isinstance(file, RdfFile):
                edit = self._rdf_edit(parts[main], notes)
                write_files(
                    {p: [file.edited(p, edit._replace(facts=parts[p]), p == main)] for p in parts}
                )
            elif isinstance(file, TableFile):
                more = opened.merges, self._others
                write_files({p: [file.edited(p, parts[p], *more, p == main)] for p in parts})
            else:
                self._write_anew(parts, ending, notes)
        self._say(copied, has_side_files=ending == ".gaifman")

    def _rdf_edit(self, facts: KnowledgeBase, notes: Mapping[Fact, tuple[float, str]]) -> RdfEdit:
        opened = self.opened
        known = merged(opened.undecided, opened.merges)
        gone = {*lacking(known, facts), *opened.facts.false} - set(known.false)
        return RdfEdit(facts, gone, notes, opened.merges)

    def write_graphml(self, path: Path, facts: KnowledgeBase) -> None:
        """Edit a GraphML file, or make one of the facts and the side information of another."""
        opened = self.opened
        is_edited = opened.format == "graphml" and not self._facts_only
        copied = [opened.graph_path] * is_edited
        self._refuse_losses(".graphml", copied)
        with self._refusing():
            if is_edited:
                file = GraphmlFile(opened.graph_path, options_of(opened.reading))
            content = file.edited(facts, opened.merges) if is_edited else new_graphml(facts)
        write_files({path: [content]})
        self._say(copied, has_side_files=not is_edited)

    def patch(self, path: Path, changes: Changes) -> None:
        """Write the SQL for a database, or a patched copy of it."""
        source, ending = self.opened.graph_path, plain_name(path).suffix.lower()
        if self.opened.format != "database":
            raise ValueError(
                f"{ending} is for a source that is a database, and {source} is none. End the name "
                "in .csv, or give the database."
            )
        self._refuse_losses(ending, [source])
        options = options_of(self.opened.reading)
        with self._refusing("Make the two agree, or give --facts-only to keep the first"):
            names = write_patch(source, path, options, changes, may_drop=self._facts_only)
        self._say([source])
        if names:
            console.note(f"The rows that stay keep their own names, not {', '.join(names):.300}.")

    def write_script(self, path: Path, changes: Changes, annotate: bool) -> None:
        """Write the changes alone, as SPARQL Update or as Cypher."""
        opened, ending = self.opened, plain_name(path).suffix.lower()
        file = self._file if ending == ".ru" and isinstance(self._file, RdfFile) else None
        copied = self._copied if file else [opened.graph_path]
        self._refuse_losses(ending, copied)
        changes.refuse_marks(f"A {ending} file", holds_false=ending == ".ru")
        notes, reading = opened.notes if annotate else {}, opened.reading
        with self._refusing("Write it in the source's own format"):
            if file:
                content = file.update(self._rdf_edit(changes.after, notes))
            elif ending == ".ru":
                content = update_of(changes, notes)
            else:
                store = CypherStore(opened.graph_path, options_of(reading), reading.nodes or ())
                content = store.script(changes)
        write_files({path: [content]})
        self._say(copied, has_side_files=True)

    def _say(self, copied: list[Path], has_side_files: bool = False) -> None:
        """Pass on what the readers said, but not that they left aside what was copied."""
        for text in self._said:
            if not any(_is_left_aside(text, path) for path in copied):
                console.note(f"Note: {text}")
        r = self.opened.reading
        side_files = [*filter(None, [*(r.nodes or ()), r.types, r.attributes, r.texts])]
        if side_files and self.opened.merges and not has_side_files:
            console.note(
                f"The merged entities keep their old labels in {', '.join(map(str, side_files))}. "
                "To merge what is said there too, write .graphml or .gaifman."
            )

    def _refuse_losses(self, ending: str, copied: list[Path]) -> None:
        """Refuse to take only the facts of a file that has more."""
        opened, is_whole = self.opened, ending == ".graphml" and not copied
        read = {opened.graph_path: opened.as_read} | {p: a.facts for p, a in opened.added.items()}
        with self._refusing():
            for path in (path for path in read if path not in copied and not self._facts_only):
                known = table_of(read[path]).annotations
                if (known.types or known.attributes or known.texts) and not is_whole:
                    raise NotKeptError(
                        f"{ending} gets none of the types, numbers or texts of {path}"
                    )
                if known.provenance and not is_whole:
                    raise NotKeptError(f"{ending} gets no descriptions or weights of {path}")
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
        contents, known = {}, merged(opened.as_read, opened.merges)
        for path, facts in parts.items():
            own = {fact: notes[fact] for fact in lacking(facts, known) if fact in notes}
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


def _with_rejected(opened: LoadedSource, keeps_all: bool) -> KnowledgeBase:
    """Return the graph with its false facts: all, or such as its source has a place for already."""
    false = table_of(opened.facts.false)
    known = opened.undecided if len(opened.as_read.false) else opened.as_read
    is_kept = false.find_in(table_of(merged(known, opened.merges).false))
    if keeps_all:  # that two entities differ is a verdict, and no fact
        is_kept |= np.array([not is_pair(fact) for fact in false.to_facts()], dtype=bool)
    kept = false.take(is_kept).as_false()
    return from_table(table_of(without_false(opened.facts)).annotated(kept))
