"""The columns of `LearnedFeatures`, for rows of one graph."""

import copy
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from skgaifman._graph import Graph, Rows, Twins, hiding
from skgaifman._models.ranking._reranker import Reranker
from skgaifman._utils.arrays import groups, sort_keys, stable_order
from skgaifman._utils.parallel import slices
from skgaifman._utils.types import Floats, Ints
from skgaifman.evidence import EvidenceModel, QueryFeaturizer, TrainingGraph
from skgaifman.features import LearnedFeatures

#: Rows whose evidence is held at once, by one thread.
CHUNK_ROWS = 2**14


class Learned(NamedTuple):
    """Mined rules on a graph, and the rerankers that weigh their evidence."""

    family: LearnedFeatures
    evidence: EvidenceModel
    rerankers: dict[str, Reranker]  # by kind of relation

    def on(self, graph: Graph) -> "Learned":
        """Apply the same rules to another graph."""
        given = TrainingGraph(graph, {}, self.family.seed)
        return self._replace(evidence=self.evidence.with_facts(given))

    def columns(self, rows: Rows, places: Ints | None = None, n_jobs: int | None = None) -> Floats:
        """Describe each row from one place, or else by the weighted mean over its places.

        Rows that agree in all other places share one walk. A row of a relation that was not
        learned gets zeros.
        """
        tasks = []
        for relation, own in groups(rows.relations):
            if not self.evidence.structure.has_learned(relation):
                continue
            for blank in range(self.evidence.graph.schema.arities[relation]):
                weight = QueryFeaturizer(self.evidence, relation, blank).weight
                at, weight = (own, weight) if places is None else (own[places[own] == blank], 1)
                known = np.delete(rows.arguments[at], blank, axis=1).T
                at = at[stable_order(sort_keys([0 * at, *known]))] if weight else at[:0]
                tasks += [(at[part], blank, weight) for part in slices(len(at), CHUNK_ROWS)]
        threads = Parallel(n_jobs if len(tasks) > 1 else 1, require="sharedmem")
        results = threads(delayed(self._describe)(rows.take(at), blank) for at, blank, _ in tasks)
        width = len(self.family.get_feature_names_out())
        values, is_learned = np.zeros((len(rows[0]), width)), np.zeros((len(rows[0]), 1), bool)
        for (at, _, weight), result in zip(tasks, results, strict=True):
            values[at] += weight * result
            is_learned[at] = True
        return self.family._scaled(values) * is_learned

    def listed_columns(self, featurizer: QueryFeaturizer, inputs: Floats) -> Floats:
        """Return the columns of candidates whose evidence a shortlist gave."""
        return self.family._scaled(self._select(featurizer, inputs).astype(np.float64))

    def _select(self, featurizer: QueryFeaturizer, inputs: Floats) -> Floats:
        log_odds = self.rerankers[featurizer.kind].log_odds(inputs, featurizer.columns, 0)
        return self.family._select(log_odds, inputs, featurizer.columns)

    def _describe(self, rows: Rows, blank: int) -> Floats:
        graph, relation = self.evidence.graph, int(rows.relations[0])
        featurizer = QueryFeaturizer(self.evidence, relation, blank)
        inputs = featurizer.inputs(rows)
        if graph.answers is not None and (is_answer := graph.holds(rows)).any():
            inputs[is_answer] = self._without_supports(rows.take(is_answer), blank)
        return self._select(featurizer, inputs)

    def _without_supports(self, rows: Rows, blank: int) -> Floats:
        """Describe known answers of a formula, each without the facts that would give it away."""
        graph = copy.copy(self.evidence.graph)
        graph.adjacency, graph.twins = graph.adjacency.editable(), Twins()
        featurizer = QueryFeaturizer(self.on(graph).evidence, int(rows.relations[0]), blank)
        (offsets, facts), parts = graph.hidden_from(rows), []
        for row in range(len(rows.relations)):
            with ExitStack() as stack:
                for fact in facts[offsets[row] : offsets[row + 1]]:
                    stack.enter_context(hiding(graph, graph.adjacency, fact))
                parts.append(featurizer.inputs(rows.take(slice(row, row + 1))))
        return np.vstack(parts)
