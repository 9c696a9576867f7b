"""The curator's loop: the reasons, and what a reviewer gains from feedback.

python -m benchmarks.curation [CASE...]
"""

import re
import time

import numpy as np

from benchmarks.common import run_cases, warm_up
from skgaifman import GaifmanRanker, KnowledgeBase
from skgaifman._models import scorer_of
from skgaifman._tasks import Review
from skgaifman.datasets import make_knowledge_base
from training.worlds import WORLDS, hide, misleading_world

SCENARIOS = {make.__name__: make for make in WORLDS}


def fit(facts: KnowledgeBase, seed: int = 0) -> GaifmanRanker:
    return GaifmanRanker(random_state=seed).fit(facts)


def tell(model: GaifmanRanker, fact: tuple, is_true: bool) -> GaifmanRanker:
    return model.with_feedback([fact], [int(is_true)])


def joins_ends(fact: tuple, witnesses: list[tuple], graph: KnowledgeBase) -> bool:
    """Follow a chain of known facts from a fact's head, and tell whether it ends at the tail."""
    here = fact[0]
    for head, relation, tail in witnesses:
        if here not in (head, tail) or (head, relation, tail) not in graph:
            return False
        here = tail if here == head else head
    return here == fact[2] and bool(witnesses)


def chain_of(reason: str) -> list[tuple]:
    """Read the facts that a reason starts with."""
    found = re.findall(r"(?:^| & )(\w+)\(([^,]+), ([^)]+)\)", reason.partition(" [")[0])
    return [(head, relation, tail) for relation, head, tail in found]


def reasons(name: str, n_facts: int = 2000, seed: int = 0) -> dict:
    """A path supports a proposal if `select` finds it by a rule of PCA confidence .1 or more."""
    rng = np.random.default_rng(seed)
    truth = make_knowledge_base(n_facts // 7, random_state=seed) if name == "people" else None
    known = hide(truth or KnowledgeBase(SCENARIOS[name](n_facts, rng).facts), rng).observed
    model = fit(known, seed)
    found, rules = model.complete(100), model.rules(per_relation=10)
    rules = rules[(rules.pca_confidence >= 0.1) & rules.relation.isin(found.relation)]
    predicted = {(h, r.relation, t) for r in rules.itertuples() for h, t in known.select(r.body)}
    joined = np.array([joins_ends(r.fact, chain_of(r.reason), known) for r in found.itertuples()])
    is_supported = found.fact.isin(predicted).to_numpy()
    return {
        "supported by a path": int(is_supported.sum()),
        "of those, joined": joined[is_supported].mean(),
        "of all, joined": joined.mean(),
    }


def reviewer(n_people: int, seed: int, n_verdicts: int) -> dict:
    known, truth = misleading_world(n_people, seed)
    model = plain = fit(known, seed)
    review, asked, start = Review(model, scorer_of, tell, suspects=False), [], time.process_time()
    while len(asked) < n_verdicts and (question := review.next()):
        review.answer(question, question.fact in truth)
        asked.append(question.fact)
    seconds, rejected = time.process_time() - start, {fact for fact in asked if fact not in truth}
    # This reviewer adds the accepted facts and searches as often, but the model learns nothing.
    seen: list[tuple] = []
    while len(seen) < n_verdicts:
        found = plain.complete(25 + sum(fact not in truth for fact in seen)).fact
        seen += [fact for fact in found if fact not in seen][:25]
        plain = model.with_facts(known | [fact for fact in seen if fact in truth])
    return {
        "true with feedback": sum(fact in truth for fact in asked),
        "without": sum(fact in truth for fact in model.complete(n_verdicts).fact),
        "without, but adding them": sum(fact in truth for fact in seen[:n_verdicts]),
        "asked twice": len(asked) - len(set(asked)),
        "rejected that return": len(rejected & set(review.model.complete(300).fact)),
        "CPU seconds a verdict": seconds / len(asked),
    }


def feedback_speed() -> dict:
    """Time `with_feedback`, and then the first scores, which is when the verdicts are fitted."""
    warm_up()
    known, truth = misleading_world(1400, 0)
    model = GaifmanRanker(tune=False, random_state=0).fit(known)
    proposed, found = list(model.complete(200).fact), {"facts": len(known)}
    one_of_each = list({fact[1]: fact for fact in known}.values())
    for n in (1, 200):
        y, start = [int(fact in truth) for fact in proposed[:n]], time.process_time()
        told = model.with_feedback(proposed[:n], y)
        found[f"CPU seconds for {n}"] = time.process_time() - start
        told.predict_proba(one_of_each)
        found[f"for {n}, with a score of each relation"] = time.process_time() - start
    return found


if __name__ == "__main__":
    cases: dict = {"reviewer": (reviewer, 300, 0, 200)}
    cases["feedback"] = (feedback_speed,)
    cases |= {f"reasons-{name}": (reasons, name) for name in ("people", *SCENARIOS)}
    run_cases("curation", cases, apart=False)
