"""Rules that mimic a link predictor."""

from dataclasses import KW_ONLY, dataclass
from functools import reduce
from operator import matmul
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from skgaifman._graph import Graph, KnowledgeBase, graph_of
from skgaifman._models import CELLS, require_binary
from skgaifman._utils.checks import check_count, check_share
from skgaifman._utils.fitting import draw_seed
from skgaifman._utils.parallel import slices
from skgaifman._utils.types import Facts, Ints, RandomState
from skgaifman.evidence import END, head_atom, mine_paths, path_atoms
from skgaifman.model_selection import score_candidates
from skgaifman.neurosymbolic._grounding import check_limit
from skgaifman.neurosymbolic._rules import as_program, clause

#: Scores that are asked of the estimator.
MAX_SCORES = 100_000_000
#: For each relation: the predictions that paths are mined from, and the paths that are counted.
N_MINED, N_PATHS = 500, 50
#: A rule must account for so many predictions that the rules before it do not.
MIN_SUPPORT = 3
#: An entity is asked about a relation if it has a role of which this share of holders have it.
PLAUSIBLE = 0.5
_COLUMNS = ["rule", "fidelity", "n_cases", "new_fidelity", "n_new"]


@dataclass(eq=False, repr=False)
class RuleExtractor(BaseEstimator):
    """Explains a fitted link predictor by path rules (Carmona et al. 2015; Gusmão et al. 2018).

    For each relation and each entity that may well be its head, the estimator's predictions are
    its best tails: as many as the graph has, and at least one. Rules over the graph are mined from
    the predictions for half of the heads, and measured on the other half. Facts are binary.

    Parameters
    ----------
    estimator : estimator
        Fitted, and any that `KBCompletionScorer` can rank with. It is asked for up to 100,000,000
        scores. Wrap it in scikit-learn's ``FrozenEstimator`` if this one is to be cloned.
    max_length : int, default=2
        The most atoms in a body: up to 3.
    min_fidelity : float, default=0.5
        The estimator must predict this share of what a rule concludes.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    rules_ : DataFrame
        ``rule``; ``fidelity``, the share of its ``n_cases`` conclusions that are predicted; and
        ``new_fidelity``, the same for the ``n_new`` that the graph lacks. An estimator that only
        recalls the graph scores high on the first, but not on the second.
    program_ : Program
    fidelity_ : float
        The F1 score against all predictions of the rules' answers: for each head, those of the
        surest rule that has any.
    fidelities_ : dict
        The same for each relation.
    """

    estimator: Any
    _: KW_ONLY
    max_length: int = 2
    min_fidelity: float = 0.5
    random_state: RandomState = None

    def fit(self, X: Facts, y: Any = None) -> Self:
        """Explain the estimator by the facts ``X``: as a rule, those that it was fitted on."""
        if hasattr(self.estimator, "fit"):
            check_is_fitted(self.estimator)
        check_count("max_length", self.max_length, most=3)
        check_share("min_fidelity", self.min_fidelity)
        facts, seed = KnowledgeBase(X), draw_seed(self.random_state)
        require_binary(self, facts)
        graph, n, rng = graph_of(facts), len(facts.entities), np.random.default_rng(seed)
        # By role: each relation, and then its inverse.
        known = [
            _matrix(graph.facts.arguments[graph.facts_of(r)], n)
            for r in range(len(facts.relations))
        ]
        steps = [step for matrix in known for step in (matrix, matrix.T.tocsr())]
        holders = sparse.vstack(
            [sparse.csr_matrix(step.getnnz(axis=1) > 0) for step in steps]
        ).astype(float)
        is_telling = (holders[::2] @ holders.T).toarray() >= PLAUSIBLE * holders.getnnz(axis=1)
        plausible = sparse.csr_matrix(is_telling) @ holders
        advice = "Pass a part of the graph, or read the rules of a GaifmanRanker"
        check_limit(
            self, plausible.nnz * n, MAX_SCORES, "pairs of a pattern and a candidate", advice
        )
        rows, rules, counts = [], [], np.zeros((len(known), 2))
        for relation, stated in enumerate(known):
            heads = rng.permutation(np.sort(plausible[relation].indices))
            predicted = self._predictions(graph, relation, heads, stated.getnnz(axis=1), rng)
            mined, held = heads[::2], heads[1::2]
            wanted, concluded = predicted[held], sparse.csr_matrix((len(held), n), dtype=bool)
            for path in self._paths(graph, relation, steps, predicted, mined, seed):
                body = path_atoms(graph.schema, path, "s1", "s2")
                rules.append(clause(head_atom(graph.schema, relation), body))
                cases = _reach(steps, path, held)
                concluded += cases.multiply((concluded.getnnz(axis=1) == 0)[:, None]).tocsr()
                concluded.eliminate_zeros()
                new = cases > stated[held]
                rows.append(
                    (str(rules[-1]), _share(cases, wanted), cases.nnz, _share(new, wanted), new.nnz)
                )
            counts[relation] = 2 * concluded.multiply(wanted).nnz, concluded.nnz + wanted.nnz
        table = pd.DataFrame(rows, columns=_COLUMNS)
        self.rules_ = table.sort_values(
            "fidelity", ascending=False, kind="stable", ignore_index=True
        )
        self.program_ = as_program(rules)
        self.fidelity_ = float(counts[:, 0].sum() / max(counts[:, 1].sum(), 1))
        shares = counts[:, 0] / np.maximum(counts[:, 1], 1)
        self.fidelities_ = dict(zip(facts.relations, shares.tolist(), strict=True))
        return self

    def _predictions(
        self, graph: Graph, relation: int, heads: Ints, n_known: Ints, rng: np.random.Generator
    ) -> Any:
        entities, pairs = graph.entities.labels, []
        patterns = np.full((len(heads), 3), ..., dtype=object)
        patterns[:, 0], patterns[:, 1] = entities[heads], graph.schema.relations.labels[[relation]]
        for part in slices(len(heads), CELLS // len(entities)):
            scores = score_candidates(self.estimator, patterns[part], entities, None)
            # Ties fall at random, or a constant scorer would seem to favour the first entity.
            order = np.lexsort((rng.random(scores.shape), -scores.astype(float)))
            row, place = np.nonzero(np.arange(len(entities)) < n_known[heads[part], None].clip(1))
            pairs.append(np.column_stack([heads[part][row], order[row, place]]))
        return _matrix(np.vstack(pairs), len(entities))

    def _paths(
        self, graph: Graph, relation: int, steps: list[Any], predicted: Any, heads: Ints, seed: int
    ) -> list[list[int]]:
        """Choose the paths that add to those before them, surest first."""
        wanted = predicted[heads]
        row, tails = wanted.nonzero()
        pairs = np.random.default_rng(seed).permutation(np.column_stack([heads[row], tails]))
        role = graph.schema.role(relation, 0, 1)
        found, _ = mine_paths(
            graph.adjacency, role, pairs[:N_MINED], self.max_length, N_PATHS, seed
        )
        paths = [path[path != END].tolist() for path in found]
        reached = [(path, _reach(steps, path, heads)) for path in paths]
        reached.sort(key=lambda item: -item[1].multiply(wanted).nnz / (item[1].nnz + MIN_SUPPORT))
        chosen, covered = [], sparse.csr_matrix(wanted.shape, dtype=bool)
        for path, cases in reached:
            right = cases.multiply(wanted)
            if right.nnz >= self.min_fidelity * cases.nnz and (right > covered).nnz >= MIN_SUPPORT:
                chosen.append(path)
                covered += cases
        return chosen


def _matrix(pairs: Ints, n: int) -> Any:
    return sparse.csr_matrix((np.ones(len(pairs), dtype=bool), tuple(pairs.T)), shape=(n, n))


def _reach(steps: list[Any], path: list[int], heads: Ints) -> Any:
    return reduce(matmul, (steps[role] for role in path[1:]), steps[path[0]][heads])


def _share(cases: Any, wanted: Any) -> float:
    return cases.multiply(wanted).nnz / cases.nnz if cases.nnz else np.nan
