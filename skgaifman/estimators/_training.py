"""Fitting the ranker: rounds of holding out, then the base model and its calibration."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from skgaifman._arrays import groups
from skgaifman._checks import draw_seed
from skgaifman._parallel import run_tasks
from skgaifman._types import Floats, Ints
from skgaifman.estimators._answers import Calibration
from skgaifman.estimators._examples import Examples, collect_examples, hold_out, stack, unlinked
from skgaifman.estimators._judge import Judge, fit_judge
from skgaifman.evidence._columns import as_inputs
from skgaifman.evidence._learning import Target, learn_targets
from skgaifman.evidence._settings import Settings
from skgaifman.evidence._witness import Witness, survey
from skgaifman.kb._adjacency import Adjacency, build_adjacency
from skgaifman.kb._graph import Graph, Rows

#: With fewer training lists than this, a base model would only learn noise.
MIN_LISTS = 10
#: Lists, or rows of each class, that calibration looks at.
CALIBRATION_SIZE = 2000


class Course(NamedTuple):
    """The choices of one fit."""

    settings: Settings
    shortlist: int
    seed: int
    n_jobs: int | None
    verbose: bool

    def progress(self, title: str) -> str | None:
        """Return the title, if progress is to be shown."""
        return title if self.verbose else None


class Model(NamedTuple):
    """All that the ranker learns. None of it names an entity."""

    targets: dict[int, Target]  # by role
    judge: Judge
    calibration: Calibration  # of a candidate's log-odds
    fact_calibration: Calibration  # of the mean log-odds of a fact's two positions


class _Described(NamedTuple):
    """Evidence for some rows, from both ends."""

    role: int
    evidence: Floats  # by end, row and column
    is_true: bool


def train(graph: Graph, facts: Ints, false: Rows, estimator: Any, course: Course) -> Model:
    """Learn some of the graph's binary facts. ``false`` rows, if any, calibrate facts."""
    examples, described = gather_examples(graph, facts, false, course)
    n_roles = len(graph.schema.roles.relation)
    calibration = Calibration(1.0, 0.0)
    if len(examples.roles) < MIN_LISTS:
        warnings.warn(
            f"Only {len(examples.roles)} held-out fact(s) can be found again among their queries' "
            "candidates, too few to train the base model. Candidates are ranked by the cheap "
            "blend, and probabilities are rough. Give more facts.",
            stacklevel=3,
        )
        judge = Judge.untrained()
    else:
        progress = course.progress("Fitting the base model")
        judge = fit_judge(estimator, examples, n_roles, course.seed, course.n_jobs, progress)
        calibration = _calibrate_candidates(judge, examples)
    del examples
    fact_calibration = _calibrate_facts(judge, described, len(facts), len(false.relations))
    targets = _learn(graph, graph.adjacency, facts, facts, course, "Learning formulas")
    return Model(targets, judge, calibration, fact_calibration or calibration)


