"""Accuracy on small graphs, and speed, beside another checkout of the package in the same run.

RELEASE=../older python -m benchmarks.against_release [CASE...]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import folder, load, run_cases
from skgaifman.model_selection import train_valid_test_split

CHECKOUTS = {"release": Path(os.environ.get("RELEASE", ".")), "here": Path(__file__).parents[1]}
PART = os.environ.get("PART", "test")
#: Run in a checkout, with a folder of three files, the part to rank, and the ranker's options.
FIT = """
import json, sys, time, warnings
from benchmarks.common import warm_up
from skgaifman import GaifmanRanker, KBCompletionScorer, read_facts
warnings.simplefilter("ignore")
home, part, options = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
parts = {name: read_facts(f"{home}/{name}.tsv") for name in ("train", "valid", "test")}
warm_up()
start, model = time.process_time(), GaifmanRanker(random_state=0)
model.set_params(**{k: v for k, v in options.items() if k in model.get_params()})
model.fit(parts["train"])
seconds = time.process_time() - start
mrr = KBCompletionScorer(parts["train"] | parts["valid"] | parts["test"])(model, parts[part])
print(json.dumps([mrr, seconds]))
"""


def run(checkout: Path, *arguments: Any) -> tuple[str, float, float, float]:
    """Return what Python prints there, its seconds, its CPU seconds and its peak GB."""
    start, command = time.perf_counter(), [sys.executable, *map(str, arguments)]
    options: Any = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(
        command, cwd=checkout, env=os.environ | {"PYTHONPATH": "."}, **options
    ) as child:
        printed, (_, status, used) = child.stdout.read(), os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{command[:3]} failed in {checkout}.")
    return printed, time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1e6


def cut(name: str, n_facts: int, home: Path) -> None:
    """Write a split of the facts among the entities that a search from some one reaches first."""
    facts, rng = load(name).train, np.random.default_rng(0)
    rows, inside = facts._table.arguments, np.zeros(len(facts.entities), dtype=bool)
    inside[rng.choice(rows[:, 0], 5)] = True
    while inside[rows].all(axis=1).sum() < n_facts / 0.8:
        inside[rng.choice(rows[inside[rows].sum(axis=1) == 1].ravel(), 10)] = True
    parts = train_valid_test_split(
        facts[inside[rows].all(axis=1)], keep_twins=False, random_state=0
    )
    for title, part in zip(("train", "valid", "test"), parts, strict=True):
        (home / f"{title}.tsv").write_text(
            "".join("\t".join(fact) + "\n" for fact in part), "utf-8"
        )


def compare(name: str, n_facts: int | None, measure: Any, *options: Any) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch) if n_facts else folder(name).resolve()
        if n_facts:
            cut(name, n_facts, home)
        found = {title: measure(checkout, home, *options) for title, checkout in CHECKOUTS.items()}
    figures = {
        f"{title} {key}": value for title, some in found.items() for key, value in some.items()
    }
    return figures | {"times faster": found["release"]["CPU s"] / found["here"]["CPU s"]}


def fit(checkout: Path, home: Path, tune: bool | str = "auto") -> dict[str, float]:
    mrr, seconds = json.loads(run(checkout, "-c", FIT, home, PART, json.dumps({"tune": tune}))[0])
    return {"MRR": mrr, "CPU s": seconds}


def complete(checkout: Path, home: Path, n_runs: int) -> dict[str, float]:
    """Take the last of some runs, since the first may compile."""
    runs = [run(checkout, "-m", "skgaifman", "complete", home / "train.tsv") for _ in range(n_runs)]
    return dict(zip(("s", "CPU s", "GB"), runs[-1][1:], strict=True))


if __name__ == "__main__":
    cases: dict[str, tuple[Any, ...]] = {
        f"small-{name}-{n}": (compare, name, n, fit)
        for name, n in [
            ("nell23k", 2000),
            ("wd-singer", 2000),
            ("ilpc-small", 2000),
            ("nell23k", 6000),
        ]
    }
    for name in ("fb237_v1_ind", "fb237_v2_ind", "WN18RR_v1_ind", "WN18RR_v2_ind"):
        cases[f"small-{name}"] = (compare, name, None, fit)
    cases["fit-wd-singer"] = (compare, "wd-singer", None, fit)
    cases["fit-wn18rr-untuned"] = (compare, "wn18rr", None, fit, False)
    cases["complete-1000"] = (compare, "nell23k", 1000, complete, 2)
    cases["complete-fb15k-237"] = (compare, "fb15k-237", None, complete, 1)
    run_cases(f"release-{PART}", cases, apart=False)
