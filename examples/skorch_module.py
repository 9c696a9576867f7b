"""Your own torch module as the base model, through skorch."""

import matplotlib.pyplot as plt
import pandas as pd
import torch
from skorch import NeuralNetClassifier
from torch import nn

from skgaifman import GaifmanClassifier, KBCompletionScorer
from skgaifman.datasets import make_knowledge_base
from skgaifman.model_selection import train_valid_test_split


class Module(nn.Module):
    def __init__(self, hidden: int = 32) -> None:
        super().__init__()
        # Each relation has its own number of columns, so the first layer finds its width itself.
        self.layers = nn.Sequential(nn.LazyLinear(hidden), nn.ReLU(), nn.Linear(hidden, 2))

    def forward(self, X: torch.Tensor) -> torch.Tensor:
        return self.layers(X)


facts = make_knowledge_base(150, random_state=0)
train, _, test = train_valid_test_split(facts, valid_size=0, test_size=0.2, random_state=0)

net = NeuralNetClassifier(
    Module, criterion=nn.CrossEntropyLoss, optimizer=torch.optim.Adam, max_epochs=8, verbose=0
)
model = GaifmanClassifier(net, w=2, n_negatives=10, random_state=0).fit(train)

mrr = KBCompletionScorer(facts)(model, test)
print(f"Filtered MRR: {mrr:.2f}")

if __name__ == "__main__":
    shown = "born_in", "citizen_of", "lives_in"
    losses = {name: model.estimators_[name].history[:, "train_loss"] for name in shown}
    pd.DataFrame(losses).plot(xlabel="Epoch", ylabel="Training loss")
    plt.show()
