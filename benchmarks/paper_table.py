"""Table 2 of Niepert (2016), row by row, beside the paper's figures."""

import argparse
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import METRICS, load, peak_gb, resumable, seeded_sample, show, timed
from skgaifman import GaifmanClassifier, KBCompletionScorer

#: n_samples, k, w and n_negatives.
ROWS = [(1, None, 1, 5), (1, 20, 1, 2), (1, 20, 5, 25), (2, 20, 5, 25), (3, 20, 5, 25)]
#: Mean rank / Hits@10 / Hits@1 for each of those rows.
PAPER = {
    "wn18": ["298/93.9/75.8", "357/88.1/66.8", "392/93.6/76.4", "378/93.9/76.7", "352/93.9/76.1"],
    "fb15k": ["124/78.1/59.8", "114/79.2/60.1", "97/82.1/65.6", "84/83.4/68.5", "75/84.2/69.2"],
}
TEST_FACTS = {"wn18": None, "fb15k": 2000}


def measure(name: str, k: int | None, w: int, n_negatives: int) -> dict[str, Any]:
    """Fit once, and rank for each row of the table that shares the fit."""
    data = load(name)
    test = seeded_sample(data.test, TEST_FACTS[name])
    rows = data.train
    if (k, w, n_negatives) != ROWS[-1][1:]:
        # Relations are fitted apart, so leaving out those with no test fact changes no rank.
        rows = rows[pd.Series(np.asarray(rows)[:, 1]).isin(test.relations).to_numpy()]
    model = GaifmanClassifier(
        features="paper",
        k=k,
        w=w,
        n_negatives=n_negatives,
        background=data.train,
        n_jobs=2,
        random_state=0,
    )
    _, fit_seconds = timed(model.fit, rows)
    scorer, results = KBCompletionScorer(data.facts, metric=METRICS), {}
    for n_samples in [row[0] for row in reversed(ROWS) if row[1:] == (k, w, n_negatives)]:
        values, seconds = timed(scorer, model.set_params(n_samples=n_samples), test)
        costs = {"fit s": fit_seconds, "rank s": seconds, "peak GB": peak_gb()}
        results[str(n_samples)] = {"metrics": values, "relations": len(model.relations_), **costs}
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(PAPER), help="wn18, fb15k or both")
    for name in parser.parse_args().names:
        table = []
        for row, paper in reversed(list(zip(ROWS, PAPER[name], strict=True))):
            key = "-".join(map(str, ["paper", name, *row[1:]]))
            result = resumable(key, measure, name, *row[1:])[str(row[0])]
            m = result.pop("metrics")
            ours = f"{-m['neg_mean_rank']:.0f}/{100 * m['hits@10']:.1f}/{100 * m['hits@1']:.1f}"
            table.insert(0, {name: row, "paper": paper, "here": ours, **result})
        show(table)


if __name__ == "__main__":
    main()
