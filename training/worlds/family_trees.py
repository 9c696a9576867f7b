"""Generated family trees, and an ontology of kinship."""

import numpy as np

from skgaifman import KnowledgeBase, Program

_GENDERED = {
    "parent": ("mother", "father"),
    "child": ("daughter", "son"),
    "sibling": ("sister", "brother"),
    "grandparent": ("grandmother", "grandfather"),
    "grandchild": ("granddaughter", "grandson"),
    "parents_sibling": ("aunt", "uncle"),
    "siblings_child": ("niece", "nephew"),
}
KINSHIP = Program(
    r"""
child(A, B) :- parent(B, A).
sibling(A, B) :- parent(C, A), parent(C, B), A \= B.
grandparent(A, B) :- parent(A, C), parent(C, B).
grandchild(A, B) :- grandparent(B, A).
great_grandparent(A, B) :- parent(A, C), grandparent(C, B).
parents_sibling(A, B) :- sibling(A, C), parent(C, B).
siblings_child(A, B) :- parents_sibling(B, A).
cousin(A, B) :- parent(C, A), parents_sibling(C, B).
"""
    + "".join(
        f"{name}(A, B) :- {relation}(A, B), {gender}(A).\n"
        for relation, names in _GENDERED.items()
        for name, gender in zip(names, ("female", "male"), strict=True)
    )
)


def make_families(n_trees: int, seed: int, size: int = 20) -> KnowledgeBase:
    """Return genders and parents alone. A person is ``(tree, number)``.

    A tree grows by giving someone a child, with a spouse if need be, or by giving someone parents.
    """
    rng, facts = np.random.default_rng(seed), []
    for tree in range(n_trees):
        genders, spouses, parents = [int(rng.integers(2))], {}, {}
        while len(genders) < size:
            one, new = int(rng.integers(len(genders))), len(genders)
            if one not in parents and rng.random() < 0.3:
                genders += [0, 1]
                spouses |= {new: new + 1, new + 1: new}
                parents[one] = new, new + 1
                continue
            if one not in spouses:
                genders.append(1 - genders[one])
                spouses |= {one: new, new: one}
            parents[len(genders)] = one, spouses[one]
            genders.append(int(rng.integers(2)))
        facts += [((tree, n), ("female", "male")[gender]) for n, gender in enumerate(genders)]
        facts += [((tree, p), "parent", (tree, c)) for c, both in parents.items() for p in both]
    return KnowledgeBase(facts)


def entailment_scores(model, facts: KnowledgeBase) -> dict[str, float]:
    """Judge every pair of people of one tree, in each entailed relation. Average over relations."""
    true = set(KINSHIP.closure(facts))
    pairs = [(a, b) for a in facts.entities for b in facts.entities if a[0] == b[0]]
    model, balanced, f1 = model.with_facts(facts), [], []
    for relation in {fact[1] for fact in true}.difference(facts.relations):
        rows = [(a, relation, b) for a, b in pairs]
        y, found = np.array([row in true for row in rows]), model.predict(rows) == 1
        balanced.append((found[y].mean() + 1 - found[~y].mean()) / 2)
        f1.append(2 * (found & y).sum() / (found.sum() + y.sum()))
    return {"balanced_accuracy": np.mean(balanced), "worst": min(balanced), "f1": np.mean(f1)}
