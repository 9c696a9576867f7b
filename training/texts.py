"""Texts for the graphs of the corpus: real, invented, partly missing and useless ones."""

from functools import cache

import numpy as np

from skgaifman import KnowledgeBase
from skgaifman._graph import graph_of, table_of
from skgaifman._utils.types import Label
from skgaifman.datasets import get_data_home
from training.worlds.names import words


@cache
def _pairs(path: str) -> dict[Label, str]:
    lines = (get_data_home() / path).read_text("utf-8").splitlines()
    return dict(line.split("\t")[:2] for line in lines)


def glosses(entities: list[Label]) -> dict[Label, str]:
    """Return WordNet's name and gloss of each entity."""
    return {e: _pairs("wn18rr/entity_texts.tsv")[e] for e in entities}


def names(entities: list[Label]) -> dict[Label, str]:
    """Return Freebase's name of each entity."""
    return {e: _pairs("fb15k-237/entity_labels.tsv")[e] for e in entities}


def unrelated(entities: list[Label], rng: np.random.Generator) -> dict[Label, str]:
    """Give each entity a real name or gloss that is another's."""
    path = rng.choice(["wn18rr/entity_texts.tsv", "fb15k-237/entity_labels.tsv"])
    pool = list(_pairs(path).values())
    return {
        e: pool[at]
        for e, at in zip(entities, rng.integers(len(pool), size=len(entities)), strict=True)
    }


def invented(facts: KnowledgeBase, rng: np.random.Generator) -> dict[Label, str]:
    """Make up names that may tell an entity's kind or repeat a neighbour's, and descriptions."""
    table, links, n = table_of(facts), graph_of(facts).adjacency, len(facts.entities)
    own = (
        rng.choice(words(int(n * rng.choice([0.3, 3])), rng), n)
        if rng.random() < 0.4
        else words(n, rng)
    )
    name, notes, fillers = own.copy(), np.full(n, "", object), words(40, rng)
    has_notes = rng.random() < 0.3
    for relation in np.flatnonzero(table.schema.arities == 2):
        pairs = table.arguments[table.relations == relation, :2][:, :: rng.choice([1, -1])]
        taker, giver = pairs[rng.random(len(pairs)) < rng.uniform(0.1, 1)].T
        if (luck := rng.random()) < 0.12:
            name[taker] = name[taker] + " " + own[giver] + rng.choice(["", "", "ian"])
        elif luck < 0.4 and has_notes:
            notes[taker] = notes[taker] + f" {rng.choice(fillers)} " + own[giver]
    if has_notes:  # also of entities that are only mentioned
        notes += (
            " "
            + rng.choice(fillers, n)
            + " "
            + np.where(rng.random(n) < 0.4, rng.permutation(own), "")
        )
    if rng.random() < 0.5:  # an entity's kind is the commonest role that it has
        kinds, order = (
            np.zeros(n, int),
            np.argsort(np.bincount(links.roles)[links.roles], kind="stable"),
        )
        kinds[links.owners()[order]] = links.roles[order]
        kinds = np.where(rng.random(n) < rng.uniform(0, 0.3), rng.permutation(kinds), kinds)
        name = rng.choice(words(len(links.reverse), rng), len(links.reverse))[kinds] + " " + name
    return dict(zip(facts.entities, name + np.where(notes == "", "", ",") + notes, strict=True))


def typed_names(facts: KnowledgeBase, rng: np.random.Generator) -> dict[Label, str]:
    """Start each invented name of a CoDEx entity with that of one of its types."""
    types, labels = _pairs("codex-s/entity_types.tsv"), _pairs("codex-s/type_labels.tsv")
    return {
        entity: f"{labels.get(types.get(entity), 'thing').replace(' ', '')} {text}"
        for entity, text in invented(facts, rng).items()
    }


def described(
    facts: KnowledgeBase, texts: dict[Label, str], has_encoder: bool, rng: np.random.Generator
) -> KnowledgeBase:
    """Add texts as users have them: as labels, for only some entities, or for further ones too."""
    if not has_encoder and rng.random() < 0.45:
        labels = {e: f"{texts[e].split(',')[0]} {at}" for at, e in enumerate(facts.entities)}
        return KnowledgeBase(
            [(labels[h], r, *map(labels.get, rest)) for h, r, *rest in facts],
            types={labels[e]: names for e, names in facts.types.items() if e in labels} or None,
            constraints=facts.constraints,
        )
    if rng.random() < 0.2:
        share = rng.uniform(0.2, 0.9)
        texts = {entity: text for entity, text in texts.items() if rng.random() < share}
    n_further = int(len(texts) * rng.choice([0, 0, 0.05, 0.4]))
    further = rng.choice(list(texts.values()), n_further).tolist() if n_further else []
    return KnowledgeBase(facts, texts=texts | {f"#{n}": text for n, text in enumerate(further)})
