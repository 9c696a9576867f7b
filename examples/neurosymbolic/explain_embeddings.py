"""Which rules has a ComplEx learned? The graph follows known ones, and a random scorer none."""

import numpy as np

from skgaifman import Program
from skgaifman.baselines import EmbeddingModel
from skgaifman.datasets import make_knowledge_base
from skgaifman.model_selection import train_valid_test_split
from skgaifman.neurosymbolic import RuleExtractor

PLANTED = Program("""
married_to(A, B) :- married_to(B, A).
child_of(A, B) :- parent_of(B, A).
lives_in(A, B) :- works_at(A, C), based_in(C, B).
citizen_of(A, B) :- born_in(A, C), city_in(C, B).
speaks(A, B) :- citizen_of(A, C), official_language(C, B).
""")


class RandomScorer:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def score_candidates(self, patterns, candidates):
        return self.rng.random((len(patterns), len(candidates)))


def main(seed=0, n_people=600, **options):
    facts = make_knowledge_base(n_people, random_state=seed)
    train, _, _ = train_valid_test_split(facts, valid_size=0, test_size=0.2, random_state=seed)
    model = EmbeddingModel("ComplEx", random_state=seed, **options).fit(train)
    found = RuleExtractor(model, random_state=seed).fit(train)
    print(found.rules_.to_string(float_format="{:.2f}".format))
    planted = found.rules_[found.rules_["rule"].isin(str(PLANTED).splitlines())]
    chance = RuleExtractor(RandomScorer(seed), random_state=seed).fit(train)
    return {
        "planted rules found": len(planted),
        "their fidelity": float(planted["fidelity"].mean()),
        "on new facts": float(planted["new_fidelity"].mean()),
        "fidelity": found.fidelity_,
        "random fidelity": chance.fidelity_,
    }


if __name__ == "__main__":
    print(found := main())
    assert found["planted rules found"] == len(PLANTED)
    assert found["random fidelity"] < 0.05 < 0.5 < found["fidelity"]
