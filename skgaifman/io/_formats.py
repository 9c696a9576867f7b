"""The format that a name says."""

from pathlib import Path

from skgaifman.io._files import File, is_visible, plain_name
from skgaifman.io._openke import PARTS
from skgaifman.io._rdf import SYNTAXES

_FORMATS = {
    **dict.fromkeys(SYNTAXES, "rdf"),
    **dict.fromkeys([".pl", ".pro", ".prolog"], "prolog"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson", ".cyjs", ".srj"], "json"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    **dict.fromkeys([".sqlite", ".sqlite3", ".db", ".db3", ".duckdb", ".ddb"], "database"),
    ".graphml": "graphml",
    # These hold commas or spaces, and so might pass for rows.
    **dict.fromkeys([".html", ".gexf", ".gml", ".dot", ".sql", ".tar", ".yaml"], "other"),
}


def format_of(path: Path) -> str:
    """Return the format of a file by its name, or of a folder by the names in it."""
    if path.is_dir():
        return next((format_of(part) for part in parts_of(File(path, ""))), "folder")
    name = plain_name(Path(path.name.lower()))
    return "openke" if name.name in PARTS else _FORMATS.get(name.suffix, "delimited")


def parts_of(file: File) -> list[Path]:
    """Return a file itself, or the OpenKE files or Parquet parts of a folder."""
    if not file.path.is_dir():
        return [file.path]
    # An archive may wrap its files in one more folder, and Parquet's parts lie in key=value ones.
    inside = [path for path in sorted(file.path.iterdir()) if is_visible(path.name)]
    if len(inside) == 1 and inside[0].is_dir() and not inside[0].is_symlink():
        return parts_of(File(inside[0], ""))
    if found := [file.path / name for name in PARTS if (file.path / name).is_file()]:
        return found
    folders = (File(path, "") for path in inside if "=" in path.name and path.is_dir())
    own = [p for p in inside if p.is_file() and _FORMATS.get(p.suffix.lower()) == "parquet"]
    return [part for folder in folders for part in parts_of(folder)] + own
