"""What each group of evidence is worth to a base model that starts from nothing."""

import re
from types import SimpleNamespace
from typing import Any

import numpy as np

from benchmarks.common import load, run_cases
from skgaifman import GaifmanRanker, KBCompletionScorer
from skgaifman._models.ranking import _reranker, _training
from skgaifman._models.ranking._reranker import Reranker
from skgaifman.evidence.structure._columns import GROUPS
from skgaifman.nn import ListwiseNet

VALID_FACTS = 2000
#: The blend mixes all groups, so every row but the first is without it.
ROWS = {
    "all": [],
    "no blend": ["blend"],
    **{f"no blend, no {group}": ["blend", group] for group in GROUPS if group != "blend"},
}


def measure(name: str) -> dict[str, float]:
    """Gather the evidence once, and fit one net for each row. The shortlists stay the same."""
    data, rerankers = load(name), {}

    def fit_all(net: ListwiseNet, lists: Any, columns: tuple[str, ...], *rest: Any) -> Reranker:
        for title, groups in ROWS.items():
            dropped = {column for group in groups for column in GROUPS[group]}
            kept = [re.findall(r"\w+", column)[-1] not in dropped for column in columns]
            own = lists._replace(inputs=lists.inputs.compress(kept, axis=2))
            names = tuple(np.compress(kept, columns).tolist())
            rerankers[title] = _reranker.fit_reranker(net, own, names, *rest)
        return rerankers["all"]

    # This process is the benchmark's own.
    _reranker.N_NETS, _training.fit_reranker = 1, fit_all
    model = GaifmanRanker(ListwiseNet(), text=False, n_jobs=2, random_state=0).fit(data.train)
    blend = SimpleNamespace(score_rows=lambda X, role: X[:, 0])
    rerankers["blend alone"] = Reranker(("log(blend)",), [blend], np.float32(0), np.float32(1))
    scorer, results = KBCompletionScorer(data.facts, max_facts=VALID_FACTS), {}
    for title, reranker in rerankers.items():
        model._nets["binary"] = model._nets["binary"]._replace(reranker=reranker)
        results[title] = scorer(model, data.valid)
    return results


if __name__ == "__main__":
    run_cases("ablation", {name: (measure, name) for name in ("codex-s", "kinships")})
