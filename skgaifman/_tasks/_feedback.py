"""Moving a model's log-odds by the verdicts on other facts that rest on the same evidence.

For each relation this is a logistic regression on the judged facts, with the model's own log-odds
as an offset and a normal prior on each weight. It depends on the graph and the verdicts alone, and
not on their order.
"""

from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from skgaifman._graph import NO_FACT, UNKNOWN, FactSet, Graph, Rows, Table, Verdicts
from skgaifman._models.ranking._paths import rows_of
from skgaifman._tasks._scored import ScoredRows
from skgaifman._utils.arrays import groups
from skgaifman._utils.parallel import serial_blas
from skgaifman._utils.types import Floats, Ints

#: The priors' standard deviations: for the evidence, the whole relation, and each entity.
EVIDENCE_SD, RELATION_SD, ENTITY_SD = 1.6, 0.8, 0.6
#: A fact that is merely listed as false counts for so much of a verdict, and only against its
#: evidence: the true facts that were checked along with it are not known.
LISTED = 0.3
#: A known fact that was confirmed teaches only if it is likely enough to have been a proposal.
LEAST_CONFIRMED = 0.5
#: The cases of one relation. The fit costs their cube.
MAX_CASES = 500
NEWTON_STEPS, EDGE = 30, 1e-12


class Scorer(Protocol):
    """A fitted predictor, as far as feedback needs it."""

    def _fact_probabilities(self, rows: Rows) -> Floats: ...

    def _signatures(self, rows: Rows) -> sparse.csr_matrix: ...


class _Correction(NamedTuple):
    """What one relation's verdicts teach."""

    weights: sparse.csr_matrix  # one column
    own_parts: dict[int, float]  # by accepted fact: the part of its shift that it caused itself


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
        self._fitted: dict[int, _Correction | None] = {}

    def corrected(self, model: Scorer, rows: Rows, probabilities: Floats) -> Floats:
        """Move the probabilities of rows. None rises past what its relation's size warrants."""
        found = np.array(probabilities, dtype=float)
        for relation, at in groups(rows.relations) if self.relations else ():
            at = at[found[at] > 0]
            if len(at) and (correction := self._correction(model, relation)):
                some = rows.take(at)
                X = self._features(model._signatures(some), some)
                shifts = (X @ correction.weights).toarray()[:, 0]
                shifts -= [correction.own_parts.get(fact, 0) for fact in self._graph.find(some)]
                limit = np.maximum(found[at], 1 - 1 / (len(self._graph.facts_of(relation)) + 2))
                moved = np.minimum(expit(_log_odds(found[at]) + shifts), limit)
                found[at] = np.where(shifts == 0, found[at], moved)
        return found

    def _correction(self, model: Scorer, relation: int) -> _Correction | None:
        if relation in self.relations and relation not in self._fitted:
            self._fitted[relation] = self._fit(model, relation)
        return self._fitted.get(relation)

    def _fit(self, model: Scorer, relation: int) -> _Correction | None:
        graph, verdicts = self._graph, self._verdicts
        tables = verdicts.accepted, verdicts.confirmed, graph.annotations.false, self._zeros
        parts = [rows_of(graph, table, relation) for table in tables]
        source = np.repeat(np.arange(len(parts)), [len(part.relations) for part in parts])
        if not len(source):
            return None
        arity = graph.schema.arities[relation]
        rows = ScoredRows.join([ScoredRows(p, np.zeros(len(p[0]))) for p in parts], arity).rows
        facts, is_true = graph.find(rows), source < 2
        is_judged = is_true | self._rejected.holds(rows)
        signatures = model._signatures(rows)
        # The graph may have been replaced since a verdict, and then it has the last word.
        is_usable = ((facts != NO_FACT) == is_true) & ~((source == 3) & self._false.holds(rows))
        at: Ints = np.flatnonzero(is_usable & (is_judged | (signatures.getnnz(axis=1) > 0)))
        at = _sampled(at, is_judged[at])
        chances = model._fact_probabilities(rows.take(at))
        at, chances = (a[(source[at] != 1) | (chances >= LEAST_CONFIRMED)] for a in (at, chances))
        if not len(at):
            return None
        X = self._features(signatures[at], rows.take(at), is_judged[at])
        trials = np.where(is_judged[at], 1, LISTED)
        pulls, own = _posterior((X @ X.T).toarray(), _log_odds(chances), is_true[at], trials)
        own_parts = {
            f: part for f, part in zip(facts[at].tolist(), own, strict=True) if f != NO_FACT
        }
        return _Correction(X.T @ sparse.csr_matrix(pulls[:, None]), own_parts)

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


def _log_odds(probabilities: Floats) -> Floats:
    return logit(np.clip(probabilities, EDGE, 1 - EDGE))


def _sampled(at: Ints, is_judged: np.ndarray) -> Ints:
    """Keep ``MAX_CASES`` at most, the judged ones first."""
    luck = np.random.default_rng(0).random(len(at))
    return np.sort(at[np.lexsort([luck, ~is_judged])[:MAX_CASES]])


def _posterior(kernel: Floats, offsets: Floats, y: Floats, trials: Floats) -> tuple[Floats, Floats]:
    """Find the mode by Newton's method on the cases, of which there are fewer than features.

    Returns each case's pull, so that the shifts are ``kernel @ pulls``, and by how much its shift
    would be less without it (Laplace's approximation).
    """

    def loss(pulls: Floats) -> float:
        shifts = kernel @ pulls
        misfit = trials @ np.logaddexp(0, (1 - 2.0 * y) * (offsets + shifts))
        return float(misfit + pulls @ shifts / 2)

    pulls, eye = np.zeros(len(y)), np.eye(len(y))
    with serial_blas():
        for _ in range(NEWTON_STEPS):
            chances = expit(offsets + kernel @ pulls)
            curvatures, gap = trials * chances * (1 - chances), trials * (y - chances) - pulls
            system = eye + curvatures[:, None] * kernel
            if abs(gap).max() < 1e-6:
                break
            step, before = np.linalg.solve(system, gap), loss(pulls)
            while loss(pulls + step) > before and abs(step).max() > 1e-9:
                step /= 2
            pulls += step
        variances = np.diag(np.linalg.solve(system.T, kernel))
    return pulls, pulls * variances / (1 - curvatures * variances)
