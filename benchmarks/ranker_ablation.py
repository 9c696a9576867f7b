"""What each group of evidence is worth to the ranker's base model, on validation facts."""

import argparse
import re
from typing import Any

import numpy as np

from benchmarks.common import load, resumable, seeded_sample, show
from skgaifman import GaifmanRanker, KBCompletionScorer
from skgaifman._utils.parallel import run_tasks
from skgaifman.evidence.structure._columns import GROUPS, INPUTS
from skgaifman.nn import ListwiseNet
from skgaifman.ranking import _reranker, _training
from skgaifman.ranking._lists import RankingLists
from skgaifman.ranking._platt import PlattScaler
from skgaifman.ranking._reranker import Reranker

VALID_FACTS = 2000
#: The blend mixes all groups, so every row but the first is without it.
ROWS = {
    "all": [],
    "no blend": ["blend"],
    **{f"no blend, no {group}": ["blend", group] for group in GROUPS if group != "blend"},
}


def measure(name: str) -> dict[str, float]:
    """Gather the evidence once, and fit one net for each row. The shortlists stay the same."""
    data, judges = load(name), {}

    def fit_without(
        groups: list[str], net: ListwiseNet, examples: RankingLists, *rest: Any
    ) -> Reranker:
        dropped = {column for group in groups for column in GROUPS[group]}
        kept = np.array([re.findall(r"\w+", name)[-1] not in dropped for name in INPUTS])
        reranker = _reranker.fit_reranker(
            net, examples._replace(inputs=examples.inputs * kept), *rest
        )
        return reranker._replace(scale=np.where(kept, reranker.scale, np.inf))

    def fit_all(*arguments: Any) -> Reranker:
        tasks = [(groups, *arguments) for groups in ROWS.values()]
        judges.update(zip(ROWS, run_tasks(fit_without, tasks, n_jobs=2), strict=True))
        return judges["all"]

    # This process is the benchmark's own. Calibration is monotone, and so changes no rank.
    _reranker.N_NETS, _training.fit_reranker = 1, fit_all
    _training.calibrate_candidates = lambda *_: PlattScaler(0.1, 0)
    model = GaifmanRanker(n_jobs=2, random_state=0).fit(data.train)
    scorer, valid = KBCompletionScorer(data.facts), seeded_sample(data.valid, VALID_FACTS)
    results = {}
    for title, reranker in {**judges, "blend alone": Reranker.untrained(INPUTS)}.items():
        model._rerankers["binary"] = model._rerankers["binary"]._replace(reranker=reranker)
        results[title] = scorer(model, valid)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["codex-s", "kinships"])
    results = {
        name: resumable(f"ablation-{name}", measure, name) for name in parser.parse_args().names
    }
    titles = next(iter(results.values()))
    show({"evidence": title, **{name: r[title] for name, r in results.items()}} for title in titles)


if __name__ == "__main__":
    main()
