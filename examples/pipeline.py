"""Gaifman features in an ordinary Pipeline, in front of scikit-learn's MLPClassifier."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline

from skgaifman import GaifmanTransformer, KBCompletionScorer, add_negatives
from skgaifman.datasets import make_knowledge_base
from skgaifman.model_selection import train_valid_test_split

facts = make_knowledge_base(150, random_state=0)
train, _, test = train_valid_test_split(facts, valid_size=0, test_size=0.2, random_state=0)

# A Pipeline step cannot add rows, so the false ones are made first.
X, y = add_negatives(train, random_state=0)
pipe = Pipeline(
    [
        ("gaifman", GaifmanTransformer(random_state=0)),
        ("mlp", MLPClassifier(max_iter=40, random_state=0)),
    ]
)
pipe.fit(X, y)

table = KBCompletionScorer(facts).by_relation(pipe, test)
mrr = np.average(table.mrr, weights=table.n_facts)
print(f"Filtered MRR: {mrr:.2f}")

if __name__ == "__main__":
    table.groupby("relation").mrr.mean().sort_values().plot.barh(xlabel="Filtered MRR", ylabel="")
    plt.show()
