"""Compile the kernels in one process, before the tests start several: ``make kernels``.

A kernel's parts are not cached apart from it, so each process that compiles reads them anew.
"""

from sklearn.linear_model import LogisticRegression

from skgaifman import GaifmanClassifier, GaifmanRanker
from skgaifman.datasets import make_knowledge_base

if __name__ == "__main__":
    facts = make_knowledge_base(20, random_state=0)
    others = [(head, "gave", tail, n % 3) for n, (head, _, tail) in enumerate(facts[:30])]
    others += [(head, "generous") for head, *_ in others[:10]]
    classifier = GaifmanClassifier(LogisticRegression(), random_state=0).fit(facts)
    for model in classifier, GaifmanRanker(random_state=0).fit(facts | others):
        model.complete(5)
        model.audit(5)
        model.rank((*facts[0][:2], ...))
        model.explain(facts[0])
