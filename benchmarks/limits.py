"""Queries, programs and questions near or past a limit, each in a process that may take 2 GB.

python -m benchmarks.limits [CASE...]
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import gigabytes, run_cases, timed
from skgaifman.datasets import make_knowledge_base

#: A cap on address space would count what threads reserve and never use.
MAX_DATA = 2 * 10**9
PROGRAMS = {
    "three.pl": r"p(A) :- e(A, H), e(B, H), e(C, H), A \= B, B \= C, A \= C.",
    "pairs.pl": "p(A, B) :- e(A, H), e(B, H).",
    "transitive.pl": "e(X, Z) :- e(X, Y), e(Y, Z).",
    "never.pl": r"q(H) :- e(A, H), e(B, H), \+ e(B, H).",
    "turns.pl": "a(n0). b(Y) :- a(X), e(X, Y). a(Y) :- b(X), e(X, Y).",
}
EITHER = "(exists x: lives_in(s1, x) | exists y: born_in(s1, y))"
#: A command, a graph's shape and size, and the other arguments.
CASES = {
    "star": ("infer", "star", 20_000, "--program", "three.pl"),
    "star-proof": ("infer", "star", 20_000, "n7", "p", "--program", "three.pl"),
    "conditions": ("select", "world", 100, " & ".join([EITHER] * 200)),
    "negations": ("ask", "world", 100, "~lives_in(s1, s2) & ~born_in(s3, s2)"),
    "chain-table": ("infer", "chain", 300, "--program", "transitive.pl"),
    "chain-csv": ("infer", "chain", 300, "--program", "transitive.pl", "-f", "csv"),
    "most-facts": ("infer", "star", 3160, "--program", "pairs.pl"),
    "most-answers": ("select", "star", 3160, "exists x: e(s1, x) & e(s2, x)", "-f", "csv"),
    "too-many-facts": ("infer", "star", 12_000, "--program", "pairs.pl"),
    "too-many-steps": ("infer", "star", 20_000, "hub", "q", "--program", "never.pl"),
    "too-long": ("infer", "chain", 50_000, "--program", "turns.pl"),
}


def graph(shape: str, size: int) -> list:
    if shape == "world":
        return list(make_knowledge_base(size, random_state=0))
    return [(f"n{n}", "e", "hub" if shape == "star" else f"n{n + 1}") for n in range(size)]


def measure(command: str, shape: str, size: int, *arguments: str) -> dict:
    def run() -> subprocess.CompletedProcess:
        return subprocess.run(
            [sys.executable, "-m", "skgaifman", command, "facts.csv", *arguments, "-q"],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(Path(__file__).resolve().parents[1])},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MAX_DATA, MAX_DATA)),
        )

    with tempfile.TemporaryDirectory() as folder:
        rows = ["head,relation,tail", *map(",".join, graph(shape, size))]
        for name, text in (PROGRAMS | {"facts.csv": "\n".join(rows)}).items():
            Path(folder, name).write_text(text)
        done, seconds = timed(run)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return {
        "seconds": seconds,
        "CPU s": used.ru_utime + used.ru_stime,
        "peak GB": gigabytes(used.ru_maxrss),
        "result": f"{done.returncode}, {done.stderr[-200:].strip()}"
        if done.returncode
        else "answered",
    }


if __name__ == "__main__":
    run_cases("limits", {name: (measure, *case) for name, case in CASES.items()})
