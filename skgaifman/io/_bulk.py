"""Coding a large delimited file with DuckDB, so that no cell becomes a Python string twice."""

import glob
from typing import Any

import numpy as np
import pandas as pd

from skgaifman._graph import PADDING, label_array
from skgaifman.io._collector import Coded
from skgaifman.io._delimited import cleaner
from skgaifman.io._files import File

#: Below this size, importing DuckDB takes longer than it saves.
MIN_BYTES = 2**22
#: DuckDB neither fetches nor loads an extension, and writes no temporary file.
OFFLINE: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
}
#: Of 2,048 rows each, fetched at once.
_VECTORS = 128


def code_columns(
    file: File, sep: str, n_skipped: int, width: int, wanted: list[int]
) -> dict[int, Coded] | None:
    """Code some columns of a UTF-8 file, below its first lines.

    Return None unless each row has ``width`` cells and plain quoting. The reader of rows then
    reads the file, or names the line that is wrong.
    """
    import duckdb

    quote = "" if sep == "\t" else '"'
    rows = (
        "read_csv($path, auto_detect=false, header=false, delim=$sep, quote=$quote, escape=$quote, "
        f"skip={n_skipped}, hive_partitioning=false, buffer_size={2**23}, "
        f"columns={ {f'c{at}': 'VARCHAR' for at in range(width)} })"
    )
    given = {"path": glob.escape(str(file.path.resolve())), "sep": sep, "quote": quote}
    cells = [f"coalesce(c{at}, '')" for at in wanted]
    try:
        with duckdb.connect(config=OFFLINE) as database:
            database.execute("SET enable_progress_bar = false")
            distinct = f"SELECT DISTINCT unnest([{', '.join(cells)}]) AS cell FROM {rows}"
            query = f"SELECT cell, hash(cell) AS key FROM ({distinct}) ORDER BY cell"
            found = database.execute(query, given).fetchnumpy()
            labels = label_array(list(map(cleaner(sep), found["cell"])))
            keys = pd.Index(found["key"])
            # Distinct hashes make the coding exact. A quote after a space is still in its cell.
            if not keys.is_unique or (quote and any(label[:1] == quote for label in labels)):
                return None
            codes = np.where(labels == "", PADDING, np.arange(len(labels))).astype(np.int32)
            database.execute(f"SELECT {', '.join(f'hash({c})' for c in cells)} FROM {rows}", given)
            parts = []
            while len(chunk := database.fetch_df_chunk(_VECTORS)):
                parts.append([codes[keys.get_indexer(hashes)] for hashes in chunk.to_numpy().T])
    except duckdb.Error:
        return None
    columns = zip(wanted, zip(*parts, strict=True), strict=False)
    return {at: Coded(labels, np.concatenate(some)) for at, some in columns} or None
