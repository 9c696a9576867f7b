"""The ranker, which learns its formulas."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from skgaifman._graph import (
    VALID,
    ConstraintChecker,
    Constraints,
    KnowledgeBase,
    Patterns,
    Rows,
    Table,
    from_table,
    table_of,
)
from skgaifman._models._base import TrainingRows
from skgaifman._models._predictor import Predictor
from skgaifman._models._signatures import path_signatures
from skgaifman._models.ranking._lists import TASK_QUERIES
from skgaifman._models.ranking._plain_net import PlainNet
from skgaifman._models.ranking._query_selection import select_queries
from skgaifman._models.ranking._reasons import find_reasons
from skgaifman._models.ranking._reranker import is_listwise
from skgaifman._models.ranking._rounds import FitConfig
from skgaifman._models.ranking._rules import RULE_COLUMNS, measure_rules
from skgaifman._models.ranking._scoring import QueryScorer
from skgaifman._models.ranking._shipped import load_shipped
from skgaifman._models.ranking._text_reasons import text_reasons
from skgaifman._models.ranking._training import FitOptions, fit_ranker, with_kinds
from skgaifman._tasks import Reason, ScoredRows, decode, proof_reason
from skgaifman._utils.arrays import distinct, first_of_each, groups, sort_keys
from skgaifman._utils.checks import check_choice, check_count, check_share
from skgaifman._utils.parallel import run_tasks, slices
from skgaifman._utils.types import Facts, Flags, Floats, Ints, Label, Labels, RandomState
from skgaifman.evidence import (
    MAX_LENGTH,
    EvidenceGroup,
    EvidenceModel,
    SentenceEncoder,
    TextGroup,
    TrainingGraph,
    check_extra_models,
    check_groups,
    choose_settings,
    kind_of,
    text_groups,
)
from skgaifman.model_selection import KBCompletionScorer
from skgaifman.reasoning import Entailment, Program, close

MAX_SHORTLIST = 10_000
#: ``complete`` scores so many candidates of each query, and so many times its share of the rows.
MIN_PROPOSALS, SPREAD = 20, 8
#: Under a program, an audit hides the facts in so many parts. Each takes a closure.
N_PARTS = 40
#: Hiding known facts takes a copy of the links, so a task gets at least a row for so many.
LINKS_PER_ROW = 20_000


class GaifmanRanker(Predictor):
    """Rank the answers to a query by learned path formulas and rules with constants.

    One walk from the query's entity gathers named evidence for all candidates. A cheap blend of
    it makes a shortlist, which a reranker puts in order. The reranker's weights ship with the
    package, so a fit only mines rules and calibrates, unless training on this graph would pay.
    Facts may have any arity, and confidences, types and attributes are used.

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
        Rules that are taken for certain. What follows has probability 1, with its proof as the
        reason, and is evidence for other facts. A hidden fact takes its consequences with it.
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
        Where nearly every fact of a relation is stored in both directions, hold the two out
        together.
    missing_share : float, dict or "auto", default="auto"
        The share of the true facts that the graph lacks: of all relations, or of those that a dict
        names. Probabilities rise with it, and rankings do not depend on it. "auto" estimates it for
        each relation, from how often sure candidates turn out to be held-out facts.
    n_validation : int, default=0
        Keep up to so many held-out facts from the base model, and rank them: see ``validation_``.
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
        tell. Where they were not, probabilities are low.
    relation_quality_ : DataFrame
        For each ``relation``: its ``facts``, how many were ``held_out``, their ``mrr`` and
        ``popularity_mrr``, ``beats_popularity`` as above, whether it has ``twins``, and its
        ``missing_share``.
    validation_ : DataFrame or None
        The filtered ranks of the validation facts, as `KBCompletionScorer.ranks` gives them. They
        are ranked in a graph that lacks a tenth of its facts.
    estimators_ : list
        The fitted base models, whose scores are averaged. The shipped one is a `ListwiseNet`.
    evidence_names_ : array of str
        The columns that the base model reads. They are standardised. Unary, binary and wider
        relations each have their own base model; these two describe the commonest kind's.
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
            None says that every row is true. If ``y`` has zeros, ``predict_proba`` is calibrated
            to tell those rows from the true ones. The order of candidates is learned as without.
        """
        self._forget()
        check_choice("holdout", self.holdout, ("random", "unlinked"))
        size = self._shortlist_size()
        max_length = None
        if self.max_length != "auto":
            max_length = check_count("max_length, unless 'auto',", self.max_length, most=MAX_LENGTH)
        check_choice("tune", self.tune, (False, True, "auto"))
        n_validation = check_count("n_validation", self.n_validation, least=0)
        estimator = None if self.estimator is None else self._base_model()
        extra = check_extra_models(self.extra_models) + check_groups(self.extra_evidence)
        text = text_groups(self.text)
        if not isinstance(self.program, Program | None):
            raise TypeError(f"program must be a Program(text), or None; got {self.program!r:.80}.")
        given = self._fit_graph(X, y)
        graph, (facts, false) = self._graph, self._distinct_rows(given)
        if self._entailment:
            facts = np.union1d(facts, np.flatnonzero(~self._entailment.is_stated))
            self._schema = graph.schema
        settings = choose_settings(graph, facts, max_length, load_shipped().blend)
        settings = settings._replace(lists_linked=self.holdout == "random")
        config = FitConfig(settings, size, extra, self._seed, self.n_jobs, self.verbose, text)
        missing = self._given_missing_shares()
        options = FitOptions(
            estimator, self.tune, bool(self.keep_twins), missing, n_validation, self._entailment
        )
        fitted = fit_ranker(graph, facts, false, options, config)

        self._evidence, self._rerankers = fitted.evidence, fitted.rerankers
        self.relations_ = self._schema.relations.labels[distinct(graph.facts.relations[facts])]
        self.max_length_, self.tuned_ = settings.max_length, fitted.is_tuned
        self.beats_popularity_ = fitted.beats_popularity
        self.relation_quality_ = quality = fitted.quality
        quality.insert(0, "relation", pd.Series(self.relations_, dtype=object))
        n_true = quality.facts / (1 - quality.missing_share)
        self.missing_share_ = round(float(np.average(quality.missing_share, weights=n_true)), 12)
        self.validation_ = fitted.validation and self._validate(*fitted.validation)
        self.classes_ = given.classes
        return self

    @property
    def estimators_(self) -> list[Any]:
        """The fitted base models, whose scores are averaged."""
        check_is_fitted(self)
        models = next(iter(self._rerankers.values())).reranker.models
        like = self.estimator if is_listwise(self.estimator) else None
        n_roles = len(self._schema.roles.relation)
        return [
            m.as_net(self._default_base_model() if like is None else like, n_roles)
            if isinstance(m, PlainNet)
            else m
            for m in models
        ]

    @property
    def evidence_names_(self) -> Labels:
        """The columns that the base model reads."""
        check_is_fitted(self)
        return np.array(next(iter(self._rerankers.values())).reranker.columns, dtype=object)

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
        arities = graph.schema.arities[new].tolist()
        model._rerankers = with_kinds(self._rerankers, model._evidence, arities)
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
        top = None if per_relation is None else check_count("per_relation", per_relation)
        codes, arities = self._relation_codes(relations), self._graph.schema.arities
        structure, false = self._evidence.structure, self._false_facts()
        tasks = [(structure, code, top, false) for code in codes if arities[code] == 2]
        parts = run_tasks(measure_rules, tasks, self.n_jobs, self._progress("Rules"))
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

    def _default_base_model(self) -> Any:
        from skgaifman.nn import ListwiseNet

        return ListwiseNet()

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

    def _distinct_rows(self, given: TrainingRows) -> tuple[Ints, Rows]:
        """Return the graph's facts that are to be learned, and the distinct false rows."""
        rows, false = self._graph.encode(given.table), np.flatnonzero(~given.is_true)
        facts = distinct(self._graph.find(rows.take(given.is_true)))
        false = false[first_of_each(given.table.keys()[false])]
        return facts, rows.take(false)

    def _validate(self, facts: Ints, evidence: EvidenceModel) -> pd.DataFrame:
        """Rank some facts with a round's evidence, which has not seen them."""
        model = copy.copy(self)
        model._evidence, model._graph = evidence, evidence.graph
        model._checker = ConstraintChecker(self.constraints, evidence.graph, strict=False)
        model.graph_, model.classes_ = self.graph_[:0], np.array([0, 1])
        model._entailment = None
        model._index_verdicts()
        held = from_table(self._graph.to_table(facts))
        return KBCompletionScorer(self.graph_).ranks(model, held)

    def _scorer(self, relation: int, blank: int) -> QueryScorer:
        calibrated = self._rerankers[kind_of(self._graph.schema.arities[relation])]
        return QueryScorer(calibrated, int(relation), int(blank), self._shortlist_size())

    def _by_place(
        self, relations: Ints, blanks: Ints, size: int
    ) -> Iterator[tuple[QueryScorer, Ints]]:
        """Yield the answerer of each learned relation and blank, with ``size`` rows at a time."""
        for _, rows in groups(sort_keys([relations, blanks])):
            if self._evidence.structure.has_learned(relations[rows[0]]):
                scorer = self._scorer(relations[rows[0]], blanks[rows[0]])
                for part in slices(len(rows), size):
                    yield scorer, rows[part]

    def _hiding(self, rows: Rows) -> Iterator[tuple[Self, Rows, Ints]]:
        """Yield models, each with some of the rows in its codes, and their positions.

        A stated fact that the program uses gets a model of its own, of the other facts' closure.
        """
        is_apart = np.zeros(len(rows.relations), dtype=bool)
        if self._entailment:
            is_apart = self._entailment.needs_hiding(rows) & (len(self.graph_) > 1)
        yield self, rows.take(~is_apart), np.flatnonzero(~is_apart)
        for at in np.flatnonzero(is_apart)[:, None]:
            fact = self._graph.to_table(self._graph.find(rows.take(at)))
            model = self.with_facts(self.graph_[~table_of(self.graph_).find_in(fact)])
            yield model, model._graph.encode(fact), at

    def _fact_probabilities(self, rows: Rows) -> Floats:
        probabilities = np.ones(len(rows.relations))
        for model, own, at in self._hiding(rows):
            is_open = ~model._only_follows(own)
            probabilities[at[is_open]] = model._estimate(own.take(is_open))
        return probabilities

    def _only_follows(self, rows: Rows) -> Flags:
        if self._entailment is None:
            return super()._only_follows(rows)
        return self._entailment.only_follows(rows)

    def _screen(self, facts: Ints) -> Floats:
        rows, found = self._graph.facts.take(facts), np.zeros(len(facts))
        if not self._entailment or self._entailment.needs_hiding(rows).sum() <= N_PARTS:
            return super()._screen(facts)
        parts = np.random.default_rng(self._seed).permutation(len(facts)) % N_PARTS
        for _, at in groups(parts):
            found[at] = self._without(facts[at])._fact_probabilities(rows.take(at))
        return found

    def _estimate(self, rows: Rows) -> Floats:
        """Return the probabilities by the evidence, with each row's own fact hidden."""
        arities = self._graph.schema.arities[rows.relations]
        size = max(TASK_QUERIES, len(self._graph.adjacency.targets) // LINKS_PER_ROW)
        row, blank = np.nonzero(np.arange(rows.arguments.shape[1]) < arities[:, None])
        parts = [(a, row[at]) for a, at in self._by_place(rows.relations[row], blank, size)]
        tasks = [(scorer, self._evidence, rows.take(at)) for scorer, at in parts]
        results = run_tasks(
            QueryScorer.log_odds, tasks, self.n_jobs, self._progress("Judging facts")
        )
        log_odds, probabilities = np.zeros((2, len(arities)))
        for (_, at), result in zip(parts, results, strict=True):
            log_odds[at] += result
        for scorer, at in parts:
            probabilities[at] = scorer.calibrated.probabilities(log_odds[at])
        return probabilities

    def _pattern_scores(self, patterns: Patterns, candidates: Ints) -> Floats:
        rising, columns = np.unique(candidates, return_inverse=True)
        scores = np.zeros((len(patterns.blanks), len(rising)))
        parts = list(self._by_place(patterns.rows.relations, patterns.blanks, TASK_QUERIES))
        if len(rising):
            tasks = [(a, self._evidence, patterns.rows.take(at), rising) for a, at in parts]
            results = run_tasks(QueryScorer.scores, tasks, self.n_jobs, self._progress("Scoring"))
            for (_, at), result in zip(parts, results, strict=True):
                scores[at] = result
        return scores if np.array_equal(rising, candidates) else scores[:, columns]

    def _likely_answers(self, pattern: Patterns) -> tuple[Ints, Floats] | None:
        if self._entailment:  # a shortlist leaves out what follows
            return None
        scorer = self._scorer(pattern.rows.relations[0], pattern.blanks[0])
        return scorer.best(self._evidence, pattern.rows)

    def _propose(
        self, relations: list[int], max_queries: int, keep: int | None
    ) -> list[ScoredRows]:
        evidence, progress = self._evidence, self._progress("Choosing queries")
        asked = select_queries(evidence.structure, relations, max_queries, self.n_jobs, progress)
        # The likeliest facts of a whole graph stand near the top of their queries' lists.
        size, n_queries = self._shortlist_size(), sum(len(queries.values) for queries in asked)
        if keep is not None:
            size = min(size, MIN_PROPOSALS + SPREAD * keep // max(n_queries, 1))
        tasks = [
            (
                self._scorer(*queries[:2])._replace(size=size),
                evidence,
                self._checker,
                queries.take(part).rows(),
                keep,
            )
            for queries in asked
            for part in slices(len(queries.values), TASK_QUERIES)
        ]
        found = run_tasks(_propose, tasks, self.n_jobs, self._progress("Completing"))
        for relation in relations if self._entailment else ():
            rows = self._graph.facts.take(self._graph.facts_of(relation))
            rows = rows.take(self._is_proposable(rows))
            rows = rows._replace(
                arguments=rows.arguments[:, : self._graph.schema.arities[relation]]
            )
            found.append(ScoredRows(rows, np.ones(len(rows.relations))).best(keep, None))
        return found

    def _reasons(self, rows: Rows, top: int | None) -> list[list[Reason]]:
        found: list[list[Reason]] = [[] for _ in rows.relations]
        for model, own, at in self._hiding(rows):
            follows = model._only_follows(own)
            if model._entailment and follows.any():
                proofs = model._entailment.proofs(decode(model._graph, own.take(follows)))
                for row, proof in zip(at[follows], proofs, strict=True):
                    found[row] = [proof_reason(proof)] if proof else []
            is_open = ~follows & (own.arguments < len(model._graph.entities)).all(axis=1)
            for row, some in zip(
                at[is_open], model._mined_reasons(own.take(is_open), top), strict=True
            ):
                found[row] = some
        return found

    def _mined_reasons(self, rows: Rows, top: int | None) -> list[list[Reason]]:
        found = find_reasons(self._evidence.structure, rows, top, self._false_facts())
        if (textless := self._evidence.without_text()) is not None:
            model = copy.copy(self)
            model._evidence = textless
            chances = self._estimate(rows), model._estimate(rows)
            for row, reason in text_reasons(self._evidence, rows, *chances):
                found[row] = sorted([*found[row], reason], key=lambda one: -one.weight)
        return found

    def _signatures(self, rows: Rows) -> sparse.csr_matrix:
        return path_signatures(self._evidence.structure, rows)

    def _alternatives(self, rows: Rows, place: int) -> ScoredRows:
        scorer = self._scorer(rows.relations[0], place)._replace(size=MIN_PROPOSALS)
        return ScoredRows(*scorer.propose(self._evidence, rows))

    def _without(self, facts: Ints) -> Self:
        model = super()._without(facts)
        if self._entailment:
            rest = self._entailment.without(facts)[0]
            model._entailment = rest._replace(is_involved=np.zeros_like(rest.is_involved))
            model._graph = rest.graph
        graph = TrainingGraph(model._graph, {}, self._seed)
        # Other models keep the whole graph: refitting them would cost more than the audit.
        others = [
            g.with_facts(graph) if isinstance(g, TextGroup) else g for g in self._evidence.others
        ]
        model._evidence = EvidenceModel(self._evidence.structure.with_facts(graph), others)
        return model


def _propose(
    scorer: QueryScorer,
    evidence: EvidenceModel,
    checker: ConstraintChecker,
    patterns: Rows,
    keep: int | None,
) -> ScoredRows:
    found = ScoredRows(*scorer.propose(evidence, patterns))
    return found.take(checker.violations(found.rows) == VALID).best(keep, None)
