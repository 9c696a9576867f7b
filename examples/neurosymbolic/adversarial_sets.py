"""True rules make up for missing facts: an embedding of a thinned graph, without and with them."""

import numpy as np

from skgaifman import KBCompletionScorer, Program
from skgaifman.baselines import AdversarialSets
from skgaifman.datasets import make_knowledge_base

RULES = Program("""
married_to(A, B) :- married_to(B, A).
child_of(A, B) :- parent_of(B, A).
parent_of(A, B) :- child_of(B, A).
lives_in(A, B) :- married_to(A, C), lives_in(C, B).
lives_in(A, B) :- child_of(A, C), lives_in(C, B).
""")


def count_violations(model, facts):
    """Count what follows from the model's beliefs, but is not among them.

    It believes its best pairs for each relation: as many as the whole graph has.
    """
    believed, entities = [], model.entities_
    for relation in ("married_to", "child_of", "parent_of", "lives_in"):
        scores = model.score_candidates([(entity, relation, ...) for entity in entities])
        best = np.argsort(-scores, axis=None)[: sum(fact[1] == relation for fact in facts)]
        heads, tails = np.unravel_index(best, scores.shape)
        believed += zip(entities[heads], [relation] * len(best), entities[tails], strict=True)
    return len(RULES.closure(believed)) - len(believed)


def main(seed=0, n_people=150, **options):
    facts = RULES.closure(make_knowledge_base(n_people, noise=0, random_state=seed))
    is_kept = np.random.default_rng(seed).random(len(facts)) < 0.5
    found = {}
    for name, rules in {"without": None, "with": RULES}.items():
        model = AdversarialSets(rules=rules, random_state=seed, **options).fit(facts[is_kept])
        found[f"MRR {name}"] = KBCompletionScorer(facts)(model, facts[~is_kept])
        found[f"violations {name}"] = count_violations(model, facts)
    return found


if __name__ == "__main__":
    print(found := main())
    assert found["MRR with"] > found["MRR without"]
    assert found["violations with"] < found["violations without"]
