"""Constraints that nobody declared, but that a graph nearly obeys."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skgaifman._graph._adjacency import Adjacency
from skgaifman._graph._graph import Graph
from skgaifman._utils.arrays import distinct, groups, sort_keys
from skgaifman._utils.types import Flags, Floats, Ints, Label

#: A pattern is usual if so many cases follow it, after one case is added on each side.
USUALLY = 0.85
#: Single values must also be this share of the facts: with skewed degrees, few cases have most.
LEAST_FACTS = 0.6
#: Two roles seldom meet if they share at most this part of the pairs that chance would give.
SELDOM = 0.3
#: Errors alone make two roles meet at this part of chance's rate: one in fifty of either's facts.
MET_BY_ERROR = 0.04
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
    #: Both, summed by role over the other roles that run the same way, and the opposite way.
    totals: Floats
    is_forward: Flags  # by role

    def of(self, role: int) -> tuple[Floats, Floats]:
        """Return the pairs that each role shares with one, and as many as chance would give."""
        found = np.zeros((2, len(self.sizes)))
        for row, matrix in zip(found, (self.shared, self.expected), strict=True):
            at = slice(*matrix.indptr[role : role + 2])
            row[matrix.indices[at]] = matrix.data[at]
        return found[0], np.minimum(found[1], np.minimum(self.sizes, self.sizes[role]))

    def meetings(self, roles: Ints, others: Ints, n_own: int) -> tuple[Floats, Floats]:
        """Return the pairs that each two roles share, and how often they truly meet, over chance.

        That is 1 unless it is `SELDOM`. ``n_own`` meetings are in question, and so do not count.
        Two roles have few cases, so the estimate starts from how often either meets any other.
        """
        shared, expected = (np.asarray(m[roles, others])[0] for m in (self.shared, self.expected))
        expected = np.minimum(expected, np.minimum(self.sizes[roles], self.sizes[others]))
        way = (self.is_forward[roles] != self.is_forward[others]).astype(int)

        def true(met: Floats, by_chance: Floats) -> Floats:
            return np.maximum(met - n_own - MET_BY_ERROR * by_chance, 0)

        totals = (self.totals[:, own, way] for own in (roles, others))
        usual = np.max([lift(true(*both), both[1]) for both in totals], axis=0)
        lifts = (true(shared, expected) + 0.5) / (expected + 0.5 / np.minimum(usual, 1))
        return shared, np.where(lifts <= SELDOM, lifts, 1)


def count_values(graph: Graph, relation: int, place: int) -> ValueCounts:
    """Count the values at one place of a relation that is not unary."""
    arguments = graph.facts.arguments[graph.facts_of(relation), : graph.schema.arities[relation]]
    sizes = np.unique(sort_keys(np.delete(arguments, place, axis=1).T), return_counts=True)[1]
    return ValueCounts(len(sizes), int((sizes == 1).sum()), int(sizes.sum()))


def count_reversible(graph: Graph, relation: int) -> int:
    """Count the facts of a binary relation whose tail is a head too."""
    heads, tails = graph.facts.arguments[graph.facts_of(relation), :2].T
    return int(np.isin(tails, heads).sum())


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
    counts = (by_pair.T @ by_pair).tocsr(), expected.tocsr()
    is_forward, totals = np.arange(n_roles) < back, np.zeros((2, n_roles, 2))
    for total, cells in zip(totals, (matrix.tocoo() for matrix in counts), strict=True):
        way = (is_forward[cells.row] != is_forward[cells.col]).astype(int)
        np.add.at(total, (cells.row, way), cells.data * (cells.row != cells.col))
    return Overlaps(sizes, *counts, totals, is_forward)


def find_clashes(graph: Graph) -> tuple[Ints, Ints, Floats]:
    """Find each two facts that are seldom both true, in both orders.

    They are the two values of a place that usually has one, or join one pair by roles that seldom
    meet. The last array has those roles' `Overlaps.meetings`, and 1 for values, which a scorer's
    evidence covers.
    """
    parts = zip(_second_relations(graph), *_second_values(graph), strict=True)
    one, other, lifts = map(np.concatenate, parts)
    at = graph.are_concurrent(one, other)
    return np.append(one[at], other[at]), np.append(other[at], one[at]), np.tile(lifts[at], 2)


def _second_relations(graph: Graph) -> tuple[Ints, Ints, Floats]:
    facts = np.flatnonzero(graph.schema.arities[graph.facts.relations] == 2)
    relations, ends = graph.facts.relations[facts], graph.facts.arguments[facts, :2]
    one, other = _with_one_key(sort_keys(np.sort(ends, axis=1).T), MAX_OF_PAIR)
    # Facts of opposite directions are two statements, unless they have one relation.
    is_alike = (ends[one, 0] == ends[other, 0]) | (relations[one] == relations[other])
    one, other = one[is_alike], other[is_alike]
    if not len(one):
        return one, other, np.empty(0)
    roles = graph.schema.roles.first[relations] + (ends[:, 0] > ends[:, 1])
    lifts = count_overlaps(graph.adjacency).meetings(roles[one], roles[other], 1)[1]
    return facts[one[lifts < 1]], facts[other[lifts < 1]], lifts[lifts < 1]


def _second_values(graph: Graph) -> Iterator[tuple[Ints, Ints, Floats]]:
    for relation, facts in groups(graph.facts.relations):
        arity = graph.schema.arities[relation]
        for place in range(arity) if arity > 1 else ():
            if count_values(graph, relation, place).is_usually_one:
                keys = sort_keys(np.delete(graph.facts.arguments[facts, :arity], place, axis=1).T)
                _, which, sizes = np.unique(keys, return_inverse=True, return_counts=True)
                at = np.flatnonzero(sizes[which] == 2)
                one, other = (facts[at[own]] for own in _with_one_key(keys[at], 2))
                yield one, other, np.ones(len(one))


def _with_one_key(keys: Ints, most: int) -> tuple[Ints, Ints]:
    """Return each two positions that have the same key, if they are among ``most`` in a row."""
    keys = keys[order := np.argsort(keys, kind="stable")]
    starts = [np.flatnonzero(keys[step:] == keys[:-step]) for step in range(1, most)]
    ends = [at + step for step, at in enumerate(starts, start=1)]
    return order[np.concatenate(starts)], order[np.concatenate(ends)]
