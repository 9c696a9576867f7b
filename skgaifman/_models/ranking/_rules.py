"""The learned paths as rules, with the measures that rule miners report."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from skgaifman._graph import Table
from skgaifman._models.ranking._paths import match_paths, surer_way
from skgaifman._utils.fitting import draw_seed
from skgaifman.evidence import StructureEvidence, count_predictions, head_atom, path_atoms
from skgaifman.logic import Rule, variable

MEASURES = ["support", "head_coverage", "confidence", "pca_confidence"]
RULE_COLUMNS = ["relation", "body", "head", *MEASURES]
#: Entities that the rules are tried from: so many that have an answer, and so many that have none.
MAX_SOURCES = 1000
#: Links followed in one step.
WIDTH = 2048


def measure_rules(
    evidence: StructureEvidence, relation: int, top: int | None, false: Table | None
) -> list[tuple[Any, ...]]:
    """Return a row of `RULE_COLUMNS` for each of a binary relation's surest path rules."""
    name = evidence.graph.schema.relations.labels[relation]
    return [
        (name, str(rule.premise), str(rule.head), rule.support, *shares)
        for rule, shares in count_rules(evidence, relation, top, false)
    ]


def count_rules(
    evidence: StructureEvidence, relation: int, top: int | None, false: Table | None = None
) -> Iterator[tuple[Rule, tuple[float, float, float]]]:
    """Yield counted rules, each with its head coverage, confidence and PCA confidence."""
    graph, schema = evidence.graph, evidence.graph.schema
    # Partial completeness is assumed at the end that has fewer answers.
    way = surer_way(evidence, relation, 0, 1)
    (role, rules), is_backward = evidence.targets[schema.role(relation, *way)][:2], way[0] == 1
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
    (right, answered), (_, unanswered) = counts
    predicted, n_facts = answered + unanswered, len(graph.facts_of(relation))
    # A false fact is a wrong prediction also where its entity has no answer.
    pairs = graph.rows_of(false, relation).arguments[:, way]
    context = evidence.extractor(relation, *way).context
    answered[nodes] += match_paths(context, pairs[~np.isin(pairs[:, 0], active)], 0).counts[surest]
    for node in nodes[right[nodes] >= 1][:top]:
        path = trie.path(node)
        if is_backward:
            path = schema.roles.reverse[path[::-1]].tolist()
        body, support = (
            path_atoms(schema, path, variable(0), variable(1)),
            min(right[node], n_facts),
        )
        rule = Rule(head_atom(schema, relation), body, round(support), round(predicted[node]))
        yield rule, (support / n_facts, right[node] / predicted[node], right[node] / answered[node])
