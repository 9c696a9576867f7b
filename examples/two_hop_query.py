"""A formula as the target: which languages are official where a person is a citizen?

It is scored on the answers that the training graph cannot give, because a fact is missing.
Reads CoDEx-S (Safavi and Koutra 2020), whose relations are Wikidata's properties.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import HistGradientBoostingClassifier

from skgaifman import Constraints, GaifmanClassifier, KBCompletionScorer, KnowledgeBase
from skgaifman.baselines import Popularity
from skgaifman.datasets import fetch_codex_s

CITIZEN, OFFICIAL, SPEAKS, COUNTRY, JOB = "P27", "P37", "P1412", "P17", "P106"
PLACES = "P19", "P20", "P551", "P69", "P108"  # of birth, death, residence, study and work
GROUPS = CITIZEN, "P463", "P172"  # a country, an organisation, a people

QUERY = f"exists x: {CITIZEN}(s1, x) & {OFFICIAL}(x, s2)"
# x and y are free, so these count.
FORMULAS = [
    f"{SPEAKS}(s1, s2)",
    f"{SPEAKS}(x, s2)",
    *(f"{relation}(s1, x)" for relation in (SPEAKS, CITIZEN, JOB, "P264")),  # a record label
    *(f"{place}(s1, x) & {COUNTRY}(x, y) & {OFFICIAL}(y, s2)" for place in PLACES),
    *(f"{group}(s1, x) & {group}(y, x) & {SPEAKS}(y, s2)" for group in GROUPS),
    f"P551(s1, x) & {OFFICIAL}(x, s2)",
    f"{CITIZEN}(s1, x) & P530(x, y) & {OFFICIAL}(y, s2)",  # diplomatic ties
    f"{SPEAKS}(s1, y) & {OFFICIAL}(x, y) & {OFFICIAL}(x, s2)",
]


def main(part="test", plot=False):
    data = fetch_codex_s()
    known = data.train.select(QUERY)
    wanted = sorted(set((data.train | data[part]).select(QUERY)) - set(known))
    # With types, a false row is another person or another language, and so teaches more.
    types = {tail: "language" for _, relation, tail in data.train if relation == OFFICIAL}
    types |= {head: "person" for head, relation, _ in data.train if relation == JOB}
    model = GaifmanClassifier(
        HistGradientBoostingClassifier(max_depth=3),
        k=40,
        w=2,
        n_negatives=20,
        features=FORMULAS,
        query=QUERY,
        constraints=Constraints({QUERY: ("person", "language")}),
        background=KnowledgeBase(data.train, types=types),
        random_state=0,
    ).fit(known)
    scorer = KBCompletionScorer(data.facts, query=QUERY)
    mrr, baseline = scorer(model, wanted), scorer(Popularity(query=QUERY).fit(known), wanted)
    if plot:
        plt.bar_label(plt.bar(["Formulas", "Popularity"], [mrr, baseline]), fmt="%.2f")
        plt.gca().set(ylabel="Filtered MRR", ylim=(0, 1))
    return {"answers": len(wanted), "MRR": mrr, "by popularity": baseline}


if __name__ == "__main__":
    print(found := main(plot=True))
    plt.show()
