"""Your own group of evidence, which also proposes candidates that no walk reaches.

An invoice or a reminder belongs to the order that has its number. No fact says so, and one without
an order has no path to its own.
"""

import matplotlib.pyplot as plt
import numpy as np

from skgaifman import GaifmanRanker, KBCompletionScorer, KnowledgeBase
from skgaifman.evidence import EvidenceGroup


def number_of(label):
    return label.partition("-")[2]


class SameNumber(EvidenceGroup):
    name = "numbering"
    columns = ("same_number",)

    def fit(self, graph):
        self.entities_ = {}
        # Types outlast held-out facts, so they list the entities that have no link too.
        for entity in graph.facts.types:
            self.entities_.setdefault(number_of(entity), []).append(entity)
        return self

    def with_facts(self, graph):
        return SameNumber().fit(graph)

    def transform(self, batch):
        pairs = zip(batch.known[:, 0], batch.candidates, strict=True)
        return np.array([[a != b and number_of(a) == number_of(b)] for a, b in pairs])

    def propose(self, batch):
        return [self.entities_.get(number_of(entity), []) for entity in batch.known[:, 0]]


n = 200
kinds = "invoice", "reminder"
bills = [(f"{kind}-{i}", "bills", f"order-{i}") for kind in kinds for i in range(n)]
facts = [(letter, "sent_by", f"clerk-a{at % 7}") for at, (letter, _, _) in enumerate(bills)]
facts += [(f"order-{i}", "placed_by", f"customer-b{i % 11}") for i in range(n)]
types = {entity: entity.partition("-")[0] for fact in bills for entity in fact[::2]}
background = KnowledgeBase(facts, types=types)

model = GaifmanRanker(
    extra_evidence=[SameNumber()], background=background, shortlist=10, random_state=0
)
model.fit(bills[20:])
orders = model.rank(("invoice-7", "bills", ...), top=4)
print(orders)
mrr = KBCompletionScorer(background | bills)(model, bills[:20])
print(f"MRR {mrr:.2f}")

if __name__ == "__main__":
    orders.set_index("entity").score[::-1].plot.barh(xlabel="Score for invoice-7", ylabel="")
    plt.show()
