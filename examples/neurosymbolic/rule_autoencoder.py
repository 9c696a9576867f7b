"""Recover a taxonomy, and the rules of inheritance, from the closure of the two."""

from skgaifman import Program
from skgaifman.neurosymbolic import RuleAutoencoder

KINDS = {
    "living_thing": ["animal", "plant"],
    "animal": ["bird", "fish"],
    "plant": ["tree", "flower"],
    "bird": ["canary", "robin"],
    "fish": ["salmon", "shark"],
    "tree": ["oak", "pine"],
    "flower": ["rose", "daisy"],
}
PARTS = {
    "living_thing": ["cells"],
    "animal": ["skin", "muscles"],
    "plant": ["roots"],
    "bird": ["wings", "feathers"],
    "fish": ["gills"],
    "tree": ["bark"],
    "flower": ["petals"],
    "rose": ["thorns"],
}
TAXONOMY = [(kind, "is_a", parent) for parent, some in KINDS.items() for kind in some]
TAXONOMY += [(kind, "has", part) for kind, some in PARTS.items() for part in some]
INHERITANCE = Program("""
    is_a(A, B) :- is_a(A, C), is_a(C, B).
    has(A, B) :- is_a(A, C), has(C, B).
""")


def main(seed=0, **options):
    graph = INHERITANCE.closure(TAXONOMY)
    model = RuleAutoencoder(random_state=seed, **options).fit(graph)
    print(model.program_)
    return {
        "facts": len(graph),
        "core": len(model.core_),
        "restored": model.n_restored_,
        "lossless": model.program_.closure(model.core_) == graph,
        "is the taxonomy": set(model.core_) == set(TAXONOMY),
    }


if __name__ == "__main__":
    print(found := main())
    assert found["lossless"]
    assert found["is the taxonomy"]
    assert found["core"] < found["facts"] / 2
