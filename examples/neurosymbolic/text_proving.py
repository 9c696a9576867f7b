"""Prove whose citizen a person is, from a sentence about the birthplace and a recorded fact.

The graph has no birthplaces. The people that are asked about are new, and so are the wordings.
"""

import numpy as np

from skgaifman import KnowledgeBase
from skgaifman.neurosymbolic import NeuralTheoremProver

SEEN = (
    ["{} was born in {}.", "{} is a native of {}.", "{} grew up in {}.", "{} was raised in {}."],
    ["{} once visited {}.", "{} was a tourist in {}.", "{} flew to {}.", "{} is on a trip to {}."],
)
UNSEEN = (
    ["{}, born and raised in {}, paints.", "{} grew up as a native in {}."],
    ["{} visited {} as a tourist.", "{} once flew on a trip to {}."],
)
N_CITIES, N_COUNTRIES = 30, 10
CITIES = [(f"city{n}", "city_in", f"land{n % N_COUNTRIES}") for n in range(N_CITIES)]


def make_people(numbers, wordings, rng, shuffled):
    """Each has a sentence on a birthplace, and one on a visit abroad."""
    facts, mentions, texts = [], [], []
    for person in (f"person{n}" for n in numbers):
        home = rng.integers(N_CITIES)
        away = (home + rng.integers(1, N_COUNTRIES)) % N_CITIES
        facts.append((person, "citizen_of", f"land{home % N_COUNTRIES}"))
        mentions += [(person, f"city{home}"), (person, f"city{away}")]
        texts += [rng.choice(some) for some in wordings]
    if shuffled == "wordings":
        texts = rng.permutation(texts)
    if shuffled == "people":
        people, cities = zip(*mentions, strict=True)
        mentions = zip(rng.permutation(people), cities, strict=True)
    return facts, [text.format(*pair) for text, pair in zip(texts, mentions, strict=True)]


def accuracy(seed=0, shuffled=None, **options):
    rng = np.random.default_rng(seed)
    known, sentences = make_people(range(200), SEEN, rng, shuffled)
    model = NeuralTheoremProver(sentences=sentences, n_steps=200, random_state=seed)
    model.set_params(**options).fit(CITIES + known)
    asked, sentences = make_people(range(200, 400), UNSEEN, rng, shuffled)
    # A sentence may mention only entities of the graph, so the new people need some fact.
    graph = KnowledgeBase(CITIES + [(person, "is_a", "person") for person, _, _ in asked])
    model = model.with_facts(graph, sentences)
    if not shuffled:
        print(model.rules_.head(3).to_string(), model.prove(asked[0]), sep="\n")
    countries = np.array([f"land{n}" for n in range(N_COUNTRIES)])
    scores = model.score_candidates([(*fact[:2], ...) for fact in asked], countries.tolist())
    return float(np.mean(countries[scores.argmax(axis=1)] == [fact[2] for fact in asked]))


def main(seed=0, **options):
    found = {f"{what} shuffled": accuracy(seed, what, **options) for what in ("wordings", "people")}
    return {"accuracy": accuracy(seed, **options), **found}


if __name__ == "__main__":
    print(found := main())
    assert found["accuracy"] > 0.9
    assert found["wordings shuffled"] < 0.6  # either of a person's two cities
    assert found["people shuffled"] < 0.2  # any of ten countries
