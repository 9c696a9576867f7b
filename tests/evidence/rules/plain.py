"""Walks and mining on lists of facts. A step is a relation and whether it is taken backwards."""

from collections import Counter, defaultdict

import numpy as np
from hypothesis import strategies as st

from skgaifman import KnowledgeBase
from skgaifman._graph import graph_of
from skgaifman.evidence.rules._mining import END
from skgaifman.evidence.rules._trie import build_trie

#: Entities and relations are numbers, so that they can be their own codes.
N_RELATIONS = 2
ROLES = range(2 * N_RELATIONS)


def graphs(n_entities=7, max_size=22):
    entity = st.integers(0, n_entities - 1)
    fact = st.tuples(entity, st.integers(0, N_RELATIONS - 1), entity)
    return st.lists(fact, min_size=4, max_size=max_size).map(renumbered)


def renumbered(facts):
    facts = [*facts, *[(facts[0][0], r, facts[1][2]) for r in range(N_RELATIONS)]]
    code = {e: i for i, e in enumerate(sorted({e for h, _, t in facts for e in (h, t)}))}
    return sorted({(code[h], r, code[t]) for h, r, t in facts})


def adjacency(facts):
    return graph_of(KnowledgeBase(facts)).adjacency


def trie_of(paths):
    width = max(map(len, paths))
    return build_trie(np.array([[*path, *[END] * (width - len(path))] for path in paths]))[0]


def links(facts):
    """Map an entity and a role to the sorted entities that it leads to."""
    found = defaultdict(list)
    for head, relation, tail in facts:
        found[head, 2 * relation].append(tail)
        found[tail, 2 * relation + 1].append(head)
    return defaultdict(list, {key: sorted(value) for key, value in found.items()})


def arrivals(facts, source, path, blocked=()):
    """Map each entity that a path reaches to its walks: their number, chance and chance back."""
    step, now = links(facts), {source: (1, 1, 1, set())}
    for depth, role in enumerate(path):
        then = {}
        for entity, (count, chance, back, origins) in now.items():
            for target in step[entity, role]:
                if target != source and origins != {target} and (depth or target not in blocked):
                    *sums, others = then.get(target, (0, 0, 0, set()))
                    more = (
                        count,
                        chance / len(step[entity, role]),
                        back / len(step[target, role ^ 1]),
                    )
                    then[target] = *np.add(sums, more), others | {entity}
        now = then
    return {entity: walks[:3] for entity, walks in now.items()}


def is_linked(facts, source, role, entity):
    return int(any(entity in links(facts)[source, other] for other in ROLES if other != role))


def bucket(chance):
    return min(max(round(-np.log2(chance)), 0), 13)


def simple_paths(facts, head, tail, max_length):
    step, found = links(facts), set()

    def extend(visited, path):
        if visited[-1] == tail:
            found.add(path)
        elif len(path) < max_length:
            for role in ROLES:
                for target in set(step[visited[-1], role]) - set(visited):
                    extend([*visited, target], (*path, role))

    extend([head], ())
    return found


def supports(facts, relation, max_length):
    pairs = [(h, t) for h, r, t in facts if r == relation and h != t]
    counts = Counter(path for pair in pairs for path in simple_paths(facts, *pair, max_length))
    del counts[2 * relation,]
    return counts
