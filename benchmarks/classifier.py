"""Filtered MRR of the Pipeline and of the classifier with default settings, beside the ranker's."""

import argparse
import warnings
from typing import Any

from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline

import skgaifman
from benchmarks.common import cpu_timed, load, resumable, seeded_sample, show, warm_up
from skgaifman import GaifmanClassifier, GaifmanRanker, GaifmanTransformer, KBCompletionScorer

#: How many test facts the Pipeline ranks. It scores every entity for each.
SETS = {
    "umls": None,
    "WN18RR_v1": None,
    "fb237_v1_ind": None,
    "codex-s": 500,
    "nell23k": 500,
    "wn18rr": 0,
}
METHODS = "ranker", "classifier", "pipeline"


def fit(method: str, facts: Any) -> Any:
    if method == "ranker":
        return GaifmanRanker(text=False, random_state=0).fit(facts)
    if method == "classifier":
        return GaifmanClassifier(LogisticRegression(), random_state=0).fit(facts)
    steps = make_pipeline(GaifmanTransformer(random_state=0), MLPClassifier(random_state=0))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return steps.fit(*skgaifman.add_negatives(facts, random_state=0))


def measure(name: str, method: str, part: str) -> dict[str, Any]:
    """An ``_ind`` graph is asked through ``with_facts``, after a fit on its namesake."""
    warm_up()
    model, fit_seconds = cpu_timed(fit, method, load(name.removesuffix("_ind")).train)
    data = load(name)
    if name.endswith("_ind"):
        model = skgaifman.with_facts(model, data.train)
    scorer, found = KBCompletionScorer(data.facts), {"fit s": fit_seconds}
    if method != "pipeline":
        found["mrr"], found["rank s"] = cpu_timed(scorer, model, data[part])
    if SETS[name] != 0:
        sample = seeded_sample(data[part], SETS[name])
        found["mrr of the sample"], found["sample s"] = cpu_timed(scorer, model, sample)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS), help=", ".join(SETS))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--part", choices=["valid", "test"], default="test")
    options = parser.parse_args()
    for name in options.sets:
        methods = [m for m in options.methods if m != "pipeline" or SETS[name] != 0]
        runs = [(name, method, options.part) for method in methods]
        show(
            {"set": name, "method": run[1]}
            | resumable(f"classifier-{'-'.join(run)}", measure, *run, apart=False)
            for run in runs
        )


if __name__ == "__main__":
    main()
