"""Constraints that nobody declared, but that a graph nearly obeys."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skgaifman._graph._adjacency import Adjacency
from skgaifman._graph._graph import Graph
from skgaifman._utils.arrays import distinct, sort_keys
from skgaifman._utils.types import Floats, Ints, Label

#: A pattern is usual if so many cases follow it, after one case is added on each side.
USUALLY = 0.85
#: Single values must also be this share of the facts: with skewed degrees, few cases have most.
LEAST_FACTS = 0.6
#: Two roles seldom meet if they share at most this part of the pairs that chance would give.
SELDOM = 0.3
#: A fact is compared with so many others of its pair at most.
MAX_OF_PAIR = 8


def lift(shared: Any, expected: Any) -> Any:
    """Divide counts, after half a case is added to both, so that small ones show nothing."""
    return (shared + 0.5) / (expected + 0.5)


def is_usual(n_following: int, n_cases: int) -> bool:
    """Tell whether an exception to a pattern would be a surprise."""
    return bool(n_following + 1 >= USUALLY * (n_cases + 2))


class ValueCounts(NamedTuple):
    """Of the ways to fill a relation's other places: how many have a value, and only one."""

    n_cases: int
    n_single: int
    n_facts: int

    @property
    def is_usually_one(self) -> bool:
        """Whether a second value would be a surprise."""
        return is_usual(self.n_single, self.n_cases) and self.n_single >= LEAST_FACTS * self.n_facts


class Overlaps(NamedTuple):
    """How often two roles join the same pair of entities. The matrices are by role and role."""

    sizes: Ints  # by role: its pairs
    shared: sparse.csr_matrix
    expected: sparse.csr_matrix  # by chance, if each entity kept its number of links of each role

    def of(self, role: int) -> tuple[Floats, Floats]:
        """Return the pairs that each role shares with one, and as many as chance would give."""
        found = np.zeros((2, len(self.sizes)))
        for row, matrix in zip(found, self[1:], strict=True):
            at = slice(*matrix.indptr[role : role + 2])
            row[matrix.indices[at]] = matrix.data[at]
        return found[0], np.minimum(found[1], np.minimum(self.sizes, self.sizes[role]))


def count_values(graph: Graph, relation: int, place: int) -> ValueCounts:
    """Count the values at one place of a relation that is not unary."""
    arguments = graph.facts.arguments[graph.facts_of(relation), : graph.schema.arities[relation]]
    sizes = np.unique(sort_keys(np.delete(arguments, place, axis=1).T), return_counts=True)[1]
    return ValueCounts(len(sizes), int((sizes == 1).sum()), int(sizes.sum()))


def commonest_type(graph: Graph, relation: int, place: int) -> tuple[Label, int, int]:
    """Return the commonest type at a place, the entities that have it, and all that have any."""
    types, codes = graph.annotations.types, graph.facts.arguments[graph.facts_of(relation), place]
    flags = types.flags(graph.entities.labels[distinct(codes)], types.names.labels)
    counts, n = flags.getnnz(axis=0), int(np.count_nonzero(flags.getnnz(axis=1)))
    return types.names.labels[counts.argmax()], int(counts.max()), n


def count_overlaps(graph: Adjacency) -> Overlaps:
    """Compare all roles with each other."""
    n_roles, n_links, back = len(graph.reverse), graph.sizes[:-1], graph.reverse
    sources, roles = (np.repeat(by_group, n_links) for by_group in (graph.owners(), graph.roles))
    pairs = np.unique(sort_keys([sources, graph.targets]), return_inverse=True)[1]
    by_pair = sparse.csr_matrix((np.ones(len(roles)), (pairs, roles)), (len(roles), n_roles))
    by_entity = sparse.csr_matrix(
        (n_links.astype(float), graph.roles, graph.offsets), (len(graph.degrees), n_roles)
    )
    sizes = np.bincount(roles, minlength=n_roles)
    same_source, each = (by_entity.T @ by_entity).tocsr(), sparse.diags(1 / np.maximum(sizes, 1))
    expected = each @ same_source.multiply(same_source[back][:, back]) @ each
    return Overlaps(sizes, (by_pair.T @ by_pair).tocsr(), expected.tocsr())


def find_clashes(graph: Graph) -> tuple[Ints, Ints, Floats]:
    """Find each two binary facts of one pair that seldom go together, in both orders.

    They have one direction or one relation. The last array has their `lift`, without this meeting.
    """
    facts = np.flatnonzero(graph.schema.arities[graph.facts.relations] == 2)
    ends = graph.facts.arguments[facts, :2]
    order = np.argsort(keys := sort_keys(np.sort(ends, axis=1).T), kind="stable")
    facts, ends, keys = facts[order], ends[order], keys[order]
    starts = [np.flatnonzero(keys[step:] == keys[:-step]) for step in range(1, MAX_OF_PAIR)]
    one, other = np.concatenate(starts), np.concatenate([at + n + 1 for n, at in enumerate(starts)])
    relations = graph.facts.relations[facts]
    is_alike = (ends[one, 0] == ends[other, 0]) | (relations[one] == relations[other])
    one, other = one[is_alike], other[is_alike]
    if not len(one):
        return one, other, np.empty(0)
    roles = graph.schema.roles.first[relations] + (ends[:, 0] > ends[:, 1])
    sizes, *counts = count_overlaps(graph.adjacency)
    shared, expected = (np.asarray(matrix[roles[one], roles[other]])[0] for matrix in counts)
    lifts = lift(
        shared - 1, np.minimum(expected, np.minimum(sizes[roles[one]], sizes[roles[other]]))
    )
    one, other, lifts = (array[lifts <= SELDOM] for array in (facts[one], facts[other], lifts))
    return np.append(one, other), np.append(other, one), np.tile(lifts, 2)
