"""The ranker, which learns its formulas."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from skgaifman._graph import (
    Constraints,
    Graph,
    KnowledgeBase,
    Rows,
    Table,
    Verdicts,
    table_of,
    undated,
    union,
)
from skgaifman._models._predictor import Predictor
from skgaifman._models._ranking import relation_codes, scorer_of
from skgaifman._models.classification._base_model import check_base_model
from skgaifman._models.ranking._forecasting import (
    Forecaster,
    ForecastScorer,
    as_of,
    for_forecasts,
    standing,
)
from skgaifman._models.ranking._program_scorer import ProgramScorer
from skgaifman._models.ranking._reranker import Reranker
from skgaifman._models.ranking._rounds import FitConfig
from skgaifman._models.ranking._rules import RULE_COLUMNS, measure_rules
from skgaifman._models.ranking._scorer import RankerScorer
from skgaifman._models.ranking._shipped import load_shipped
from skgaifman._models.ranking._training import FitOptions, fit_ranker
from skgaifman._tasks import ConstrainedScorer, Knowledge, Scorer
from skgaifman._utils.arrays import distinct, first_of_each
from skgaifman._utils.checks import check_choice, check_count, check_limit, check_share
from skgaifman._utils.parallel import run_tasks
from skgaifman._utils.types import Facts, Floats, Ints, Label, Labels, RandomState
from skgaifman.evidence import (
    MAX_LENGTH,
    EvidenceGroup,
    EvidenceModel,
    SentenceEncoder,
    TrainingGraph,
    check_extra_models,
    check_groups,
    choose_settings,
    kind_of,
    text_groups,
)
from skgaifman.reasoning import Entailment, Program, close

MAX_SHORTLIST = 10_000


class _Asked(NamedTuple):
    """A model's evidence for forecasts, and its past as of the last time that was asked about."""

    whole: EvidenceModel
    time: float
    past: EvidenceModel
    graph: Graph
    knowledge: Knowledge


#: By a model's `Knowledge.objections`, which is new with each graph and with each verdict.
_ASKED: "WeakKeyDictionary[Any, _Asked]" = WeakKeyDictionary()


