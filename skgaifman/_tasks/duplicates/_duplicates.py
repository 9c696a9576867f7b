"""The probability that a pair is one entity, by a small shipped net, and the reason."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from skgaifman._graph import Graph
from skgaifman._tasks.duplicates._pairs import describe_pairs
from skgaifman._utils.types import Floats, Names

WEIGHTS = Path(__file__).with_name("weights.npz")
#: The net expects so many pairs for each entity. That prior counts as ``PRIOR_PAIRS`` found ones.
USUAL_SHARE, PRIOR_PAIRS = 0.04, 5
#: Names and links alone never prove that two are one.
LIMIT = 0.98
N_SHOWN = 2


def find_duplicates(
    graph: Graph, top: int | None, names: Names = None, min_probability: float = 0
) -> pd.DataFrame:
    """Return the likeliest pairs, in the columns of `Predictor.duplicates`."""
    pairs, features = describe_pairs(graph)
    probabilities = LIMIT * _for_this_graph(_log_odds(features), len(graph.entities))
    best = np.argsort(-probabilities, kind="stable")[:top]
    best = best[probabilities[best] >= min_probability]
    degrees, pairs = graph.adjacency.degrees, pairs[best]
    pairs = np.where(degrees[pairs[:, :1]] >= degrees[pairs[:, 1:]], pairs, pairs[:, ::-1])
    rows = zip(pairs.tolist(), features.iloc[best].itertuples(), strict=True)
    first, second = (pd.Series(graph.entities.labels[some], dtype=object) for some in pairs.T)
    reasons = pd.Series([_reason(graph, a, b, row, names) for (a, b), row in rows], dtype=object)
    return pd.DataFrame(
        {
            "entity": first,
            "duplicate": second,
            "probability": probabilities[best],
            "reason": reasons,
        }
    )


def _log_odds(features: pd.DataFrame) -> Floats:
    with np.load(WEIGHTS) as net:
        X = features[net["columns"]].to_numpy().clip(net["least"], net["most"])
        return np.maximum(X @ net["hidden"] + net["hidden_bias"], 0) @ net["output"] + net["bias"]


def _for_this_graph(log_odds: Floats, n_entities: int) -> Floats:
    """Move the prior to the share of duplicates that the pairs imply (Saerens et al. 2002)."""
    probabilities = expit(log_odds)
    for _ in range(20):
        ratio = (probabilities.sum() + PRIOR_PAIRS) / (USUAL_SHARE * n_entities + PRIOR_PAIRS)
        probabilities = expit(log_odds + np.log(ratio))
    return probabilities


def _reason(graph: Graph, a: int, b: int, row: Any, names: Names) -> str:
    said, against = [], []
    if row.named and row.least_unmatched:
        against.append(f"each name has its own {'number' if row.numbers_unmatched > 1 else 'word'}")
    elif row.named:
        ways = {"misspelt": row.misspelt, "shortened": row.shortened + row.most_unmatched}
        how = " and ".join(way for way, holds in ways.items() if holds)
        said.append(f"one name may be the other {how}" if how else "the names are the same")
    if row.described:
        is_like = row.descriptions > 0.3
        (said if is_like else against).append(
            f"the descriptions {'agree' if is_like else 'differ'}"
        )
    if shared := _shared_facts(graph, a, b, names):
        more = f" and {len(shared) - N_SHOWN:,} more" if len(shared) > N_SHOWN else ""
        said.append(f"both have {', '.join(shared[:N_SHOWN])}{more}")
    elif row.neighbors or row.roles:
        said.append(f"they have {'neighbours' if row.neighbors else 'relations'} in common")
    against += ["a fact links the two"] * bool(row.linked)
    against += ["they differ in a type, a number or a relation of one value"] * bool(row.conflicts)
    against += ["other names fit as well"] * bool(row.most_rivals and not row.least_unmatched)
    text = "; ".join(said) or "they are somewhat alike"
    return text[0].upper() + text[1:] + (f". Against: {'; '.join(against)}" if against else "")


def _shared_facts(graph: Graph, a: int, b: int, names: Names) -> list[str]:
    """Write what holds of both, with ``_`` in their place, the rarest first."""
    links, roles, found = graph.adjacency, graph.schema.roles, []
    own = [links.back[links.starts[links.offsets[e]] :][: links.degrees[e]] for e in (a, b)]
    for trait in sorted(np.intersect1d(own[0], own[1]), key=lambda trait: links.sizes[trait]):
        role, other = links.roles[trait], links.offsets.searchsorted(trait, "right") - 1
        labels = graph.schema.relations.labels[roles.relation[role]], graph.entities.labels[other]
        relation, entity = (str((names or {}).get(label, label)) for label in labels)
        ends = (entity, "_") if roles.source[role] < roles.target[role] else ("_", entity)
        found.append(f"{relation}({', '.join(ends)})")
    return found
