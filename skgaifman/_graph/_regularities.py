"""Constraints that nobody declared, but that a graph nearly obeys."""

from typing import NamedTuple

import numpy as np

from skgaifman._graph._graph import Graph
from skgaifman._utils.arrays import sort_keys
from skgaifman._utils.types import Floats, Ints

#: A place has "usually one" value if so many do, after one case is added on each side.
USUALLY = 0.85
#: Those must also be this share of the facts: with skewed degrees, a few cases have most values.
LEAST_FACTS = 0.6


class ValueCounts(NamedTuple):
    """Of the ways to fill a relation's other places: how many have a value, and only one."""

    n_cases: int
    n_single: int
    n_facts: int

    @property
    def is_usually_one(self) -> bool:
        """Whether a second value would be a surprise."""
        is_usual = self.n_single + 1 >= USUALLY * (self.n_cases + 2)
        return is_usual and self.n_single >= LEAST_FACTS * self.n_facts


class Overlaps(NamedTuple):
    """How one binary relation's pairs meet those of each relation."""

    comparable: Ints  # its facts whose head and tail also stand so in the one relation
    shared: Ints  # those that are pairs of the one relation
    expected: Floats  # as many as would be by chance


def count_values(graph: Graph, relation: int, place: int) -> ValueCounts:
    """Count the values at one place of a relation that is not unary."""
    arguments = graph.facts.arguments[graph.facts_of(relation), : graph.schema.arities[relation]]
    sizes = np.unique(sort_keys(np.delete(arguments, place, axis=1).T), return_counts=True)[1]
    return ValueCounts(len(sizes), int((sizes == 1).sum()), len(arguments))


def count_overlaps(graph: Graph, relation: int) -> Overlaps:
    """Compare a binary relation with all others, in one pass over the facts."""
    relations, pairs = graph.facts.relations, graph.facts.arguments[:, :2]
    own, stands = pairs[graph.facts_of(relation)], np.zeros((2, len(graph.entities) + 1), bool)
    stands[0, own[:, 0]] = stands[1, own[:, 1]] = True
    is_binary = (graph.schema.arities[relations] == 2) & (relations != relation)
    at = np.flatnonzero(stands[0, pairs[:, 0]] & stands[1, pairs[:, 1]] & is_binary)
    keys = sort_keys(np.vstack([own, pairs[at]]).T)
    is_shared, n = np.isin(keys[len(own) :], keys[: len(own)]), len(graph.schema.arities)
    comparable = np.bincount(relations[at], minlength=n)
    density = len(own) / max(stands.sum(axis=1).prod(), 1)
    shared = np.bincount(relations[at[is_shared]], minlength=n)
    return Overlaps(comparable, shared, comparable * density)
