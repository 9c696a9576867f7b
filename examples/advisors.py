"""Who advises whom? Your own formulas, learned in one department and used in another.

Reads UW-CSE (Richardson and Domingos 2006) as Prolog facts from $SKGAIFMAN_DATA/uwcse.
"""

import matplotlib.pyplot as plt
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import PrecisionRecallDisplay, average_precision_score, roc_auc_score

from skgaifman import GaifmanClassifier, read_facts
from skgaifman.datasets import get_data_home

FORMULAS = [
    "student(s1) & professor(s2)",
    "exists p: publication(p, s1) & publication(p, s2)",
    "publication(p, s1) & publication(p, s2)",  # p is free, so this counts joint papers
    "exists c, q: ta(c, s1, q) & taughtby(c, s2, q)",
    "exists p: publication(p, s1)",
    "exists p: publication(p, s2)",
    "exists x: tempadvisedby(s1, x)",
    "inphase(s1, 'pre_quals')",
    "exists x: inphase(s1, x)",
    "hasposition(s2, 'faculty')",
]


def read(part):
    names = (get_data_home() / "uwcse" / f"{part}_{kind}.pl" for kind in ("facts", "pos", "neg"))
    graph, true, false = map(read_facts, names)
    return graph, [*true, *false], [1] * len(true) + [0] * len(false)


def main(plot=False):
    graph, X, y = read("train")
    # The other department has no advisor links at all, so training must not lean on any.
    model = GaifmanClassifier(
        LogisticRegression(),
        k=None,
        w=1,
        features=FORMULAS,
        hide_target="relation",
        background=graph,
        random_state=0,
    ).fit(X, y)
    graph, X, y = read("test")
    model = model.with_facts(graph)
    scores = model.predict_proba(X)[:, 1]
    print(X[scores.argmax()], model.explain(X[scores.argmax()], top=3).to_string(), sep="\n")
    if plot:
        PrecisionRecallDisplay.from_predictions(y, scores, name="Formulas", plot_chance_level=True)
        plt.gca().set(xlabel="Recall", ylabel="Precision", aspect="auto")
        plt.legend(loc="upper right")
    return {"AUC-ROC": roc_auc_score(y, scores), "AUC-PR": average_precision_score(y, scores)}


if __name__ == "__main__":
    print(found := main(plot=True))
    plt.show()
