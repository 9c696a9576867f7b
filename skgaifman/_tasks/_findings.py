"""The tables of ``complete`` and ``audit``."""

import numpy as np
import pandas as pd

from skgaifman._graph import Graph, Rows, Table
from skgaifman._utils.types import Fact, Floats

COLUMNS = ["head", "relation", "tail", "probability", "reason", "fact"]
RULE_SMOOTHING = 5


def decode(graph: Graph, rows: Rows) -> list[Fact]:
    """Return the labels of rows whose entities and relations are in the graph."""
    table = Table(graph.entities, graph.schema, rows.relations, rows.arguments)
    return table.to_facts(np.arange(len(table)))


def surest_rules(rules: pd.DataFrame, top: int) -> pd.DataFrame:
    """Keep the rules of the highest PCA confidence, smoothed against those with few cases."""
    merit = rules.support / (rules.support / rules.pca_confidence + RULE_SMOOTHING)
    best = np.argsort(-merit.to_numpy(float), kind="stable")[:top]
    return rules.iloc[best].reset_index(drop=True)


def findings_frame(facts: list[Fact], probabilities: Floats, reasons: list[str]) -> pd.DataFrame:
    """Lay out the result of ``complete`` or ``audit``."""
    rows = [
        (*(*fact, None)[:3], probability, reason, fact)  # a unary fact has no tail
        for fact, probability, reason in zip(facts, probabilities, reasons, strict=True)
    ]
    return pd.DataFrame(rows, columns=COLUMNS, dtype=object).astype({"probability": float})
