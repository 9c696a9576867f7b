"""Restoring and auditing the genres of Chinook's tracks, with one command each."""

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

RELATION, N_CHANGED = "Track.GenreId", 20


def _run(command: str, changes: dict[int, int | None]) -> list[tuple[int, int, float]]:
    """Change the genres of a copy. Return the track, genre and probability of each row listed."""
    with TemporaryDirectory() as scratch:
        path = shutil.copyfile(folder("chinook") / "chinook.sqlite", Path(scratch, "shop.sqlite"))
        with closing(sqlite3.connect(path)) as database, database:
            rows = [(genre, track) for track, genre in changes.items()]
            database.executemany("UPDATE Track SET GenreId = ? WHERE TrackId = ?", rows)
        words = [command, path, "-r", RELATION, "-n", str(len(changes)), "-f", "json", "-q"]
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
    listed = _run("complete", dict.fromkeys(removed.tolist()))
    commonest = np.bincount(list(genres.values())).argmax()
    return {
        "removed": len(removed),
        "restored": sum(genres.get(track) == genre for track, genre, _ in listed),
        "by the commonest genre": int(sum(genres[track] == commonest for track in removed)),
        "sum of probabilities": sum(probability for *_, probability in listed),
    }


def audit(seed: int) -> dict[str, object]:
    """Give some tracks another genre at random, and ask for as many suspects."""
    genres, rng = _genres(), np.random.default_rng(seed)
    changes: dict[int, int | None] = {
        track: int(rng.choice(sorted(set(genres.values()) - {genres[track]})))
        for track in rng.choice(list(genres), N_CHANGED, replace=False).tolist()
    }
    return {"changed": N_CHANGED, "found": sum(row[0] in changes for row in _run("audit", changes))}


if __name__ == "__main__":
    cases = {f"{f.__name__}-{seed}": (f, seed) for seed in range(3) for f in (restore, audit)}
    run_cases("database", cases, apart=False)
