"""Moving a model's log-odds by the verdicts on other facts that rest on the same evidence.

For each relation this is a logistic regression on the judged facts, with the model's own log-odds
as an offset and a normal prior on each weight. It depends on the graph and the verdicts alone, and
not on their order.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from skgaifman._graph import NO_FACT, UNKNOWN, FactSet, Graph, Rows, Table, Verdicts
from skgaifman._tasks._scored import LIKELY, ScoredRows
from skgaifman._tasks._scorer import Scorer
from skgaifman._utils.arrays import groups
from skgaifman._utils.logistic import Linear, finite_logit, fit_logistic
from skgaifman._utils.types import Flags, Floats, Ints

#: The priors' standard deviations: for the evidence, the whole relation, and each entity.
EVIDENCE_SD, RELATION_SD, ENTITY_SD = 1.6, 0.8, 0.6
#: A fact that is merely listed as false counts for so much of a verdict, and only against its
#: evidence: the true facts that were checked along with it are not known.
LISTED = 0.3
#: The cases of one relation. Each costs a query from each place.
MAX_CASES = 500


class _Correction(NamedTuple):
    """One relation's cases, in the columns that they use, and what they teach."""

    facts: Ints  # that the accepted cases state
    columns: Ints
    cases: Linear
    is_true: Flags
    trials: Floats
    weights: Floats

    def shifts(self, X: sparse.csr_matrix, facts: Ints) -> Floats:
        """Return what the verdicts add to the log-odds of rows. None sees its own verdict."""
        X = X[:, self.columns]
        found = X @ self.weights
        for row in np.flatnonzero((facts != NO_FACT) & np.isin(facts, self.facts)):
            others = self.trials * (self.facts != facts[row])
            found[row] = (X[row] @ fit_logistic([self.cases], self.is_true, others))[0]
        return found


class Feedback:
    """One graph's verdicts and false facts. A relation's are fitted when it is first asked for."""

    def __init__(self, graph: Graph, verdicts: Verdicts, zeros: Table | None) -> None:
        """``zeros`` are more false facts, unless the graph holds them."""
        self._graph, self._verdicts, self._zeros = graph, verdicts, zeros
        self._false = FactSet(graph.annotations.false, graph)
        self._rejected = FactSet(verdicts.rejected, graph)
        tables = [graph.annotations.false, verdicts.accepted, verdicts.confirmed, zeros]
        names = [name for table in tables if table for name in table.schema.relations.labels]
        self.relations = set(graph.schema.relations.encode(names).tolist()) - {UNKNOWN}
        self.has_verdicts = bool(graph.annotations.false or verdicts.accepted)
        self._fitted: dict[int, _Correction | None] = {}

    def corrected(self, scorer: Scorer, rows: Rows, probabilities: Floats) -> Floats:
        """Move the probabilities of rows. None rises past what its relation's size warrants."""
        found = np.array(probabilities, dtype=float)
        for relation, at in groups(rows.relations) if self.relations else ():
            at = at[found[at] > 0]
            if len(at) and (correction := self._correction(scorer, relation)):
                some = rows.take(at)
                X = self._features(scorer.signatures(some), some)
                shifts = correction.shifts(X, self._graph.find(some))
                limit = np.maximum(found[at], 1 - 1 / (len(self._graph.facts_of(relation)) + 2))
                moved = np.minimum(expit(finite_logit(found[at]) + shifts), limit)
                found[at] = np.where(shifts == 0, found[at], moved)
        return found

    def _correction(self, scorer: Scorer, relation: int) -> _Correction | None:
        if relation in self.relations and relation not in self._fitted:
            self._fitted[relation] = self._fit(scorer, relation)
        return self._fitted.get(relation)

    def _fit(self, scorer: Scorer, relation: int) -> _Correction | None:
        graph, verdicts = self._graph, self._verdicts
        tables = verdicts.accepted, verdicts.confirmed, graph.annotations.false, self._zeros
        parts = [graph.rows_of(table, relation) for table in tables]
        source = np.repeat(np.arange(len(parts)), [len(part.relations) for part in parts])
        if not len(source):
            return None
        arity = graph.schema.arities[relation]
        rows = ScoredRows.join([ScoredRows(p, np.zeros(len(p[0]))) for p in parts], arity).rows
        facts, is_true = graph.find(rows), source < 2
        is_judged = is_true | self._rejected.holds(rows)
        signatures = scorer.signatures(rows)
        # The graph may have been replaced since a verdict, and then it has the last word.
        is_usable = ((facts != NO_FACT) == is_true) & ~((source == 3) & self._false.holds(rows))
        at: Ints = np.flatnonzero(is_usable & (is_judged | (signatures.getnnz(axis=1) > 0)))
        at = _sampled(at, is_judged[at])
        chances = scorer.score_facts(rows.take(at))
        # A known fact that was confirmed teaches only if it could have been a proposal.
        at, chances = (a[(source[at] != 1) | (chances >= LIKELY)] for a in (at, chances))
        if not len(at):
            return None
        X = self._features(signatures[at], rows.take(at), is_judged[at])
        columns, trials = np.unique(X.indices), np.where(is_judged[at], 1, LISTED)
        cases = Linear(finite_logit(chances), X[:, columns])
        weights = fit_logistic([cases], is_true[at], trials)
        return _Correction(facts[at], columns, cases, is_true[at], trials, weights)

    def _features(
        self, signatures: sparse.csr_matrix, rows: Rows, is_judged: np.ndarray | bool = True
    ) -> sparse.csr_matrix:
        """Add to the evidence: the lack of it, the relation, and the entity at each place."""
        n, span = len(rows.relations), len(self._graph.entities) + 1
        arity = self._graph.schema.arities[rows.relations[0]]
        lack = np.sqrt(np.maximum(1 - np.asarray(signatures.power(2).sum(axis=1)), 0))
        entities = np.minimum(rows.arguments[:, :arity], span - 1) + span * np.arange(arity) + 2
        columns = np.column_stack([np.zeros(n, int), np.ones(n, int), entities])
        values = np.tile([EVIDENCE_SD, RELATION_SD, *[ENTITY_SD] * arity], (n, 1))
        values[:, :1] *= lack
        values *= np.reshape(is_judged, (-1, 1))
        parts = values.ravel(), columns.ravel(), np.arange(n + 1) * (arity + 2)
        others = sparse.csr_matrix(parts, (n, arity * span + 2))
        return sparse.hstack([EVIDENCE_SD * signatures, others], format="csr")


def _sampled(at: Ints, is_judged: np.ndarray) -> Ints:
    """Keep ``MAX_CASES`` at most, the judged ones first."""
    luck = np.random.default_rng(0).random(len(at))
    return np.sort(at[np.lexsort([luck, ~is_judged])[:MAX_CASES]])
