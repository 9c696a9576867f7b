"""Which home pages are a professor's? A unary target classifies entities.

Reads WebKB (Craven et al. 1998) as Prolog facts from $SKGAIFMAN_DATA/webkb.
"""

from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from skgaifman import GaifmanClassifier, KnowledgeBase, read_facts
from skgaifman.datasets import get_data_home
from skgaifman.features import CountingFeatures


def read(part, left_out):
    names = (get_data_home() / "webkb" / f"{part}_{kind}.pl" for kind in ("facts", "pos", "neg"))
    graph, true, false = map(read_facts, names)
    graph = KnowledgeBase([fact for fact in graph if fact[1] != left_out])
    return graph, [*true, *false], [1] * len(true) + [0] * len(false)


def measure(left_out):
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
    return roc_auc_score(y, model.with_facts(graph).predict_proba(X)[:, 1])


def main():
    # Nearly everyone is a student or a professor, so `student` all but states the answer.
    return {"AUC-ROC": measure(None), "without student": measure("student")}


if __name__ == "__main__":
    print(main())
