"""Swap in logistic regression, and read the columns that it relies on."""

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.linear_model import LogisticRegression

from skgaifman import GaifmanClassifier, KBCompletionScorer
from skgaifman.datasets import make_knowledge_base
from skgaifman.model_selection import train_valid_test_split

facts = make_knowledge_base(150, random_state=0)
train, _, test = train_valid_test_split(facts, valid_size=0, test_size=0.2, random_state=0)

model = GaifmanClassifier(LogisticRegression(), random_state=0).fit(train)

weights = pd.Series(model.estimators_["child_of"].coef_[0], model.formulas("child_of"))
print(
    "The strongest columns for child_of(s1, s2):",
    weights.nlargest(3).round(1).to_string(),
    sep="\n",
)

mrr = KBCompletionScorer(facts)(model, test)
print(f"Filtered MRR: {mrr:.2f}")

if __name__ == "__main__":
    weights.nlargest(6)[::-1].plot.barh(xlabel="Weight for child_of")
    plt.show()
