"""Which queries are worth asking: those that may lack an answer."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from skgaifman._graph import Rows, group_of, place_in
from skgaifman._utils.arrays import places_in_groups
from skgaifman._utils.kernels import kernel, mix
from skgaifman._utils.parallel import run_tasks
from skgaifman._utils.types import Floats, Int, Ints
from skgaifman.evidence import (
    Context,
    StructureEvidence,
    Trie,
    WalkBuffer,
    allocate_walks,
    bucket_of,
    walk,
)

#: An entity is asked for a role if it has another, of whose holders this share have the role.
MIN_FIT = 0.05
#: The other roles that are looked at, the best first.
MAX_ROLES = 64
#: A quick look follows so many paths, and about so many links in each step.
QUICK_PATHS, QUICK_WIDTH = 12, 24
#: A random sample of queries is drawn from so many times as many, by their promise plus a little.
LOOKED_PER_ASKED, LEAST_PROMISE = 12, 0.04


class Queries(NamedTuple):
    """Patterns of one relation and blank, each with a number."""

    relation: int
    blank: int
    arguments: Ints
    values: Floats

    def rows(self) -> Rows:
        """Return the patterns as rows."""
        return Rows(np.full(len(self.values), self.relation, dtype=np.int32), self.arguments)

    def take(self, which: Any) -> "Queries":
        """Keep some patterns."""
        return self._replace(arguments=self.arguments[which], values=self.values[which])


def open_queries(
    structure: StructureEvidence, relation: int, blank: int, functional: Collection[int]
) -> Queries:
    """List the plausible patterns, but for those that have the one value that they may have."""
    queries, graph = _plausible(structure, relation, blank), structure.graph
    if relation in functional and blank == graph.schema.arities[relation] - 1:
        return queries.take(~graph.has_other_value(relation, queries.rows()))
    return queries


def _plausible(structure: StructureEvidence, relation: int, blank: int) -> Queries:
    """List patterns, each with a rough chance that it lacks an answer.

    A binary one has a source that has the role, is like those that do, or has only a text. One of
    any other arity is a known fact with a blank in it.
    """
    graph, arity = structure.graph, structure.graph.schema.arities[relation]
    if arity != 2:
        arguments = graph.facts.arguments[graph.facts_of(relation), :arity]
        arguments[:, blank] = 0
        arguments = np.unique(arguments, axis=0) if arity > 1 else np.zeros((1, 1), np.int32)
        return Queries(relation, blank, arguments, np.full(len(arguments), 0.5))
    target = structure.targets[graph.schema.role(relation, 1 - blank, blank)]
    fits, nobody = target.fits.toarray()[0], np.empty(0, dtype=np.uint32)
    best = np.argsort(-fits, kind="stable")[:MAX_ROLES]
    chances = {r: fits[r] for r in best[fits[best] >= MIN_FIT].tolist()}
    chances.pop(target.role, None)
    # A source that has an answer lacks another only if sources tend to have several.
    roles = [target.role, *sorted(chances, key=lambda role: -chances[role])]
    chances[target.role] = np.clip(1 - 1 / max(target.rates.answers_per_source, 1), 0.1, 0.6)
    holders = [structure.holders.get(role, nobody) for role in roles]
    holders.append(structure.unlinked)
    sources, first = np.unique(np.concatenate(holders), return_index=True)
    values = np.repeat([*map(chances.get, roles), MIN_FIT], list(map(len, holders)))[first]
    return Queries(relation, blank, np.column_stack([sources, sources]).astype(np.int32), values)


def asked_places(structure: StructureEvidence, relation: int) -> list[int]:
    """Return the blanks that find a relation's facts: of a binary one, that with fewer answers."""
    schema = structure.graph.schema
    if schema.arities[relation] != 2:
        return list(range(schema.arities[relation]))
    rates = structure.targets[schema.role(relation, 0, 1)].rates
    return [int(rates.answers_per_source <= rates.sources_per_answer)]


