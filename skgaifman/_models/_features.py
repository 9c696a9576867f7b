"""What the classifier and the transformer share: their feature families, on their graph."""

from dataclasses import replace
from typing import Any, Self

from skgaifman._graph import KnowledgeBase, Table
from skgaifman._models._base import GraphEstimator
from skgaifman._models.classification._cross_fitting import CrossFitting
from skgaifman._models.classification._featurizer import Featurizer
from skgaifman._models.classification._learned import Learned
from skgaifman._models.entities._estimator import EntityEstimator
from skgaifman._utils.checks import check_count
from skgaifman._utils.types import Facts
from skgaifman.features import (
    MAX_DRAWS,
    LearnedFeatures,
    fit_space,
    paper_families,
    sampling_config,
)
from skgaifman.logic import is_formula

#: Where the ranker's score has all of its evidence, "auto" multiplies the other columns by this. A
#: model that leans on them tells corrupted rows apart better, but ranks worse: it learns to
#: distrust popular answers, since they stay in the copies that corrupt the other place.
CORRECTING_SCALE = 0.001


class FeatureEstimator(EntityEstimator, GraphEstimator):
    """An estimator that turns rows into the columns of its ``features``."""

    depth: int
    features: Any
    k: int | None
    w: int
    _learned: Learned | None = None

    def with_facts(self, facts: Facts) -> Self:
        """Return a copy whose whole graph, background included, is ``facts``.

        Nothing is refitted. To add facts, use ``model.with_facts(model.graph_ | new)``.
        """
        owner: Any = EntityEstimator if self._entity_model else GraphEstimator
        return owner.with_facts(self, facts)

    def _on(self, facts: KnowledgeBase) -> Self:
        model = super()._on(facts)
        model._learned = self._learned and self._learned.on(model._graph)
        return model

    def _indexed(self, facts: KnowledgeBase) -> Table:
        return replace(super()._indexed(facts), dates=None)  # dated rows get an earlier graph

    def _fit_features(self, rows: Table, true: Table, verbose: bool) -> CrossFitting | None:
        """Choose the columns for some rows, and mine the rules of the ``true`` ones if needed."""
        w = check_count("w", self.w, most=MAX_DRAWS)
        self._plan = sampling_config(self.k, self.depth, w, self._seed, rows.width)
        # The evidence of wide facts can hide one fact from a row, but not all that prove a formula.
        can_learn = not is_formula(self.query) or int(self._schema.arities.max()) <= 2
        scale = CORRECTING_SCALE if rows.width > 1 and not len(self._hidden_relations) else 1.0
        auto = [*paper_families(self.graph_, scale), *[LearnedFeatures(scale=scale)] * can_learn]
        self._space, self._learned = fit_space(self.features, self.graph_, rows.width, auto), None
        if self._space.learned is None:
            return None
        if not can_learn:
            raise ValueError(
                "LearnedFeatures cannot serve a formula as the target where a fact has over two "
                "arguments. Use features='auto', which leaves them out."
            )
        fitting = CrossFitting(self._space.learned, self._graph, true, self.n_jobs, verbose)
        self._learned = fitting.learned()
        return fitting

    def _featurizer(self) -> Featurizer:
        return Featurizer(self._graph, self._space, self._plan, self._learned)
