"""Finding planted aliases in real graphs, none of which the nets were trained on.

The aliases are planted by other code than the training's. ``PART=valid`` plants other ones.
"""

import os
import re
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import cpu_timed, folder, load, run_cases
from skgaifman import KnowledgeBase, read_facts
from skgaifman._graph import graph_of, merged, table_of
from skgaifman._tasks import find_duplicates
from skgaifman.io import free_text_relations

PART = os.environ.get("PART", "test")
SHARE = 0.05
KINDS = ["article", "title", "surname", "plural", "quotes", "case"]
#: The share of the aliases that get no fact.
UNLINKED = 0.25
Pairs = dict[frozenset[Any], str]


def graph(name: str) -> KnowledgeBase:
    """Read a graph as the command line does."""
    if name == "chinook":
        return read_facts(folder(name) / "chinook.sqlite")
    if name == "nell23k-cleaned":
        return without_own_aliases(graph("nell23k"))
    if name != "music":
        return load(name).train
    facts = read_facts(folder(name) / "music.ttl.gz")
    return facts[~np.isin(np.asarray(facts)[:, 1], free_text_relations(facts))]


def without_own_aliases(facts: KnowledgeBase) -> KnowledgeBase:
    """Merge the labels that differ only in underscores, a "the" or a plural's ending."""
    first: dict[str, str] = {}
    keys = {e: re.sub(r"_the(?=_)|e?s?_*$|_", "", e) for e in facts.entities}
    return merged(facts, {e: own for e, k in keys.items() if (own := first.setdefault(k, e)) != e})


def alias_of(name: str, kind: str, rng: np.random.Generator) -> str:
    """Write a name in another way. It stays as it is where that way does not apply."""
    words = name.split()
    match kind:
        case "article":
            return " ".join(words[1:] if words[0].lower() == "the" else ["The", *words])
        case "title":
            return f"{rng.choice(['Mr.', 'Mrs.', 'Dr.', 'Sir', 'Captain', 'Coach'])} {name}"
        case "surname":
            return words[-1] if len(words) == 2 and all(map(str.isalpha, words)) else name
        case "plural":
            return f"{name}s" if re.search("[a-rt-z]$", name) else name
    return f'"{name}"' if kind == "quotes" else name.upper()


def plant_aliases(facts: KnowledgeBase, seed: int) -> tuple[KnowledgeBase, Pairs]:
    """Give some named entities an alias, with their types and up to half of their facts."""
    rng, rows = np.random.default_rng(seed), np.asarray(facts).copy()
    given = table_of(facts).annotations.texts.items()
    texts = {e: (name, text[len(name) :].removeprefix(", ")) for e, (text, name) in given.items()}
    types, own, pairs = facts.types, {e: name for e, (name, _) in texts.items() if name}, {}
    if not own:  # NELL's labels: concept_athlete_ada_lovelace
        labels = (re.fullmatch(r"(concept[_:][a-z]+[_:])([a-z0-9]\w*)", e) for e in facts.entities)
        own = {label[0]: label[2].replace("_", " ") for label in labels if label}
    places = pd.Series(rows.ravel()).groupby(rows.ravel()).indices
    for entity in rng.permutation(sorted(own)).tolist():
        name, at = alias_of(own[entity], kind := rng.choice(KINDS), rng), places.get(entity, [])
        is_linked, prefix = rng.random() >= UNLINKED, entity[: -len(own[entity])]
        copy = f"{entity}/alias" if entity in texts else prefix + name.replace(" ", "_")
        if name in ("", own[entity]) or copy in places or (is_linked and len(at) < 2):
            continue
        if is_linked:
            rows.flat[rng.permutation(at)[: rng.integers(1, len(at) // 2 + 1)]] = copy
        texts[copy] = name if entity in texts else copy.replace("_", " "), ""
        types |= {copy: types[entity]} if entity in types else {}
        pairs[frozenset([entity, copy])] = kind if is_linked else f"{kind} unlinked"
        if len(pairs) >= SHARE * len(own):
            break
    known = {"types": types or None, "attributes": facts.attributes, "texts": texts}
    return KnowledgeBase(rows, **known), pairs


def split_entities(facts: KnowledgeBase, seed: int) -> tuple[KnowledgeBase, Pairs]:
    """Move half of the facts of some entities to a copy, whose name is misspelt or shortened."""
    rng, rows = np.random.default_rng(seed), np.asarray(facts).copy()
    able = facts.entities[graph_of(facts).adjacency.degrees[:-1] > 1]
    pairs, taken = {}, set(facts.entities)
    for entity in rng.choice(able, int(SHARE * len(facts.entities)), replace=False):
        *kind, name = entity.split("_", 2)
        words, at = name.split("_"), rng.integers(len(name))
        misspelt = name[:at] + rng.choice(["", *"aeiounrst"]) + name[at + 1 :]
        shortened = ["_".join([words[0][:1], *words[1:]]), "_".join(words[:-1])][rng.integers(2)]
        shortened = shortened if len(words) > 1 else name[: max(len(name) * 2 // 3, 3)]
        way = "misspelt" if rng.random() < 0.5 else "shortened"
        if (copy := "_".join([*kind, misspelt if way == "misspelt" else shortened])) not in taken:
            places = rng.permutation(np.argwhere(rows == entity))
            rows[tuple(places[: len(places) // 2].T)] = copy
            pairs[frozenset([entity, copy])] = way
            taken.add(copy)
    return KnowledgeBase(rows), pairs


def figures(found: pd.DataFrame, planted: Pairs) -> dict[str, Any]:
    """Judge as many rows as pairs were planted. A graph's own duplicates count as errors."""
    kinds = found.apply(lambda row: planted.get(frozenset(row.iloc[:2]), ""), axis=1)
    rows, n = pd.DataFrame({"p": found.probability, "y": kinds != ""}), len(planted)

    def calibration_error(some: pd.DataFrame) -> float:
        return (some.p - some.y).groupby((10 * some.p).astype(int)).sum().abs().sum() / len(some)

    of_kind = pd.Series(planted.values()).str.split().explode().value_counts()
    recall = kinds[:n].str.split().explode().value_counts() / of_kind
    return {
        "planted": n,
        "right": rows.y[:n].mean(),
        "calibration error": calibration_error(rows[:n]),
        "that of all rows from .05": calibration_error(rows[rows.p >= 0.05]),
        "precision at .5": rows.y[rows.p >= 0.5].mean(),
        "recall at .5": rows.y[rows.p >= 0.5].sum() / n,
        **recall.fillna(0).to_dict(),
    }


def measure(name: str, plant: Any) -> dict[str, Any]:
    """Plant, search and judge."""
    facts, planted = plant(graph(name), int(PART == "test"))
    found, seconds = cpu_timed(find_duplicates, graph_of(facts), 10 * len(planted))
    return figures(found, planted) | {"CPU s": seconds}


if __name__ == "__main__":
    names = "nell23k", "nell23k-cleaned", "music", "chinook"
    cases = {name: (measure, name, plant_aliases) for name in names}
    cases["misspelt"] = measure, "nell23k", split_entities
    run_cases(f"duplicates-{PART}", cases, apart=False)
