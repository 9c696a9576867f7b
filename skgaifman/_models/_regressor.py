"""Predicting a number for entities."""

from typing import Any, Self

import pandas as pd
from sklearn.base import RegressorMixin

from skgaifman._models.entities._estimator import EntityEstimator
from skgaifman._utils.types import Facts, Floats, RandomState


class GaifmanRegressor(RegressorMixin, EntityEstimator):
    """Predict a number for each entity, or tuple of entities, from its place in a graph.

    The model reads the columns of `skgaifman.features.PathFeatures`.

    Parameters
    ----------
    estimator : regressor or None, default=None
        Any scikit-learn or skorch regressor. None compares a linear model, extra trees, boosting
        and their means on held-out rows, which are the latest ones if rows are dated.
    background : facts
        The graph or the database.
    entities : list or dict
        The columns of ``X`` that hold entities, by title or position; or ``{column: table}`` for
        the raw keys of a database. A flat list or a Series is column 0. Others are not read.
    time : title, position or None, default=None
        The column of ``X`` that holds each row's date. A row sees only what is strictly earlier.
    hide : list, False or None, default=None
        Relations, attributes and types that no row may see of its own entities. One that gives
        ``y`` away is hidden too, with a warning, unless this is False.
    features : "auto" or PathFeatures, default="auto"
    n_jobs : int or None, default=None
        Batches of rows, or models, that are worked on at once. Results do not depend on it.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    graph_ : KnowledgeBase
    hidden_ : list
        What is hidden, as asked or as found.
    estimator_ : regressor, or list of regressors
        The fitted model, or those whose mean the default model is.

    Examples
    --------
    >>> facts = [(f"author{n}", "wrote", f"book{n}.{k}") for n in range(1, 41) for k in range(n)]
    >>> authors, income = [f"author{n}" for n in range(1, 41)], [100 * n for n in range(1, 41)]
    >>> model = GaifmanRegressor(background=facts, entities=[0], random_state=0)
    >>> model.fit(authors[::2], income[::2]).score(authors[1::2], income[1::2]) > 0.95
    True
    >>> model.explain("author40").feature[0]
    'count wrote'
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        background: Facts = None,
        entities: Any = None,
        time: Any = None,
        hide: Any = None,
        features: Any = "auto",
        n_jobs: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.estimator = estimator
        self.background = background
        self.entities = entities
        self.time = time
        self.hide = hide
        self.features = features
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return self._entity_model is not None

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the features, and fit the model.

        Parameters
        ----------
        X : DataFrame, Series, array or list
        y : array of numbers
        """
        if not self._takes_entities():
            raise ValueError(
                "Say which columns of X hold the entities, like entities=['customer']."
            )
        return self._fit_predictor(X, y, has_classes=False)

    def predict(self, X: Any) -> Floats:
        """Return a number for each row."""
        return self._predict_entities(X)

    def explain(self, row: Any, top: int | None = 10) -> pd.DataFrame:
        """Return the features that moved one row's prediction most.

        Parameters
        ----------
        row : entity, tuple, dict, Series or DataFrame of one row
        top : int or None, default=10

        Returns
        -------
        reasons : DataFrame
            ``feature`` and its ``value``; ``weight``, which is what the feature and its variants
            add to the prediction; and ``witnesses``, a few of the facts behind the value.
        """
        return self._explain_entities(row, top)
