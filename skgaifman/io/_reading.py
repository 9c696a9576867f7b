"""Choosing the reader for a source of facts."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from skgaifman._utils.types import Label
from skgaifman.graph import Table
from skgaifman.io._files import opened
from skgaifman.io._networkx import read_networkx
from skgaifman.io._prolog import read_prolog
from skgaifman.io._rdf import read_rdf
from skgaifman.io._tables import Shape, read_delimited, read_frame, read_parquet
from skgaifman.kb import KnowledgeBase

_FORMATS = {
    **dict.fromkeys([".nt", ".ntriples", ".ttl", ".turtle"], "rdf"),
    **dict.fromkeys([".pl", ".pro", ".prolog"], "prolog"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    # These hold commas, and so might pass for rows.
    **dict.fromkeys(
        [".json", ".jsonl", ".jsonld", ".xml", ".rdf", ".owl", ".graphml", ".html"], "other"
    ),
    **dict.fromkeys(
        [".xlsx", ".xls", ".ods", ".zip", ".bz2", ".xz", ".nq", ".trig", ".n3"], "other"
    ),
}


def format_of(path: Path) -> str:
    """Return the format that a file's name says."""
    return _FORMATS.get(Path(path.name.lower().removesuffix(".gz")).suffix, "delimited")


def read_facts(
    path: Any,
    *,
    sep: str | None = None,
    columns: Any = None,
    relation_first: bool = False,
    relation: Label = None,
    encoding: str = "utf-8-sig",
) -> KnowledgeBase:
    """Read facts from a file, a DataFrame or a networkx graph.

    Parameters
    ----------
    path : path, DataFrame or networkx graph
        A file that ends in ``.nt``, ``.ttl``, ``.pl`` or ``.parquet`` is read as such, and any
        other as delimited text. All but Parquet may have ``.gz`` after that.
    sep : str or None, default=None
        The separator. Tab, comma and semicolon are found without it.
    columns : list, dict or None, default=None
        Needed unless a table has a usual header, or just the columns head, relation and tail. It
        gives the role of each column: ``"head"``, ``"relation"``, ``"tail"``, ``"confidence"``,
        ``"argument"`` for a further one, or None to skip it. Or it lists titles in the order of a
        fact, or maps roles to titles or positions.
    relation_first : bool, default=False
        Each row is a relation followed by all of its arguments.
    relation : label or None, default=None
        The relation of every row of a table that has no column for it, or of edges without one.
    encoding : str, default="utf-8-sig"
        Of delimited text and Prolog. The default is UTF-8, with or without a byte order mark.

    Warns
    -----
    UserWarning
        Of anything in the source that is left aside.

    Examples
    --------
    >>> frame = pd.DataFrame({"Object": ["london"], "Subject": ["ada"], "Predicate": ["lives_in"]})
    >>> list(read_facts(frame))
    [('ada', 'lives_in', 'london')]
    """
    return KnowledgeBase._from_table(
        read_table(path, sep, columns, relation_first, relation, encoding)
    )


def read_table(
    source: Any, sep: str | None, columns: Any, relation_first: bool, relation: Label, encoding: str
) -> Table:
    """Return the rows of a source, repeats included."""
    if isinstance(columns, str):
        columns = [title.strip() for title in columns.split(",")]
    if relation_first and (columns is not None or relation is not None):
        raise ValueError(
            "`relation_first` says what all columns are. Drop it, or `columns` and `relation`."
        )
    shape = Shape(columns, relation_first, relation)
    if isinstance(source, pd.DataFrame):
        return read_frame(source, "The DataFrame", shape)
    if hasattr(source, "is_multigraph"):
        return read_networkx(source, relation)
    if not isinstance(source, str | os.PathLike):
        raise TypeError(
            f"read_facts takes a path, a DataFrame or a networkx graph; got {source!r:.80}. For "
            "rows, use KnowledgeBase(rows)."
        )
    path = Path(source).expanduser()
    match format_of(path):
        case "rdf":
            return read_rdf(path)
        case "parquet":
            return read_parquet(path, shape)
        case "prolog":
            with opened(path, encoding) as file:
                return read_prolog(str(path), file.read())
        case "other":
            raise ValueError(
                f"{path} is in a format that is not read. Export it as CSV, TSV, Parquet, "
                "N-Triples, Turtle or Prolog facts."
            )
    return read_delimited(path, sep, encoding, shape)
