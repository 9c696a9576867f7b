"""Who smokes, and who coughs? A few people have labels, and axioms carry them to the others."""

import numpy as np
import pandas as pd

from skgaifman import KnowledgeBase
from skgaifman.neurosymbolic import LogicTensorNetwork

AXIOMS = [
    "forall x, y: friend(x, y) & smokes(x) -> smokes(y)",
    "forall x, y: friend(x, y) & ~smokes(x) -> ~smokes(y)",
    "forall x: smokes(x) -> coughs(x)",
    "forall x: coughs(x) -> smokes(x)",
]


def make_people(n, rng):
    """No axiom is exact: a tenth of friends differ in smoking, and a tenth of coughs mislead."""
    smokes = np.arange(n) % 2 == 0
    truths = {"smokes": smokes, "coughs": smokes ^ (rng.random(n) < 0.1)}
    chances = np.where(smokes[:, None] == smokes, 0.9, 0.1) * 12 / n
    pairs = np.argwhere(np.triu(rng.random((n, n)) < chances, 1)).tolist()
    friends = [fact for a, b in pairs for fact in ((a, "friend", b), (b, "friend", a))]
    clues = pd.DataFrame({"breath test": smokes + rng.normal(0, 1, n)})
    return friends, clues, truths


def main(seed=0, n=200, n_labelled=20, **options):
    friends, clues, truths = make_people(n, np.random.default_rng(seed))
    true = [(p, name) for name, y in truths.items() for p in range(n_labelled) if y[p]]
    false = [(p, name) for name, y in truths.items() for p in range(n_labelled) if not y[p]]
    facts = KnowledgeBase(friends + true, false=false, attributes=clues)
    X = [(p, name) for name in truths for p in range(n_labelled, n)]
    y = np.concatenate([y[n_labelled:] for y in truths.values()])
    models = {
        "labels alone": LogicTensorNetwork(closed=["friend"]),
        "and friends as facts": LogicTensorNetwork(),
        "and axioms": LogicTensorNetwork(AXIOMS, closed=["friend"]),
    }
    for model in models.values():
        model.set_params(random_state=seed, **options).fit(facts)
    print(pd.Series(models["and axioms"].satisfaction_).to_string())
    return {name: float(np.mean(model.predict(X) == y)) for name, model in models.items()}


if __name__ == "__main__":
    print(found := main())
    assert found["and axioms"] > max(found["labels alone"], found["and friends as facts"]) + 0.05
