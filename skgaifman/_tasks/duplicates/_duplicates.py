"""The list of pairs that are likely one entity: their clusters and their reasons."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from skgaifman._graph import Graph, Vocabulary, pairs_apart
from skgaifman._tasks._reason import fact_text
from skgaifman._tasks._scored import LIKELY
from skgaifman._tasks.duplicates._judging import judge
from skgaifman._tasks.duplicates._pairs import describe_pairs
from skgaifman._tasks.duplicates._profiles import Profiles, profiles_of
from skgaifman._utils.types import Floats, Ints, Names

N_SHOWN = 2
#: The cosine from which two descriptions are said to agree.
AGREEING = 0.3
_WAYS = {
    "same": "the names have the same words",
    "articles": "the names differ only in an article",
    "titles": "the names differ only in a title",
    "plural": "one name is the other's plural",
    "ending": "the names differ only in an ending",
    "initials": "one name may be the other with an initial",
    "shortened": "one name may be the other shortened",
    "misspelt": "one name may be the other misspelt",
    "acronym": "one name may be the other's initials",
    "before": "one name is a part of the other",
    "after": "one name is a part of the other",
}


def find_duplicates(
    graph: Graph, top: int | None, names: Names = None, min_probability: float = 0
) -> pd.DataFrame:
    """Return the likeliest pairs, in the columns of `Predictor.duplicates`."""
    known = profiles_of(graph)
    pairs, features = describe_pairs(known)
    probabilities = judge(pairs, features)
    codes = Vocabulary(known.labels)
    apart = {frozenset(codes.encode(pair).tolist()) for pair in pairs_apart(graph.annotations)}
    order = np.argsort(-probabilities, kind="stable")
    is_open = [frozenset(pair) not in apart for pair in pairs[order].tolist()]
    order = order[(probabilities[order] >= min_probability) & np.array(is_open, dtype=bool)]
    clusters = _clusters(pairs[order], probabilities[order], apart)[:top]
    pairs, best = pairs[order[:top]], order[:top]
    is_first = known.degrees[pairs[:, :1]] >= known.degrees[pairs[:, 1:]]
    pairs = np.where(is_first, pairs, pairs[:, ::-1])
    rows = zip(pairs.tolist(), features.iloc[best].itertuples(), strict=True)
    reasons = [_reason(graph, known, a, b, row, names) for (a, b), row in rows]
    return pd.DataFrame(
        {
            "entity": pd.Series(known.labels[pairs[:, 0]], dtype=object),
            "duplicate": pd.Series(known.labels[pairs[:, 1]], dtype=object),
            "probability": probabilities[best],
            "cluster": pd.Series(clusters, dtype="Int64"),
            "reason": pd.Series(reasons, dtype=object),
        }
    )


def _clusters(pairs: Ints, probabilities: Floats, apart: set[frozenset[int]]) -> list[int | None]:
    """Number the cluster of each pair, likeliest first, or give None if no cluster holds both.

    Two clusters join if their pairs are likely on average. So "Mr Bennet" and "Mrs Bennet" stay
    apart, though "Bennet" may be either.
    """
    chances = dict(zip(map(frozenset, pairs.tolist()), probabilities, strict=True))
    members: dict[int, tuple[int, ...]] = {}
    for a, b in pairs[probabilities >= LIKELY].tolist():
        some, others = members.get(a, (a,)), members.get(b, (b,))
        between = [frozenset(pair) for pair in product(some, others)] if some != others else []
        mean = sum(chances.get(pair, 0) for pair in between) / max(len(between), 1)
        if mean >= LIKELY and apart.isdisjoint(between):
            members |= dict.fromkeys(some + others, some + others)
    numbers: dict[tuple[int, ...], int] = {}
    return [
        numbers.setdefault(members[a], len(numbers) + 1) if b in members.get(a, ()) else None
        for a, b in pairs.tolist()
    ]


def _reason(graph: Graph, known: Profiles, a: int, b: int, row: Any, names: Names) -> str:
    said, against = [], []
    if row.way == "apart":
        own = "number" if row.extra_numbers > 1 else "word" if row.least_extra else "title"
        against.append(f"each name has its own {own}")
    elif row.n_extra == 1 and (n_others := round(np.expm1(row.optional))) > 1:
        said.append(f"the names differ in {row.edit!r}, as {n_others:,} other pairs do")
    elif row.named:
        said.append(_WAYS[row.way])
    if row.opens_with:
        said.append("one's description starts with the other's name")
    if row.descriptions >= AGREEING:
        said.append("the descriptions agree")
    if shared := _shared_facts(graph, known, a, b):
        listed = ", ".join(fact_text(fact, names) for fact in shared[:N_SHOWN])
        more = f" and {len(shared) - N_SHOWN:,} more" if len(shared) > N_SHOWN else ""
        said.append(f"both have {listed}{more}")
    elif row.neighbors:
        said.append("they have neighbours in common")
    elif row.unlinked:
        said.append(f"{'one has no' if row.unlinked == 1 else 'neither has a'} fact")
    against += ["a fact links the two"] * bool(row.linked)
    against += ["their types differ"] * bool(row.other_type)
    against += ["they differ in a relation of one value"] * bool(row.conflicts)
    against += ["they differ in a number"] * bool(row.other_numbers)
    text = "; ".join(said) or "they are somewhat alike"
    return text[0].upper() + text[1:] + (f". Against: {'; '.join(against)}" if against else "")


def _shared_facts(graph: Graph, known: Profiles, a: int, b: int) -> list[tuple[Any, ...]]:
    """Return what holds of both, with ``_`` in their place, the rarest first."""
    shared = np.intersect1d(known.traits[a].indices, known.traits[b].indices)
    found: dict[tuple[int, int], tuple[Any, ...]] = {}  # an undirected link is named once
    for relation, own, place, other in sorted(
        known.trait_facts[shared].tolist(),
        key=lambda trait: known.degrees[trait[3]] if trait[1] != trait[2] else np.inf,
    ):
        ends = ["_"] if own == place else ["_", known.labels[other]][:: 1 if own < place else -1]
        found.setdefault(
            (relation, other), (ends[0], graph.schema.relations.labels[relation], *ends[1:])
        )
    return list(found.values())
