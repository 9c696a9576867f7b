"""Do two citations name the same paper? Counting formulas compare their words.

Reads Cora (Poon and Domingos 2007) as Prolog facts from $SKGAIFMAN_DATA/cora_er.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score

from skgaifman import GaifmanClassifier, read_facts
from skgaifman.datasets import get_data_home

FORMULAS = []
for field in ("author", "title", "venue"):
    first, second = (f"(exists t: {field}({s}, t) & hasword{field}(t, w))" for s in ("s1", "s2"))
    FORMULAS += [
        f"exists t: {field}(s1, t) & {field}(s2, t)",
        f"{first} & {second}",  # w is free, so these count words
        f"{first} & ~{second} | ~{first} & {second}",
    ]


def read(part):
    names = (get_data_home() / "cora_er" / f"{part}_{kind}.pl" for kind in ("facts", "pos", "neg"))
    graph, *labelled = map(read_facts, names)
    true, false = ([(a, b) for a, relation, b in kb if relation == "samebib"] for kb in labelled)
    return graph, true + false, [1] * len(true) + [0] * len(false)


def main(plot=False):
    graph, X, y = read("train")
    model = GaifmanClassifier(
        LogisticRegression(),
        k=None,
        depth=2,
        w=1,
        features=FORMULAS,
        query="samebib",
        hide_target="relation",
        background=graph,
        random_state=0,
    ).fit(X, y)
    graph, X, y = read("test")
    scores = model.with_facts(graph).predict_proba(X)[:, 1]
    if plot:
        is_same = np.array(y, dtype=bool)
        plt.hist([scores[is_same], scores[~is_same]], label=["Same paper", "Different papers"])
        plt.gca().set(xlabel="Predicted probability", ylabel="Pairs of citations")
        plt.legend()
    return {"AUC-ROC": roc_auc_score(y, scores), "AUC-PR": average_precision_score(y, scores)}


if __name__ == "__main__":
    print(found := main(plot=True))
    plt.show()
