"""Writing a source with its changes, in its own form where that can be kept."""

from pathlib import Path

from skgaifman._graph import KnowledgeBase, table_of, without_false
from skgaifman._models import save
from skgaifman._utils.files import replacing
from skgaifman._utils.types import Fact
from skgaifman.cli._facts import options_of
from skgaifman.cli._messages import console
from skgaifman.cli._source import LoadedSource
from skgaifman.io import RDF_ENDINGS, STDIN, all_triples, edited_table, write_parts, write_rdf

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}


def write_back(opened: LoadedSource, path: Path, *, annotate: bool, keep_rejected: bool) -> None:
    """Write the source's facts as they are now. The ending of ``path`` says the format."""
    before, after, ending = opened.as_read, opened.facts, path.suffix.lower()
    if annotate and ending not in RDF_ENDINGS:
        raise ValueError("--annotate is for RDF. End the file's name in .ttl, or drop it.")
    added, dropped = _lacking(after, before), set(_lacking(before, after))
    false = list(after.false) if keep_rejected else _lacking(before.false, after)
    after = KnowledgeBase(without_false(after), false=false)
    source = opened.graph_path
    if ending in RDF_ENDINGS:
        is_rdf = opened.format == "rdf"
        with replacing(path) as file:
            write_rdf(
                file,
                ending,
                added if is_rdf else all_triples(after, True),
                prefixes=opened.prefixes(),
                notes={f: opened.notes[f] for f in added if annotate and f in opened.notes},
                false=false,
                source=source if is_rdf else None,
                dropped=dropped,
            )
    elif ending == ".gaifman":
        save(after, path)
    elif ending in _SEPARATORS:
        _write_table(opened, path, added, dropped | set(_lacking(before.false, after.false)), after)
    else:
        raise ValueError(f"{path} names no format that is written. End it in .csv, .tsv or .ttl.")
    console.note(
        f"Wrote {len(after):,} facts to {path}: {len(added):,} added, {len(dropped):,} removed."
    )


def _lacking(facts: KnowledgeBase, other: KnowledgeBase) -> list[Fact]:
    return list(facts[~table_of(facts).find_in(table_of(other))])


def _write_table(
    opened: LoadedSource, path: Path, added: list[Fact], dropped: set[Fact], after: KnowledgeBase
) -> None:
    if opened.format == "delimited" and str(opened.graph_path) != STDIN:
        sep, options = _SEPARATORS[path.suffix.lower()], options_of(opened.reading)
        if content := edited_table(opened.graph_path, options, sep, added, dropped, after):
            with replacing(path) as file:
                file.write(content)
            console.note(f"{path} has all columns of {opened.graph_path}.")
            return
    write_parts({path: after})
    console.note(f"{path} holds the facts only: no types, numbers, texts or other columns.")
