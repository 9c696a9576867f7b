"""The paper's Gaifman model."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from skgaifman._graph import Constraints, KnowledgeBase
from skgaifman._models._features import FeatureEstimator
from skgaifman._models._predictor import Predictor
from skgaifman._models._ranking import require_known
from skgaifman._models.classification._base_model import check_base_model
from skgaifman._models.classification._calibrated import CalibratedScorer, Probabilities, calibrate
from skgaifman._models.classification._embeddings import embed_entities, embed_rows
from skgaifman._models.classification._featurizer import Featurizer
from skgaifman._models.classification._relation_model import TrainingConfig, fit_relation
from skgaifman._models.classification._scorer import ClassifierScorer
from skgaifman._tasks import Scorer
from skgaifman._utils.arrays import first_of_each, groups, sort_keys
from skgaifman._utils.checks import check_count
from skgaifman._utils.parallel import run_tasks
from skgaifman._utils.types import Facts, Floats, Label, Labels, Names, RandomState
from skgaifman.features import MAX_DRAWS

#: With learned columns, more true rows of a relation, or more copies of each, gain nothing.
AUTO_FACTS, AUTO_NEGATIVES = 2000, 10
PAPER_NEGATIVES = 25


def _predicts_facts(model: Any) -> bool:
    if model.entities is not None:
        raise AttributeError("With entities=, a model predicts y and no facts. Use predict.")
    return True


def _check_no_at(at: Any) -> None:
    if at is not None:
        raise ValueError("at is for facts. Rows of entities have their date in the column `time`.")


_of_facts = available_if(_predicts_facts)


class GaifmanClassifier(FeatureEstimator, Predictor):
    """Classify facts by first-order features of their neighbourhoods, with any base model.

    Each relation in ``X`` gets its own copy of the base model. With learned columns, it orders the
    ranker's shortlists, and probabilities are calibrated as the ranker's are, unless ``y`` has
    zeros. With ``features="paper"`` this is the model of Niepert (2016).

    Parameters
    ----------
    estimator : classifier or None, default=None
        The base model: any scikit-learn or skorch classifier with ``predict_proba`` or
        ``decision_function``. None is the paper's net, `skgaifman.nn.GaifmanNet`. With
        ``entities``, None compares a linear model, extra trees and boosting on held-out rows.
    k : int or None, default=20
        The most entities in a neighbourhood, the tuple's own included. None takes all.
    w : int, default=5
        Sampled neighbourhoods for each true row.
    n_negatives : int or "auto", default="auto"
        Corrupted copies of each true row, unless ``y`` gives the false rows. "auto" is 10 with
        learned columns, and else the paper's 25.
    n_samples : int, default=3
        Neighbourhoods that a prediction averages over.
    depth : int, default=1
        How many steps a neighbourhood reaches from the tuple.
    features : "auto", "paper" or list of feature families and formulas, default="auto"
        "paper" is the sampled formulas of Niepert (2016), and "auto" adds the learned columns. A
        list may hold either word.
    query : label, formula or None, default=None
        A relation, or a formula over ``s1..sn``. Rows and patterns are then plain entity tuples.
        A formula's answers never join the graph, so its facts go in ``background``.
    hide_target : {"fact", "relation"}, default="fact"
        What a row must not see: its own fact, or all facts of the relations in ``X``. Choose
        "relation" if none of them will be known when you predict.
    constraints : Constraints or None, default=None
        Generated negatives have the declared types. Rows that break one get probability 0.
    background : facts or None, default=None
        Facts that belong to the graph but are not trained on.
    entities : list, dict or None, default=None
        Makes rows tuples of entities, and ``y`` any target. It lists the columns of ``X`` that hold
        them, by title or position; or is ``{column: table}`` for the raw keys of a database. The
        features are then `skgaifman.features.PathFeatures`, and the graph is ``background`` alone.
    time : title, position or None, default=None
        The column of ``X`` that holds each row's date. A row sees only what is strictly earlier.
    hide : list, False or None, default=None
        Relations, attributes and types that no row may see of its own entities. One that gives
        ``y`` away is hidden too, with a warning, unless this is False.
    max_facts : int, None or "auto", default="auto"
        Train each relation on at most this many true rows. The others stay in the graph. "auto" is
        2,000 with learned columns and generated negatives, and else all.
    n_jobs : int or None, default=None
        Relations fitted, or batches scored, at once. The results do not depend on it.
    random_state : int, RandomState or None, default=None
        Seeds the samples, the negatives, and a base model that has no seed of its own.
    verbose : bool, default=False
        Show progress bars.

    Attributes
    ----------
    graph_ : KnowledgeBase
        The background plus the true rows of ``X``.
    entities_, relations_ : array of labels
        The graph's entities, and the relations that were learned. Others have probability 0.
    estimators_ : dict
        The fitted base model of each relation that has one.
    classes_ : array
    estimator_, hidden_
        With ``entities``, as in `GaifmanRegressor`.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> facts = [(f"p{i}", "parent_of", f"c{i}") for i in range(30)]
    >>> facts += [(f"c{i}", "child_of", f"p{i}") for i in range(1, 30)]
    >>> model = GaifmanClassifier(LogisticRegression(), random_state=0).fit(facts)
    >>> model.rank(("c0", "child_of", ...), top=1).entity.tolist()
    ['p0']
    """

    _trains_on_zeros = True
    _probabilities: Probabilities | None = None

    def __init__(
        self,
        estimator: Any = None,
        *,
        k: int | None = 20,
        w: int = 5,
        n_negatives: int | str = "auto",
        n_samples: int = 3,
        depth: int = 1,
        features: Any = "auto",
        query: Label = None,
        hide_target: str = "fact",
        constraints: Constraints | None = None,
        background: Facts = None,
        entities: Any = None,
        time: Any = None,
        hide: Any = None,
        max_facts: int | str | None = "auto",
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.k = k
        self.w = w
        self.n_negatives = n_negatives
        self.n_samples = n_samples
        self.depth = depth
        self.features = features
        self.query = query
        self.hide_target = hide_target
        self.constraints = constraints
        self.background = background
        self.entities = entities
        self.time = time
        self.hide = hide
        self.max_facts = max_facts
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Facts, y: Any = None) -> Self:
        """Learn each relation of ``X``.

        Parameters
        ----------
        X : list of tuples, array, DataFrame or KnowledgeBase
        y : array of 0s and 1s, or None, default=None
            None says that every row is true, and negatives are generated. If ``y`` has zeros,
            those rows are the negatives instead, each sampled ``w`` times like a true row. With
            ``entities``, it holds any number of classes.
        """
        if self._takes_entities():
            return self._fit_predictor(X, y, has_classes=True)
        n_negatives = PAPER_NEGATIVES
        if self.n_negatives != "auto":
            n_negatives = check_count("n_negatives", self.n_negatives, most=MAX_DRAWS)
        check_count("n_samples", self.n_samples, most=MAX_DRAWS)
        max_facts = None
        if self.max_facts not in (None, "auto"):
            max_facts = check_count("max_facts", self.max_facts)
        table, is_true, classes = self._fit_graph(X, y)
        if y is not None and is_true.all():
            warnings.warn(
                f"y has one class, {classes[1]}, so negatives are generated. Pass y=None to say "
                "so, or mark false rows with 0.",
                stacklevel=2,
            )
        estimator, n_made = self._base_model(), n_negatives if is_true.all() else None
        fitting = self._fit_features(table, table.take(is_true), self.verbose)
        if fitting and n_made:
            max_facts = AUTO_FACTS if self.max_facts == "auto" else max_facts
            n_made = AUTO_NEGATIVES if self.n_negatives == "auto" else n_made
        folds = fitting.folds() if fitting else None
        checks = fitting.checks() if fitting and n_made and fitting.holds_targets else None
        config = TrainingConfig(estimator, n_made, max_facts, self.constraints, folds, checks)

        order = first_of_each(sort_keys([table.keys(), is_true]))
        rows, is_true = self._graph.encode(table).take(order), is_true[order]
        featurizer = super()._featurizer().doubting()
        tasks = [
            (featurizer, config, relation, rows.take(at[is_true[at]]), rows.take(at[~is_true[at]]))
            for relation, at in groups(rows.relations)
        ]
        models = run_tasks(
            fit_relation, tasks, self.n_jobs, "Fitting relations" if self.verbose else None
        )
        self._models = {task[2]: model for task, model in zip(tasks, models, strict=True)}
        self._probabilities = None
        if fitting and checks:
            asked = featurizer._replace(sampling=self._plan).drawing(self.n_samples)
            self._probabilities = calibrate(fitting, asked, self._models, self.constraints)
        self.relations_ = table.schema.relations.labels
        self._warn_of_constants()
        self.classes_ = classes
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = tags.target_tags.required = self.entities is not None
        return tags

    def predict_proba(self, X: Facts, *, at: Any = None) -> Floats:
        """Return the probability of each of ``classes_``; for a fact, were it not recorded.

        On a dated graph, a fact without a date of its own sees only what is dated before ``at``.
        """
        if self._entity_model:
            _check_no_at(at)
            return self._predict_entities(X)
        return super().predict_proba(X, at=at)

    def predict(self, X: Facts) -> np.ndarray:
        """Return the likeliest class; for a fact, 1 if its probability is above ``threshold_``."""
        if self._entity_model:
            return self.classes_[self.predict_proba(X).argmax(axis=1)]
        return super().predict(X)

    def score(self, X: Facts, y: Any = None, sample_weight: Any = None) -> float:
        """Return the accuracy, or without ``y`` the MRR filtered by the graph and ``X``."""
        if self._entity_model:
            return float(ClassifierMixin.score(self, X, y, sample_weight))
        return super().score(X, y, sample_weight)

    def explain(
        self,
        fact: Any,
        top: int | None = 10,
        *,
        details: bool = True,
        names: Names = None,
        at: Any = None,
    ) -> pd.DataFrame:
        """Return the formulas behind a fact's score, as `GaifmanRanker.explain` does.

        With ``entities``, return the features that moved one row most, as
        `GaifmanRegressor.explain` does. A weight then adds to the predicted class's probability.
        """
        if self._entity_model:
            _check_no_at(at)
            return self._explain_entities(fact, top)
        return super().explain(fact, top, details=details, names=names, at=at)

    answer = _of_facts(Predictor.answer)
    audit = _of_facts(Predictor.audit)
    complete = _of_facts(Predictor.complete)
    rank = _of_facts(Predictor.rank)
    score_candidates = _of_facts(Predictor.score_candidates)
    with_feedback = _of_facts(Predictor.with_feedback)

    @property
    def estimators_(self) -> dict[Label, Any]:
        """The fitted base model of each relation that has one."""
        names = self._schema.relations.labels
        return {names[r]: m.estimator for r, m in self._models.items() if m.estimator is not None}

    @_of_facts
    def formulas(self, relation: Label) -> Labels:
        """Return the formula of each column that ``estimators_[relation]`` reads.

        A relation's model gets only the columns that are not zero in all of its training rows.
        """
        check_is_fitted(self)
        require_known(self, relation, [])
        model = self._models[self._schema.relations.require(relation, "relation")]
        return self._space.names[model.columns]

    @_of_facts
    def embed(self, X: Facts) -> Floats:
        """Return the net's last hidden layer for each row, averaged over its neighbourhoods.

        Each relation has a net of its own, so only rows of one relation are comparable. A row of
        a relation that has no net gets zeros.
        """
        return embed_rows(self._featurizer(), self._models, self._encode(X))

    @_of_facts
    def entity_embeddings(self, n_components: int = 32) -> Floats:
        """Return a vector for each of ``entities_``, from the `embed` of its facts.

        The mean for each relation and place stands side by side with the others, and a truncated
        SVD reduces the whole to at most ``n_components``.
        """
        n_components = check_count("n_components", n_components)
        return embed_entities(self._featurizer(), self._models, n_components)

    def _set_graph(self, facts: KnowledgeBase) -> None:
        super()._set_graph(facts)
        _ = self._graph.index  # built once here, and not by each thread or worker

    def _base_model(self) -> Any:
        if self.estimator is not None:
            check_base_model(self.estimator)
            return self.estimator
        from skgaifman.nn import GaifmanNet

        return GaifmanNet()

    def _scorer(self) -> Scorer:
        shortlists = self._learned is not None and not len(self._hidden_relations)
        scorer = ClassifierScorer(
            self._featurizer(), self._models, self.query, self.n_jobs, self.verbose, shortlists
        )
        return CalibratedScorer.of(scorer, self._probabilities) if self._probabilities else scorer

    def _warn_of_constants(self) -> None:
        learned = self.estimators_
        constant = [name for name in self.relations_ if name not in learned]
        if constant and not self._probabilities:
            warnings.warn(
                f"{len(constant)} relation(s) get a constant score, such as {constant[:5]}: their "
                "rows have one class, or no formula holds in any of them. Give each relation "
                "true and false rows, with other facts around them.",
                stacklevel=3,
            )

    def _featurizer(self) -> Featurizer:
        check_is_fitted(self)
        # n_samples only matters now, so it may be changed after fit.
        n_draws = check_count("n_samples", self.n_samples, most=MAX_DRAWS)
        return super()._featurizer().drawing(n_draws)
