"""The figures of the neurosymbolic methods, seed by seed, and then their means.

    python -m benchmarks.neurosymbolic [CASE...]

PART=valid scores the validation sets, on which all choices were made.
"""

import io
import os
import runpy
import sys
import time
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path

import pandas as pd
from sklearn.metrics import average_precision_score
from threadpoolctl import threadpool_limits

from benchmarks.common import load, resumable
from skgaifman.baselines import compare
from skgaifman.neurosymbolic import NeuralTheoremProver, RecursiveReasoningNetwork
from skgaifman.neurosymbolic._prover import TEMPLATES
from training.worlds.family_trees import KINSHIP, entailment_scores, make_families

PART = os.environ.get("PART", "test")
EXAMPLES = Path(__file__).parents[1] / "examples" / "neurosymbolic"
REGIONS = ["africa", "americas", "asia", "europe", "oceania"]
TRANSITIVE = "locatedin(A, B) :- locatedin(A, C), locatedin(C, B)."


@cache
def example(name: str) -> dict:
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


def link_prediction(seed: int, name: str, method: str) -> dict:
    data = load(name)
    options = {"known_facts": data.facts, "max_facts": 1000, "random_state": seed}
    return {"mrr": compare(data.train, data[PART], [method], **options)["mrr"][0]}


def countries(seed: int, task: str) -> dict:
    """As in the paper, the third task also gets a template of three atoms."""
    data = load(f"countries_{task}")
    longer = "p(A, B) :- q(A, C), r(C, D), s(D, B)." if task == "s3" else ""
    model = NeuralTheoremProver(TEMPLATES + longer, random_state=seed).fit(data.train)
    rows = [(country, r, region) for country, r, _ in data[PART] for region in REGIONS]
    y, scores = [row in data[PART] for row in rows], model.predict_proba(rows)[:, 1]
    best = next(rule for rule in model.rules_["rule"] if rule.startswith("locatedin"))
    return {"auc_pr": average_precision_score(y, scores), "transitive": best == TRANSITIVE}


def families(seed: int) -> dict:
    model = RecursiveReasoningNetwork(rules=KINSHIP, random_state=seed)
    return entailment_scores(
        model.fit(make_families(100, 2 * seed)), make_families(30, 2 * seed + 1)
    )


def program(seed: int, task: str, noise: float) -> dict:
    return {"exact": example("differentiable_ilp")["learn"](task, seed, noise)[1]}


def run_example(seed: int, name: str) -> dict:
    return example(name)["main"](seed)


def measure(function, *arguments) -> dict:
    start = time.process_time()
    with threadpool_limits(1), redirect_stdout(io.StringIO()):
        found = function(*arguments)
    return {k: float(v) for k, v in found.items()} | {"cpu_seconds": time.process_time() - start}


METHODS = "ntp", "rrn", "ltn", "complex", "rules", "popularity"
OTHER_EXAMPLES = sorted({path.stem for path in EXAMPLES.glob("*.py")} - {"differentiable_ilp"})
#: The number of seeds, the function and its other arguments.
CASES = {
    **{name: (3, run_example, name) for name in OTHER_EXAMPLES},
    **{name: (10, run_example, name) for name in ("adversarial_sets", "rule_autoencoder")},
    "families": (3, families),
    **{f"nations-{method}": (3, link_prediction, "nations", method) for method in METHODS},
    **{f"countries-{task}": (3, countries, task) for task in ("s1", "s2", "s3")},
    **{
        f"ilp-{task}-{noise}": (10, program, task, noise)
        for task in ("even", "on_cycle", "multiple_of_three")
        for noise in (0.0, 0.1)
    },
    **{
        f"{name}-{method}": (1, link_prediction, name, method)
        for name in ("umls", "kinships")
        for method in METHODS
    },
}

if __name__ == "__main__":
    # So that no timing includes an import or the compilation of a kernel.
    tiny = [(n, "next", n + 1) for n in range(9)]
    NeuralTheoremProver(n_steps=1).fit(tiny)
    compare(tiny[1:], tiny[:1], ["rules", "complex"])
    chosen = {
        name: case for name, case in CASES.items() if name.startswith(tuple(sys.argv[1:]) or "")
    }
    results: dict[str, list[dict]] = {name: [] for name in chosen}
    for seed in range(max(n_seeds for n_seeds, *_ in chosen.values())):
        for name, (n_seeds, function, *arguments) in chosen.items():
            if seed < n_seeds:
                key = f"neurosymbolic-{PART}-{name}-{seed}"
                results[name].append(
                    resumable(key, measure, function, seed, *arguments, apart=False)
                )
    for name, rows in results.items():
        print(name, pd.DataFrame(rows).agg(["mean", "min", "max"]).round(3), sep="\n", end="\n\n")
