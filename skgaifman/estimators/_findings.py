"""Choosing among scored rows, and laying them out for the user."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from skgaifman._arrays import places_in_groups, sort_keys
from skgaifman._types import Fact, Floats, Ints, Label
from skgaifman.evidence._reasons import Reason
from skgaifman.kb._constraints import SECOND_VALUE, Checker
from skgaifman.kb._graph import Graph, Rows
from skgaifman.kb._table import PADDING

Names = Mapping[Label, str] | None

#: The one reason shown for a fact pays this factor for each witness: short ones read better.
BREVITY = 0.85
#: A relation with fewer facts than this for each value of its other places has "usually one".
NEARLY_FUNCTIONAL = 1.2
RULE_SMOOTHING = 5
#: A lighter reason would be shown as 0.00.
LEAST_WEIGHT = 0.005


class Scored(NamedTuple):
    """Rows, each with a probability."""

    rows: Rows
    probabilities: Floats

    @classmethod
    def join(cls, parts: list["Scored"], width: int) -> "Scored":
        """Put parts together, padded to one width."""
        arguments = np.full((sum(len(p.probabilities) for p in parts), width), PADDING, np.int32)
        start = 0
        for rows, _ in parts:
            arguments[start : start + len(rows.relations), : rows.arguments.shape[1]] = (
                rows.arguments
            )
            start += len(rows.relations)
        relations = np.concatenate([np.empty(0, np.int32), *(p.rows.relations for p in parts)])
        return cls(Rows(relations, arguments), np.concatenate([[], *(p[1] for p in parts)]))

    def take(self, which: Ints | np.ndarray | slice) -> "Scored":
        """Keep some rows."""
        return Scored(self.rows.take(which), self.probabilities[which])

    def best(self, top: int | None, per_relation: int | None) -> "Scored":
        """Keep the likeliest distinct rows, likeliest first."""
        keys = sort_keys([self.rows.relations, *self.rows.arguments.T])
        order = np.lexsort([keys, -self.probabilities])
        order = order[places_in_groups(keys[order]) == 0]
        if per_relation is not None:
            order = order[places_in_groups(self.rows.relations[order]) < per_relation]
        return self.take(order[:top])

    def one_value_each(self, graph: Graph, functional: set[int]) -> "Scored":
        """Of sorted rows that give a functional relation several values, keep the first."""
        relations, arguments = self.rows.relations, self.rows.arguments.copy()
        arguments[np.arange(len(relations)), graph.schema.arities[relations] - 1] = PADDING
        is_first = places_in_groups(sort_keys([relations, *arguments.T])) == 0
        return self.take(is_first | ~np.isin(relations, list(functional)))


def decode(graph: Graph, rows: Rows) -> list[Fact]:
    """Return the labels of rows whose entities and relations are in the graph."""
    entities, schema = graph.entities.labels, graph.schema
    return [
        (entities[own[0]], schema.relations.labels[r], *entities[own[1 : schema.arities[r]]])
        for r, own in zip(rows.relations, rows.arguments, strict=True)
    ]


def fact_text(fact: Fact, names: Names = None) -> str:
    """Write a fact as ``relation(arguments)``, for reading."""
    head, relation, *rest = (str((names or {}).get(label, label)) for label in fact)
    return f"{relation}({', '.join([head, *rest])})"


def support_text(reasons: list[Reason], names: Names) -> str:
    """Write the witnesses of the most telling reason, and its weight; or nothing."""
    reasons = [reason for reason in reasons if reason.weight >= LEAST_WEIGHT]
    if not reasons:
        return ""
    best = max(reasons, key=lambda r: (bool(r.witnesses), r.weight * BREVITY ** len(r.witnesses)))
    text = " & ".join(fact_text(fact, names) for fact in dict.fromkeys(best.witnesses))
    return f"{text or best.formula} [{best.weight:.2f}]"


def doubt_text(
    graph: Graph, checker: Checker, fact: int, violation: int, reasons: list[Reason], names: Names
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
    """Keep the rules of the highest PCA confidence, smoothed so that lucky cases do not lead."""
    merit = rules.support / (rules.support / rules.pca_confidence + RULE_SMOOTHING)
    return rules.iloc[np.argsort(-merit.to_numpy(float), kind="stable")[:top]].reset_index(
        drop=True
    )


def findings_frame(facts: list[Fact], probabilities: Floats, reasons: list[str]) -> pd.DataFrame:
    """Lay out the result of ``complete`` or ``audit``."""
    return pd.DataFrame(
        {
            "head": pd.Series([fact[0] for fact in facts], dtype=object),
            "relation": pd.Series([fact[1] for fact in facts], dtype=object),
            "tail": pd.Series([(*fact, None)[2] for fact in facts], dtype=object),
            "probability": probabilities,
            "reason": pd.Series(reasons, dtype=object),
            "fact": pd.Series(facts, dtype=object),
        }
    )
