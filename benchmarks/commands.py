"""What the commands cost, beside the last release: each in a new process."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.common import RESULTS, call_in, compare_cases, folder, gigabytes
from skgaifman.datasets import make_knowledge_base

FILES = {
    "chinook": "chinook/chinook.sqlite",
    "nell23k": "nell23k/train.tsv",
    "fb15k-237": "fb15k-237/train.tsv",
}
N_QUESTIONS = 20
COMPILING = b"is compiling"


def run(checkout: Path, *arguments: object, **environment: str) -> tuple[dict, bool]:
    """Return a command's costs on one thread, and whether it had to compile."""
    command = [sys.executable, "-m", "skgaifman", *map(str, arguments), "--jobs", "1"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=checkout, env=os.environ | environment, **pipes) as process:
        notes = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(notes.decode())
    costs = {"CPU s": usage.ru_utime + usage.ru_stime, "peak GB": gigabytes(usage.ru_maxrss)}
    return costs, COMPILING in notes


def compiled(checkout: Path, *arguments: object) -> dict:
    """Return the costs of a run that finds its kernels compiled."""
    costs, has_compiled = run(checkout, *arguments)
    return run(checkout, *arguments)[0] if has_compiled else costs


def small_file() -> Path:
    RESULTS.mkdir(exist_ok=True)
    facts = make_knowledge_base(150, random_state=0)[:1000]
    pd.DataFrame(list(facts)).to_csv(path := RESULTS / "small.csv", header=False, index=False)
    return path


def small(checkout: Path) -> dict:
    runs = [compiled(checkout, "complete", small_file()) for _ in range(3)]
    return pd.DataFrame(runs).median().to_dict()


def first_run(checkout: Path) -> dict:
    with tempfile.TemporaryDirectory() as cache:
        return run(checkout, "complete", small_file(), NUMBA_CACHE_DIR=cache)[0]


def from_file(checkout: Path, command: str, name: str) -> dict:
    return compiled(checkout, command, folder(FILES[name]).resolve())


def two_hops(checkout: Path) -> dict:
    return call_in(checkout, "benchmarks.questions", "public", "codex-s", "2-hop", N_QUESTIONS)


CASES = {"small": (small,), "first-run": (first_run,), "answer": (two_hops,)}
CASES |= {f"complete-{name}": (from_file, "complete", name) for name in FILES}
CASES |= {f"audit-{name}": (from_file, "audit", name) for name in ("chinook", "nell23k")}

if __name__ == "__main__":
    compare_cases("commands", CASES, __doc__)