def sample_queries(
    structure: StructureEvidence, queries: Queries, n: int, rng: np.random.Generator
) -> Queries:
    """Draw ``n`` of some plausible patterns, the promising ones more often."""
    queries = queries.take(draw(queries.values, LOOKED_PER_ASKED * n, rng))
    return queries.take(
        draw((_promise(structure, queries) + LEAST_PROMISE) * queries.values, n, rng)
    )


def draw(weights: Floats, n: int, rng: np.random.Generator) -> Ints:
    """Draw up to ``n`` positions by their weights, without replacement, and sort them."""
    return np.sort(np.argsort(-weights / rng.exponential(size=len(weights)), kind="stable")[:n])


def select_queries(
    structure: StructureEvidence,
    relations: list[int],
    budget: int,
    n_jobs: int | None,
    progress: str | None,
    functional: Collection[int] = (),
) -> list[Queries]:
    """Choose at most ``budget`` patterns whose answers hold the likeliest missing facts.

    Half of the budget is shared evenly, so that no relation goes unasked, and half goes to the most
    promising of the rest.
    """
    asked = [
        (structure, relation, blank, functional, budget)
        for relation in relations
        for blank in asked_places(structure, relation)
    ]
    found = run_tasks(_promising, asked, n_jobs, progress)
    sizes = [len(queries.values) for queries in found]
    owners = np.repeat(np.arange(len(found)), sizes)
    is_due = places_in_groups(owners) < budget // (2 * len(found))
    promise = np.concatenate([queries.values for queries in found])
    chosen = np.zeros(len(promise), dtype=bool)
    chosen[np.lexsort([-promise, ~is_due])[:budget]] = True
    parts = np.split(chosen, np.cumsum(sizes)[:-1])
    return [queries.take(part) for queries, part in zip(found, parts, strict=True)]


def _promising(
    structure: StructureEvidence,
    relation: int,
    blank: int,
    functional: Collection[int],
    budget: int,
) -> Queries:
    """Return the most promising patterns first, by a quick walk along the surest paths."""
    queries = open_queries(structure, relation, blank, functional)
    if queries.arguments.shape[1] == 2:
        promise = _promise(structure, queries)
        queries = queries._replace(values=(promise + 0.2) * (queries.values + 0.5))
    ties = np.random.default_rng([structure.seed, relation]).random(len(queries.values))
    return queries.take(np.lexsort([ties, -queries.values])[:budget])


def _promise(structure: StructureEvidence, queries: Queries) -> Floats:
    """Walk a binary relation's surest paths; return the best confidence of a new answer."""
    promise = np.zeros(len(queries.values))
    if queries.arguments.shape[1] == 2:
        context = structure.extractor(queries.relation, 1 - queries.blank, queries.blank).context
        rules = context.rules
        surest = np.argsort(-rules.forward[1:].max(axis=1), kind="stable")[:QUICK_PATHS] + 1
        trie, nodes = rules.trie.keep(surest)
        confidences = np.zeros((len(trie.roles), rules.forward.shape[1]), dtype=np.float32)
        confidences[nodes] = rules.forward[surest]
        walks = allocate_walks(context.graph, trie, QUICK_WIDTH)
        _look(context, trie, confidences, queries.arguments[:, 0].astype(np.int64), walks, promise)
    return promise


@kernel
def _look(
    c: Context, trie: Trie, confidences: Floats, sources: Ints, walks: WalkBuffer, promise: Floats
) -> None:
    """Raise each source's ``promise`` to the best confidence with which a new answer is reached."""
    for i in range(len(sources)):
        source: Int = sources[i]
        key, answers = mix(c.seed, c.keys[source]), group_of(c.graph, source, c.role)
        walk(c.graph, trie, source, c.role, np.int64(QUICK_WIDTH), key, np.int64(-1), walks)
        for node in range(1, len(confidences)):
            for arrival in range(walks.starts[node], walks.starts[node + 1]):
                sure = confidences[node, bucket_of(walks.chances[arrival])]
                if sure > promise[i] and place_in(c.graph, answers, walks.entities[arrival]) < 0:
                    promise[i] = sure
