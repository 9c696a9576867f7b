"""The text and the tables of ``complete`` and ``audit``."""

import numpy as np
import pandas as pd

from skgaifman._utils.arrays import sort_keys
from skgaifman._utils.types import Fact, Floats, Names
from skgaifman.explain._reasons import Reason
from skgaifman.graph import Graph, Rows, Table
from skgaifman.kb import SECOND_VALUE, ConstraintChecker

COLUMNS = ["head", "relation", "tail", "probability", "reason", "fact"]
#: The one reason shown for a fact pays this factor for each witness: short ones read better.
BREVITY = 0.85
#: A relation with fewer facts than this for each value of its other places has "usually one".
NEARLY_FUNCTIONAL = 1.2
RULE_SMOOTHING = 5
#: A lighter reason would be shown as 0.00.
LEAST_WEIGHT = 0.005


def decode(graph: Graph, rows: Rows) -> list[Fact]:
    """Return the labels of rows whose entities and relations are in the graph."""
    table = Table(graph.entities, graph.schema, rows.relations, rows.arguments)
    return table.to_facts(np.arange(len(table)))


def fact_text(fact: Fact, names: Names = None) -> str:
    """Write a fact as ``relation(arguments)``, for reading."""
    head, relation, *rest = (str((names or {}).get(label, label)) for label in fact)
    return f"{relation}({', '.join([head, *rest])})"


def support_text(reasons: list[Reason], names: Names) -> str:
    """Write the witnesses of the best reason, and its weight; or nothing."""
    reasons = [reason for reason in reasons if reason.weight >= LEAST_WEIGHT]
    if not reasons:
        return ""
    best = max(reasons, key=lambda r: (bool(r.witnesses), r.weight * BREVITY ** len(r.witnesses)))
    text = " & ".join(fact_text(fact, names) for fact in dict.fromkeys(best.witnesses))
    return f"{text or best.formula} [{best.weight:.2f}]"


def doubt_text(
    graph: Graph,
    checker: ConstraintChecker,
    fact: int,
    violation: int,
    reasons: list[Reason],
    names: Names,
) -> str:
    """Say why a known fact is suspect."""
    relation, own = int(graph.facts.relations[fact]), graph.facts.arguments[fact]
    if violation >= 0:
        labels = graph.entities.labels[own[violation]], checker.types[relation, violation]
        entity, kind = ((names or {}).get(label, label) for label in labels)
        return f"Breaks a constraint: {entity} is not of type {kind}."
    facts, last = graph.facts_of(relation), graph.schema.arities[relation] - 1
    keys = graph.facts.arguments[facts, :last]
    rivals = facts[(keys == own[:last]).all(axis=1) & (facts != fact)]
    rival = fact_text(graph.decode(rivals[:1])[0], names) if last and len(rivals) else ""
    if violation == SECOND_VALUE:
        return f"Breaks a constraint: the relation is functional, and {rival} is known too."
    support = support_text(reasons, names)
    text = f"Best support: {support}." if support else "Nothing supports it."
    if rival and len(facts) < NEARLY_FUNCTIONAL * len(np.unique(sort_keys(keys.T))):
        text = f"Most have one value, and {rival} is known too. {text}"
    return text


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
