"""What the command line costs: each command in a new process, as a user runs it.

python -m benchmarks.commands [CASE...]
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import folder, load, peak_gb, run_cases, timed, warm_up
from skgaifman import load as load_model

NAME = "fb15k-237"


def run(*arguments: object, **environment: str) -> float:
    command = [sys.executable, "-m", "skgaifman", *map(str, arguments)]
    options = {"env": os.environ | environment, "capture_output": True, "check": True}
    return timed(lambda: subprocess.run(command, **options))[1]


def help_text() -> dict:
    return {"seconds": np.median([run("--help") for _ in range(5)])}


def first_run() -> dict:
    """What is compiled is the difference between two runs that share a new cache."""
    with tempfile.TemporaryDirectory() as cache:
        path = Path(cache) / "facts.csv"
        path.write_text("".join(f"p{i},has,c{i}\nc{i + 1},of,p{i + 1}\n" for i in range(50)))
        first, second = (run("complete", path, NUMBA_CACHE_DIR=cache) for _ in range(2))
    return {"first s": first, "second s": second, "compiling s": first - second}


def complete() -> dict:
    warm_up()
    seconds = run("complete", folder(NAME) / "train.tsv")
    return {"seconds": seconds, "peak GB": peak_gb(resource.RUSAGE_CHILDREN)}


def rank() -> dict:
    patterns = [(head, relation, ...) for head, relation, _ in load(NAME).train[::1000]]
    with tempfile.TemporaryDirectory() as home:
        run("fit", folder(NAME) / "train.tsv", "-o", path := Path(home) / "model.gaifman")
        cold = [run("rank", path, *pattern[:2]) for pattern in patterns[:5]]
        model, size = load_model(path).set_params(n_jobs=None), path.stat().st_size
    warm = [timed(model.rank, pattern)[1] for pattern in patterns]
    return {"cold s": np.median(cold), "warm ms": 1000 * np.median(warm), "file MB": size / 1e6}


if __name__ == "__main__":
    cases = {"help": help_text, "first-run": first_run, "complete": complete, "rank": rank}
    run_cases("commands", {name: (function,) for name, function in cases.items()})
