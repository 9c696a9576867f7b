"""Choosing the reader for a source of facts."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from skgaifman._graph import KnowledgeBase, from_table
from skgaifman._utils.types import Label
from skgaifman.io._delimited import read_lines, separator_of
from skgaifman.io._excel import read_excel
from skgaifman.io._files import File, opened, unpacked
from skgaifman.io._folders import holds_tables
from skgaifman.io._formats import format_of, parts_of
from skgaifman.io._frames import parquet_frame, read_frame
from skgaifman.io._graphml import read_graphml
from skgaifman.io._graphrag import graphrag_tables, read_graphrag
from skgaifman.io._json import is_json_ld, load_json, read_json
from skgaifman.io._layout import ReadOptions
from skgaifman.io._networkx import read_networkx
from skgaifman.io._nodes import with_nodes
from skgaifman.io._openke import read_openke
from skgaifman.io._rdf import read_rdf
from skgaifman.io._relational import read_database
from skgaifman.io._side_files import SideFile
from skgaifman.io._tables import Found, read_rows


def read_facts(
    path: Any,
    *,
    sep: str | None = None,
    columns: Any = None,
    relation_first: bool = False,
    relation: Label = None,
    encoding: str = "utf-8-sig",
    nodes: Any = None,
    sheet: str | int | None = None,
    tables: Sequence[str] | str | None = None,
    keys: Mapping[str, str | None] | None = None,
    dated_by: Mapping[str, str | None] | None = None,
) -> KnowledgeBase:
    """Read facts from a file, a database, a DataFrame or a networkx graph.

    Parameters
    ----------
    path : path, DataFrame, dict of DataFrames or networkx graph
        A file's ending says its format: RDF, Prolog, Parquet, a workbook, JSON, GraphML, SQLite
        or DuckDB. Any other is delimited text. ``.gz``, ``.bz2``, ``.xz`` or ``.zip`` may follow. A
        folder holds a database's tables, OpenKE's files, GraphRAG's or Parquet parts. A dict of
        DataFrames is a database too, and ``"-"`` is the standard input.
    sep : str or None, default=None
        The separator. Tab, comma, semicolon, bar and space are found without it.
    columns : list, dict or None, default=None
        Needed unless a table has a usual header, or just the columns head, relation and tail. It
        gives the role of each column: ``"head"``, ``"relation"``, ``"tail"``, ``"confidence"``,
        ``"truth"`` or ``"negated"`` for marks of true and false rows, ``"direction"``,
        ``"time"``, or ``"start"`` and ``"end"``, ``"argument"`` for a further one, or None to skip
        it. Or it lists titles in the order of a fact, or maps roles to titles or positions.
    relation_first : bool, default=False
        Each row is a relation followed by all of its arguments.
    relation : label or None, default=None
        The relation of every row of a table that has no column for it, or of edges without one.
    encoding : str, default="utf-8-sig"
        Of text. The default reads UTF-8, with or without a byte order mark, and UTF-16.
    nodes : path, DataFrame, list of those or None, default=None
        A table with a row for each entity, which gives its types, texts and numbers.
    sheet : str, int or None, default=None
        A workbook's sheet: its name, or its number from 1. Needed if several hold facts.
    tables : list of str or None, default=None
        The tables to read of a database; all by default. With ``columns``, one that lists facts.
    keys : dict or None, default=None
        Overrides a database's keys: ``{"orders.buyer": "customers"}`` is a foreign key, and
        ``{"customers": "email"}`` a table's own. None says that there is no such key.
    dated_by : dict or None, default=None
        Overrides the column that dates a table's rows: ``{"orders": "paid_at"}``, or None for none.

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
    options = ReadOptions(sep, columns, relation_first, relation, encoding, sheet, tables)
    options = options._replace(keys=keys, dated_by=dated_by)
    table = read_table(path, options).table
    for source in nodes if isinstance(nodes, list | tuple) else [] if nodes is None else [nodes]:
        table = with_nodes(table, SideFile(source, None, encoding, table.entities).nodes())
    return from_table(table)


def read_table(source: Any, options: ReadOptions) -> Found:
    """Return the rows of a source, repeats included."""
    if options.relation_first and (options.columns is not None or options.relation is not None):
        raise ValueError(
            "`relation_first` says what all columns are. Drop it, or `columns` and `relation`."
        )
    sep, columns, tables = options.sep, _listed(options.columns), _listed(options.tables)
    options = options._replace(sep=None, columns=columns, tables=tables)  # only text has a sep
    if isinstance(source, pd.DataFrame):
        return read_frame(source, "The DataFrame", options)
    if isinstance(source, Mapping):
        return read_database(source, options)
    if hasattr(source, "is_multigraph"):
        return read_networkx(source, options.relation)
    if not isinstance(source, str | os.PathLike):
        raise TypeError(
            f"read_facts takes a path, a DataFrame or a networkx graph; got {source!r:.80}. For "
            "rows, use KnowledgeBase(rows)."
        )
    with unpacked(source) as file:
        if graphrag_tables(file.path):
            return read_graphrag(file, options)
        format = "database" if holds_tables(file.path) else format_of(file.path)
        found = _read_file(file, format, options, sep)
        return found._replace(format=found.format or format)


def _listed(names: Any) -> Any:
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else names


def _read_file(file: File, format: str, options: ReadOptions, sep: str | None) -> Found:
    match format:
        case "delimited":
            sep = separator_of(file, sep, options.encoding)
            options = options._replace(sep=sep, ending=file.path.suffix.lower())
            return read_rows(str(file), read_lines(file, sep, options.encoding), options)
        case "rdf":
            return Found(read_rdf(file), "RDF")
        case "prolog":
            from skgaifman.io._prolog import read_prolog

            with opened(file, options.encoding) as text:
                return Found(read_prolog(str(file), text.read()), "Prolog")
        case "parquet":
            return read_frame(parquet_frame(file, parts_of(file)), str(file), options)
        case "excel":
            return read_excel(file, options)
        case "json":
            if is_json_ld(value := load_json(file, options.encoding)):
                return Found(read_rdf(file), "RDF", "rdf")
            return read_json(str(file), value, options)
        case "graphml":
            return read_graphml(file, options)
        case "openke":
            beside = File(file.path.parent, str(Path(file.name).parent))
            folder = file if file.path.is_dir() else beside
            return read_openke(folder, parts_of(file), options.encoding)
        case "database":
            return read_database(file, options._replace(sep=sep))
        case "folder":
            raise ValueError(
                f"{file} is a folder, or an archive of several files, and holds no tables, OpenKE "
                "files or Parquet parts. Give one file of facts."
            )
    raise ValueError(
        f"{file} is in a format that is not read. Export it as CSV, Excel's .xlsx, JSON, GraphML, "
        "Parquet, RDF, SQLite or Prolog facts."
    )
