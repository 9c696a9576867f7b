"""Evidence from the types of a candidate and of the known arguments."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse

from skgaifman._graph import Graph
from skgaifman._utils.types import Floats, Ints, Labels
from skgaifman.evidence._protocol import EvidenceGroup, QueryBatch, TrainingGraph
from skgaifman.evidence.structure._roles import FIT_SMOOTHING

_COLUMNS = (
    *("log(type_fit_best)", "log(type_fit_mean)", "log(type_pairing)"),
    *("log1p(types_shared)", "log1p(candidate_types)", "log1p(source_types)"),
)


class TypeEvidence(EvidenceGroup):
    """How the types at each place of each relation go with those at its other places."""

    name = "types"
    types_: Labels
    #: By relation and place. Row 0 has the share of each type's entities that stand at the place.
    #: Row 1 + t has the chance of each single one, given a known argument of type t.
    tables_: dict[tuple[int, int], sparse.csr_matrix]

    def columns_for(self, arity: int) -> Sequence[str]:
        """Return no column for a graph without types."""
        return _COLUMNS if len(self.types_) else ()

    def fit(self, graph: TrainingGraph) -> Self:
        """Count over the facts of each relation."""
        self.types_, self.tables_ = graph._graph.annotations.types.names.labels, {}
        return self.with_facts(graph) if len(self.types_) else self

    def with_facts(self, graph: TrainingGraph) -> Self:
        """Count for new relations too."""
        tables = self.tables_ | (self._count(graph._graph, graph._facts) if graph._facts else {})
        return type(self)().set_state({"types": self.types_, "tables": tables})

    def _count(self, graph: Graph, facts: dict[int, Ints]) -> dict[Any, sparse.csr_matrix]:
        flags = graph.annotations.types.flags(graph.entities.labels, self.types_)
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
        return tables

    def transform(self, batch: QueryBatch) -> Floats:
        """Describe the entity at a place of each row."""
        graph, relation, place, rows = batch._graph, batch._relation, batch.place, batch._rows
        codes, which = np.unique(rows.arguments, return_inverse=True)
        flags = graph.annotations.types.flags(graph.labels_of(codes, rows.unseen), self.types_)
        own, table = flags[which[:, place]], self.tables_[relation, place]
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
