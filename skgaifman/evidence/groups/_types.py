"""Evidence from the types of a candidate and of the known arguments."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skgaifman._utils.types import Floats, Ints, Labels
from skgaifman.evidence._roles import FIT_SMOOTHING
from skgaifman.graph import Graph, Rows


class TypeEvidence(NamedTuple):
    """How the types at each place of each relation go with those at its other places."""

    types: Labels
    #: By relation and place. Row 0 has the share of each type's entities that stand at the place.
    #: Row 1 + t has the chance of each single one, given a known argument of type t.
    tables: dict[tuple[int, int], sparse.csr_matrix]

    @property
    def names(self) -> tuple[str, ...]:
        """The columns."""
        shares = "log(type_fit_best)", "log(type_fit_mean)", "log(type_pairing)"
        return *shares, "log1p(types_shared)", "log1p(candidate_types)", "log1p(source_types)"

    @classmethod
    def learn(cls, graph: Graph, facts: dict[int, Ints]) -> "TypeEvidence":
        """Count over some facts of each relation."""
        types = graph.annotations.types
        flags = types.flags(graph.entities.labels, types.names.labels)
        sizes, tables = _sums(flags, axis=0) + FIT_SMOOTHING, {}
        for relation, at in facts.items():
            arguments = graph.facts.arguments[at, : graph.schema.arities[relation]]
            for place, answers in enumerate(arguments.T):
                known = _pooled(flags, np.delete(arguments, place, axis=1))
                pairs = sparse.diags(1 / (_sums(known, axis=0) + FIT_SMOOTHING)) @ known.T
                fits = sparse.csr_matrix(_sums(flags[np.unique(answers)], axis=0))
                table = sparse.vstack([fits, pairs @ flags[answers]]).multiply(1 / sizes)
                tables[relation, place] = sparse.csr_matrix(
                    table, dtype=np.float32
                ).sorted_indices()
        return cls(types.names.labels, tables)

    def columns(self, graph: Graph, relation: int, place: int, rows: Rows) -> Floats:
        """Describe the entity at a place of each row."""
        codes, which = np.unique(rows.arguments, return_inverse=True)
        flags = graph.annotations.types.flags(graph.labels_of(codes, rows.unseen), self.types)
        own, table = flags[which[:, place]], self.tables[relation, place]
        patterns, pattern_of = np.unique(np.delete(which, place, 1), axis=0, return_inverse=True)
        known = _pooled(flags, patterns)
        n_own, n_known = own.getnnz(axis=1), known.getnnz(axis=1)[pattern_of]
        row, kind = own.nonzero()
        fits, best = table[0].toarray()[0, kind], np.zeros(len(which))
        np.maximum.at(best, row, fits)

        def total(by_pattern: sparse.csr_matrix) -> np.ndarray:
            values: Any = np.asarray(by_pattern[pattern_of[row], kind]).ravel() if len(row) else []
            return np.bincount(row, values, len(which))

        mean = np.bincount(row, fits, len(which)) / np.maximum(n_own, 1)
        pairing = total(known @ table[1:]) / np.maximum(n_own * n_known, 1)
        logs = np.log([best + 1e-3, mean + 1e-3, pairing + 1e-6])
        return np.vstack([logs, np.log1p([total(known), n_own, n_known])]).T


def _sums(matrix: sparse.csr_matrix, axis: int) -> Floats:
    return np.asarray(matrix.sum(axis=axis)).ravel()


def _pooled(flags: sparse.csr_matrix, entities: Ints) -> sparse.csr_matrix:
    """Return the types that any entity of each row has."""
    nothing = sparse.csr_matrix((len(entities), flags.shape[1]), dtype=np.float32)
    return sum((flags[column] for column in entities.T), nothing).sign()
