"""What names and descriptions add to the ranker, what they cost, and finding duplicates."""

import os
import time
from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score

from benchmarks.common import folder, load, run_cases, warm_up
from skgaifman import GaifmanRanker, KBCompletionScorer, KnowledgeBase, SentenceEncoder
from skgaifman._graph import graph_of
from skgaifman._tasks import find_duplicates
from skgaifman._tasks.duplicates._pairs import describe_pairs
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


def split_entities(facts: KnowledgeBase, share: float) -> tuple[KnowledgeBase, set[frozenset[str]]]:
    """Move half of the facts of some entities to a copy, whose name is misspelt or shortened."""
    rng, rows = np.random.default_rng(int(PART == "test")), np.asarray(facts).copy()
    able = facts.entities[graph_of(facts).adjacency.degrees[:-1] > 1]
    pairs, taken = set(), set(facts.entities)
    for entity in rng.choice(able, int(share * len(facts.entities)), replace=False):
        *kind, name = entity.split("_", 2)
        words, at = name.split("_"), rng.integers(len(name))
        misspelt = name[:at] + rng.choice(["", *"aeiounrst"]) + name[at + 1 :]
        shortened = ["_".join([words[0][:1], *words[1:]]), "_".join(words[:-1])][rng.integers(2)]
        shortened = shortened if len(words) > 1 else name[: max(len(name) * 2 // 3, 3)]
        copy = "_".join([*kind, misspelt if rng.random() < 0.5 else shortened])
        if copy not in taken:
            places = rng.permutation(np.argwhere(rows == entity))
            rows[tuple(places[: len(places) // 2].T)] = copy
            pairs.add(frozenset([entity, copy]))
            taken.add(copy)
    return KnowledgeBase(rows), pairs


def duplicates() -> dict[str, Any]:
    """Each way lists as many pairs as were planted, so its precision is its recall."""
    facts, planted = split_entities(load("nell23k").train, 0.05)
    start = time.process_time()
    found = find_duplicates(graph_of(facts), 20 * len(planted))
    seconds, (pairs, features) = time.process_time() - start, describe_pairs(graph_of(facts))
    is_true = np.array([frozenset(pair) in planted for pair in facts.entities[pairs]])
    own = np.array([frozenset(pair) in planted for pair in found.to_numpy()[:, :2]])
    ways = {
        "duplicates": (own, found.probability.to_numpy()),
        "names": (is_true, features.spelling.to_numpy()),
        "neighbours": (is_true, (features.neighbors + features.traits).to_numpy()),
    }
    figures: dict[str, Any] = {"planted": len(planted), "CPU s": seconds}
    for way, (y, scores) in ways.items():
        figures[way] = y[np.argsort(-scores, kind="stable")[: len(planted)]].mean()
        figures[f"{way} AP"] = average_precision_score(y, scores) * y.sum() / len(planted)
    likely = own[found.probability >= 0.5]
    return figures | {"precision at .5": likely.mean(), "recall at .5": likely.sum() / len(planted)}


if __name__ == "__main__":
    hows = {
        "wn18rr": ("none", "words", "encoder", "shuffled"),
        "nell23k": ("none", "words", "shuffled"),
        "fb15k-237": ("words",),
    }
    cases = {f"{name}-{how}": (accuracy, name, how) for name, some in hows.items() for how in some}
    run_cases(f"text-{PART}", cases | {"growth": (growth,), "duplicates": (duplicates,)})
