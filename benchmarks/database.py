"""Restoring the genres of Chinook's tracks with one command."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import folder, run_cases

RELATION = "Track.GenreId"


def _run(removed: list[int]) -> list[tuple[int, int, float]]:
    """Remove genres from a copy. Return the track, genre and probability of each row listed."""
    with TemporaryDirectory() as scratch:
        path = shutil.copyfile(folder("chinook") / "chinook.sqlite", Path(scratch, "shop.sqlite"))
        with closing(sqlite3.connect(path)) as database, database:
            database.executemany("UPDATE Track SET GenreId = NULL WHERE TrackId = ?", zip(removed))
        words = ["complete", path, "-r", RELATION, "-n", str(len(removed)), "-f", "json", "-q"]
        listed = json.loads(subprocess.check_output([sys.executable, "-m", "skgaifman", *words]))
    return [
        (_key(row["head"], "Track"), _key(row["tail"], "Genre"), row["probability"])
        for row in listed
    ]


def _key(label: str, table: str) -> int:
    return int(label.removeprefix(f"{table}/")) if label.startswith(f"{table}/") else -1


def _genres() -> dict[int, int]:
    address = f"{(folder('chinook') / 'chinook.sqlite').resolve().as_uri()}?mode=ro"
    with closing(sqlite3.connect(address, uri=True)) as database:
        return dict(database.execute("SELECT TrackId, GenreId FROM Track"))


def restore(seed: int) -> dict[str, object]:
    """Remove a tenth of the genres, and ask for as many facts."""
    genres = _genres()
    removed = np.random.default_rng(seed).choice(list(genres), len(genres) // 10, replace=False)
    listed = _run(removed.tolist())
    commonest = np.bincount(list(genres.values())).argmax()
    return {
        "removed": len(removed),
        "restored": sum(genres.get(track) == genre for track, genre, _ in listed),
        "by the commonest genre": int(sum(genres[track] == commonest for track in removed)),
        "sum of probabilities": sum(probability for *_, probability in listed),
    }


if __name__ == "__main__":
    cases = {f"restore-{seed}": (restore, seed) for seed in range(3)}
    run_cases("database", cases, apart=False)
