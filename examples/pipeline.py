"""Gaifman features in an ordinary Pipeline, in front of scikit-learn's MLPClassifier."""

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

mrr = KBCompletionScorer(facts)(pipe, test)
print(f"Filtered MRR: {mrr:.2f}")
