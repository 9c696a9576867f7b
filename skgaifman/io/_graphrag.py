"""The folder that GraphRAG writes."""

from pathlib import Path

from skgaifman.io._files import File
from skgaifman.io._frames import parquet_frame, read_frame
from skgaifman.io._layout import ReadOptions
from skgaifman.io._nodes import with_nodes
from skgaifman.io._side_files import SideFile
from skgaifman.io._tables import Found

#: Before the names of the tables, in the present versions and in earlier ones.
_PREFIXES = "", "create_final_"


def graphrag_tables(folder: Path) -> list[Path]:
    """Return the files of a folder's relationships and entities, if it has both."""
    for prefix in _PREFIXES:
        paths = [folder / f"{prefix}{name}.parquet" for name in ("relationships", "entities")]
        if all(path.is_file() for path in paths):
            return paths
    return []


def read_graphrag(folder: File, options: ReadOptions) -> Found:
    """Read the relationships as facts, and the entities as their side information."""
    edges, nodes = graphrag_tables(folder.path)
    file = File(edges, f"{folder}/{edges.name}")
    found = read_frame(parquet_frame(file, [edges]), str(file), options)
    known = SideFile(nodes, None, options.encoding, found.table.entities).nodes()
    how = f"{edges.name}, {found.how}, with {nodes.name}"
    return Found(with_nodes(found.table, known), how, "parquet")
