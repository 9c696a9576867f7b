"""How right `complete` is, and how well hard negatives are told from facts.

python -m benchmarks.completion [CASE...]
"""

import numpy as np
from sklearn.utils import Bunch

from benchmarks.common import folder, load, run_cases, timed
from skgaifman import GaifmanRanker, KnowledgeBase, read_facts
from skgaifman.datasets import make_knowledge_base
from skgaifman.inspection import calibration_error
from skgaifman.model_selection import train_valid_test_split


def data_of(name: str) -> Bunch:
    if name != "generated":
        return load(name)
    facts = make_knowledge_base(1500, noise=0, random_state=0)
    return Bunch(facts=facts, train=train_valid_test_split(facts, random_state=0)[0])


def ranker() -> GaifmanRanker:
    return GaifmanRanker(n_jobs=-1, random_state=0)


def complete(name: str, top: int, is_told: bool = False) -> dict:
    data = data_of(name)
    missing = 1 - len(data.train) / len(data.facts)
    model = ranker().set_params(missing_share=missing if is_told else "auto").fit(data.train)
    found, seconds = timed(model.complete, 3000)
    right = np.array([fact in data.facts for fact in found.fact])
    return {
        f"right of the top {top}": right[:top].mean(),
        "calibration error": calibration_error(right, found.probability),
        "missing share": missing,
        "estimated": model.missing_share_,
        "seconds": seconds,
    }


def best_threshold(scores: np.ndarray, truth: np.ndarray) -> float:
    edges = np.unique(np.append(scores, [0, 1]))
    cuts = np.sqrt(edges[:-1] * edges[1:])
    right = ((scores > cuts[:, None]) == truth).sum(axis=1)
    return float(np.median(cuts[right == right.max()]))


def hard_negatives() -> dict:
    """Choose a threshold for each relation on valid, as CoDEx's own evaluation does."""
    data = load("codex-s")
    model, parts = ranker().fit(data.train), {}
    for part in ("valid", "test"):
        false: KnowledgeBase = read_facts(folder("codex-s") / f"{part}_negatives.tsv")
        rows = np.vstack([data[part], false])
        truth = np.arange(len(rows)) < len(data[part])
        parts[part] = rows[:, 1], model.predict_proba(rows)[:, 1], truth
    relations, scores, truth = parts["valid"]
    overall = best_threshold(scores, truth)
    cuts = {
        r: best_threshold(scores[relations == r], truth[relations == r]) for r in set(relations)
    }
    relations, scores, truth = parts["test"]
    return {
        "accuracy": np.mean((scores > [cuts.get(r, overall) for r in relations]) == truth),
        "with one threshold": np.mean((scores > overall) == truth),
    }


if __name__ == "__main__":
    tops = {"umls": 300, "kinships": 500, "generated": 500}
    cases = {f"complete-{name}": (complete, name, top) for name, top in tops.items()}
    cases["complete-generated-told"] = (complete, "generated", 500, True)
    cases["hard-negatives"] = (hard_negatives,)
    run_cases("completion", cases)
