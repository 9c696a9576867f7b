"""A feature family of your own, beside the paper's."""

from textwrap import fill
from typing import Self

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.linear_model import LogisticRegression

from skgaifman import GaifmanClassifier, KBCompletionScorer, KnowledgeBase
from skgaifman.datasets import make_knowledge_base
from skgaifman.features import Neighborhood, Neighborhoods, PaperFeatures
from skgaifman.model_selection import train_valid_test_split


class BornInTheCountry:
    """One formula, evaluated in plain Python."""

    def fit(self, graph: KnowledgeBase, arity: int) -> Self:
        return self

    def get_feature_names_out(self) -> list[str]:
        return ["exists x: born_in(s1, x) & city_in(x, s2)"]

    def transform(self, neighborhoods: Neighborhoods) -> list[list[bool]]:
        return [[self.holds(neighborhood)] for neighborhood in neighborhoods]

    def holds(self, neighborhood: Neighborhood) -> bool:
        (s1, s2), facts = neighborhood.arguments, neighborhood.facts
        return any(
            (s1, "born_in", x) in facts and (x, "city_in", s2) in facts
            for x in neighborhood.entities
        )


facts = make_knowledge_base(150, random_state=0)
train, _, test = train_valid_test_split(
    facts, valid_size=0, test_size=0.1, relations=["citizen_of"], random_state=0
)

# With a query, rows are plain pairs, and the other relations are background.
pairs = [(head, tail) for head, relation, tail in train if relation == "citizen_of"]
model = GaifmanClassifier(
    LogisticRegression(),
    features=[PaperFeatures(), BornInTheCountry()],
    query="citizen_of",
    background=train,
    n_negatives=10,
    n_samples=1,
    random_state=0,
).fit(pairs)

scorer = KBCompletionScorer(facts, side="tail", query="citizen_of")
mrr = scorer(model, [(head, tail) for head, _, tail in test])
print(f"Filtered MRR: {mrr:.2f}")

if __name__ == "__main__":
    weights = pd.Series(model.estimators_["citizen_of"].coef_[0], model.formulas("citizen_of"))
    weights.nlargest(4)[::-1].rename(lambda text: fill(text, 28)).plot.barh(xlabel="Weight")
    plt.show()
