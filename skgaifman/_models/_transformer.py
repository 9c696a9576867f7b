"""Tuples as feature rows, for any Pipeline."""

import warnings
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse
from sklearn import get_config
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from skgaifman._graph import Rows, Table, as_of_blocks, from_table, table_of
from skgaifman._models._features import FeatureEstimator
from skgaifman._models.classification._cross_fitting import CrossFitting
from skgaifman._models.classification._featurizer import Featurizer
from skgaifman._utils.arrays import groups
from skgaifman._utils.checks import MAX_COUNT
from skgaifman._utils.parallel import slices
from skgaifman._utils.types import Facts, Flags, Floats, Ints, Label, Labels, RandomState
from skgaifman.logic import relation_name

#: Rows that one thread takes at a time.
CHUNK_ROWS = 2**13
#: Dated training rows are described on so many states of the graph, since each is indexed anew.
N_DATES = 16


class GaifmanTransformer(TransformerMixin, FeatureEstimator):
    """Turn each row into features of its place in the graph, for any model.

    The columns are the values of formulas in the row's sampled neighbourhoods, then those of
    `skgaifman.features.LearnedFeatures`, then one that marks each relation of the training rows. A
    row never sees its own fact. ``fit_transform`` also cross-fits the learned columns, so it
    differs from ``fit`` and then ``transform``: use it for the training rows, as a Pipeline does.

    Parameters
    ----------
    k : int or None, default=20
        The most entities in a neighbourhood, the tuple's own included. None takes all.
    w : int, default=1
        Each row is the mean of this many sampled neighbourhoods.
    depth : int, default=1
        How many steps a neighbourhood reaches from the tuple.
    features : "auto", "paper" or list of feature families and formulas, default="auto"
        "paper" is the sampled formulas of Niepert (2016), and "auto" adds the learned columns. A
        list may hold either word.
    query : label, formula or None, default=None
        A relation, or a formula over ``s1..sn``. Rows are then its plain entity tuples.
        A formula's answers never join the graph, so its facts go in ``background``.
    hide_target : {"fact", "relation"}, default="fact"
        What a row must not see: its own fact, or all facts of the relations in ``X``. Choose
        "relation" if none of them will be known when you predict.
    background : facts or None, default=None
        Facts that belong to the graph but are not rows.
    entities : list, dict or None, default=None
        Makes rows tuples of entities, and ``y`` any target. It lists the columns of ``X`` that hold
        them, by title or position; or is ``{column: table}`` for the raw keys of a database. The
        features are then `skgaifman.features.PathFeatures`, and the graph is ``background`` alone.
    time : title, position or None, default=None
        The column of ``X`` that holds each row's date. A row sees only what is strictly earlier.
    hide : list, False or None, default=None
        Relations, attributes and types that no row may see of its own entities. One that gives
        ``y`` away is hidden too, with a warning, unless this is False.
    cross_relation : bool, default=False
        Give each relation its own block of columns, so that one linear model can weigh a formula
        differently for each.
    sparse_output : bool, default=True
        Return a float32 CSR matrix, or else a dense array. ``set_output`` gives a frame.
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
    >>> transformer = GaifmanTransformer(features="paper").fit(facts)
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
        features: Any = "auto",
        query: Label = None,
        hide_target: str = "fact",
        background: Facts = None,
        entities: Any = None,
        time: Any = None,
        hide: Any = None,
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
        self.entities = entities
        self.time = time
        self.hide = hide
        self.cross_relation = cross_relation
        self.sparse_output = sparse_output
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "relations_") or self._entity_model is not None

    def fit(self, X: Facts, y: Any = None) -> Self:
        """Build the graph from the true rows of ``X``, and choose the columns.

        Parameters
        ----------
        X : list of tuples, array, DataFrame or KnowledgeBase
        y : array of 0s and 1s, or None, default=None
            Which rows are true. None says that all are. With ``entities`` it is the target, for
            which the columns are chosen, or None to choose them without one.
        """
        if self._takes_entities():
            self._keep(self._fit_columns(X, y, has_classes=None)[0])
        else:
            self._fit(X, y)
        return self

    def _fit(self, X: Facts, y: Any) -> tuple[Table, Flags, CrossFitting | None]:
        table, is_true, classes = self._fit_graph(X, y)
        if y is not None and is_true.all():
            warnings.warn(
                f"y has one class, {classes[1]}, and a Pipeline step cannot add rows, so the next "
                "step has no false row to learn from. Use X, y = add_negatives(facts).",
                stacklevel=3,
            )
        fitting = self._fit_features(table, table.take(is_true), verbose=False)
        self._targets = self._schema.encode(table.schema)
        self._crossed = bool(self.cross_relation)
        if (n_columns := self._n_columns()) > MAX_COUNT:
            raise ValueError(
                f"cross_relation=True makes {n_columns:,} columns, past the limit of "
                f"{MAX_COUNT:,}. Use GaifmanClassifier, which fits each relation apart."
            )
        self.relations_ = table.schema.relations.labels
        return table, is_true, fitting

    def fit_transform(self, X: Facts, y: Any = None) -> Any:
        """Fit, and transform the rows for training.

        With learned columns, each fold of the rows is described on the graph without it. Dated rows
        are described on the graph of an earlier date instead. A doubtful fact is dropped from some
        neighbourhoods.
        """
        if self._takes_entities():
            return self.fit(X, y).transform(X)
        table, is_true, fitting = self._fit(X, y)
        if table.dates:
            return self._transform_dated(table, N_DATES)
        featurizer, rows = self._featurizer().doubting(), self._graph.encode(table)
        if fitting is None:
            return self._as_output(self._transform_all(featurizer, rows))
        folds = fitting.folds()
        return self._in_order(
            (at, self._transform_all(featurizer.using(folds.learned[fold]), rows.take(at)))
            for fold, at in groups(folds.assign(rows, is_true)[0])
        )

    def transform(self, X: Facts) -> Any:
        """Return one feature row for each row of ``X``. A dated row sees only earlier facts."""
        if fitted := self._entity_model:
            return self._as_output(fitted.columns.transform(fitted.rows(X), self.n_jobs))
        table = self._checked(X)
        if table.dates and (own := table_of(self.graph_).dates):
            own.check_comparable(table.dates)
            return self._transform_dated(table, None)
        return self._as_output(self._transform_all(self._featurizer(), self._graph.encode(table)))

    def _transform_dated(self, table: Table, n_dates: int | None) -> Any:
        assert table.dates
        parts = []
        for time, at in as_of_blocks(table.dates.starts, n_dates):
            past = self._on(from_table(table_of(self.graph_).before(time)))
            rows = past._graph.encode(table.take(at))
            parts.append((at, past._transform_all(past._featurizer(), rows)))
        return self._in_order(parts)

    def _in_order(self, parts: Iterable[tuple[Ints, sparse.csr_matrix]]) -> Any:
        """Join blocks of rows, each given after its rows' positions."""
        positions, blocks = zip(*parts, strict=True)
        order = np.argsort(np.concatenate(positions))
        return self._as_output(sparse.vstack(blocks, format="csr")[order])

    def _as_output(self, matrix: sparse.csr_matrix) -> Any:
        """Densify also for ``set_output``, whose frames cannot be sparse."""
        chosen = getattr(self, "_sklearn_output_config", {})
        is_plain = chosen.get("transform", get_config()["transform_output"]) == "default"
        return matrix if self.sparse_output and is_plain else matrix.toarray()

    def _transform_all(self, featurizer: Featurizer, rows: Rows) -> sparse.csr_matrix:
        # All at once, so that each entity and relation of the batch is walked from once.
        learned = featurizer.learned and featurizer.learned.columns(rows, n_jobs=self.n_jobs)
        parts = slices(len(rows.relations), CHUNK_ROWS)
        blocks = Parallel(self.n_jobs if len(parts) > 1 else 1, require="sharedmem")(
            delayed(self._transform)(
                featurizer, rows.take(part), None if learned is None else learned[part]
            )
            for part in parts
        )
        return sparse.vstack(blocks, format="csr")

    def get_feature_names_out(self, input_features: Any = None) -> Labels:
        """Return each column's formula. ``[r]`` marks the rows of relation ``r``, or its block."""
        check_is_fitted(self)
        if self._entity_model:
            return self._entity_model.columns.plan.names.copy()
        marks = [f"[{relation_name(relation)}]" for relation in self.relations_]
        names = list(self._space.names)
        if self._crossed:
            names = [f"{mark} {name}" for mark in marks for name in names]
        return np.array(names + marks, dtype=object)

    def _n_columns(self) -> int:
        n_blocks = len(self._targets) if self._crossed else 1
        return n_blocks * len(self._space.names) + len(self._targets)

    def _transform(
        self, featurizer: Featurizer, rows: Rows, learned: Floats | None
    ) -> sparse.csr_matrix:
        means = sparse.vstack(list(featurizer.means(rows, learned)), format="csr")
        # The spare last entry serves UNKNOWN.
        target_of = np.full(len(self._graph.schema.relations) + 1, -1)
        target_of[self._targets] = np.arange(len(self._targets))
        targets = target_of[rows.relations]
        known = np.flatnonzero(targets >= 0)
        marks = sparse.csr_matrix(
            (np.full(len(known), self._space.scale, np.float32), (known, targets[known])),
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
