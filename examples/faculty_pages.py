"""Which home pages are a professor's? A unary target classifies entities.

Reads WebKB (Craven et al. 1998) as Prolog facts from $SKGAIFMAN_DATA/webkb.
"""

import matplotlib.pyplot as plt
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score, roc_curve

from skgaifman import GaifmanClassifier, KnowledgeBase, read_facts
from skgaifman.datasets import get_data_home
from skgaifman.features import CountingFeatures


def read(part, left_out):
    names = (get_data_home() / "webkb" / f"{part}_{kind}.pl" for kind in ("facts", "pos", "neg"))
    graph, true, false = map(read_facts, names)
    graph = KnowledgeBase([fact for fact in graph if fact[1] != left_out])
    return graph, [*true, *false], [1] * len(true) + [0] * len(false)


def measure(left_out, plot):
    graph, X, y = read("train", left_out)
    features = ["paper", CountingFeatures(), "project(p, s1) & project(p, x) & x != s1"]
    model = GaifmanClassifier(
        LogisticRegression(),
        k=None,
        depth=2,
        w=1,
        features=features,
        hide_target="relation",
        background=graph,
        random_state=0,
    ).fit(X, y)
    graph, X, y = read("test", left_out)
    scores = model.with_facts(graph).predict_proba(X)[:, 1]
    if plot:
        plt.plot(
            *roc_curve(y, scores)[:2], label=f"Without {left_out}" if left_out else "All facts"
        )
        plt.gca().set(xlabel="False positive rate", ylabel="True positive rate")
        plt.legend()
    return roc_auc_score(y, scores)


def main(plot=False):
    # Nearly everyone is a student or a professor, so `student` all but states the answer.
    return {"AUC-ROC": measure(None, plot), "without student": measure("student", plot)}


if __name__ == "__main__":
    print(found := main(plot=True))
    plt.show()
