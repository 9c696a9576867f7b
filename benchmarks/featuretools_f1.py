"""Write featuretools' features for a Formula 1 task: ``featuretools_f1.py TABLES ROWS OUT.npz``.

`benchmarks.entities` runs this with the Python of another environment, since featuretools needs
pandas 2. It gets the keys and dates that skgaifman finds, and its own default primitives and depth.
"""

import sys
import time
import warnings
from pathlib import Path

import featuretools
import numpy as np
import pandas as pd

PARENTS = {
    "raceId": "races",
    "driverId": "drivers",
    "constructorId": "constructors",
    "circuitId": "circuits",
    "statusId": "status",
}


def entity_set(folder: Path) -> featuretools.EntitySet:
    """Read the tables, and date each row by its race."""
    tables = {path.stem: pd.read_csv(path, na_values="\\N") for path in folder.glob("*.csv")}
    tables["races"]["date"] = pd.to_datetime(tables["races"]["date"])
    dates, found = tables["races"].set_index("raceId")["date"], featuretools.EntitySet("f1")
    for name, table in sorted(tables.items()):
        # Free text only slows it down, and gives no feature.
        is_text = (table.dtypes == object) & (table.nunique() > 150)  # noqa: E721
        table = table.drop(columns=[c for c in table.columns[is_text] if c != "dob"])
        table = table.drop(columns=[c for c in table if c.endswith(("_date", "_time"))])
        if "raceId" in table:
            table["date"] = table["raceId"].map(dates)
        found.add_dataframe(
            table, name, table.columns[0], time_index="date" if "date" in table else None
        )
    for name, table in sorted(tables.items()):
        for key in (key for key in table.columns[1:] if key in PARENTS):
            found.add_relationship(PARENTS[key], key, name, key)
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    tables, rows = entity_set(Path(sys.argv[1])), pd.read_csv(sys.argv[2], parse_dates=["date"])
    cutoffs = rows[["driverId", "date"]].rename(columns={"date": "time"})
    start = time.process_time()
    matrix, _ = featuretools.dfs(
        entityset=tables,
        target_dataframe_name="drivers",
        cutoff_time=cutoffs,
        cutoff_time_in_index=True,
        include_cutoff_time=False,
    )
    seconds = time.process_time() - start
    matrix = matrix.loc[pd.MultiIndex.from_frame(cutoffs)]
    for title, column in matrix.items():
        if not pd.api.types.is_numeric_dtype(column):
            matrix[title] = pd.factorize(column, sort=True)[0]
    np.savez(
        sys.argv[3],
        X=matrix.astype("Float64").to_numpy(np.float32, na_value=np.nan),
        seconds=seconds,
    )
