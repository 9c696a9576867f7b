"""CPU seconds and peak memory from a file to a saved model, on generated graphs of growing size.

python -m benchmarks.scale [CASE...]
"""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import RESULTS, cpu_timed, peak_gb, resumable, run_cases, warm_up
from skgaifman import GaifmanRanker, KBCompletionScorer, KnowledgeBase, read_facts, save
from skgaifman._graph import table_of
from skgaifman._graph._graph import Graph
from skgaifman.datasets import make_knowledge_base
from skgaifman.io._writing import write_parts

FACTS_PER_PERSON = 6.95
N_TEST = 300
N_RELATIONS = 10_000


def write_graph(n_facts: int) -> str:
    facts = make_knowledge_base(round(n_facts / FACTS_PER_PERSON), random_state=0)  # shuffled
    (home := RESULTS / f"scale-{n_facts}").mkdir(parents=True, exist_ok=True)
    write_parts({home / "train.tsv": facts[N_TEST:], home / "test.tsv": facts[:N_TEST]})
    return home.name


def index(facts: KnowledgeBase) -> int:
    """Build both indexes, as `fit` does for itself, and return the greatest degree."""
    graph = Graph(table_of(facts))
    _ = graph.index
    return int(graph.adjacency.degrees.max())


def measure(n_facts: int) -> dict:
    home = RESULTS / resumable(f"scale-file-{n_facts}", write_graph, n_facts)
    warm_up()
    found = {"idle GB": peak_gb()}

    def step(name, function, *arguments):
        result, found[f"{name} s"] = cpu_timed(function, *arguments)
        found[f"{name} GB"] = peak_gb()
        return result

    train, test = step("read", read_facts, home / "train.tsv"), read_facts(home / "test.tsv")
    found |= {"facts": len(train), "entities": len(train.entities)}
    found["greatest degree"] = step("index", index, train)
    model = step("fit", GaifmanRanker(random_state=0).fit, train)
    patterns = [(head, relation, ...) for head, relation, _ in test]
    patterns += [(..., relation, tail) for _, relation, tail in test]
    seconds = [cpu_timed(model.rank, pattern)[1] for pattern in patterns]
    found |= {
        "rank ms": 1000 * np.median(seconds),
        "slowest 1% ms": 1000 * np.quantile(seconds, 0.99),
    }
    with tempfile.TemporaryDirectory() as folder:
        step("save", save, model, path := Path(folder) / "model.gaifman")
        found["file MB"] = path.stat().st_size / 1e6
    return found | {"mrr": KBCompletionScorer(train | test)(model, test)}


def many_relations() -> dict:
    """Pairs of inverse relations, of 20 facts each, among 50,000 entities."""
    pairs = np.random.default_rng(0).integers(50_000, size=(N_RELATIONS // 2, 20, 2)).tolist()
    facts = [(a, f"r{n}", b) for n, some in enumerate(pairs) for a, b in some]
    facts += [(b, f"inverse of {relation}", a) for a, relation, b in facts]
    test = facts[:: len(facts) // N_TEST * 2 + 1][: N_TEST // 4]
    train = KnowledgeBase(sorted(set(facts) - set(test)))
    warm_up()
    model, seconds = cpu_timed(GaifmanRanker(random_state=0).fit, train)
    found = {"relations": len(train.relations), "fit s": seconds, "fit GB": peak_gb()}
    return found | {"mrr": KBCompletionScorer(facts)(model, test)}


if __name__ == "__main__":
    sizes = {"small": 10**5, "medium": 10**6, "large": 10**7}
    cases = {name: (measure, n) for name, n in sizes.items()}
    run_cases("scale", cases | {"relations": (many_relations,)})
