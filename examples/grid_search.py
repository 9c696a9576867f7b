"""Choose the neighbourhood size k and the number of samples w by cross-validation."""

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from skgaifman import GaifmanClassifier, KBCompletionScorer
from skgaifman.datasets import make_knowledge_base
from skgaifman.model_selection import RelationKFold, train_valid_test_split

facts = make_knowledge_base(150, random_state=0)
train, _, test = train_valid_test_split(facts, valid_size=0, test_size=0.2, random_state=0)

search = GridSearchCV(
    # The paper's formulas alone: k and w do not act on the learned columns.
    GaifmanClassifier(LogisticRegression(), features="paper", random_state=0),
    {"k": [4, 8, 20], "w": [1, 5]},
    scoring=KBCompletionScorer(train),  # the choice knows nothing of the test facts
    cv=RelationKFold(3),
    error_score="raise",
)
search.fit(train)

mrr = KBCompletionScorer(facts)(search, test)
print(f"Chose {search.best_params_}. Filtered MRR: {mrr:.2f}")

if __name__ == "__main__":
    results = pd.DataFrame(search.cv_results_["params"])
    results["mrr"] = search.cv_results_["mean_test_score"]
    results.pivot(index="k", columns="w", values="mrr").plot(
        marker="o", ylabel="Cross-validated MRR"
    )
    plt.show()
