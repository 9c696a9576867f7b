"""A formula as the target: which languages are official where a person is a citizen?

It is scored on the answers that the training graph cannot give, because a fact is missing.
Reads CoDEx-S (Safavi and Koutra 2020).
"""

from sklearn.ensemble import HistGradientBoostingClassifier

from skgaifman import GaifmanClassifier, KBCompletionScorer
from skgaifman.baselines import Popularity
from skgaifman.datasets import fetch_codex_s
from skgaifman.features import CountingFeatures, FrequentPaths

QUERY = "exists x: P27(s1, x) & P37(x, s2)"  # country of citizenship, official language


def main(part="test"):
    data = fetch_codex_s()
    known = data.train.select(QUERY)
    wanted = sorted(set((data.train | data[part]).select(QUERY)) - set(known))
    features = [CountingFeatures(), FrequentPaths(counts=True, n_paths=10)]
    model = GaifmanClassifier(
        HistGradientBoostingClassifier(),
        k=60,
        w=2,
        n_negatives=20,
        n_samples=1,
        features=features,
        query=QUERY,
        background=data.train,
        random_state=0,
    ).fit(known)
    scorer = KBCompletionScorer(data.facts, query=QUERY)
    popularity = Popularity(query=QUERY).fit(known)
    return {
        "answers": len(wanted),
        "MRR": scorer(model, wanted),
        "by popularity": scorer(popularity, wanted),
    }


if __name__ == "__main__":
    print(main())
