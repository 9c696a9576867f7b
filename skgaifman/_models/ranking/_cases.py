"""Unrecorded facts of the kind that `complete` proposes, from which probabilities are learned."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from skgaifman._graph import VALID, ConstraintChecker, Rows
from skgaifman._models.ranking._query_selection import (
    asked_places,
    draw,
    open_queries,
    sample_queries,
)
from skgaifman._tasks import ScoredRows
from skgaifman._utils.parallel import slices
from skgaifman._utils.types import Flags, Floats, Ints
from skgaifman.evidence import AGAINST, VACANT, EvidenceModel, QueryFeaturizer

#: Queries in one task.
TASK_QUERIES = 32
#: The likeliest facts of a whole graph stand near the top of their queries' lists.
SHORT_LIST = 20
#: With rough evidence, a binary relation's queries are asked for so few.
ROUGH_LIST = 3
#: Rough evidence keeps so many paths of each role, and a query follows so many links.
ROUGH_PATHS, ROUGH_LINKS = 48, {"step": 32, "constants": 512, "likeness": 512, "nearness": 64}


class PlaceEvidence(NamedTuple):
    """All columns for some rows of one relation, with one place as the blank."""

    columns: tuple[str, ...]
    role: int
    weight: float  # of this place in a fact's log-odds
    inputs: Floats

    @classmethod
    def of(cls, featurizer: QueryFeaturizer, rows: Rows, inputs: Floats) -> "PlaceEvidence":
        """Add the evidence against the rows to that for them."""
        columns, role = (*featurizer.columns, *AGAINST), featurizer.role
        return cls(columns, role, featurizer.weight, featurizer.with_against(rows, inputs))


def rough_evidence(evidence: EvidenceModel) -> EvidenceModel:
    """Return the same columns at a fifth of the cost, from the best paths and short walks."""
    return replace(evidence, structure=evidence.structure.cut(ROUGH_PATHS, **ROUGH_LINKS))


def describe_facts(
    evidence: EvidenceModel, rows: Rows, is_rough: bool = False
) -> list[PlaceEvidence]:
    """Describe rows of one relation, with their own facts hidden.

    That is done from each place that counts, or if ``is_rough`` from the one that counts most.
    """
    relation, found = int(rows.relations[0]), []
    blanks = range(evidence.graph.schema.arities[relation])
    featurizers = [QueryFeaturizer(evidence, relation, blank) for blank in blanks]
    if is_rough:
        featurizers = [max(featurizers, key=lambda one: one.weight)]
    for featurizer in featurizers:
        if featurizer.weight:
            # Neighbouring rows with one pattern share its walk.
            order = np.lexsort(np.roll(rows.arguments, -featurizer.blank, axis=1).T)
            inputs = featurizer.inputs(rows.take(order))[np.argsort(order)]
            found.append(PlaceEvidence.of(featurizer, rows, inputs))
    return found


def describe_answers(
    evidence: EvidenceModel, patterns: Rows, blank: int, size: int
) -> tuple[Rows, PlaceEvidence]:
    """Shortlist the new answers to patterns of one relation, and describe them from that place."""
    featurizer = QueryFeaturizer(evidence, int(patterns.relations[0]), blank)
    lists = featurizer.shortlist(patterns, size)
    at = np.nonzero(lists.entities != VACANT)
    rows = featurizer.filled(patterns, lists.entities, at)
    return rows, PlaceEvidence.of(featurizer, rows, featurizer.listed_inputs(patterns, lists, at))


def draw_cases(
    evidence: EvidenceModel,
    checker: ConstraintChecker,
    relation: int,
    n: int,
    size: int,
    priority: Callable[[PlaceEvidence], Floats],
    is_wanted: Callable[[Rows, int | None], Flags],
) -> Rows:
    """Ask about ``n`` queries for ``size`` answers, and draw ``n`` valid ones by ``priority``.

    The draw depends on the evidence alone, so the share of true cases needs no weights.
    ``is_wanted`` is asked of patterns, with their blank, and then of whole rows.
    """
    structure, parts = evidence.structure, []
    rng = np.random.default_rng([structure.seed, relation])
    for blank in (blanks := asked_places(structure, relation)):
        queries = open_queries(structure, relation, blank, checker.functional)
        queries = queries.take(is_wanted(queries.rows(), blank))
        patterns = sample_queries(structure, queries, n // len(blanks) + 1, rng).rows()
        for part in slices(len(patterns.relations), 8 * TASK_QUERIES):
            rows, place = describe_answers(evidence, patterns.take(part), blank, size)
            parts.append(ScoredRows(rows, priority(place)))
    found = ScoredRows.join(parts, evidence.graph.schema.arities[relation]).best(None, None)
    found = found.take((checker.violations(found.rows) == VALID) & is_wanted(found.rows, None))
    return found.rows.take(draw(found.probabilities, n, rng))


def shares_of(sizes: Ints, n: int) -> Floats:
    """Share out a number among relations. Small ones get more than their part."""
    return n * sizes**0.75 / np.sum(sizes**0.75)
