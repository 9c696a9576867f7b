"""Tuples as feature rows, for any Pipeline."""

import warnings
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from skgaifman._graph import Rows
from skgaifman._models._base import GraphEstimator
from skgaifman._utils.checks import MAX_COUNT, check_count
from skgaifman._utils.parallel import slices
from skgaifman._utils.types import Facts, Label, Labels, RandomState
from skgaifman.features import MAX_DRAWS, SamplingConfig, fit_space, sample, sampling_config
from skgaifman.logic import relation_name

#: Rows that one thread takes at a time.
CHUNK_ROWS = 2**13


class GaifmanTransformer(TransformerMixin, GraphEstimator):
    """Turn each row into the values of formulas in its sampled neighbourhoods.

    The formulas' columns are followed by one that marks each relation of the training rows. A row
    never sees its own fact, so ``fit_transform`` does not leak the target.

    Parameters
    ----------
    k : int or None, default=20
        The most entities in a neighbourhood, the tuple's own included. None takes all.
    w : int, default=1
        Each row is the mean of this many sampled neighbourhoods.
    depth : int, default=1
        How many steps a neighbourhood reaches from the tuple.
    features : "paper" or list of feature families and formulas, default="paper"
    query : label, formula or None, default=None
        A relation, or a formula over ``s1..sn``. Rows are then its plain entity tuples.
        A formula's answers never join the graph, so its facts go in ``background``.
    hide_target : {"fact", "relation"}, default="fact"
        What a row must not see: its own fact, or all facts of the relations in ``X``. Choose
        "relation" if none of them will be known when you predict.
    background : facts or None, default=None
        Facts that belong to the graph but are not rows.
    cross_relation : bool, default=False
        Give each relation its own block of columns, so that one linear model can weigh a formula
        differently for each.
    sparse_output : bool, default=True
        Return a float32 CSR matrix, or else a dense array.
    n_jobs : int or None, default=None
        Threads. The result does not depend on it.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    graph_ : KnowledgeBase
        The background plus the true rows of ``X``.
    relations_ : array of labels
        The relations of the training rows.

    Examples
    --------
    >>> facts = [("ada", "knows", "bob"), ("bob", "knows", "ada")]
    >>> transformer = GaifmanTransformer().fit(facts)
    >>> row = transformer.transform([("ada", "knows", "bob")])
    >>> print(*transformer.get_feature_names_out()[row.indices], sep="\\n")
    knows(s2, s1)
    exists x: knows(x, s1)
    exists x: knows(s2, x)
    [knows]
    """

    def __init__(
        self,
        *,
        k: int | None = 20,
        w: int = 1,
        depth: int = 1,
        features: Any = "paper",
        query: Label = None,
        hide_target: str = "fact",
        background: Facts = None,
        cross_relation: bool = False,
        sparse_output: bool = True,
        n_jobs: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.k = k
        self.w = w
        self.depth = depth
        self.features = features
        self.query = query
        self.hide_target = hide_target
        self.background = background
        self.cross_relation = cross_relation
        self.sparse_output = sparse_output
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "relations_")

    def fit(self, X: Facts, y: Any = None) -> Self:
        """Build the graph from the true rows of ``X``, and choose the columns.

        Parameters
        ----------
        X : list of tuples, array, DataFrame or KnowledgeBase
        y : array of 0s and 1s, or None, default=None
            Which rows are true. None says that all are.
        """
        self._forget()
        w = check_count("w", self.w, most=MAX_DRAWS)
        table, is_true, classes = self._fit_graph(X, y)
        if y is not None and is_true.all():
            warnings.warn(
                f"y has one class, {classes[1]}, and a Pipeline step cannot add rows, so the next "
                "step has no false row to learn from. Use X, y = add_negatives(facts).",
                stacklevel=2,
            )
        self._plan = sampling_config(self.k, self.depth, w, self._seed, table.width)
        self._space = fit_space(self.features, self.graph_, table.width)
        self._targets = self._schema.encode(table.schema)
        self._crossed = bool(self.cross_relation)
        if (n_columns := self._n_columns()) > MAX_COUNT:
            raise ValueError(
                f"cross_relation=True makes {n_columns:,} columns, past the limit of "
                f"{MAX_COUNT:,}. Use GaifmanClassifier, which fits each relation apart."
            )
        self.relations_ = table.schema.relations.labels
        return self

    def fit_transform(self, X: Facts, y: Any = None) -> Any:
        """Fit, and transform for training: a doubtful fact is dropped from some neighbourhoods."""
        self.fit(X, y)
        return self._transform_all(self._encode(X), self._plan._replace(doubts=True))

    def transform(self, X: Facts) -> Any:
        """Return one feature row for each row of ``X``."""
        return self._transform_all(self._encode(X), self._plan)

    def _transform_all(self, rows: Rows, config: SamplingConfig) -> Any:
        parts = slices(len(rows.relations), CHUNK_ROWS)
        threads = Parallel(self.n_jobs if len(parts) > 1 else 1, require="sharedmem")
        blocks = threads(delayed(self._transform)(rows.take(part), config) for part in parts)
        matrix = sparse.vstack(blocks, format="csr")
        return matrix if self.sparse_output else matrix.toarray()

    def get_feature_names_out(self, input_features: Any = None) -> Labels:
        """Return each column's formula. ``[r]`` marks the rows of relation ``r``, or its block."""
        check_is_fitted(self)
        marks = [f"[{relation_name(relation)}]" for relation in self.relations_]
        names = list(self._space.names)
        if self._crossed:
            names = [f"{mark} {name}" for mark in marks for name in names]
        return np.array(names + marks, dtype=object)

    def _n_columns(self) -> int:
        n_blocks = len(self._targets) if self._crossed else 1
        return n_blocks * len(self._space.names) + len(self._targets)

    def _transform(self, rows: Rows, config: SamplingConfig) -> sparse.csr_matrix:
        means = sparse.vstack(list(self._means(rows, config)), format="csr")
        # The spare last entry serves UNKNOWN.
        target_of = np.full(len(self._graph.schema.relations) + 1, -1)
        target_of[self._targets] = np.arange(len(self._targets))
        targets = target_of[rows.relations]
        known = np.flatnonzero(targets >= 0)
        marks = sparse.csr_matrix(
            (np.ones(len(known), np.float32), (known, targets[known])),
            shape=(len(targets), len(self._targets)),
        )
        if self._crossed:
            blocks = np.repeat(targets, np.diff(means.indptr))
            indices = means.indices + np.maximum(blocks, 0) * means.shape[1]
            means = sparse.csr_matrix(
                (means.data * (blocks >= 0), indices, means.indptr),
                shape=(len(targets), len(self._targets) * means.shape[1]),
            )
            means.eliminate_zeros()
        return sparse.hstack([means, marks], format="csr")

    def _means(self, rows: Rows, config: SamplingConfig) -> Any:
        for neighborhoods, counts in sample(self._graph, rows, config):
            n = len(neighborhoods)
            adder = sparse.csr_matrix((np.ones(n), np.arange(n), np.append(0, np.cumsum(counts))))
            sums = adder @ self._space.transform(neighborhoods)
            sums.data /= np.repeat(counts, np.diff(sums.indptr))
            yield sums.astype(np.float32).sorted_indices()
