"""The rows that the classifier considers when it completes a graph: never all pairs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from skgaifman._graph import Graph, Rows, as_table, select
from skgaifman._models.ranking._query_selection import select_queries
from skgaifman._models.ranking._shipped import load_shipped
from skgaifman._utils.arrays import places_in_groups
from skgaifman._utils.parallel import slices
from skgaifman._utils.types import Ints
from skgaifman.evidence import (
    VACANT,
    EvidenceModel,
    QueryFeaturizer,
    StructureEvidence,
    TrainingGraph,
    choose_settings,
)
from skgaifman.features import whole_graph
from skgaifman.logic import parse

#: Candidates of one query.
N_CANDIDATES = 30
QUERIES_AT_ONCE = 256
#: Two entities are not called near for sharing a neighbour that has more than this many.
MAX_DEGREE = 1000


def local_candidates(
    graph: Graph,
    query: Any,
    relations: list[int],
    max_queries: int,
    seed: int,
    n_jobs: int | None,
    evidence: EvidenceModel | None,
) -> Iterator[Rows]:
    """Yield the ranker's shortlisted rows; for a relation with no facts, nearby pairs instead.

    Without ``evidence``, rules are mined here.
    """
    if graph.answers is not None and len(answers := select(graph, parse(query))):
        known = as_table(graph.entities.labels[answers], query)
        graph = Graph(graph.to_table().concatenate(known), graph.schema)
    facts = {r: graph.facts_of(r) for r in relations if len(graph.facts_of(r))}
    for relation in sorted(set(relations) - set(facts)):
        yield from _near(graph, relation, max_queries // len(relations) + 1, seed)
    if not facts:
        return
    if evidence is None:
        known_facts = np.concatenate(list(facts.values()))
        settings = choose_settings(graph, known_facts, None, load_shipped().blend)
        structure = StructureEvidence(settings).fit(TrainingGraph(graph, facts, seed, n_jobs))
        evidence = EvidenceModel(structure, [], {})
    for queries in select_queries(evidence.structure, list(facts), max_queries, n_jobs, None):
        featurizer = QueryFeaturizer(evidence, queries.relation, queries.blank)
        for part in slices(len(queries.values), QUERIES_AT_ONCE):
            lists = featurizer.shortlist(patterns := queries.take(part).rows(), N_CANDIDATES)
            yield featurizer.filled(patterns, lists.entities, np.nonzero(lists.entities != VACANT))


def _near(graph: Graph, relation: int, n_sources: int, seed: int) -> Iterator[Rows]:
    arity, n = graph.schema.arities[relation], len(graph.entities)
    if arity > 2:
        raise ValueError(
            f"The graph has no fact of {graph.schema.relations.labels[relation]!r} to start from, "
            "and its tuples are too many to list. Use rank, or predict_proba on your own rows."
        )
    if arity == 1:
        yield Rows(np.full(n, relation, dtype=np.int32), np.arange(n, dtype=np.int32)[:, None])
        return
    links = whole_graph(graph.index)
    sources = np.random.default_rng(seed).permutation(n)[:n_sources]
    for part in slices(len(sources), QUERIES_AT_ONCE):
        owners, near = _nearest(links, sources[part])
        pairs = np.column_stack([sources[part][owners], near])
        yield Rows(np.full(len(pairs), relation, dtype=np.int32), pairs.astype(np.int32))


def _nearest(links: sparse.csr_matrix, sources: Ints) -> tuple[Ints, Ints]:
    """List the best entities within two steps, each after the position of its source."""
    degrees, first = np.diff(links.indptr), links[sources]
    shares = sparse.diags((degrees <= MAX_DEGREE) / np.maximum(degrees, 1))
    near = (first + first @ shares @ links).tocoo()
    order = np.argsort(-near.data, kind="stable")
    order = order[places_in_groups(near.row[order]) < N_CANDIDATES]
    return near.row[order], near.col[order]
