"""The learned paths as rules, with the measures that rule miners report."""

from typing import Any

import numpy as np

from skgaifman._utils.checks import draw_seed
from skgaifman.evidence import StructureEvidence
from skgaifman.logic import atom, variable
from skgaifman.rules import count_predictions, path_formula

RULE_COLUMNS = [
    "relation",
    "body",
    "head",
    "support",
    "head_coverage",
    "confidence",
    "pca_confidence",
]
#: Entities that the rules are tried from: so many that have an answer, and so many that have none.
MAX_SOURCES = 1000
#: Links followed in one step.
WIDTH = 2048


def measure_rules(
    evidence: StructureEvidence, relation: int, top: int | None
) -> list[tuple[Any, ...]]:
    """Count the predictions of a binary relation's surest paths in the dossier's graph."""
    graph, schema = evidence.graph, evidence.graph.schema
    forward = evidence.targets[schema.role(relation, 0, 1)]
    # Partial completeness is assumed at the end that has fewer answers.
    is_backward = forward.rates[1] > forward.rates[2]
    role, rules = evidence.targets[forward.role + is_backward][:2]
    surest = np.argsort(-rules.confidence[1:], kind="stable")[: top and 2 * top] + 1
    trie, nodes = rules.trie.keep(surest)
    rng, nobody = np.random.default_rng([evidence.seed, relation]), np.empty(0, dtype=np.uint32)
    active = evidence.holders.get(role, nobody)
    able = [evidence.holders.get(first, nobody) for first in trie.roles[trie.lengths == 1]]
    counts = []
    for sources in (active, np.setdiff1d(np.concatenate([nobody, *able]), active)):
        some = rng.permutation(sources)[:MAX_SOURCES].astype(np.int64)
        counted = count_predictions(graph.adjacency, trie, role, some, WIDTH, draw_seed(rng))
        counts.append(np.array(counted) * len(sources) / max(len(some), 1))
    (right, predicted), (_, unjudged) = counts
    name, n_facts = schema.relations.labels[relation], len(graph.facts_of(relation))
    head, rows = atom(name, [variable(0), variable(1)]), []
    for node in nodes[right[nodes] >= 1]:
        path = trie.path(node)
        if is_backward:
            path = schema.roles.reverse[path[::-1]].tolist()
        support = min(right[node], n_facts)
        sure = right[node] / (predicted[node] + unjudged[node]), right[node] / predicted[node]
        body = path_formula(schema, path, variable(0), variable(1))
        rows.append((name, body, head, round(support), support / n_facts, *sure))
    return rows[:top]
