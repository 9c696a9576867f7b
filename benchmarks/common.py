"""Data, timing, memory and resumable results for the benchmarks."""

import argparse
import json
import resource
import subprocess
import sys
import tarfile
import time
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from io import BytesIO
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score
from sklearn.utils import Bunch

from skgaifman import GaifmanRanker, KnowledgeBase, read_facts
from skgaifman.datasets import _fetch, get_data_home, make_knowledge_base

T = TypeVar("T")

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "benchmarks" / "results"
RELEASE = "99b08a3"
METRICS = ["mrr", "hits@1", "hits@10", "neg_mean_rank"]
REGIONS = ["africa", "americas", "asia", "europe", "oceania"]


def load(name: str) -> Bunch:
    """Load a data set from the data home, downloading it if its source is known."""
    if name in _fetch.SOURCES:
        return _fetch._fetch(name, None, download_if_missing=True)
    return Bunch(**_fetch.read_splits(get_data_home() / name))


def folder(name: str) -> Path:
    """Return where a data set's files are."""
    return get_data_home() / name


def read_parts(name: str, **options: Any) -> Bunch:
    """Load a data set whose files need options of `read_facts`."""
    parts = {part: read_facts(folder(name) / f"{part}.tsv", **options) for part in _fetch.PARTS}
    return Bunch(**parts, facts=parts["train"] | parts["valid"] | parts["test"])


def run_cases(title: str, cases: dict[str, tuple[Any, ...]], apart: bool = True) -> None:
    """Measure and print the cases whose names begin as the command line's arguments do, or all."""
    for name, (function, *arguments) in cases.items():
        if name.startswith(tuple(sys.argv[1:]) or ""):
            result = resumable(f"{title}-{name}", function, *arguments, apart=apart)
            figures = (
                f"{k} {v:.4g}" if isinstance(v, float) else f"{k} {v}"
                for k, v in result.items()
                if not isinstance(v, dict)
            )
            print(f"{name}: {', '.join(figures)}", flush=True)


def compare_cases(title: str, cases: dict[str, tuple[Any, ...]], about: str) -> None:
    """Measure cases for a release and for this checkout. A function takes the checkout first."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("cases", nargs="*", help=f"how some begin, of: {', '.join(cases)}")
    parser.add_argument("--checkout", type=checkout_of, default=RELEASE, help="a folder or commit")
    options = parser.parse_args()
    for name, (function, *arguments) in cases.items():
        if name.startswith(tuple(options.cases) or ""):
            found = {
                label: resumable(f"{title}-{name}", function, of, *arguments, apart=False, of=of)
                for label, of in (("release", options.checkout), ("here", ROOT))
            }
            show_ratios(name, found)


def show_ratios(title: str, found: dict[str, Any]) -> None:
    """Print the figures of the ``release`` and of ``here``, with their ratios."""
    show(pd.DataFrame(found).eval("ratio = here / release").rename_axis(title).reset_index())


def seeded_sample(facts: KnowledgeBase, n: int | None) -> KnowledgeBase:
    """Return ``n`` of the facts, the same in every run, or all of them."""
    return facts[np.sort(np.random.default_rng(0).permutation(len(facts))[:n])]


def regions_found(model: GaifmanRanker, asked: KnowledgeBase) -> float:
    """Return the measure of the Countries sets: AUC-PR over each asked country and each region."""
    rows = [(head, relation, region) for head, relation, _ in asked for region in REGIONS]
    return average_precision_score([row in asked for row in rows], model.predict_proba(rows)[:, 1])


@cache
def warm_up() -> None:
    """Compile or load the ranker's kernels, so that no timing includes that."""
    facts = make_knowledge_base(20, random_state=0)
    GaifmanRanker(random_state=0).fit(facts).score_candidates([(*facts[0][:2], ...)])


def timed(function: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    """Return a call's result and its seconds."""
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def cpu_timed(function: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    """Return a call's result and its CPU seconds, which other work on the machine hardly moves."""
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def peak_gb() -> float:
    """Return the most memory that this process has held so far."""
    return gigabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


def gigabytes(ru_maxrss: int) -> float:
    """Convert from the system's unit of memory."""
    return ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def resumable(
    key: str, function: Callable[..., Any], *arguments: Any, apart: bool = True, of: Path = ROOT
) -> Any:
    """Return the result saved under ``key`` for the code ``of`` a checkout, or compute and save it.

    With ``apart`` it is computed in a new process, so that the peak memory is its own.
    """
    path = RESULTS / fingerprint(of) / f"{key}.json"
    if not path.exists():
        with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
            result = pool.submit(function, *arguments).result() if apart else function(*arguments)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(result, indent=1))
        print(key, "done", file=sys.stderr, flush=True)
    return json.loads(path.read_text())


def checkout_of(name: str) -> Path:
    """Return a folder that holds the package: the one named, or else an export of that commit."""
    if (Path(name) / "skgaifman" / "__init__.py").exists():
        return Path(name)
    exported = subprocess.run(["git", "archive", name, "skgaifman"], cwd=ROOT, capture_output=True)
    if exported.returncode:
        raise SystemExit(f"{name} is neither a checkout of skgaifman nor one of its commits.")
    home = RESULTS / f"checkout-{zlib.crc32(exported.stdout):08x}"
    with tarfile.open(fileobj=BytesIO(exported.stdout)) as archive:
        archive.extractall(home, filter="data")  # with its dates, so compiled kernels stay valid
    return home


def call_in(checkout: Path, module: str, function: str, *arguments: Any) -> Any:
    """Call a function of these benchmarks in a new process, with a checkout's package.

    The arguments and the result travel as JSON.
    """
    script = (
        "import importlib, json, sys\n"
        "checkout, root, module, function, arguments = json.loads(sys.argv[1])\n"
        "sys.path[0] = checkout; import skgaifman; sys.path[0] = root\n"
        "print(json.dumps(getattr(importlib.import_module(module), function)(*arguments)))"
    )
    call = json.dumps([str(checkout.resolve()), str(ROOT), module, function, arguments])
    return json.loads(
        subprocess.check_output([sys.executable, "-c", script, call]).splitlines()[-1]
    )


@cache
def fingerprint(checkout: Path) -> str:
    """Return a checksum of a checkout's code and weights, to keep its results under."""
    files = sorted(p for p in (checkout / "skgaifman").rglob("*") if p.suffix in (".py", ".npz"))
    return f"{zlib.crc32(b''.join(path.read_bytes() for path in files)):08x}"


def show(rows: Any) -> None:
    """Print rows as a table."""
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.4g}".format), end="\n\n")
