"""What names and descriptions add to the ranker, and what they cost."""

import os
import time
from typing import Any

import numpy as np

from benchmarks.common import folder, load, run_cases, warm_up
from skgaifman import GaifmanRanker, KBCompletionScorer, KnowledgeBase, SentenceEncoder
from skgaifman.datasets import make_knowledge_base

PART = os.environ.get("PART", "test")
FILES = {"wn18rr": "entity_texts.tsv", "fb15k-237": "entity_labels.tsv"}


def accuracy(name: str, how: str) -> dict[str, Any]:
    """Rank a whole part. Times are CPU seconds, with the encoder's vectors cached."""
    warm_up()
    data, texts = load(name), None
    if name in FILES and how != "none":
        lines = (folder(name) / FILES[name]).read_text("utf-8").splitlines()
        texts = dict(line.split("\t") for line in lines)
    if how == "shuffled":
        texts = texts or {entity: entity for entity in data.train.entities}
        order = np.random.default_rng(0).permutation(list(texts.values())).tolist()
        texts = dict(zip(texts, order, strict=True))
    text = {"none": False, "encoder": SentenceEncoder()}.get(how, "auto")
    train, start = KnowledgeBase(data.train, texts=texts), time.process_time()
    ranks = KBCompletionScorer(data.facts).ranks(
        GaifmanRanker(text=text, random_state=0).fit(train), data[PART]
    )
    seconds, seen = time.process_time() - start, set(train.entities)
    is_new = ranks.fact.map(lambda fact: fact[0] not in seen or fact[2] not in seen)
    return {
        "mrr": (1 / ranks["rank"]).mean(),
        "hits@10": (ranks["rank"] <= 10).mean(),
        "facts with an unseen entity": int(is_new.sum() // 2),
        "their mrr": (1 / ranks["rank"][is_new]).mean(),
        "CPU s": seconds,
    }


def growth() -> dict[str, float]:
    """Time a query beside ten times as many entities, all with words as labels."""
    found = {}
    for n in (4000, 40_000):
        facts = make_knowledge_base(n, random_state=0)
        model = GaifmanRanker(tune=False, random_state=0).fit(facts)
        patterns = [(*fact[:2], ...) for fact in facts[:: len(facts) // 200]]
        model.rank(patterns[0])
        start = time.process_time()
        for pattern in patterns:
            model.rank(pattern)
        found[f"ms at {len(facts.entities)}"] = 1000 * (time.process_time() - start) / len(patterns)
    small, large = found.values()
    return found | {"ratio": large / small}


if __name__ == "__main__":
    hows = {
        "wn18rr": ("none", "words", "encoder", "shuffled"),
        "nell23k": ("none", "words", "shuffled"),
        "fb15k-237": ("words",),
    }
    cases = {f"{name}-{how}": (accuracy, name, how) for name, some in hows.items() for how in some}
    run_cases(f"text-{PART}", cases | {"growth": (growth,)})
