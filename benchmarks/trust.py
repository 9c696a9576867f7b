"""Whether probabilities hold, on kinds of graph that the shipped calibration never saw."""

import os
import re
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import RESULTS, load, resumable, run_cases
from benchmarks.worlds import UNSURE_WORLDS, WORLDS, hide, random_graph
from skgaifman import GaifmanRanker, KBCompletionScorer, KnowledgeBase
from skgaifman.datasets import make_knowledge_base
from skgaifman.inspection import calibration_error
from skgaifman.inspection._statistics import reliability
from skgaifman.model_selection import train_valid_test_split

#: Settings were chosen with seed 0, and the manual reports seed 1.
SEED = int(os.environ.get("SEED", 1))
SIZES = 30, 60, 120, 250, 500, 1000, 2000
COMPLETE = "umls", "kinships", "generated"
PICTURE = Path(__file__).parents[1] / "docs" / "reliability.png"


def fit(facts: KnowledgeBase) -> GaifmanRanker:
    return GaifmanRanker(random_state=SEED).fit(facts)


def noise(skew: float) -> dict[str, Any]:
    """Find the highest probability of each random graph, and the most that degrees warrant."""
    rows = []
    for n, n_relations in product((30, 100, 300, 1000, 3000, 10_000), (1, 3, 20)):
        model = fit(facts := random_graph(n, n_relations, skew, SEED))
        head, _, tail, probability = model.complete(1).iloc[0, :4]
        # How often the generator draws that pair, among a quarter more facts.
        shares = [np.mean(np.asarray(facts)[:, [0, 2]] == entity) for entity in (head, tail)]
        by_degrees = 1 - np.exp(-0.25 * n / n_relations * shares[0] * shares[1])
        rows.append((probability, by_degrees, model.beats_popularity_ is True))
    top, by_degrees, claims = np.array(rows).T
    return {
        "highest": top.max(),
        "its warrant by degrees": by_degrees[top.argmax()],
        "median": np.median(top),
        "graphs above .3": int((top > 0.3).sum()),
        "claim a pattern": int(claims.sum()),
        "graphs": len(rows),
    }


def proposals(seen: KnowledgeBase, truth: KnowledgeBase) -> pd.DataFrame:
    """Ask for twice as many facts as are hidden."""
    found = fit(seen).complete(max(2 * (len(truth) - len(seen)), 10))
    return found.assign(true=pd.Series(found.fact.isin(set(truth)), dtype=bool))


def summary(found: pd.DataFrame) -> dict[str, Any]:
    return {
        "calibration error": calibration_error(found.true, found.probability),
        "true above .9": found.true[found.probability > 0.9].mean(),
        "true above .5": found.true[found.probability > 0.5].mean(),
        "said above .5": found.probability[found.probability > 0.5].mean(),
        "rows": len(found),
        "curve": reliability(found.true, found.probability, 10).to_dict("list"),
    }


def worlds(sizes: tuple[int, ...], makers: list[Any] = WORLDS) -> dict[str, Any]:
    parts, sure = [], []
    for size, (number, make) in product(sizes, enumerate(makers)):
        for repeat in range(max(250 // size, 1)):
            rng = np.random.default_rng([SEED, size, number, repeat])
            world = make(size, rng)
            seen = hide(truth := KnowledgeBase(world.facts), rng)
            parts.append(found := proposals(seen, truth))
            likely, known = set(found.fact[found.probability >= 0.5]), set(seen)
            for relation, body in world.sure.items():
                if set(re.findall(r"(\w+)\(", body)) <= set(seen.relations):
                    given = {(head, relation, tail) for head, tail in seen.select(body)}
                    sure += [fact in likely for fact in given - known]
    return summary(pd.concat(parts)) | ({"sure facts at .5 or more": np.mean(sure)} if sure else {})


def complete_graph(name: str) -> dict[str, Any]:
    truth = (
        make_knowledge_base(1500, noise=0, random_state=SEED)
        if name == "generated"
        else load(name).facts
    )
    return summary(proposals(hide(truth, np.random.default_rng(SEED)), truth))


def both_ways() -> dict[str, float]:
    """Rank held-out edges of a random graph that stores each in both directions."""
    edges = random_graph(1000, 1, 0, SEED)
    facts, found = edges | [fact[::-1] for fact in edges], {}
    for name, keep in (("twins together", True), ("twins apart", False)):
        train, _, test = train_valid_test_split(
            facts, valid_size=0, keep_twins=keep, random_state=0
        )
        found[name] = KBCompletionScorer(facts)(fit(train), test)
    n = len(facts.entities)
    return found | {"chance": (1 / np.arange(1, n + 1)).mean()}


CASES: dict[str, tuple[Any, ...]] = {
    "even noise": (noise, 0),
    "skewed noise": (noise, 0.8),
    "worlds of 30 to 120": (worlds, SIZES[:3]),
    "worlds of 250 to 2,000": (worlds, SIZES[3:]),
    "worlds with no sure rule": (worlds, SIZES, UNSURE_WORLDS),
    **{name: (complete_graph, name) for name in COMPLETE},
    "both ways": (both_ways,),
}


def draw(curves: dict[str, dict[str, list[float]]]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(2.3 * len(curves), 2.7), layout="constrained")
    for axes, (name, curve) in zip(
        figure.subplots(1, len(curves), sharey=True), curves.items(), strict=True
    ):
        axes.plot([0, 1], [0, 1], color="0.7", linewidth=1)
        axes.scatter(curve["predicted"], curve["true"], 6 * np.sqrt(curve["size"]), alpha=0.8)
        axes.set(title=name, xlabel="Probability", aspect="equal")
    figure.axes[0].set_ylabel("Share that is true")
    figure.savefig(PICTURE, dpi=90)


if __name__ == "__main__":
    run_cases(f"trust-{SEED}", CASES, apart=False)
    drawn = [name for name in CASES if name.startswith(("worlds", *COMPLETE))]
    if all((RESULTS / f"trust-{SEED}-{name}.json").exists() for name in drawn):
        draw({name: resumable(f"trust-{SEED}-{name}", *CASES[name])["curve"] for name in drawn})