def gather_examples(
    graph: Graph, facts: Ints, false: Rows, course: Course
) -> tuple[Examples, list[_Described]]:
    """Hold out facts round by round, learn from the rest, and see how they would be found."""
    rng = np.random.default_rng(course.seed)
    pool = facts if course.settings.lists_linked else unlinked(graph, facts)
    if not len(pool):
        raise ValueError(
            "holdout='unlinked' finds no fact to hold out: the two entities of every fact share "
            "another. Use holdout='random'."
        )
    rounds = hold_out(pool, course.settings, rng)
    examples: list[Examples] = []
    described: list[_Described] = []
    for number, held in enumerate(rounds, start=1):
        title, seed = f"Round {number} of {len(rounds)}", draw_seed(rng)
        rest = graph.facts.take(np.delete(np.arange(len(graph.facts.relations)), held))
        adjacency = build_adjacency(len(graph.entities), graph.schema, *rest[:2])
        left = np.setdiff1d(facts, held, assume_unique=True)
        targets = _learn(
            graph, adjacency, facts, left, course._replace(seed=seed), f"{title}: formulas"
        )
        terrain = survey(adjacency, graph.entity_keys)
        witnesses = {
            role: Witness.of(terrain, t, course.settings, seed) for role, t in targets.items()
        }
        true = graph.facts.take(held)
        roles, pairs = graph.schema.roles.first[true.relations], true.arguments[:, :2]
        progress = course.progress(f"{title}: evidence")
        examples += collect_examples(
            witnesses, roles, pairs, course.shortlist, seed, course.n_jobs, progress
        )
        for is_true, rows in ((True, true), (False, false)) if len(false.relations) else ():
            some = rng.permutation(len(rows.relations))[: CALIBRATION_SIZE // len(rounds)]
            described += _describe(graph, witnesses, rows.take(some), is_true, course.n_jobs)
    return stack(examples), described


def _learn(
    graph: Graph, adjacency: Adjacency, facts: Ints, left: Ints, course: Course, title: str
) -> dict[int, Target]:
    """Learn the relations of ``facts`` from those that are ``left``, which may be none."""
    first, (relations, arguments, _) = graph.schema.roles.first, graph.facts
    pairs = {int(role): arguments[:0, :2] for role in first[np.unique(relations[facts])]}
    pairs |= {role: arguments[left[at], :2] for role, at in groups(first[relations[left]])}
    progress = course.progress(title)
    return learn_targets(adjacency, pairs, course.settings, course.seed, course.n_jobs, progress)


def _describe(
    graph: Graph, witnesses: dict[int, Witness], rows: Rows, is_true: bool, n_jobs: int | None
) -> list[_Described]:
    by_role = groups(graph.schema.roles.first[rows.relations])
    tasks = [
        (witnesses[r], witnesses[r + 1], rows.arguments[at], is_true)
        for r, at in by_role
        if r in witnesses
    ]
    return run_tasks(_describe_both_ends, tasks, n_jobs)


def _describe_both_ends(
    forward: Witness, backward: Witness, pairs: Ints, is_true: bool
) -> _Described:
    heads, tails = pairs[:, 0], pairs[:, 1]
    ends = forward.describe(heads, tails, True), backward.describe(tails, heads, True)
    return _Described(forward.context.role, np.array([as_inputs(end) for end in ends]), is_true)


def _calibrate_candidates(judge: Judge, examples: Examples) -> Calibration:
    some = slice(None, None, len(examples.roles) // CALIBRATION_SIZE + 1)
    X, roles, targets = examples.inputs[some], examples.roles[some], examples.targets[some]
    log_odds = np.empty(targets.shape)
    for role, at in groups(roles):
        rows = X[at].reshape(-1, X.shape[2])
        log_odds[at] = judge.standard_log_odds(rows, role).reshape(len(at), -1)
    return _platt(log_odds[targets != 0], targets[targets != 0])


def _calibrate_facts(
    judge: Judge, described: list[_Described], n_true: int, n_false: int
) -> Calibration | None:
    """Tell held-out facts from the user's false rows, weighted as the user gave the two."""
    if {part.is_true for part in described} != {True, False}:
        return None
    log_odds = [
        (judge.log_odds(forward, role) + judge.log_odds(backward, role + 1)) / 2
        for role, (forward, backward), _ in described
    ]
    is_true = np.repeat([part.is_true for part in described], [len(part) for part in log_odds])
    weights = np.where(is_true, n_true / is_true.sum(), -n_false / (~is_true).sum())
    return _platt(np.concatenate(log_odds), weights / abs(weights).mean())


def _platt(log_odds: Floats, targets: Floats) -> Calibration:
    """Fit to signed weights, which are positive for true rows."""
    center, scale = log_odds.mean(), log_odds.std() or 1.0
    X = (log_odds[:, None] - center) / scale
    model = LogisticRegression(C=10).fit(X, targets > 0, sample_weight=abs(targets))
    # A slope of zero or less, which only noise can give, would undo the ranking.
    slope = max(model.coef_[0, 0], 1e-3) / scale
    return Calibration(float(slope), float(model.intercept_[0] - slope * center))
