"""The ranker, which learns its formulas."""

import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from skgaifman._arrays import groups
from skgaifman._checks import check_choice, check_count
from skgaifman._parallel import run_tasks, slices
from skgaifman._types import Facts, Floats, Ints, RandomState
from skgaifman.estimators._answers import Answerer
from skgaifman.estimators._base import TrainingRows
from skgaifman.estimators._base_model import check_base_model
from skgaifman.estimators._examples import TASK_QUERIES
from skgaifman.estimators._predictor import Predictor
from skgaifman.estimators._training import Course, train
from skgaifman.evidence._columns import INPUTS
from skgaifman.evidence._settings import choose_settings
from skgaifman.evidence._witness import Witness, survey
from skgaifman.kb._graph import Rows
from skgaifman.kb._index import NO_FACT
from skgaifman.kb._patterns import Patterns
from skgaifman.paths._mining import MAX_LENGTH

MAX_SHORTLIST = 10_000


class GaifmanRanker(Predictor):
    """Rank the answers to a query by learned path formulas and rules with constants.

    One walk from the query's entity gathers named evidence for all candidates. A cheap blend of
    it makes a shortlist, which one base model for all relations puts in order. The base model
    learns from facts that were held out of the graph, so it is never shown a fact as its own
    evidence. It learns binary relations; facts of other arities serve as evidence.

    Parameters
    ----------
    estimator : classifier or None, default=None
        The base model: any scikit-learn or skorch classifier with ``predict_proba`` or
        ``decision_function``. None is `skgaifman.nn.ListwiseNet`.
    max_length : int or "auto", default="auto"
        The most facts in a path, up to 8. "auto" gives 3 to dense graphs and up to 6 to sparse.
    shortlist : int, default=200
        Candidates of a query that the base model orders. The others follow in the blend's order.
    holdout : {"random", "unlinked"}, default="random"
        Which facts the base model learns from. "unlinked" takes only those whose two entities
        share no other fact, and shortlists only such candidates. It suits test sets that were
        built that way, and harms all others.
    background : facts or None, default=None
        Facts that belong to the graph but are not learned.
    n_jobs : int or None, default=None
        Relations, or batches of queries, worked on at once. The results do not depend on it.
    random_state : int, RandomState or None, default=None
    verbose : bool, default=False
        Show progress bars.

    Attributes
    ----------
    graph_ : KnowledgeBase
        The background plus the true rows of ``X``.
    entities_, relations_ : array of labels
        The graph's entities, and the relations that were learned. Others have probability 0.
    max_length_ : int
        The path length that was used.
    estimators_ : list
        The fitted base models, whose scores are averaged. It is empty if the graph was too small
        to learn from; the blend then decides alone.
    evidence_names_ : array of str
        The columns that the base model reads. They are standardised.
    classes_ : array of shape (2,)

    Examples
    --------
    >>> facts = [(f"p{i}", "parent_of", f"c{i}") for i in range(30)]
    >>> facts += [(f"c{i}", "child_of", f"p{i}") for i in range(1, 30)]
    >>> model = GaifmanRanker(random_state=0).fit(facts)
    >>> model.rank(("c0", "child_of", ...), top=1).entity.tolist()
    ['p0']
    >>> model.with_facts([("ada", "parent_of", "ben")]).rank(("ben", "child_of", ...)).entity[0]
    'ada'
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        max_length: int | str = "auto",
        shortlist: int = 200,
        holdout: str = "random",
        background: Facts = None,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.max_length = max_length
        self.shortlist = shortlist
        self.holdout = holdout
        self.background = background
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Facts, y: Any = None) -> Self:
        """Learn the formulas of each binary relation of ``X``, and the base model.

        Parameters
        ----------
        X : list of tuples, array, DataFrame or KnowledgeBase
        y : array of 0s and 1s, or None, default=None
            None says that every row is true. If ``y`` has zeros, ``predict_proba`` is calibrated
            to tell those rows from the true ones. The order of candidates is learned as without.
        """
        self._forget()
        check_choice("holdout", self.holdout, ("random", "unlinked"))
        size = self._shortlist_size()
        max_length = None
        if self.max_length != "auto":
            max_length = check_count("max_length, unless 'auto',", self.max_length, most=MAX_LENGTH)
        estimator = self._base_model()
        given = self._fit_graph(X, y)
        facts, false = self._binary_rows(given)
        relations = self._graph.facts.relations[facts]
        settings = choose_settings(self._graph.adjacency, relations, max_length)
        self._settings = settings._replace(lists_linked=self.holdout == "random")
        course = Course(self._settings, size, self._seed, self.n_jobs, self.verbose)
        self._model = train(self._graph, facts, false, estimator, course)
        self._terrain = survey(self._graph.adjacency, self._graph.entity_keys)
        self.relations_ = self._schema.relations.labels[np.unique(relations)]
        self.max_length_ = self._settings.max_length
        self.estimators_ = self._model.judge.models
        self.evidence_names_ = np.array(INPUTS, dtype=object)
        self.classes_ = given.classes
        return self

    def with_facts(self, facts: Facts) -> Self:
        """Return a copy whose whole graph, background included, is ``facts``.

        Nothing is refitted: formulas and their confidences name no entity, so they apply to new
        ones. To add facts, use ``model.with_facts(model.graph_ | new)``.
        """
        model = super().with_facts(facts)
        model._terrain = survey(model._graph.adjacency, model._graph.entity_keys)
        return model

    def _base_model(self) -> Any:
        if self.estimator is None:
            from skgaifman.nn import ListwiseNet

            return ListwiseNet()
        check_base_model(self.estimator)
        return self.estimator

    def _shortlist_size(self) -> int:
        return check_count("shortlist", self.shortlist, least=2, most=MAX_SHORTLIST)

    def _binary_rows(self, given: TrainingRows) -> tuple[Ints, Rows]:
        """Return the graph's facts that are to be learned, and the distinct false rows."""
        table, is_true = given.table, given.is_true
        is_binary = table.schema.arities[table.relations] == 2
        if not is_binary.all():
            others = table.schema.relations.labels[table.schema.arities != 2][:5].tolist()
            message = f"GaifmanRanker learns binary relations, but X has others, such as {others}."
            if not (is_binary & is_true).any():
                raise ValueError(f"{message} Use GaifmanClassifier for those.")
            warnings.warn(
                f"{message} They serve as evidence only. Pass them as background to say so, or "
                "use GaifmanClassifier to learn them.",
                stacklevel=3,
            )
        rows = self._graph.encode(table)
        facts = np.unique(self._graph.find(rows.take(is_binary & is_true)))
        false = np.flatnonzero(is_binary & ~is_true)
        false = false[np.unique(table.keys()[false], return_index=True)[1]]
        return facts, rows.take(false)

    def _by_role(self, relations: Ints, inverse: Any) -> Iterator[tuple[Answerer, Ints]]:
        """Yield each learned role's answerer with its rows, ``TASK_QUERIES`` at a time."""
        model, first = self._model, self._graph.schema.roles.first
        is_learned = np.isin(first[relations], list(model.targets))
        for role, rows in groups(np.where(is_learned, first[relations] + inverse, -1)):
            if role >= 0:
                witness = Witness.of(self._terrain, model.targets[role], self._settings, self._seed)
                answerer = Answerer(witness, model.judge, model.calibration, self._shortlist_size())
                for part in slices(len(rows), TASK_QUERIES):
                    yield answerer, rows[part]

    def _fact_probabilities(self, rows: Rows) -> Floats:
        is_known = self._graph.find(rows) != NO_FACT
        parts = [(side, *part) for side in (0, 1) for part in self._by_role(rows.relations, side)]
        tasks = [
            (answerer, rows.arguments[at, side], rows.arguments[at, 1 - side], is_known[at].any())
            for side, answerer, at in parts
        ]
        results = run_tasks(Answerer.log_odds, tasks, self.n_jobs, self._progress("Scoring"))
        log_odds = np.full((2, len(is_known)), -np.inf)
        for (side, _, at), result in zip(parts, results, strict=True):
            log_odds[side, at] = result
        return self._model.fact_calibration(log_odds.mean(axis=0))

    def _pattern_scores(self, patterns: Patterns, candidates: Ints) -> Floats:
        distinct, columns = np.unique(candidates, return_inverse=True)
        scores = np.zeros((len(patterns.blanks), len(distinct)))
        parts = list(self._by_role(patterns.rows.relations, patterns.blanks == 0))
        if len(distinct):
            tasks = [(answerer, _sources(patterns.take(at)), distinct) for answerer, at in parts]
            results = run_tasks(Answerer.scores, tasks, self.n_jobs, self._progress("Scoring"))
            for (_, at), result in zip(parts, results, strict=True):
                scores[at] = result
        return scores if np.array_equal(distinct, candidates) else scores[:, columns]

    def _likely_answers(self, pattern: Patterns, top: int) -> tuple[Ints, Floats] | None:
        ((answerer, _),) = self._by_role(pattern.rows.relations, pattern.blanks == 0)
        entities, scores = answerer.best(_sources(pattern)[0])
        return (entities, scores) if top <= len(entities) else None


def _sources(patterns: Patterns) -> Ints:
    return patterns.rows.arguments[np.arange(len(patterns.blanks)), 1 - patterns.blanks]
