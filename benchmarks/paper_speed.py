"""The classifier's scoring rate on one core, against plain Python, its own net, and ``k``."""

import random
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.common import load, resumable, seeded_sample, show
from skgaifman import GaifmanClassifier, GaifmanTransformer, KnowledgeBase
from skgaifman.nn import GaifmanNet

N_PATTERNS = 20
#: Plain Python gets a random part of each pattern's candidates.
PLAIN_CANDIDATES = 1000
KS = [5, 10, 20, 50, 100, None]
REPEATS = 2


class PlainPython:
    """The paper's sampling and features for pairs, written with care in dicts and sets."""

    def __init__(self, facts: KnowledgeBase) -> None:
        self.links: dict[Any, dict[Any, set[int]]] = defaultdict(dict)
        codes = {relation: code for code, relation in enumerate(facts.relations)}
        for head, relation, tail in facts:
            self.links[head].setdefault(tail, set()).add(2 * codes[relation])
            self.links[tail].setdefault(head, set()).add(2 * codes[relation] + 1)
        self.neighbors = {e: [x for x in links if x != e] for e, links in self.links.items()}
        self.rng = random.Random(0)

    def sample(self, pair: tuple[Any, Any], k: int) -> set[Any]:
        chosen, pools = set(pair), [self.neighbors[entity] for entity in pair]
        for pool in pools:
            chosen.update(pool if len(pool) < k // 2 else self.rng.sample(pool, k // 2 - 1))
        if len(chosen) < k and max(map(len, pools)) >= k // 2:
            rest = list(set().union(*pools) - chosen)
            chosen.update(self.rng.sample(rest, min(k - len(chosen), len(rest))))
        return chosen

    def features(self, pair: tuple[Any, Any], k: int) -> set[int]:
        first, second = self.links[pair[0]], self.links[pair[1]]
        columns = {4 * role for role in first.get(pair[1], ())}
        for x in self.sample(pair, k):
            out, back = first.get(x, ()), second.get(x, ())
            for role in out:
                columns.add(4 * role + 1)
                if role ^ 1 in back:
                    columns.add(4 * role + 3)
            for role in back:
                columns.add(4 * role + 2)
        return columns


def cpu_seconds(job: Callable[..., Any], *arguments: Any) -> float:
    """Time a job by the processor time of all threads, so that its rate is that of one core."""
    start = time.process_time()
    job(*arguments)
    return time.process_time() - start


def measure(name: str) -> dict[str, Any]:
    data = load(name)
    test = seeded_sample(data.test, N_PATTERNS)
    patterns = [(h, r, ...) if i % 2 else (..., r, t) for i, (h, r, t) in enumerate(test)]
    relations = set(test.relations)
    rows = [fact for fact in data.train if fact[1] in relations]
    # A brief training will do: a net's speed depends on its shape alone.
    model = GaifmanClassifier(
        GaifmanNet(max_epochs=1),
        features="paper",
        w=1,
        n_negatives=5,
        n_samples=1,
        background=data.train,
        n_jobs=2,
        random_state=0,
    )
    model.fit(rows).set_params(n_jobs=1).score_candidates(patterns[:1])
    n_tuples = len(patterns) * len(model.entities_)

    rng = np.random.default_rng(0)
    filled = [
        [
            tuple(c if x is ... else x for x in pattern)
            for c in rng.choice(model.entities_, PLAIN_CANDIDATES)
        ]
        for pattern in patterns
    ]
    plain, pairs = PlainPython(data.train), [(h, t) for part in filled for h, _, t in part]
    transformer = GaifmanTransformer(features="paper", random_state=0).fit(data.train)
    columns = {formula: at for at, formula in enumerate(transformer.get_feature_names_out())}
    inputs = []
    for (_, relation, _), part in zip(patterns, filled, strict=True):
        X = transformer.transform(part)[:, [columns[f] for f in model.formulas(relation)]]
        inputs.append((model.estimators_[relation], sparse.vstack([X] * 10, format="csr")))

    # Interleaved, and the best of each, so that a busy moment does not skew a ratio.
    jobs = {
        "plain Python": (lambda: [len(plain.features(pair, 20)) for pair in pairs], len(pairs)),
        "net alone": (lambda: [net.predict_proba(X) for net, X in inputs], 10 * len(pairs)),
        "skgaifman": (lambda: model.score_candidates(patterns), n_tuples),
    }
    rates = dict.fromkeys(jobs, 0.0)
    for _ in range(REPEATS):
        for title, (job, n) in jobs.items():
            rates[title] = max(rates[title], n / cpu_seconds(job))

    by_k = {}
    for k in KS:
        model.set_params(k=k, n_jobs=2).fit(rows).set_params(n_jobs=1)
        by_k[f"k={k}"] = n_tuples / cpu_seconds(model.score_candidates, patterns)
    return {"rates": rates, "by_k": by_k}


def main() -> None:
    results = {name: resumable(f"speed-{name}", measure, name) for name in ("wn18", "fb15k")}
    print("Tuples a second at k=20, and skgaifman's rate as a multiple of each:")
    show(
        {"set": name, "what": what, "rate": round(rate), "multiple": r["rates"]["skgaifman"] / rate}
        for name, r in results.items()
        for what, rate in r["rates"].items()
    )
    print("The rate against k, as a multiple of that at k=20:")
    show(
        {"set": name, **{k: rate / r["by_k"]["k=20"] for k, rate in r["by_k"].items()}}
        for name, r in results.items()
    )


if __name__ == "__main__":
    main()