class GaifmanRanker(Predictor):
    """Rank the answers to a query by learned path formulas and rules with constants.

    One walk from the query's entity gathers named evidence for all candidates. A cheap blend of
    it makes a shortlist, which a reranker puts in order. The reranker's weights ship with the
    package, so a fit only mines rules and calibrates, unless training on this graph would pay.
    Facts may have any arity, and confidences, types and attributes are used.

    If facts have dates, it forecasts. The fit holds out the latest steps, such as days or years,
    and `rank`, `complete`, `predict_proba` and `explain` are about the step that starts ``at``.

    Parameters
    ----------
    estimator : classifier or None, default=None
        A base model to train from nothing, in place of the shipped reranker: any scikit-learn or
        skorch classifier with ``predict_proba`` or ``decision_function``, or a
        `skgaifman.nn.ListwiseNet`. It learns from facts that were held out of the graph.
    tune : bool or "auto", default="auto"
        False keeps the shipped weights. True trains on from them, and keeps the result if it ranks
        held-out facts better. "auto" does that for large or dense graphs, and for evidence that
        the shipped weights do not know. It has no effect with an ``estimator``.
    text : "auto", False or SentenceEncoder, default="auto"
        "auto" reads the words and the spelling of the graph's ``texts``, and of its labels where
        those are words. A `SentenceEncoder` adds their meaning. An entity that has a text needs no
        fact to be asked about or proposed.
    program : Program or None, default=None
        Rules that are taken for certain. What follows is as sure as its premises, has its proof
        as the reason, and is evidence for other facts. A hidden fact takes its consequences along.
    max_length : int or "auto", default="auto"
        The most facts in a path, up to 8. "auto" gives 3 to dense graphs and up to 6 to sparse.
    shortlist : int, default=200
        Candidates of a query that the reranker orders, beside those that text or another group
        proposes. The others follow in the blend's order.
    holdout : {"random", "unlinked"}, default="random"
        Which facts the base model learns from. "unlinked" takes only those whose two entities
        share no other fact, and shortlists only such candidates. It suits test sets that were
        built that way, and harms all others.
    keep_twins : bool, default=True
        Where nearly every fact of a relation is stored twice, in both directions or under two
        names, treat the two as one: they are held out, hidden and listed together.
    missing_share : float, dict or "auto", default="auto"
        The share of the true facts that the graph lacks: of all relations, or of those that a dict
        names. Probabilities rise with it, and rankings do not depend on it. "auto" estimates it for
        each relation, from how often sure candidates turn out to be held-out facts.
    n_validation : int, default=0
        Hold out at least so many facts, as far as the graph allows, for ``relation_quality_``.
    constraints : Constraints or None, default=None
        Candidates that break them get the lowest score and probability 0.
    extra_models : list of estimators or None, default=None
        Other models of facts, whose scores become evidence. Each round fits them without its
        held-out facts.
    extra_evidence : list of EvidenceGroup or None, default=None
        Your own columns, and candidates: see `skgaifman.evidence.EvidenceGroup`.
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
        The entities that have a fact or a text, and the relations that were learned. Others have
        probability 0.
    max_length_ : int
        The path length that was used.
    tuned_ : bool
        Whether the shipped weights were trained on, and the result was kept.
    missing_share_ : float
        The share of all true facts that the graph is taken to lack.
    beats_popularity_ : bool or None
        Whether held-out facts were ranked better than by popularity; None if they were too few to
        tell.
    relation_quality_ : DataFrame
        For each ``relation``: its ``facts``, how many were ``held_out``, their ``mrr``, ``hits@1``,
        ``hits@10`` and ``popularity_mrr``, ``beats_popularity`` as above, whether it has
        ``twins``, and its ``missing_share``.
    threshold_ : float
        The probability above which `predict` says true: .5, unless ``y`` had zeros.
    estimators_ : list
        The fitted base models, whose scores are averaged. The package's nets are plain weights.
    evidence_names_ : array of str
        The columns that the base model reads. They are standardised. Unary, binary and wider
        relations each have their own base model; these are the commonest kind's.
    next_time_ : datetime64, float or None
        The time that is forecast by default: the step after the graph's last start or end. It is
        None if nothing is forecast: without dates, with fewer than three steps, with a
        ``program``, or if facts come only with new entities, as the rows of a database do.
    step_ : str or None
        How long a step is, such as "day" or "year".
    learned_until_ : datetime64, float or None
        The last time that the fit saw. Forecasts up to then are no fair test.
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

    _forecaster: Forecaster | None = None

    def __init__(
        self,
        estimator: Any = None,
        *,
        tune: bool | str = "auto",
        text: bool | str | SentenceEncoder = "auto",
        program: Program | None = None,
        max_length: int | str = "auto",
        shortlist: int = 200,
        holdout: str = "random",
        keep_twins: bool = True,
        missing_share: float | Mapping[Label, float] | str = "auto",
        n_validation: int = 0,
        constraints: Constraints | None = None,
        extra_models: list[Any] | None = None,
        extra_evidence: list[EvidenceGroup] | None = None,
        background: Facts = None,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.tune = tune
        self.text = text
        self.program = program
        self.max_length = max_length
        self.shortlist = shortlist
        self.holdout = holdout
        self.keep_twins = keep_twins
        self.missing_share = missing_share
        self.n_validation = n_validation
        self.constraints = constraints
        self.extra_models = extra_models
        self.extra_evidence = extra_evidence
        self.background = background
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Facts, y: Any = None) -> Self:
        """Learn the formulas of each relation of ``X``, and how far they can be trusted.

        Parameters
        ----------
        X : list of tuples, array, DataFrame or KnowledgeBase
        y : array of 0s and 1s, or None, default=None
            None says that every row is true. Rows with a 0 count against the rules that predict
            them, and set ``threshold_``.
        """
        self._forget()
        check_choice("holdout", self.holdout, ("random", "unlinked"))
        check_choice("tune", self.tune, (False, True, "auto"))
        max_length = None
        if self.max_length != "auto":
            max_length = check_count("max_length, unless 'auto',", self.max_length, most=MAX_LENGTH)
        check_count("n_validation", self.n_validation, least=0)
        size = self._shortlist_size()
        if self.estimator is not None:
            check_base_model(self.estimator)
        extra = check_extra_models(self.extra_models) + check_groups(self.extra_evidence)
        text = text_groups(self.text)
        if not isinstance(self.program, Program | None):
            raise TypeError(f"program must be a Program(text), or None; got {self.program!r:.80}.")
        table, is_true, classes = self._fit_graph(X, y)
        graph, rows, false = self._graph, self._graph.encode(table), np.flatnonzero(~is_true)
        facts = distinct(graph.find(rows.take(is_true)))
        if self._entailment:
            facts = np.union1d(facts, np.flatnonzero(~self._entailment.is_stated))
            self._schema = graph.schema
        settings = choose_settings(graph, facts, max_length, load_shipped().blend)
        settings = settings._replace(lists_linked=self.holdout == "random")
        config = FitConfig(settings, size, extra, self._seed, self.n_jobs, self.verbose, text)
        self._learn(facts, rows.take(false[first_of_each(table.keys()[false])]), config)
        self.classes_ = classes
        return self

    def _learn(
        self,
        facts: Ints,
        false: Rows,
        config: FitConfig,
        trained: dict[str, Reranker] | None = None,
    ) -> None:
        """Learn some of the graph's facts. ``trained`` rerankers are used as they are."""
        estimator, tune = (self.estimator, self.tune) if trained is None else (None, False)
        missing, checker = self._given_missing_shares(), self._knowledge.checker
        options = FitOptions(
            estimator, tune, missing, self.n_validation, checker, self._entailment, trained
        )
        fitted = fit_ranker(self._graph, facts, false, options, config)
        self._evidence, self._nets, self._calibration, self.threshold_ = fitted[:4]
        self.relations_ = self._schema.relations.labels[
            np.flatnonzero(fitted.calibration.sizes[:-1])
        ]
        self.relation_quality_, self.beats_popularity_ = quality, _ = fitted[4:6]
        self._forecaster = fitted.forecaster
        quality.insert(0, "relation", pd.Series(self.relations_, dtype=object))
        n_true = quality.facts / (1 - quality.missing_share)
        self.missing_share_ = round(float(np.average(quality.missing_share, weights=n_true)), 12)
        self.max_length_ = config.settings.max_length
        is_trained = any(nets.reranker is not nets.shipped for nets in self._nets.values())
        is_trained |= bool(self._forecaster and self._forecaster.is_trained)
        self.tuned_ = is_trained and self.estimator is None

    @property
    def estimators_(self) -> list[Any]:
        """The fitted base models, whose scores are averaged."""
        return self._reranker().models

    @property
    def evidence_names_(self) -> Labels:
        """The columns that the base model reads."""
        return np.array(self._reranker().columns, dtype=object)

    def _reranker(self) -> Reranker:
        check_is_fitted(self)
        nets: Any = self._forecaster.nets if self._forecaster else self._nets
        return next(iter(nets.values())).reranker

    @property
    def next_time_(self) -> Any:
        """The time that is forecast by default."""
        return (own := self._forecasts()) and own.time.clock.shown(own.time.next_time)

    @property
    def step_(self) -> str | None:
        """How long a step is."""
        return own.time.clock.length if (own := self._forecasts()) else None

    @property
    def learned_until_(self) -> Any:
        """The last time that the fit saw."""
        return (own := self._forecasts()) and own.time.clock.shown(own.until)

    def _forecasts(self) -> Forecaster | None:
        check_is_fitted(self)
        return self._forecaster if self._graph.is_dated else None

    def with_facts(self, facts: Facts) -> Self:
        """Return a copy whose whole graph, background included, is ``facts``.

        Formulas and their confidences name no entity, so they apply to new ones without a refit.
        Relations that the fit never saw are mined here.

        To add facts, use ``model.with_facts(model.graph_ | new)``.
        """
        model = super().with_facts(facts)
        graph = model._graph
        new = range(len(self._schema.arities), len(graph.schema.arities))
        given = TrainingGraph(graph, {r: graph.facts_of(r) for r in new}, self._seed, self.n_jobs)
        model._evidence, model._schema = self._evidence.with_facts(given), graph.schema
        model.relations_ = np.concatenate([self.relations_, given.relations])
        if own := self._forecaster:
            model._forecaster = own._replace(time=own.time.with_facts(given))
        model._nets = self._nets | {
            kind_of(arity): load_shipped().nets_for(model._evidence, arity)
            for arity in set(graph.schema.arities[new].tolist())
            if kind_of(arity) not in self._nets
        }
        return model

    def rules(
        self, relations: Iterable[Label] | None = None, *, per_relation: int | None = 20
    ) -> pd.DataFrame:
        """Return the surest path rules of each binary relation, measured on the graph.

        Parameters
        ----------
        relations : list of labels or None, default=None
        per_relation : int or None, default=20
            How many rules of each relation, or None for all that were mined.

        Returns
        -------
        rules : DataFrame
            ``relation``, and the formulas ``body`` and ``head``. ``support`` counts the facts
            that the body predicts, and ``head_coverage`` is their share of the relation.
            ``confidence`` is their share of all predictions, and ``pca_confidence`` of those for
            entities that have some answer. Large relations are sampled.
        """
        codes, top = relation_codes(self, relations), check_limit("per_relation", per_relation)
        structure, false = self._evidence.structure, self._false_facts()
        tasks = [(structure, r, top, false) for r in codes if self._graph.schema.arities[r] == 2]
        parts = run_tasks(measure_rules, tasks, self.n_jobs, "Rules" if self.verbose else None)
        return pd.DataFrame([row for part in parts for row in part], columns=RULE_COLUMNS)

    def _indexed(self, facts: KnowledgeBase) -> Table:
        table = table_of(facts)
        if self.program is not None:
            table = close(self.program, facts, warn=not self.__sklearn_is_fitted__())
        return table if self.text is False else table.with_described_entities()

    def _set_graph(self, facts: KnowledgeBase) -> None:
        super()._set_graph(facts)
        self._entailment = None
        if self.program is not None:
            self._entailment = Entailment.of(self.program, self.graph_, self._graph)

    def _scorer(self) -> Scorer:
        scorer = self._ranker_scorer()
        return ProgramScorer(scorer, self._entailment) if self._entailment else scorer

    def _ranker_scorer(self) -> RankerScorer:
        fitted, size = (self._evidence, self._nets, self._calibration), self._shortlist_size()
        return RankerScorer(*fitted, size, self._false_facts(), self.n_jobs, self.verbose)

    def _scorer_at(self, time: float | None) -> ConstrainedScorer:
        if not (own := self._forecasts()):
            return super()._scorer_at(time)
        time, key = own.time.next_time if time is None else time, self._knowledge.objections
        if (asked := _ASKED.get(key)) is None or asked.time != time:
            whole = asked.whole if asked else for_forecasts(self._evidence, own.time)
            graph = standing((past := as_of(whole, self._graph, time)).graph)
            verdicts = Verdicts(*map(undated, self._verdicts))
            checker = self._knowledge.checker.on(graph)
            knowledge = Knowledge.of(graph, checker, verdicts, verdicts.zeros)
            asked = _ASKED[key] = _Asked(whole, time, past, graph, knowledge)
        false = self._false_facts()
        ranker = replace(self._ranker_scorer(), false=false and false.before(time))
        scorer = ForecastScorer(ranker, asked.past, own.nets, asked.graph)
        return ConstrainedScorer(scorer, scorer_of(self).relations, asked.knowledge)

    def _step_starts(self, times: Floats) -> Floats:
        if not (own := self._forecasts()):
            return times
        return own.time.clock.step_starts(times)

    def _false_facts(self) -> Table | None:
        return union(self._graph.annotations.false, self._verdicts.zeros)

    def _shortlist_size(self) -> int:
        return check_count("shortlist", self.shortlist, least=2, most=MAX_SHORTLIST)

    def _given_missing_shares(self) -> Floats:
        """Return the user's missing share of each relation, or NaN."""
        names, given = self._schema.relations, self.missing_share
        shares = np.full(len(names), np.nan)
        if isinstance(given, Mapping):
            for name, share in given.items():
                at = names.require(name, "relation")
                shares[at] = check_share(f"The missing_share of {name!r}", share)
        elif given != "auto":
            shares[:] = check_share("missing_share, unless 'auto' or a dict,", given)
        return np.maximum(shares, 1e-9)
