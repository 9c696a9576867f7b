"""Role sequences with their common beginnings merged."""

from typing import NamedTuple

import numpy as np

from skgaifman._utils.arrays import distinct
from skgaifman._utils.types import Flags, Int, Ints
from skgaifman.evidence.rules._mining import END


class Trie(NamedTuple):
    """Each node is a path: its parent's, and one more role. Node 0 is the empty path.

    Nodes are sorted by length, then by parent, then by role.
    """

    parents: Ints
    roles: Ints
    lengths: Ints

    def path(self, node: Int) -> list[int]:
        """Return a node's roles, first to last."""
        return [*self.path(self.parents[node]), int(self.roles[node])] if node else []

    def only(self, nodes: Ints) -> tuple["Trie", Flags]:
        """Return the trie of some paths and those that they begin with, and which nodes stay."""
        is_kept = self.lengths == 0
        is_kept[nodes] = True
        for _ in range(self.lengths[-1]):
            is_kept[self.parents[is_kept]] = True
        parents = (is_kept.cumsum() - 1).astype(self.parents.dtype)[self.parents]
        return Trie(parents[is_kept], self.roles[is_kept], self.lengths[is_kept]), is_kept

    def keep(self, nodes: Ints) -> tuple["Trie", Ints]:
        """Return the trie of some of the paths, and the node of each there."""
        sequences = np.full((len(nodes), self.lengths[nodes].max(initial=0)), END, dtype=np.int64)
        for sequence, node in zip(sequences, nodes, strict=True):
            sequence[: self.lengths[node]] = self.path(node)
        return build_trie(sequences)


def build_trie(sequences: Ints) -> tuple[Trie, Ints]:
    """Merge sequences that are padded with ``END``; return the trie, and the node of each."""
    nodes = np.zeros(len(sequences), dtype=np.int64)
    levels, n_nodes = [np.zeros((3, 1), dtype=np.int64)], 1
    for length, roles in enumerate(sequences.T, start=1):
        if not len(rows := np.flatnonzero(roles != END)):
            break
        keys = nodes[rows] << 32 | roles[rows]
        children = distinct(keys)
        levels.append(np.array([children >> 32, children & 0xFFFFFFFF, children * 0 + length]))
        nodes[rows] = n_nodes + children.searchsorted(keys)
        n_nodes += len(children)
    return Trie(*np.concatenate(levels, axis=1).astype(np.uint32)), nodes
